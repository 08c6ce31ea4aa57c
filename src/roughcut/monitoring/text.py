"""Drift in words and small tables, which the terminal, a notebook and the page share."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from roughcut._core.html import html_block, html_paragraph, html_table
from roughcut._core.text import aligned, counted, in_words, printable
from roughcut.monitoring.findings import Findings, Share, Shift, Unlisted
from roughcut.rules.grammar import name_text, outcome_text, value_text
from roughcut.rules.model.model import Model
from roughcut.rules.text import row_figures
from roughcut.table.measured import Counts, Survival
from roughcut.table.target import Classes

_ATTRIBUTES_SHOWN, _RULES_SHOWN, _NAMES_SHOWN = 10, 5, 4
_WIDTH = 100
_PREDICTED: dict[type, str] = {Counts: "rate", Survival: "risk"}


@dataclass(frozen=True)
class _Section:
    """A table whose first row is its heading. Its columns are right-aligned, unless they are in `left`."""

    title: str
    rows: list[list[str]]
    left: tuple[int, ...]
    n_hidden: int = 0

    @property
    def footer(self) -> str:
        return f"and {self.n_hidden:,} more, which moved less" if self.n_hidden > 0 else ""


def drift_text(findings: Findings) -> str:
    parts = [_wrapped(f"{sizes(findings)} {verdict(findings)}")]
    for section in _sections(findings):
        lines = [f"{section.title}:", *aligned(section.rows, section.left, "  "), f"  {section.footer}"]
        parts.append("\n".join(lines).rstrip())
    return "\n\n".join([*parts, *map(_wrapped, notes(findings))])


def drift_html(findings: Findings) -> str:
    parts = [html_paragraph(f"{sizes(findings)} {verdict(findings)}")]
    for section in _sections(findings):
        parts += [html_paragraph(section.title), html_table(section.rows, section.left), html_paragraph(section.footer)]
    return html_block(*parts, *map(html_paragraph, notes(findings)))


def sizes(findings: Findings) -> str:
    cases = "" if findings.n_people == findings.n_rows else f" for {counted(findings.n_people, 'case')}"
    return f"{counted(findings.n_rows, 'new row')}{cases}, against {counted(findings.model.support, 'training row')}."


def verdict(findings: Findings) -> str:
    if not findings.shifts:
        return "No PSI can be measured."
    if not findings.drifted:
        return f"No alarm: no PSI is past {findings.limit:g} by more than chance."
    names = [shift_name(findings, shift) for shift in findings.drifted]
    return f"Alarm: the PSI is past {findings.limit:g} for {_first_few(names)}."


def notes(findings: Findings) -> list[str]:
    """What could not be measured, and why."""
    model, said = findings.model, []
    unmeasured = [name_text(own.name) for own in model.schema.used if own.profile is None]
    if unmeasured and not findings.shifts:
        return [
            "This model holds no profile of its training rows: a file of format 1 and a LERS file have none. So the "
            "PSI of its predictions and attributes, new categories and earlier missing values cannot be measured, and "
            "no alarm can be raised. Fit it again to have them. A LERS file from another program does not say how many "
            "rows it was learned from, so its shares in training are estimates."
        ]
    if unmeasured:
        said.append(f"The model holds no profile of {_first_few(unmeasured)}, so no PSI can be measured there.")
    if model.score_profile is None:
        said.append("The model holds no profile of its predictions, so their PSI cannot be measured.")
    elif findings.score is None:
        said.append("The predictions for the training rows all fall in one bin, so their PSI cannot be measured.")
    if (chance := max((shift.chance for shift in findings.shifts), default=0)) > findings.limit:
        said.append(f"With so few rows, chance alone can give a PSI of up to {chance:.2f}, so a drift can be missed.")
    return said


def score_meaning(model: Model) -> str:
    target = model.target
    if not isinstance(target, Classes):
        return f"the predicted {_PREDICTED.get(type(target), 'number')}"
    if model.decision.positive is None:
        return "the probability of the likeliest class"
    return f"the probability of {outcome_text(target.name, target.labels[model.decision.positive])}"


def shift_name(findings: Findings, shift: Shift) -> str:
    return "the prediction" if shift is findings.score else name_text(shift.name)


def share_text(share: float) -> str:
    return row_figures.share_text(share, in_tenths=True)


def changed_gaps(findings: Findings) -> dict[str, Share]:
    """Those that are new or have changed beyond chance, and all whose share in training is not known."""
    schema = findings.model.schema
    return {name: share for name, share in findings.gaps.items() if share.is_news or schema[name].profile is None}


def changed_categories(findings: Findings) -> list[Unlisted]:
    """Not those of a column that had about as many rows in rare categories all along."""
    return [own for own in findings.unlisted if own.share.is_news]


def category_names(unlisted: Unlisted, fewest_rows: int = 0) -> str:
    names = [value_text(own.text) for own in unlisted.categories if own.people >= fewest_rows]
    shown = names[:_NAMES_SHOWN]
    if len(shown) == len(unlisted.categories):
        return ", ".join(shown)
    return f"{', '.join(shown)} and others" if shown else f"each in under {fewest_rows} rows"


def _sections(findings: Findings) -> list[_Section]:
    categories = [
        [name_text(own.name), *_then_and_now(own.share), category_names(own)] for own in changed_categories(findings)
    ]
    gaps = [[name_text(name), *_then_and_now(share)] for name, share in changed_gaps(findings).items()]
    rules = [[str(rule.number), *_then_and_now(rule.share), rule.premise] for rule in findings.rules]
    shifts = [_shift_row(findings, shift) for shift in findings.shifts]
    change = "largest change" * any(
        row[-1] for row in shifts[: _ATTRIBUTES_SHOWN + (len(shifts) == _ATTRIBUTES_SHOWN + 1)]
    )
    sections = [
        _cut("Population stability index", ["", "PSI", "", change], shifts, (0, 2, 3), _ATTRIBUTES_SHOWN),
        _cut("New categories", ["", "then", "now", "such as"], categories, (0, 3), _ATTRIBUTES_SHOWN),
        _cut("Missing values", ["", "then", "now"], gaps, (0,), _ATTRIBUTES_SHOWN),
        _cut("Each rule's share of the rows", ["#", "then", "now", "rule"], rules, (3,), _RULES_SHOWN),
    ]
    return [section for section in sections if len(section.rows) > 1]


def _cut(title: str, heading: list[str], rows: list[list[str]], left: tuple[int, ...], n_shown: int) -> _Section:
    n_shown += len(rows) == n_shown + 1  # One more takes no more room than saying so.
    return _Section(title, [heading, *rows[:n_shown]], left, len(rows) - n_shown)


def _shift_row(findings: Findings, shift: Shift) -> list[str]:
    worst = max(shift.bins, key=lambda own: own.psi)
    change = f"{worst.label}: was {share_text(worst.then)}, now {share_text(worst.now)}"
    has_moved = shift.verdict in ("moved", "drifted")
    return [shift_name(findings, shift), f"{shift.psi:.3f}", shift.verdict, change if has_moved else ""]


def _then_and_now(share: Share) -> list[str]:
    return [share_text(share.then), share_text(share.now)]


def _first_few(names: Sequence[str]) -> str:
    shown, n_more = list(names[:_NAMES_SHOWN]), len(names) - _NAMES_SHOWN
    return in_words([*shown, f"{n_more} more"] if n_more > 1 else names)


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH)
