"""The report: one self-contained HTML page about one model."""

import math
import os
from functools import partial
from typing import Any

from roughcut._core.statistics import wilson_interval
from roughcut._core.text import amount, counted, printable
from roughcut.evaluation import Evaluation
from roughcut.evaluation.held_out import cases_for, with_dependence
from roughcut.evaluation.recurrence import MOST_RULES, recurrence_texts, recurrences
from roughcut.report import plots, profile
from roughcut.report.fitted import rules_of
from roughcut.report.plots.rows import draw_cuts, draw_regions
from roughcut.report.rendering import image, render, save_page
from roughcut.report.script_data import model_data, threshold_data, what_if_field
from roughcut.rules import Condition, RuleSet
from roughcut.rules.model.condition import point_text
from roughcut.rules.text import listing
from roughcut.rules.text.wording import wording_of
from roughcut.table import Cases
from roughcut.table.guards import Guards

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
    evaluation: Evaluation | None,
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
        Their classes.
    evaluation : Evaluation or None
        What `evaluate` gave for this learner. With None, the page says that the rules have not been tested.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row. By default, all weigh the same.
    source : str, default=None
        A name for the data, such as that of its file, to show on the page.
    words : bool, default=False
        Whether to call intervals low, medium and high.
    """
    rules = rules_of(model, "A report")
    cases, search = cases_for(rules, X, y, sample_weight), getattr(model, "search_", None)
    cases = with_dependence(cases, X, Guards(copies=getattr(model, "copies", None)))  # Copies make no value common.
    recurrence = None if evaluation is None else recurrence_texts(recurrences(rules, evaluation, X), evaluation)
    save_page(report_page(rules, cases, evaluation, recurrence, search, source, words), path)


def report_page(
    model: RuleSet,
    cases: Cases,
    result: Evaluation | None,
    recurrence: list[str] | None,
    search: Any,
    source: str | None,
    words: bool,
) -> str:
    tested = profile.conditions_by_attribute(model)
    result = None if result is None or math.isnan(result.auc) else result
    figures = {
        "importances": tested and image(partial(plots.plot_importances, model)),
        "regions": tested and image(partial(draw_regions, profile.regions(model, cases)), _SMALL),
        "convergence": search and image(partial(plots.plot_convergence, search), _SMALL),
        "roc": result and image(partial(plots.plot_roc, result), (4.2, 3.4), _ROC_BOX),
        "calibration": result and image(partial(plots.plot_calibration, result)),
        "confusion": result
        and 2 < len(result.classes) <= _MOST_CLASSES
        and image(partial(plots.plot_confusion, result), (4.2, 3.8)),
    }
    shown, wording = list(tested)[:MOST_ATTRIBUTES], wording_of(model)
    return render(
        "report.html",
        model=model,
        result=result,
        source=source,
        target=printable(model.target.name or "the class"),
        positive=None if model.decision.positive is None else wording.outcome(model.decision.positive),
        introduction=wording.introduction,
        summary=_summary(model, result, list(tested)),
        how_to_apply=listing.how_to_apply(model),
        how_to_decide=listing.how_to_decide(model),
        how_to_read=listing.how_to_read(model),
        anonymous=model.schema.anonymous,
        legend=listing.legend(model, words),
        weight_heading=wording.heading,
        rules=_rule_rows(model, words, recurrence),
        rates=listing.rates(model, model.rules[:1]),
        figures=figures,
        attributes=[
            (name, image(partial(draw_cuts, model, cases, name), _SMALL), _cut_text(tested[name])) for name in shown
        ],
        n_tested=len(tested),
        data={
            "model": model_data(model, words),
            "fields": [what_if_field(model.schema[name], cases, conditions) for name, conditions in tested.items()],
            "thresholds": result and threshold_data(model, result),
            "rocBox": _ROC_BOX,
        },
    )


def _summary(model: RuleSet, result: Evaluation | None, attributes: list[str]) -> list[str]:
    total = sum(model.class_counts)
    opening = f"From {counted(total, 'row')}, roughcut learned {counted(len(model), 'rule')}"
    if (positive := model.decision.positive) is not None:
        count = model.class_counts[positive]
        opening += (
            f" for spotting {wording_of(model).outcome(positive)}, which {amount(count)} of those rows have "
            f"({count / total:.1%})."
        )
    else:
        opening += f" for telling {len(model.classes)} classes apart."
    if attributes:
        *firsts, last = map(printable, attributes[:3])
        opening += f" They rest most on {', '.join(firsts)}{' and ' * bool(firsts)}{last}."
    if result is None:
        return [opening, "These rules have not been tested on new rows, so nothing here says how well they predict."]
    low, high = result.auc_interval
    ranking = (
        "Shown one new case that has the outcome and one that does not, the rules rank them correctly "
        f"{result.auc:.0%} of the time, "
        "where a coin would manage 50%. Allowing for chance, the true figure probably lies between "
        f"{low:.0%} and {high:.0%}."
    )
    return [
        opening,
        ranking
        + (" That includes 50%: there is no evidence here that the rules predict anything." if low <= 0.5 else ""),
    ]


def _rule_rows(model: RuleSet, words: bool, recurrence: list[str] | None) -> list[dict[str, Any]]:
    rules, wording = model.rules[:MOST_RULES], wording_of(model)
    weights, largest = wording.weights(rules), wording.largest_weight(rules)
    premises, rates = listing.premises(model, words), listing.rates(model, rules)
    most = max((rule.support for rule in rules), default=0) or 1
    return [
        {
            "rule": rule,
            "premise": premises[at],
            "conclusion": wording.full_conclusion(rule),
            "certainty": wording.certainty(rule),
            "raises": rule.summary.about == wording.rated,
            "weight": float(weights[at]),
            "weight_text": weights[at],
            "weight_share": wording.reach(rule) / largest,
            "support_share": rule.support / most,
            "rate": rates.own[at],
            "rate_text": listing.share_text(rates.own[at]),
            "rate_interval": wilson_interval(rates.own[at], rule.support),
            "overall": listing.share_text(rates.overall[at]),
            "recurrence": recurrence and recurrence[at],
        }
        for at, rule in enumerate(rules)
    ]


def _cut_text(conditions: list[Condition]) -> str:
    cuts = profile.cuts_of(conditions)
    shown = ", ".join(point_text(conditions[0].attribute, cut) for cut in cuts[:8])
    more = f" and {len(cuts) - 8:,} more" if len(cuts) > 8 else ""
    return f"Cut at {shown}{more}." if cuts and conditions[0].attribute.kind != "ordered" else ""
