"""The outer folds of an evaluation."""

import warnings
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_count, note
from roughcut.table import Cases
from roughcut.table.folds import deal, given_splits

# scikit-learn places one group at a time, which takes seconds beyond this many.
_MANY_GROUPS = 5000


def outer_splits(cases: Cases, cv: Any, random_state: int | None) -> list[tuple[Array, Array]]:
    """Training and test rows for each fold: stratified, and with whole groups if there are any."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    sizes = np.sort(np.bincount(cases.y))[::-1]
    if (sizes > 0).sum() < 2:
        raise RoughcutError("The target has only one class, so there is nothing to tell apart. Check the column.")
    if not isinstance(cv, int | np.integer):
        return given_splits(cases, cv)
    check_count("The number of folds", cv, 2)
    n_groups = len(cases) if cases.groups is None else len(np.unique(cases.groups))
    count = int(min(cv, sizes[1], n_groups))
    if count < 2:
        cause = "all rows are in one group" if n_groups < 2 else "only one class has more than one row"
        raise RoughcutError(f"Cross-validation is not possible: {cause}.")
    if count < cv:
        note(f"Used {count} folds, not {cv}: there are too few groups, or rows of the second class.")
    if cases.groups is not None and n_groups > _MANY_GROUPS:
        folds = deal(cases, count, (), np.random.default_rng(random_state))
        return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(count)]
    splitter = StratifiedKFold if cases.groups is None else StratifiedGroupKFold
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return given_splits(cases, splitter(count, shuffle=True, random_state=random_state))
