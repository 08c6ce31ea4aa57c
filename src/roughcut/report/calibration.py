"""The bands of rows that the report and the plot of calibration both draw."""

import numpy as np
import pandas as pd

from roughcut._core.statistics import wilson_interval
from roughcut.evaluation import Evaluation
from roughcut.evaluation.calibration import lift_table
from roughcut.evaluation.thresholds import Ranking


def calibration_bands(result: Evaluation, most_bands: int = 10) -> pd.DataFrame:
    """The lift table of the positive class, or else of the likeliest, with `actual`'s interval from `low` to `high`."""
    if result.positive is None:
        is_right = result.probabilities.argmax(axis=1) == result.y
        ranking = Ranking(result.probabilities.max(axis=1), is_right, result.weights)
    else:
        ranking = result._ranking(result.classes.index(result.positive))
    bands = lift_table(ranking, result._people, most_bands)
    sizes = bands["rows"] * result._n_people / bands["rows"].sum()
    lows, highs = np.array([wilson_interval(*pair) for pair in zip(bands["actual"], sizes, strict=True)]).T
    return bands.assign(low=lows, high=highs)
