"""The best few entries of a pool, by least squares on a quadratic approximation of the loss.

Each move adds an entry, drops one, or swaps one for another. Its gain is exact, with all other weights fitted anew
(Efroymson's stepwise regression). Several outputs share the entries, and each has its own weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.pool import Pool

# An entry of which the chosen ones explain all but this share would only repeat them.
_LEAST_NEW = 0.03
# Bounds the time: so many moves for each rule that is allowed.
_MOVES_PER_RULE = 4
# Gains are rounded to this many decimals, so that the last digits of a matrix product decide nothing.
_DECIMALS = 5


@dataclass(frozen=True, eq=False)
class Approximation:
    """By output and row, the `curvatures` of the loss, and those times the totals at which it would be least."""

    curvatures: Array
    pulls: Array


@dataclass(frozen=True, eq=False)
class Chosen:
    """`positions` in the pool. By output: the `coefficients`, the base first, and what each entry is `worth`."""

    positions: list[int]
    coefficients: Array
    worth: Array


def choose(
    pool: Pool,
    approximation: Approximation,
    ways: Array,
    prices: Array,
    ridge: float,
    max_rules: int,
    start: Sequence[int] = (),
) -> Chosen:
    """Beginning from the kept rules, which stay first, and the entries at `start`.

    `prices` are by entry, and `ways` say how each output follows their signs.
    """
    squares = _LeastSquares(pool, approximation, ridge)
    n_kept = len(pool) - len(pool.entries)
    positions = [*range(len(pool.entries), len(pool)), *start]
    prices = np.append(prices, np.zeros(n_kept))
    signs = ways[:, None] * np.array([*(entry.sign for entry in pool.entries), *[0] * n_kept])
    for _ in range(_MOVES_PER_RULE * max_rules):
        state = squares.solve(positions)
        # A net gain for each entry that may come in, with a last line for none; and for each that may go out, or none.
        gains = np.vstack([state.gains(signs) - prices[:, None], np.zeros(len(positions) + 1)])
        gains[:, :-1] += prices[positions] - state.worth.sum(axis=0)
        gains[:, :n_kept] = -np.inf
        gains[positions] = -np.inf
        if len(positions) >= max_rules:
            gains[:-1, -1] = -np.inf
        coming, going = divmod(int(gains.round(_DECIMALS).argmax()), gains.shape[1])
        if gains[coming, going] < 10.0**-_DECIMALS:
            break
        positions = [*positions[:going], *positions[going + 1 :], *([coming] if coming < len(pool) else [])]
    state = squares.solve(positions)
    return Chosen(positions, state.coefficients, state.worth)


@dataclass(frozen=True, eq=False)
class _Solution:
    """A fit of some entries. Every array has the outputs first.

    For each entry of the pool, `residuals` is its product with what is left to explain, `news` the part of its
    `sizes` that the chosen ones cannot give, and `loadings` its regression on those. The ridge adds `slack` to
    the news, which would let a near copy of a chosen entry seem new.
    """

    coefficients: Array
    variances: Array
    residuals: Array
    sizes: Array
    news: Array
    loadings: Array
    slack: Array

    @property
    def worth(self) -> Array:
        """What dropping each chosen entry would cost."""
        return np.asarray(self.coefficients[:, 1:] ** 2 / self.variances)

    def gains(self, signs: Array) -> Array:
        """By entry: its gain in place of each chosen one and, last, beside them all."""
        freed = self.loadings / self.variances[:, None]
        residuals = np.dstack([self.residuals[..., None] + freed * self.coefficients[:, None, 1:], self.residuals])
        news = np.dstack([self.news[..., None] + freed * self.loadings, self.news])
        is_new = news - self.slack[..., None] > _LEAST_NEW * self.sizes[..., None]
        is_allowed = is_new & (residuals * signs[..., None] >= 0)
        return np.asarray(np.divide(residuals**2, news, out=np.zeros_like(news), where=is_allowed).sum(axis=0))


class _LeastSquares:
    """It needs only the products of the chosen entries with all others, and finds those as they are chosen."""

    def __init__(self, pool: Pool, approximation: Approximation, ridge: float) -> None:
        self._pool, self._curvatures, self._ridge = pool, approximation.curvatures, ridge
        self._with_base = np.array([pool.products(own) for own in self._curvatures])
        self._with_pulls = np.array([pool.products(own) for own in approximation.pulls])
        self._base_size, self._base_pull = self._curvatures.sum(axis=1) + 1e-9, approximation.pulls.sum(axis=1)
        self._sizes = np.array([pool.products(own, squared=True) for own in self._curvatures])
        self._centred_sizes = self._sizes - self._with_base**2 / self._base_size[:, None]
        self._products: dict[int, Array] = {}

    def solve(self, positions: list[int]) -> _Solution:
        crossed = np.stack([self._with_base, *map(self._with_entry, positions)], axis=2)
        first_line = np.column_stack([self._base_size, self._with_base[:, positions]])
        gram = np.concatenate([first_line[:, None], crossed[:, positions]], axis=1)
        inverse = np.linalg.inv(gram + np.diag([0.0, *[self._ridge] * len(positions)]))
        pulls = np.column_stack([self._base_pull, self._with_pulls[:, positions]])
        coefficients, loadings = (inverse @ pulls[..., None])[..., 0], crossed @ inverse
        return _Solution(
            coefficients=coefficients,
            variances=np.diagonal(inverse, axis1=1, axis2=2)[:, 1:],
            residuals=self._with_pulls - (crossed @ coefficients[..., None])[..., 0],
            sizes=self._centred_sizes,
            news=self._sizes + self._ridge - (loadings * crossed).sum(axis=2),
            loadings=loadings[..., 1:],
            slack=self._ridge * (1 + np.minimum((loadings[..., 1:] ** 2).sum(axis=2), 1)),
        )

    def _with_entry(self, position: int) -> Array:
        if position not in self._products:
            column = self._pool.column(position)
            self._products[position] = np.array([self._pool.products(own * column) for own in self._curvatures])
        return self._products[position]
