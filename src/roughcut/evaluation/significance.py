"""Tests for whether methods differ, after Demsar.

Each observation is one table: folds overlap, so they are not units.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.errors import RoughcutError
from roughcut._core.text import counted

LEVEL = 0.05
# Scores that agree to so many decimals differ only by the rounding of sums, and count as tied.
DECIMALS = 12
FEWEST_METHODS, FEWEST_TABLES = 3, 2


def wilcoxon_test(first: Any, second: Any) -> float:
    """Test whether two methods differ, with Wilcoxon's signed-rank test on paired scores.

    Parameters
    ----------
    first : array-like of shape (n_tables,)
        One method's score on each table. Folds of one table overlap, so they will not do as observations.
    second : array-like of shape (n_tables,)
        The other method's scores on the same tables.

    Returns
    -------
    float
        The two-sided p-value. Pairs that tie or lack a score are dropped. With fewer than two left, it is 1.

    Examples
    --------
    >>> wilcoxon_test([0.91, 0.82, 0.73, 0.94, 0.85, 0.76], [0.9, 0.8, 0.7, 0.9, 0.8, 0.7])
    0.03125
    """
    from scipy.stats import wilcoxon

    differences = np.round(np.asarray(first, dtype=float) - np.asarray(second, dtype=float), DECIMALS)
    differences = differences[np.abs(differences) > 0]
    return float(wilcoxon(differences).pvalue) if len(differences) > 1 else 1.0


def leads_in_ranks(first: pd.Series, second: pd.Series) -> bool:
    """Whether Wilcoxon's test leans to the first. One large loss can give the mean lead the other sign."""
    lead = (first - second).round(DECIMALS)
    lead = lead[lead.abs() > 0]
    return bool((np.sign(lead) * lead.abs().rank()).sum() > 0)


def pairwise_wilcoxon(scores: pd.DataFrame) -> pd.DataFrame:
    """Each pair of columns, on the rows where both have a score. `p_holm` allows for the number of pairs."""
    rows = []
    for first, second in combinations(scores.columns, 2):
        both = scores[[first, second]].dropna()
        lead = (both[first] - both[second]).round(DECIMALS)
        counts = {"tables": len(both), "wins": int((lead > 0).sum()), "losses": int((lead < 0).sum())}
        rows.append(
            {
                "first": first,
                "second": second,
                **counts,
                "difference": lead.mean(),
                "p": wilcoxon_test(both[first], both[second]),
            }
        )
    pairs = pd.DataFrame(rows, columns=["first", "second", "tables", "wins", "losses", "difference", "p"])
    ranked = pairs["p"].sort_values(kind="stable")
    return pairs.assign(p_holm=(ranked * np.arange(len(ranked), 0, -1)).cummax().clip(upper=1))


@dataclass(frozen=True, eq=False, repr=False)
class Friedman:
    """Friedman's test, and Nemenyi's multiple comparisons. Rank 1 is the highest score.

    `different` lists the pairs (better, worse) whose mean ranks lie at least `critical_difference` apart, if the
    test rejects at 5%.
    """

    statistic: float
    p: float
    n_tables: int
    mean_ranks: pd.Series
    critical_difference: float
    different: list[tuple[str, str]]

    def __repr__(self) -> str:
        size = f"{len(self.mean_ranks)} methods on {self.n_tables:,} tables"
        return f"<Friedman: {size}, p = {self.p:.3g}, {counted(len(self.different), 'pair differs', 'pairs differ')}>"


def friedman_test(scores: pd.DataFrame) -> Friedman:
    """Test whether three or more methods differ, with Friedman's test and Nemenyi's comparisons of pairs.

    Parameters
    ----------
    scores : DataFrame of shape (n_tables, n_methods)
        Each method's score on each table, where higher is better. Rows that lack a score are left out.

    Returns
    -------
    Friedman
        The `statistic`, its `p` value and `n_tables`; the `mean_ranks`, where 1 is the best; and as `different`, the
        pairs (better, worse) whose ranks lie at least `critical_difference` apart, if the test rejects at 5%.

    Examples
    --------
    >>> scores = pd.DataFrame({"a": [0.9] * 6, "b": [0.8] * 6, "c": [0.7] * 6})
    >>> friedman_test(scores).different
    [('a', 'c')]
    """
    from scipy.stats import friedmanchisquare, studentized_range

    ranks = scores.dropna().round(DECIMALS).rank(axis=1, ascending=False)
    n_tables, n_methods = ranks.shape
    if n_methods < FEWEST_METHODS or n_tables < FEWEST_TABLES:
        raise RoughcutError(
            "Friedman's test needs three or more methods, each with a score on the same two or more tables."
        )
    statistic, p = (0.0, 1.0) if (ranks.nunique(axis=1) == 1).all() else friedmanchisquare(*ranks.to_numpy().T)
    critical = float(
        studentized_range.ppf(1 - LEVEL, n_methods, np.inf) * np.sqrt(n_methods * (n_methods + 1) / (12 * n_tables))
    )
    means = ranks.mean().sort_values(kind="stable")
    different = [(a, b) for a, b in combinations(means.index, 2) if p < LEVEL and means[b] - means[a] >= critical]
    return Friedman(float(statistic), float(p), n_tables, means, critical, different)
