"""The values that each column may be changed to."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import exact
from roughcut.rules.model.condition import Condition, within
from roughcut.rules.model.model import Model
from roughcut.table import Column, Label, label_text
from roughcut.table.schema import ColumnSchema

# Fewer rows than this say too little about which values occur.
TELLING_ROWS = 100
# Along a slope, the values of about so many stretches are kept.
_SLOPE_STRETCHES = 1000
_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Choices:
    """A column's `points` on its scale, rising, or the positions of its `labels`, the commonest first.

    A change as large as `spread` has a size of 1.
    """

    own: ColumnSchema
    points: Array
    labels: tuple[Label, ...] = ()
    spread: float = 1.0


class Occurring:
    """Gathers, from any number of rows, the numbers and dates that lie nearest to the model's cuts.

    A column of a few values, which the model lists, needs no rows. Of any other, where the rows are few, or have no
    value between two cuts, a round value beside each cut stands in. With `only`,
    none does, and the categories too must be in the rows.
    """

    def __init__(self, model: Model, fixed: Collection[str], only: bool = False) -> None:
        self._model, self._only, self._n_rows = model, only, 0
        self._columns = [own for own in model.schema.used if own.name not in fixed]
        self._points = {own.name: np.zeros(0) for own in self._columns}
        self._labels: dict[str, set[str]] = {own.name: set() for own in self._columns}
        self._in_single_precision: set[str] = set()
        self._decimals = {own.name: self._decimals_of(own) for own in self._columns if own.kind == "number"}

    def add(self, columns: Mapping[str, Column], n_rows: int) -> None:
        """The columns have been read by the model's schema, with no gap filled."""
        self._n_rows += n_rows
        for own in self._columns:
            column = columns[own.name]
            if column.values.dtype == np.float32:
                self._in_single_precision.add(own.name)
            if own.attribute.on_scale:
                values = np.union1d(self._points[own.name], _on_the_scale(own, column.floats()))
                self._points[own.name] = values if own.kind == "ordered" else self._ends_of_stretches(own, values)
            else:
                self._labels[own.name] |= {label_text(column.levels[at]) for at in np.unique(column.values) if at >= 0}

    def choices(self) -> list[Choices]:
        found = (self._on_a_scale(own) if own.attribute.on_scale else self._categories(own) for own in self._columns)
        return [own for own in found if len(own.points)]

    def _conditions(self, own: ColumnSchema, supported: bool = False) -> list[Condition]:
        rules = [rule for rule in self._model.rules if rule.support > 0 or not supported]
        return [condition for rule in rules for condition in rule.conditions if condition.name == own.name]

    def _cuts(self, own: ColumnSchema, supported: bool = False) -> Array:
        ends = {end for condition in self._conditions(own, supported) for end in (condition.low, condition.high)}
        return np.array(sorted(end for end in ends if end is not None and end not in own.attribute.special))

    def _along_slopes(self, own: ColumnSchema) -> Array:
        slopes = [rule.slope for rule in self._model.rules if rule.slope and rule.slope.name == own.name]
        return np.ravel([np.linspace(slope.low, slope.high, _SLOPE_STRETCHES + 1) for slope in slopes])

    def _ends_of_stretches(self, own: ColumnSchema, values: Array) -> Array:
        stretches = _stretches(np.union1d(self._cuts(own), self._along_slopes(own)), values)
        return values[(np.diff(stretches, prepend=-1) != 0) | (np.diff(stretches, append=-1) != 0)]

    def _decimals_of(self, own: ColumnSchema) -> int:
        edges = own.profile.edges if own.profile else ()
        shown = max(map(_decimals, [*edges, float(own.typical or 0)]))
        # An edge halfway between two whole numbers says more than a cut, which may have been written by hand.
        is_whole = not shown and any(edge % 1 for edge in edges)
        return 0 if is_whole else max([shown, *map(_decimals, self._cuts(own))])

    def _rounded(self, own: ColumnSchema, points: Array, rounding: np.ufunc, steps: int = 0) -> Array:
        """In whole days, or to as many decimals as the model's own figures show the column to have."""
        if own.kind == "date":
            unit = 1 if own.typical and float(own.typical) % (_DAY // 2) else _DAY
            return (rounding(points / unit) + steps) * unit
        scale = 10.0 ** self._decimals[own.name]
        return (rounding(np.round(points * scale, 6)) + steps) / scale

    def _on_a_scale(self, own: ColumnSchema) -> Choices:
        seen = self._points[own.name]
        if own.kind == "ordered":
            levels = np.arange(len(own.attribute.levels), dtype=np.float64)
            shares = np.array(own.profile.shares if own.profile else ())
            known = levels[shares > 0] if len(shares) == len(levels) else levels
            return Choices(own, seen if self._only else known, spread=max(len(levels) - 1, 1))
        if not self._only and own.profile and own.profile.values:
            precision = np.float32 if own.name in self._in_single_precision else np.float64
            seen = np.array(own.profile.values, dtype=precision).astype(np.float64)
        elif not self._only:
            seen = self._with_stand_ins(own, seen if self._n_rows >= TELLING_ROWS else seen[:0])
        edges = own.profile.edges if own.profile else self._cuts(own).tolist()
        spread = edges[-1] - edges[0] if len(edges) > 1 else np.ptp(seen) if len(seen) else 0
        return Choices(own, seen, spread=float(spread) or 1.0)

    def _with_stand_ins(self, own: ColumnSchema, seen: Array) -> Array:
        """Wherever no value was seen: between two cuts, or towards the end of a slope."""
        stand_ins, conditions, along = self._stand_ins(own), self._conditions(own), self._along_slopes(own)
        filled = set(_bands(conditions, seen))
        is_needed = np.array([band not in filled for band in _bands(conditions, stand_ins)], dtype=bool)
        if len(seen) and len(along):
            on_a_slope = (stand_ins >= along.min()) & (stand_ins <= along.max())
            is_needed |= on_a_slope & ((stand_ins < seen[0]) | (stand_ins > seen[-1]))
        return np.union1d(seen, stand_ins[is_needed])

    def _stand_ins(self, own: ColumnSchema) -> Array:
        """The round values next to each cut on both its sides, and along each slope. Learned cuts lie among values."""
        points = [self._rounded(own, self._along_slopes(own), np.floor)]
        for condition in set(self._conditions(own, supported=True)):
            if condition.low is not None and condition.low == condition.high:
                points.append(np.array([condition.low]))
                continue
            for end, is_lower in ((condition.low, not condition.low_closed), (condition.high, condition.high_closed)):
                if end is not None:
                    rounding, sides = (np.floor, (0, 1)) if is_lower else (np.ceil, (-1, 0))
                    points += [self._rounded(own, np.array([end]), rounding, steps) for steps in sides]
        # These serve a column whose rules ask only for gaps, special codes or single values.
        landmarks = [*(own.profile.edges if own.profile else ()), *([] if own.typical is None else [own.typical])]
        points.append(self._rounded(own, np.array(landmarks, dtype=np.float64), np.floor))
        found = np.concatenate(points)
        if own.name in self._in_single_precision:
            # Such a column would round a new value, perhaps across its cut.
            stored = found.astype(np.float32)
            across = np.nextafter(stored, np.where(stored < found, np.inf, -np.inf).astype(np.float32))
            found = np.concatenate([stored, across[stored != found]], dtype=np.float64)
        return _on_the_scale(own, found)

    def _categories(self, own: ColumnSchema) -> Choices:
        labels = list(own.categories)
        if own.profile and len(own.profile.shares) == len(labels):
            labels = [labels[at] for at in np.argsort(-np.array(own.profile.shares), kind="stable")]
        labels += [label for condition in self._conditions(own, supported=True) for label in condition.values or ()]
        by_text = {label_text(label): label for label in ((False, True) if own.kind == "boolean" else labels)}
        kept = tuple(label for text, label in by_text.items() if text in self._labels[own.name] or not self._only)
        return Choices(own, np.arange(len(kept), dtype=np.float64), kept)


def _on_the_scale(own: ColumnSchema, values: Array) -> Array:
    return np.unique(values[np.isfinite(values) & ~np.isin(values, [*own.attribute.special, *own.marked_points])])


def _stretches(cuts: Array, values: Array) -> Array:
    """A number for each gap between the cuts, and for each cut itself."""
    return np.searchsorted(cuts, values, "left") + np.searchsorted(cuts, values, "right")


def _bands(conditions: list[Condition], values: Array) -> list[bytes]:
    """The same for values that meet the same conditions."""
    return [met.tobytes() for met in np.array([within(condition, values) for condition in conditions]).T]


def _decimals(figure: float) -> int:
    """A last 5 is taken to lie halfway between two values."""
    _, digits, exponent = Decimal(exact(float(f"{figure:.12g}"))).normalize().as_tuple()
    return max(-int(exponent) - (digits[-1] == 5), 0)
