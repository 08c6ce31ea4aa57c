"""The sample and the sieve that reducts of long tables use, made to work on short ones."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest

import roughcut as rc
from roughcut.sets import consistency


def n_decided(X, y, attributes):
    classes = defaultdict(list)
    for row, label in zip(X[:, list(attributes)].tolist(), y, strict=True):
        classes[tuple(row)].append(label)
    return sum(len(own) for own in classes.values() if len(set(own)) == 1)


@pytest.mark.kernel
@pytest.mark.parametrize(("n_classes", "tolerance"), [(2, 0), (3, 0.1), (280, 0)])
def test_reducts_are_those_of_brute_force(n_classes, tolerance, monkeypatch):
    for name, value in {"_FEWEST_SIFTED_ROWS": 4, "_FEWEST_SIFTED_ATTRIBUTES": 1, "_SAMPLED_ROWS": 60}.items():
        monkeypatch.setattr(consistency, name, value)
    monkeypatch.setattr(consistency, "_WORD", 10)  # So that a row's codes take several words.
    rng = np.random.default_rng(n_classes)
    X, y = rng.integers(0, [2, 3, 4, 5, 6, 9, 12, 20], (300, 8)), np.arange(300) % n_classes
    X[:10] = X[11:21]
    wanted = n_decided(X, y, range(8))
    subsets = (own for size in range(9) for own in combinations(range(8), size))
    enough = [set(own) for own in subsets if n_decided(X, y, own) >= wanted - int(tolerance * wanted)]
    expected = [[f"x{at}" for at in sorted(own)] for own in enough if not any(other < own for other in enough)]
    table = rc.DecisionTable(X, y)
    assert table.reducts(tolerance=tolerance) == expected
    assert table.n_granules == len(np.unique(X, axis=0))
