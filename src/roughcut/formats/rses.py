"""The `.tab` files of RSES 2, as Rseslib reads them."""

import re

from roughcut._core.errors import RoughcutError
from roughcut.formats.fields import Rows, fault, is_quoted, numbered_lines
from roughcut.formats.options import ReadOptions
from roughcut.formats.raw import Declared, RawTable
from roughcut.formats.source import Source

_COMMENT_MARKS = ("%", "#", "$")
# Quotes hold white space and commas. There are no escapes: a backslash is a character like any other.
_TOKEN = re.compile(r"""(?:'.*?'|".*?")(?![^\s,])|[^\s,]+""")
_COUNT = re.compile(r"(ATTRIBUTES|OBJECTS)[\s,]+(\d+)[\s,]*", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"({_TOKEN.pattern})[\s,]+(numeric|symbolic)([\s,]+\d+)?[\s,]*", re.IGNORECASE)


def read_rses(source: Source, options: ReadOptions) -> RawTable:
    lines, columns, stated = numbered_lines(source.text(options.encoding), _COMMENT_MARKS), [], {}
    for number, line in lines:
        if count := _COUNT.fullmatch(line):
            stated[count[1].lower()] = int(count[2])
            if "objects" in stated:
                break
        elif stated and (column := _ATTRIBUTE.fullmatch(line)):
            columns.append((_unquoted(column[1]), Declared("number" if column[2].lower() == "numeric" else "text")))
        elif stated or not line.upper().startswith("TABLE"):
            raise fault(source.name, number, "expected an attribute's name and 'numeric' or 'symbolic', or a count.")
    rows = Rows(source.name, columns, {}, ("?",), _value)
    for number, line in lines:
        rows.add(number, _TOKEN.findall(line))
    for what, found in (("attributes", len(columns)), ("objects", len(rows))):
        if stated.get(what) != found:
            raise RoughcutError(f"{source.name} declares {stated.get(what, 'no')} {what}, but holds {found}.")
    return rows.table(target=columns[-1][0])


def _value(token: str) -> str | None:
    return None if token.upper() in ("MISSING", "NULL") else _unquoted(token)


def _unquoted(token: str) -> str:
    return token[1:-1] if is_quoted(token) else token
