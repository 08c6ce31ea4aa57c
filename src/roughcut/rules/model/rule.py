"""One rule: a premise, a score for each output, and a summary of its training rows."""

from collections.abc import Callable
from dataclasses import dataclass, field

from roughcut._core.errors import RoughcutError
from roughcut._core.html import html_table
from roughcut._core.text import amount, exact, figure
from roughcut.rules.grammar import (
    HIGHER,
    IS_HIGHER,
    IS_LOWER,
    LESS_LIKELY,
    LOWER,
    MORE_LIKELY,
    OTHERWISE,
    premise_pieces,
    subject_text,
    value_text,
)
from roughcut.rules.model.condition import Condition
from roughcut.rules.model.slope import Slope, as_growth
from roughcut.table import Label
from roughcut.table.measured import Outcomes
from roughcut.table.target import ClassCounts, Summary

_LONGEST_REPR = 120


@dataclass(frozen=True)
class Premise:
    """The IF part of a rule: all its `conditions` must hold, or `at_least` that many."""

    conditions: tuple[Condition, ...]
    at_least: int | None = None

    @property
    def needed(self) -> int:
        """How many conditions must hold."""
        return len(self.conditions) if self.at_least is None else self.at_least

    def __str__(self) -> str:
        return " ".join(premise_pieces([str(condition) for condition in self.conditions], self.needed))


@dataclass(frozen=True, repr=False)
class Rule:
    """One IF-THEN rule, with the figures of the training rows that it matches.

    Parameters
    ----------
    premise : Premise
        The conditions, and how many of them must hold.
    scores : tuple of float
        What it gives to each output of its model when it matches: log-odds, votes, probabilities, an amount, or the
        logarithm of a ratio. A sum has one output unless it is for several unordered classes, and every other model
        has one for each class.
    summary : ClassCounts or Outcomes
        The training rows of each class that it matches, and the class that it is about; or, for any other target, the
        sums of their outcomes. In an ordered list, it has only the rows that match no earlier rule.
    slope : Slope, optional
        Makes the scores count once for each step of a number, and not just once.
    pushes : int, optional
        The position of the class whose log-odds its weight moves. A sum sets this for its rules.
    """

    premise: Premise
    scores: tuple[float, ...]
    summary: Summary
    slope: Slope | None = None
    pushes: int | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "scores", tuple(map(float, self.scores)))  # Not NumPy's, which print differently.

    def __str__(self) -> str:
        opening = f"IF {self.premise} THEN" if self.conditions or self.pushes is not None else OTHERWISE
        return f"{opening} {conclusion_of(self, value_text)}"

    def __repr__(self) -> str:
        text = str(self)
        if len(text) > _LONGEST_REPR:
            premise, _, conclusion = text.rpartition(" THEN ")
            text = f"{premise[: _LONGEST_REPR - 20]} ... THEN {conclusion[:20]}"
        return f"<Rule: {text}; weight {self.weight:g}, support {amount(self.support)}>"

    def _repr_html_(self) -> str:
        figures = {"weight": exact(self.weight), "support": amount(self.support)}
        if isinstance(self.summary, Outcomes):
            figures["mean"] = figure(self.mean)
        else:
            figures["plausibility"] = f"{self.plausibility:.2f}"
        return html_table([["rule", *figures], [str(self), *figures.values()]], left=(0,))

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions of its premise."""
        return self.premise.conditions

    @property
    def at_least(self) -> int | None:
        """How many conditions must hold, or None if all must."""
        return self.premise.at_least

    @property
    def class_counts(self) -> ClassCounts:
        """Its summary, if it is about classes."""
        if not isinstance(self.summary, ClassCounts):
            raise RoughcutError("This rule is not about classes. See its weight, support and mean.")
        return self.summary

    @property
    def outcomes(self) -> Outcomes:
        """Its summary, if it is about a number, a count or a time. The `total` is that of the counts or events."""
        if not isinstance(self.summary, Outcomes):
            raise RoughcutError("This rule is about classes. See its counts and plausibility.")
        return self.summary

    @property
    def mean(self) -> float:
        """The mean of a number in its training rows, or their counts or events for each unit of exposure or time.

        It is NaN where it would give away the number of one of a few rows.
        """
        return self.outcomes.mean

    @property
    def decision(self) -> Label:
        """The class that it predicts, or pushes towards. Among ordered classes, that is the highest or the lowest."""
        return self.class_counts.label

    @property
    def weight(self) -> float:
        """Its one score, or that of its decision: log-odds, a vote, a probability, an amount or a log ratio."""
        return self.scores[self.summary.about if len(self.scores) > 1 else 0]

    @property
    def speaks_against(self) -> bool:
        """Whether it makes its decision less likely. With one output, its decision is the class that it raises."""
        return len(self.scores) > 1 and self.weight < 0

    @property
    def counts(self) -> dict[Label, float]:
        """The training rows that it matches, by class."""
        return dict(zip(self.class_counts.labels, self.class_counts.counts, strict=True))

    @property
    def support(self) -> float:
        """The number of training rows that it matches."""
        return self.summary.support

    @property
    def strength(self) -> float:
        """The number of those that have its decision."""
        return self.class_counts.strength

    @property
    def plausibility(self) -> float:
        """The share of the matching rows that have its decision."""
        return self.class_counts.plausibility

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the plausibility."""
        return self.class_counts.interval

    @property
    def certain(self) -> bool:
        """Whether it lies inside the lower approximation of its decision: no matching row disagrees."""
        return self.class_counts.certain


def conclusion_of(rule: Rule, text_of: Callable[[Label], str]) -> str:
    """The THEN part. A rule of a sum says which way it pushes, as most of its rows may have another class."""
    if rule.pushes is None and isinstance(rule.summary, ClassCounts):
        return _limit_text(rule.summary) if rule.summary.limit else text_of(rule.decision)
    if isinstance(rule.summary, Outcomes):
        direction = subject_text(rule.summary.target) + (IS_HIGHER if rule.weight >= 0 else IS_LOWER)
    elif len(rule.scores) == 1 and rule.summary.n_outputs > 2:
        direction = HIGHER if rule.weight >= 0 else LOWER
    else:
        direction = text_of(rule.class_counts.labels[rule.pushes or 0]) + (
            MORE_LIKELY if rule.weight >= 0 else LESS_LIKELY
        )
    return f"{direction}{as_growth(rule.slope) if rule.slope else ''}"


def _limit_text(counts: ClassCounts) -> str:
    """Where 1 is the best class, "at least 1" would read as every class."""
    label = value_text(counts.label)
    if counts.is_cost:
        return f"{label} or {'better' if counts.limit == 'at least' else 'worse'}"
    return f"{counts.limit} {label}"


def rule_for_one_class(premise: Premise, weight: float, summary: ClassCounts) -> Rule:
    """A rule that adds its weight to the class that it is about, and nothing to the others."""
    scores = [0.0] * len(summary.counts)
    scores[summary.about] = weight
    return Rule(premise, tuple(scores), summary)
