"""The figures of an evaluation as cells and sentences."""

import math

from roughcut._core.text import amount, exact, percent
from roughcut.evaluation.interval import Estimate
from roughcut.evaluation.measures import Measure, text_of
from roughcut.evaluation.operating_point import OperatingPoint
from roughcut.rules.grammar import value_text
from roughcut.table import Label

_FAIR_SLOPES = (0.75, 1.33)


def score_row(name: str, score: Estimate, measure: Measure) -> list[str]:
    if math.isnan(score.mean):
        return [name, "-", f"not defined, as {measure.undefined}"]
    mean, low, high = (text_of(measure.key, own) for own in (score.mean, *score.interval))
    verdict = f"; no better than {measure.rival}" if score.interval[0] <= measure.chance else ""
    return [name, mean, f"95% interval {low} to {high}{verdict}"]


def decision_rows(point: OperatingPoint, positive: Label | None, baseline_accuracy: float) -> list[list[str]]:
    """The name, value and meaning of each figure of the decisions."""
    meanings = {"accuracy": f"always naming the commonest class gives {percent(baseline_accuracy)}"}
    if positive is None:
        meanings |= dict.fromkeys(("sensitivity", "specificity", "precision"), "mean over the classes")
    else:
        meanings |= {
            "sensitivity": f"of the rows of class {value_text(positive)} are found",
            "specificity": "of the other rows are cleared",
            "precision": f"of the predictions of {value_text(positive)} are right",
        }
    return [[name, percent(getattr(point, name)), meaning] for name, meaning in meanings.items()]


def ranking_row(gini: float, ks: float) -> list[str]:
    return ["Gini", text_of("gini", gini), f"twice the AUC, less 1; KS is {text_of('ks', ks)}"]


def calibration_rows(slope: float, details: bool, brier: float | None = None) -> list[list[str]]:
    """Without `details`, only a slope that warns against taking the predictions as they stand."""
    if not (details or slope < _FAIR_SLOPES[0] or slope > _FAIR_SLOPES[1]):
        return []
    meaning = "1 is right; below it, the predictions are too extreme"
    if slope > _FAIR_SLOPES[1]:
        meaning = "1 is right; above it, the predictions are too timid"
    rows = [["calibration slope", text_of("slope", slope), meaning]]
    if details and brier is not None:
        rows.append(["Brier score", text_of("brier", brier), "the mean squared error of the probabilities"])
    return rows


def coverage_rows(coverage: float | None, in_part: float, details: bool) -> list[list[str]]:
    if coverage is None or (coverage == 1 and not details):
        return []
    return [["coverage", percent(coverage), coverage_meaning(coverage, in_part)]]


def coverage_meaning(coverage: float, in_part: float) -> str:
    if in_part:
        return f"of the rows match a rule: {percent(coverage - in_part)} in full, {percent(in_part)} only in part"
    return "of the rows match a rule" + "; the rest get the fallback" * (coverage < 1)


def confusion_rows(point: OperatingPoint) -> list[list[str]]:
    labels = [value_text(label) for label in point.confusion.index]
    corner = "predicted:" if point.threshold is None else f"predicted at threshold {point.threshold:.4g}:"
    rows = [
        [f"actually {label}", *map(amount, row)] for label, row in zip(labels, point.confusion.to_numpy(), strict=True)
    ]
    return [[corner, *labels], *rows]


def rare_class_lines(point: OperatingPoint) -> list[str]:
    return [
        f"One class is rare, so it is seldom the likeliest. A threshold of {exact(point.threshold or 0)} gives",
        f"sensitivity {percent(point.sensitivity)}, specificity {percent(point.specificity)}, "
        f"precision {percent(point.precision)} and accuracy {percent(point.accuracy)}.",
    ]
