"""The part of `RuleSet` that writes a model out: as points, text, tables, code and a file."""

import os
from collections.abc import Sequence
from typing import Any, Self

import pandas as pd

from roughcut._core.arrays import Array
from roughcut.rules.exports import lers, model_file, python_source
from roughcut.rules.exports.sql.query import to_sql
from roughcut.rules.model import measured_answers
from roughcut.rules.model.points import on_credit_scale, total_points
from roughcut.rules.reading import Reading
from roughcut.rules.text import listing, tables

_RULES_IN_A_REPR = 30


class Presenting(Reading):
    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return self.to_text(max_rules=_RULES_IN_A_REPR)

    def _repr_html_(self) -> str:
        return tables.to_html(self)

    def points(self, X: Any) -> Array:
        """Give each row's total, for a scorecard or a model on a credit scale.

        Parameters
        ----------
        X : table
            The rows, as `read` takes them.

        Returns
        -------
        ndarray of shape (n_rows,)
            The sum of the printed points, from which the probabilities follow.
        """
        return total_points(self, self.read(X))

    def on_credit_scale(self, points: float = 600, odds: float = 50, double: float = 20) -> Self:
        """Turn the weights of a sum for two classes into points, where more points mean less risk.

        The risk is that of the positive class. The points are rounded to whole numbers and then are the model, so its
        probabilities move a little. Only a slope keeps decimals, or a model that whole points would distort.
        A scorecard keeps every decision. Any other sum loses the record of what its threshold was chosen for.

        Parameters
        ----------
        points : float, default=600
            The total at which the odds are `odds`.
        odds : float, default=50
            The odds against the positive class at that total: 50 good cases to each bad one.
        double : float, default=20
            How many more points double those odds.

        Returns
        -------
        RuleSet
            A new model, in which each rule's `weight` is its points.
        """
        return on_credit_scale(self, points, odds, double)

    def to_text(self, *, words: bool = False, max_rules: int | None = None, width: int = 100) -> str:
        """Write the model out, with all that it takes to apply it by hand.

        Parameters
        ----------
        words : bool, default=False
            Whether to call intervals low, medium and high.
        max_rules : int or None, default=None
            Show only so many rules, and say how many are hidden.
        width : int, default=100
            The longest line.

        Returns
        -------
        str
            What `print` shows.
        """
        return listing.model_text(self, words, max_rules, width)

    def to_frame(self, *, words: bool = False) -> pd.DataFrame:
        """Give the rules as a table, with their figures.

        Parameters
        ----------
        words : bool, default=False
            Whether to call intervals low, medium and high.

        Returns
        -------
        DataFrame
            A row per rule, numbered as in the text. `coverage` is the share of its decision's rows that a rule covers.
        """
        return tables.rule_frame(self, words)

    def to_markdown(self, *, words: bool = False) -> str:
        """Write the table of rules as Markdown.

        Parameters
        ----------
        words : bool, default=False
            Whether to call intervals low, medium and high.

        Returns
        -------
        str
            The table, between the sentences that say how to apply it.
        """
        return tables.to_markdown(self, words)

    def to_sql(
        self,
        table: str | Sequence[str] = "data",
        dialect: str = "sqlite",
        *,
        interval: float | None = None,
        times: Any = None,
        reasons: int | None = None,
    ) -> str:
        """Write the model as one SELECT. A cell that the query cannot read is an error, as in `predict`.

        Parameters
        ----------
        table : str or sequence of str, default="data"
            The table to read. Dots part a schema from a name; give the parts for a name that holds one.
        dialect : {"sqlite", "duckdb", "postgres"}, default="sqlite"
            The database.
        interval : float, optional
            For a number, the level of an interval to give too.
        times : list of float, optional
            For a time to an event, those at which to give the chance of surviving. By default, three of its curve's.
        reasons : int, optional
            How many of each row's `reasons` to give too.

        Returns
        -------
        str
            A query that gives the table's columns, and then those that `roughcut predict` adds.
        """
        return to_sql(self, table, dialect, measured_answers.Extras.of(self, interval, times), reasons)

    def to_python(self) -> str:
        """Write the model as Python that needs only the standard library.

        Returns
        -------
        str
            Source that defines `predict(row)` for a dict by column name, and whichever of `predict_proba`,
            `points`, `predict_interval` and `predict_survival` the model has.
        """
        return python_source.to_python(self)

    def to_lers(self) -> str:
        """Write the rules of MLEM2 as a LERS rule file, which `load` reads too.

        Returns
        -------
        str
            The file's text.
        """
        return lers.to_lers(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as strict JSON. An existing file is replaced whole, or not at all.

        Parameters
        ----------
        path : str or path-like
            The file to write.
        """
        model_file.save(self, path)
