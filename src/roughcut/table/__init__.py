"""Typed columns, missing values, and the labelled rows that learners take."""

from roughcut.table.attribute import Attribute, Kind, Label, label_text
from roughcut.table.cases import Cases
from roughcut.table.column import Column
from roughcut.table.missing import Missing
from roughcut.table.table import Table

__all__ = ["Attribute", "Cases", "Column", "Kind", "Label", "Missing", "Table", "label_text"]
