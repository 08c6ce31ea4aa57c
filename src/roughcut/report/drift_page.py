"""Drift as a page. It may be passed around, so it names no category that fewer than five rows have."""

import os
from dataclasses import dataclass

from roughcut.monitoring import text
from roughcut.monitoring.bins import MISSING, OTHER
from roughcut.monitoring.findings import Bin, Findings, RuleShare, Shift
from roughcut.report.model_page.texts import as_typed, plain_name
from roughcut.report.rendering import render, save_page
from roughcut.rules.model.condition import Condition
from roughcut.rules.model.model import Model
from roughcut.table import label_text
from roughcut.table.schema import FEWEST_ROWS

_CHARTS, _BARS, _RULES = 6, 14, 30
_REST = "(other categories)"
# A profile's shares are rounded, so five rows can come back as a little less.
_ENOUGH_ROWS = FEWEST_ROWS - 0.5


@dataclass(frozen=True)
class _Chart:
    title: str
    shift: Shift
    bars: list[Bin]

    @property
    def longest(self) -> float:
        return max(max(bar.then, bar.now) for bar in self.bars)


def write_drift(path: str | os.PathLike[str], findings: Findings) -> None:
    model, score = findings.model, findings.score
    charts = [_Chart(plain_name(own.name), own, _bars(findings, own)) for own in findings.attributes[:_CHARTS]]
    page = render(
        "drift.html",
        findings=findings,
        text=text,
        as_typed=as_typed,
        plain_name=plain_name,
        score=score and _Chart(f"The prediction: {as_typed(text.score_meaning(model))}", score, list(score.bins)),
        charts=charts,
        rules=[(rule, _shown_premise(model, rule)) for rule in findings.rules[:_RULES]],
        fewest_rows=FEWEST_ROWS,
    )
    save_page(page, path)


def _bars(findings: Findings, shift: Shift) -> list[Bin]:
    """Rare categories share one bar, and so do those that moved least if there are too many."""
    if findings.model.schema[shift.name].kind != "category":
        return list(shift.bins)

    def is_common(own: Bin) -> bool:
        return max(own.then * findings.model.support, own.now * findings.n_people) >= _ENOUGH_ROWS

    nameless = [own for own in shift.bins if own.label in (OTHER, MISSING)]
    named = sorted((own for own in shift.bins if own not in nameless), key=lambda own: -own.psi)
    shown = [own for own in named if is_common(own)][: _BARS - len(nameless)]
    if rest := [own for own in named if own not in shown]:
        then, now, psi = (sum(figures) for figures in zip(*((own.then, own.now, own.psi) for own in rest), strict=True))
        shown.append(Bin(_REST, then, now, psi))
    return shown + nameless


def _shown_premise(model: Model, share: RuleShare) -> str | None:
    """None for a rule that could single someone out, as those of the exact methods can."""
    rule = model.rules[share.number - 1]
    is_telling = rule.support < FEWEST_ROWS or any(_names_rare_category(model, own) for own in rule.conditions)
    return None if is_telling else share.premise


def _names_rare_category(model: Model, condition: Condition) -> bool:
    own = model.schema[condition.name]
    if own.kind != "category" or own.profile is None:
        return False
    shares = dict(zip(own.labels, own.profile.shares, strict=False))
    return any(shares.get(label_text(value), 0) * model.support < _ENOUGH_ROWS for value in condition.values or ())
