"""Classes of so few cases that a rule for one, or a rule's count of it, would point to a person."""

import numpy as np

from roughcut.table.cases import Cases
from roughcut.table.schema import FEWEST_ROWS, ROWS_FOR_ANONYMITY
from roughcut.table.target import Classes


def rare_classes(cases: Cases) -> list[int]:
    """Their positions. A table that is too small to hide anyone has none."""
    if not isinstance(cases.target, Classes):
        return []
    sizes = np.bincount(cases.y, cases.people, len(cases.classes)).round(6)
    is_rare = (sizes > 0) & (sizes < FEWEST_ROWS)
    return np.flatnonzero(is_rare).tolist() if sizes.sum() >= ROWS_FOR_ANONYMITY else []


def needs_rare_classes(cases: Cases) -> bool:
    """Whether there would be nothing to tell apart without them."""
    rare = rare_classes(cases)
    return bool(rare) and int(np.count_nonzero(cases.counts)) - len(rare) < 2
