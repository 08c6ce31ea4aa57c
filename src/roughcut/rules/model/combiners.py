"""Three ways in which rules combine; `limits` has a fourth. Each owns its rules, what they give, and its sentence."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import ClassVar, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.rules.model.decision import Decision
from roughcut.rules.model.links import Link
from roughcut.rules.model.matching import Matches
from roughcut.rules.model.rule import Rule
from roughcut.table.target import Target


@dataclass(frozen=True)
class Answers:
    """What the rules say of a block of rows.

    `predictions` has a line for each class's probabilities, or one of numbers. `answered` is false where a row was left
    to the fallback. `shares()` says, by rule and row, how much of the rule's weight counted: 0, 1, a fraction in a
    partial vote, or a slope's steps. `in_part` is true where a row was answered only by rules that match in part.
    """

    predictions: Array
    answered: Array
    shares: Callable[[], Array]
    in_part: Array | bool = False


class Combiner(ABC):
    """Rules, and the way from those that a row meets to its prediction."""

    rules: tuple[Rule, ...]
    # The probabilities of a row that no rule answers, or None if every row is answered.
    fallback: tuple[float, ...] | None
    takes_slopes: ClassVar[bool] = False

    @abstractmethod
    def apply(self, matches: Matches) -> Answers: ...

    @abstractmethod
    def sentence(self, target: Target) -> str:
        """How to combine the rules by hand."""

    @abstractmethod
    def check(self, target: Target) -> None:
        """Refuse scores that this way of combining cannot have."""

    @property
    def answers_all(self) -> bool:
        """Whether no row can be left to the fallback."""
        return self.fallback is None

    def receiver(self, rule: Rule) -> int:
        """The class that the rule's weight goes to."""
        return rule.summary.about

    def weights_by_class(self, rule: Rule) -> dict[int, float]:
        """What an explanation lists for the rule: its weight or, in a sum, one for each class that it moves."""
        return {self.receiver(rule): rule.weight}

    def starting_points(self, n_classes: int) -> dict[int, float]:
        """What each class has before any rule adds to it."""
        return {}

    def influence(self, rule: Rule, n_rows: float) -> float:
        """How much the rule moves the predictions of the training rows."""
        return spread(rule, n_rows)

    def covered(self, matches: Matches) -> Array:
        """By rule and row, whether the row counts in the rule's figures."""
        return matches.in_full()

    def with_each(self, change: Callable[[Rule], Rule]) -> Self:
        """The same way of combining, with each rule changed."""
        return replace(self, rules=tuple(map(change, self.rules)))  # type: ignore[type-var]

    def under(self, decision: Decision) -> Self:
        """With each rule about the class that this decision makes of it. No score changes."""
        return self


@dataclass(frozen=True)
class Sum(Combiner):
    """The `base` plus the scores of all rules that match, through the `link`."""

    rules: tuple[Rule, ...]
    base: tuple[float, ...]
    link: Link
    fallback = None
    takes_slopes = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "base", tuple(map(float, self.base)))

    def apply(self, matches: Matches) -> Answers:
        amounts = matches.amounts(self.rules)
        predictions = self.link.predictions(self.totals(amounts, matches.n_rows))
        answered, shape = np.ones(matches.n_rows, dtype=bool), (len(amounts), matches.n_rows)
        return Answers(predictions, answered, lambda: np.reshape(amounts, shape))

    def totals(self, amounts: Sequence[Array], n_rows: int) -> Array:
        """By output and row, from how many times each rule counts for each row."""
        # Added rule by rule, in the order that the exports use, so that all give the same floats.
        totals = np.repeat(np.array(self.base, dtype=np.float64)[:, None], n_rows, axis=1)
        for rule, rows in zip(self.rules, amounts, strict=True):
            for output in np.flatnonzero(rule.scores):
                totals[output] += rows * float(rule.scores[output])
        return totals

    def sentence(self, target: Target) -> str:
        return self.link.sentence(self.base, target)

    def check(self, target: Target) -> None:
        _require(self.link.suits(target), f"a link that suits {target.kind}")
        n_outputs = len(self.link.outputs(target.n_outputs))
        _require(len(self.base) == n_outputs > 0 and all(map(math.isfinite, self.base)), "a base for each total")
        _require(all(len(rule.scores) == n_outputs for rule in self.rules), "a weight for each total in each rule")

    def receiver(self, rule: Rule) -> int:
        outputs = self.link.outputs(rule.summary.n_outputs)
        return rule.summary.about if rule.summary.about in outputs else outputs[0]

    def starting_points(self, n_classes: int) -> dict[int, float]:
        return dict(zip(self.link.outputs(n_classes), self.base, strict=True))

    def weights_by_class(self, rule: Rule) -> dict[int, float]:
        scores = zip(self.link.outputs(rule.summary.n_outputs), rule.scores, strict=True)
        return {index: score for index, score in scores if score or index == self.receiver(rule)}

    def under(self, decision: Decision) -> Self:
        rules = (
            rule if rule.pushes == self.receiver(rule) else replace(rule, pushes=self.receiver(rule))
            for rule in self.rules
        )
        return replace(self, rules=tuple(rules))


@dataclass(frozen=True)
class First(Combiner):
    """The scores of the first rule that matches are the probabilities."""

    rules: tuple[Rule, ...]
    fallback: tuple[float, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "fallback", tuple(map(float, self.fallback)))

    def apply(self, matches: Matches) -> Answers:
        n_rules = len(self.rules)
        # The largest of the matching rules' ranks is quicker to find than the first of them.
        ranks = np.arange(n_rules, 0, -1, dtype=np.min_scalar_type(n_rules))[:, None]
        first = n_rules - (matches.in_full() * ranks).max(axis=0, initial=0).astype(np.intp)
        return Answers(self._answers[:, first], first < n_rules, lambda: np.arange(n_rules)[:, None] == first)

    @cached_property
    def _answers(self) -> Array:
        return np.array([*(rule.scores for rule in self.rules), self.fallback]).T

    def sentence(self, target: Target) -> str:
        if any(abs(rule.weight - rule.plausibility) > 0.01 for rule in self.rules):
            return (
                "Apply the first that matches. Its probability is smoothed, so it can differ from the rate in its rows."
            )
        return "Apply the first that matches."

    def covered(self, matches: Matches) -> Array:
        return self.apply(matches).shares()

    @property
    def answers_all(self) -> bool:
        return bool(self.rules) and not self.rules[-1].conditions

    def check(self, target: Target) -> None:
        n_classes = len(target.classes.labels)
        for probabilities in (self.fallback, *(rule.scores for rule in self.rules)):
            check_probabilities(probabilities, n_classes)

    def influence(self, rule: Rule, n_rows: float) -> float:
        return rule.support * math.dist(rule.scores, self.fallback)

    def under(self, decision: Decision) -> Self:
        chosen = decision.choose(self._answers.T[:-1]).tolist()
        rules = (
            rule if rule.summary.about == about else replace(rule, summary=replace(rule.class_counts, about=about))
            for rule, about in zip(self.rules, chosen, strict=True)
        )
        return replace(self, rules=tuple(rules))


@dataclass(frozen=True)
class Vote(Combiner):
    """In each of the `camps`, the rules that match vote with their weights. The camps that vote at all are averaged.

    With `partial_matching`, where there is no vote, each rule votes by the share of its conditions that hold.
    """

    camps: tuple[tuple[Rule, ...], ...]
    fallback: tuple[float, ...]
    partial_matching: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "fallback", tuple(map(float, self.fallback)))

    @cached_property
    def rules(self) -> tuple[Rule, ...]:  # type: ignore[override]
        return tuple(rule for camp in self.camps for rule in camp)

    @cached_property
    def spans(self) -> list[range]:
        """The positions of each camp's rules among all."""
        return [range(*ends) for ends in pairwise(accumulate(map(len, self.camps), initial=0))]

    def apply(self, matches: Matches) -> Answers:
        matched = matches.in_full()
        weights = [float(rule.weight) for rule in self.rules]
        probabilities, in_full = self._count(matched.view(np.uint8), weights)
        answered, open_rows = in_full.copy(), np.flatnonzero(~in_full)
        if self.partial_matching and len(open_rows):
            per_condition = [
                weight / max(rule.premise.needed, 1) for rule, weight in zip(self.rules, weights, strict=True)
            ]
            probabilities[:, open_rows], answered[open_rows] = self._count(matches.met[:, open_rows], per_condition)
        probabilities[:, ~answered] = np.array(self.fallback)[:, None]
        in_part = answered & ~in_full
        return Answers(
            probabilities, answered, lambda: np.where(in_full, matched, matches.in_part() * in_part), in_part
        )

    def with_each(self, change: Callable[[Rule], Rule]) -> Self:
        return replace(self, camps=tuple(tuple(map(change, camp)) for camp in self.camps))

    def _count(self, votes: Array, weights: Sequence[float]) -> tuple[Array, Array]:
        """The camps' mean shares by class and row, from each rule's votes by row; and the rows that have any."""
        shape = len(self.fallback), votes.shape[1]
        shares, n_camps = np.zeros(shape), np.zeros(shape[1])
        for span in self.spans:
            totals = np.zeros(shape)
            for position in span:
                totals[self.rules[position].summary.about] += votes[position] * weights[position]
            cast = totals.sum(axis=0)
            shares += totals / np.where(cast > 0, cast, 1)
            n_camps += cast > 0
        return shares / np.maximum(n_camps, 1), n_camps > 0

    def sentence(self, target: Target) -> str:
        sentences = ["Each rule that matches votes for its class with its weight; the shares are the scores."]
        spans = [f"{span.start + 1}-{span.stop}" for span in self.spans if span]
        if len(spans) > 1:
            sentences.append(f"Count rules {', '.join(spans)} apart, and average the counts that have a vote.")
        if self.partial_matching:
            sentences.append("If there is no vote, each rule votes by the share of its conditions that hold.")
        return " ".join(sentences)

    def check(self, target: Target) -> None:
        n_classes = len(target.classes.labels)
        check_probabilities(self.fallback, n_classes)
        _require(len(self.camps) > 0, "a camp of voters")
        for rule in self.rules:
            is_one_vote = len(rule.scores) == n_classes and sum(map(abs, rule.scores)) == rule.weight
            _require(is_one_vote, "votes that are not negative, each for its rule's own class")


def spread(rule: Rule, n_rows: float) -> float:
    """The standard deviation, over the training rows, of what the rule adds."""
    share = min(1.0, rule.support / n_rows)
    return math.hypot(*rule.scores) * (rule.slope.spread if rule.slope else math.sqrt(share * (1 - share)))


def check_probabilities(values: Sequence[float], n_classes: int) -> None:
    are_shares = len(values) == n_classes and min(values) >= 0 and abs(sum(values) - 1) < 1e-6
    _require(are_shares, "a probability for each class, and they must add up to 1")


def _require(holds: bool, need: str) -> None:
    if not holds:
        raise RoughcutError(f"This model needs {need}.")
