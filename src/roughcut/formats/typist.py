"""Giving the cells of a file their types, the same way for every format."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, listing, note
from roughcut.formats import dates, numerals
from roughcut.formats.csv_output import as_text
from roughcut.formats.marks import ALWAYS_MISSING, MISSING_AMONG_VALUES
from roughcut.formats.options import ReadOptions
from roughcut.formats.raw import Declared, RawTable, is_text
from roughcut.table import Missing
from roughcut.table.spelling import MOST_WORDS, spelling_key

_SAMPLE = 1000
_TRUTH = {"true": True, "false": False}
_DECLARED_TRUTH = _TRUTH | {"1": True, "0": False, "yes": True, "no": False, "t": True, "f": False}


@dataclass
class _Texts:
    """A column as its distinct trimmed texts, with each row's position among them and the rows that each has."""

    name: str
    distinct: pa.Array
    of_row: Array
    counts: Array
    missing: Array

    def known(self, also_missing: Array | bool = False) -> tuple[Array, pa.Array]:
        positions = np.flatnonzero(~(self.missing | also_missing))
        return positions, self.distinct.take(positions)


class Typist:
    """Types one file's columns, whole or batch by batch. It keeps the decimal mark and date patterns that it finds.

    A `faithful` one merges no spellings, and keeps as text a column that it could not type without a loss.
    """

    def __init__(
        self, raw: RawTable, options: ReadOptions, declared: Mapping[str, Declared], faithful: bool = False
    ) -> None:
        self._raw, self._options, self._declared = raw, options, declared
        self._faithful = faithful
        # A program that writes floats turns the mark -999 into -999.0.
        whole = [mark + zeros for mark in options.na if mark.lstrip("-").isdigit() for zeros in (".0", ".00", ",0")]
        self._marks = [
            *options.na,
            *whole,
            *(map(str, Missing) if raw.missing_kinds else () if raw.exact else ALWAYS_MISSING),
        ]
        self._kinds = options.missing_kinds or raw.missing_kinds
        self._point = options.decimal or ("." if raw.exact else None)
        self._patterns = {name: own.pattern for name, own in declared.items() if own.pattern}
        self._noted: set[str] = set()
        self._first_row = 0

    def plain_numbers(self, cells: pa.Table) -> list[str]:
        """The columns of this first batch that need nothing but a parser of floats."""
        self._learn_point(cells)
        return [name for name in cells.column_names if self._quick_numbers(name, cells[name]) is not None]

    def frame(self, cells: pa.Table, first_row: int = 0) -> pd.DataFrame:
        self._first_row = first_row
        self._learn_point(cells)
        columns = {name: self._column(name, own) for name, own in zip(cells.column_names, cells.columns, strict=True)}
        return pd.DataFrame(columns, copy=False)

    def _column(self, name: str, cells: pa.ChunkedArray) -> Any:
        declared = self._declared.get(name)
        if not is_text(cells):
            if cells.type == pa.float64() and not self._raw.exact and (not declared or declared.kind == "number"):
                return numerals.narrowed(cells.to_numpy())
            own = _declared_by_type(cells.type)
            if (declared or own).kind == own.kind and not self._options.na:
                return cells.to_pandas(date_as_object=False)
            declared, cells = declared or own, as_text(cells)
        elif declared is None and self._raw.exact:
            declared = Declared("text")
        if (numbers := self._quick_numbers(name, cells)) is not None:
            return numerals.narrowed(numbers.to_numpy())
        texts = self._distinct(name, cells)
        values, missing = self._typed(texts, declared)
        if self._kinds and (marked := self._with_kinds(texts, values, missing)) is not None:
            return marked
        return values.take(texts.of_row)

    def _quick_numbers(self, name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
        declared = self._declared.get(name)
        if (declared and declared.kind != "number") or self._point == "," or self._options.na or not is_text(cells):
            return None
        if self._raw.semicolons and self._point is None and pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        try:
            blank = pc.is_in(cells, pa.array([*self._marks, "NA"], cells.type))
            known = pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells
            numbers = pc.cast(known, pa.float64())
        except pa.ArrowInvalid:
            return None
        if declared or (numbers.null_count < len(numbers) and not numerals.are_codes(known.drop_null())):
            return None if self._raw.missing_kinds and numbers.null_count else numbers
        return None

    def _distinct(self, name: str, cells: pa.ChunkedArray) -> _Texts:
        encoded = pc.dictionary_encode(cells.cast(pa.large_string()).combine_chunks(), null_encoding="encode")
        distinct, of_row = encoded.dictionary, np.asarray(encoded.indices)
        if not self._raw.exact:
            distinct = pc.utf8_trim_whitespace(pc.utf8_trim(distinct, "\0"))
            if not pc.all(pc.string_is_ascii(distinct)).as_py():
                distinct = pa.array(distinct.to_pandas().str.normalize("NFC"), pa.large_string())
        missing = np.asarray(pc.or_(pc.is_in(distinct, pa.array(self._marks, pa.large_string())), distinct.is_null()))
        return _Texts(name, distinct.fill_null(""), of_row, np.bincount(of_row, minlength=len(distinct)), missing)

    def _typed(self, texts: _Texts, declared: Declared | None) -> tuple[Any, Array]:
        """A value for each distinct text, and which of them are missing."""
        kind = declared.kind if declared else None
        if kind in (None, "number", "date", "boolean"):
            lowered = pc.utf8_lower(texts.distinct)
            missing = texts.missing | np.asarray(pc.is_in(lowered, pa.array(MISSING_AMONG_VALUES, lowered.type)))
            positions, known = texts.known(missing)
            if kind or len(known) or texts.missing.all():
                readers = {"number": self._numbers, "boolean": self._booleans, "date": self._dates}
                for name, reader in readers.items():
                    if kind in (None, name) and (values := reader(texts, positions, known, bool(kind))) is not None:
                        if self._faithful and not self._raw.exact:
                            self._note_losses(texts, missing & ~texts.missing, name)
                        places = np.full(len(missing), -1)
                        places[positions] = np.arange(len(positions))
                        return pd.api.extensions.take(values, places, allow_fill=True), missing
        return self._words(texts, declared or Declared("category")), texts.missing

    def _numbers(self, texts: _Texts, positions: Array, known: pa.Array, required: bool) -> Array | None:
        bare, unit = numerals.without_unit(numerals.plain(known))
        fits = {point: numerals.are_numerals(bare, point) for point in self._options.decimal or ".,"}
        point = max(fits, key=lambda point: (fits[point].sum(), point == (self._point or ".")))
        if (unit and self._faithful) or not self._accepts(texts, positions, fits[point], required, "a number"):
            return None
        if not required and numerals.are_codes(bare):
            self._note(f"Read column {texts.name!r} as codes, as numbers would lose leading zeros or digits.")
            return None
        if self._point is None and all(map(np.all, fits.values())):
            # Files that part their fields with semicolons often part thousands with points.
            doubtful = np.asarray(pc.match_substring_regex(bare, "[.,]" if self._raw.semicolons else ","))
            if doubtful.any():
                remedy = "Say which with --decimal , or --decimal ."
                self._refuse(texts, positions[doubtful], f"may have a decimal or a thousands mark. {remedy}")
        if unit:
            self._note(f"Read column {texts.name!r} as numbers, without its {unit} sign.")
        return numerals.narrowed(numerals.parse(bare, point))

    def _booleans(self, texts: _Texts, positions: Array, known: pa.Array, required: bool) -> Array | None:
        truth = _DECLARED_TRUTH if required else _TRUTH
        found = np.asarray(pc.index_in(pc.utf8_lower(known), pa.array(truth, known.type)).fill_null(-1))
        if not self._accepts(texts, positions, found >= 0, required, "true or false"):
            return None
        return np.array(list(truth.values()))[found]

    def _dates(self, texts: _Texts, positions: Array, known: pa.Array, required: bool) -> Array | None:
        if not len(known):
            return np.empty(0, dtype="datetime64[us]")
        if texts.name in self._patterns:
            patterns = [self._patterns[texts.name]]
        else:
            alike = dates.look_like_dates(known)
            if not required and texts.counts[positions[alike]].sum() < 0.7 * texts.counts[positions].sum():
                return None
            patterns = dates.patterns_for(known[int(alike.argmax())].as_py(), self._options.day_first)
        readings = {pattern: dates.parse(known, pattern) for pattern in patterns or [dates.ISO]}
        best = min(readings, key=lambda pattern: np.isnat(readings[pattern]).sum())
        moments = readings[best]
        self._accepts(
            texts, positions, ~np.isnat(moments), True, "a date such as 2024-01-31, or is not written like the others"
        )
        rivals = [other for other in readings.values() if other is not moments and not np.isnat(other).any()]
        if rivals and (rivals[0] != moments).any():
            remedy = "Say which with --day-first or --month-first."
            self._refuse(texts, positions[rivals[0] != moments], f"may put the day or the month first. {remedy}")
        if "%y" in best:
            self._note(f"Read the two-digit years in column {texts.name!r} as 1969 to 2068.")
        if not rivals:
            self._patterns[texts.name] = best
        return moments

    def _accepts(self, texts: _Texts, positions: Array, fits: Array, required: bool, expected: str) -> bool:
        """Whether all texts fit. A few that do not, among many that do, are mistakes rather than categories."""
        if fits.all():
            return True
        counts = texts.counts[positions]
        share, n_strays = counts[fits].sum() / counts.sum(), counts[~fits].sum()
        mistaken = (fits.sum() > 10 and ((~fits).sum() <= 5 or share >= 0.95)) or n_strays <= 2 < counts[fits].sum()
        if required or (share >= 0.7 and mistaken and not self._faithful):
            remedy = "Mend it or mark it as missing with --na" + ("." if required else ", or set the column's --type.")
            self._refuse(texts, positions[~fits], f"is not {expected}. {remedy}")
        if share >= 0.5:
            stray = texts.distinct[int(positions[~fits][0])].as_py()
            self._note(
                f"Read column {texts.name!r} as categories, as some values, such as {stray!r}, are not {expected}."
            )
        return False

    def _words(self, texts: _Texts, declared: Declared) -> Any:
        words = texts.distinct
        if declared.kind != "text" and not (self._raw.exact or self._faithful) and len(words) <= MOST_WORDS:
            words = self._one_spelling(texts, declared.levels)
        words = pc.if_else(texts.missing, None, words)
        if texts.name not in self._declared and pc.any(pc.equal(words, "NA")).as_py():
            self._note(f"Read NA in column {texts.name!r} as a category. If it means a missing value, give --na NA.")
        if declared.kind != "ordered":
            return words.to_pandas().array
        levels = [level for level in declared.levels if level not in self._marks]
        found = np.asarray(pc.index_in(words, pa.array(levels, words.type)).fill_null(-1))
        if (strays := (found < 0) & ~texts.missing).any():
            self._refuse(texts, np.flatnonzero(strays), f"is not one of the ordered levels {listing(levels)}.")
        return pd.Categorical.from_codes(found, pd.Index(levels), ordered=True)

    def _one_spelling(self, texts: _Texts, preferred: tuple[str, ...]) -> pa.Array:
        words: list[str] = texts.distinct.to_pylist()
        keys = list(map(spelling_key, words))
        ranked = sorted(np.flatnonzero(~texts.missing), key=lambda at: (texts.counts[at], words[at]))
        usual = {keys[at]: words[at] for at in ranked} | {spelling_key(word): word for word in preferred}
        stated = set(preferred)
        spelled = [word if word in stated else usual.get(key, word) for word, key in zip(words, keys, strict=True)]
        changes = [f"{old!r} as {new!r}" for old, new in zip(words, spelled, strict=True) if old != new]
        if changes:
            more = f" and {len(changes) - 3} more" if len(changes) > 3 else ""
            self._note(
                f"In column {texts.name!r}, read {', '.join(changes[:3])}{more}. The type text keeps them apart."
            )
        return pa.array(spelled, pa.large_string())

    def _with_kinds(self, texts: _Texts, values: Any, missing: Array) -> Any:
        """The column with its kinds of missing value told apart, if it has any. A bare ? in CSV states no kind."""
        kinds = [kind for kind in Missing if kind != Missing.LOST or self._raw.missing_kinds]
        marked = {kind: missing & np.asarray(pc.equal(texts.distinct, kind.value)) for kind in kinds}
        if not any(where.any() for where in marked.values()):
            return None
        objects = np.array(pd.Series(values).astype(object))
        for kind, where in marked.items():
            objects[where] = kind
        if isinstance(values, pd.Categorical):
            return pd.Categorical(objects[texts.of_row], [*values.categories, *kinds], ordered=True)
        return pd.Series(objects[texts.of_row], dtype=object)

    def _note_losses(self, texts: _Texts, marked: Array, kind: str) -> None:
        if marks := [mark for mark in texts.distinct.filter(marked).to_pylist() if mark not in ("*", "-", "NA")]:
            self._note(f"Read {listing(marks)} in column {texts.name!r} as missing. The type text keeps them.")
        if (
            kind == "date"
            and pc.any(pc.match_substring_regex(texts.distinct, r":\d\d[\d.]* ?[+-]\d\d(:?\d\d)?$")).as_py()
        ):
            self._note(f"Turned the times in column {texts.name!r} into UTC. The type text keeps their zones.")

    def _learn_point(self, cells: pa.Table) -> None:
        """Take the file's decimal mark from the first column that leaves no doubt."""
        for column in cells.columns:
            if self._point is None and is_text(column):
                sample = pc.utf8_trim_whitespace(column[:_SAMPLE].combine_chunks()).drop_null()
                fits = {point: numerals.are_numerals(sample, point) for point in ".,"}
                for point, other in (".,", ",."):
                    if (
                        fits[point].sum() > max(fits[other].sum(), len(sample) / 2)
                        and not (fits[other] > fits[point]).any()
                    ):
                        self._point = point

    def _note(self, message: str) -> None:
        if message not in self._noted:
            self._noted.add(message)
            note(message)

    def _refuse(self, texts: _Texts, positions: Array, fault: str) -> NoReturn:
        row = int(np.isin(texts.of_row, positions).argmax())
        cell = texts.distinct[int(texts.of_row[row])].as_py()
        place = f"{self._raw.source}, {self._raw.line_of(self._first_row + row)}, column {texts.name!r}"
        raise RoughcutError(f"{place}: {cell[:60]!r} {fault}")


def _declared_by_type(dtype: pa.DataType) -> Declared:
    if pa.types.is_integer(dtype) or pa.types.is_floating(dtype) or pa.types.is_decimal(dtype):
        return Declared("number")
    if pa.types.is_timestamp(dtype) or pa.types.is_date(dtype):
        return Declared("date")
    return Declared("boolean" if pa.types.is_boolean(dtype) else "text")
