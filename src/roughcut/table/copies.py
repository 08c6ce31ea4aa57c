"""Whether equal rows are copies of one case, or different cases that happen to agree.

A copy in the training rows gives away its twin's class, and adds no evidence. But in a coarse table, such as age
and sex, equal rows are different people. A row with a count of k is judged as k equal rows are.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.table.row_keys import RowKeys, first_rows, occurrences, pair_codes
from roughcut.table.table import Table

# With fewer different rows than this, repeats are what any small table of categories has.
_LEAST_PATTERNS = 20
# With this many different rows, it is no accident if each occurs a multiple of k times.
_LEAST_FOR_MULTIPLES = 60
# The share of them that may break that rule.
_ODD_SIZES = 0.05
# A pattern of values is unlikely if chance would give it fewer further rows than this.
_UNLIKELY = 0.6
# Unlikely patterns must repeat this many times as often as chance has it.
_EXCESS = 3.0
# Fewer copies than this share of the rows cannot move a score.
_LEAST_SHARE = 0.02
# Unless they are of classes that together have less than this share of the rows.
_RARE_SHARE = 0.05
# If this share of the other rows are different, chance does not repeat the rows of such a class either.
_NEARLY_ALL = 0.9
# A few rows that were entered twice cannot move a score.
_LEAST_REPEATED = 5
# Copies agree on the class. They may disagree this share as often as unrelated rows do.
_DISAGREEMENT = 0.3
# How many columns are tried as determining others, and their most values as a share of the patterns.
_DETERMINERS = 8
_DETERMINER_VALUES = 0.7
# How many patterns are examined in a large table.
_SAMPLE = 20_000
_LONG_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class Copies:
    """`pattern` numbers the rows that agree in every predictor.

    With a `multiple`, each case is there that many times, and further equal rows are other cases. Without, all the
    rows of a pattern are one case.
    """

    pattern: Array
    multiple: int | None

    def take(self, rows: Array) -> Self:
        return replace(self, pattern=self.pattern[rows])

    def shares(self, counts: Array) -> Array:
        """Each row's count as a share of one case's copies."""
        return np.asarray(counts / (self.multiple or np.bincount(self.pattern, counts)[self.pattern]))

    def originals(self, y: Array) -> Array:
        """A code for each row, shared by the rows that must stay in one fold."""
        if self.multiple is None:
            return self.pattern
        record = pair_codes(self.pattern, y)
        return pair_codes(record, occurrences(record) // self.multiple)

    def merged(self, labels: Array, counts: Array, weights: Array) -> tuple[Array, Array]:
        """A row for each case, and the weight of all its copies. Rows with different `labels` stay apart."""
        record = pair_codes(self.pattern, labels)
        totals = np.bincount(record, weights)
        if self.multiple is None:
            return first_rows(record), totals
        n_cases = np.ceil(np.bincount(record, counts) / self.multiple).astype(np.intp)
        return np.repeat(first_rows(record), n_cases), np.repeat(totals / n_cases, n_cases)


def find_copies(
    table: Table, keys: RowKeys, outcomes: Callable[[], Array], counts: Array, certain: bool = False
) -> Copies | None:
    """The copies among these rows, if there are any. If `certain`, equal rows are taken for copies.

    `outcomes` gives a code for each row's, which most tables need not wait for.
    """
    if not keys.positions or (keys.all_distinct and counts.max() == 1):
        return None
    y = outcomes()
    if len(y) > _LONG_ROWS and not certain:
        # Chosen by their hash, a few rows of a long table come with all their copies. Mostly they settle it.
        share = _SAMPLE / len(y)
        rows = np.flatnonzero(keys.of_row < np.uint64(share * 2.0**64))
        if not len(rows) or not _copies(table.take(rows), keys.of_row[rows], y[rows], counts[rows], share=share):
            return _copies_of_rare_classes(table, keys.of_row, y, counts)
    return _copies(table, keys.of_row, y, counts, certain) or _copies_of_rare_classes(table, keys.of_row, y, counts)


def _copies_of_rare_classes(table: Table, keys: Array, y: Array, counts: Array) -> Copies | None:
    """They may be a tiny share of all rows, and yet most of what is known about their class."""
    sizes = np.bincount(y, counts)
    is_rare = sizes < _RARE_SHARE * sizes.sum()
    if not 0 < sizes[is_rare].sum() < _RARE_SHARE * sizes.sum():
        return None
    rows = np.flatnonzero(pd.Index(keys).isin(keys[is_rare[y]]))
    pattern = pd.factorize(keys[rows])[0]
    repeat = repeat_beyond_chance(table.take(rows), pattern, y[rows], counts[rows], (pattern.max() + 1) / len(y))
    if not repeat and not _alone_repeat(table, keys, y, counts, is_rare[y]):
        return None
    return Copies(pd.factorize(keys)[0], None)


def _alone_repeat(table: Table, keys: Array, y: Array, counts: Array, is_rare: Array) -> bool:
    """Whether the rare rows repeat beyond chance among themselves, while the others hardly repeat.

    That shows even in a dozen cases, whose few values would make each of them seem likely in a long table.
    """
    rows = np.flatnonzero(is_rare)
    if not _unlikely_patterns_repeat(table.take(rows), pd.factorize(keys[rows])[0], y[rows], counts[rows], 1):
        return False
    return bool(len(pd.unique(keys[~is_rare])) >= _NEARLY_ALL * counts[~is_rare].sum())


def _copies(
    table: Table, keys: Array, y: Array, counts: Array, certain: bool = False, share: float = 1
) -> Copies | None:
    """These rows may be only a `share` of the table's patterns."""
    pattern = pd.factorize(keys)[0]
    record = pair_codes(pattern, y)
    sizes = np.bincount(record, counts).astype(np.int64)
    multiple = _common_multiple(sizes)
    if (certain and multiple == 1) or repeat_beyond_chance(table, pattern, y, counts / multiple, share):
        return Copies(pattern, None)
    return Copies(pattern, multiple) if multiple > 1 else None


def _common_multiple(sizes: Array) -> int:
    """The k of which all these sizes are multiples, or all but a few, as when a row has been lost since."""
    if len(sizes) < _LEAST_FOR_MULTIPLES:
        return 1
    small = int(np.quantile(sizes, _ODD_SIZES, method="higher"))
    multiple = small if (sizes % small > 0).mean() <= _ODD_SIZES else 1
    return max(multiple, int(np.gcd.reduce(sizes)))


def repeat_beyond_chance(table: Table, pattern: Array, y: Array, counts: Array, share: float) -> bool:
    """Whether patterns that chance would hardly repeat do repeat, and with the same class each time."""
    sizes = np.bincount(pattern, counts).round()
    if len(sizes) < _LEAST_PATTERNS or (sizes - 1).sum() < _LEAST_SHARE * sizes.sum():
        return False
    if any(len(column.levels) == len(sizes) for column in table):
        return False  # The patterns are the categories of one predictor, and those are meant to repeat.
    return _unlikely_patterns_repeat(table, pattern, y, counts, share)


def _unlikely_patterns_repeat(table: Table, pattern: Array, y: Array, counts: Array, share: float) -> bool:
    sizes = np.bincount(pattern, counts).round()
    examined = np.arange(0, len(sizes), -(-len(sizes) // _SAMPLE))
    expected = len(sizes) / share * _probabilities(table, first_rows(pattern)[examined])
    unlikely = expected < _UNLIKELY
    repeated = examined[unlikely & (sizes[examined] > 1)]
    # Given that a pattern occurs, chance adds about half the expected number of rows to it.
    by_chance, repeats = expected[unlikely].sum() / 2, (sizes[repeated] - 1).sum()
    if len(repeated) < _LEAST_REPEATED or repeats < max(_EXCESS * by_chance, _LEAST_SHARE * sizes[examined].sum()):
        return False
    rows = np.isin(pattern, repeated)
    return _classes_agree(pattern[rows], y[rows], counts[rows], np.bincount(y, counts / sizes[pattern].clip(1)))


def _probabilities(table: Table, rows: Array) -> Array:
    """The chance of each of these rows' patterns, if the columns were independent.

    A column that another one determines, as a postcode does its town, makes no pattern rarer.
    """
    coded = [pd.factorize(column.take(rows).codes()[0])[0] for column in table]
    logs, determiners = np.zeros(len(rows)), list[Array]()
    for codes in sorted(coded, key=lambda own: -own.max()):
        if any(np.array_equal(codes[leaders], codes) for leaders in determiners):
            continue
        logs += np.log(np.bincount(codes)[codes] / len(rows))
        # A column with a value for nearly every pattern determines all others, and says nothing by that.
        if len(determiners) < _DETERMINERS and codes.max() < _DETERMINER_VALUES * len(rows):
            determiners.append(first_rows(codes)[codes])
    return np.exp(logs)


def _classes_agree(pattern: Array, y: Array, counts: Array, overall: Array) -> bool:
    """Whether two rows of one pattern differ in class far less often than two rows of different patterns.

    `overall` has each class's number of patterns in the table, whether they repeat or not.
    """
    pattern = pd.factorize(pattern)[0]
    record = pair_codes(pattern, y)
    sizes, by_record, rows = np.bincount(pattern, counts), np.bincount(record, counts), first_rows(record)
    agreeing = np.bincount(pattern[rows], by_record * (by_record - 1)) / (sizes * (sizes - 1))
    shares = np.bincount(y[rows], by_record / sizes[pattern[rows]], len(overall)) / len(sizes)
    by_chance = 1 - shares @ shares
    if shares.argmax() != overall.argmax():  # If only a smaller class was copied, its copies hardly differ at all.
        by_chance = max(by_chance, 1 - shares @ overall / overall.sum())
    return bool(1 - agreeing.mean() <= _DISAGREEMENT * by_chance + 1e-9)
