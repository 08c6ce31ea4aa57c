import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from helpers import patients, quietly
from scipy import stats

import roughcut as rc
from roughcut._core.distribution import on_scheduler
from roughcut.evaluation import comparison
from roughcut.evaluation.baselines import NAMES

pytestmark = quietly

TABLES = {f"t{seed}": patients(120, seed, 2 + seed % 2) for seed in range(3)}


def figures(result):
    return result.to_frame().drop(columns="seconds")


def test_every_named_method_runs_on_the_same_folds():
    result = rc.compare([name for name in NAMES if ":" not in name or "mdlp" in name], [patients(150)], cv=2)
    assert not result.errors
    assert result.scores().min(axis=None) > 0.6
    assert len({own.y.tobytes() for own in result.results.values()}) == 1


def test_a_failure_is_reported_and_the_rest_go_on():
    wide = np.random.default_rng(0).random((60, 12)), [0, 1] * 30
    result = rc.compare(["anfis", "tree"], {"wide": wide, "one class": (wide[0], [0] * 60), "t0": TABLES["t0"]}, cv=2)
    assert set(result.results) == {("wide", "tree"), ("t0", "anfis"), ("t0", "tree")}
    assert "anfis failed: 12 inputs" in str(result)
    assert "only one class" in result.errors["one class", "tree"]


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    calls, attempt = [], comparison._attempt

    def interrupted(*job):
        calls.append(job)
        if len(calls) == 8:
            raise KeyboardInterrupt
        return attempt(*job)

    whole = rc.compare(["weighted"], TABLES)
    monkeypatch.setattr(comparison, "_attempt", interrupted)
    with pytest.raises(KeyboardInterrupt):
        rc.compare(["weighted"], TABLES, checkpoint=tmp_path)
    next(tmp_path.iterdir()).write_bytes(b"damaged")
    assert figures(rc.compare(["weighted"], TABLES, checkpoint=tmp_path)).equals(figures(whole))
    assert len(calls) == 8 + 15 - 6
    rc.compare(["weighted"], {"t0": patients(120, 9)}, checkpoint=tmp_path)
    assert len(calls) == 8 + 15 - 6 + 5


def test_significance():
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.normal([1, 0.9, -2], 0.3, (11, 3)), columns=list("abc"))
    found = rc.friedman_test(scores)
    assert found.p == pytest.approx(stats.friedmanchisquare(*scores.T.to_numpy()).pvalue)
    assert found.critical_difference * 11 == pytest.approx(10.99, abs=0.01)
    assert sorted(found.different) == [("a", "c"), ("b", "c")]
    assert rc.wilcoxon_test(scores.a, scores.c) == 2 / 2**11
    assert rc.wilcoxon_test(scores.a, scores.a) == rc.friedman_test(scores * 0).p == 1


def test_processes_give_the_same_results():
    assert figures(rc.compare(["rough-set", "tree"], TABLES, n_jobs=2)).equals(
        figures(rc.compare(["rough-set", "tree"], TABLES))
    )


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_dask_cluster_gives_the_same_results_though_a_worker_dies(tmp_path):
    from distributed import Client

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    methods, (X, y) = ["weighted", "rough-set", "boosting"], TABLES["t0"]
    learners = [
        rc.WeightedRuleClassifier(n_bags=3, random_state=0),
        rc.RoughSetClassifier(n_restarts=2, random_state=0),
    ]
    expected = figures(rc.compare(methods, TABLES)), [own.fit(X, y).rules_ for own in learners]
    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-m", "dask", *arguments, *local], stderr=subprocess.DEVNULL, cwd=tmp_path
                )
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", str(port))
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(address, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        finished_at_the_kill = []

        def kill_one():
            deadline = time.monotonic() + 120
            while len(list(tmp_path.glob("fold-*"))) < 5 and time.monotonic() < deadline:
                time.sleep(0.01)
            workers[0].kill()
            finished_at_the_kill.append(len(list(tmp_path.glob("fold-*"))))

        killer = threading.Thread(target=kill_one)
        killer.start()
        found = rc.compare(methods, TABLES, scheduler=address, checkpoint=tmp_path)
        killer.join()
        assert 5 <= finished_at_the_kill[0] < 45
        assert figures(found).equals(expected[0])
        with on_scheduler(address):
            assert [own.fit(X, y).rules_ for own in learners] == expected[1]
