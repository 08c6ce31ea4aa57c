"""Jobs run on whichever joblib backend is active."""

from functools import partial

import joblib
import pytest
from helpers import python
from joblib.parallel import ThreadingBackend

from roughcut._core.distribution import as_finished, run_all
from roughcut._core.threads import Threads


class WithoutGenerators(ThreadingBackend):
    supports_return_generator = False


def test_a_backend_without_generators_gives_results_before_all_jobs_have_run():
    ran = []
    with joblib.parallel_config(backend=WithoutGenerators()):
        assert run_all([partial(pow, at, 2) for at in range(30)], 2, "squaring") == [at**2 for at in range(30)]
        seen = [len(ran) for _ in as_finished([partial(ran.append, at) for at in range(30)], 2, "counting")]
    assert seen[0] < seen[-1] == 30


def test_multiprocessing_runs_local_functions_and_gives_the_same_score():
    out, _ = python("""
import os, joblib, numpy as np, roughcut as rc
from sklearn.naive_bayes import GaussianNB
from roughcut._core.distribution import run_all

X = np.random.default_rng(0).random((100, 2))
score = lambda: rc.evaluate(GaussianNB(), X, X[:, 0] > X[:, 1], cv=3, n_jobs=2).auc
with joblib.parallel_config(backend="multiprocessing"):
    print(os.getpid() in run_all([lambda: os.getpid()] * 3, 2, "asking"))
    in_processes = score()
print(in_processes == score())
""")
    assert out.split() == ["False", "True"]


@pytest.mark.parametrize(("n_jobs", "expected"), [(-1, 7), (-2, 6), (-20, 1), (3, 3), (None, 1)])
def test_cores_are_counted_as_joblib_counts_them(monkeypatch, n_jobs, expected):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 7)
    with Threads(n_jobs) as threads:
        assert threads.count == expected
