"""What the page's script needs: the model, the fields of the what-if panel, and the counts at each threshold."""

from dataclasses import replace
from typing import Any

import numpy as np

from roughcut._core.errors import RoughcutError
from roughcut._core.text import exact, printable
from roughcut.evaluation import Evaluation
from roughcut.report import profile
from roughcut.rules import Condition, First, Limits, RuleSet, Sum, Vote
from roughcut.rules.grammar import UNNAMED_TARGET, outcome_text
from roughcut.rules.model.condition import as_set, codes_within
from roughcut.rules.model.decision import TIE
from roughcut.rules.model.intervals import USUAL_LEVEL
from roughcut.rules.model.links import Cumulative, Identity, Log, Logit, Points, Softmax
from roughcut.rules.model.measured_answers import curve_of
from roughcut.rules.text.listing import premises
from roughcut.rules.text.wording import wording_of
from roughcut.table import Cases, Label, label_text
from roughcut.table.measured import Counts, Quantity, Survival
from roughcut.table.schema import ColumnSchema
from roughcut.table.target import Classes

_MOST_OPTIONS = 30
_MOST_CLASSES = 30


def model_data(model: RuleSet, words: bool) -> dict[str, Any]:
    """Categories and classes are texts, as roughcut matches them."""
    wording, decision = wording_of(model), model.decision
    labels = model.target.labels if isinstance(model.target, Classes) else ()
    rules = [
        {
            "conditions": [_condition(as_set(own)) for own in rule.conditions],
            "needed": rule.premise.needed,
            "weight": rule.weight,
            "scores": rule.scores,
            "slope": rule.slope and vars(rule.slope),
            "text": " ".join(wording.sentence(rule, premise, wording.conclusion(rule))),
        }
        for rule, premise in zip(model, premises(model, words), strict=True)
    ]
    return {
        "classes": list(map(label_text, labels)),
        "outcomes": [wording.outcome(index) for index in range(len(labels))],
        "rules": rules,
        "combiner": _combiner(model) | {"fallback": model.combiner.fallback},
        "typical": [[own.name, _typical(own)] for own in model.schema.used if own.fills_gaps],
        "unlearned": [[own.name, code, own.typical] for own in model.schema.used for code in own.unlearned_codes],
        "positive": decision.positive,
        "threshold": decision.threshold,
        "contenders": decision.contenders,
        "abstention": None if decision.abstain_label is None else label_text(decision.abstain_label),
        "tie": TIE,
    }


def _condition(own: Condition) -> dict[str, Any]:
    return vars(own) | {
        "attribute": own.name,
        "codes": codes_within(own),
        "values": None if own.values is None else list(map(label_text, own.values)),
    }


def _combiner(model: RuleSet) -> dict[str, Any]:
    match model.combiner:
        case Sum(base=base, link=Cumulative(order, thresholds)):
            return {"kind": "sum", "base": base, "outputs": order[-1:], "order": order, "thresholds": thresholds}
        case Sum(base=base, link=Points() as link):
            scale = {"offset": link.offset, "factor": link.factor}
            return {"kind": "sum", "base": base, "outputs": [link.outcome], "scale": scale}
        case Sum(base=base, link=Logit() | Softmax() as link):
            return {"kind": "sum", "base": base, "outputs": link.outputs(len(model.classes))}
        case Sum(base=base, link=Identity() | Log() as link):
            return {"kind": "measured", "base": base[0], "multiplies": isinstance(link, Log)} | _beside_the_number(
                model
            )
        case First():
            return {"kind": "first"}
        case Limits() as limits:
            floors, ceilings = list(limits.floors.items()), list(limits.ceilings.items())
            return {"kind": "limits", "order": limits.order, "floors": floors, "ceilings": ceilings}
        case Vote() as vote:
            return {"kind": "vote", "camps": list(map(list, vote.spans)), "partialMatching": vote.partial_matching}
    raise RoughcutError("A page cannot apply this way of combining rules, or its link.")


def _beside_the_number(model: RuleSet) -> dict[str, Any]:
    """What it is called, and what the what-if panel shows with it."""
    target, name = model.target, printable(model.target.name or UNNAMED_TARGET)
    found: dict[str, Any] = {"title": name, "inPercent": isinstance(target, Quantity), "interval": None, "hazards": []}
    if isinstance(target, Counts):
        found["title"] = (
            f"{name} for each unit of {printable(target.exposure or 'exposure')}" if target.exposed else name
        )
    if isinstance(target, Survival):
        times = tuple(curve_of(model).usual_times)
        hazards = zip(map(exact, times), curve_of(model).hazards(times).tolist(), strict=True)
        found |= {"title": "times the typical risk", "hazards": list(hazards)}
    if (own := model.intervals) and USUAL_LEVEL in own.levels:
        errors = own.errors_at(USUAL_LEVEL)
        found["interval"] = {"level": USUAL_LEVEL, "limits": own.limits, "errors": errors, "floor": own.floor}
    return found


def _typical(own: ColumnSchema) -> float | str | None:
    """As the page's script takes values: numbers and dates as numbers, and all else as text."""
    if own.typical is None or own.kind in ("number", "date"):
        return own.typical
    return label_text(own.attribute.value_at(float(own.typical)) if own.kind == "ordered" else own.typical)


def what_if_field(own: ColumnSchema, cases: Cases, conditions: list[Condition]) -> dict[str, Any]:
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


def threshold_data(model: RuleSet, result: Evaluation) -> dict[str, Any]:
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
        opposite = Classes(result.classes).opposite(at)
        other = "another class" if opposite is None else outcome_text(model.target.name, result.classes[opposite])
        return {
            "name": outcome_text(model.target.name, label),
            "other": other,
            "hits": hits.tolist(),
            "others": others.tolist(),
        }

    present = [result.classes[at] for at in np.unique(result.y)[:_MOST_CLASSES]]
    return {
        "grid": list(map(exact, grid)),
        "start": int(np.searchsorted(grid, own)),
        "classes": list(map(counts, present if result.positive is None else [result.positive])),
    }
