"""What the three databases say differently. Arguments and results are SQL, unless they are named as text."""

import re
from abc import ABC, abstractmethod
from datetime import datetime
from itertools import groupby
from typing import ClassVar

from roughcut._core.errors import RoughcutError, check_choice
from roughcut._core.text import exact
from roughcut.table import dates
from roughcut.table.marks import MISSING_AMONG_VALUES
from roughcut.table.numerals import OTHER_MARK

ROW = "roughcut_row"
GAPS = "roughcut_missing"

_DIGITS_OF_A_FLOAT = 15
# SQLite limits the depth of an expression and a function's arguments, so long lists are bracketed in runs.
_RUN = 100
_ISO_DAY = "^[0-9]{4}-[0-9]"
_ZONE = ":[0-9.]+ ?(Z|UTC|[+-][0-9:]+)$"
_CLOCK = "( [0-9:.]+( ?[AaPp][Mm])?)?$"


def number(value: float) -> str:
    """Plain, unless it is so long that DuckDB would round it twice. An exponent makes it a float at once."""
    text = exact(value).replace("inf", "9e999")
    return text if "e" in text or len(text.lstrip("-")) <= _DIGITS_OF_A_FLOAT else f"{text}e0"


def case(branches: list[tuple[str, str]], otherwise: str) -> str:
    """The value of the first branch whose test holds."""
    lines = [*(f"WHEN {test} THEN {value}" for test, value in branches), f"ELSE {otherwise}"]
    return "CASE\n" + indented("\n".join(lines)) + "\nEND"


def joined(terms: list[str], joiner: str, closing: str = ")") -> str:
    while len(terms) > _RUN:
        terms = [f"({joiner.join(terms[at : at + _RUN])}{closing}" for at in range(0, len(terms), _RUN)]
    return joiner.join(terms)


def indented(text: str) -> str:
    """A name in quotes may hold a line break, after which nothing must be added."""
    lines, in_name = [], False
    for line in text.split("\n"):
        lines.append(line if in_name or not line else f"  {line}")
        in_name = _ends_inside_a_name(line, in_name)
    return "\n".join(lines)


def _ends_inside_a_name(line: str, begins_inside: bool) -> bool:
    quote = '"' if begins_inside else ""
    for char in line if '"' in line else "":
        if char == quote:
            quote = ""
        elif not quote and char in "'\"":
            quote = char
    return quote == '"'


class Dialect(ABC):
    """The SQL of one database."""

    float_type: ClassVar[str] = "DOUBLE PRECISION"
    character: ClassVar[str] = "CHR"
    # Without this, SQLite and PostgreSQL copy an inner expression into every place that names it.
    step_opening: ClassVar[str] = "AS MATERIALIZED"
    largest: ClassVar[str] = "GREATEST"
    least: ClassVar[str] = "LEAST"
    longest_name: ClassVar[int] = 1 << 30
    ignores_case_of_names: ClassVar[bool] = True
    # Whether a whole row can go through the steps as one value. If not, each finds its result by the cells it has.
    carries_rows: ClassVar[bool] = True

    def name(self, text: str) -> str:
        if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", text):
            raise RoughcutError(f"SQL cannot show the name {text!r}, which has a control character. Rename it.")
        return '"' + text.replace('"', '""') + '"'

    def literal(self, text: str) -> str:
        """Control characters go by their numbers, so that the query cannot steer a terminal."""
        if "\0" in text:
            raise RoughcutError(f"SQL cannot hold {text!r}, which has a zero byte. Rename it.")
        parts = []
        for printable, run in groupby(text, str.isprintable):
            if printable:
                parts.append("'" + "".join(run).replace("'", "''") + "'")
            else:
                parts += [f"{self.character}({ord(char)})" for char in run]
        return " || ".join(parts) or "''"

    def literals(self, texts: list[str] | tuple[str, ...]) -> str:
        return f"({', '.join(map(self.literal, texts))})"

    def as_float(self, value: str) -> str:
        return f"CAST({value} AS {self.float_type})"

    def greatest(self, terms: list[str]) -> str:
        if len(terms) > _RUN:
            terms = [self.greatest(terms[at : at + _RUN]) for at in range(0, len(terms), _RUN)]
        return terms[0] if len(terms) == 1 else f"{self.largest}({', '.join(terms)})"

    def unpacked(self, row: str) -> str:
        return f"({row}).*"

    def exactly(self, cell: str) -> str:
        """The cell, such that it equals no other."""
        return cell

    def gap_columns(self) -> list[str]:
        return []

    def gap_step(self) -> str:
        """A first step that lists the texts which mean a missing number, date or boolean."""
        return f"{GAPS}(mark) AS (VALUES {', '.join(f'({self.literal(mark)})' for mark in MISSING_AMONG_VALUES)})"

    def is_gap(self, text: str) -> str:
        return f"LOWER({text}) IN (SELECT mark FROM {GAPS})"

    def stored_number(self, cell: str) -> str:
        # These databases rank NaN above every number.
        return f"NULLIF({self.as_float(cell)}, 'NaN')"

    def written_number(self, text: str, error: str) -> str:
        return self.stored_number(text)  # It fails by itself, and names the cell.

    def is_grouped(self, text: str, mark: str) -> str:
        """Whether the text is a number with thousands marks, under this decimal mark."""
        return self.matches(text, f"^[+-]?[1-9][0-9]{{0,2}}([{OTHER_MARK[mark]}][0-9]{{3}})+([{mark}][0-9]*)?$")

    def moment(self, value: datetime) -> str:
        return f"TIMESTAMP '{value}'"

    def date_readings(self, cell: str, text: str, pattern: str | None, error: str) -> list[tuple[str, str]]:
        """When a cell is a date, and which moment in UTC it then is, whatever zone the connection is in."""
        readings = [
            (f"{self.type_of(cell)} ILIKE '% with time zone'", f"CAST({text} AS TIMESTAMPTZ) AT TIME ZONE 'UTC'"),
            (self.matches(text, f"{_ISO_DAY}.*{_ZONE}"), f"CAST({text} AS TIMESTAMPTZ) AT TIME ZONE 'UTC'"),
            (self.matches(text, _ISO_DAY), f"CAST({text} AS TIMESTAMP)"),
        ]
        if pattern:
            readings.append((self.matches(text, f"^{dates.day_regex(pattern)}{_CLOCK}"), self.parsed(text, pattern)))
        return readings

    def matches(self, text: str, regex: str) -> str:
        raise NotImplementedError

    def parsed(self, text: str, pattern: str) -> str:
        raise NotImplementedError

    def type_of(self, cell: str) -> str:
        return f"TYPEOF({cell})"

    @abstractmethod
    def is_stored(self, cell: str) -> str:
        """Whether the database holds the cell typed, and not as text."""

    @abstractmethod
    def error(self, message: str, kind: str) -> str:
        """An expression of this type that stops the query with the message."""


class DuckDB(Dialect):
    float_type = "DOUBLE"
    step_opening = "AS"

    def unpacked(self, row: str) -> str:
        return f"UNNEST({row})"

    def gap_step(self) -> str:
        return ""

    def gap_columns(self) -> list[str]:
        """A list beside the cells, as a join with a step of its own might change the order of the rows."""
        return [f"[{', '.join(map(self.literal, MISSING_AMONG_VALUES))}] AS {GAPS}"]

    def is_gap(self, text: str) -> str:
        return f"LIST_CONTAINS({GAPS}, LOWER({text}))"

    def is_stored(self, cell: str) -> str:
        return f"TYPEOF({cell}) NOT SIMILAR TO 'VARCHAR|ENUM.*'"

    def error(self, message: str, kind: str) -> str:
        return f"ERROR({message})"

    def matches(self, text: str, regex: str) -> str:
        return f"REGEXP_MATCHES({text}, '{regex}')"

    def parsed(self, text: str, pattern: str) -> str:
        clocks = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
        days = dict.fromkeys((pattern, pattern.replace("%b", "%B")))
        return f"STRPTIME({text}, [{', '.join(self.literal(day + clock) for day in days for clock in clocks)}])"


class PostgreSQL(Dialect):
    longest_name = 63
    ignores_case_of_names = False

    def type_of(self, cell: str) -> str:
        return f"CAST(PG_TYPEOF({cell}) AS TEXT)"

    def is_stored(self, cell: str) -> str:
        return f"{self.type_of(cell)} !~ '^(text|character)'"

    def error(self, message: str, kind: str) -> str:
        failing = f"CAST({message} AS {'INTEGER' if kind == 'TEXT' else kind})"
        return f"CAST({failing} AS TEXT)" if kind == "TEXT" else failing

    def matches(self, text: str, regex: str) -> str:
        return f"{text} ~ '{regex}'"

    def parsed(self, text: str, pattern: str) -> str:
        fields = {"%Y": "YYYY", "%y": "YY", "%m": "MM", "%d": "DD", "%b": "Mon"}
        day = f"SUBSTRING({text} FROM '^{dates.day_regex(pattern)}')"
        if "%b" in pattern:
            day = rf"REGEXP_REPLACE({day}, '([A-Za-z]{{3}})[A-Za-z]*', '\1')"
        date = f"TO_DATE({day}, '{re.sub('%.', lambda field: fields[field[0]], pattern)}')"
        if "%y" in pattern:  # Here 69 would be 2069.
            date = f"{date} - CASE WHEN {day} LIKE '%69' THEN 100 ELSE 0 END * INTERVAL '1 year'"
        return f"{date} + CAST(COALESCE(SUBSTRING({text} FROM ' ([0-9]+:.*)$'), '0:00') AS TIME)"


class SQLite(Dialect):
    float_type = "REAL"
    character = "CHAR"
    largest = "MAX"
    carries_rows = False
    least = "MIN"

    def exactly(self, cell: str) -> str:
        return f"{cell} COLLATE BINARY"

    def is_stored(self, cell: str) -> str:
        return f"TYPEOF({cell}) IN ('integer', 'real')"

    def error(self, message: str, kind: str) -> str:
        # A query has no other way to fail with words of its own.
        return f"JSON_EXTRACT('{{}}', {message})"

    def stored_number(self, cell: str) -> str:
        return self.as_float(cell)

    def written_number(self, text: str, error: str) -> str:
        # A cast alone would take any word for 0. It equals the text only if that is a number.
        value = self.as_float(text)
        return case(
            [
                (f"{value} = {text}", value),
                (f"LOWER({text}) IN ('inf', '-inf')", f"IIF({text} LIKE '-%', -9e999, 9e999)"),
            ],
            error,
        )

    def is_grouped(self, text: str, mark: str) -> str:
        other = OTHER_MARK[mark]
        whole = f"ABS(CAST(REPLACE({text}, '{other}', '') AS INTEGER))"
        regrouped = f"REPLACE(PRINTF('%,d', {whole}), ',', '{other}')"
        begins_so = f"INSTR(LTRIM({text}, '+-') || '{mark}', {regrouped} || '{mark}') = 1"
        return f"{begins_so} AND {text} NOT LIKE '%{mark}%{other}%'"

    def moment(self, value: datetime) -> str:
        return f"JULIANDAY('{value}')"

    def date_readings(self, cell: str, text: str, pattern: str | None, error: str) -> list[tuple[str, str]]:
        readings = [(f"{text} GLOB '[0-9][0-9][0-9][0-9]-*'", _sqlite_moment(text, error))]
        if pattern:
            shapes = {"%Y": "[0-9]" * 4, "%y": "[0-9]" * 2, "%b": "[A-Za-z]*"}
            shape = re.sub("%.", lambda field: shapes.get(field[0], "[0-9]*"), pattern)
            is_shaped = f"{text} || ' ' GLOB '{shape} *'"
            readings.append((is_shaped, _sqlite_moment(_sqlite_iso(text, pattern), error)))
        return readings


def _sqlite_moment(iso: str, error: str) -> str:
    """By itself, SQLite would take 30 February for a day in March."""
    is_real = "DATE(SUBSTR(iso, 1, 10), '+0 days') = SUBSTR(iso, 1, 10)"
    return f"COALESCE((SELECT JULIANDAY(iso) FROM (SELECT {iso} AS iso) WHERE {is_real}), {error})"


def _sqlite_iso(text: str, pattern: str) -> str:
    """SQLite reads only ISO 8601, so the fields are taken off the front of the text one by one, and put in order."""
    rest, found = text, {}
    for field, separator in re.findall(r"(%.)([^%]*)", pattern):
        if field == "%b":
            found["%m"] = f"(INSTR('  janfebmaraprmayjunjulaugsepoctnovdec', LOWER(SUBSTR({rest}, 1, 3))) / 3)"
            rest = f"LTRIM(LOWER({rest}), 'abcdefghijlmnoprstuvy')"
        elif separator or pattern.endswith(field):
            found[field], rest = f"CAST({rest} AS INTEGER)", f"LTRIM({rest}, '0123456789')"
        else:
            width = 4 if field == "%Y" else 2
            found[field], rest = f"SUBSTR({rest}, 1, {width})", f"SUBSTR({rest}, {width + 1})"
        rest = f"SUBSTR({rest}, {len(separator) + 1})" if separator else rest
    year = found.get("%Y") or f"1969 + ({found.get('%y', 70)} + 31) % 100"
    clock = f"IIF({rest} GLOB ' ?:*', ' 0' || LTRIM({rest}), {rest})"
    return f"PRINTF('%04d-%02d-%02d%s', {year}, {found.get('%m', 1)}, {found.get('%d', 1)}, {clock})"


DIALECTS: dict[str, type[Dialect]] = {"sqlite": SQLite, "duckdb": DuckDB, "postgres": PostgreSQL}


def dialect_named(name: str) -> Dialect:
    name = "postgres" if name.lower() == "postgresql" else name.lower()
    check_choice("dialect", name, DIALECTS)
    return DIALECTS[name]()


class Names:
    """Names for the query's own columns that stay apart, also where a database ignores case or cuts them short."""

    def __init__(self, dialect: Dialect, taken: list[str]) -> None:
        self._dialect, self._taken = dialect, {self._cut(dialect, name, "").casefold() for name in taken}

    def new(self, wanted: str) -> str:
        name, ending = self._cut(self._dialect, wanted, ""), ""
        while name.casefold() in self._taken:
            ending = f"{ending}_" if name.startswith(wanted) else f"_{len(self._taken)}{ending}"
            name = self._cut(self._dialect, wanted, ending)
        self._taken.add(name.casefold())
        return self._dialect.name(name)

    @staticmethod
    def _cut(dialect: Dialect, name: str, ending: str) -> str:
        return name.encode()[: dialect.longest_name - len(ending)].decode(errors="ignore") + ending
