"""Taking each change back towards the old value while the goal still holds."""

import numpy as np

from roughcut._core.arrays import Array
from roughcut.rules.changes.goals import Goal
from roughcut.rules.changes.moves import Moves


def draw_back(moves: Moves, goal: Goal, settings: Array, cut_short: Array) -> None:
    """Improve the `settings` along slopes, and all those of the rows whose search was `cut_short`."""
    unsettled = np.arange(len(settings))
    while len(unsettled):
        before = settings[unsettled]
        for at, lever in enumerate(moves.levers):
            rows = unsettled[(settings[unsettled, at] >= 0) & (cut_short[unsettled] | lever.slopes)]
            if not len(rows):
                continue
            undone = settings[rows]
            undone[:, at] = -1
            needless = goal.is_reached(moves.model, moves.scored(rows, undone))
            settings[rows[needless], at] = -1
            if lever.rows.attribute.on_scale:
                _halve_the_way(moves, goal, settings, at, rows[~needless])
        unsettled = unsettled[(settings[unsettled] != before).any(axis=1)]


def _halve_the_way(moves: Moves, goal: Goal, settings: Array, at: int, rows: Array) -> None:
    """For the lever at this position."""
    lever = moves.levers[at]
    old = lever.rows.values[rows]
    rows = rows[np.isfinite(old) & ~np.isin(old, lever.rows.attribute.special)]
    tried, old, points = settings[rows], lever.rows.values[rows], lever.options.values
    enough = tried[:, at].copy()
    too_little = np.where(points[enough] > old, points.searchsorted(old, "right") - 1, points.searchsorted(old))
    while (is_open := np.abs(enough - too_little) > 1).any():
        tried[:, at] = middle = np.where(is_open, (enough + too_little) // 2, enough)
        works = goal.is_reached(moves.model, moves.scored(rows, tried))
        enough, too_little = np.where(works, middle, enough), np.where(works, too_little, middle)
    settings[rows, at] = enough
