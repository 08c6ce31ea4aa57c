"""The report: one self-contained HTML page about one model."""

import math
import os
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from roughcut._core.errors import RoughcutError
from roughcut._core.text import amount, counted, exact, printable
from roughcut.evaluation import Evaluation
from roughcut.evaluation.held_out import cases_for
from roughcut.report import plots, profile
from roughcut.report.html import image, render, save_page
from roughcut.rules import Condition, RuleSet, text
from roughcut.rules.condition import point_text
from roughcut.rules.scoring import TIE
from roughcut.table import Cases, Label, label_text
from roughcut.table.schema import ColumnSchema

MOST_RULES = 500
MOST_ATTRIBUTES = 24
_MOST_CLASSES = 30
_MOST_OPTIONS = 30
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
    """Write a page that opens offline and holds counts and rules, but no rows.

    `model` is a fitted learner or a `RuleSet`, and `X` and `y` its training rows. `evaluation` comes from
    `evaluate`; with None, the page says that the rules have not been tested.
    """
    rules = getattr(model, "rules_", model)
    if not isinstance(rules, RuleSet):
        raise RoughcutError("A report needs a RuleSet, or a fitted learner of rules.")
    save_page(
        report_page(
            rules, cases_for(rules, X, y, sample_weight), evaluation, getattr(model, "search_", None), source, words
        ),
        path,
    )


def report_page(
    model: RuleSet, cases: Cases, result: Evaluation | None, search: Any, source: str | None, words: bool
) -> str:
    tested = profile.conditions_by_attribute(model)
    result = None if result is None or math.isnan(result.auc) else result
    figures = {
        "importances": tested and image(partial(plots.plot_importances, model)),
        "regions": tested and image(partial(plots.draw_regions, profile.regions(model, cases)), _SMALL),
        "convergence": search and image(partial(plots.plot_convergence, search), _SMALL),
        "roc": result and image(partial(plots.plot_roc, result), (4.2, 3.4), _ROC_BOX),
        "calibration": result and image(partial(plots.plot_calibration, result)),
        "confusion": result
        and 2 < len(result.classes) <= _MOST_CLASSES
        and image(partial(plots.plot_confusion, result), (4.2, 3.8)),
    }
    shown = list(tested)[:MOST_ATTRIBUTES]
    return render(
        "report.html",
        model=model,
        result=result,
        source=source,
        target=printable(model.target or "the class"),
        positive=None if model.positive is None else text.outcome(model, model.positive),
        summary=_summary(model, result, list(tested)),
        how_to_apply=text.how_to_apply(model),
        how_to_decide=text.how_to_decide(model),
        how_to_read=text.how_to_read(model),
        anonymous=model.schema.anonymous,
        legend=text.legend(model, words),
        weight_heading=text.weight_column(model, ())[0],
        rules=_rule_rows(model, words),
        figures=figures,
        attributes=[
            (name, image(partial(plots.draw_cuts, model, cases, name), _SMALL), _cut_text(tested[name]))
            for name in shown
        ],
        n_tested=len(tested),
        data={
            "model": _model_data(model, words),
            "fields": [_field(model.schema[name], cases, conditions) for name, conditions in tested.items()],
            "thresholds": result and _threshold_data(model, result),
            "rocBox": _ROC_BOX,
        },
    )


def _summary(model: RuleSet, result: Evaluation | None, attributes: list[str]) -> list[str]:
    total = sum(model.class_counts)
    opening = f"From {counted(total, 'row')}, roughcut learned {counted(len(model), 'rule')}"
    if model.positive is not None:
        count = model.class_counts[model.positive_index or 0]
        opening += (
            f" for spotting {text.outcome(model, model.positive)}, which {amount(count)} of those rows have "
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


def _rule_rows(model: RuleSet, words: bool) -> list[dict[str, Any]]:
    rules = model.rules[:MOST_RULES]
    labels = text.weight_column(model, rules)[1]
    weights = list(map(float, labels))
    largest = 1.0 if model.kind == "first" else max(map(abs, weights), default=0) or 1.0
    most = max((rule.support for rule in rules), default=0) or 1
    return [
        {
            "rule": rule,
            "premise": premise,
            "conclusion": text.conclusion(model, rule, spell_out=True),
            "verb": "leans to" if model.kind == "log-odds" and (len(model.classes) == 2 or rule.weight > 0) else "",
            "raises": rule.decision == model.positive,
            "weight": weight,
            "weight_text": label,
            "weight_share": abs(weight) / largest,
            "support_share": rule.support / most,
            "plausibility": "100%" if rule.certain else f"{min(rule.plausibility, 0.99):.0%}",
        }
        for rule, premise, weight, label in zip(rules, text.premises(model, words), weights, labels, strict=False)
    ]


def _cut_text(conditions: list[Condition]) -> str:
    cuts = profile.cuts_of(conditions)
    shown = ", ".join(point_text(conditions[0].attribute, cut) for cut in cuts[:8])
    more = f" and {len(cuts) - 8:,} more" if len(cuts) > 8 else ""
    return f"Cut at {shown}{more}." if cuts and conditions[0].attribute.kind != "ordered" else ""


def _model_data(model: RuleSet, words: bool) -> dict[str, Any]:
    """What the page's script needs to score a case. Categories and classes are texts, as roughcut matches them."""

    def condition(own: Condition) -> dict[str, Any]:
        values = None if own.values is None else list(map(label_text, own.values))
        return vars(own) | {"attribute": own.name, "values": values}

    texts = [
        f"IF {' '.join(premise)} THEN {text.conclusion(model, rule)}"
        for rule, premise in zip(model, text.premises(model, words), strict=True)
    ]
    return {
        "classes": list(map(label_text, model.classes)),
        "outcomes": [text.outcome(model, label) for label in model.classes],
        "rules": [
            {"conditions": [condition(own.as_set()) for own in rule.conditions], "receiver": receiver, "text": own_text}
            | {name: getattr(rule, name) for name in ("needed", "weight", "probabilities")}
            for rule, receiver, own_text in zip(model, model.receivers(), texts, strict=True)
        ],
        "steps": [vars(step) for step in model.steps],
        "typical": [[own.name, _typical(own)] for own in model.schema.used if own.fills_gaps],
        "abstention": None if model.abstain_label is None else label_text(model.abstain_label),
        "tie": TIE,
    } | {name: getattr(model, name) for name in ("fallback", "positive_index", "threshold", "preference")}


def _typical(own: ColumnSchema) -> float | str | None:
    """As the page's script takes values: numbers and dates as numbers, and all else as text."""
    if own.typical is None or own.kind in ("number", "date"):
        return own.typical
    return label_text(own.attribute.value_at(float(own.typical)) if own.kind == "ordered" else own.typical)


def _field(own: ColumnSchema, cases: Cases, conditions: list[Condition]) -> dict[str, Any]:
    column = cases.table.columns[cases.table.position(own.name)]
    if not own.learned:
        own = replace(own, typical=profile.typical_value(column, cases, conditions))
    field = {"name": own.name, "label": printable(own.name), "kind": own.kind, "start": _typical(own)}
    if own.kind in ("number", "date"):
        low, high, step = profile.round_range(column, cases, profile.cuts_of(conditions))
        return field | {"step": step, "min": low, "max": high}
    if own.kind == "category":
        common = sorted(zip(own.profile.shares if own.profile else (), own.labels, strict=False), reverse=True)
        named = map(label_text, profile.categories_of(conditions))
        options = sorted({*named, *(text for _, text in common[:_MOST_OPTIONS]), *filter(None, [_typical(own)])})
    else:
        options = list(map(label_text, own.attribute.levels or (False, True)))
    return field | {"options": options}


def _threshold_data(model: RuleSet, result: Evaluation) -> dict[str, Any]:
    """For each class of interest, the weights of its own and of the other rows at or above each threshold."""
    own = 0.5 if model.threshold is None else model.threshold
    fine: Any = np.arange(1, 100) / 1000 if own < 0.2 else 1 - np.arange(1, 100) / 1000 if own > 0.8 else []
    grid = np.union1d(np.round([*np.arange(101) / 100, *fine], 3), own)

    def counts(label: Label) -> dict[str, Any]:
        at = result.classes.index(label)
        level = np.searchsorted(grid - TIE, result.probabilities[:, at], side="right") - 1
        hits, others = (
            np.cumsum(np.bincount(level, result.weights * mask, len(grid))[::-1])[::-1]
            for mask in (result.y == at, result.y != at)
        )
        rest = [other for other in result.classes if other != label]
        other = text.outcome(model, rest[0]) if len(rest) == 1 else "another class"
        return {"name": text.outcome(model, label), "other": other, "hits": hits.tolist(), "others": others.tolist()}

    present = [result.classes[at] for at in np.unique(result.y)[:_MOST_CLASSES]]
    return {
        "grid": list(map(exact, grid)),
        "start": int(np.searchsorted(grid, own)),
        "classes": list(map(counts, present if result.positive is None else [result.positive])),
    }
