"""Rules whose weights the rows cannot tell."""

from dataclasses import replace

import numpy as np

from roughcut._core.errors import RoughcutError, note
from roughcut.rules import First, Sum
from roughcut.rules.edits.draft import Entry
from roughcut.rules.model.matching import Matcher
from roughcut.rules.model.model import Model
from roughcut.table import Cases

_MOST_NAMED = 5


def with_idle_rules_fixed(model: Model, entries: tuple[Entry, ...], cases: Cases) -> tuple[Entry, ...]:
    """A rule that matches no row keeps its weight if it was fitted or fixed before, and is refused otherwise."""
    combiner, is_sum = model.combiner, isinstance(model.combiner, Sum)
    matcher = Matcher([entry.rule.premise for entry in entries], cases.table, model.schema.missing_kinds)
    covers = np.concatenate(matcher.map(combiner.covered), axis=1)
    nothing = "no row that the rules before it leave" if isinstance(combiner, First) else "no row"
    checked, remarks, firsts = [], [], dict[bytes, Entry]()
    for entry, cover in zip(entries, covers, strict=True):
        is_step = is_sum and entry.rule.slope is None
        if not cover.any() or (is_step and cover.all()):
            matches = f"{entry.name} matches {'every row' if cover.any() else nothing}"
            if not (entry.fixed or entry.rule.support):
                raise RoughcutError(f"{matches}, so it cannot be fitted. Correct it, drop it, or fix its weight.")
            remarks.append(f"{matches}, so it keeps its weight.")
            entry = replace(entry, fixed=True)
        elif is_step and not entry.fixed:
            # The same key for a rule and for its opposite.
            first = firsts.setdefault(np.packbits(cover ^ cover[0]).tobytes(), entry)
            if first is not entry and not (first.rule.support and entry.rule.support):
                remarks.append(
                    f"{entry.name} divides the rows just as {first.place.lower()} does, so the two share one effect. "
                    "One of them is enough."
                )
        checked.append(entry)
    for remark in remarks[:_MOST_NAMED]:
        note(remark)
    if len(remarks) > _MOST_NAMED:
        note(f"The like holds for {len(remarks) - _MOST_NAMED:,} more of the rules.")
    return tuple(checked)
