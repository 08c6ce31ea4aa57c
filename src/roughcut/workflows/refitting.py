"""All that `roughcut refit` does: read edited rules, fit their weights again, and compare before and after."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.errors import RoughcutError, RoughcutWarning, note
from roughcut.evaluation import RegressionEvaluation, evaluate
from roughcut.evaluation.held_out import cases_for
from roughcut.evaluation.thresholds import saved_choice_lines
from roughcut.formats.options import read_options
from roughcut.learners.refitting.restraint import has_training_tally
from roughcut.rules import Rule, RuleSet
from roughcut.table import Cases, Table
from roughcut.table.measured import with_exposure
from roughcut.table.schema import Schema
from roughcut.table.seen_rows import SeenRows
from roughcut.table.weight_sums import Size
from roughcut.table.weights import WeightColumn, stated_kind
from roughcut.workflows.labelled import Labelled, files_among
from roughcut.workflows.new_rows import naming_table, read_testing
from roughcut.workflows.outputs import FilePath, check_outputs
from roughcut.workflows.page_notes import of_test_table, recorded_notes, source_on_page
from roughcut.workflows.refit_result import RefitResult, Scores
from roughcut.workflows.roles import Roles, as_names

_FITTED_HERE = (
    "The weights were fitted on these rows, and the rules may have been chosen on them, so these figures are too good. "
    "For honest ones, give other rows with --test."
)
_SAME_ROWS = "These are not new rows: the weights were fitted on some or all of them, so these figures are too good."
_SAME_TALLY = (
    "These rows add up exactly as those that the model was first fitted on. If they are those rows, the rules were "
    "chosen on them, and these figures are too good."
)


def refit(
    model: RuleSet | FilePath,
    data: FilePath | pd.DataFrame,
    target: str | None = None,
    *,
    rules: FilePath | Iterable[Rule | str] | None = None,
    test: FilePath | pd.DataFrame | None = None,
    event: str | None = None,
    exposure: str | None = None,
    group: str | Sequence[str] = (),
    weight: str | None = None,
    weight_kind: str | None = None,
    keep_wild: bool = False,
    reading: Mapping[str, Any] | None = None,
    output: FilePath | None = None,
    report: FilePath | None = None,
) -> RefitResult:
    """Fit the weights of edited rules, and compare the model before and after, exactly as `roughcut refit` does.

    Parameters
    ----------
    model : RuleSet, str or path
        The model, or its file.
    data : str, path or DataFrame
        The rows to fit the weights on: usually the training rows, or newer ones.
    target : str, optional
        The column of the outcome. By default, the one that the model was fitted on.
    rules : str, path, or list of Rule and str, optional
        The name of a text file with the edited rules, or a list of them. See `RuleSet.with_rules`. By default, the
        model's own rules stay.
    test : str, path or DataFrame, optional
        Compare the two models on this table. For a number, its errors also give the new prediction intervals.
    event, exposure : str, optional
        The other columns of the outcome. By default, those that the model was fitted on.
    group, weight, weight_kind : str, optional
        As for `fit`. Groups only widen the intervals of the scores.
    keep_wild : bool, default=False
        Whether a number far beyond all others is fitted as it is.
    reading : dict, optional
        How to read the files: keywords of `read_table`.
    output : str or path, optional
        Save the new model here.
    report : str or path, optional
        Write the new model's report here, as one HTML page. It has a score only from new rows in `test`.

    Returns
    -------
    RefitResult
        The new `rules`, and the scores `before` and `after`.
    """
    files = files_among(data, test)
    named = [own for own in (model, rules) if isinstance(own, str | Path)]
    check_outputs([output, report], [*files, *named])
    original = model if isinstance(model, RuleSet) else RuleSet.load(model)
    edited = original if rules is None else _edited(original, rules)
    options = read_options(reading, only_frames=not files)
    roles = Roles(target, as_names(group), weight, weight_kind, event=event, exposure=exposure)
    with recorded_notes(bool(report), [*files, *named]) as notes:
        rows = read_testing(data, options, roles, original, schema=_for_both(original, edited))
        refitted = edited.refit(rows.X, rows.outcomes, rows.sample_weight, exposure=rows.exposure, keep_wild=keep_wild)
        refitted = replace(
            refitted, weighted_by=_weight_column(rows), grouped_by=rows.group_names or original.grouped_by
        )
        if test is None:
            scores = _scores(original, refitted, rows, _FITTED_HERE)
        else:
            n_earlier = len(notes)
            tested = read_testing(test, options, roles, original, schema=_for_both(original, refitted), if_present=True)
            scores = _scores(original, refitted, tested, _doubt(original, rows, tested))
            notes[n_earlier:] = of_test_table(notes[n_earlier:])
        if not scores.doubt and isinstance(scores.after, RegressionEvaluation):
            refitted = replace(refitted, intervals=scores.after.intervals())
        _note_what_is_stale(original, refitted)
    if output:
        refitted.save(output)
    if report:
        _write_report(report, refitted, rows, None if scores.doubt else naming_table(scores.after, test), notes)
    return RefitResult(refitted, original, scores, rows.source, len(rows.y))


def _write_report(path: FilePath, model: RuleSet, rows: Labelled, test: Any, notes: Sequence[str]) -> None:
    from roughcut.report.page import write_report  # Only a report needs all that it imports.

    notes = ["This is a refit: the rules were taken over, and only their figures come from these rows.", *notes]
    if test is None:
        notes = [*notes, "The page has no score, as that needs test rows on which nothing was fitted."]
    about_rows: dict[str, Any] = {"exposure": rows.exposure, "sample_weight": rows.sample_weight}
    write_report(
        path, model, rows.X, rows.outcomes, test=test, source=source_on_page(rows.source), notes=notes, **about_rows
    )


def _edited(model: RuleSet, rules: Any) -> RuleSet:
    if not isinstance(rules, str | Path):
        return model._edited(rules)
    if "\n" in str(rules):
        raise RoughcutError("rules is the name of a file, or a list. Put the text of the rules in a list: [text].")
    content = Path(rules).read_bytes()
    try:
        # PowerShell's > writes UTF-16.
        text = content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError:
        raise RoughcutError(f"{rules} is not text in UTF-8. Save it as that.") from None
    try:
        edited = model._edited(text)
    except RoughcutError as error:
        raise RoughcutError(f"{rules}: {error}") from None
    if len(model) and not len(edited):
        raise RoughcutError(f"{rules} holds no rule. Save the rules with roughcut show, and edit those.")
    return edited


def _weight_column(rows: Labelled) -> WeightColumn | None:
    """The new model's counts are those of these rows, so later rows should be weighted as these are."""
    if rows.sample_weight is None:
        return None
    size = Size.of(rows.sample_weight.to_numpy(dtype=np.float64))
    return WeightColumn(str(rows.sample_weight.name), size.kind(stated_kind(None, rows.sample_weight)))


def _for_both(first: RuleSet, second: RuleSet) -> Schema:
    """The schema that reads what either model needs. A column that neither has learned is typed as in `fit`."""
    columns = (
        old if old.used else replace(new, used=new.used and (new.learned or new.kind != "category"))
        for old, new in zip(first.schema, second.schema, strict=True)
    )
    return replace(first.schema, columns=tuple(columns))


def _scores(original: RuleSet, refitted: RuleSet, rows: Labelled, doubt: str) -> Scores:
    about_rows: dict[str, Any] = {"exposure": rows.exposure, "groups": rows.groups, "sample_weight": rows.sample_weight}
    with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        before = evaluate(original, rows.X, rows.outcomes, **about_rows)
    return Scores(before, evaluate(refitted, rows.X, rows.outcomes, **about_rows), rows.source, len(rows.y), doubt)


def _doubt(original: RuleSet, fitted_on: Labelled, tested: Labelled) -> str:
    """Why the test rows may not be new to the models, or nothing."""
    with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        shared = [name for name in fitted_on.X if name in tested.X]
        if shared and not _are_new(Table.of(fitted_on.X[shared]), Table.of(tested.X[shared])):
            return _SAME_ROWS
        cases = cases_for(original, tested.X, with_exposure(tested.outcomes, tested.exposure), tested.sample_weight)
    return _SAME_TALLY if has_training_tally(original, cases) else ""


def _are_new(old: Table, new: Table) -> bool:
    """Judged by the columns that have the same kind in both."""
    pairs = [pair for pair in zip(old, new, strict=True) if pair[0].attribute.kind == pair[1].attribute.kind]
    old, new = (replace(own, columns=tuple(pair[at] for pair in pairs)) for at, own in enumerate((old, new)))
    return SeenRows.of(Cases.of(old, np.zeros(old.n_rows, dtype=int), check_target=False)).are_new(new)


def _note_what_is_stale(original: RuleSet, refitted: RuleSet) -> None:
    if original.intervals and not refitted.intervals:
        note("The new model has no prediction intervals. They need its errors on enough other rows, from --test.")
    if saved_choice_lines(original):
        note(
            f"The threshold stays at {original.threshold:g}, but it was chosen for the old weights. Choose it again on "
            "other rows, with roughcut evaluate."
        )
