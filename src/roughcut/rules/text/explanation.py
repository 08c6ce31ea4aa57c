"""Which rules count for each row, and what each contributes."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.rules.model.combiners import Sum
from roughcut.rules.model.links import Log
from roughcut.rules.model.model import Model, Scored, predicted_outcomes, score
from roughcut.rules.text.listing import fallback_text, premises
from roughcut.rules.text.wording import wording_of
from roughcut.table import Table
from roughcut.table.target import Classes


@dataclass(frozen=True)
class _Lines:
    """Lines of an explanation: the row, the rule's number (0 for none), the class that gains, and by how much."""

    rows: Array
    numbers: Array
    receivers: Array
    amounts: Array


def explanation_frame(model: Model, table: Table, index: pd.Index | None) -> pd.DataFrame:
    scored = score(model, table, explain=True)
    parts = [_rule_lines(model, scored), _fallback_lines(model, scored), *_base_lines(model, table.n_rows)]
    lines = _Lines(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])})
    order = np.lexsort((lines.numbers, lines.rows))
    rows, numbers = lines.rows[order], lines.numbers[order]
    texts = [wording_of(model).no_rule, *map(" ".join, premises(model))]
    columns = {
        "row": rows if index is None else np.asarray(index)[rows],
        "prediction": predicted_outcomes(model, scored)[rows],
        "rule": numbers,
        "conditions": np.array(texts, dtype=object)[numbers],
    }
    if isinstance(model.target, Classes):
        columns["class"] = pd.Series(model.target.labels).to_numpy()[lines.receivers[order]]
    columns["contribution"] = lines.amounts[order]
    if isinstance(model.combiner, Sum) and isinstance(model.combiner.link, Log):
        columns["ratio"] = np.exp(columns["contribution"])
    return pd.DataFrame(columns)


def _rule_lines(model: Model, scored: Scored) -> _Lines:
    found = scored.contributions
    assert found is not None
    weights = np.full((len(model.rules), model.target.n_outputs), np.nan)
    for own, rule in zip(weights, model.rules, strict=True):
        by_class = model.combiner.weights_by_class(rule)
        own[list(by_class)] = list(by_class.values())
    entries, receivers = np.nonzero(~np.isnan(weights)[found.rules])
    rules = found.rules[entries]
    return _Lines(found.rows[entries], rules + 1, receivers, found.shares[entries] * weights[rules, receivers])


def _fallback_lines(model: Model, scored: Scored) -> _Lines:
    rows = np.flatnonzero(~scored.answered)
    chosen = model.decision.choose(scored.predictions[rows]) if len(rows) else rows
    return _Lines(rows, np.zeros_like(rows), chosen, scored.predictions[rows, chosen])


def _base_lines(model: Model, n_rows: int) -> list[_Lines]:
    rows = np.arange(n_rows)
    return [
        _Lines(rows, np.zeros_like(rows), np.full_like(rows, index), np.full(n_rows, base))
        for index, base in model.combiner.starting_points(model.target.n_outputs).items()
    ]


def explain_in_words(model: Model, scored: Scored) -> tuple[list[str], list[str]]:
    """For each row, the numbers of the rules that count for it, and those rules spelled out."""
    found, wording = scored.contributions, wording_of(model)
    assert found is not None
    texts = [
        " ".join(wording.sentence(rule, pieces, wording.conclusion(rule)))
        for rule, pieces in zip(model.rules, premises(model), strict=True)
    ]
    bases = model.combiner.starting_points(model.target.n_outputs)
    opening = list(map(wording.base, bases.values())) if len(bases) == 1 else []
    names_a_class = model.decision.abstain_label is None and not opening
    nothing = "no rule applies" + (f", so {fallback_text(model)}" if names_a_class else "")

    def spell(position: int, share: float) -> str:
        rule = model.rules[position]
        weights, partly = model.combiner.weights_by_class(rule), "" if share == 1 or rule.slope else "in part, "
        effects = [
            (f"{wording.outcome(at)} " if len(weights) > 1 else "") + wording.effect(weight * share)
            for at, weight in weights.items()
        ]
        return f"{texts[position]} ({partly}{', '.join(effects)})"

    pairs = list(zip(found.rules.tolist(), found.shares.tolist(), strict=True))
    spelled: dict[tuple[tuple[int, float], ...], tuple[str, str]] = {}
    numbers, words = [], []
    for start, stop in pairwise(np.searchsorted(found.rows, np.arange(len(scored.answered) + 1)).tolist()):
        counting = tuple(pairs[start:stop])
        if counting not in spelled:  # Many rows meet the same rules.
            listed = " ".join(str(position + 1) for position, _ in counting)
            spelled[counting] = listed, "; ".join([*opening, *(spell(*pair) for pair in counting)]) or nothing
        numbers.append(spelled[counting][0])
        words.append(spelled[counting][1])
    return numbers, words
