"""What `fit` found."""

import math
import textwrap
from dataclasses import dataclass
from typing import Any

import pandas as pd

from roughcut._core.html import html_block, html_paragraph
from roughcut._core.text import counted, printable
from roughcut.evaluation import Validated
from roughcut.evaluation.measures import measure_of
from roughcut.evaluation.recurrence import recurrence_texts
from roughcut.learners.base import RuleLearner
from roughcut.report.terminal import importance_text, line_width, rules_text, short_rules_text, sizes_text, summary
from roughcut.rules import RuleSet
from roughcut.rules.text.tables import to_html
from roughcut.rules.text.wording import wording_of

_NEXT = "Next: -o FILE saves the model, --report PAGE writes a page to share, and --details prints the rest."
_MORE = "Next: --details prints the rest."
_NOT_SCORED = "The rules were not scored, as there were no folds and no test table."
# The parameters by which a user can keep a learner from finding rules.
_LIMITS = ("max_rules", "max_conditions", "min_support", "min_strength", "min_plausibility", "monotone", "forbid")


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
    details : bool, default=False
        Whether `print` shows everything, and not only what fits on about one screen.
    wrote_files : bool, default=False
        Whether the model or a report was written. If not, its text ends by saying how to do that.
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
    details: bool = False
    wrote_files: bool = False

    @property
    def headline(self) -> Validated | None:
        """The cross-validation or, without that, the score on the test table."""
        return self.evaluation or self.test

    def __str__(self) -> str:
        return self.to_text(details=self.details)

    def __repr__(self) -> str:
        name, value = measure_of(self.rules.target).name, self.headline.score if self.headline else math.nan
        score = f"no {name}" if math.isnan(value) else f"{name} {value:.3f}"
        return f"<FitResult: {self.rules.method}, {counted(len(self.rules), 'rule')}, {score}>"

    def _repr_html_(self) -> str:
        summary_lines = map(html_paragraph, self._summary().splitlines())
        scores = [own._repr_html_() for own in self._scores()]
        sizes = "" if self.sizes is None else self.sizes.round(3).to_html(index=False)
        return html_block(
            *summary_lines, to_html(self.rules, self.words), html_paragraph(self._why_no_rules()), *scores, sizes
        )

    def to_text(self, *, details: bool = False) -> str:
        """Give what `roughcut fit` prints.

        Parameters
        ----------
        details : bool, default=False
            Also give every rule of a large model, the rules of a card, the survival curve and all the other figures.

        Returns
        -------
        str
            What was read, the rules, and how well they predict.
        """
        recurrence, importance = (
            recurrence_texts(self.recurrence, self.evaluation),
            importance_text(self.rules, details),
        )
        if details:
            parts = [rules_text(self.rules, self.words, None, recurrence), importance]
        else:
            parts = [f"{short_rules_text(self.rules, self.words, recurrence)}\n{importance}".rstrip()]
        parts.append(textwrap.fill(self._why_no_rules(), line_width()))
        parts += [score.to_text(details=details) for score in self._scores()] or [_NOT_SCORED]
        if self.sizes is not None:
            parts.append(sizes_text(self.sizes))
        if not details:
            parts.append(_MORE if self.wrote_files else textwrap.fill(_NEXT, line_width()))
        return "\n\n".join(filter(None, [self._summary(), *parts]))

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

    def _why_no_rules(self) -> str:
        """A model does not know the limits that it was learned under, but its learner does."""
        if len(self.rules):
            return ""
        given, usual = self.learner.get_params(), type(self.learner)().get_params()
        if given.get("max_rules") == 0:
            return "No rules were looked for, as --max-rules is 0."
        limits = [f"--{name.replace('_', '-')}" for name in _LIMITS if given.get(name) != usual.get(name)]
        within = f", within the limits of {' and '.join(limits)}" if limits else ""
        return f"{wording_of(self.rules).nothing_found}{within}."

    def _scores(self) -> list[Validated]:
        return [score for score in (self.evaluation, self.test) if score]
