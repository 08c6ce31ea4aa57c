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
        """For each new rule, that of the old one with its conditions. Where several have them, they come in turn."""
        positions: dict[object, list[int]] = {}
        for at, rule in enumerate(self.original):
            positions.setdefault(identity(rule.premise, rule.slope), []).append(at)
        found = (positions.get(identity(rule.premise, rule.slope)) for rule in self.rules)
        return [own.pop(0) if own else None for own in found]

    def _dropped(self) -> list[int]:
        return sorted(set(range(len(self.original))).difference(self._old_positions()))

    def _changes_text(self) -> str:
        wording = wording_of(self.rules)
        old, new = wording_of(self.original).weights(self.original.rules), wording.weights(self.rules.rules)
        lines = [[f"old {at + 1}", old[at], "dropped", _conditions(self.original[at])] for at in self._dropped()]
        pairs = sorted(enumerate(self._old_positions()), key=lambda pair: pair[1] is not None)
        for position, at in pairs:
            if at is None or self.original[at].scores != self.rules[position].scores:
                before = "new" if at is None else old[at]
                lines.append([f"rule {position + 1}", before, new[position], _conditions(self.rules[position])])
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
