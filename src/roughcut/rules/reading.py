"""The part of `RuleSet` that reads new rows, which all its other parts need."""

from typing import Any

from roughcut._core.errors import note
from roughcut.rules.model.model import Model
from roughcut.table import Table
from roughcut.table.reader import read_rows
from roughcut.table.schema import Schema
from roughcut.table.unread import is_unread
from roughcut.table.unseen import Unseen


class Reading(Model):
    def read(self, X: Any) -> Table:
        """Read new rows by the schema, with a warning if they hold categories that it has never seen.

        Parameters
        ----------
        X : table
            A pandas, Polars or Arrow frame, a dict of columns, or an array. Only the columns that the rules use are
            needed. It can also be a file, a folder, a glob, an Arrow dataset, a lazy Polars frame or a Dask DataFrame.
            The methods that predict read those a batch at a time.

        Returns
        -------
        Table
            The typed columns. Every method here takes it in place of `X`, and need not read the rows again.
            It holds no exposure, so give that to `predict` yourself.
        """
        X = in_memory(self.schema, X)
        unseen = Unseen(self.schema)
        table = read_rows(self.schema, X, None if isinstance(X, Table) else unseen.add)
        if unseen.is_news:
            note(str(unseen), unseen.shareable)
        return table


def in_memory(schema: Schema, X: Any) -> Any:
    """The used columns of a file or a lazy table. Any other table is left as it is."""
    if not is_unread(X):
        return X
    from roughcut.rules.streaming import used_columns  # The readers of files are slow to import.

    return used_columns(schema, X)
