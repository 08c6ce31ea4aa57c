"""Passes on the workers of a cluster on this machine."""

import os
from pathlib import Path

import numpy as np
import pytest
from in_parts import PREDICTORS, written

import roughcut as rc
from roughcut._core.distribution import on_scheduler
from roughcut._core.in_order import Job, in_order
from roughcut.formats.parts import kinds

distributed, dd = pytest.importorskip("distributed"), pytest.importorskip("dask.dataframe")


@pytest.fixture(scope="module")
def cluster():
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(
        n_workers=2, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **settings
    ) as own:
        yield own


def test_the_workers_read_the_parts_and_give_the_same_results(loans, cluster, monkeypatch):
    here = rc.fit(written(loans[[*PREDICTORS, "bad"]]), "bad")
    check, drift = rc.evaluate_model(here.rules, "parts"), rc.monitor(here.rules, "parts")
    monkeypatch.setattr(kinds.RowGroups, "_batches", None)  # This process could read none.
    address = cluster.scheduler_address
    assert rc.fit("parts", "bad", scheduler=address).rules == here.rules
    assert rc.monitor(here.rules, "parts", scheduler=address).to_dict() == drift.to_dict()
    there = rc.evaluate_model(here.rules, "parts", scheduler=address)
    assert there.evaluation.auc == pytest.approx(check.evaluation.auc, abs=0.001)


def test_a_dask_frame_gives_the_same_model_also_if_a_worker_dies(loans, cluster):
    frame, mark, parent = loans[[*PREDICTORS, "bad"]], Path("visits").absolute(), os.getpid()
    expected = rc.WeightedRuleClassifier(random_state=0).fit(written(frame), "bad").rules_

    def dies_once(partition, partition_info=None):
        if os.getpid() != parent and partition_info["number"] == 2:
            with mark.open("a") as visits:
                visits.write("x")
            if mark.read_text() == "xxxx":
                os._exit(1)
        return partition

    lazy = dd.from_pandas(frame, npartitions=4)
    lazy = lazy.map_partitions(dies_once, meta=lazy._meta)
    assert rc.WeightedRuleClassifier(random_state=0).fit(dd.read_parquet("parts"), "bad").rules_ == expected
    with distributed.Client(cluster):
        assert rc.WeightedRuleClassifier(random_state=0).fit(lazy, "bad").rules_ == expected
        assert len(mark.read_text()) > 4
        np.testing.assert_array_equal(expected.predict_proba(lazy), expected.predict_proba(frame))


def test_the_workers_begin_with_the_first_parts(cluster, tmp_path):
    """Otherwise no progress shows, and the sums of all parts pile up on the workers."""

    def note(number, _):
        with (tmp_path / "begun").open("a") as begun:
            begun.write(f"{number}\n")
        return number

    with on_scheduler(cluster.scheduler_address):
        assert list(in_order(note, [Job(str(at), at) for at in range(60)], None)) == list(range(60))
    begun = (tmp_path / "begun").read_text().split()
    assert {"0", "1"} & set(begun[:2])
