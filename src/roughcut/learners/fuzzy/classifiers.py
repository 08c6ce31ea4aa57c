"""The two fuzzy estimators."""

from typing import Any, Literal, Self

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_count, check_number
from roughcut.learners.estimator import TableClassifier
from roughcut.learners.fuzzy.anfis import train
from roughcut.learners.fuzzy.diffusion import mega_trend_diffusion
from roughcut.table import Cases, Column, Table
from roughcut.table.partition import Partition

MAX_RULES = 1024
MAX_CELLS = 50_000_000

_REMEDY = "Pack the columns with BooleanConverter, or keep a reduct with ReductSelector."


class AnfisClassifier(TableClassifier):
    """Jang's ANFIS: `n_mfs` Gaussian sets on each input, and a linear rule for each combination of them.

    The classes share the sets, and each has its own output, fitted to 0 and 1. Inputs are scaled to the range of
    training. A category counts as its position in sorted order, and a missing value as the median. A grid of more
    than 1,024 rules is refused.

    Parameters
    ----------
    n_mfs : membership functions per input.
    epochs : rounds of hybrid learning.
    step : the length of the first gradient step on the memberships.
    ridge : the penalty on the rules' coefficients, of which there are often more than rows.
    class_weight : None, "balanced", or a dict by class.
    weight_kind, keep_columns, keep_classes, copies : see `WeightedRuleClassifier`.

    Attributes
    ----------
    network_ : the memberships and consequents.
    n_rules_ : the size of the grid.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> AnfisClassifier().fit(X, ["same", "differ", "differ", "same"]).predict(X).tolist()
    ['same', 'differ', 'differ', 'same']
    """

    def __init__(
        self,
        *,
        n_mfs: int = 2,
        epochs: int = 20,
        step: float = 0.02,
        ridge: float = 0.01,
        class_weight: Any = None,
        weight_kind: Literal["counts", "survey"] | None = None,
        keep_columns: Any = None,
        keep_classes: Any = False,
        copies: bool | None = None,
    ) -> None:
        self.n_mfs = n_mfs
        self.epochs = epochs
        self.step = step
        self.ridge = ridge
        self.class_weight = class_weight
        self.weight_kind = weight_kind
        self.keep_columns = keep_columns
        self.keep_classes = keep_classes
        self.copies = copies

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_count("n_mfs", self.n_mfs, 2)
        check_count("epochs", self.epochs)
        check_number("step", self.step)
        check_number("ridge", self.ridge, above=True)
        cases = self._cases(X, y, sample_weight)
        scales = ((at, _Scale(column, cases.weights)) for at, column in enumerate(cases.table))
        self.scales_ = {at: scale for at, scale in scales if scale.span > 0}
        n_inputs = len(self.scales_)
        if self.n_mfs**n_inputs > MAX_RULES:
            raise RoughcutError(
                f"{n_inputs} inputs with {self.n_mfs} fuzzy sets each make {self.n_mfs}^{n_inputs} rules, "
                f"and the limit is {MAX_RULES:,}. {_REMEDY}"
            )
        self.n_rules_ = self.n_mfs**n_inputs
        inputs, labels, costs = self._training_rows(self._inputs(cases.table), cases)
        if len(inputs) * self.n_rules_ * (n_inputs + 1) > MAX_CELLS:
            most = MAX_CELLS // (self.n_rules_ * (n_inputs + 1))
            raise RoughcutError(
                f"A grid of {self.n_rules_:,} rules takes at most {most:,} rows, not {len(inputs):,}. {_REMEDY}"
            )
        self.low_, self.high_ = inputs.min(axis=0), inputs.max(axis=0)
        targets = np.eye(len(cases.classes))[labels]
        self.network_ = train(self._scaled(inputs), targets, costs, self.n_mfs, self.epochs, self.step, self.ridge)
        return self

    def predict_proba(self, X: Any) -> Array:
        """The outputs, with those below zero raised to it, as shares."""
        table = self._read(X)
        outputs = np.maximum(self.network_.outputs(self._scaled(self._inputs(table))), 1e-9)
        return np.asarray(outputs / outputs.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        chosen = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def _training_rows(self, inputs: Array, cases: Cases) -> tuple[Array, Array, Array]:
        return inputs, cases.y, np.array(cases.costs)

    def _inputs(self, table: Table) -> Array:
        columns = [scale(table.columns[at]) for at, scale in self.scales_.items()]
        return np.array(columns).reshape(len(columns), table.n_rows).T

    def _scaled(self, inputs: Array) -> Array:
        return np.clip((inputs - self.low_) / (self.high_ - self.low_), 0, 1)


class MegaFuzzificationClassifier(AnfisClassifier):
    """ANFIS trained on the real rows and on `n_virtual` made-up rows per class, for tables of a few rows.

    "Mega-fuzzification" here is mega-trend-diffusion: each input of a made-up row is drawn by itself from a widened,
    triangular range of its class's values. That flattens the classes' shares and blurs interactions. The other
    parameters are those of `AnfisClassifier`.
    """

    def __init__(
        self,
        *,
        n_virtual: int = 100,
        n_mfs: int = 2,
        epochs: int = 20,
        step: float = 0.02,
        ridge: float = 0.01,
        class_weight: Any = None,
        weight_kind: Literal["counts", "survey"] | None = None,
        keep_columns: Any = None,
        keep_classes: Any = False,
        copies: bool | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            n_mfs=n_mfs,
            epochs=epochs,
            step=step,
            ridge=ridge,
            class_weight=class_weight,
            weight_kind=weight_kind,
            keep_columns=keep_columns,
            keep_classes=keep_classes,
            copies=copies,
        )
        self.n_virtual = n_virtual
        self.random_state = random_state

    def _training_rows(self, inputs: Array, cases: Cases) -> tuple[Array, Array, Array]:
        check_count("n_virtual", self.n_virtual, 0)
        rng, labels = self._generator(), np.repeat(np.unique(cases.y), self.n_virtual)
        virtual = np.empty((len(labels), inputs.shape[1]))
        for label in np.unique(labels):
            for at, values in enumerate(inputs[cases.y == label].T):
                virtual[labels == label, at] = mega_trend_diffusion(values).draw(rng, self.n_virtual)
        return (
            np.vstack([inputs, virtual]),
            np.append(cases.y, labels),
            np.append(cases.costs, cases.class_weights[labels]),
        )


class _Scale:
    """One column as numbers over its finite training range, with the median in place of a missing value."""

    def __init__(self, column: Column, weights: Array) -> None:
        self._categories = None if column.attribute.on_scale else Partition.by_category(column)
        values = self._numbers(column)
        finite = np.isfinite(values)
        self._low = self._median = self.span = 0.0
        if finite.any():
            self._low, self.span = values[finite].min(), float(np.ptp(values[finite] / 2))
            self._median = np.quantile(values[finite], 0.5, weights=weights[finite], method="inverted_cdf")

    def __call__(self, column: Column) -> Array:
        values = self._numbers(column)
        shares = (np.where(np.isnan(values), self._median, values) / 2 - self._low / 2) / self.span
        return np.nan_to_num(shares, posinf=1.0, neginf=0.0)

    def _numbers(self, column: Column) -> Array:
        if self._categories is None:
            return column.floats()
        codes = self._categories.codes(column)
        return np.where(codes == self._categories.n_parts, np.nan, codes)
