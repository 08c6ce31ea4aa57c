"""How a model's own scores were spread over its training rows, coarsely, so that a drift in them can be measured."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut.rules.model.model import Model, score
from roughcut.table import Attribute, Cases, Column, Table
from roughcut.table.schema import FEWEST_ROWS, Profile
from roughcut.table.summary import ValueCounts

# More rows than this hardly change ten shares.
PROFILED_ROWS = 10_000
# Scores that agree to this many digits are one, however their sums were rounded.
_DIGITS = 12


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
    rows = slice(None, None, -(-len(cases) // PROFILED_ROWS))
    table = cases.table if len(cases) <= PROFILED_ROWS else cases.table.take(np.arange(len(cases))[rows])
    column = Column(Attribute("score", "number"), watched_scores(model, table))
    return ValueCounts.of(column, cases.weights[rows], cases.people[rows]).profile(FEWEST_ROWS * model.schema.anonymous)
