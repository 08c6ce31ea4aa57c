"""Which columns' gaps say something about the class, so that rules should be able to test them."""

import numpy as np
from scipy.special import chdtrc, xlogy

from roughcut._core.arrays import Array
from roughcut._core.statistics import cross_table
from roughcut.table.cases import Cases
from roughcut.table.column import Column
from roughcut.table.row_hash import spread_rows
from roughcut.table.summary import ValueCounts

# Gaps tell the class if chance would give their class shares less often than this.
_SIGNIFICANCE = 0.02
# Gaps this common may matter together with any column, and would swamp the typical value.
_COMMON = 0.25
# Gaps would hide among the rows between these shares of a scale. If they differ from those by more than chance gives
# this seldom, a search would cut out the typical value that they are given, as if it were a finding.
_MIDDLE, _STANDS_OUT = (0.4, 0.6), 1e-4
# Pairs of columns are tested among this many with the most gaps, and on at most so many rows.
_MOST_PAIRED = 50
_ROWS_FOR_PAIRS = 100_000


def telling_gaps(cases: Cases, fewest_rows: int) -> set[str]:
    """The columns whose gaps are common, or tell the class by themselves or together with another column's gaps."""
    telling, gappy = set[str](), dict[str, Array]()
    for column in cases.table:
        if column.attribute.kind == "ignored" or not (gaps := column.missing).any():
            continue
        weights = cross_table(gaps.astype(np.intp), 2, cases.strata, cases.target.n_strata, cases.weights)
        counts = weights * cases.evidence
        is_common = counts[1].sum() >= _COMMON * counts.sum()
        enough = cases.frequencies[gaps].sum() >= fewest_rows
        differ = enough and _split_p_value(counts[1], counts.sum(axis=0)) < _SIGNIFICANCE
        if is_common or differ or (enough and _differ_from_the_middle(column, counts[1], cases)):
            telling.add(column.name)
        if enough:
            gappy[column.name] = gaps
    if len(gappy) < 2 or gappy.keys() <= telling:
        return telling
    names = sorted(gappy, key=lambda name: -gappy[name].sum())[:_MOST_PAIRED]
    in_pairs = _tell_in_pairs([gappy[name] for name in names], cases, fewest_rows)
    return telling | {name for name, tells in zip(names, in_pairs, strict=True) if tells}


def _differ_from_the_middle(column: Column, of_gaps: Array, cases: Cases) -> bool:
    """Random gaps have the outcomes of the whole table, which need not be those of a typical value."""
    if not column.attribute.on_scale:
        return False
    counts = ValueCounts.of(column, cases.weights, cases.weights)
    if not len(counts.values):
        return False
    (low, high), values = counts.values[counts.at_share(np.array(_MIDDLE))], column.floats()
    in_middle = (low <= values) & (values <= high)
    of_middle = np.bincount(cases.strata, cases.weights * in_middle, cases.target.n_strata) * cases.evidence
    return bool(_split_p_value(of_gaps, of_gaps + of_middle) < _STANDS_OUT)


def _tell_in_pairs(gap_columns: list[Array], cases: Cases, fewest_rows: int) -> Array:
    """For each column, whether its gaps tell the class among the rows that have, or lack, a gap in some other one."""
    rows = spread_rows(len(cases), _ROWS_FOR_PAIRS)
    gaps = np.array([own[rows] for own in gap_columns], dtype=np.float64)
    y, weights = cases.strata[rows], cases.weights[rows] * cases.evidence
    by_class = [(gaps[:, y == label], weights[y == label]) for label in range(cases.target.n_strata)]
    both = np.stack([(own * weight) @ own.T for own, weight in by_class], axis=-1)  # By column, other column and class.
    each, whole = np.einsum("iik->ik", both), np.bincount(y, weights, cases.target.n_strata)
    parts = np.concatenate([both, each[:, None] - both], axis=1)
    strata = np.concatenate([each, whole - each])
    p_values = np.where(parts.sum(axis=-1) >= max(fewest_rows, 1), _split_p_value(parts, strata[None]), 1)
    return p_values.min(axis=1) < _SIGNIFICANCE / len(strata)


def _split_p_value(part: Array, whole: Array) -> Array:
    """The G-test's p-value that a part has the class shares of its whole. Classes lie along the last axis."""

    def log_likelihood(counts: Array) -> Array:
        counts = np.maximum(counts, 0)
        return xlogy(counts, counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)).sum(axis=-1)

    statistic = 2 * (log_likelihood(part) + log_likelihood(whole - part) - log_likelihood(whole))
    return chdtrc(np.maximum((whole > 0).sum(axis=-1) - 1, 1), np.maximum(statistic, 0))
