"""The honest score of a long table: one part of it is held out, and the learner gets all the rest."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, RoughcutWarning, note
from roughcut._core.text import counted
from roughcut.evaluation.held_out import cases_for, evaluate_fitted, rule_tallies
from roughcut.evaluation.segments import column_of
from roughcut.evaluation.trial import KEPT_RULES, date_used
from roughcut.evaluation.validated import Validated
from roughcut.formats.parts.named import Named, Training
from roughcut.formats.parts.passes import Batch
from roughcut.learners.long_tables.long_table import LongTable
from roughcut.learners.long_tables.outcomes import schema_like
from roughcut.learners.long_tables.stand_in import columns_that_tie
from roughcut.table import Table
from roughcut.table.arrow_cells import text_hashes
from roughcut.table.guards import Guards
from roughcut.table.measured import Quantity, with_exposure
from roughcut.table.row_hash import uniforms
from roughcut.table.row_keys import add_columns
from roughcut.table.schema import Schema
from roughcut.table.target import Classes
from roughcut.table.times import as_dates, time_column
from roughcut.table.wild_values import tamed

# This share of the groups, or of the rows by time, is held out. With both, it is this share of each.
_HELD_SHARE, _SHARE_OF_EACH = 0.25, 0.5


def even_samples_for(named_time: object, groups: object) -> float:
    """By group or by time, only some rows of the even sample are tested, so it has to be longer."""
    return 2 if named_time or groups else 1


@dataclass(frozen=True, eq=False)
class _AllBut:
    """All rows but those at these rising `places`."""

    places: Array
    columns: Sequence[str] = ()

    def __call__(self, batch: Batch) -> Array:
        kept = np.ones(len(batch), dtype=bool)
        first, last = np.searchsorted(self.places, [batch.places[0], batch.places[-1] + 1])
        kept[np.searchsorted(batch.places, self.places[first:last])] = False
        return kept


@dataclass(frozen=True, eq=False)
class _Earlier:
    """The rows that come no later than the `limits`, in a random order of the `groups` and by the `time`.

    Without named groups, the rows that agree on the `ties` may form them.
    """

    groups: tuple[str, ...]
    time: Schema | None
    seed: int
    limits: tuple[float, ...] = ()
    ties: Schema | None = None

    @property
    def columns(self) -> list[str]:
        return [*self.groups, *(own.name for schema in (self.time, self.ties) for own in schema or ())]

    def keys(self, batch: Batch) -> list[Array]:
        keys = [self._lots_of_groups(batch)] if self.groups else []
        if self.ties:
            hashes = np.zeros(len(batch), dtype=np.uint64)
            add_columns(hashes, list(batch.columns(self.ties).values()))
            keys.append(uniforms(hashes, self.seed))
        for column in batch.columns(self.time).values() if self.time else ():
            keys.append((column if column.attribute.on_scale else as_dates(column) or column).floats())
        return keys

    def are_past(self, batch: Batch) -> Array:
        """By limit and row. A row without a time is past none."""
        return np.array([own > limit for own, limit in zip(self.keys(batch), self.limits, strict=True)])

    def __call__(self, batch: Batch) -> Array:
        return np.asarray(~self.are_past(batch).any(axis=0))

    def _lots_of_groups(self, batch: Batch) -> Array:
        lots = np.zeros(len(batch))
        for name in self.groups:
            lots = uniforms(
                text_hashes(name, batch.cells[name], folded=True) + (lots * 2.0**53).astype(np.uint64), self.seed
            )
        return lots


@dataclass(frozen=True, eq=False)
class OnePart:
    """The `rest` of a long table, and the drawn rows that are `tested`. If `is_all`, no other row was held out.

    If copies or units were found and kept on one side, the tested rows have their codes in `tied`.
    """

    rest: LongTable
    tested: Array
    is_all: bool
    tied: Array | None = None

    @classmethod
    def of(cls, long: LongTable, learner: Any = None) -> Self:
        """The guards of the `learner` tell which rows must stay on one side."""
        named, drawn = long.named, long.drawn
        is_even = drawn.lottery.in_even_sample(drawn.rows.places)
        if not (named.groups or named.time):
            if learner is not None and (part := cls._with_ties_whole(long, learner, is_even)):
                return part
            return cls(replace(long, kept=_AllBut(drawn.rows.places[is_even])), np.flatnonzero(is_even), True)
        time = None
        if named.time:
            table = Table.of(long.frame[[named.time]])
            time_column(named.time, table)
            time = schema_like(table.columns)
        earlier = _Earlier(named.groups, time, drawn.lottery.seed)
        share = _SHARE_OF_EACH if named.groups and named.time else _HELD_SHARE
        earlier = replace(earlier, limits=tuple(_limit(own[is_even], share) for own in earlier.keys(drawn.rows)))
        if not len(tested := np.flatnonzero(is_even & earlier.are_past(drawn.rows).all(axis=0))):
            raise RoughcutError("No part can be held out, as there are too few groups or different times.")
        return cls(replace(long, kept=earlier), tested, False)

    @classmethod
    def _with_ties_whole(cls, long: LongTable, learner: Any, is_even: Array) -> Self | None:
        if not (names := columns_that_tie(long, Guards.of(learner), learner._kind_of_target())):
            return None
        earlier = _Earlier((), None, long.drawn.lottery.seed, ties=schema_like(Table.of(long.frame[names]).columns))
        (lots,) = earlier.keys(long.drawn.rows)
        limit = _limit(lots[is_even], _HELD_SHARE)
        if not len(tested := np.flatnonzero(is_even & (lots > limit))):
            return None
        codes = np.unique(lots[tested], return_inverse=True)[1]
        return cls(replace(long, kept=replace(earlier, limits=(limit,))), tested, False, codes)

    @property
    def rows(self) -> Training:
        return self.rest.take(self.tested)

    def deliver(self, learner: Any) -> None:
        """Fit it to the rest, if little is held out, and count those rows too. Otherwise fit it to all rows."""
        learner.fit(self.rest if self.is_all else replace(self.rest, kept=None), None)
        if self.is_all:
            _count_too(learner, self.rows)

    def evaluate(self, learner: Any, positive: Any = None, threshold: Any = None) -> Validated:
        """The learner must have been fitted to the rest."""
        rows, named = self.rows, self.rest.named
        with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
            y, kind = with_exposure(rows.y, rows.exposure), {"weight_kind": learner.weight_kind_}
            groups = rows.groups if self.tied is None else self.tied
            result = evaluate_fitted(learner, rows.X, y, rows.sample_weight, groups, kind, positive, threshold)
        if named.by:
            result = result._split_by(
                column_of(named.by, self.rest.frame[[named.by]].iloc[self.tested], len(y), learner.rules_)
            )
        if not named.time and (at := date_used(learner.rules_, table := Table.of(rows.X))) is not None:
            note(f"The rules use the date {table.names[at]!r}, and may not hold for later rows. Test that with --time.")
        design = f"One held-out part of {counted(len(np.unique(np.asarray(result.positions))), 'row')}"
        design += f", from the latest by {named.time}" if named.time else ""
        design += f"; {KEPT_RULES}" if getattr(learner, "keep_rules", None) else ""
        reasons = (*self._reasons(named, result), *(result.reasons if named.groups else _on_weights(result.reasons)))
        return replace(result, design=design, validation="time" if named.time else "held-out", reasons=reasons)

    def _reasons(self, named: Named, result: Validated) -> list[str]:
        reasons = [f"The table has {self.rest.drawn.n_rows:,} rows, so one held-out part is enough."]
        if self.is_all:
            reasons.append("Its rows were drawn at random. They are in the rules' counts, but did not shape the rules.")
        elif self.tied is not None:
            reasons.append(
                "Copies of a row, or the rows of one unit, were held out together. For this score, the rules were "
                "learned anew without them."
            )
        else:
            held = " of ".join(["the latest rows"] * bool(named.time) + ["some groups"] * bool(named.groups))
            reasons.append(f"It was drawn from {held}. For this score, the rules were learned anew without those.")
        if not named.groups and self.tied is None and _ties_rows(result):
            reasons.append(
                "Some rows look like copies, or like one unit's, so the score may be too high. Give --group."
            )
        return reasons


def _ties_rows(result: Validated) -> bool:
    """Whether a group has several of the table's rows. The copies that one row counts were held out together."""
    return result.groups is not None and len(np.unique(result.groups)) < len(np.unique(np.asarray(result.positions)))


def _on_weights(reasons: Sequence[str]) -> list[str]:
    """Without groups, nothing has kept a unit's rows together, so only what is said of the weights holds."""
    return [reason for reason in reasons if reason.startswith("The weights")]


def _limit(keys: Array, share: float) -> float:
    """The key that about this share of the rows is past, and at least the last of them."""
    known = keys[~np.isnan(keys)]
    if not len(earlier := known[known < known.max(initial=-np.inf)]):
        return np.inf
    return float(min(np.quantile(known, 1 - share, method="inverted_cdf"), earlier.max()))


def _count_too(learner: Any, rows: Training) -> None:
    """Add these rows to the counts of its rules."""
    rules, target, width = learner.rules_, learner.rules_.target, len(learner.rules_.tally)
    if rows.sample_weight is not None:
        rows.sample_weight.attrs["weight_kind"] = learner.weight_kind_
    with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        cases = cases_for(rules, rows.X, with_exposure(rows.y, rows.exposure), rows.sample_weight)
    if not getattr(learner, "keep_wild", False):
        cases = replace(cases, y=tamed(cases.y, cases.target, cases.frequencies))
    is_learned = cases.y < width if isinstance(target, Classes) else np.ones(len(cases), dtype=bool)
    learner.n_samples_fit_ += int(is_learned.sum())
    factor = 1.0
    if learner.weight_kind_ == "survey":  # They must average 1 over all rows, and not in each of the two parts.
        weights = np.asarray(rows.sample_weight, dtype=np.float64)[cases.positions] * learner._weight_scale
        cases = replace(cases, weights=weights)
        factor = learner.n_samples_fit_ / (rules.support + weights[is_learned].sum())
    more = dict(zip(map(id, rules), rule_tallies(rules, cases)[:, :width], strict=True))

    def counted_again(rule: Any) -> Any:
        tally = (rule.summary.tally + more[id(rule)]) * factor
        if isinstance(target, Quantity) and not rule.summary.exposure:  # Its mean is withheld.
            tally[1:] = 0
        return replace(rule, summary=target.summary(tally, rule.summary.about))

    tally = target.summary((rules.tally + cases.tally[:width]) * factor).tally
    learner.rules_ = replace(rules, combiner=rules.combiner.with_each(counted_again), tally=tally)
