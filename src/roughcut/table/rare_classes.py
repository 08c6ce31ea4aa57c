"""Classes of so few cases that a rule for one, or a rule's count of it, would point to a person."""

import numpy as np

from roughcut.table.cases import Cases
from roughcut.table.measured import Counts, Survival
from roughcut.table.schema import FEWEST_ROWS
from roughcut.table.target import Classes


def rare_classes(cases: Cases) -> list[int]:
    """Their positions. A table that is too small to hide anyone has none."""
    if not isinstance(cases.target, Classes):
        return []
    sizes = np.bincount(cases.y, cases.people, len(cases.classes)).round(6)
    is_rare = (sizes > 0) & (sizes < FEWEST_ROWS)
    return np.flatnonzero(is_rare).tolist() if cases.can_hide else []


def needs_rare_classes(cases: Cases) -> bool:
    """Whether there would be nothing to tell apart without them."""
    rare = rare_classes(cases)
    return bool(rare) and int(np.count_nonzero(cases.counts)) - len(rare) < 2


def has_rare_events(cases: Cases) -> bool:
    """Whether those who have an event, or any count at all, are as few as a rare class."""
    if not (isinstance(cases.target, Survival | Counts) and cases.can_hide) or cases.whole is not None:
        return False
    return 0 < round(float(cases.people @ (cases.y["amount"] > 0)), 6) < FEWEST_ROWS
