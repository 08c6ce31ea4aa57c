"""The options that say how a file is written."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from roughcut.formats import ReadOptions


@dataclass
class Reading:
    input_format: Annotated[
        str | None, typer.Option(metavar="NAME", help="Name the file's format, if the end of its name misleads.")
    ] = None
    header: Annotated[
        bool | None, typer.Option("--header/--no-header", help="Say whether the first row holds names.")
    ] = None
    rename_duplicates: Annotated[
        bool, typer.Option("--rename-duplicates", help="Call a second column of one name NAME_2.")
    ] = False
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="Read this sheet of a workbook, by name or number.")
    ] = None
    separator: Annotated[
        str | None, typer.Option(metavar="CHAR", help="The cells are separated by this character, or by tab.")
    ] = None
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text has this encoding, such as cp1251.")
    ] = None
    decimal: Annotated[str | None, typer.Option(metavar="CHAR", help="The decimal mark is this point or comma.")] = None
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="Say how to read a date such as 01/02/2024.")
    ] = None
    na: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Read this text as a missing value too.")] = None

    def keywords(self) -> dict[str, Any]:
        """As `read_table` takes them."""
        own = {name: value for name, value in vars(self).items() if name != "input_format"}
        own["separator"] = "\t" if self.separator in ("tab", "\\t") else self.separator
        own["na"] = tuple(self.na or ())
        return own | {"format": self.input_format}

    def options(self, **more: Any) -> "ReadOptions":
        from roughcut.formats import ReadOptions

        return ReadOptions(**self.keywords(), **more)
