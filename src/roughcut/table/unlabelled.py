"""The one note on rows that are left out for lack of an outcome."""

from dataclasses import dataclass
from typing import Self

from roughcut._core.arrays import Array
from roughcut._core.errors import note
from roughcut._core.text import counted
from roughcut.table.measured import Counts, Survival
from roughcut.table.target import Target


def value_for(name: str | None) -> str:
    return f"a value for {name!r}" if name else "a value for the target"


def outcome_of(target: Target) -> str:
    """What a row needs, which may take two columns."""
    has_two_columns = isinstance(target, Survival) or (isinstance(target, Counts) and target.exposed)
    return target.unknown if has_two_columns else value_for(target.name)


@dataclass(frozen=True)
class Unlabelled:
    """How many rows have no outcome, and the place of the `first`, from 0."""

    n_rows: int = 0
    first: int | None = None

    @classmethod
    def at(cls, places: Array) -> Self:
        return cls(len(places), int(places.min()) if len(places) else None)

    def __add__(self, other: Self) -> Self:
        firsts = [own.first for own in (self, other) if own.first is not None]
        return type(self)(self.n_rows + other.n_rows, min(firsts, default=None))

    def note(self, lacking: str) -> None:
        if self.first is not None:
            where = f"{'the first is ' * (self.n_rows > 1)}row {self.first + 1}"
            left_out = f"Left out {counted(self.n_rows, 'row')} without {lacking}"
            note(f"{left_out} ({where}).", shareable=f"{left_out}.")
