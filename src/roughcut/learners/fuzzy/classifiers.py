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
    """Jang's ANFIS: Gaussian fuzzy sets on each input, and a linear rule for each combination of them.

    The classes share the sets, and each has its own output, fitted to 0 and 1. Inputs are scaled to the range of
    training. A category counts as its position in sorted order, and a missing value as the median. A grid of more than
    1,024 rules is refused.

    Parameters
    ----------
    n_mfs : int, default=2
        The number of membership functions, or fuzzy sets, on each input.
    epochs : int, default=20
        The rounds of learning. Each fits the rules' coefficients by least squares, and moves the sets by one gradient
        step.
    step : float, default=0.02
        The length of the first gradient step.
    ridge : float, default=0.01
        The penalty on the rules' squared coefficients, of which there are often more than rows.
    class_weight : dict or "balanced", default=None
        A factor for the rows of each class. "balanced" gives every class the same total weight.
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

    Attributes
    ----------
    network_ : object
        The fitted fuzzy sets and the rules' coefficients.
    n_rules_ : int
        The number of rules: one for each combination of sets.
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names.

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
        """Learn the fuzzy sets and the rules' coefficients.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            The training rows. Text, booleans, dates and missing values are taken as they are.
        y : array-like of shape (n_samples,)
            The class of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row. By default, all weigh the same. See `weight_kind` for what a weight means.

        Returns
        -------
        object
            This estimator, fitted.
        """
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
        inputs, labels, fit_weights = self._training_rows(self._inputs(cases.table), cases)
        if len(inputs) * self.n_rules_ * (n_inputs + 1) > MAX_CELLS:
            most = MAX_CELLS // (self.n_rules_ * (n_inputs + 1))
            raise RoughcutError(
                f"A grid of {self.n_rules_:,} rules takes at most {most:,} rows, not {len(inputs):,}. {_REMEDY}"
            )
        self.low_, self.high_ = inputs.min(axis=0), inputs.max(axis=0)
        targets = np.eye(len(cases.classes))[labels]
        self.network_ = train(
            self._scaled(inputs), targets, fit_weights, self.n_mfs, self.epochs, self.step, self.ridge
        )
        return self

    def predict_proba(self, X: Any) -> Array:
        """Predict the probability of each class for each row.

        These are the network's outputs, raised to just above zero where negative, as shares of their sum.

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
        outputs = np.maximum(self.network_.outputs(self._scaled(self._inputs(table))), 1e-9)
        return np.asarray(outputs / outputs.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        """Predict the likeliest class of each row.

        Parameters
        ----------
        X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted classes.
        """
        chosen = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def _training_rows(self, inputs: Array, cases: Cases) -> tuple[Array, Array, Array]:
        return inputs, cases.y, np.array(cases.fit_weights)

    def _inputs(self, table: Table) -> Array:
        columns = [scale(table.columns[at]) for at, scale in self.scales_.items()]
        return np.array(columns).reshape(len(columns), table.n_rows).T

    def _scaled(self, inputs: Array) -> Array:
        return np.clip((inputs - self.low_) / (self.high_ - self.low_), 0, 1)


class MegaFuzzificationClassifier(AnfisClassifier):
    """ANFIS trained on the real rows and on made-up ones, for tables of a few rows.

    "Mega-fuzzification" here is `mega_trend_diffusion`: each input of a made-up row is drawn by itself from a widened,
    triangular range of its class's values. That flattens the classes' shares and blurs interactions. In all else it is
    an `AnfisClassifier`.

    Parameters
    ----------
    n_virtual : int, default=100
        The number of made-up rows for each class.
    n_mfs : int, default=2
        The number of membership functions, or fuzzy sets, on each input.
    epochs : int, default=20
        The rounds of learning. Each fits the rules' coefficients by least squares, and moves the sets by one gradient
        step.
    step : float, default=0.02
        The length of the first gradient step.
    ridge : float, default=0.01
        The penalty on the rules' squared coefficients, of which there are often more than rows.
    class_weight : dict or "balanced", default=None
        A factor for the rows of each class. "balanced" gives every class the same total weight.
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
    random_state : int, RandomState or None, default=None
        The seed of the made-up rows. The same data and whole number give the same result.

    Attributes
    ----------
    network_ : object
        The fitted fuzzy sets and the rules' coefficients.
    n_rules_ : int
        The number of rules: one for each combination of sets.
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names.

    Examples
    --------
    >>> X, y = [[1.0], [1.2], [1.3], [5.0], [5.1], [5.4]], ["low"] * 3 + ["high"] * 3
    >>> MegaFuzzificationClassifier(random_state=0).fit(X, y).predict([[1.1], [5.2]]).tolist()
    ['low', 'high']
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
            np.append(cases.fit_weights, cases.class_weights[labels]),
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
