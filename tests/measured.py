"""Tables with a number, a count or a time to an event, for the tests of all three."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pytest
from helpers import patients

import roughcut as rc

KINDS = ("squared", "gamma", "poisson", "survival")
each_kind = pytest.mark.parametrize("kind", KINDS)


def learner(kind, **more):
    if kind == "survival":
        return rc.WeightedRuleSurvival(random_state=0, **more)
    return rc.WeightedRuleRegressor(loss=kind, random_state=0, **more)


@dataclass
class Job:
    """`more` are the keywords that `fit` and `evaluate` need, and `options` those of the command."""

    kind: str
    X: pd.DataFrame
    y: Any
    more: dict
    options: str

    def fit(self, **settings):
        return learner(self.kind, **settings).fit(self.X, self.y, **self.more)

    @property
    def frame(self):
        return pd.concat([self.X, self.y, *self.more.values()], axis=1)


def job_of(kind, X, effect, seed=0):
    """The effect is on the scale of the loss: an amount, or the logarithm of a ratio."""
    rng, effect = np.random.default_rng(seed + 1000), np.asarray(effect, dtype=float)
    if kind == "survival":
        times, ends = rng.exponential(100 * np.exp(-effect)), rng.uniform(0, 300, len(X))
        y = pd.DataFrame({"days": np.ceil(np.minimum(times, ends)), "died": times < ends})
        return Job(kind, X, y, {}, "--target days --event died")
    if kind == "poisson":
        years = pd.Series(rng.uniform(0.2, 3, len(X)).round(2), name="years")
        y = pd.Series(rng.poisson(years * np.exp(effect)), name="claims")
        return Job(kind, X, y, {"exposure": years}, "--target claims --exposure years")
    y = 10 + effect + rng.normal(0, 0.7, len(X)) if kind == "squared" else rng.gamma(4, 25 * np.exp(effect))
    return Job(kind, X, pd.Series(y.round(3), name="cost"), {}, f"--target cost --loss {kind}")


def patients_job(kind, n_rows=500, seed=0):
    X = patients(n_rows, seed)[0]
    effect = (
        (X.age - 50) / 40 + 0.8 * (X.region == "north") + 0.7 * (X.stage == "III") + 0.1 * X.dose.fillna(9) * X.smoker
    )
    return job_of(kind, X, effect - 0.7, seed)
