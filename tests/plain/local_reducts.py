"""Local reducts and their rules, from the definitions. ? is a lost value, and * and - meet every condition."""

from collections import Counter

from plain.rough import minimal_sets


def premise_of(row, attributes):
    return tuple((at, row[at]) for at in sorted(attributes) if row[at] not in ("?", "*", "-"))


def covered(rows, premise):
    return {case for case, row in enumerate(rows) if all(row[at] in (value, "*", "-") for at, value in premise)}


def local_reducts(rows, decisions, case, kind):
    width = len(rows[0])
    allowed = {other for other, decision in enumerate(decisions) if decision == decisions[case]}
    for other in {"certain": [], "decision": [case], "possible": list(allowed)}[kind]:
        allowed |= covered(rows, premise_of(rows[other], range(width)))
    return minimal_sets(width, lambda attributes: covered(rows, premise_of(rows[case], attributes)) <= allowed)


def rules(rows, decisions, kind):
    """By premise and class, the rows of each class that the rule covers."""
    found = {}
    for case, row in enumerate(rows):
        for reduct in local_reducts(rows, decisions, case, kind):
            premise = premise_of(row, reduct)
            counts = Counter(decisions[other] for other in covered(rows, premise))
            labels = [decisions[case]] if kind != "decision" else counts if premise else []
            found |= {(premise, label): counts for label in labels}
    return found


def winner(found, decisions, row):
    votes = Counter()
    for (premise, label), counts in found.items():
        votes[label] += counts[label] * len(covered([row], premise))
    return max(sorted(set(decisions)), key=lambda label: (votes[label], decisions.count(label)))
