"""Evaluations and comparisons for reading."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from roughcut._core.text import aligned, amount, exact, percent, printable
from roughcut.evaluation.result import Evaluation, OperatingPoint
from roughcut.evaluation.significance import Friedman
from roughcut.rules.grammar import value_text

if TYPE_CHECKING:
    from roughcut.evaluation.comparison import Comparison

FEW_TABLES = "The tests take each table as one observation, since its folds overlap. Wilcoxon's needs six to reach 5%."
_MOST_CLASSES_SHOWN = 12


def evaluation_text(result: Evaluation) -> str:
    point = result.point
    figures = [["AUC", *_auc_cells(result)]]
    if result.later:
        figures.append(["on later rows", *_auc_cells(result.later)])
    commonest = f"always naming the commonest class gives {percent(result.baseline_accuracy)}"
    figures.append(["accuracy", percent(point.accuracy), commonest])
    if result.positive is None:
        meanings = ["mean over the classes"] * 3
    else:
        label = value_text(result.positive)
        meanings = [
            f"of the rows of class {label} are found",
            "of the other rows are cleared",
            f"of the predictions of {label} are right",
        ]
    for name, meaning in zip(("sensitivity", "specificity", "precision"), meanings, strict=True):
        figures.append([name, percent(getattr(point, name)), meaning])
    if result.coverage is not None:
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
    if reasons := [*result.reasons, *(result.later.reasons if result.later else ())]:
        lines += ["", *map(printable, reasons)]
    return "\n".join(lines)


def _auc_cells(result: Evaluation) -> list[str]:
    if math.isnan(result.auc):
        return ["-", "not defined, as the tested rows hold one class"]
    low, high = result.auc_interval
    verdict = "; no better than chance" if low <= 0.5 else ""
    return [f"{result.auc:.3f}", f"95% interval {low:.3f} to {high:.3f}{verdict}"]


def _confusion_lines(point: OperatingPoint) -> list[str]:
    labels = [value_text(label) for label in point.confusion.index]
    corner = "predicted:" if point.threshold is None else f"predicted at threshold {point.threshold:.4g}:"
    rows = [
        [f"actually {label}", *map(amount, row)] for label, row in zip(labels, point.confusion.to_numpy(), strict=True)
    ]
    return aligned([[corner, *labels], *rows], indent="  ")


def comparison_rows(frame: pd.DataFrame) -> list[list[str]]:
    """A heading and a row of texts for each method, from one table's part of `Comparison.to_frame`."""
    formats = {
        "auc": ".3f",
        "auc_se": ".3f",
        "accuracy": ".1%",
        "coverage": ".1%",
        "rules": ",.1f",
        "conditions": ",.1f",
        "seconds": ".3f",
    }
    rows = [["method", "AUC", "std. error", "accuracy", "coverage", "rules", "conditions", "seconds"]]
    for row in frame.to_dict("records"):
        rows.append(
            [
                printable(row["method"]),
                *("-" if pd.isna(row[name]) else format(row[name], own) for name, own in formats.items()),
            ]
        )
    return rows


def wilcoxon_rows(pairs: pd.DataFrame) -> list[list[str]]:
    rows = [["first", "second", "wins", "losses", "mean AUC lead", "p", "p (Holm)"]]
    for row in pairs[pairs["tables"] > 0].to_dict("records"):
        names = [printable(row["first"]), printable(row["second"]), str(row["wins"]), str(row["losses"])]
        rows.append([*names, f"{row['difference']:+.3f}", f"{row['p']:.3g}", f"{row['p_holm']:.3g}"])
    return rows


def friedman_sentences(test: Friedman) -> list[str]:
    ranks = ", ".join(f"{printable(str(name))} {rank:.2f}" for name, rank in test.mean_ranks.items())
    pairs = (
        "; ".join(f"{printable(better)} beats {printable(worse)}" for better, worse in test.different)
        or "no pair differs"
    )
    return [
        f"Friedman's test over {test.n_tables} tables: p = {test.p:.3g}. Mean ranks: {ranks}.",
        f"Multiple comparisons (Nemenyi, 5%; ranks must differ by {test.critical_difference:.2f}): {pairs}.",
    ]


def comparison_text(comparison: "Comparison") -> str:
    frame, parts = comparison.to_frame(), []
    for table in comparison.tables:
        lines = aligned(comparison_rows(frame[frame["table"] == table]), indent="  ")
        failures = [
            f"  {printable(f'{method} failed: {error}')}"
            for (own, method), error in comparison.errors.items()
            if own == table
        ]
        first = next((result for (own, _), result in comparison.results.items() if own == table), None)
        reasons = [f"  {printable(reason)}" for reason in first.reasons] if first else []
        parts.append([printable(table), *lines, *failures, *reasons])
    wilcoxon, friedman = comparison.tests()
    if wilcoxon is not None:
        parts.append(
            ["Wilcoxon's signed-rank test, with one AUC per table:", *aligned(wilcoxon_rows(wilcoxon), (0, 1), "  ")]
        )
    if friedman:
        parts.append(friedman_sentences(friedman))
    if len(comparison.tables) < 6 and len(comparison.methods) > 1:
        parts.append([FEW_TABLES])
    return "\n\n".join("\n".join(part) for part in parts)
