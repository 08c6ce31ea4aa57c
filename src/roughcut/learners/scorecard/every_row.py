"""The points of a card whose items were chosen on a sample, from all rows of the table."""

from dataclasses import replace
from functools import partial

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.threads import Threads
from roughcut.learners.scorecard.choosing import Card, Choice
from roughcut.learners.scorecard.points import RIDGE, Rows
from roughcut.learners.weighted.responses import of_class
from roughcut.rules import Condition, Premise
from roughcut.rules.model.matching import Matcher, columns_of
from roughcut.table import Cases


def with_points_of_all_rows(
    card: Card, conditions: list[Condition], choice: Choice, outcome: int, cases: Cases, threads: Threads
) -> Card:
    """One pass merges the rows that meet the same items, which leaves few."""
    premises = [Premise((conditions[item],)) for item in card.items]
    parts = cases.add_up(partial(_merged, premises, outcome), columns_of(premises), threads)
    designs, targets, weights = (np.concatenate(own, axis=-1) for own in zip(*parts, strict=True))
    all_rows = replace(choice, targets=targets, weights=weights * cases.evidence)
    return Card.of(all_rows, card.items, designs, RIDGE)


def _merged(premises: list[Premise], outcome: int, part: Cases) -> list[tuple[Array, Array, Array]]:
    """The design, the targets and the weights."""
    response = of_class(part, outcome)
    rows = Rows.merged(Matcher(premises, part.table).covers(), response.targets, response.weights, RIDGE)
    return [(rows.design, rows.targets, rows.weights)]
