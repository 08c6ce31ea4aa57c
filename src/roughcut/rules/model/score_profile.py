"""How a model's own scores were spread over its training rows, coarsely, so that a drift in them can be measured."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut.rules.model.model import Model, score
from roughcut.table import Attribute, Cases, Column, Table
from roughcut.table.row_hash import spread_rows
from roughcut.table.schema import FEWEST_ROWS, Profile
from roughcut.table.summary import SHARE_DIGITS, ValueCounts
from roughcut.table.target import Classes

# More rows than this hardly change ten shares.
PROFILED_ROWS = 10_000
# Scores that agree to this many digits are one, however their sums were rounded.
_DIGITS = 12
_EVEN = 0.5
SCORE = Attribute("score", "number")


def watched_scores(model: Model, table: Table) -> Array:
    """One number for each row that has been read by the model's schema.

    It is the probability of the positive class or, without one, of the likeliest; or the number, rate or risk.
    """
    predictions, positive = score(model, table).predictions, model.decision.positive
    scores = predictions.max(axis=1) if positive is None else predictions[:, positive]
    mantissas, exponents = np.frexp(scores)
    return np.ldexp(mantissas.round(_DIGITS), exponents)


def score_profile_of(model: Model, cases: Cases) -> Profile:
    """The cases' table must have been read by the model's schema, or be the one that its learner saw."""
    rows = spread_rows(len(cases), PROFILED_ROWS)
    table = cases.table if isinstance(rows, slice) else cases.table.take(rows)
    scores, weights = watched_scores(model, table), cases.weights[rows]
    if isinstance(model.target, Classes) and not model.schema.anonymous:
        return _profile_of_sides(model, scores, weights)
    counts = ValueCounts.of(Column(SCORE, scores), weights, cases.people[rows])
    return counts.profile(FEWEST_ROWS * model.schema.anonymous)


def _profile_of_sides(model: Model, scores: Array, weights: Array) -> Profile:
    """An exact method is surer of its training rows than of any others, which finer bins would take for drift.

    What carries over to new rows is the share that leans to the positive class. Without one, there is only one bin.
    """
    if model.decision.positive is None:
        return Profile(shares=(1.0,))
    leaning = float(np.average(scores > _EVEN, weights=weights))
    return Profile(edges=(_EVEN,), shares=(round(1 - leaning, SHARE_DIGITS), round(leaning, SHARE_DIGITS)))
