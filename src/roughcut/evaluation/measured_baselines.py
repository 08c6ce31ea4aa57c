"""The usual other models for a number, a count and a time to an event, from scikit-learn."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor, PoissonRegressor, RidgeCV
from sklearn.tree import DecisionTreeRegressor

from roughcut._core.arrays import Array
from roughcut.learners.weighted.hazards import RiskSets
from roughcut.table.measured import Measured, Quantity, Survival
from roughcut.table.weights import read_weights

BASELINES = ("tree", "linear", "boosting")
OTHER_NAMES = {"ridge": "linear", "cox": "linear"}
# After this many turns between the baseline and the weights, Cox's regression has settled.
_COX_TURNS = 10


def measured_baseline(name: str, target: Measured, random_state: int | None) -> Any:
    """It takes numbers with no gaps, but for boosting. Rates and hazards are fitted by Poisson's loss."""
    is_plain = isinstance(target, Quantity) and not target.relative
    loss = "squared_error" if is_plain else "gamma" if isinstance(target, Quantity) else "poisson"
    if name == "linear":
        linear = GammaRegressor if loss == "gamma" else PoissonRegressor
        model = RidgeCV(np.logspace(-2, 4, 13)) if is_plain else linear(alpha=1e-3, max_iter=300)
    elif name == "tree":
        criterion = "poisson" if loss == "poisson" else "squared_error"
        model = DecisionTreeRegressor(criterion=criterion, max_leaf_nodes=16, random_state=random_state)
        model.set_params(min_samples_leaf=0.02 if loss == "poisson" else 5)
    else:
        model = HistGradientBoostingRegressor(loss=loss, early_stopping=loss == "poisson" or "auto")
        model.set_params(random_state=random_state, max_leaf_nodes=8 if loss == "poisson" else 31)
    return HazardRegressor(model, _COX_TURNS if name == "linear" else 1) if isinstance(target, Survival) else model


class HazardRegressor(BaseEstimator):
    """Proportional hazards from any `regressor` of rates, which is fitted in `turns` with the baseline.

    A linear one gives Cox's regression, and a tree LeBlanc and Crowley's tree of relative risks.
    """

    def __init__(self, regressor: Any, turns: int = 1) -> None:
        self.regressor = regressor
        self.turns = turns

    def fit(self, X: Array, y: Any, sample_weight: Any = None) -> Self:
        y, weights = Survival().read(y, len(X))[1], read_weights(sample_weight, len(X))
        sets, risks = RiskSets.of(y), np.ones(len(X))
        for _ in range(self.turns):
            exposures = sets.exposures(risks, weights)
            seen = exposures > 0
            rates = y["amount"][seen] / exposures[seen]
            self.regressor_ = clone(self.regressor).fit(X[seen], rates, sample_weight=(weights * exposures)[seen])
            risks = np.maximum(self.regressor_.predict(X), 1e-12)
        return self

    def predict(self, X: Array) -> Array:
        return self.regressor_.predict(X)
