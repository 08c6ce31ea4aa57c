"""The steps of a query that give each row's reasons, by the same plan as `RuleSet.reasons`."""

from dataclasses import dataclass

from roughcut._core.text import printable
from roughcut.rules.exports.sql.dialects import case, joined, number
from roughcut.rules.exports.sql.steps import Steps
from roughcut.rules.model.rule import Premise
from roughcut.rules.reasons.plan import Factor, Plan
from roughcut.rules.reasons.shares import Share


@dataclass(frozen=True)
class _Columns:
    """A factor, and the names of its effect in whole parts, of the key that ranks it, and of its words."""

    factor: Factor
    parts: str
    key: str
    words: str


def add_reasons(steps: Steps, plan: Plan, names: list[str], is_adverse: str) -> None:
    """The columns that the plan lists, under these names. `is_adverse` tests the prediction."""
    dialect, factors = steps.dialect, plan.factors + plan.reserves
    if not factors:
        kinds = ["TEXT", "TEXT", dialect.float_type] * plan.n
        nothing = [f"CAST(NULL AS {kind}) AS {name}" for kind, name in zip(kinds, names, strict=True)]
        steps.add("reasons", "No attribute moves the prediction.", nothing)
        return
    every = [
        _Columns(own, *(steps.names.new(f"{printable(own.name)} {what}") for what in ("effect", "key", "words")))
        for own in factors
    ]
    _add_effects(steps, plan, every)
    _add_keys(steps, every, len(plan.factors), is_adverse)
    columns, earlier = [], None
    for rank in range(1, plan.n + 1):
        best = steps.names.new(f"key of reason {rank}")
        keys = [f"CASE WHEN {own.key} < {earlier} THEN {own.key} ELSE 0 END" if earlier else own.key for own in every]
        steps.add(f"rank_{rank}", "The largest key that is left.", [f"NULLIF({dialect.greatest(keys)}, 0) AS {best}"])
        answers = (
            [own.words for own in every],
            [dialect.literal(own.factor.name) for own in every],
            [f"{own.parts} / {dialect.as_float(number(plan.parts_in_one))}" for own in every],
        )
        tests = [f"{best} = {own.key}" for own in every]
        columns += [case(list(zip(tests, values, strict=True)), "NULL") for values in answers]
        earlier = best
    steps.add("reasons", "The largest first.", [f"{own} AS {name}" for own, name in zip(columns, names, strict=True)])


def _add_effects(steps: Steps, plan: Plan, every: list[_Columns]) -> None:
    first, rules, columns = steps.names.new("first rule"), steps.model.rules, []
    if any(share.first_step for own in every for share in own.factor.shares):
        branches = [(steps.fires(rule.premise), str(at)) for at, rule in enumerate(rules)]
        steps.add("first", "The first rule that matches, from 0.", [f"{case(branches, str(len(rules)))} AS {first}"])
    for own in every:
        terms = [steps.dialect.as_float("0"), *(_term(steps, share, first) for share in own.factor.shares)]
        effect = joined(terms, "\n+ ")
        columns.append(f"FLOOR(({effect}\n) * {number(plan.parts_in_one)} + 0.5) AS {own.parts}")
        *tested, last = own.factor.phrases
        branches = [
            (steps.fires(Premise((phrase.condition,))), steps.dialect.literal(phrase.text))
            for phrase in tested
            if phrase.condition
        ]
        words = steps.dialect.literal(last.text)
        columns.append(f"{case(branches, words) if branches else words} AS {own.words}")
    steps.add("effects", "How far each attribute moves the row, in whole parts so that ties are exact.", columns)


def _term(steps: Steps, share: Share, first: str) -> str:
    state = [f"CASE WHEN {steps.fires(premise)} THEN {step} ELSE 0 END" for premise, step in share.counted]
    state += [f"{first} * {share.first_step}"] if share.first_step else []
    as_float = steps.dialect.as_float
    # Each is cast by itself, as DuckDB would bring the decimals of one CASE to a common scale.
    cases = " ".join(f"WHEN {at} THEN {as_float(number(own))}" for at, own in enumerate(share.effects) if own)
    term = f"CASE {' + '.join(state)} {cases} ELSE 0 END" if state else as_float(number(share.effects[0]))
    if share.times is None:
        return term
    premise, slope = share.times
    return f"{term} * CASE WHEN {steps.fires(premise)} THEN {steps.amount(slope)} ELSE 0 END"


def _add_keys(steps: Steps, every: list[_Columns], n_factors: int, is_adverse: str) -> None:
    """Those after the first `n_factors` are the plan's reserves."""
    largest = steps.dialect.greatest(["0", *(own.parts for own in every[:n_factors])])
    columns = []
    for at, own in enumerate(every):
        counts = f"{own.parts} > 0" + (f" AND {is_adverse} AND {largest} = 0" if at >= n_factors else "")
        key = f"CAST({own.parts} AS BIGINT) * {len(every)} - {at}"
        columns.append(f"CASE WHEN {counts} THEN {key} ELSE 0 END AS {own.key}")
    steps.add("keys", "Of equal effects, the earlier column gets the larger key.", columns)
