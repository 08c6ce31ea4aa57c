"""What the readers of the field's text formats share."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from roughcut._core.errors import RoughcutError, listing
from roughcut.formats.raw import Declared, RawTable, check_names, in_memory

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
NAME = rf"({QUOTED}|[^\s{{]+)"

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_BY_COMMAS = re.compile(rf"\s*({QUOTED}|(?:[^,'\"\s][^,]*)?)\s*(,|$)")
_BY_ANY = re.compile(rf"{QUOTED}|[^\s,]+")


def numbered_lines(text: str, comment: str | tuple[str, ...] = ()) -> Iterator[tuple[int, str]]:
    """The trimmed lines that hold anything, less the lines that begin with a `comment` mark."""
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if line and not line.startswith(comment):
            yield number, line


def fault(source: str, line: int, message: str) -> RoughcutError:
    return RoughcutError(f"{source}, line {line}: {message}")


def is_quoted(token: str) -> bool:
    return len(token) > 1 and token[0] in "'\"" and token[-1] == token[0]


def unquoted(token: str) -> str:
    if not is_quoted(token):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def split_at_commas(line: str) -> list[str] | None:
    """The tokens, still in their quotes; None if the quotes do not pair up."""
    if "'" not in line and '"' not in line:
        return [token.strip() for token in line.split(",")]
    tokens, at = [], 0
    while field := _BY_COMMAS.match(line, at):
        tokens.append(field[1].strip())
        if not field[2]:
            return tokens
        at = field.end()
    return None


def split_at_any(line: str) -> list[str]:
    """Tokens between commas or white space."""
    return _BY_ANY.findall(line)


class Rows:
    """Collects the rows of a file whose header declares its columns.

    `allowed` lists a column's only values. `value_of` reads a token that is not among the `missing` marks.
    """

    def __init__(
        self,
        source: str,
        columns: Sequence[tuple[str, Declared]],
        allowed: Mapping[str, Sequence[str]],
        missing: Sequence[str],
        value_of: Callable[[str], str | None] = unquoted,
    ) -> None:
        check_names(source, [name for name, _ in columns])
        if not columns:
            raise RoughcutError(f"{source} declares no attribute.")
        self._source, self._declared, self._allowed, self._missing = source, dict(columns), allowed, set(missing)
        self._value_of = value_of
        self._rows: list[Sequence[str]] = []
        self._lines: list[int] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, line: int, tokens: Sequence[str] | None) -> None:
        if tokens is None:
            raise fault(self._source, line, "a quote is opened and not closed.")
        if len(tokens) != len(self._declared):
            raise fault(
                self._source, line, f"found {len(tokens)} values where {len(self._declared)} attributes are declared."
            )
        self._rows.append(tokens)
        self._lines.append(line)

    def table(self, **facts: Any) -> RawTable:
        columns = {}
        for name, tokens in zip(
            self._declared, list(zip(*self._rows, strict=True)) or [()] * len(self._declared), strict=True
        ):
            values = {own: None if own in self._missing else self._value_of(own) for own in dict.fromkeys(tokens)}
            allowed = {None, *self._allowed[name]} if name in self._allowed else None
            for token, value in values.items() if allowed else ():
                if allowed and value not in allowed:
                    message = (
                        f"column {name!r} holds {value!r}, which is not among its declared values: "
                        f"{listing(self._allowed[name])}."
                    )
                    raise fault(self._source, self._lines[tokens.index(token)], message)
            columns[name] = pa.array([values[token] for token in tokens], pa.large_string())
        return in_memory(self._source, pa.table(columns), self._lines, declared=self._declared, exact=True, **facts)
