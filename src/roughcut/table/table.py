"""A table of typed columns, from any frame or array."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from roughcut._core.arrays import Array
from roughcut._core.errors import RoughcutError, listing, unknown_name
from roughcut._core.threads import ONE_THREAD, Threads
from roughcut.table.attribute import Attribute, label_text
from roughcut.table.column import Column, conform_column, infer_column, positions_in
from roughcut.table.form import PLAIN, attached_forms

_MANY_COLUMNS = 1000


@dataclass(frozen=True, eq=False)
class Table:
    """Typed columns of equal length. `named` is false for an array, whose columns are called x0, x1 and so on."""

    columns: tuple[Column, ...]
    n_rows: int
    named: bool = True

    @classmethod
    def of(cls, data: Any) -> Self:
        """Type a pandas, Polars or Arrow frame, a dict of columns, a list of records or a 2-D array."""
        if isinstance(data, cls):
            return data
        cells, n_rows, named = _split(data)
        columns = [infer_column(name, own) for name, own in cells.items()]
        if forms := attached_forms(data):
            columns = [replace(column, form=forms.get(column.name, PLAIN)) for column in columns]
        return cls(tuple(columns), n_rows, named)

    @classmethod
    def like(cls, data: Any, attributes: Sequence[Attribute], named: bool, reader: str = "the model") -> Self:
        """Read new rows by the attributes of training: by name if both sides have names, else by position."""
        if isinstance(data, cls):
            if [a for a, b in zip(attributes, data.attributes, strict=True) if a != b and a.kind != "ignored"]:
                raise RoughcutError("This table's columns are not those that the model was fitted on.")
            return data
        needed = [attribute.name for attribute in attributes if attribute.kind != "ignored"]
        cells, n_rows = matched_cells(data, attributes, named, needed, reader)
        columns = (conform_column(attribute, cells.get(attribute.name, range(n_rows))) for attribute in attributes)
        return cls(tuple(columns), n_rows, named)

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        return tuple(column.attribute for column in self.columns)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def position(self, name: str | int) -> int:
        """Where a column stands, given its name or its position."""
        names = self.names
        for spelled in (str(name), *([f"x{name}"] if isinstance(name, int | np.integer) else [])):
            if spelled in names:
                return names.index(spelled)
        if isinstance(name, int | np.integer) and 0 <= name < len(names):
            return int(name)
        raise unknown_name("column", name, names)

    def take(self, rows: Array, threads: Threads = ONE_THREAD) -> Self:
        return type(self)(tuple(threads.map(lambda column: column.take(rows), self)), len(rows), self.named)


def matched_cells(
    data: Any, attributes: Sequence[Attribute], named: bool, needed: Sequence[str], reader: str = "the model"
) -> tuple[dict[str, Any], int]:
    """The cells of the needed attributes, by name if both sides have names, else by position; and the rows' number."""
    if not needed and isinstance(data, pd.DataFrame) and not data.shape[1]:
        return {}, len(data)  # A model with no rules needs no column.
    cells, n_rows, has_names = _split(data, set(needed) if named else None)
    absent = [name for name in needed if name not in cells]
    if (has_names and named) or ((has_names or isinstance(data, pd.DataFrame)) and not absent):
        if absent:
            raise lacking_columns("The table", absent, cells)
    elif len(cells) == len(attributes):
        cells = {attribute.name: own for attribute, own in zip(attributes, cells.values(), strict=True)}
    else:
        raise RoughcutError(
            f"X has {len(cells)} features, but {reader} is expecting {len(attributes)} features as input."
        )
    return {name: cells[name] for name in needed}, n_rows


def column_names(data: Any) -> list[Any]:
    """Those of any frame, dict of columns or list of records. An array has none."""
    if isinstance(data, dict):
        return list(data)
    if _is_records(data):
        return list(dict.fromkeys(name for record in data for name in record))
    is_arrow = hasattr(type(data), "num_rows")
    return list(getattr(data, "column_names" if is_arrow else "columns", ()))


def _is_records(data: Any) -> bool:
    return isinstance(data, list) and bool(data) and isinstance(data[0], dict)


def lacking_columns(source: str, absent: Sequence[str], present: Iterable[str]) -> RoughcutError:
    return RoughcutError(
        f"{source} lacks the column{'s' * (len(absent) > 1)} {listing(absent)}, which the model needs. "
        f"It has: {listing(present, 12)}."
    )


def _split(data: Any, wanted: set[str] | None = None) -> tuple[dict[str, Any], int, bool]:
    """The cells of each column by name, the number of rows, and whether the names are the caller's own.

    Columns of a Polars or Arrow frame that are not `wanted` are left as they are, whatever they hold.
    """
    if hasattr(data, "toarray"):
        raise TypeError("Sparse data is not supported. Convert it with X.toarray().")
    if isinstance(data, dict) or _is_records(data):
        one_row = isinstance(data, dict) and not any(map(pd.api.types.is_list_like, data.values()))
        data = pd.DataFrame([data] if one_row else data)
    if isinstance(data, pd.DataFrame):
        # Whole numbers as labels are names like any other, unless they merely count the columns from 0.
        numbered = data.columns.dtype.kind in "iu"
        named = not (numbered and np.array_equal(data.columns, np.arange(data.shape[1])))
        names = [f"x{name}" if numbered else str(name) for name in data.columns]
        columns: list[Any] = _pandas_columns(data, names, wanted if named else None)
    elif hasattr(type(data), "schema"):
        names, columns, named = *_split_other_frame(data, wanted), True
    else:
        array = _as_matrix(data)
        names, columns, named = [f"x{index}" for index in range(array.shape[1])], list(array.T), False
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise RoughcutError(f"More than one column is named {listing(repeated)}. Give each column its own name.")
    if not names:
        rows = len(np.asarray(data))
        raise RoughcutError(f"The table has 0 feature(s) (shape=({rows}, 0)) while a minimum of 1 is required.")
    return dict(zip(names, columns, strict=True)), len(columns[0]), named


def _pandas_columns(frame: pd.DataFrame, names: list[str], wanted: set[str] | None) -> list[Any]:
    """Making a series of each column would take seconds for a very wide table."""
    if frame.shape[1] <= _MANY_COLUMNS:
        return [series for _, series in frame.items()]
    if wanted is not None and len(wanted) <= _MANY_COLUMNS and wanted <= set(names):
        unused = range(len(frame))
        return [frame.iloc[:, at] if name in wanted else unused for at, name in enumerate(names)]
    is_float = (frame.dtypes == np.float64).to_numpy()
    floats = iter(frame.loc[:, is_float].to_numpy().T)
    others = (series for _, series in frame.loc[:, ~is_float].items())
    return [next(floats if own else others) for own in is_float.tolist()]


def _split_other_frame(data: Any, wanted: set[str] | None) -> tuple[list[str], list[Any]]:
    import narwhals as nw

    frame = nw.from_native(pa.table(data) if isinstance(data, pa.RecordBatch) else data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise RoughcutError(f"A {type(data).__name__} is not read as a table. Give a pandas, Polars or Arrow frame.")
    columns = []
    cells: Any
    for series in frame.iter_columns():
        # Polars calls a categorical ordered when it merely sorts by its text; only an Enum states an order.
        if wanted is not None and series.name not in wanted:
            cells = series
        elif isinstance(series.dtype, nw.Enum):
            cells = pd.Series(pd.Categorical(series.to_list(), series.dtype.categories, ordered=True))
        elif series.dtype == nw.Categorical and frame.implementation.is_polars():
            cells = pd.Series(series.to_native().to_pandas()).cat.as_unordered()
        else:
            cells = series.to_numpy() if series.dtype.is_numeric() else series.to_native().to_pandas()
        columns.append(cells)
    return frame.columns, columns


def _as_matrix(data: Any) -> Array:
    # Lists go through objects, or NumPy would turn the numbers beside a string into text.
    array = np.array(data, dtype=object) if isinstance(data, list | tuple) else np.asarray(data)
    if np.ma.isMaskedArray(data):
        array = np.where(np.ma.getmaskarray(data), np.nan, array if array.dtype.kind in "fiu" else array.astype(object))
    if array.ndim != 2:
        raise RoughcutError(
            f"Expected a table of rows and columns, but X has {array.ndim} dimension(s). Reshape your data: "
            "X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
        )
    return array


def joined(tables: Sequence[Table]) -> Table:
    """The rows of tables with the same attributes, one after another."""

    def column(pieces: tuple[Column, ...]) -> Column:
        first = pieces[0]
        if all(piece.levels == first.levels for piece in pieces):
            return replace(first, values=np.concatenate([piece.values for piece in pieces]), marks=None)
        levels = tuple({label_text(level): level for piece in pieces for level in piece.levels}.values())
        codes = [positions_in(levels, piece.levels)[piece.values] for piece in pieces]
        return replace(first, values=np.concatenate(codes), levels=levels, marks=None)

    columns = tuple(map(column, zip(*tables, strict=True)))
    return Table(columns, sum(table.n_rows for table in tables), tables[0].named)
