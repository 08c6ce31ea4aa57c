"""The estimator: approximations, their coverings, and LERS classification."""

from dataclasses import replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import check_choice, check_number, note
from roughcut._core.progress import Progress
from roughcut._core.text import counted
from roughcut._core.threads import Threads
from roughcut.cuts.baselines import halfway, on_grid
from roughcut.learners.base import RuleClassifier
from roughcut.learners.mlem2.induction import Complex, Induction, ValueRange
from roughcut.learners.mlem2.pruning import Pruner, Pruning, prunings
from roughcut.rules import Condition, Decision, Premise, Rule, RuleSet, Vote
from roughcut.rules.model.rule import rule_for_one_class
from roughcut.sets.incomplete import IncompleteTable
from roughcut.table import Cases, Column, Missing
from roughcut.table.folds import assign_folds
from roughcut.table.missing import missing_kind
from roughcut.table.schema import ColumnSchema, Schema

_FOLDS = 5
# More rows than this do not change which pruning validates best.
_VALIDATED_ROWS = 100_000
# The accuracy that one more rule must add, times the square root of the rows.
_RULE_PRICE = 0.02
# Likewise for changing the rules, rather than only dropping some: about half a standard error.
_DEPARTURE_PRICE = 0.2


class MLEM2Classifier(RuleClassifier):
    """Grzymala-Busse's MLEM2, with LERS classification: rules from numbers and missing values as they are.

    Each class is approximated by rough sets, and rules are grown one condition at a time until they cover that
    approximation. To classify a row, the rules that match it vote.

    Intervals are ``low <= x < high``, with cuts midway between neighbouring values. In a row to classify, a lost value
    meets no condition, and the other two kinds of missing value meet every one: its true class is never used.

    Parameters
    ----------
    approximation : {"concept", "singleton", "subset"}, default="concept"
        The kind of approximation that each class's rules cover. The kinds differ only if values are missing.
    alpha : float, default=1.0
        The share of a row's characteristic set that must belong to the class. 1 gives certain rules, a tiny value such
        as 0.001 gives possible rules, and a value between gives probabilistic rules.
    missing : {"lost", "do-not-care", "attribute-concept"} or Missing, default="lost"
        What NaN and None stand for. A cell that holds a `Missing` keeps its own meaning.
    min_strength : float, default=0
        Drop the rules that are right on fewer training rows than this.
    min_plausibility : float, default=0
        Drop the rules that are right on a smaller share of the rows that they cover.
    prune : bool, default=False
        Whether to shorten rules and drop weak ones, as far as inner cross-validation favours it. It may also turn
        partial matching off. This is for noisy tables, and is not part of MLEM2.
    use_specificity : bool, default=True
        Whether a rule's vote is its strength times its number of conditions, or its strength alone.
    partial_matching : bool, default=True
        Whether, where no rule matches a row, each rule votes by the share of its conditions that hold.
    class_weight : dict or "balanced", default=None
        A factor for the rows of each class. "balanced" gives every class the same total weight. It scales the votes,
        and leaves the rules as they are.
    weight_kind : {"counts", "survey"}, default=None
        Whether a row weight of k stands for k cases, or only says how much one case matters. By default this is told
        from the weights.
    keep_columns : list or True, default=None
        Columns to use even if they look like an identifier, a counter or the label of a unit. True keeps all.
    keep_classes : bool or list, default=False
        Whether to learn a class of a handful of rows, which is otherwise left out as a typing error. A list names the
        classes to keep.
    copies : bool, default=None
        Whether equal rows are copies of one case, or different cases. By default this is told from the table.
    positive : label, default=None
        The class to find. Of two classes, the default is the one spelled like a yes, or else the rarer.
    threshold : float or "auto", default=None
        The probability from which the positive class is predicted. By default the likeliest class is predicted. "auto"
        takes the base rate if a class is rare.
    random_state : int, RandomState or None, default=0
        The seed of the inner folds, which only `prune` uses. The same data and whole number give the same result.

    Attributes
    ----------
    rules_ : RuleSet
        The model. ``rules_.abstains(X)`` flags the rows that it leaves unclassified.
    uncovered_ : dict
        For each class, the positions of the rows in its approximation that no rule could cover, before any pruning.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the rules' influence.
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names.

    Examples
    --------
    >>> X = {"wind": [4, 8, 30, 12], "humidity": ["low", None, "high", "high"]}
    >>> for rule in MLEM2Classifier().fit(X, ["go", "go", "stay", "stay"]).rules_: print(rule)
    IF wind < 10 THEN go
    IF wind >= 10 THEN stay
    """

    method = "mlem2"
    tells_missing_apart = True

    def __init__(
        self,
        *,
        approximation: str = "concept",
        alpha: float = 1.0,
        missing: str | Missing = "lost",
        min_strength: float = 0,
        min_plausibility: float = 0,
        prune: bool = False,
        use_specificity: bool = True,
        partial_matching: bool = True,
        class_weight: Any = None,
        weight_kind: Literal["counts", "survey"] | None = None,
        keep_columns: Any = None,
        keep_classes: Any = False,
        copies: bool | None = None,
        positive: Any = None,
        threshold: float | Literal["auto"] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.approximation = approximation
        self.alpha = alpha
        self.missing = missing
        self.min_strength = min_strength
        self.min_plausibility = min_plausibility
        self.prune = prune
        self.use_specificity = use_specificity
        self.partial_matching = partial_matching
        self.class_weight = class_weight
        self.weight_kind = weight_kind
        self.keep_columns = keep_columns
        self.keep_classes = keep_classes
        self.copies = copies
        self.positive = positive
        self.threshold = threshold
        self.random_state = random_state

    def _learn(self, cases: Cases, threads: Threads) -> RuleSet:
        check_number("min_strength", self.min_strength)
        check_number("min_plausibility", self.min_plausibility, 0, 1)
        check_choice("prune", self.prune, (False, True))
        with Progress("MLEM2") as progress:
            cover = _Cover(self, cases, progress)
            model = cover.pruned(self._validated_pruning(cases, progress)) if self.prune else cover.exact()
        rows = cases.positions
        self.uncovered_ = {label: rows[own] for label, own in zip(cases.classes, cover.uncovered.T, strict=True)}
        if n_uncovered := int(cover.uncovered.any(axis=1).sum()):
            note(f"No rule inside its approximation was found for {counted(n_uncovered, 'row')}.")
        return model

    def _validated_pruning(self, cases: Cases, progress: Progress) -> Pruning:
        """The pruning with the best accuracy on the inner folds, less a small price for each rule."""
        options, rng = prunings(self.partial_matching), self._generator()
        cases = cases.sample(_VALIDATED_ROWS, rng)
        folds = assign_folds(cases, _FOLDS, [pd.factorize(column.values, sort=True)[0] for column in cases.table], rng)
        scores = -np.array([_DEPARTURE_PRICE * bool(own.shrinkage) for own in options]) / np.sqrt(len(cases))
        for fold in np.unique(folds) if np.ptp(folds) else ():
            cover, test = (
                _Cover(self, cases.take(np.flatnonzero(folds != fold)), progress),
                cases.take(np.flatnonzero(folds == fold)),
            )
            for at, pruning in enumerate(options):
                model = cover.pruned(pruning)
                right = replace(model.decision, threshold=None).choose(model.predict_proba(test.table)) == test.y
                scores[at] += (right @ test.fit_weights) / cases.fit_weights.sum() - _RULE_PRICE * len(
                    model
                ) / _FOLDS / np.sqrt(len(cases))
        return options[int(scores.round(12).argmax())]


class _Cover:
    """MLEM2's rules for one table, and the models that can be made of them."""

    def __init__(self, settings: MLEM2Classifier, cases: Cases, progress: Progress) -> None:
        self._settings, self._cases = settings, cases
        self._matches_blank = missing_kind(settings.missing) != Missing.LOST
        n_classes = len(cases.classes)
        self._table, of_row = IncompleteTable.of(
            cases.table, cases.y, n_classes, cases.weights, settings.missing
        ).merged()
        approximations = self._table.approximations(settings.approximation, settings.alpha)
        self._ranged = np.array([column.attribute.on_scale for column in cases.table])
        induction = Induction(self._table, self._ranged)
        covers = [induction.cover(approximations[:, label], label, progress) for label in range(n_classes)]
        self._found = [rule for rules, _ in covers for rule in rules]
        self.uncovered = np.array([uncovered for _, uncovered in covers]).T[of_row]
        self._conditions: dict[ValueRange, Condition] = {}

    def exact(self) -> RuleSet:
        return self._model(self._found, self._settings.partial_matching)

    def pruned(self, pruning: Pruning) -> RuleSet:
        return self._model(self._pruner.prune(pruning), pruning.partial_matching)

    @cached_property
    def _pruner(self) -> Pruner:
        return Pruner(self._table, self._ranged, self._found)

    def _model(self, found: list[Complex], partial_matching: bool) -> RuleSet:
        settings, cases = self._settings, self._cases
        self._state_conditions({part for rule in found for part in rule.conditions} - self._conditions.keys())
        rules = tuple(
            rule
            for rule in map(self._rule, found)
            if rule.strength >= settings.min_strength and rule.plausibility >= settings.min_plausibility
        )
        vote = Vote((rules,), tuple(cases.prior.tolist()), partial_matching)
        return settings._rule_set(cases, vote, self._decision, self._schema)

    @cached_property
    def _decision(self) -> Decision:
        """Ties go to the larger class, as in LERS."""
        larger_first = tuple(np.argsort(-self._cases.prior.round(12), kind="stable").tolist())
        return replace(self._settings._decision(self._cases), preference=larger_first)

    @cached_property
    def _schema(self) -> Schema:
        table = self._cases.table
        columns = (
            ColumnSchema(attribute, span=_span(domain) if attribute.kind == "number" else None)
            for attribute, domain in zip(table.attributes, self._table.domains, strict=True)
        )
        return Schema(tuple(columns), table.named, missing_kinds=True)

    def _state_conditions(self, parts: set[ValueRange]) -> None:
        for at, own in groupby(sorted(parts), attrgetter("attribute")):
            column, domain = self._cases.table.columns[at], self._table.domains[at]
            self._conditions |= _conditions(column, domain, list(own), self._matches_blank)

    def _rule(self, found: Complex) -> Rule:
        cases = self._cases
        specificity = len(found.conditions) if self._settings.use_specificity else 1
        vote = round(float(found.counts[found.label] * specificity * cases.class_weights[found.label]), 4)
        premise = Premise(tuple(self._conditions[part] for part in found.conditions))
        return rule_for_one_class(premise, vote, cases.target.classes.summary(found.counts, found.label))


def _conditions(column: Column, domain: Array, parts: list[ValueRange], missing: bool) -> dict[ValueRange, Condition]:
    attribute = column.attribute
    if not attribute.on_scale:
        return {own: Condition(attribute, values=(column.levels[domain[own.low]],), missing=missing) for own in parts}
    positions = np.array(list({end for own in parts for end in (own.low, own.high + 1)} - {0, len(domain)}), dtype=int)
    below, above = domain[positions - 1], domain[positions]
    cuts = halfway(below, above)
    if attribute.kind != "number":  # One by one, as `on_grid` merges cuts that meet.
        cuts = np.array([on_grid(attribute, cut)[0] for cut in cuts[:, None]])
    cut_before = dict(zip(positions.tolist(), np.where(cuts > below, cuts, above).tolist(), strict=True)).get
    return {
        own: Condition(attribute, cut_before(own.low), cut_before(own.high + 1), True, False, missing=missing)
        for own in parts
    }


def _span(domain: Array) -> tuple[float, float]:
    largest = np.finfo(np.float64).max
    low, high = np.clip(domain[[0, -1]], -largest, largest) if len(domain) else (0, 0)
    return float(low), float(high)
