"""The methods of `DecisionTable` that look at one row at a time: local reducts, and the rules that they give."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.errors import check_choice, check_count, note
from roughcut._core.text import counted
from roughcut.sets.all_reducts import Reducts, check_limits, named_reducts, why_stopped
from roughcut.sets.incomplete import IncompleteTable
from roughcut.sets.local_reducts import KINDS, LocalTable
from roughcut.sets.named_table import NamedTable
from roughcut.table import Cases, Missing
from roughcut.table.target import Classes

if TYPE_CHECKING:
    from roughcut.rules import RuleSet

_METHOD = "local-reducts"


class LocalRules(NamedTable):
    """A part of `DecisionTable`, which sets these fields."""

    incomplete: bool
    _y: Array
    _decision_name: str | None
    _unstated: Missing

    def local_reducts(
        self, row: int, *, kind: str = "decision", limit: int = 10_000, max_seconds: float = 30.0
    ) -> Reducts:
        """List the minimal sets of attributes on which a row's values tell its class (Skowron's local reducts).

        If a limit stops the search, a warning says so.

        Parameters
        ----------
        row : int
            The row's position, from 0.
        kind : {"decision", "certain", "possible"}, default="decision"
            The rows that it must be told from: those of other classes, as far as all attributes can; all those of
            other classes, so that a row in conflict has no reduct; or those outside its class's upper approximation.
        limit : int, default=10000
            The most reducts to list.
        max_seconds : float, default=30.0
            The longest time to search.

        Returns
        -------
        Reducts
            A list of lists of names, the shortest first, that knows whether it is `complete`.

        Examples
        --------
        >>> from roughcut import DecisionTable
        >>> table = DecisionTable({"fever": ["yes", "yes", "no"], "sex": ["f", "m", "f"]}, ["flu", "well", "well"])
        >>> table.local_reducts(0), table.local_reducts(1)
        ([['fever', 'sex']], [['sex']])
        """
        check_count("row", row, 0, self._table.n_rows - 1)
        check_choice("kind", kind, KINDS)
        check_limits(limit, max_seconds)
        criterion = self._local.criterion(row, kind)
        return Reducts() if criterion is None else named_reducts(criterion, self.attributes, limit, max_seconds)

    def rules(
        self,
        kind: str = "decision",
        *,
        max_conditions: int | None = None,
        limit: int = 500_000,
        max_seconds: float = 30.0,
    ) -> "RuleSet":
        """Make a rule of every local reduct of every row. Each votes with the rows of its class that it covers.

        If a limit stops the search, a warning says so. The model then has all rules up to some number of conditions
        and no longer ones, and its `method` names that number.

        Parameters
        ----------
        kind : {"decision", "certain", "possible"}, default="decision"
            As in `local_reducts`. The last two give all minimal certain rules, and all minimal possible ones. The
            first gives Rseslib's: the certain rules and, for rows in conflict, a rule for each class that is covered.
        max_conditions : int or None, default=None
            The most conditions in a rule.
        limit : int, default=500000
            The most rules.
        max_seconds : float, default=30.0
            The longest time to search.

        Returns
        -------
        RuleSet
            The shortest rules first, and among those the strongest.

        Examples
        --------
        >>> from roughcut import DecisionTable
        >>> table = DecisionTable({"fever": ["yes", "yes", "no"], "sex": ["f", "m", "f"]}, ["flu", "well", "well"])
        >>> print(*table.rules(), sep="\\n")
        IF fever = "no" THEN well
        IF sex = "m" THEN well
        IF fever = "yes" AND sex = "f" THEN flu
        """
        from roughcut.sets.local_model import voting_model  # Late, as the rest of this package needs no rules.

        check_choice("kind", kind, KINDS)
        check_limits(limit, max_seconds)
        if max_conditions is not None:
            check_count("max_conditions", max_conditions)
        found, method = self._local.premises(kind, max_conditions, limit, max_seconds), _METHOD
        if found.stopped:
            shorter = f"up to {counted(found.longest, 'condition')}"
            method = f"{_METHOD}, stopped with rules of {shorter}"
            kept = (
                f"These are all the rules of {shorter}." if found.longest else "Not even the shortest rules are kept."
            )
            note(
                f"The rules are not complete: {why_stopped(found.stopped, limit, max_seconds)}. {kept} For more, raise "
                f"{found.stopped}. For fewer, cut numbers into ranges or leave out columns."
            )
        target = Classes(self.classes, self._decision_name)
        cases = Cases(self._table, self._y, target, np.ones(len(self._y)), np.ones(len(self.classes)))
        blanks_match = self._unstated != Missing.LOST
        missing_kinds = self.incomplete or blanks_match  # New rows may have gaps, though the table has none.
        return voting_model(cases, self._local.domains, found.by_length, method, missing_kinds, blanks_match)

    @cached_property
    def _local(self) -> LocalTable:
        table = IncompleteTable.of(self._table, self._y, len(self.classes), np.ones(len(self._y)), self._unstated)
        return LocalTable(table if self.incomplete else _with_gaps_as_values(table))


def _with_gaps_as_values(table: IncompleteTable) -> IncompleteTable:
    """Each domain gets NaN as its last value, which the missing cells then have."""
    sizes = np.array([len(domain) for domain in table.domains], dtype=np.int32)[:, None]
    domains = tuple(np.append(domain, np.nan) for domain in table.domains)
    return replace(table, codes=np.where(table.codes < 0, sizes, table.codes), domains=domains)
