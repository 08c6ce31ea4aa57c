"""Learning the schema, and giving a learner its rows as that schema will read new ones."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from roughcut.rules.model.condition import Condition, is_about_missing
from roughcut.table import Cases, Column, Table, label_text
from roughcut.table.attribute import UNNAMED
from roughcut.table.form import Form, are_marked, marked_points
from roughcut.table.numerals import Misreading
from roughcut.table.reader import filled_column, respelled
from roughcut.table.schema import FEWEST_ROWS, ColumnSchema, Profile, Schema
from roughcut.table.spelling import lookalikes
from roughcut.table.summary import SHARE_DIGITS, ValueCounts
from roughcut.table.telling_gaps import telling_gaps


class Preparation:
    """The training rows as a learner should see them, and the schema of the model that it then makes.

    An `exact` method sees every category and every gap. Any other sees rare categories as one that no rule can name,
    and gaps as the typical value unless they tell the class. What the user has `prescribed` stays as it is. A method
    with `own_gaps` has its own definitions of a missing value, also for columns that had none.
    """

    def __init__(self, cases: Cases, exact: bool, own_gaps: bool, prescribed: Iterable[Condition]) -> None:
        self._given, self._exact, self._own_gaps = cases, exact, own_gaps
        self._people = cases.people
        self._anonymous = not exact and cases.can_hide
        self._fewest_rows = FEWEST_ROWS if self._anonymous else 0
        self._named_categories: dict[str, set[str]] = {}
        self._kept_gaps = set() if exact else telling_gaps(cases, self._fewest_rows)
        for condition in prescribed:
            self._named_categories.setdefault(condition.name, set()).update(map(label_text, condition.values or ()))
            if is_about_missing(condition):
                self._kept_gaps.add(condition.name)
        self._schemas: dict[str, ColumnSchema] = {}
        self.cases = replace(cases, table=replace(cases.table, columns=tuple(map(self._prepared, cases.table))))
        if cases.whole is not None:
            read = (column for column in cases.table if column.attribute.kind != "ignored")
            self._schemas = {own.name: self._schemas.get(own.name) or self._learn(own) for own in read}
            self.cases = replace(self.cases, whole=cases.whole.read_by(Schema(tuple(self._schemas.values()))))

    def schema(self, draft: Schema, whole: Table) -> Schema:
        """The learner's `draft` with all that is known of each column. `whole` also has the rows that were left out."""
        columns = []
        for drafted, column, given in zip(draft, self._given.table, whole, strict=True):
            if drafted.used:
                own = self._schemas.get(column.name) or self._learn(column)
                own = _with_unlisted_share(own, given) if own.kind == "category" else own
            else:
                form = replace(column.form, spellings=()) if column.form.spellings else column.form
                own = ColumnSchema(column.attribute, form)
            columns.append(replace(own, span=drafted.span) if drafted.span else own)
        return replace(draft, columns=tuple(columns), anonymous=self._anonymous)

    def _prepared(self, column: Column) -> Column:
        kind = column.attribute.kind
        if self._exact or kind == "ignored" or (kind != "category" and not column.missing.any()):
            return column
        own = self._schemas[column.name] = self._learn(column)
        return as_learners_see_it(own, column)

    def _learn(self, column: Column) -> ColumnSchema:
        own = ColumnSchema(column.attribute, _form_that_holds(column), used=True, learned=True)
        if column.attribute.on_scale:
            counts = ValueCounts.of(column, self._given.weights, self._people)
            own = replace(own, typical=counts.typical(self._fewest_rows), profile=counts.profile(self._fewest_rows))
        else:
            own = self._with_categories(own, column)
            column = respelled(own, column)
            own = self._with_shares(own, column)
        own = _with_gap_word_as_typical(own)
        return replace(own, fills_gaps=own.typical is not None and not self._keeps_gaps(column))

    def _with_categories(self, own: ColumnSchema, column: Column) -> ColumnSchema:
        sizes = np.bincount(column.values + 1, self._people, len(column.levels) + 1)[1:].round(6)
        if (whole := self._given.whole) and (in_all_rows := whole.category_sizes.get(column.name)):
            sizes = np.array([in_all_rows.get(label_text(level), 0) for level in column.levels])
        named = self._named_categories.get(column.name, set())
        present = [(level, size) for level, size in zip(column.levels, sizes, strict=True) if size > 0]
        fewest = 0 if own.kind == "boolean" else self._fewest_rows
        categories = tuple(level for level, size in present if size >= fewest or label_text(level) in named)
        texts = set(map(label_text, categories))
        cased = texts & lookalikes(label_text(level) for level, _ in present) if texts else set()
        spellings = tuple(pair for pair in own.form.spellings if pair[1] in texts)
        return replace(
            own, categories=categories, cased=tuple(sorted(cased)), form=replace(own.form, spellings=spellings)
        )

    def _with_shares(self, own: ColumnSchema, column: Column) -> ColumnSchema:
        weights = self._given.weights
        shares = (np.bincount(column.values + 1, weights, len(column.levels) + 1) / weights.sum()).round(SHARE_DIGITS)
        share_of = dict(zip(map(label_text, column.levels), shares[1:].tolist(), strict=True))
        listed = tuple(share_of.get(text, 0.0) for text in own.labels)
        typical = own.categories[int(np.argmax(listed))] if listed else None
        return replace(own, typical=typical, profile=Profile(shares=listed, missing=float(shares[0])))

    def _keeps_gaps(self, column: Column) -> bool:
        if self._own_gaps or column.name in self._kept_gaps:
            return True
        return self._exact and bool(column.missing.any())


def as_learners_see_it(own: ColumnSchema, column: Column) -> Column:
    """With its gaps filled where the schema says so, and with all rare categories as one."""
    column = filled_column(own, respelled(own, column))
    return _with_rare_as_one(own, column) if own.kind == "category" else column


def _form_that_holds(column: Column) -> Form:
    """The column's form, less what its values contradict, as they may have been changed since they were read."""
    form, kind = column.form, column.attribute.kind
    if kind == "number" and form.thousands == "." and not form.unit:
        form = replace(form, misreading=Misreading.of(column.floats()))
    texts = set(map(label_text, column.levels)) if form.marks else set()
    marks = [
        mark
        for mark in form.marks
        if mark not in texts and not are_marked(column.values, marked_points(kind, replace(form, marks=(mark,)))).any()
    ]
    return replace(form, marks=tuple(marks))


def _with_gap_word_as_typical(own: ColumnSchema) -> ColumnSchema:
    """A gap counts as a category such as `None`, so that its rows score the same after pandas has made gaps of them."""
    if own.gap_word is None:
        return own
    return replace(own, typical=list(own.labels).index(own.gap_word) if own.kind == "ordered" else own.gap_word)


def _with_rare_as_one(own: ColumnSchema, column: Column) -> Column:
    if all(label_text(level) in own.labels for level in column.levels):
        if column.levels == own.categories:
            return column
        levels = own.categories
    else:
        levels = (*own.categories, UNNAMED)
    position = {text: at for at, text in enumerate(own.labels)}
    codes = np.array([*(position.get(label_text(level), len(position)) for level in column.levels), -1], dtype=np.int32)
    return replace(column, values=codes[column.values], levels=levels)


def _with_unlisted_share(own: ColumnSchema, given: Column) -> ColumnSchema:
    column = respelled(own, given)
    unlisted = np.array([*(label_text(level) not in own.labels for level in column.levels), False])
    share = float(unlisted[column.values].sum() / len(column.values))
    return replace(own, profile=replace(own.profile or Profile(), unlisted=share))
