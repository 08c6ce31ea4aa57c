"""Rules whose weights the rows cannot tell, or whose class they contradict."""

from dataclasses import replace

import numpy as np

from roughcut._core.errors import RoughcutError, note
from roughcut.rules import First, Sum
from roughcut.rules.edits.draft import Entry
from roughcut.rules.model.matching import Matcher
from roughcut.rules.model.model import Model
from roughcut.rules.text.wording import wording_of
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


def check_classes(model: Model, entries: tuple[Entry, ...]) -> None:
    """In a refitted list, a rule that was written for one class must predict it. An older one follows its rows."""
    wording, turned = wording_of(model), []
    for entry, rule in zip(entries, model.rules, strict=True):
        now = rule.summary.about
        if entry.stated not in (None, now):
            assert entry.stated is not None
            raise RoughcutError(
                f"{entry.name} is to predict {wording.outcome(entry.stated)}, but the rows that reach it give that a "
                f"probability of {rule.scores[entry.stated]:g}, so it would predict {wording.outcome(now)}. Change its "
                "THEN part, leave that out, or fix its probability."
            )
        if entry.rule.support and entry.rule.summary.about != now:
            turned.append(f"{entry.place.lower()} now predicts {wording.outcome(now)}")
    if turned:
        more = [f"and {len(turned) - _MOST_NAMED:,} more"] * (len(turned) > _MOST_NAMED)
        note(f"These rows take some probabilities across the threshold: {', '.join(turned[:_MOST_NAMED] + more)}.")
