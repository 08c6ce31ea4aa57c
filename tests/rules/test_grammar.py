"""Every printed rule reads back as itself, whatever its names and values."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import RULE_LEARNERS, patients, quietly
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import roughcut as rc
from roughcut.rules import Premise
from roughcut.rules.grammar import outcome_text
from roughcut.rules.model.matching import Matcher
from roughcut.rules.text.parsing import Statement, parse_rule
from roughcut.table import Attribute
from roughcut.table.schema import ColumnSchema, Schema
from roughcut.table.target import Classes

pytestmark = quietly

WORDS = ["a", "b", "1", "40", "AND", "and", "THEN", "IF", "is", "not", "in", "or", "missing", "always", "less likely"]
WORDS += ["is more likely", "a higher class", "OTHERWISE", ", for each 1 of"]
WORDS += [
    "at least 1 of these 2 hold:",
    "<",
    "<=",
    ">",
    "=",
    "(",
    ")",
    "{",
    "}",
    ",",
    ";",
    '"',
    "\\",
    "\\n",
    "\n",
    "\xa0",
    "",
]
texts = st.builds(str.join, st.sampled_from([" ", " ", ""]), st.lists(st.sampled_from(WORDS), max_size=4)) | st.text(
    max_size=5
)
vocabularies = st.lists(texts, min_size=4, max_size=4, unique=True)
numbers = st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True).map(sorted)


@st.composite
def conditions(draw, attribute, values):
    missing = draw(st.booleans())
    if draw(st.integers(0, 5)) == 0:
        return rc.Condition(attribute, values=(), missing=True)
    if attribute.kind == "category":
        chosen = tuple(value for value in values if draw(st.booleans()))
        return rc.Condition(attribute, values=chosen, negated=draw(st.booleans()) or not chosen, missing=missing)
    ends = {"number": draw(numbers), "date": (-86400.0, 1e9 + 0.25), "ordered": (1.0, 2.0)}[attribute.kind]
    low, high = (end + 0.0 if draw(st.booleans()) else None for end in ends)
    closed = [attribute.kind == "ordered" or draw(st.booleans()) for _ in ends]
    return rc.Condition(attribute, low, high, low is not None and closed[0], high is None or closed[1], missing=missing)


@settings(max_examples=settings().max_examples * 5)
@given(vocabularies, vocabularies, st.data())
def test_any_names_and_values(names, values, data):
    kinds = data.draw(st.permutations(["number", "date", "ordered", "category"]))
    attributes = [
        Attribute(name, kind, tuple(values) * (kind == "ordered")) for name, kind in zip(names, kinds, strict=True)
    ]
    schema = Schema(tuple(ColumnSchema(own, categories=tuple(values) * (own.kind == "category")) for own in attributes))
    tested = tuple(data.draw(conditions(own, values)) for own in attributes if data.draw(st.booleans()))
    premise = Premise(tested, 1 if len(tested) > 1 and data.draw(st.booleans()) else None)
    target, about = Classes(tuple(values), data.draw(texts)), data.draw(st.integers(0, 3))
    weight, summary = data.draw(st.sampled_from([1, -1])), target.summary([0] * 4, about)
    slope = rc.Slope(names[kinds.index("number")], -2.5, 1e22, 1e-7) if data.draw(st.booleans()) else None
    rule = rc.Rule(premise, (weight,) * 4, summary, slope, pushes=about)
    assert parse_rule(str(rule), schema, target) == Statement(premise, about, weight < 0, slope=slope)
    ordered = rc.Rule(premise, (weight,), summary, slope, pushes=about)
    assert parse_rule(str(ordered), schema, target) == Statement(premise, up=weight > 0, slope=slope)
    named = f"IF {premise} THEN {outcome_text(target.name, rule.decision)}"
    assert parse_rule(named, schema, target) == Statement(premise, about)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("method", RULE_LEARNERS)
@settings(max_examples=settings().max_examples // 15, phases=[Phase.generate])
@given(st.lists(texts, min_size=6, max_size=6, unique=True), vocabularies, st.integers(0, 99))
def test_each_learners_rules_as_they_are_listed(method, n_classes, names, values, seed):
    X, y = patients(200, seed, n_classes)
    X["region"] = X.region.map(dict(zip(["north", "south", "east", "NA"], values, strict=True)))
    X, y = X.set_axis(names, axis=1), y.map(dict(zip(["well", "ill", "grave"], values, strict=False)))
    small = {"n_generations": 2, "population_size": 24} if method == "bit-string" else {}
    model = RULE_LEARNERS[method](**small).fit(X, y).rules_
    table = model.to_text(width=70).split("\n\n")[1].rpartition("\n")[0]
    listed = re.split(r"(?m)^ *\d+ +\S+ +\S+(?: +[\d.]+%){1,2}  (?=IF |OTHERWISE )", table)[1:]
    for printed in (listed, list(map(str, model))):
        read = [parse_rule(text, model.schema, model.target) for text in printed]
        assert [(model.classes[own.about], own.against) for own in read] == [
            (own.decision, own.speaks_against) for own in model
        ]
        assert [own.slope for own in read] == [own.slope for own in model]
        assert np.array_equal(Matcher([own.premise for own in read], model.read(X)).covers().T, model.design(X) > 0)


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("age>60 and smoker == true", "age > 60 AND smoker = True"),
        ("age > 40 AND age <= 60", "40 < age <= 60"),
        ('IF region != "north" or missing THEN outcome = ill', '(region is not "north" or missing)'),
        ("region IN {south,north}", 'region in {"north", "south"}'),
        ("stage>I and seen < 2021-06-01", 'stage >= "II" AND seen < 2021-06-01'),
    ],
)
def test_rules_as_people_type_them(typed, printed):
    model = RULE_LEARNERS["mlem2"]().fit(*patients(100)).rules_
    assert str(parse_rule(typed, model.schema, model.target).premise) == printed


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("agee > 60", "no column 'agee'. Did you mean 'age'"),
        ("region = nort", "Did you mean 'north'"),
        ("region > north", "has no order"),
        ("age > old", "holds numbers, and 'old' is not one"),
        ("age > 60 AND age > 70", "do not make one interval"),
        ("age > 60 AND age <= 60", "do not make one interval"),
        ("stage > III", "No level of 'stage'"),
        ("age > 60 THEN sick", "no class 'sick'"),
        ("age > 60 AND smoker", "Cannot read the condition 'smoker'"),
    ],
)
def test_a_rule_that_cannot_be_read_is_named_with_its_cause(typed, message):
    model = RULE_LEARNERS["mlem2"]().fit(*patients(100)).rules_
    with pytest.raises(rc.RoughcutError, match=message):
        parse_rule(typed, model.schema, model.target)


def test_categories_are_marked_off_but_ordinary_names_and_classes_are_not():
    X = pd.DataFrame({"years in job (a<=b)": ["<=50K", "bed and breakfast"] * 20})
    rules = RULE_LEARNERS["mlem2"]().fit(X, X.iloc[:, 0]).rules_
    assert sorted(map(str, rules)) == [f'IF years in job (a<=b) = "{own}" THEN {own}' for own in X.iloc[:2, 0]]
