"""The tables and sentences of a comparison, which the terminal, a notebook and the page share."""

import pandas as pd

from roughcut._core.text import printable
from roughcut.evaluation.measures import Measure, heading_of, text_of
from roughcut.evaluation.significance import Friedman

FEW_TABLES = "The tests take each table as one observation, since its folds overlap. Wilcoxon's needs six to reach 5%."


def comparison_rows(frame: pd.DataFrame) -> list[list[str]]:
    """A heading and a row of texts for each method, from one table's part of `Comparison.to_frame`."""
    keys = [key for key in frame.columns if key not in ("table", "method", "error")]
    rows = [[printable(row["method"]), *(text_of(key, row[key]) for key in keys)] for row in frame.to_dict("records")]
    return [["method", *map(heading_of, map(str, keys))], *rows]


def wilcoxon_rows(pairs: pd.DataFrame, measure: Measure) -> list[list[str]]:
    rows = [["first", "second", "wins", "losses", f"mean {measure.name} lead", "p", "p (Holm)"]]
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
