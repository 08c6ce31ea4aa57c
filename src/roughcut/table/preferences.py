"""Which way each criterion points, and the order of the classes. Neither is ever taken from the alphabet."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from roughcut._core.errors import RoughcutError, check_choice, listing, note
from roughcut.table.table import Table
from roughcut.table.target import Classes

GAIN, COST, PLAIN = "gain", "cost", "none"
# Among preferences, this key stands for the target, whatever its name.
_CLASSES = None
NO_DIRECTIONS = (
    "Dominance needs to know which way the criteria point. Give --gain COLUMN where more is better, and --cost COLUMN "
    "where less is (in Python, preferences={COLUMN: 'gain'})."
)
LIKELY_CAUSES = (
    "Check the order of the classes (scikit-learn's wrappers recode words by the alphabet) and the directions. Under "
    "mv2, a few rows with missing values can also be the cause, so try mv1.5. If the table is just noisy, raise "
    "epsilon."
)
_LEAST_QUALITY = 0.02


def note_if_disordered(quality: float) -> None:
    if quality < _LEAST_QUALITY:
        note(f"Hardly any row keeps to the order: the quality is {quality:.3f}. {LIKELY_CAUSES}")


def preferences_by_name(X: Any, target: str | None) -> dict[str, str]:
    """The directions that a frame carries from its file, for the columns that it still has and for the target."""
    stated = X.attrs.get("preferences") if isinstance(X, pd.DataFrame) else None
    if not isinstance(stated, Mapping):
        return {}
    return {name: way for name, way in stated.items() if name in X.columns or name == target}


def attached_preferences(X: Any, target: str | None) -> dict[Any, str] | None:
    """The same, but classes that have lost their name still point the way of the file's target."""
    found: dict[Any, str] = preferences_by_name(X, target)
    if not found:
        return None
    of_file = X.attrs.get("target")
    has_own = target in found and target not in X.columns
    stands_for_it = of_file == target or (of_file not in X.columns and not has_own)
    if stands_for_it and not has_own and X.attrs["preferences"].get(of_file) == COST:
        if target not in (None, of_file):
            note(f"{target!r} is taken for the file's target {of_file!r}, a cost, so its lowest class is the best.")
        found[_CLASSES] = COST
    return found


def directions_of(table: Table, preferences: Any, target: str | None) -> list[str]:
    """Each column's direction. The preferences may also name the target."""
    if not isinstance(preferences, Mapping):
        raise RoughcutError(f"preferences must map columns to 'gain' or 'cost', not be {preferences!r}.")
    directions = [PLAIN] * len(table.columns)
    for name, direction in preferences.items():
        check_choice(f"The preference for {name!r}", direction, (GAIN, COST, PLAIN))
        if name is _CLASSES or (name == target and name not in table.names):
            continue
        position = table.position(name)
        column = table.columns[position]
        if direction != PLAIN and column.attribute.kind == "category":
            raise RoughcutError(
                f"The criterion {column.name!r} has categories without an order: {listing(column.levels)}. Give "
                f"--ordered {column.name}=LOW,...,HIGH (in Python, an ordered categorical)."
            )
        directions[position] = direction
    return directions


def by_name(table: Table, preferences: Any, target: str | None) -> dict[Any, str]:
    """The directions with names in place of any positions, so that they still hold once columns are left out."""
    directions = zip(table.names, directions_of(table, preferences, target), strict=True)
    of_target: dict[Any, str] = {_CLASSES: COST} if _classes_fall(table, preferences, target) else {}
    return of_target | {name: direction for name, direction in directions if direction != PLAIN}


def _classes_fall(table: Table, preferences: Mapping[Any, str], target: str | None) -> bool:
    """Whether the target is a cost. A name that it shares with a column means the column."""
    named = None if target in table.names else preferences.get(target)
    return preferences.get(_CLASSES, named) == COST


def has_order(classes: Classes) -> bool:
    return bool(classes.ranked) or not any(isinstance(label, str) for label in classes.labels)


def class_order(table: Table, classes: Classes, preferences: Mapping[Any, str]) -> tuple[int, ...]:
    """The positions of the classes from the worst to the best. They rise, unless the target is called a cost."""
    if not has_order(classes) and len(classes.labels) > 1:
        raise RoughcutError(
            f"Dominance needs classes with an order, and these have none: {listing(classes.labels)}. Give --ordered "
            f"{classes.name or 'TARGET'}=WORST,...,BEST (in Python, an ordered categorical)."
        )
    rising = [label for label in classes.ranked or sorted(classes.labels) if label in classes.labels]
    order = tuple(map(classes.labels.index, rising))
    return order[::-1] if _classes_fall(table, preferences, classes.name) else order
