"""What a model remembers about a column."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, TypeAlias

import numpy as np

from roughcut._core.text import exact

Kind: TypeAlias = Literal["number", "date", "ordered", "category", "boolean", "ignored"]
Label: TypeAlias = str | int | float | bool

EPOCH = datetime(1970, 1, 1)
# The years 1 to 9999, in seconds since then.
DATE_RANGE = -62135596800, 253402300799
# While rules are learned, this one category stands for all that are too rare to be named. No condition lists it.
UNNAMED = "\0unnamed"


@dataclass(frozen=True)
class Attribute:
    """A column's name and kind. `levels` lists an ordered column's categories from low to high.

    `special` are codes among numbers, such as -7 for "no record", that stand outside the scale: each meets only the
    condition that names it. An attribute with codes is still the same column.
    """

    name: str
    kind: Kind
    levels: tuple[Label, ...] = ()
    special: tuple[float, ...] = field(default=(), compare=False)

    @property
    def on_scale(self) -> bool:
        """Whether values are numbers on a scale: as they are, seconds since 1970 (UTC), or positions in `levels`."""
        return self.kind in ("number", "date", "ordered")

    def value_at(self, point: float) -> Any:
        """A point on the scale in the column's own terms; between two levels, the lower one."""
        if self.kind == "date":
            return EPOCH + timedelta(seconds=point)
        return self.levels[int(point)] if self.kind == "ordered" else float(point)


def plain_label(value: Any) -> Label:
    """A class or category as a value that JSON can hold."""
    if isinstance(value, np.bool_ | np.number | np.str_):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    return value if isinstance(value, str | int | float) else str(value)


def label_text(value: Any) -> str:
    """The text by which classes and categories are matched, so that 1, 1.0 and "1" are one category."""
    return exact(float(value)) if isinstance(value, float | np.floating) else str(value)
