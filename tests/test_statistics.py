"""The shared statistics agree with counting by hand."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from roughcut._core.statistics import cross_table, quantile_positions


def test_a_cross_table_counts_or_weighs_each_pair():
    rows, columns = np.array([0, 0, 2, 2]), np.array([1, 1, 0, 1])
    assert cross_table(rows, 3, columns, 2).tolist() == [[0, 2], [0, 0], [1, 1]]
    assert cross_table(rows, 3, columns, 2, np.array([1, 2, 3, 0.5])).tolist() == [[0, 3], [0, 0], [3, 0.5]]


@given(st.lists(st.integers(1, 5), min_size=1, max_size=12), st.integers(2, 10), st.sampled_from([1, 0.1, 1 / 3]))
def test_a_weight_counts_as_that_many_copies_at_any_scale(counts, n_parts, scale):
    copies, parts = np.repeat(np.arange(len(counts)), counts), np.arange(1, n_parts)
    weights, shares = np.array(counts) * scale, parts / n_parts
    lower, upper = copies[(parts * len(copies) - 1) // n_parts], copies[parts * len(copies) // n_parts]
    assert quantile_positions(weights, shares).tolist() == lower.tolist()
    assert quantile_positions(weights, shares, upper=True).tolist() == upper.tolist()
