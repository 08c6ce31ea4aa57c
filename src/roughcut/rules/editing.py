"""The part of `RuleSet` that takes edited rules, and fits their weights again."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from roughcut.rules.edits.draft import Draft
from roughcut.rules.edits.drafting import holding, note_what_awaits_a_refit, read_entries
from roughcut.rules.model.rule import Rule
from roughcut.rules.reading import Reading


@dataclass(frozen=True, kw_only=True, repr=False)
class Editing(Reading):
    draft: Draft | None = field(default=None, compare=False)

    def with_rules(self, rules: str | Rule | Iterable[Rule | str], *, fixed: Collection[int] = ()) -> Self:
        """Put other rules in place of this model's. Nothing is fitted, so follow it with `refit`.

        The base and the threshold stay. A new or changed rule has no counts yet, and only the weight that it is given.
        The saved score, the prediction intervals and the profile of the scores are dropped.

        Parameters
        ----------
        rules : str, or list of Rule and str
            What `print` shows, edited; or one rule on each line, such as `IF age > 60 THEN ill`. A weight may stand
            before IF, and the word `fixed` after the weight keeps `refit` from changing it.
        fixed : list of int, default=()
            More rules whose weights `refit` must keep, by their place in `rules`, from 1.

        Returns
        -------
        RuleSet
            A new model. If any rule cannot be read, the error names its line and the cause.
        """
        edited = self._edited(rules, fixed)
        note_what_awaits_a_refit(Draft.of(edited, edited.draft))
        return edited

    def refit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        exposure: Any = None,
        weight_kind: str | None = None,
        keep_wild: bool = False,
    ) -> Self:
        """Fit the weights of these rules again. No rule is added or dropped, and none changes its direction.

        The learner's caution carries over, so a model that was not edited comes back from its training rows nearly as
        it was. On other rows, the weights move as far as those rows show that they should.

        Parameters
        ----------
        X : table
            A frame, a dict of columns or an array. For a file, use `roughcut.refit`.
        y : array-like of shape (n_rows,)
            The outcome of each row, as the learner's `fit` takes it.
        sample_weight : array-like of shape (n_rows,), optional
            The weight of each row.
        exposure : array-like of shape (n_rows,), optional
            For counts. By default it is the column of `X` that held the exposure in training.
        weight_kind : {"counts", "survey"}, optional
            What a weight means. By default, whole numbers are counts.
        keep_wild : bool, default=False
            Whether a number far beyond all others is fitted as it is.

        Returns
        -------
        RuleSet
            A new model, whose counts and profiles are those of these rows. It has no saved score and no prediction
            intervals, as both need rows that it has not seen.
        """
        # The one import from a higher package: fitting needs the learners, and applying a model must not load them.
        from roughcut.learners.refitting import Given, refitted

        given = Given(X, y, sample_weight, exposure, weight_kind, keep_wild)
        weighted_by = None if sample_weight is None else self.weighted_by
        return replace(refitted(self, Draft.of(self, self.draft), given), draft=None, weighted_by=weighted_by)

    def _edited(self, rules: Any, fixed: Collection[int] = ()) -> Self:
        draft = Draft.of(self, self.draft)
        entries = read_entries(self, draft.entries, rules, fixed)
        return replace(holding(self, entries), draft=replace(draft, entries=entries))
