"""What `refit` did."""

import math
import textwrap
from dataclasses import dataclass
from typing import Any

from roughcut._core.text import aligned, counted, printable
from roughcut.evaluation.measures import heading_of, measure_of, text_of
from roughcut.report.terminal import line_width, rules_text, summary
from roughcut.rules import Rule, RuleSet
from roughcut.rules.edits.draft import identity
from roughcut.rules.model.slope import as_growth
from roughcut.rules.text.wording import wording_of

_MOST_LISTED = 30
_HONEST_IF = "These figures are honest if neither the first fit nor your edits were guided by these rows."


@dataclass(frozen=True, eq=False)
class Scores:
    """Both models' evaluations on the same rows. `doubt` says why they are not honest, if they are not."""

    before: Any  # Its class depends on the kind of target.
    after: Any
    source: str
    n_rows: int
    doubt: str


@dataclass(frozen=True, repr=False, eq=False)
class RefitResult:
    """The model that `refit` made, beside the old one. `print` shows what `roughcut refit` does.

    Parameters
    ----------
    rules : RuleSet
        The new model.
    original : RuleSet
        The old one.
    scores : Scores
        What `before`, `after` and `held_out` give.
    source : str
        The name of the table that the weights were fitted on.
    n_rows : int
        The number of its rows with an outcome.
    """

    rules: RuleSet
    original: RuleSet
    scores: Scores
    source: str
    n_rows: int

    @property
    def before(self) -> Any:
        """The old model's evaluation, on the test rows or else on the rows of the refit."""
        return self.scores.before

    @property
    def after(self) -> Any:
        """The new model's evaluation, on the same rows."""
        return self.scores.after

    @property
    def held_out(self) -> bool:
        """Whether those rows are new to both models, as far as can be told. If not, the scores are too good."""
        return not self.scores.doubt

    def __str__(self) -> str:
        parts = [summary(self.source, self.rules, self.n_rows), rules_text(self.rules, False)]
        return "\n\n".join([*parts, self._changes_text(), self._scores_text()])

    def __repr__(self) -> str:
        scores = f"{measure_of(self.rules.target).name} {self.before.score:.3f} to {self.after.score:.3f}"
        return f"<RefitResult: {counted(len(self.rules), 'rule')}, {scores}{', not held out' * (not self.held_out)}>"

    def to_dict(self) -> dict[str, Any]:
        """Give the figures and the rules as plain values.

        Returns
        -------
        dict
            What `roughcut refit --json` prints. A rule's `was` is its number in the old model, or None if it is new.
        """
        rules = self.rules.to_frame().to_dict("records")
        for record, at in zip(rules, self._old_positions(), strict=True):
            record |= {"was": None, "weight_before": None}
            if at is not None:
                record |= {"was": at + 1, "weight_before": self.original[at].weight}
        return {
            "n_rows": self.n_rows,
            "held_out": self.held_out,
            "caution": self.scores.doubt or _HONEST_IF,
            "before": self.before.to_dict(),
            "after": self.after.to_dict(),
            "rules": rules,
            "dropped": [at + 1 for at in self._dropped()],
        }

    def _old_positions(self) -> list[int | None]:
        """For each new rule, that of the old one with its conditions or, failing that, with other cuts in them.

        Where several have them, they come in turn.
        """
        positions: dict[object, list[int]] = {}
        for at, rule in enumerate(self.original):
            positions.setdefault(identity(rule.premise, rule.slope), []).append(at)
        same = (positions.get(identity(rule.premise, rule.slope)) for rule in self.rules)
        found = [own.pop(0) if own else None for own in same]
        left = sorted(at for own in positions.values() for at in own)
        pairs = [
            (math.dist(_cuts(self.original[old]), _cuts(rule)), new, old)
            for new, rule in enumerate(self.rules)
            for old in (left if found[new] is None else ())
            if _shape(self.original[old]) == _shape(rule)
        ]
        for _, new, old in sorted(pairs):
            if found[new] is None and old not in found:
                found[new] = old
        return found

    def _dropped(self) -> list[int]:
        return sorted(set(range(len(self.original))).difference(self._old_positions()))

    def _is_as_it_was(self, position: int, old: int | None) -> bool:
        """Whether the new rule has the very conditions of that old one."""
        rule, was = self.rules[position], None if old is None else self.original[old]
        return was is not None and identity(was.premise, was.slope) == identity(rule.premise, rule.slope)

    def _changes_text(self) -> str:
        wording = wording_of(self.rules)
        old, new = wording_of(self.original).weights(self.original.rules), wording.weights(self.rules.rules)
        lines = [[f"old {at + 1}", old[at], "dropped", _conditions(self.original[at])] for at in self._dropped()]
        pairs = sorted(enumerate(self._old_positions()), key=lambda pair: self._is_as_it_was(*pair))
        for position, at in pairs:
            rule, was = self.rules[position], None if at is None else self.original[at]
            is_moved = not self._is_as_it_was(position, at)
            if was is None or is_moved or was.scores != rule.scores:
                lines.append(
                    [f"rule {position + 1}", "new" if at is None else old[at], new[position], _conditions(rule)]
                )
            if was and is_moved:
                lines.append(["", "", "", f"  was {_conditions(was)}"])
        if not lines:
            return f"Every rule has kept its {wording.heading}."
        table = aligned([[wording.heading, "before", "after", ""], *lines[:_MOST_LISTED]], (0, 3), "  ")
        more = [f"  and {len(lines) - _MOST_LISTED:,} more"] * (len(lines) > _MOST_LISTED)
        return "\n".join(["What changed:", *table, *more])

    def _scores_text(self) -> str:
        measure, scores, both = measure_of(self.rules.target), self.scores, (self.before, self.after)
        lines = [["", "before", "after"], [measure.name, *(text_of(measure.key, own.score) for own in both)]]
        if self.held_out and not math.isnan(self.after.score):
            lines.append(["95% interval", *("{:.3f} to {:.3f}".format(*own.score_interval) for own in both)])
        lines += [[heading_of(key), *(text_of(key, getattr(own, key)) for own in both)] for key in measure.companions]
        lines.append(["rules", *(f"{len(own):,}" for own in (self.original, self.rules))])
        rows = f"the {counted(scores.n_rows, 'row')} of {printable(scores.source).replace('The table', 'the table')}"
        title = f"Before and after, on {rows}{' (not an honest score)' * (not self.held_out)}:"
        return "\n".join([title, *aligned(lines, (0,), "  "), textwrap.fill(scores.doubt or _HONEST_IF, line_width())])


def _conditions(rule: Rule) -> str:
    return textwrap.shorten(f"{rule.premise}{as_growth(rule.slope) if rule.slope else ''}", max(line_width() - 36, 40))


def _shape(rule: Rule) -> object:
    """The same for rules that differ only in where their ranges end."""
    tests = (
        str(own) if own.low == own.high else (own.name, own.low is None, own.high is None) for own in rule.conditions
    )
    return frozenset(tests), len(rule.conditions), rule.slope and rule.slope.name


def _cuts(rule: Rule) -> list[float]:
    return [end or 0.0 for own in sorted(rule.conditions, key=lambda own: own.name) for end in (own.low, own.high)]
