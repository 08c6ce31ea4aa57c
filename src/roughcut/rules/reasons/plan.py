"""All that it takes to give a model's reasons, as data that NumPy and SQL both follow."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from roughcut._core.errors import RoughcutError, check_count
from roughcut.rules.changes.choices import choices_of
from roughcut.rules.changes.goals import Goal
from roughcut.rules.changes.turning import turned
from roughcut.rules.model.combiners import First, Sum
from roughcut.rules.model.limits import Limits
from roughcut.rules.model.model import Model, score
from roughcut.rules.reasons.adverse import Adverse, adverse_outcome, pushes
from roughcut.rules.reasons.phrases import TYPICAL, Phrase, phrases_of
from roughcut.rules.reasons.shares import Share, shares_of_list, shares_of_sum
from roughcut.table import Label
from roughcut.table.reader import typical_row

# Effects are rounded to so many digits of the largest, so that the last bit of a sum neither breaks a tie nor counts.
_DIGITS = 12

Case = Mapping[str, Label | None]


@dataclass(frozen=True)
class Factor:
    """An attribute, the terms of its effect, and the words for its values."""

    name: str
    shares: tuple[Share, ...]
    phrases: tuple[Phrase, ...]


@dataclass(frozen=True)
class Plan:
    """Each row gets its `n` largest effects among the `factors`. Of equal ones, the earlier factor comes first.

    A row that has none, and yet is predicted as the `adverse` class, gets those among the `reserves`. An effect is
    rounded to a whole number of parts, of which `parts_in_one` make 1.
    """

    n: int
    factors: tuple[Factor, ...]
    reserves: tuple[Factor, ...]
    adverse: int | None
    parts_in_one: float

    @property
    def column_names(self) -> list[str]:
        """Those that a file or a query gives."""
        return [f"reason_{rank}{ending}" for rank in range(1, self.n + 1) for ending in ("", "_attribute", "_effect")]


def plan_reasons(model: Model, n: int, towards: Any = None) -> Plan:
    check_count("The number of reasons", n)
    if isinstance(model.combiner, Limits):
        raise RoughcutError(
            "The rules of this model put limits on the class, and limits do not add up, so it gives no reasons. "
            "Use explain (--explain) for the rules that match, or changes (--changes-to)."
        )
    if not isinstance(model.combiner, Sum | First):
        raise RoughcutError(
            "The rules of this model vote, and shares of a vote do not add up by attribute, so it gives no reasons. "
            "Use explain (--explain) for the rules that voted, or changes (--changes-to)."
        )
    if not all(own.learned for own in model.schema.used):
        raise RoughcutError("This model's file holds no typical values to measure reasons against. Fit it again.")
    adverse, typical = adverse_outcome(model, towards), {own.name: own.typical for own in model.schema.used}
    factors, passing = _factors(model, adverse, typical, TYPICAL), _passing_case(model, adverse, typical)
    reserves = () if passing is None else _factors(model, adverse, passing, "a case that passes")
    largest = max((sum(map(_reach, factor.shares)) for factor in factors + reserves), default=1.0)
    parts_in_one = 10.0 ** min(_DIGITS - math.ceil(math.log10(largest)), 300)
    return Plan(min(n, max(len(typical), 1)), factors, reserves, adverse.position, parts_in_one)


def _reach(share: Share) -> float:
    return max(map(abs, share.effects)) * (share.times[1].steps if share.times else 1)


def _factors(model: Model, adverse: Adverse, case: Case, called: str) -> tuple[Factor, ...]:
    reference, combiner = typical_row(model.schema, case), model.combiner
    if isinstance(combiner, Sum):
        weights = pushes(combiner, adverse, score(model, reference).predictions[0])
        shares = shares_of_sum(model.rules, weights, reference)
    else:
        assert isinstance(combiner, First)
        assert adverse.position is not None
        shares = shares_of_list(combiner, adverse.position, reference)
    return tuple(
        Factor(own.name, its_shares, tuple(phrases_of(own, model.rules, case[own.name], called)))
        for own in model.schema.used
        if (its_shares := tuple(share for share in shares if share.attribute == own.name))
    )


def _passing_case(model: Model, adverse: Adverse, typical: Case) -> Case | None:
    """If the typical case itself gets the adverse class, the nearest case that does not."""
    table = typical_row(model.schema)
    if adverse.position is None or model.decision.choose(score(model, table).predictions)[0] != adverse.position:
        return None
    others = tuple(at for at in range(model.target.n_outputs) if at != adverse.position)
    turn = turned(model, table, Goal(classes=others), choices_of(model))
    return {**typical, **{change.attribute: change.new for change in turn.changes}} if turn.changes else None
