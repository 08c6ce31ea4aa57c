"""The tables and sentences of a comparison, which the terminal, a notebook and the page share."""

import pandas as pd

from roughcut._core.text import printable
from roughcut.evaluation.significance import Friedman

FEW_TABLES = "The tests take each table as one observation, since its folds overlap. Wilcoxon's needs six to reach 5%."


def comparison_rows(frame: pd.DataFrame) -> list[list[str]]:
    """A heading and a row of texts for each method, from one table's part of `Comparison.to_frame`."""
    formats = {
        "auc": ".3f",
        "auc_se": ".3f",
        "accuracy": ".1%",
        "coverage": ".1%",
        "rules": ",.1f",
        "conditions": ",.1f",
        "seconds": ".3f",
    }
    rows = [["method", "AUC", "std. error", "accuracy", "rows covered", "rules", "conditions", "seconds"]]
    for row in frame.to_dict("records"):
        rows.append(
            [
                printable(row["method"]),
                *("-" if pd.isna(row[name]) else format(row[name], own) for name, own in formats.items()),
            ]
        )
    return rows


def wilcoxon_rows(pairs: pd.DataFrame) -> list[list[str]]:
    rows = [["first", "second", "wins", "losses", "mean AUC lead", "p", "p (Holm)"]]
    for row in pairs[pairs["tables"] > 0].to_dict("records"):
        names = [printable(row["first"]), printable(row["second"]), str(row["wins"]), str(row["losses"])]
        rows.append([*names, f"{row['difference']:+.3f}", f"{row['p']:.3g}", f"{row['p_holm']:.3g}"])
    return rows


def friedman_sentences(test: Friedman) -> list[str]:
    ranks = ", ".join(f"{printable(str(name))} {rank:.2f}" for name, rank in test.mean_ranks.items())
    pairs = (
        "; ".join(f"{printable(better)} beats {printable(worse)}" for better, worse in test.different)
        or "no pair differs"
    )
    return [
        f"Friedman's test over {test.n_tables} tables: p = {test.p:.3g}. Mean ranks: {ranks}.",
        f"Multiple comparisons (Nemenyi, 5%; ranks must differ by {test.critical_difference:.2f}): {pairs}.",
    ]
