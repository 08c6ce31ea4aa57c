"""Weka's ARFF, with sparse rows, dates and strings, and its dialect in KEEL.

To Weka, any run of commas and white space parts two values. Other programs write bare values with spaces in them, and
empty fields for gaps. So a row is read as Weka reads it, and only if that does not fill the columns, by its commas.
"""

import re
from collections.abc import Iterator
from itertools import chain

from roughcut._core.errors import RoughcutError
from roughcut.formats.fields import NAME, QUOTED, Rows, fault, is_quoted, numbered_lines, split_at_commas
from roughcut.formats.options import ReadOptions, find_column
from roughcut.formats.raw import Declared, RawTable
from roughcut.formats.source import Source
from roughcut.table.dates import ISO

MAX_SPARSE_CELLS = 200_000_000

_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_JAVA_FIELDS |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p"}
_JAVA_FIELDS |= {"EEE": "%a", "EEEE": "%A", "Z": "%z", "X": "%z", "XXX": "%z"}
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{QUOTED})|[^%])*")
_ROW_WEIGHT = re.compile(r"[\s,}]\{[^{}]*\}[\s,]*$")
_ATTRIBUTE = re.compile(
    rf"{NAME}(?<!,)(?:[\s,]+|(?<=['\"])|(?=\{{))"  # The name, up to a separator, its closing quote or a brace.
    r"(?:\{(.*?)\}(?:\s*\{[\d.]+\})?"  # Then a list of values, which Weka may follow with a weight,
    r"|([A-Za-z]+)[\s,]*(.*))"  # or a type, and the rest of the line.
)
_SPARSE_ITEM = re.compile(rf"\s*(\d+)\s+({QUOTED}|[^,]+?)\s*(?:,|$)")
_SEPARATORS = ", \t"
_TOKEN = re.compile(rf"{QUOTED}|[^\x00- ,]+")
# The escapes of Java's StreamTokenizer: a character's code in octal, or a letter. Any other stands for itself.
_ESCAPE = re.compile(r"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))")
_CONTROL_CHARACTERS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def read_arff(source: Source, options: ReadOptions) -> RawTable:
    lines = _lines(source.text(options.encoding))
    columns, allowed, roles = [], dict[str, list[str]](), {}
    for number, line in lines:
        keyword, rest = re.match(r"(.[^\s,]*)[\s,]*(.*)", line.strip(_SEPARATORS), re.DOTALL).groups()  # type: ignore[union-attr]
        if keyword.lower() == "@data":
            lines = chain([(number, rest)] if rest else [], lines)
            break
        if keyword.lower() == "@attribute":
            name, declared, values = _attribute(source.name, number, rest)
            columns.append((name, declared))
            allowed |= {} if values is None else {name: values}
        elif re.fullmatch(r"@(in|out)puts?", keyword.lower()):
            roles[keyword.lower()[1]] = [
                find_column(_unquoted(own), (n for n, _ in columns)) for own in split_at_commas(rest) or () if own
            ]
        elif keyword.lower() != "@relation":
            raise fault(source.name, number, f"expected @attribute or @data, but found {keyword[:40]!r}.")
    else:
        raise RoughcutError(f"{source.name} has no @data line.")
    rows = Rows(source.name, columns, allowed, ("?", "<null>", ""), _unquoted)
    # In a sparse row, an omitted value is 0, or the first declared one.
    omitted = [
        _requoted(allowed[name][0]) if allowed.get(name) else "0" if own.kind == "number" else "?"
        for name, own in columns
    ]
    for number, line in lines:
        if "}" in line and _ROW_WEIGHT.search(line.lstrip(_SEPARATORS)):
            raise fault(
                source.name, number, "this row has a weight in braces. Make the weights a column, and use --weight."
            )
        if line.lstrip(_SEPARATORS).startswith("{"):
            if len(rows) * len(columns) > MAX_SPARSE_CELLS:
                raise fault(source.name, number, f"sparse rows are limited to {MAX_SPARSE_CELLS:,} cells in all.")
            rows.add(number, _sparse(source.name, number, line.strip(_SEPARATORS), omitted))
        else:
            rows.add(number, _dense(line, len(columns)))
    last = None if columns[-1][1].kind == "date" else columns[-1][0]
    target = roles["o"][-1] if roles.get("o") else last
    ignored = [name for name, _ in columns if name not in roles.get("i", [name]) and name != target]
    return rows.table(target=target, ignored=ignored)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The numbered lines that hold more than separators, without their comments."""
    for number, line in numbered_lines(text):
        if "%" in line:
            line = _BEFORE_COMMENT.match(line)[0].rstrip()  # type: ignore[index]
        if line.strip(_SEPARATORS):
            yield number, line


def _tokens(text: str) -> list[str] | None:
    """Weka's tokens, still in their quotes; None if a quote is not closed."""
    tokens = _TOKEN.findall(text)
    if ("'" in text or '"' in text) and any(token[0] in "'\"" and not is_quoted(token) for token in tokens):
        return None
    return tokens


def _unquoted(token: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 8)) if escape[1] else _CONTROL_CHARACTERS.get(escape[2], escape[2])

    return _ESCAPE.sub(character, token[1:-1]) if is_quoted(token) else token


def _requoted(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _attribute(source: str, number: int, text: str) -> tuple[str, Declared, list[str] | None]:
    parts = _ATTRIBUTE.fullmatch(text)
    name, kind = (_unquoted(parts[1]), (parts[3] or "").lower()) if parts else ("", "")
    if parts and parts[2] is not None and (values := _declared_values(parts[2])) is not None:
        return name, Declared("text"), values
    if kind in ("numeric", "real", "integer", "string"):
        return name, Declared("text" if kind == "string" else "number"), None
    if parts and kind == "date":
        return name, Declared("date", pattern=_strptime_pattern(source, number, _unquoted(parts[4]))), None
    raise fault(source, number, "an attribute needs a name and a type: numeric, string, date or a list in braces.")


def _declared_values(text: str) -> list[str] | None:
    """Weka's reading of a list, and then the values with spaces that a row read by its commas may hold."""
    tokens = [*(_tokens(text) or ()), *filter(None, split_at_commas(text) or () if "," in text else ())]
    return list(dict.fromkeys(map(_unquoted, tokens))) if tokens or not text.strip(_SEPARATORS) else None


def _strptime_pattern(source: str, number: int, java: str) -> str:
    def field(part: re.Match[str]) -> str:
        if part[1] is None and part[0] not in _JAVA_FIELDS:
            raise fault(source, number, f"the date pattern {java!r} has the field {part[0]!r}, which is not supported.")
        return _JAVA_FIELDS[part[0]] if part[1] is None else part[1]

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", field, java.replace("%", "%%")) if java else ISO


def _dense(line: str, n_columns: int) -> list[str] | None:
    tokens = _tokens(line)
    if tokens is not None and len(tokens) == n_columns:
        return tokens
    fields = split_at_commas(line if "," in line else line.replace("\t", ","))
    while fields and len(fields) > n_columns and not fields[-1]:
        fields.pop()
    return fields if fields and len(fields) == n_columns else tokens


def _sparse(source: str, number: int, line: str, omitted: list[str]) -> list[str]:
    items, row = _sparse_items(line[1:-1]), omitted.copy()
    if items is None or not line.endswith("}") or any(position >= len(row) for position, _ in items):
        raise fault(source, number, f"a sparse row is {{position value, ...}}, with positions below {len(row)}.")
    for position, token in items:
        row[position] = token
    return row


def _sparse_items(text: str) -> list[tuple[int, str]] | None:
    """Each position with its token: as Weka pairs them, or else with a comma after each pair."""
    tokens = _tokens(text)
    if tokens is not None and len(tokens) % 2 == 0 and all(map(str.isdecimal, tokens[::2])):
        return list(zip(map(int, tokens[::2]), tokens[1::2], strict=True))
    items, at = [], 0
    while item := _SPARSE_ITEM.match(text, at):
        items.append((int(item[1]), item[2]))
        at = item.end()
    return items if at == len(text) else None
