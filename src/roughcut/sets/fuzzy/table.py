"""A table of attributes and a decision, as fuzzy rough sets see it."""

from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice
from roughcut.sets import reducts
from roughcut.sets.fuzzy.memberships import FuzzyApproximation, Labelled
from roughcut.sets.fuzzy.owa import Owa
from roughcut.sets.fuzzy.quickreduct import FuzzyDependency
from roughcut.sets.fuzzy.space import Space, check_work
from roughcut.sets.named_table import Attributes, NamedTable, check_decisions
from roughcut.table.labels import class_position, read_labels

_MOST_SIMILARITIES = 25_000_000


class FuzzyTable(NamedTable):
    """Fuzzy rough sets (Dubois and Prade; Radzikowska and Kerre): rows are similar to a degree, and nothing is cut.

    Numbers, dates and ordered categories are similar by their distance d. Other categories are similar (1) if equal,
    and else not (0). A missing value is left out when two rows are compared. Rows are given by position.

    Parameters
    ----------
    X : dataframe, dict of columns or array-like of shape (n_rows, n_attributes)
        The attributes.
    y : array-like of shape (n_rows,)
        The decision. Every row needs one.
    similarity : {"triangular", "range", "gaussian"}, default="triangular"
        On one attribute of standard deviation s: max(0, 1 - d / s), max(0, 1 - d / range) or exp(-d^2 / 2s^2).
    t_norm : {"lukasiewicz", "min", "product", "mean"}, default="lukasiewicz"
        How the attributes' similarities are joined. The mean is no t-norm, and has no reducts.
    alpha : float, default=1.0
        A factor on each distance. A larger one makes rows less similar.

    Attributes
    ----------
    attributes : list
        The columns' names.
    classes : tuple
        The distinct decisions.

    Examples
    --------
    >>> table = FuzzyTable({"age": [20, 30, 40, 60]}, ["well", "well", "ill", "ill"], similarity="range")
    >>> table.positive_region().tolist(), table.dependency()
    ([0.5, 0.25, 0.25, 0.75], 0.4375)
    """

    def __init__(
        self, X: Any, y: Any, *, similarity: str = "triangular", t_norm: str = "lukasiewicz", alpha: float = 1.0
    ) -> None:
        super().__init__(X)
        codes, self.classes = read_labels(y, self._table.n_rows)
        check_decisions(codes)
        space = Space.of(self._table, similarity, t_norm, alpha)
        self._rows = Labelled(space, space.points(self._table.columns, len(self)), codes.astype(np.int64))

    def similarities(self, attributes: Attributes = None, *, rows: Any = None) -> Array:
        """Compute the fuzzy relation between some rows and all, up to 25 million values.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        rows : array-like of int or bool, default=None
            The rows to compare, as positions or as a mask. None is all.

        Returns
        -------
        ndarray of shape (n_chosen, n_rows)
            How similar each of them is to each row, from 0 to 1.
        """
        own = self._on(attributes)
        try:
            chosen = np.arange(len(self))[slice(None) if rows is None else np.ravel(rows).tolist()]
        except IndexError:
            raise RoughcutError(f"Give rows as positions below {len(self):,}, or as a mask of that length.") from None
        if len(chosen) * len(self) > _MOST_SIMILARITIES:
            most = _MOST_SIMILARITIES // len(self)
            raise RoughcutError(f"That is too many pairs to hold. Ask for at most {most:,} rows at a time, with rows=.")
        return own.space.summarise(own.points[:, chosen], own.points, lambda block: block)

    def approximate(
        self,
        decision: Any,
        attributes: Attributes = None,
        *,
        k: int = 1,
        weights: str = "linear",
        quantified: bool = False,
    ) -> FuzzyApproximation:
        """Approximate one class.

        A row's upper membership is its largest similarity to a row of the class, and its lower membership is 1 less
        the largest to any other row. Each row counts itself.

        Parameters
        ----------
        decision : object
            One of the `classes`.
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        k : int, default=1
            How many of the most similar rows count. 1 is the strict definition, and more is an ordered weighted average
            (OWA), which resists noise.
        weights : {"linear", "exponential", "inverse"}, default="linear"
            How their weights fall: the i-th counts in proportion to k + 1 - i, 2^-i or 1/i.
        quantified : bool, default=False
            Whether to use the vague quantifiers "most" and "some" on all rows, in place of the most similar ones.

        Returns
        -------
        FuzzyApproximation
            Each row's `lower` and `upper` membership.
        """
        label, owa = class_position(self.classes, decision), _owa(k, weights, quantified)
        own = self._affordable(attributes, owa, all_pairs=quantified or k > 1)
        return own.quantified(label) if quantified else own.approximation(label, owa)

    def positive_region(
        self, attributes: Attributes = None, *, k: int = 1, weights: str = "linear", quantified: bool = False
    ) -> Array:
        """Measure how far the attributes determine each row's class.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        k : int, default=1
            How many of the most similar rows count. 1 is the strict definition, and more is an ordered weighted average
            (OWA), which resists noise.
        weights : {"linear", "exponential", "inverse"}, default="linear"
            How their weights fall: the i-th counts in proportion to k + 1 - i, 2^-i or 1/i.
        quantified : bool, default=False
            Whether to use the vague quantifiers "most" and "some" on all rows, in place of the most similar ones.

        Returns
        -------
        ndarray of shape (n_rows,)
            Each row's membership of the lower approximation of its own class.
        """
        owa = _owa(k, weights, quantified)
        own = self._affordable(attributes, owa, all_pairs=quantified)
        return own.quantified_region() if quantified else 1 - own.rivalry(owa)

    def dependency(
        self, attributes: Attributes = None, *, k: int = 1, weights: str = "linear", quantified: bool = False
    ) -> float:
        """Measure how far the attributes determine the class.

        Parameters
        ----------
        attributes : str, int or list of them, default=None
            The attributes to use, by name or position. None is all.
        k : int, default=1
            How many of the most similar rows count. 1 is the strict definition, and more is an ordered weighted average
            (OWA), which resists noise.
        weights : {"linear", "exponential", "inverse"}, default="linear"
            How their weights fall: the i-th counts in proportion to k + 1 - i, 2^-i or 1/i.
        quantified : bool, default=False
            Whether to use the vague quantifiers "most" and "some" on all rows, in place of the most similar ones.

        Returns
        -------
        float
            The mean membership of the positive region.
        """
        return float(self.positive_region(attributes, k=k, weights=weights, quantified=quantified).mean())

    def quickreduct(self, *, k: int = 1, weights: str = "linear", tolerance: float = 0.0) -> pd.Series:
        """Follow Jensen and Shen's fuzzy QuickReduct, step by step.

        Each step adds the attribute that gives the largest dependency, the leftmost on ties, until that is the
        dependency on all attributes. A step that gains nothing does not end the search.

        Parameters
        ----------
        k : int, default=1
            How many of the most similar rows count. 1 is the strict definition, and more is an ordered weighted average
            (OWA), which resists noise.
        weights : {"linear", "exponential", "inverse"}, default="linear"
            How their weights fall: the i-th counts in proportion to k + 1 - i, 2^-i or 1/i.
        tolerance : float, default=0.0
            The share that a reduct may lose of the dependency on all attributes.

        Returns
        -------
        Series
            By attribute, in the order of their choice, the dependency once it is added.
        """
        steps = FuzzyDependency(self._rows, Owa(k, weights), tolerance).quickreduct()
        return pd.Series(list(steps.values()), [self.attributes[at] for at in steps], dtype=float, name="dependency")

    def reduct(
        self, *, k: int = 1, weights: str = "linear", tolerance: float = 0.0, minimal: bool = False
    ) -> list[str]:
        """Find attributes that give the same dependency as all, by fuzzy QuickReduct.

        Parameters
        ----------
        k : int, default=1
            How many of the most similar rows count. 1 is the strict definition, and more is an ordered weighted average
            (OWA), which resists noise.
        weights : {"linear", "exponential", "inverse"}, default="linear"
            How their weights fall: the i-th counts in proportion to k + 1 - i, 2^-i or 1/i.
        tolerance : float, default=0.0
            The share that a reduct may lose of the dependency on all attributes.
        minimal : bool, default=False
            Whether to drop, afterwards, each attribute that later ones made needless.

        Returns
        -------
        list of str
            The attributes' names, in the table's order.
        """
        criterion = FuzzyDependency(self._rows, Owa(k, weights), tolerance)
        chosen = list(criterion.quickreduct())
        return self._names(reducts.minimal(criterion, chosen) if minimal and chosen else chosen)

    def core(self, *, k: int = 1, weights: str = "linear", tolerance: float = 0.0) -> list[str]:
        """Find the attributes that are in every reduct.

        Parameters
        ----------
        k : int, default=1
            How many of the most similar rows count. 1 is the strict definition, and more is an ordered weighted average
            (OWA), which resists noise.
        weights : {"linear", "exponential", "inverse"}, default="linear"
            How their weights fall: the i-th counts in proportion to k + 1 - i, 2^-i or 1/i.
        tolerance : float, default=0.0
            The share that a reduct may lose of the dependency on all attributes.

        Returns
        -------
        list of str
            Their names, in the table's order.
        """
        n_attributes, owa = len(self.attributes), Owa(k, weights)
        check_work("The search for the core", self._rows.n_rival_pairs, n_attributes * self._rows.values_per_pair(owa))
        return self._names(reducts.core(FuzzyDependency(self._rows, owa, tolerance)))

    def _on(self, attributes: Attributes) -> Labelled:
        return self._rows if attributes is None else self._rows.on(self._positions(attributes))

    def _affordable(self, attributes: Attributes, owa: Owa, all_pairs: bool) -> Labelled:
        own = self._on(attributes)
        work = (len(self) ** 2, len(own.points)) if all_pairs else (own.n_rival_pairs, own.values_per_pair(owa))
        check_work("The fuzzy approximation", *work)
        return own


def _owa(k: int, weights: str, quantified: bool) -> Owa:
    check_choice("quantified", quantified, (False, True))
    if quantified and k != 1:
        raise RoughcutError("The vague quantifiers weigh all rows, not the k most similar. Give k or quantified.")
    return Owa(k, weights)
