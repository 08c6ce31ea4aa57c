"""The public functions of the Python export, for a number, a count or a time."""

from roughcut.rules.model.combiners import Sum
from roughcut.rules.model.intervals import USUAL_LEVEL
from roughcut.rules.model.links import LARGEST_EXPONENT, Log
from roughcut.rules.model.measured_answers import curve_of
from roughcut.rules.model.model import Model
from roughcut.table.measured import Counts, Survival

_PREDICT = '''
def predict(row):
    """The predicted {what}."""
    return {value}
'''
_COUNTS = '''
def predict(row, exposure=None):
    """The expected count. Without an exposure, here or in the row, it is the rate for one unit."""
    if exposure is None:
        exposure = _read(row, EXPOSURE).popitem()[1] if any(name in row for name in EXPOSURE) else 1.0
    if exposure < 0:
        raise ValueError("An exposure cannot be negative.")
    return exposure * {value}
'''
_INTERPOLATION = """
def _interpolated(point, points, values):
    for at in range(1, len(points)):
        if point < points[at]:
            share = (point - points[at - 1]) / (points[at] - points[at - 1])
            return values[at - 1] + share * (values[at] - values[at - 1])
    return values[-1]
"""
_INTERVAL = '''
def predict_interval(row, level={usual}):
    """The lower and the upper end of the range that holds this share of new rows."""
    from statistics import NormalDist

    levels, limits = {levels!r}, {limits!r}
    below, above = {below!r}, {above!r}
    if not levels[0] <= level <= levels[-1]:
        raise ValueError(f"The level must be from {{levels[0]}} to {{levels[-1]}}.")
    wanted, *known = (NormalDist().inv_cdf((1 + own) / 2) for own in (level, *levels))
    prediction = predict(row)
    band = sum(prediction > limit for limit in limits)
    errors = [_interpolated(wanted, known, own[band]) for own in (below, above)]
    return tuple({end} for error in errors)
'''
_SURVIVAL = '''
def predict_survival(row, times):
    """The chance of surviving beyond each of the times. After the last known one, it stays as it is there."""
    known, hazards = {known!r}, {hazards!r}
    if min(times, default=0) < 0:
        raise ValueError("A time cannot be negative.")
    risk = predict(row)
    return [math.exp(-risk * _interpolated(time, known, hazards)) for time in times]
'''


def functions(model: Model, combiner: Sum) -> str:
    """They call `_apply_rules`, which gives the total."""
    value = "_apply_rules(row)"
    if isinstance(combiner.link, Log):
        value = f"math.exp(max(-{LARGEST_EXPONENT}, min({value}, {LARGEST_EXPONENT})))"
    if isinstance(model.target, Counts):
        return _COUNTS.format(value=value)
    if isinstance(model.target, Survival):
        known, hazards = curve_of(model).knots
        survival = _SURVIVAL.format(known=known, hazards=hazards)
        return "\n".join([_PREDICT.format(what="risk, where 1 is average", value=value), survival, _INTERPOLATION])
    predict, own = _PREDICT.format(what="number", value=value), model.intervals
    if own is None:
        return predict
    end = f"prediction {'*' if own.relative else '+'} error"
    end = end if own.floor is None else f"max({end}, {own.floor!r})"
    interval = _INTERVAL.format(
        usual=USUAL_LEVEL, levels=own.levels, limits=own.limits, below=own.below, above=own.above, end=end
    )
    return "\n".join([predict, interval, _INTERPOLATION])
