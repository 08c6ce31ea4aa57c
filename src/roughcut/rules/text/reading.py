"""How a model reads its columns, in sentences."""

from collections.abc import Callable, Iterable

from roughcut._core.text import in_words, printable
from roughcut.rules.grammar import name_text, value_text
from roughcut.rules.model.condition import point_text
from roughcut.table.schema import ColumnSchema, Schema
from roughcut.table.spelling import case_variants

_DATE_FIELDS = {"%Y": "2024", "%y": "24", "%m": "01", "%d": "31", "%b": "Jan"}


def gap_sentences(schema: Schema) -> list[str]:
    filled = [f"{name_text(own.name)} = {typical_text(own)}" for own in schema.used if own.fills_gaps]
    kept = [own.name for own in schema.used if not own.fills_gaps]
    sentences = [f"A missing value counts as the column's typical value: {'; '.join(filled)}."] if filled else []
    if kept:
        where = f"In {in_words(kept)}, a" if filled else "A"
        sentences.append(f"{where} missing value meets only the conditions that say so.")
    return sentences


def typical_text(own: ColumnSchema) -> str:
    assert own.typical is not None
    return value_text(point_text(own.attribute, float(own.typical)) if own.attribute.on_scale else own.typical)


def form_sentences(schema: Schema) -> list[str]:
    """A sentence for each way of writing that is not the plain one, with the columns that it holds for."""
    sentences = []
    for describe in (_marks, _codes, _unlearned_codes, _decimal_mark, _unit, _dates, _letter_case, _spellings):
        for description, names in _grouped(schema.used, describe).items():
            everywhere = describe is _marks and len(names) == len(schema.used)
            sentences.append(f"In {'every column' if everywhere else in_words(names)}, {printable(description)}.")
    return sentences


def _grouped(columns: Iterable[ColumnSchema], describe: Callable[[ColumnSchema], str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for own in columns:
        if description := describe(own):
            groups.setdefault(description, []).append(own.name)
    return groups


def _marks(own: ColumnSchema) -> str:
    return f"{in_words(map(value_text, own.form.marks), 'or')} is a missing value" if own.form.marks else ""


def _codes(own: ColumnSchema) -> str:
    codes = [point_text(own.attribute, code) for code in own.attribute.special if code not in own.unlearned_codes]
    return f"{in_words(codes, 'or')} is a special code, which meets only a condition that names it" if codes else ""


def _unlearned_codes(own: ColumnSchema) -> str:
    codes = [point_text(own.attribute, code) for code in own.unlearned_codes]
    return f"the special code {in_words(codes, 'or')} counts as {typical_text(own)}, the typical value" if codes else ""


def _decimal_mark(own: ColumnSchema) -> str:
    form = own.form
    if own.kind != "number" or not (form.decimal == "," or form.thousands):
        return ""
    thousands = " " if form.thousands.isspace() else form.thousands or "."
    return f"the number 1234.5 is written 1{thousands}234{form.decimal or '.'}5"


def _unit(own: ColumnSchema) -> str:
    unit = own.form.unit
    return "45% counts as 45" if unit == "%" else f"a {unit} sign is dropped" if unit else ""


def _dates(own: ColumnSchema) -> str:
    example = own.form.date or ""
    for field, text in _DATE_FIELDS.items():
        example = example.replace(field, text)
    return example and f"the date 2024-01-31 is written {example}"


def _letter_case(own: ColumnSchema) -> str:
    return "upper and lower case are read alike" * any(_only_case_differs(own, *pair) for pair in own.form.spellings)


def _only_case_differs(own: ColumnSchema, spelled: str, category: str) -> bool:
    return not own.cased and spelled.lower() == category.lower() and spelled in case_variants(category)


def _spellings(own: ColumnSchema) -> str:
    by_category: dict[str, list[str]] = {}
    for spelled, category in own.form.spellings:
        if not _only_case_differs(own, spelled, category):
            by_category.setdefault(category, []).append(value_text(spelled))
    return ", and ".join(
        f"{in_words(spellings, 'or')} is read as {value_text(category)}" for category, spellings in by_category.items()
    )
