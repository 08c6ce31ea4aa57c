"""All that `roughcut evaluate` does: score a saved model on new rows, and perhaps choose its threshold on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from roughcut._core.distribution import on_scheduler
from roughcut._core.errors import RoughcutError, note
from roughcut.evaluation import Evaluation, evaluate
from roughcut.evaluation.held_out import rules_beside, tallies_on
from roughcut.evaluation.thresholds import Aim
from roughcut.formats.options import read_options
from roughcut.report.terminal import rule_check_text
from roughcut.rules import RuleSet
from roughcut.rules.model.threshold_record import without_choice
from roughcut.table import Label
from roughcut.workflows.evaluating_thresholds import check_aim
from roughcut.workflows.labelled import files_among
from roughcut.workflows.new_rows import check_if_long, naming_table, read_testing
from roughcut.workflows.outputs import FilePath, check_outputs
from roughcut.workflows.page_notes import of_test_table, recorded_notes
from roughcut.workflows.roles import Roles, as_names


@dataclass(frozen=True, repr=False, eq=False)
class ModelEvaluation:
    """What `evaluate_model` found. `print` shows what `roughcut evaluate` does.

    Parameters
    ----------
    rules : RuleSet
        The model, with any new threshold.
    evaluation : Evaluation, RegressionEvaluation or SurvivalEvaluation
        Its figures on the rows.
    each_rule : DataFrame
        The table of `rules_on`.
    n_rows : int
        The number of rows with an outcome.
    """

    rules: RuleSet
    evaluation: Any  # Its class depends on the kind of target.
    each_rule: pd.DataFrame
    n_rows: int

    def __str__(self) -> str:
        return f"{self.evaluation}\n\n{rule_check_text(self.rules, self.each_rule)}"

    def __repr__(self) -> str:
        return f"<ModelEvaluation: {self.evaluation!r}>"

    def to_dict(self) -> dict[str, Any]:
        """Give the figures as plain values.

        Returns
        -------
        dict
            What `roughcut evaluate --json` prints.
        """
        sizes = {"n_rows": self.n_rows, "n_rules": len(self.rules), "n_conditions": self.rules.n_conditions}
        return {**sizes, **self.evaluation.to_dict(), "rules": self.each_rule.to_dict("records")}


def evaluate_model(
    model: RuleSet | FilePath,
    data: Any,
    target: str | None = None,
    *,
    event: str | None = None,
    exposure: str | None = None,
    group: str | Sequence[str] = (),
    weight: str | None = None,
    weight_kind: str | None = None,
    by: str | None = None,
    positive: Label | None = None,
    threshold: float | None = None,
    costs: Sequence[float] | None = None,
    budget: float | None = None,
    sensitivity: float | None = None,
    precision: float | None = None,
    reading: Mapping[str, Any] | None = None,
    output: FilePath | None = None,
    report: FilePath | None = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
) -> ModelEvaluation:
    """Score a model, and each of its rules, on new labelled rows, exactly as `roughcut evaluate` does.

    Parameters
    ----------
    model : RuleSet, str or path
        The model, or its file.
    data : str, path or DataFrame
        Rows that the model has not learned from, as `fit` takes them. A long table is not held in memory.
    target, event, exposure : str, optional
        The columns of the outcome. By default, those that the model was fitted on.
    group, weight, weight_kind : str, optional
        As for `fit`. By default, the columns that it was given, if the table has them.
    by : str, optional
        Also give the figures for each group of rows that agree on this column. The model need not know it.
    positive : label, optional
        The class to find, in place of the model's own.
    threshold : float, optional
        The probability from which it is predicted, in place of the model's own.
    costs, budget, sensitivity, precision : optional
        One of these chooses the threshold on these rows. See `Evaluation.threshold_for`.
    reading : dict, optional
        How to read the file: keywords of `read_table`.
    output : str or path, optional
        Save the model with its new threshold here.
    report : str or path, optional
        Write the report here, as one HTML page with the figures on these rows.
    n_jobs : int, default=-1
        Cores that read the parts of a long table, or -1 for all. The result is the same.
    scheduler : str, optional
        Read those parts on the workers of the Dask scheduler at this address.

    Returns
    -------
    ModelEvaluation
        The `rules` and their `evaluation`.
    """
    aim, files = Aim.of(costs, budget, sensitivity, precision, threshold), files_among(data)
    check_outputs([output, report], [*files, None if isinstance(model, RuleSet) else model])
    is_redecided = threshold is not None or positive is not None
    if output and not (aim or is_redecided):
        raise RoughcutError(
            "The output is the model with a new threshold. Give --costs, --budget, --sensitivity, --precision or "
            "--threshold too."
        )
    rules = model if isinstance(model, RuleSet) else RuleSet.load(model)
    if is_redecided:
        rules = without_choice(rules.with_threshold("same" if threshold is None else threshold, positive))
    check_aim(aim, rules)
    roles = Roles(target, as_names(group), weight, weight_kind, event=event, exposure=exposure, by=by)
    options = read_options(reading, only_frames=not files)
    with recorded_notes(bool(report), files) as notes:
        with on_scheduler(scheduler):
            long = check_if_long(data, options, roles, rules, n_jobs)
        if long:
            evaluation, by_rule, n_rows = long.evaluation_of(rules), long.by_rule, long.n_rows
        else:
            rows = read_testing(data, options, roles, rules)
            about_rows: dict[str, Any] = {"exposure": rows.exposure, "sample_weight": rows.sample_weight}
            evaluation = evaluate(rules, rows.X, rows.outcomes, groups=rows.groups, by=rows.by, **about_rows)
            by_rule, n_rows = tallies_on(rules, rows.X, rows.outcomes, **about_rows), len(rows.y)
        evaluation = naming_table(evaluation, data)
        if aim:
            _note_training_rows(rules, evaluation)
            evaluation = evaluation._aimed_at(aim)
            rules = evaluation.choice.apply(rules)
    result = ModelEvaluation(rules, evaluation, rules_beside(rules, by_rule), n_rows)
    if output:
        rules.save(output)
    if report:
        from roughcut.report.page import write_report  # Only a report needs all that it imports.

        write_report(report, rules, test=evaluation, notes=of_test_table(notes))
    return result


def _note_training_rows(rules: RuleSet, evaluation: Evaluation) -> None:
    """A model file keeps no rows, so the sizes of the classes are the only sign."""
    sizes = np.bincount(evaluation.y, evaluation.weights, len(rules.classes))
    if len(sizes) == len(rules.tally) and np.allclose(sizes, rules.tally):
        note(
            "Each class has as many rows here as in training. If these are the training rows, the figures are too "
            "good: choose the threshold on other rows, or in fit."
        )
