"""Intervals for shares."""

import math

_Z = 1.959963984540054


def wilson_interval(share: float, n: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share seen in n rows."""
    centre = (n * share + _Z**2 / 2) / (n + _Z**2)
    half = _Z * math.sqrt(max(0.0, n * share * (1 - share)) + _Z**2 / 4) / (n + _Z**2)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))
