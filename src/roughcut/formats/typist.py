"""Finding the type of each column of a file, and the form that it is written in, the same way for every format."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array
from roughcut._core.errors import note
from roughcut.formats.options import ReadOptions
from roughcut.formats.parts.decimal_marks import OTHER_MARK, differ_in_decimal_mark
from roughcut.formats.raw import Declared, RawTable
from roughcut.formats.words import typed_words
from roughcut.table import Missing, arrow_cells, dates, numerals
from roughcut.table.form import Form, are_marked, attach_forms, marked_points
from roughcut.table.marks import ALWAYS_MISSING, written_forms
from roughcut.table.spelling import TRUTHS
from roughcut.table.texts import Texts
from roughcut.table.values_in_text import may_be_values, sure_kind, would_merge

_PLAIN_TRUTHS = {"true": True, "false": False}
# A column is of a type if this share of its cells is. The rest are then mistakes, or the column is of words.
_MOST_CELLS = 0.7
_GLANCE_ROWS = 100


@dataclass(frozen=True)
class Cells:
    """The texts of a column that are not missing: their `positions` among the distinct ones, and the `known` texts.

    `required` says that the column's type is declared, so that a text of another type is an error.
    """

    texts: Texts
    positions: Array
    known: pa.Array
    required: bool


class Typist:
    """Types the columns of one file."""

    # Whether spellings are merged, and a stray word among numbers is taken for a mistake.
    tidies = True

    def __init__(
        self, raw: RawTable, options: ReadOptions, declared: Mapping[str, Declared], first_row: int = 0
    ) -> None:
        self._raw, self._options, self._declared = raw, options, declared
        self._complaint = raw.complaint(first_row)
        usual_marks = map(str, Missing) if raw.missing_kinds else () if raw.exact else ALWAYS_MISSING
        self._marks = [*written_forms(options.na), *usual_marks]
        self._mark = options.decimal
        self._file_form = Form(marks=tuple(options.na), lers_marks=raw.missing_kinds)
        self._forms: dict[str, Form] = {}

    def plain_numbers(self, cells: pa.Table) -> list[str]:
        """The columns of this first batch that need nothing but a parser of floats."""
        self._learn_decimal_mark(cells)
        return [name for name in cells.column_names if self._quick_numbers(name, cells[name]) is not None]

    def frame(self, cells: pa.Table) -> pd.DataFrame:
        self._learn_decimal_mark(cells)
        columns = {name: self._column(name, own) for name, own in zip(cells.column_names, cells.columns, strict=True)}
        frame = pd.DataFrame(columns, copy=False)
        attach_forms(frame, self._final_forms(columns))
        return frame

    def _final_forms(self, columns: Mapping[str, Any]) -> dict[str, Form]:
        """Where a file had to settle its decimal mark, each column of numbers keeps one. Elsewhere none needs it."""
        forms = {name: self._forms.get(name, self._file_form) for name in columns}
        unusual = self._mark == "," or any(form.decimal == "," or form.thousands for form in forms.values())
        if not (unusual or self._raw.semicolons):
            return {name: replace(form, decimal=None) if form.decimal else form for name, form in forms.items()}
        # The numbers that a typed file stores have nothing to do with how its text is written.
        mark = (self._options.decimal or ".") if self._raw.exact else self._mark
        for name, values in columns.items():
            if values.dtype.kind in "if" and forms[name].decimal is None:
                forms[name] = replace(forms[name], decimal=mark)
        return forms

    def _remember(self, name: str, **facts: Any) -> None:
        self._forms[name] = replace(self._file_form, **facts)

    def _column(self, name: str, cells: pa.ChunkedArray) -> Any:
        declared = self._declared.get(name)
        if declared is None and _is_categorical(cells):
            values = cells.to_pandas()
            return values.cat.remove_categories([own for own in values.cat.categories if str(own) in self._marks])
        cells = arrow_cells.plain_cells(name, cells)
        if not arrow_cells.is_written(cells):
            own = self._declared_by_type(name, cells)
            if (declared or own).kind == own.kind != "text":
                return self._stored(own.kind, cells)
            if pa.types.is_boolean(cells.type) and declared and declared.kind == "number":
                cells = cells.cast(pa.int8())
            declared, cells = declared or own, pa.chunked_array([arrow_cells.category_texts(cells)])
        if (numbers := self._quick_numbers(name, cells)) is not None:
            if self._mark == "." or self._raw.semicolons:
                self._remember(name, decimal=self._mark)
            return self._without_marked("number", numbers, self._file_form)
        if declared is None and self._raw.exact:
            declared = self._declared_by_text(cells)
        return self._from_texts(Texts.of(name, cells, self._complaint, trim=not self._raw.exact), declared)

    def _declared_by_type(self, name: str, cells: pa.ChunkedArray) -> Declared:
        if pa.types.is_timestamp(cells.type):
            return Declared("date")
        if pa.types.is_boolean(cells.type):
            return Declared("boolean")
        if name not in self._declared and are_long_whole_numbers(cells):
            _note_codes(name)
            return Declared("text")
        return Declared("number")

    def _stored(self, kind: str, cells: pa.ChunkedArray) -> Any:
        """Cells that the file holds typed. They never pass through text."""
        if kind == "number" and not self._raw.exact and cells.type == pa.float64():
            return self._without_marked(kind, cells.to_numpy(), self._file_form)
        values = cells.to_pandas()
        if not (points := marked_points(kind, self._file_form)) or pa.types.is_duration(cells.type):
            return values
        if kind == "date":
            return values.mask(are_marked(dates.seconds(cells.to_numpy()), points))
        return values.mask(are_marked(values.to_numpy(dtype=None if values.dtype != object else float), points))

    def _without_marked(self, kind: str, values: Array, form: Form) -> Array:
        if points := marked_points(kind, form):
            marked = are_marked(values if kind == "number" else dates.seconds(values), points)
            values = np.where(marked, np.nan if kind == "number" else np.datetime64("NaT", "us"), values)
        return numerals.narrowed(values) if kind == "number" else values

    def _declared_by_text(self, cells: pa.ChunkedArray) -> Declared:
        """Programs write dates and amounts as text, also into files that have types for them."""
        if not may_be_values(self._distinct_values(cells[:_GLANCE_ROWS])):
            return Declared("text")
        return Declared(
            sure_kind(self._distinct_values(cells), self._options.decimal, self._mark, self._options.day_first)
        )

    def _distinct_values(self, cells: pa.ChunkedArray) -> pa.Array:
        texts = Texts.of("", cells, self._complaint, trim=False)
        return texts.distinct.filter(~(texts.among(self._marks) | texts.not_values()))

    def _quick_numbers(self, name: str, cells: pa.ChunkedArray) -> Array | None:
        declared = self._declared.get(name)
        if (declared and declared.kind != "number") or self._mark == "," or not arrow_cells.is_text(cells):
            return None
        if self._raw.semicolons and self._mark is None and arrow_cells.holds_any(cells, b"."):
            return None
        numbers = numerals.plain_floats(cells, [*self._marks, "NA"])
        if numbers is None or (self._raw.missing_kinds and np.isnan(numbers).any()):
            return None
        if self._raw.exact and not declared and would_merge(cells, numbers):
            return None
        known = ~np.isnan(numbers)
        return numbers if declared or (known.any() and not numerals.are_codes(cells.filter(known))) else None

    def _from_texts(self, texts: Texts, declared: Declared | None) -> Any:
        marked = texts.among(self._marks)
        values, missing = self._values(texts, marked, declared), marked | texts.not_values()
        if values is None:
            values, spellings = self._words(texts, marked, declared)
            self._remember(texts.name, spellings=spellings)
            missing = marked
        if self._options.missing_kinds or self._raw.missing_kinds:
            kinds = texts.kinds_of_missing(missing, self._raw.missing_kinds)
            if kinds.any():
                return _with_kinds(values, kinds, texts.of_row)
        return values.take(texts.of_row)

    def _values(self, texts: Texts, marked: Array, declared: Declared | None) -> Any:
        """A number, boolean or date for each distinct text, or None if the column is of words."""
        readers = {"number": self._numbers, "boolean": self._booleans, "date": self._dates}
        if declared:
            readers = {kind: reader for kind, reader in readers.items() if kind == declared.kind}
        positions = np.flatnonzero(~(marked | texts.not_values())) if readers else np.arange(0)
        if not (declared or len(positions) or marked.all()):
            return None
        cells = Cells(texts, positions, texts.distinct.take(positions), declared is not None)
        for reader in readers.values():
            if (values := reader(cells)) is not None:
                places = np.full(len(marked), -1)
                places[positions] = np.arange(len(positions))
                return pd.api.extensions.take(values, places, allow_fill=True)
        return None

    def _words(
        self, texts: Texts, missing: Array, declared: Declared | None
    ) -> tuple[Any, tuple[tuple[str, str], ...]]:
        if declared is None and pc.any(pc.equal(texts.distinct.filter(~missing), "NA")).as_py():
            note(f"Read NA in column {texts.name!r} as a category. If it means a missing value, give --na NA.")
        declared = declared or Declared("category")
        levels = tuple(level for level in declared.levels if level not in self._marks)
        merge = declared.kind != "text" and self.tidies and not self._raw.exact
        return typed_words(texts, missing, replace(declared, levels=levels), merge, normalise=not self._raw.exact)

    def _numbers(self, cells: Cells) -> Array | None:
        texts, stored = cells.texts, cells.texts.stored[cells.positions]
        unit = numerals.shared_unit(cells.known.filter(np.isnan(stored)))
        found = numerals.Numerals.of(
            cells.known, stored, unit, self._options.decimal, self._mark or ".", cells.required
        )
        if self._raw.in_parts and self.tidies and differ_in_decimal_mark(cells.known, found.fits):
            texts.refuse(cells.positions[~found.fits], OTHER_MARK)
        if not self._accepts(cells, found.fits, "a number"):
            return None
        if not cells.required and numerals.are_codes(found.bare) and np.isnan(stored).any():
            _note_codes(texts.name)
            return None
        # Only files that part their fields with semicolons are known to part thousands with points.
        doubtful = found.open & (found.holding(",") | self._raw.semicolons)
        if self._mark is None and doubtful.any():
            texts.refuse(cells.positions[doubtful], numerals.OPEN_MARK)
        has_marks, thousands = (found.holding(".") | found.holding(",")).any(), found.thousands()
        decimal = found.mark if has_marks or thousands else self._mark
        self._remember(texts.name, decimal=decimal, thousands=thousands, unit=unit, ledger_signs=found.has_ledger_signs)
        values = self._without_marked("number", found.values(), self._forms[texts.name])
        if unit == "%" and (shares := numerals.could_be_shares(values) & ~found.holding("%")).any():
            texts.refuse(cells.positions[shares], numerals.OPEN_PERCENTAGE)
        return self._checked_numbers(cells, found, values, unit)

    def _checked_numbers(self, cells: Cells, found: numerals.Numerals, values: Array, unit: str) -> Array | None:
        if unit:
            note(f"Read column {cells.texts.name!r} as numbers, without its {unit} sign.")
        if found.has_ledger_signs:
            note(f"In column {cells.texts.name!r}, read brackets around a number, or a dash after it, as a minus sign.")
        return values

    def _booleans(self, cells: Cells) -> Array | None:
        truths = TRUTHS if cells.required else _PLAIN_TRUTHS
        found = np.asarray(pc.index_in(pc.utf8_lower(cells.known), pa.array(truths, cells.known.type)).fill_null(-1))
        return np.array(list(truths.values()))[found] if self._accepts(cells, found >= 0, "true or false") else None

    def _dates(self, cells: Cells) -> Array | None:
        texts, counts = cells.texts, cells.texts.counts[cells.positions]
        if not len(cells.known):
            return np.empty(0, dtype="datetime64[us]")
        if not cells.required and counts[dates.look_like_dates(cells.known)].sum() < _MOST_CELLS * counts.sum():
            return None
        declared = self._declared.get(texts.name)
        if declared and declared.pattern:
            moments = dates.parse(cells.known, declared.pattern)
            found = dates.Dates(declared.pattern, moments, np.zeros(len(moments), dtype=bool))
        else:
            found = dates.Dates.of(cells.known, self._options.day_first)
        self._accepts(replace(cells, required=True), ~np.isnat(found.moments), dates.EXPECTED)
        if found.open.any():
            texts.refuse(cells.positions[found.open], dates.OPEN_ORDER)
        if "%y" in found.pattern:
            note(f"Read the two-digit years in column {texts.name!r} as 1969 to 2068.")
        day_pattern = found.pattern if dates.is_day_pattern(found.pattern) else dates.ISO
        self._remember(texts.name, date=None if day_pattern == dates.ISO else day_pattern)
        return self._without_marked("date", found.moments, self._forms[texts.name])

    def _accepts(self, cells: Cells, fits: Array, expected: str) -> bool:
        """Whether all texts fit. A few that do not, among many that do, are mistakes rather than categories."""
        if fits.all():
            return True
        texts, counts = cells.texts, cells.texts.counts[cells.positions]
        n_fitting, n_strays = counts[fits].sum(), counts[~fits].sum()
        share = n_fitting / counts.sum()
        mistaken = (fits.sum() > 10 and ((~fits).sum() <= 5 or share >= 0.95)) or n_strays <= 2 < n_fitting
        if cells.required or (share >= _MOST_CELLS and mistaken and self.tidies):
            remedy = "Mend it or mark it as missing with --na" + (
                "." if cells.required else ", or set the column's --type."
            )
            texts.refuse(cells.positions[~fits], f"is not {expected}. {remedy}")
        if share >= 0.5:
            stray = cells.known[int(fits.argmin())].as_py()
            note(
                f"Read column {texts.name!r} as categories, as some values, such as {stray!r}, are not {expected}.",
                shareable=f"Read column {texts.name!r} as categories, as some values are not {expected}.",
            )
        return False

    def _learn_decimal_mark(self, cells: pa.Table) -> None:
        """Take the file's decimal mark from the first column that leaves no doubt."""
        for name, column in zip(cells.column_names, cells.columns, strict=True):
            is_meant_as_written = self._raw.exact and name in self._declared
            if self._mark is None and arrow_cells.is_text(column) and not is_meant_as_written:
                self._mark = numerals.shown_mark(column)


def _is_categorical(cells: pa.ChunkedArray) -> bool:
    """Whether the file declares categories. Dates that a program has packed into a dictionary are none."""
    if not pa.types.is_dictionary(cells.type) or not cells.num_chunks:
        return False
    values = cells.chunk(0).dictionary
    return cells.type.ordered or (arrow_cells.is_text(values) and not dates.are_iso(values).all())


def are_long_whole_numbers(cells: pa.ChunkedArray) -> bool:
    whole = pa.types.is_integer(cells.type) or (pa.types.is_decimal(cells.type) and cells.type.scale <= 0)
    return whole and any(abs(end or 0) >= numerals.LARGEST_EXACT for end in pc.min_max(cells).as_py().values())


def _note_codes(name: str) -> None:
    note(f"Read column {name!r} as codes, as numbers would lose leading zeros or digits.")


def _with_kinds(values: Any, kinds: Array, of_row: Array) -> Any:
    """The column with a `Missing` in each cell whose kind is known."""
    objects = np.array(pd.Series(values).astype(object))
    for kind in Missing:
        objects[kinds == kind.code] = kind
    if isinstance(values, pd.Categorical):
        return pd.Categorical(objects[of_row], [*values.categories, *Missing], ordered=True)
    return pd.Series(objects[of_row], dtype=object)
