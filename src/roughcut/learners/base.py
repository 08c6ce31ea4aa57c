"""What the rule learners share: ending in a RuleSet, and predicting through it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from roughcut._core.arrays import Array
from roughcut._core.errors import listing, note
from roughcut._core.threads import Threads
from roughcut.formats.parts.named import Training
from roughcut.learners.estimator import TableClassifier, TableLearner
from roughcut.learners.long_tables.long_table import training_rows
from roughcut.learners.plain_conditions import with_plain_conditions
from roughcut.learners.unnamed_categories import note_unnamed_categories
from roughcut.rules import Combiner, Condition, Decision, RuleSet
from roughcut.rules.model.codes import with_unlearned_codes
from roughcut.rules.model.decision import NO_DECISION
from roughcut.rules.model.score_profile import score_profile_of
from roughcut.rules.preparation import Preparation
from roughcut.table import Cases, Table
from roughcut.table.partition import as_list
from roughcut.table.rare_classes import needs_rare_classes, rare_classes
from roughcut.table.schema import FEWEST_ROWS, Schema
from roughcut.table.screening import without_columns
from roughcut.table.table import matched_cells
from roughcut.table.unread import is_unread


class RuleLearner(TableLearner):
    """An estimator whose whole fitted model is `rules_`, for any kind of target."""

    method: ClassVar[str]
    tells_missing_apart: ClassVar[bool] = False
    # Whether the method says what a gap meets, so that no typical value stands in for one.
    defines_gaps: ClassVar[bool] = False

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the rules' influence, in the order of the columns."""
        check_is_fitted(self, "rules_")
        return self.rules_.importances()[[attribute.name for attribute in self.attributes_]].to_numpy()

    def explain(self, X: Any) -> pd.DataFrame:
        """List the rules that count for each row, and what each contributes.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        DataFrame
            A line for each row and rule, as from `RuleSet.explain`.
        """
        check_is_fitted(self, "rules_")
        return self.rules_.explain(X)

    def _fit_rules(self, cases: Cases, table: Table) -> None:
        """`table` also has the rows that were left out."""
        prescribed = self._prescribed(cases)
        preparation = Preparation(cases, self._is_exact(), self.tells_missing_apart or self.defines_gaps, prescribed)
        with Threads(getattr(self, "n_jobs", None)) as threads:
            rules = self._learn(self._shown_to_learner(preparation.cases), threads)
        schema = with_unlearned_codes(preparation.schema(rules.schema, table), rules.rules, rules.support)
        self.rules_ = replace(rules, schema=schema)
        if self._rewords_conditions():
            fixed = self._fixed_columns(cases)
            self.rules_ = with_plain_conditions(
                self.rules_, preparation.cases.table, prescribed, fixed, cases.whole is None
            )
        self.rules_ = replace(self.rules_, score_profile=score_profile_of(self.rules_, preparation.cases))
        note_unnamed_categories(self.rules_, preparation.cases)

    def _learn(self, cases: Cases, threads: Threads) -> RuleSet:
        """Learn from rows that are already typed and checked, and return the rules through `_rule_set`."""
        raise NotImplementedError

    def _shown_to_learner(self, cases: Cases) -> Cases:
        return cases

    @staticmethod
    def _without_any_column(cases: Cases) -> Cases:
        """Of these, every method gives its model without rules."""
        return replace(cases, table=without_columns(cases.table, range(len(cases.table.columns))), whole=None)

    def _is_exact(self) -> bool:
        """Whether the method is defined on every value as it is, however few rows have it."""
        return self.tells_missing_apart

    def _rewords_conditions(self) -> bool:
        """Whether `x > 1.5` may become `x >= 2`, and the like."""
        return True

    def _fixed_columns(self, cases: Cases) -> set[str]:
        fixed_cuts = getattr(self, "fixed_cuts", None) or {}
        return {cases.table.names[cases.table.position(name)] for name in fixed_cuts}

    def _prescribed(self, cases: Cases) -> list[Condition]:
        """Conditions that the user has asked for, whose categories and gaps the learner must be able to name."""
        fixed_cuts = getattr(self, "fixed_cuts", None)
        conditions = []
        for name, groups in fixed_cuts.items() if isinstance(fixed_cuts, Mapping) else ():
            attribute = cases.table.columns[cases.table.position(name)].attribute
            if attribute.kind == "category":
                conditions += [Condition(attribute, values=tuple(as_list(group))) for group in as_list(groups)]
        return conditions

    def _read(self, X: Any) -> Any:
        """As scikit-learn expects, an estimator needs all its columns. Its `rules_` need only those that they use."""
        check_is_fitted(self, "rules_")
        if is_unread(X):  # The rules read it, a batch at a time.
            return X
        if not isinstance(X, Table):
            needed = [attribute.name for attribute in self.attributes_ if attribute.kind != "ignored"]
            matched_cells(X, self.attributes_, self.rules_.schema.named, needed, type(self).__name__)
        return self.rules_.read(X)

    def _decision(self, cases: Cases) -> Decision:
        return NO_DECISION

    def _rule_set(
        self, cases: Cases, combiner: Combiner, decision: Decision | None = None, schema: Schema | None = None
    ) -> RuleSet:
        """The model of these rules. `fit` completes its schema."""
        return RuleSet(
            combiner=combiner,
            schema=schema or Schema.plain(cases.table.attributes, cases.table.named),
            target=cases.target,
            tally=cases.target.summary(cases.tally).tally,
            decision=decision or self._decision(cases),
            method=self.method,
        )


class RuleClassifier(TableClassifier, RuleLearner):
    """A classifier whose whole fitted model is `rules_`.

    A subclass sets `method` to its name in `METHODS`, and implements `_learn`. If it has settings of its own, its
    `__init__` takes those below too. The last four override what `Guards` would tell from the table.
    """

    def __init__(
        self,
        *,
        positive: Any = None,
        threshold: Any = None,
        weight_kind: Any = None,
        keep_columns: Any = None,
        keep_classes: Any = False,
        copies: bool | None = None,
    ) -> None:
        self.positive = positive
        self.threshold = threshold
        self.weight_kind = weight_kind
        self.keep_columns = keep_columns
        self.keep_classes = keep_classes
        self.copies = copies

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the rules, and keep them as `rules_`.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            The training rows. Text, booleans, dates and missing values are taken as they are. It can also be a file,
            a folder, a glob, an Arrow dataset, a lazy Polars frame or a Dask DataFrame. The other arguments then name
            its columns.
        y : array-like of shape (n_samples,)
            The class of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. By default, all weigh the same. See `weight_kind` for what a weight means.
        groups : array-like of shape (n_samples,), default=None
            A label for each row, such as its patient or firm. Rows of one group stay in the same inner fold.

        Returns
        -------
        object
            This estimator, fitted.
        """
        X, y, sample_weight, groups, _ = training_rows(Training(X, y, sample_weight, groups), self)
        table = Table.of(X)
        cases = self._cases(table, y, sample_weight, groups)
        # Fail on a mistyped class or threshold before the work, not after it.
        self._decision(cases)
        self._fit_rules(cases, table)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Predict the probability of each class for each row.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of `classes_`. Each row adds up to 1.
        """
        table = self._read(X)
        return self.rules_.predict_proba(table, n_jobs=getattr(self, "n_jobs", None))

    def predict(self, X: Any) -> Array:
        """Predict the class of each row.

        It is the positive class where that reaches the `threshold`, if there is one, and otherwise the likeliest.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted classes.
        """
        table = self._read(X)
        if self.rules_.decision.abstain_label is not None:
            return self.rules_.predict(table)
        return np.asarray(self.classes_[self.rules_.decision.choose(self.predict_proba(table))])

    def coverage(self, X: Any) -> float:
        """Measure the share of rows that some rule answers.

        The other rows get the model's fallback. A sum of weights answers every row. This is a figure of the whole
        model, unlike the "coverage" column of `RuleSet.to_frame`, which is the share of a class that one rule covers.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        float
            A share from 0 to 1.
        """
        table = self._read(X)
        return float(1 - self.rules_.abstains(table).mean())

    @property
    def _hides_rare_classes(self) -> bool:
        return not self._is_exact()

    def _shown_to_learner(self, cases: Cases) -> Cases:
        """A rare class that is still here was asked for, or is all that there is to tell from the rest."""
        if not self._hides_rare_classes or not (rare := rare_classes(cases)):
            return cases
        few = f"Under {FEWEST_ROWS} cases have the class {listing(cases.classes[at] for at in rare)}"
        is_asked_for = self.keep_classes or self._prescribed(cases) or getattr(self, "force", None)
        if is_asked_for or not needs_rare_classes(cases):
            note(f"{few}. The model names it, and its rules and their counts can point to those cases.")
            return cases
        note(
            f"{few}. Rules for so few would point to them, so none were learned. To learn them anyway, give "
            f"--type {cases.target.name or 'TARGET'}=category (in Python, keep_classes=True)."
        )
        return self._without_any_column(cases)

    def _positive(self, cases: Cases) -> int | None:
        # In a balanced table, the luck of the rows that are held out must not decide which class is the rarer.
        held_out = cases.whole.held_out_counts if cases.whole else 0
        return cases.target.classes.positive(self.positive, cases.counts + held_out)

    def _decision(self, cases: Cases) -> Decision:
        return Decision.likeliest(cases.prior, self._positive(cases)).changed(cases.target.classes, self.threshold)
