"""Blocks, characteristic sets and probabilistic approximations of a user's table. `incomplete` does the work."""

from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.sets.incomplete import IncompleteTable
from roughcut.table import Cases, Missing
from roughcut.table.column import conform_column, positions_in
from roughcut.table.labels import class_position

# Each set is first a mask over all rows, so only this many are held at once.
_SETS_PER_BATCH = 256


def blocks(X: Any, y: Any, *, missing: str | Missing = "lost") -> dict[tuple[str, Any], Array]:
    """Find the block of every attribute and value: the rows that can have that value.

    Parameters
    ----------
    X : dataframe, dict of columns or array-like of shape (n_rows, n_attributes)
        The attributes.
    y : array-like of shape (n_rows,)
        The decision. Every row needs one.
    missing : {"lost", "do-not-care", "attribute-concept"} or Missing, default="lost"
        What NaN and None stand for. `Missing` cells state their own kind.

    Returns
    -------
    dict of {(str, object): ndarray of int}
        For each attribute's name and each of its specified values, the positions of the rows.

    Examples
    --------
    >>> blocks({"wind": ["low", Missing.DO_NOT_CARE, "high", None]}, ["go", "go", "stay", "stay"])
    {('wind', 'low'): array([0, 1]), ('wind', 'high'): array([1, 2])}
    """
    cases, table = _read(X, y, missing)
    found = {}
    for at, column in enumerate(cases.table):
        for position, stored in enumerate(table.domains[at]):
            value = column.attribute.value_at(stored) if column.attribute.on_scale else column.levels[stored]
            found[column.name, value] = np.flatnonzero(table.block(at, position, position))
    return found


def block(X: Any, y: Any, attribute: str | int, value: Any, *, missing: str | Missing = "lost") -> Array:
    """Find the rows that can have one value of an attribute, or a value in an interval.

    Parameters
    ----------
    X : dataframe, dict of columns or array-like of shape (n_rows, n_attributes)
        The attributes.
    y : array-like of shape (n_rows,)
        The decision. Every row needs one.
    attribute : str or int
        The attribute's name or position.
    value : object or tuple of (low, high)
        A value or, for an attribute on a scale, the interval ``low <= x < high``. None is no bound.
    missing : {"lost", "do-not-care", "attribute-concept"} or Missing, default="lost"
        What NaN and None stand for. `Missing` cells state their own kind.

    Returns
    -------
    ndarray of int
        The positions of the rows.

    Examples
    --------
    >>> block({"wind": [4, 8, 30]}, ["go", "go", "stay"], "wind", (None, 10))
    array([0, 1])
    """
    cases, table = _read(X, y, missing)
    at = cases.table.position(attribute)
    column, domain = cases.table.columns[at], table.domains[at]
    if not column.attribute.on_scale:
        found = np.flatnonzero(domain == positions_in(column.levels, [value])[0])
        return np.flatnonzero(table.block(at, found[0], found[0])) if len(found) else found
    is_interval = isinstance(value, tuple | list)
    ends = pd.Series(list(value) if is_interval else [value, value], dtype=object)
    low, high = conform_column(column.attribute, ends).values
    start = 0 if np.isnan(low) else np.searchsorted(domain, low)
    stop = np.searchsorted(domain, high, side="left" if is_interval else "right")  # NaN sorts last.
    return np.flatnonzero(table.block(at, int(start), int(stop) - 1))


def characteristic_sets(X: Any, y: Any, *, missing: str | Missing = "lost") -> list[Array]:
    """Find, for each row, the rows that cannot be told from it on the values that it has or may have.

    Parameters
    ----------
    X : dataframe, dict of columns or array-like of shape (n_rows, n_attributes)
        The attributes.
    y : array-like of shape (n_rows,)
        The decision. Every row needs one.
    missing : {"lost", "do-not-care", "attribute-concept"} or Missing, default="lost"
        What NaN and None stand for. `Missing` cells state their own kind.

    Returns
    -------
    list of ndarray of int
        For each row, the positions of the rows in its characteristic set, itself among them.

    Examples
    --------
    >>> characteristic_sets({"wind": ["low", None, "high"]}, ["go", "go", "stay"])
    [array([0]), array([0, 1, 2]), array([2])]
    """
    _, table = _read(X, y, missing)
    rows, found = np.arange(len(table.y)), list[Array]()
    for start in range(0, len(rows), _SETS_PER_BATCH):
        one_row_per_column = rows[:, None] == rows[start : start + _SETS_PER_BATCH]
        found += map(np.flatnonzero, table.unions(one_row_per_column).T)
    return found


def probabilistic_approximation(
    X: Any, y: Any, decision: Any, *, kind: str = "concept", alpha: float = 1.0, missing: str | Missing = "lost"
) -> Array:
    """Approximate one class by the characteristic sets in which it has a large enough share.

    Below, Pr(x) is the class's share of the characteristic set of row x.

    Parameters
    ----------
    X : dataframe, dict of columns or array-like of shape (n_rows, n_attributes)
        The attributes.
    y : array-like of shape (n_rows,)
        The decision. Every row needs one.
    decision : object
        The class to approximate.
    kind : {"concept", "singleton", "subset"}, default="concept"
        "singleton" gives the rows with ``Pr(x) >= alpha``; "subset", the union of their characteristic sets; and
        "concept", that union for the class's own rows only.
    alpha : float, default=1.0
        Above 0 and at most 1. One gives the lower approximation, and a tiny value the upper.
    missing : {"lost", "do-not-care", "attribute-concept"} or Missing, default="lost"
        What NaN and None stand for. `Missing` cells state their own kind.

    Returns
    -------
    ndarray of int
        The positions of the rows in the approximation.

    Examples
    --------
    >>> probabilistic_approximation({"wind": ["low", None, "high"]}, ["go", "go", "stay"], "go")
    array([0])
    """
    cases, table = _read(X, y, missing)
    distinct, of_row = table.merged()
    return np.flatnonzero(distinct.approximations(kind, alpha)[of_row, class_position(cases.classes, decision)])


def _read(X: Any, y: Any, missing: str | Missing) -> tuple[Cases, IncompleteTable]:
    cases = Cases.of(X, y, check_target=False)
    if cases.rows is not None:
        raise RoughcutError("Every row needs a decision. Leave out the rows without one first.")
    return cases, IncompleteTable.of(cases.table, cases.y, len(cases.classes), cases.weights, missing)
