"""The last steps of a query for a number, a count or a time: from the total to the prediction, and what follows it."""

from roughcut.rules.exports.sql.combining import bounded_exponential, summed
from roughcut.rules.exports.sql.dialects import case, number
from roughcut.rules.exports.sql.steps import Steps
from roughcut.rules.model.combiners import Sum
from roughcut.rules.model.intervals import Intervals
from roughcut.rules.model.links import Log
from roughcut.rules.model.measured_answers import Extras, curve_of, intervals_of
from roughcut.rules.model.model import exposure_schema


def add_results(steps: Steps, extras: Extras, names: list[str]) -> None:
    """The columns that `result_names` lists, under these names."""
    model, (prediction, *others) = steps.model, names
    assert isinstance(model.combiner, Sum)
    [value] = summed(steps, model.combiner)
    if isinstance(model.combiner.link, Log):
        value = bounded_exponential(steps, value)
    if exposure := exposure_schema(model):
        [rate], amount = others, steps.value(exposure.name)
        steps.add("rate", "For each unit of exposure.", [f"{value} AS {rate}"])
        value = f"CASE WHEN {amount} >= 0 THEN {rate} * {amount} END"
    steps.add("prediction", "What the model predicts.", [f"{value} AS {prediction}"])
    if extras.level is not None:
        ends = _interval_ends(steps, prediction, intervals_of(model), extras.level)
        steps.add("interval", f"It holds {extras.level} of new rows.", _named(ends, others))
    if extras.times:
        hazards = curve_of(model).hazards(extras.times).tolist()
        chances = [bounded_exponential(steps, f"-{prediction} * {number(hazard)}") for hazard in hazards]
        steps.add("survival", "The chance of surviving beyond each time.", _named(chances, others))


def _interval_ends(steps: Steps, prediction: str, intervals: Intervals, level: float) -> list[str]:
    ends, bands = [], [f"{prediction} <= {number(limit)}" for limit in intervals.limits]
    for *errors, last in intervals.errors_at(level):
        error = case(list(zip(bands, map(number, errors), strict=True)), number(last)) if bands else number(last)
        end = f"{prediction} {'*' if intervals.relative else '+'} ({error})"
        floor = None if intervals.floor is None else steps.dialect.as_float(number(intervals.floor))
        ends.append(end if floor is None else steps.dialect.greatest([end, floor]))
    return ends


def _named(values: list[str], names: list[str]) -> list[str]:
    return [f"{value} AS {name}" for value, name in zip(values, names, strict=True)]
