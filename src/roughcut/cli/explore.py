"""The commands that work on tables alone: analyze, compare and convert."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from roughcut._core.errors import RoughcutError, check_choice
from roughcut.cli import options
from roughcut.cli.options import Types
from roughcut.cli.output import json_text, tell, write
from roughcut.cli.reading_options import Reading
from roughcut.workflows.outputs import check_outputs, refuse_endings


def analyze(
    *,
    data: options.Data,
    target: options.Target = None,
    types: Types,
    gain: options.Gain = None,
    cost: options.Cost = None,
    epsilon: options.Epsilon = None,
    cuts: Annotated[
        str,
        typer.Option(
            metavar="NAME", help=f"Cut numbers by {options.CUTS}, or give none. The default is equal-frequency."
        ),
    ] = "equal-frequency",
    partitions: Annotated[
        int | None, typer.Option(metavar="N", help="Cut each numeric column into this many parts.")
    ] = None,
    beta: Annotated[
        float,
        typer.Option(
            metavar="SHARE", help="Take a class as certain for alike rows if this share of them has it; 1 by default."
        ),
    ] = 1.0,
    missing: Annotated[str, typer.Option(metavar="KIND", help=options.MISSING)] = "lost",
    max_reducts: Annotated[
        int, typer.Option(metavar="N", help="Stop listing reducts after this many; 1000 by default.")
    ] = 1000,
    fuzzy: Annotated[bool, typer.Option("--fuzzy", help="Use fuzzy rough sets, which cut no numbers.")] = False,
    similarity: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Measure how alike two values are by triangular (the default), range or gaussian."
        ),
    ] = None,
    t_norm: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Join the columns' similarities by lukasiewicz (the default), min or product."
        ),
    ] = None,
    as_json: options.Json = False,
    seed: options.Seed = 0,
    reading: Reading,
) -> None:
    """Find how far the columns decide the class, by rough sets.

    It prints the approximations, the dependency, the conflicts, the core and the reducts. A reduct is a least set of
    columns that decides as much as all of them do.
    """
    from roughcut import analysis
    from roughcut.report.analysis_text import analysis_text
    from roughcut.report.fuzzy_text import fuzzy_text
    from roughcut.workflows.directions import with_directions
    from roughcut.workflows.labelled import read_training
    from roughcut.workflows.roles import Roles

    read_options = reading.options(missing_kinds=True, **types.keywords())
    rows = read_training(data, read_options, Roles(target, ignore=types.ignore or ())).with_classes()
    preferences = options.preferences(gain, cost)
    rows = with_directions(rows, preferences, required=False)
    found = analysis.analyze(
        rows.X,
        rows.y,
        cuts=None if cuts == "none" else cuts,
        n_partitions=partitions,
        beta=beta,
        missing=missing,
        # The rows carry the directions. Fuzzy rough sets get them only to refuse them.
        preferences=preferences if fuzzy else None,
        epsilon=epsilon or 0.0,
        max_reducts=max_reducts,
        fuzzy=fuzzy,
        similarity=similarity,
        t_norm=t_norm,
        keep_columns=rows.keep_columns,
        random_state=seed,
    )
    print(json_text(found) if as_json else (fuzzy_text if fuzzy else analysis_text)(rows.source, found))


def compare(
    *,
    data: Annotated[list[str], typer.Argument(metavar="DATA...", help="The tables, one or more.")],
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Predict this column. Repeat it if the tables' names for it differ."),
    ] = None,
    event: options.Event = None,
    positive: Annotated[str | None, typer.Option(metavar="VALUE", help="This value marks an event.")] = None,
    exposure: options.Exposure = None,
    loss: options.Loss = None,
    group: options.Group = None,
    copies: options.Copies = None,
    types: Types,
    gain: options.Gain = None,
    cost: options.Cost = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Compare these, separated by commas: any method of fit, rough-set:CUTS, anfis, mega-fuzzification, "
            "frnn, naive-bayes, nearest-neighbours, tree, logistic, svm, neural-network or boosting. The default is "
            "weighted, rough-set, tree, logistic and boosting. A target other than classes has weighted, tree, linear "
            "and boosting.",
        ),
    ] = None,
    folds: Annotated[
        int, typer.Option(min=2, metavar="N", help="Cross-validate in this many folds; 5 by default.")
    ] = 5,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write text, csv or json. By default, the output's name tells.")
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
    report: options.Report = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Keep finished folds here for good, not in the cache until the end."),
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    reading: Reading,
) -> None:
    """Score several methods on the same folds, and test if they differ.

    If it is interrupted, the same command resumes it.
    """
    from roughcut.report.comparison_page import comparison_csv, write_comparison
    from roughcut.workflows.comparing import compare_files
    from roughcut.workflows.roles import Roles

    ending = output.suffix[1:].lower() if output else ""
    format = "json" if as_json else format or (ending if ending in ("csv", "json") else "text")
    check_choice("--format", format, ("text", "csv", "json"))
    check_outputs([output, report], data)
    refuse_endings(output, (".html",), "Give the page's name to --report.")
    methods = list(dict.fromkeys(name.strip() for names in method or () for name in names.split(",")))
    result = compare_files(
        methods,
        data,
        reading.options(**types.keywords()),
        Roles(group=group or (), ignore=types.ignore or (), event=event, exposure=exposure, loss=loss),
        target or (),
        positive,
        options.preferences(gain, cost),
        cv=folds,
        random_state=seed,
        n_jobs=jobs,
        scheduler=scheduler,
        checkpoint=checkpoint or _cache_folder(),
        keep_checkpoint=checkpoint is not None,
        copies=copies,
    )
    # The page comes first, so that a reader who closes the pipe early loses nothing.
    if report:
        write_comparison(report, result)
    if format == "csv":
        write([comparison_csv(result)], output)
    else:
        write([f"{json_text(result.to_dict()) if format == 'json' else result}\n".encode()], output)
    if report:
        tell(f"Wrote the report to {report}.")
    if format != "text" or output:
        for (table, name), error in result.errors.items():
            tell(f"Note: {name} failed on {table}: {error}")
    if not result.results:
        sys.exit(1)


def _cache_folder() -> Path | None:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "roughcut" / "comparisons"
    if os.access(next(parent for parent in (folder, *folder.parents) if parent.exists()), os.W_OK):
        return folder
    tell("Note: The cache folder cannot be written, so an interrupted run will start again. Give --checkpoint.")
    return None


def convert(
    *,
    source: Annotated[str, typer.Argument(metavar="IN", help="The table to read, or - for standard input.")],
    destination: Annotated[
        Path, typer.Argument(metavar="OUT", help="The file to write, which ends in .csv, .parquet, .arff or .lers.")
    ],
    to: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write csv, parquet, arff or lers, whatever OUT is called.")
    ] = None,
    target: options.Target = None,
    types: Types,
    formulas: Annotated[
        str | None,
        typer.Option(
            metavar="HOW", help="Give quote or keep, for text in a CSV that a spreadsheet would run as a formula."
        ),
    ] = None,
    pack: Annotated[
        bool, typer.Option("--pack", help="Pack all columns but the target into fewer, by Boolean Conversion.")
    ] = False,
    unpack: Annotated[bool, typer.Option("--unpack", help="Undo --pack.")] = False,
    key: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The packing's key is in this file. By default it is the packed file's name plus .key.json.",
        ),
    ] = None,
    group_size: Annotated[
        int | None, typer.Option(metavar="N", help="Pack this many columns into one; 3 by default.")
    ] = None,
    max_bits: Annotated[
        int | None, typer.Option(metavar="N", help="Give a packed column at most this many bits; 24 by default.")
    ] = None,
    passthrough: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave this column unpacked.")] = None,
    reading: Reading,
) -> None:
    """Write a table in another format.

    A value that would be lost is refused.
    """
    from roughcut.workflows import converting
    from roughcut.workflows.roles import Roles

    sizes = {name: value for name, value in (("group_size", group_size), ("max_bits", max_bits)) if value is not None}
    if (pack and unpack) or ((sizes or passthrough) and not pack) or (key and not (pack or unpack)):
        raise RoughcutError(
            "Give one of --pack and --unpack. --key needs either; --group-size, --max-bits and "
            "--passthrough need --pack."
        )
    key = key or Path(f"{destination if pack else source}.key.json")
    packing = converting.Pack(key, passthrough or (), sizes) if pack else converting.Unpack(key) if unpack else None
    read_options, roles = reading.options(**types.keywords()), Roles(target, ignore=types.ignore or ())
    frame = converting.convert(source, destination, read_options, roles, format=to, formulas=formulas, packing=packing)
    tell(
        f"Wrote {len(frame):,} rows of {frame.shape[1]:,} columns to {destination}."
        + (f" Keep {key} to undo the packing." * pack)
    )
