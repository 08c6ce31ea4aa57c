"""Fuzzy rough sets from their definitions. A row is a tuple of numbers and strings, with None for a gap."""

import math
import statistics

T_NORMS = {"min": min, "product": lambda a, b: a * b, "lukasiewicz": lambda a, b: max(0, a + b - 1)}
IMPLICATORS = {
    "min": lambda a, b: max(1 - a, b),
    "product": lambda a, b: 1 - a + a * b,
    "lukasiewicz": lambda a, b: min(1, 1 - a + b),
}


def relation(rows, similarity, t_norm, attributes=None, new_rows=None):
    """A list of similarities to `rows` for each of them or, as FRNN takes them, for each of `new_rows`."""
    attributes = range(len(rows[0])) if attributes is None else attributes
    known = {at: [row[at] for row in rows if row[at] is not None] for at in attributes}
    spread = (lambda own: max(own) - min(own)) if similarity == "range" else statistics.stdev
    spreads = {at: spread(own) for at, own in known.items() if len(set(own)) > 1 and not isinstance(own[0], str)}

    def on_one(at, first, second):
        if isinstance(first, str):
            return float(first == second)
        distance = abs(first - second) / spreads.get(at, math.inf)
        if similarity == "gaussian":
            return math.exp(-(distance**2) / 2)
        return 1 - distance if new_rows and t_norm == "mean" else max(0, 1 - distance)

    def on_all(first, second):
        each = [on_one(at, first[at], second[at]) for at in attributes if None not in (first[at], second[at])]
        if t_norm == "mean":
            return max(0, sum(each) / len(each)) if each else float(not new_rows)
        joined = 1
        for own in each:
            joined = T_NORMS[t_norm](joined, own)
        return joined

    return [[on_all(first, second) for second in rows] for first in new_rows or rows]


def owa(values, k, weights):
    largest = sorted(values, reverse=True)[:k]
    weight = {"linear": lambda i: len(largest) + 1 - i, "exponential": lambda i: 2**-i, "inverse": lambda i: 1 / i}
    shares = [weight[weights](i + 1) for i in range(len(largest))]
    return sum(share * value / sum(shares) for share, value in zip(shares, largest, strict=True))


def by_implicator(related, y, label, t_norm):
    pairs = [list(zip(row, [float(own == label) for own in y], strict=True)) for row in related]
    lower = [min(IMPLICATORS[t_norm](*pair) for pair in row) for row in pairs]
    return lower, [max(T_NORMS[t_norm](*pair) for pair in row) for row in pairs]


def by_owa(related, y, label, k=1, weights="linear"):
    def side(row, inside):
        return owa([value for value, own in zip(row, y, strict=True) if (own == label) == inside], k, weights)

    return [1 - side(row, False) for row in related], [side(row, True) for row in related]


def by_quantifiers(related, y, label):
    def quantifier(share, low, high):
        rise = min(max((share - low) / (high - low), 0), 1)
        return 2 * rise**2 if rise <= 0.5 else 1 - 2 * (1 - rise) ** 2

    shares = [sum(value for value, own in zip(row, y, strict=True) if own == label) / sum(row) for row in related]
    return [quantifier(own, 0.2, 1) for own in shares], [quantifier(own, 0.1, 0.6) for own in shares]


def dependency(rows, y, similarity, t_norm, attributes=None, k=1):
    related = relation(rows, similarity, t_norm, attributes)
    return sum(by_owa([row], y, label, k)[0][0] for row, label in zip(related, y, strict=True)) / len(y)


def quickreduct(rows, y, similarity, t_norm, k=1):
    def gamma(attributes):
        return dependency(rows, y, similarity, t_norm, attributes, k)

    steps = {}
    while gamma(list(steps)) < gamma(None) - 1e-9:
        tried = {at: gamma([*steps, at]) for at in range(len(rows[0])) if at not in steps}
        best = next(at for at, own in tried.items() if own >= max(tried.values()) - 1e-9)
        steps[best] = tried[best]
    return steps
