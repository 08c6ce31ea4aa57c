"""What the weights of a table's rows mean. It is settled here, once, for every learner and every score."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice
from roughcut.table.labels import check_length

# A count says how many cases a row stands for. A survey weight says how much its one case matters.
WeightKind: TypeAlias = Literal["counts", "survey"]

# A table of counts nearly always has a small cell, and survey weights that sum to a population have none.
_SMALL_COUNT = 100


@dataclass(frozen=True)
class WeightColumn:
    """The column that held the weights of a model's training rows."""

    name: str
    kind: WeightKind


def read_weights(sample_weight: Any, n_rows: int, needed: Array | None = None) -> Array:
    """A weight for each row, or 0 where none is `needed`. Without any, a view of ones that takes no memory."""
    if sample_weight is None:
        return np.broadcast_to(1.0, n_rows)
    try:
        weights = np.asarray(sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise RoughcutError(f"Weights must be numbers: {error}.") from error
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.ndim != 1:
        raise RoughcutError(f"Give one weight per row, not an array of shape {weights.shape}.")
    check_length("sample_weight", len(weights), n_rows)
    if needed is not None and not needed.all():
        weights = np.where(needed, weights, 0.0)
    bad = ~np.isfinite(weights) | (weights < 0)
    if bad.any():
        row = int(bad.argmax())
        raise RoughcutError(f"Weights must be finite and not negative, but row {row + 1} has {weights[row]}.")
    if not weights.any():
        raise RoughcutError("Every weight is zero. At least one row needs a weight above zero.")
    return weights


def stated_kind(weight_kind: Any, sample_weight: Any) -> WeightKind | None:
    """What the caller says that the weights are: as an argument, or in a series' `attrs["weight_kind"]`."""
    stated = getattr(sample_weight, "attrs", {}).get("weight_kind") if weight_kind is None else weight_kind
    check_choice("weight_kind", stated, (None, "counts", "survey"))
    return stated


def kind_of_weights(weights: Array, stated: WeightKind | None, if_open: WeightKind | None = None) -> WeightKind:
    """Unless stated, fractions are survey weights and whole numbers are counts. All `weights` are above zero.

    Large whole numbers that vary could be either. They are refused, unless `if_open` says what to take them for.
    """
    fractions = weights[weights != np.round(weights)]
    if stated == "counts" and len(fractions):
        raise RoughcutError(
            f"Counts are whole numbers, but one weight is {fractions[0]:g}. Round them, or call them survey weights."
        )
    if stated is not None:
        return stated
    if len(fractions):
        return "survey"
    if weights.min() <= _SMALL_COUNT or weights.min() == weights.max():
        return "counts"
    if if_open is None:
        raise RoughcutError(
            f"The weights are whole numbers from {weights.min():,.0f} to {weights.max():,.0f}, which could be counts "
            "of cases or survey weights. Say which with --weight-kind counts or --weight-kind survey "
            "(in Python, weight_kind=)."
        )
    return if_open


def with_mean_one(weights: Array) -> Array:
    """Survey weights as proportions. Rounded, so that their original scale leaves no trace in a model."""
    scaled = weights / weights.max()
    return np.maximum(np.round(scaled / scaled.mean(), 12), 1e-12)


def effective_size(weights: Array) -> float:
    """How many rows of equal weight would be as precise as these independent rows (Kish)."""
    return float(weights.sum() ** 2 / (weights**2).sum())
