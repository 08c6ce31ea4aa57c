"""Dominance-based rough sets and VC-DomLEM, against ruleLearn's values and against the definitions."""

import numpy as np
import pandas as pd
import pytest
from helpers import oracle, quietly, reference, small_tables
from hypothesis import given
from hypothesis import strategies as st
from plain import dominance as plain

import roughcut as rc
from roughcut.sets.dominance.cones import Cones

pytestmark = quietly
TABLES = ["symptoms", "students", "mixed", "gaps", "wide", "windsor", "windsor_mv", "esl", "lev", "swd"]


def runs_of(name):
    """Each run of the oracle, with its table and the settings that all calls share."""
    stated = oracle("dominance.json")["tables"][name]
    names = stated["attributes"]
    if "file" in stated:
        frame = rc.read_table(reference(stated["file"]))
    else:
        frame = pd.DataFrame(stated["rows"], columns=[*names, "class"], dtype=float)
    preferences = dict(zip(names, stated["preferences"], strict=True))
    for run in stated["runs"]:
        settings = {"preferences": preferences, "missing": run["missing"] or "mv2"}
        yield run, frame[names], frame.iloc[:, -1].astype(int), settings, stated


def union_of(text):
    return {"at_least" if text[0] == ">" else "at_most": int(text[2:])}


@pytest.mark.parametrize("name", TABLES)
def test_approximations_are_those_of_rulelearn(name):
    for run, X, y, settings, _ in runs_of(name):
        table = rc.DominanceTable(X, y, **settings)
        level = {"epsilon" if run["measure"] == "epsilon" else "beta": run["threshold"]}
        assert table.quality(**level) == pytest.approx(run["quality"], abs=1e-9)
        for text, expected in run["unions"].items():
            found = table.approximate(**union_of(text), **level)
            figures = table.consistency(**union_of(text)).to_dict("list") | {"lower": found.lower, "upper": found.upper}
            figures |= {"lower_size": len(found.lower), "upper_size": len(found.upper)}
            for key in expected.keys() - {"size"}:
                assert figures[key] == pytest.approx(expected[key], abs=1e-9)
        for way, cone in (("up", table.dominating), ("down", table.dominated)) if "cones" in run else ():
            assert [cone(row).tolist() for row in range(len(table))] == run["cones"][way]
        for subset, count in run.get("consistent_rows_by_subset", {}).items():
            assert len(table.positive_region(subset.split())) == count
        if "reducts" in run:
            assert (sorted(table.reducts()), table.core()) == (sorted(run["reducts"]), run["core"])
            assert table.reduct() in run["reducts"]
            assert table.significance().loc[lambda own: own > 0].index.tolist() == run["core"]


def in_oracle_terms(rule, ways):
    upward = rule.class_counts.limit == "at least"

    def test(own):
        sign = "=" if ways[own.name] == "none" else ">=" if (ways[own.name] == "gain") == upward else "<="
        return f"{own.name} {sign} {own.attribute.value_at(own.high if own.low is None else own.low):g}"

    conclusion = f"{'>=' if upward else '<='}{rule.decision}"
    premise = " & ".join(map(test, rule.conditions))
    return {"if": premise, "then": conclusion, "support": rule.strength, "covered": rule.support}


@pytest.mark.parametrize("name", TABLES)
def test_rules_are_those_of_rulelearn(name):
    for run, X, y, settings, stated in runs_of(name):
        for kind, approximation in (("certain", "lower"), ("possible", "upper")):
            if f"{kind}_rule_count" not in run:
                continue
            model = rc.DominanceClassifier(epsilon=run["threshold"], approximation=approximation, keep_classes=True)
            rules = model.set_params(**settings).fit(X, y).rules_
            assert (len(rules), rules.n_conditions) == (run[f"{kind}_rule_count"], run[f"{kind}_condition_count"])
            if expected := run.get(f"{kind}_rules"):
                assert [in_oracle_terms(rule, settings["preferences"]) for rule in rules] == expected
            if kind == "certain" and "classification" in run:
                new = pd.DataFrame(stated["new_cases"], columns=X.columns, dtype=float)
                assert rules.predict(new).tolist() == run["classification"]["midpoint"]


@given(
    small_tables(cells=(0, 1, 2, 3, None), max_rows=14, classes=(1, 2, 3, 5)),
    st.lists(st.sampled_from(["gain", "cost", "none"]), min_size=4, max_size=4),
    st.sampled_from([0, 0.2, 0.5]),
    st.sampled_from(["mv2", "mv1.5"]),
)
def test_small_tables_agree_with_the_definitions(drawn, ways, epsilon, missing):
    rows, classes = drawn
    X, ways = np.array(rows, dtype=float), ways[: len(rows[0])]
    settings = {"preferences": dict(enumerate(ways)), "missing": missing}
    table = rc.DominanceTable(X, classes, **settings)
    for limit, upward, union in plain.unions(classes):
        found = table.approximate(**{"at_least" if upward else "at_most": limit}, epsilon=epsilon)
        assert set(found.lower) == plain.lower(rows, ways, union, upward, epsilon, missing)
    pairs, expected = table.violations(), plain.violations(rows, ways, classes, missing)
    assert sorted(zip(pairs["row"], pairs["dominates"], strict=True)) == sorted(expected)
    assert table.n_violations() == len(expected)
    if len(set(classes)) > 1:
        rules = (
            rc.DominanceClassifier(epsilon=epsilon, keep_classes=True, copies=False, **settings).fit(X, classes).rules_
        )
        assert [
            (
                {int(own.name[1:]): own.high if own.low is None else own.low for own in rule.conditions},
                rule.decision,
                rule.class_counts.limit == "at least",
            )
            for rule in rules
        ] == plain.rules(rows, ways, classes, epsilon, missing)


def test_cones_are_weighed_across_blocks_with_even_and_uneven_weights():
    rng = np.random.default_rng(0)
    cones = Cones(*rng.integers(0, 9, (2, 3, 2600), dtype=np.int32))
    labels, weights = (rng.random(2600) < 0.1) * 1, rng.choice([1, 1, 1, 2, 2, 0], 2600) * 1.0
    weights[weights == 0] = rng.integers(3, 90, np.count_nonzero(weights == 0))
    expected = [np.bincount(labels, weights * cones.of(x)) for x in range(2600)]
    assert np.array_equal(cones.weigh(labels, 2, weights).T, expected)


def test_no_order_is_taken_from_the_alphabet():
    X, y = pd.DataFrame({"mark": ["low", "high", "mid"]}), pd.Series(["bad", "good", "fair"], name="verdict")
    ranked = X.astype(pd.CategoricalDtype(["low", "mid", "high"], ordered=True))
    with pytest.raises(rc.RoughcutError, match="--ordered mark="):
        rc.DominanceTable(X, [1, 3, 2], preferences={"mark": "gain"})
    with pytest.raises(rc.RoughcutError, match="--ordered verdict="):
        rc.DominanceTable(ranked, y, preferences={"mark": "gain"})
    with pytest.raises(rc.RoughcutError, match="--gain"):
        rc.DominanceTable(ranked, [1, 3, 2])
    y = y.astype(pd.CategoricalDtype(["bad", "fair", "good"], ordered=True))
    assert rc.DominanceTable(ranked, y, preferences={"mark": "gain"}).quality() == 1
    assert rc.DominanceTable(ranked, y, preferences={"mark": "cost", "verdict": "cost"}).quality() == 1


def test_limits_say_so():
    table = rc.DominanceTable({"x": [1, 2, 3]}, [3, 2, 1], preferences={"x": "gain"})
    with pytest.warns(rc.RoughcutWarning, match="3 pairs"):
        assert table.violations(limit=1).to_numpy().tolist() == [[2, 0, 1, 3]]
    huge = np.broadcast_to(np.int32(1), (10, 2_000_000))
    with pytest.raises(rc.RoughcutError, match="too long"):
        Cones(huge, huge).weigh(huge[0], 1, huge[0])
