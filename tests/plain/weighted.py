import math

import numpy as np


def covers(codes, conditions):
    """`conditions` maps an attribute to its allowed codes."""
    return [all(codes[at][row] in allowed for at, allowed in conditions.items()) for row in range(len(codes[0]))]


def centred(gradients, curvatures):
    """The gradients after a Newton step of the base."""
    step = sum(gradients) / sum(curvatures)
    return [gradient - step * curvature for gradient, curvature in zip(gradients, curvatures, strict=True)]


def gradient_and_curvature(cover, gradients, curvatures, ridge):
    """Along a new rule's weight, with the base free to follow."""
    gradient = sum(own for own, covered in zip(centred(gradients, curvatures), cover, strict=True) if covered)
    curvature = sum(own for own, covered in zip(curvatures, cover, strict=True) if covered)
    return gradient, curvature * (1 - curvature / sum(curvatures)) + ridge


def gain(cover, gradients, curvatures, ridge, sign):
    gradient, curvature = gradient_and_curvature(cover, gradients, curvatures, ridge)
    return max(sign * gradient, 0) ** 2 / curvature


def boosting_steps(cover, gradients, curvatures, ridge, rate):
    """What each row's total gains from a rule."""
    gradient, curvature = gradient_and_curvature(cover, gradients, curvatures, ridge)
    weight, base = rate * gradient / curvature, max(-1, min(1, sum(gradients) / sum(curvatures)))
    share = sum(own for own, covered in zip(curvatures, cover, strict=True) if covered) / sum(curvatures)
    return [base + weight * (covered - share) for covered in cover]


def merged(rows, targets, weights):
    """The mean target and the total weight of each distinct row."""
    groups = {}
    for row, target, weight in zip(rows, targets, weights, strict=True):
        groups.setdefault(tuple(row), []).append((target, weight))
    totals = {row: sum(weight for _, weight in own) for row, own in groups.items()}
    return {row: (sum(t * w for t, w in own) / totals[row], totals[row]) for row, own in groups.items()}


def probability(total):
    return 1 / (1 + math.exp(-total))


def logistic_deviance(target, weight, total):
    return 2 * weight * (math.log1p(math.exp(total)) - target * total)


def pair_sums(codes, pair, moments):
    """By the two codes of a pair of axes, the sums of the rows' two moments."""
    sums = {}
    for row, (first, second) in enumerate(moments):
        cell = codes[pair[0]][row], codes[pair[1]][row]
        before = sums.get(cell, (0, 0))
        sums[cell] = before[0] + first, before[1] + second
    return sums


def box_chi_square(sums, first, second):
    """Of the cells between the starts and stops of these two ranges."""
    inside = [own for (a, b), own in sums.items() if first[0] <= a < first[1] and second[0] <= b < second[1]]
    return sum(own[0] for own in inside) ** 2 / (sum(own[1] for own in inside) + 1)


def logistic_regression(design, y):
    """With no penalty, by Newton's method. Gives the weights, the intercept first, and each row's probability."""
    design = np.column_stack([np.ones(len(y)), design])
    weights = np.zeros(design.shape[1])
    for _ in range(25):
        chances = 1 / (1 + np.exp(-design @ weights))
        curvature = (design.T * (chances * (1 - chances))) @ design
        weights += np.linalg.lstsq(curvature, design.T @ (np.asarray(y) - chances))[0]
    return weights, 1 / (1 + np.exp(-design @ weights))
