import numpy as np
import pandas as pd
import pytest

from roughcut.evaluation import merged
from roughcut.formats.parts import drawing, finding, kinds
from roughcut.learners.weighted import estimator

N_ROWS = 12_000


@pytest.fixture(autouse=True)
def small_limits(monkeypatch, tmp_path):
    """So that 12,000 rows are a long table."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(drawing, "PILOT_ROWS", 2000)
    monkeypatch.setattr(drawing, "_RARE_ROWS", 10)
    monkeypatch.setattr(estimator, "SEARCH_ROWS", 1000)
    monkeypatch.setattr(kinds, "_BATCH_ROWS", 2500)
    monkeypatch.setattr(finding, "_PART_ROWS", 3000)
    monkeypatch.setattr(merged, "MOST_CELLS", 3000)


@pytest.fixture
def loans():
    """Three predictors, and a target of each kind."""
    rng = np.random.default_rng(0)
    age, debt = rng.integers(18, 80, N_ROWS), rng.normal(size=N_ROWS).round(3)
    region = rng.choice(["east", "north", "west"], N_ROWS)
    effect = 1.5 * (age < 30) + 0.8 * debt + 1.0 * (region == "west")
    years, wait = rng.uniform(0.5, 2, N_ROWS).round(2), rng.exponential(10 * np.exp(-effect)).round(2)
    return pd.DataFrame(
        {
            "age": age,
            "debt": np.where(rng.random(N_ROWS) < 0.05, np.nan, debt),
            "region": region,
            "bad": np.where(rng.logistic(size=N_ROWS) < effect - 2, "yes", "no"),
            "loss": (10 * effect + rng.normal(100, 5, N_ROWS)).round(2),
            "claims": rng.poisson(years * np.exp(effect - 2)),
            "years": years,
            "months": np.minimum(wait, 12),
            "ended": (wait < 12).astype(int),
        }
    )
