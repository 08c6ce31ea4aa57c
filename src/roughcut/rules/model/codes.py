"""Special codes of which a model has learned nothing. They count as the typical value, not as the end of a range."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from roughcut._core.errors import note
from roughcut._core.text import exact, printable
from roughcut.rules.model.condition import names_a_code
from roughcut.rules.model.rule import Rule
from roughcut.table.schema import FEWEST_ROWS, ColumnSchema, Schema

# A code with so many rows, or this share of them, has shaped the fit even if no rule names it.
_TELLING_ROWS, _TELLING_SHARE = 30, 0.02
_MOST_NAMED = 6


def with_unlearned_codes(schema: Schema, rules: Sequence[Rule], n_rows: float, known: Collection[str] = ()) -> Schema:
    """From the profiles of so many training rows, for all but the `known` columns. Notes name such codes."""
    named, columns, rare, common = _named(rules), [], [], []
    for own in schema:
        if own.used and own.profile and own.typical is not None and own.name not in known:
            shares = zip(own.attribute.special, own.profile.special, strict=False)
            bare = {code: share for code, share in shares if (own.name, code) not in named}
            codes = tuple(code for code, share in bare.items() if _is_rare(share, n_rows))
            own = replace(own, unlearned_codes=codes)
            rare += [_text(own, code) for code in codes]
            common += [_text(own, code) for code in bare if code not in codes]
        columns.append(own)
    if rare:
        note(f"Too few rows, or none, have the code {_first(rare)}. Such a code counts as its column's typical value.")
    if common:
        note(f"No rule names the code {_first(common)}. Its rows were fitted as meeting no condition on that column.")
    return replace(schema, columns=tuple(columns))


def with_codes_after_edits(schema: Schema, before: Sequence[Rule], after: Sequence[Rule]) -> Schema:
    """A code that a rule now names stands for itself again, and one that has lost its last rule no longer does."""
    named, lost, columns = _named(after), _named(before) - _named(after), []
    for own in schema:
        codes = (
            code
            for code in own.attribute.special
            if (own.name, code) in lost or (code in own.unlearned_codes and (own.name, code) not in named)
        )
        columns.append(own if own.typical is None else replace(own, unlearned_codes=tuple(codes)))
    return replace(schema, columns=tuple(columns))


def _named(rules: Sequence[Rule]) -> set[tuple[str, float | None]]:
    return {(own.name, own.low) for rule in rules for own in rule.conditions if names_a_code(own)}


def _is_rare(share: float, n_rows: float) -> bool:
    n_coded = round(share * n_rows)
    return n_coded < FEWEST_ROWS or (n_coded < _TELLING_ROWS and share < _TELLING_SHARE)


def _text(own: ColumnSchema, code: float) -> str:
    return f"{exact(code)} in {printable(own.name)}"


def _first(texts: list[str]) -> str:
    n_more = len(texts) - _MOST_NAMED
    return ", ".join(texts[:_MOST_NAMED]) + f" and {n_more} more" * (n_more > 0)
