"""The ways to choose cuts, by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_count
from roughcut._core.threads import Threads
from roughcut.cuts.baselines import equal_frequency, equal_width, on_grid
from roughcut.cuts.kernels import MISSING_RANK
from roughcut.cuts.optimised import CutSearch
from roughcut.search import SEARCHES, Annealing, Search, SearchResult
from roughcut.table import Cases, Table
from roughcut.table.partition import Partition

PUBLISHED_PARTITIONS = 4

BASELINES: dict[str, Callable[[Array, Array, int], Array]] = {
    "equal-width": equal_width,
    "equal-frequency": equal_frequency,
}
METHODS = ("auto", *SEARCHES, *BASELINES)

# The published temperature of 1 is far above any difference in AUC, and would walk away from the good starts.
AUTO = Annealing(temperature=0.002, min_temperature=1e-5, cooling=0.1, rejections=600, max_evaluations=6000)


@dataclass(frozen=True, kw_only=True)
class Cutting:
    """How to choose the cuts. `method` is one of METHODS or a configured search."""

    method: str | Search
    n_partitions: int | None = None
    fixed_cuts: Mapping[Any, Any] | None = None
    objective: str = "auc"
    cv: Any = 5
    smoothing: float = 2.0

    def run(
        self, cases: Cases, rng: np.random.Generator, threads: Threads
    ) -> tuple[dict[int, Partition], SearchResult | None]:
        """The partition of each column in use, by position, and the search's record if there was one."""
        if not isinstance(self.method, Search):
            check_choice("The method for cuts", self.method, METHODS)
        check_choice("objective", self.objective, ("auc", "accuracy"))
        search = self.method if isinstance(self.method, Search) else _named_search(self.method)
        if self.n_partitions is not None:
            check_count("n_partitions", self.n_partitions, 2, MISSING_RANK if search else 10_000)
        fixed = given_partitions(cases.table, self.fixed_cuts)
        if search is None:
            return self._by_definition(cases, fixed), None
        settings = {name: getattr(self, name) for name in ("n_partitions", "objective", "cv", "smoothing")}
        return CutSearch(search=search, **settings).run(cases, fixed, rng, threads)

    def _by_definition(self, cases: Cases, fixed: Mapping[int, Partition]) -> dict[int, Partition]:
        partitions = {}
        for at, column in enumerate(cases.table):
            if at in fixed:
                partitions[at] = fixed[at]
            elif column.attribute.on_scale:
                values = column.floats()
                cuts = BASELINES[str(self.method)](values, cases.weights, self.n_partitions or PUBLISHED_PARTITIONS)
                partitions[at] = Partition(column.attribute, on_grid(column.attribute, cuts))
            elif column.attribute.kind != "ignored":
                partitions[at] = Partition.by_category(column)
        return partitions


def given_partitions(table: Table, cuts: Mapping[Any, Any] | None) -> dict[int, Partition]:
    """Users' own cuts, by column position."""
    if cuts is not None and not isinstance(cuts, Mapping):
        raise RoughcutError(f"fixed_cuts must be a dict such as {{'age': [18, 65]}}, not {cuts!r}.")
    positions = {table.position(name): own for name, own in (cuts or {}).items()}
    return {at: Partition.given(table.columns[at], own) for at, own in positions.items()}


def _named_search(name: str) -> Search | None:
    return replace(AUTO) if name == "auto" else SEARCHES[name]() if name in SEARCHES else None
