"""The query: clean each used column, apply the rules, then find the probabilities and the prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

from roughcut._core.text import amount, printable
from roughcut.rules.condition import Condition
from roughcut.rules.rule import Rule, Step
from roughcut.rules.ruleset import RuleSet
from roughcut.rules.scoring import TIE
from roughcut.rules.sql.cleaning import Cleaning
from roughcut.rules.sql.dialects import ROW, DuckDB, Names, SQLite, dialect_named, indented, number
from roughcut.table import Label, label_text
from roughcut.table.marks import PADDING

_PADDING = "roughcut_padding"
# SQLite limits the depth of an expression and a function's arguments, so long lists are bracketed in runs.
_RUN = 100
# PostgreSQL takes an overflow of the exponential for an error.
_LARGEST_EXPONENT = 700


def to_sql(model: RuleSet, table: str | Sequence[str], dialect: str) -> str:
    return _Query(model, dialect).text(table.split(".") if isinstance(table, str) else table)


@dataclass(frozen=True)
class _Answer:
    """When one of the model's steps answers a row, and its probability for each class."""

    answered: str
    probabilities: list[str]


class _Query:
    """Built as named steps, each of which adds columns to the one before it."""

    def __init__(self, model: RuleSet, dialect: str) -> None:
        self._model, self._dialect = model, dialect_named(dialect)
        self._steps: list[str] = []
        self._last_step = ""
        self._rule_columns: list[str] = []
        results = Names(self._dialect, [attribute.name for attribute in model.attributes])
        self._probabilities = [results.new(f"probability_{printable(label_text(own))}") for own in model.classes]
        self._prediction = results.new("prediction")
        self._names = Names(self._dialect, [name[1:-1] for name in (*self._probabilities, self._prediction)])
        self._values = {own.name: self._names.new(printable(own.name)) for own in model.schema.used}
        self._cleanings = {
            own.name: Cleaning(
                own, self._dialect, *(self._names.new(f"{printable(own.name)} {what}") for what in ("cell", "text"))
            )
            for own in model.schema.used
        }
        self._blank_matches = any(condition.missing for rule in model for condition in rule.conditions)
        self._kind_flags: dict[str, str] = {}

    def text(self, table: Sequence[str]) -> str:
        source = f"{'.'.join(map(self._dialect.name, table))} AS {ROW}"
        self._clean(source)
        answers = self._apply_rules()
        self._add_probabilities(answers)
        self._add_prediction(" OR ".join(answer.answered for answer in answers))
        steps = ",\n\n".join(filter(None, [self._dialect.gap_list(), *self._steps]))
        scored = "(\n" + indented(f"WITH {steps}\n\nSELECT * FROM {self._last_step}") + "\n) AS scored"
        results = ", ".join(f"scored.{name}" for name in (*self._probabilities, self._prediction))
        if not isinstance(self._dialect, SQLite):
            unpacked = f"UNNEST(scored.{ROW})" if isinstance(self._dialect, DuckDB) else f"(scored.{ROW}).*"
            return f"SELECT {unpacked}, {results}\nFROM {scored}"
        # SQLite cannot carry a whole row through the steps, so each row finds its result by the cells that were read.
        pairs = [f"scored.{own.cell} IS {ROW}.{self._dialect.name(name)}" for name, own in self._cleanings.items()]
        same_cells = _joined(pairs, "\n  AND ") or "TRUE"
        return f"SELECT {ROW}.*, {results}\nFROM {source}\nLEFT JOIN {scored} ON {same_cells}"

    def _add_step(self, name: str, comment: str, columns: list[str], source: str | None = None) -> None:
        listed = indented(",\n".join(columns if source else ["*", *columns]))
        body = indented(f"SELECT\n{listed}\nFROM {source or self._last_step}")
        self._last_step = f"roughcut_{name}"
        self._steps.append(f"{self._last_step} {self._dialect.step_opening} (  -- {comment}\n{body}\n)")

    def _clean(self, source: str) -> None:
        dialect, keyed = self._dialect, isinstance(self._dialect, SQLite)
        cells = [dialect.gap_column()] if isinstance(dialect, DuckDB) else []
        cells += [] if keyed else [ROW]
        values = [own.cell for own in self._cleanings.values()] or ["1"] if keyed else [ROW]
        for name, own in self._cleanings.items():
            cell = f"{ROW}.{dialect.name(name)}"
            cells += [f"{cell}{' COLLATE BINARY' * keyed} AS {own.cell}"]
            values.append(f"{own.value(self._tested(name))} AS {self._values[name]}")
            values += self._kind_flag(own)
        texts = [f"{own.trimmed(own.cell, _PADDING)} AS {own.text}" for own in self._cleanings.values()]
        cells.append(f"{dialect.literal(PADDING)} AS {_PADDING}")
        given = f"SELECT{' DISTINCT' * keyed}\n" + indented(",\n".join(cells)) + f"\nFROM {source}"
        trimmed = "SELECT\n" + indented(",\n".join(["*", *texts])) + f"\nFROM (\n{indented(given)}\n) AS cells"
        comment = "Each column that the rules use, read as it was in fit. A cell that cannot be read is an error."
        self._add_step("cleaned", comment, values, f"(\n{indented(trimmed)}\n) AS texts")

    def _tested(self, name: str) -> set[str]:
        conditions = (own for rule in self._model for own in rule.conditions if own.name == name)
        return {label_text(value) for own in conditions for value in own.values or ()}

    def _kind_flag(self, own: Cleaning) -> list[str]:
        """For MLEM2, a column that marks the kinds of missing value which are not treated as an empty cell is."""
        if not self._model.missing_kinds:
            return []
        if self._blank_matches:
            meaning, symbols = "is lost", ["?"] * own.own.form.lers_marks
        else:
            among_values = own.own.kind not in ("category", "ordered")
            meaning, symbols = "may be anything", [sign for sign in "*-" if among_values or sign in own.own.gap_texts]
        if not symbols:
            return []
        flag = self._kind_flags[own.own.name] = self._names.new(f"{printable(own.own.name)} {meaning}")
        return [f"{own.text} IN {self._dialect.literals(symbols)} AS {flag}"]

    def _apply_rules(self) -> list[_Answer]:
        builders = {"first": self._first, "log-odds": self._sum}
        totals = [builders.get(step.kind, self._votes)(step) for step in self._model.steps]
        self._add_step("rules", "The rules, with the training rows that each covers.", self._rule_columns)
        finishers = {"first": self._first_answer, "log-odds": self._softmax}
        return [
            finishers.get(step.kind, self._shares)(step, own)
            for step, own in zip(self._model.steps, totals, strict=True)
        ]

    def _rule_column(self, name: str, value: str) -> str:
        column = self._names.new(name)
        self._rule_columns.append(f"{value}\nAS {column}")
        return column

    def _comment(self, position: int) -> str:
        return f"  -- rule {position + 1}: {amount(self._model[position].support)} rows"

    def _first(self, step: Step) -> list[list[str]]:
        lines = [f"\n  WHEN {self._fires(self._model[at])} THEN {at + 1}{self._comment(at)}" for at in step.ballots[0]]
        return [[self._rule_column("rule", f"CASE{''.join(lines)}\n  ELSE 0\nEND" if lines else "0")]]

    def _sum(self, step: Step) -> list[list[str]]:
        model = self._model
        totals = self._totals(step, step.ballots[0])
        if len(totals) != 2:
            return [[self._rule_column(f"total {index + 1}", total) for index, total in enumerate(totals)]]
        index = model.positive_index or 0
        other_base = (step.base or (0, 0))[1 - index]
        return [[self._rule_column("total", totals[index] + f"\n- {number(other_base)}" * bool(other_base))]]

    def _votes(self, step: Step) -> list[list[str]]:
        return [
            [
                self._rule_column(f"{step.kind} {count}.{index + 1}", own)
                for index, own in enumerate(self._totals(step, ballot))
            ]
            for count, ballot in enumerate(step.ballots, 1)
        ]

    def _totals(self, step: Step, ballot: tuple[int, ...]) -> list[str]:
        """For each class, its base and then a line for each rule that adds to it."""
        model, receivers = self._model, self._model.receivers()
        lines = [[self._dialect.as_float(number(base))] for base in step.base or [0.0] * len(model.classes)]
        for at in ballot:
            rule = model[at]
            if step.kind == "partial-vote":
                term = (
                    f"({self._count_met(rule)}) * {self._dialect.as_float(number(rule.weight / max(rule.needed, 1)))}"
                )
            else:
                term = f"CASE WHEN {self._fires(rule)} THEN {number(rule.weight)} ELSE 0 END"
            lines[receivers[at]].append(term + self._comment(at))
        return [_joined(own, "\n+ ", closing="\n)") for own in lines]

    def _first_answer(self, step: Step, columns: list[list[str]]) -> _Answer:
        rule, probabilities = columns[0][0], []
        for index in range(len(self._model.classes)):
            cases = [
                f"WHEN {at + 1} THEN {number((self._model[at].probabilities or ())[index])}" for at in step.ballots[0]
            ]
            probabilities.append(f"CASE {rule} {' '.join(cases)} END" if cases else "0")
        return _Answer(f"{rule} > 0", probabilities)

    def _softmax(self, step: Step, columns: list[list[str]]) -> _Answer:
        dialect, totals = self._dialect, columns[0]
        if len(self._model.classes) == 2:
            bounded = f"{dialect.least}({dialect.greatest}({totals[0]}, -{_LARGEST_EXPONENT}), {_LARGEST_EXPONENT})"
            signs = ["-" if index == (self._model.positive_index or 0) else "" for index in range(2)]
            return _Answer("TRUE", [f"1 / (1 + EXP({sign}{bounded}))" for sign in signs])
        top, whole = self._names.new("largest total"), self._names.new("sum")
        self._add_step("top", "Taken off each total, so that none overflows.", [f"{self._greatest(totals)} AS {top}"])
        powers = [f"EXP({dialect.greatest}({total} - {top}, -{_LARGEST_EXPONENT}))" for total in totals]
        self._add_step("sum", "The softmax's denominator.", [f"{_joined(powers, ' + ')} AS {whole}"])
        return _Answer("TRUE", [f"{power} / {whole}" for power in powers])

    def _shares(self, step: Step, ballots: list[list[str]]) -> _Answer:
        sums = [self._names.new(f"{step.kind} {count}") for count in range(1, len(ballots) + 1)]
        columns = [f"{_joined(votes, ' + ')} AS {name}" for votes, name in zip(ballots, sums, strict=True)]
        self._add_step(f"sums_{len(self._steps)}", "All the votes that were cast.", columns)
        n_cast = " + ".join(f"CASE WHEN {name} > 0 THEN 1 ELSE 0 END" for name in sums)
        shares = [
            " + ".join(
                f"COALESCE({votes[index]} / NULLIF({name}, 0), 0)" for votes, name in zip(ballots, sums, strict=True)
            )
            for index in range(len(self._model.classes))
        ]
        if len(ballots) == 1:
            return _Answer(f"{sums[0]} > 0", shares)
        return _Answer(f"{n_cast} > 0", [f"({share}) / ({n_cast})" for share in shares])

    def _add_probabilities(self, answers: list[_Answer]) -> None:
        columns = []
        for index, name in enumerate(self._probabilities):
            if answers[0].answered == "TRUE":
                value = answers[0].probabilities[index]
            else:
                cases = " ".join(f"WHEN {own.answered} THEN {own.probabilities[index]}" for own in answers)
                value = self._dialect.as_float(f"CASE {cases} ELSE {number(self._model.fallback[index])} END")
            columns.append(f"{value} AS {name}")
        self._add_step("probabilities", "The probability of each class.", columns)

    def _add_prediction(self, answered: str) -> None:
        model, probabilities, order, cases = self._model, self._probabilities, self._model.preference, []
        if model.abstain_label is not None:
            cases.append(f"WHEN NOT ({answered}) THEN {self._label(model.abstain_label)}")
        if model.threshold is not None and model.positive is not None:
            reached = f"{probabilities[model.positive_index or 0]} >= {number(model.threshold)} - {TIE}"
            cases.append(f"WHEN {reached} THEN {self._label(model.positive)}")
            order = [index for index in order if index != model.positive_index] or order
        best = self._greatest([probabilities[index] for index in order])
        if len(order) > 2:
            name = self._names.new("best")
            self._add_step("best", "The highest probability.", [f"{best} AS {name}"])
            best = name
        cases += [
            f"WHEN {probabilities[at]} >= {best} - {TIE} THEN {self._label(model.classes[at])}" for at in order[:-1]
        ]
        last = self._label(model.classes[order[-1]])
        value = "CASE" + "".join(f"\n  {case}" for case in cases) + f"\n  ELSE {last}\nEND" if cases else last
        self._add_step("prediction", f"Probabilities within {TIE} are equal.", [f"{value} AS {self._prediction}"])

    def _label(self, label: Label) -> str:
        """As text, unless all that can be predicted are numbers, or all are booleans."""
        labels = [*self._model.classes, *([] if self._model.abstain_label is None else [self._model.abstain_label])]
        as_text = any(isinstance(own, str) for own in labels) or len({isinstance(own, bool) for own in labels}) > 1
        return self._dialect.literal(label_text(label)) if as_text else label_text(label).upper()

    def _greatest(self, terms: list[str]) -> str:
        if len(terms) > _RUN:
            terms = [self._greatest(terms[at : at + _RUN]) for at in range(0, len(terms), _RUN)]
        return terms[0] if len(terms) == 1 else f"{self._dialect.greatest}({', '.join(terms)})"

    def _fires(self, rule: Rule) -> str:
        if rule.needed < len(rule.conditions):
            return f"{self._count_met(rule)} >= {rule.needed}"
        return _joined([self._holds(condition) for condition in rule.conditions], " AND ") or "TRUE"

    def _count_met(self, rule: Rule) -> str:
        return _joined([f"CASE WHEN {self._holds(own)} THEN 1 ELSE 0 END" for own in rule.conditions], " + ") or "0"

    def _holds(self, condition: Condition) -> str:
        """True, or false or null, which CASE takes alike."""
        value, flag = self._values[condition.name], self._kind_flags.get(condition.name)
        alternatives = [test] if (test := self._specified_test(condition.as_set(), value)) else []
        if condition.missing:
            alternatives.append(f"{value} IS NULL AND NOT {flag}" if flag else f"{value} IS NULL")
        elif flag:
            alternatives.append(flag)
        return f"({' OR '.join(alternatives)})" if len(alternatives) > 1 else "".join(alternatives) or "FALSE"

    def _specified_test(self, condition: Condition, value: str) -> str | None:
        """None if no specified value meets the condition."""
        if condition.values:
            texts = list(map(label_text, condition.values))
            listed = [
                text.upper() if condition.attribute.kind == "boolean" else self._dialect.literal(text) for text in texts
            ]
            if len(listed) == 1:
                return f"{value} {'!=' if condition.negated else '='} {listed[0]}"
            return f"{value} {'NOT IN' if condition.negated else 'IN'} ({', '.join(listed)})"
        if condition.values is not None and not condition.negated:
            return None
        point, tests = self._cleanings[condition.name].point, []
        if condition.low is not None:
            tests.append(f"{value} {'>=' if condition.low_closed else '>'} {point(condition.low)}")
        if condition.high is not None:
            tests.append(f"{value} {'<=' if condition.high_closed else '<'} {point(condition.high)}")
        return " AND ".join(tests) or f"{value} IS NOT NULL"


def _joined(terms: list[str], joiner: str, closing: str = ")") -> str:
    while len(terms) > _RUN:
        terms = [f"({joiner.join(terms[at : at + _RUN])}{closing}" for at in range(0, len(terms), _RUN)]
    return joiner.join(terms)
