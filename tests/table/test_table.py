import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughcut as rc
from roughcut.table import Cases, Table
from roughcut.table.gaps import midpoints, round_dates, short_decimals


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (pd.array([1, None], dtype="Int64"), "number"),
        ([Decimal("1.5"), None], "number"),
        ([1, rc.Missing.LOST], "number"),
        ([None, None], "number"),
        (["1", None], "category"),
        (["a", 1], "category"),
        (pd.Categorical([1, None]), "category"),
        (pd.Categorical(["low", None], ["low", "high"], ordered=True), "ordered"),
        ([True, None], "boolean"),
        ([datetime.date(2020, 1, 1), None], "date"),
        (pd.to_datetime(["2020-01-01 10:00+02:00", None]), "date"),
    ],
    ids=str,
)
def test_kinds(cells, kind):
    (column,) = Table.of(pd.DataFrame({"a": cells}))
    assert column.attribute.kind == kind
    assert column.missing.tolist() == [pd.isna(cell) or cell is rc.Missing.LOST for cell in cells]


def test_arrays_are_not_copied_and_float32_is_compared_exactly():
    X = np.array([[0.1], [0.3]], dtype=np.float32)
    assert np.shares_memory(Table.of(X).columns[0].values, X)
    assert rc.Discretizer(fixed_cuts={0: [0.1]}).fit_transform(X).ravel().tolist() == [1, 1]


@pytest.mark.parametrize(
    ("below", "above", "cut"),
    [(1.9, 3.0, 2), (3, 4, 3.5), (0.02, 0.0208, 0.0204), (-0.3, 0.9, 0), (812, 1490, 1000), (5.4, np.inf, 10)],
)
def test_cuts_are_short(below, above, cut):
    assert short_decimals(np.array([below]), np.array([above]))[0] == cut


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=2, unique=True))
def test_a_cut_always_separates_its_two_values(pair):
    below, above = np.sort(pair)[:, None]
    for cut in (short_decimals(below, above), midpoints(below, above)):
        assert np.isfinite(cut)
        assert below <= cut < above or above == -np.finfo(float).max


def test_dates_are_round():
    below, above, cut = (
        pd.to_datetime(["2020-11-17", "2021-02-03", "2021-01-01"]).as_unit("s").astype("int64").to_numpy(float)[:, None]
    )
    assert round_dates(below, above) == cut


@pytest.mark.parametrize(
    ("y", "more", "message"),
    [
        (np.linspace(0, 1, 60), {}, "looks continuous"),
        (np.arange(60) * 7, {}, "looks continuous"),
        ([f"n{at}" for at in range(60)], {}, "too many to be classes"),
        ([0, 1], {}, "60 rows, but y has 2"),
        ([0, 1] * 30, {"sample_weight": [-1] * 60}, "not negative"),
        ([0, 1] * 30, {"class_weight": {2: 1}}, "no class 2"),
    ],
)
def test_bad_targets_and_weights(y, more, message):
    with pytest.raises(rc.RoughcutError, match=message):
        Cases.of(np.zeros((60, 1)), y, **more)


def test_a_sample_keeps_the_rare_class_and_the_shares():
    y = np.arange(100_000) % 500 == 0
    sample = Cases.of(np.zeros((100_000, 1)), y).sample(5000, np.random.default_rng(0))
    assert (sample.y.sum(), len(sample) < 6000) == (200, True)
    assert sample.prior == pytest.approx([0.998, 0.002])
