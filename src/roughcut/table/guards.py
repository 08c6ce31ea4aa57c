"""The checks between a caller's table and a learner. Each says what it decided, and each can be overridden."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from roughcut._core.errors import check_choice, listing, note
from roughcut._core.text import counted
from roughcut.table.attribute import label_text
from roughcut.table.cases import Cases
from roughcut.table.copies import find_copies
from roughcut.table.labels import stray_classes
from roughcut.table.leaks import copies_of_target
from roughcut.table.near_copies import find_near_copies
from roughcut.table.rare_classes import needs_rare_classes, rare_classes
from roughcut.table.schema import FEWEST_ROWS
from roughcut.table.screening import Finding, screen, without_columns
from roughcut.table.target import Classes, Target
from roughcut.table.values_in_text import hidden_kind

_ROWS_NAMED = 5
_CROSSING = " They cross the groups that the folds already follow, so their rows cannot stay together too."


@dataclass(frozen=True, kw_only=True)
class Guards:
    """The caller's overrides. They are the estimators' parameters of the same names.

    Parameters
    ----------
    weight_kind : "counts" or "survey"; None tells them from the values.
    keep_columns : names or positions of columns to use whatever they look like, or True for all.
    keep_classes : whether a label of very few rows is a class, rather than a slip; or the labels that are.
    copies : whether equal rows are copies of one case; None tells it from the table.
    criteria : names that have a direction. Those that are columns are kept; one may be the target.
    hides_rare_classes : whether the rows of a class of under five cases are left out, slip or not.
    """

    weight_kind: Any = None
    keep_columns: Any = None
    keep_classes: Any = False
    copies: Any = None
    criteria: Any = ()
    hides_rare_classes: Any = False

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """An estimator's overrides. A column or class that its other parameters name is meant, and so it is kept."""
        guards = cls(**{own.name: getattr(estimator, own.name, own.default) for own in fields(cls)})
        guards = replace(guards, hides_rare_classes=getattr(estimator, "_hides_rare_classes", False))

        def keys(parameter: str) -> list[Any]:
            value = getattr(estimator, parameter, None)
            return list(value) if isinstance(value, Mapping) else []

        if guards.keep_columns is not True:
            columns = [
                *_listed(guards.keep_columns),
                *keys("fixed_cuts"),
                *keys("monotone"),
                *keys("special"),
                *_listed(getattr(estimator, "force", None)),
            ]
            guards = replace(guards, keep_columns=columns, criteria=tuple(keys("preferences")))
        if guards.keep_classes is not True:
            labels = [*_listed(guards.keep_classes), *keys("class_weight"), getattr(estimator, "positive", None)]
            guards = replace(guards, keep_classes=[label for label in labels if label is not None])
        return guards

    def joined(self, other: Self) -> Self:
        """Overrides that keep whatever either keeps."""

        def union(first: Any, second: Any) -> Any:
            return True if first is True or second is True else [*_listed(first), *_listed(second)]

        return replace(
            self,
            keep_columns=union(self.keep_columns, other.keep_columns),
            keep_classes=union(self.keep_classes, other.keep_classes),
            criteria=(*self.criteria, *other.criteria),
            copies=other.copies if self.copies is None else self.copies,
        )

    def cases(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        drops_columns: bool = True,
        kind: Target | None = None,
    ) -> Cases:
        """The rows to learn from. `drops_columns` is false for a model that gets the caller's columns regardless."""
        cases = Cases.of(X, y, sample_weight, groups, weight_kind=self.weight_kind, kind=kind)
        cases = self.without_stray_classes(cases) if isinstance(cases.target, Classes) else cases
        return self.without_rare_classes(self.with_copies(self.screened(cases, drops_columns)))

    def screened(self, cases: Cases, drops_columns: bool = True) -> Cases:
        """The cases without the columns that identify rows or units, and with each unit's rows in one group."""
        if self.keep_columns is True:
            return cases
        kept = {cases.table.position(name) for name in _listed(self.keep_columns)}
        kept |= {at for at, name in enumerate(cases.table.names) if name in self.criteria or at in self.criteria}
        _tell_of_values_in_text(cases, kept)
        findings = screen(cases, kept)
        # Where units cross, as patients and doctors do, those that fix the class come first, and then the smallest.
        for finding in sorted(findings, key=lambda own: (not own.fixes_class, -own.n_units)):
            tied = None if finding.units is None else cases.with_units(finding.units)
            _tell(finding, cases, drops_columns, tied is not None)
            if tied is not None:
                cases = replace(tied, unit_columns=(*tied.unit_columns, cases.table.columns[finding.position].name))
        if left_out := {finding.position for finding in findings if finding.left_out}:
            cases = replace(cases, table=without_columns(cases.table, left_out))
        if leaks := copies_of_target(cases, kept):
            note(
                f"The target is all but copied by {listing(leaks)}. Leave out any column that is only known after the "
                "outcome (--ignore), or the score says nothing about new cases.",
                shareable=f"The target is all but copied by {listing(leaks)}. If that is only known after the outcome, "
                "the score says nothing about new cases.",
            )
        return cases

    def with_copies(self, cases: Cases) -> Cases:
        """The cases, knowing which rows are copies of one case."""
        check_choice("copies", self.copies, (None, True, False))
        if self.copies is not None and not self.copies:
            return cases
        copies = find_copies(cases.table, cases.keys, lambda: cases.outcome_codes, cases.frequencies, bool(self.copies))
        if copies is None:
            return _with_near_copies(cases)
        if self.copies is None:
            what = "Equal rows" if cases.frequencies.max() == 1 else "The rows that a count stands for"
            note(
                f"{what} look like copies of one case, so they stay in one fold and add no evidence. "
                "If they are different cases, give --no-copies (in Python, copies=False)."
            )
        return replace(cases, copies=copies)

    def without_stray_classes(self, cases: Cases) -> Cases:
        sizes = np.bincount(cases.y, cases.frequencies, len(cases.classes))
        strays = self._not_meant(cases, stray_classes(sizes))
        for at in strays:
            rows = (cases.positions[cases.y == at] + 1).tolist()
            note(
                f"Left out row{'s' * (len(rows) > 1)} {listing(rows, _ROWS_NAMED)}: the class {cases.classes[at]!r} "
                f"has only {counted(sizes[at], 'row')}, like a typing error. Correct it, or keep it with "
                f"{_keeping_classes(cases)}.",
                shareable=f"Left out {counted(len(rows), 'row')} of a class so rare that it looks like a typing error.",
            )
        return _without_classes(cases, strays)

    def without_rare_classes(self, cases: Cases) -> Cases:
        """The cases must know their copies."""
        rare = rare_classes(cases) if self.hides_rare_classes else []
        if not rare or needs_rare_classes(cases) or not (rare := self._not_meant(cases, rare)):
            return cases
        rows, classes = counted(int(np.isin(cases.y, rare).sum()), "row"), counted(len(rare), "class", "classes")
        left_out = f"Left out the {rows} of {classes} with under {FEWEST_ROWS} cases"
        why = "Rules for so few would point to them"
        note(
            f"{left_out}: {listing(cases.classes[at] for at in rare)}. {why}. Merge such classes with others, or keep "
            f"them with {_keeping_classes(cases)}.",
            shareable=f"{left_out}. {why}, so the model has no such class, and the scores do not count those rows.",
        )
        return _without_classes(cases, rare)

    def _not_meant(self, cases: Cases, positions: list[int]) -> list[int]:
        """Of these classes, those that the user has not named. A declared order names all its levels."""
        if self.keep_classes is True or cases.target.classes.ranked:
            return []
        meant = {label_text(label) for label in _listed(self.keep_classes)}
        return [at for at in positions if label_text(cases.classes[at]) not in meant]


def _without_classes(cases: Cases, positions: list[int]) -> Cases:
    return cases.take(np.flatnonzero(~np.isin(cases.y, positions))).without_empty_classes() if positions else cases


def _keeping_classes(cases: Cases) -> str:
    return f"--type {cases.target.name or 'TARGET'}=category (in Python, keep_classes=True)"


def _with_near_copies(cases: Cases) -> Cases:
    found = None if cases.unit_columns else find_near_copies(cases)
    tied = None if found is None else cases.with_units(found.pattern)
    if found is None or tied is None:
        return cases
    note(
        f"Rows that differ only in {found.column!r} look like one case, so they stay in one fold. "
        "If they are different cases, give --no-copies (in Python, copies=False)."
    )
    return replace(tied, near_copies=found.column)


def _tell_of_values_in_text(cases: Cases, kept: set[int]) -> None:
    for at, column in enumerate(cases.table):
        if at not in kept and (kind := hidden_kind(column)):
            note(
                f"Column {column.name!r} looks like {kind}, but it is text, so its values count as categories without "
                f"an order. Give --type {column.name}={kind.removesuffix('s')}, or in Python convert it or read the "
                f"file with read_table. If categories are meant, give --type {column.name}=category "
                f"(keep_columns=[{column.name!r}])."
            )


def _tell(finding: Finding, cases: Cases, drops_columns: bool, is_tied: bool) -> None:
    column = cases.table.columns[finding.position]
    override = f"--type {column.name}={column.attribute.kind} (in Python, keep_columns=[{column.name!r}])"
    folds = "" if finding.units is None else " Each one's rows stay in one fold." if is_tied else _CROSSING
    if finding.left_out and drops_columns:
        note(f"Left out column {column.name!r}: {finding.reason}.{folds} Keep it with {override}.")
    elif is_tied:
        note(f"Rows that agree on {column.name!r} stay in one fold: {finding.reason}. Undo that with {override}.")
    else:
        note(f"Column {column.name!r} should not be an attribute: {finding.reason}. This model may use it.{folds}")


def _listed(names: Any) -> list[Any]:
    if names is None or names is False:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
