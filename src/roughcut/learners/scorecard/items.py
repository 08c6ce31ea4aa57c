"""The conditions that a card may hold."""

from dataclasses import replace

import numpy as np

from roughcut.rules import Condition
from roughcut.rules.model.condition import condition_of_parts
from roughcut.table import Cases, Column
from roughcut.table.candidates import candidate_partition
from roughcut.table.partition import Partition
from roughcut.table.special import on_the_scale

# Finer cuts would fit the noise, and be less round.
_SCALE_BINS = 16
# Only so many of the commonest categories are offered by themselves.
_MOST_CATEGORIES = 16


def offered(column: Column, cases: Cases, fixed: Partition | None) -> list[Condition]:
    """The sides of each cut, or each category; each special code; and a gap."""
    attribute = column.attribute
    found = [Condition(attribute, code, code, low_closed=True) for code in attribute.special]
    found.append(Condition(attribute, values=(), missing=True))
    if not attribute.on_scale:
        groups = fixed or Partition.by_category(column)
        sizes = np.bincount(groups.codes(column), cases.weights, groups.n_parts + 1)[:-1]
        commonest = np.argsort(-sizes.round(6), kind="stable")[:_MOST_CATEGORIES].tolist()
        return [*(condition_of_parts(groups, [part]) for part in commonest), *found]
    numbers = on_the_scale(replace(column, values=column.floats()))
    cuts = (fixed or candidate_partition(numbers, cases, _SCALE_BINS)).cuts.tolist()
    above = [Condition(attribute, low=cut) for cut in cuts]
    # Where every value is on the scale, one side of a cut says all.
    below = [Condition(attribute, high=cut) for cut in cuts] if np.isnan(numbers.values).any() else []
    return [*above, *below, *found]


def opposite(condition: Condition, column: Column) -> Condition | None:
    """The condition that exactly the other rows meet, if it reads as well."""
    attribute = condition.attribute
    if attribute.special or condition.values == ():
        return None
    if attribute.on_scale:
        if (condition.low is None) == (condition.high is None):
            return None
        missing = bool(np.isnan(column.floats()).any()) and not condition.missing
        if condition.low is None:
            return Condition(attribute, low=condition.high, low_closed=not condition.high_closed, missing=missing)
        return Condition(attribute, high=condition.low, high_closed=not condition.low_closed, missing=missing)
    groups = Partition.by_category(column)
    if groups.n_parts != 2:
        return None
    others = [
        part for part, (label,) in enumerate(groups.groups) if (label in (condition.values or ())) == condition.negated
    ]
    has_gaps = bool((groups.codes(column) == groups.n_parts).any())
    return condition_of_parts(groups, others, has_gaps and not condition.missing) if len(others) == 1 else None
