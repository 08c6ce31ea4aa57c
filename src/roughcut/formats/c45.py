"""C4.5's pair of files: `.names` declares the columns, and `.data` or `.test` holds the rows."""

import re
from pathlib import Path

from roughcut._core.errors import RoughcutError
from roughcut.formats.fields import Rows, fault, numbered_lines
from roughcut.formats.options import ReadOptions
from roughcut.formats.raw import Declared, RawTable
from roughcut.formats.source import Source

_NUMERIC = {"continuous": Declared("number")}


def sibling(path: Path, suffix: str) -> Path:
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def read_c45(source: Source, options: ReadOptions) -> RawTable:
    data_path = sibling(source.given, ".data") if source.suffix == ".names" else source.given
    with Source(sibling(source.given, ".names")) as names, Source(data_path) as data:
        entries = _entries(names.text(options.encoding))
        columns, allowed, ignored = [], {}, []
        for number, entry in entries[1:]:
            name, *kind = _split(entry, ":", keep_escapes=True)
            if len(kind) != 1:
                hint = "If this file only describes the data, give --input-format csv --no-header."
                raise fault(names.name, number, f"expected an attribute's name, a colon and its values. {hint}")
            name = _split(name, ":")[0]
            columns.append((name, _NUMERIC.get(kind[0], Declared("text"))))
            if kind[0] in ("ignore", "label"):
                ignored.append(name)
            elif kind[0] not in _NUMERIC and not re.fullmatch(r"discrete \d+", kind[0]):
                allowed[name] = _split(kind[0], ",")
        if not columns:
            raise RoughcutError(f"{names.name} must list the classes, and then each attribute.")
        classes, taken = _split(entries[0][1], ","), [name for name, _ in columns]
        # C5.0 may name an attribute as the target, where C4.5 lists the classes of an unnamed last column.
        target = (
            classes[0]
            if classes[0] in taken and len(classes) == 1
            else next(n for n in ("class", "class_", "class__") if n not in taken)
        )
        if target not in taken:
            columns.append((target, Declared("text")))
            allowed[target] = classes
        rows = Rows(data.name, columns, allowed, ("?",))
        for number, line in _uncommented(data.text(options.encoding)):
            rows.add(number, _split(re.sub(r"(?<!\\)\.$", "", line), ","))
    return rows.table(target=target, ignored=ignored)


def _uncommented(text: str) -> list[tuple[int, str]]:
    return list(numbered_lines(re.sub(r"(?<!\\)\|[^\n]*", "", text)))


def _entries(text: str) -> list[tuple[int, str]]:
    """An entry ends at a full stop or at the end of a line, unless a comma or colon carries it on."""
    entries: list[tuple[int, str]] = []
    for number, line in _uncommented(text):
        if entries and entries[-1][1].endswith((",", ":")):
            number, line = entries[-1][0], f"{entries.pop()[1]} {line}"
        entries += [(number, part) for part in re.split(r"(?<!\\)\.(?:\s+|$)", line) if part]
    return entries


def _split(text: str, separator: str, keep_escapes: bool = False) -> list[str]:
    parts = [" ".join(part.split()) for part in re.split(rf"(?<!\\){separator}", text)]
    return parts if keep_escapes or "\\" not in text else [re.sub(r"\\(.)", r"\1", part) for part in parts]
