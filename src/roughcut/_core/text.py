"""Small helpers for text that people read."""

from collections.abc import Container, Sequence


def printable(text: str) -> str:
    """Spell out control characters, so that a name or value cannot steer a terminal or forge a line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{amount(count)} {noun if count == 1 else plural or noun + 's'}"


def amount(count: float) -> str:
    """A count of rows, which weights can make fractional."""
    return f"{count:,.0f}" if count == round(count) or count >= 100 else f"{count:.3g}"


def exact(number: float) -> str:
    """The shortest text that reads back as this very number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def aligned(rows: Sequence[Sequence[str]], left: Container[int] = (0,), indent: str = "") -> list[str]:
    """Rows of cells as lines, in columns that are right-aligned unless their position is in `left`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = ([(cell.ljust if at in left else cell.rjust)(widths[at]) for at, cell in enumerate(row)] for row in rows)
    return [(indent + "  ".join(cells)).rstrip() for cells in padded]


def percent(share: float) -> str:
    return "-" if share != share else f"{share:.1%}"
