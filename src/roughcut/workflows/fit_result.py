"""What `fit` found."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from roughcut._core.html import html_block, html_paragraph
from roughcut._core.text import counted, printable
from roughcut.evaluation import Validated
from roughcut.evaluation.measures import measure_of
from roughcut.evaluation.recurrence import recurrence_texts
from roughcut.learners.base import RuleLearner
from roughcut.report.terminal import importance_text, rules_text, sizes_text, summary
from roughcut.rules import RuleSet
from roughcut.rules.text.tables import to_html


@dataclass(frozen=True, repr=False, eq=False)
class FitResult:
    """The rules that `fit` learned, and how well they predict. `print` shows what `roughcut fit` does.

    Parameters
    ----------
    rules : RuleSet
        The model, which holds its cross-validated score too. It predicts, explains, saves and exports.
    learner : estimator
        The fitted learner, with whatever its method records.
    evaluation : Evaluation, RegressionEvaluation, SurvivalEvaluation or None
        The cross-validation, unless `folds` was 0.
    test : Evaluation, RegressionEvaluation, SurvivalEvaluation or None
        The score on the `test` table, if there was one.
    sizes : DataFrame or None
        The score at each number of rules, if `sizes` asked for it.
    recurrence : list of int or None
        For each rule, up to the first 500, how many folds of the cross-validation learned nearly the same one.
    source : str
        The name of the table.
    words : bool
        Whether its text calls intervals low, medium and high.
    why : str, default=""
        Why the target was taken for classes or for a number, if that was a guess.
    """

    rules: RuleSet
    learner: RuleLearner
    evaluation: Any  # Its class depends on the kind of target.
    test: Any
    sizes: pd.DataFrame | None
    recurrence: list[int] | None
    source: str
    words: bool
    why: str = ""

    @property
    def headline(self) -> Validated | None:
        """The cross-validation or, without that, the score on the test table."""
        return self.evaluation or self.test

    def __str__(self) -> str:
        recurrence = recurrence_texts(self.recurrence, self.evaluation)
        parts = [
            self._summary(),
            rules_text(self.rules, self.words, recurrence=recurrence),
            importance_text(self.rules),
        ]
        parts += [str(score) for score in self._scores()]
        if self.sizes is not None:
            parts.append(sizes_text(self.sizes))
        return "\n\n".join(filter(None, parts))

    def __repr__(self) -> str:
        name, value = measure_of(self.rules.target).name, self.headline.score if self.headline else math.nan
        score = f"no {name}" if math.isnan(value) else f"{name} {value:.3f}"
        return f"<FitResult: {self.rules.method}, {counted(len(self.rules), 'rule')}, {score}>"

    def _repr_html_(self) -> str:
        summary_lines = map(html_paragraph, self._summary().splitlines())
        scores = [own._repr_html_() for own in self._scores()]
        sizes = "" if self.sizes is None else self.sizes.round(3).to_html(index=False)
        return html_block(*summary_lines, to_html(self.rules, self.words), *scores, sizes)

    def to_dict(self) -> dict[str, Any]:
        """Give the figures and the rules as plain values.

        Returns
        -------
        dict
            What `roughcut fit --json` prints. The score at the top is that of `headline`.
        """
        measure = measure_of(self.rules.target)
        figures: dict[str, Any] = {
            "method": self.rules.method,
            "target": self.rules.target.name,
            "task": self.rules.target.task,
            "n_rows": self.learner.n_samples_fit_,
            "n_rules": len(self.rules),
            "n_conditions": self.rules.n_conditions,
        }
        figures |= self.headline.to_dict() if self.headline else dict.fromkeys((measure.key, *measure.companions[:1]))
        if self.test:
            figures["test"] = self.test.to_dict()
        figures["threshold"] = self.rules.threshold
        figures["importances"] = self.rules.importances().to_dict()
        figures["rules"] = self.rules.to_frame(words=self.words).to_dict("records")
        for rule, count in zip(figures["rules"], self.recurrence or (), strict=False):
            rule["recurrence"] = count
        if self.sizes is not None:
            figures["sizes"] = self.sizes.to_dict("records")
        return figures

    def _summary(self) -> str:
        return "\n".join(
            filter(None, [summary(self.source, self.rules, self.learner.n_samples_fit_), printable(self.why)])
        )

    def _scores(self) -> list[Validated]:
        return [score for score in (self.evaluation, self.test) if score]
