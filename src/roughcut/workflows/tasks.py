"""Which kind of target a table has, where the user has not said."""

import pandas as pd

from roughcut._core.errors import RoughcutError
from roughcut.table.labels import looks_continuous
from roughcut.table.measured import Counts, Quantity, Survival, target_for_loss
from roughcut.table.target import Classes, Target
from roughcut.workflows.roles import Roles

# A target of whole numbers with more values than this is a quantity, not a set of classes.
MOST_NUMBERED_CLASSES = 20


def chosen_kind(y: pd.Series, roles: Roles, stated_type: str | None) -> Target:
    """`stated_type` is what the user has called the target's column, if anything."""
    stated = _stated_kind(roles)
    if stated is not None and stated_type not in (None, "number"):
        raise RoughcutError(f"The target {y.name!r} cannot be both {stated.kind} and of the type {stated_type}.")
    if stated is not None or stated_type is not None:
        return stated or (Quantity() if stated_type == "number" else Classes())
    if y.dtype.kind == "m" or (y.dtype.kind in "iuf" and y.nunique() == 1 and y.max() not in (0, 1)):
        return Quantity()
    is_number = y.nunique() > MOST_NUMBERED_CLASSES if y.dtype.kind in "iu" else looks_continuous(y)
    return Quantity() if is_number else Classes()


def why_chosen(y: pd.Series, kind: Target, roles: Roles, stated_type: str | None) -> str:
    """A sentence, if it was a guess that could be wrong."""
    if _stated_kind(roles) is not None or stated_type is not None or y.dtype.kind not in "iuf":
        return ""
    n_values = y.nunique()
    if isinstance(kind, Classes):
        remedy = f"If it is a number, give --type {y.name}=number; if a count, --loss poisson."
        return f"Its {n_values} values were taken for classes. {remedy}" if n_values > 2 else ""
    remedy = f"If they are classes, give --type {y.name}=category; if counts, --loss poisson."
    return (
        f"Its {n_values:,} whole values were taken for a number. {remedy}"
        if y.dtype.kind in "iu" and n_values > 1
        else ""
    )


def _stated_kind(roles: Roles) -> Target | None:
    if roles.event:
        if roles.loss or roles.exposure:
            raise RoughcutError("--event is for the time until an event, which has no --loss or --exposure.")
        return Survival()
    if not (roles.loss or roles.exposure):
        return None
    kind = target_for_loss(roles.loss or "poisson")
    if roles.exposure and not isinstance(kind, Counts):
        raise RoughcutError("--exposure is for counts. Give --loss poisson with it, or no loss.")
    return kind
