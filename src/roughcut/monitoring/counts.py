"""The one pass over new rows. `count` takes one part of them, and the counts of parts add up in any order."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.monitoring.bins import Bins
from roughcut.rules.model.matching import Matcher, Matches
from roughcut.rules.model.model import Model
from roughcut.rules.model.score_profile import SCORE, watched_scores
from roughcut.table import Column, Table, label_text
from roughcut.table.reader import completed
from roughcut.table.weight_sums import Size

# A column of identifiers must not fill the memory. Beyond this, the rarer new categories count without their names.
_MOST_NAMES = 1000


@dataclass(frozen=True)
class Part:
    """Some rows: the columns that the model uses, with gaps as gaps, and a weight for each row."""

    columns: Mapping[str, Column]
    weights: Array


@dataclass(frozen=True)
class NewCategories:
    """The `rows` and the `weights` of a column's categories that the model does not list, by their text."""

    rows: Counter[str]
    weights: Counter[str]

    @classmethod
    def commonest(cls, rows: Counter[str], weights: Counter[str]) -> Self:
        kept = sorted(rows, key=lambda text: (-weights[text], text))[:_MOST_NAMES]
        return cls(Counter({text: rows[text] for text in kept}), Counter({text: weights[text] for text in kept}))

    def __add__(self, other: Self) -> Self:
        return self.commonest(self.rows + other.rows, self.weights + other.weights)


@dataclass(frozen=True)
class Counts:
    """The weight of the rows in each bin of the `score` and of the `columns`, in each of the `rules`, and in `gaps`.

    What has no profile has no bins. The size of these counts does not grow with the rows.
    """

    size: Size
    score: Array
    rules: Array
    columns: Mapping[str, Array]
    gaps: Mapping[str, float]
    new: Mapping[str, NewCategories]

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.size + other.size,
            self.score + other.score,
            self.rules + other.rules,
            {name: own + other.columns[name] for name, own in self.columns.items()},
            {name: own + other.gaps[name] for name, own in self.gaps.items()},
            {name: own + other.new[name] for name, own in self.new.items()},
        )


def count(model: Model, part: Part) -> Counts:
    """All that is needed of these rows."""
    weights, binned, new = part.weights, {}, {}
    for own in model.schema.used:
        if (bins := Bins.of_column(own)) is None:
            continue
        column = part.columns[own.name]
        positions = bins.positions(column)
        binned[own.name] = np.bincount(positions, weights, len(bins))
        if not own.attribute.on_scale:
            new[own.name] = _new_categories(column, weights, (positions == bins.other) & (weights > 0))
    gaps = {name: float(weights[column.missing].sum()) for name, column in part.columns.items()}
    # The rules see a gap as they do when they predict.
    table = completed(model.schema, part.columns, len(weights))
    return Counts(Size.of(weights), _scores(model, table, weights), _rules(model, table, weights), binned, gaps, new)


def _scores(model: Model, table: Table, weights: Array) -> Array:
    if (bins := Bins.of_score(model)) is None:
        return np.zeros(0)
    return np.bincount(bins.positions(Column(SCORE, watched_scores(model, table))), weights, len(bins))


def _rules(model: Model, table: Table, weights: Array) -> Array:
    def covered_weight(matches: Matches) -> Array:
        # Unlike a product of matrices, this makes no copy of the matches as floats.
        return np.asarray(np.einsum("ij,j->i", model.combiner.covered(matches), weights[matches.rows]))

    matcher = Matcher([rule.premise for rule in model.rules], table, model.schema.missing_kinds)
    return np.asarray(np.sum(matcher.map(covered_weight), axis=0))


def _new_categories(column: Column, weights: Array, is_new: Array) -> NewCategories:
    codes = column.values[is_new]
    rows, sums = np.bincount(codes), np.bincount(codes, weights[is_new])
    texts = {code: label_text(column.levels[code]) for code in np.flatnonzero(rows)}
    return NewCategories.commonest(
        Counter({text: int(rows[code]) for code, text in texts.items()}),
        Counter({text: sums[code].item() for code, text in texts.items()}),
    )
