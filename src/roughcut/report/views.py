"""The formats of `roughcut show`."""

from collections.abc import Callable

from roughcut._core.errors import check_choice
from roughcut.formats.csv_output import csv_header, csv_lines
from roughcut.report.terminal import rules_text, summary
from roughcut.rules import RuleSet
from roughcut.table import label_text


def _text(model: RuleSet, words: bool) -> str:
    parts = [summary("Fitted on", model), rules_text(model, words, None)]
    if {"auc", "auc_low", "auc_high", "accuracy"} <= model.quality.keys():
        figures = "AUC {auc:.3f} (95% interval {auc_low:.3f} to {auc_high:.3f}), accuracy {accuracy:.1%}."
        parts.append("Cross-validated when fitted: " + figures.format_map(model.quality))
    return "\n\n".join(parts) + "\n"


def _csv(model: RuleSet, words: bool) -> str:
    frame = model.to_frame(words=words).assign(decision=[label_text(rule.decision) for rule in model])
    return (csv_header(list(frame.columns)) + csv_lines([column for _, column in frame.items()])).decode()


_VIEWS: dict[str, Callable[[RuleSet, bool], str]] = {"text": _text, "csv": _csv}


def view(model: RuleSet, name: str, words: bool) -> str:
    check_choice("--format", name, _VIEWS)
    return _VIEWS[name](model, words)
