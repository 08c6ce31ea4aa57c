"""Choosing a threshold for a job: from the costs of the two errors, a budget, or a wanted sensitivity or precision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_number
from roughcut._core.text import counted, exact, figure, percent
from roughcut.evaluation.operating_point import OperatingPoint
from roughcut.evaluation.sections import Section
from roughcut.rules import RuleSet
from roughcut.rules.grammar import value_text
from roughcut.rules.model.threshold_record import KEY, OPENING, has_choice, without_choice
from roughcut.table import Label
from roughcut.table.gaps import short_decimals

# A threshold keeps this far from every score, so that rounding cannot move a row across it.
_MARGIN = 1e-10
# Rounding in a sum of weights must not decide whether an aim is met.
_SLACK = 1e-12
# From this far away, a share is said to have missed its aim because of ties.
_NOTICEABLE = 0.01
_FEW_FLAGS = 30


class Ranking(NamedTuple):
    """Each row's probability of the positive class, whether it is of that class, and its weight."""

    scores: Array
    is_positive: Array
    weights: Array


@dataclass(frozen=True)
class Sweep:
    """The shares of all rows that are rightly and wrongly flagged, at each of some thresholds."""

    hits: Array
    alarms: Array
    base_rate: float

    @classmethod
    def of(cls, ranking: Ranking, thresholds: Array) -> Self:
        order = np.argsort(-ranking.scores)
        shares, is_positive = ranking.weights[order] / ranking.weights.sum(), ranking.is_positive[order]
        n_flagged = np.searchsorted(-ranking.scores[order], -thresholds, side="right")
        hits, alarms = (np.append(0, np.cumsum(shares * own)) for own in (is_positive, ~is_positive))
        return cls(hits[n_flagged], alarms[n_flagged], float(hits[-1]))

    @property
    def flagged(self) -> Array:
        return np.asarray(self.hits + self.alarms)

    @property
    def sensitivity(self) -> Array:
        return self.hits / (self.base_rate or np.nan)

    @property
    def precision(self) -> Array:
        return np.asarray(self.hits / np.where(self.flagged > 0, self.flagged, np.nan))

    def cost(self, miss: float, alarm: float) -> Array:
        return miss * (self.base_rate - self.hits) + alarm * self.alarms


@dataclass(frozen=True)
class Aim:
    """What a threshold is for. Its `values` are the costs of a miss and a false alarm, or else one share."""

    kind: str
    values: tuple[float, ...]

    @classmethod
    def of(cls, costs: Any, budget: Any, sensitivity: Any, precision: Any, threshold: Any = None) -> Self | None:
        """The one aim that was given, if any. A stated `threshold` would be another."""
        given = {"costs": costs, "budget": budget, "sensitivity": sensitivity, "precision": precision}
        given = {kind: value for kind, value in given.items() if value is not None}
        if not given:
            return None
        rivals = [*given, *(() if threshold in (None, "auto") else ["threshold"])]
        if len(rivals) > 1:
            raise RoughcutError(f"{' and '.join(rivals)} each set the threshold. Give only one of them.")
        [(kind, value)] = given.items()
        if kind != "costs":
            check_number(f"The {kind}, a share such as 0.05,", value, 0, 1, above=True)
            return cls(kind, (float(value),))
        if np.shape(value) != (2,):
            raise RoughcutError(f"The costs are two numbers, that of a miss and that of a false alarm, not {value!r}.")
        for cost in value:
            check_number("Each cost", cost, above=True)
        return cls(kind, tuple(map(float, value)))

    def __str__(self) -> str:
        if self.kind == "costs":
            return "costs of {} for a miss and {} for a false alarm".format(*map(exact, self.values))
        return f"a {self.kind} of {100 * self.values[0]:g}%"

    def is_met(self, sweep: Sweep) -> Array:
        """At each threshold. To flag no row keeps any budget, but does no job."""
        if self.kind == "costs":
            return np.ones(len(sweep.hits), dtype=bool)
        if self.kind == "budget":
            return (sweep.flagged > 0) & (sweep.flagged <= self.values[0] + _SLACK)
        return np.asarray(getattr(sweep, self.kind) >= self.values[0] - _SLACK)


def thresholds_between(below: Array, above: Array) -> Array:
    """The shortest number that parts each two scores."""
    return short_decimals(below + _MARGIN, above - _MARGIN)


def best_threshold(aim: Aim, held_out: Ranking, delivered: Ranking | None = None) -> float:
    """The threshold that serves the aim best on the held-out scores.

    Cross-validation's scores come from other models than the `delivered` one, whose own scores take other values. So
    the aim must hold for those too.
    """
    if aim.kind != "budget" and np.ptp(held_out.is_positive.astype(np.int8)) == 0:
        raise RoughcutError(f"A threshold for {aim} needs rows of the positive class and of another.")
    rankings = [held_out] if delivered is None else [held_out, delivered]
    thresholds = _candidates(np.concatenate([own.scores for own in rankings]))
    sweeps = [Sweep.of(own, thresholds) for own in rankings]
    meets = np.logical_and.reduce([aim.is_met(sweep) for sweep in sweeps])
    if aim.kind == "budget" and not meets.any():
        # A share of flags owes nothing to the outcomes, so the delivered model's own scores can settle it.
        meets = aim.is_met(sweeps[-1])
    if not meets.any():
        raise _out_of_reach(aim, sweeps)
    if aim.kind == "costs":
        costs = sweeps[0].cost(*aim.values)
        meets = costs <= costs.min() + _SLACK * max(aim.values)
    # A budget and a precision allow flags, so take as many as they do. The others call for flags, so take the fewest.
    return float(thresholds[meets][0 if aim.kind in ("budget", "precision") else -1])


def _candidates(scores: Array) -> Array:
    """In rising order: one that flags every row, one in each gap, and one that flags none unless a score is 1."""
    levels = np.unique(np.append(scores, 1.0))
    is_gap = np.diff(levels) > 4 * _MARGIN
    return np.append(0.0, thresholds_between(levels[:-1][is_gap], levels[1:][is_gap]))


def _out_of_reach(aim: Aim, sweeps: Sequence[Sweep]) -> RoughcutError:
    if aim.kind == "budget":
        flagged = sweeps[-1].flagged
        return RoughcutError(
            f"No threshold keeps {aim}: {percent(flagged[flagged > 0].min())} of the rows share the highest score, so "
            f"all of them are flagged or none. Allow that much, or fit a model with more rules."
        )
    best = np.nanmax(np.minimum.reduce([sweep.precision for sweep in sweeps]))
    return RoughcutError(f"No threshold reaches {aim}: the most is {percent(best)}. Ask for less.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ThresholdChoice:
    """A threshold that was chosen for an aim, with what it really reaches. ``print`` says so in words.

    Parameters
    ----------
    threshold : float
        The probability from which the positive class is predicted.
    positive : label
        That class.
    aim : Aim
        What was asked for: its `kind`, such as "budget", and its `values`.
    flagged : float
        The share of the held-out rows that reach the threshold.
    point : OperatingPoint
        The other figures of those rows.
    cost : float or None
        For costs, the mean cost of a row.
    chosen_on : str
        The rows that chose it, in words.
    delivered_flagged : float or None
        After cross-validation in `fit`, the share of the same rows that the delivered model flags.
    is_handful : bool, default=False
        Whether those rows are under five cases. A model then keeps no figures of them.
    """

    threshold: float
    positive: Label
    aim: Aim
    flagged: float
    point: OperatingPoint
    cost: float | None
    chosen_on: str
    delivered_flagged: float | None
    is_handful: bool = False

    @property
    def sensitivity(self) -> float:
        """The share of the positive class's held-out rows that are flagged."""
        return self.point.sensitivity

    @property
    def precision(self) -> float:
        """The share of the flagged held-out rows that are of the positive class."""
        return self.point.precision

    def __repr__(self) -> str:
        return f"<ThresholdChoice: {exact(self.threshold)} for {self.aim}, flags {percent(self.flagged)}>"

    def __str__(self) -> str:
        return self.section().text()

    def apply(self, rules: RuleSet) -> RuleSet:
        """Give a model this threshold, and a record of how it was chosen.

        Parameters
        ----------
        rules : RuleSet
            The model that was evaluated.

        Returns
        -------
        RuleSet
            A new model. No weight changes.
        """
        rules = without_choice(rules.with_threshold(self.threshold, self.positive))
        reached = {} if self.is_handful else self._reached()
        record = {f"{KEY}_{name}": value for name, value in reached.items() if value == value}
        sentence = f"{OPENING}{self.aim} on {self.chosen_on}"
        return replace(
            rules,
            quality={**rules.quality, KEY: self.threshold, **record},
            validation=". ".join(filter(None, [rules.validation, sentence])),
        )

    def to_dict(self) -> dict[str, Any]:
        """Give the choice as plain values.

        Returns
        -------
        dict
            The threshold, the aim, and the figures that it reached.
        """
        wanted = list(self.aim.values) if self.aim.kind == "costs" else self.aim.values[0]
        asked = {"threshold": self.threshold, "aim": self.aim.kind, "wanted": wanted, "chosen_on": self.chosen_on}
        return asked | self._reached()

    def section(self) -> Section:
        """The choice as a part of an evaluation's text."""
        lines = [f"The threshold {exact(self.threshold)} was chosen for {self.aim}, on {self.chosen_on}."]
        lines += [*_reached_lines(self._reached(), self.positive), *self._caveat()]
        lines.append("The figures at this threshold come from the rows that chose it, so new rows may do a bit worse.")
        return Section(remarks=lines)

    def _reached(self) -> dict[str, float]:
        names = ("flagged", "sensitivity", "precision", "cost", "delivered_flagged")
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _caveat(self) -> list[str]:
        """Why the share that was reached is not the one that was asked for, or cannot be relied on."""
        kind, wanted = self.aim.kind, self.aim.values[0]
        flagged = self.flagged if self.delivered_flagged is None else self.delivered_flagged
        if flagged == 0 or flagged > 1 - _MARGIN:
            return [f"So the model flags {'every' if flagged else 'no'} row, and its rules decide nothing."]
        if kind == "budget" and self.flagged > wanted + _SLACK:
            return ["The folds' models exceed the budget there, as their scores tie elsewhere. This model keeps it."]
        noticeable = min(_NOTICEABLE, wanted / 5)
        if kind == "budget" and self.flagged < wanted - noticeable:
            return [f"{self._why_coarse}, and a lower threshold would exceed the budget."]
        if kind == "budget" and flagged < wanted - noticeable:
            return ["Its scores differ from the folds', for which a lower threshold would exceed the budget."]
        if kind == "sensitivity" and self.sensitivity > wanted + noticeable:
            return [f"{self._why_coarse}, and a higher threshold would find too few."]
        n_flags = self.flagged * self.point.confusion.to_numpy().sum()
        if kind == "precision" and n_flags < _FEW_FLAGS:
            return [f"That precision rests on only {counted(round(n_flags), 'flag')}, so it is far from sure."]
        return []

    @property
    def _why_coarse(self) -> str:
        if self.delivered_flagged is None:
            return "Rows with equal scores are flagged together"
        return "Equal scores are flagged together, in the folds' models and in this one"


def choice_at(
    point: OperatingPoint, positive: Label, aim: Aim, chosen_on: str, held_out: Ranking, delivered: Ranking | None
) -> ThresholdChoice:
    """The record of having chosen this point's threshold."""
    threshold = np.array([point.threshold])
    sweep = Sweep.of(held_out, threshold)
    return ThresholdChoice(
        threshold=threshold.item(),
        positive=positive,
        aim=aim,
        flagged=round(sweep.flagged.item(), 12),
        point=point,
        cost=sweep.cost(*aim.values).item() if aim.kind == "costs" else None,
        chosen_on=chosen_on,
        delivered_flagged=None if delivered is None else round(Sweep.of(delivered, threshold).flagged.item(), 12),
    )


def _reached_lines(reached: dict[str, float], positive: Label) -> list[str]:
    flagged, found, right = (percent(reached.get(name, np.nan)) for name in ("flagged", "sensitivity", "precision"))
    cost = f", at a cost of {figure(reached['cost'])} a row" if "cost" in reached else ""
    figures = f"with sensitivity {found} and precision {right}{cost}"
    lines = [f"It flags {flagged} of them as class {value_text(positive)}, {figures}."]
    if "delivered_flagged" in reached:
        lines.append(
            f"The delivered model, learned from all rows, flags {percent(reached['delivered_flagged'])} of them."
        )
    return lines


def saved_choice_lines(rules: RuleSet) -> list[str]:
    """How a model's threshold was chosen, unless it has been given another since."""
    _, opening, how = rules.validation.partition(OPENING)
    if rules.positive is None or not has_choice(rules):
        return []
    reached = {name.removeprefix(f"{KEY}_"): value for name, value in rules.quality.items() if name.startswith(KEY)}
    return [f"{opening}{how}.", *(_reached_lines(reached, rules.positive) if "flagged" in reached else ())]
