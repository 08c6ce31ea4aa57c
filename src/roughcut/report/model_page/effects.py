"""What happens to the prediction when one attribute changes, and the others stay as they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.statistics import quantile_positions
from roughcut.report import profile
from roughcut.report.model_page.fields import Field
from roughcut.rules import Limits, Premise, Rule, RuleSet, Sum
from roughcut.rules.model.condition import point_text
from roughcut.rules.model.matching import design_of
from roughcut.rules.model.model import score
from roughcut.table import Cases, Column, Table, label_text
from roughcut.table.reader import filled_column, typical_row

# Rules that do not add up are averaged over this many training rows, at no more than so many values.
_BACKGROUND_ROWS, _MOST_STEPS = 100, 24
# A column of so few numbers is shown as a list of them.
_FEW_VALUES = 4


@dataclass(frozen=True)
class Probes:
    """The values that are tried: first those along a line, drawn at `places`, and then those with `labels`."""

    column: Column
    places: Array
    labels: list[str]


@dataclass(frozen=True)
class JointRule:
    """A rule of a sum that tests other attributes too, and whether the typical case meets its conditions on those."""

    number: int
    rule: Rule
    is_typical: bool


@dataclass(frozen=True)
class Effect:
    """`values[probe, output]`. In a sum they are for the typical case, and any other's lie from `low` to `high`.

    `rules` are the numbers of those that test the attribute, and `joint` those of a sum that test others too.
    """

    field: Field
    probes: Probes
    values: Array
    low: Array
    high: Array
    rules: list[int]
    joint: list[JointRule]


def effects_of(model: RuleSet, fields: Sequence[Field], n_shown: int, cases: Cases | None) -> list[Effect]:
    is_sum = isinstance(model.combiner, Sum)
    background = typical_row(model.schema, {field.name: field.schema.typical for field in fields})
    if cases is not None and not is_sum:
        n_rows = min(_BACKGROUND_ROWS, len(cases))
        background = cases.table.take(quantile_positions(cases.weights, (np.arange(n_rows) + 0.5) / n_rows))
    columns = {own.name: own for own in background if model.schema[own.name].used}
    found = []
    for field in fields[:n_shown]:
        numbered = {at: rule for at, rule in enumerate(model, 1) if field.name in _names(rule)}
        rules, probes = list(numbered.values()), _probes(field, list(numbered.values()), is_sum)
        column = filled_column(model.schema[field.name], probes.column)
        values, low, high = _of_sum(rules, column, columns) if is_sum else [_mean_answers(model, column, columns)] * 3
        joint = _joint_rules(numbered, field.name, columns) if is_sum else []
        found.append(Effect(field, probes, values, low, high, list(numbered), joint))
    return found


def _names(rule: Rule) -> list[str]:
    return [condition.name for condition in rule.conditions]


def _joint_rules(numbered: dict[int, Rule], name: str, typical: dict[str, Column]) -> list[JointRule]:
    usual, found = Table(tuple(typical.values()), 1), []
    for number, rule in numbered.items():
        others = tuple(condition for condition in rule.conditions if condition.name != name)
        if others and any(rule.scores):
            is_typical = design_of([replace(rule, premise=Premise(others), slope=None)], usual).all()
            found.append(JointRule(number, rule, bool(is_typical)))
    return found


def _probes(field: Field, rules: list[Rule], is_exact: bool) -> Probes:
    own, attribute, nowhere = field.schema, field.schema.attribute, np.zeros(0)
    is_missed = not own.fills_gaps and (
        any(one.missing for one in field.conditions) or bool(own.profile and own.profile.missing)
    )
    if not attribute.on_scale:
        labels = [*map(label_text, field.options), *["(any other)"] * (own.kind == "category")]
        # No category can be called by all the others' names and more.
        levels = (*field.options, "".join(labels))
        codes = np.array([*range(len(labels)), *[-1] * is_missed])
        return Probes(Column(attribute, codes, levels), nowhere, labels + ["(missing)"] * is_missed)
    listed, tried, places = _listed_points(field), nowhere, nowhere
    if not listed:
        tried, places = _along_the_line(field, rules, is_exact)
    named = {one.low for one in field.conditions if one.low is not None and one.low == one.high}
    apart = [*listed, *sorted(named - {*listed, *attribute.special})]
    labels = [point_text(attribute, point) for point in apart]
    labels += [f"code {point_text(attribute, code)}" for code in attribute.special] + ["(missing)"] * is_missed
    points = np.array([*tried, *apart, *attribute.special, *[math.nan] * is_missed])
    return Probes(Column(attribute, points), places, labels)


def _listed_points(field: Field) -> list[float]:
    """All the values of a scale that has only a few. Otherwise none."""
    if field.schema.kind == "ordered":
        return [float(at) for at in range(len(field.options))]
    values = field.schema.profile.values if field.schema.profile else ()
    is_few = len(values) <= _FEW_VALUES and all(values[0] <= cut <= values[-1] for cut in _cuts(field) if values)
    return list(values) if is_few else []


def _cuts(field: Field) -> list[float]:
    return profile.cuts_of(field.conditions)


def _along_the_line(field: Field, rules: list[Rule], is_exact: bool) -> tuple[Array, Array]:
    """The values to try, and where to draw each: at both ends of every stretch between two cuts."""
    bends = [rule.slope.high for rule in rules if rule.slope and rule.slope.name == field.name]
    ends = np.unique(np.clip([field.low, field.high, *_cuts(field), *bends], field.low, field.high))
    if is_exact:
        tried = [point for low, high in pairwise(ends) for point in (np.nextafter(low, high), np.nextafter(high, low))]
        return np.array(tried), np.repeat(ends, 2)[1:-1]
    ends = ends[np.unique(np.linspace(0, len(ends) - 1, _MOST_STEPS + 1).round().astype(int))]
    # Off the middle, where a special code or a value that a rule names is likeliest to lie.
    return np.repeat(ends[:-1] + np.diff(ends) / math.e, 2), np.repeat(ends, 2)[1:-1]


def _crossed(column: Column, background: dict[str, Column]) -> Table:
    """Each row of the background with each of the column's values in turn."""
    n_values, n_rows = len(column.values), len(background[column.name].values)
    rows = np.tile(np.arange(n_rows), n_values)
    others = (own.take(rows) for name, own in background.items() if name != column.name)
    return Table((column.take(np.repeat(np.arange(n_values), n_rows)), *others), n_values * n_rows)


def _of_sum(rules: list[Rule], column: Column, typical: dict[str, Column]) -> list[Array]:
    """The change in each total from that of the typical case, and the limits of that change for any other case."""
    needed = {name: typical[name] for rule in rules for name in _names(rule)}
    tried, usual = _crossed(column, needed), Table(tuple(needed.values()), 1)

    def changes(own: list[Rule]) -> Array:
        """By rule, probe and output."""
        return (design_of(own, tried) - design_of(own, usual))[:, :, None] * np.array([[rule.scores] for rule in own])

    values = changes(rules)
    is_alone = np.array([set(_names(rule)) == {column.name} for rule in rules])
    sure = values[is_alone].sum(axis=0)
    parts = [part for at in np.flatnonzero(~is_alone) for part in _at_full_strength(rules[at], column.name)]
    possible = changes(parts) if parts else np.zeros((0, *sure.shape))
    return [values.sum(axis=0), sure + possible.clip(max=0).sum(axis=0), sure + possible.clip(min=0).sum(axis=0)]


def _at_full_strength(rule: Rule, name: str) -> list[Rule]:
    """The rule for a case whose other attributes leave it all to this one."""
    own = tuple(condition for condition in rule.conditions if condition.name == name)
    if rule.slope and rule.slope.name != name:
        rule = replace(rule, scores=tuple(score * rule.slope.steps for score in rule.scores), slope=None)
    groups = [own] if rule.at_least is None else [(condition,) for condition in own]
    return [replace(rule, premise=Premise(conditions)) for conditions in groups]


def _mean_answers(model: RuleSet, column: Column, background: dict[str, Column]) -> Array:
    """By probe, the mean probability of each class or, for limits, the mean rank of the class."""
    _, firsts, positions = np.unique(column.values, return_index=True, return_inverse=True)
    predictions = score(model, _crossed(column.take(firsts), background)).predictions
    means = predictions.reshape(len(firsts), -1, predictions.shape[1]).mean(axis=1)[positions]
    return means @ np.argsort(model.combiner.order)[:, None] if isinstance(model.combiner, Limits) else means
