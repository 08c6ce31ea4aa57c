"""Reaching our learners inside scikit-learn's pipelines and searches."""

from dataclasses import replace
from typing import Any

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError
from roughcut.table import Cases, Table
from roughcut.table.guards import Guards
from roughcut.table.measured import Counts, Quantity, Survival, looks_like_survival
from roughcut.table.rare_classes import needs_rare_classes
from roughcut.table.target import Classes, Target


def is_ours(model: Any) -> bool:
    from roughcut.learners.estimator import TableLearner

    return isinstance(model, TableLearner)


def is_search(model: Any) -> bool:
    return hasattr(model, "estimator") and hasattr(model, "cv")


def search_in(model: Any) -> Any:
    """The search over settings that the model is, or that its pipeline ends in. Otherwise None."""
    if hasattr(model, "steps"):
        return search_in(model.steps[-1][1])
    return model if is_search(model) else None


def final_learner(model: Any) -> Any:
    """The model itself, or the one that predicts inside it."""
    if hasattr(model, "steps"):
        return final_learner(model.steps[-1][1])
    return final_learner(model.estimator) if is_search(model) and model.estimator is not None else model


def _first_step(model: Any) -> Any:
    if hasattr(model, "steps"):
        return _first_step(model.steps[0][1])
    return _first_step(model.estimator) if is_search(model) else model


def kind_of_target(model: Any, y: Any, has_exposure: bool) -> Target:
    """What this model predicts."""
    from sklearn.base import is_classifier, is_regressor

    learner = final_learner(model)
    if is_ours(learner):
        kind: Target = learner._kind_of_target()
    elif looks_like_survival(y) and not is_classifier(learner):
        kind = Survival()
    else:
        kind = (Counts() if has_exposure else Quantity()) if is_regressor(learner) else Classes()
    return kind


def guards_of(model: Any, table: Table) -> Guards:
    """The overrides of the learner inside `model`, as far as they concern this table."""
    learner = final_learner(model)
    guards = Guards.of(learner) if is_ours(learner) else Guards()
    if learner is model or not isinstance(guards.keep_columns, list):
        return guards
    # A pipeline's last step may name columns that earlier steps make.
    return replace(guards, keep_columns=[name for name in guards.keep_columns if name in table.names])


def settled(model: Any, cases: Cases) -> Any:
    """A clone whose guards hold what was decided on the whole table, so that no fold decides otherwise."""
    from sklearn.base import clone

    from roughcut.learners.estimator import TableEstimator

    model = clone(model)
    decided: dict[str, Any] = {
        "weight_kind": cases.weight_kind,
        "keep_classes": True,
        "copies": cases.copies is not None,
    }
    kept = [column.name for column in cases.table if column.attribute.kind != "ignored"]
    # Our learners get the table without the columns that were left out. A pipeline gets them all, and only its
    # first step is sure to know them by these names.
    screened = is_ours(model) or len(kept) == len(cases.table.columns)
    first = _first_step(model)
    for part in (model, *model.get_params(deep=True).values()):
        if isinstance(part, TableEstimator):
            own = decided | ({"keep_columns": True} if screened else {"keep_columns": kept} if part is first else {})
            if getattr(part, "_hides_rare_classes", False) and needs_rare_classes(cases):
                del own["keep_classes"]  # Each fold then withholds its rules, as the whole table does.
            part.set_params(**{name: value for name, value in own.items() if name in part.get_params()})
    return model


def fit_arguments(model: Any, weights: Array | None, groups: Array | None) -> dict[str, Array]:
    """The weights and groups, for the model or for each step of a pipeline that takes them."""
    if is_search(model) and model.estimator is not None:
        # A search hands groups to its splitter, and everything else to its estimator.
        return fit_arguments(model.estimator, weights, None) | ({} if groups is None else {"groups": groups})
    if not hasattr(model, "steps"):
        arguments = _taken_by(model, weights, groups)
        if weights is not None and "sample_weight" not in arguments:
            raise RoughcutError(f"{type(model).__name__} takes no row weights.")
        return arguments
    *transformers, (last_name, last) = model.steps
    by_step = {name: _taken_by(step, weights, groups) for name, step in transformers}
    by_step[last_name] = fit_arguments(last, weights, groups)
    return {f"{step}__{name}": values for step, own in by_step.items() for name, values in own.items()}


def _taken_by(step: Any, weights: Array | None, groups: Array | None) -> dict[str, Array]:
    from sklearn.utils.validation import has_fit_parameter

    given = {"sample_weight": weights, "groups": groups} if hasattr(step, "fit") else {}
    return {name: values for name, values in given.items() if values is not None and has_fit_parameter(step, name)}
