"""A model of points as a card for paper: a block for each attribute, and a table from the total to the risk."""

import math
import textwrap
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from roughcut._core.text import aligned, exact
from roughcut.rules.grammar import name_text, premise_pieces
from roughcut.rules.model.decision import TIE
from roughcut.rules.model.links import Points
from roughcut.rules.model.matching import Matcher
from roughcut.rules.model.model import Model
from roughcut.rules.model.points import TOTAL_DECIMALS, adverse_class, is_card, scale_of
from roughcut.rules.model.rule import Premise, Rule
from roughcut.rules.model.slope import as_growth
from roughcut.rules.text.bands import ANY_VALUE, NOT_A_CODE, Band, bands_of
from roughcut.rules.text.reading import typical_text
from roughcut.rules.text.row_figures import LEAST_SHARE, share_text
from roughcut.rules.text.wording import wording_of
from roughcut.table.reader import typical_row

# Where more totals than this can occur, the table has evenly spaced ones.
_MOST_TOTALS = 60
_SEVERAL = "(together)"


@dataclass(frozen=True)
class Block:
    """A case gets the points of one of the `bands`, and those of each of the other `rules` that it meets.

    `texts` are those rules in words.
    """

    title: str
    bands: list[Band]
    rules: list[Rule]
    texts: list[str]

    @property
    def lines(self) -> list[tuple[str, str]]:
        """Each with its points."""
        idle = [(ANY_VALUE, 0), (NOT_A_CODE, 0)] if self.rules else []
        lines = [
            (own.text, own.points) for own in self.bands if not own.is_apart and (own.text, own.points) not in idle
        ]
        lines += zip(self.texts, (rule.weight for rule in self.rules), strict=True)
        lines += [(own.text, own.points) for own in self.bands if own.is_apart]
        return [(text, _points_text(points)) for text, points in lines]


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
    return Card(
        instruction=_instruction(model, base, blocks),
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


def _instruction(model: Model, base: float, blocks: list[Block]) -> str:
    start = f"Start from {exact(base)} and add" if base else "Add up"
    if not any(block.rules for block in blocks):
        return f"{start} the points of one band of each attribute."
    sentences = [f"{start} the points of each line that holds."]
    if any(rule.slope for rule in model.rules):
        sentences.append("A line with 'for each' adds its points for each step, and half of them for half a step.")
    has_codes = any(own.attribute.special for own in model.schema.used)
    sentences.append(f"For a missing value{' or a code' * has_codes}, only the lines that name it hold.")
    return " ".join(sentences)


def _blocks(model: Model) -> list[Block]:
    """In the order of the rules, and last those that test several attributes."""
    by_name: dict[str, list[Rule]] = {}
    for rule in model.rules:
        if _is_on_one_attribute(rule):
            by_name.setdefault(rule.conditions[0].name, []).append(rule)
    blocks = []
    for name, rules in by_name.items():
        slopes = [rule for rule in rules if rule.slope]
        texts = [str(as_growth(rule.slope)).removeprefix(", ") for rule in rules if rule.slope]
        blocks.append(Block(name_text(name), bands_of(model.schema[name], rules), slopes, texts))
    several = [rule for rule in model.rules if not _is_on_one_attribute(rule)]
    return [*blocks, Block(_SEVERAL, [], several, [_rule_text(own, model) for own in several])] if several else blocks


def _is_on_one_attribute(rule: Rule) -> bool:
    return len(rule.conditions) == rule.premise.needed == 1


def _rule_text(rule: Rule, model: Model) -> str:
    """With the gaps and the codes that meet each condition because they count as the typical value."""
    typical, tests, remark = typical_row(model.schema), [], ""
    for condition in rule.conditions:
        own = model.schema[condition.name]
        others = ["missing"] * own.fills_gaps + [f"code {exact(code)}" for code in own.unlearned_codes]
        if not (others and Matcher([Premise((condition,))], typical).covers()[0, 0]):
            tests.append(str(condition))
            continue
        named = dict.fromkeys(["missing"] * condition.missing + others)
        tests.append(f"({replace(condition, missing=False)} or {' or '.join(named)})")
        if rule.slope and rule.slope.name == own.name:
            remark = f" ({' or '.join(others)} counts as {typical_text(own)})"
    growth = as_growth(rule.slope) if rule.slope else ""
    return f"{' '.join(premise_pieces(tests, rule.premise.needed))}{growth}{remark}"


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
    """They span the possible totals, as far as their risks differ. On a credit scale, they step from its anchor."""
    choices = [[band.points for band in block.bands] for block in blocks if block.bands]
    choices += [[0, rule.weight * (rule.slope.steps if rule.slope else 1)] for block in blocks for rule in block.rules]
    anchor, unit = (0.0, 1.0) if whole else (link.anchor, link.double / 2)
    reach = link.factor * math.log(1 / LEAST_SHARE) + unit
    ends = [base + sum(map(end, choices)) for end in (min, max)]
    lowest, highest = np.clip(ends, link.offset - reach, link.offset + reach).tolist()
    step = unit * max(1, math.ceil((highest - lowest) / unit / _MOST_TOTALS))
    first, last = math.floor((lowest - anchor) / step), math.ceil((highest - anchor) / step)
    return [round(anchor + step * at, TOTAL_DECIMALS) for at in range(first, last + 1)]


def _risk_lines(totals: list[float], risks: list[float]) -> list[tuple[str, str]]:
    """The totals at either end, whose risks are too near 0 or 1 to tell apart, share a line."""
    # No risk is truly 0 or 1, though it may round to that.
    texts = map(share_text, np.clip(risks, LEAST_SHARE / 2, 1 - LEAST_SHARE / 2).tolist())
    lines: list[tuple[str, str]] = []
    for risk, group in groupby(zip(totals, texts, strict=True), itemgetter(1)):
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
