"""The threshold slider: what each of its stops would decide on the scored rows, and the ROC curve that it moves on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roughcut._core.text import exact
from roughcut.evaluation import Evaluation
from roughcut.report.model_page.svg import Axis, Chart, short_percent
from roughcut.report.model_page.texts import as_typed
from roughcut.rules import RuleSet
from roughcut.rules.grammar import outcome_text
from roughcut.rules.model.decision import TIE
from roughcut.table.target import Classes

_CURVE_POINTS = 120


@dataclass(frozen=True)
class Slider:
    roc: Chart
    data: dict[str, Any]


def slider_of(model: RuleSet, result: Evaluation) -> Slider:
    """It starts at a stop of its own, with the decisions that were really made.

    The likeliest class is not the same as a threshold of 0.5, where probabilities tie or there are more classes.
    """
    own = 0.5 if result.threshold is None else result.threshold
    fine: Any = np.arange(1, 100) / 1000 if own < 0.1 else 1 - np.arange(1, 100) / 1000 if own > 0.9 else []
    grid = np.unique(np.round([*np.arange(101) / 100, *fine], 3))
    grid = grid if result.threshold is None else grid[grid != own]
    start = int(np.searchsorted(grid, own))
    titles = "Other rows that are flagged (1 - specificity)", "Sensitivity"
    across, up = (Axis.over([0, 1], title, short_percent) for title in titles)
    roc = Chart(across, up, "ROC curve, with a dot at the chosen threshold.")
    roc.guide([0, 1], [0, 1])

    def class_data(at: int) -> dict[str, Any]:
        label, is_own = result.classes[at], result.y == at
        level = np.searchsorted(grid - TIE, result.probabilities[:, at], side="right") - 1

        def flagged(weights: Any) -> list[Any]:
            at_each = np.cumsum(np.bincount(level, weights, len(grid))[::-1])[::-1]
            return np.insert(at_each, start, weights[result.predicted == at].sum()).round(6).tolist()

        opposite = Classes(result.classes).opposite(at)
        other = "another class" if opposite is None else outcome_text(model.target.name, result.classes[opposite])
        return {
            "position": model.classes.index(label) if label in model.classes else None,
            "name": as_typed(outcome_text(model.target.name, label)),
            "other": as_typed(other),
            "hits": flagged(result.weights * is_own),
            "others": flagged(result.weights * ~is_own),
            "nHits": round(float(result.weights[is_own].sum()), 6),
            "nOthers": round(float(result.weights[~is_own].sum()), 6),
            "curve": roc.path(*_curve(result, at)),
        }

    shown = np.unique(result.y).tolist() if result.positive is None else [result.classes.index(result.positive)]
    data = {
        "stops": [
            *map(exact, grid[:start]),
            None if result.threshold is None else exact(own),
            *map(exact, grid[start:]),
        ],
        "start": start,
        "classes": list(map(class_data, shown)),
        "box": {"left": roc.left, "right": roc.right, "top": roc.top, "bottom": roc.bottom},
    }
    return Slider(roc, data)


def _curve(result: Evaluation, at: int) -> tuple[Any, Any]:
    """Thinned to points at even distances along it."""
    roc = result.roc_of(result.classes[at])
    xs, ys = 1 - roc["specificity"].to_numpy(), roc["sensitivity"].to_numpy()
    after = np.searchsorted(xs + ys, np.linspace(0, 2, _CURVE_POINTS // 2))
    kept = np.unique(np.clip([*after, *(after - 1)], 0, len(xs) - 1))
    return xs[kept], ys[kept]
