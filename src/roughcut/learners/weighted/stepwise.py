"""The best few entries of a pool, by least squares on a quadratic approximation of the loss.

Each move adds an entry, drops one, or swaps one for another. Its gain is exact, with all other weights fitted anew
(Efroymson's stepwise regression). Several outputs share the entries, and each has its own weights.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.pool import Pool
from roughcut.learners.weighted.pool_kernels import LEAST_GAIN, Solution, move_gains
from roughcut.learners.weighted.selection import Penalty

# Bounds the time: so many moves for each rule that is allowed.
_MOVES_PER_RULE = 4
# To get out of a choice that no one move improves, so many more entries are let in at this share of their price.
_EXTRA_RULES, _LOW_PRICE_SHARE = 6, 0.25


@dataclass(frozen=True, eq=False)
class Approximation:
    """By output and row, the `curvatures` of the loss, and those times the totals at which it would be least."""

    curvatures: Array
    pulls: Array


class Stepwise:
    """The `positions` of the chosen entries, the kept rules first. `ways` say how each output follows their signs.

    It needs only the products of the chosen entries with all others, and finds those as they are chosen.
    """

    def __init__(self, pool: Pool, approximation: Approximation, ways: Array, penalty: Penalty, max_rules: int) -> None:
        self.pool, self.approximation, self.positions = pool, approximation, list(range(pool.singles.start))
        # With the special codes in from the start, no range is chosen just to set their rows apart.
        self.positions += pool.off_the_scale()
        self._ways, self._penalty, self._max_rules = ways, penalty, max_rules
        self._base_size, self._base_pull = approximation.curvatures.sum(axis=1) + 1e-9, approximation.pulls.sum(axis=1)
        self._with_base = self._pulls = self._sizes = self._nothing = np.empty((len(ways), 0))
        self._with_entries: dict[int, Array] = {}
        self.fit: Solution

    def improve(self) -> Self:
        """Make moves while they pay, among all the entries that the pool has by now."""
        self._take_in_new_entries()
        self._descend(self._prices, self._max_rules)
        return self

    def widen_and_narrow(self) -> None:
        """Let a few more entries in at a low price, and go back. One of them may do the work of several old ones."""
        before, fit, cost = self.positions, self.fit, self._cost()
        self._descend(_LOW_PRICE_SHARE * self._prices, len(self.positions) + _EXTRA_RULES)
        self._descend(self._prices, self._max_rules)
        if self._cost() > cost - LEAST_GAIN:
            self.positions, self.fit = before, fit

    def _cost(self) -> float:
        """The price, less the deviance that the fit explains."""
        return self.price - float((self.fit.coefficients * self._chosen_pulls()).sum())

    def _chosen_pulls(self) -> Array:
        return np.column_stack([self._base_pull, self._pulls[:, self.positions]])

    def _descend(self, prices: Array, max_rules: int) -> None:
        self.fit = self._solved()
        for _ in range(
            _MOVES_PER_RULE * self._max_rules + _EXTRA_RULES + max(len(self.positions) - self._max_rules, 0)
        ):
            if (positions := self._after_the_best_move(prices, max_rules)) is None:
                break
            self.positions = positions
            self.fit = self._solved()

    def _after_the_best_move(self, prices: Array, max_rules: int) -> list[int] | None:
        """None if no move pays. Above the limit, the entry that is worth least must go."""
        positions, must_drop = self.positions, len(self.positions) > max_rules
        # By the entry that goes out, with a last line for none: the net gain of each that may come in.
        gains = np.full((len(positions) + 1, len(prices)), -np.inf)
        if not must_drop:
            move_gains(self.fit, self._signs, self._penalty.ridge, self.pool.tests.task.grain.least_new, gains)
            gains -= prices
            gains[:, positions] = -np.inf
        added = gains.max(axis=1, initial=0)
        nets = added + np.append(
            prices[positions] - self.worth.sum(axis=0), 0 if len(positions) < max_rules else -np.inf
        )
        nets[: self.pool.singles.start] = -np.inf
        going = int((nets / LEAST_GAIN).round().argmax())
        if nets[going] < LEAST_GAIN and not (must_drop and np.isfinite(nets[going])):
            return None
        coming = [int((gains[going] / LEAST_GAIN).round().argmax())] if added[going] else []
        return [*positions[:going], *positions[going + 1 :], *coming]

    @property
    def worth(self) -> Array:
        """By output, what dropping each chosen entry would cost."""
        return np.asarray((self.fit.coefficients**2 / self.fit.variances)[:, 1:])

    @property
    def price(self) -> float:
        """What the chosen entries pay together."""
        return float(self._prices[self.positions[self.pool.singles.start :]].sum())

    def _take_in_new_entries(self) -> None:
        curvatures, start = self.approximation.curvatures, self._sizes.shape[1]
        self._with_base = self._extended(self._with_base, curvatures)
        self._pulls = self._extended(self._pulls, self.approximation.pulls)
        self._sizes = np.hstack([self._sizes, [self.pool.products(own, start, squared=True) for own in curvatures]])
        self._centred_sizes = self._sizes - self._with_base**2 / self._base_size[:, None]
        self._signs = np.outer(self._ways, [entry.sign for entry in self.pool.entries]).astype(np.float64)
        self._prices = np.asarray(self._penalty.price(np.array([entry.length for entry in self.pool.entries]), 1))

    def _solved(self) -> Solution:
        positions = self.positions
        crossed = np.hstack([self._with_base, *map(self._with_entry, positions)]).reshape(
            len(self._ways), len(positions) + 1, -1
        )
        gram = np.dstack([np.column_stack([self._base_size, self._with_base[:, positions]]), crossed[:, :, positions]])
        inverse = np.linalg.inv(gram + np.diag([0.0, *[self._penalty.ridge] * len(positions)]))
        return Solution(
            coefficients=(inverse @ self._chosen_pulls()[..., None])[..., 0].copy(),
            variances=np.diagonal(inverse, axis1=1, axis2=2).copy(),
            crossed=crossed,
            loadings=inverse @ crossed,
            pulls=self._pulls,
            sizes=self._sizes,
            centred_sizes=self._centred_sizes,
        )

    def _with_entry(self, position: int) -> Array:
        known = self._with_entries.get(position, self._nothing)
        if known.shape != self._sizes.shape:
            values = self.approximation.curvatures * self.pool.column(position)
            known = self._with_entries[position] = self._extended(known, values)
        return known

    def _extended(self, products: Array, values: Array) -> Array:
        """The products of each output's values, also with the entries that have come since."""
        return np.hstack([products, [self.pool.products(own, products.shape[1]) for own in values]])
