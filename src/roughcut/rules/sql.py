"""A rule set as one SQL query."""

from collections.abc import Sequence

from roughcut._core.errors import RoughcutError, check_choice
from roughcut._core.text import exact
from roughcut.rules.condition import Condition
from roughcut.rules.rule import Rule, Step
from roughcut.rules.ruleset import RuleSet
from roughcut.rules.scoring import TIE
from roughcut.table import Attribute, Label, label_text

DIALECTS = ("sqlite", "duckdb", "postgres")

# SQLite limits the depth of an expression, so long sums are bracketed in runs.
_RUN = 50
# Without these, SQLite and PostgreSQL copy an inner expression into every place that names it.
_FENCES = {"sqlite": "\nLIMIT -1 OFFSET 0", "postgres": "\nOFFSET 0", "duckdb": ""}


def to_sql(model: RuleSet, table: str | Sequence[str], dialect: str) -> str:
    dialect = "postgres" if dialect.lower() == "postgresql" else dialect.lower()
    check_choice("dialect", dialect, DIALECTS)
    return _Query(model, dialect).text(table.split(".") if isinstance(table, str) else table)


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise RoughcutError(f"SQL cannot hold {text!r}, which has a zero byte. Rename it.")
    return quote + text.replace(quote, quote * 2) + quote


def _name(text: str) -> str:
    return _quoted(text, '"')


def _float(value: float) -> str:
    """With an exponent, which makes it a float in DuckDB and SQLite, and keeps divisions from being whole."""
    text = exact(value)
    return text if "e" in text else f"{text}e0"


def _literal(label: Label, as_text: bool) -> str:
    return _quoted(label_text(label), "'") if as_text else label_text(label).upper()


def _are_texts(labels: Sequence[Label]) -> bool:
    """Whether these labels need to be text, to be of one type."""
    return any(isinstance(label, str) for label in labels) or len({isinstance(label, bool) for label in labels}) > 1


def _joined(terms: list[str], joiner: str) -> str:
    while len(terms) > _RUN:
        terms = [f"({joiner.join(terms[at : at + _RUN])})" for at in range(0, len(terms), _RUN)]
    return joiner.join(terms)


class _Query:
    """Built as layers, each of which adds columns to the one inside it."""

    def __init__(self, model: RuleSet, dialect: str) -> None:
        self._model, self._dialect = model, dialect
        self._layers: list[dict[str, str]] = []
        self._taken = {attribute.name.casefold() for attribute in model.attributes}

    def text(self, table: Sequence[str]) -> str:
        model = self._model
        answers = [self._step(number, step) for number, step in enumerate(model.steps, 1)]
        probabilities = {}
        for index, label in enumerate(model.classes):
            cases = "".join(f"WHEN {answered} THEN {own[index]} " for answered, own in answers)
            chosen = (
                answers[0][1][index]
                if model.kind == "log-odds"
                else f"CASE {cases}ELSE {_float(model.fallback[index])} END"
            )
            probabilities[f"probability_{label_text(label)}"] = chosen
        names = self._add(probabilities)
        self._add({"prediction": self._prediction(names, " OR ".join(answered for answered, _ in answers))})
        source = ".".join(map(_name, table))
        for layer in self._layers:
            columns = "".join(f",\n  {value} AS {name}" for name, value in layer.items())
            query = f"SELECT t.*{columns}\nFROM {source} AS t"
            source = f"(\n{query}{_FENCES[self._dialect]}\n)"
        return query

    def _add(self, columns: dict[str, str]) -> list[str]:
        layer = {}
        for name, value in columns.items():
            while name.casefold() in self._taken:
                name += "_"
            self._taken.add(name.casefold())
            layer[_name(name)] = value
        self._layers.append(layer)
        return [f"t.{name}" for name in layer]

    def _step(self, number: int, step: Step) -> tuple[str, list[str]]:
        """When the step answers, and its probability for each class."""
        model, labels = self._model, range(len(self._model.classes))
        if step.kind == "first":
            cases = "".join(f"\n    WHEN {self._fires(model[at])} THEN {at + 1}" for at in step.ballots[0])
            (rule,) = self._add({"roughcut_rule": f"CASE{cases}\n    ELSE 0 END" if cases else "0"})
            by_rule = [
                [f"WHEN {at + 1} THEN {_float((model[at].probabilities or ())[k])}" for at in step.ballots[0]]
                for k in labels
            ]
            return f"{rule} > 0", [f"CASE {rule} {' '.join(own)} END" if own else "0" for own in by_rule]
        if step.kind == "log-odds":
            return "TRUE", self._softmax(self._totals(step, step.ballots[0]))
        ballots = []
        for ballot_number, ballot in enumerate(step.ballots, 1):
            prefix = f"roughcut_votes_{number}_{ballot_number}"
            votes = self._add({f"{prefix}_{k + 1}": total for k, total in enumerate(self._totals(step, ballot))})
            ballots.append((votes, *self._add({prefix: _joined(votes, " + ")})))
        n_cast = " + ".join(f"CASE WHEN {cast} > 0 THEN 1 ELSE 0 END" for _, cast in ballots)
        shares = [" + ".join(f"COALESCE({votes[k]} / NULLIF({cast}, 0), 0)" for votes, cast in ballots) for k in labels]
        return f"{n_cast} > 0", shares if len(ballots) == 1 else [f"({share}) / ({n_cast})" for share in shares]

    def _totals(self, step: Step, ballot: tuple[int, ...]) -> list[str]:
        model, receivers = self._model, self._model.receivers()
        terms = [[f"CAST({_float(base)} AS DOUBLE PRECISION)"] for base in step.base or [0.0] * len(model.classes)]
        for at in ballot:
            rule = model[at]
            if step.kind == "partial-vote":
                terms[receivers[at]].append(f"({self._n_met(rule)}) * {_float(rule.weight / max(rule.needed, 1))}")
            else:
                terms[receivers[at]].append(f"CASE WHEN {self._fires(rule)} THEN {_float(rule.weight)} ELSE 0 END")
        return [_joined(own, "\n    + ") for own in terms]

    def _softmax(self, totals: list[str]) -> list[str]:
        model = self._model
        if len(totals) == 2:
            index = model.positive_index or 0
            (score,) = self._add(
                {
                    "roughcut_log_odds": f"{totals[index]}\n    - {totals[1 - index]}"
                    if (model.steps[0].base or (0, 0))[1 - index]
                    else totals[index]
                }
            )
            # Bounded, as PostgreSQL takes an overflow for an error.
            bounded = self._extreme("LEAST", [self._extreme("GREATEST", [score, "-700"]), "700"])
            return [f"1 / (1 + EXP({'-' if k == index else ''}{bounded}))" for k in range(2)]
        scores = self._add({f"roughcut_score_{k + 1}": total for k, total in enumerate(totals)})
        (top,) = self._add({"roughcut_score": self._extreme("GREATEST", scores)})
        powers = [f"EXP({self._extreme('GREATEST', [f'{score} - {top}', '-700'])})" for score in scores]
        (whole,) = self._add({"roughcut_sum": _joined(powers, " + ")})
        return [f"{power} / {whole}" for power in powers]

    def _prediction(self, probabilities: list[str], answered: str) -> str:
        model, cases, order = self._model, [], self._model.preference
        as_text = _are_texts([*model.classes, *([] if model.abstain_label is None else [model.abstain_label])])
        if model.abstain_label is not None:
            cases.append(f"WHEN NOT ({answered}) THEN {_literal(model.abstain_label, as_text)}")
        if model.threshold is not None and model.positive is not None:
            cases.append(
                f"WHEN {probabilities[model.positive_index or 0]} >= {_float(model.threshold)} - {TIE} "
                f"THEN {_literal(model.positive, as_text)}"
            )
            order = [index for index in order if index != model.positive_index] or order
        best = self._extreme("GREATEST", [probabilities[index] for index in order])
        best = self._add({"roughcut_best": best})[0] if len(order) > 2 else best
        cases += [
            f"WHEN {probabilities[index]} >= {best} - {TIE} THEN {_literal(model.classes[index], as_text)}"
            for index in order[:-1]
        ]
        last = _literal(model.classes[order[-1]], as_text)
        return "CASE" + "".join(f"\n    {case}" for case in cases) + f"\n    ELSE {last} END" if cases else last

    def _extreme(self, function: str, terms: list[str]) -> str:
        if len(terms) == 1:
            return terms[0]
        if len(terms) > _RUN:
            terms = [self._extreme(function, terms[at : at + _RUN]) for at in range(0, len(terms), _RUN)]
        name = {"GREATEST": "MAX", "LEAST": "MIN"}[function] if self._dialect == "sqlite" else function
        return f"{name}({', '.join(terms)})"

    def _fires(self, rule: Rule) -> str:
        if rule.needed < len(rule.conditions):
            return f"{self._n_met(rule)} >= {rule.needed}"
        return _joined([self._holds(condition) for condition in rule.conditions], " AND ") or "TRUE"

    def _n_met(self, rule: Rule) -> str:
        return (
            _joined([f"CASE WHEN {self._holds(condition)} THEN 1 ELSE 0 END" for condition in rule.conditions], " + ")
            or "0"
        )

    def _holds(self, condition: Condition) -> str:
        """True, or false or null, which CASE takes alike."""
        condition, tests = condition.as_set(), []
        cell = self._cell(condition.attribute)
        if condition.values:
            as_text = _are_texts(condition.attribute.levels or condition.values)
            listed = ", ".join(_literal(value, as_text) for value in condition.values)
            tests.append(
                f"{self._as_text(cell, condition.values) if as_text else cell} "
                f"{'NOT IN' if condition.negated else 'IN'} ({listed})"
            )
        elif condition.values is not None and not condition.negated:
            return f"{cell} IS NULL" if condition.missing else "FALSE"
        if condition.low is not None:
            tests.append(
                f"{cell} {'>=' if condition.low_closed else '>'} {self._point(condition.attribute, condition.low)}"
            )
        if condition.high is not None:
            tests.append(
                f"{cell} {'<=' if condition.high_closed else '<'} {self._point(condition.attribute, condition.high)}"
            )
        test = " AND ".join(tests) or f"{cell} IS NOT NULL"
        return f"({test} OR {cell} IS NULL)" if condition.missing else test

    def _as_text(self, cell: str, values: Sequence[Label]) -> str:
        text, spelled = f"CAST({cell} AS TEXT)", {label_text(value).lower(): value for value in values}
        if self._dialect != "duckdb" or not spelled.keys() & {"yes", "no"}:
            return text
        # DuckDB loads a CSV column of yes and no as booleans.
        yes, no = (_literal(spelled.get(word, word), True) for word in ("yes", "no"))
        return (
            f"CASE WHEN TYPEOF({cell}) != 'BOOLEAN' THEN {text} WHEN {text} = 'true' THEN {yes} WHEN {text} = "
            f"'false' THEN {no} END"
        )

    def _cell(self, attribute: Attribute) -> str:
        # Qualified, or SQLite would take the name of an absent column for a string.
        cell = f"t.{_name(attribute.name)}"
        if attribute.kind == "number":
            # SQLite would take a mark such as NA for 0. The others rank NaN above every number.
            if self._dialect == "sqlite":
                return f"CASE WHEN TYPEOF({cell}) != 'text' OR {cell} GLOB '*[0-9]' THEN CAST({cell} AS REAL) END"
            return f"NULLIF(CAST({cell} AS DOUBLE PRECISION), 'NaN')"
        return f"JULIANDAY({cell})" if attribute.kind == "date" and self._dialect == "sqlite" else cell

    def _point(self, attribute: Attribute, point: float) -> str:
        if attribute.kind != "date":
            return _float(point)
        return (
            f"JULIANDAY('{attribute.value_at(point)}')"
            if self._dialect == "sqlite"
            else f"TIMESTAMP '{attribute.value_at(point)}'"
        )
