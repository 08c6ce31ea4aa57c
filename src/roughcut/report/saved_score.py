"""The score that a model was saved with, as the terminal and the page show it."""

from dataclasses import dataclass

from roughcut.evaluation.measures import heading_of, measure_of, text_of
from roughcut.rules import RuleSet
from roughcut.rules.model.threshold_record import without_choice


@dataclass(frozen=True)
class SavedScore:
    """`companions` are the other figures by their headings, and `design` says how all were measured."""

    name: str
    value: str
    interval: str
    companions: dict[str, str]
    design: str


def saved_score(model: RuleSet) -> SavedScore | None:
    measure, quality = measure_of(model.target), model.quality
    keys = [measure.key, f"{measure.key}_low", f"{measure.key}_high"]
    if not set(keys) <= quality.keys():
        return None
    score, low, high = (quality[key] for key in keys)
    return SavedScore(
        name=measure.name,
        value=text_of(measure.key, score),
        interval=interval_text(measure.key, low, high),
        companions={heading_of(key): text_of(key, quality[key]) for key in measure.companions if key in quality},
        design=without_choice(model).validation or "Cross-validation",
    )


def interval_text(key: str, low: float, high: float) -> str:
    return f"95% interval {text_of(key, low)} to {text_of(key, high)}"
