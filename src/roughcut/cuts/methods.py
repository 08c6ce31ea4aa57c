"""The ways to choose cuts, by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_choice, check_count
from roughcut._core.threads import Threads
from roughcut.cuts.baselines import equal_frequency, equal_width, on_grid
from roughcut.cuts.kernels import MISSING_RANK
from roughcut.cuts.optimised import CutSearch
from roughcut.cuts.supervised import chi_merge, discernibility, mdlp
from roughcut.search import SEARCHES, Annealing, Search, SearchResult
from roughcut.table import Attribute, Cases, Column, Table
from roughcut.table.partition import Partition

PUBLISHED_PARTITIONS = 4

BASELINES: dict[str, Callable[[Array, Array, int], Array]] = {
    "equal-width": equal_width,
    "equal-frequency": equal_frequency,
}
_BY_COLUMN: dict[str, Callable[[Array, Cases, int | None], Array]] = {"mdlp": mdlp, "chimerge": chi_merge}
METHODS = ("auto", *SEARCHES, *BASELINES, *_BY_COLUMN, "discernibility")
# A numeric column with no more values than this is taken as already discrete, where a table is cut for analysis.
FEW_VALUES = 10
_FIRST_ROWS = 1000

# The published temperature of 1 is far above any difference in AUC, and would walk away from the good starts.
AUTO = Annealing(temperature=0.002, min_temperature=1e-5, cooling=0.1, rejections=600, max_evaluations=6000)
# An evaluation takes time for each class, so with very many the search hardly goes beyond its starts.
_MANY_CLASSES, _FEW_EVALUATIONS = 200, 100


@dataclass(frozen=True, kw_only=True)
class Cutting:
    """How to choose the cuts. `method` is one of METHODS or a configured search."""

    method: str | Search
    n_partitions: int | None = None
    fixed_cuts: Mapping[Any, Any] | None = None
    objective: str = "auc"
    cv: Any = 5
    smoothing: float = 2.0
    n_restarts: int = 1

    def run(
        self, cases: Cases, rng: np.random.Generator, threads: Threads, settled: Mapping[int, Partition] | None = None
    ) -> tuple[dict[int, Partition], SearchResult | None]:
        """The partition of each column in use, by position, and the search's record if there was one."""
        if not isinstance(self.method, Search):
            check_choice("The method for cuts", self.method, METHODS)
        check_count("n_restarts", self.n_restarts)
        check_choice("objective", self.objective, ("auc", "accuracy"))
        search = self.method if isinstance(self.method, Search) else _named_search(self.method, len(cases.counts))
        if self.n_partitions is not None:
            check_count("n_partitions", self.n_partitions, 2, MISSING_RANK if search else 10_000)
        fixed = dict(settled or {}) | given_partitions(cases.table, self.fixed_cuts)
        if search is None:
            return self._by_definition(cases, fixed, threads), None
        settings = {
            name: getattr(self, name) for name in ("n_partitions", "objective", "cv", "smoothing", "n_restarts")
        }
        return CutSearch(search=search, **settings).run(cases, fixed, rng, threads)

    def _by_definition(self, cases: Cases, fixed: Mapping[int, Partition], threads: Threads) -> dict[int, Partition]:
        columns = {at: c for at, c in enumerate(cases.table) if at not in fixed and c.attribute.kind != "ignored"}
        scales = [at for at, column in columns.items() if column.attribute.on_scale]
        partitions = {at: Partition.by_category(column) for at, column in columns.items() if at not in scales} | dict(
            fixed
        )
        if self.method == "discernibility":
            if self.n_partitions is not None:
                raise RoughcutError(
                    "The discernibility method chooses the number of cuts itself. Leave n_partitions out."
                )
            cuts = discernibility(cases, scales, partitions)
        else:
            cuts = dict(
                zip(scales, threads.map(lambda at: self._column_cuts(columns[at].floats(), cases), scales), strict=True)
            )
        partitions |= {at: Partition(columns[at].attribute, on_grid(columns[at].attribute, cuts[at])) for at in scales}
        return dict(sorted(partitions.items()))

    def _column_cuts(self, values: Array, cases: Cases) -> Array:
        if self.method in BASELINES:
            return BASELINES[str(self.method)](values, cases.weights, self.n_partitions or PUBLISHED_PARTITIONS)
        return _BY_COLUMN[str(self.method)](values, cases, self.n_partitions)


def cut_table(
    cases: Cases, cutting: Cutting, rng: np.random.Generator, threads: Threads
) -> tuple[Table, dict[int, Partition]]:
    """The table with each fine-grained column on a scale replaced by the numbers of its parts, and those partitions."""
    columns = list(cases.table.columns)
    coarse = {}
    for at, column in enumerate(columns):
        if not column.attribute.on_scale:
            coarse[at] = Partition.by_category(column)
        elif column.attribute.kind == "ordered" or _has_few_values(column):
            coarse[at] = Partition(column.attribute, np.sort(_distinct(column))[:-1])
    if len(coarse) == len(columns):
        return cases.table, {}
    found = cutting.run(cases, rng, threads, coarse)[0]
    partitions = {at: found.get(at) or Partition(c.attribute) for at, c in enumerate(columns) if at not in coarse}
    for at, partition in partitions.items():
        parts = np.where(columns[at].missing, np.nan, partition.codes(columns[at]))
        columns[at] = Column(Attribute(columns[at].name, "number"), parts, marks=columns[at].marks)
    return replace(cases.table, columns=tuple(columns)), partitions


def _distinct(column: Column) -> Array:
    return pd.unique(column.floats()[~column.missing])


def _has_few_values(column: Column) -> bool:
    """The first rows settle it for most measurements."""
    return all(len(_distinct(own)) <= FEW_VALUES for own in (column.take(slice(_FIRST_ROWS)), column))


def given_partitions(table: Table, cuts: Mapping[Any, Any] | None) -> dict[int, Partition]:
    """Users' own cuts, by column position."""
    if cuts is not None and not isinstance(cuts, Mapping):
        raise RoughcutError(f"fixed_cuts must be a dict such as {{'age': [18, 65]}}, not {cuts!r}.")
    positions = {table.position(name): own for name, own in (cuts or {}).items()}
    return {at: Partition.given(table.columns[at], own) for at, own in positions.items()}


def _named_search(name: str, n_classes: int) -> Search | None:
    if name == "auto":
        return replace(AUTO, max_evaluations=_FEW_EVALUATIONS) if n_classes > _MANY_CLASSES else replace(AUTO)
    return SEARCHES[name]() if name in SEARCHES else None
