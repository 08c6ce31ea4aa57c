"""Dealing rows to folds, for a learner's own validation and for the score alike.

How rows depend on each other is settled in `Cases`: its groups and copies stay in one fold, and the cases behind a
count go to any. A learner deals `cases.sample(...)`, which has a row for each observation.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_count
from roughcut.table.cases import Cases, joined_groups
from roughcut.table.row_keys import mixed, occurrences

# Nothing can be confirmed on fewer rows than this. Their rules describe the table, as in a textbook example.
TEXTBOOK_ROWS = 20


@dataclass(frozen=True)
class Folds:
    """Each row's fold. Folds below `count` are tested in turn; fold `count` only trains, and -1 is left out."""

    of_row: Array
    count: int


def inner_folds(cases: Cases, cv: Any, codes: Iterable[Array], rng: np.random.Generator) -> list[Folds]:
    """Read `cv`: a number of folds, 1 for a single 70/30 split, a scikit-learn splitter, or (train, test) pairs.

    `codes` are the rows' values as integers. Splits that do not make up one set of folds give a set each.
    """
    if not isinstance(cv, Integral):
        return _given_folds(cases, cv)
    check_count("cv", cv, 1, 100)
    dealt = assign_folds(cases, 10 if cv == 1 else int(cv), codes, rng)
    if cv == 1:
        return [Folds(np.isin(dealt, (0, 3, 6), invert=True).astype(np.intp), 1)]
    return [Folds(dealt, int(dealt.max()) + 1)]


def blocks(cases: Cases) -> Array | None:
    """A code for each set of rows that must stay in one fold, or None if every row may go its own way."""
    if cases.copies is None:
        return cases.groups
    return joined_groups(cases.groups, cases.copies.originals(cases.outcome_codes))


def assign_folds(cases: Cases, count: int, codes: Iterable[Array], rng: np.random.Generator) -> Array:
    """Deal rows, or whole blocks of them, to at most `count` folds with about the same share of each class."""
    together = blocks(cases)
    if together is not None and np.ptp(together):
        groups = np.unique(together, return_inverse=True)[1]
        rarity = np.bincount(groups, 1 / np.bincount(cases.strata)[cases.strata]).round(12)
        order = np.lexsort((rng.random(len(rarity)), -rarity))
        turns = np.arange(len(order))
        of_group = np.empty_like(order)
        of_group[order] = np.where(turns // count % 2, count - 1 - turns % count, turns % count)
        return of_group[groups]
    # Shuffled by a hash of their values, so that the same rows in another order get the same folds.
    keys = np.full(len(cases), rng.integers(1 << 62), dtype=np.uint64)
    for column in codes:
        keys = mixed(keys, column)
    order = np.lexsort((cases.weights, keys, cases.strata))
    # Equal rows are shuffled too. Dealt in turn, they would make each fold a mirror of the rest, and confirm noise.
    keys, y = keys[order], cases.strata[order]
    repeat = occurrences(keys + y.astype(np.uint64))
    if repeat.any():
        scattered = mixed(mixed(mixed(keys, repeat), y), repeat)
        order = order[np.lexsort((np.where(repeat > 0, scattered, keys), y))]
    of_row = np.empty(len(cases), dtype=np.intp)
    of_row[order] = np.arange(len(cases)) % count
    return of_row


def spread_counts(cases: Cases, count: int, rng: np.random.Generator) -> tuple[Cases, Array]:
    """Deal the cases behind each count to the folds without writing them out: a row per fold, and each one's fold."""
    shares = rng.multinomial(cases.weights.astype(np.int64), np.full(count, 1 / count))
    rows, folds = np.nonzero(shares)
    return replace(cases.take(rows), weights=shares[rows, folds].astype(np.float64)), folds


def with_given_groups(cases: Cases) -> Cases:
    """The cases as a caller's own folds must respect them: units that were only detected do not bind those."""
    return cases if cases.given_groups else replace(cases, groups=None)


def given_splits(cases: Cases, cv: Any) -> list[tuple[Array, Array]]:
    """The (train, test) rows of a splitter or a list, checked to keep the groups whole."""
    n_rows = len(cases)
    if hasattr(cv, "get_n_splits"):
        splits = list(cv.split(np.empty((n_rows, 1)), cases.strata, *([] if cases.groups is None else [cases.groups])))
    elif isinstance(cv, Iterable) and not isinstance(cv, str):
        # These positions count the caller's rows, of which some may have been left out since.
        kept = cases.positions
        splits = [(np.flatnonzero(np.isin(kept, train)), np.flatnonzero(np.isin(kept, test))) for train, test in cv]
    else:
        raise RoughcutError(f"cv must be a number of folds, a splitter or a list of (train, test) rows, not {cv!r}.")
    splits = [(train, test) for train, test in splits if len(train) and len(test)]
    if not splits:
        raise RoughcutError("cv gives no split with both training and test rows.")
    if cases.groups is not None and any(np.isin(cases.groups[a], cases.groups[b]).any() for a, b in splits):
        raise RoughcutError(
            "cv splits a group between training and test rows. Use a number of folds, or a group splitter."
        )
    return splits


def _given_folds(cases: Cases, cv: Any) -> list[Folds]:
    splits, n_rows = given_splits(with_given_groups(cases), cv), len(cases)
    tested = np.concatenate([test for _, test in splits])
    if len(np.unique(tested)) == len(tested) and all(len(train) + len(test) == n_rows for train, test in splits):
        of_row = np.full(n_rows, len(splits))
        of_row[tested] = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
        return [Folds(of_row, len(splits))]
    sets = [Folds(np.full(n_rows, -1), 1) for _ in splits]
    for folds, (train, test) in zip(sets, splits, strict=True):
        folds.of_row[train], folds.of_row[test] = 1, 0
    return sets
