"""Dominance and VC-DomLEM from their definitions. Rows are tuples with None for a gap, and classes are numbers."""

from fractions import Fraction


def passes(value, bound, way, upward, missing):
    if value is None:
        return missing == "mv2"
    if way == "none":
        return value == bound
    return value >= bound if (way == "gain") == upward else value <= bound


def block(rows, ways, conditions, upward, missing):
    return {
        number
        for number, row in enumerate(rows)
        if all(passes(row[at], bound, ways[at], upward, missing) for at, bound in conditions.items())
    }


def cone(rows, ways, x, upward, missing):
    return block(rows, ways, {at: own for at, own in enumerate(rows[x]) if own is not None}, upward, missing)


def unions(classes):
    """Each as its limit, whether it is upward, and its rows."""
    labels = sorted(set(classes))
    upward = [(limit, True, {x for x, own in enumerate(classes) if own >= limit}) for limit in labels[:0:-1]]
    return upward + [(limit, False, {x for x, own in enumerate(classes) if own <= limit}) for limit in labels[:-1]]


def lower(rows, ways, union, upward, epsilon, missing):
    most = Fraction(str(epsilon)) * (len(rows) - len(union))
    return {x for x in union if len(cone(rows, ways, x, upward, missing) - union) <= most}


def violations(rows, ways, classes, missing):
    return {
        (x, y)
        for x in range(len(rows))
        for y in range(len(rows))
        if classes[x] < classes[y]
        and (x in cone(rows, ways, y, True, missing) or y in cone(rows, ways, x, False, missing))
    }


def cover(rows, ways, union, upward, epsilon, missing):
    """The rules of one union, each with the number of rows outside it that it covers."""
    goal, most = lower(rows, ways, union, upward, epsilon, missing), Fraction(str(epsilon)) * (len(rows) - len(union))
    allowed = union.union(*(cone(rows, ways, x, upward, missing) for x in goal))

    def met(rule):
        return block(rows, ways, rule, upward, missing)

    def acceptable(rule):
        return len(met(rule) - union) <= most and met(rule) <= allowed

    found, left = [], set(goal)
    while left:
        rule = {}
        while not acceptable(rule):
            free = [at for at in range(len(ways)) if at not in rule]
            longer = [
                rule | {at: rows[x][at]} for at in free for x in sorted(left & met(rule)) if rows[x][at] is not None
            ]
            rule = min(longer, key=lambda own: (len(met(own) - union), -len(met(own) & union)))
        for at in sorted(rule):
            shorter = {other: bound for other, bound in rule.items() if other != at}
            rule = shorter if acceptable(shorter) else rule
        found.append(rule)
        left -= met(rule)
    while spare := [own for own in found if goal <= set().union(*(met(other) for other in found if other is not own))]:
        found.remove(min(spare, key=lambda own: (len(met(own) & union), -len(met(own) - union))))
    return [(rule, len(met(rule) - union)) for rule in found]


def rules(rows, ways, classes, epsilon, missing):
    """Each as its conditions, its limit and whether that is a lower one."""
    kept = []
    for limit, upward, union in unions(classes):
        earlier = [(rule, error) for rule, _, own_way, error in kept if own_way == upward]
        for rule, against in cover(rows, ways, union, upward, epsilon, missing):
            error = Fraction(against, len(rows) - len(union))
            implied = (
                all(at in rule and passes(rule[at], bound, ways[at], upward, missing) for at, bound in other.items())
                for other, other_error in earlier
                if other_error <= error
            )
            if not any(implied):
                kept.append((rule, limit, upward, error))
    return [own[:3] for own in kept]
