"""A file's column of words as categories or ordered levels, with the spellings of one word merged."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array
from roughcut._core.errors import listing, note
from roughcut._core.text import counted
from roughcut.formats.raw import Declared
from roughcut.table.spelling import MOST_WORDS, word_keys
from roughcut.table.texts import Texts

_CHANGES_NAMED = 3


def typed_words(
    texts: Texts, missing: Array, declared: Declared, merge: bool, normalise: bool
) -> tuple[Any, tuple[tuple[str, str], ...]]:
    """A value for each distinct text, and each spelling that was changed, with the word that it became."""
    words = texts.distinct
    if normalise and not pc.all(pc.string_is_ascii(words)).as_py():
        words = pa.array(words.to_pandas().str.normalize("NFC"), pa.large_string())
    if merge and len(words) <= MOST_WORDS:
        words = _in_one_spelling(texts, words.to_pylist(), missing, declared.levels)
    changed = np.asarray(pc.not_equal(words, texts.distinct)) & ~missing
    spellings = zip(texts.distinct.filter(changed).to_pylist(), words.filter(changed).to_pylist(), strict=True)
    words = pc.if_else(missing, None, words)
    values = _ordered(texts, words, missing, declared.levels) if declared.kind == "ordered" else words.to_pandas().array
    return values, tuple(sorted(set(spellings)))


def _in_one_spelling(texts: Texts, words: list[str], missing: Array, preferred: tuple[str, ...]) -> pa.Array:
    """Each word in its preferred spelling, or else in its commonest."""
    known = sorted(np.flatnonzero(~missing), key=lambda at: (texts.counts[at], words[at]))
    # Of the spellings with one key, the last in this list wins.
    candidates = [*(words[at] for at in known), *preferred]
    key_of = dict(zip(candidates, word_keys(candidates), strict=True))
    usual = {key_of[word]: word for word in candidates}
    spelled = [word if word in preferred or word not in key_of else usual[key_of[word]] for word in words]
    changes = list(dict.fromkeys(f"{old!r} as {new!r}" for old, new in zip(words, spelled, strict=True) if old != new))
    if changes:
        more = f" and {len(changes) - _CHANGES_NAMED} more" if len(changes) > _CHANGES_NAMED else ""
        shown = ", ".join(changes[:_CHANGES_NAMED])
        option = f'"{texts.name}=text"' if " " in texts.name else f"{texts.name}=text"
        note(
            f"In column {texts.name!r}, read {shown}{more}. Keep them apart with --type {option}.",
            shareable=f"In column {texts.name!r}, {counted(len(changes), 'spelling was', 'spellings were')} merged.",
        )
    return pa.array(spelled, pa.large_string())


def _ordered(texts: Texts, words: pa.Array, missing: Array, levels: tuple[str, ...]) -> Any:
    found = np.asarray(pc.index_in(words, pa.array(levels, words.type)).fill_null(-1))
    if (strays := (found < 0) & ~missing).any():
        texts.refuse(np.flatnonzero(strays), f"is not one of the ordered levels {listing(levels)}.")
    return pd.Categorical.from_codes(found, pd.Index(levels), ordered=True)
