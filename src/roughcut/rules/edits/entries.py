"""One edited rule, with the scores that its text gives it."""

import math
import re
from dataclasses import replace

import numpy as np

from roughcut._core.errors import RoughcutError
from roughcut.rules.edits.draft import Entry, identity
from roughcut.rules.edits.lines import FIXED, RuleLine
from roughcut.rules.grammar import HIGHER, LOWER, value_text
from roughcut.rules.model.combiners import First, Sum, check_probabilities
from roughcut.rules.model.links import Cumulative, Log
from roughcut.rules.model.model import Model, empty_cells_match
from roughcut.rules.model.rule import Rule
from roughcut.rules.text.parsing import Statement, parse_rule
from roughcut.rules.text.row_figures import figures_of_rows
from roughcut.rules.text.wording import wording_of
from roughcut.table.measured import Quantity
from roughcut.table.target import Classes

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
# A printed line starts with the rule's number, its weight and its support.
_LEADING_FIGURES = 3


class EntryReader:
    """Reads lines against a model. A line that says what one of its `known` rules does is that very rule."""

    def __init__(self, model: Model, known: tuple[Entry, ...]) -> None:
        self._model, self._wording = model, wording_of(model)
        self._blanks_match = model.schema.missing_kinds and empty_cells_match(model)
        self._n_figures = _LEADING_FIGURES + len(figures_of_rows(model, ()))
        self._known: dict[object, list[tuple[Entry, float]]] = {}
        for entry, text in zip(known, self._wording.weights(model.rules), strict=True):
            key = identity(entry.rule.premise, entry.rule.slope)
            self._known.setdefault(key, []).append((entry, float(text.removesuffix("%"))))

    def entry(self, line: RuleLine) -> Entry:
        statement, figure = self._statement(line.text), self._figure(line.figures)
        by_class = self._by_class(line.text)
        entry = self._known_entry(statement, figure, by_class) or self._new_entry(statement, figure, by_class)
        if line.fixed and not (entry.has_weight or figure is not None):
            raise RoughcutError(f"It is marked as {FIXED}, but has no weight. Write one before that word.")
        return replace(entry, fixed=line.fixed)

    def _statement(self, text: str) -> Statement:
        statement = parse_rule(text, self._model.schema, self._model.target, any_category=True)
        if not self._blanks_match:
            return statement
        conditions = tuple(replace(own, missing=True) for own in statement.premise.conditions)
        return replace(statement, premise=replace(statement.premise, conditions=conditions))

    def _figure(self, figures: tuple[str, ...]) -> float | None:
        """What stands in the column of weights."""
        heading, is_signed = self._wording.heading, self._is_signed
        if not figures or (len(figures) == 1 and re.fullmatch(r"\d+[.):]", figures[0])):
            return None
        text = figures[min(1, len(figures) - 1)]
        is_numbered = len(figures) == 2 and re.fullmatch(r"\d+[.):]?", figures[0])
        is_as_printed = len(figures) >= self._n_figures and figures[0].isdigit()
        is_laid_out = len(figures) == 1 or is_numbered or is_as_printed
        if not is_laid_out or not re.fullmatch(_NUMBER + "%?" * self._in_percent, text):
            raise RoughcutError(
                f"Cannot find the {heading} in {' '.join(figures)!r}. Before IF, keep all the printed figures, or "
                f"write only the {heading}, or nothing."
            )
        figure = float(text.removesuffix("%"))
        if is_signed and figure and text.isdigit():
            raise RoughcutError(
                f"{text} may be the number of the rule or its {heading}. Write +{text}, or leave it out."
            )
        if self._multiplies and not self._in_percent and text[0] in "+-":
            raise RoughcutError(
                f"A {heading} has no sign, so {text} cannot be one. Write 1.5 for half as much again, or 0.5 for half."
            )
        if self._in_percent and not text.endswith("%"):
            raise RoughcutError(f"This model's rules change the prediction by a percentage. Write {text}%.")
        return figure

    @property
    def _multiplies(self) -> bool:
        return isinstance(self._model.combiner, Sum) and isinstance(self._model.combiner.link, Log)

    @property
    def _in_percent(self) -> bool:
        return self._multiplies and isinstance(self._model.target, Quantity)

    @property
    def _is_signed(self) -> bool:
        return isinstance(self._model.combiner, Sum) and (self._in_percent or not self._multiplies)

    def _by_class(self, text: str) -> dict[int, float]:
        """The figures in a closing remark, such as `(and mild: -0.3, grave: +0.8)`."""
        if not isinstance(self._model.target, Classes):
            return {}
        found = {}
        for at, label in enumerate(self._model.target.labels):
            pattern = rf"(?:\(and |\(|, ){re.escape(value_text(label))}: ({_NUMBER})(?=[,)])"
            if figure := re.search(pattern, text.partition(" THEN ")[2] or text):
                found[at] = float(figure[1])
        return found

    def _known_entry(self, statement: Statement, figure: float | None, by_class: dict[int, float]) -> Entry | None:
        candidates = self._known.get(identity(statement.premise, statement.slope), [])
        for at, (entry, printed) in enumerate(candidates):
            scores = entry.rule.scores
            is_same = all(
                own < len(scores) and math.isclose(scores[own], by_class[own], abs_tol=1e-6) for own in by_class
            )
            if figure in (None, printed) and is_same and self._agrees(statement, entry.rule):
                # A vote may have the same rule in several camps, which then come in turn.
                candidates.append(candidates.pop(at))
                return entry
        return None

    def _agrees(self, statement: Statement, rule: Rule) -> bool:
        combiner = self._model.combiner
        if not isinstance(combiner, Sum):
            return statement.about in (None, rule.summary.about)
        stated = self._direction(statement, combiner)
        return stated is None or rule.scores[stated[0]] * stated[1] > 0

    def _direction(self, statement: Statement, combiner: Sum) -> tuple[int, int] | None:
        """The score that the THEN part is about, and its sign."""
        link, about = combiner.link, statement.about
        if statement.up is not None:
            if isinstance(self._model.target, Classes) and not isinstance(link, Cumulative):
                raise RoughcutError("This model's classes have no order. After THEN, name a class.")
            return 0, 1 if statement.up else -1
        if about is None:
            return None
        if isinstance(link, Cumulative):
            raise RoughcutError(f"This model's classes have an order. After THEN, write {HIGHER!r} or {LOWER!r}.")
        outputs, sign = link.outputs(self._model.target.n_outputs), -1 if statement.against else 1
        return (outputs.index(about), sign) if about in outputs else (0, -sign)

    def _new_entry(self, statement: Statement, figure: float | None, by_class: dict[int, float]) -> Entry:
        combiner, target = self._model.combiner, self._model.target
        signs: tuple[int | None, ...] = ()
        if isinstance(combiner, Sum):
            scores, signs = self._weights(statement, figure, by_class, combiner)
        elif statement.against or statement.up is not None:
            raise RoughcutError("After THEN, name the class that the rule predicts.")
        elif isinstance(combiner, First):
            scores = self._leading_to(statement.about, self._probabilities(figure, by_class, combiner), figure)
        elif statement.about is None or (figure or 0) < 0:
            raise RoughcutError("A rule that votes needs a class after THEN, and no negative vote.")
        else:
            scores = tuple((figure or 0.0) * (at == statement.about) for at in range(target.n_outputs))
        about = statement.about or 0
        if isinstance(combiner, Sum) and len(scores) == 1:
            about = combiner.link.raised_by(scores[0] or signs[0] or 0)
        summary = target.summary(np.zeros(len(self._model.tally)), about)
        rule, stated = Rule(statement.premise, scores, summary, statement.slope), statement.about
        return Entry(rule, "", signs, figure is not None, stated=stated if isinstance(combiner, First) else None)

    def _leading_to(self, stated: int | None, scores: tuple[float, ...], figure: float | None) -> tuple[float, ...]:
        """In a list, a rule's class follows from its probabilities, which must then agree with its THEN part."""
        if stated in (None, self._model.decision.choose(np.array([scores]))[0]):
            return scores
        if figure is not None:
            raise RoughcutError("Its probability and its THEN part point opposite ways. Change one.")
        return tuple(float(at == stated) for at in range(len(scores)))

    def _weights(
        self, statement: Statement, figure: float | None, by_class: dict[int, float], combiner: Sum
    ) -> tuple[tuple[float, ...], tuple[int | None, ...]]:
        """The scores of a sum's rule, and the signs that they must keep."""
        n_scores, direction = len(combiner.base), self._direction(statement, combiner)
        if direction is None and figure is not None and n_scores > 1:
            raise RoughcutError("Each class has weights of its own. After THEN, name the class that this one is for.")
        weight = 0.0 if figure is None else self._weight(figure)
        output, sign = direction or (0, int(np.sign(weight)))
        if weight * sign < 0:
            raise RoughcutError(f"Its {self._wording.heading} and its THEN part point opposite ways. Change one.")
        weights = (by_class if n_scores > 1 else {}) | {output: weight}
        signs: dict[int, int] = {at: int(np.sign(own)) for at, own in weights.items()} | {output: sign}
        return (
            tuple(weights.get(at, 0.0) for at in range(n_scores)),
            tuple(signs.get(at, None if direction else 0) for at in range(n_scores)),
        )

    def _weight(self, figure: float) -> float:
        if not self._multiplies:
            return figure
        ratio = 1 + figure / 100 if self._in_percent else figure
        if ratio <= 0:
            raise RoughcutError(f"Its {self._wording.heading} must be above {'-100%' if self._in_percent else 0}.")
        return math.log(ratio)

    def _probabilities(self, figure: float | None, by_class: dict[int, float], combiner: First) -> tuple[float, ...]:
        positive, n_classes = self._model.decision.positive, len(combiner.fallback)
        if figure is None:
            return combiner.fallback
        if n_classes == 2 and positive is not None:
            by_class = {positive: figure, 1 - positive: round(1 - figure, 12)}
        elif figure not in by_class.values():
            raise RoughcutError("Give the probability of each class in brackets after the rule, or give none at all.")
        probabilities = tuple(by_class.get(at, 0.0) for at in range(n_classes))
        check_probabilities(probabilities, n_classes)
        return probabilities
