"""What a refit must know of edited rules, beyond what any model holds."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from roughcut.rules.model.model import Model
from roughcut.rules.model.rule import Premise, Rule
from roughcut.rules.model.slope import Slope


@dataclass(frozen=True)
class Entry:
    """A rule, and its `place` for messages, such as "Line 7".

    In a sum, `signs` has the sign that each of its scores must keep: 0 for either, and None where it has no score.
    In an ordered list, `stated` is the class that a new or changed rule was written to predict.
    """

    rule: Rule
    place: str
    signs: tuple[int | None, ...]
    has_weight: bool = True
    fixed: bool = False
    stated: int | None = None

    @classmethod
    def of(cls, rule: Rule, place: str) -> Self:
        if not any(rule.scores):
            return cls(rule, place, (0,) * len(rule.scores), has_weight=False)
        return cls(rule, place, tuple(int(np.sign(score)) or None for score in rule.scores))

    @property
    def name(self) -> str:
        return f"{self.place} (IF {self.rule.premise})"


@dataclass(frozen=True)
class Draft:
    """The `entries` of a model, and the `original` that they were edited from."""

    original: Model
    entries: tuple[Entry, ...]

    @classmethod
    def of(cls, model: Model, earlier: Self | None = None) -> Self:
        """The `earlier` draft if it still describes this model, and otherwise one without edits."""
        if earlier and [_substance(own.rule) for own in earlier.entries] == list(map(_substance, model.rules)):
            pairs = zip(earlier.entries, model.rules, strict=True)
            return replace(earlier, entries=tuple(replace(entry, rule=rule) for entry, rule in pairs))
        return cls(model, tuple(Entry.of(rule, f"Rule {number}") for number, rule in enumerate(model.rules, 1)))


def identity(premise: Premise, slope: Slope | None) -> Hashable:
    """The same for all rules that print the same conditions, in any order."""
    return frozenset(map(str, premise.conditions)), premise.needed, slope


def _substance(rule: Rule) -> Hashable:
    return rule.premise, rule.slope, rule.scores
