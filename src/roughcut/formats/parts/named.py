"""The roles of a table's columns, where they are given by name as the table is not in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import pandas as pd

from roughcut._core.errors import RoughcutError
from roughcut.formats.options import find_column
from roughcut.formats.raw import Declared
from roughcut.formats.reading import TableFile


class Training(NamedTuple):
    """What a learner's `fit` takes."""

    X: Any
    y: Any
    sample_weight: Any = None
    groups: Any = None
    exposure: Any = None


@dataclass(frozen=True, kw_only=True)
class Named:
    """The columns that say something about each row. The `time` and the column to report `by` may be predictors too."""

    target: str
    event: str | None = None
    exposure: str | None = None
    weight: str | None = None
    groups: tuple[str, ...] = ()
    time: str | None = None
    by: str | None = None

    @classmethod
    def of(cls, given: Training, names: Sequence[str], time: Any = None, by: Any = None) -> Self:
        """From arguments that hold names in the place of values."""

        def found(what: str, own: Any, most: int = 1) -> list[str]:
            listed = [] if own is None else list(own) if isinstance(own, list | tuple) else [own]
            if len(listed) > most or not all(isinstance(name, str) for name in listed):
                raise RoughcutError(f"With a table that is not in memory, give {what} as the name of its column.")
            return [find_column(name, names) for name in listed]

        def one(what: str, own: Any) -> str | None:
            return next(iter(found(what, own)), None)

        if not (outcome := found("y", given.y, 2)):
            raise RoughcutError("With a table that is not in memory, give y as the name of its column.")
        return cls(
            target=outcome[0],
            event=outcome[1] if outcome[1:] else None,
            exposure=one("exposure", given.exposure),
            weight=one("sample_weight", given.sample_weight),
            groups=tuple(found("groups", given.groups, len(names))),
            time=one("time", time),
            by=one("by", by),
        )

    @property
    def stratum(self) -> str:
        """The column whose rare values a sample should favour."""
        return self.event or self.target

    @property
    def describing_rows(self) -> list[str]:
        return [name for name in (self.target, self.event, self.exposure, self.weight, *self.groups) if name]

    def expected_in(self, file: TableFile) -> TableFile:
        """The file, which now reads groups as categories, and weights and exposures as numbers."""
        file.expect({name: Declared("category") for name in self.groups})
        file.expect({name: Declared("number") for name in (self.weight, self.exposure) if name})
        return file

    def training(self, X: Any, frame: pd.DataFrame) -> Training:
        """With the values of these columns in the frame."""
        weights, exposure = (frame[name] if name else None for name in (self.weight, self.exposure))
        y = frame[[self.target, self.event]] if self.event else frame[self.target]
        return Training(X, y, weights, frame[list(self.groups)] if self.groups else None, exposure)
