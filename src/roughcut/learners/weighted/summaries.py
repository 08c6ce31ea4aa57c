"""The mean of a rule's rows must not give away the number of any one of them."""

from dataclasses import replace
from itertools import combinations

from roughcut._core.threads import Threads
from roughcut.rules import Premise, Sum
from roughcut.rules.model.matching import tallies
from roughcut.table import Cases
from roughcut.table.measured import Quantity


def without_telling_means(found: Sum, cases: Cases, fewest: float, threads: Threads) -> Sum:
    """A mean is withheld if it is that of under `fewest` rows, or if they are all that sets it apart from another."""
    if not isinstance(cases.target, Quantity):
        return found
    # All training rows count as one more rule, whose mean stays.
    premises = [Premise(()), *(rule.premise for rule in found.rules)]
    supports = [float(cases.weights.sum()), *(rule.support for rule in found.rules)]
    fewest *= 1 - 1e-9
    pairs = [(a, b) for a, b in combinations(range(len(premises)), 2) if 1e-6 < abs(supports[a] - supports[b]) < fewest]
    both = [Premise(premises[a].conditions + premises[b].conditions) for a, b in pairs]
    telling = {at for at, support in enumerate(supports) if support < fewest}
    for (a, b), tally in zip(pairs, tallies(both, cases, threads=threads) if pairs else (), strict=True):
        telling |= {b} if supports[a] + supports[b] - 2 * tally[0] < fewest else set()
    rules = (
        replace(rule, summary=replace(rule.outcomes, total=0.0, exposure=0.0)) if at in telling else rule
        for at, rule in enumerate(found.rules, 1)
    )
    return replace(found, rules=tuple(rules))
