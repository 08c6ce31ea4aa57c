"""The report: one self-contained HTML page about one model."""

import math
import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from roughcut._core.statistics import wilson_interval
from roughcut._core.text import percent, printable
from roughcut.evaluation import Evaluation, RegressionEvaluation, SurvivalEvaluation, Validated
from roughcut.evaluation.held_out import cases_for, with_dependence
from roughcut.evaluation.recurrence import MOST_RULES, recurrence_texts, recurrences
from roughcut.report import page_texts, plots, profile
from roughcut.report.fitted import rules_of
from roughcut.report.margins import Margins
from roughcut.report.plots.rows import draw_cuts, draw_regions
from roughcut.report.rendering import image, render, save_page
from roughcut.report.script_data import model_data, threshold_data, what_if_field
from roughcut.rules import Condition, Rule, RuleSet
from roughcut.rules.model.condition import point_text
from roughcut.rules.text import listing
from roughcut.rules.text.card import card_of
from roughcut.rules.text.row_figures import figures_of_rows, rates, share_text
from roughcut.rules.text.wording import wording_of
from roughcut.table import Cases
from roughcut.table.guards import Guards
from roughcut.table.measured import Measured, with_exposure

MOST_ATTRIBUTES = 24
_MOST_CLASSES = 30
_SMALL = (3.5, 2.5)
_ROC_BOX = (0.16, 0.15, 0.79, 0.81)


def write_report(
    path: str | os.PathLike[str],
    model: Any,
    X: Any,
    y: Any,
    *,
    evaluation: Validated | None,
    exposure: Any = None,
    sample_weight: Any = None,
    source: str | None = None,
    words: bool = False,
) -> None:
    """Write a page about one model, which opens offline and holds counts and rules, but no rows.

    Parameters
    ----------
    path : str or path
        The HTML file to write. An existing file is replaced.
    model : RuleSet or fitted learner of rules
        The model.
    X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
        The rows that it was fitted on.
    y : array-like of shape (n_samples,)
        Their outcomes, as the learner took them.
    evaluation : Evaluation or None
        What `evaluate` gave for this learner. With None, the page says that the rules have not been tested.
    exposure : array-like of shape (n_samples,), default=None
        For counts, the exposure of each row.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row. By default, all weigh the same.
    source : str, default=None
        A name for the data, such as that of its file, to show on the page.
    words : bool, default=False
        Whether to call intervals low, medium and high.
    """
    rules = rules_of(model, "A report")
    cases, search = cases_for(rules, X, with_exposure(y, exposure), sample_weight), getattr(model, "search_", None)
    cases = with_dependence(cases, X, Guards(copies=getattr(model, "copies", None)))  # Copies make no value common.
    recurrence = None if evaluation is None else recurrence_texts(recurrences(rules, evaluation, X), evaluation)
    save_page(report_page(rules, cases, evaluation, recurrence, search, source, words), path)


def report_page(
    model: RuleSet,
    cases: Cases,
    result: Validated | None,
    recurrence: list[str] | None,
    search: Any,
    source: str | None,
    words: bool,
) -> str:
    tested = profile.conditions_by_attribute(model)
    result = None if result is None or math.isnan(result.score) else result
    has_classes = not isinstance(model.target, Measured)
    figures = {
        "importances": tested and image(partial(plots.plot_importances, model)),
        "regions": tested and has_classes and image(partial(draw_regions, profile.regions(model, cases)), _SMALL),
        "convergence": search and image(partial(plots.plot_convergence, search), _SMALL),
        **dict.fromkeys(("roc", "calibration", "confusion", "predicted", "survival")),
        **_score_figures(result),
    }
    shown, wording = list(tested)[:MOST_ATTRIBUTES], wording_of(model)
    gallery = partial(image, size=_SMALL, margins=Margins())
    return render(
        "report.html",
        model=model,
        result=result,
        source=source,
        target=printable(model.target.name or ("the class" if has_classes else "the target")),
        task=model.target.task,
        cards=result and page_texts.cards(model, result),
        scorecard=card_of(model),
        introduction=wording.introduction,
        summary=page_texts.summary(model, result, list(tested)),
        how_to_apply=listing.how_to_apply(model),
        how_to_decide=listing.how_to_decide(model),
        how_to_read=listing.how_to_read(model),
        anonymous=model.schema.anonymous,
        legend=listing.legend(model, words),
        weight_heading=wording.heading,
        rules=_rule_rows(model, words, recurrence),
        rates=has_classes and rates(model, model.rules[:1]),
        outcome=figures_of_rows(model, ())[-1],
        figures=figures,
        attributes=[(name, gallery(partial(draw_cuts, model, cases, name)), _cut_text(tested[name])) for name in shown],
        n_tested=len(tested),
        data={
            "model": model_data(model, words),
            "fields": [what_if_field(model.schema[name], cases, conditions) for name, conditions in tested.items()],
            "thresholds": isinstance(result, Evaluation) and threshold_data(model, result),
            "rocBox": _ROC_BOX,
        },
    )


def _score_figures(result: Validated | None) -> dict[str, str]:
    if isinstance(result, RegressionEvaluation):
        return {"predicted": image(partial(plots.plot_predicted, result), (4.2, 3.4))}
    if isinstance(result, SurvivalEvaluation):
        return {"survival": image(partial(plots.plot_survival, result), (4.2, 3.4))}
    if not isinstance(result, Evaluation):
        return {}
    figures = {
        "roc": image(partial(plots.plot_roc, result), (4.2, 3.4), _ROC_BOX),
        "calibration": image(partial(plots.plot_calibration, result)),
    }
    if 2 < len(result.classes) <= _MOST_CLASSES:
        figures["confusion"] = image(partial(plots.plot_confusion, result), (4.2, 3.8))
    return figures


def _rule_rows(model: RuleSet, words: bool, recurrence: list[str] | None) -> list[dict[str, Any]]:
    rules, wording, premises = model.rules[:MOST_RULES], wording_of(model), listing.premises(model, words)
    weights, largest = wording.weights(rules), wording.largest_weight(rules)
    most = max((rule.support for rule in rules), default=0) or 1
    outcomes = _outcome_cells(model, rules) if isinstance(model.target, Measured) else _rate_cells(model, rules)
    return [
        {
            "rule": rule,
            "premise": premises[at],
            "conclusion": wording.full_conclusion(rule),
            "certainty": wording.certainty(rule),
            "weight": float(weights[at].removesuffix("%")),
            "weight_text": weights[at],
            "weight_share": wording.reach(rule) / largest,
            "support_share": rule.support / most,
            "recurrence": recurrence and recurrence[at],
            **outcomes[at],
        }
        for at, rule in enumerate(rules)
    ]


def _rate_cells(model: RuleSet, rules: Sequence[Rule]) -> list[dict[str, Any]]:
    found, rated = rates(model, rules), wording_of(model).rated
    return [
        {
            "raises": rule.summary.about == rated or rule.class_counts.limit == "at least",
            "certain": rule.certain,
            "rate": own,
            "rate_share": own,
            "rate_text": share_text(own) + ("" if found.one_class else f" ({share_text(overall)})"),
            "rate_hint": "95% interval {} to {}".format(*map(percent, wilson_interval(own, rule.support))),
            "overall": share_text(overall),
        }
        for rule, own, overall in zip(rules, found.own, found.overall, strict=True)
    ]


def _outcome_cells(model: RuleSet, rules: Sequence[Rule]) -> list[dict[str, Any]]:
    found = figures_of_rows(model, rules)[-1]
    largest = max((abs(own) for own in found.values if own == own), default=0) or 1
    return [
        {
            "raises": rule.weight > 0,
            "certain": False,
            "rate": own,
            "rate_share": abs(own) / largest if own == own else 0,
            "rate_text": text,
            "rate_hint": "",
        }
        for rule, own, text in zip(rules, found.values, found.texts, strict=True)
    ]


def _cut_text(conditions: list[Condition]) -> str:
    cuts = profile.cuts_of(conditions)
    shown = ", ".join(point_text(conditions[0].attribute, cut) for cut in cuts[:8])
    more = f" and {len(cuts) - 8:,} more" if len(cuts) > 8 else ""
    return f"Cut at {shown}{more}." if cuts and conditions[0].attribute.kind != "ordered" else ""
