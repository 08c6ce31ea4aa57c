"""The formats of `roughcut show`."""

from collections.abc import Callable

from roughcut._core.errors import RoughcutError, check_choice
from roughcut._core.text import printable
from roughcut.formats.csv_output import frame_csv
from roughcut.report.terminal import rules_text, summary
from roughcut.rules import RuleSet
from roughcut.table import label_text


def _text(model: RuleSet, words: bool) -> str:
    parts = [summary("Fitted on", model), rules_text(model, words, None)]
    if {"auc", "auc_low", "auc_high"} <= model.quality.keys():
        figures = "AUC {auc:.3f} (95% interval {auc_low:.3f} to {auc_high:.3f})"
        figures += ", accuracy {accuracy:.1%}." if "accuracy" in model.quality else "."
        how = printable(model.validation or "Cross-validation")
        parts.append(f"Its score when fitted: {figures.format_map(model.quality)}\nMeasured by: {how}.")
    return "\n\n".join(parts) + "\n"


def _csv(model: RuleSet, words: bool) -> str:
    return frame_csv(
        model.to_frame(words=words).assign(decision=[label_text(rule.decision) for rule in model])
    ).decode()


def view(model: RuleSet, name: str, words: bool, table: str | None, dialect: str | None) -> str:
    readable: dict[str, Callable[[], str]] = {
        "text": lambda: _text(model, words),
        "markdown": lambda: model.to_markdown(words=words),
        "csv": lambda: _csv(model, words),
    }
    exact = {
        "sql": lambda: model.to_sql(table or "data", dialect or "sqlite") + "\n",
        "python": model.to_python,
        "lers": model.to_lers,
    }
    check_choice("--format", name, readable | exact)
    if words and name in exact:
        raise RoughcutError("--words applies only to the formats text, markdown and csv.")
    if (table or dialect) and name != "sql":
        raise RoughcutError("--table and --dialect apply only to --format sql.")
    return (readable | exact)[name]()
