"""Waiting for Numba does not count towards a search's limit of time."""

from types import SimpleNamespace

import pytest

import roughcut as rc
from roughcut.sets import all_reducts, consistency, local_kernels, local_reducts


@pytest.mark.parametrize(
    ("search", "home", "kernel", "method", "n_found"),
    [(local_reducts, local_kernels, "advance", "rules", 3), (all_reducts, consistency, "refine", "reducts", 1)],
)
def test_a_slow_first_call_of_a_kernel_stops_no_search(monkeypatch, search, home, kernel, method, n_found):
    clock, compiled = SimpleNamespace(monotonic=lambda: 0.0), getattr(home, kernel)

    def slow_at_first(*arguments):
        clock.monotonic = lambda: 100.0
        return compiled(*arguments)

    monkeypatch.setattr(search, "time", clock)
    monkeypatch.setattr(home, kernel, slow_at_first)
    table = rc.DecisionTable({"fever": ["yes", "yes", "no"], "sex": ["f", "m", "f"]}, ["flu", "well", "well"])
    assert len(getattr(table, method)()) == n_found
