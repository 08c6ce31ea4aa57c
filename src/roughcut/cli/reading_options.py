"""The options that say how a file is written."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from roughcut.cli.options import panel

if TYPE_CHECKING:
    from roughcut.formats import ReadOptions

_reading = panel("Reading the file")


@dataclass
class Reading:
    input_format: Annotated[str | None, _reading(metavar="NAME", help="The format, if its extension misleads.")] = None
    header: Annotated[bool | None, _reading("--header/--no-header", help="Whether the first row holds names.")] = None
    rename_duplicates: Annotated[
        bool, _reading("--rename-duplicates", help="Call a second column of one name NAME_2.")
    ] = False
    sheet: Annotated[str | None, _reading(metavar="NAME", help="A workbook's sheet, by name or number.")] = None
    separator: Annotated[str | None, _reading(metavar="CHAR", help="The field separator, or 'tab'.")] = None
    encoding: Annotated[str | None, _reading(metavar="NAME", help="The text's encoding, such as cp1251.")] = None
    decimal: Annotated[str | None, _reading(metavar="CHAR", help="The decimal mark: . or ,")] = None
    day_first: Annotated[bool | None, _reading("--day-first/--month-first", help="How to read 01/02/2024.")] = None
    na: Annotated[list[str] | None, _reading(metavar="TEXT", help="One more mark for a missing value.")] = None

    def keywords(self) -> dict[str, Any]:
        """As `read_table` takes them."""
        own = {name: value for name, value in vars(self).items() if name != "input_format"}
        own["separator"] = "\t" if self.separator in ("tab", "\\t") else self.separator
        own["na"] = tuple(self.na or ())
        return own | {"format": self.input_format}

    def options(self, **more: Any) -> "ReadOptions":
        from roughcut.formats import ReadOptions

        return ReadOptions(**self.keywords(), **more)
