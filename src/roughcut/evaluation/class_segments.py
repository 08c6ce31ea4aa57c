"""The figures of one segment's rows, where the target is classes."""

from functools import partial

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import percent
from roughcut.evaluation.interval import estimate_auc
from roughcut.evaluation.measures import text_of
from roughcut.evaluation.segment_figures import ROWS, Evidence, Figures, Ranged, Shown
from roughcut.rules.grammar import value_text
from roughcut.table import Label


def class_figures(
    probabilities: Array, predicted: Array, y: Array, positive: int | None, evidence: Evidence, refitted: bool
) -> Figures:
    """Without a `positive` class, calibration is that of whichever class was predicted."""
    # The folds are pooled, as a segment may have too few rows in each.
    tested = evidence.tested_in(np.zeros(len(y), dtype=np.intp), refitted)
    figures = {"errors": evidence.share(predicted != y), "auc": Ranged.of(estimate_auc(probabilities, y, tested))}
    watched = predicted if positive is None else np.full(len(y), positive)
    mean = evidence.mean(probabilities[np.arange(len(y)), watched])
    figures |= {"predicted": Ranged(*np.clip(mean, 0, 1)), "actual": evidence.share(y == watched)}
    if positive is None:
        return figures
    flags = predicted == positive
    return {
        "flagged": evidence.share(flags),
        "false_alarms": evidence.share(flags, among=y != positive),
        "misses": evidence.share(~flags, among=y == positive),
        **figures,
    }


def class_layout(positive: Label | None) -> tuple[list[list[Shown]], list[str]]:
    scores = [Shown("auc", "AUC", partial(text_of, "auc")), *_shares("predicted", "actual")]
    if positive is None:
        meaning = "Predicted is the mean probability of the class that was named, and actual how often it was right."
        return [[ROWS, *_shares("errors")], scores], [meaning]
    label = value_text(positive)
    return [[ROWS, *_shares("flagged", "false_alarms", "misses")], scores], [
        f"Misses are a share of the rows of class {label}, and false alarms a share of the others.",
        f"Predicted is the mean probability of class {label}, and actual its share of the rows.",
    ]


def _shares(*keys: str) -> list[Shown]:
    return [Shown(key, key.replace("_", " "), percent) for key in keys]
