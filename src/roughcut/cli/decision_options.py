"""The options that choose a threshold or a credit scale, or ask for figures by group."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from roughcut._core.errors import RoughcutError

By = Annotated[str | None, typer.Option(metavar="COLUMN", help="Also give the figures for each group in this column.")]
Scale = Annotated[
    str | None,
    typer.Option(
        metavar="POINTS,ODDS,DOUBLE",
        help="Put the rules on a credit scale. With 600,50,20, odds of 50 get 600 points, and 20 more double them.",
    ),
]


@dataclass
class Aims:
    costs: Annotated[
        str | None,
        typer.Option(metavar="MISS,ALARM", help="Keep the cost lowest, if a miss and a false alarm cost this much."),
    ] = None
    budget: Annotated[float | None, typer.Option(metavar="SHARE", help="Flag at most this share of the rows.")] = None
    sensitivity: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Find at least this share of the positive class.")
    ] = None
    precision: Annotated[
        float | None, typer.Option(metavar="SHARE", help="At least this share of the flags must be right.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        return vars(self) | {"costs": numbers("--costs", self.costs, "5,1")}


def numbers(option: str, text: str | None, example: str) -> list[float] | None:
    """As many numbers between commas as the example has."""
    if text is None:
        return None
    try:
        found = [float(item) for item in text.split(",")]
    except ValueError:
        found = []
    if len(found) != (count := len(example.split(","))):
        raise RoughcutError(f"{option} takes {count} numbers between commas, such as {example}, not {text!r}.")
    return found
