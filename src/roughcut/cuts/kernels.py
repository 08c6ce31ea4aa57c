"""Compiled loops of the cut search. Each writes only to its last argument."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.kernel import inner_kernel, kernel

# A column's values are ranks below MISSING_RANK. Cut c sets the ranks above c apart, so the last cut isolates missing.
MISSING_RANK = 64
MISSING_CUT = MISSING_RANK - 1
NO_CUT = 255

_KEY_SPACE = 1 << 16


@inner_kernel
def _renumber(keys: Array, lookup: Array, seen: Array) -> int:
    """Replace keys by 0, 1, ... and return how many differ. `lookup` is all zero before and after."""
    count = 0
    for row in range(len(keys)):
        key = keys[row]
        if lookup[key] == 0:
            seen[count] = key
            count += 1
            lookup[key] = count
        keys[row] = lookup[key] - 1
    for index in range(count):
        lookup[seen[index]] = 0
    return count


@inner_kernel
def _add_parts(ranks: Array, first: int, second: int, third: int, stride: int, keys: Array) -> None:
    # Narrow types let one instruction compare many rows.
    a, b, c, step = np.uint8(first), np.uint8(second), np.uint8(third), np.uint32(stride)
    for row in range(len(keys)):
        rank = ranks[row]
        keys[row] += step * np.uint8(np.uint8(rank > a) + np.uint8(rank > b) + np.uint8(rank > c))


@inner_kernel
def _ranked_pairs(scores: Array, masses: Array, order: Array, count: int) -> float:
    """The weight of the (positive, negative) pairs in which the positive scores higher; a tie counts half."""
    for index in range(count):
        order[index] = index
    gap = 1
    while gap < count // 4:
        gap = 3 * gap + 1
    while gap:  # Shell's sort: it compiles in a fraction of the time of NumPy's.
        for index in range(gap, count):
            score, item, place = scores[index], order[index], index
            while place >= gap and scores[place - gap] > score:
                scores[place], order[place] = scores[place - gap], order[place - gap]
                place -= gap
            scores[place], order[place] = score, item
        gap //= 3
    pairs = below = 0.0
    for index in range(count):
        positive, negative = masses[order[index], 0], masses[order[index], 1]
        pairs += positive * (below + negative / 2)
        below += negative
    return pairs


@inner_kernel
def _mean_auc(counts: Array, totals: Array, by_fold: Array, n_folds: int, smoothing: float) -> float:
    """The AUC of the granules' plausibilities, over folds and over classes against the rest."""
    n_granules, n_classes = totals.shape[0], by_fold.shape[1] - 1
    scores, masses = np.empty(n_granules), np.empty((n_granules, 2))
    bits, order = scores.view(np.uint64), np.empty(n_granules, np.int32)
    size = 16
    while size < 2 * n_granules:
        size *= 2
    buckets = np.empty(size, np.int32)
    total, n_terms = 0.0, 0
    for fold in range(n_folds):
        for label in range(1 if n_classes == 2 else 0, n_classes):
            positives = by_fold[fold, label]
            negatives = by_fold[fold, n_classes] - positives
            if positives <= 0 or negatives <= 0:
                continue
            prior = (by_fold[-1, label] - positives) / (by_fold[-1, n_classes] - by_fold[fold, n_classes])
            for bucket in range(size):
                buckets[bucket] = -1
            count = np.int64(0)
            # Many granules share a score. Merging them by hashing leaves few to sort.
            for granule in range(n_granules):
                tested = counts[granule, fold, n_classes]
                if tested == 0:
                    continue
                hits = counts[granule, fold, label]
                trained = totals[granule, n_classes] - tested
                score = (totals[granule, label] - hits + smoothing * prior) / (trained + smoothing)
                scores[count] = score if trained > 0 else prior
                key = bits[count] >> np.uint64(21)
                bucket = np.int64(((key * np.uint64(40503)) >> np.uint64(16)) + (key >> np.uint64(24))) & (size - 1)
                while buckets[bucket] >= 0 and bits[buckets[bucket]] != bits[count]:
                    bucket = (bucket + 1) & (size - 1)
                if buckets[bucket] < 0:
                    buckets[bucket] = count
                    masses[count, 0] = masses[count, 1] = 0.0
                    count += 1
                masses[buckets[bucket], 0] += hits
                masses[buckets[bucket], 1] += tested - hits
            total += _ranked_pairs(scores, masses, order, count) / (positives * negatives)
            n_terms += 1
    return total / n_terms if n_terms else 0.5


@inner_kernel
def _mean_accuracy(counts: Array, totals: Array, by_fold: Array, n_folds: int) -> float:
    """The accuracy of each granule's commonest class, over folds. Ties go to the class that is commoner overall."""
    n_classes = by_fold.shape[1] - 1
    total = 0.0
    for fold in range(n_folds):
        right = 0.0
        for granule in range(len(totals)):
            best, most, commonest = 0, -1.0, -1.0
            for label in range(n_classes):
                votes = totals[granule, label] - counts[granule, fold, label]
                overall = by_fold[-1, label] - by_fold[fold, label]
                if votes > most or (votes == most and overall > commonest):
                    best, most, commonest = label, votes, overall
            right += counts[granule, fold, best]
        total += right / by_fold[fold, n_classes]
    return total / n_folds


@kernel
def score_cuts(
    population: Array,
    ranks: Array,
    base: Array,
    n_base: int,
    cells: Array,
    weights: Array,
    by_fold: Array,
    n_folds: int,
    smoothing: float,
    accuracy: bool,
    fitness: Array,
) -> None:
    """The cross-validated score of each member's granules.

    `population[member, attribute]` are rising cuts padded with NO_CUT, in a multiple of three slots. `ranks` is
    (attribute, row), and `base` gives each row's granule, of `n_base`, before any cut. `by_fold[fold, class]` is
    the weight of the rows, with a last row and column of totals; folds from `n_folds` on only train. `cells` is each
    row's flat position in `by_fold`.
    """
    n_rows, n_slots = len(base), population.shape[2]
    n_stored, width = by_fold.shape[0] - 1, by_fold.shape[1]
    keys, seen = np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32)
    lookup = np.zeros(max(_KEY_SPACE, n_rows * (n_slots + 1)), np.uint32)
    for member in range(len(population)):
        for row in range(n_rows):
            keys[row] = base[row]
        n_keys = n_base
        for attribute in range(len(ranks)):
            cuts = population[member, attribute]
            n_cuts = 0
            while n_cuts < n_slots and cuts[n_cuts] != NO_CUT:
                n_cuts += 1
            if n_keys * (n_cuts + 1) > len(lookup):
                n_keys = _renumber(keys, lookup, seen)
            for at in range(0, n_cuts, 3):
                _add_parts(ranks[attribute], cuts[at], cuts[at + 1], cuts[at + 2], n_keys, keys)
            n_keys *= n_cuts + 1
        if n_keys > n_rows // 4:
            n_keys = _renumber(keys, lookup, seen)
        flat, stride = np.zeros(n_keys * n_stored * width), np.uint32(n_stored * width)
        for row in range(n_rows):
            flat[keys[row] * stride + cells[row]] += weights[row]
        counts, totals = flat.reshape(n_keys, n_stored, width), np.zeros((n_keys, width))
        for granule in range(n_keys):
            for fold in range(n_stored):
                size = 0.0
                for label in range(width - 1):
                    size += counts[granule, fold, label]
                    totals[granule, label] += counts[granule, fold, label]
                counts[granule, fold, width - 1] = size
                totals[granule, width - 1] += size
        if accuracy:
            fitness[member] = _mean_accuracy(counts, totals, by_fold, n_folds)
        else:
            fitness[member] = _mean_auc(counts, totals, by_fold, n_folds, smoothing)


@kernel
def split_gains(
    ranks: Array, order: Array, ends: Array, y: Array, weights: Array, prior: Array, ridge: float, gains: Array
) -> None:
    """Add to `gains[attribute, cut]` how well the granules would set the classes apart if that cut split them all.

    `order` lists the rows granule by granule, and `ends` says where each granule stops. A part of weight n scores
    the squared distance of its class weights from n * prior, over n + ridge.
    """
    n_classes = len(prior)
    histogram, sizes = np.zeros((MISSING_RANK + 1, n_classes)), np.zeros(MISSING_RANK + 1)
    left, whole = np.empty(n_classes), np.empty(n_classes)
    start = 0
    for end in ends:
        size = 0.0
        for label in range(n_classes):
            whole[label] = 0.0
        for at in range(start, end):
            whole[y[order[at]]] += weights[order[at]]
            size += weights[order[at]]
        for attribute in range(len(ranks)):
            for at in range(start, end):
                row = order[at]
                histogram[ranks[attribute, row], y[row]] += weights[row]
                sizes[ranks[attribute, row]] += weights[row]
            below = score = 0.0
            for rank in range(MISSING_RANK + 1):
                if sizes[rank] > 0 or rank == 0:
                    below += sizes[rank]
                    sizes[rank] = low = high = 0.0
                    for label in range(n_classes):
                        left[label] = histogram[rank, label] + (left[label] if rank else 0.0)
                        histogram[rank, label] = 0.0
                        low += (left[label] - below * prior[label]) ** 2
                        high += (whole[label] - left[label] - (size - below) * prior[label]) ** 2
                    score = low / (below + ridge) + high / (size - below + ridge)
                gains[attribute, rank] += score
        start = end
