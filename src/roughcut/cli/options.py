"""Options that several commands share. Each group is a dataclass, which a command takes as one argument."""

import dataclasses
import functools
import inspect
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from roughcut._core.errors import RoughcutError

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="The table: a file, a folder, a glob in quotes, or - for standard input.")
]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="The model file that fit -o saved.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, for programs.")]
Words = Annotated[bool, typer.Option("--words", help="Call intervals low, medium and high.")]
Seed = Annotated[
    int,
    typer.Option(
        min=0,
        max=2**32 - 1,
        metavar="N",
        help="Seed the random choices; 0 by default. The same seed gives the same result.",
    ),
]
Jobs = Annotated[int, typer.Option(metavar="N", help="Use this many cores, or all with -1. The result is the same.")]
Positive = Annotated[
    str | None,
    typer.Option(
        metavar="CLASS",
        help="Name the class to find, or the value that marks an event. By default it is the one that means yes, or "
        "the rarer.",
    ),
]
Threshold = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1,
        metavar="P",
        help="Predict the positive class from this probability up. Unless you set it, fit gives a rare class its "
        "share of the rows.",
    ),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file, not to the screen.")
]
Report = Annotated[Path | None, typer.Option(metavar="PAGE", help="Also write a report, as one HTML page.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the work on this Dask scheduler.")]

CUTS = "auto, genetic, swarm, hill-climbing, annealing, equal-width, equal-frequency, mdlp, chimerge or discernibility"
MISSING = "Read a missing value as lost, do-not-care or attribute-concept. For dominance, give mv2 or mv1.5."

Target = Annotated[str | None, typer.Option(metavar="COLUMN", help="Predict this column.")]
Event = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="This column says whether each row had the event. The target is then the time until it."
    ),
]
Exposure = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="This column says what each row's count was counted over, such as years insured."
    ),
]
Loss = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="With squared, rules add amounts to a number, and with gamma, percentages. Give poisson for a count.",
    ),
]
Group = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN", help="Keep rows that agree on this column together, such as the visits of one patient."
    ),
]
Gain = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="More of this column is better.")]
Cost = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Less of this column is better.")]
Epsilon = Annotated[float | None, typer.Option(metavar="SHARE", help="Tolerate this share of the other classes' rows.")]
Copies = Annotated[
    bool | None,
    typer.Option(
        "--copies/--no-copies", help="Say whether equal rows are copies of one case. By default the table tells."
    ),
]
Weight = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="This column has the row weights: counts of rows, or survey weights."),
]
WeightKind = Annotated[
    str | None,
    typer.Option(
        metavar="KIND", help="Say whether the row weights are counts or survey. By default, whole numbers are counts."
    ),
]
KeepWild = Annotated[
    bool, typer.Option("--keep-wild", help="Learn from a value of the target that lies far beyond all others as it is.")
]


@dataclass
class Columns:
    target: Target = None
    event: Event = None
    exposure: Exposure = None
    group: Group = None
    weight: Weight = None
    weight_kind: WeightKind = None


@dataclass
class Types:
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave this column out. Repeat it for more.")
    ] = None
    ordered: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=LOW,...,HIGH", help="Give the order of a column's categories, or of the target's classes."
        ),
    ] = None
    type: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=TYPE",
            help="Read a column as number, date, boolean, category or text, and use it whatever it looks like.",
        ),
    ] = None

    def keywords(self) -> dict[str, Any]:
        """As `read_table` takes them."""
        ordered = {name: _items(levels) for name, levels in pairs("--ordered", self.ordered).items()}
        return {"types": pairs("--type", self.type), "ordered": ordered}


@dataclass
class Learning:
    """Each field is the learner's parameter of that name, apart from those that `settings` reads."""

    max_rules: Annotated[
        int | None, typer.Option(metavar="N", help="Learn at most this many rules (weighted, scorecard and rough-set).")
    ] = None
    max_conditions: Annotated[
        int | None, typer.Option(metavar="N", help="Give a rule at most this many conditions (weighted).")
    ] = None
    min_support: Annotated[
        float | None,
        typer.Option(
            metavar="N", help="Each rule must match this many rows, or this share of them (weighted and scorecard)."
        ),
    ] = None
    slopes: Annotated[
        bool | None,
        typer.Option("--slopes/--no-slopes", help="Say whether a rule's effect may grow with a number (weighted)."),
    ] = None
    n_bags: Annotated[
        int | None,
        typer.Option("--bags", metavar="N", help="Average this many models, which gives more rules (weighted)."),
    ] = None
    keep_rules: Annotated[
        list[str] | None,
        typer.Option(
            "--keep", metavar="RULE", help="Keep a rule of your own, such as 'age > 60' (weighted and scorecard)."
        ),
    ] = None
    monotone: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=up|down",
            help="The prediction may only rise, or only fall, as this column rises (weighted and scorecard).",
        ),
    ] = None
    fixed_cuts: Annotated[
        list[str] | None,
        typer.Option(
            "--cut",
            metavar="COLUMN=C1,C2,...",
            help="Cut this column at these values (weighted, scorecard and rough-set).",
        ),
    ] = None
    special: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=-7,-8", help="These codes stand outside the column's scale (weighted and scorecard)."
        ),
    ] = None
    forbid: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN,COLUMN", help="No rule may test both of these columns (weighted)."),
    ] = None
    force: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Some rule must test this column (weighted and scorecard)."),
    ] = None
    cuts: Annotated[str | None, typer.Option(metavar="NAME", help=f"Find the cuts by {CUTS}.")] = None
    n_partitions: Annotated[
        int | None, typer.Option("--partitions", metavar="N", help="Cut each attribute into this many parts.")
    ] = None
    objective: Annotated[
        str | None, typer.Option(metavar="NAME", help="Choose the cuts for the best auc or accuracy.")
    ] = None
    n_restarts: Annotated[
        int | None, typer.Option("--restarts", metavar="N", help="Keep the best of this many searches.")
    ] = None
    missing: Annotated[str | None, typer.Option(metavar="KIND", help=MISSING)] = None
    approximation: Annotated[
        str | None,
        typer.Option(
            metavar="KIND",
            help="Learn from the concept, singleton or subset approximation. For dominance, give lower or upper.",
        ),
    ] = None
    alpha: Annotated[
        float | None, typer.Option(metavar="P", help="Give 1 for certain rules, or 0.001 for possible ones.")
    ] = None
    min_strength: Annotated[
        float | None, typer.Option(metavar="N", help="Drop the rules that are right on fewer rows.")
    ] = None
    min_plausibility: Annotated[
        float | None, typer.Option(metavar="P", help="Drop the rules that are right on a smaller share of their rows.")
    ] = None
    prune: Annotated[bool, typer.Option("--prune", help="Drop weak rules, as far as held-out rows favour it.")] = False
    keep_wild: KeepWild = False
    gain: Gain = None
    cost: Cost = None
    epsilon: Epsilon = None
    balance: Annotated[bool, typer.Option("--balance", help="Give every class the same total weight.")] = False
    set: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Set any parameter of the method's Python class.")
    ] = None

    def settings(self) -> dict[str, Any]:
        """The parameters that the user has given. Those of --set win."""
        other_names = ("balance", "set", "gain", "cost")
        as_given = {name: value for name, value in vars(self).items() if name not in other_names}
        read = {
            "monotone": pairs("--monotone", self.monotone) or None,
            "fixed_cuts": lists("--cut", self.fixed_cuts) or None,
            "special": lists("--special", self.special) or None,
            "forbid": [text.split(",") for text in self.forbid or ()] or None,
            "preferences": preferences(self.gain, self.cost),
            "class_weight": "balanced" if self.balance else None,
            "prune": self.prune or None,
            "keep_wild": self.keep_wild or None,
        }
        named = {name: value for name, value in (as_given | read).items() if value is not None}
        return named | dict(map(_setting, self.set or ()))


def preferences(gain: list[str] | None, cost: list[str] | None) -> dict[str, str] | None:
    gains, costs = dict.fromkeys(gain or (), "gain"), dict.fromkeys(cost or (), "cost")
    if both := [name for name in gains if name in costs]:
        raise RoughcutError(f"{both[0]!r} cannot be both a gain and a cost.")
    return gains | costs or None


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    """One value for each name."""
    found: dict[str, str] = {}
    for name, value in (_pair(option, text) for text in given or ()):
        if found.setdefault(name, value) != value:
            raise RoughcutError(f"{option} gives {name!r} both {found[name]!r} and {value!r}. Keep one of them.")
    return found


def lists(option: str, given: list[str] | None) -> dict[str, list[str]]:
    """The items of each name, from all the times that it is given."""
    found: dict[str, list[str]] = {}
    for name, items in (_pair(option, text) for text in given or ()):
        found.setdefault(name, []).extend(_items(items))
    return found


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _pair(option: str, text: str) -> tuple[str, str]:
    # At the last equals sign, as a column's name may hold one; but <= and >= belong to a name or a level.
    parts = re.fullmatch(r"(.*[^<>])=(.*)", text) or re.fullmatch(r"(.+)=(.*)", text)
    if not parts:
        raise RoughcutError(f"{option} takes NAME=VALUE, but {text!r} has no equals sign after a name.")
    return parts[1], parts[2]


def _setting(text: str) -> tuple[str, Any]:
    """A parameter's name holds no equals sign, but its value may, as a rule does."""
    name, _, value = "=".join(_pair("--set", text)).partition("=")
    return name.replace("-", "_"), _value(value)


def _value(text: str) -> Any:
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass argument as options, and hand the command the dataclass."""
    parameters, groups = list[inspect.Parameter](), {}
    for parameter in inspect.signature(command).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            parameters += inspect.signature(parameter.annotation).parameters.values()  # type: ignore[arg-type]
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in dataclasses.fields(group)})  # type: ignore[operator]
        command(**given)

    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
