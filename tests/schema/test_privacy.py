"""No model or page holds what only a few rows have."""

import base64
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import RULE_LEARNERS, quietly
from hypothesis import given
from hypothesis import strategies as st

import roughcut as rc
from roughcut.report import profile
from roughcut.table import Cases
from roughcut.table.summary import ValueCounts

pytestmark = quietly


def page_text(path):
    page = Path(path).read_text()
    return page + "".join(base64.b64decode(image).decode() for image in re.findall(r"base64,([\w+/=]+)", page))


@pytest.mark.parametrize("method", ["weighted", "rough-set", "bit-string"])
def test_a_rare_category_is_never_named_however_telling_it_is(run, method):
    job = [*np.repeat(["clerk", "nurse", "farmer"], 80), *np.repeat([f"secret{at}" for at in range(8)], 4)]
    y = ["ill" if own.startswith("secret") or own == "nurse" else "well" for own in job]
    pd.DataFrame({"job": job, "y": y}).to_csv("t.csv", index=False)
    out, _ = run.fit("t.csv", "--method", method, "--report", "page.html")
    assert "secret" not in out + page_text("page.html") + Path("model.json").read_text()
    assert "none of the data's rows" in page_text("page.html")
    assert run.predict("t.csv").prediction.tolist() == y


def test_what_the_user_names_can_be_named():
    X, y = pd.DataFrame({"job": ["clerk"] * 30 + ["nurse"] * 30 + ["diver"] * 3}), [0] * 30 + [1] * 30 + [0] * 3
    assert 'job = "diver"' in str(RULE_LEARNERS["weighted"](keep_rules="job = diver").fit(X, y).rules_)
    assert ["diver"] in RULE_LEARNERS["rough-set"](fixed_cuts={"job": ["diver", "nurse"]}).fit(X, y).cuts_["job"]


def test_the_page_of_an_exact_method_makes_no_promise(run):
    pd.DataFrame({"age": range(30), "y": [0] * 15 + [1] * 15}).to_csv("t.csv", index=False)
    run.fit("t.csv", "--method", "mlem2", "--report", "page.html")
    assert "none of the data's rows" not in page_text("page.html")


def test_no_field_holds_an_extreme(run):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"salary": rng.integers(30000, 90000, 60), "age": rng.integers(20, 70, 60)})
    frame.loc[0] = [987654, 97]
    frame.assign(y=(frame.salary > 60000) | (frame.age > 60)).to_csv("t.csv", index=False)
    run.fit("t.csv", "--report", "page.html")
    fields = json.loads(re.search(r'"fields": ?(\[.*?\])', page_text("page.html"))[1])
    assert {field["name"] for field in fields} == {"salary", "age"}
    for field in fields:
        sizes, own = frame[field["name"]].value_counts(), rc.RuleSet.load("model.json").schema[field["name"]]
        shown = {field["min"], field["max"], field["start"], own.typical, *own.profile.edges}
        assert not shown & set(sizes.index[sizes < 5])


@given(st.lists(st.integers(-30, 30) | st.floats(-1e6, 1e6).map(lambda own: round(own, 3)), min_size=20, max_size=60))
def test_summaries_hold_no_value_of_a_few_rows(values):
    cases = Cases.of({"x": np.array(values, dtype=float)}, [0] * len(values))
    (column,), sizes = cases.table, pd.Series(values).value_counts()
    counts = ValueCounts.of(column, cases.weights, cases.weights)
    found, typical = counts.profile(5), counts.typical(5)
    assert not {typical, *found.edges} & set(sizes.index[sizes < 5])
    assert np.mean(np.array(values) < typical) <= 0.6 >= np.mean(np.array(values) > typical) or sizes.max() > 1
    in_bins = np.bincount(np.searchsorted(found.edges, values))
    assert in_bins.min() >= 5
    assert found.shares == pytest.approx(in_bins / len(values), abs=1e-6)
    bars = profile.class_shares(profile.bins_of(column, cases, []), cases)[:, 0] * len(values)
    assert bars.sum() == pytest.approx(len(values))
    assert all(bars[np.isclose(bars, height)].sum() >= 5 - 1e-9 for height in bars if height)
