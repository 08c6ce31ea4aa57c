"""Reading and writing tables."""

from roughcut.formats.options import ReadOptions
from roughcut.formats.reading import read_table

__all__ = ["ReadOptions", "read_table"]
