"""What `analyze` finds in a table by fuzzy rough sets."""

from typing import Any

import numpy as np

from roughcut._core.errors import RoughcutError
from roughcut.sets.fuzzy.table import FuzzyTable
from roughcut.table import Cases

_DOUBTFUL_ROWS = 5


def check_fuzzy_options(fuzzy: bool, of_fuzzy: dict[str, bool], of_others: dict[str, bool]) -> None:
    """Refuse what the chosen analysis would ignore. Each mapping says which of its options were given."""
    if unused := [name for name, given in (of_others if fuzzy else of_fuzzy).items() if given]:
        verdict = "does not go with" if fuzzy else "needs"
        raise RoughcutError(f"The option {unused[0]!r} {verdict} --fuzzy (in Python, fuzzy=True).")


def fuzzy_summary(cases: Cases, similarity: str | None, t_norm: str | None) -> dict[str, Any]:
    """Plain values, with rows numbered from 1."""
    similarity, t_norm = similarity or "triangular", t_norm or "lukasiewicz"
    table = FuzzyTable(cases.table, cases.y, similarity=similarity, t_norm=t_norm)
    steps = table.quickreduct()  # The slowest comes first, so that too long a table is refused at once.
    region = table.positive_region()
    doubtful = [row for row in np.argsort(region.round(9), kind="stable")[:_DOUBTFUL_ROWS] if region[row] < 1]
    return {
        "target": cases.target.name,
        "n_rows": len(cases),
        "attributes": table.attributes,
        "similarity": similarity,
        "t_norm": t_norm,
        "n_rows_with_gaps": int(np.any([column.missing for column in cases.table], axis=0).sum()),
        "classes": [_class_figures(table, cases, label) for label in table.classes],
        "dependency": float(region.mean()),
        "doubtful_rows": [
            {
                "row": int(cases.positions[row]) + 1,
                "class": cases.classes[cases.y[row]],
                "membership": float(region[row]),
            }
            for row in doubtful
        ],
        "steps": [{"attribute": name, "dependency": dependency} for name, dependency in steps.items()],
        "reduct": [name for name in table.attributes if name in steps.index],
    }


def _class_figures(table: FuzzyTable, cases: Cases, label: Any) -> dict[str, Any]:
    found = table.approximate(label)
    return {
        "class": cases.classes[label],
        "rows": int(cases.counts[label]),
        "lower": float(found.lower.sum()),
        "upper": float(found.upper.sum()),
        "accuracy": found.accuracy,
    }
