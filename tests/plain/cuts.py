from collections import Counter
from itertools import combinations, pairwise
from math import log2


def auc(scores, positives, weights):
    pairs = [
        (weights[a] * weights[b], (scores[a] > scores[b]) + (scores[a] == scores[b]) / 2)
        for a in range(len(scores))
        for b in range(len(scores))
        if positives[a] and not positives[b]
    ]
    return sum(weight * won for weight, won in pairs) / sum(weight for weight, _ in pairs) if pairs else None


def fitness(keys, y, weights, folds, n_folds, n_classes, smoothing, objective):
    """`keys` name each row's granule."""
    terms = []
    for fold in sorted(set(folds) & set(range(n_folds))):
        test = [row for row in range(len(y)) if folds[row] == fold]
        train = [row for row in range(len(y)) if folds[row] != fold]

        def mass(rows, label=None):
            return sum(weights[row] for row in rows if label in (None, y[row]))

        peers = [[other for other in train if keys[other] == keys[row]] for row in test]
        if objective == "accuracy":
            guesses = [max(range(n_classes), key=lambda k: (mass(own, k), mass(train, k))) for own in peers]
            terms.append(mass([row for row, guess in zip(test, guesses, strict=True) if y[row] == guess]) / mass(test))
            continue
        for label in range(n_classes == 2, n_classes):
            prior = mass(train, label) / mass(train)
            scores = [
                (mass(own, label) + smoothing * prior) / (mass(own) + smoothing) if own else prior for own in peers
            ]
            terms.append(auc(scores, [y[row] == label for row in test], [weights[row] for row in test]))
    terms = [term for term in terms if term is not None]
    return sum(terms) / len(terms) if terms else 0.5


def split_gain(parts, y, prior, ridge):
    total = 0
    for part in set(parts):
        labels = [label for own, label in zip(parts, y, strict=True) if own == part]
        total += sum((labels.count(k) - len(labels) * share) ** 2 for k, share in enumerate(prior)) / (
            len(labels) + ridge
        )
    return total


def mdlp(pairs):
    def entropy(own):
        return -sum(n / len(own) * log2(n / len(own)) for n in Counter(label for _, label in own).values())

    def sides(cut):
        return [pair for pair in pairs if pair[0] < cut], [pair for pair in pairs if pair[0] > cut]

    def left_over(cut):
        return round(sum(len(side) * entropy(side) for side in sides(cut)) / len(pairs), 9)

    cuts = [(a + b) / 2 for a, b in pairwise(sorted({value for value, _ in pairs}))]
    if not cuts:
        return []
    cut = min(cuts, key=left_over)
    k, *ks = (len({label for _, label in own}) for own in (pairs, *sides(cut)))
    delta = log2(3**k - 2) - k * entropy(pairs) + sum(n * entropy(side) for n, side in zip(ks, sides(cut), strict=True))
    if entropy(pairs) - left_over(cut) <= (log2(len(pairs) - 1) + delta) / len(pairs):
        return []
    return [*mdlp(sides(cut)[0]), cut, *mdlp(sides(cut)[1])]


def chi_merge(pairs, limit):
    def chi_square(first, second):
        both = first + second
        cells = (
            (own, label, len(own) * n / len(both))
            for own in (first, second)
            for label, n in Counter(k for _, k in both).items()
        )
        return round(
            sum((sum(k == label for _, k in own) - expected) ** 2 / expected for own, label, expected in cells), 6
        )

    parts = [[pair for pair in pairs if pair[0] == value] for value in sorted({value for value, _ in pairs})]
    while len(parts) > 1:
        at = min(range(len(parts) - 1), key=lambda at: chi_square(parts[at], parts[at + 1]))
        if chi_square(parts[at], parts[at + 1]) > limit:
            break
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
    return [(first[-1][0] + second[0][0]) / 2 for first, second in pairwise(parts)]


def discernibility_outcomes(rows, decisions):
    """Every set of (attribute, cut) that the greedy method can end in, over all ways to break ties."""
    pairs = [(rows[a], rows[b]) for a, b in combinations(range(len(rows)), 2) if decisions[a] != decisions[b]]
    cuts = [(at, (a + b) / 2) for at in range(len(rows[0])) for a, b in pairwise(sorted({row[at] for row in rows}))]
    outcomes, pending = set(), {frozenset()}
    while pending:
        chosen = pending.pop()
        left = [(a, b) for a, b in pairs if all((a[at] < cut) == (b[at] < cut) for at, cut in chosen)]
        gains = {(at, cut): sum((a[at] < cut) != (b[at] < cut) for a, b in left) for at, cut in cuts}
        most = max(gains.values(), default=0)
        pending |= {chosen | {cut} for cut, gain in gains.items() if gain == most > 0}
        outcomes |= set() if most else {chosen}
    return outcomes
