"""Weka's ARFF, with sparse rows, dates and strings, and its dialect in KEEL."""

import re

from roughcut._core.errors import RoughcutError
from roughcut.formats.fields import NAME, QUOTED, Rows, fault, numbered_lines, split_at_commas, unquoted
from roughcut.formats.options import ReadOptions, find_column
from roughcut.formats.raw import Declared, RawTable
from roughcut.formats.source import Source
from roughcut.table.dates import ISO

MAX_SPARSE_CELLS = 200_000_000

_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_JAVA_FIELDS |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p"}
_JAVA_FIELDS |= {"EEE": "%a", "EEEE": "%A", "Z": "%z", "X": "%z", "XXX": "%z"}
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{QUOTED})|[^%])*")
_SPARSE_ITEM = re.compile(rf"\s*(\d+)\s+({QUOTED}|[^,]+?)\s*(?:,|$)")


def read_arff(source: Source, options: ReadOptions) -> RawTable:
    lines = ((number, _without_comment(line)) for number, line in numbered_lines(source.text(options.encoding), "%"))
    columns, allowed, roles = [], dict[str, list[str]](), {}
    for number, line in lines:
        keyword, rest = re.match(r"(\S+)\s*(.*)", line, re.DOTALL).groups()  # type: ignore[union-attr]
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@attribute":
            name, declared, values = _attribute(source.name, number, rest)
            columns.append((name, declared))
            allowed |= {} if values is None else {name: values}
        elif re.fullmatch(r"@(in|out)puts?", keyword.lower()):
            roles[keyword.lower()[1]] = [
                find_column(unquoted(own), (n for n, _ in columns)) for own in split_at_commas(rest) or () if own
            ]
        elif keyword.lower() != "@relation":
            raise fault(source.name, number, f"expected @attribute or @data, but found {keyword[:40]!r}.")
    else:
        raise RoughcutError(f"{source.name} has no @data line.")
    rows = Rows(source.name, columns, allowed, ("?", "<null>", ""))
    # In a sparse row, an omitted value is 0, or the first declared one.
    omitted = [
        _requoted(allowed[name][0]) if allowed.get(name) else "0" if own.kind == "number" else "?"
        for name, own in columns
    ]
    for number, line in lines:
        if re.search(r",\s*\{[^{}]*\}$", line):
            raise fault(
                source.name, number, "this row has a weight in braces. Make the weights a column, and use --weight."
            )
        if line.startswith("{"):
            if len(rows) * len(columns) > MAX_SPARSE_CELLS:
                raise fault(source.name, number, f"sparse rows are limited to {MAX_SPARSE_CELLS:,} cells in all.")
            rows.add(number, _sparse(source.name, number, line, omitted))
        else:
            rows.add(
                number, split_at_commas(line if "," in line or "'" in line or '"' in line else line.replace("\t", ","))
            )
    last = None if columns[-1][1].kind == "date" else columns[-1][0]
    target = roles["o"][-1] if roles.get("o") else last
    ignored = [name for name, _ in columns if name not in roles.get("i", [name]) and name != target]
    return rows.table(target=target, ignored=ignored)


def _without_comment(line: str) -> str:
    return _BEFORE_COMMENT.match(line)[0].rstrip() if "%" in line else line  # type: ignore[index]


def _requoted(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _attribute(source: str, number: int, text: str) -> tuple[str, Declared, list[str] | None]:
    parts = re.fullmatch(rf"{NAME}\s*(?:\{{(.*)\}}|([A-Za-z]+)\s*(.*))", text)
    name, kind = (unquoted(parts[1]), (parts[3] or "").lower()) if parts else ("", "")
    if parts and parts[2] is not None and (values := split_at_commas(parts[2])) is not None:
        return name, Declared("text"), [unquoted(value) for value in values]
    if kind in ("numeric", "real", "integer", "string"):
        return name, Declared("text" if kind == "string" else "number"), None
    if parts and kind == "date":
        return name, Declared("date", pattern=_strptime_pattern(source, number, unquoted(parts[4]))), None
    raise fault(source, number, "an attribute needs a name and a type: numeric, string, date or a list in braces.")


def _strptime_pattern(source: str, number: int, java: str) -> str:
    def field(part: re.Match[str]) -> str:
        if part[1] is None and part[0] not in _JAVA_FIELDS:
            raise fault(source, number, f"the date pattern {java!r} has the field {part[0]!r}, which is not supported.")
        return _JAVA_FIELDS[part[0]] if part[1] is None else part[1]

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", field, java.replace("%", "%%")) if java else ISO


def _sparse(source: str, number: int, line: str, omitted: list[str]) -> list[str]:
    tokens, inner, at = omitted.copy(), line[1:-1].strip(), 0
    while at < len(inner) or not line.endswith("}"):
        item = _SPARSE_ITEM.match(inner, at)
        if not item or not line.endswith("}") or int(item[1]) >= len(tokens):
            raise fault(source, number, f"a sparse row is {{position value, ...}}, with positions below {len(tokens)}.")
        tokens[int(item[1])], at = item[2], item.end()
    return tokens
