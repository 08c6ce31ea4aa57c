"""The reasons of each row, a block of rows at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.rules.model.matching import Matcher, Matches
from roughcut.rules.model.model import Model, score
from roughcut.rules.model.rule import Premise
from roughcut.rules.model.slope import Slope
from roughcut.rules.reasons.plan import Factor, Plan
from roughcut.rules.reasons.shares import Share
from roughcut.table import Table

_BLOCK_ROWS = 1 << 13


@dataclass(frozen=True)
class Ranking:
    """`keys[row, rank]` is 0 where there is no reason.

    Otherwise its high bits hold the effect, and its low bits count the plan's phrases from the last one. So the order
    of keys is the order of reasons.
    """

    plan: Plan
    keys: Array

    def frame(self) -> pd.DataFrame:
        """Filled a block of rows at a time, which stays in the processor's cache."""
        n, n_lines = self.plan.n, np.count_nonzero(self.keys)
        rows, ranks, phrases = (np.empty(n_lines, dtype=kind) for kind in (np.int64, np.int64, self._kind))
        effects, stop = np.empty(n_lines), 0
        for first_row in range(0, len(self.keys), _BLOCK_ROWS):
            keys = self.keys[first_row : first_row + _BLOCK_ROWS].ravel()
            found = np.flatnonzero(keys > 0)
            lines, in_block = slice(stop, stop := stop + len(found)), found // n
            rows[lines], ranks[lines] = in_block + first_row, found - in_block * n + 1
            phrases[lines], effects[lines] = self._unpacked(keys.take(found))
        reasons, attributes = self._in_words(phrases)
        columns = {"row": rows, "rank": ranks, "attribute": attributes, "effect": effects, "reason": reasons}
        return pd.DataFrame(columns, copy=False)

    def columns(self) -> list[pd.Series]:
        """Those that the plan's `column_names` lists."""
        columns = []
        for keys in self.keys.T:
            phrases, effects = self._unpacked(keys)
            columns += [pd.Series(own).where(keys > 0) for own in (*self._in_words(phrases), effects)]
        return columns

    @property
    def _kind(self) -> np.dtype[Any]:
        return np.min_scalar_type(1 << _phrase_bits(self.plan))

    def _unpacked(self, keys: Array) -> tuple[Array, Array]:
        bits = _phrase_bits(self.plan)
        return keys & ((1 << bits) - 1), (keys >> bits) / self.plan.parts_in_one

    def _in_words(self, phrases: Array) -> tuple[pd.Categorical, pd.Categorical]:
        factors = self.plan.factors + self.plan.reserves
        texts = [phrase.text for factor in factors for phrase in factor.phrases]
        names = [factor.name for factor in factors for _ in factor.phrases]
        return _picked(texts[::-1], phrases), _picked(names[::-1], phrases)


def _picked(texts: list[str], positions: Array) -> pd.Categorical:
    options: Any = pd.Categorical(texts or [""])
    return pd.Categorical.from_codes(options.codes.take(positions, mode="clip"), dtype=options.dtype, validate=False)


def _phrase_bits(plan: Plan) -> int:
    return sum(len(factor.phrases) for factor in plan.factors + plan.reserves).bit_length()


def rank_reasons(model: Model, plan: Plan, table: Table) -> Ranking:
    n_reserved = sum(len(factor.phrases) for factor in plan.reserves)
    keys = _Ranker(model, plan, plan.factors, n_reserved).keys(table)
    if plan.reserves and len(rows := np.flatnonzero(keys[:, 0] == 0)):
        rows = rows[model.decision.choose(score(model, table.take(rows)).predictions) == plan.adverse]
        keys[rows] = _Ranker(model, plan, plan.reserves, 0).keys(table.take(rows))
    return Ranking(plan, keys)


class _Ranker:
    """Ranks some of a plan's factors, after whose phrases `n_later` more follow."""

    def __init__(self, model: Model, plan: Plan, factors: Sequence[Factor], n_later: int) -> None:
        self._plan, self._factors, self._n_later = plan, factors, n_later
        shares = [share for factor in factors for share in factor.shares]
        self._listed = [rule.premise for rule in model.rules] if any(own.first_step for own in shares) else []
        self._phrases = [
            [Premise((phrase.condition,)) for phrase in factor.phrases if phrase.condition] for factor in factors
        ]
        premises = [*self._listed, *(premise for own in self._phrases for premise in own)]
        premises += [premise for share in shares for premise, _ in share.counted]
        premises += [share.times[0] for share in shares if share.times]
        self._lines = {premise: line for line, premise in enumerate(dict.fromkeys(premises))}

    def keys(self, table: Table) -> Array:
        keys = np.empty((table.n_rows, self._plan.n), dtype=np.int64)

        def fill(matches: Matches) -> None:
            keys[matches.rows] = self._largest(_Block(matches, self._lines, self._listed)).T

        Matcher(list(self._lines), table).map(fill)
        return keys

    def _largest(self, block: "_Block") -> Array:
        best, bits = np.zeros((self._plan.n, block.n_rows), dtype=np.int64), _phrase_bits(self._plan)
        n_later = self._n_later + sum(len(factor.phrases) for factor in self._factors)
        for n_earlier, (factor, phrases) in enumerate(zip(self._factors, self._phrases, strict=True)):
            n_later -= len(factor.phrases)
            effects = block.effects(factor.shares)
            effects *= self._plan.parts_in_one
            effects += 0.5
            keys = effects.astype(np.int64)
            keys <<= bits
            keys += block.from_the_last(phrases).astype(np.int32) + n_later
            for place in best[: n_earlier + 1]:  # An insertion sort of all rows at once.
                smaller = np.minimum(place, keys)
                np.maximum(place, keys, out=place)
                keys = smaller
        best *= best >= 1 << bits
        return best


class _Block:
    """Some rows, with the line of `matches` that each premise has. `listed` are those of an ordered list."""

    def __init__(self, matches: Matches, lines: dict[Premise, int], listed: list[Premise]) -> None:
        self._matches, self._lines, self._listed = matches, lines, listed
        self._met, self.n_rows = matches.in_full().view(np.uint8), matches.n_rows

    def from_the_last(self, premises: list[Premise]) -> Array:
        """The first of these that holds, counted back from their end; 0 if none does."""
        ranks = np.arange(len(premises), 0, -1, dtype=np.min_scalar_type(len(premises)))[:, None]
        return (self._met[[self._lines[premise] for premise in premises]] * ranks).max(axis=0, initial=0)

    def effects(self, shares: Sequence[Share]) -> Array:
        """Added in the order that the SQL export uses, so that both give the same floats."""
        total, amounts = np.zeros(self.n_rows), cache(self._amounts)
        for share in shares:
            effect = self._entry(share)
            total += effect * amounts(*share.times) if share.times else effect
        return total

    @cached_property
    def _first_rule(self) -> Array:
        return len(self._listed) - self.from_the_last(self._listed).astype(np.intp)

    def _entry(self, share: Share) -> Array | float:
        if len(share.effects) == 1:
            return share.effects[0]
        kind = np.min_scalar_type(len(share.effects))
        state = self._first_rule * share.first_step if share.first_step else np.zeros(self.n_rows, dtype=kind)
        for premise, step in share.counted:
            state += self._met[self._lines[premise]] * kind.type(step)
        return np.array(share.effects).take(state, mode="clip")

    def _amounts(self, premise: Premise, slope: Slope) -> Array:
        amounts = slope.amounts(self._matches.columns[slope.name].take(self._matches.rows).floats())
        amounts *= self._met[self._lines[premise]]
        return amounts
