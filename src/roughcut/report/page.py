"""The report: one self-contained HTML page about one model."""

import math
import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from roughcut._core.errors import RoughcutError
from roughcut.evaluation import Evaluation, Validated
from roughcut.evaluation.held_out import cases_for, with_dependence
from roughcut.evaluation.recurrence import recurrences
from roughcut.report import profile
from roughcut.report.fitted import rules_of
from roughcut.report.model_page import summary
from roughcut.report.model_page.effect_pictures import gallery_of
from roughcut.report.model_page.fields import fields_of
from roughcut.report.model_page.notes import notes_of
from roughcut.report.model_page.quality import scorings_of
from roughcut.report.model_page.rule_rows import rule_table
from roughcut.report.model_page.script_data import field_data, model_data
from roughcut.report.model_page.shareable import has_small_rule, names_rare_class, shareable
from roughcut.report.model_page.subject import Subject
from roughcut.report.model_page.texts import as_typed, plain_name
from roughcut.report.model_page.thresholds import slider_of
from roughcut.report.rendering import image, render, save_page
from roughcut.rules import RuleSet, Sum
from roughcut.rules.text import listing
from roughcut.rules.text.card import card_of
from roughcut.rules.text.wording import wording_of
from roughcut.table import Cases
from roughcut.table.guards import Guards
from roughcut.table.measured import with_exposure

_SMALL = (4.2, 2.8)


def write_report(
    path: str | os.PathLike[str],
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    evaluation: Validated | None = None,
    test: Validated | None = None,
    exposure: Any = None,
    sample_weight: Any = None,
    source: str | None = None,
    notes: Sequence[str] = (),
    ignored: Sequence[str] = (),
    words: bool = False,
) -> None:
    """Write a page about one model, which opens offline and holds counts and rules, but no rows.

    Parameters
    ----------
    path : str or path
        The HTML file to write. An existing file is replaced.
    model : RuleSet or fitted learner of rules
        The model.
    X : dataframe, dict of columns or array-like of shape (n_samples, n_features), default=None
        The rows that it was fitted on. Without them, the page shows what the model itself holds.
    y : array-like of shape (n_samples,), default=None
        Their outcomes, as the learner took them.
    evaluation : Evaluation, default=None
        What `evaluate` gave for this learner. Without it, the page has the score that the model was saved with, if any.
    test : Evaluation, default=None
        What `evaluate` gave for these very rules on a test table.
    exposure : array-like of shape (n_samples,), default=None
        For counts, the exposure of each row.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row. By default, all weigh the same.
    source : str, default=None
        A name for the data, such as that of its file, to show on the page.
    notes : list of str, default=()
        Remarks for the summary. Cells that they quote, and numbers of rows, are left off.
    ignored : list of str, default=()
        The columns that you left out of `X`, for the summary to name.
    words : bool, default=False
        Whether to call intervals low, medium and high.
    """
    rules, cases, recurrence = rules_of(model, "A report"), None, None
    if (X is None) != (y is None):
        raise RoughcutError("A report needs both X and y, or neither.")
    if X is not None:
        cases = cases_for(rules, X, with_exposure(y, exposure), sample_weight)
        cases = with_dependence(cases, X, Guards(copies=getattr(model, "copies", None)))  # Copies make no value common.
        recurrence = recurrences(rules, evaluation, X) if evaluation else None
    subject = Subject(
        model=rules,
        cases=cases,
        n_rows=getattr(model, "n_samples_fit_", None) or _n_training_rows(rules, cases),
        evaluation=evaluation,
        test=test,
        recurrence=recurrence,
        search=getattr(model, "search_", None),
        notes=[notes] if isinstance(notes, str) else notes,
        ignored=[ignored] if isinstance(ignored, str) else ignored,
        source=source,
        words=words,
    )
    save_page(report_page(shareable(subject)), path)


def _n_training_rows(model: RuleSet, cases: Cases | None) -> int | None:
    """None unless these are all the rows, as their weights show."""
    return len(cases) if cases is not None and math.isclose(cases.weights.sum(), model.support) else None


def report_page(subject: Subject) -> str:
    model, result, fields = subject.model, subject.headline, fields_of(subject)
    slider = slider_of(model, result) if isinstance(result, Evaluation) and subject.has_probabilities else None
    return render(
        "report.html",
        filters={"typed": as_typed, "name": plain_name},
        model=model,
        source=subject.source,
        names_rare_class=names_rare_class(subject),
        has_small_rule=model.schema.anonymous and has_small_rule(subject),
        target=summary.predicted(model),
        opening=summary.opening(subject, [field.name for field in fields]),
        cards=summary.cards(subject),
        facts=summary.facts(subject),
        notes=notes_of(subject),
        introduction=wording_of(model).introduction,
        how_to_apply=f"{listing.how_to_apply(model)} {listing.how_to_decide(model)}",
        how_to_read=listing.how_to_read(model),
        legend=listing.legend(model, subject.words),
        table=rule_table(subject),
        gallery=gallery_of(subject, fields),
        scorecard=card_of(model),
        scorings=scorings_of(subject),
        slider=slider,
        of_cuts=_pictures_of_cuts(subject) if fields else {},
        data={"model": model_data(subject), "fields": list(map(field_data, fields)), "slider": slider and slider.data},
    )


def _pictures_of_cuts(subject: Subject) -> dict[str, str]:
    """For the methods that rest on rough sets."""
    if subject.cases is None or isinstance(subject.model.combiner, Sum):
        return {}
    from roughcut.report.plots import plot_convergence  # Matplotlib is slow to import.
    from roughcut.report.plots.rows import draw_regions

    pictures = {"regions": image(partial(draw_regions, profile.regions(subject.model, subject.cases)), _SMALL)}
    if subject.search:
        pictures["convergence"] = image(partial(plot_convergence, subject.search), _SMALL)
    return pictures
