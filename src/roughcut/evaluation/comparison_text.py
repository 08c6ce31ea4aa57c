"""The tables and sentences of a comparison, which the terminal, a notebook and the page share.

`scores` has a row for each table and a column for each method. Names are as the user gave them.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from roughcut._core.text import counted
from roughcut.evaluation.measures import Measure, heading_of, text_of
from roughcut.evaluation.significance import DECIMALS, FEWEST_METHODS, FEWEST_TABLES, LEVEL, Friedman, leads_in_ranks

# With fewer tables, Wilcoxon's test cannot reach 5%.
_TABLES_FOR_SIGNIFICANCE = 6
_SHARES = ("accuracy", "coverage")
_SIZES_AND_ERRORS = ("rules", "conditions", "rmse", "mae")


def distinct_texts(key: str, values: Sequence[float]) -> list[str]:
    """With as many digits as it takes for figures that differ to read differently, and none as perfect that is not."""
    texts = [text_of(key, value) for value in values]
    if key == "seconds" or key.endswith("_se"):  # Their last digits mean nothing.
        return texts
    perfect = [] if key in _SIZES_AND_ERRORS else [1.0]
    different = {round(value, DECIMALS) for value in (*values, *perfect) if math.isfinite(value)}
    if len({text_of(key, value) for value in different}) == len(different):
        return texts
    form = "%" if key in _SHARES else "f"
    for decimals in range(max(len(text.removesuffix("%").partition(".")[2]) for text in texts), DECIMALS + 1):
        if len({f"{value:z.{decimals}{form}}" for value in different}) == len(different):
            break
    return [f"{round(value, DECIMALS):z,.{decimals}{form}}" if math.isfinite(value) else "-" for value in values]


def comparison_rows(frame: pd.DataFrame) -> list[list[str]]:
    """A heading and a row of texts for each method, from one table's part of `Comparison.to_frame`."""
    keys = [str(key) for key in frame.columns if key not in ("table", "method", "error")]
    columns = [distinct_texts(key, frame[key].tolist()) for key in keys]
    return [["method", *map(heading_of, keys)], *map(list, zip(frame["method"], *columns, strict=True))]


def best_methods(scores: pd.Series) -> list[str]:
    """Those with the highest score on one table. There are none unless two methods have a score."""
    known = scores.dropna().round(DECIMALS)
    return list(known.index[known == known.max()]) if len(known) > 1 else []


def best_marks(scores: pd.Series) -> list[str]:
    """A word for each method on one table."""
    best = best_methods(scores)
    return [("best" if len(best) == 1 else "tied best") if method in best else "" for method in scores.index]


def failures(errors: Mapping[tuple[str, str], str], table: str) -> list[tuple[str, str]]:
    """Each message on one table, after the methods that it stopped."""
    stopped: dict[str, list[str]] = {}
    for (own, method), error in errors.items():
        if own == table:
            stopped.setdefault(error, []).append(method)
    return [(_in_a_row(methods), error) for error, methods in stopped.items()]


def few_tables(scores: pd.DataFrame) -> str:
    """A warning, if there are too few to show a difference."""
    if len(scores.columns) < 2 or (scores.count(axis=1) > 1).sum() >= _TABLES_FOR_SIGNIFICANCE:
        return ""
    return "The tests take each table as one observation, since its folds overlap. Wilcoxon's needs six to reach 5%."


def wilcoxon_title(measure: Measure) -> str:
    return f"Wilcoxon's signed-rank test, with one {measure.name} per table"


def wilcoxon_rows(pairs: pd.DataFrame, measure: Measure) -> list[list[str]]:
    rows = [["first", "second", "tables", "wins", "losses", f"mean {measure.name} lead", "p", "p (Holm)"]]
    for row in pairs[pairs["tables"] > 0].to_dict("records"):
        counts = [str(row[name]) for name in ("tables", "wins", "losses")]
        figures = [_lead_text(row["difference"]), f"{row['p']:.3g}", f"{row['p_holm']:.3g}"]
        rows.append([row["first"], row["second"], *counts, *figures])
    return rows


def friedman_sentences(test: Friedman | None, scores: pd.DataFrame) -> list[str]:
    """What the test found, and what it had to leave out. Nothing, if there was never enough for it."""
    if len(scores.columns) < FEWEST_METHODS or len(scores) < FEWEST_TABLES:
        return []
    if test is None:
        return ["Friedman's test was not run: it needs three methods that have a score on the same two tables."]
    ranks = ", ".join(f"{name} {rank:.2f}" for name, rank in test.mean_ranks.items())
    pairs = "; ".join(f"{better} beats {worse}" for better, worse in test.different) or "no pair differs"
    return [
        f"Friedman's test over {test.n_tables} tables: p = {test.p:.3g}. Mean ranks (1 is the best): {ranks}.",
        f"Multiple comparisons (Nemenyi, 5%; ranks must differ by {test.critical_difference:.2f}): {pairs}.",
        *_left_out(scores),
    ]


def summary_sentences(
    frame: pd.DataFrame,
    scores: pd.DataFrame,
    measure: Measure,
    wilcoxon: pd.DataFrame | None,
    friedman: Friedman | None,
) -> list[str]:
    """Which method did best, and whether that could be chance. `frame` is `Comparison.to_frame`."""
    contested = scores[scores.count(axis=1) > 1]
    if contested.empty:
        said = ["No table has a score for two methods, so none can be called the best."]
    elif len(contested) == 1:
        said = _on_one_table(frame[frame["table"] == contested.index[0]].set_index("method"), measure)
    else:
        said = [_wins(contested, measure), *_findings(contested, wilcoxon, friedman)]
    n_missing = scores.isna().sum()
    for count in sorted(set(n_missing) - {0}, reverse=True):
        where = f" on {'any' if count == len(scores) else count} of the {len(scores)} tables" if len(scores) > 1 else ""
        said.append(f"There is no score for {_in_a_row(n_missing.index[n_missing == count])}{where}.")
    return said


def _on_one_table(figures: pd.DataFrame, measure: Measure) -> list[str]:
    scores, errors = figures[measure.key].dropna(), figures[f"{measure.key}_se"]
    texts = dict(zip(scores.index, distinct_texts(measure.key, scores.tolist()), strict=True))
    best = best_methods(scores)
    first, verb = best[0], "has" if len(best) == 1 else "share"
    said = [f"On {figures['table'].iloc[0]}, {_in_a_row(best)} {verb} the highest {measure.name}, {texts[first]}."]
    if scores[first] <= measure.chance:
        return [*said, f"That is no better than {measure.rival}."]
    if len(best) == 1:
        second = str(scores.drop(first).idxmax())
        said.append(f"Next is {second}, with {texts[second]}.")
        if scores[first] - scores[second] < 2 * math.hypot(errors[first], errors[second]):
            said.append("The lead is small beside the standard errors, so it could be chance.")
    return said


def _wins(scores: pd.DataFrame, measure: Measure) -> str:
    winners = [best_methods(row) for _, row in scores.iterrows()]
    wins = pd.Series([best[0] for best in winners if len(best) == 1], dtype=object).value_counts()
    parts = [f"{method} has the highest {measure.name} on {n_wins}" for method, n_wins in wins.iloc[:1].items()]
    parts += [f"{method} on {n_wins}" for method, n_wins in wins.iloc[1:].items()]
    if n_ties := len(winners) - wins.sum():
        parts.append(f"the highest {measure.name} is shared on {n_ties}")
    return f"Of {counted(len(scores), 'table')} with scores to compare, {_in_a_row(parts)}."


def _findings(scores: pd.DataFrame, wilcoxon: pd.DataFrame | None, friedman: Friedman | None) -> list[str]:
    rows = [] if wilcoxon is None else wilcoxon[wilcoxon["p_holm"] < LEVEL].to_dict("records")
    pairs = [(row["first"], row["second"]) for row in rows]
    by_wilcoxon = [(a, b) if leads_in_ranks(scores[a], scores[b]) else (b, a) for a, b in pairs]
    found = {"Wilcoxon's": by_wilcoxon, "Nemenyi's": friedman.different if friedman else []}
    said = [f"By {test} test, beyond chance, {_who_beats_whom(own)}." for test, own in found.items() if own]
    if said:
        return said
    few = f", which is usual with only {len(scores)} tables" if len(scores) < _TABLES_FOR_SIGNIFICANCE else ""
    return [f"The tests show no pair of methods to differ by more than chance{few}."]


def _who_beats_whom(pairs: list[tuple[str, str]]) -> str:
    winners = dict.fromkeys(better for better, _ in pairs)
    return "; ".join(f"{own} beats {_in_a_row(worse for better, worse in pairs if better == own)}" for own in winners)


def _left_out(scores: pd.DataFrame) -> list[str]:
    kept = scores.dropna(axis=1, how="all")
    said = [
        f"Friedman's test leaves out the method {method}, which has no score on any table."
        for method in scores.columns
        if method not in kept.columns
    ]
    for table, is_missing in kept.isna().iterrows():
        if is_missing.any():
            lacking = "any method" if is_missing.all() else _in_a_row(kept.columns[is_missing])
            said.append(f"Friedman's test leaves out the table {table}, which has no score for {lacking}.")
    return said


def _lead_text(lead: float) -> str:
    """A small lead must not read as none."""
    lead = round(lead, DECIMALS)
    decimals = max(3, -math.floor(math.log10(abs(lead)))) if lead else 3
    return f"{lead:+z.{decimals}f}"


def _in_a_row(texts: Iterable[str]) -> str:
    *firsts, last = texts
    return f"{', '.join(firsts)} and {last}" if firsts else last
