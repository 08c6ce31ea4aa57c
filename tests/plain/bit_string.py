def fires(operator, mask, case, n_attributes, setting):
    """Masks and cases are lists of bits."""
    both, either = (sum(map(combine, mask, case)) for combine in (min, max))
    if operator == "xor":
        return (either - both) / len(mask) >= 1 - 2 * n_attributes * (1 - setting) / len(mask) - 1e-9
    ratio = 0 if not sum(mask) else both / sum(mask) if operator == "and" else sum(mask) / either
    return ratio >= setting - 1e-9


def score_camp(operator, masks, labels, cases, y, weights, n_attributes, setting, penalty):
    fired = [
        [row for row, case in enumerate(cases) if fires(operator, mask, case, n_attributes, setting)] for mask in masks
    ]
    right = [sum(weights[row] for row in rows if y[row] == label) for rows, label in zip(fired, labels, strict=True)]
    wrong = [sum(weights[row] for row in rows if y[row] != label) for rows, label in zip(fired, labels, strict=True)]
    fitness = [p - penalty * e for p, e in zip(right, wrong, strict=True)]
    quality = [f / (p + penalty * e + 10) for f, p, e in zip(fitness, right, wrong, strict=True)]
    ranked = sorted((member for member, f in enumerate(fitness) if f > 0), key=lambda member: -quality[member])
    tokens = [0] * len(masks)
    for row in range(len(cases)):
        for member in [member for member in ranked if row in fired[member] and labels[member] == y[row]][:1]:
            tokens[member] += weights[row]
    return fitness, quality, tokens
