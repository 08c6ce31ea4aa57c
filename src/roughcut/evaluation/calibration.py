"""Whether predictions mean what they say: the slope of the truth on them, and the lift of each tenth of the rows."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from roughcut._core.arrays import Array
from roughcut._core.text import amount, percent
from roughcut.evaluation.metrics import equal_bands, full_bands
from roughcut.evaluation.sections import Section
from roughcut.evaluation.thresholds import Ranking, thresholds_between
from roughcut.rules.grammar import value_text
from roughcut.rules.model.figures import with_equal_decimals
from roughcut.table import Label
from roughcut.table.schema import FEWEST_ROWS

# A probability of 0 or 1 has no log-odds, and counts as this near.
_SUREST = 1e-6
# Scores that agree to this many decimals are tied, as the same rules can add up to them in two ways.
_DECIMALS = 9
_TENTHS = 10
# Enough to show a threshold in full, so that it flags exactly its bands.
_THRESHOLD_DECIMALS = 15
_MOST_STEPS, _CONVERGED = 60, 1e-9

# From a linear predictor, each row's mean and its variance.
Family = Callable[[Array], tuple[Array, Array]]


def tells_rows_apart(scores: Array, folds: Array) -> bool:
    """Whether scores differ within some fold. Otherwise they differ only by the folds' base rates, which is noise."""
    return any(np.ptp(own := scores[folds == fold]) > 1e-12 * np.abs(own).max() for fold in np.unique(folds))


def slope_across(folds: Array, ranking: Ranking) -> float:
    """The `logistic_slope` of the rows of all folds, or NaN if their scores differ only from fold to fold."""
    return logistic_slope(ranking) if tells_rows_apart(ranking.scores, folds) else math.nan


def logistic_slope(ranking: Ranking) -> float:
    """The coefficient of the predicted log-odds in a logistic regression. NaN if they part the classes perfectly."""
    log_odds = logit(np.clip(ranking.scores, _SUREST, 1 - _SUREST))
    hits, others = log_odds[ranking.is_positive], log_odds[~ranking.is_positive]
    if not (len(hits) and len(others)) or hits.min() >= others.max() or hits.max() <= others.min():
        return math.nan

    def binomial(linear: Array) -> tuple[Array, Array]:
        chances = expit(linear)
        return chances, chances * (1 - chances)

    start = logit(np.average(ranking.is_positive, weights=ranking.weights))
    return _slope(log_odds, ranking.is_positive, ranking.weights, binomial, start)


def poisson_slope(rates: Array, amounts: Array, exposures: Array, weights: Array) -> float:
    """The coefficient of the logarithm of the predicted rate in a Poisson regression."""
    if rates.min() <= 0 or not amounts.any():
        return math.nan

    def poisson(linear: Array) -> tuple[Array, Array]:
        expected = exposures * np.exp(linear)
        return expected, expected

    return _slope(np.log(rates), amounts, weights, poisson, math.log((amounts @ weights) / (exposures @ weights)))


def linear_slope(predicted: Array, amounts: Array, weights: Array) -> float:
    """The slope of the least-squares line of the true numbers on the predicted ones."""
    centred = predicted - np.average(predicted, weights=weights)
    return float((weights * centred) @ amounts / ((weights * centred) @ centred))


def _slope(x: Array, y: Array, weights: Array, family: Family, intercept: float) -> float:
    """Newton's method from a flat line, in steps short enough not to overshoot. NaN if it does not settle."""
    x = x - np.average(x, weights=weights)
    spread = math.sqrt(np.average(x**2, weights=weights))
    design, coefficients = np.stack([np.ones(len(x)), x / spread]), np.array([intercept, 0.0])
    for _ in range(_MOST_STEPS):
        means, variances = family(coefficients @ design)
        step = np.linalg.lstsq((design * weights * variances) @ design.T, design @ (weights * (y - means)))[0]
        size = float(np.abs(step).max())
        if size < _CONVERGED:
            return float(coefficients[1] / spread)
        coefficients += step / max(1.0, size)
    return math.nan


def lift_table(ranking: Ranking, people: Array, most_bands: int = _TENTHS) -> pd.DataFrame:
    """See `Evaluation.lift`. `people` says how many different cases each row stands for."""
    scores, weights = ranking.scores.round(_DECIMALS), ranking.weights
    n_bands = int(np.clip(round(people.sum(), 6) // FEWEST_ROWS, 1, most_bands))
    bands = full_bands(equal_bands(-scores, weights, n_bands), people)
    sizes, hits = np.bincount(bands, weights), np.bincount(bands, weights * ranking.is_positive)
    ends = pd.Series(ranking.scores).groupby(bands).agg(["min", "max"])
    n_positive = hits.sum() or np.nan
    table = {
        "threshold": np.append(thresholds_between(ends["max"].to_numpy()[1:], ends["min"].to_numpy()[:-1]), 0.0),
        "rows": sizes,
        "predicted": np.bincount(bands, weights * ranking.scores) / sizes,
        "actual": hits / sizes,
        "lift": hits / sizes / (n_positive / sizes.sum()),
        "flagged": np.cumsum(sizes) / sizes.sum(),
        "found": np.cumsum(hits) / n_positive,
    }
    return pd.DataFrame(table, pd.RangeIndex(1, len(sizes) + 1, name="band"))


def lift_section(lift: pd.DataFrame, positive: Label, size_heading: str) -> Section:
    rows = [["probability from", size_heading, "predicted", "actual", "lift", "rows so far", "found so far"]]
    thresholds = with_equal_decimals(lift["threshold"].tolist(), most=_THRESHOLD_DECIMALS)
    for threshold, band in zip(thresholds, lift.to_dict("records"), strict=True):
        times = "-" if math.isnan(band["lift"]) else f"{band['lift']:.2f}"
        rates, so_far = (band["predicted"], band["actual"]), (band["flagged"], band["found"])
        rows.append([threshold, amount(band["rows"]), *map(percent, rates), times, *map(percent, so_far)])
    is_even = len(lift) == _TENTHS and np.ptp(lift["rows"].to_numpy()) <= max(1, lift["rows"].mean() / _TENTHS)
    remarks = [] if is_even else ["The bands are not exact tenths: rows with equal scores stay in one band."]
    title = f"Lift by tenths, from the rows likeliest to be of class {value_text(positive)}:"
    return Section(title=title, rows=rows, left=(), remarks=remarks)
