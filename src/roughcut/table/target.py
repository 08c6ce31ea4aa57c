"""What is to be predicted. A target reads `y`, stratifies the folds, and summarises the rows that a rule covers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.statistics import wilson_interval
from roughcut.table.attribute import Label, label_text
from roughcut.table.labels import class_position, read_labels

# Up to this many classes, a pass over packed bits for each is faster than sorting the rows.
_CLASSES_BY_BITS = 24
# To a lender, "bad" is the yes: the outcome to find, also where it is the commoner.
_AFFIRMATIVE = {"1", "true", "yes", "y", "positive", "pos", "+", "bad"}


class Summary(Protocol):
    """What is kept of the training rows that a rule covers."""

    @property
    def about(self) -> int:
        """The output that the rule is about: the position of a class, or 0."""

    @property
    def n_outputs(self) -> int:
        """How many numbers a prediction has: one for each class, or just one."""

    @property
    def support(self) -> float:
        """The weight of the rows."""

    @property
    def tally(self) -> tuple[float, ...]:
        """Its sums, as `Target.tally` gives them."""

    def is_of(self, target: "Target") -> bool: ...


class Target(ABC):
    """A kind of outcome. `name` is that of its column, if it had one. See `measured` for all but classes."""

    name: str | None
    # Its name in JSON.
    task: ClassVar[str]
    # For messages: what it is, and what a row lacks if its outcome is not known.
    kind: ClassVar[str]
    unknown: ClassVar[str]

    @abstractmethod
    def read(self, y: Any, n_rows: int) -> tuple[Self, Array]:
        """The target of this kind that these values are of, and the values as it holds them."""

    @abstractmethod
    def known(self, y: Array) -> Array:
        """Whether each row has an outcome."""

    @property
    @abstractmethod
    def n_outputs(self) -> int:
        """How many numbers a prediction has."""

    @property
    @abstractmethod
    def n_strata(self) -> int: ...

    @abstractmethod
    def strata(self, y: Array) -> Array:
        """A small whole number for each row. Every fold gets about the same share of each."""

    @abstractmethod
    def codes(self, y: Array) -> Array:
        """A whole number for each row, which rows share if they have the same outcome."""

    @abstractmethod
    def tally(self, covered: Array, y: Array, weights: Array) -> Array:
        """Sums over the rows that each rule (first axis) has `covered`. Those of parts of a table add up."""

    @abstractmethod
    def summary(self, tally: Iterable[float], about: int = 0) -> Summary: ...

    def stratified(self, y: Array, frequencies: Array) -> Self:
        """With strata that suit these values."""
        return self

    def check_learnable(self, y: Array) -> None:  # noqa: B027
        """Refuse outcomes from which nothing could be learned."""

    @property
    def classes(self) -> "Classes":
        """The target itself, for all that works only with classes."""
        if not isinstance(self, Classes):
            raise RoughcutError(f"This needs classes, but the target is {self.kind}.")
        return self


@dataclass(frozen=True)
class ClassCounts:
    """The weight of each class among a rule's training rows, and the position of the class that it is `about`.

    A rule with a `limit`, "at least" or "at most", is also right about the classes `beyond` that one. Its limit is on
    how good the class is. If the target `is_cost`, the best class is the lowest.
    """

    labels: tuple[Label, ...]
    counts: tuple[float, ...]
    about: int
    limit: str = ""
    beyond: tuple[int, ...] = ()
    is_cost: bool = False

    def __post_init__(self) -> None:
        if len(self.counts) != len(self.labels) or not 0 <= self.about < len(self.labels) or min(self.counts) < 0:
            raise RoughcutError("A rule needs a count for each class, and must be about one of them.")

    @property
    def tally(self) -> tuple[float, ...]:
        return self.counts

    @property
    def n_outputs(self) -> int:
        return len(self.counts)

    def is_of(self, target: Target) -> bool:
        return isinstance(target, Classes) and self.labels == target.labels

    @property
    def label(self) -> Label:
        return self.labels[self.about]

    @property
    def support(self) -> float:
        total = math.fsum(self.counts)
        return int(total) if total.is_integer() else total

    @property
    def concluded(self) -> tuple[int, ...]:
        """The classes about which the rule is right."""
        return self.about, *self.beyond

    @property
    def strength(self) -> float:
        return weight_of(self.concluded, self.counts)

    @property
    def plausibility(self) -> float:
        return self.strength / self.support if self.support else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.plausibility, self.support)

    @property
    def certain(self) -> bool:
        return self.strength > 0 and all(at in self.concluded for at, own in enumerate(self.counts) if own)


@dataclass(frozen=True)
class Classes(Target):
    """Classes, of which each row has one. A row's value is the position of its class in `labels`, or -1 for none.

    If they came with an order, `ranked` has the labels from the lowest to the highest.
    """

    labels: tuple[Label, ...] = ()
    name: str | None = None
    ranked: tuple[Label, ...] = field(default=(), compare=False)
    task = "classes"
    kind = "a class"
    unknown = "a class"

    def __post_init__(self) -> None:
        if len(set(map(label_text, self.labels))) < len(self.labels):
            raise RoughcutError("Two classes share a label.")

    def read(self, y: Any, n_rows: int) -> tuple[Self, Array]:
        y = as_column(y)
        codes, labels = read_labels(y, n_rows)
        ranked: tuple[Label, ...] = ()
        if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype) and y.dtype.ordered:
            in_order = pd.unique(codes[np.argsort(pd.Categorical(y).codes, kind="stable")])
            ranked = tuple(labels[code] for code in in_order if code >= 0)
        return type(self)(labels, name_of(y), ranked), codes

    def known(self, y: Array) -> Array:
        return y >= 0

    @property
    def n_outputs(self) -> int:
        return len(self.labels)

    @property
    def n_strata(self) -> int:
        return len(self.labels)

    @property
    def order(self) -> tuple[int, ...] | None:
        """The positions of the classes from the lowest to the highest, if there are three or more with an order."""
        order = tuple(self.labels.index(label) for label in self.ranked if label in self.labels)
        return order if len(order) == len(self.labels) > 2 else None

    @property
    def highest(self) -> int:
        """The position of the highest class, if they have an order."""
        return next(self.labels.index(label) for label in reversed(self.ranked) if label in self.labels)

    def strata(self, y: Array) -> Array:
        return y

    def codes(self, y: Array) -> Array:
        return y

    def tally(self, covered: Array, y: Array, weights: Array) -> Array:
        """The weight of each class."""
        if len(self.labels) <= _CLASSES_BY_BITS and ((counts := weights == 1).all() or not weights[~counts].any()):
            covers = _as_words(covered) & _as_words(counts)
            by_class = (np.bitwise_count(covers & _as_words(y == label)).sum(axis=1) for label in range(self.n_outputs))
            return np.stack(list(by_class), axis=1)
        # With the rows sorted by class, each class is one run to add up.
        order = np.argsort(y.astype(np.uint16), kind="stable")
        starts = np.cumsum(np.bincount(y, minlength=len(self.labels)))[:-1]
        covered = covered.take(order, axis=1)
        if (weights == 1).all():
            return np.stack([run.sum(axis=1, dtype=np.uint32) for run in np.split(covered, starts, axis=1)], axis=1)
        return np.stack([run.sum(axis=1) for run in np.split(covered * weights[order], starts, axis=1)], axis=1)

    def summary(self, tally: Iterable[float], about: int = 0) -> ClassCounts:
        return ClassCounts(self.labels, tuple(map(float, tally)), int(about))

    def position(self, label: object) -> int:
        """Where a class stands, given as any value with its text."""
        return class_position(self.labels, label)

    def opposite(self, position: int) -> int | None:
        """The only other class, if there are just two. One probability then says all."""
        return 1 - position if len(self.labels) == 2 else None

    def outputs(self, positive: int | None) -> list[int]:
        """The classes that need scores of their own: of two only the positive one, and otherwise all."""
        if positive is not None and self.opposite(positive) is not None:
            return [positive]
        return list(range(len(self.labels)))

    def positive(self, stated: object, counts: Array) -> int | None:
        """The class to find: the stated one or, of two, the one spelled like a yes, else the rarer, else the last."""
        if stated is not None:
            return self.position(stated)
        if len(self.labels) != 2:
            return None
        affirmative = [at for at, label in enumerate(self.labels) if label_text(label).lower() in _AFFIRMATIVE]
        if len(affirmative) == 1 and self.labels != (1, 2):
            return affirmative[0]
        return int(counts[1] <= counts[0])


def weight_of(classes: Iterable[int], tally: Any) -> float:
    return math.fsum(tally[index] for index in classes)


def _as_words(flags: Array) -> Array:
    """The last axis as bits, 64 to a word."""
    packed = np.packbits(flags, axis=-1)
    words = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8)), dtype=np.uint64)
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


def as_column(y: Any) -> Any:
    """The column of a frame that has just one, with its type and name. Anything else is left as it is."""
    return y.iloc[:, 0] if isinstance(y, pd.DataFrame) and y.shape[1] == 1 else y


def name_of(column: Any) -> str | None:
    name = getattr(column, "name", None)
    return name if isinstance(name, str) and name else None
