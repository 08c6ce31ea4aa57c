"""The part of `RuleSet` that says why a row got its decision, and what would turn it."""

from typing import Any

import pandas as pd

from roughcut.rules.changes.choices import choices_among, choices_of
from roughcut.rules.changes.goals import read_goal
from roughcut.rules.changes.turning import changes_frame, note_unproven, read_fixed, turned
from roughcut.rules.reading import Reading, in_memory
from roughcut.rules.reasons.plan import plan_reasons
from roughcut.rules.reasons.ranking import rank_reasons
from roughcut.table.reader import read_columns


class Reasoning(Reading):
    def reasons(self, X: Any, n: int = 4, *, towards: Any = None) -> pd.DataFrame:
        """Name the attributes that push each row most towards the adverse outcome, against a typical case.

        Missing out on a protective rule counts too. If the typical case itself gets the adverse class, a row that gets
        it and is in no way worse is measured against the nearest case that does not. Rules that vote are refused.

        Parameters
        ----------
        X : table
            The rows, as `read` takes them.
        n : int, default=4
            The most reasons for one row.
        towards : label, "higher" or "lower", optional
            The adverse outcome. By default it is the positive class, or a higher class, number, rate or risk.

        Returns
        -------
        DataFrame
            A line for each reason, with `row` (a position), `rank` from 1, `attribute`, `effect` and `reason` in words.
            An effect is above 0, and in the units of the weights or, for an ordered list, of probability. Of equal
            effects, the earlier column comes first. A row that nothing pushes that way has no line.
        """
        return rank_reasons(self, plan_reasons(self, n, towards), self.read(X)).frame()

    def changes(self, X: Any, to: Any = None, fixed: Any = None, *, among: Any = None) -> pd.DataFrame:
        """Find the fewest changes that turn each row's decision and, of those, the smallest.

        Each answer has been checked with the model itself. A missing value or a special code is never suggested.

        Parameters
        ----------
        X : table
            The rows, as `read` takes them.
        to : label or str, optional
            The class to reach; by default the other of two. For a number, a rate or a risk, a bound such as "<=100".
        fixed : str or list of str, optional
            Columns to leave alone.
        among : table, optional
            Rows, such as the training rows, whose values alone may be suggested. By default, categories are those of
            training, as are the numbers of a column that has only a few. Any other number or date is a round one within
            the range of training. A row's answer never depends on the other rows.

        Returns
        -------
        DataFrame
            A line for each change, with `row` (a position), `attribute`, `old` and `new`. A row that needs none has no
            line. A row that none can turn has one line without an attribute, whose `new` says so.
        """
        goal, left_alone = read_goal(self, to), read_fixed(self, fixed)
        X, among = in_memory(self.schema, X), in_memory(self.schema, among)
        columns, _ = read_columns(self.schema, X)
        if among is None:
            choices = choices_of(self, left_alone, columns)
        else:
            choices = choices_among(self, left_alone, read_columns(self.schema, among)[0])
        turn = turned(self, self.read(X), goal, choices)
        note_unproven(turn.n_unproven)
        return changes_frame(turn, columns)
