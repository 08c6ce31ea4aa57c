"""From refitted log-odds back to points: the whole points of a card, or those of a credit scale."""

from dataclasses import replace

import numpy as np

from roughcut._core.errors import RoughcutError
from roughcut.learners.scorecard.points import whole_points
from roughcut.rules import Sum
from roughcut.rules.edits.draft import Entry
from roughcut.rules.model.links import Points
from roughcut.rules.model.matching import design_of
from roughcut.table import Cases

_USUAL_MOST_POINTS = 5
# The log-odds are already restrained, so the rows count this many times, which leaves the search's ridge no say.
_TRUST = 100.0


def as_card(found: Sum, entries: tuple[Entry, ...], link: Points, cases: Cases) -> Sum:
    """The whole points whose risks come closest to those of `found`, whose rules are in the order of the entries."""
    for entry in entries:
        if entry.rule.slope or (entry.fixed and entry.rule.weight % 1):
            raise RoughcutError(f"{entry.name}: a card has whole points, and no slopes.")
    design = design_of(found.rules, cases.table)
    log_odds = found.base[0] + np.array([rule.weight for rule in found.rules]) @ design
    fit = whole_points(
        design,
        found.link.predictions(log_odds[None])[link.outcome],
        _TRUST * cases.fit_weights,
        fixed={at: entry.rule.weight for at, entry in enumerate(entries) if entry.fixed},
        signs=[entry.signs[0] or 0 for entry in entries],
        max_points=int(max([_USUAL_MOST_POINTS, *(abs(entry.rule.weight) for entry in entries)])),
    )
    rules = (
        replace(rule, scores=(points,), summary=replace(rule.class_counts, about=link.raised_by(points)))
        for rule, points in zip(found.rules, fit.points.tolist(), strict=True)
    )
    return Sum(tuple(rules), (0.0,), Points.rounded(link.outcome, fit.base, fit.scale))
