"""Users' names in a plot: safe to draw, no wider than their room, and still told apart. Sizes are in points."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import takewhile
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from roughcut.report.model_page.texts import plain_name
from roughcut.table import label_text

_WORDS_AROUND = 4
_CUT = "\N{HORIZONTAL ELLIPSIS}"
# Letters are measured at a large size, where rounding does not matter. Small ones are drawn a little wider.
_MEASURED_SIZE, _SPARE = 100, 1.04


def readable(label: Any) -> str:
    return plain_name(label_text(label))


def drawable(text: str) -> str:
    """Kept from being read as a formula or, in a legend, hidden."""
    return ("\N{HAIR SPACE}" if text.startswith("_") else "") + text.replace("$", r"\$")


def width_of(text: str, size: float) -> float:
    """That of its longest line."""
    return size * max(sum(map(_letter_width, line)) for line in text.split("\n"))


def n_lines_of(texts: Iterable[str]) -> int:
    return 1 + max((text.count("\n") for text in texts), default=0)


def fitted(text: str, width: float, size: float, n_lines: int = 1) -> str:
    """Broken between words into at most so many lines. What is still too long loses its middle."""
    lines: list[str] = []
    while len(lines) < n_lines - 1 and width_of(text, size) > width:
        ends = [match.end() for match in re.finditer(r"[ _/-]", _start_of(text, width, size))]
        if not ends:
            break
        lines.append(text[: ends[-1]].rstrip())
        text = text[ends[-1] :]
    if width_of(text, size) > width:
        half = (width - width_of(_CUT, size)) / 2
        start = _start_of(text, half, size)
        end = _start_of(text[::-1], 2 * half - width_of(start, size), size)[::-1]
        text = start.rstrip() + _CUT + end.lstrip()
    return "\n".join([*lines, text])


def fitted_names(names: list[str], width: float, size: float, n_lines: int = 1) -> list[str]:
    """Names that would read the same once cut show the part in which they differ or, failing that, get a number."""
    shown = [fitted(name, width, size, n_lines) for name in names]
    for alike in _same_places(shown):
        for n_words in range(_WORDS_AROUND, -1, -1):
            parts = _differing_parts([names[at] for at in alike], n_words)
            cut = [fitted(part, width, size, n_lines) for part in parts]
            if is_whole(parts, cut):
                break
        for at, text in zip(alike, cut, strict=True):
            shown[at] = text
    for alike in _same_places(shown):
        for at in alike:
            number = f" ({at + 1})"
            shown[at] = fitted(names[at], width - width_of(number, size), size, n_lines) + number
    return shown


def is_whole(names: list[str], shown: list[str]) -> bool:
    """Whether nothing was cut, though lines may have been broken."""
    return "".join("".join(names).split()) == "".join("".join(shown).split())


@cache
def _letter_width(letter: str) -> float:
    font = FontProperties(size=_MEASURED_SIZE)
    # Between two bars, so that the blank sides of the letter count too.
    with_it, without = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] for text in (f"|{letter}|", "||")
    )
    return _SPARE * (with_it - without) / _MEASURED_SIZE


def _start_of(text: str, width: float, size: float) -> str:
    """The longest start that fits."""
    for at, letter in enumerate(text):
        width -= size * _letter_width(letter)
        if width < 0:
            return text[:at]
    return text


def _same_places(texts: list[str]) -> list[list[int]]:
    places = defaultdict(list)
    for at, text in enumerate(texts):
        places[text].append(at)
    return [own for own in places.values() if len(own) > 1]


def _n_in_common(texts: list[list[str]]) -> int:
    """How many words all of them begin with."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*texts, strict=False))))


def _differing_parts(names: list[str], n_words: int) -> list[str]:
    """The words in which they differ, with so many more on each side."""
    texts = [re.findall(r"[^ _/-]+[ _/-]*|[ _/-]+", name) for name in names]
    n_first = _n_in_common(texts)
    n_last = _n_in_common([words[n_first:][::-1] for words in texts])
    n_first, n_last = max(n_first - n_words, 0), max(n_last - n_words, 0)
    parts = ("".join(words[n_first : len(words) - n_last]).rstrip() for words in texts)
    return [_CUT * bool(n_first) + part + _CUT * bool(n_last) for part in parts]
