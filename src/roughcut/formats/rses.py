"""The `.tab` files of RSES 2."""

import re

from roughcut._core.errors import RoughcutError
from roughcut.formats.fields import NAME, Rows, fault, numbered_lines, split_at_any, unquoted
from roughcut.formats.options import ReadOptions
from roughcut.formats.raw import Declared, RawTable
from roughcut.formats.source import Source


def read_rses(source: Source, options: ReadOptions) -> RawTable:
    lines, columns, stated = numbered_lines(source.text(options.encoding), "%"), [], {}
    for number, line in lines:
        if count := re.fullmatch(r"(ATTRIBUTES|OBJECTS)\s+(\d+)", line, re.IGNORECASE):
            stated[count[1].lower()] = int(count[2])
            if "objects" in stated:
                break
        elif stated and (column := re.fullmatch(rf"{NAME}\s+(numeric|symbolic)(\s+\d+)?", line, re.IGNORECASE)):
            columns.append((unquoted(column[1]), Declared("number" if column[2].lower() == "numeric" else "text")))
        elif stated or not line.upper().startswith("TABLE"):
            raise fault(source.name, number, "expected an attribute's name and 'numeric' or 'symbolic', or a count.")
    rows = Rows(source.name, columns, {}, ("MISSING", "NULL", "?"))
    for number, line in lines:
        rows.add(number, split_at_any(line))
    for what, found in (("attributes", len(columns)), ("objects", len(rows))):
        if stated.get(what) != found:
            raise RoughcutError(f"{source.name} declares {stated.get(what, 'no')} {what}, but holds {found}.")
    return rows.table(target=columns[-1][0])
