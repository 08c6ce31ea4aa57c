"""The estimator: directions and an order in, at-least and at-most rules out."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_number, listing, note
from roughcut._core.threads import Threads
from roughcut.learners.base import RuleClassifier
from roughcut.learners.dominance.induction import Cover, induce, tallies_of
from roughcut.rules import Condition, Limits, Premise, RuleSet
from roughcut.rules.model.limits import limit_rule
from roughcut.rules.model.rule import Rule
from roughcut.sets.dominance.ranked import Consistency, RankedRows
from roughcut.table import Cases, Column
from roughcut.table.preferences import (
    COST,
    GAIN,
    LIKELY_CAUSES,
    PLAIN,
    attached_preferences,
    class_order,
    directions_of,
    has_order,
    note_if_disordered,
)
from roughcut.table.target import as_column, name_of

_LARGEST = float(np.finfo(np.float64).max)
_MANY_VALUES = 20


class DominanceClassifier(RuleClassifier):
    """Blaszczynski, Slowinski and Szelag's VC-DomLEM: at-least and at-most rules for ordered classes.

    The rules that match a row give it a lower and an upper limit. Its class is the one limit, or the class midway
    between the two, rounded towards the worse. A row that meets no rule gets the median class. The rules name a class
    and no probability, so `predict_proba` gives 1 for that class.

    The classes are numbers, of which higher is better, or an ordered categorical. Bounds are values of the table.
    Without preferences, two classes in words are also taken, and the rarer counts as the better. That choice can change
    predictions, as ties go to the worse class.

    Parameters
    ----------
    preferences : dict, default=None
        "gain" for each column of which more is better, and "cost" where less is. Other columns are plain, and are
        tested for equality. By default they are those of the `.isf` file that `X` was read from. Failing that, each
        column with an order points the way that it correlates with the class, and a warning lists the directions.
    epsilon : float, default=0.02
        The share of the rows outside a rule's classes that it may cover. 0 gives the classical, certain rules.
    approximation : {"lower", "upper"}, default="lower"
        What the rules cover. "upper" gives possible rules, which need `epsilon=0` and no missing values.
    missing : {"mv2", "mv1.5"}, default="mv2"
        Whether a missing value meets every condition, or none.
    weight_kind : {"counts", "survey"}, default=None
        Whether a row weight of k stands for k cases, or only says how much one case matters. By default this is told
        from the weights.
    keep_columns : list or True, default=None
        Columns to use even if they look like an identifier, a counter or the label of a unit. True keeps all. A column
        with a stated direction is always used.
    keep_classes : bool or list, default=False
        Whether to learn a class of a handful of rows, which is otherwise left out as a typing error. A list names the
        classes to keep.
    copies : bool, default=None
        Whether equal rows are copies of one case, or different cases. By default this is told from the table.
    positive : label, default=None
        The class to find. Of two classes, the default is the one spelled like a yes, or else the rarer.
    threshold : float or "auto", default=None
        As in the other classifiers. The probabilities are 0 or 1, so no threshold above 0 changes a decision.

    Attributes
    ----------
    rules_ : RuleSet
        The model. ``rules_.abstains(X)`` flags the rows that meet no rule.
    preferences_ : dict
        Each column's direction: "gain", "cost" or "none".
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
    >>> model = DominanceClassifier(preferences={"debt": "cost"}, missing="mv1.5")
    >>> for rule in model.fit({"debt": [10, 20, 50, 70]}, [2, 2, 1, 1]).rules_: print(rule)
    IF debt <= 20 THEN at least 2
    IF debt >= 50 THEN at most 1
    """

    method = "dominance"
    defines_gaps = True

    def __init__(
        self,
        *,
        preferences: Mapping[Any, str] | None = None,
        epsilon: float = 0.02,
        approximation: str = "lower",
        missing: str = "mv2",
        weight_kind: Literal["counts", "survey"] | None = None,
        keep_columns: Any = None,
        keep_classes: Any = False,
        copies: bool | None = None,
        positive: Any = None,
        threshold: float | Literal["auto"] | None = None,
    ) -> None:
        self.preferences = preferences
        self.epsilon = epsilon
        self.approximation = approximation
        self.missing = missing
        self.weight_kind = weight_kind
        self.keep_columns = keep_columns
        self.keep_classes = keep_classes
        self.copies = copies
        self.positive = positive
        self.threshold = threshold

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the rules, and keep them as `rules_`.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            The training rows. A criterion holds numbers, dates, booleans or ordered categories.
        y : array-like of shape (n_samples,)
            The class of each row: a number, or an ordered categorical.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. By default, all weigh the same. See `weight_kind` for what a weight means.
        groups : array-like of shape (n_samples,), default=None
            A label for each row, such as its patient or firm.

        Returns
        -------
        object
            This estimator, fitted.
        """
        self._stated = attached_preferences(X, name_of(as_column(y))) if self.preferences is None else self.preferences
        return super().fit(X, y, sample_weight, groups)

    def _is_exact(self) -> bool:
        return True

    def _rewords_conditions(self) -> bool:
        return False

    def _learn(self, cases: Cases, threads: Threads) -> RuleSet:
        check_number("epsilon", self.epsilon, 0, 1)
        check_choice("approximation", self.approximation, ("lower", "upper"))
        possible, columns = self.approximation == "upper", cases.table.columns
        if possible and (self.epsilon or any(own.missing.any() for own in columns if own.attribute.kind != "ignored")):
            raise RoughcutError("Possible rules need an epsilon of 0 and a table without missing values.")
        directions, order = _found_in(cases) if self._stated is None else _as_stated(cases, self._stated)
        self.preferences_ = dict(zip(cases.table.names, directions, strict=True))
        rows = RankedRows.of(cases.table, directions, cases.y, order, cases.weights, self.missing)
        distinct, _ = rows.merged(range(len(columns)))
        writer = _RuleWriter(cases, directions, order, rows, distinct)
        rules = tuple(rule for cover in induce(distinct, self.epsilon, possible) for rule in writer.rules(cover))
        if rules:
            note_if_disordered(
                np.average(distinct.consistent(Consistency(self.epsilon, 1.0)), weights=distinct.weights)
            )
        elif len(order) > 1:
            note(f"No rules were found, so every row gets the median class. {LIKELY_CAUSES}")
        reached = np.cumsum(np.bincount(distinct.classes, distinct.weights))
        median = order[np.searchsorted(reached, reached[-1] / 2)]
        return self._rule_set(cases, Limits(rules, order, median))


def _as_stated(cases: Cases, preferences: Mapping[Any, str]) -> tuple[list[str], tuple[int, ...]]:
    directions = directions_of(cases.table, preferences, cases.target.name)
    order = class_order(cases.table, cases.target.classes, preferences)
    plain = [column for column, way in zip(cases.table, directions, strict=True) if way == PLAIN]
    if fine := [own.name for own in plain if own.attribute.on_scale and len(pd.unique(own.values)) > _MANY_VALUES]:
        note(f"Without a direction, rules can only test {listing(fine)} for equality. Give one, or leave them out.")
    return directions, order


def _found_in(cases: Cases) -> tuple[list[str], tuple[int, ...]]:
    """Each direction by the sign of a rank correlation."""
    classes = cases.target.classes
    unordered_pair = len(classes.labels) == 2 and not has_order(classes)
    order = _rarer_last(cases) if unordered_pair else class_order(cases.table, classes, {})
    ranks = np.argsort(order)[cases.y]
    directions = [_correlated_way(column, ranks, cases.weights) for column in cases.table]
    if ways := [f"{name!r} {way}" for name, way in zip(cases.table.names, directions, strict=True) if way != PLAIN]:
        best = classes.labels[order[-1]]
        note(f"No preferences were given, so the rows chose them, with {best!r} as the best class: {', '.join(ways)}.")
    return directions, order


def _rarer_last(cases: Cases) -> tuple[int, ...]:
    """An order of two classes that their spelling cannot change. Of equal ones, the first row's is the worse."""
    sizes, first = np.bincount(cases.y, cases.weights, 2), int(cases.y[0])
    return (first, 1 - first) if sizes[first] >= sizes[1 - first] else (1 - first, first)


def _correlated_way(column: Column, ranks: Array, weights: Array) -> str:
    known = ~column.missing
    if column.attribute.kind in ("category", "ignored") or not known.any():
        return PLAIN
    codes, ranks, weights = pd.factorize(column.values[known], sort=True)[0], ranks[known], weights[known]
    sizes = np.bincount(codes, weights)
    from_middle = (2 * np.cumsum(sizes) - sizes - sizes.sum())[codes]
    return GAIN if (from_middle * ranks * weights).sum() >= 0 else COST


class _RuleWriter:
    """Turns ranks back into the table's own values."""

    def __init__(
        self, cases: Cases, directions: list[str], order: tuple[int, ...], rows: RankedRows, distinct: RankedRows
    ) -> None:
        self._cases, self._directions, self._order, self._rows, self._distinct = (
            cases,
            directions,
            order,
            rows,
            distinct,
        )
        classes = cases.target.classes
        self._is_cost = has_order(classes) and order != class_order(cases.table, classes, {})

    def rules(self, cover: Cover) -> list[Rule]:
        union, order = cover.union, self._order
        labels = np.array(order)[self._distinct.classes]
        tallies = tallies_of(self._distinct, union.upward, cover.bounds, labels, len(order))
        demands, rules = self._rows.oriented(union.upward).demands, []
        values = np.zeros((len(demands), demands.max() + 1))
        for own, ranks, column in zip(values, demands, self._cases.table, strict=True):
            own[ranks] = column.values
        for bounds, added, tally in zip(cover.bounds.tolist(), cover.added.tolist(), tallies.tolist(), strict=True):
            used = sorted((at for at, bound in enumerate(bounds) if bound), key=added.__getitem__)
            premise = Premise(tuple(self._condition(at, float(values[at, bounds[at]]), union.upward) for at in used))
            counts = self._cases.target.classes.summary(tally, order[union.rank])
            rules.append(limit_rule(premise, counts, order, union.upward, self._is_cost))
        return rules

    def _condition(self, at: int, value: float, upward: bool) -> Condition:
        column, direction, missing = self._cases.table.columns[at], self._directions[at], self._rows.gaps_pass
        from_below = direction == PLAIN or (direction == GAIN) == upward
        from_above = direction == PLAIN or not from_below
        if not column.attribute.on_scale:
            levels = column.levels[int(value) if from_below else 0 : int(value) + 1 if from_above else None]
            return Condition(column.attribute, values=levels, missing=missing)
        # A model's bounds are finite, so the largest number stands for infinity.
        low = min(value, _LARGEST) if from_below and value > -np.inf else None
        high = max(value, -_LARGEST) if from_above and value < np.inf else None
        return Condition(column.attribute, low, high, low_closed=low is not None, missing=missing)
