"""One segment's figures with their 95% intervals, and all segments' as text."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from roughcut._core.arrays import Array
from roughcut._core.statistics import wilson_interval
from roughcut._core.text import amount, counted
from roughcut.evaluation.interval import Estimate, Tested, influence_variance
from roughcut.evaluation.sections import Section
from roughcut.evaluation.segments import Segments
from roughcut.table.weights import effective_size

_MOST_SHOWN = 60


class Ranged(NamedTuple):
    """A figure with its 95% interval."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def of(cls, estimate: Estimate) -> "Ranged":
        return cls(estimate.mean, *estimate.interval)


Figures = Mapping[str, Ranged | float]


@dataclass(frozen=True)
class Evidence:
    """What some rows are worth. Those that share one of the `groups` are one observation."""

    weights: Array
    groups: Array | None
    is_counted: bool

    def take(self, rows: Array) -> "Evidence":
        groups = None if self.groups is None else pd.factorize(self.groups[rows])[0]
        return Evidence(self.weights[rows], groups, self.is_counted)

    def tested_in(self, folds: Array, refitted: bool) -> Tested:
        return Tested(weights=self.weights, folds=folds, groups=self.groups, counted=self.is_counted, refitted=refitted)

    @property
    def size(self) -> float:
        """The number of independent rows that are as precise, if no groups tie them together."""
        return float(self.weights.sum() if self.is_counted else effective_size(self.weights))

    def share(self, happened: Array, among: Array | None = None) -> Ranged:
        """With Wilson's interval, for as many rows as the weights and the groups leave."""
        if among is not None:
            return self.take(among).share(happened[among]) if among.any() else Ranged()
        share, variance = self._ratio(happened, np.ones(len(happened)))
        size = self.size
        if self.groups is not None:
            is_telling = variance > 1e-18 and self._n_observations > 1
            size = min(size, share * (1 - share) / variance if is_telling else self._n_observations)
        return Ranged(share, *wilson_interval(share, size))

    def mean(self, values: Array) -> Ranged:
        """With Student's interval."""
        mean, variance = self._ratio(values, np.ones(len(values)))
        reach = self._reach(variance)
        return Ranged(mean, mean - reach, mean + reach)

    def rate(self, amounts: Array, exposures: Array) -> Ranged:
        """Of amounts that are not negative, with an interval on the scale of logarithms."""
        if not exposures.any():
            return Ranged()
        rate, variance = self._ratio(amounts, exposures)
        if rate == 0:  # Poisson's bound, where nothing was counted.
            return Ranged(0.0, 0.0, -math.log(0.025) / (np.average(exposures, weights=self.weights) * self.size))
        factor = math.exp(min(self._reach(variance) / rate, 50))
        return Ranged(rate, rate / factor, rate * factor)

    @property
    def _n_observations(self) -> float:
        return self.size if self.groups is None else len(np.unique(self.groups))

    def _ratio(self, amounts: Array, exposures: Array) -> tuple[float, float]:
        """The ratio of the two weighted sums, and its variance."""
        total = float((self.weights * exposures).sum())
        ratio = float((self.weights * amounts).sum()) / total
        influence = self.weights * (amounts - ratio * exposures) / total
        return ratio, influence_variance(influence, self.weights, self.groups, self.is_counted)

    def _reach(self, variance: float) -> float:
        n = self._n_observations
        if n <= 1:
            return math.nan
        # The variance of groups has been widened for their number already.
        return float(stdtrit(n - 1 if self.groups is None else math.inf, 0.975)) * math.sqrt(variance * n / (n - 1))


def segment_frame(segments: Segments, figures: Sequence[Figures]) -> pd.DataFrame:
    """A line for each segment. A figure's interval is in the columns with `_low` and `_high` after its name."""
    lines = []
    for own in figures:
        line: dict[str, float] = {}
        for name, value in own.items():
            is_ranged = isinstance(value, Ranged)
            line |= dict(zip((name, f"{name}_low", f"{name}_high"), np.atleast_1d(value), strict=is_ranged))
        lines.append(line)
    return pd.DataFrame(lines, pd.Index(segments.labels, name=segments.name))


class Shown(NamedTuple):
    """A column of the text."""

    key: str
    heading: str
    text: Callable[[float], str]
    with_interval: bool = True

    def cell(self, line: Mapping[str, float]) -> str:
        if math.isnan(line[self.key]):
            return "-"
        if not self.with_interval or math.isnan(line[f"{self.key}_low"]):
            return self.text(line[self.key])
        value, low, high = (self.text(line[self.key + end]) for end in ("", "_low", "_high"))
        return f"{value} ({low.removesuffix('%')} to {high.removesuffix('%')})"


ROWS = Shown("rows", "rows", amount, with_interval=False)


def segment_sections(
    segments: Segments, frame: pd.DataFrame, tables: Sequence[Sequence[Shown]], meanings: Sequence[str]
) -> Iterator[Section]:
    """Several narrow `tables` of the same segments, as one would not fit a terminal."""
    remarks = [*meanings, *segments.remarks]
    if len(frame) > _MOST_SHOWN:
        remarks.append(f"These are the largest of {counted(len(frame), 'group')}. --json and by_group have them all.")
        frame = frame.nlargest(_MOST_SHOWN, "rows")
    for at, columns in enumerate(tables):
        rows = [[segments.name, *(column.heading for column in columns)]]
        rows += [[str(label), *(own.cell(dict(line)) for own in columns)] for label, line in frame.iterrows()]
        title = "" if at else f"By {segments.name}, with 95% intervals:"
        yield Section(title=title, rows=rows, remarks=remarks if at == len(tables) - 1 else ())
