"""What the page's script needs for the what-if panel: the model, its reasons, and the fields."""

from typing import Any

from roughcut._core.errors import RoughcutError
from roughcut._core.text import exact
from roughcut.evaluation import SurvivalEvaluation
from roughcut.report.model_page.fields import Field
from roughcut.report.model_page.reasons_data import reasons_data
from roughcut.report.model_page.subject import Subject
from roughcut.report.model_page.texts import as_typed, plain_name
from roughcut.rules import Condition, First, Limits, Sum, Vote
from roughcut.rules.grammar import UNNAMED_TARGET
from roughcut.rules.model.condition import as_set, codes_within
from roughcut.rules.model.decision import TIE
from roughcut.rules.model.intervals import USUAL_LEVEL
from roughcut.rules.model.links import Cumulative, Identity, Log, Logit, Points, Softmax
from roughcut.rules.model.measured_answers import curve_of
from roughcut.rules.text.wording import wording_of
from roughcut.table import label_text
from roughcut.table.measured import Counts, Quantity, Survival
from roughcut.table.schema import ColumnSchema
from roughcut.table.target import Classes


def model_data(subject: Subject) -> dict[str, Any]:
    """Categories and classes are texts, as roughcut matches them. A condition is listed once, and cited by number."""
    model = subject.model
    wording, decision = wording_of(model), model.decision
    labels = model.target.labels if isinstance(model.target, Classes) else ()
    conditions: dict[Condition, int] = {}

    def number_of(condition: Condition) -> int:
        return conditions.setdefault(condition, len(conditions))

    rules = [
        {
            "conditions": list(map(number_of, rule.conditions)),
            "needed": rule.premise.needed,
            "weight": rule.weight,
            "about": rule.summary.about if labels else None,
            "scores": None if isinstance(model.combiner, Vote | Limits) else rule.scores,
            "slope": rule.slope and vars(rule.slope),
        }
        for rule in model
    ]
    reasons = reasons_data(model, number_of)
    return {
        "classes": list(map(label_text, labels)),
        "outcomes": [as_typed(wording.outcome(index)) for index in range(len(labels))],
        "conditions": [_condition(as_set(own)) for own in conditions],
        "rules": rules,
        "reasons": reasons,
        "combiner": _combiner(subject) | {"fallback": model.combiner.fallback},
        "typical": [[own.name, _typical(own)] for own in model.schema.used if own.fills_gaps],
        "unlearned": [[own.name, code, own.typical] for own in model.schema.used for code in own.unlearned_codes],
        "marks": [[own.name, point] for own in model.schema.used for point in own.marked_points],
        "decision": {"positive": decision.positive, "threshold": decision.threshold},
        "preference": decision.preference,
        "abstention": None if decision.abstain_label is None else label_text(decision.abstain_label),
        "tie": TIE,
    }


def _condition(own: Condition) -> dict[str, Any]:
    return vars(own) | {
        "attribute": own.name,
        "codes": codes_within(own),
        "values": None if own.values is None else list(map(label_text, own.values)),
    }


def _combiner(subject: Subject) -> dict[str, Any]:
    model = subject.model
    match model.combiner:
        case Sum(base=base, link=Cumulative(order, thresholds)):
            return {"kind": "sum", "base": base, "outputs": order[-1:], "order": order, "thresholds": thresholds}
        case Sum(base=base, link=Points() as link):
            scale = {"offset": link.offset, "factor": link.factor}
            return {"kind": "sum", "base": base, "outputs": [link.outcome], "scale": scale}
        case Sum(base=base, link=Logit() | Softmax() as link):
            return {"kind": "sum", "base": base, "outputs": link.outputs(len(model.classes))}
        case Sum(base=base, link=Identity() | Log() as link):
            beside = _beside_the_number(subject)
            return {"kind": "measured", "base": base[0], "multiplies": isinstance(link, Log)} | beside
        case First():
            return {"kind": "first"}
        case Limits() as limits:
            floors, ceilings = list(limits.floors.items()), list(limits.ceilings.items())
            return {"kind": "limits", "order": limits.order, "floors": floors, "ceilings": ceilings}
        case Vote() as vote:
            return {"kind": "vote", "camps": list(map(list, vote.spans)), "partialMatching": vote.partial_matching}
    raise RoughcutError("A page cannot apply this way of combining rules, or its link.")


def _beside_the_number(subject: Subject) -> dict[str, Any]:
    """What it is called, and what the what-if panel shows with it."""
    model = subject.model
    target, name = model.target, plain_name(model.target.name or UNNAMED_TARGET)
    found: dict[str, Any] = {"title": name, "inPercent": isinstance(target, Quantity), "interval": None, "hazards": []}
    if isinstance(target, Counts):
        found["title"] = (
            f"{name} for each unit of {plain_name(target.exposure or 'exposure')}" if target.exposed else name
        )
    if isinstance(target, Survival):
        times = _survival_times(subject)
        hazards = zip(map(exact, times), curve_of(model).hazards(times).tolist(), strict=True)
        found |= {
            "title": "times the average risk",
            "timeName": plain_name(target.name or "time"),
            "hazards": list(hazards),
        }
    if (own := model.intervals) and USUAL_LEVEL in own.levels:
        errors = own.errors_at(USUAL_LEVEL)
        found["interval"] = {"level": USUAL_LEVEL, "limits": own.limits, "errors": errors, "floor": own.floor}
    return found


def _survival_times(subject: Subject) -> tuple[float, ...]:
    """Those of the page's Kaplan-Meier table, as far as the model's curve reaches. Without one, the model's own."""
    curve, result = curve_of(subject.model), subject.headline
    in_table = result._table_times if isinstance(result, SurvivalEvaluation) else []
    return tuple([time for time in in_table if time <= curve.times[-1]] or curve.usual_times)


def _typical(own: ColumnSchema) -> float | str | None:
    """As the page's script takes values: numbers and dates as numbers, and all else as text."""
    if own.typical is None or own.kind in ("number", "date"):
        return own.typical
    return label_text(own.attribute.value_at(float(own.typical)) if own.kind == "ordered" else own.typical)


def field_data(field: Field) -> dict[str, Any]:
    own = field.schema
    found = {"name": own.name, "label": plain_name(own.name), "kind": own.kind, "start": _typical(own)}
    if not field.is_continuous:
        texts = list(map(label_text, field.options))
        return found | {"options": texts, "optionLabels": list(map(plain_name, texts))}
    codes, form = ", ".join(map(exact, own.attribute.special)), own.form
    thousands = " " if form.thousands.isspace() else form.thousands or "." * (form.decimal == ",")
    return found | {
        "step": field.step,
        "min": field.low,
        "max": field.high,
        "codes": codes,
        "decimal": form.decimal or ".",
        "thousands": thousands,
        "hasTimes": field.has_times,
    }
