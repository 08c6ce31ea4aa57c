"""The target as a model file holds it, with what only some kinds have: intervals, and a survival curve."""

from dataclasses import asdict
from typing import Annotated

from msgspec import Meta, convert

from roughcut._core.errors import RoughcutError
from roughcut.rules.exports.stored import Count, Part, Score, Share
from roughcut.rules.exports.stored_schema import StoredForm, restored_form, stored_form
from roughcut.rules.model.intervals import Intervals
from roughcut.rules.model.links import Hazard, Identity, Link, Log
from roughcut.rules.model.measured_answers import curve_of
from roughcut.rules.model.model import Model
from roughcut.rules.model.survival_curve import SurvivalCurve
from roughcut.table import Label
from roughcut.table.measured import Counts, Quantity, Survival
from roughcut.table.target import Classes, Target

Sums = tuple[Count, Score, Count]


class _Intervals(Part):
    levels: tuple[Share, ...]
    edges: tuple[Score, ...]
    below: tuple[tuple[Score, ...], ...]
    above: tuple[tuple[Score, ...], ...]
    relative: bool = False
    floor: Score | None = None


class _Classes(Part, tag="classes", tag_field="kind"):
    labels: Annotated[tuple[Label, ...], Meta(min_length=1)]
    counts: tuple[Count, ...]
    name: str | None = None


class _Quantity(Part, tag="number", tag_field="kind"):
    sums: Sums
    name: str | None = None
    relative: bool = False
    intervals: _Intervals | None = None


class _Counts(Part, tag="counts", tag_field="kind"):
    sums: Sums
    name: str | None = None
    exposed: bool = False
    exposure: str | None = None
    form: StoredForm | None = None


class _Survival(Part, tag="survival", tag_field="kind"):
    sums: Sums
    times: tuple[Count, ...]
    surviving: tuple[Share, ...]
    name: str | None = None
    event: str | None = None
    occurred: Label | None = None


StoredTarget = _Classes | _Quantity | _Counts | _Survival


def stored_target(model: Model) -> StoredTarget:
    if isinstance(model.target, Classes):
        return _Classes(model.target.labels, model.tally, model.target.name)
    support, total, exposure = model.tally
    sums = support, total, exposure
    match model.target:
        case Quantity() as own:
            intervals = convert(asdict(model.intervals), _Intervals) if model.intervals else None
            return _Quantity(sums, own.name, own.relative, intervals)
        case Counts() as own:
            return _Counts(sums, own.name, own.exposed, own.exposure, stored_form(own.form))
        case Survival() as own:
            curve = curve_of(model)
            return _Survival(sums, curve.times, curve.surviving, own.name, own.event, own.occurred)
    raise RoughcutError("This kind of target cannot be saved.")


def restored_target(stored: StoredTarget) -> Target:
    match stored:
        case _Classes():
            return Classes(stored.labels, stored.name)
        case _Quantity():
            return Quantity(stored.name, stored.relative)
        case _Counts():
            return Counts(stored.name, stored.exposed, stored.exposure, restored_form(stored.form))
        case _Survival():
            return Survival(stored.name, stored.event, stored.occurred)


def restored_tally(stored: StoredTarget) -> tuple[float, ...]:
    return stored.counts if isinstance(stored, _Classes) else stored.sums


def restored_intervals(stored: StoredTarget) -> Intervals | None:
    if isinstance(stored, _Quantity) and stored.intervals:
        return convert(stored.intervals, Intervals, from_attributes=True)
    return None


def measured_link(stored: StoredTarget) -> Link | None:
    """A measured target has only one possible link. None for classes."""
    match stored:
        case _Classes():
            return None
        case _Quantity(relative=False):
            return Identity()
        case _Survival():
            return Hazard(SurvivalCurve(stored.times, stored.surviving))
        case _:
            return Log()
