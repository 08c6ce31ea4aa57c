"""Small random models over columns with few values, so that every possible row can be tried."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from roughcut.rules import Condition, Decision, First, Premise, Rule, RuleSet, Slope, Sum, Vote
from roughcut.rules.model.links import Cumulative, Identity, Logit, Softmax
from roughcut.table import Attribute
from roughcut.table.measured import Quantity
from roughcut.table.schema import ColumnSchema, Profile, Schema
from roughcut.table.target import Classes

VALUES = {"age": [0, 1, 2, 3, 4, 5], "debt": [0, 1, 2, 3], "job": ["a", "b", "it's"], "stage": ["I", "II", "III"]}
ODD_VALUES = {"age": [np.nan], "debt": [np.nan, -7], "job": [None, "unseen"], "stage": []}
TYPICAL = {"age": 2, "debt": 1, "job": "b", "stage": "II"}
SPREADS = {"age": 4, "debt": 2}
ATTRIBUTES = {
    "age": Attribute("age", "number"),
    "debt": Attribute("debt", "number", special=(-7.0,)),
    "job": Attribute("job", "category"),
    "stage": Attribute("stage", "ordered", tuple(VALUES["stage"])),
}
_DETAILS = {
    "age": {"typical": 2.0, "fills_gaps": True, "profile": Profile(edges=(0.5, 4.5), shares=(0.2, 0.6, 0.2))},
    "debt": {"typical": 1.0, "profile": Profile(edges=(0.5, 2.5), shares=(0.2, 0.5, 0.2), special=(0.1,))},
    "job": {"typical": "b", "categories": tuple(VALUES["job"])},
    "stage": {"typical": 1.0},
}
SCHEMA = Schema(tuple(ColumnSchema(own, used=True, learned=True, **_DETAILS[name]) for name, own in ATTRIBUTES.items()))
EVERY_ROW = pd.DataFrame(product(*(VALUES[name] + ODD_VALUES[name] for name in VALUES)), columns=list(VALUES))
SUMS = ("two", "many", "ordered", "number")


def _condition(rng, name):
    attribute = ATTRIBUTES[name]
    if name == "job":
        return Condition(attribute, values=(str(rng.choice(VALUES[name])),), negated=bool(rng.random() < 0.3))
    if name == "debt" and rng.random() < 0.3:
        return Condition(attribute, -7.0, -7.0, low_closed=True)
    cut, side = float(rng.integers(len(VALUES[name]) - 1)), rng.choice(["low", "high"])
    return Condition(attribute, **{side: cut}, missing=bool(name == "debt" and rng.random() < 0.3))


def made_up(seed, kind):
    """`kind` is one of SUMS, "first" or "vote". Weights are few and round, so that ties are common."""
    rng = np.random.default_rng(seed)
    n_classes = 2 if kind == "two" else 3 if kind in SUMS else int(rng.integers(2, 4))
    target = Quantity("y") if kind == "number" else Classes(labels=tuple("ABC"[:n_classes]), name="y")
    tally = (30.0, 30.0, 30.0)[: 3 if kind == "number" else n_classes]
    rules = []
    for _ in range(rng.integers(1, 8)):
        names = rng.permutation(list(VALUES))[: rng.integers(1, 5)].tolist()
        conditions, slope, about = [_condition(rng, name) for name in names], None, int(rng.integers(n_classes))
        if kind in SUMS and names[0] in SPREADS and rng.random() < 0.6:
            slope = Slope(names[0], float(rng.integers(2)), 3.0, per=2.0)
            conditions[0] = Condition(ATTRIBUTES[names[0]], low=slope.low)
        at_least = 2 if len(names) > 2 and not slope and kind != "first" and rng.random() < 0.3 else None
        scores = rng.choice([-1.2, -0.3, -0.1, 0.1, 0.2, 0.3, 1.2], n_classes if kind == "many" else 1)
        if kind == "first":
            scores = rng.multinomial(10, np.ones(n_classes) / n_classes) / 10
        elif kind == "vote":
            scores = np.eye(n_classes)[about] * abs(scores)
        summary = target.summary(tally, 0 if kind == "number" else about)
        rules.append(Rule(Premise(tuple(conditions), at_least), tuple(scores), summary, slope))
    even = (1 / n_classes,) * n_classes
    links = {
        "two": Logit(seed % 2),
        "many": Softmax(),
        "ordered": Cumulative((0, 1, 2), (-0.3, 0.4)),
        "number": Identity(),
    }
    if kind in SUMS:
        combiner = Sum(tuple(rules), (0.05, 0.0, -0.05)[: len(rules[0].scores)], links[kind])
    elif kind == "first":
        combiner = First(tuple(rules), even)
    else:
        combiner = Vote((tuple(rules),) if seed % 3 else (tuple(rules[:2]), tuple(rules[2:])), even, bool(seed % 2))
    model = {"combiner": combiner, "schema": SCHEMA, "target": target, "tally": tally}
    if kind == "number":
        return RuleSet(**model)
    decision = Decision.likeliest(np.array(even), n_classes - 1)
    return RuleSet(**model, decision=replace(decision, threshold=[None, 0.3, 0.55][rng.integers(3)]))
