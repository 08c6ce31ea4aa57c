"""The values that each column may be changed to."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import exact
from roughcut.rules.model.condition import Condition
from roughcut.rules.model.model import Model
from roughcut.rules.model.slope import Slope
from roughcut.table import Column, Label, label_text
from roughcut.table.schema import ColumnSchema

# Along a slope, the values of about so many stretches are kept.
_SLOPE_STRETCHES = 1000
# A round value is a multiple of the largest power of ten that fits so many times into the column's spread.
_LEAST_STEPS = 30
_DAY = 86_400
_DATE_STEPS = (_DAY, 3600, 60, 1)


@dataclass(frozen=True, eq=False)
class Choices:
    """A column's `points` on its scale, rising, or the positions of its `labels`, the commonest first.

    A change as large as `spread` has a size of 1.
    """

    own: ColumnSchema
    points: Array
    labels: tuple[Label, ...] = ()
    spread: float = 1.0


def choices_of(model: Model, fixed: Collection[str] = (), rows: Mapping[str, Column] | None = None) -> list[Choices]:
    """From the model alone. Of the `rows` that are to change, only the precision of their columns counts."""
    found = []
    for own in (own for own in model.schema.used if own.name not in fixed):
        if not own.attribute.on_scale:
            found.append(_of_labels(own, _labels(model, own)))
            continue
        is_single = rows is not None and rows[own.name].values.dtype == np.float32
        found.append(_of_points(model, own, _known_points(model, own, is_single)))
    return [own for own in found if len(own.points)]


def choices_among(model: Model, fixed: Collection[str], rows: Mapping[str, Column]) -> list[Choices]:
    """Only values of these rows, which have been read by the model's schema, with no gap filled."""
    found = []
    for own in (own for own in model.schema.used if own.name not in fixed):
        column = rows[own.name]
        if not own.attribute.on_scale:
            texts = {label_text(column.levels[at]) for at in np.unique(column.values) if at >= 0}
            found.append(_of_labels(own, [label for label in _labels(model, own) if label_text(label) in texts]))
            continue
        values = _on_the_scale(own, column.floats())
        if own.kind != "ordered":
            stretches = _stretches(np.union1d(_cuts(model, own), _along_slopes(model, own)), values)
            values = values[(np.diff(stretches, prepend=-1) != 0) | (np.diff(stretches, append=-1) != 0)]
        found.append(_of_points(model, own, values))
    return [own for own in found if len(own.points)]


def _of_labels(own: ColumnSchema, labels: list[Label]) -> Choices:
    return Choices(own, np.arange(len(labels), dtype=np.float64), tuple(labels))


def _of_points(model: Model, own: ColumnSchema, points: Array) -> Choices:
    if own.kind == "ordered":
        return Choices(own, points, spread=max(len(own.attribute.levels) - 1, 1))
    return Choices(own, points, spread=_spread(model, own) or (float(np.ptp(points)) if len(points) else 0) or 1.0)


def _spread(model: Model, own: ColumnSchema) -> float:
    edges = own.profile.edges if own.profile else _cuts(model, own).tolist()
    return float(edges[-1] - edges[0]) if edges else 0.0


def _conditions(model: Model, own: ColumnSchema, supported: bool = False) -> list[Condition]:
    rules = [rule for rule in model.rules if rule.support > 0 or not supported]
    return list(dict.fromkeys(each for rule in rules for each in rule.conditions if each.name == own.name))


def _cuts(model: Model, own: ColumnSchema, supported: bool = False) -> Array:
    ends = {end for condition in _conditions(model, own, supported) for end in (condition.low, condition.high)}
    return np.array(sorted(end for end in ends if end is not None and end not in own.attribute.special))


def _slopes(model: Model, own: ColumnSchema) -> list[Slope]:
    return [rule.slope for rule in model.rules if rule.slope and rule.slope.name == own.name]


def _along_slopes(model: Model, own: ColumnSchema) -> Array:
    return np.ravel([np.linspace(slope.low, slope.high, _SLOPE_STRETCHES + 1) for slope in _slopes(model, own)])


def _labels(model: Model, own: ColumnSchema) -> list[Label]:
    labels = list(own.categories)
    if own.profile and len(own.profile.shares) == len(labels):
        labels = [labels[at] for at in np.argsort(-np.array(own.profile.shares), kind="stable")]
    labels += [label for condition in _conditions(model, own, supported=True) for label in condition.values or ()]
    return list({label_text(label): label for label in ((False, True) if own.kind == "boolean" else labels)}.values())


def _known_points(model: Model, own: ColumnSchema, is_single: bool) -> Array:
    if own.kind == "ordered":
        levels = np.arange(len(own.attribute.levels), dtype=np.float64)
        shares = np.array(own.profile.shares if own.profile else ())
        return levels[shares > 0] if len(shares) == len(levels) else levels
    if own.profile and own.profile.values:
        return np.array(own.profile.values, dtype=np.float32 if is_single else np.float64).astype(np.float64)
    found = _round_values(model, own)
    if is_single:
        # Such a column would round a new value, perhaps across its cut.
        stored = found.astype(np.float32)
        across = np.nextafter(stored, np.where(stored < found, np.inf, -np.inf).astype(np.float32))
        found = np.concatenate([stored, across[stored != found]], dtype=np.float64)
    return _on_the_scale(own, found)


def _round_values(model: Model, own: ColumnSchema) -> Array:
    """On both sides of each cut, and along each slope. A finer step serves only where the coarser ones have no value.

    Learned cuts, the ends of slopes and the profile's edges all lie among the training values, and so does whatever
    lies between them. Beyond them, only the very next value past a cut is sure to.
    """
    conditions, steps, along = _conditions(model, own), _steps(model, own), _along_slopes(model, own)
    landmarks = np.array([*(own.profile.edges if own.profile else ()), *([] if own.typical is None else [own.typical])])
    learned = _cuts(model, own, supported=True)
    known = np.concatenate([landmarks, learned, along])
    if not len(known):
        return known
    # A cut is a point, and whether that itself belongs to the lower side.
    cuts = {(each.low, not each.low_closed) for each in conditions if each.low is not None}
    cuts |= {(each.high, each.high_closed) for each in conditions if each.high is not None}
    cuts = {cut for cut in cuts if cut[0] not in own.attribute.special}

    def bands(values: Array) -> Array:
        return sum((values > point if is_lower else values >= point for point, is_lower in cuts), np.zeros(len(values)))

    # A slope has its full effect only at its end, which a coarse step may miss.
    found = _multiples(np.array([slope.high for slope in _slopes(model, own)]), steps[-1], np.floor)
    chosen = np.zeros(0)
    for step in steps:
        values = np.concatenate([_multiples(np.append(along, landmarks), step, np.floor), _beside(cuts, step)])
        values = values[(values >= known.min()) & (values <= known.max())]
        if step == steps[-1] or own.kind == "date":
            values = np.append(values, _beside({cut for cut in cuts if cut[0] in learned}, step))
        values = _on_the_scale(own, values)
        chosen = np.append(chosen, values[~np.isin(bands(values), bands(chosen))])
    named = [each.low for each in conditions if each.low == each.high and each.low in learned]
    return np.concatenate([found, chosen, np.array(named, dtype=np.float64)])


def _steps(model: Model, own: ColumnSchema) -> list[float]:
    """From the coarsest on, down to as many decimals as the model's own figures show the column to have."""
    coarsest = _spread(model, own) / _LEAST_STEPS
    if own.kind == "date":
        is_in_days = not float(own.typical or 0) % (_DAY // 2) and not (_cuts(model, own) % (_DAY // 2)).any()
        return [_DAY] if is_in_days else [step for step in _DATE_STEPS if step <= max(coarsest * 10, 1)]
    edges = own.profile.edges if own.profile else ()
    shown = max(map(_decimals, [*edges, float(own.typical or 0)]))
    # An edge halfway between two whole numbers says more than a cut, which may have been written by hand.
    is_whole = not shown and any(edge % 1 for edge in edges)
    finest = 0 if is_whole else -max([shown, *map(_decimals, _cuts(model, own))])
    first = max(math.floor(math.log10(coarsest)), finest) if 0 < coarsest < math.inf else finest
    return [10.0**power for power in range(first, finest - 1, -1)]


def _beside(cuts: set[tuple[float, bool]], step: float) -> Array:
    """The multiples of the step next to each cut, on both its sides."""
    lower, upper = (np.array([point for point, is_lower in cuts if is_lower == side]) for side in (True, False))
    sides = [_multiples(lower, step, np.floor, more) for more in (0, 1)]
    return np.concatenate([*sides, *(_multiples(upper, step, np.ceil, more) for more in (-1, 0))])


def _multiples(points: Array, step: float, rounding: np.ufunc, more: int = 0) -> Array:
    counts = rounding(np.round(points / step, 6)) + more
    return np.asarray(counts * step if step >= 1 else counts / np.round(1 / step))


def _on_the_scale(own: ColumnSchema, values: Array) -> Array:
    return np.unique(values[np.isfinite(values) & ~np.isin(values, [*own.attribute.special, *own.marked_points])])


def _stretches(cuts: Array, values: Array) -> Array:
    """A number for each gap between the cuts, and for each cut itself."""
    return np.searchsorted(cuts, values, "left") + np.searchsorted(cuts, values, "right")


def _decimals(figure: float) -> int:
    """A last 5 is taken to lie halfway between two values."""
    _, digits, exponent = Decimal(exact(float(f"{figure:.12g}"))).normalize().as_tuple()
    return max(-int(exponent) - (digits[-1] == 5), 0)
