"""The bins in which new rows are counted: those of a column's profile, then its special codes, and last its gaps."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import exact
from roughcut.rules.grammar import value_text
from roughcut.rules.model.condition import point_text
from roughcut.rules.model.model import Model
from roughcut.rules.model.score_profile import SCORE
from roughcut.table import Attribute, Column
from roughcut.table.column import positions_in
from roughcut.table.schema import ColumnSchema, Profile
from roughcut.table.summary import SHARE_DIGITS

MISSING, OTHER = "(missing)", "(new or rare)"


@dataclass(frozen=True)
class Bins:
    """`categories` are the texts of those that the profile lists. One more bin after them takes any other."""

    attribute: Attribute
    profile: Profile
    categories: tuple[str, ...] = ()

    @classmethod
    def of_column(cls, own: ColumnSchema) -> Self | None:
        return None if own.profile is None else cls(own.attribute, own.profile, tuple(own.labels))

    @classmethod
    def of_score(cls, model: Model) -> Self | None:
        """None too if the training scores all fell in one bin, in which no drift could show."""
        return cls(SCORE, model.score_profile) if model.score_profile and model.score_profile.edges else None

    def __len__(self) -> int:
        return self._n_values + len(self.attribute.special) + 1

    @property
    def other(self) -> int:
        """Among categories, the position of the bin for those that are not listed."""
        return len(self.categories)

    @property
    def _n_values(self) -> int:
        return len(self.profile.edges if self.attribute.on_scale else self.categories) + 1

    def positions(self, column: Column) -> Array:
        """Each row's bin. As in a rule, a value that equals an edge is in the lower one."""
        if self.attribute.on_scale:
            values = column.floats()
            found = np.searchsorted(self.profile.edges, values, side="left")
            for at, code in enumerate(self.attribute.special, self._n_values):
                found[values == code] = at
        else:
            listed = positions_in(self.categories, column.levels)
            found = np.where(listed < 0, self.other, listed)[column.values]
        return np.where(column.missing, len(self) - 1, found)

    def training_shares(self) -> Array:
        profile, shares = self.profile, np.zeros(len(self))
        shares[: len(profile.shares)] = profile.shares
        shares[self._n_values : self._n_values + len(profile.special)] = profile.special
        shares[-1] = profile.missing
        # `unlisted` counts the file's rows without their weights, so the share of rare categories is what is left.
        if profile.unlisted and (rest := 1 - shares.sum()) > 10**-SHARE_DIGITS:
            shares[self.other] = rest
        return shares

    def labels(self) -> list[str]:
        if not self.attribute.on_scale:
            return [*map(value_text, self.categories), OTHER, MISSING]
        name_range = self._levels_text if self.attribute.kind == "ordered" else self._range_text
        ranges = [name_range(low, high) for low, high in pairwise([None, *self.profile.edges, None])]
        return [*ranges, *(f"code {exact(code)}" for code in self.attribute.special), MISSING]

    def _range_text(self, low: float | None, high: float | None) -> str:
        if low is None:
            return "any value" if high is None else f"up to {point_text(self.attribute, high)}"
        return f"over {point_text(self.attribute, low)}" + (
            "" if high is None else f" to {point_text(self.attribute, high)}"
        )

    def _levels_text(self, low: float | None, high: float | None) -> str:
        inside = self.attribute.levels[0 if low is None else int(low) + 1 : None if high is None else int(high) + 1]
        return " to ".join(map(value_text, dict.fromkeys([*inside[:1], *inside[-1:]])))
