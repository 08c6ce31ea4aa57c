"""Rules that put a lower or an upper limit on an ordered class, and the way that such limits give one class."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from roughcut._core.errors import RoughcutError
from roughcut.rules.grammar import value_text
from roughcut.rules.model.combiners import Answers, Combiner
from roughcut.rules.model.matching import Matches
from roughcut.rules.model.rule import Premise, Rule, rule_for_one_class
from roughcut.table.target import ClassCounts, Target


def limit_rule(premise: Premise, counts: ClassCounts, order: tuple[int, ...], at_least: bool, is_cost: bool) -> Rule:
    """A rule that says "at least", or else "at most", the class that its counts are about."""
    limit = "at least" if at_least else "at most"
    limited = replace(counts, limit=limit, beyond=_beyond(counts.about, limit, order), is_cost=is_cost)
    return rule_for_one_class(premise, 1.0, limited)


def _beyond(about: int, limit: str, order: tuple[int, ...]) -> tuple[int, ...]:
    rank = order.index(about)
    return order[rank + 1 :] if limit == "at least" else order[:rank]


@dataclass(frozen=True)
class Limits(Combiner):
    """The class midway between the highest "at least" and the lowest "at most" that match, or the only one of them.

    `order` has the classes from the worst to the best, and a row that meets no rule gets the `default`.
    """

    rules: tuple[Rule, ...]
    order: tuple[int, ...]
    default: int

    @cached_property
    def fallback(self) -> tuple[float, ...]:  # type: ignore[override]
        return tuple(float(index == self.default) for index in range(len(self.order)))

    @cached_property
    def floors(self) -> dict[int, int]:
        """By the position of each at-least rule, the rank of its class."""
        return self._ranks("at least")

    @cached_property
    def ceilings(self) -> dict[int, int]:
        """Likewise for the at-most rules."""
        return self._ranks("at most")

    @property
    def is_cost(self) -> bool:
        """Whether the best class is the lowest, so that the rules say "or better" and "or worse"."""
        return any(rule.class_counts.is_cost for rule in self.rules)

    def _ranks(self, limit: str) -> dict[int, int]:
        counts = enumerate(rule.class_counts for rule in self.rules)
        return {at: self.order.index(own.about) for at, own in counts if own.limit == limit}

    def apply(self, matches: Matches) -> Answers:
        matched, n_classes = matches.in_full(), len(self.order)
        low, high = np.full(matches.n_rows, -1), np.full(matches.n_rows, n_classes)
        for rank in range(n_classes):
            low[matched[[at for at, own in self.floors.items() if own == rank]].any(axis=0)] = rank
        for rank in reversed(range(n_classes)):
            high[matched[[at for at, own in self.ceilings.items() if own == rank]].any(axis=0)] = rank
        has_low, has_high = low >= 0, high < n_classes
        default = self.order.index(self.default)
        ranks = np.select([has_low & has_high, has_low, has_high], [(low + high) // 2, low, high], default)
        chosen = np.arange(n_classes)[:, None] == np.array(self.order)[ranks]
        return Answers(chosen.astype(np.float64), has_low | has_high, lambda: matched)

    def sentence(self, target: Target) -> str:
        classes = ", ".join(value_text(target.classes.labels[index]) for index in self.order)
        floor, ceiling = ("or better", "or worse") if self.is_cost else ("at least", "at most")
        return (
            f"From worst to best, the classes are {classes}. Of the rules that match, take the best '{floor}' and the "
            f"worst '{ceiling}'. Predict the class midway between them, or the worse of two middle ones. If only one "
            "kind matches, predict its class. A rule's epsilon is the share that it covers of the other classes' rows."
        )

    def check(self, target: Target) -> None:
        if sorted(self.order) != list(range(len(target.classes.labels))) or self.default not in self.order:
            raise RoughcutError("This model needs an order that lists each class once, and one of them as its default.")
        for rule in self.rules:
            own = rule.class_counts
            is_limit = own.limit in ("at least", "at most") and own.beyond == _beyond(own.about, own.limit, self.order)
            if not is_limit or len(rule.scores) != len(self.order):
                raise RoughcutError("This model needs rules that each say 'at least' or 'at most' of a class.")
