"""When two spellings are one category."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from roughcut._core.text import exact

# A column with more distinct texts than this holds no vocabulary, and its spellings are not compared.
MOST_WORDS = 50_000

TRUTHS = {"true": True, "t": True, "yes": True, "1": True, "1.0": True}
TRUTHS |= {"false": False, "f": False, "no": False, "0": False, "0.0": False}

# Case can carry meaning in short codes, such as the genotypes AA and Aa, but not in these.
_SHORT_WORDS = {"no", "ok", "ja", "si", "y", "n"}
_NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_DIGITS_OF_A_FLOAT = 15


def word_keys(texts: Sequence[str]) -> list[str]:
    """A key for each text, the same for those that are one word, as `Yes`, `YES` and `yes.` are.

    If any of them has capitals of another pattern, as `AaBb` or `mPa` has, case tells them all apart.
    """
    cased = {_folded(text) for text in texts if not _has_plain_case(text)}
    return [_tidy(text) if _folded(text) in cased else _folded(text) for text in texts]


def likeness(text: str) -> str:
    """The same for all texts that some program or person might write for one value."""
    return _shortest_numeral(text.strip()) or _folded(text)


def lookalikes(texts: Iterable[str]) -> set[str]:
    """Those of the texts that another one resembles."""
    alike = defaultdict(list)
    for text in texts:
        alike[likeness(text)].append(text)
    return {text for group in alike.values() if len(group) > 1 for text in group}


def case_variants(text: str) -> list[str]:
    """A word in lower case, capitalised and in upper case, with and without a full stop."""
    word = text.removesuffix(".")
    if not (_is_word(word) and _has_plain_case(word)):
        return []
    cases = dict.fromkeys((word, word.lower(), word.capitalize(), word.title(), word.upper()))
    return [own + stop for stop in ("", ".") for own in cases]


def is_phrase(text: str) -> bool:
    """Three or more words in plain letter case. Only in ASCII, whose case every database changes alike."""
    words = re.findall("[A-Za-z]+", text)
    return len(words) >= 3 and text.isascii() and text == text.strip() and _has_plain_case(text)


def program_variants(text: str) -> list[str]:
    """How programs write the text back once they have taken it for a number, a time or a date."""
    variants = [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
    if numeral := _shortest_numeral(text):
        variants += [numeral, f"{numeral}.0"] if numeral.lstrip("-").isdigit() else [numeral]
    if clock := re.fullmatch(r"(\d\d?):(\d\d)(:\d\d)?", text):
        variants.append(f"{clock[1].zfill(2)}:{clock[2]}{clock[3] or ':00'}")
    if day := re.fullmatch(r"(\d{4}-\d\d-\d\d)( 00:00:00)?", text):
        variants += [day[1], f"{day[1]} 00:00:00"]
    return variants


def is_numeral(text: str) -> bool:
    return bool(_NUMERAL.fullmatch(text))


def _shortest_numeral(text: str) -> str | None:
    if not is_numeral(text):
        return None
    if text.lstrip("+-").isdigit() and len(text) < 100:
        return str(int(text))
    return exact(float(text)) if len(text) <= _DIGITS_OF_A_FLOAT + 1 else None


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _folded(text: str) -> str:
    plain = _tidy(text)
    word = plain.removesuffix(".").casefold()
    return word if _is_word(word) else plain


def _is_word(text: str) -> bool:
    return text.casefold() in _SHORT_WORDS or sum(map(str.isalpha, text)) >= 3


def _has_plain_case(text: str) -> bool:
    """Lower case, upper case, or capitalised: a capital first, and none inside a word."""
    if text in (text.lower(), text.upper()):
        return True
    letters = [char for char in text if char.isalpha()]
    inner_capital = any(before.isalpha() and char.isupper() for before, char in pairwise(text))
    return not letters[0].islower() and not inner_capital
