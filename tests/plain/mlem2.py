from fractions import Fraction
from itertools import pairwise
from math import inf

MARKS = ("?", "*", "-")


def possible(rows, decisions, case, attribute):
    cell = rows[case][attribute]
    peers = [row for row, own in zip(rows, decisions, strict=True) if cell == "*" or own == decisions[case]]
    return set() if cell == "?" else {row[attribute] for row in peers} - set(MARKS) if cell in MARKS else {cell}


def characteristic_sets(rows, decisions):
    cases, width = range(len(rows)), len(rows[0])
    values = [[possible(rows, decisions, case, at) for at in range(width)] for case in cases]
    return [
        {
            y
            for y in cases
            if all(not own or rows[x][at] == "*" or own & values[y][at] for at, own in enumerate(values[x]))
        }
        for x in cases
    ]


def approximation(rows, decisions, label, kind, alpha):
    concept = {case for case, own in enumerate(decisions) if own == label}
    sets = characteristic_sets(rows, decisions)
    enough = {x for x, own in enumerate(sets) if Fraction(len(own & concept), len(own)) >= Fraction(str(alpha))}
    return enough if kind == "singleton" else {y for x in enough if kind == "subset" or x in concept for y in sets[x]}


def candidates(rows, numeric):
    """(attribute, symbol) or (attribute, (low, high)), in the order that breaks ties."""
    for at, is_number in enumerate(numeric):
        values = [value for value in dict.fromkeys(row[at] for row in rows) if value not in MARKS]
        if not is_number:
            yield from ((at, value) for value in values)
        elif len(values) == 1:
            yield at, (-inf, inf)
        for below, above in pairwise(sorted(values)) if is_number else ():
            yield from ((at, (-inf, (below + above) / 2)), (at, ((below + above) / 2, inf)))


def merged(pairs):
    found = {}
    for at, test in pairs:
        found[at] = (max(found[at][0], test[0]), min(found[at][1], test[1])) if at in found else test
    return found


def rules(rows, decisions, numeric, target):
    """The rules that cover `target`, each as its merged conditions and its block."""
    values = [[possible(rows, decisions, case, at) for at in range(len(numeric))] for case in range(len(rows))]

    def block(pairs):
        def meets(case, at, test):
            return any(test[0] <= v < test[1] if numeric[at] else v == test for v in values[case][at])

        return {case for case in range(len(rows)) if all(meets(case, *own) for own in merged(pairs).items())}

    def narrows(rule, pair):
        return pair[0] not in merged(rule) or (numeric[pair[0]] and merged([*rule, pair]) != merged(rule))

    found, left = [], set(target)
    while left:
        rule, goal = [], set(left)
        while not rule or not block(rule) <= target:
            eligible = [t for t in candidates(rows, numeric) if narrows(rule, t) and goal & block([*rule, t])]
            if not eligible:
                rule = []
                left -= goal
                break
            rule.append(min(eligible, key=lambda t: (-len(goal & block([*rule, t])), len(block([t])))))
            goal &= block(rule)
        for pair in list(rule):
            rest = [other for other in rule if other != pair]
            rule = rest if rest and block(rest) <= target else rule
        if rule:
            found.append(rule)
            left -= block(rule)
    for rule in list(found):
        if block(rule) <= {case for other in found if other is not rule for case in block(other)}:
            found = [other for other in found if other is not rule]
    return [(list(merged(rule).items()), block(rule)) for rule in found]
