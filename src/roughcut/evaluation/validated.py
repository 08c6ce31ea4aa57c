"""What the evaluations of every kind of target share: how the model was validated, and one headline score."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.evaluation.evaluation_text import score_row
from roughcut.evaluation.fold_plan import AT_RANDOM
from roughcut.evaluation.interval import Estimate, Tested
from roughcut.evaluation.measures import Measure
from roughcut.evaluation.sections import Section, as_html, as_text
from roughcut.evaluation.segment_figures import Evidence, Figures, Shown, segment_frame, segment_sections
from roughcut.evaluation.segments import Segments
from roughcut.rules import RuleSet
from roughcut.table import Column
from roughcut.table.schema import FEWEST_ROWS


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Validated(ABC):
    """`Evaluation` describes the fields."""

    weights: Array
    folds: Array
    groups: Array | None = None
    weight_kind: str = "counts"
    design: str = ""
    validation: str = ""
    reasons: tuple[str, ...] = ()
    later: Self | None = None
    n_rules: float | None = None
    n_conditions: float | None = None
    coverage: float | None = None
    seconds: float | None = None
    fold_rules: tuple[RuleSet, ...] = ()
    positions: Array | None = None
    segments: Segments | None = None
    heaviness: Array | None = None
    people: Array | None = None

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        validation = f", {self.validation} validation" if self.validation else ""
        return f"<{type(self).__name__}: {self._brief()}{validation}>"

    def _repr_html_(self) -> str:
        return as_html(self._sections(details=True))

    @property
    @abstractmethod
    def measure(self) -> Measure:
        """What the headline `score` is: its `key`, such as "auc" or "r2", and its `name`."""

    @property
    def score(self) -> float:
        """The headline figure. Higher is better."""
        return self._estimate.mean

    @property
    def score_se(self) -> float:
        """Its standard error, with whole groups as the units if there are groups."""
        return self._estimate.standard_error

    @property
    def score_interval(self) -> tuple[float, float]:
        """A 95% interval for the model's score on new rows."""
        return self._estimate.interval

    @property
    def fold_scores(self) -> list[float]:
        """The score in each fold."""
        return self._estimate.by_fold

    @cached_property
    def by_group(self) -> pd.DataFrame | None:
        """With `by=`, a line of figures for each group. The `_low` and `_high` columns are 95% intervals."""
        if self.segments is None:
            return None
        evidence = Evidence(self.weights, self.groups, self._is_counted)
        figures = [
            {"rows": float(self._cases[rows].sum()), **self._segment_figures(rows, evidence.take(rows))}
            for rows in self.segments.members()
        ]
        return segment_frame(self.segments, figures)

    def headline(self) -> dict[str, float]:
        """Give the figures that a model file keeps.

        Returns
        -------
        dict of {str: float}
            The score and the ends of its interval, such as `auc`, `auc_low` and `auc_high`, and one more figure.
        """
        key, (low, high) = self.measure.key, self.score_interval
        others = {name: getattr(self, name) for name in self.measure.companions[:1]}
        return {key: self.score, f"{key}_low": low, f"{key}_high": high} | others

    def to_text(self, *, details: bool = True) -> str:
        """Give the figures in words, as ``print`` shows them.

        Parameters
        ----------
        details : bool, default=True
            If False, give only the main figures, those that were asked for, and any that are a warning.

        Returns
        -------
        str
            Small tables and sentences.
        """
        return as_text(self._sections(details))

    def to_dict(self) -> dict[str, Any]:
        """Give the figures as plain values.

        Returns
        -------
        dict
            Each figure by its name, with the design and its reasons. It holds nothing about single rows.
        """
        key = self.measure.key
        figures = {"design": self.design, key: self.score, f"{key}_se": self.score_se}
        figures |= {f"{key}_interval": self.score_interval, **self._figures()}
        figures |= {"validation": self.validation, "reasons": list(self.reasons)}
        if self.by_group is not None:
            groups = self.by_group.rename_axis("group").reset_index().to_dict("records")
            figures |= {"by": self.by_group.index.name, "by_group": groups}
        return figures | ({"later": self.later.to_dict()} if self.later else {})

    @property
    @abstractmethod
    def _estimate(self) -> Estimate: ...

    @property
    def _is_counted(self) -> bool:
        return self.weight_kind == "counts" or self.heaviness is not None

    @property
    def _is_refitted(self) -> bool:
        return self.validation != "as-is"

    @property
    def _tested(self) -> Tested:
        return Tested(
            weights=self.weights,
            folds=self.folds,
            groups=self.groups,
            counted=self._is_counted,
            refitted=self._is_refitted,
            heaviness=self.heaviness,
        )

    @cached_property
    def _cases(self) -> Array:
        """How many cases each tested row stands for. A survey's weights add none, nor does testing a row again."""
        if self._is_counted:
            return self.weights
        return np.ones(len(self.weights)) if self.positions is None else 1 / np.bincount(self.positions)[self.positions]

    @property
    def _people(self) -> Array:
        """As `_cases`, but the copies of one case share it among them."""
        return self._cases if self.people is None else self.people

    @property
    def _n_people(self) -> float:
        return round(float(self._people.sum()), 6)

    @property
    def _is_handful(self) -> bool:
        """Whether the cases are so few that any figure of them tells of each one."""
        return self._n_people < FEWEST_ROWS

    @property
    def _size_heading(self) -> str:
        """For a column of sums of weights, which are not always the rows that `by_group` counts."""
        return "rows" if np.allclose(self.weights, self._cases) else "weighted rows"

    @property
    def _shareable(self) -> Self:
        """The evaluation whose figures a model file or a page may hold."""
        return self

    def _split_by(self, column: Column | None) -> Self:
        """With figures for each group in this column, which has a value for each row of the caller's table."""
        if column is None or self.positions is None:
            return self
        return replace(self, segments=Segments.of(column.take(self.positions), self._people))

    @abstractmethod
    def _segment_figures(self, rows: Array, evidence: Evidence) -> Figures:
        """Those of one segment's rows."""

    @abstractmethod
    def _segment_layout(self) -> tuple[list[list[Shown]], list[str]]:
        """The columns of each table of segments, and what they mean."""

    @abstractmethod
    def _figures(self) -> dict[str, Any]:
        """Those beyond the score."""

    @abstractmethod
    def _rows(self, details: bool) -> list[list[str]]:
        """The name, value and meaning of each of the main figures beyond the score."""

    def _score_rows(self, name: str) -> list[list[str]]:
        return [score_row(name, self._estimate, self.measure)]

    def _more_sections(self, details: bool) -> Iterator[Section]:
        return iter(())

    def _brief(self) -> str:
        low, high = self.score_interval
        score = f"{self.score:.3f} ({low:.3f} to {high:.3f})" if self.score == self.score else "not defined"
        return f"{self.measure.name} {score}"

    def _sections(self, details: bool) -> Iterator[Section]:
        scores = self._score_rows(self.measure.name)
        if self.later:
            scores += self.later._score_rows("on later rows")
        yield Section(title=f"{self.design}:", rows=[*scores, *self._rows(details)], left=(0, 2), headed=False)
        yield from self._more_sections(details)
        if self.segments is not None and self.by_group is not None:
            yield from segment_sections(self.segments, self.by_group, *self._segment_layout())
        reasons = [*self.reasons, *(self.later.reasons if self.later else ())]
        if reasons := [own for own in reasons if details or not own.startswith(AT_RANDOM)]:
            yield Section(remarks=reasons)
