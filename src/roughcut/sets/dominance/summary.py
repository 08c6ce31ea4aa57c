"""What `analyze` says of a table whose criteria have directions."""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from roughcut._core.errors import RoughcutWarning
from roughcut.sets.dominance.table import DominanceTable
from roughcut.table import Cases
from roughcut.table.attribute import plain_label

_PAIRS = 10


def dominance_summary(
    cases: Cases, preferences: Mapping[Any, str], missing: str, epsilon: float, max_reducts: int, max_seconds: float
) -> dict[str, Any]:
    """Plain values, with rows numbered from 1."""
    ranked = list(cases.target.classes.ranked)
    labels = pd.Series(cases.classes).to_numpy()[cases.y]
    y = pd.Series(pd.Categorical(labels, ranked, ordered=True) if ranked else labels, name=cases.target.name)
    table, numbers = DominanceTable(cases.table, y, preferences=preferences, missing=missing), 1 + cases.positions
    with warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        pairs = table.violations(limit=_PAIRS)
    pairs = pairs.assign(row=numbers[pairs["row"]], dominates=numbers[pairs["dominates"]])
    reducts = table.reducts(epsilon=epsilon, limit=max_reducts, max_seconds=max_seconds)
    unions = [*(("at_least", own) for own in table.classes[:0:-1]), *(("at_most", own) for own in table.classes[:-1])]
    return {
        "preferences": table.preferences,
        "classes": list(table.classes),
        "missing": missing if table.incomplete else None,
        "epsilon": epsilon,
        "n_violations": table.n_violations(),
        "violations": pairs.to_dict("records"),
        "unions": [_union_figures(table, limit, label, epsilon) for limit, label in unions],
        "quality": table.quality(epsilon=epsilon),
        "core": table.core(epsilon=epsilon),
        "reducts": list(reducts) or [table.reduct(epsilon=epsilon)],
        "reducts_complete": reducts.complete,
    }


def _union_figures(table: DominanceTable, limit: str, label: Any, epsilon: float) -> dict[str, Any]:
    found = table.approximate(**{limit: label}, epsilon=epsilon)
    sizes = {name: len(getattr(found, name)) for name in ("lower", "upper", "boundary", "outside")}
    return {"limit": limit.replace("_", " "), "class": plain_label(label), **sizes, "accuracy": found.accuracy}
