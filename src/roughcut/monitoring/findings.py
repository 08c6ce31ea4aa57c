"""The counts of new rows beside the model's profile: what has moved, and whether by more than chance."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.monitoring.bins import Bins
from roughcut.monitoring.counts import Counts
from roughcut.monitoring.stability import STABLE_BELOW, chance_level, psi_terms
from roughcut.rules.model.model import Model
from roughcut.rules.model.score_profile import PROFILED_ROWS
from roughcut.rules.text.listing import premises
from roughcut.table.weights import WeightKind

Verdict: TypeAlias = Literal["stable", "could be chance", "moved", "drifted"]


@dataclass(frozen=True)
class Bin:
    """A bin's share of the rows in training and now, and its part of the index."""

    label: str
    then: float
    now: float
    psi: float


@dataclass(frozen=True)
class Shift:
    """How the score, or one attribute, has moved. `chance` is the highest index that chance explains."""

    name: str
    bins: tuple[Bin, ...]
    psi: float
    chance: float
    verdict: Verdict


@dataclass(frozen=True)
class Share:
    """The share of some rows in training and now. `psi` is the index of two bins: these rows, and the rest."""

    then: float
    now: float
    psi: float
    beyond_chance: bool

    @property
    def is_news(self) -> bool:
        return self.beyond_chance or (self.then == 0 and self.now > 0)


@dataclass(frozen=True)
class RuleShare:
    number: int
    premise: str
    share: Share


@dataclass(frozen=True)
class NewCategory:
    """`people` are its rows or, where weights are counts, their sum."""

    text: str
    share: float
    people: float


@dataclass(frozen=True)
class Unlisted:
    """The rows of one attribute whose category the model does not list, and the commonest of those categories."""

    name: str
    share: Share
    categories: tuple[NewCategory, ...]


@dataclass(frozen=True, kw_only=True)
class Findings:
    """Everything that is reported, each list with the worst first.

    `n_people` is the number of new rows or, where weights are counts, their sum. Without a profile, the share of
    `gaps` in training is NaN.
    """

    model: Model
    n_rows: int
    n_people: float
    limit: float
    score: Shift | None
    attributes: tuple[Shift, ...]
    rules: tuple[RuleShare, ...]
    gaps: dict[str, Share]
    unlisted: tuple[Unlisted, ...]

    @property
    def shifts(self) -> tuple[Shift, ...]:
        """The score's, if it has one, and then the attributes'."""
        return (self.score, *self.attributes) if self.score else self.attributes

    @property
    def drifted(self) -> list[Shift]:
        return [shift for shift in self.shifts if shift.verdict == "drifted"]


@dataclass(frozen=True)
class _Judge:
    """Compares shares, knowing how many rows each side is worth and how many indices there are."""

    n_then: float
    n_now: float
    n_indices: int
    limit: float

    def shift(self, bins: Bins, now: Array) -> Shift:
        then = bins.training_shares()
        terms, filled = psi_terms(then, now, self.n_then, self.n_now), np.flatnonzero((then > 0) | (now > 0))
        psi, chance = float(terms.sum()), self._chance(len(filled))
        labels = bins.labels()
        shown = tuple(Bin(labels[at], float(then[at]), float(now[at]), float(terms[at])) for at in filled)
        return Shift(bins.attribute.name, shown, psi, chance, self._verdict(psi, chance))

    def share(self, then: float, now: float) -> Share:
        if np.isnan(then):
            return Share(then, now, np.nan, beyond_chance=False)
        old, new = (np.clip([own, 1 - own], 0, 1) for own in (then, now))
        psi = float(psi_terms(old, new, self.n_then, self.n_now).sum())
        return Share(float(then), float(now), psi, psi > self._chance(2))

    def _chance(self, n_bins: int) -> float:
        # The profile of a long table comes from a sample of its rows.
        return chance_level(n_bins, min(self.n_then, PROFILED_ROWS), self.n_now, self.n_indices)

    def _verdict(self, psi: float, chance: float) -> Verdict:
        if psi <= self.limit and psi < STABLE_BELOW:
            return "stable"
        if psi <= chance:
            return "could be chance"
        return "drifted" if psi > self.limit else "moved"


def findings_of(model: Model, counts: Counts, limit: float, weight_kind: WeightKind | None) -> Findings:
    size = counts.size
    if not size.rows:
        raise RoughcutError("There are no new rows to compare, or none with a weight above zero.")
    are_counts = size.kind(weight_kind) == "counts"
    # Unequal survey weights tell less than as many rows of equal weight would (Kish).
    n_now = size.weight if are_counts else size.weight**2 / size.squares
    judge = _Judge(model.support, n_now, len(counts.columns) + 1, limit)
    bins = {own.name: found for own in model.schema.used if (found := Bins.of_column(own))}
    score_bins = Bins.of_score(model)
    shifts = [judge.shift(own, counts.columns[name] / size.weight) for name, own in bins.items()]
    return Findings(
        model=model,
        n_rows=size.rows,
        n_people=size.weight if are_counts else size.rows,
        limit=limit,
        score=judge.shift(score_bins, counts.score / size.weight) if score_bins else None,
        attributes=tuple(sorted(shifts, key=lambda shift: -shift.psi)),
        rules=tuple(sorted(_rule_shares(model, counts, judge), key=lambda rule: -rule.share.psi)),
        gaps=_gaps(bins, counts, judge),
        unlisted=tuple(sorted(_unlisted(bins, counts, judge, are_counts), key=lambda own: -own.share.psi)),
    )


def _rule_shares(model: Model, counts: Counts, judge: _Judge) -> Iterable[RuleShare]:
    for at, (rule, pieces) in enumerate(zip(model.rules, premises(model), strict=True)):
        share = judge.share(min(rule.support / model.support, 1), counts.rules[at] / counts.size.weight)
        yield RuleShare(at + 1, " ".join(pieces) if rule.conditions else "otherwise", share)


def _gaps(bins: dict[str, Bins], counts: Counts, judge: _Judge) -> dict[str, Share]:
    shares = {
        name: judge.share(bins[name].profile.missing if name in bins else np.nan, weight / counts.size.weight)
        for name, weight in counts.gaps.items()
    }
    with_gaps = [name for name, share in shares.items() if share.then > 0 or share.now > 0]
    with_gaps.sort(key=lambda name: (-np.nan_to_num(shares[name].psi), -shares[name].now))
    return {name: shares[name] for name in with_gaps}


def _unlisted(bins: dict[str, Bins], counts: Counts, judge: _Judge, are_counts: bool) -> Iterable[Unlisted]:
    total = counts.size.weight
    for name, new in counts.new.items():
        if new.rows:
            other, people = bins[name].other, new.weights if are_counts else new.rows
            share = judge.share(bins[name].training_shares()[other], counts.columns[name][other] / total)
            categories = (NewCategory(text, weight / total, people[text]) for text, weight in new.weights.items())
            yield Unlisted(name, share, tuple(categories))
