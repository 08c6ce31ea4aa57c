"""The `.isf` files of ROSE2, 4eMka and jMAF."""

import re

from roughcut.formats.fields import Rows, fault, numbered_lines, split_at_any, unquoted
from roughcut.formats.options import ReadOptions, find_column, matching_name
from roughcut.formats.raw import Declared, RawTable
from roughcut.formats.source import Source


def read_isf(source: Source, options: ReadOptions) -> RawTable:
    sections, section = dict[str, list[tuple[int, str]]](), ""
    for number, line in numbered_lines(source.text(options.encoding)):
        if re.fullmatch(r"\*\*[A-Za-z]+", line):
            section = line[2:].upper()
        else:
            sections.setdefault(section, []).append((number, line))
    columns, allowed, ignored, target = [], {}, [], None
    for number, line in sections.get("ATTRIBUTES", ()):
        parts = re.fullmatch(r"([+-]?)\s*(.+?)\s*:\s*(?:\[(.*)\]|\((.*)\)|(\S+)).*", line)
        if not parts or (parts[5] and parts[2].lower() != "decision"):
            raise fault(source.name, number, "expected a name, a colon, and a type in ( ) or values in [ ].")
        name = parts[2]
        if parts[5]:
            target = parts[5]
        elif parts[3] is not None:
            allowed[name] = [unquoted(value) for value in split_at_any(parts[3])]
            columns.append((name, Declared("text")))
        else:
            columns.append(
                (name, Declared("number" if parts[4].strip().lower() in ("continuous", "integer") else "text"))
            )
        ignored += [name] if parts[1] == "-" else []
    preferences = _preferences(source, sections.get("PREFERENCES", []), [name for name, _ in columns])
    # Values that are preferred in their order are ordered categories.
    ordered = {
        name: Declared("ordered", tuple(dict.fromkeys(allowed[name]))) for name in preferences if name in allowed
    }
    columns = [(name, ordered.get(name, declared)) for name, declared in columns]
    rows = Rows(source.name, columns, allowed, ("?",))
    for number, line in sections.get("EXAMPLES", ()):
        rows.add(number, split_at_any(line))
    target = find_column(target, (name for name, _ in columns)) if target else None
    return rows.table(target=target, ignored=[name for name in ignored if name != target], preferences=preferences)


def _preferences(source: Source, lines: list[tuple[int, str]], names: list[str]) -> dict[str, str]:
    """The direction of each column that has one."""
    directions = {}
    for number, line in lines:
        parts = re.fullmatch(r"(.+?)\s*:\s*(gain|cost|none)", line, re.IGNORECASE)
        if not parts:
            raise fault(source.name, number, "expected a name, a colon, and gain, cost or none.")
        name = matching_name(parts[1], names)
        if name is None:
            raise fault(source.name, number, f"there is no attribute {parts[1]!r}.")
        directions[name] = parts[2].lower()
    return {name: way for name, way in directions.items() if way != "none"}
