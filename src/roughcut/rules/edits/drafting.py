"""The model that holds a list of edited rules."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from roughcut._core.errors import RoughcutError, listing, note, unknown_name
from roughcut.rules.edits.draft import Draft, Entry, identity
from roughcut.rules.edits.entries import EntryReader
from roughcut.rules.edits.lines import note_stray_bands, rule_lines
from roughcut.rules.model.codes import with_codes_after_edits
from roughcut.rules.model.combiners import Combiner, First, Sum, Vote
from roughcut.rules.model.condition import Condition, is_about_missing
from roughcut.rules.model.limits import Limits
from roughcut.rules.model.model import AnyModel, Model
from roughcut.rules.model.rule import Rule
from roughcut.table import Label, label_text
from roughcut.table.schema import Schema

_MOST_FAULTS = 10


def check_editable(model: Model) -> None:
    if isinstance(model.combiner, Limits):
        raise RoughcutError(
            "Dominance rules have no weights to fit, and cannot be edited. Learn them again from the new rows, or use "
            "the weighted method with --monotone."
        )


def read_entries(model: Model, known: tuple[Entry, ...], rules: Any, fixed: Collection[int]) -> tuple[Entry, ...]:
    """From text, or from `Rule` objects and texts. One error names every rule that cannot be read."""
    check_editable(model)
    if not isinstance(rules, str | Rule | Iterable):
        raise RoughcutError(f"Give the rules as text, or as a list of Rule objects and texts, not as {rules!r}.")
    reader, entries, faults = EntryReader(model, known), list[Entry](), list[str]()
    by_object = {id(entry.rule): entry for entry in known}
    listed = [rules] if isinstance(rules, str | Rule) else list(rules)
    for number, given in enumerate(listed, 1):
        if isinstance(given, Rule):
            with _collecting(faults, place := f"Rule {number}"):
                entries.append(_checked(by_object.get(id(given)) or Entry.of(given, place), place, model))
        elif isinstance(given, str):
            for line in rule_lines(given, model):
                with _collecting(faults, place := f"Line {line.number}" if given is rules else f"Rule {number}"):
                    entries.append(_checked(reader.entry(line), place, model))
        else:
            faults.append(f"Rule {number}: It must be a Rule or text, not {given!r}.")
    faults += _repeats(entries) if not isinstance(model.combiner, Vote) else []
    if faults:
        more = [f"{len(faults) - _MOST_FAULTS:,} more cannot be read."] * (len(faults) > _MOST_FAULTS)
        raise RoughcutError(" ".join([*faults[:_MOST_FAULTS], *more]))
    if strays := [number for number in fixed if number not in range(1, len(entries) + 1)]:
        raise RoughcutError(f"fixed takes numbers of rules, from 1 to {len(entries)}, not {listing(strays)}.")
    if isinstance(model.combiner, Sum):
        edited = replace(model, combiner=_with_rules(model.combiner, tuple(entry.rule for entry in entries)))
        for text in (own for own in listed if isinstance(own, str)):
            note_stray_bands(text, [model, edited])
    return tuple(replace(entry, fixed=entry.fixed or number in fixed) for number, entry in enumerate(entries, 1))


def holding(model: AnyModel, entries: tuple[Entry, ...]) -> AnyModel:
    """The model with these rules, and without all that was measured with its own."""
    rules = tuple(entry.rule for entry in entries)
    conditions = [condition for rule in rules for condition in rule.conditions]
    schema = with_codes_after_edits(_reading(model.schema, conditions), model.rules, rules)
    edited = replace(model, combiner=_with_rules(model.combiner, rules), schema=schema)
    return model if edited == model else unmeasured(edited)


def unmeasured(model: AnyModel) -> AnyModel:
    return replace(model, quality={}, validation="", intervals=None, score_profile=None)


def note_what_awaits_a_refit(draft: Draft) -> None:
    for entry in draft.entries:
        for condition in entry.rule.conditions:
            own = draft.original.schema[condition.name]
            unknown = [label for label in condition.values or () if label_text(label) not in own.labels]
            if unknown and own.learned:
                error = unknown_name(f"category of {own.name!r} called", unknown[0], own.labels.values())
                note(f"{entry.place}: {error} Refit accepts it only if its rows have it.")
    if bare := [entry.place.lower() for entry in draft.entries if not entry.has_weight]:
        note(f"There is no weight yet for {', '.join(bare)}. Call refit to fit one.")


def _named_categories(conditions: Iterable[Condition], name: str) -> tuple[Label, ...]:
    labels = (label for own in conditions if own.name == name for label in own.values or ())
    return tuple({label_text(label): label for label in labels}.values())


@contextmanager
def _collecting(faults: list[str], place: str) -> Iterator[None]:
    try:
        yield
    except RoughcutError as error:
        faults.append(f"{place}: {error}")


def _checked(entry: Entry, place: str, model: Model) -> Entry:
    rule = entry.rule
    if isinstance(model.combiner, Sum) and not 0 < len(rule.conditions) == rule.premise.needed:
        raise RoughcutError("A rule of a sum needs one or more conditions that all hold.")
    if not any(rule is own for own in model.rules):
        replace(model, combiner=_with_rules(model.combiner, (rule,)))  # A model checks its rules when it is built.
    return replace(entry, place=place)


def _repeats(entries: list[Entry]) -> list[str]:
    firsts: dict[object, Entry] = {}
    faults = []
    for entry in entries:
        first = firsts.setdefault(identity(entry.rule.premise, entry.rule.slope), entry)
        if first is not entry:
            faults.append(f"{entry.place}: It has the same conditions as {first.place.lower()}. Keep one of them.")
    return faults


def _with_rules(combiner: Combiner, rules: tuple[Rule, ...]) -> Combiner:
    if isinstance(combiner, Sum | First):
        return replace(combiner, rules=rules)
    assert isinstance(combiner, Vote)
    if len(combiner.camps) == 1:
        return replace(combiner, camps=(rules,))
    # A rule stays in its camp, and a new one joins that of the rule before it. The order of the rules is kept.
    homes = {id(rule): at for at, camp in enumerate(combiner.camps) for rule in camp}
    camps, home = [list[Rule]() for _ in combiner.camps], 0
    for rule in rules:
        if homes.get(id(rule), home) < home:
            raise RoughcutError("This model counts its rules in separate groups, so they must stay in their order.")
        home = homes.get(id(rule), home)
        camps[home].append(rule)
    return replace(combiner, camps=tuple(map(tuple, camps)))


def _reading(schema: Schema, conditions: list[Condition]) -> Schema:
    """The schema under which these conditions mean what they say."""
    columns, with_gaps = [], {condition.name for condition in conditions if is_about_missing(condition)}
    for own in schema:
        if own.fills_gaps and own.name in with_gaps:
            note(
                f"A rule now tests whether {own.name!r} is missing, so a missing value there no longer counts as the "
                "typical one. It meets only the conditions that say so."
            )
            own = replace(own, fills_gaps=False)
        if own.kind == "category" and not own.learned:
            named = (label for label in _named_categories(conditions, own.name) if label_text(label) not in own.labels)
            own = replace(own, categories=(*own.categories, *named))
        columns.append(own)
    return replace(schema, columns=tuple(columns))
