import numpy as np
import pandas as pd
import pytest
from helpers import oracle, patients, small_tables
from hypothesis import given
from hypothesis import strategies as st
from plain import cuts as plain
from scipy.stats import chi2
from sklearn.datasets import load_iris
from sklearn.model_selection import KFold

import roughcut as rc
from roughcut.cuts.fitness import Fitness
from roughcut.cuts.kernels import MISSING_RANK, NO_CUT, split_gains
from roughcut.cuts.methods import METHODS
from roughcut.table import Cases
from roughcut.table.folds import Folds, inner_folds

each_method = pytest.mark.parametrize("method", METHODS)


def cuts_of(method, values, y=None, **settings):
    return rc.Discretizer(method=method, random_state=0, **settings).fit({"x": values}, y).cuts_["x"]


@pytest.mark.kernel
@given(
    st.integers(0, 10**6),
    st.sampled_from(["auc", "accuracy"]),
    st.sampled_from([0.0, 2.0]),
    st.sampled_from([1, 3, 14]),
)
def test_fitness_is_its_plain_twin(seed, objective, smoothing, n_attributes):
    rng = np.random.default_rng(seed)
    n_rows, n_classes, n_folds = int(rng.integers(8, 50)), int(rng.integers(2, 4)), int(rng.integers(1, 4))
    ranks = rng.choice([0, 1, 2, 5, MISSING_RANK], (n_attributes, n_rows // 3))[
        :, rng.integers(n_rows // 3, size=n_rows)
    ].astype(np.uint8)
    y, weights, base = np.resize(np.arange(n_classes), n_rows), rng.integers(1, 4, n_rows), rng.integers(0, 2, n_rows)
    folds = rng.permutation(n_rows) % (n_folds + 1)
    population = np.sort(np.where(rng.random((3, n_attributes, 6)) < 0.5, [0, 1, 2, 3, 4, 63], NO_CUT), axis=2).astype(
        np.uint8
    )
    cases = Cases.of(ranks.T, y, weights)
    found = Fitness(ranks, base, cases, [Folds(folds, n_folds)], objective, smoothing)(population)
    for member, value in zip(population, found, strict=True):
        keys = [
            (base[row], *((ranks[at, row] > member[at]).sum() for at in range(n_attributes))) for row in range(n_rows)
        ]
        assert value == pytest.approx(plain.fitness(keys, y, weights, folds, n_folds, n_classes, smoothing, objective))


@pytest.mark.kernel
@given(small_tables(cells=(0, 1, 3, MISSING_RANK), classes=(0, 1, 2)))
def test_split_gains_are_their_plain_twin(drawn):
    ranks, y = np.array(drawn[0], dtype=np.uint8).T.copy(), np.array(drawn[1])
    granules, prior, gains = np.arange(len(y)) % 2, np.array([0.2, 0.3, 0.5]), np.zeros((len(ranks), MISSING_RANK + 1))
    split_gains(ranks, np.argsort(granules), np.cumsum(np.bincount(granules)), y, np.ones(len(y)), prior, 2.0, gains)
    for at, cut in np.ndindex(len(ranks), 5):
        assert gains[at, cut] == pytest.approx(
            plain.split_gain(list(zip(granules, ranks[at] > cut, strict=True)), y, prior, 2)
        )


@pytest.mark.parametrize("name", ["seven_points", "weather_numeric", "three_regions", "diagonal"])
def test_oracles(name):
    expected = oracle("roughsets.json")["numeric"][name]
    frame = pd.DataFrame(expected["rows"], columns=[*expected["attributes"], "d"])
    X, y = frame.iloc[:, :-1], frame.d

    def cuts(method, **settings):
        return rc.Discretizer(method=method, **settings).fit(X, y).cuts_

    def rounded(by_name):
        return {name: np.round(own, 9).tolist() for name, own in by_name.items()}

    for own in expected["equal_width"]:
        assert rounded(cuts("equal-width", n_partitions=own["bins"])) == rounded(own["cuts"])
    for own in expected["equal_frequency"]:
        for name, found in cuts("equal-frequency", n_partitions=own["bins"]).items():
            if own["convention"] == "order_statistic":
                # The same parts, and at most one more where the lowest value fills a part by itself.
                firsts = [X[name][X[name] > cut].min() for cut in found]
                assert firsts == own["cuts"][name] or (
                    firsts[1:] == own["cuts"][name] and X[name].quantile(1 / own["bins"], "lower") == X[name].min()
                )
    assert rounded(cuts("mdlp")) == rounded(expected["mdlp"]["cuts"])
    assert rounded(cuts("discernibility")) in map(rounded, expected["global_discernibility"]["greedy_outcomes"])


@pytest.mark.kernel
@given(st.integers(0, 10**6))
def test_mdlp_and_chimerge_are_their_plain_twins(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 14, 70)
    y = np.clip((values + rng.normal(0, 2, 70)) // 5, 0, 2).astype(int)
    pairs = list(zip(values.tolist(), y.tolist(), strict=True))
    assert cuts_of("mdlp", values, y) == plain.mdlp(pairs)
    assert cuts_of("chimerge", values, y) == plain.chi_merge(pairs, chi2.isf(0.05, len(set(y)) - 1))
    assert len(cuts_of("mdlp", values, y, n_partitions=2)) <= 1 >= len(cuts_of("chimerge", values, y, n_partitions=2))


@pytest.mark.kernel
@given(small_tables(cells=(0, 1, 2, 3), max_rows=9, max_attributes=2))
def test_discernibility_ends_as_the_greedy_method_can(drawn):
    found = rc.Discretizer(method="discernibility").fit(np.array(drawn[0]), drawn[1]).cuts_
    assert {(int(name[1:]), cut) for name, own in found.items() for cut in own} in plain.discernibility_outcomes(*drawn)


@each_method
def test_infinities_fall_in_the_end_intervals(method):
    values, y = [-np.inf, 5.4, 9.3, np.inf] * 10, [0, 1, 0, 1] * 10
    model = rc.Discretizer(method=method, random_state=0).fit({"x": values}, y)
    cuts = model.cuts_["x"]
    assert np.isfinite(cuts).all()
    assert cuts == sorted(set(cuts))
    assert model.transform({"x": [-np.inf, np.inf]}).ravel().tolist() == [0, len(cuts)]


@each_method
def test_neighbouring_floats_leave_no_interval_empty(method):
    values = [0.3, 0.1 + 0.2, np.nextafter(0.1 + 0.2, 1)] * 10
    cuts = cuts_of(method, values, [0, 1, 1] * 10, n_partitions=None if method == "discernibility" else 4)
    assert set(np.searchsorted(cuts, values)) == set(range(len(cuts) + 1)) != {0}


@each_method
def test_cuts_avoid_runs_and_ignore_the_order_of_the_rows(method):
    values, y = np.array([1, 1, 2, 2, 3, 3]), np.array(list("AAABBB"))
    found = [cuts_of(method, values[order], y[order]) for order in map(np.random.default_rng(0).permutation, [6] * 5)]
    assert all(own == found[0] for own in found)
    assert method == "equal-width" or not set(found[0]) & {1, 2, 3}


@pytest.mark.parametrize("method", [name for name in METHODS if not name.startswith("equal")])
def test_setosa_is_isolated(method):
    X, y = load_iris(return_X_y=True)
    assert any(1.9 < cut < 3 for cut in cuts_of(method, X[:, 2], y))


@each_method
def test_every_kind_of_column_and_output(method):
    X, y = patients(150)
    model = rc.Discretizer(method=method, fixed_cuts={"age": [40, 65]}, random_state=0).fit(
        X.assign(same=1, none=np.nan), y
    )
    assert (model.cuts_["age"], model.cuts_["same"], model.cuts_["none"]) == ([40, 65], [], [])
    coded = model.set_output(transform="pandas").transform(X.assign(same=1, none=np.nan))
    assert coded[X.columns].isna().equals(X.isna())
    assert coded.age.tolist() == np.searchsorted([40, 65], X.age).tolist()
    labels = model.set_params(encode="labels").transform(X.assign(same=1, none=np.nan))
    assert list(labels.age.cat.categories) == ["age <= 40", "40 < age <= 65", "age > 65"]


def test_inner_folds_keep_groups_whole_and_classes_even():
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 60, 600)
    cases = Cases.of(rng.random((600, 1)), groups % 6 == 0, groups=groups)
    (folds,) = inner_folds(cases, 5, [], rng)
    assert (pd.Series(folds.of_row).groupby(groups).nunique() == 1).all()
    assert np.bincount(folds.of_row, cases.y) / cases.y.sum() == pytest.approx([0.2] * 5, abs=0.07)
    with pytest.raises(rc.RoughcutError, match="splits a group"):
        inner_folds(cases, [next(KFold(3).split(groups))], [], rng)
