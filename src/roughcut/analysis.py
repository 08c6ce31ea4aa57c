"""The rough-set view of a whole table: how far its attributes determine its decision, and which are needed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.threads import ONE_THREAD
from roughcut.cuts.methods import Cutting, cut_table
from roughcut.rules import Condition
from roughcut.rules.model.condition import condition_of_parts, condition_of_value
from roughcut.sets import DecisionTable
from roughcut.sets.dominance.summary import dominance_summary
from roughcut.sets.fuzzy.summary import check_fuzzy_options, fuzzy_summary
from roughcut.table import Cases, Column, Missing, Table
from roughcut.table.guards import Guards
from roughcut.table.partition import Partition
from roughcut.table.preferences import NO_DIRECTIONS, attached_preferences, by_name

# So many conflicts are described, each with so many of its rows.
_CONFLICTS, _ROWS_NAMED = 5, 5


def analyze(
    X: Any,
    y: Any,
    *,
    cuts: str | None = "equal-frequency",
    n_partitions: int | None = None,
    beta: float = 1.0,
    missing: str | Missing = "lost",
    preferences: Mapping[Any, str] | None = None,
    epsilon: float = 0.0,
    max_reducts: int = 1000,
    max_seconds: float = 10.0,
    fuzzy: bool = False,
    similarity: str | None = None,
    t_norm: str | None = None,
    keep_columns: Any = None,
    random_state: int = 0,
) -> dict[str, Any]:
    """Describe a table by rough sets: how far its attributes determine the class, and which are needed.

    The figures describe these rows, and predict nothing. Identifiers and counters are left out.

    Parameters
    ----------
    X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
        The attributes.
    y : array-like of shape (n_samples,)
        The class of each row.
    cuts : str or None, default="equal-frequency"
        How numeric columns of more than ten values are cut first: any `method` of `Discretizer`. None leaves them as
        they are.
    n_partitions : int, default=None
        The number of intervals for each such column, as in `Discretizer`.
    beta : float, default=1.0
        The share of a granule's rows that must have one class for it to count as decided: above 0.5, and at most 1.
    missing : {"lost", "do-not-care", "attribute-concept", "mv2", "mv1.5"} or Missing, default="lost"
        What NaN and None stand for. Dominance reads them as "mv2" unless this is "mv1.5". For the other figures, those
        two stand for "do-not-care" and "lost".
    preferences : dict, default=None
        "gain" or "cost" for each criterion, as in `DominanceTable`. By default they are those of the `.isf` file that
        `X` was read from, if any.
    epsilon : float, default=0.0
        For dominance, the share of the rows outside a union of classes that a row's cone may hold.
    max_reducts : int, default=1000
        The most reducts to list.
    max_seconds : float, default=10.0
        The longest time to spend on listing them.
    fuzzy : bool, default=False
        Whether to use fuzzy rough sets, which cut nothing. The result then holds the `classes`, the `dependency`, the
        `doubtful_rows`, and the `steps` and the `reduct` of fuzzy QuickReduct.
    similarity : {"triangular", "range", "gaussian"}, default=None
        With `fuzzy`, as in `FuzzyTable`.
    t_norm : {"lukasiewicz", "min", "product"}, default=None
        With `fuzzy`, as in `FuzzyTable`.
    keep_columns : list or True, default=None
        Columns to use even if they look like an identifier, a counter or the label of a unit. True keeps all.
    random_state : int, default=0
        The seed of a search for cuts.

    Returns
    -------
    dict
        Plain values, as ``roughcut analyze --json`` prints them. Among them are the sizes of the approximations of the
        `classes`, the `dependency`, the largest `conflicts` (with rows numbered from 1), each attribute's
        `significance`, the `core`, the `reducts`, and `reducts_complete`, which is false if a limit was reached. With
        preferences, `dominance` has the `violations`, `unions`, `quality`, `core` and `reducts` of the uncut values.

    Examples
    --------
    >>> X = {"fever": ["yes", "yes", "no", "no"], "sex": ["f", "m", "f", "m"]}
    >>> found = analyze(X, ["flu", "flu", "well", "well"])
    >>> found["dependency"], found["reducts"]
    (1.0, [['fever']])
    """
    classical = {
        "cuts": cuts not in (None, "equal-frequency"),
        "partitions": n_partitions is not None,
        "beta": beta != 1,
        "missing": missing != "lost",
        "gain": preferences is not None,
        "epsilon": bool(epsilon),
    }
    check_fuzzy_options(fuzzy, {"similarity": bool(similarity), "t-norm": bool(t_norm)}, classical)
    cases = Cases.of(X, y)
    preferences = attached_preferences(X, cases.target.name) if preferences is None else preferences
    screened = Guards(keep_columns=keep_columns, criteria=tuple(preferences or ())).screened(cases).table
    kept = [column for column in screened if column.attribute.kind != "ignored"]
    preferences = None if preferences is None else by_name(screened, preferences, cases.target.name)
    cases = replace(cases, table=replace(cases.table, columns=tuple(kept) or cases.table.columns))
    if fuzzy:
        return fuzzy_summary(cases, similarity, t_norm)
    of_dominance = {}
    if preferences is not None:
        reading = "mv1.5" if missing == "mv1.5" else "mv2"
        of_dominance["dominance"] = dominance_summary(cases, preferences, reading, epsilon, max_reducts, max_seconds)
    elif epsilon:
        raise RoughcutError(NO_DIRECTIONS)
    missing = {"mv2": "do-not-care", "mv1.5": "lost"}.get(str(missing), missing)
    cut, partitions = cases.table, dict[int, Partition]()
    if cuts is not None:
        cut, partitions = cut_table(
            cases, Cutting(method=cuts, n_partitions=n_partitions), np.random.default_rng(random_state), ONE_THREAD
        )
    table = DecisionTable(cut, cases.y, missing=missing)
    reducts, conflicts = table.reducts(beta=beta, limit=max_reducts, max_seconds=max_seconds), table.conflicts()
    if beta == 1:
        core: list[str] | None = table.core()
    else:
        core = [name for name in table.attributes if all(name in own for own in reducts)] if reducts.complete else None
    row_numbers = 1 + cases.positions
    return {
        "target": cases.target.name,
        "n_rows": len(cases),
        "attributes": table.attributes,
        "cut_method": cuts if partitions else None,
        "cuts": {
            own.attribute.name: [cut if isinstance(cut, float) else str(cut) for cut in own.describe()]
            for own in partitions.values()
        },
        "missing": str(missing) if table.incomplete else None,
        "beta": beta,
        "n_granules": table.n_granules,
        "classes": [_class_figures(table, cases, label, beta) for label in table.classes],
        "dependency": table.dependency(beta=beta),
        "n_conflicts": len(conflicts),
        "conflicts": [_conflict(rows, row_numbers, cases, cut, partitions) for rows in conflicts[:_CONFLICTS]],
        "significance": table.significance(beta=beta).sort_values(ascending=False, kind="stable").to_dict(),
        "core": core,
        "reducts": list(reducts) or ([table.reduct()] if beta == 1 else []),
        "reducts_complete": reducts.complete,
        **of_dominance,
    }


def _class_figures(table: DecisionTable, cases: Cases, label: Any, beta: float) -> dict[str, Any]:
    found = table.approximate(label, beta=beta)
    sizes = {name: len(getattr(found, name)) for name in ("lower", "upper", "boundary", "outside")}
    return {
        "class": cases.classes[label],
        "rows": int(cases.counts[label]),
        **sizes,
        "accuracy": found.accuracy,
        "category": found.category,
    }


def _conflict(
    rows: Array, row_numbers: Array, cases: Cases, cut: Table, partitions: dict[int, Partition]
) -> dict[str, Any]:
    counts = np.bincount(cases.y[rows])
    return {
        "size": len(rows),
        "first_rows": row_numbers[rows[:_ROWS_NAMED]].tolist(),
        "classes": [[cases.classes[label], int(counts[label])] for label in np.flatnonzero(counts)],
        "values": [
            str(_cell(column, rows[0], partitions.get(at)))
            for at, column in enumerate(cut)
            if at not in partitions or len(partitions[at].cuts)
        ],
    }


def _cell(column: Column, row: int, partition: Partition | None) -> Condition:
    attribute, value = column.attribute, column.values[row]
    if column.take(slice(row, row + 1)).missing[0]:
        return Condition(attribute, values=(), missing=True)
    if partition is not None:
        return condition_of_parts(partition, [int(value)])
    if attribute.on_scale:
        return condition_of_value(attribute, float(value))
    return Condition(attribute, values=(column.levels[value],))
