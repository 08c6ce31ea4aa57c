"""Models whose weights are points: the total of each row, and the way from log-odds to a credit scale."""

import math
from dataclasses import replace
from itertools import count
from numbers import Real
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, note
from roughcut._core.text import counted
from roughcut.rules.model.combiners import Sum, spread
from roughcut.rules.model.links import Link, Logit, Points
from roughcut.rules.model.matching import Matcher
from roughcut.rules.model.model import AnyModel, Model
from roughcut.rules.model.rule import Rule
from roughcut.rules.model.threshold_record import has_choice, without_choice
from roughcut.table import Table
from roughcut.table.gaps import short_decimals
from roughcut.table.schema import Profile
from roughcut.table.target import Classes

# Totals are given to this many decimals, which hides the error of adding up fractions.
TOTAL_DECIMALS = 9
# Points get decimals where rounding would move a typical total by more than this share of a doubling of the odds.
_MOST_ERROR = 0.1
# The numbers of a scale stay between this and its inverse, so that totals are exact to the last point.
_LARGEST = 1e9
# With more rules than this, so many totals occur that hardly any rows tie.
_MOST_RULES_WITH_TIES = 16
# A card's base may move by so many of its last digits, to keep its decisions.
_MOST_STEPS = 3


def scale_of(model: Model) -> Points | None:
    """The link of a model of points, and None for any other."""
    link = model.combiner.link if isinstance(model.combiner, Sum) else None
    return link if isinstance(link, Points) else None


def is_card(model: Model) -> bool:
    """Whether its points were searched as whole numbers, with their worth, and not put on a scale that was given."""
    link = scale_of(model)
    return link is not None and link.odds == 1 and not any(model.combiner.starting_points(2).values())


def adverse_class(model: Model) -> int:
    """For a sum for two classes, the one whose probability is the risk."""
    [raised] = model.combiner.starting_points(2)
    return raised if model.decision.positive is None else model.decision.positive


def total_points(model: Model, table: Table) -> Array:
    """For each row that has been read by the model's schema."""
    combiner = model.combiner
    if not isinstance(combiner, Sum) or scale_of(model) is None:
        raise RoughcutError(
            "This model has no points. Fit a scorecard, or put a sum for two classes on a scale with on_credit_scale."
        )
    matcher = Matcher([rule.premise for rule in model.rules], table, model.schema.missing_kinds)
    blocks = matcher.map(lambda matches: combiner.totals(matches.amounts(model.rules), matches.n_rows)[0])
    return np.concatenate([np.zeros(0), *blocks]).round(TOTAL_DECIMALS) + 0.0


def on_credit_scale(model: AnyModel, points: Any, odds: Any, double: Any) -> AnyModel:
    """As lenders have it, more points mean less risk: they speak for the class that is not the positive one."""
    combiner = model.combiner
    if not (isinstance(combiner, Sum) and isinstance(combiner.link, Logit)):
        raise RoughcutError(
            f"A credit scale needs a sum of rules for two classes, but this model {_what_else(model)}. "
            "Fit two classes with the method weighted or scorecard."
        )
    for name, value, least in (
        ("points", points, -_LARGEST),
        ("odds", odds, 1 / _LARGEST),
        ("double", double, 1 / _LARGEST),
    ):
        if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= _LARGEST:
            wanted = "a number above 0" if least > 0 else "a number"
            raise RoughcutError(f"The scale's {name} must be {wanted}, as in 600, 50, 20, not {value!r}.")
    adverse = adverse_class(model)
    link = Points(1 - adverse, float(points), float(odds), float(double))
    scaled = _card_in_points(model, combiner, link) if is_card(model) else None
    if scaled is None:
        scaled = in_points(combiner, link, model.support)
        if has_choice(model) and scaled != combiner:
            note(
                "Rounding to points can move cases across the threshold, so the figures that it was chosen for no "
                "longer hold, and are dropped. Choose it again for the scaled model, with roughcut evaluate."
            )
            model = without_choice(model)
    return replace(model, combiner=scaled, score_profile=_moved(model.score_profile, combiner, scaled, adverse))


def in_points(combiner: Sum, link: Points, n_rows: float) -> Sum:
    """A sum for two classes, on this scale. Its points are whole, unless that would lose too much."""
    worth = _worth(combiner, link)
    for decimals in count():
        points = [_rounded(rule, worth, decimals) for rule in combiner.rules]
        if _is_near(combiner, link, points, n_rows):
            break
    _note_decimals(decimals)
    return _with_points(combiner, link, points, n_rows, decimals)


def _card_in_points(model: Model, card: Sum, link: Points) -> Sum | None:
    """Many cases share a card's total, so each must keep its decision. None if the card is not in whole points."""
    if any(rule.slope or rule.weight % 1 for rule in card.rules):
        return None
    worth = _worth(card, link)
    for decimals in range(TOTAL_DECIMALS + 1):
        # Where every old point is worth the same, equal totals stay equal.
        alike = [round(rule.weight * round(worth, decimals), decimals) + 0.0 for rule in card.rules]
        for points in (alike, [_rounded(rule, worth, decimals) for rule in card.rules]):
            if not _is_near(card, link, points, model.support):
                continue
            scaled = _with_points(card, link, points, model.support, decimals)
            if (kept := _deciding_alike(model, card, scaled, decimals)) is not None:
                _note_decimals(decimals)
                return kept
    return None


def _deciding_alike(model: Model, card: Sum, scaled: Sum, decimals: int) -> Sum | None:
    """With the nearest base at which the threshold parts the cases as it does on the card, if there is one."""
    # For each total of the card, the least and the most that the same rules add up to on the scale.
    ends = {0.0: (0.0, 0.0)}
    for old, new in zip(card.rules, scaled.rules, strict=True):
        for total, (least, most) in list(ends.items()):
            known = ends.get(total + old.weight, (math.inf, -math.inf))
            ends[total + old.weight] = min(known[0], least + new.weight), max(known[1], most + new.weight)

    def is_flagged(link: Link, totals: Array) -> Array:
        return np.asarray(model.decision.choose(link.predictions(totals[None]).T) == adverse_class(model))

    wanted, sums = is_flagged(card.link, np.repeat(list(ends), 2)), np.ravel(list(ends.values()))
    for steps in sorted(range(-_MOST_STEPS, _MOST_STEPS + 1), key=abs):
        base = round(scaled.base[0] + steps / 10**decimals, decimals) + 0.0
        if np.array_equal(is_flagged(scaled.link, base + sums), wanted):
            return replace(scaled, base=(base,))
    return None


def _worth(combiner: Sum, link: Points) -> float:
    """The points that a weight of 1 becomes."""
    old = combiner.link
    assert isinstance(old, Logit)
    return link.factor / (old.factor if isinstance(old, Points) else 1.0) * (1 if old.outcome == link.outcome else -1)


def _with_points(combiner: Sum, link: Points, points: list[float], n_rows: float, decimals: int) -> Sum:
    worth, old_offset = _worth(combiner, link), combiner.link.offset if isinstance(combiner.link, Points) else 0.0
    base, rules = link.offset + worth * (combiner.base[0] - old_offset), []
    for rule, own in zip(combiner.rules, points, strict=True):
        # The base makes up for what rounding takes from the average row.
        base += 0 if rule.slope else (worth * rule.weight - own) * rule.support / n_rows
        rules.append(replace(rule, scores=(own,), summary=replace(rule.class_counts, about=link.raised_by(own))))
    return Sum(tuple(rules), (round(base, decimals) + 0.0,), link)


def _note_decimals(decimals: int) -> None:
    if decimals:
        note(
            f"The points have {counted(decimals, 'decimal')}, as whole ones would be too coarse for these rules. "
            "For whole points, let more of them double the odds."
        )


def _rounded(rule: Rule, worth: float, decimals: int) -> float:
    """A slope's points count many times, so they keep the decimals that make their sum as exact as any other's."""
    more = max(0, math.ceil(math.log10(rule.slope.steps))) if rule.slope else 0
    return round(worth * rule.weight, decimals + more) + 0.0


def _is_near(combiner: Sum, link: Points, points: list[float], n_rows: float) -> bool:
    worth, pairs = _worth(combiner, link), zip(combiner.rules, points, strict=True)
    errors = (replace(rule, scores=(worth * rule.weight - own,)) for rule, own in pairs)
    return math.hypot(*(spread(error, n_rows) for error in errors)) <= _MOST_ERROR * link.double


def _moved(profile: Profile | None, old: Sum, new: Sum, watched: int) -> Profile | None:
    """Rounding could take many rows with one score across an edge, which would look like drift. So the edges follow."""
    if profile is None or len(old.rules) > _MOST_RULES_WITH_TIES or any(rule.slope for rule in old.rules):
        return profile
    n_rules = len(old.rules)
    matched = [np.arange(1 << n_rules) >> at & 1 for at in range(n_rules)]
    before, after = (own.link.predictions(own.totals(matched, 1 << n_rules))[watched] for own in (old, new))
    edges = []
    for edge in profile.edges:
        below = before.round(TOTAL_DECIMALS) <= round(edge, TOTAL_DECIMALS)
        if below.any() and not below.all():
            low, high = np.sort([[after[below].max()], [after[~below].min()]], axis=0)
            edge = float(short_decimals(low, high)[0])
        edges.append(edge)
    return replace(profile, edges=tuple(edges)) if (np.diff(edges) > 0).all() else profile


def _what_else(model: Model) -> str:
    if not isinstance(model.target, Classes):
        return f"predicts {model.target.kind}"
    n_classes = len(model.target.labels)
    return "does not add up its rules" if n_classes == 2 else f"has {counted(n_classes, 'class', 'classes')}"
