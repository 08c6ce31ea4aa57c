import numpy as np
import pandas as pd
import pytest
from helpers import incomplete_frame, keel, oracle, small_tables
from hypothesis import given
from hypothesis import strategies as st
from plain import mlem2, rough

import roughcut as rc

KINDS = ("positive-region", "generalised-decision", "indiscernibility")


def as_sets(lists):
    return {frozenset(own) for own in lists}


def positions(names):
    return [int(name[1:]) for name in names]


@pytest.mark.parametrize("name", ["flu", "hiring", "weather", "parity", "boundary", "wide", "noisy"])
def test_nominal_oracles(name):
    expected = oracle("roughsets.json")["nominal"][name]
    frame = pd.DataFrame(expected["rows"], columns=[*expected["attributes"], "d"])
    table = rc.DecisionTable(frame.iloc[:, :-1], frame.iloc[:, -1])
    for subset in expected["subsets"]:
        attributes = subset["attributes"]
        assert as_sets(table.granules(attributes)) == as_sets(subset["classes"])
        assert set(table.positive_region(attributes)) == set(subset["positive_region"])
        assert table.dependency(attributes) == pytest.approx(subset["dependency"], abs=1e-9)
        for label in table.classes:
            found = table.approximate(label, attributes)
            assert (set(found.lower), set(found.upper)) == (set(subset["lower"][label]), set(subset["upper"][label]))
    for kind, own in expected["reducts"].items():
        assert as_sets(table.reducts(preserve=kind)) == as_sets(own["reducts"])
        assert set(table.core(preserve=kind)) == set(own["core"])
        assert len(table.reduct("genetic", preserve=kind)) == min(map(len, own["reducts"]))


@pytest.mark.parametrize("name", ["tic-tac-toe", "zoo-3", "housevotes", "breast", "monk-2", "mushroom"])
def test_large_oracles(name):
    expected = oracle("roughsets.json")["keel"][name]
    table = rc.DecisionTable(*keel(expected["file"]))
    for subset in expected["subsets"]:
        assert len(table.granules(subset["attributes"])) == subset["n_classes"]
        assert len(table.positive_region(subset["attributes"])) == subset["positive_region_size"]
    for kind, own in expected["reducts"].items():
        found = [[int(name) for name in reduct] for reduct in table.reducts(preserve=kind)]
        assert len(found) == own["count"]
        assert as_sets(own.get("reducts") or own["shortest"]) <= as_sets(found)
        assert list(map(int, table.core(preserve=kind))) == own["core"]


@given(small_tables(), st.data())
def test_the_eleven_laws(drawn, data):
    table, everything = rc.DecisionTable(*drawn), set(range(len(drawn[0])))
    X, Y = (data.draw(st.sets(st.sampled_from(sorted(everything)))) for _ in range(2))

    def L(rows):
        return set(table.approximate_rows(rows).lower.tolist())

    def H(rows):
        return set(table.approximate_rows(rows).upper.tolist())

    assert L(X) <= X <= H(X)
    assert (L(set()), H(set()), L(everything), H(everything)) == (set(), set(), everything, everything)
    assert H(X | Y) == H(X) | H(Y)
    assert L(X & Y) == L(X) & L(Y)
    assert (L(X) <= L(X | Y), H(X) <= H(X | Y)) == (True, True)
    assert L(X | Y) >= L(X) | L(Y)
    assert H(X & Y) <= H(X) & H(Y)
    assert L(everything - X) == everything - H(X)
    assert H(everything - X) == everything - L(X)
    assert L(L(X)) == H(L(X)) == L(X)
    assert H(H(X)) == L(H(X)) == H(X)


@pytest.mark.parametrize(
    ("values", "decisions", "category", "accuracy"),
    [
        ("aabb", "1100", "crisp", 1),
        ("abbc", "1100", "roughly definable", 1 / 3),
        ("aabb", "1000", "internally undefinable", 0),
        ("abbb", "1100", "externally undefinable", 1 / 4),
        ("aabb", "1010", "totally undefinable", 0),
    ],
)
def test_categories_of_vagueness(values, decisions, category, accuracy):
    found = rc.DecisionTable({"a": list(values)}, list(decisions)).approximate("1")
    assert (found.category, found.accuracy) == (category, accuracy)


def test_membership_and_variable_precision():
    table = rc.DecisionTable({"a": list("x" * 10 + "yy")}, list("1111111000" + "10"))
    assert table.membership("1").tolist() == [0.7] * 10 + [0.5] * 2
    assert len(table.approximate("1", beta=0.7).lower) == 10
    assert table.approximate("0", beta=0.7).upper.tolist() == [10, 11]
    assert (table.dependency(beta=0.7), table.dependency(beta=0.71)) == (10 / 12, 0)


@pytest.mark.kernel
@given(small_tables(max_attributes=5), st.sampled_from(KINDS))
def test_all_reducts_and_the_core_follow_the_definition(drawn, kind):
    table, width = rc.DecisionTable(*drawn), len(drawn[0][0])
    whole = rough.preserved(*drawn, range(width), kind)
    expected = rough.minimal_sets(width, lambda own: rough.preserved(*drawn, own, kind) == whole)
    assert sorted(map(positions, table.reducts(preserve=kind))) == expected
    assert set(positions(table.core(preserve=kind))) == set.intersection(*map(set, expected))
    entries = {entry for entry in table.discernibility_matrix(preserve=kind).to_numpy().ravel() if entry}
    assert rough.minimal_sets(width, lambda own: all(set(positions(e)) & set(own) for e in entries)) == expected


@pytest.mark.kernel
@given(small_tables(max_rows=20, max_attributes=6), st.sampled_from(["dependency", "discernibility", "entropy"]))
def test_greedy_reduct_is_its_plain_twin(drawn, measure):
    assert positions(rc.DecisionTable(*drawn).reduct(measure=measure)) == rough.greedy_reduct(*drawn, measure)


@given(small_tables(max_rows=16), st.sampled_from([(1, 0.3), (0.6, 0), (0.75, 0)]))
def test_approximate_and_beta_reducts(drawn, setting):
    (beta, tolerance), table, width = setting, rc.DecisionTable(*drawn), len(drawn[0][0])

    def size(attributes):
        return len(rough.positive_region(*drawn, attributes, beta))

    whole = size(range(width))
    expected = rough.minimal_sets(width, lambda own: abs(size(own) - whole) <= tolerance * whole + 1e-9)
    assert sorted(map(positions, table.reducts(beta=beta, tolerance=tolerance))) == expected
    assert positions(table.reduct(beta=beta, tolerance=tolerance)) in expected
    losses = [(whole - size([other for other in range(width) if other != at])) / len(table) for at in range(width)]
    assert table.significance(beta=beta).tolist() == losses


@given(small_tables(cells=(0, 1, 2, "?", "*", "-"), max_rows=8))
def test_reducts_of_incomplete_tables(drawn):
    (rows, decisions), width = drawn, len(drawn[0][0])
    table = rc.DecisionTable(incomplete_frame(rows, [False] * width), decisions)

    def positive(attributes):
        sets = mlem2.characteristic_sets([[row[at] for at in attributes] for row in rows], decisions)
        return [len({decisions[case] for case in own}) == 1 for own in sets]

    assert sorted(map(positions, table.reducts())) == rough.minimal_sets(
        width, lambda own: positive(own) == positive(range(width))
    )


def test_published_quickreduct_and_beta_example():
    example = next(own for own in oracle("mlem2_examples.json")["examples"] if own["id"] == "flu_inconsistent")
    frame = pd.DataFrame(example["rows"], columns=[*example["attributes"], "d"])
    table = rc.DecisionTable(frame.iloc[:, :-1], frame.d)
    assert table.reduct() == ["Temperature", "Headache"]
    assert table.dependency(["Headache", "Nausea"], beta=0.6) == 5 / 7


def test_limits_are_reported():
    rng = np.random.default_rng(0)
    table = rc.DecisionTable(rng.integers(0, 3, (600, 60)), rng.integers(0, 2, 600))
    for limit in ({"limit": 5}, {"max_seconds": 0.05}):
        with pytest.warns(rc.RoughcutWarning, match="not complete"):
            assert table.reducts(**limit).stopped == next(iter(limit))
    with pytest.raises(rc.RoughcutError, match="limited to 500 rows"):
        table.discernibility_matrix()
