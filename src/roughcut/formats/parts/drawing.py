"""Samples of a long table. Whether a row is drawn depends on its place, and not on how the table is cut into parts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from roughcut._core.arrays import Array
from roughcut.formats.parts.layout import Parts
from roughcut.formats.parts.passes import Batch, add_up, count_and_add_up, header_of
from roughcut.formats.raw import in_memory
from roughcut.formats.reading import TableFile
from roughcut.formats.room import stacked
from roughcut.table.arrow_cells import distinct_texts
from roughcut.table.labels import MAX_CLASSES
from roughcut.table.row_hash import uniforms

# The pilot has this many rows. Of a wide table it has fewer, down to what a search takes.
PILOT_ROWS, _PILOT_CELLS, _FEWEST_PILOT_ROWS = 200_000, 10_000_000, 50_000
# A table of up to so many pilots is simply read whole.
_GATHERED_PILOTS = 2.5
# The even sample is half as long as the pilot. It grows to two pilots if that gives the rarer class this many rows.
_EVEN_PILOTS, _MOST_EVEN_PILOTS, _RARE_ROWS = 0.5, 2, 1000
_LARGEST_EVEN_SHARE = 0.2
# Classes may be spelled in several ways. A column with more values than this is not one of classes.
_MOST_VALUES = 4 * MAX_CLASSES
# Two draws must not share their random numbers, which are those of the seed plus a row's place.
_SEEDS_APART = 1 << 44

Text = str | None


@dataclass(frozen=True)
class ValueSizes:
    """The rows of each value, by its text; or None once there are more than the `most` values."""

    sizes: Counter[Text] | None
    most: int

    @classmethod
    def of(cls, codes: Array, texts: Sequence[Text], most: int, weights: Array | None = None) -> Self:
        found, sizes = np.bincount(codes, weights, len(texts)), Counter[Text]()
        if len(present := np.flatnonzero(found)) > most:
            return cls(None, most)
        for at, size in zip(present.tolist(), found[present].tolist(), strict=True):
            sizes[texts[at]] += size
        return cls(sizes, most)

    def __add__(self, other: Self) -> Self:
        sizes = None if self.sizes is None or other.sizes is None else self.sizes + other.sizes
        return type(self)(None if sizes is None or len(sizes) > self.most else sizes, self.most)


@dataclass(frozen=True, eq=False)
class Lottery:
    """A row is in the pilot at the rate of its value in the `column`, and in the even sample at the `even_rate`."""

    column: str
    rates: Mapping[Text, float]
    usual_rate: float
    even_rate: float
    seed: int

    def draws(self, places: Array) -> Array:
        return uniforms(places, 2 * self.seed * _SEEDS_APART % (1 << 63))

    def rates_of(self, cells: pa.Table) -> Array:
        if not self.rates:
            return np.full(len(cells), self.usual_rate)
        codes, texts = distinct_texts(self.column, cells[self.column])
        return np.array([self.rates.get(text, 1.0) for text in texts])[codes]

    def in_even_sample(self, places: Array) -> Array:
        return uniforms(places, (2 * self.seed + 1) * _SEEDS_APART % (1 << 63)) < self.even_rate

    def __call__(self, batch: Batch) -> list[tuple[pa.Table, Array]]:
        is_drawn = self.draws(batch.places) < self.rates_of(batch.cells)
        rows = np.flatnonzero(is_drawn | self.in_even_sample(batch.places) if self.even_rate else is_drawn)
        return [(batch.cells.take(rows), batch.places[rows])]


@dataclass(frozen=True, eq=False)
class Drawn:
    """The `rows` that a `lottery` has drawn from the `parts`, which are now counted."""

    parts: Parts
    lottery: Lottery
    rows: Batch

    @property
    def n_rows(self) -> int:
        """Of the whole table."""
        return self.parts.n_rows or 0


def draw(parts: Parts, columns: Sequence[str], stratum: str, seed: int, even_samples: float = 0) -> Drawn | None:
    """A pilot with each of the `stratum`'s values, if they are few, and so many even samples. None of a short table."""
    size = min(PILOT_ROWS, max(_PILOT_CELLS // len(columns), _FEWEST_PILOT_ROWS))
    if parts.n_rows is not None and parts.n_rows <= _GATHERED_PILOTS * size:
        return None
    parts, values = count_and_add_up(parts, partial(_value_sizes, stratum), [stratum], "counting rows")
    if (n_rows := parts.n_rows or 0) <= _GATHERED_PILOTS * size:
        return None
    sizes = values.sizes or Counter[Text]()
    known = sorted((own for text, own in sizes.items() if text), reverse=True)
    # Rows without a target take no place from the others.
    n_known = sum(known) or n_rows
    rates = {text: min(max(size / n_known, size / (2 * len(sizes) * own)), 1) for text, own in sizes.items()}
    rates |= {text: size / n_rows for text in sizes if not text}
    wanted = max(_EVEN_PILOTS * size / n_known, _RARE_ROWS / known[1] if len(known) == 2 else 0)
    even_rate = even_samples * min(wanted, _MOST_EVEN_PILOTS * size / n_rows, _LARGEST_EVEN_SHARE)
    lottery = Lottery(stratum, rates, size / n_rows, even_rate, seed)
    cells, places = zip(*add_up(parts, lottery, columns, "drawing a sample"), strict=True)
    return Drawn(parts, lottery, held_rows(parts, stacked(parts.layout.source, cells), np.concatenate(places)))


def held_rows(parts: Parts, cells: pa.Table, places: Array) -> Batch:
    """Some rows as a file of their own, whose errors name their places in the parts."""
    cells, layout = cells.unify_dictionaries().combine_chunks(), parts.layout
    held: Any = in_memory(layout.source, cells)
    raw = replace(
        header_of(parts).raw,
        read=held.read,
        stream=held.stream,
        line_of=lambda row: parts.line_of(int(places[row])),
        n_bytes=0,
    )
    return Batch(cells, TableFile(raw, layout.options), 0, places)


def _value_sizes(column: str, batch: Batch) -> ValueSizes:
    cells = batch.cells[column]
    # The first rows settle it for a measurement, whose texts would be slow to make.
    if len(cells[: 2 * _MOST_VALUES].unique()) > _MOST_VALUES:
        return ValueSizes(None, _MOST_VALUES)
    return ValueSizes.of(*distinct_texts(column, cells), _MOST_VALUES)
