"""A whole model: rules, and the way they combine."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, overload

import numpy as np
import pandas as pd

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, check_number, listing, note
from roughcut._core.threads import Threads
from roughcut.rules import explanation, text
from roughcut.rules.rule import Rule, Step
from roughcut.rules.scoring import Scorer, choose
from roughcut.table import Attribute, Label, Table
from roughcut.table.reader import read_rows
from roughcut.table.schema import Schema
from roughcut.table.target import class_position
from roughcut.table.unseen import Unseen

# A class with less than this share is rare: it would seldom be the likeliest, so it gets a threshold of its own.
RARE_SHARE = 0.2


@dataclass(frozen=True, kw_only=True, repr=False)
class RuleSet(Sequence[Rule]):
    """A sequence of rules that predicts without its learner or its training rows.

    `steps` say how the rules combine, and `fallback` holds the probabilities of a row that no step answers. The
    prediction is `positive` where its probability reaches `threshold`. Otherwise, or with no threshold, it is the
    likeliest class, the first in `tie_order` (by default, in `classes`) on ties.

    `missing_kinds` says that the kinds of missing value are told apart, as MLEM2 does. `spans` are the numeric
    attributes' ranges, for LERS files. `schema` says how new rows are read.
    """

    rules: tuple[Rule, ...]
    steps: tuple[Step, ...]
    schema: Schema
    classes: tuple[Label, ...]
    class_counts: tuple[float, ...]
    fallback: tuple[float, ...]
    positive: Label | None = None
    threshold: float | None = None
    tie_order: tuple[Label, ...] | None = None
    abstain_label: Label | None = None
    missing_kinds: bool = False
    spans: Mapping[str, tuple[float, float]] = field(default_factory=dict, hash=False)
    target: str | None = None
    method: str = ""
    quality: Mapping[str, float] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        tested = {condition.name for rule in self.rules for condition in rule.conditions}
        object.__setattr__(self, "schema", self.schema.using(tested))

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Rule, ...]: ...
    def __getitem__(self, index: int | slice) -> Rule | tuple[Rule, ...]:
        return self.rules[index]

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return self.to_text(max_rules=20)

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        """The name and kind of each column that the model was fitted on."""
        return self.schema.attributes

    @property
    def n_conditions(self) -> int:
        return sum(len(rule.conditions) for rule in self)

    @property
    def kind(self) -> str:
        """The kind of the first step, which says what the rules' weights mean."""
        return self.steps[0].kind

    @property
    def positive_index(self) -> int | None:
        return None if self.positive is None else self.classes.index(self.positive)

    @property
    def preference(self) -> list[int]:
        """Class positions in the order that breaks ties."""
        return [self.classes.index(label) for label in self.tie_order or self.classes]

    def receivers(self) -> list[int]:
        """For each rule, the position of the class that its weight is added to."""
        position = {label: index for index, label in enumerate(self.classes)}
        if self.kind == "log-odds" and len(self.classes) == 2 and self.positive is not None:
            return [position[self.positive]] * len(self)
        return [position[rule.decision] for rule in self]

    def read(self, X: Any) -> Table:
        """New rows as the rules take them, read by the schema. Categories that it has never seen get a warning."""
        table = read_rows(self.schema, X)
        if not isinstance(X, Table):
            unseen = Unseen(self.schema)
            if unseen.add(table) and unseen.is_news:
                note(str(unseen))
        return table

    def predict_proba(self, X: Any, *, n_jobs: int | None = None) -> Array:
        """A probability for each row and class, in the order of `classes`."""
        with Threads(n_jobs) as threads:
            return Scorer(self, self.read(X)).score(threads)[0]

    def predict(self, X: Any, *, n_jobs: int | None = None) -> Array:
        """The class of each row, in the original labels."""
        with Threads(n_jobs) as threads:
            return self.labels(*Scorer(self, self.read(X)).score(threads))

    def abstains(self, X: Any) -> Array:
        """Whether each row is left to the fallback, as no rule speaks for it."""
        return np.asarray(Scorer(self, self.read(X)).score()[1] == len(self.steps))

    def decide(self, probabilities: Array) -> Array:
        """The position in `classes` that each row of probabilities leads to."""
        return choose(probabilities, self.preference, self.positive_index, self.threshold)

    def labels(self, probabilities: Array, steps: Array) -> Array:
        """The predictions for what a `Scorer` gave."""
        labels, chosen = list(self.classes), self.decide(probabilities)
        if self.abstain_label is not None:
            chosen[steps == len(self.steps)] = len(labels)
            labels.append(self.abstain_label)
        uniform = len(set(map(type, labels))) == 1 and not isinstance(labels[0], str)
        return np.asarray(np.array(labels, dtype=None if uniform else object)[chosen])

    def with_threshold(self, threshold: float | Literal["auto"] | None = None, positive: Any = None) -> Self:
        """The same probabilities with another decision threshold or positive class.

        "auto" is the base rate of a rare class, which weighs sensitivity and specificity alike, and otherwise none.
        """
        model = self if positive is None else self._with_positive(self.classes[class_position(self.classes, positive)])
        index = model.positive_index
        if threshold == "auto":
            threshold = None if index is None else rare_class_threshold(model.fallback[index], len(model.classes))
        if threshold is not None:
            check_number("threshold", threshold, 0, 1)
            if index is None:
                raise RoughcutError(f"A threshold needs a positive class. Name one of {listing(self.classes)}.")
        model = replace(model, threshold=None if threshold is None else float(threshold))
        return model._with_decisions() if model.kind == "first" and model.rules else model

    def adjusted(self, threshold: Any = None, positive: Any = None) -> Self:
        """As `with_threshold`, but None keeps the model's own threshold, turned round if the classes change places."""
        if threshold is None and self.threshold is not None:
            if positive is None or class_position(self.classes, positive) == self.positive_index:
                return self
            threshold = round(1 - self.threshold, 15) if len(self.classes) == 2 else None
        return self.with_threshold(threshold, positive)

    def _with_positive(self, positive: Label) -> Self:
        if self.kind != "log-odds" or len(self.classes) != 2 or positive == self.positive:
            return replace(self, positive=positive)
        step = self.steps[0]
        base = tuple(0.0 - value for value in reversed(step.base or (0.0, 0.0)))
        rules = tuple(replace(rule, weight=-rule.weight) for rule in self)
        return replace(self, positive=positive, rules=rules, steps=(replace(step, base=base),))

    def _with_decisions(self) -> Self:
        """Make each rule that answers alone say the class that its probabilities lead to."""
        probabilities = np.array([rule.probabilities for rule in self])
        rules = tuple(
            rule
            if (rule.decision, rule.weight) == (self.classes[index], answer[index])
            else replace(rule, decision=self.classes[index], weight=answer[index])
            for rule, answer, index in zip(self, probabilities.tolist(), self.decide(probabilities), strict=True)
        )
        return replace(self, rules=rules)

    def to_text(self, *, words: bool = False, max_rules: int | None = None, width: int = 100) -> str:
        """The model in full, enough to apply it by hand. `words` names intervals low, medium and high."""
        return text.model_text(self, words, max_rules, width)

    def to_frame(self, *, words: bool = False) -> pd.DataFrame:
        """A row per rule, numbered as in the text. `coverage` is the share of the decision's rows that it covers."""
        return text.rule_frame(self, words)

    def importances(self) -> pd.Series:
        """Each attribute's share of the rules' influence, largest first. A rule's is split among its conditions.

        The influence of a weight is the spread that it causes. That of a rule that answers alone is how far its
        probabilities lie from the fallback, times its support.
        """
        shares = dict.fromkeys((attribute.name for attribute in self.attributes), 0.0)
        for rule in self:
            if rule.probabilities is None:
                influence = rule.influence(sum(self.class_counts))
            else:
                influence = rule.support * math.dist(rule.probabilities, self.fallback)
            for condition in rule.conditions:
                shares[condition.name] += influence / len(rule.conditions)
        totals = pd.Series(shares, name="importance")
        return (totals / (totals.sum() or 1)).sort_values(ascending=False, kind="stable")

    def explain(self, X: Any) -> pd.DataFrame:
        """A line for each row and each rule that counts for it, with what the rule contributed and to which class.

        The base of a sum and the fallback appear as rule 0, so that every row has a line.
        """
        return explanation.explain(self, X)

    def to_markdown(self, *, words: bool = False) -> str:
        from roughcut.rules import tables

        return tables.to_markdown(self, words)

    def _repr_html_(self) -> str:
        from roughcut.rules import tables

        return tables.to_html(self, max_rules=50)

    def to_sql(self, table: str | Sequence[str] = "data", dialect: str = "sqlite") -> str:
        """One SELECT for "sqlite", "duckdb" or "postgres": the table's columns, the probabilities and `prediction`.

        Dots in `table` part a schema from a name; give a sequence of parts for a name that holds one.
        A cell that the query cannot read is an error, as in `predict`.
        """
        from roughcut.rules.sql.query import to_sql

        return to_sql(self, table, dialect)

    def to_python(self) -> str:
        """Source that defines `predict(row)` and `predict_proba(row)` for a dict, with the standard library alone."""
        from roughcut.rules import python_source

        return python_source.to_python(self)

    def to_lers(self) -> str:
        """The rules of MLEM2 as a LERS rule file, which `load` reads too."""
        from roughcut.rules import lers

        return lers.to_lers(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as strict JSON. An existing file is replaced whole, or not at all."""
        from roughcut.rules import model_file

        model_file.save(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "RuleSet":
        """Read a saved model, or a LERS rule file. No code is run."""
        from roughcut.rules import model_file

        return model_file.load(path)


def rare_class_threshold(rate: float, n_classes: int) -> float | None:
    """The positive class's base rate, if it or the only other class is rare.

    Rounded towards one half, so that a row about which nothing is known keeps the common class.
    """
    rare = min(rate, 1 - rate) if n_classes == 2 else rate
    if not 0 < rare < RARE_SHARE:
        return None
    decimals = 1 - math.floor(math.log10(rare))
    rounded = (math.floor(rare * 10**decimals + 1e-9) + 1) / 10**decimals
    return round(rounded if rate < 0.5 else 1 - rounded, decimals)
