"""The rows of a refit, read as the model reads new ones, and the schema that they complete."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from roughcut._core.errors import RoughcutError, RoughcutWarning, listing, note, unknown_name
from roughcut._core.text import counted, printable
from roughcut.rules.edits.draft import Draft, Entry
from roughcut.rules.model.codes import with_unlearned_codes
from roughcut.rules.model.measured_answers import exposures
from roughcut.rules.model.model import Model
from roughcut.rules.preparation import Preparation
from roughcut.rules.text.reading import typical_text
from roughcut.table import Cases, Table, label_text, reader
from roughcut.table.column import positions_in
from roughcut.table.guards import Guards
from roughcut.table.measured import Counts, Measured, with_exposure
from roughcut.table.schema import ROWS_FOR_ANONYMITY, ColumnSchema, Profile, Schema
from roughcut.table.target import Classes

_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Given:
    """The arguments of `RuleSet.refit`."""

    X: Any
    y: Any
    sample_weight: Any
    exposure: Any
    weight_kind: str | None
    keep_wild: bool


@dataclass(frozen=True, eq=False)
class Rows:
    """The `cases`, read by the completed `schema`; and the same rows as the `original` model reads them, if it can."""

    cases: Cases
    schema: Schema
    original: Model
    original_table: Table | None


def read_rows(model: Model, draft: Draft, given: Given) -> Rows:
    with_gaps = _with_gaps(model.schema, given.X)
    cases = _with_copies(_cases(model, with_gaps, given), given.X)
    schema = _completed(model, draft, cases, with_gaps)
    cases = replace(cases, table=_table(schema, given.X, cases))
    try:
        original_table = _table(draft.original.schema, given.X, cases)
    except RoughcutError:
        original_table = None
        note(
            "The table lacks a column of the rules that were dropped, so the weights are fitted from these rows alone."
        )
    return Rows(cases, schema, draft.original, original_table)


def _table(schema: Schema, X: Any, cases: Cases) -> Table:
    table = reader.read_rows(schema, X)
    return table if cases.rows is None else table.take(cases.rows)


def _with_gaps(schema: Schema, X: Any) -> Table:
    columns, n_rows = reader.read_columns(schema, X)
    columns = {name: replace(column, form=schema[name].form) for name, column in columns.items()}
    return reader.completed(schema, columns, n_rows, may_have_gaps=False)


def _cases(model: Model, table: Table, given: Given) -> Cases:
    target, exposure = model.target, exposures(model, given.X, given.exposure, table.n_rows)
    if isinstance(target, Counts) and target.exposed != (exposure is not None):
        need = "over an exposure. Give that of these rows" if target.exposed else "over no exposure. Leave it out"
        raise RoughcutError(f"This model's counts are {need} (exposure=).")
    y, is_measured = with_exposure(given.y, exposure), isinstance(target, Measured)
    cases = Cases.of(
        table, y, given.sample_weight, check_target=is_measured, weight_kind=given.weight_kind, kind=target
    )
    if isinstance(target, Measured) and isinstance(cases.target, Measured):
        return replace(cases, target=replace(target, edges=cases.target.edges))
    return _with_class_weights(_in_classes(cases, target.classes), model)


def _in_classes(cases: Cases, target: Classes) -> Cases:
    positions = positions_in(target.labels, cases.classes)
    if absent := [label for at, label in enumerate(target.labels) if at not in positions[cases.y]]:
        raise RoughcutError(
            f"No row has the class {listing(absent)}. A refit needs all the model's classes; these rows have "
            f"{listing(cases.classes)}."
        )
    known = positions[cases.y] >= 0
    if not known.all():
        unknown = [label for label, at in zip(cases.classes, positions, strict=False) if at < 0]
        note(f"Left out {counted(int((~known).sum()), 'row')}: the model has no class {listing(unknown)}.")
        cases = cases.take(np.flatnonzero(known))
    return replace(cases, target=target, y=positions[cases.y], class_weights=np.ones(target.n_strata))


def _with_class_weights(cases: Cases, model: Model) -> Cases:
    """A model that weighed its classes shows it: its base rates are not the shares of its rows."""
    shares = np.array(model.tally) / sum(model.tally)
    factors = np.array(model.decision.base_rates) / np.where(shares > 0, shares, 1)
    if np.allclose(factors, 1, atol=1e-3) or not shares.all():
        return cases
    return cases.with_class_weights(dict(zip(cases.classes, factors.tolist(), strict=True)))


def _with_copies(cases: Cases, X: Any) -> Cases:
    """Copies show in all columns. One that no rule uses may hold anything, and must not stop the refit."""
    with suppress(RoughcutError, TypeError), warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        table = Table.of(X)
        whole = replace(cases, table=table if cases.rows is None else table.take(cases.rows))
        return replace(Guards().with_copies(whole), table=cases.table)
    return cases


def _completed(model: Model, draft: Draft, cases: Cases, whole: Table) -> Schema:
    """Every used column gets the profile of these rows. One that is new to the model gets all else from them too."""
    schema, known = model.schema, draft.original.schema
    is_exact = schema.missing_kinds or (not schema.anonymous and model.support >= ROWS_FOR_ANONYMITY)
    conditions = [condition for rule in model.rules for condition in rule.conditions]
    learned = Preparation(cases, is_exact, schema.missing_kinds, conditions).schema(schema, whole)
    columns = tuple(
        _reading_as_before(new, old) if old.used and known[old.name].used else new
        for new, old in zip(learned, schema, strict=True)
    )
    # A column that no rule tests was not read here. It keeps its kind, so that a later edit can still test it.
    columns = tuple(
        new if old.used else ColumnSchema(old.attribute, replace(old.form, spellings=()))
        for new, old in zip(columns, schema, strict=True)
    )
    for entry in draft.entries:
        _check_categories(entry, learned, known)
    _note_new_typical_values(columns, schema)
    as_before = [own.name for own in known.used]
    return with_unlearned_codes(replace(learned, columns=columns), model.rules, cases.weights.sum(), as_before)


def _note_new_typical_values(columns: tuple[ColumnSchema, ...], before: Schema) -> None:
    moved = [
        f"{printable(new.name)} from {typical_text(old)} to {typical_text(new)}"
        for new, old in zip(columns, before, strict=True)
        if new.used and old.fills_gaps and new.typical != old.typical
    ]
    if moved:
        more = [f"and {len(moved) - _MOST_NAMED:,} more"] * (len(moved) > _MOST_NAMED)
        note(
            "The typical values, which stand in for missing values and which reasons are measured against, are now "
            f"those of these rows: {'; '.join(moved[:_MOST_NAMED] + more)}."
        )


def _reading_as_before(new: ColumnSchema, old: ColumnSchema) -> ColumnSchema:
    """Its spellings and categories stay, and whether its gaps are filled. What is typical is as in the new rows."""
    profile, categories = new.profile, old.categories
    if old.kind == "category" and profile is not None:
        categories += tuple(label for text, label in new.labels.items() if text not in old.labels)
        shares = dict(zip(new.labels, profile.shares, strict=True))
        profile = replace(profile or Profile(), shares=tuple(shares.get(label_text(own), 0.0) for own in categories))
    elif old.kind == "boolean":
        categories = new.categories
    typical = old.typical if new.typical is None or old.gap_word or new.gap_word else new.typical
    cased = tuple(sorted({*old.cased, *new.cased}))
    return replace(old, learned=True, categories=categories, cased=cased, typical=typical, profile=profile)


def _check_categories(entry: Entry, learned: Schema, known: Schema) -> None:
    for condition in entry.rule.conditions:
        if condition.attribute.kind != "category":
            continue
        labels = known[condition.name].labels | learned[condition.name].labels
        for label in condition.values or ():
            if label_text(label) not in labels:
                error = unknown_name(f"category of {condition.name!r} called", label, labels.values())
                raise RoughcutError(f"{entry.place}: {error}")
