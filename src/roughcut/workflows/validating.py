"""How `fit` gets its rules and their honest score: by folds, or on one held-out part of a long table."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.base import clone

from roughcut._core.errors import note
from roughcut._core.text import counted
from roughcut.evaluation import Validated, evaluate, score_by_size
from roughcut.evaluation.one_part import OnePart
from roughcut.formats.parts.named import Training
from roughcut.learners.base import RuleLearner
from roughcut.learners.long_tables.long_table import LongTable
from roughcut.workflows.labelled import Labelled


@dataclass(frozen=True)
class ByFolds:
    """`settings` are arguments of `evaluate`."""

    rows: Labelled
    settings: dict[str, Any]

    def fit(self, learner: Any) -> None:
        rows, counted_over = self.rows, {} if self.rows.exposure is None else {"exposure": self.rows.exposure}
        learner.fit(rows.X, rows.outcomes, rows.sample_weight, rows.groups, **counted_over)

    def evaluate(self, learner: RuleLearner) -> Validated:
        rows = self.rows
        return evaluate(_for_folds(learner), rows.X, rows.outcomes, by=rows.by, **self._arguments(self.shown_rows))

    def by_size(self, learner: RuleLearner) -> pd.DataFrame:
        rows = self.shown_rows
        return score_by_size(_for_folds(learner), rows.X, rows.y, **self._arguments(rows))

    @property
    def tested_rows(self) -> pd.DataFrame:
        """Those in which the evaluation has its `positions`."""
        return self.rows.X

    @property
    def shown_rows(self) -> Training:
        """Those that the page draws."""
        rows = self.rows
        return Training(rows.X, rows.outcomes, rows.sample_weight, rows.groups, rows.exposure)

    def _arguments(self, rows: Training) -> dict[str, Any]:
        counted_over = {} if rows.exposure is None else {"exposure": rows.exposure}
        return {"groups": rows.groups, "sample_weight": rows.sample_weight, **counted_over, **self.settings}


@dataclass(frozen=True)
class ByOnePart(ByFolds):
    """The `rows` are those drawn from the `long` table. Without a `part`, there is no score."""

    long: LongTable
    part: OnePart | None

    def fit(self, learner: Any) -> None:
        if self.part:
            self.part.deliver(learner)
        else:
            learner.fit(self.long, None)

    def evaluate(self, learner: RuleLearner) -> Validated:
        part = self._part
        return part.evaluate(learner if part.is_all else _for_folds(learner).fit(part.rest, None))

    def by_size(self, learner: RuleLearner) -> pd.DataFrame:
        drawn = self.long.even_rows()
        note(f"The scores by size are cross-validated on a sample of {counted(len(drawn), 'row')}.")
        rows, time = self.long.take(drawn), self.rows.time
        times = False if time is None else time.iloc[drawn].reset_index(drop=True)
        arguments: dict[str, Any] = {**self._arguments(rows), "time": times}
        return score_by_size(_for_folds(learner), rows.X, rows.y, **arguments)

    @property
    def tested_rows(self) -> pd.DataFrame:
        return self._part.rows.X

    @property
    def shown_rows(self) -> Training:
        return self.long.weighted_pilot()

    @property
    def _part(self) -> OnePart:
        return self.part or OnePart.of(self.long)


def validation_of(rows: Labelled, settings: dict[str, Any], is_scored: bool, learner: Any) -> ByFolds:
    if rows.long is None:
        return ByFolds(rows, settings)
    return ByOnePart(rows, settings, rows.long, OnePart.of(rows.long, learner) if is_scored else None)


def _for_folds(learner: RuleLearner) -> Any:
    """An unfitted copy that decides at the fitted threshold, and leaves the cores to the folds."""
    changes = {"threshold": learner.rules_.threshold, "n_jobs": 1, "intervals": False}
    return clone(learner).set_params(**{name: own for name, own in changes.items() if name in learner.get_params()})
