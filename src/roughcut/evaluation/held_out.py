"""A fitted model, and each of its rules, on new labelled rows."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, RoughcutWarning, listing, note
from roughcut._core.text import counted
from roughcut.evaluation.class_order import ranks_of
from roughcut.evaluation.fold_plan import as_rows, dependence_reasons
from roughcut.evaluation.regression import RegressionEvaluation
from roughcut.evaluation.result import Evaluation
from roughcut.evaluation.survival import SurvivalEvaluation
from roughcut.evaluation.validated import Validated
from roughcut.rules import Limits, RuleSet
from roughcut.rules.model.intervals import Intervals
from roughcut.rules.model.matching import tallies
from roughcut.rules.model.measured_answers import curve_of, exposures
from roughcut.rules.model.model import Scored, score
from roughcut.rules.text.row_figures import rates
from roughcut.rules.text.tables import outcome_columns
from roughcut.table import Cases, Label, Table
from roughcut.table.attribute import plain_label
from roughcut.table.column import positions_in
from roughcut.table.folds import blocks
from roughcut.table.guards import Guards
from roughcut.table.measured import Counts, Measured, Survival, with_exposure
from roughcut.table.target import Classes, weight_of

_ROWS_NAMED = 5


def evaluate_rules(
    model: RuleSet, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, weight_kind: str | None = None
) -> Validated:
    """Score a fitted model as it is. The figures are honest only if it has not seen these rows."""
    return evaluate_fitted(model, X, y, sample_weight, groups, {"weight_kind": weight_kind})


def evaluate_fitted(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
    overrides: Mapping[str, Any],
    positive: Any = None,
    threshold: Any = None,
) -> Validated:
    """Score a `RuleSet`, or one of our fitted classifiers, as it is. `overrides` are fields of `Guards`."""
    guards = Guards(weight_kind=getattr(model, "weight_kind", None), copies=getattr(model, "copies", None))
    guards = replace(guards, **overrides)
    rules = getattr(model, "rules_", model)
    has_rules = isinstance(rules, RuleSet)
    if has_rules and isinstance(rules.target, Measured):
        refuse_a_decision(rules.target, positive, threshold)
        given = _with_own_exposure(rules, X, y)
        cases = Cases.of(
            rules.read(X),
            given,
            sample_weight,
            groups,
            check_target=False,
            weight_kind=guards.weight_kind,
            kind=rules.target,
        )
        return _measured_as_it_is(rules, rules.target, with_dependence(cases, X, guards))
    classes = rules.classes if has_rules else tuple(map(plain_label, model.classes_))
    table = rules.read(X) if has_rules else Table.of(X)
    cases = Cases.of(table, y, sample_weight, groups, check_target=False, weight_kind=guards.weight_kind)
    cases = with_dependence(_in_classes(cases, classes), X, guards)
    if unknown := cases.classes[len(classes) :]:
        rows = (cases.positions[cases.y >= len(classes)] + 1).tolist()
        note(
            f"The model does not know the class {listing(unknown)}; such rows count as errors "
            f"(row{'s' * (len(rows) > 1)} {listing(rows, _ROWS_NAMED)}).",
            shareable=f"The model does not know the class of {counted(len(rows), 'row')}; such rows count as errors.",
        )
    cases, how = _as_it_is(cases)
    if has_rules:
        figures = _rule_figures(decided(rules, threshold, positive), cases)
    else:
        figures = _classifier_figures(model.predict_proba(X)[cases.positions], cases, len(classes), positive)
    figures["probabilities"] = np.pad(figures["probabilities"], ((0, 0), (0, len(unknown))))
    ranked = Classes().read(y, table.n_rows)[0].ranked
    ranks = ranks_of(Classes(cases.classes, ranked=ranked), [rules] if has_rules else [])
    result = Evaluation(classes=cases.classes, y=cases.y, ranks=ranks, **how, **figures)
    return result if has_rules else result.with_threshold(threshold)


def _as_it_is(cases: Cases) -> tuple[Cases, dict[str, Any]]:
    """The rows to score, and the fields of every evaluation."""
    design, reasons = f"The model as it is, on {counted(len(cases), 'labelled row')}", dependence_reasons(cases)
    cases = cases if cases.copies is None else as_rows(cases)
    return cases, {
        "weights": cases.weights,
        "weight_kind": cases.weight_kind,
        "folds": np.zeros(len(cases), dtype=np.intp),
        "groups": blocks(cases),
        "positions": cases.positions,
        "people": None if cases.copies is None else cases.people,
        "design": design,
        "validation": "as-is",
        "reasons": reasons,
    }


def _measured_as_it_is(rules: RuleSet, target: Measured, cases: Cases) -> Validated:
    cases, how = _as_it_is(cases)
    how |= {"n_rules": len(rules), "n_conditions": rules.n_conditions}
    if isinstance(target, Survival):
        how["baselines"] = (curve_of(rules),)
    predicted, mean = score(rules, cases.table).predictions[:, 0], target.summary(rules.tally).mean
    return measured_evaluation(target, cases.y, predicted, np.full(len(cases), mean), how, rules.intervals)


def measured_evaluation(
    target: Measured, y: Array, predicted: Array, means: Array, how: dict[str, Any], intervals: Intervals | None = None
) -> Validated:
    """`predicted` and the training rows' `means` are for one unit of exposure."""
    if isinstance(target, Survival):
        return SurvivalEvaluation(y=y, predicted=predicted, **how)
    expected, baseline = predicted * y["exposure"], means * y["exposure"]
    return RegressionEvaluation(
        target=target, y=y, predicted=expected, baseline=baseline, held_intervals=intervals, **how
    )


def refuse_a_decision(target: Measured, positive: Any, threshold: Any) -> None:
    if positive is not None or threshold not in (None, "auto"):
        raise RoughcutError(f"The target is {target.kind}, so there is no threshold or positive class.")


def _with_own_exposure(model: RuleSet, X: Any, y: Any) -> Any:
    """Counts that were learned over an exposure cannot be judged without one."""
    target = model.target
    if not (isinstance(target, Counts) and target.exposed) or np.shape(y)[1:] == (2,):
        return y
    if (found := exposures(model, X, None, len(y))) is None:
        raise RoughcutError("This model's counts are over an exposure. Give that of these rows too, with exposure=.")
    return with_exposure(y, found)


def _rule_figures(rules: RuleSet, cases: Cases) -> dict[str, Any]:
    scored = score(rules, cases.table)
    return {
        "probabilities": scored.predictions,
        "predicted": rules.decision.choose(scored.predictions),
        "positive": rules.positive,
        "threshold": rules.threshold,
        "n_rules": len(rules),
        "n_conditions": rules.n_conditions,
        "has_probabilities": not isinstance(rules.combiner, Limits),
        "coverage": coverage_of(rules, scored, cases.weights),
        "matched_in_part": float(np.average(scored.in_part, weights=cases.weights)),
    }


def _classifier_figures(probabilities: Array, cases: Cases, n_known: int, positive: Any) -> dict[str, Any]:
    index = Classes(cases.classes[:n_known]).positive(positive, cases.counts)
    label = None if index is None else cases.classes[index]
    return {"probabilities": probabilities, "predicted": probabilities.argmax(axis=1), "positive": label}


def with_dependence(cases: Cases, X: Any, guards: Guards) -> Cases:
    """The cases with their units and copies, which widen the interval. They show in all columns, used or not."""
    # A column that the model never reads may hold anything, and must not stop it from being scored.
    with suppress(RoughcutError, TypeError), warnings.catch_warnings(action="ignore", category=RoughcutWarning):
        table = Table.of(X)
        whole = replace(cases, table=table if cases.rows is None else table.take(cases.rows))
        return replace(guards.with_copies(guards.screened(whole)), table=cases.table)
    return cases


def decided(model: RuleSet, threshold: Any, positive: Any) -> RuleSet:
    """The model with a caller's threshold and positive class, of which None leaves the model's own."""
    return model.with_threshold("same" if threshold is None else threshold, positive)


def coverage_of(model: RuleSet, scored: Scored, weights: Array) -> float | None:
    """The share of the rows that some rule speaks for. None for a model that answers every row, as a sum does."""
    return None if model.combiner.answers_all else float(np.average(scored.answered, weights=weights))


def rules_on(model: RuleSet, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> pd.DataFrame:
    """Check each rule on new labelled rows.

    Parameters
    ----------
    model : RuleSet
        The rules, such as a fitted learner's `rules_`.
    X : dataframe, dict of columns or array-like of shape (n_samples, n_features)
        Rows with the columns that the rules use.
    y : array-like of shape (n_samples,)
        The outcome of each row, as the learner's `fit` takes it.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row. By default, all weigh the same.
    exposure : array-like of shape (n_samples,), default=None
        For counts, the exposure of each row.

    Returns
    -------
    DataFrame
        The table of `RuleSet.to_frame`, with three more columns. `new_support` counts the new rows that a rule matches.
        `new_plausibility` is the share of them that have its decision, or NaN if it matches none, and
        `new_rate` the share that have the class of `rate`. For other targets, each figure of the training rows has
        its new one, such as `new_mean`.

    Examples
    --------
    >>> import roughcut as rc
    >>> X, y = {"age": [20, 25, 30, 35, 40, 60, 65, 70, 75, 80]}, ["well"] * 5 + ["ill"] * 5
    >>> rules = rc.MLEM2Classifier().fit(X, y).rules_
    >>> checked = rc.rules_on(rules, {"age": [22, 33, 66]}, ["well", "ill", "ill"])
    >>> checked.set_index("decision")["new_plausibility"].to_dict()
    {'ill': 1.0, 'well': 0.5}
    """
    return rules_beside(model, tallies_on(model, X, y, sample_weight, exposure))


def tallies_on(model: RuleSet, X: Any, y: Any, sample_weight: Any, exposure: Any) -> Array:
    return rule_tallies(model, cases_for(model, X, with_exposure(y, exposure), sample_weight, None))


def rule_tallies(model: RuleSet, cases: Cases) -> Array:
    premises = [rule.premise for rule in model]
    return tallies(premises, cases, model.schema.missing_kinds, covered=model.combiner.covered)


def rules_beside(model: RuleSet, counts: Array) -> pd.DataFrame:
    """The table of `rules_on`, from each rule's tally of the new rows."""
    if isinstance(model.target, Measured):
        summaries = [model.target.summary(own) for own in counts]
        columns = {"support": [own.support for own in summaries]} | outcome_columns(summaries, model.target)
        return model.to_frame().assign(**{f"new_{name}": values for name, values in columns.items()})
    support = counts.sum(axis=1)

    def shares_of(classes: list[tuple[int, ...]]) -> Array:
        return np.array(list(map(weight_of, classes, counts))) / np.where(support > 0, support, np.nan)

    return model.to_frame().assign(
        new_support=support,
        new_plausibility=shares_of([rule.class_counts.concluded for rule in model]),
        new_rate=shares_of(rates(model, model.rules).classes),
    )


def cases_for(model: RuleSet, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Cases:
    """The rows, to be described and not scored. Weights that could be counts or survey weights stay as they are."""
    given, kind = _with_own_exposure(model, X, y), model.target
    cases = Cases.of(model.read(X), given, sample_weight, groups, check_target=False, if_open="counts", kind=kind)
    return cases if isinstance(kind, Measured) else _in_classes(cases, model.classes)


def _in_classes(cases: Cases, known: tuple[Label, ...]) -> Cases:
    """The cases with a model's classes first, and any others after them."""
    unknown = [label for label, at in zip(cases.classes, positions_in(known, cases.classes), strict=False) if at < 0]
    if len(unknown) == len(cases.classes):
        raise RoughcutError(f"The target holds {listing(unknown)}, but the model's classes are {listing(known)}.")
    classes = (*known, *unknown)
    return replace(
        cases,
        target=replace(cases.target.classes, labels=classes),
        y=positions_in(classes, cases.classes)[cases.y],
        class_weights=np.ones(len(classes)),
    )
