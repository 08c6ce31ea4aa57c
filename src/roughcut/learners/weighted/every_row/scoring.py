"""What a model leaves unexplained in one part of a table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut.learners.weighted.assembly import Term
from roughcut.learners.weighted.every_row.kernels import fill_slope
from roughcut.learners.weighted.losses import Loss
from roughcut.learners.weighted.responses import Responder
from roughcut.rules import Premise
from roughcut.rules.model.matching import Matcher, Matches, columns_of
from roughcut.table import Cases, Table

# The amounts of so many rules and rows are held at once, so that they stay in the processor's cache.
_BLOCK_CELLS, _FEWEST_BLOCK_ROWS = 1 << 17, 2048

_BlockUser = Callable[[slice, Array], None]


@dataclass(frozen=True, eq=False)
class Residuals:
    """`gradients` and `curvatures` are by output and row. `by_term` adds up each over a term's amounts.

    `tallies` has the target's tally of the rows that each term covers.
    """

    gradients: Array
    curvatures: Array
    by_term: Array
    tallies: Array


@dataclass(frozen=True, eq=False)
class Scorer:
    """The `terms` of a model, which are in the order of their `outputs`. It holds no rows."""

    terms: list[Term]
    outputs: list[int]
    loss: Loss
    responder: Responder

    def with_terms(self, terms: list[Term]) -> Self:
        return replace(self, terms=sorted(terms, key=lambda term: self.outputs.index(term.label)))

    @property
    def columns(self) -> set[str]:
        return columns_of(self._premises)

    @property
    def spans(self) -> list[slice]:
        """Where each output's terms are."""
        ends = np.cumsum([0, *(sum(term.label == label for term in self.terms) for label in self.outputs)]).tolist()
        return list(map(slice, ends[:-1], ends[1:]))

    def design(self, table: Table) -> Array:
        """By term and row, how many times the weight counts."""
        design = np.empty((len(self.terms), table.n_rows))

        def keep(rows: slice, amounts: Array) -> None:
            design[:, rows] = amounts

        self._each_block(table, keep)
        return design

    def totals(self, table: Table) -> Array:
        """By output and row."""
        totals, weights, spans = np.empty((len(self.outputs), table.n_rows)), self._weights, self.spans

        def add(rows: slice, amounts: Array) -> None:
            totals[:, rows] = [weights[own] @ amounts[own] for own in spans]

        self._each_block(table, add)
        return totals

    def residuals(self, part: Cases) -> Residuals:
        responses, weights, spans = [self.responder(part, label) for label in self.outputs], self._weights, self.spans
        derivatives, by_term = np.empty((len(self.outputs), 2, len(part))), np.zeros((len(self.terms), 2))

        def add(rows: slice, amounts: Array) -> None:
            predictions = self.loss.joint_predictions(np.array([weights[own] @ amounts[own] for own in spans]))
            for own, response, predicted, found in zip(spans, responses, predictions, derivatives, strict=True):
                found[:, rows] = self.loss.derivatives(response.targets[rows], response.weights[rows], predicted)
                by_term[own, 0] += amounts[own] @ found[0, rows]
                by_term[own, 1] += amounts[own] @ found[1, rows]

        def tally(rows: slice, covers: Array) -> None:
            tallies.append(part.target.tally(covers, part.y[rows], part.weights[rows]))

        tallies = list[Array]()
        self._each_block(part.table, add, tally)
        return Residuals(derivatives[:, 0], derivatives[:, 1], by_term, np.array(tallies, np.float64).sum(axis=0))

    @property
    def _premises(self) -> list[Premise]:
        return [Premise(term.conditions) for term in self.terms]

    @property
    def _weights(self) -> Array:
        return np.array([term.weight for term in self.terms])

    def _each_block(self, table: Table, use: _BlockUser, use_covers: _BlockUser | None = None) -> None:
        """Call `use` with some rows and their amounts by term, which are then overwritten. Likewise with covers."""
        size = max(_BLOCK_CELLS // len(self.terms), _FEWEST_BLOCK_ROWS)
        slopes = [(at, term.slope) for at, term in enumerate(self.terms) if term.slope]
        steps = [at for at, term in enumerate(self.terms) if not term.slope]
        numbers = {slope.name: table.columns[table.position(slope.name)].floats() for _, slope in slopes}
        scratch = np.empty(len(self.terms) * size)

        def in_blocks(matches: Matches) -> None:
            covers, first = matches.in_full(), matches.rows.start
            if use_covers:
                use_covers(matches.rows, covers)
            for start in range(0, matches.n_rows, size):
                own = covers[:, start : start + size]
                rows, amounts = (
                    slice(first + start, first + start + own.shape[1]),
                    scratch[: own.size].reshape(own.shape),
                )
                for at in steps:
                    amounts[at] = own[at]
                for at, slope in slopes:
                    ends = float(slope.low), float(slope.high), float(slope.per)
                    fill_slope(own[at], numbers[slope.name][rows], *ends, amounts[at])
                use(rows, amounts)

        Matcher(self._premises, table).map(in_blocks)
