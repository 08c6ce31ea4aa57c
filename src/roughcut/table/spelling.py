"""When two spellings are one word."""

import unicodedata

# A column with more distinct texts than this holds no vocabulary, and its spellings are not compared.
MOST_WORDS = 50_000

# Case can carry meaning in short codes, such as the genotypes AA and Aa, but not in these.
_SHORT_WORDS = {"no", "ok", "ja", "si", "y", "n"}


def spelling_key(text: str) -> str:
    """The same for `Yes`, `YES` and `yes.`. Short codes keep their case."""
    plain = " ".join(unicodedata.normalize("NFKC", text).split())
    word = plain.removesuffix(".").casefold()
    return word if word in _SHORT_WORDS or sum(map(str.isalpha, word)) >= 3 else plain
