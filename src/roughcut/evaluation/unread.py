"""`evaluate` for a table that is not in memory, whose columns are given by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from roughcut.evaluation.held_out import decided
from roughcut.evaluation.merged import check_long, typed_for
from roughcut.evaluation.one_part import OnePart, even_samples_for
from roughcut.evaluation.validated import Validated
from roughcut.formats.options import ReadOptions, matching_name
from roughcut.formats.parts.finding import parts_if_large
from roughcut.formats.parts.named import Named, Training
from roughcut.formats.reading import open_table
from roughcut.learners.long_tables.long_table import LongTable, read_by_names, seed_from
from roughcut.rules import RuleSet
from roughcut.rules.model.model import exposure_schema
from roughcut.table import Table


@dataclass(frozen=True, kw_only=True)
class Request:
    """The other arguments of `evaluate`. `overrides` are fields of `Guards`."""

    time: Any
    by: Any
    cv: Any
    positive: Any
    threshold: Any
    overrides: Mapping[str, Any]
    random_state: int | None
    n_jobs: int | None


def evaluate_unread(model: Any, given: Training, asked: Request, in_memory: Callable[..., Validated]) -> Validated:
    """A table that is short, or that this model needs whole, is read and handed to `in_memory`."""
    if isinstance(model, RuleSet) and not asked.time:
        return _of_rules(model, given, asked, in_memory)
    holds_out = getattr(model, "reads_parts", False) and asked.cv is None
    seed = seed_from(np.random.default_rng(asked.random_state)) if holds_out else None
    n_samples = even_samples_for(asked.time, given.groups)
    found, frame = read_by_names(given, seed, asked.n_jobs, n_samples, time=asked.time or None, by=asked.by)
    if isinstance(found, Training):
        return _read_whole(model, found, frame, asked, in_memory)
    if hasattr(model, "rules_") and not asked.time and model._seen_rows.are_new(Table.of(frame[found.predictors])):
        return _of_rules(model.rules_, given, asked, in_memory)
    return _on_one_part(model, found, asked)


def _of_rules(rules: RuleSet, given: Training, asked: Request, in_memory: Callable[..., Validated]) -> Validated:
    parts = parts_if_large(given.X, ReadOptions(), asked.n_jobs)
    with open_table(parts or given.X, ReadOptions()) as file:
        if given.exposure is None and (own := exposure_schema(rules)):
            given = given._replace(exposure=matching_name(own.name, file.raw.names))
        named, kind = Named.of(given, file.raw.names, by=asked.by), asked.overrides.get("weight_kind")
        deciding = decided(rules, asked.threshold, asked.positive)
        if check := parts and check_long(deciding, parts, named, kind, asked.overrides.get("copies")):
            return check.evaluation_of(deciding)
        return _read_whole(rules, *typed_for(rules, file, named), asked, in_memory)


def _read_whole(
    model: Any, rows: Training, frame: pd.DataFrame, asked: Request, in_memory: Callable[..., Validated]
) -> Validated:
    time, by = (frame[matching_name(own, frame)] if isinstance(own, str) else own for own in (asked.time, asked.by))  # type: ignore[arg-type]
    settings = {name: getattr(asked, name) for name in ("cv", "positive", "threshold", "random_state", "n_jobs")}
    return in_memory(model, **rows._asdict(), time=time, by=by, **settings, **asked.overrides)


def _on_one_part(model: Any, long: LongTable, asked: Request) -> Validated:
    from sklearn.base import clone

    learner = clone(model)
    learner.set_params(**{name: own for name, own in asked.overrides.items() if name in learner.get_params()})
    part = OnePart.of(long, learner)
    return part.evaluate(learner.fit(part.rest, None), asked.positive, asked.threshold)
