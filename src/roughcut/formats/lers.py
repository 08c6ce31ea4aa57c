"""The data files of LERS: `< a a d >`, then `[ names ]`, then values between any white space."""

import re

import pyarrow as pa

from roughcut._core.errors import RoughcutError
from roughcut.formats.fields import fault, numbered_lines
from roughcut.formats.options import ReadOptions
from roughcut.formats.raw import Declared, RawTable, check_names, in_memory
from roughcut.formats.source import Source
from roughcut.table import Missing

MARKS = tuple(kind.value for kind in Missing)

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]?inf")


def read_lers(source: Source, options: ReadOptions) -> RawTable:
    text = re.sub(r"![^\n]*", "", source.text(options.encoding))
    header = re.match(r"\s*<([^>]*)>\s*\[(.*?)\](?=\s|$)", text, re.DOTALL)
    if not header:
        raise RoughcutError(
            f"{source.name} must begin with the columns' roles and names, as in < a a d > [ x y class ]."
        )
    roles, names = header[1].lower().split(), header[2].split()
    if len(roles) != len(names) or roles.count("d") != 1 or not set(roles) <= set("adx"):
        raise RoughcutError(
            f"{source.name} has {len(names)} names, so it needs as many of a, d and x between < and >, with one d."
        )
    check_names(source.name, names)
    tokens, lines = list[str](), list[int]()
    for number, line in numbered_lines("\n" * header[0].count("\n") + text[header.end() :]):
        tokens += line.split()
        lines += [number] * (-(-len(tokens) // len(names)) - len(lines))
    if len(tokens) % len(names):
        raise fault(source.name, lines[-1], f"the last case has {len(tokens) % len(names)} of {len(names)} values.")
    columns = {name: tokens[at :: len(names)] for at, name in enumerate(names)}
    target = names[roles.index("d")]
    numeric = {
        name: name != target and all(map(_NUMBER.fullmatch, set(own) - set(MARKS))) for name, own in columns.items()
    }
    return in_memory(
        source.name,
        pa.table({name: pa.array(own, pa.large_string()) for name, own in columns.items()}),
        lines,
        target=target,
        declared={name: Declared("number" if numeric[name] else "text") for name in names},
        ignored=[name for name, role in zip(names, roles, strict=True) if role == "x"],
        exact=True,
        missing_kinds=True,
    )
