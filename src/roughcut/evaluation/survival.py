"""The figures of an evaluation of the time until an event."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import check_count
from roughcut._core.text import amount, exact, percent
from roughcut.evaluation.interval import Estimate
from roughcut.evaluation.measured_intervals import estimate_concordance
from roughcut.evaluation.measures import CONCORDANCE, Measure, text_of
from roughcut.evaluation.metrics import equal_bands, full_bands, kaplan_meier
from roughcut.evaluation.sections import Section
from roughcut.evaluation.segment_figures import ROWS, Evidence, Figures, Ranged, Shown
from roughcut.evaluation.validated import Validated
from roughcut.rules.model.survival_curve import SurvivalCurve
from roughcut.table.gaps import short_decimals
from roughcut.table.schema import FEWEST_ROWS

_ROWS_PER_GROUP = 4 * FEWEST_ROWS
# Curves are given at even steps, which show no case's own time.
_STEPS = 24
_GROUP_NAMES = {1: ["all"], 2: ["low", "high"], 3: ["low", "middle", "high"]}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SurvivalEvaluation(Validated):
    """How well a model ranked the risks of rows that it had not learned from, as `evaluate` gives it.

    The `score` is Harrell's C, as a mean over the folds. ``print`` shows it with the survival of three risk groups.

    Parameters
    ----------
    weights, folds, groups, weight_kind, design, validation, reasons, later : object
        How the model was validated, as in `Evaluation`.
    n_rules, n_conditions, coverage, seconds, fold_rules : object
        What each fold learned, as in `Evaluation`.
    positions, segments : object
        Each tested row's position in `X`, and its group under `by=`.
    heaviness, people : object
        As in `Evaluation`.
    y : ndarray of shape (n_tested,)
        Records of each tested row's event, as an `amount` of 1 or 0, and of its time, as its `exposure`.
    predicted : ndarray of shape (n_tested,)
        The predicted risks.
    baselines : tuple of SurvivalCurve, default=()
        Each fold's chances of surviving at a risk of 1, for our rule learners.
    """

    y: Array
    predicted: Array
    baselines: tuple[SurvivalCurve, ...] = ()

    @property
    def measure(self) -> Measure:
        """What the headline `score` is: its `key`, "concordance", and its `name`."""
        return CONCORDANCE

    @property
    def concordance(self) -> float:
        """Harrell's C: of two cases, how often the one with the earlier event has the higher risk."""
        return self.score

    @property
    def gini(self) -> float:
        """Somers' D, which is twice Harrell's C, less 1."""
        return 2 * self.score - 1

    def curves(self, n_groups: int = 3, times: Any = None) -> pd.DataFrame:
        """Give the Kaplan-Meier curve of each group of rows, from the lowest predicted risks to the highest.

        Parameters
        ----------
        n_groups : int, default=3
            The most groups. They are about equally large, and each has at least about twenty rows.
        times : array-like, default=None
            By default, even steps through the time that the rows were followed.

        Returns
        -------
        DataFrame
            A line for each time and a column for each group, with the share that is still without the event. It is
            NaN where fewer than five of the group were followed that long.
        """
        times = np.linspace(0, self._last_time, _STEPS + 1) if times is None else np.asarray(times, dtype=np.float64)
        fewest = FEWEST_ROWS * round(self.weights.sum() / self._n_people, 9)
        curves = {
            name: kaplan_meier(self.y[rows], self.weights[rows], times, fewest)
            for name, rows in self._groups(n_groups).items()
        }
        return pd.DataFrame(curves, pd.Index(times, name="time"))

    def _groups(self, n_groups: int) -> dict[str, Array]:
        check_count("n_groups", n_groups)
        n_groups, bands = int(np.clip(self._n_people // _ROWS_PER_GROUP, 1, n_groups)), np.empty(len(self.y), int)
        for fold in np.unique(self.folds):  # Each fold's risks are on a scale of their own.
            rows = self.folds == fold
            bands[rows] = equal_bands(self.predicted[rows], self.weights[rows], n_groups)
        bands = full_bands(bands, self._people)
        present = np.unique(bands)
        names = _GROUP_NAMES.get(len(present)) or [f"group {at + 1}" for at in range(len(present))]
        return {name: bands == band for name, band in zip(names, present, strict=True)}

    @property
    def _last_time(self) -> float:
        """A round time, shortly before nearly all rows have ended."""
        own = np.quantile(self.y["exposure"], [0.95], weights=self.weights, method="inverted_cdf")
        return float(short_decimals(0.95 * own, own)[0])

    @cached_property
    def _estimate(self) -> Estimate:
        return estimate_concordance(self.y, self.predicted, self._tested)

    def _figures(self) -> dict[str, Any]:
        return {"fold_scores": self.fold_scores, "events": float(self.y["amount"] @ self.weights), "gini": self.gini}

    def _segment_figures(self, rows: Array, evidence: Evidence) -> Figures:
        y, folds = self.y[rows], pd.factorize(self.folds[rows])[0]
        tested = evidence.tested_in(folds, self._is_refitted)
        figures: dict[str, Ranged | float] = {
            "events": float(y["amount"] @ self._cases[rows]),
            "concordance": Ranged.of(estimate_concordance(y, self.predicted[rows], tested)),
        }
        if self.baselines:
            figures["actual_to_expected"] = evidence.rate(*self._actual_and_expected[:, rows])
        return figures

    @cached_property
    def _actual_and_expected(self) -> Array:
        """Each row's event, and its predicted hazard summed over its time. Both stop where the model's curve ends."""
        events = np.empty((2, len(self.y)))
        for fold, curve in enumerate(self.baselines):
            rows = self.folds == fold
            times = self.y["exposure"][rows]
            events[0, rows] = self.y["amount"][rows] * (times <= curve.times[-1])
            events[1, rows] = self.predicted[rows] * curve.hazards(times)
        return events

    def _segment_layout(self) -> tuple[list[list[Shown]], list[str]]:
        events = Shown("events", "events", amount, with_interval=False)
        columns = [ROWS, events, Shown("concordance", CONCORDANCE.name, partial(text_of, "concordance"))]
        if not self.baselines:
            return [columns], []
        ratio = Shown("actual_to_expected", "actual / expected", "{:.2f}".format)
        return [[*columns, ratio]], ["Above 1, a group had more events than the model expected in its time."]

    def _rows(self, details: bool) -> list[list[str]]:
        gini = [["Gini", text_of("gini", self.gini), "Somers' D: twice C, less 1"]] if details else []
        return [["", "0.500", "is what the same risk for all gives"], *gini]

    @property
    def _table_times(self) -> list[float]:
        """Round times near those by which a quarter, half and most of the events have come."""
        ended = self.y["exposure"][self.y["amount"] > 0]
        near = np.quantile(ended, (0.25, 0.5, 0.85)) if len(ended) else np.array([self._last_time])
        return list(np.unique(short_decimals(near * 0.8, np.nextafter(near * 1.2, np.inf))).tolist())

    def _more_sections(self, details: bool) -> Iterator[Section]:
        if not details or self._is_handful:
            return
        times = self._table_times
        curves, rows = (
            self.curves(3, times),
            [["predicted risk", self._size_heading, "events", *(f"at {exact(at)}" for at in times)]],
        )
        for name, group in self._groups(3).items():
            sizes = self.weights[group].sum(), self.y["amount"][group] @ self.weights[group]
            rows.append([name, *map(amount, sizes), *map(percent, curves[name])])
        yield Section(title="The share of the tested rows still without the event (Kaplan-Meier):", rows=rows)
