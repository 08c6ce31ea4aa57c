"""Small helpers for text that people read."""

import math
from collections.abc import Container, Iterable, Sequence

# Rich cuts cells short to fit its console, and these lines must stay whole.
_NO_WIDTH_LIMIT = 1 << 30
# A figure beyond these is written with an exponent.
_MOST_DECIMALS, _LARGEST_IN_FULL = 7, 1e16


def printable(text: str) -> str:
    """Spell out control characters, so that a name or value cannot steer a terminal or forge a line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{amount(count)} {noun if count == 1 else plural or noun + 's'}"


def in_words(texts: Iterable[str], joiner: str = "and") -> str:
    """One or more texts, as in "a, b and c"."""
    *firsts, last = map(printable, texts)
    return f"{', '.join(firsts)} {joiner} {last}" if firsts else last


def amount(count: float) -> str:
    """A count of rows, which weights can make fractional."""
    return f"{count:,.0f}" if count == round(count) or count >= 100 else f"{count:.3g}"


def exact(number: float) -> str:
    """The shortest text that reads back as this very number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def significant(number: float, digits: int) -> float:
    """Rounded to so many significant digits."""
    return float(f"{number:.{digits}g}")


def figure(number: float, precision: float | None = None) -> str:
    """A measurement for reading: with three digits, or as many as show a difference of the size of `precision`."""
    if not math.isfinite(number):
        return "-"
    size = abs(precision or number) or 1.0
    decimals = 2 - math.floor(math.log10(size))
    if decimals > _MOST_DECIMALS or abs(number) >= _LARGEST_IN_FULL:
        return f"{number:.{min(3 + max(math.floor(math.log10(abs(number) / size or 1)), 0), 17)}g}"
    return f"{number:,.{max(decimals, 0)}f}"


def aligned(rows: Sequence[Sequence[str]], left: Container[int] = (0,), indent: str = "") -> list[str]:
    """Rows of cells as lines, in columns that are right-aligned unless their position is in `left`."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    if not rows:
        return []
    columns = [Column(justify="left" if at in left else "right", no_wrap=True) for at in range(len(rows[0]))]
    table = Table(*columns, box=None, show_header=False, pad_edge=False, padding=(0, 2, 0, 0))
    # One cell of many lines for each column is several times as fast as a cell for each value. `Text` is never markup.
    table.add_row(*(Text("\n".join(map(printable, cells))) for cells in zip(*rows, strict=True)))
    lines = Console(width=_NO_WIDTH_LIMIT, force_terminal=False).render_lines(table, pad=False)
    return [(indent + "".join(piece.text for piece in line)).rstrip() for line in lines]


def percent(share: float) -> str:
    return "-" if share != share else f"{share:.1%}"
