"""The population stability index (PSI), and how high chance alone can make it."""

import numpy as np
from scipy.special import chdtri

from roughcut._core.arrays import Array

# The usual reading in credit scoring: under 0.1 is stable, and over 0.25 calls for action.
STABLE_BELOW, USUAL_LIMIT = 0.1, 0.25
# The share of runs on unchanged rows in which chance may lift some index past its allowance.
FALSE_ALARMS = 0.002
_ROWS_IN_AN_EMPTY_BIN = 0.5


def psi_terms(then: Array, now: Array, n_then: float, n_now: float) -> Array:
    """Each bin's part of the index, `(now - then) * ln(now / then)`, from its shares of so many rows.

    An empty bin counts as half a row, so that the index is finite. It never counts as more than the other side's
    share: a bin in which under half a row was due says nothing by being empty.
    """
    old = np.where(then > 0, then, np.minimum(_ROWS_IN_AN_EMPTY_BIN / n_then, now))
    new = np.where(now > 0, now, np.minimum(_ROWS_IN_AN_EMPTY_BIN / n_now, then))
    return np.asarray((new - old) * np.log(np.divide(new, old, out=np.ones(len(old)), where=old > 0)))


def chance_level(n_bins: int, n_then: float, n_now: float, n_indices: int) -> float:
    """The index that two samples of one population hardly ever pass, when so many indices are looked at together.

    It is then about `1 / n_then + 1 / n_now` times chi-squared, with one degree of freedom less than there are bins.
    """
    return float(chdtri(max(n_bins - 1, 1), FALSE_ALARMS / max(n_indices, 1)) * (1 / n_then + 1 / n_now))
