"""One rule, and one step in combining rules."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from roughcut._core.statistics import wilson_interval
from roughcut.rules.condition import Condition, category_text
from roughcut.table import Label

StepKind: TypeAlias = Literal["first", "log-odds", "vote", "partial-vote"]


@dataclass(frozen=True)
class Rule:
    """IF all `conditions` hold (or `at_least` that many of them) THEN `decision`.

    `counts` are the training rows of each class that meet the conditions. `weight` is what the rule adds when it
    fires: log-odds or votes. A rule that answers alone has `probabilities`, one per class, and its weight is the
    probability of its decision.
    """

    conditions: tuple[Condition, ...]
    decision: Label
    counts: Mapping[Label, float] = field(default_factory=dict, hash=False)
    weight: float = 1.0
    probabilities: tuple[float, ...] | None = None
    at_least: int | None = None

    @property
    def support(self) -> float:
        """The training rows that the rule covers."""
        total = math.fsum(self.counts.values())
        return int(total) if total.is_integer() else total

    @property
    def strength(self) -> float:
        """The covered rows that have the rule's decision."""
        return self.counts.get(self.decision, 0)

    @property
    def plausibility(self) -> float:
        """The share of the covered rows that have the rule's decision."""
        return self.strength / self.support if self.support else 0.0

    @property
    def certain(self) -> bool:
        """Whether the rule lies inside the lower approximation of its decision: no covered row disagrees."""
        return self.strength > 0 and sum(count > 0 for count in self.counts.values()) == 1

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the plausibility."""
        return wilson_interval(self.plausibility, self.support)

    @property
    def speaks_against(self) -> bool:
        """Whether the rule lowers its class. With two classes it names the other one instead, which it raises."""
        return self.weight < 0 and len(self.counts) > 2

    @property
    def needed(self) -> int:
        """How many conditions must hold."""
        return len(self.conditions) if self.at_least is None else self.at_least

    def influence(self, n_rows: float) -> float:
        """The standard deviation, over the training rows, of what the rule adds."""
        share = min(1.0, self.support / n_rows)
        return abs(self.weight) * math.sqrt(share * (1 - share))

    def premise(self, texts: list[str] | None = None) -> list[str]:
        """The IF part as pieces that join with spaces, from the conditions' own texts unless others are given."""
        texts = [str(condition) for condition in self.conditions] if texts is None else texts
        if self.needed < len(texts):
            opening = f"at least {self.needed} of these {len(texts)} hold:"
            return [opening, *(f"{text};" for text in texts[:-1]), texts[-1]]
        return [*texts[:1], *(f"AND {text}" for text in texts[1:])] or ["always"]

    def __str__(self) -> str:
        return (
            f"IF {' '.join(self.premise())} THEN {'less likely ' * self.speaks_against}{category_text(self.decision)}"
        )


@dataclass(frozen=True)
class Step:
    """A way to get class probabilities from rules. A row that one step leaves open goes to the next.

    `ballots` are lists of rule positions. Only the votes take more than one.

    - `first`: the probabilities of the first rule that matches; open if none does.
    - `log-odds`: `base` plus the weights of the matching rules, through the softmax; never open. With two classes
      all weights go to the positive class, otherwise each to its rule's decision.
    - `vote`: in each ballot, the matching rules' weights by decision, as shares; then the mean of the ballots that
      have any weight; open if none has.
    - `partial-vote`: a vote in which every rule counts by the share of its conditions that hold.
    """

    kind: StepKind
    ballots: tuple[tuple[int, ...], ...]
    base: tuple[float, ...] | None = None

    @classmethod
    def over(cls, kind: StepKind, n_rules: int, base: tuple[float, ...] | None = None) -> "Step":
        """A step with all rules in one ballot."""
        return cls(kind, (tuple(range(n_rules)),), base)
