"""A model's numbers as text, with all the digits that it takes to apply it by hand."""

from collections.abc import Sequence
from decimal import Decimal

from roughcut._core.text import exact
from roughcut.rules.grammar import value_text
from roughcut.table.target import Classes

_SHOWN_DECIMALS = 6


def with_equal_decimals(values: Sequence[float], sign: str = "", most: int = _SHOWN_DECIMALS) -> list[str]:
    """Numbers with the same count of decimals: all that they have, up to the `most`."""
    if any(0 < abs(value) < 1e-4 and value != round(value, most) for value in values):
        return [f"{value:{sign}.6g}" for value in values]
    decimals = max((-int(Decimal(exact(value)).as_tuple().exponent) for value in values), default=0)
    return [f"{value:{sign}.{min(max(decimals, 0), most)}f}" for value in values]


def by_class(target: Classes, values: Sequence[float]) -> str:
    pairs = zip(target.labels, with_equal_decimals(values), strict=True)
    return ", ".join(f"{value_text(label)}: {value}" for label, value in pairs)
