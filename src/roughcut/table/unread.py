"""Telling a table that has yet to be read from one that is in memory, without importing its library."""

import os
import sys
from typing import Any, TypeGuard

_LAZY_TYPES = {
    "arrow": ("pyarrow.dataset", "Dataset"),
    "polars": ("polars", "LazyFrame"),
    "dask": ("dask.dataframe", "DataFrame"),
}


def lazy_library(data: Any) -> str | None:
    """Whose it is, if this is an Arrow dataset, a lazy Polars frame or a Dask DataFrame."""
    for library, (module, name) in _LAZY_TYPES.items():
        if isinstance(data, getattr(sys.modules.get(module), name, ())):
            return library
    return None


def is_path(data: Any) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(data, str | os.PathLike)


def is_unread(data: Any) -> bool:
    """Whether this is the name of a file, a folder or a glob, or a lazy table."""
    return is_path(data) or lazy_library(data) is not None


def are_names(given: Any) -> bool:
    """Whether this is the name of a column, or a list of names, in the place of their values."""
    names = given if isinstance(given, list | tuple) else [given]
    return 0 < len(names) <= 2 and all(isinstance(name, str) for name in names)
