"""A query as named steps, each of which adds columns to the one before it. The first cleans the used columns."""

from roughcut._core.text import printable
from roughcut.rules.exports.sql.cleaning import Cleaning
from roughcut.rules.exports.sql.dialects import ROW, Dialect, Names, indented, joined, number
from roughcut.rules.model.condition import Condition, as_set, codes_within
from roughcut.rules.model.model import Model, empty_cells_match, with_exposure_column
from roughcut.rules.model.rule import Premise
from roughcut.rules.model.slope import Slope
from roughcut.table import label_text
from roughcut.table.marks import PADDING
from roughcut.table.schema import ColumnSchema

_PADDING = "roughcut_padding"
_CLEANED = "Each column that the rules use, read as it was in fit. A cell that cannot be read is an error."


class Steps:
    """The steps so far. `source` is the user's table, and `names` gives out the names of the query's own columns.

    Only the categories that the rules name are brought to their own spelling, unless `every_category` is needed.
    """

    def __init__(self, model: Model, dialect: Dialect, source: str, names: Names, every_category: bool = False) -> None:
        self._every_category = every_category
        self.model, self.dialect, self.names = model, dialect, names
        self._steps: list[str] = []
        self._last = ""
        columns = with_exposure_column(model).used
        self._values = {own.name: names.new(printable(own.name)) for own in columns}
        self.cleanings = {own.name: self._cleaning(own) for own in columns}
        self._kind_flags: dict[str, str] = {}
        self._add("cleaned", _CLEANED, self._cleaned_columns(), self._cells_and_texts(source))

    def add(self, name: str, comment: str, columns: list[str]) -> None:
        self._add(name, comment, ["*", *columns], self._last)

    def text(self) -> str:
        steps = ",\n\n".join(filter(None, [self.dialect.gap_step(), *self._steps]))
        return f"WITH {steps}\n\nSELECT * FROM {self._last}"

    def value(self, name: str) -> str:
        """The cleaned column of this name."""
        return self._values[name]

    def fires(self, premise: Premise) -> str:
        if premise.needed < len(premise.conditions):
            return f"{self.count_met(premise)} >= {premise.needed}"
        return joined([self._holds(condition) for condition in premise.conditions], " AND ") or "TRUE"

    def amount(self, slope: Slope) -> str:
        """Where its rule fires."""
        start = f"- {number(slope.low)}" if slope.low >= 0 else f"+ {number(-slope.low)}"
        rise = f"({self.dialect.least}({self._values[slope.name]}, {number(slope.high)}) {start})"
        # SQLite would divide two whole numbers without their remainder.
        per = number(slope.per)
        return rise if slope.per == 1 else f"{rise} / {per}{'.0' * per.isdigit()}"

    def count_met(self, premise: Premise) -> str:
        return joined([f"CASE WHEN {self._holds(own)} THEN 1 ELSE 0 END" for own in premise.conditions], " + ") or "0"

    def _add(self, name: str, comment: str, columns: list[str], source: str) -> None:
        self._last = f"roughcut_{name}"
        self._steps.append(
            f"{self._last} {self.dialect.step_opening} (  -- {comment}\n{indented(_select(columns, source))}\n)"
        )

    def _cleaning(self, own: ColumnSchema) -> Cleaning:
        cell, text = (self.names.new(f"{printable(own.name)} {what}") for what in ("cell", "text"))
        return Cleaning(own, self.dialect, cell, text)

    def _cells_and_texts(self, source: str) -> str:
        """Each used column as the table has it, and as trimmed text."""
        dialect = self.dialect
        cells = [*dialect.gap_columns(), *[ROW] * dialect.carries_rows]
        cells += [
            f"{dialect.exactly(f'{ROW}.{dialect.name(name)}')} AS {own.cell}" for name, own in self.cleanings.items()
        ]
        given = _select(
            [*cells, f"{dialect.literal(PADDING)} AS {_PADDING}"], source, distinct=not dialect.carries_rows
        )
        texts = [f"{own.trimmed(_PADDING)} AS {own.text}" for own in self.cleanings.values()]
        return _nested(_select(["*", *texts], _nested(given, "cells")), "texts")

    def _cleaned_columns(self) -> list[str]:
        tested = {name: set(own.own.labels if self._every_category else ()) for name, own in self.cleanings.items()}
        for rule in self.model.rules:
            for condition in rule.conditions:
                tested[condition.name].update(map(label_text, condition.values or ()))
        columns = [ROW] if self.dialect.carries_rows else [own.cell for own in self.cleanings.values()] or ["1"]
        for name, own in self.cleanings.items():
            columns += [f"{own.value(tested[name])} AS {self._values[name]}", *self._kind_flag(own)]
        return columns

    def _kind_flag(self, cleaning: Cleaning) -> list[str]:
        """For MLEM2, a column that marks the kinds of missing value which are not treated as an empty cell is."""
        own = cleaning.own
        if not self.model.schema.missing_kinds:
            return []
        if empty_cells_match(self.model):
            meaning, symbols = "is lost", ["?"] * own.form.lers_marks
        else:
            among_values = own.kind not in ("category", "ordered")
            meaning, symbols = "may be anything", [sign for sign in "*-" if among_values or sign in own.gap_texts]
        if not symbols:
            return []
        flag = self._kind_flags[own.name] = self.names.new(f"{printable(own.name)} {meaning}")
        return [f"{cleaning.text} IN {self.dialect.literals(symbols)} AS {flag}"]

    def _holds(self, condition: Condition) -> str:
        """True, or false or null, which CASE takes alike."""
        value, flag = self._values[condition.name], self._kind_flags.get(condition.name)
        alternatives = [test] if (test := self._specified_test(as_set(condition), value)) else []
        if condition.missing:
            alternatives.append(f"{value} IS NULL AND NOT {flag}" if flag else f"{value} IS NULL")
        elif flag:
            alternatives.append(flag)
        return f"({' OR '.join(alternatives)})" if len(alternatives) > 1 else "".join(alternatives) or "FALSE"

    def _specified_test(self, condition: Condition, value: str) -> str | None:
        """None if no specified value meets the condition."""
        if condition.values:
            write = str.upper if condition.attribute.kind == "boolean" else self.dialect.literal
            listed = [write(label_text(own)) for own in condition.values]
            if len(listed) == 1:
                return f"{value} {'!=' if condition.negated else '='} {listed[0]}"
            return f"{value} {'NOT IN' if condition.negated else 'IN'} ({', '.join(listed)})"
        if condition.values is not None and not condition.negated:
            return None
        point, tests = self.cleanings[condition.name].point, []
        if condition.low is not None:
            tests.append(f"{value} {'>=' if condition.low_closed else '>'} {point(condition.low)}")
        if condition.high is not None:
            tests.append(f"{value} {'<=' if condition.high_closed else '<'} {point(condition.high)}")
        if codes := codes_within(condition):
            tests.append(f"{value} NOT IN ({', '.join(map(point, codes))})")
        return " AND ".join(tests) or f"{value} IS NOT NULL"


def _select(columns: list[str], source: str, distinct: bool = False) -> str:
    listed = indented(",\n".join(columns))
    return f"SELECT{' DISTINCT' * distinct}\n{listed}\nFROM {source}"


def _nested(query: str, name: str) -> str:
    return f"(\n{indented(query)}\n) AS {name}"
