"""The models and tables of a comparison, and the one kind of target that they share."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from roughcut._core.errors import RoughcutError, unknown_name
from roughcut.evaluation.wrappers import kind_of_target
from roughcut.table.labels import looks_continuous
from roughcut.table.measured import Counts, Quantity, Survival, looks_like_survival, target_for_loss, with_exposure
from roughcut.table.target import Classes, Target


class Rows(NamedTuple):
    X: Any
    y: Any
    groups: Any


def named(items: Any, name_of: Any) -> dict[str, Any]:
    if isinstance(items, Mapping):
        found = {str(name): item for name, item in items.items()}
    else:
        found = {}
        for at, item in enumerate([items] if isinstance(items, str | pd.DataFrame) else items, 1):
            name = name_of(at, item)
            found[f"{name} {at}" if name in found else name] = item
    if not found:
        raise RoughcutError("A comparison needs at least one model and one table.")
    return found


def as_model(model: Any, random_state: int, kind: Target) -> Any:
    from roughcut.evaluation.baselines import named_model

    return named_model(model, random_state, kind) if isinstance(model, str) else model


def unpacked(name: str, table: Any, exposure: str | None) -> Rows:
    if isinstance(table, pd.DataFrame) and "target" in table.attrs:
        table = table.drop(columns=table.attrs["target"]), table[table.attrs["target"]]
    if not (isinstance(table, tuple | list) and len(table) in (2, 3)):
        raise RoughcutError(f"Give {name} as (X, y), as (X, y, groups), or as a frame with attrs['target'].")
    X, y, groups = (*table, None)[:3]
    if exposure is None:
        return Rows(X, y, groups)
    X = pd.DataFrame(X) if isinstance(X, dict) else X
    if not isinstance(X, pd.DataFrame) or exposure not in X:
        raise unknown_name(f"column of {name} called", exposure, getattr(X, "columns", ()))
    return Rows(X.drop(columns=exposure), with_exposure(y, X[exposure]), groups)


def kind_for(models: Iterable[Any], tables: Mapping[str, Rows], loss: str | None, has_exposure: bool) -> Target:
    """From the settings, else from the first model that is not just a name, else from the targets."""
    if loss is not None or has_exposure:
        kind = target_for_loss(loss or "poisson")
        if has_exposure and not isinstance(kind, Counts):
            raise RoughcutError("An exposure is for counts. Use the Poisson loss with it.")
        return kind
    for model in models:
        if not isinstance(model, str):
            return kind_of_target(model, next(iter(tables.values())).y, has_exposure=False)
    kinds = {
        name: Survival() if looks_like_survival(rows.y) else Quantity() if looks_continuous(rows.y) else Classes()
        for name, rows in tables.items()
    }
    return one_kind(kinds)


def one_kind(kinds: Mapping[str, Target]) -> Target:
    (first, kind), *others = kinds.items()
    for name, other in others:
        if other.kind != kind.kind:
            raise RoughcutError(
                f"The target of {first} is {kind.kind}, and that of {name} {other.kind}, so their scores cannot be "
                "compared. Compare them apart, or make both numbers with --loss (in Python, loss=)."
            )
    return kind
