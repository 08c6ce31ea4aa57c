"""A rule set as Python source that needs only the standard library. Users' text enters it only through repr."""

from roughcut.rules import python_reading
from roughcut.rules.condition import Condition
from roughcut.rules.rule import Rule, Step
from roughcut.rules.ruleset import RuleSet
from roughcut.rules.scoring import TIE
from roughcut.table import label_text

_OPENING = '''"""Rules learned by roughcut. predict(row) and predict_proba(row) take a dict by column name."""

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
        if (value is None or value != value) and (symbol in ("*", "-") or {blank_matches} and not lost):
            wild.add(name)
    return wild
'''

_VOTING = '''
def _vote(rules, ballots, partly):
    """The mean of the ballots' shares by class, or None if no rule votes."""
    cast = []
    for ballot in ballots:
        totals = [0.0] * len(CLASSES)
        for position, weight, needed, conditions in (rules[number] for number in ballot):
            met = sum(conditions)
            totals[position] += met * (weight / max(needed, 1)) if partly else weight * (met >= needed)
        if sum(totals) > 0:
            cast.append([total / sum(totals) for total in totals])
    return [sum(shares) / len(cast) for shares in zip(*cast)] if cast else None
'''

_CLOSING = '''
def predict_proba(row):
    """The probability of each class."""
    return dict(zip(CLASSES, _apply_rules(row) or FALLBACK))


def predict(row):
    """The predicted class."""{abstention}
    chances = predict_proba(row){threshold}
    best = max(chances[label] for label in PREFERENCE)
    return next(label for label in PREFERENCE if chances[label] >= best - {tie})
'''


def to_python(model: RuleSet) -> str:
    order, abstention, threshold = model.preference, "", ""
    if model.abstain_label is not None:
        abstention = f"\n    if _apply_rules(row) is None:\n        return {model.abstain_label!r}"
    if model.threshold is not None:
        threshold = (
            f"\n    if chances[{model.positive!r}] >= {model.threshold!r} - {TIE}:\n        return {model.positive!r}"
        )
        order = [index for index in order if index != model.positive_index] or order
    constants = {
        "CLASSES": list(model.classes),
        "PREFERENCE": [model.classes[index] for index in order],
        "FALLBACK": list(model.fallback),
    }
    body = ["x = _read(row)", *(["wild = _wild(row, x)"] if model.missing_kinds else [])]
    voting = any(step.kind.endswith("vote") for step in model.steps)
    if voting:
        body += ["# The class's position, the vote, how many conditions must hold, and the conditions.", "rules = ["]
        for rule, receiver in zip(model, model.receivers(), strict=True):
            body.append(f"    ({receiver}, {rule.weight!r}, {rule.needed}, [{', '.join(_tests(model, rule))}]),")
        body.append("]")
    body += [line for step in model.steps for line in _step(model, step)] + (
        [] if model.kind == "log-odds" else ["return None"]
    )
    blank_matches = any(condition.missing for rule in model for condition in rule.conditions)
    parts = [
        _OPENING
        + "\n"
        + "".join(f"{name} = {value!r}\n" for name, value in constants.items())
        + python_reading.constants(model.schema),
        '\ndef _apply_rules(row):\n    """The probabilities in the order of CLASSES, or None if no rule applies."""\n'
        + "".join(f"    {line}\n" for line in body),
        _CLOSING.format(abstention=abstention, threshold=threshold, tie=TIE),
        python_reading.functions(model.schema),
        _WILD.format(blank_matches=blank_matches) * model.missing_kinds,
        _VOTING * voting,
    ]
    return "\n".join(filter(None, parts))


def _step(model: RuleSet, step: Step) -> list[str]:
    if step.kind == "first":
        return [
            line
            for at in step.ballots[0]
            for line in (_if(model, model[at]), f"    return {list(model[at].probabilities or ())!r}")
        ]
    if step.kind == "log-odds":
        lines, receivers = [f"totals = {dict(zip(model.classes, step.base or (), strict=True))!r}"], model.receivers()
        for at in step.ballots[0]:
            lines += [_if(model, model[at]), f"    totals[{model.classes[receivers[at]]!r}] += {model[at].weight!r}"]
        return [
            *lines,
            "odds = [math.exp(total - max(totals.values())) for total in totals.values()]",
            "return [own / sum(odds) for own in odds]",
        ]
    ballots = [
        repr(range(b[0], b[-1] + 1) if b and list(b) == list(range(b[0], b[-1] + 1)) else b) for b in step.ballots
    ]
    return [
        f"if shares := _vote(rules, [{', '.join(ballots)}], partly={step.kind == 'partial-vote'}):",
        "    return shares",
    ]


def _if(model: RuleSet, rule: Rule) -> str:
    tests = _tests(model, rule)
    return (
        f"if sum([{', '.join(tests)}]) >= {rule.needed}:"
        if rule.needed < len(tests)
        else f"if {' and '.join(tests) or True}:"
    )


def _tests(model: RuleSet, rule: Rule) -> list[str]:
    if model.missing_kinds:
        return [f"({_test(condition.as_set())} or {condition.name!r} in wild)" for condition in rule.conditions]
    return [
        (_is_missing(own) if own.values == () and not own.negated else f"({_test(own.as_set())} or {_is_missing(own)})")
        if own.missing
        else _test(own.as_set())
        for own in rule.conditions
    ]


def _is_missing(condition: Condition) -> str:
    return (
        f"math.isnan(x[{condition.name!r}])"
        if condition.attribute.kind == "number"
        else f"x[{condition.name!r}] is None"
    )


def _test(condition: Condition) -> str:
    """Whether a specified value meets the condition; false for a missing one."""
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
