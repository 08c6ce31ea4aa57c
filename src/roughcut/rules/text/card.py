"""A model of points as a card for paper: a block for each attribute, and a table from the total to the risk."""

import math
import textwrap
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np

from roughcut._core.text import aligned, exact
from roughcut.rules.grammar import name_text
from roughcut.rules.model.decision import TIE
from roughcut.rules.model.links import Points
from roughcut.rules.model.model import Model
from roughcut.rules.model.points import TOTAL_DECIMALS, adverse_class, is_card, scale_of
from roughcut.rules.model.rule import Rule
from roughcut.rules.model.slope import as_growth
from roughcut.rules.text.bands import Band, bands_of
from roughcut.rules.text.row_figures import share_text
from roughcut.rules.text.wording import wording_of

# Where more totals than this can occur, the table has evenly spaced ones, and at most half as many.
_MOST_TOTALS = 60
_LEAST_RISK = 0.001
_SEVERAL = "(together)"


@dataclass(frozen=True)
class Block:
    """A case gets the points of one of the `bands`, and those of each of the other `rules` that it meets."""

    title: str
    bands: list[Band]
    rules: list[Rule]

    @property
    def lines(self) -> list[tuple[str, str]]:
        """Each with its points."""
        bands = [(band.text, _points_text(band.points)) for band in self.bands]
        return bands + [(_rule_text(rule), _points_text(rule.weight)) for rule in self.rules]


@dataclass(frozen=True)
class Card:
    """What every view of a card shows. `risks` pairs totals with the probability of the `outcome`."""

    instruction: str
    blocks: list[Block]
    outcome: str
    risks: list[tuple[str, str]]
    cut_off: str

    @property
    def rows(self) -> list[list[str]]:
        """The blocks as one table, with its heading."""
        rows = [["attribute", "band", "points"]]
        for block in self.blocks:
            rows += [["" if at else block.title, *line] for at, line in enumerate(block.lines)]
        return rows

    @property
    def risk_rows(self) -> list[list[str]]:
        return [["total", f"risk of {self.outcome}"], *map(list, self.risks)]


def card_of(model: Model) -> Card | None:
    """None unless the model has points, and rules."""
    link = scale_of(model)
    if link is None or not model.rules:
        return None
    [base], blocks, adverse = model.combiner.starting_points(2).values(), _blocks(model), adverse_class(model)
    totals = _possible_totals(base, blocks) or _spaced_totals(base, blocks, link, is_card(model))
    risks = link.predictions(np.array([totals]))[adverse].tolist()
    start = f"Start from {exact(base)} and add" if base else "Add up"
    further = ", and those of each other line that holds" * any(block.rules for block in blocks)
    return Card(
        instruction=f"{start} the points of one band of each attribute{further}.",
        blocks=blocks,
        outcome=wording_of(model).outcome(adverse),
        risks=_risk_lines(totals, risks),
        cut_off=_cut_off(model, link, base),
    )


def card_lines(model: Model, width: int) -> list[str]:
    card = card_of(model)
    if card is None:
        return []
    longest_title = max(len(block.title) for block in card.blocks)
    rows = []
    for title, text, points in card.rows:
        first, *others = textwrap.wrap(
            text, max(width - longest_title - 12, 30), break_on_hyphens=False, break_long_words=False
        )
        rows += [[title, first, points], *(["", f"  {more}", ""] for more in others)]
    lines = [*textwrap.wrap(card.instruction, width), "", *aligned(rows, left=(0, 1))]
    heading, *risks = card.risk_rows
    per_line = max(1, (width - len(heading[1])) // (2 + max(len(cell) for row in risks for cell in row)))
    per_line = math.ceil(len(risks) / math.ceil(len(risks) / per_line))
    for start in range(0, len(risks), per_line):
        lines += ["", *aligned(list(zip(heading, *risks[start : start + per_line], strict=True)))]
    return [*lines, *[""] * bool(card.cut_off), *textwrap.wrap(card.cut_off, width)]


def _blocks(model: Model) -> list[Block]:
    """In the order of the rules, and last those that test several attributes."""
    by_name: dict[str, list[Rule]] = {}
    for rule in model.rules:
        if _is_on_one_attribute(rule):
            by_name.setdefault(rule.conditions[0].name, []).append(rule)
    blocks = []
    for name, rules in by_name.items():
        steps = [rule for rule in rules if not rule.slope]
        bands = bands_of(model.schema[name], steps) if steps else []
        blocks.append(Block(name_text(name), bands, [rule for rule in rules if rule.slope]))
    several = [rule for rule in model.rules if not _is_on_one_attribute(rule)]
    return [*blocks, Block(_SEVERAL, [], several)] if several else blocks


def _is_on_one_attribute(rule: Rule) -> bool:
    return len(rule.conditions) == rule.premise.needed == 1


def _rule_text(rule: Rule) -> str:
    growth = str(as_growth(rule.slope)) if rule.slope else ""
    return growth.removeprefix(", ") if _is_on_one_attribute(rule) else f"{rule.premise}{growth}"


def _points_text(points: float) -> str:
    return "+" * (points > 0) + exact(points)


def _possible_totals(base: float, blocks: list[Block]) -> list[float]:
    """None at all where they are too many, or where the blocks depend on each other."""
    totals = {base}
    for block in blocks:
        totals = {round(total + band.points, TOTAL_DECIMALS) for total in totals for band in block.bands}
        if block.rules or len(totals) > _MOST_TOTALS:
            return []
    return sorted(totals)


def _spaced_totals(base: float, blocks: list[Block], link: Points, whole: bool) -> list[float]:
    """They span every total that can occur. On a credit scale, they step from its anchor."""
    choices = [[band.points for band in block.bands] for block in blocks if block.bands]
    choices += [[0, rule.weight * (rule.slope.steps if rule.slope else 1)] for block in blocks for rule in block.rules]
    lowest, highest = (base + sum(map(end, choices)) for end in (min, max))
    anchor, unit = (0.0, 1.0) if whole else (link.anchor, link.double / 2)
    step = unit * max(1, math.ceil((highest - lowest) / unit / (_MOST_TOTALS / 2)))
    first, last = math.floor((lowest - anchor) / step), math.ceil((highest - anchor) / step)
    return [round(anchor + step * at, TOTAL_DECIMALS) for at in range(first, last + 1)]


def _risk_lines(totals: list[float], risks: list[float]) -> list[tuple[str, str]]:
    """The totals at either end, whose risks are too near 0 or 1 to tell apart, share a line."""

    def text(risk: float) -> str:
        return (
            f"<{_LEAST_RISK:.1%}"
            if risk < _LEAST_RISK
            else f">{1 - _LEAST_RISK:.1%}"
            if risk > 1 - _LEAST_RISK
            else share_text(risk)
        )

    lines: list[tuple[str, str]] = []
    for risk, group in groupby(zip(totals, map(text, risks), strict=True), itemgetter(1)):
        run = [exact(total) for total, _ in group]
        if len(run) > 1 and risk[0] in "<>":
            run = [f">={run[0]}" if lines else f"<={run[-1]}"]
        lines += [(total, risk) for total in run]
    return lines


def _cut_off(model: Model, link: Points, base: float) -> str:
    """The threshold as a total."""
    threshold = 0.5 if model.decision.threshold is None else model.decision.threshold
    if not TIE < threshold < 1 - TIE:
        return ""
    adverse = adverse_class(model)
    way = 1 if adverse == link.outcome else -1
    edge = link.offset + way * link.factor * math.log(threshold / (1 - threshold))
    if base % 1 == 0 and all(rule.weight % 1 == 0 and not rule.slope for rule in model.rules):
        near = round(edge) + way * np.arange(-1.0, 2.0)
        flagged = model.decision.choose(link.predictions(near[None]).T) == adverse
        total = exact(near[flagged.argmax()])
    else:
        total = f"about {exact(round(edge, 2))}"
    return f"A total of {total} or {'more' if way > 0 else 'less'} predicts {wording_of(model).outcome(adverse)}."
