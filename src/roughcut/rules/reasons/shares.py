"""Each rule's part in the distance from a reference case to a row, split among the rule's attributes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from math import comb, factorial

from roughcut._core.errors import RoughcutError
from roughcut.rules.model.combiners import First
from roughcut.rules.model.matching import Matcher
from roughcut.rules.model.rule import Premise, Rule
from roughcut.rules.model.slope import Slope
from roughcut.table import Table


@dataclass(frozen=True)
class Share:
    """One term of an attribute's effect: the entry of `effects` at a row's state.

    The state adds up the step of each of the `counted` premises that holds and, in an ordered list, `first_step` times
    the position of the first rule that the row meets. With `times`, the entry counts once for each step of that slope,
    where its premise holds.
    """

    attribute: str
    counted: tuple[tuple[Premise, int], ...]
    effects: tuple[float, ...]
    times: tuple[Premise, Slope] | None = None
    first_step: int = 0


@dataclass(frozen=True)
class _Others:
    """Of a rule's other attributes: those that only the row meets, only the reference, and both."""

    gained: int
    lost: int
    shared: int

    def chance(self, counts: Callable[[int], bool], earlier: int = 0, later: int = 0) -> float:
        """Let the attributes take the row's values in a random order. How likely is it that, when this one's turn
        comes, the number of the others that hold `counts`, and so many more attributes come `earlier` and `later`?
        """
        chance, n_players = Fraction(0), self.gained + self.lost + earlier + later
        for gained, lost in product(range(self.gained + 1), range(self.lost + 1)):
            if counts(self.shared + gained + self.lost - lost):
                before = gained + lost + earlier
                orders = factorial(before) * factorial(n_players - before)
                chance += Fraction(comb(self.gained, gained) * comb(self.lost, lost) * orders, factorial(n_players + 1))
        return float(chance)


def shares_of_sum(rules: Sequence[Rule], pushes: Sequence[float], reference: Table) -> list[Share]:
    """Exact Shapley values, with the one row of `reference` as the baseline."""
    shares = (share for rule, push in zip(rules, pushes, strict=True) for share in _shapley(rule, push, reference))
    return [share for share in shares if any(share.effects)]


def _shapley(rule: Rule, push: float, reference: Table) -> Iterator[Share]:
    parts = _parts(rule, reference)
    needed = len(parts) if rule.premise.needed == len(rule.conditions) else rule.premise.needed
    if max(rule.premise.needed, len(parts)) < len(rule.conditions):
        raise RoughcutError(f"The rule 'IF {rule.premise}' counts one attribute twice, so it gives no reasons.")

    def tips(count: int) -> bool:
        return count == needed - 1

    if rule.slope is None:
        for part in parts:
            yield _share(part, parts, lambda others: push * others.chance(tips))
        return
    [sloping] = [part for part in parts if part.name == rule.slope.name]
    parts.remove(sloping)
    needed -= 1
    values = reference.columns[reference.position(sloping.name)].floats()
    usual, times = float(rule.slope.amounts(values)[0]) * sloping.is_usual, (sloping.premise, rule.slope)
    each_step = _share(sloping, parts, lambda others: push * others.chance(lambda count: count == needed))
    yield replace(each_step, times=times)
    yield replace(each_step, effects=tuple(-usual * effect for effect in each_step.effects))
    for part in parts:
        yield replace(_share(part, parts, lambda others: push * others.chance(tips, earlier=1)), times=times)
        yield _share(part, parts, lambda others: push * usual * others.chance(tips, later=1))


@dataclass(frozen=True)
class _Part:
    """A rule's conditions on one attribute, and whether the reference meets them."""

    name: str
    premise: Premise
    is_usual: bool


def _parts(rule: Rule, reference: Table) -> list[_Part]:
    names = dict.fromkeys(condition.name for condition in rule.conditions)
    premises = [Premise(tuple(own for own in rule.conditions if own.name == name)) for name in names]
    return list(map(_Part, names, premises, Matcher(premises, reference).covers()[:, 0].tolist()))


def _share(own: _Part, parts: list[_Part], effect: Callable[[_Others], float]) -> Share:
    """`effect` is that of coming to meet its own part. If that is not among the `parts`, it counts in any case."""
    usual = [part.premise for part in parts if part is not own and part.is_usual]
    unusual = [part.premise for part in parts if part is not own and not part.is_usual]
    counted = [(premise, 1) for premise in usual] + [(premise, len(usual) + 1) for premise in unusual]
    states = product(range(len(unusual) + 1), range(len(usual) + 1))
    effects = [effect(_Others(gained, len(usual) - shared, shared)) for gained, shared in states]
    if own in parts:
        counted.append((own.premise, len(effects)))
        effects = [(holds - own.is_usual) * effect for holds in (0, 1) for effect in effects]
    return Share(own.name, tuple(counted), tuple(effects))


def shares_of_list(combiner: First, adverse: int, reference: Table) -> list[Share]:
    """A row and the reference part at the first rule that only one of them meets.

    The attributes that keep the other one out of that rule share the difference in probability evenly.
    """
    rules = combiner.rules
    if loose := [rule for rule in rules if rule.premise.needed < len(rule.conditions)]:
        raise RoughcutError(f"In an ordered list, a rule such as 'IF {loose[0].premise}' gives no reasons.")
    met = Matcher([rule.premise for rule in rules], reference).covers()[:, 0].tolist()
    usual = [*met, True].index(True)
    chances = [*(rule.scores[adverse] for rule in rules), combiner.fallback[adverse]]
    rises = [chance - chances[usual] for chance in chances]
    by_rule: dict[str, list[float]] = {}
    for position, rule in enumerate(rules[:usual]):
        failed = [part.name for part in _parts(rule, reference) if not part.is_usual]
        for name in failed:
            by_rule.setdefault(name, [0.0] * len(rises))[position] = rises[position] / len(failed)
    shares = [Share(name, (), tuple(effects), first_step=1) for name, effects in by_rule.items()]
    parts = _parts(rules[usual], reference) if usual < len(rules) else []
    for own in parts:
        counted = tuple((part.premise, len(parts) if part is own else 1) for part in parts)
        states = product(range(len(rises)), (False, True), range(len(parts)))
        effects = [0.0 if holds or at <= usual else rises[at] / (len(parts) - n_met) for at, holds, n_met in states]
        shares.append(Share(own.name, counted, tuple(effects), first_step=2 * len(parts)))
    return [share for share in shares if any(share.effects)]
