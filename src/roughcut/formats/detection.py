"""The readers by name, and which one a file needs."""

import re
from collections.abc import Callable

from roughcut._core.errors import RoughcutError
from roughcut.formats.arff import read_arff
from roughcut.formats.c45 import read_c45, sibling
from roughcut.formats.delimited import read_delimited
from roughcut.formats.isf import read_isf
from roughcut.formats.lers import read_lers
from roughcut.formats.options import ReadOptions
from roughcut.formats.parquet import read_parquet
from roughcut.formats.raw import RawTable
from roughcut.formats.rses import read_rses
from roughcut.formats.source import Source
from roughcut.formats.workbook import read_workbook

READERS: dict[str, Callable[[Source, ReadOptions], RawTable]] = {
    "csv": read_delimited,
    "excel": read_workbook,
    "parquet": read_parquet,
    "arff": read_arff,
    "keel": read_arff,
    "lers": read_lers,
    "rses": read_rses,
    "isf": read_isf,
    "c45": read_c45,
}

_SUFFIXES = {".arff": "arff", ".isf": "isf", ".names": "c45", ".parquet": "parquet", ".lers": "lers"}
_MAGIC = {b"PAR1\x15": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
# Extensions such as .dat, .tab and .txt say nothing, so these formats are told by how they begin.
_OPENINGS = {
    "arff": rb"(?i)(?:%[^\n]*+\s*+)*+@(relation|attribute)\s",
    "lers": rb"(?i)(?:![^\n]*+\s*+)*+<(\s*+[adx](?![^\s>])|\s*+![^\n]*+)++\s*>",
    "rses": rb"(?i)(?:[%#$][^\n]*+\s*+)*+(TABLE[^\n]*+\s*+)?(?:[%#$][^\n]*+\s*+)*+ATTRIBUTES\s+\d",
    "isf": rb"(?i)\*\*ATTRIBUTES",
}


def detect_format(source: Source) -> str:
    if source.suffix in _SUFFIXES:
        return _SUFFIXES[source.suffix]
    if source.suffix in (".data", ".test") and sibling(source.given, ".names").exists():
        return "c45"
    with source.path.open("rb") as file:
        head = file.read(1 << 16)
    text = head.replace(b"\0", b"").replace(b"\r", b"\n").lstrip(b"\xef\xbb\xbf\xff\xfe").lstrip()
    found = [name for magic, name in _MAGIC.items() if head.startswith(magic)]
    return next(iter(found + [name for name, opening in _OPENINGS.items() if re.match(opening, text)]), "csv")


def check_options(options: ReadOptions, source: str, format: str) -> None:
    for name, needed in (("sheet", ("excel",)), ("separator", ("csv",)), ("header", ("csv", "excel"))):
        if getattr(options, name) is not None and format not in needed:
            raise RoughcutError(f"The option {name} does not apply to {source}, whose format is {format}.")
