"""Which rules count for each row, and what each contributes."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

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


def explain_in_words(model: Model, scored: Scored) -> tuple[pa.Array, pa.Array]:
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

    def spelled(position: int, shares: list[float]) -> list[str]:
        rule = model.rules[position]
        weights = model.combiner.weights_by_class(rule)
        effects = [
            [named + wording.effect(weight * share) for share in shares]
            for at, weight in weights.items()
            for named in [f"{wording.outcome(at)} " if len(weights) > 1 else ""]
        ]
        starts = [f"{texts[position]} ({'' if share == 1 or rule.slope else 'in part, '}" for share in shares]
        return [f"{start}{', '.join(own)})" for start, *own in zip(starts, *effects, strict=True)]

    # Each rule is spelled once for each share with which it counts.
    phrases, phrase_of = list[str](), np.empty(len(found.rules), dtype=np.intp)
    for position, entries in pd.Series(found.rules).groupby(found.rules).indices.items():
        codes, shares = pd.factorize(found.shares[entries])
        phrase_of[entries] = codes + len(phrases)
        phrases += spelled(cast(int, position), shares.tolist())
    starts = np.searchsorted(found.rows, np.arange(len(scored.answered) + 1))
    numbers = _joined_by_row([str(at + 1) for at in range(len(texts))], found.rules, starts, " ")
    words = _joined_by_row(phrases, phrase_of, starts, "; ")
    if opening:
        words = pc.binary_join_element_wise(_text(opening[0]), words, _text("; "))
    return numbers, pc.if_else(np.diff(starts) > 0, words, _text(opening[0] if opening else nothing))


def _joined_by_row(texts: list[str], chosen: Array, starts: Array, separator: str) -> pa.Array:
    """Each row has the texts that are `chosen` from its entry of `starts` until the next row's."""
    lists = pa.LargeListArray.from_arrays(starts, pa.array(texts, pa.large_string()).take(chosen))
    return pc.binary_join(lists, _text(separator))


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())
