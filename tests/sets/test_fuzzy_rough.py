"""Fuzzy rough sets and their two estimators, against the reference values and the definitions."""

import tracemalloc
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from helpers import oracle, patients, quietly, reference
from hypothesis import given
from hypothesis import strategies as st
from plain import fuzzy_rough as plain

import roughcut as rc
from roughcut.sets.fuzzy import leaves

pytestmark = quietly

NUMBERS, SYMBOLS = (-1.5, 0.0, 0.25, 1.0, 4.0, None), ("a", "b", "c", None)
similarities = st.sampled_from(["range", "triangular", "gaussian"])
t_norms, joins = st.sampled_from(list(plain.T_NORMS)), st.sampled_from([*plain.T_NORMS, "mean"])
all_weights = st.sampled_from(["linear", "exponential", "inverse"])
AS_GIVEN = {"keep_columns": True, "keep_classes": True, "copies": False}


def close(expected):
    return pytest.approx(np.array(expected, dtype=float), abs=1e-9)


def memberships(found):
    return np.array([found.lower, found.upper])


@st.composite
def tables(draw):
    """Rows with ties and gaps, their classes, and new rows with values that the first do not have."""
    kinds = draw(st.lists(st.sampled_from([NUMBERS, NUMBERS, SYMBOLS]), min_size=1, max_size=4))
    rows = draw(st.lists(st.tuples(*map(st.sampled_from, kinds)), min_size=1, max_size=12))
    y = draw(st.lists(st.sampled_from("ABC"), min_size=len(rows), max_size=len(rows)))
    cells = (st.sampled_from((*kind, 9.0 if kind is NUMBERS else "z")) for kind in kinds)
    return rows, y, draw(st.lists(st.tuples(*cells), min_size=1, max_size=3))


def frame(rows):
    return pd.DataFrame(rows, dtype=object)


def small_leaves():
    return mock.patch.object(leaves, "_LEAF_ROWS", 2)


def reference_table(name):
    own = oracle("fuzzy_rough.json")["tables"][name]
    rows = pd.read_csv(reference(own["file"])) if "file" in own else pd.DataFrame(own["rows"])
    return own, rows.iloc[:, :-1].set_axis(own["attributes"], axis=1), rows.iloc[:, -1].astype(str)


@pytest.mark.parametrize("name", ["six", "pima7", "mixed"])
def test_reference_approximations(name):
    own, X, y = reference_table(name)
    kinds = {
        "strict": {},
        "owa_exponential_2": {"k": 2, "weights": "exponential"},
        "vaguely_quantified": {"quantified": True},
    }
    for case in own["approximations"]:
        table = rc.FuzzyTable(X, y, similarity=case["similarity"], t_norm=case["aggregation"])
        assert table.positive_region() == close(case["positive_region"])
        assert table.dependency() == close(case["dependency"])
        assert "relation" not in case or table.similarities() == close(case["relation"])
        for subset, dependency in case.get("dependency_by_subset", {}).items():
            assert table.dependency(subset.split()) == close(dependency)
        for kind, settings in kinds.items():
            for label, sets in case.get(kind, {}).items():
                assert memberships(table.approximate(label, **settings)) == close([sets["lower"], sets["upper"]])


@pytest.mark.parametrize("name", ["six", "pima7", "mixed", "wine"])
def test_reference_reducts_and_positive_regions_at_other_alphas(name):
    own, X, y = reference_table(name)
    for case in own["quickreduct"]:
        settings = {"similarity": case["similarity"], "t_norm": case["aggregation"]}
        steps = rc.FuzzyTable(X, y, **settings).quickreduct()
        assert (list(steps.index), steps.to_numpy()) == (case["order"], close(case["dependency_by_step"]))
        assert rc.FuzzyRoughSelector(**settings).fit(X, y).reduct_ == [own for own in X if own in case["order"]]
    for case in own["fris"]:
        table = rc.FuzzyTable(X, y, similarity="range", t_norm=case["aggregation"], alpha=case["alpha"])
        assert np.flatnonzero(table.positive_region() >= case["tau"]).tolist() == case["kept"]


@pytest.mark.parametrize("name", ["six", "pima7", "wine"])
def test_reference_scores(name):
    own, X, y = reference_table(name)
    train = X.index % 9 > 0 if name == "wine" else X.index >= 0
    new = own["new_cases"] if "new_cases" in own else X[~train]
    for case in own["frnn"]:
        model = rc.FuzzyRoughClassifier(k=case["k"], weights=case["weights"]).fit(X[train], y[train])
        assert model.predict_scores(new) == close(case["scores"])


@given(tables(), similarities, joins, st.integers(1, 4), all_weights)
def test_approximations_follow_the_definitions(drawn, similarity, t_norm, k, weights):
    rows, y, _ = drawn
    table = rc.FuzzyTable(frame(rows), y, similarity=similarity, t_norm=t_norm)
    related = plain.relation(rows, similarity, t_norm)
    assert table.similarities() == close(related)
    for label in table.classes:
        inside = np.array(y) == label
        for settings, expected in (
            ({}, plain.by_implicator(related, y, label, "min" if t_norm == "mean" else t_norm)),
            ({"k": k, "weights": weights}, plain.by_owa(related, y, label, k, weights)),
            ({"quantified": True}, plain.by_quantifiers(related, y, label)),
        ):
            with small_leaves():
                assert memberships(table.approximate(label, **settings)) == close(expected)
                assert table.positive_region(**settings)[inside] == close(np.array(expected[0])[inside])


@given(tables(), similarities, t_norms, st.sampled_from([1, 1, 3]))
def test_reducts_and_the_core_follow_the_definitions(drawn, similarity, t_norm, k):
    rows, y, _ = drawn
    table = rc.FuzzyTable(frame(rows), y, similarity=similarity, t_norm=t_norm)
    with small_leaves():
        steps, minimal, core = table.quickreduct(k=k), table.reduct(k=k, minimal=True), table.core(k=k)
    expected = plain.quickreduct(rows, y, similarity, t_norm, k)
    assert (list(steps.index), steps.to_numpy()) == (list(expected), close(list(expected.values())))
    whole = plain.dependency(rows, y, similarity, t_norm, None, k)

    def suffice(attributes):
        return plain.dependency(rows, y, similarity, t_norm, attributes, k) >= whole - 1e-9

    assert suffice(minimal)
    assert not any(suffice(set(minimal) - {own}) for own in minimal)
    assert core == [own for own in table.attributes if not suffice(set(table.attributes) - {own})]


@given(tables(), similarities, joins, st.integers(1, 5), all_weights, st.data())
def test_scores_follow_the_definition_and_a_weight_is_as_many_rows(drawn, similarity, t_norm, k, weights, data):
    rows, y, new = drawn
    known = [any(cell is not None for cell in column) for column in zip(*rows, strict=True)]
    new = [tuple(cell if own else None for cell, own in zip(row, known, strict=True)) for row in new]
    counts = data.draw(st.lists(st.integers(1, 3), min_size=len(y), max_size=len(y)))
    written_out, labels = ([own[at] for at in np.repeat(range(len(y)), counts)] for own in (rows, y))
    related = plain.relation(written_out, similarity, t_norm, new_rows=new)
    expected = np.array([np.mean(plain.by_owa(related, labels, own, k, weights), axis=0) for own in sorted(set(y))]).T
    model = rc.FuzzyRoughClassifier(k=k, weights=weights, similarity=similarity, t_norm=t_norm, **AS_GIVEN)
    assert model.fit(frame(written_out), labels).predict_scores(frame(new)) == close(expected)
    assert model.fit(frame(rows), y, counts).predict_scores(frame(new)) == close(expected)


@pytest.mark.parametrize("t_norm", plain.T_NORMS)
def test_the_leaves_miss_no_rival_in_a_longer_table(t_norm):
    X, y = patients(2200, n_classes=3)
    table, rivals = rc.FuzzyTable(X, y, t_norm=t_norm), y.to_numpy(str)[:, None] != y.to_numpy(str)
    steps = table.quickreduct()
    for size in (1, 2, len(steps)):
        region = 1 - (table.similarities(steps.index[:size]) * rivals).max(axis=1)
        assert table.positive_region(steps.index[:size]) == close(region)
        assert steps.iloc[size - 1] == close(region.mean())


def test_a_step_that_gains_nothing_does_not_end_the_search():
    table = rc.FuzzyTable({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "c": [5] * 4}, list("ABBA"))
    assert table.quickreduct().to_dict() == {"a": 0, "b": 1}


def test_a_tolerance_stops_at_the_first_step_that_is_near_enough():
    X, y = patients(200)
    steps = rc.FuzzyTable(X, y).quickreduct()
    enough = steps.index[: int((steps < 0.5 * steps.iloc[-1]).sum()) + 1]
    assert set(rc.FuzzyRoughSelector(tolerance=0.5).fit_transform(X, y)) == set(enough) != set(steps.index)


@pytest.mark.parametrize("unit", [1e-300, 1, 1e308])
def test_the_unit_does_not_matter_and_an_infinity_is_an_end_of_the_range(unit):
    values, y = np.array([-1.5, -1.5, 0, 0.5, 1.5]), list("AABAB")
    scaled = np.append(-np.inf, values[1:] * unit)
    assert rc.FuzzyTable({"x": scaled}, y).similarities() == close(rc.FuzzyTable({"x": values}, y).similarities())


def test_a_training_row_of_gaps_is_no_neighbour_and_a_tie_goes_to_the_first_class():
    with pytest.warns(rc.RoughcutWarning, match="Over half of the values are missing in 1 row"):
        model = rc.FuzzyRoughClassifier(k=1).fit({"x": [0.1, 0.7, np.nan]}, ["b", "a", "a"])
    assert model.predict({"x": [0.2, 0.4, np.nan]}).tolist() == ["b", "a", "a"]


def test_balanced_classes_and_a_class_of_no_weight():
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.1
    X = rng.normal(size=(3000, 2)) + y[:, None]
    found = [rc.FuzzyRoughClassifier(class_weight=own).fit(X[:2000], y[:2000]) for own in (None, "balanced", {True: 0})]
    usual, balanced, none = (model.predict(X[2000:])[y[2000:]].mean() for model in found)
    assert none == 0 < usual < balanced - 0.15


def test_no_matrix_of_all_pairs_is_built():
    X = np.random.default_rng(0).normal(size=(6000, 2))
    table, model = rc.FuzzyTable(X, X[:, 0] > 0), rc.FuzzyRoughClassifier().fit(X, X[:, 0] > 0)
    jobs = (table.reduct, lambda: table.dependency(k=3), lambda: model.predict(X))
    table.reduct(), model.predict(X[:1])  # Compiling is not to be measured.
    tracemalloc.start()
    for job in jobs:
        job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2


def test_what_would_take_hours_is_refused_at_once():
    table = rc.FuzzyTable(np.zeros((2_000_000, 3)), np.arange(2_000_000) % 10)
    for job in (table.reduct, table.core, table.dependency):
        with pytest.raises(rc.RoughcutError, match="could take an hour or more"):
            job(k=2)
    with pytest.raises(rc.RoughcutError, match="at most 12 rows at a time"):
        table.similarities()
    assert table.similarities(rows=[0]).shape == (1, 2_000_000)


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda X, y: rc.FuzzyTable(X, y, similarity="cosine"), "similarity must be one of"),
        (lambda X, y: rc.FuzzyTable(X, y, alpha=0), "alpha must be a number above 0"),
        (lambda X, y: rc.FuzzyTable(X, [None, "b"]), "Row 1 has no decision"),
        (lambda X, y: rc.FuzzyTable(X, y).dependency(k=2, quantified=True), "Give k or quantified"),
        (lambda X, y: rc.FuzzyTable(X, y).similarities(rows=[2]), "positions below 2"),
        (lambda X, y: rc.FuzzyRoughSelector(t_norm="mean").fit(X, y), "Under the mean"),
        (lambda X, y: rc.FuzzyRoughClassifier(k=0).fit(X, y), "k must be a whole number"),
    ],
)
def test_refusals(job, message):
    with pytest.raises(rc.RoughcutError, match=message):
        job({"x": [1.0, 2.0]}, ["a", "b"])


def test_compare_knows_frnn():
    X, y = patients(300)
    assert rc.compare(["frnn", "tree"], {"patients": (X, y)}, cv=3).results["patients", "frnn"].accuracy > 0.7


def test_the_selector_warns_when_it_keeps_no_column():
    with pytest.warns(UserWarning, match="No column was kept"):
        selector = rc.FuzzyRoughSelector().fit({"x": [1.0, 1.5, None, 8.0, 9.5, None]}, list("aaabbb"))
    assert selector.reduct_ == []


@pytest.mark.parametrize("settings", [{}, {"k": 1}, {"t_norm": "min"}, {"similarity": "gaussian"}])
def test_a_row_far_outside_the_range_gets_the_nearest_class(settings):
    x, far = np.random.default_rng(1).permutation(30), {"x": [-1000, 1000]}
    model = rc.FuzzyRoughClassifier(**settings).fit({"x": x}, np.array(["low", "between", "top"])[x // 10])
    assert model.predict(far).tolist() == ["low", "top"]
    assert (model.predict_scores(far) == 0.5).all()
