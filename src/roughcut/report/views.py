"""The formats of `roughcut show`."""

from collections.abc import Callable
from typing import Any

from roughcut._core.errors import RoughcutError, check_choice
from roughcut._core.text import printable
from roughcut.evaluation.thresholds import saved_choice_lines
from roughcut.formats.csv_output import frame_csv
from roughcut.report.saved_score import saved_score
from roughcut.report.terminal import rules_text, summary
from roughcut.rules import RuleSet
from roughcut.rules.exports.model_file import encoded
from roughcut.table import label_text


def _text(model: RuleSet, words: bool) -> str:
    parts = [summary("Fitted on", model), rules_text(model, words, None)]
    if saved := saved_score(model):
        others = [f"{heading} {value}" for heading, value in saved.companions.items()]
        figures = ", ".join([f"{saved.name} {saved.value} ({saved.interval})", *others])
        parts.append(f"Its score when fitted: {figures}.\nMeasured by: {printable(saved.design)}.")
    if choice := saved_choice_lines(model):
        parts.append("\n".join(map(printable, choice)))
    return "\n\n".join(parts) + "\n"


def _csv(model: RuleSet, words: bool) -> str:
    frame = model.to_frame(words=words)
    if "decision" in frame:
        frame["decision"] = [label_text(rule.decision) for rule in model]
    return frame_csv(frame).decode()


def _html(model: RuleSet, words: bool) -> str:
    from roughcut.report.model_page.subject import Subject
    from roughcut.report.page import report_page

    return report_page(Subject(model, words=words))


def view(model: RuleSet, name: str, words: bool, for_sql: dict[str, Any]) -> str:
    """`for_sql` are the keywords of `RuleSet.to_sql`, or None for their defaults."""
    for_sql = {name: value for name, value in for_sql.items() if value is not None}
    readable: dict[str, Callable[[], str]] = {
        "text": lambda: _text(model, words),
        "markdown": lambda: model.to_markdown(words=words),
        "csv": lambda: _csv(model, words),
        "html": lambda: _html(model, words),
    }
    exact = {
        "sql": lambda: model.to_sql(**for_sql) + "\n",
        "python": model.to_python,
        "lers": model.to_lers,
        "json": lambda: encoded(model).decode(),
    }
    check_choice("--format", name, readable | exact)
    if words and name in exact:
        raise RoughcutError("--words applies only to the formats text, markdown, csv and html.")
    if for_sql and name != "sql":
        raise RoughcutError("--table, --dialect, --interval, --at and --reasons apply only to --format sql.")
    return (readable | exact)[name]()
