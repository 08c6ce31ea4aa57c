from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import log


def granules(rows, attributes):
    found = {}
    for number, row in enumerate(rows):
        found.setdefault(tuple(row[at] for at in attributes), []).append(number)
    return list(found.values())


def positive_region(rows, decisions, attributes, beta=1):
    return {
        number
        for granule in granules(rows, attributes)
        if Fraction(max(Counter(decisions[n] for n in granule).values()), len(granule)) >= Fraction(str(beta))
        for number in granule
    }


def preserved(rows, decisions, attributes, kind):
    if kind == "positive-region":
        return positive_region(rows, decisions, attributes)
    if kind == "indiscernibility":
        return granules(rows, attributes)
    return {n: frozenset(decisions[m] for m in granule) for granule in granules(rows, attributes) for n in granule}


def minimal_sets(width, holds):
    good = [set(own) for size in range(width + 1) for own in combinations(range(width), size) if holds(own)]
    return sorted(sorted(own) for own in good if not any(other < own for other in good))


def greedy_reduct(rows, decisions, measure):
    """With the boundary as one more class, so that it need not be told apart from itself."""
    width = len(rows[0])
    whole = positive_region(rows, decisions, range(width))
    labels = [decision if number in whole else None for number, decision in enumerate(decisions)]

    def cost(attributes):
        tallies = [Counter(labels[n] for n in granule).values() for granule in granules(rows, attributes)]
        if measure == "dependency":
            return -len(positive_region(rows, decisions, attributes))
        if measure == "discernibility":
            return sum(a * b for tally in tallies for a, b in combinations(tally, 2))
        return round(sum(-n * log(n / sum(tally)) for tally in tallies for n in tally), 6)

    chosen = []
    while positive_region(rows, decisions, chosen) != whole:
        chosen.append(min((at for at in range(width) if at not in chosen), key=lambda at: cost([*chosen, at])))
    for at in list(chosen):
        if positive_region(rows, decisions, [other for other in chosen if other != at]) == whole:
            chosen.remove(at)
    return sorted(chosen)
