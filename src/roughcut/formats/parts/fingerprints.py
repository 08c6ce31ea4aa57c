"""Telling whether a lazy table has given the same rows in the same order as in an earlier pass."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from roughcut._core.errors import RoughcutError
from roughcut.formats.parts.layout import Parts
from roughcut.table.arrow_cells import as_text
from roughcut.table.row_keys import mixed

# Rows change places by the thousand, so one in so many shows it.
_STEP = 101


def fingerprints_of(cells: pa.Table, first_row: int) -> Counter[str]:
    """A number for each column. Their sums over a part do not depend on how it is cut into batches."""
    rows, found = np.arange(-first_row % _STEP, len(cells), _STEP), Counter[str]()
    for name, column in zip(cells.column_names, cells.take(rows).columns, strict=True):
        # The last digits of a sum depend on the order in which threads have added it up.
        rounded = column.cast(pa.float32(), safe=False) if pa.types.is_floating(column.type) else column
        hashes = pd.util.hash_array(as_text(rounded).fill_null("").to_numpy(zero_copy_only=False), categorize=False)
        found[name] = sum(mixed(hashes, rows + first_row).tolist())
    return found


def check_fingerprints(parts: Parts, at: int, found: Mapping[str, int]) -> None:
    """Of the part at this position. Those of a column that is read for the first time are kept."""
    for name, own in found.items():
        if parts.fingerprints.setdefault((at, name), own) != own:
            raise RoughcutError(
                f"The rows of {parts.layout.source} came in another order, or with other values of {name!r}, when it "
                "was run again. Steps such as unique, join and group_by do that. Save it as Parquet first."
            )
