"""What a user can say about a file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from roughcut._core.errors import RoughcutError, check_choice, unknown_name
from roughcut.table import label_text

TYPES = ("number", "date", "boolean", "category", "text")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keyword arguments of `read_table`, which describes them."""

    format: str | None = None
    header: bool | None = None
    rename_duplicates: bool = False
    sheet: str | int | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    na: Sequence[str] = ()
    missing_kinds: bool = False
    types: Mapping[str, str] = field(default_factory=dict)
    ordered: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    # For predicting, where each row in must give a row out. Not an argument of `read_table`.
    keep_empty_rows: bool = False

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal, (None, ".", ","))
        for name, kind in self.types.items():
            check_choice(f"The type of column {name!r}", kind, TYPES)
        if self.separator is not None and not (len(self.separator) == 1 and self.separator.isascii()):
            raise RoughcutError(f"The separator must be one character, such as ';', not {self.separator!r}.")
        marks = self.na if isinstance(self.na, Iterable) and not isinstance(self.na, str) else (self.na,)
        object.__setattr__(self, "na", tuple(label_text(mark).strip() for mark in marks))


def matching_name(name: str, names: Iterable[str]) -> str | None:
    """The file's own spelling of a column's name: the same, or the only one that differs just in case and padding."""
    known = list(names)
    alike = [name] if name in known else [own for own in known if own.casefold() == name.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def find_column(name: str, names: Iterable[str]) -> str:
    known = list(names)
    found = matching_name(name, known)
    if found is None and all(matching_name(part, known) for part in name.split(",")):
        raise RoughcutError(f"There is no column {name!r}. To name several, repeat the option for each.")
    if found is None:
        raise unknown_name("column", name, known)
    return found


def read_options(reading: Mapping[str, Any] | None, only_frames: bool = False) -> ReadOptions:
    """From the `reading` of a whole job."""
    known = [own.name for own in fields(ReadOptions)]
    for name in (reading or {}).keys() - known:
        raise unknown_name("reading option", name, known)
    if reading and only_frames:
        raise RoughcutError("`reading` says how to read a file. A frame is used as it is, with its own types.")
    return ReadOptions(**(reading or {}))
