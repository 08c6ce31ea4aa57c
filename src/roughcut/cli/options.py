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
    str, typer.Argument(metavar="DATA", help="A table, a folder or glob of them, or - for standard input.")
]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file from fit -o.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, for programs.")]
Words = Annotated[bool, typer.Option("--words", help="Call intervals low, medium and high.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same result.")]
Jobs = Annotated[int, typer.Option(metavar="N", help="Cores to use; -1 for all. The result is the same.")]
Positive = Annotated[
    str | None,
    typer.Option(
        metavar="CLASS", help="The class to find, or the value that marks an event. By default the yes, or the rarer."
    ),
]
Threshold = Annotated[
    float | None,
    typer.Option(min=0, max=1, metavar="P", help="Predict the positive class from this probability up."),
]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, not to the screen.")]
Report = Annotated[Path | None, typer.Option(metavar="PAGE", help="Also write one self-contained HTML page.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run folds, bags, restarts and passes on this Dask scheduler.")
]

CUTS = "auto, genetic, swarm, hill-climbing, annealing, equal-width, equal-frequency, mdlp, chimerge or discernibility"
MISSING = "What an empty cell is: lost, do-not-care or attribute-concept."
GAPS = "For dominance: mv2 or mv1.5."


def panel(title: str) -> Callable[..., Any]:
    return functools.partial(typer.Option, rich_help_panel=title, show_default=False)


_columns, _learning = panel("Columns"), panel("Learning")

Target = Annotated[str | None, _columns(metavar="COLUMN", help="The column to predict.")]
Event = Annotated[
    str | None, _columns(metavar="COLUMN", help="Whether each row had the event. The target is its time.")
]
Exposure = Annotated[str | None, _columns(metavar="COLUMN", help="What each row's count was counted over.")]
Loss = Annotated[
    str | None,
    _learning(metavar="NAME", help="For a number: squared adds amounts, and gamma percentages. For a count: poisson."),
]
Group = Annotated[
    list[str] | None, _columns(metavar="COLUMN", help="Rows that agree on these columns stay in one fold.")
]
Gain = Annotated[list[str] | None, _columns(metavar="COLUMN", help="For dominance: more of this is better.")]
Cost = Annotated[list[str] | None, _columns(metavar="COLUMN", help="For dominance: less of this is better.")]
Epsilon = Annotated[
    float | None, _learning(metavar="SHARE", help="For dominance: the share of the other classes' rows to tolerate.")
]
Copies = Annotated[
    bool | None,
    _columns("--copies/--no-copies", help="Whether equal rows are copies of one case. By default the table tells."),
]


@dataclass
class Columns:
    target: Target = None
    event: Event = None
    exposure: Exposure = None
    group: Group = None
    weight: Annotated[str | None, _columns(metavar="COLUMN", help="Each row's count, or its survey weight.")] = None
    weight_kind: Annotated[
        str | None, _columns(metavar="KIND", help="counts or survey. By default, whole numbers are counts.")
    ] = None


@dataclass
class Types:
    ignore: Annotated[list[str] | None, _columns(metavar="COLUMN", help="Leave this column out.")] = None
    ordered: Annotated[
        list[str] | None, _columns(metavar="COLUMN=LOW,...,HIGH", help="Categories that have an order.")
    ] = None
    type: Annotated[
        list[str] | None,
        _columns(
            metavar="COLUMN=TYPE",
            help="Read as number, date, boolean, category or text, and use it whatever it looks like.",
        ),
    ] = None

    def keywords(self) -> dict[str, Any]:
        """As `read_table` takes them."""
        return {"types": pairs("--type", self.type), "ordered": lists("--ordered", self.ordered)}


@dataclass
class Learning:
    """Each field is the learner's parameter of that name, apart from those that `settings` reads."""

    max_rules: Annotated[int | None, _learning(metavar="N", help="weighted, rough-set, scorecard: the most rules.")] = (
        None
    )
    max_conditions: Annotated[int | None, _learning(metavar="N", help="weighted: the most conditions in a rule.")] = (
        None
    )
    min_support: Annotated[
        float | None, _learning(metavar="N", help="weighted: the fewest rows in a rule, or their share.")
    ] = None
    slopes: Annotated[
        bool | None, _learning("--slopes/--no-slopes", help="weighted: let a rule's effect grow with a number.")
    ] = None
    n_bags: Annotated[int | None, _learning("--bags", metavar="N", help="weighted: average this many models.")] = None
    keep_rules: Annotated[
        list[str] | None, _learning("--keep", metavar="RULE", help="weighted: keep a rule such as 'age > 60'.")
    ] = None
    monotone: Annotated[
        list[str] | None, _learning(metavar="COLUMN=up|down", help="weighted: the way the prediction moves.")
    ] = None
    fixed_cuts: Annotated[
        list[str] | None, _learning("--cut", metavar="COLUMN=C1,C2,...", help="weighted, rough-set: use these cuts.")
    ] = None
    special: Annotated[
        list[str] | None,
        _learning(metavar="COLUMN=-7,-8", help="weighted, scorecard: codes that stand outside the scale."),
    ] = None
    forbid: Annotated[
        list[str] | None, _learning(metavar="COLUMN,COLUMN", help="weighted: no rule may test both of these.")
    ] = None
    force: Annotated[
        list[str] | None, _learning(metavar="COLUMN", help="weighted, scorecard: some rule must test this column.")
    ] = None
    cuts: Annotated[str | None, _learning(metavar="NAME", help=f"rough-set: {CUTS}.")] = None
    n_partitions: Annotated[
        int | None, _learning("--partitions", metavar="N", help="rough-set: parts per attribute.")
    ] = None
    objective: Annotated[str | None, _learning(metavar="NAME", help="rough-set: auc or accuracy.")] = None
    n_restarts: Annotated[
        int | None, _learning("--restarts", metavar="N", help="rough-set: keep the best of this many searches.")
    ] = None
    missing: Annotated[str | None, _learning(metavar="KIND", help=f"mlem2: {MISSING} {GAPS}")] = None
    approximation: Annotated[
        str | None,
        _learning(metavar="KIND", help="mlem2: concept, singleton or subset. For dominance: lower or upper."),
    ] = None
    alpha: Annotated[
        float | None, _learning(metavar="P", help="mlem2: 1 for certain rules, 0.001 for possible ones.")
    ] = None
    min_strength: Annotated[
        float | None, _learning(metavar="N", help="mlem2: drop rules that are right on fewer rows.")
    ] = None
    min_plausibility: Annotated[float | None, _learning(metavar="P", help="mlem2: drop less plausible rules.")] = None
    prune: Annotated[bool, _learning("--prune", help="mlem2: prune as far as validation favours.")] = False
    gain: Gain = None
    cost: Cost = None
    epsilon: Epsilon = None
    balance: Annotated[bool, _learning("--balance", help="Give every class the same total weight.")] = False
    set: Annotated[list[str] | None, _learning(metavar="NAME=VALUE", help="Any parameter of the Python class.")] = None

    def settings(self) -> dict[str, Any]:
        read = {
            "monotone": pairs("--monotone", self.monotone) or None,
            "fixed_cuts": lists("--cut", self.fixed_cuts) or None,
            "special": lists("--special", self.special) or None,
            "forbid": [text.split(",") for text in self.forbid or ()] or None,
            "preferences": preferences(self.gain, self.cost),
            "class_weight": "balanced" if self.balance else None,
        }
        named = vars(self) | read | {"balance": None, "set": None, "gain": None, "cost": None}
        free = {name.replace("-", "_"): _value(text) for name, text in pairs("--set", self.set).items()}
        named["prune"] = self.prune or None
        return {name: value for name, value in named.items() if value is not None} | free


def preferences(gain: list[str] | None, cost: list[str] | None) -> dict[str, str] | None:
    gains, costs = dict.fromkeys(gain or (), "gain"), dict.fromkeys(cost or (), "cost")
    if both := [name for name in gains if name in costs]:
        raise RoughcutError(f"{both[0]!r} cannot be both a gain and a cost.")
    return gains | costs or None


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    found = {}
    for text in given or ():
        # At the last equals sign, as a column's name may hold one; but <= and >= belong to a name or a level.
        parts = re.fullmatch(r"(.*[^<>])=(.*)", text) or re.fullmatch(r"(.+)=(.*)", text)
        if not parts:
            raise RoughcutError(f"{option} takes NAME=VALUE, but {text!r} has no equals sign after a name.")
        found[parts[1]] = parts[2]
    return found


def lists(option: str, given: list[str] | None) -> dict[str, list[str]]:
    return {name: [item.strip() for item in items.split(",")] for name, items in pairs(option, given).items()}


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
