"""The query: clean each used column, apply the rules, then find the probabilities and the prediction."""

from collections import Counter
from collections.abc import Sequence

from roughcut._core.errors import RoughcutError
from roughcut._core.text import printable
from roughcut.rules.exports.sql.combining import combine
from roughcut.rules.exports.sql.dialects import ROW, Dialect, Names, case, dialect_named, indented, joined, number
from roughcut.rules.exports.sql.measured import add_results
from roughcut.rules.exports.sql.reasons import add_reasons
from roughcut.rules.exports.sql.steps import Steps
from roughcut.rules.model.decision import TIE
from roughcut.rules.model.measured_answers import Extras, result_names
from roughcut.rules.model.model import Model, with_exposure_column
from roughcut.rules.model.points import TOTAL_DECIMALS, scale_of
from roughcut.rules.reasons.plan import plan_reasons
from roughcut.table import Label, label_text
from roughcut.table.schema import Schema
from roughcut.table.target import Classes


def to_sql(
    model: Model, table: str | Sequence[str], dialect_name: str, extras: Extras, reasons: int | None = None
) -> str:
    plan = None if reasons is None else plan_reasons(model, reasons)
    dialect, schema = dialect_named(dialect_name), with_exposure_column(model)
    _refuse_case_twins(schema, dialect)
    source = f"{'.'.join(map(dialect.name, table.split('.') if isinstance(table, str) else table))} AS {ROW}"
    taken = Names(dialect, [own.name for own in schema])
    results = [taken.new(printable(name)) for name in result_names(model, extras)]
    points = [taken.new("points")] if scale_of(model) else []
    of_reasons = [taken.new(name) for name in plan.column_names] if plan else []
    own_names = Names(dialect, [name[1:-1] for name in results + points + of_reasons])
    steps, is_adverse = Steps(model, dialect, source, own_names, every_category=plan is not None), "FALSE"
    if isinstance(model.target, Classes):
        prediction, *probabilities = results
        _add_classes(steps, probabilities, prediction, points)
        results = [*probabilities, prediction]
        if plan and plan.adverse is not None:
            is_adverse = f"{prediction} = {_literal(steps, model.target.labels[plan.adverse])}"
    else:
        add_results(steps, extras, results)
    if plan:
        add_reasons(steps, plan, of_reasons, is_adverse)
    results += points + of_reasons
    scored, listed = f"(\n{indented(steps.text())}\n) AS scored", ", ".join(f"scored.{name}" for name in results)
    if dialect.carries_rows:
        return f"SELECT {dialect.unpacked(f'scored.{ROW}')}, {listed}\nFROM {scored}"
    same_cells = [f"scored.{own.cell} IS {ROW}.{dialect.name(name)}" for name, own in steps.cleanings.items()]
    return f"SELECT {ROW}.*, {listed}\nFROM {source}\nLEFT JOIN {scored} ON " + (
        joined(same_cells, "\n  AND ") or "TRUE"
    )


def _add_classes(steps: Steps, probabilities: list[str], prediction: str, points: list[str]) -> None:
    combination = combine(steps)
    columns = [f"{value} AS {name}" for value, name in zip(combination.probabilities, probabilities, strict=True)]
    scale = number(10**TOTAL_DECIMALS)
    columns += [f"FLOOR({combination.points} * {scale} + 0.5) / {scale} AS {name}" for name in points]
    steps.add("probabilities", "The probability of each class.", columns)
    chosen = _prediction(steps, probabilities, combination.answered)
    steps.add("prediction", f"Probabilities within {TIE} are equal.", [f"{chosen} AS {prediction}"])


def _refuse_case_twins(schema: Schema, dialect: Dialect) -> None:
    n_alike = Counter(own.name.lower() for own in schema)
    for own in schema.used if dialect.ignores_case_of_names else ():
        if n_alike[own.name.lower()] > 1:
            raise RoughcutError(
                f"Column {own.name!r} differs from another only in letter case, which this database ignores. "
                "Rename one, and fit again."
            )


def _prediction(steps: Steps, probabilities: list[str], answered: str) -> str:
    decision, labels = steps.model.decision, steps.model.target.classes.labels
    *contenders, last = decision.contenders
    branches = []
    if decision.abstain_label is not None:
        branches.append((f"NOT ({answered})", _literal(steps, decision.abstain_label)))
    if decision.threshold is not None and decision.positive is not None:
        reached = f"{probabilities[decision.positive]} >= {number(decision.threshold)} - {TIE}"
        branches.append((reached, _literal(steps, labels[decision.positive])))
    best = steps.dialect.greatest([probabilities[index] for index in decision.contenders])
    if len(contenders) > 1:
        name = steps.names.new("best")
        steps.add("best", "The highest probability.", [f"{best} AS {name}"])
        best = name
    branches += [(f"{probabilities[index]} >= {best} - {TIE}", _literal(steps, labels[index])) for index in contenders]
    return case(branches, _literal(steps, labels[last])) if branches else _literal(steps, labels[last])


def _literal(steps: Steps, label: Label) -> str:
    """As text, unless all that can be predicted are numbers, or all are booleans."""
    abstention = steps.model.decision.abstain_label
    labels = [*steps.model.target.classes.labels, *([] if abstention is None else [abstention])]
    as_text = any(isinstance(own, str) for own in labels) or len({isinstance(own, bool) for own in labels}) > 1
    return steps.dialect.literal(label_text(label)) if as_text else label_text(label).upper()
