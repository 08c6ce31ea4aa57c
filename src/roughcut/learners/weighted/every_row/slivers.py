"""Conditions that keep only a sliver of rows out of a rule. The sample has too few of those to show that it should."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from roughcut.learners.weighted.assembly import Term
from roughcut.learners.weighted.every_row.scoring import Scorer
from roughcut.learners.weighted.every_row.zoom import Rows
from roughcut.rules import Condition, Premise
from roughcut.table import Cases


@dataclass(frozen=True)
class Sliver:
    """The rows that fail only this `condition` of the `term`."""

    term: Term
    condition: Condition

    @property
    def others(self) -> tuple[Condition, ...]:
        return tuple(own for own in self.term.conditions if own != self.condition)

    @property
    def region(self) -> Premise:
        own = self.condition
        beyond = Condition(
            own.attribute,
            low=own.high,
            high=own.low,
            low_closed=not own.high_closed,
            high_closed=not own.low_closed,
            missing=not own.missing,
        )
        return Premise((*self.others, beyond))

    def let_in(self, scorer: Scorer, pieces: list[Cases], price: float) -> Scorer | None:
        """Without the condition, unless it saves more deviance than its `price` on the sliver's rows, the `pieces`."""
        rule = self.term.rule
        is_still_there = any(own.rule == rule for own in scorer.terms)
        if not is_still_there or any(own.conditions == self.others for own in scorer.terms):
            return None
        wider = [replace(own, conditions=self.others) if own.rule == rule else own for own in scorer.terms]
        without = scorer.with_terms(wider)
        return without if _deviance(without, pieces) <= _deviance(scorer, pieces) + price else None


def slivers_of(term: Term) -> Iterator[Sliver]:
    """One for each cut that could be left out, however many rows it keeps out."""
    for own in term.conditions if len(term.conditions) > 1 else ():
        is_one_cut = own.values is None and (own.low is None) != (own.high is None)
        if is_one_cut and not own.attribute.special:
            yield Sliver(term, own)


def _deviance(scorer: Scorer, pieces: list[Cases]) -> float:
    by_output = (Rows.of(pieces, scorer, output, dispersion=1) for output in range(len(scorer.outputs)))
    return round(
        sum(float(own.loss.deviances(own.targets, own.weights, own.predictions).sum()) for own in by_output), 6
    )
