"""The schema as a model file holds it, and that of a model whose file holds none."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Annotated, Literal

from msgspec import Meta, convert, structs

from roughcut.rules.exports.stored import Part, Share
from roughcut.rules.model.rule import Rule
from roughcut.table import Attribute, Kind, Label, dates, label_text
from roughcut.table.attribute import DATE_RANGE
from roughcut.table.form import Form
from roughcut.table.schema import ColumnSchema, Profile, Schema


class _Misreading(Part):
    places: Annotated[int, Meta(ge=0, le=3)]
    below: Annotated[float, Meta(ge=0, le=1000)]


class StoredForm(Part):
    marks: tuple[str, ...] = ()
    lers_marks: bool = False
    decimal: Literal[".", ","] | None = None
    thousands: Annotated[str, Meta(max_length=1)] = ""
    misreading: _Misreading | None = None
    unit: Literal["", "%", "$", "€", "£", "¥"] = ""
    ledger_signs: bool = False
    date: str | None = None
    spellings: tuple[tuple[str, str], ...] = ()


class StoredProfile(Part):
    edges: tuple[float, ...] = ()
    shares: tuple[Share, ...] = ()
    missing: Share = 0.0
    unlisted: Share = 0.0
    special: tuple[Share, ...] = ()
    values: tuple[float, ...] = ()


class _Column(Part):
    name: str
    kind: Kind
    levels: tuple[Label, ...] = ()
    special: tuple[float, ...] = ()
    form: StoredForm | None = None
    learned: bool = False
    categories: tuple[Label, ...] = ()
    cased: tuple[str, ...] = ()
    typical: Label | None = None
    fills_gaps: bool = False
    profile: StoredProfile | None = None
    span: tuple[float, float] | None = None
    rounded_cuts: tuple[float, ...] = ()
    unlearned_codes: tuple[float, ...] = ()


class StoredSchema(Part):
    columns: tuple[_Column, ...]
    named: bool = True
    anonymous: bool = False
    missing_kinds: bool = False


def stored_form(form: Form) -> StoredForm | None:
    return None if form == Form() else convert(asdict(form), StoredForm)


def restored_form(stored: StoredForm | None) -> Form:
    return convert(stored or StoredForm(), Form, from_attributes=True)


def stored_profile(profile: Profile | None) -> StoredProfile | None:
    return StoredProfile(**vars(profile)) if profile else None


def restored_profile(stored: StoredProfile | None) -> Profile | None:
    return Profile(**structs.asdict(stored)) if stored else None


def stored_schema(schema: Schema) -> StoredSchema:
    columns = tuple(
        _Column(
            name=own.name,
            kind=own.attribute.kind,
            levels=own.attribute.levels,
            special=own.attribute.special,
            form=stored_form(own.form),
            learned=own.learned,
            categories=own.categories,
            cased=own.cased,
            typical=own.typical,
            fills_gaps=own.fills_gaps,
            profile=stored_profile(own.profile),
            span=own.span,
            rounded_cuts=own.rounded_cuts,
            unlearned_codes=own.unlearned_codes,
        )
        for own in schema
    )
    return StoredSchema(columns, schema.named, schema.anonymous, schema.missing_kinds)


def restored_schema(stored: StoredSchema) -> Schema:
    """Raises ValueError if a column cannot be what it says."""
    columns = tuple(
        ColumnSchema(
            attribute=Attribute(own.name, own.kind, own.levels, own.special),
            form=restored_form(own.form),
            learned=own.learned,
            categories=own.categories,
            cased=own.cased,
            typical=own.typical,
            fills_gaps=own.fills_gaps,
            profile=restored_profile(own.profile),
            span=own.span,
            rounded_cuts=own.rounded_cuts,
            unlearned_codes=own.unlearned_codes,
        )
        for own in stored.columns
    )
    for own in columns:
        if own.form.date is not None and not dates.is_day_pattern(own.form.date):
            raise ValueError(f"column {own.name!r} has no pattern for days")
        if not set(own.unlearned_codes) <= set(own.attribute.special):
            raise ValueError(f"column {own.name!r} has an unlearned code that is not one of its codes")
        if ((own.fills_gaps or own.unlearned_codes) and own.typical is None) or not _can_hold_typical(own):
            raise ValueError(f"the typical value of column {own.name!r} is not one of its values")
    return Schema(columns, stored.named, stored.anonymous, stored.missing_kinds)


def _can_hold_typical(own: ColumnSchema) -> bool:
    if own.typical is None:
        return True
    if not own.attribute.on_scale:
        return own.typical in own.categories and (own.kind != "boolean" or isinstance(own.typical, bool))
    if not isinstance(own.typical, int | float) or isinstance(own.typical, bool):
        return False
    if own.kind == "ordered":
        return own.typical in range(len(own.attribute.levels))
    return own.kind != "date" or DATE_RANGE[0] <= own.typical <= DATE_RANGE[1]


def unlearned_schema(
    attributes: Iterable[Attribute],
    rules: Sequence[Rule],
    *,
    missing_kinds: bool,
    spans: Mapping[str, tuple[float, float]],
    named: bool = True,
    marks: tuple[str, ...] = (),
    cased: Collection[str] = (),
) -> Schema:
    """A schema whose only categories are those that the rules name. In `cased` columns, they match only as spelled."""
    mentioned: dict[str, dict[Label, None]] = {}
    for rule in rules:
        for condition in rule.conditions:
            mentioned.setdefault(condition.name, {}).update(dict.fromkeys(condition.values or ()))
    columns = []
    for attribute in attributes:
        categories = tuple(mentioned.get(attribute.name, ())) if attribute.kind == "category" else ()
        exact = tuple(map(label_text, categories)) if attribute.name in cased else ()
        span = spans.get(attribute.name)
        columns.append(ColumnSchema(attribute, Form(marks=marks), categories=categories, cased=exact, span=span))
    return Schema(tuple(columns), named, missing_kinds=missing_kinds)
