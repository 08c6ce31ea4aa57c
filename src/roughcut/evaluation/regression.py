"""The figures of an evaluation of numbers or counts."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import kl_div

from roughcut._core.arrays import Array
from roughcut._core.errors import check_count
from roughcut._core.statistics import quantile_positions
from roughcut._core.text import counted, figure
from roughcut.evaluation.calibration import linear_slope, poisson_slope, tells_rows_apart
from roughcut.evaluation.evaluation_text import calibration_rows
from roughcut.evaluation.interval import Estimate
from roughcut.evaluation.measured_intervals import estimate_explained
from roughcut.evaluation.measures import Measure, measure_of, text_of
from roughcut.evaluation.metrics import equal_bands, full_bands
from roughcut.evaluation.segment_figures import ROWS, Evidence, Figures, Ranged, Shown
from roughcut.evaluation.validated import Validated
from roughcut.rules.model.intervals import USUAL_LEVEL, Intervals
from roughcut.table.measured import Counts, Measured, Quantity
from roughcut.table.schema import FEWEST_ROWS
from roughcut.table.wild_values import tamed

# Another library's model may predict nothing, or less. It counts as predicting this share of the mean.
_LEAST_SHARE = 1e-6
_ROWS_PER_BAND = 4 * FEWEST_ROWS


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RegressionEvaluation(Validated):
    """How well a model predicted numbers or counts in rows that it had not learned from, as `evaluate` gives it.

    The `score` is R-squared for a number, and the share of Poisson's deviance that is explained for counts. All
    figures pool the folds' rows. ``print`` shows them in words.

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
    target : Quantity or Counts
        What was predicted.
    y : ndarray of shape (n_tested,)
        Records of each tested row's true `amount`, and of its `exposure` or 1.
    predicted : ndarray of shape (n_tested,)
        The predicted numbers, or the expected counts.
    baseline : ndarray of shape (n_tested,)
        What the mean of the training rows predicts, with any wild value drawn in.
    held_intervals : Intervals, default=None
        Those of a model that was scored as it is.
    n_wild_left_out : int, default=0
        In `tame`, the number of rows that it lacks.
    """

    target: Measured
    y: Array
    predicted: Array
    baseline: Array
    held_intervals: Intervals | None = None
    n_wild_left_out: int = 0

    @property
    def measure(self) -> Measure:
        """What the headline `score` is: its `key`, "r2" or "deviance_explained", and its `name`."""
        return measure_of(self.target)

    @property
    def r2(self) -> float:
        """The share of the squared differences from the tested rows' mean, or mean rate, that is explained."""
        return self._explained(self.predicted, _squared_errors).mean

    @property
    def deviance_explained(self) -> float:
        """The same share in the deviance of the model's own loss: squared, gamma or Poisson."""
        is_relative = isinstance(self.target, Quantity) and self.target.relative
        return self._explained(self.predicted, _gamma_deviances).mean if is_relative else self.score

    @property
    def rmse(self) -> float:
        """The root of the mean squared error, in the target's units."""
        return self._error(self.predicted, 2)

    @property
    def mae(self) -> float:
        """The mean absolute error, in the target's units."""
        return self._error(self.predicted, 1)

    @property
    def baseline_rmse(self) -> float:
        """The `rmse` of always predicting the training rows' mean."""
        return self._error(self.baseline, 2)

    @property
    def baseline_mae(self) -> float:
        """Its `mae`."""
        return self._error(self.baseline, 1)

    @cached_property
    def calibration_slope(self) -> float:
        """The slope of the truth on the predictions, in logarithms for counts. Below 1, they are too extreme."""
        amounts, exposures = self.y["amount"], self.y["exposure"]
        if not tells_rows_apart(rates := self.predicted / exposures, self.folds):
            return math.nan
        if isinstance(self.target, Counts):
            return poisson_slope(rates, amounts, exposures, self.weights)
        return linear_slope(self.predicted, amounts, self.weights)

    @property
    def interval_coverage(self) -> float | None:
        """For a model that was scored as it is: the share of the rows that its 90% intervals hold, if it has any."""
        if self.held_intervals is None or USUAL_LEVEL not in self.held_intervals.levels:
            return None
        low, high = self.held_intervals.around(self.predicted, USUAL_LEVEL).T
        return float(np.average((low <= self.y["amount"]) & (self.y["amount"] <= high), weights=self.weights))

    @cached_property
    def tame(self) -> Self:
        """The same without the rows whose target is wild, of which one can be nearly all of the score."""
        rows = tamed(self.y, self.target, self.weights if self._is_counted else np.ones(len(self.y))) == self.y
        if rows.all():
            return self
        names = ("y", "predicted", "baseline", "weights", "folds", "groups", "positions", "heaviness", "people")
        fields = {name: getattr(self, name) for name in names}
        kept: dict[str, Any] = {name: None if own is None else own[rows] for name, own in fields.items()}
        n_wild = int((~rows).sum())
        return replace(
            self,
            design=f"{self.design}, without {counted(n_wild, 'wild value')} of the target",
            segments=self.segments and self.segments.take(rows, self._people),
            n_wild_left_out=self.n_wild_left_out + n_wild,
            **kept,
        )

    @property
    def _shareable(self) -> Self:
        """A wild value could be worked out from any error or mean that counts it."""
        return replace(self.tame, later=self.later.tame) if self.later else self.tame

    def intervals(self) -> Intervals | None:
        """Make intervals for new predictions from these errors.

        Returns
        -------
        Intervals or None
            What a `RuleSet` keeps as its `intervals`. None for counts, and if there are too few rows.
        """
        if not isinstance(self.target, Quantity):
            return None
        tame = self.tame
        return Intervals.of(tame.y["amount"], tame.predicted, tame.weights, self._is_counted, self.target.relative)

    def bands(self, n_bands: int = 10) -> pd.DataFrame:
        """Set the predictions against the truth, in bands of rows from the lowest prediction to the highest.

        Parameters
        ----------
        n_bands : int, default=10
            The most bands. They have about twenty rows or more, and never under five different cases.

        Returns
        -------
        DataFrame
            Each band's `rows`, and its `predicted` and `actual` mean or rate. `low` and `high` hold the middle half of
            its numbers or, for counts, are a 95% interval for its rate. With under five cases, it has no lines.
        """
        check_count("n_bands", n_bands)
        if self._is_handful:
            return pd.DataFrame(columns=["rows", "predicted", "actual", "low", "high"], dtype=float)
        rates = self.predicted / self.y["exposure"]
        n_bands = int(np.clip(self._n_people // _ROWS_PER_BAND, 1, n_bands))
        bands = full_bands(equal_bands(rates, self.weights, n_bands), self._people)
        return pd.DataFrame([self._band(np.flatnonzero(bands == band)) for band in np.unique(bands)])

    def _band(self, rows: Array) -> dict[str, float]:
        amounts, weights = self.y["amount"][rows], self.weights[rows]
        exposure, total = float(self.y["exposure"][rows] @ weights), float(amounts @ weights)
        predicted, actual = float(self.predicted[rows] @ weights) / exposure, total / exposure
        if isinstance(self.target, Counts):
            scatter = (
                (amounts - actual * self.y["exposure"][rows]) ** 2 * weights ** (1 if self._is_counted else 2)
            ).sum()
            low, high = (
                max(actual - 1.96 * math.sqrt(scatter) / exposure, 0),
                actual + 1.96 * math.sqrt(scatter) / exposure,
            )
        else:
            order = np.argsort(amounts)
            low, high = amounts[order[quantile_positions(weights[order], np.array([0.25, 0.75]))]]
        return {"rows": float(weights.sum()), "predicted": predicted, "actual": actual, "low": low, "high": high}

    @cached_property
    def _estimate(self) -> Estimate:
        return self._explained(
            self.predicted, _poisson_deviances if isinstance(self.target, Counts) else _squared_errors
        )

    def _explained(self, predicted: Array, deviances: Any) -> Estimate:
        amounts, exposures = self.y["amount"], self.y["exposure"]
        mean = exposures * (amounts @ self.weights) / (exposures @ self.weights)
        # The mean of a constant differs from it by rounding.
        whole = deviances(amounts, mean) if np.ptp(amounts / exposures) else np.zeros(len(amounts))
        rates = predicted / exposures
        is_undecided = any(
            np.ptp(own := rates[self.folds == at]) <= 1e-12 * abs(own[0]) for at in np.unique(self.folds)
        )
        return estimate_explained(deviances(amounts, predicted), whole, self._tested, is_undecided)

    def _error(self, predicted: Array, power: int) -> float:
        return float(np.average(np.abs(self.y["amount"] - predicted) ** power, weights=self.weights) ** (1 / power))

    def _figures(self) -> dict[str, Any]:
        names = ("fold_scores", "r2", "deviance_explained", "rmse", "mae", "baseline_rmse", "baseline_mae")
        coverage = {} if self.interval_coverage is None else {"interval_coverage": self.interval_coverage}
        return {name: getattr(self, name) for name in (*names, "calibration_slope")} | coverage

    def _segment_figures(self, rows: Array, evidence: Evidence) -> Figures:
        amounts, exposures, predicted = self.y["amount"][rows], self.y["exposure"][rows], self.predicted[rows]

        def average(values: Array) -> Ranged:
            is_rate = isinstance(self.target, Counts) and values.min() >= 0
            return evidence.rate(values, exposures) if is_rate else evidence.mean(values / exposures)

        def error(power: int) -> Ranged:
            errors = np.abs(amounts - predicted) ** power
            mean = evidence.rate(errors, np.ones(len(rows))) if errors.any() else Ranged(0, 0, 0)
            return Ranged(*np.power(mean, 1 / power))

        return {"predicted": average(predicted), "actual": average(amounts), "rmse": error(2), "mae": error(1)}

    def _segment_layout(self) -> tuple[list[list[Shown]], list[str]]:
        means = [ROWS, Shown("predicted", "predicted", figure), Shown("actual", "actual", figure)]
        errors = [Shown("rmse", "RMSE", figure), Shown("mae", "MAE", figure)]
        is_exposed = isinstance(self.target, Counts) and self.target.exposed
        return [means, errors], [
            f"Predicted and actual are {'rates for a unit of exposure' if is_exposed else 'means'}."
        ]

    def _rows(self, details: bool) -> list[list[str]]:
        rival = self.measure.rival
        rows = [
            [
                "RMSE",
                figure(self.rmse),
                f"the root mean squared error; {rival} gives {figure(self.baseline_rmse)}",
            ],
            ["MAE", figure(self.mae), f"the mean absolute error; {rival} gives {figure(self.baseline_mae)}"],
        ]
        if isinstance(self.target, Counts):
            expected, actual = (figure(float(own @ self.weights)) for own in (self.predicted, self.y["amount"]))
            rows[1] = ["expected count", expected, f"in all the tested rows, which had {actual}"]
        elif isinstance(self.target, Quantity) and self.target.relative:
            rows.append(
                ["deviance explained", text_of("share", self.deviance_explained), "of gamma's, in relative errors"]
            )
        if self.interval_coverage is not None:
            rows.append(
                ["intervals hold", f"{self.interval_coverage:.1%}", f"of the rows, and claim {USUAL_LEVEL:.0%}"]
            )
        return [*rows, *calibration_rows(self.calibration_slope, details)]

    def _score_rows(self, name: str) -> list[list[str]]:
        rows = super()._score_rows(name)
        if n_wild := len(self.y) - len(self.tame.y):
            rows.append(
                ["", text_of("share", self.tame.score), f"without {counted(n_wild, 'wild value')} of the target"]
            )
        return rows


def _squared_errors(amounts: Array, predicted: Array) -> Array:
    return (amounts - predicted) ** 2


def _poisson_deviances(amounts: Array, predicted: Array) -> Array:
    return 2 * kl_div(amounts, np.where(predicted > 0, predicted, _LEAST_SHARE * amounts.mean()))


def _gamma_deviances(amounts: Array, predicted: Array) -> Array:
    return 2 * kl_div(1, amounts / np.where(predicted > 0, predicted, _LEAST_SHARE * amounts.mean()))
