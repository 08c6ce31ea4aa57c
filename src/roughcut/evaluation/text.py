"""An evaluation for reading."""

import math

from roughcut._core.text import aligned, amount, exact, percent
from roughcut.evaluation.result import Evaluation, OperatingPoint
from roughcut.rules.condition import category_text

_MOST_CLASSES_SHOWN = 12


def evaluation_text(result: Evaluation) -> str:
    low, high = result.auc_interval
    point = result.point
    if math.isnan(result.auc):
        figures = [["AUC", "-", "not defined, as the tested rows hold one class"]]
    else:
        verdict = "; no better than chance" if low <= 0.5 else ""
        figures = [["AUC", f"{result.auc:.3f}", f"95% interval {low:.3f} to {high:.3f}{verdict}"]]
    commonest = f"always naming the commonest class gives {percent(result.baseline_accuracy)}"
    figures.append(["accuracy", percent(point.accuracy), commonest])
    if result.positive is None:
        meanings = ["mean over the classes"] * 3
    else:
        label = category_text(result.positive)
        meanings = [f"of the rows of class {label} are found", "of the other rows are cleared", f"of the predictions of {label} are right"]
    for name, meaning in zip(("sensitivity", "specificity", "precision"), meanings, strict=True):
        figures.append([name, percent(getattr(point, name)), meaning])
    if result.coverage is not None and result.coverage < 1:
        figures.append(["coverage", percent(result.coverage), "of the rows meet a rule; the rest get the fallback"])
    lines = [f"{result.design}:", *aligned(figures, (0, 2), "  ")]
    if len(result.classes) <= _MOST_CLASSES_SHOWN:
        lines += ["", *_confusion_lines(point)]
    if rare := result.rare_class_point:
        lines += [
            "",
            f"One class is rare, so it is seldom the likeliest. A threshold of {exact(rare.threshold or 0)} gives",
            f"sensitivity {percent(rare.sensitivity)}, specificity {percent(rare.specificity)}, "
            f"precision {percent(rare.precision)} and accuracy {percent(rare.accuracy)}.",
        ]
    return "\n".join(lines)


def _confusion_lines(point: OperatingPoint) -> list[str]:
    labels = [category_text(label) for label in point.confusion.index]
    corner = "predicted:" if point.threshold is None else f"predicted at threshold {point.threshold:.4g}:"
    rows = [[f"actually {label}", *map(amount, row)] for label, row in zip(labels, point.confusion.to_numpy(), strict=True)]
    return aligned([[corner, *labels], *rows], indent="  ")
