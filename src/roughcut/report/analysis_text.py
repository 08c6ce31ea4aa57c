"""What `roughcut analyze` prints."""

import textwrap
from typing import Any

from roughcut._core.text import aligned, counted, exact, percent, printable
from roughcut.report.terminal import line_width
from roughcut.rules.grammar import value_text

_SHOWN = 12


def analysis_text(source: str, found: dict[str, Any]) -> str:
    size = (
        f"{counted(found['n_rows'], 'row')} in {counted(found['n_granules'], 'granule')}, "
        f"{counted(len(found['attributes']), 'attribute')}"
    )
    parts = [[printable(f"{source}: {size}. Target {found['target']}.")]]
    if "dominance" in found:
        parts += [*_dominance_parts(found["dominance"]), ["BY INDISCERNIBILITY, without regard to any order"]]
    parts.append(_cut_lines(found))
    headings = ("rows", "lower", "upper", "boundary", "outside")
    rows = [
        [
            value_text(own["class"]),
            *(f"{own[name]:,}" for name in headings),
            f"{own['accuracy']:.3f}",
            own["category"],
        ]
        for own in found["classes"]
    ]
    title = "Approximations" + ("" if found["beta"] == 1 else f" at beta {found['beta']}")
    parts.append([f"{title}:", *aligned([["class", *headings, "accuracy", "category"], *rows], (0, 7), "  ")])
    parts.append(
        [
            f"Dependency: {found['dependency']:.3f}. The attributes determine the class of "
            f"{percent(found['dependency'])} of the rows."
        ]
    )
    parts.append(_conflict_lines(found))
    rows = [[printable(name), f"{value:.3f}"] for name, value in found["significance"].items()]
    parts.append(
        ["Significance, the fall in dependency without each attribute:", *_shortened(aligned(rows, indent="  "))]
    )
    parts += _reduct_parts(found)
    lines = "\n\n".join("\n".join(part) for part in parts if part).split("\n")
    return "\n".join(
        textwrap.fill(line, line_width(), subsequent_indent="      ", break_on_hyphens=False) for line in lines
    )


def _reduct_parts(found: dict[str, Any]) -> list[list[str]]:
    core = "not known, as the reducts are not all listed" if found["core"] is None else _names(found["core"])
    count = f"{'' if found['reducts_complete'] else 'at least '}{len(found['reducts']):,}"
    reducts = _shortened([f"  {_names(own)}" for own in found["reducts"]])
    return [[f"Core: {core}"], [f"Reducts ({count}), the shortest first:", *reducts]]


def _dominance_parts(found: dict[str, Any]) -> list[list[str]]:
    settings = [f"Classes, from worst to best: {', '.join(map(value_text, found['classes']))}"]
    for way, title in (("gain", "More is better"), ("cost", "Less is better"), ("none", "Compared only if equal")):
        if names := [name for name, own in found["preferences"].items() if own == way]:
            settings.append(f"{title}: {_names(names)}")
    if found["missing"]:
        settings.append(f"Missing values are read as {found['missing']}.")
    headings = ("lower", "upper", "boundary", "outside")
    rows = [
        [
            f"{own['limit']} {value_text(own['class'])}",
            *(f"{own[name]:,}" for name in headings),
            f"{own['accuracy']:.3f}",
        ]
        for own in found["unions"]
    ]
    title = "Approximations" + (f" at epsilon {found['epsilon']}" if found["epsilon"] else "")
    return [
        ["BY DOMINANCE", *settings],
        _violation_lines(found),
        [f"{title}:", *aligned([["classes", *headings, "accuracy"], *rows], indent="  ")],
        [f"Quality: {found['quality']:.3f}. That is the share of the rows that lie in no boundary."],
        *_reduct_parts(found),
    ]


def _violation_lines(found: dict[str, Any]) -> list[str]:
    if not found["violations"]:
        return ["No pair of rows breaks the order."]
    pairs = [
        f"  row {own['row']:,} (class {value_text(own['class'])}) is no worse than row {own['dominates']:,} "
        f"(class {value_text(own['other_class'])})"
        for own in found["violations"]
    ]
    return [f"The order is broken by {counted(found['n_violations'], 'pair')} of rows. The furthest apart:", *pairs]


def _names(names: list[str]) -> str:
    return printable(", ".join(names)) or "(empty)"


def _shortened(lines: list[str]) -> list[str]:
    return lines[:_SHOWN] + (
        [f"  ... and {len(lines) - _SHOWN:,} more; --json gives all."] if len(lines) > _SHOWN else []
    )


def _cut_lines(found: dict[str, Any]) -> list[str]:
    lines = ["No column was cut: every value is taken as it is."]
    if found["cuts"]:
        cuts = {
            name: ", ".join(exact(cut) if isinstance(cut, float) else cut for cut in own)
            for name, own in found["cuts"].items()
        }
        lines = [
            f"Numeric columns of more than ten values were cut by {found['cut_method']}; a value on a cut goes below:"
        ]
        lines += _shortened([printable(f"  {name}: {own or 'no cut'}") for name, own in cuts.items()])
    if found["missing"]:
        lines.append(
            "Some values are missing, so characteristic sets stand in for granules. An empty cell is "
            f"read as {found['missing']}."
        )
    return lines


def _conflict_lines(found: dict[str, Any]) -> list[str]:
    if not found["conflicts"]:
        return ["No rows conflict: rows with the same values have the same class."]
    lines = [
        f"{counted(found['n_conflicts'], 'group')} of rows with the same values but different classes. The largest:"
    ]
    for own in found["conflicts"]:
        classes = ", ".join(f"{count:,} of class {value_text(label)}" for label, count in own["classes"])
        lines += [
            f"  {own['size']:,} rows from row {own['first_rows'][0]:,}: {classes}",
            f"    {'; '.join(own['values'])}",
        ]
    return lines
