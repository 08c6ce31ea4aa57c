"""What a model of a measured target gives beyond its prediction, and the checks of what callers ask of it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, note
from roughcut._core.text import exact
from roughcut.rules.model.combiners import Sum
from roughcut.rules.model.intervals import Intervals
from roughcut.rules.model.links import Hazard
from roughcut.rules.model.model import Model, exposure_schema
from roughcut.rules.model.survival_curve import SurvivalCurve
from roughcut.table import label_text
from roughcut.table.measured import Counts, Quantity, Survival, exposure_column, read_exposures
from roughcut.table.measured_reading import read_numbers
from roughcut.table.reader import read_rows
from roughcut.table.schema import Schema
from roughcut.table.table import column_names
from roughcut.table.target import Classes


@dataclass(frozen=True)
class Extras:
    """The columns that follow a prediction in a file or a query: an interval at a `level`, or chances at `times`."""

    level: float | None = None
    times: tuple[float, ...] = ()

    @classmethod
    def of(cls, model: Model, level: float | None, times: Any) -> Self:
        if level is not None:
            intervals_of(model).errors_at(level)
        if times is None and not isinstance(model.target, Survival):
            return cls(level)
        curve = curve_of(model)
        return cls(
            level, tuple(dict.fromkeys(curve.usual_times if times is None else read_times(curve, times).tolist()))
        )


def result_names(model: Model, extras: Extras) -> list[str]:
    """What a file or a query gives for each row."""
    if isinstance(model.target, Classes):
        return ["prediction", *(f"probability_{label_text(label)}" for label in model.target.labels)]
    names = [
        "prediction",
        *["rate"] * bool(exposure_schema(model)),
        *["prediction_low", "prediction_high"] * (extras.level is not None),
    ]
    return names + [f"survival_{exact(time)}" for time in extras.times]


def result_columns(model: Model, predictions: Array, exposures: Array | None, extras: Extras) -> list[Array]:
    """Those that `result_names` lists for a measured target. `predictions` are for one unit of exposure."""
    columns = [predictions if exposures is None else predictions * exposures]
    columns += [predictions] if exposure_schema(model) else []
    columns += [] if extras.level is None else list(intervals_of(model).around(predictions, extras.level).T)
    return columns + (list(curve_of(model).chances(predictions, np.array(extras.times)).T) if extras.times else [])


def exposures(model: Model, X: Any, given: Any, n_rows: int) -> Array | None:
    """Those `given`, or else those in the table, if it has any."""
    if given is not None:
        if not isinstance(model.target, Counts):
            raise RoughcutError(f"An exposure is for counts, but this model predicts {model.target.kind}.")
        return read_exposures(exposure_column(given, n_rows))
    own = exposure_schema(model)
    if own is None or own.name not in column_names(X):
        return None
    return read_exposures(pd.Series(read_rows(Schema((own,)), X).columns[0].floats(), name=own.name))


def intervals_of(model: Model) -> Intervals:
    if not isinstance(model.target, Quantity):
        raise RoughcutError(f"Intervals are for a number, but this model predicts {model.target.kind}.")
    if model.intervals is None:
        raise RoughcutError(
            "This model has no intervals, as it was not tested on enough other rows. Fit it with cross-validation "
            "(for WeightedRuleRegressor, with intervals=True)."
        )
    return model.intervals


def curve_of(model: Model) -> SurvivalCurve:
    if isinstance(model.combiner, Sum) and isinstance(model.combiner.link, Hazard):
        return model.combiner.link.curve
    raise RoughcutError(f"A chance of surviving needs a time to an event, but this model predicts {model.target.kind}.")


def read_times(curve: SurvivalCurve, times: Any) -> Array:
    try:
        found = read_numbers(pd.Series(times).infer_objects(), "time")
    except (TypeError, ValueError):
        found = np.array([np.nan])
    if not (np.isfinite(found) & (found >= 0)).all():
        raise RoughcutError(f"The times must be a list of numbers of at least 0, not {times!r}.")
    if (found > curve.times[-1]).any():
        note(
            f"Too few training rows were followed beyond {exact(curve.times[-1])}. A later time gets the chance of "
            "surviving that long, which is too high."
        )
    return found
