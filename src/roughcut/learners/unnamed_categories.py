"""After a fit: whether a column has more telling categories than the rules could name."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import note
from roughcut.cuts.axes import FEW_CATEGORIES
from roughcut.rules.model.model import Model, score
from roughcut.table import Cases, Column
from roughcut.table.attribute import UNNAMED
from roughcut.table.measured import Survival, rates_of
from roughcut.table.target import Classes

# A column is looked at if it has more categories than this.
_MANY_CATEGORIES = 50
# It must explain these shares of what the model leaves and of the target itself, by this many standard errors.
_SHARE_OF_THE_REST, _SHARE_OF_ALL, _ERRORS = 0.25, 0.02, 6.0
# So many rows are enough to tell, or so many for each category if that is more.
_ROWS, _ROWS_PER_CATEGORY = 20_000, 10
# Of many classes, the commonest speak for all.
_MOST_CLASSES = 12


def note_unnamed_categories(model: Model, cases: Cases) -> None:
    """`cases` are those that the learner saw."""
    sizes = {at: len(own.levels) for at, own in enumerate(cases.table) if len(own.levels) > _MANY_CATEGORIES}
    if not sizes:
        return
    cases = cases.without_copies()
    size = max(_ROWS, _ROWS_PER_CATEGORY * max(sizes.values()))
    if len(cases) > size:
        cases = cases.take(np.sort(np.random.default_rng(0).choice(len(cases), size, replace=False)))
    residuals, deviations, weights = _residuals(model, cases)
    left, in_all = (float((own**2 @ weights).sum()) for own in (residuals, deviations))
    for column in (cases.table.columns[at] for at in sizes):
        explained, error = explained_by_categories(column, residuals, weights, cases)
        if explained > max(_SHARE_OF_THE_REST * left, _SHARE_OF_ALL * in_all, _ERRORS * error):
            note(_message(model, column, min(explained / left, 1)))


def _residuals(model: Model, cases: Cases) -> tuple[Array, Array, Array]:
    """By output and row, the target less the model's prediction, and less a constant one; and the rows' weights."""
    predictions, weights = score(model, cases.table).predictions, np.asarray(cases.fit_weights, dtype=np.float64)
    if isinstance(cases.target, Classes):
        labels = np.argsort(-cases.counts, kind="stable")[:_MOST_CLASSES]
        targets = (cases.y == labels[:, None]).astype(np.float64)
        return targets - predictions.T[labels], targets - cases.prior[labels, None], weights
    if isinstance(cases.target, Survival):
        from roughcut.learners.weighted.hazards import RiskSets  # Its package needs this module first.

        sets, risks = RiskSets.of(cases.y), (predictions[:, 0], np.ones(len(cases)))
        residuals, deviations = (cases.y["amount"] - own * sets.exposures(own, weights) for own in risks)
        return residuals[None], deviations[None], weights
    rates, weights = rates_of(cases.y)[None], weights * cases.y["exposure"]
    return rates - predictions.T, rates - np.average(rates[0], weights=weights), weights


def explained_by_categories(column: Column, residuals: Array, weights: Array, cases: Cases) -> tuple[float, float]:
    """The sum of squares between the categories beyond what chance gives, and its standard error on noise.

    It comes from the products of different cases' residuals in one category, so no single far row or group adds to it.
    """
    rows = np.flatnonzero(np.array([level != UNNAMED for level in column.levels] + [False])[column.values])
    codes, n_levels = column.values[rows].astype(np.intp), len(column.levels)
    sizes = np.maximum(np.bincount(codes, weights[rows], n_levels), 1e-300)
    if cases.groups is None:
        unit_of_row, code_of_unit, repeats = np.arange(len(rows)), codes, cases.frequencies[rows]
    else:
        keys, unit_of_row = np.unique(cases.groups[rows].astype(np.int64) * n_levels + codes, return_inverse=True)
        code_of_unit, repeats = keys % n_levels, np.ones(len(keys))
    explained = error = 0.0
    for own in residuals:
        centred = (own - np.average(own, weights=weights)) * weights
        terms = np.bincount(unit_of_row, centred[rows]) / np.sqrt(sizes[code_of_unit])
        # A row that counts for several cases is that many equal terms.
        sums, squares, fourths = (
            np.bincount(code_of_unit, repeats * (terms / repeats) ** power, n_levels) for power in (1, 2, 4)
        )
        explained += float((sums**2 - squares).sum())
        error += float(np.sqrt(2 * max((squares**2 - fourths).sum(), 0)))
    return explained, error


def _message(model: Model, column: Column, share: float) -> str:
    n_categories = sum(level != UNNAMED for level in column.levels)
    return (
        f"The rules do not tell enough of the {n_categories:,} categories of {column.name!r} apart: they still explain "
        f"{share:.0%} of what the model leaves. {_limit(model, n_categories)} It helps to merge them into fewer, "
        "such as regions, or to add a number that describes each."
    )


def _limit(model: Model, n_categories: int) -> str:
    from roughcut.learners.weighted.bins import MOST_BINS  # Its package needs this module first.

    if model.method == "rough-set":
        return f"This method sorts a column's categories into at most {FEW_CATEGORIES} groups, and a few exceptions."
    more = "More rules name more of them (--max-rules; in Python, max_rules)"
    if model.method == "weighted" and n_categories > MOST_BINS:
        return f"{more}, up to a limit of {MOST_BINS - 1} for a column."
    if model.method in ("weighted", "scorecard"):
        return f"The limit is the size of the model. {more}."
    return "The limit is the size of this method's rules."
