"""The single changes that are open to some rows, and what the model says once several have been made."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.rules.changes.choices import Choices
from roughcut.rules.model.condition import Condition
from roughcut.rules.model.matching import Matcher
from roughcut.rules.model.model import Model, Scored, score
from roughcut.rules.model.rule import Premise
from roughcut.rules.model.slope import Slope
from roughcut.table import Column, Table, label_text
from roughcut.table.column import positions_in

# The search stops at so many places along a slope. What it finds is then drawn back as far as it can be.
_SLOPE_STOPS = 8
# Among more than two classes, one may be the likeliest along only a short stretch.
_STOPS_AMONG_MANY = 32


@dataclass(frozen=True, eq=False)
class Lever:
    """A column that may change: the values that some `rows` have, and the `options`, both in the same codes.

    `meets[condition][option]` and `met[condition][row]` say whether the model's conditions on it hold. The options of
    each of the `bands` are alike to the search.
    """

    choices: Choices
    rows: Column
    options: Column
    meets: dict[Condition, Array]
    met: dict[Condition, Array]
    bands: list[Array]
    slopes: bool

    @classmethod
    def of(cls, model: Model, choices: Choices, column: Column) -> Self:
        options = Column(column.attribute, choices.points)
        if column.attribute.on_scale:
            column = replace(column, values=column.floats())
        else:
            levels = tuple({label_text(label): label for label in (*column.levels, *choices.labels)}.values())
            column = replace(column, values=column.values.astype(np.intp), levels=levels)
            options = Column(column.attribute, positions_in(levels, choices.labels)[:-1], levels)
        conditions = list(dict.fromkeys(c for rule in model.rules for c in rule.conditions if c.name == column.name))
        premises = [Premise((condition,)) for condition in conditions]
        meets, met = (
            Matcher(premises, Table((own,), len(own.values)), model.schema.missing_kinds).covers()
            for own in (options, column)
        )
        slopes = [rule.slope for rule in model.rules if rule.slope and rule.slope.name == column.name]
        kinds = np.unique(meets, axis=1, return_inverse=True)[1].ravel()
        if slopes:
            n_stops = _STOPS_AMONG_MANY if model.target.n_outputs > 2 else _SLOPE_STOPS
            bands = list(_stops(choices.points, kinds, slopes, n_stops)[:, None])
        else:
            bands = [np.flatnonzero(kinds == kind) for kind in dict.fromkeys(kinds.tolist())]
        if column.attribute.on_scale:
            # Where all options are as near as each other, as from a gap, the most typical comes first.
            oddness = np.abs(choices.points - float(choices.own.typical or 0))
            bands = [band[np.argsort(oddness[band], kind="stable")] for band in bands]
            bands.sort(key=lambda band: oddness[band[0]])
        by_option, by_row = (dict(zip(conditions, own, strict=True)) for own in (meets, met))
        return cls(choices, column, options, by_option, by_row, bands, bool(slopes))

    def sizes(self, rows: Array, options: Array) -> Array:
        """How large a change each is. One of category, or from a gap or a special code, counts as 1."""
        old, attribute = self.rows.values[rows], self.rows.attribute
        if not attribute.on_scale:
            return np.ones(np.broadcast(rows, options).shape)
        distances = np.abs(self.options.values[options] - old) / self.choices.spread
        return np.where(np.isfinite(old) & ~np.isin(old, attribute.special), distances, 1.0)

    def nearest(self, band: Array) -> tuple[Array, Array]:
        """Each row's nearest option in the band, and the size of that change: infinite if it would alter nothing."""
        rows = np.arange(len(self.rows.values))
        options = band[self.sizes(rows[:, None], band).argmin(axis=1)]
        alters = np.any([self.met[condition] != meets[band[0]] for condition, meets in self.meets.items()], axis=0)
        if self.slopes:
            alters |= self.rows.values != self.options.values[options]
        return options, np.where(alters, self.sizes(rows, options), np.inf)


def _stops(points: Array, kinds: Array, slopes: list[Slope], n_stops: int) -> Array:
    """The positions of the points on both sides of each bend and of each change of `kinds`, and of some between."""
    ends = [end for slope in slopes for end in (slope.low, slope.high)]
    along = np.searchsorted(points, np.linspace(min(ends), max(ends), n_stops + 1))
    turns = np.concatenate([np.flatnonzero(np.diff(kinds)) + 1, np.searchsorted(points, ends), [0, len(points)]])
    return np.unique(np.concatenate([along, turns, turns - 1]).clip(0, len(points) - 1))


class Moves:
    """A move takes one column into one of its bands. They are numbered lever by lever.

    `lever_of[move]` is the position of its lever, and `spans` has each lever's moves. `options[row, move]` and
    `sizes[row, move]` are as `Lever.nearest` gives them. A setting has, for each lever, the position of an option, or
    -1 to leave the column alone.
    """

    def __init__(self, model: Model, table: Table, choices: Sequence[Choices]) -> None:
        self.model, self.table = model, table
        self.levers = [Lever.of(model, own, table.columns[table.position(own.own.name)]) for own in choices]
        self.lever_of = np.repeat(np.arange(len(choices)), [len(lever.bands) for lever in self.levers])
        ends = np.searchsorted(self.lever_of, np.arange(len(choices) + 1)).tolist()
        self.spans = list(map(slice, ends[:-1], ends[1:]))
        nearest = [lever.nearest(band) for lever in self.levers for band in lever.bands]
        self.options, self.sizes = (np.column_stack(own) for own in zip(*nearest, strict=True))

    def of_rows(self, rows: Array) -> Self:
        some = copy(self)
        some.table, some.options, some.sizes = self.table.take(rows), self.options[rows], self.sizes[rows]
        some.levers = [
            replace(lever, rows=lever.rows.take(rows), met={key: met[rows] for key, met in lever.met.items()})
            for lever in self.levers
        ]
        return some

    def settings(self, rows: Array, moves: Array) -> Array:
        """From a line of moves for each of these rows."""
        settings = np.full((len(rows), len(self.levers)), -1, dtype=np.int32)
        settings[np.arange(len(rows))[:, None], self.lever_of[moves]] = self.options[rows[:, None], moves]
        return settings

    def scored(self, rows: Array, settings: Array) -> Scored:
        """What the model itself says of these rows, each with its setting."""
        changed = {}
        for lever, options in zip(self.levers, settings.T, strict=True):
            column = lever.rows.take(rows)
            values = np.where(options < 0, column.values, lever.options.values[options])
            marks = None if column.marks is None else column.marks * (options < 0)
            changed[column.name] = replace(column, values=values, marks=marks)
        used = (own.name for own in self.model.schema.used)
        columns = (changed.get(name) or self.table.columns[self.table.position(name)].take(rows) for name in used)
        return score(self.model, Table(tuple(columns), len(rows)))
