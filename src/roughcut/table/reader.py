"""Reading new rows by a model's schema. Frames, arrays and the batches of a file all come this way."""

import datetime
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, listing, note
from roughcut.table import arrow_cells, dates, numerals
from roughcut.table.attribute import Label, label_text
from roughcut.table.column import Column, conform_column, factorize_labels, ignored_column, positions_in, without_marks
from roughcut.table.form import Form, are_marked, attached_forms
from roughcut.table.marks import ALWAYS_MISSING, MISSING_AMONG_VALUES, PADDING
from roughcut.table.missing import Missing
from roughcut.table.schema import ColumnSchema, Schema
from roughcut.table.spelling import TRUTHS, likeness
from roughcut.table.table import Table, matched_cells
from roughcut.table.texts import Complaint, Texts

_MEND = "Mend it or mark it as missing with --na."
# Shares are a hundredth of the percentages. This is well on the side of percentages.
_NEARER_PERCENTAGES = 4


def _in_a_frame(name: str, row: int, cell: str, fault: str) -> RoughcutError:
    fault = fault.replace(" with --na", "")
    return RoughcutError(f"In column {name!r}, row {row + 1} holds {cell[:60]!r}, which {fault}")


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What is known of where the cells come from. The default is a frame.

    `decimal`, `day_first` and `marks` are the user's options. `exact` says that text is meant as written, as it is not
    in CSV. `forms` are those of a frame that `read_table` has read already.
    """

    decimal: str | None = None
    day_first: bool | None = None
    marks: tuple[str, ...] = ()
    semicolons: bool = False
    lers_marks: bool = False
    exact: bool = True
    forms: Mapping[str, Form] = field(default_factory=dict)


def read_rows(schema: Schema, data: Any, look: Callable[[Table], object] | None = None) -> Table:
    """Any frame or array as the rules take it. Columns that no rule uses are not read, and need not be there.

    `look` is called with the rows before anything in them is filled.
    """
    columns, n_rows = read_columns(schema, data)
    if look:
        look(completed(schema, columns, n_rows, may_have_gaps=False))
    return completed(schema, columns, n_rows, may_have_gaps=not _is_full_matrix(data, schema))


def read_columns(schema: Schema, data: Any) -> tuple[dict[str, Column], int]:
    """The used columns of any frame or array, in which gaps are still gaps; and the number of rows."""
    if isinstance(data, Table):
        given = {column.name: column for column in data}
        if any(own.name not in given or given[own.name].attribute != own.attribute for own in schema.used):
            raise RoughcutError("This table's columns are not those that the model was fitted on.")
        return {own.name: respelled(own, given[own.name]) for own in schema.used}, data.n_rows
    cells, n_rows = matched_cells(data, schema.attributes, schema.named, [own.name for own in schema.used])
    return Reader(schema, Origin(forms=attached_forms(data))).columns(cells), n_rows


def _is_full_matrix(data: Any, schema: Schema) -> bool:
    """One pass over an array of floats is several times as fast as a pass over each of its columns."""
    if type(data) is not np.ndarray or data.dtype.kind != "f" or not data.size:
        return False
    are_plain = all(own.kind == "number" and not (own.marked_points or own.unlearned_codes) for own in schema.used)
    return are_plain and not np.isnan(data.min())


def completed(schema: Schema, columns: Mapping[str, Column], n_rows: int, may_have_gaps: bool = True) -> Table:
    """The table of these columns, with each gap as the typical value where the schema says so."""
    if may_have_gaps:
        columns = {own.name: filled_column(own, columns[own.name]) for own in schema.used}
    whole = (columns[own.name] if own.used else ignored_column(own.name, n_rows) for own in schema)
    return Table(tuple(whole), n_rows, schema.named)


def typical_row(schema: Schema, instead: Mapping[str, Label | None] | None = None) -> Table:
    """One row of typical values, or of those given `instead`, in the same terms."""
    columns = {}
    for own in schema.used:
        value = (instead or {}).get(own.name, own.typical)
        if own.attribute.on_scale:
            columns[own.name] = Column(own.attribute, np.array([np.nan if value is None else float(value)]))
        else:
            levels = () if value is None else (value,)
            columns[own.name] = Column(own.attribute, np.array([len(levels) - 1]), levels)
    return completed(schema, columns, 1)


def filled_column(own: ColumnSchema, column: Column) -> Column:
    if own.unlearned_codes and own.typical is not None:
        values = column.floats()
        column = replace(column, values=np.where(np.isin(values, own.unlearned_codes), own.typical, values))
    if not own.fills_gaps or own.typical is None or not (gaps := column.missing).any():
        return column
    if own.attribute.on_scale:
        return replace(column, values=np.where(gaps, own.typical, column.floats()), marks=None)
    levels = column.levels if positions_in(column.levels, [own.typical])[0] >= 0 else (*column.levels, own.typical)
    values = np.where(gaps, positions_in(levels, [own.typical])[0], column.values)
    return replace(column, values=values, levels=levels, marks=None)


def respelled(own: ColumnSchema, column: Column) -> Column:
    """A column of categories with each in the schema's spelling, and the marks among them as gaps."""
    if own.kind != "category" or not own.learned or all(label_text(level) in own.labels for level in column.levels):
        return column
    return _categories(own, column, [own.category_of(label_text(level)) for level in column.levels])


def _categories(own: ColumnSchema, column: Column, meanings: list[str | None]) -> Column:
    texts = list(dict.fromkeys(text for text in meanings if text is not None))
    position = {text: at for at, text in enumerate(texts)}
    codes = np.array([*(-1 if text is None else position[text] for text in meanings), -1], dtype=np.int32)
    return replace(column, values=codes[column.values], levels=tuple(own.labels.get(text, text) for text in texts))


class Reader:
    """Types the used columns of one frame, or of one file batch by batch. Gaps stay gaps.

    The model's number and date forms settle what a file leaves open. A file that shows another form is read by that.
    """

    def __init__(self, schema: Schema, origin: Origin) -> None:
        self._origin = origin
        self._complaint: Complaint = _in_a_frame
        self._columns = {own.name: self._with_file_marks(own) for own in schema}
        self._shown_mark: str | None = None
        self._contradicts_model = False
        self._shows_other_day_order = False
        # Once a cell could have been read two ways, the rest of its column must keep to the way that was taken.
        self._settled: dict[str, str] = {}

    def columns(self, cells: Mapping[str, Any], complaint: Complaint = _in_a_frame) -> dict[str, Column]:
        """`cells` are series, NumPy arrays or Arrow arrays. Those of unused columns only help to find the form."""
        self._complaint = complaint
        written = {name: _as_written(name, own) for name, own in cells.items() if self._may_be_text(name, own)}
        texts = {name: own for name, own in written.items() if arrow_cells.is_text(own)}
        self._look_for_decimal_mark(texts)
        self._look_for_day_order(texts)
        used = [self._columns[name] for name in cells if self._columns[name].used]
        return {own.name: self._column(own, cells[own.name], written.get(own.name)) for own in used}

    def _with_file_marks(self, own: ColumnSchema) -> ColumnSchema:
        origin, form = self._origin, own.form
        if not own.used or not (origin.marks or origin.lers_marks):
            return own
        marks = (*form.marks, *origin.marks)
        return replace(own, form=replace(form, marks=marks, lers_marks=form.lers_marks or origin.lers_marks))

    def _may_be_text(self, name: str, cells: Any) -> bool:
        own = self._columns[name]
        return (own.kind == "number" or (own.kind == "date" and bool(own.used or own.form.date))) and _holds_text(cells)

    def _column(self, own: ColumnSchema, cells: Any, written: pa.ChunkedArray | None) -> Column:
        if own.kind not in ("number", "date"):
            return self._words(own, cells)
        cell_marks = None if isinstance(cells, pa.ChunkedArray) or written is None else without_marks(cells)[1]
        column = self._stored(own, cells) if written is None else self._written(own, written)
        if cell_marks is not None:
            column = replace(column, marks=cell_marks if column.marks is None else np.maximum(cell_marks, column.marks))
        if own.marked_points and (marked := are_marked(column.values, own.marked_points)).any():
            return replace(column, values=np.where(marked, np.nan, column.floats()))
        return column

    def _stored(self, own: ColumnSchema, cells: Any) -> Column:
        """Cells that come typed."""
        if isinstance(cells, pa.ChunkedArray):
            cells = arrow_cells.plain_cells(own.name, cells)
            is_plain = own.kind == "number" and (pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))
            cells = cells.to_numpy() if is_plain else cells.to_pandas()
        if own.kind == "date" and own.form.date and _is_all_digits(own.form.date) and cells.dtype.kind in "iuf":
            return self._written(own, pa.chunked_array([arrow_cells.as_text(cells)]))  # A day such as 20240131.
        column = conform_column(own.attribute, cells)
        already_read = self._origin.forms.get(own.name)
        if own.form.unit == "%" and not (already_read and already_read.unit == "%"):
            unmarked = np.where(are_marked(column.values, own.marked_points), np.nan, column.floats())
            self._refuse_any(own, column.values, _possible_shares(own, unmarked), numerals.OPEN_PERCENTAGE)
        # One number in the thousands shows that the column was read rightly.
        if own.form.misreading and not ((already_read and already_read.decimal) or (abs(column.values) >= 1000).any()):
            fault = "looks misread: in fit, a point in this column parted thousands. Give the column as text."
            suspects = own.form.misreading.suspects(column.floats()) & ~are_marked(column.values, own.marked_points)
            self._refuse_any(own, column.values, suspects, fault)
        if own.kind == "date" and "%y" in (own.form.date or ""):
            fault = "looks misread: in fit, this column had years of two digits. Give the column as text."
            self._refuse_any(own, column.values, column.values < dates.FIRST_CENTURY_END, fault)
        return column

    def _refuse_any(self, own: ColumnSchema, values: Array, wrong: Array, fault: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            raise self._complaint(own.name, row, label_text(own.attribute.value_at(float(values[row]))), fault)

    def _written(self, own: ColumnSchema, cells: pa.ChunkedArray) -> Column:
        if own.kind == "number" and (plain := self._plain_numbers(own, cells)) is not None:
            return Column(own.attribute, plain)
        texts = Texts.of(own.name, cells, self._complaint)
        missing = texts.not_values() | texts.among(own.own_marks)
        known, values = np.flatnonzero(~missing), np.full(len(missing), np.nan)
        if len(known):
            values[known] = self._numbers(own, texts, known) if own.kind == "number" else self._dates(own, texts, known)
        kinds = texts.kinds_of_missing(missing, own.form.lers_marks)
        return Column(own.attribute, values[texts.of_row], marks=kinds[texts.of_row] if kinds.any() else None)

    def _plain_numbers(self, own: ColumnSchema, cells: pa.ChunkedArray) -> Array | None:
        """The quick way, for text that needs nothing but a parser of floats."""
        mark = self._origin.decimal or self._settled.get(own.name) or own.form.decimal or self._shown_mark
        points_are_open = self._contradicts_model or (self._origin.semicolons and mark is None)
        if (
            mark == ","
            or own.form.unit == "%"
            or own.form.lers_marks
            or points_are_open
            or not arrow_cells.is_text(cells)
        ):
            return None
        return numerals.plain_floats(cells, [*ALWAYS_MISSING, "NA", *own.own_marks])

    def _look_for_decimal_mark(self, columns: Mapping[str, pa.ChunkedArray]) -> None:
        numbers = {name: cells for name, cells in columns.items() if self._columns[name].kind == "number"}
        matters = self._origin.semicolons or any(
            self._columns[name].form.decimal or arrow_cells.holds_any(cells, b",") for name, cells in numbers.items()
        )
        for name, cells in numbers.items() if matters and not self._origin.decimal else ():
            shown = numerals.shown_mark(cells)
            self._shown_mark = self._shown_mark or shown
            self._contradicts_model |= None not in (shown, own := self._columns[name].form.decimal) and shown != own

    def _look_for_day_order(self, columns: Mapping[str, pa.ChunkedArray]) -> None:
        if self._origin.day_first is None:
            patterns = ((cells, self._columns[name].form.date) for name, cells in columns.items())
            self._shows_other_day_order |= any(dates.contradicts(cells, pattern) for cells, pattern in patterns)

    def _numbers(self, own: ColumnSchema, texts: Texts, known: Array) -> Array:
        written = texts.distinct.take(known)
        unit = own.form.unit or numerals.shared_unit(written)
        if unit == "%" and own.form.unit != "%" and own.learned:
            texts.refuse(known, "is a percentage, but in fit this column held plain numbers. Write it as they were.")
        usual = own.form.decimal or self._shown_mark
        stated = self._origin.decimal or self._settled.get(own.name)
        found = numerals.Numerals.of(written, texts.stored[known], unit, stated, usual or ".", own.form.ledger_signs)
        if not found.fits.all():
            texts.refuse(known[~found.fits], f"is not a number. {_MEND}")
        if usual is None or (self._contradicts_model and own.form.decimal):
            # Only files that part their fields with semicolons are known to part thousands with points.
            doubtful = found.open & (found.holding(",") | self._origin.semicolons | self._contradicts_model)
            if doubtful.any():
                texts.refuse(known[doubtful], numerals.OPEN_MARK)
        if (found.holding(".") | found.holding(",")).any():
            self._settled[own.name] = found.mark
        values = found.values()
        if own.form.unit == "%" and (shares := _possible_shares(own, values) & ~found.holding("%")).any():
            texts.refuse(known[shares], numerals.OPEN_PERCENTAGE)
        return values

    def _dates(self, own: ColumnSchema, texts: Texts, known: Array) -> Array:
        written = texts.distinct.take(known)
        if own.name in self._settled:
            moments = dates.parse(written, self._settled[own.name])
        else:
            order_is_open = self._shows_other_day_order and dates.puts_day_first(own.form.date or "") is not None
            found = dates.Dates.of(written, self._origin.day_first, None if order_is_open else own.form.date)
            moments = found.moments
            if found.open.any() and not np.isnat(moments).any():
                texts.refuse(known[found.open], dates.OPEN_ORDER)
            if not dates.are_iso(written).all():
                self._settled[own.name] = found.pattern
        if np.isnat(moments).any():
            texts.refuse(known[np.isnat(moments)], f"is not {dates.EXPECTED}. {_MEND}")
        return dates.seconds(moments)

    def _words(self, own: ColumnSchema, cells: Any) -> Column:
        """Categories, ordered levels and booleans."""
        column = self._distinct_labels(own, cells)
        texts = [label_text(level) for level in column.levels]
        meanings = [self._meaning(own, text) for text in texts]
        column = replace(column, marks=_with_written_kinds(own, column, texts, meanings))
        if own.kind == "category":
            return _categories(own, column, meanings)
        allowed = ("False", "True") if own.kind == "boolean" else tuple(own.labels)
        codes = positions_in(allowed, [meaning or "" for meaning in meanings])
        gaps = np.array([*(meaning is None for meaning in meanings), True])
        if (strays := ((codes < 0) & ~gaps)[column.values]).any():
            row = int(strays.argmax())
            expected = "true or false" if own.kind == "boolean" else f"one of the ordered levels {listing(allowed)}"
            raise self._complaint(own.name, row, texts[column.values[row]], f"is not {expected}. {_MEND}")
        codes = np.where(gaps, -1, codes)[column.values]
        if own.kind == "boolean":
            return replace(column, values=codes, levels=(False, True))
        return replace(column, values=np.where(codes < 0, np.nan, codes), levels=())

    def _distinct_labels(self, own: ColumnSchema, cells: Any) -> Column:
        if isinstance(cells, pa.ChunkedArray):
            codes, texts = arrow_cells.distinct_texts(own.name, cells)
            is_held = np.bincount(codes, minlength=len(texts)) > 0
            held = dict.fromkeys(text for text in compress(texts, is_held) if text is not None)
            position = {text: at for at, text in enumerate(held)}
            recoded = np.array([position.get(text, -1) for text in texts], dtype=np.int32)  # type: ignore[arg-type]
            return Column(own.attribute, recoded[codes], tuple(held))
        series, marks = without_marks(cells)
        codes, levels = factorize_labels(series)
        if own.gap_word and not own.fills_gaps and own.gap_word not in levels and (codes < 0).any():
            note(
                f"Column {own.name!r} has missing values but no {own.gap_word!r}, which was a category in fit. If "
                "pandas.read_csv took it for missing, read the file with read_table, or with keep_default_na=False."
            )
        if own.needs_text and (typed := [at for at, level in enumerate(levels) if not isinstance(level, str)]):
            row = int(np.isin(codes, typed).argmax())
            fault = "may stand for several categories, which fit told apart by their text. Give the column as text."
            raise self._complaint(own.name, row, label_text(levels[codes[row]]), fault)
        return Column(own.attribute, codes, levels, marks)

    def _meaning(self, own: ColumnSchema, text: str) -> str | None:
        if own.kind == "boolean":
            word = text.strip(PADDING)
            if word in own.own_marks or word.lower() in MISSING_AMONG_VALUES:
                return None
            return str(TRUTHS.get(word.lower(), word))
        if not own.learned and self._origin.exact:
            return None if text in own.own_marks else text
        meaning = own.category_of(text)
        if not (own.learned or own.cased or meaning is None or meaning in own.labels):
            # Such a model does not say which spellings were merged, and that was any that differed in case.
            return next((known for known in own.labels if likeness(known) == likeness(meaning)), meaning)
        return meaning


def _possible_shares(own: ColumnSchema, values: Array) -> Array:
    """Among percentages, the values that may be shares. None is, if the column as a whole is on the scale of fit."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    is_on_scale = len(sizes) and own.typical and np.median(sizes) > abs(float(own.typical)) / _NEARER_PERCENTAGES
    return numerals.could_be_shares(values) & (not is_on_scale)


def _with_written_kinds(
    own: ColumnSchema, column: Column, texts: list[str], meanings: list[str | None]
) -> Array | None:
    """Each row's kind of missing value, where its cell is a `Missing` or a gap that is written as one."""
    symbols = {kind.value: kind.code for kind in Missing if own.form.lers_marks or kind != Missing.LOST}
    written = (
        symbols.get(text.strip(PADDING), 0) * (meaning is None) for text, meaning in zip(texts, meanings, strict=True)
    )
    kinds = np.array([*written, 0], dtype=np.uint8)
    if not kinds.any():
        return column.marks
    return kinds[column.values] if column.marks is None else np.maximum(kinds[column.values], column.marks)


def _is_all_digits(pattern: str) -> bool:
    return not set(pattern) - set("%Yymd")


def _holds_text(cells: Any) -> bool:
    if isinstance(cells, pa.ChunkedArray):
        kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
        return kind in (pa.string(), pa.large_string(), pa.string_view(), arrow_cells.MIXED)
    if cells.dtype.kind not in "OUT":
        return False
    values = cells.dtype.categories if isinstance(cells.dtype, pd.CategoricalDtype) else cells
    found = pd.api.types.infer_dtype(values, skipna=True)
    return found == "string" or (found.startswith("mixed") and any(isinstance(cell, str) for cell in values))


def _as_written(name: str, cells: Any) -> pa.ChunkedArray:
    """Cells that hold text, as Arrow's. Numbers among them keep their value."""
    if isinstance(cells, pa.ChunkedArray):
        return arrow_cells.plain_cells(name, cells)
    series = without_marks(cells)[0]
    if pd.api.types.infer_dtype(series, skipna=True) == "string":
        return pa.chunked_array([arrow_cells.as_text(series)])
    objects = series.astype(object).where(series.notna(), None).tolist()
    texts = [
        cell.isoformat() if isinstance(cell, datetime.date) else None if cell is None else str(cell) for cell in objects
    ]
    numbers = [float(cell) if isinstance(cell, Number | np.bool_) else None for cell in objects]  # type: ignore[arg-type]
    return pa.chunked_array([arrow_cells.mixed_cells(texts, numbers)])
