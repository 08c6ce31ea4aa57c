"""A column's schema as one SQL expression, which gives the value that the rules test or stops with an error."""

from dataclasses import dataclass

from roughcut._core.text import printable
from roughcut.rules.exports.sql.dialects import Dialect, case, number
from roughcut.table import label_text
from roughcut.table.marks import PADDING
from roughcut.table.numerals import OTHER_MARK, Misreading
from roughcut.table.schema import ColumnSchema
from roughcut.table.spelling import TRUTHS

Branches = list[tuple[str, str]]


@dataclass(frozen=True)
class Cleaning:
    """`cell` and `text` name the cell as the table has it, and as trimmed text that is empty for NULL."""

    own: ColumnSchema
    dialect: Dialect
    cell: str
    text: str

    def trimmed(self, padding: str) -> str:
        """What `text` names."""
        text, unit = f"CAST({self.cell} AS TEXT)", self.own.form.unit
        if unit:
            padding = f"{padding} || {self.dialect.literal(unit)}"
        if unit and unit != "%":
            text = f"REPLACE({text}, {self.dialect.literal('-' + unit)}, '-')"
        return f"COALESCE(TRIM({text}, {padding}), '')"

    def value(self, tested: set[str]) -> str:
        """`tested` are the texts of the categories that the rules name."""
        own = self.own
        readers = {"number": self._number, "date": self._date, "boolean": self._boolean}
        value = readers[own.kind]() if own.kind in readers else self._category(tested)
        for point in own.marked_points:
            value = f"NULLIF({value}, {self.point(point)})"
        if own.unlearned_codes:
            value = case([(f"{value} IN ({', '.join(map(number, own.unlearned_codes))})", self._typical())], value)
        return f"COALESCE({value}, {self._typical()})" if own.fills_gaps else value

    def point(self, point: float) -> str:
        return self.dialect.moment(self.own.attribute.value_at(point)) if self.own.kind == "date" else number(point)

    def _typical(self) -> str:
        own = self.own
        assert own.typical is not None
        if own.kind in ("number", "date"):
            return self.point(float(own.typical))
        if own.kind == "boolean":
            return str(own.typical).upper()
        label = own.attribute.value_at(float(own.typical)) if own.kind == "ordered" else own.typical
        return self.dialect.literal(label_text(label))

    def _error(self, kind: str, fault: str = "cannot be read") -> str:
        message = self.dialect.literal(f"In column {printable(self.own.name)}, this {fault}: ")
        return self.dialect.error(f"{message} || {self.text}", kind)

    def _is_gap(self) -> str:
        marks = [mark.strip(PADDING + self.own.form.unit) for mark in self.own.form.marks]
        usual = self.dialect.is_gap(self.text)
        return f"{usual} OR {self.text} IN {self.dialect.literals(marks)}" if marks else usual

    def _number(self) -> str:
        dialect, form, error = self.dialect, self.own.form, self._error(self.dialect.float_type)
        stored = dialect.is_stored(self.cell)
        branches = [(stored, self._not_a_share(dialect.stored_number(self.cell))), (self._is_gap(), "NULL")]
        if form.misreading:
            value = dialect.stored_number(self.cell)
            refusal = self._error(dialect.float_type, "may be in thousands, so load the column as text")
            branches[0] = (stored, case([(self._looks_misread(f"ABS({value})", form.misreading), refusal)], value))
        text = signed = self._with_leading_minus() if form.ledger_signs else self.text
        if form.decimal:
            other = OTHER_MARK[form.decimal]
            if form.thousands not in ("", other):
                text = f"REPLACE({text}, {dialect.literal(form.thousands)}, '{other}')"
            ungrouped = self._with_point(f"REPLACE({text}, '{other}', '')")
            grouped = dialect.is_grouped(text, form.decimal)
            branches.append((grouped, self._not_a_share(dialect.written_number(ungrouped, error))))
        if form.decimal == ",":
            branches.append((f"{self.text} LIKE '%.%'", self._error(dialect.float_type, "needs a decimal comma")))
        return case(branches, self._not_a_share(dialect.written_number(self._with_point(signed), error)))

    def _with_leading_minus(self) -> str:
        """As `ledger_signs.with_leading_minus`."""
        text, padding = self.text, self.dialect.literal(" \N{NO-BREAK SPACE}" + self.own.form.unit)
        in_brackets = f"TRIM(SUBSTR({text}, 2, LENGTH({text}) - 2), {padding})"
        before_dash = f"TRIM(SUBSTR({text}, 1, LENGTH({text}) - 1), {padding})"
        branches = [
            (f"{text} LIKE '{shape}' AND {size} = RTRIM({size}, '.,')", f"'-' || {size}")
            for shape, size in (("(%)", in_brackets), ("_%-", before_dash))
        ]
        return case(branches, text)

    def _looks_misread(self, size: str, misreading: Misreading) -> str:
        """As `Misreading.suspects`."""

        def has_places(places: int) -> str:
            scaled = f"{size} * {10**places}"
            return f"ABS({scaled} - ROUND({scaled})) < 1e-7"

        too_fine = f"{has_places(3)} AND NOT {has_places(misreading.places)}"
        return f"{size} >= 1 AND {size} < 1000 AND ({size} < {number(misreading.below)} OR {too_fine})"

    def _with_point(self, text: str) -> str:
        return f"REPLACE({text}, ',', '.')" if self.own.form.decimal == "," else text

    def _not_a_share(self, value: str) -> str:
        if self.own.form.unit != "%":
            return value
        is_bare = f"REPLACE(CAST({self.cell} AS TEXT), '%', '') = CAST({self.cell} AS TEXT)"
        unmarked = "".join(f" AND {value} != {number(point)}" for point in self.own.marked_points if abs(point) <= 1)
        refusal = self._error(self.dialect.float_type, "needs its % sign")
        return f"CASE WHEN {is_bare} AND {value} != 0 AND ABS({value}) <= 1{unmarked} THEN {refusal} ELSE {value} END"

    def _date(self) -> str:
        error = self._error("TIMESTAMP")
        readings = self.dialect.date_readings(self.cell, self.text, self.own.form.date, error)
        return case([(self._is_gap(), "NULL"), *readings], error)

    def _boolean(self) -> str:
        branches = [(self._is_gap(), "NULL")]
        for truth in (True, False):
            words = [word for word, meaning in TRUTHS.items() if meaning == truth]
            branches.append((f"LOWER({self.text}) IN {self.dialect.literals(words)}", str(truth).upper()))
        return case(branches, self._error("BOOLEAN"))

    def _category(self, tested: set[str]) -> str:
        own, dialect, branches = self.own, self.dialect, Branches()
        if own.needs_text:
            refusal = self._error("TEXT", "may be one of several categories, so load the column as text")
            branches.append((f"{self.cell} IS NOT NULL AND {dialect.is_stored(self.cell)}", refusal))
        if padded := [text for text in own.labels if text != text.strip(PADDING)]:
            as_given = f"CAST({self.cell} AS TEXT)"
            branches.append((f"{as_given} IN {dialect.literals(padded)}", as_given))
        branches.append((f"{self.cell} IS NULL OR {self.text} IN {dialect.literals(own.gap_texts)}", "NULL"))
        by_category: dict[str, list[str]] = {}
        for spelled, category in own.spellings.items():
            by_category.setdefault(category, []).append(spelled)
        for category, spellings in by_category.items():
            if own.kind == "ordered" or (category in tested and spellings != [category]):
                branches.append((f"{self.text} IN {dialect.literals(spellings)}", dialect.literal(category)))
        for lower, category in own.phrases.items():
            if own.kind == "ordered" or category in tested:
                branches.append((f"LOWER({self.text}) = {dialect.literal(lower)}", dialect.literal(category)))
        return case(branches, self._error("TEXT", "is not a known level") if own.kind == "ordered" else self.text)
