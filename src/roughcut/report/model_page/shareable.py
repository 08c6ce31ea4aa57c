"""The scores and the rows as a page may show them, with nothing left that tells of one case."""

from dataclasses import replace

import numpy as np

from roughcut.evaluation import Evaluation, Validated
from roughcut.report.model_page.subject import Subject
from roughcut.rules import RuleSet
from roughcut.rules.model.matching import Matcher
from roughcut.table.rare_classes import rare_classes
from roughcut.table.schema import FEWEST_ROWS
from roughcut.table.target import Classes
from roughcut.table.wild_values import tamed

_SMALL_TEST = f"The test table has under {FEWEST_ROWS} cases. Its figures are left off, as they would tell of each one."
_NO_GROUPS = f"The figures by group are left off, as they would show where a class of under {FEWEST_ROWS} cases is."


def shareable(subject: Subject) -> Subject:
    model, cases = subject.model, subject.cases
    if subject.test and subject.test._is_handful:
        subject = replace(subject, test=None, notes=[*subject.notes, _SMALL_TEST])
    if any(_places_rare_class(own, model) for own in (subject.evaluation, subject.test)):
        evaluation, test = (own and replace(own, segments=None) for own in (subject.evaluation, subject.test))
        subject = replace(subject, evaluation=evaluation, test=test, notes=[*subject.notes, _NO_GROUPS])
    return replace(
        subject,
        cases=cases and replace(cases, y=tamed(cases.y, cases.target, cases.frequencies)),
        evaluation=subject.evaluation and _scores(subject.evaluation, model),
        test=subject.test and _scores(subject.test, model),
    )


def names_rare_class(subject: Subject) -> bool:
    """Whether a model that hides all else about single rows has a class of only a few."""
    model = subject.model
    if not (model.schema.anonymous and isinstance(model.target, Classes)):
        return False
    # Only the rows show that a class is a few cases copied many times. The model's own classes come first in them.
    in_rows = rare_classes(subject.cases) if subject.cases else []
    return any(0 < size < FEWEST_ROWS or at in in_rows for at, size in enumerate(model.tally))


def has_small_rule(subject: Subject) -> bool:
    """Whether a rule's figures are those of only a few cases."""
    model, cases = subject.model, subject.cases
    if cases is not None:
        matcher = Matcher([rule.premise for rule in model], cases.table, model.schema.missing_kinds)
        sizes = np.sum(
            matcher.map(lambda matches: model.combiner.covered(matches) @ cases.people[matches.rows]), axis=0
        )
    elif model.weighted_by and model.weighted_by.kind == "survey":
        return False  # Its supports count no cases.
    else:
        sizes = np.array([rule.support for rule in model])
    return any(0 < size < FEWEST_ROWS for size in sizes.round(6))


def _places_rare_class(result: Validated | None, model: RuleSet) -> bool:
    """Whether figures by group would tell what the model withholds by having no rules."""
    if not isinstance(result, Evaluation) or result.segments is None or model.n_conditions:
        return False
    sizes = np.bincount(result.y, result._people).round(6)
    return model.schema.anonymous and any(0 < size < FEWEST_ROWS for size in sizes)


def _scores(result: Validated, model: RuleSet) -> Validated:
    """A class of a few rows stays nameless, unless the model names it anyway."""
    if not isinstance(result, Evaluation):
        return result._shareable
    classes = list(result.classes)
    sizes = np.bincount(result.y, result._people, len(classes)).round(6)
    named = (*model.classes, result.positive)
    nameless = [at for at, label in enumerate(classes) if label not in named and sizes[at] < FEWEST_ROWS]
    for number, at in enumerate(nameless, 1):
        classes[at] = f"(rare class {number})"
    return replace(result, classes=tuple(classes)) if nameless else result
