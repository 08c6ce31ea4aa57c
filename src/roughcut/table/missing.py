"""The kinds of missing value, after Grzymala-Busse."""

from enum import Enum


class Missing(Enum):
    """A missing cell of a known kind. NaN and None are missing too, of no stated kind."""

    LOST = "?"
    DO_NOT_CARE = "*"
    ATTRIBUTE_CONCEPT = "-"

    def __str__(self) -> str:
        return self.value

    @property
    def code(self) -> int:
        """The number that stands for this kind in `Column.marks`, where 0 is any other cell."""
        return list(Missing).index(self) + 1
