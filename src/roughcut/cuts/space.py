"""How a point of the unit cube stands for a choice of cuts, so that one encoding serves all four searches."""

from collections.abc import Sequence

import numpy as np

from roughcut._core.arrays import Array
from roughcut.cuts.axes import Axis
from roughcut.cuts.kernels import MISSING_CUT, MISSING_RANK, NO_CUT

# A coordinate this near a bound is an absent cut, so that every search can add and remove cuts.
_MARGIN = 0.1
_SLOTS_IN_ALL = 24
_RANDOM_CUTS = 6


class CutSpace:
    """Each coordinate is one cut on one axis, at a position among that axis's candidates.

    With `n_partitions`, every axis has exactly that many parts, or all that its values allow. Without, a cut may be
    absent, and an axis with no cut drops out. Missing values are a part of their own on every axis in use.
    """

    def __init__(self, axes: Sequence[Axis], n_partitions: int | None) -> None:
        self.free = n_partitions is None
        self._n_candidates = np.array([axis.n_cuts for axis in axes], dtype=np.intp)
        self._gappy = np.array([axis.ranks.max() == MISSING_RANK for axis in axes], dtype=bool)
        if n_partitions is None:
            # One more position on an axis with gaps is the cut that sets only them apart.
            positions = self._n_candidates + self._gappy
            self.slots = np.minimum(positions, np.clip(_SLOTS_IN_ALL // max(len(axes), 1), 3, 8))
        else:
            self.slots = np.minimum(self._n_candidates, n_partitions - 1)
            positions = self._n_candidates - self.slots + 1
        self._width = -(-(int((self.slots + self._gappy).max(initial=1))) // 3) * 3
        self._axis = np.repeat(np.arange(len(axes)), self.slots)
        self._slot = np.arange(len(self._axis)) - (np.cumsum(self.slots) - self.slots)[self._axis]
        self._positions = positions[self._axis]
        self.dimensions = len(self._axis)

    def decode(self, points: Array) -> Array:
        """Rising cuts (uint8) for each point, axis and slot, padded with NO_CUT."""
        cuts = np.full((len(points), len(self.slots), self._width), NO_CUT, dtype=np.uint8)
        if self.free:
            along = (points - _MARGIN) / (1 - 2 * _MARGIN)
            chosen = (along * self._positions).astype(np.intp)
            chosen[chosen == self._n_candidates[self._axis]] = MISSING_CUT
            cuts[:, self._axis, self._slot] = np.where((along > 0) & (along < 1), chosen, NO_CUT)
            cuts[:, self._gappy, -1] = np.where(cuts[:, self._gappy].min(axis=2) < NO_CUT, MISSING_CUT, NO_CUT)
            cuts.sort(axis=2)
            repeated = cuts[:, :, 1:] == cuts[:, :, :-1]
            cuts[:, :, 1:][repeated] = NO_CUT
        else:
            cuts[:, self._axis, self._slot] = np.minimum(points * self._positions, self._positions - 1)
            cuts.sort(axis=2)
            # Adding the slot's number keeps equal coordinates from giving the same cut.
            cuts[:, self._axis, self._slot] += self._slot.astype(np.uint8)
            cuts[:, self._gappy, -1] = MISSING_CUT
        cuts.sort(axis=2)
        return cuts

    def encode(self, cuts: Sequence[Sequence[int]]) -> Array:
        """A point for these cuts by axis, or for the nearest ones that the space holds."""
        chosen = np.full(self.dimensions, np.nan)
        for start, n_slots, own in zip(np.cumsum(self.slots) - self.slots, self.slots, cuts, strict=True):
            kept = sorted(own)[:n_slots]
            chosen[start : start + len(kept)] = kept
        if self.free:
            along = (np.minimum(chosen, self._positions - 1) + 0.5) / self._positions
            return np.nan_to_num(_MARGIN + along * (1 - 2 * _MARGIN))
        return np.clip(np.nan_to_num((chosen - self._slot + 0.5) / self._positions, nan=1.0), 0, 1)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Random points. Where cuts may be absent, most are: many cuts leave every row alone in its granule."""
        points = rng.random((count, self.dimensions))
        if self.free:
            points *= rng.random(points.shape) < _RANDOM_CUTS / max(self.dimensions, 2 * _RANDOM_CUTS)
        return points
