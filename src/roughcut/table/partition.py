"""The division of one column into a few parts: the step from typed values to integer codes."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, unknown_name
from roughcut.table.attribute import UNNAMED, Attribute, Label
from roughcut.table.column import Column, conform_column, positions_in

# Up to this many cuts, and beyond this many values, a comparison per cut is faster than a binary search per value.
_FEW_CUTS, _FEW_VALUES = 96, 2000


@dataclass(frozen=True, eq=False)
class Partition:
    """Intervals `low < x <= high` between rising `cuts`, or `groups` of categories.

    Parts are numbered from 0. A missing value or unknown category has the code `n_parts`.
    """

    attribute: Attribute
    cuts: Array = field(default_factory=lambda: np.empty(0))
    groups: tuple[tuple[Label, ...], ...] = ()

    @classmethod
    def by_category(cls, column: Column) -> Self:
        """A part for each category that occurs."""
        present = np.flatnonzero(np.bincount(column.values + 1)[1:])
        return cls(column.attribute, groups=tuple((column.levels[code],) for code in present))

    @classmethod
    def given(cls, column: Column, cuts: Any) -> Self:
        """A user's cuts in the column's own terms: numbers, dates, the last level of each range, or category groups."""
        attribute = column.attribute
        items = as_list(cuts)
        if not attribute.on_scale:
            return cls(attribute, groups=_given_groups(column, items))
        try:
            points = conform_column(attribute, pd.Series(items, dtype=object)).floats()
        except RoughcutError:
            points = np.array([np.nan])
        if not np.isfinite(points).all():
            expected = {"number": "finite numbers", "date": "dates"}.get(attribute.kind, "some of its levels")
            raise RoughcutError(f"The cuts of column {attribute.name!r} must be {expected}, not {cuts!r}.")
        if attribute.kind == "ordered":
            points = points[points < len(attribute.levels) - 1] + 0.5
        return cls(attribute, np.unique(points))

    @property
    def n_parts(self) -> int:
        return len(self.cuts) + 1 if self.attribute.on_scale else max(1, len(self.groups))

    def codes(self, column: Column) -> Array:
        if self.attribute.on_scale:
            return self.codes_of_numbers(column.floats())
        parts = [part for part, group in enumerate(self.groups) for _ in group]
        members = [label for group in self.groups for label in group]
        lookup = np.array([*parts, self.n_parts], dtype=np.min_scalar_type(self.n_parts))
        return np.asarray(lookup[positions_in(members, column.levels)][column.values])

    def codes_of_numbers(self, values: Array) -> Array:
        dtype = np.min_scalar_type(self.n_parts)
        if len(self.cuts) <= _FEW_CUTS and len(values) > _FEW_VALUES:
            codes = np.zeros(len(values), dtype=dtype)
            for cut in self.cuts:
                codes += (values > cut).view(np.uint8)
        else:
            codes = np.searchsorted(self.cuts, values).astype(dtype)
        codes[np.isnan(values)] = self.n_parts
        return codes

    def describe(self) -> list[Any]:
        """The cuts in the terms that `given` takes."""
        if self.attribute.on_scale:
            return [self.attribute.value_at(cut) for cut in self.cuts]
        groups = [[label for label in group if label != UNNAMED] for group in self.groups]
        return [group for group in groups if group] if len(groups) > 1 else []


def as_list(given: Any) -> list[Any]:
    return list(given) if pd.api.types.is_list_like(given) else [given]


def _given_groups(column: Column, items: list[Any]) -> tuple[tuple[Label, ...], ...]:
    """The user's groups, and one more for the categories that they leave out."""
    groups, taken = [], set[int]()
    for item in items:
        labels = as_list(item)
        codes = positions_in(column.levels, labels)[:-1].tolist()
        if codes and max(codes) < 0 and len(items) == 1:
            raise unknown_name(f"category of {column.name!r} called", labels[0], column.levels)
        # A category may be absent from these rows, as from one fold of the table.
        present = {code for code in codes if code >= 0}
        if present & taken:
            raise RoughcutError(f"The groups of column {column.name!r} overlap. Put each category in one group.")
        taken |= present
        groups.append(tuple(column.levels[code] for code in sorted(present)))
    groups.append(tuple(level for code, level in enumerate(column.levels) if code not in taken))
    return tuple(group for group in groups if group)
