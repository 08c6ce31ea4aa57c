"""A model as Python source that needs only the standard library. Users' text enters it only through repr."""

from dataclasses import dataclass

from roughcut._core.errors import RoughcutError
from roughcut.rules.exports import python_measured, python_reading
from roughcut.rules.model.combiners import First, Sum, Vote
from roughcut.rules.model.condition import Condition, as_set, codes_within
from roughcut.rules.model.decision import TIE
from roughcut.rules.model.limits import Limits
from roughcut.rules.model.links import LARGEST_EXPONENT, Cumulative, Identity, Link, Log, Logit, Points, Softmax
from roughcut.rules.model.model import Model, empty_cells_match, exposure_schema, with_exposure_column
from roughcut.rules.model.points import TOTAL_DECIMALS
from roughcut.rules.model.rule import Rule
from roughcut.table import Label, label_text
from roughcut.table.measured import Counts

_OPENING = '''"""Rules learned by roughcut. The predict functions take a row as a dict by column name."""

import math
from datetime import datetime
'''

_WILD = '''
def _wild(row, x):
    """The columns whose missing value meets every condition. A ? is of a kind of its own only as LERS writes it."""
    wild = set()
    for name, value in x.items():
        symbol = str(row[name]).strip(PADDING)
        lost = symbol == "?" and (not isinstance(row[name], str) or "-" in COLUMNS[name]["marks"])
        if (value is None or value != value) and (symbol in ("*", "-") or {empty_cells_match} and not lost):
            wild.add(name)
    return wild
'''

_VOTING = '''
def _vote(camps, partly):
    """The mean of the camps' shares by class, or None if no rule votes."""
    cast = []
    for camp in camps:
        totals = [0.0] * len(CLASSES)
        for position, weight, needed, conditions in camp:
            met = sum(conditions)
            totals[position] += met * (weight / max(needed, 1)) if partly else weight * (met >= needed)
        if sum(totals) > 0:
            cast.append([total / sum(totals) for total in totals])
    return [sum(shares) / len(cast) for shares in zip(*cast)] if cast else None
'''

_POINTS = '''
def _total(x):
{body}    return total


def points(row):
    """The total of the points."""
    return round(_total(_read(row)), {decimals})
'''
# Beyond this, a power of two soon overflows.
_MOST_DOUBLINGS = 900

_CLOSING = '''
def predict_proba(row):
    """The probability of each class."""
    return dict(zip(CLASSES, _apply_rules(row) or FALLBACK))


def predict(row):
    """The predicted class."""{abstention}
    probabilities = predict_proba(row){threshold}
    best = max(probabilities[label] for label in PREFERENCE)
    return next(label for label in PREFERENCE if probabilities[label] >= best - {tie})
'''


@dataclass(frozen=True)
class _Source:
    """The `lines` that apply the rules to the values in `x`, and any function that they call."""

    lines: list[str]
    helper: str = ""


def to_python(model: Model) -> str:
    if isinstance(model.combiner, Sum) and isinstance(model.combiner.link, Identity | Log):
        return _measured(model, model.combiner)
    labels, kinds = model.target.classes.labels, model.schema.missing_kinds
    constants = {
        "CLASSES": list(labels),
        "PREFERENCE": [labels[index] for index in model.decision.contenders],
        "FALLBACK": model.combiner.fallback and list(model.combiner.fallback),
    }
    source = _combination(model)
    body = ["x = _read(row)", *["wild = _wild(row, x)"] * kinds, *source.lines]
    parts = [
        _OPENING,
        "".join(f"{name} = {value!r}\n" for name, value in constants.items()) + python_reading.constants(model.schema),
        '\ndef _apply_rules(row):\n    """The probabilities in the order of CLASSES, or None if no rule applies."""\n'
        + "".join(f"    {line}\n" for line in body),
        _closing(model),
        python_reading.functions(model.schema),
        _WILD.format(empty_cells_match=empty_cells_match(model)) * kinds,
        source.helper,
    ]
    return "\n".join(filter(None, parts))


def _measured(model: Model, combiner: Sum) -> str:
    body = ["x = _read(row)", *_total(model, combiner)]
    constants, exposure = python_reading.constants(model.schema), exposure_schema(model)
    if isinstance(model.target, Counts):
        constants += f"EXPOSURE = {python_reading.table_of([exposure] if exposure else [])}\n"
    parts = [
        _OPENING,
        constants,
        "\ndef _apply_rules(row):\n" + "".join(f"    {line}\n" for line in [*body, "return total"]),
        python_measured.functions(model, combiner),
        python_reading.functions(with_exposure_column(model)),
    ]
    return "\n".join(parts)


def _total(model: Model, combiner: Sum) -> list[str]:
    """For a sum with one output."""
    lines = [f"total = {combiner.base[0]!r}"]
    for rule in model.rules:
        lines += [_if(model, rule), f"    total += {rule.weight!r}{_times(rule)}"]
    return lines


def _closing(model: Model) -> str:
    decision, abstention, threshold = model.decision, "", ""
    if decision.abstain_label is not None:
        abstention = f"\n    if _apply_rules(row) is None:\n        return {decision.abstain_label!r}"
    if decision.threshold is not None and decision.positive is not None:
        positive = model.target.classes.labels[decision.positive]
        threshold = (
            f"\n    if probabilities[{positive!r}] >= {decision.threshold!r} - {TIE}:\n        return {positive!r}"
        )
    return _CLOSING.format(abstention=abstention, threshold=threshold, tie=TIE)


def _combination(model: Model) -> _Source:
    match model.combiner:
        case Sum(link=Points() as link) as combiner:
            return _points(model, combiner, link)
        case Sum(link=Logit() | Softmax() | Cumulative()) as combiner:
            return _sum(model, combiner)
        case First():
            answers = [line for rule in model.rules for line in (_if(model, rule), f"    return {list(rule.scores)!r}")]
            return _Source([*answers, "return None"])
        case Vote() as combiner:
            return _vote(model, combiner)
        case Limits() as combiner:
            return _limits(model, combiner)
    raise RoughcutError("This way of combining rules, or its link, cannot be written as Python.")


def _sum(model: Model, combiner: Sum) -> _Source:
    labels = model.target.classes.labels
    outputs, bases = combiner.link.outputs(len(labels)), combiner.starting_points(len(labels))
    lines = [f"totals = { ({label: bases.get(index, 0.0) for index, label in enumerate(labels)})!r}"]
    for rule in model.rules:
        scores = zip(outputs, rule.scores, strict=True)
        added = [f"    totals[{labels[index]!r}] += {own!r}{_times(rule)}" for index, own in scores if own]
        lines += [_if(model, rule), *added] if added else []
    return _Source([*lines, *_through_link(combiner.link, labels)])


def _points(model: Model, combiner: Sum, link: Points) -> _Source:
    lines = [
        f"doublings = (_total(x) - {link.anchor!r}) / {link.double!r}",
        f"odds = {link.odds!r} * 2 ** min(doublings, {_MOST_DOUBLINGS})",
        f"return [{', '.join(('odds' if at == link.outcome else '1') + ' / (1 + odds)' for at in range(2))}]",
    ]
    body = "".join(f"    {line}\n" for line in _total(model, combiner))
    return _Source(lines, _POINTS.format(body=body, decimals=TOTAL_DECIMALS))


def _times(rule: Rule) -> str:
    slope = rule.slope
    return "" if slope is None else f" * ((min(x[{slope.name!r}], {slope.high!r}) - {slope.low!r}) / {slope.per!r})"


def _through_link(link: Link, labels: tuple[Label, ...]) -> list[str]:
    if not isinstance(link, Cumulative):
        odds = "odds = [math.exp(total - max(totals.values())) for total in totals.values()]"
        return [odds, "return [own / sum(odds) for own in odds]"]
    passing = f"1 / (1 + math.exp(min(own - total, {LARGEST_EXPONENT})))"
    ranks = [link.order.index(index) for index in range(len(labels))]
    return [
        f"total = totals[{labels[link.order[-1]]!r}]",
        f"above = [1.0, *({passing} for own in {list(link.thresholds)!r}), 0.0]",
        f"return [above[rank] - above[rank + 1] for rank in {ranks!r}]",
    ]


def _vote(model: Model, combiner: Vote) -> _Source:
    lines = ["# For each rule: its class's position, its vote, how many conditions must hold, and those.", "camps = ["]
    for camp in combiner.camps:
        lines.append("    [")
        for rule in camp:
            tests = ", ".join(_tests(model, rule))
            lines.append(f"        ({rule.summary.about}, {rule.weight!r}, {rule.premise.needed}, [{tests}]),")
        lines.append("    ],")
    partly = " or _vote(camps, partly=True)" * combiner.partial_matching
    return _Source([*lines, "]", f"return _vote(camps, partly=False){partly}"], _VOTING)


def _limits(model: Model, combiner: Limits) -> _Source:
    lines = ["# The limits are ranks, from 0 for the worst class.", "at_least, at_most = [], []"]
    for name, ranks in (("at_least", combiner.floors), ("at_most", combiner.ceilings)):
        for at, rank in ranks.items():
            lines += [_if(model, model.rules[at]), f"    {name}.append({rank})"]
    ranks_of_classes = [combiner.order.index(index) for index in range(len(combiner.order))]
    closing = [
        "limits = sorted(at_least)[-1:] + sorted(at_most)[:1]",
        f"return [float(rank == sum(limits) // len(limits)) for rank in {ranks_of_classes!r}] if limits else None",
    ]
    return _Source([*lines, *closing])


def _if(model: Model, rule: Rule) -> str:
    tests = _tests(model, rule)
    if rule.premise.needed < len(tests):
        return f"if sum([{', '.join(tests)}]) >= {rule.premise.needed}:"
    return f"if {' and '.join(tests) or True}:"


def _tests(model: Model, rule: Rule) -> list[str]:
    if model.schema.missing_kinds:
        return [f"({_specified_test(own)} or {own.name!r} in wild)" for own in rule.conditions]
    return list(map(_test, rule.conditions))


def _test(condition: Condition) -> str:
    if not condition.missing:
        return _specified_test(condition)
    if condition.values == () and not condition.negated:
        return _is_missing(condition)
    return f"({_specified_test(condition)} or {_is_missing(condition)})"


def _is_missing(condition: Condition) -> str:
    cell = f"x[{condition.name!r}]"
    return f"math.isnan({cell})" if condition.attribute.kind == "number" else f"{cell} is None"


def _specified_test(condition: Condition) -> str:
    """Whether a specified value meets the condition; false for a missing one."""
    test, codes = _test_of_value(condition), codes_within(condition)
    return f"({test} and x[{condition.name!r}] not in {list(codes)!r})" if codes else test


def _test_of_value(condition: Condition) -> str:
    condition = as_set(condition)
    cell, attribute = f"x[{condition.name!r}]", condition.attribute
    if condition.values is not None:
        texts = [label_text(value) for value in condition.values]
        return f"{cell} not in {[*texts, None]!r}" if condition.negated else f"{cell} in {texts!r}"

    def point(value: float) -> str:
        return repr(attribute.value_at(value)).removeprefix("datetime.")

    lower = "" if condition.low is None else f"{point(condition.low)} {'<=' if condition.low_closed else '<'} "
    upper = "" if condition.high is None else f" {'<=' if condition.high_closed else '<'} {point(condition.high)}"
    if not lower and not upper:
        return f"not {_is_missing(condition)}"
    if condition.low is not None and not upper:
        lower, upper = "", f" {'>=' if condition.low_closed else '>'} {point(condition.low)}"
    return f"({cell} is not None and {lower}{cell}{upper})" if attribute.kind == "date" else f"{lower}{cell}{upper}"
