"""What `roughcut analyze --fuzzy` prints."""

import textwrap
from typing import Any

from roughcut._core.text import aligned, counted, printable
from roughcut.report.terminal import line_width
from roughcut.rules.grammar import value_text


def fuzzy_text(source: str, found: dict[str, Any]) -> str:
    size = f"{counted(found['n_rows'], 'row')}, {counted(len(found['attributes']), 'attribute')}"
    parts = [
        _wrapped(f"{source}: {size}. Target {found['target']}."),
        _setting_lines(found),
        _class_lines(found["classes"]),
        _wrapped(
            f"Dependency: {found['dependency']:.3f}. This is the mean membership of the positive region: how unlike "
            "a row is to the most similar row of another class, from 0 to 1."
        ),
        _doubtful_lines(found["doubtful_rows"]),
        _reduct_lines(found),
    ]
    return "\n\n".join("\n".join(part) for part in parts if part)


def _wrapped(sentences: str) -> list[str]:
    return textwrap.wrap(printable(sentences), line_width(), break_on_hyphens=False)


def _setting_lines(found: dict[str, Any]) -> list[str]:
    text = f"No column was cut. The similarity is {found['similarity']}, and the t-norm is {found['t_norm']}."
    if found["n_rows_with_gaps"]:
        text += (
            f" In {counted(found['n_rows_with_gaps'], 'row')} a value is missing. Missing values tell no rows apart, "
            "so they lower the dependency."
        )
    return _wrapped(text)


def _class_lines(classes: list[dict[str, Any]]) -> list[str]:
    rows = [
        [
            value_text(own["class"]),
            f"{own['rows']:,}",
            f"{own['lower']:,.1f}",
            f"{own['upper']:,.1f}",
            f"{own['accuracy']:.3f}",
        ]
        for own in classes
    ]
    headings = ["class", "rows", "lower", "upper", "accuracy"]
    return ["Fuzzy approximations, as sums of the rows' memberships:", *aligned([headings, *rows], indent="  ")]


def _doubtful_lines(doubtful: list[dict[str, Any]]) -> list[str]:
    if not doubtful:
        return []
    rows = [[f"{own['row']:,}", value_text(own["class"]), f"{own['membership']:.3f}"] for own in doubtful]
    return ["The rows most like another class:", *aligned([["row", "class", "membership"], *rows], (1,), "  ")]


def _reduct_lines(found: dict[str, Any]) -> list[str]:
    if not found["steps"]:
        return ["Fuzzy QuickReduct keeps no attribute, as none raises the dependency."]
    rows = [[own["attribute"], f"{own['dependency']:.4f}"] for own in found["steps"]]
    kept = f"{len(rows):,} of {counted(len(found['attributes']), 'attribute')}"
    return [f"Fuzzy QuickReduct keeps {kept}, in this order:", *aligned([["added", "dependency"], *rows], indent="  ")]
