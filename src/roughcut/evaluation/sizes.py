"""How the score grows with the number of rules."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from roughcut._core.errors import RoughcutError
from roughcut.evaluation.cross_validation import evaluate

SIZES = (1, 2, 4, 8, 12, 16, 24, 32)


def score_by_size(model: Any, X: Any, y: Any, *, sizes: Iterable[int] = SIZES, **settings: Any) -> pd.DataFrame:
    """Cross-validate a learner at each of several limits on its rules, on the same folds.

    Picking a size by this table tunes on it, so the score of the size that you pick is slightly flattering.

    Parameters
    ----------
    model : estimator
        A learner with the parameter `max_rules`.
    X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        The outcome of each row.
    sizes : iterable of int, default=(1, 2, 4, 8, 12, 16, 24, 32)
        The values of `max_rules` to try.
    **settings : dict
        Other arguments of `evaluate`, such as `groups` or `cv`.

    Returns
    -------
    DataFrame
        For each `max_rules`, the mean numbers of `rules` and `conditions` that the models really have, and their `auc`,
        `auc_se`, `accuracy` and `log_loss`; or the like figures of another target, such as `r2` and `r2_se`.
    """
    from sklearn.base import clone

    if "max_rules" not in model.get_params():
        raise RoughcutError("Only the weighted, scorecard and rough-set methods have a limit on their rules to vary.")
    rows = []
    settings["time"] = False if settings.get("time") is None else settings["time"]  # No second score is wanted.
    for size in sizes:
        result = evaluate(clone(model).set_params(max_rules=size), X, y, **settings)
        figures = {result.measure.key: result.score, f"{result.measure.key}_se": result.score_se}
        figures |= {name: getattr(result, name) for name in result.measure.companions}
        rows.append({"max_rules": size, "rules": result.n_rules, "conditions": result.n_conditions} | figures)
    return pd.DataFrame(rows)
