"""Small charts as paths and labels, which `templates/parts.html` writes as SVG. They cost next to no time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from roughcut._core.arrays import Array

_TOP, _RIGHT, _TICK_ROOM, _TITLE_ROOM, _LETTER = 10, 22, 22, 18, 6.6
_LARGE = ((1e9, "bn"), (1e6, "M"), (1e3, "k"))
# The classes of the style sheet that colour a line.
BLUE, ORANGE, GREY = "c0", "c1", "grey"
N_COLOURS = 8

Numbers = Sequence[float] | Array


def round_points(low: float, high: float, most: int = 5) -> list[float]:
    """Round numbers at even steps from `low` to `high`."""
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= most)
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [float(f"{count * step:.14g}") for count in counts]


def short_number(number: float) -> str:
    in_full = f"{number:,.12g}" if abs(number) >= 10_000 else f"{number + 0.0:.12g}"
    size, ending = next((pair for pair in _LARGE if abs(number) >= pair[0]), (1, ""))
    return min(in_full, f"{number / size:.12g}{ending}", key=len) if 10_000 <= abs(number) < 1e12 else in_full


def short_percent(share: float) -> str:
    return f"{100 * share:.6g}%"


@dataclass(frozen=True)
class Axis:
    """`ticks` pairs values with their labels."""

    low: float
    high: float
    ticks: list[tuple[float, str]]
    title: str = ""

    @classmethod
    def over(
        cls, values: Numbers, title: str = "", text: Callable[[float], str] = short_number, pad: float = 0
    ) -> Self:
        """One that takes in the values, and the share `pad` of their range beyond each end but 0."""
        finite = np.asarray(values)[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
        if high - low <= 1e-12 * abs(high):
            high = low + (abs(low) / 10 or 1.0)
        low, high = low - pad * (high - low) * (low != 0), high + pad * (high - low)
        points = round_points(low, high)
        if max(len(text(point)) for point in points) > 6:
            points = round_points(low, high, 3)
        return cls(low, high, [(point, text(point)) for point in points], title)

    def share(self, value: float) -> float:
        """How far along the axis a value lies."""
        return min(max((value - self.low) / (self.high - self.low), 0.0), 1.0)


@dataclass(frozen=True)
class Mark:
    """`style` names classes of the style sheet."""

    path: str
    style: str


@dataclass
class Chart:
    """`description` is read out in place of the picture. The `legend` pairs colours with what they stand for."""

    x: Axis
    y: Axis
    description: str
    width: int = 390
    height: int = 275
    marks: list[Mark] = field(default_factory=list)
    legend: list[tuple[str, str]] = field(default_factory=list)

    @property
    def left(self) -> float:
        longest = max((len(label) for _, label in self.y.ticks), default=0)
        return round(10 + _LETTER * max(longest, 3) + _TITLE_ROOM * bool(self.y.title), 1)

    @property
    def right(self) -> float:
        return self.width - _RIGHT

    @property
    def top(self) -> float:
        return _TOP

    @property
    def bottom(self) -> float:
        return self.height - _TICK_ROOM - _TITLE_ROOM * bool(self.x.title)

    def across(self, value: float) -> float:
        return round(self.left + self.x.share(value) * (self.right - self.left), 1)

    def up(self, value: float) -> float:
        return round(self.bottom - self.y.share(value) * (self.bottom - self.top), 1)

    def path(self, xs: Numbers, ys: Numbers) -> str:
        return "M" + "L".join(self._points(xs, ys))

    def line(self, xs: Numbers, ys: Numbers, colour: str = BLUE) -> None:
        self.marks.append(Mark(self.path(xs, ys), f"line {colour}"))

    def guide(self, xs: Numbers, ys: Numbers) -> None:
        self.marks.append(Mark(self.path(xs, ys), "guide"))

    def band(self, xs: Array, lows: Array, highs: Array, colour: str) -> None:
        self.marks.append(Mark(self.path([*xs, *xs[::-1]], [*lows, *highs[::-1]]) + "Z", f"band {colour}"))

    def dots(self, xs: Numbers, ys: Numbers, colour: str = BLUE) -> None:
        self.marks.append(Mark("".join(f"M{point}h0" for point in self._points(xs, ys)), f"dots {colour}"))

    def whiskers(self, xs: Numbers, lows: Numbers, highs: Numbers) -> None:
        paths = (self.path([x, x], ends) for x, *ends in zip(xs, lows, highs, strict=True) if np.isfinite(ends).all())
        self.marks.append(Mark("".join(paths), f"whiskers {BLUE}"))

    def rug(self, xs: Numbers) -> None:
        inside = (x for x in xs if self.x.low <= x <= self.x.high)
        self.marks.append(Mark("".join(f"M{self.across(x)} {self.bottom}v-6" for x in inside), "rug"))

    def _points(self, xs: Numbers, ys: Numbers) -> list[str]:
        left, bottom = self.left, self.bottom
        width, height = self.right - left, bottom - self.top
        pairs = ((x, y) for x, y in zip(xs, ys, strict=True) if math.isfinite(x) and math.isfinite(y))
        return [f"{left + self.x.share(x) * width:.1f} {bottom - self.y.share(y) * height:.1f}" for x, y in pairs]
