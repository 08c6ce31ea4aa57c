"""Whether a rule that the sample missed may join the model: what it must gain, and whether there is room for it."""

import math
from collections.abc import Collection, Hashable
from dataclasses import dataclass

from roughcut._core.errors import RoughcutError
from roughcut.learners.weighted.assembly import Term
from roughcut.learners.weighted.every_row.grid import Box
from roughcut.learners.weighted.every_row.yardsticks import Yardsticks
from roughcut.learners.weighted.guidance import required_sign
from roughcut.learners.weighted.plan import Plan
from roughcut.rules import Condition

# The best of N boxes of noise has a chi-square near 2 ln N, and seldom one that is larger by this margin.
_MARGIN = 5.0
# A side of a box can be chosen in about this many ways.
_WAYS = 100
# A box with this chi-square in the sample was there for its search to take, which found it not worth its price.
_SHOWS_IN_THE_SAMPLE = 15.0
# The rows of a *pocket* are off by this many times the scatter on average. It is worth a rule however few they are.
_POCKET = 0.9
# A box around a pocket holds other rows too, so it need only be this far off. It has so few rows of the sample.
_AROUND_A_POCKET, _RARE_ROWS = 0.15, 250
# Exact cuts can make a box gain this many times as much.
_SHARPENING = 3.0
# A chi-square that a needless rule has once in seventy times.
_STAYING = 6.0
# A narrow range can lie in thousands of places, so the best one gains this much more on noise than a cut does.
_BAND_PRICE = 16.0


def beyond_noise(n_outputs: int, n_columns: int, n_conditions: int) -> float:
    """A larger chi-square than the best rule of this length gains on noise."""
    n_rules = n_outputs * math.comb(n_columns, n_conditions) * _WAYS**n_conditions
    return 2 * math.log(max(n_rules, 1)) + _MARGIN


@dataclass(frozen=True)
class Rival:
    """The `terms` of a rule that would have to make room, and the deviance that it is `worth`."""

    terms: list[Term]
    worth: float


@dataclass(frozen=True)
class Admission:
    """All gains are chi-squares. `directions` are by the names of the columns, of which `n_columns` are searched."""

    plan: Plan
    sticks: Yardsticks
    n_columns: int
    directions: dict[str, int]

    def significance(self, n_conditions: int) -> float:
        return beyond_noise(len(self.plan.objective.outputs), self.n_columns, n_conditions) * self.sticks.clustering

    def price(self, n_conditions: int) -> float:
        """As in the sample's own search, a condition must also gain a share of all that the rules explain."""
        usual = self.plan.objective.grain.share_price * self.sticks.explained / self.sticks.dispersion
        return max(self.significance(n_conditions), round(n_conditions * usual, 3))

    def price_of_a_pocket(self, conditions: tuple[Condition, ...]) -> float:
        has_a_band = any(own.low is not None and own.high is not None for own in conditions)
        return self.significance(len(conditions)) + _BAND_PRICE * has_a_band * self.sticks.clustering

    def price_of_staying(self, term: Term) -> float:
        """For a term of the sample. The less of the table the sample has, the more of its terms are its luck."""
        return 0.0 if self.is_wanted(term) or not term.conditions else _STAYING * (1 - self.sticks.sampled)

    def seen(self, term: Term) -> float:
        return float(self.sticks.seen[self.plan.objective.outputs.index(term.label)])

    def is_rare(self, n_rows: float) -> bool:
        return n_rows / self.sticks.scale < _RARE_ROWS

    def is_wanted(self, term: Term) -> bool:
        return term.kept or not term.columns.isdisjoint(self.plan.forced)

    def lead(self, box: Box) -> float:
        """How far it lies beyond chance."""
        return round(box.chi_square - self.significance(len(box.sides)) - _BAND_PRICE / 2 * box.is_narrow, 6)

    def gain(self, box: Box, n_rows: float) -> float:
        """About what its rule would save. Rounding the residuals has added to its own variance."""
        variance = n_rows * float(self.sticks.curvature[box.output]) * self.sticks.dispersion
        return box.total**2 / min(box.variance, variance)

    def is_pocket(self, output: int, mean_gradient: float) -> bool:
        return bool(abs(mean_gradient) > _POCKET * self.sticks.scatter[output])

    def may_pay(self, box: Box, n_rows: float, rival: Rival | None) -> bool:
        """Whether it is worth a pass to fetch the rows of this box."""
        gain, sticks = self.gain(box, n_rows), self.sticks
        if self.lead(box) <= 0 or (rival is not None and _SHARPENING * gain < rival.worth):
            return False
        if abs(box.total) / n_rows > _AROUND_A_POCKET * sticks.scatter[box.output] and self.is_rare(n_rows):
            return True
        if box.is_narrow:  # Its cuts are not fit to print, so only a pocket with exact ones will do.
            return False
        is_faint = gain * float(sticks.seen[box.output]) < _SHOWS_IN_THE_SAMPLE
        return is_faint and _SHARPENING * gain > self.price(len(box.sides))

    def rival(self, label: int, terms: list[Term], worths: dict[Hashable, float]) -> Rival | None:
        """The weakest rule, if there is no room for another. A term that is not among the `worths` stays."""
        plan, by_rule = self.plan, dict[Hashable, list[Term]]()
        for term in terms:
            if term.conditions and (plan.shares_rules or term.label == label):
                by_rule.setdefault(term.rule, []).append(term)
        if plan.is_bagged or len(by_rule) < plan.most_rules:
            return None

        def worth(term: Term) -> float:
            return math.inf if self.is_wanted(term) else worths.get(term.key, math.inf)

        return min((Rival(own, sum(map(worth, own))) for own in by_rule.values()), key=lambda rival: rival.worth)

    def allows(self, term: Term, support: float) -> bool:
        """Whether it keeps all that the user has prescribed."""
        sign = self.sign(term)
        is_large = support > 0 and support >= self.plan.min_support
        return is_large and sign is not None and sign * term.weight >= 0 and not self.forbids(term.columns)

    def sign(self, term: Term) -> int | None:
        """The sign of weight that keeps the directions: 0 if either does, and None if neither."""
        try:
            return self.plan.objective.way(term.label) * required_sign(term.conditions, self.directions)
        except RoughcutError:
            return None

    def forbids(self, names: Collection[str]) -> bool:
        return any(first in names and second in names for first, second in self.plan.forbidden)
