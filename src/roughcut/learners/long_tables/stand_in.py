"""Screening the pilot, and making it stand in for all rows."""

import warnings
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, RoughcutWarning, note
from roughcut.formats.parts.named import Training
from roughcut.formats.parts.passes import add_up, naming_rows
from roughcut.learners.long_tables.census import Census, census_of
from roughcut.learners.long_tables.long_table import LongTable
from roughcut.learners.long_tables.outcomes import OutcomeReader, schema_like
from roughcut.learners.long_tables.rows import RowReader
from roughcut.learners.long_tables.whole import WholeInParts
from roughcut.table import Cases, Column, label_text
from roughcut.table.cases import joined_groups
from roughcut.table.guards import Guards
from roughcut.table.measured import with_exposure
from roughcut.table.schema import Schema
from roughcut.table.screening import without_columns
from roughcut.table.target import Classes, Target
from roughcut.table.unlabelled import outcome_of
from roughcut.table.weights import stated_kind

# Whole numbers of which none repeats count the rows, if a measurement that dense would have this many repeats.
_REPEATS_BY_CHANCE = 15


def stand_in(long: LongTable, pilot: Training, guards: Guards, kind: Target) -> Cases:
    """The pilot's cases, with weights that add up to those of all rows in each stratum."""
    cases = _screened(long, pilot, guards, kind)
    outcomes = OutcomeReader.of(cases.target, long.named, long.drawn.rows, long.frame)
    categories = schema_like([column for column in cases.table if column.attribute.kind == "category"])
    reader = RowReader(outcomes=outcomes, schema=categories, class_weights=cases.class_weights, kept=long.kept)
    census = add_up(long.drawn.parts, partial(census_of, reader), reader.columns, "counting outcomes")
    census.unlabelled.note(outcome_of(cases.target))
    is_weighted = long.named.weight is not None
    if is_weighted and census.size.kind(stated_kind(guards.weight_kind, pilot.sample_weight)) == "survey":
        reader = replace(reader, weight_kind="survey", weight_scale=census.size.rows / census.size.weight)
    whole = _whole(long, reader, census, cases)
    columns = tuple(_with_every_category(column, whole) for column in cases.table)
    return replace(
        cases,
        table=replace(cases.table, columns=columns),
        # As survey weights they add no evidence, so each row still counts as one case wherever that matters.
        weights=cases.weights * (whole.counts / np.where(cases.counts > 0, cases.counts, np.inf))[cases.strata],
        weight_kind="survey",
        # How often the pilot's rows have met a copy tells how many copies there are.
        groups=cases.groups if cases.copies is None else joined_groups(cases.groups, cases.copies.pattern),
        whole=whole,
    )


def columns_that_tie(long: LongTable, guards: Guards, kind: Target) -> list[str]:
    """Rows that agree on all of these are copies of one case, or belong to one unit. Mostly there are none."""
    pilot = long.take(long.pilot_rows)
    # The learner screens these rows too, and it is the one to speak of them.
    with suppress(RoughcutError), warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        cases = _screened(long, pilot._replace(y=with_exposure(pilot.y, pilot.exposure)), guards, kind)
        if cases.unit_columns:
            return [cases.unit_columns[0]]
        if cases.near_copies or (cases.copies and np.bincount(cases.copies.pattern).max() > 1):
            used = [column.name for column in cases.table if column.attribute.kind != "ignored"]
            return [name for name in used if name != cases.near_copies]
    return []


def _screened(long: LongTable, pilot: Training, guards: Guards, kind: Target) -> Cases:
    """As `Guards.cases`, with each row's place in the table as its position."""
    drawn, rows = long.drawn, long.pilot_rows
    with naming_rows(drawn.rows, rows.item), warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        cases = Cases.of(*pilot[:4], weight_kind=guards.weight_kind, if_open="survey", kind=kind)
    cases = replace(cases, rows=drawn.rows.places[rows[cases.positions]])
    cases = guards.without_stray_classes(cases) if isinstance(cases.target, Classes) else cases
    cases = guards.without_rare_classes(guards.with_copies(guards.screened(_without_counters(cases, guards))))
    # Values that were drawn at different rates may have turned out to be one class, or one stratum.
    rates = drawn.lottery.rates_of(drawn.rows.cells)[np.searchsorted(drawn.rows.places, cases.positions)]
    lowest = np.ones(cases.target.n_strata)
    np.minimum.at(lowest, cases.strata, rates)
    is_kept = drawn.lottery.draws(cases.positions) < lowest[cases.strata]
    return cases if is_kept.all() else cases.take(np.flatnonzero(is_kept))


def _without_counters(cases: Cases, guards: Guards) -> Cases:
    """In a sample, a counter skips too many numbers for the usual screening to know it."""
    if guards.keep_columns is True:
        return cases
    kept = set(map(cases.table.position, guards.keep_columns or ()))
    counters = [at for at, column in enumerate(cases.table) if at not in kept and _counts_rows(column)]
    for name in (cases.table.names[at] for at in counters):
        note(
            f"Left out column {name!r}: it only numbers the rows, with whole numbers that never repeat. Keep it with "
            f"--type {name}=number (in Python, keep_columns=[{name!r}])."
        )
    return replace(cases, table=without_columns(cases.table, counters))


def _counts_rows(column: Column) -> bool:
    if column.attribute.kind != "number" or not _are_distinct_and_whole(column.values[:1000]):
        return False
    values = column.floats()
    return _are_distinct_and_whole(values) and len(values) ** 2 > 2 * _REPEATS_BY_CHANCE * np.ptp(values)


def _are_distinct_and_whole(values: Array) -> bool:
    return bool((values == np.floor(values)).all()) and len(np.unique(values)) == len(values)


def _whole(long: LongTable, reader: RowReader, census: Census, pilot: Cases) -> WholeInParts:
    scale, extremes = reader.weight_scale, census.extremes
    # Copies of one case must not make its category look common.
    categories = census.categories if pilot.copies is None else {}
    return WholeInParts(
        parts=long.drawn.parts,
        reader=reader,
        own_weights=pilot.weights,
        n_rows=census.size.rows,
        counts=census.counts * scale,
        held_out_counts=_held_out_counts(long, reader),
        tally=census.tally * scale,
        category_sizes={name: own.sizes for name, own in categories.items() if own.sizes is not None},
        extremes=replace(extremes, weights=extremes.weights * scale, weight_kind=reader.weight_kind),
    )


def _held_out_counts(long: LongTable, reader: RowReader) -> Array:
    outcomes_only, rows = replace(reader, schema=Schema(())), long.drawn.rows
    of_all, of_kept = (replace(outcomes_only, kept=kept).read(rows)[0].counts for kept in (None, long.kept))
    return np.asarray(of_all - of_kept)


def _with_every_category(column: Column, whole: WholeInParts) -> Column:
    unseen = whole.category_sizes.get(column.name, {}).keys() - {None, *map(label_text, column.levels)}
    return replace(column, levels=(*column.levels, *sorted(map(str, unseen)))) if unseen else column
