"""All that is known of the model that a report is about."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from roughcut.evaluation import Validated
from roughcut.rules import Limits, RuleSet
from roughcut.table import Cases


@dataclass(frozen=True)
class Subject:
    """Only the `model` is sure to be there. `n_rows` counts its training rows without their weights."""

    model: RuleSet
    cases: Cases | None = None
    n_rows: int | None = None
    evaluation: Validated | None = None
    test: Validated | None = None
    recurrence: list[int] | None = None
    search: Any = None
    notes: Sequence[str] = ()
    ignored: Sequence[str] = ()
    source: str | None = None
    words: bool = False

    @property
    def scores(self) -> list[Validated]:
        """The evaluation and the test, as far as their scores are defined."""
        return [own for own in (self.evaluation, self.test) if own and not math.isnan(own.score)]

    @property
    def headline(self) -> Validated | None:
        return next(iter(self.scores), None)

    @property
    def has_probabilities(self) -> bool:
        """Limits name one class, so they have no threshold, and nothing to calibrate."""
        return not isinstance(self.model.combiner, Limits)
