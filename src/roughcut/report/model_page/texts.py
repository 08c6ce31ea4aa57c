"""The terminal's texts as a page should show them."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from roughcut._core.errors import Note
from roughcut._core.text import printable

_ESCAPE = r"\\x[0-9a-f]{2}|\\u[0-9a-f]{4}"
_QUOTED_OR_ESCAPE = re.compile(rf'(?<![^\s{{(])"((?:[^"]|"")*)"|{_ESCAPE}')
_INSIDE_QUOTES = re.compile(rf'""|\\\\|{_ESCAPE}')
# A text as `repr` writes it, and the word before it if that says that it is no cell.
_CITED = re.compile(r"""((?i:column|rule|sheet) )?(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)""")
_LEFT_OFF = "\N{HORIZONTAL ELLIPSIS}"
_ROW_NUMBERS = re.compile(r"\b(rows?) \d[\d,]*(?<!,)(?:, \d+)*(?: and [\d,]+ more)?")
# Advice comes last in a note. It starts with the first sentence, after the opening one, that names an option.
_ADVICE = re.compile(r"(?<=\.) (?=[A-Z])(?:(?!\. [A-Z]).)*?[ (]--[a-z].*")


def as_typed(text: str) -> str:
    """Undo what the grammar and the terminal do to quotes, backslashes and odd spaces. Control characters stay spelled.

    A page can tell a value from the words around it without them.
    """
    return _QUOTED_OR_ESCAPE.sub(_restored, printable(text))


def _restored(match: re.Match[str]) -> str:
    if match[1] is None:
        return _space(match[0])
    typed = _INSIDE_QUOTES.sub(lambda own: own[0][0] if len(own[0]) == 2 else _space(own[0]), match[1])
    if '"' in typed:
        return f"\N{LEFT DOUBLE QUOTATION MARK}{typed}\N{RIGHT DOUBLE QUOTATION MARK}"
    return f'"{typed}"' if typed.isprintable() else typed


def _space(escape: str) -> str:
    char = chr(int(escape[2:], 16))
    return char if unicodedata.category(char) == "Zs" else escape


def plain_name(text: str) -> str:
    """A name or value by itself, which no grammar has quoted."""
    return "".join(char if unicodedata.category(char) == "Zs" else printable(char) for char in text)


def in_a_row(texts: Iterable[str], most: int) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    shown = [plain_name(text) for text in texts]
    *firsts, last = shown if len(shown) <= most else [*shown[:most], f"{len(shown) - most:,} more"]
    return f"{', '.join(firsts)} and {last}" if firsts else last


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def without_cells(note: str, harmless: Collection[object]) -> str:
    """A note's own wording for a page. Any other loses its advice on options, and the cells and rows that it cites.

    `harmless` values stay.
    """
    if isinstance(note, Note) and note.shareable is not None:
        return note.shareable
    cited = {form for own in harmless for form in (repr(own), f'"{own}"')}  # A rule has the second form.
    note = _CITED.sub(lambda own: own[0] if own[1] or own[2] in cited else f"'{_LEFT_OFF}'", _ADVICE.sub("", note))
    return _ROW_NUMBERS.sub(lambda own: "one row" if own[1] == "row" else "some rows", note)
