"""Which rules count for each row, and what each contributes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut.rules.scoring import Scorer
from roughcut.rules.text import conclusion, outcome, premises

if TYPE_CHECKING:
    from roughcut.rules.ruleset import RuleSet


def explain(model: RuleSet, X: Any) -> pd.DataFrame:
    scorer = Scorer(model, model.read(X))
    probabilities, steps = scorer.score()
    rows, rules, shares = _counting_rules(scorer, steps)
    receivers = np.array(model.receivers(), dtype=np.intp)[rules]
    contributions = shares * np.array([rule.weight for rule in model])[rules]
    lines = [(rows, rules + 1, receivers, contributions)]
    if model.kind == "log-odds":
        everyone = np.arange(len(steps))
        for index, base in enumerate(model.steps[0].base or ()):
            if len(model.classes) != 2 or index == model.positive_index:
                lines.append((everyone, 0 * everyone, np.full_like(everyone, index), np.full(len(steps), base)))
    else:
        left = np.flatnonzero(steps == len(model.steps))
        chosen = model.decide(probabilities[left])
        lines.append((left, 0 * left, chosen, probabilities[left, chosen]))
    rows, numbers, receivers, contributions = (np.concatenate(part) for part in zip(*lines, strict=True))
    order = np.lexsort((numbers, rows))
    rows, numbers = rows[order], numbers[order]
    texts = ["(base)" if model.kind == "log-odds" else "(no rule applies)", *map(" ".join, premises(model))]
    return pd.DataFrame(
        {
            "row": np.asarray(X.index)[rows] if isinstance(X, pd.DataFrame) else rows,
            "prediction": model.labels(probabilities, steps)[rows],
            "rule": numbers,
            "conditions": np.array(texts, dtype=object)[numbers],
            "class": pd.Series(model.classes).to_numpy()[receivers[order]],
            "contribution": contributions[order],
        }
    )


def explain_in_words(scorer: Scorer, steps: Array) -> tuple[list[str], list[str]]:
    """For each row, the numbers of the rules that count for it, and those rules spelled out."""
    model = scorer.model
    rows, rules, shares = _counting_rules(scorer, steps)
    texts = [f"IF {' '.join(pieces)}" for pieces in premises(model)]
    opening = []
    if model.kind == "log-odds" and len(model.classes) == 2:
        opening = [f"base {(model.steps[0].base or (0, 0))[model.positive_index or 0]:+g}"]

    def spell(position: int, share: float) -> str:
        rule = model[position]
        effect = {"first": "probability {:g}", "log-odds": "{:+g}"}.get(model.kind, "vote {:g}")
        partly = "" if share == 1 else "in part, "
        return f"{texts[position]} THEN {conclusion(model, rule)} ({partly}{effect.format(rule.weight * share)})"

    fallback = outcome(model, model.classes[model.decide(np.array([model.fallback]))[0]])
    nothing = f"no rule applies, so {fallback}" if model.abstain_label is None else "no rule applies"
    bounds = np.searchsorted(rows, np.arange(len(steps) + 1)).tolist()
    pairs = list(zip(rules.tolist(), shares.tolist(), strict=True))
    spelled: dict[tuple[tuple[int, float], ...], tuple[str, str]] = {}
    results = []
    for row in range(len(steps)):
        counting = tuple(pairs[bounds[row] : bounds[row + 1]])
        if counting not in spelled:
            numbers = " ".join(str(position + 1) for position, _ in counting)
            spelled[counting] = numbers, "; ".join([*opening, *(spell(*pair) for pair in counting)]) or nothing
        results.append(spelled[counting])
    return [numbers for numbers, _ in results], [words for _, words in results]


def _counting_rules(scorer: Scorer, steps: Array) -> tuple[Array, Array, Array]:
    """Rows, rule positions and shares of the weight, sorted by row and then rule."""

    def find(rows: slice, met: Array) -> tuple[Array, Array, Array]:
        shares = np.zeros(met.shape[::-1])
        for number, step in enumerate(scorer.model.steps):
            answered = steps[rows] == number
            shares[answered] = scorer.shares(step, met[:, answered]).T
        row, rule = np.nonzero(shares)
        return row + rows.start, rule, shares[row, rule]

    rows, rules, shares = (np.concatenate(part) for part in zip(*scorer.matcher.map(find), strict=True))
    return rows, rules, shares
