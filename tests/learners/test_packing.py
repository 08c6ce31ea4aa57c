import numpy as np
import pandas as pd
import pytest
from helpers import incomplete_frame, patients, small_tables
from hypothesis import given
from hypothesis import strategies as st

import roughcut as rc

NBUSES = np.array([[4, 3, 2, 2, 2, 2, 2, 3, 2], [1] * 9])


def test_worked_example():
    converter = rc.BooleanConverter().fit(NBUSES)
    assert converter.transform([[4, 3, 1, 2, 1, 2, 1, 3, 1]]).tolist() == [[77, 38, 29]]
    assert converter.inverse_transform([[77, 38, 29]]).tolist() == [[4, 3, 1, 2, 1, 2, 1, 3, 1]]
    with pytest.raises(rc.RoughcutError, match="'x1' holds 4 in row 1"):
        converter.transform(np.array([[4, 4, 1, 2, 1, 2, 1, 3, 1]]))
    with_gap = rc.BooleanConverter(domains={1: [None]}).fit(NBUSES[:, :3])
    assert with_gap.transform(np.array([[4, 3, 1], [4, np.nan, 1]])).tolist() == [[141], [145]]


@pytest.mark.kernel
@given(
    small_tables(cells=(0, 1, 2, 7, 300), max_attributes=7),
    st.sampled_from([np.int64, np.float64, np.uint16]),
    st.booleans(),
)
def test_numbers_pack_by_the_formula_and_sort_like_their_tuples(drawn, dtype, as_frame):
    X = pd.DataFrame(np.array(drawn[0], dtype=dtype)) if as_frame else np.array(drawn[0], dtype=dtype)
    converter = rc.BooleanConverter(group_size=7, max_bits=63)
    packed = converter.fit_transform(X)[:, 0].tolist()
    widths = [max(1, max(column).bit_length()) for column in zip(*drawn[0], strict=True)]
    assert packed == [sum(value << sum(widths[at + 1 :]) for at, value in enumerate(row)) for row in drawn[0]]
    assert [row for _, row in sorted(zip(packed, drawn[0], strict=True))] == sorted(drawn[0])
    pd.testing.assert_frame_equal(pd.DataFrame(converter.inverse_transform(converter.transform(X))), pd.DataFrame(X))


@given(small_tables(cells=(-1.5, 0, 2, "?", "*", "-")), st.lists(st.booleans(), min_size=4, max_size=4))
def test_nothing_is_lost(drawn, numeric):
    X = incomplete_frame(drawn[0], numeric[: len(drawn[0][0])])
    converter = rc.BooleanConverter()
    packed = converter.fit_transform(X)
    assert len(np.unique(packed, axis=0)) == len(set(drawn[0]))
    pd.testing.assert_frame_equal(converter.inverse_transform(packed), X)


def test_types_order_and_index_come_back():
    X = (
        patients(50)[0]
        .set_axis(range(100, 150))
        .astype({"region": "string"})
        .assign(n=pd.array([1, None] * 25, dtype="Int8"), c=pd.Categorical([3, 5] * 25))
    )
    converter = rc.BooleanConverter(passthrough=["dose"])
    packed = converter.fit_transform(X)
    assert list(packed.columns) == ["age+region+stage", "smoker+seen+n", "c", "dose"]
    pd.testing.assert_frame_equal(converter.inverse_transform(packed), X)


def test_unseen_values_never_spill():
    converter = rc.BooleanConverter(handle_unknown="reserve").fit({"a": [0, 1], "b": ["x", "y"], "c": [0, 3]})
    restored = converter.inverse_transform(converter.transform({"a": [1, 9], "b": ["z", "y"], "c": [-4, 2]}))
    assert restored.isna().to_numpy().tolist() == [[False, True, True], [True, False, False]]
    assert (restored.a[0], restored.b[1], restored.c[1]) == (1, "y", 2)


@pytest.mark.kernel
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # Only when the kernel is not compiled.
def test_a_late_gap_or_unseen_value_changes_only_its_own_bits():
    X = np.random.default_rng(0).integers(0, 3, (1000, 3)).astype(float)
    converter = rc.BooleanConverter(handle_unknown="reserve").fit(X)
    X[500, 1], X[900, 2] = np.nan, 9
    assert converter.transform(X)[:, 0].tolist() == (np.where(X < 3, X, 3) @ [16, 4, 1]).tolist()


def test_refusals():
    with pytest.raises(rc.RoughcutError, match="takes 7 bits"):
        rc.BooleanConverter(groups=[[0, 1, 2]], max_bits=6).fit(NBUSES[:, :3])
    with pytest.raises(rc.RoughcutError, match="exactly once"):
        rc.BooleanConverter(groups=[[0, 1], [1, 2]]).fit(NBUSES[:, :3])
    assert rc.BooleanConverter(max_bits=5).fit(NBUSES[:, :3]).groups_ == [["x0", "x1"], ["x2"]]
    converter = rc.BooleanConverter().fit(NBUSES[:, :3])
    for number in (-1, 7.5, 128, 7 << 4, np.nan):
        with pytest.raises(rc.RoughcutError, match=r"[Rr]ow 1"):
            converter.inverse_transform([[number]])


def test_unusual_cells_come_back_or_are_refused():
    X = pd.DataFrame({"range": pd.cut([1, 5, 9], 2), "raw": [b"a", b"b", b"a"], "half": np.float16([1, 2.5, 3])})
    converter = rc.BooleanConverter().fit(X)
    pd.testing.assert_frame_equal(converter.inverse_transform(converter.transform(X)), X)
    with pytest.raises(rc.RoughcutError, match="too alike"):
        converter.fit(pd.DataFrame({"when": pd.to_datetime([10**18 + 1, 10**18 + 2])}))
