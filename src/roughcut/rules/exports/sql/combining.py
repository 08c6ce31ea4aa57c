"""The steps of a query that apply the rules, with a line for each, and combine them into probabilities."""

from dataclasses import dataclass

from roughcut._core.errors import RoughcutError
from roughcut._core.text import amount
from roughcut.rules.exports.sql.dialects import case, joined, number
from roughcut.rules.exports.sql.steps import Steps
from roughcut.rules.model.combiners import First, Sum, Vote
from roughcut.rules.model.limits import Limits
from roughcut.rules.model.links import LARGEST_EXPONENT, Cumulative, Logit, Points, Softmax

_RULES = "The rules, with the training rows that each covers."


@dataclass(frozen=True)
class Combination:
    """Whether any rule answers a row, its probability for each class, and its total in a model of points."""

    answered: str
    probabilities: list[str]
    points: str | None = None


def combine(steps: Steps) -> Combination:
    match steps.model.combiner:
        case Sum(link=Logit() | Softmax() | Cumulative()) as combiner:
            return _sum(steps, combiner)
        case First() as combiner:
            return _first(steps, combiner)
        case Vote() as combiner:
            return _vote(steps, combiner)
        case Limits() as combiner:
            return _limits(steps, combiner)
    raise RoughcutError("This way of combining rules, or its link, cannot be written as SQL.")


def summed(steps: Steps, combiner: Sum) -> list[str]:
    """Add the step that applies the rules, and give the names of its totals."""
    totals = [
        steps.names.new("total" if len(combiner.base) == 1 else f"total {at + 1}") for at in range(len(combiner.base))
    ]
    columns = []
    for output, (name, base) in enumerate(zip(totals, combiner.base, strict=True)):
        weights = {at: rule.scores[output] for at, rule in enumerate(combiner.rules) if rule.scores[output]}
        columns.append(_total(steps, name, base, {at: _if_it_fires(steps, at, own) for at, own in weights.items()}))
    steps.add("rules", _RULES, columns)
    return totals


def _sum(steps: Steps, combiner: Sum) -> Combination:
    dialect, totals = steps.dialect, summed(steps, combiner)
    match combiner.link:
        case Points() as link:
            log_odds = f"({totals[0]} - ({number(link.offset)})) / {number(link.factor)}"
            return Combination("TRUE", _of_two_classes(steps, log_odds, link.outcome), totals[0])
        case Logit(outcome):
            return Combination("TRUE", _of_two_classes(steps, totals[0], outcome))
        case Cumulative(order, thresholds):
            names = [steps.names.new(f"above class {rank + 1}") for rank in range(len(thresholds))]
            shares = [_logistic(steps, f"{totals[0]} - ({number(own)})") for own in thresholds]
            columns = [f"{share} AS {name}" for share, name in zip(shares, names, strict=True)]
            steps.add("above", "The probability of passing each threshold.", columns)
            above, ranks = ["1", *names, "0"], map(order.index, range(len(order)))
            return Combination("TRUE", [f"{above[rank]} - {above[rank + 1]}" for rank in ranks])
    top, whole = steps.names.new("largest total"), steps.names.new("sum")
    steps.add("top", "Taken off each total, so that none overflows.", [f"{dialect.greatest(totals)} AS {top}"])
    powers = [f"EXP({dialect.greatest([f'{total} - {top}', f'-{LARGEST_EXPONENT}'])})" for total in totals]
    steps.add("sum", "The softmax's denominator.", [f"{joined(powers, ' + ')} AS {whole}"])
    return Combination("TRUE", [f"{power} / {whole}" for power in powers])


def bounded_exponential(steps: Steps, exponent: str) -> str:
    dialect = steps.dialect
    return f"EXP({dialect.least}({dialect.greatest([exponent, f'-{LARGEST_EXPONENT}'])}, {LARGEST_EXPONENT}))"


def _logistic(steps: Steps, total: str) -> str:
    return f"1 / (1 + {bounded_exponential(steps, f'-({total})')})"


def _of_two_classes(steps: Steps, log_odds: str, outcome: int) -> list[str]:
    return [_logistic(steps, "-" * (index != outcome) + log_odds) for index in range(2)]


def _first(steps: Steps, combiner: First) -> Combination:
    first = steps.names.new("rule")
    lines = [
        f"\n  WHEN {steps.fires(rule.premise)} THEN {at + 1}{_comment(steps, at)}"
        for at, rule in enumerate(combiner.rules)
    ]
    steps.add("rules", _RULES, [f"CASE{''.join(lines)}\n  ELSE 0\nEND AS {first}" if lines else f"0 AS {first}"])
    probabilities = []
    for index, fallback in enumerate(combiner.fallback):
        answers = enumerate([fallback, *(rule.scores[index] for rule in combiner.rules)])
        cases = " ".join(f"WHEN {rule} THEN {number(probability)}" for rule, probability in answers)
        probabilities.append(steps.dialect.as_float(f"CASE {first} {cases} END"))
    return Combination(f"{first} > 0", probabilities)


def _limits(steps: Steps, combiner: Limits) -> Combination:
    low, high, doubled = (steps.names.new(name) for name in ("at least", "at most", "twice the rank"))
    columns = [_tightest(steps, combiner.floors, low, sign=-1), _tightest(steps, combiner.ceilings, high, sign=1)]
    steps.add("rules", _RULES, columns)
    # Databases round a division in different ways, so the sum is not halved.
    default = 2 * combiner.order.index(combiner.default)
    total = f"COALESCE({low} + {high}, 2 * {low}, 2 * {high}, {default}) AS {doubled}"
    steps.add("middle", "Midway between the limits, which are ranks from 0 for the worst class.", [total])
    ranks = map(combiner.order.index, range(len(combiner.order)))
    chosen = [f"CASE WHEN {doubled} IN ({2 * rank}, {2 * rank + 1}) THEN 1 ELSE 0 END" for rank in ranks]
    return Combination(f"COALESCE({low}, {high}) IS NOT NULL", list(map(steps.dialect.as_float, chosen)))


def _tightest(steps: Steps, ranks: dict[int, int], name: str, sign: int) -> str:
    """The lowest rank among the rules that match or, with a negative sign, the highest. NULL if none does."""
    lines = [
        f"\n  WHEN {steps.fires(steps.model.rules[at].premise)} THEN {ranks[at]}{_comment(steps, at)}"
        for at in sorted(ranks, key=lambda at: sign * ranks[at])
    ]
    return f"CASE{''.join(lines)}\nEND AS {name}" if lines else f"NULLIF(0, 0) AS {name}"


def _vote(steps: Steps, combiner: Vote) -> Combination:
    """Each round is a count of all camps: of the rules that match and then, perhaps, of those that match in part."""
    rounds = {"votes": _if_it_fires} | ({"partial votes": _by_conditions_met} if combiner.partial_matching else {})
    classes, columns, sums, counts = range(len(combiner.fallback)), [], [], []
    for title, term in rounds.items():
        camps = []
        for camp, span in enumerate(combiner.spans, 1):
            totals = [steps.names.new(f"{title} {camp} for class {index + 1}") for index in classes]
            for index, name in enumerate(totals):
                voters = [at for at in span if combiner.rules[at].summary.about == index]
                columns.append(
                    _total(steps, name, 0, {at: term(steps, at, combiner.rules[at].weight) for at in voters})
                )
            cast = steps.names.new(f"{title} {camp}")
            sums.append(f"{joined(totals, ' + ')} AS {cast}")
            camps.append((totals, cast))
        counts.append(_mean_shares(camps))
    steps.add("rules", _RULES, columns)
    steps.add("sums", "All the votes that were cast.", sums)
    probabilities = [
        case([(own.answered, own.probabilities[index]) for own in counts], number(fallback))
        for index, fallback in enumerate(combiner.fallback)
    ]
    return Combination(" OR ".join(own.answered for own in counts), probabilities)


def _mean_shares(camps: list[tuple[list[str], str]]) -> Combination:
    """From each camp's votes by class, and their sum."""
    by_camp = [[f"COALESCE({votes} / NULLIF({cast}, 0), 0)" for votes in totals] for totals, cast in camps]
    if len(camps) == 1:
        return Combination(f"{camps[0][1]} > 0", by_camp[0])
    n_voting = " + ".join(f"CASE WHEN {cast} > 0 THEN 1 ELSE 0 END" for _, cast in camps)
    return Combination(f"{n_voting} > 0", [f"({' + '.join(own)}) / ({n_voting})" for own in zip(*by_camp, strict=True)])


def _if_it_fires(steps: Steps, position: int, weight: float) -> str:
    rule = steps.model.rules[position]
    times = "" if rule.slope is None else f" * {steps.amount(rule.slope)}"
    return f"CASE WHEN {steps.fires(rule.premise)} THEN {number(weight)}{times} ELSE 0 END"


def _by_conditions_met(steps: Steps, position: int, weight: float) -> str:
    premise = steps.model.rules[position].premise
    return f"({steps.count_met(premise)}) * {steps.dialect.as_float(number(weight / max(premise.needed, 1)))}"


def _total(steps: Steps, name: str, base: float, terms: dict[int, str]) -> str:
    """The base, and then a line for each rule, by its position."""
    lines = [steps.dialect.as_float(number(base)), *(term + _comment(steps, at) for at, term in terms.items())]
    return joined(lines, "\n+ ", closing="\n)") + f"\nAS {name}"


def _comment(steps: Steps, position: int) -> str:
    return f"  -- rule {position + 1}: {amount(steps.model.rules[position].support)} rows"
