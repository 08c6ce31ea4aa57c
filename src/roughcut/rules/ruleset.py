"""The model that users hold: it predicts, explains itself, prints, saves and exports."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self, overload

import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut._core.threads import Threads
from roughcut.rules.editing import Editing
from roughcut.rules.exports import model_file
from roughcut.rules.model import measured_answers
from roughcut.rules.model.decision import Threshold
from roughcut.rules.model.intervals import USUAL_LEVEL
from roughcut.rules.model.matching import design_of
from roughcut.rules.model.model import predicted_outcomes, score
from roughcut.rules.model.rule import Rule
from roughcut.rules.presenting import Presenting
from roughcut.rules.reasoning import Reasoning
from roughcut.rules.text import explanation
from roughcut.table import Attribute, Label
from roughcut.table.target import Classes
from roughcut.table.unread import is_unread


@dataclass(frozen=True, kw_only=True, repr=False)
class RuleSet(Editing, Reasoning, Presenting, Sequence[Rule]):
    """A sequence of rules that predicts without its learner or its training rows.

    A learner's `rules_` is one, and so is what `RuleSet.load` gives. It never changes, and is checked when it is built.

    Parameters
    ----------
    combiner : Sum, First, Vote or Limits
        The rules, and the way that they combine.
    schema : Schema
        The columns that it was fitted on, and how new rows are read.
    target : Classes, Quantity, Counts or Survival
        The name and the kind of what it predicts.
    tally : tuple of float
        The training rows of each class; or their number, and the sums of their amounts and exposures.
    decision : Decision, optional
        For classes: the positive one, the threshold and the order that breaks ties.
    method : str, default=""
        The name of the learner.
    quality : mapping of str to float, default={}
        Its cross-validated score with the ends of the interval, such as `auc`, `auc_low` and `auc_high`, if `fit`
        measured it.
    validation : str, default=""
        How that was measured, in words.
    intervals : Intervals, optional
        For a number, the held-out errors that `predict_interval` uses.
    score_profile : Profile, optional
        How its scores were spread over the training rows, which `monitor` compares new rows with.
    weighted_by : WeightColumn, optional
        The `name` and `kind` of the column of weights that `fit` was given. `evaluate_model`, `refit` and `monitor`
        look for it in new rows.
    grouped_by : tuple of str, default=()
        The columns that `fit` was given as `group`. `evaluate_model` and `refit` look for them in new rows.
    draft : Draft, optional
        What `with_rules` hands on to `refit`, such as which weights are fixed. No model file holds it.

    Examples
    --------
    >>> from roughcut import WeightedRuleClassifier
    >>> X, y = {"age": [30, 40, 60, 70] * 10}, ["well", "well", "ill", "ill"] * 10
    >>> rules = WeightedRuleClassifier(random_state=0).fit(X, y).rules_
    >>> len(rules), rules.predict({"age": [35, 65]}).tolist()
    (1, ['well', 'ill'])
    """

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Rule, ...]: ...
    def __getitem__(self, index: int | slice) -> Rule | tuple[Rule, ...]:
        return self.rules[index]

    @property
    def n_conditions(self) -> int:
        """The number of conditions in all rules together."""
        return sum(len(rule.conditions) for rule in self)

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        """The name and kind of each column that the model was fitted on."""
        return self.schema.attributes

    @property
    def classes(self) -> tuple[Label, ...]:
        """The classes, in the order of the probabilities."""
        return self.target.classes.labels

    @property
    def positive(self) -> Label | None:
        """The class that the threshold is for, or None."""
        return None if self.decision.positive is None else self.classes[self.decision.positive]

    @property
    def threshold(self) -> float | None:
        """The probability from which the positive class is predicted, or None for the likeliest class."""
        return self.decision.threshold

    def predict_proba(self, X: Any, *, n_jobs: int | None = None) -> Array:
        """Give the probability of each class.

        Parameters
        ----------
        X : table
            The rows, as `read` takes them.
        n_jobs : int or None, default=None
            The number of threads; -1 for every core.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes`.
        """
        if not isinstance(self.target, Classes):
            raise RoughcutError(f"This model predicts {self.target.kind}, and has no classes. Use predict.")
        if is_unread(X):
            from roughcut.rules.streaming import answers  # The readers of files are slow to import.

            return answers(self, X, n_jobs, probabilities=True)
        with Threads(n_jobs) as threads:
            return score(self, self.read(X), threads).predictions

    def predict(self, X: Any, *, exposure: Any = None, n_jobs: int | None = None) -> Array:
        """Give each row's class, at the model's threshold; or its number, its expected count or its risk.

        Parameters
        ----------
        X : table
            The rows, as `read` takes them.
        exposure : float or array-like of shape (n_rows,), optional
            For counts. By default it is the column of `X` that held the exposure in training, and without that 1.
        n_jobs : int or None, default=None
            The number of threads; -1 for every core.

        Returns
        -------
        ndarray of shape (n_rows,)
            Classes are in the original labels.
        """
        if is_unread(X):
            from roughcut.rules.streaming import answers

            predictions, X = answers(self, X, n_jobs, probabilities=False, reads_exposure=exposure is None), None
        else:
            with Threads(n_jobs) as threads:
                predictions = predicted_outcomes(self, score(self, self.read(X), threads))
        exposures = measured_answers.exposures(self, X, exposure, len(predictions))
        return predictions if exposures is None else predictions * exposures

    def predict_interval(self, X: Any, level: float = USUAL_LEVEL) -> Array:
        """Give the range in which each row's number lies, from errors on rows that the rules had not seen.

        Parameters
        ----------
        X : table
            The rows, as `read` takes them.
        level : float, default=0.9
            The share of new rows that should fall inside, from 0.5 to 0.99.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The lower and the upper end.
        """
        return measured_answers.intervals_of(self).around(self.predict(X), level)

    def predict_survival(self, X: Any, times: Any) -> Array:
        """Give the chance that each row is still without the event at each time.

        Parameters
        ----------
        X : table
            The rows, as `read` takes them.
        times : array-like of shape (n_times,)
            In the units of the training times. Beyond the end of the model's curve, the chance stays as it is there.

        Returns
        -------
        ndarray of shape (n_rows, n_times)
            The probabilities.
        """
        curve = measured_answers.curve_of(self)
        return curve.chances(self.predict(X), measured_answers.read_times(curve, times))

    def abstains(self, X: Any) -> Array:
        """Tell which rows are left to the fallback, as no rule speaks for them.

        Parameters
        ----------
        X : table
            The rows, as `read` takes them.

        Returns
        -------
        ndarray of bool, of shape (n_rows,)
            False throughout for a sum of weights, which answers every row.
        """
        return ~score(self, self.read(X)).answered

    def design(self, X: Any) -> pd.DataFrame:
        """Give the rules as columns, for a model or a check of your own.

        Parameters
        ----------
        X : table
            The rows, as `read` takes them.

        Returns
        -------
        DataFrame of shape (n_rows, n_rules)
            The columns `rule_1`, `rule_2` and so on, with 1.0 where the rule matches and 0.0 elsewhere, or a slope's
            number of steps. It has the index of a pandas `X`.
        """
        amounts = design_of(self.rules, self.read(X), self.schema.missing_kinds)
        names = [f"rule_{number}" for number in range(1, len(self) + 1)]
        return pd.DataFrame(amounts.T, X.index if isinstance(X, pd.DataFrame) else None, names)

    def explain(self, X: Any) -> pd.DataFrame:
        """List the rules that count for each row, and what each contributes.

        Parameters
        ----------
        X : table
            The rows, as `read` takes them.

        Returns
        -------
        DataFrame
            A line for each row and rule, with `row`, `prediction`, `rule`, `conditions`, any `class`, and
            `contribution`. Where rules multiply, that is the logarithm of the `ratio`, and a count is for one unit.
            The base of a sum and the fallback appear as rule 0, so that every row has a line.
        """
        return explanation.explanation_frame(self, self.read(X), X.index if isinstance(X, pd.DataFrame) else None)

    def importances(self) -> pd.Series:
        """Share out the rules' influence among the columns.

        The influence of a weight is the spread that it causes. That of a rule that answers alone is how far its
        probabilities lie from the fallback, times its support. A rule's is split evenly among its conditions.

        Returns
        -------
        Series
            Each column's share, the largest first.
        """
        shares, n_rows = dict.fromkeys((attribute.name for attribute in self.attributes), 0.0), self.support
        for rule in self:
            influence = self.combiner.influence(rule, n_rows)
            for condition in rule.conditions:
                shares[condition.name] += influence / len(rule.conditions)
        totals = pd.Series(shares, name="importance")
        return (totals / (totals.sum() or 1)).sort_values(ascending=False, kind="stable")

    def with_threshold(self, threshold: Threshold = None, positive: Any = None) -> Self:
        """Decide in another way from the same probabilities. No weight changes.

        Parameters
        ----------
        threshold : float, "auto", "same" or None, default=None
            The probability from which the positive class is predicted. None names the likeliest class. "auto" is the
            base rate of a rare class, which weighs sensitivity and specificity alike, and otherwise None. "same" keeps
            the model's own, turned round if two classes change places. Of more classes, another positive one
            gets no threshold.
        positive : label or None, default=None
            The positive class; by default the model's own.

        Returns
        -------
        RuleSet
            A new model.
        """
        if not isinstance(self.target, Classes):
            if positive is not None or threshold not in (None, "auto", "same"):
                raise RoughcutError(
                    f"This model predicts {self.target.kind}, so it has no threshold or positive class."
                )
            return self
        decision = self.decision.changed(self.target, threshold, positive)
        if decision == self.decision:
            return self
        # The accuracy was that of the old decision. The AUC does not depend on one.
        quality = {name: value for name, value in self.quality.items() if name != "accuracy"}
        # The profile is that of the old positive class's probability.
        profile = self.score_profile if decision.positive == self.decision.positive else None
        return replace(self, decision=decision, quality=quality, score_profile=profile)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model that any release has saved, or a LERS rule file. No code is run.

        Parameters
        ----------
        path : str or path-like
            The file to read.

        Returns
        -------
        RuleSet
            It predicts exactly as the saved one did.
        """
        model = model_file.load(path)
        return cls(**{field.name: getattr(model, field.name) for field in fields(model)})
