"""What a model knows about its columns. New data has no other way in, whether in Python, a file, SQL or the page."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from roughcut.table import spelling
from roughcut.table.attribute import Attribute, Label, label_text
from roughcut.table.form import PLAIN, Form, marked_points
from roughcut.table.marks import ALWAYS_MISSING, GAPS_ELSEWHERE, PADDING, written_forms
from roughcut.table.missing import Missing

# A category or value that fewer rows have could single someone out, so no model or page holds it.
FEWEST_ROWS = 5
# In a smaller table every value is rare, and rules could name nothing.
ROWS_FOR_ANONYMITY = 20
# Databases load a column of these words as booleans.
_TRUTH_WORDS = {word: truth for word, truth in spelling.TRUTHS.items() if word.isalpha()}
_LONGEST_WHOLE_NUMBER = 18


@dataclass(frozen=True, kw_only=True)
class Profile:
    """A coarse picture of a column in training.

    Attributes
    ----------
    edges : tuple of float
        For numbers and dates, the cuts between about ten bins.
    shares : tuple of float
        Each bin's, or each category's, share of the rows.
    missing : float
        The share of missing values.
    unlisted : float
        The share of the file's rows whose category was too rare to be listed.
    special : tuple of float
        The share of each of the attribute's special codes, which are in no bin.
    values : tuple of float
        The values themselves, if nearly all rows have one of a few common ones, as the terms of loans do.
    """

    edges: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()
    missing: float = 0.0
    unlisted: float = 0.0
    special: tuple[float, ...] = ()
    values: tuple[float, ...] = ()


@dataclass(frozen=True)
class ColumnSchema:
    """How one column is read.

    Attributes
    ----------
    attribute : Attribute
        Its name and kind.
    form : Form
        How its text is written.
    used : bool
        Whether a rule tests it. Only such columns are needed, and only they have the fields below.
    learned : bool
        False in a model that recorded none of this: one of format 1, or from a LERS file. `categories` are then those
        that the rules name, and text in a frame is compared as it stands.
    categories : tuple
        The categories that training had often enough to name.
    cased : tuple of str
        Those that match only as they are spelled, since training held a lookalike apart, such as `rose` from `Rose`.
    typical : float, label or None
        The median, as a point on the attribute's scale, or the commonest category, unless there is a `gap_word`.
    fills_gaps : bool
        Whether a missing value counts as the typical one. If not, it meets only the conditions that say so.
    profile : Profile or None
        The shares of its values in training.
    span : (float, float) or None
        Its lowest and highest value, which only MLEM2 keeps, for LERS rule files.
    rounded_cuts : tuple of float
        For those too: MLEM2's cutpoints, such as 1.5, that its conditions state in whole numbers.
    unlearned_codes : tuple of float
        The special codes that count as the typical value, as the model has learned nothing of them.
    """

    attribute: Attribute
    form: Form = PLAIN
    used: bool = False
    learned: bool = False
    categories: tuple[Label, ...] = ()
    cased: tuple[str, ...] = ()
    typical: Label | None = None
    fills_gaps: bool = False
    profile: Profile | None = None
    span: tuple[float, float] | None = None
    rounded_cuts: tuple[float, ...] = ()
    unlearned_codes: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return self.attribute.name

    @property
    def kind(self) -> str:
        return self.attribute.kind

    @property
    def marked_points(self) -> tuple[float, ...]:
        """The numbers or dates that stand for a missing value."""
        return marked_points(self.kind, self.form)

    @property
    def two_values(self) -> tuple[float, ...]:
        """Both values of a column of numbers that had no others, such as 0 and 1. Otherwise none."""
        values = self.profile.values if self.profile and self.kind == "number" else ()
        return values if len(values) == 2 else ()

    @cached_property
    def labels(self) -> dict[str, Label]:
        """The categories or ordered levels, by their text."""
        return {label_text(label): label for label in self.attribute.levels or self.categories}

    @cached_property
    def own_marks(self) -> tuple[str, ...]:
        """The texts that mean a missing value in this column, beyond those that do so everywhere."""
        return (*written_forms(self.form.marks), *(kind.value for kind in Missing if self.form.lers_marks))

    @cached_property
    def gap_texts(self) -> tuple[str, ...]:
        """Among categories, the trimmed texts that are gaps. One that training held as a category is none."""
        usual = (*ALWAYS_MISSING, "NA") if self.learned else ALWAYS_MISSING
        return (*(text for text in usual if text not in self.spellings or not self.learned), *self.own_marks)

    @cached_property
    def gap_word(self) -> str | None:
        """A category that other programs read as a gap, such as `None`."""
        return next((word for word in GAPS_ELSEWHERE if word in self.labels), None)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """For each trimmed text that means a category, that category's own text."""
        found = {text: text for text in self.labels if text == text.strip(PADDING)}
        found |= {spelled: text for spelled, text in self.form.spellings if text in self.labels}
        cased = set(self.cased)
        for text in self.labels:
            for variant in () if text in cased else self._variants(text):
                found.setdefault(variant, text)
        return {spelled: text for spelled, text in found.items() if spelled not in self.own_marks}

    @cached_property
    def phrases(self) -> dict[str, str]:
        """Categories of several words, by their lower case. Each word may have a capital or not: too many to list."""
        return {text.lower(): text for text in self.labels if spelling.is_phrase(text) and text not in self.cased}

    def category_of(self, text: str) -> str | None:
        """The category that a cell means, or None for a gap. An unseen one comes back trimmed."""
        trimmed = text.strip(PADDING)
        if text in self.labels and text != trimmed:
            return text
        if trimmed in self.gap_texts:
            return None
        return self.spellings.get(trimmed) or self.phrases.get(trimmed.lower(), trimmed)

    @cached_property
    def needs_text(self) -> bool:
        """Whether categories are lost once a program has typed them, as 7 and 007 are when they become numbers."""
        texts = [text for text, label in self.labels.items() if isinstance(label, str)]
        truths = [_TRUTH_WORDS.get(text.lower()) for text in texts]
        return (
            any(
                spelling.is_numeral(text) and (text in self.cased or len(text) > _LONGEST_WHOLE_NUMBER + 1)
                for text in texts
            )
            or any(
                re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d|\d{4}[/.]\d\d?[/.]\d|\d{4}-\d\d-\d\d(T|.*[+Z])", text)
                for text in texts
            )
            or (None not in truths and len(set(truths)) < len(truths))
        )

    @cached_property
    def _holds_truths(self) -> bool:
        return all(text.lower() in _TRUTH_WORDS for text in self.labels)

    def _variants(self, text: str) -> list[str]:
        trimmed = text.strip(PADDING)
        variants = [trimmed, *spelling.case_variants(trimmed)]
        if self.learned or not isinstance(self.labels[text], str):
            variants += spelling.program_variants(trimmed)
        if self._holds_truths:
            truth = _TRUTH_WORDS[text.lower()]
            variants += [str(truth), str(truth).lower(), str(truth).upper(), str(int(truth))]
        return variants


@dataclass(frozen=True)
class Schema:
    """The columns that a model was fitted on, and how each is read.

    Attributes
    ----------
    columns : tuple of ColumnSchema
        In the order of the training table.
    named : bool
        False if that table was an array, whose columns are matched by position.
    anonymous : bool
        Whether the model holds no category or value that fewer than five rows have, cuts apart.
    missing_kinds : bool
        Whether a lost value meets no condition and the other kinds of missing value meet all, as in MLEM2.
    """

    columns: tuple[ColumnSchema, ...]
    named: bool = True
    anonymous: bool = False
    missing_kinds: bool = False

    @classmethod
    def plain(cls, attributes: Iterable[Attribute], named: bool = True) -> Self:
        """A schema that knows only names and kinds."""
        return cls(tuple(map(ColumnSchema, attributes)), named)

    def __iter__(self) -> Iterator[ColumnSchema]:
        return iter(self.columns)

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> ColumnSchema:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, ColumnSchema]:
        return {column.name: column for column in self}

    @cached_property
    def attributes(self) -> tuple[Attribute, ...]:
        return tuple(column.attribute for column in self)

    @cached_property
    def used(self) -> tuple[ColumnSchema, ...]:
        return tuple(column for column in self if column.used)

    def using(self, names: Collection[str]) -> Self:
        """With exactly these columns marked as used."""
        if {column.name for column in self.used} == set(names):
            return self
        return replace(self, columns=tuple(replace(column, used=column.name in names) for column in self))
