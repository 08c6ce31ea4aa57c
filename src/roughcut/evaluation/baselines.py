"""Models by name for a comparison: our methods, and the usual others from scikit-learn."""

import importlib
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from roughcut._core.arrays import Array
from roughcut._core.errors import unknown_name
from roughcut.cuts.methods import METHODS as CUTS
from roughcut.evaluation import measured_baselines
from roughcut.learners.methods import DEFAULT_METHOD, METHODS, make_learner
from roughcut.learners.transformer import TableTransformer
from roughcut.table import Cases, Column, Table
from roughcut.table.guards import Guards
from roughcut.table.measured import Counts, Measured
from roughcut.table.partition import Partition
from roughcut.table.target import Target

BASELINES: dict[str, tuple[str, dict[str, Any]]] = {
    "naive-bayes": ("sklearn.naive_bayes.GaussianNB", {"var_smoothing": 1e-3}),
    "nearest-neighbours": ("sklearn.neighbors.KNeighborsClassifier", {}),
    "tree": ("sklearn.tree.DecisionTreeClassifier", {"max_leaf_nodes": 16}),
    "logistic": ("sklearn.linear_model.LogisticRegression", {"max_iter": 1000}),
    "svm": ("sklearn.svm.SVC", {}),
    "neural-network": ("sklearn.neural_network.MLPClassifier", {"hidden_layer_sizes": (32,), "max_iter": 300}),
    "boosting": ("sklearn.ensemble.HistGradientBoostingClassifier", {}),
}
_FUZZY = {
    "anfis": "fuzzy.AnfisClassifier",
    "mega-fuzzification": "fuzzy.MegaFuzzificationClassifier",
    "frnn": "fuzzy_rough.FuzzyRoughClassifier",
}
NAMES = (*METHODS, *(f"rough-set:{cuts}" for cuts in CUTS), *_FUZZY, *BASELINES)
_OTHER_NAMES = {"linear": "logistic", "fuzzy-rough": "frnn"}

_MOST_CATEGORIES = 100


def named_model(name: str, random_state: int | None, kind: Target | None = None) -> Any:
    """One of NAMES. The name of a way to cut stands for the rough-set method with those cuts."""
    if isinstance(kind, Measured):
        return _for_measured(name, random_state, kind)
    name = _OTHER_NAMES.get(name, name.replace("neighbors", "neighbours"))
    if name in METHODS:
        return make_learner(name, {}, {"random_state": random_state})
    if (cuts := name.removeprefix("rough-set:")) in CUTS:
        return make_learner("rough-set", {"cuts": cuts}, {"random_state": random_state})
    if name not in NAMES:
        raise unknown_name("method", name, NAMES)
    path, settings = BASELINES.get(name) or (f"roughcut.learners.{_FUZZY[name]}", {})
    module, _, class_name = path.rpartition(".")
    model = getattr(importlib.import_module(module), class_name)(**settings)
    if "random_state" in model.get_params():
        model.set_params(random_state=random_state)
    return (
        model
        if name in _FUZZY
        else make_pipeline(NumericEncoder(keep_gaps=name == "boosting"), StandardScaler(), model)
    )


def _for_measured(name: str, random_state: int | None, kind: Measured) -> Any:
    if name in METHODS:
        loss = "poisson" if isinstance(kind, Counts) else "gamma" if getattr(kind, "relative", False) else "squared"
        return make_learner(name, {}, {"random_state": random_state, "loss": loss}, kind.task)
    name = measured_baselines.OTHER_NAMES.get(name, name)
    if name not in measured_baselines.BASELINES:
        raise unknown_name(f"method for {kind.kind} called", name, (DEFAULT_METHOD, *measured_baselines.BASELINES))
    encoder = NumericEncoder(keep_gaps=name == "boosting", has_classes=False)
    return make_pipeline(encoder, StandardScaler(), measured_baselines.measured_baseline(name, kind, random_state))


class NumericEncoder(TableTransformer):
    """Any table as floats: a column for each of the commonest categories, and the median for a missing number."""

    def __init__(self, *, keep_gaps: bool = False, keep_columns: Any = None, has_classes: bool = True) -> None:
        self.has_classes = has_classes
        self.keep_columns = keep_columns
        self.keep_gaps = keep_gaps

    def fit(self, X: Any, y: Any = None) -> Self:
        table = Table.of(X)
        table = (
            Guards.of(self)
            .screened(Cases.of(table, np.zeros(table.n_rows) if y is None or not self.has_classes else y))
            .table
        )
        self._remember_columns(table)
        self.encodings_ = [self._encoding(column) for column in table]
        return self

    def transform(self, X: Any) -> Array:
        table = self._read(X)
        blocks = [np.zeros((table.n_rows, 0))]
        for column, encoding in zip(table, self.encodings_, strict=True):
            if isinstance(encoding, Partition):
                blocks.append(encoding.codes(column)[:, None] == np.arange(len(encoding.groups)))
            else:
                low, median, high = encoding
                blocks.append(
                    np.nan_to_num(column.floats(), nan=np.nan if self.keep_gaps else median, posinf=high, neginf=low)[
                        :, None
                    ]
                )
        return np.hstack(blocks)

    @staticmethod
    def _encoding(column: Column) -> Partition | Array:
        if column.attribute.on_scale:
            finite = column.floats()[np.isfinite(column.floats())]
            return np.quantile(finite, (0, 0.5, 1)) if len(finite) else Partition(column.attribute)
        partition = Partition.by_category(column)
        sizes = np.bincount(partition.codes(column), minlength=partition.n_parts)[: len(partition.groups)]
        return replace(
            partition, groups=tuple(partition.groups[at] for at in np.argsort(-sizes, kind="stable")[:_MOST_CATEGORIES])
        )
