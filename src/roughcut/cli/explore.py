"""The commands that work on tables alone: analyze, compare and convert."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from roughcut._core.errors import RoughcutError, check_choice
from roughcut.cli import options
from roughcut.cli.options import Types
from roughcut.cli.output import json_text, refuse_endings, tell, write
from roughcut.cli.reading_options import Reading
from roughcut.workflows.outputs import check_outputs


def analyze(
    *,
    data: options.Data,
    target: options.Target = None,
    types: Types,
    gain: options.Gain = None,
    cost: options.Cost = None,
    epsilon: options.Epsilon = None,
    cuts: Annotated[
        str, typer.Option(metavar="NAME", help=f"How to cut numbers: none, {options.CUTS}.")
    ] = "equal-frequency",
    partitions: Annotated[int | None, typer.Option(metavar="N", help="Parts per numeric column.")] = None,
    beta: Annotated[
        float, typer.Option(metavar="SHARE", help="Variable precision: the share that decides a granule.")
    ] = 1.0,
    missing: Annotated[str, typer.Option(metavar="KIND", help=f"{options.MISSING} {options.GAPS}")] = "lost",
    max_reducts: Annotated[int, typer.Option(metavar="N", help="Stop listing reducts after this many.")] = 1000,
    fuzzy: Annotated[bool, typer.Option("--fuzzy", help="Use fuzzy rough sets, which cut no numbers.")] = False,
    similarity: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --fuzzy: triangular (the default), range or gaussian.")
    ] = None,
    t_norm: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --fuzzy: lukasiewicz (the default), min or product.")
    ] = None,
    as_json: options.Json = False,
    seed: options.Seed = 0,
    reading: Reading,
) -> None:
    """Describe a table in rough-set terms: approximations, dependency, conflicts, core and reducts."""
    from roughcut import analysis
    from roughcut.report.analysis_text import analysis_text
    from roughcut.report.fuzzy_text import fuzzy_text
    from roughcut.workflows.directions import with_directions
    from roughcut.workflows.labelled import read_training
    from roughcut.workflows.roles import Roles

    read_options = reading.options(missing_kinds=True, **types.keywords())
    rows = read_training(data, read_options, Roles(target, ignore=types.ignore or ())).with_classes()
    rows = with_directions(rows, options.preferences(gain, cost), required=False)
    settings: dict[str, Any] = {
        "cuts": None if cuts == "none" else cuts,
        "n_partitions": partitions,
        "random_state": seed,
    }
    settings |= {"fuzzy": fuzzy, "similarity": similarity, "t_norm": t_norm}
    found = analysis.analyze(
        rows.X,
        rows.y,
        beta=beta,
        preferences=options.preferences(gain, cost) if fuzzy else None,
        epsilon=epsilon or 0.0,
        missing=missing,
        max_reducts=max_reducts,
        keep_columns=rows.keep_columns,
        **settings,
    )
    print(json_text(found) if as_json else (fuzzy_text if fuzzy else analysis_text)(rows.source, found))


def compare(
    *,
    data: Annotated[list[str], typer.Argument(metavar="DATA...", help="One or more tables.")],
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The column to predict. Repeat it if the tables' names for it differ."),
    ] = None,
    event: options.Event = None,
    positive: Annotated[str | None, typer.Option(metavar="VALUE", help="The value that marks an event.")] = None,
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
            help="Repeat it, or part names with commas: a method of fit, rough-set:CUTS, anfis, "
            "mega-fuzzification, frnn, naive-bayes, "
            "nearest-neighbours, tree, logistic, svm, neural-network or boosting. By default weighted, rough-set, "
            "tree, logistic and boosting. Any other target has weighted, tree, linear and boosting.",
        ),
    ] = None,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="Folds of cross-validation.")] = 5,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="text, csv or json. By default, as the output's name ends.")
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
    """Run several methods on the same folds, and test whether they differ.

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
    source: Annotated[str, typer.Argument(metavar="IN", help="A table, or - for standard input.")],
    destination: Annotated[Path, typer.Argument(metavar="OUT", help="Ends in .csv, .parquet, .arff or .lers.")],
    to: Annotated[
        str | None, typer.Option(metavar="NAME", help="csv, parquet, arff or lers, whatever OUT is called.")
    ] = None,
    target: options.Target = None,
    types: Types,
    formulas: Annotated[
        str | None, typer.Option(metavar="HOW", help="For CSV text that a spreadsheet would run: quote or keep.")
    ] = None,
    pack: Annotated[
        bool, typer.Option("--pack", help="Boolean Conversion: pack the columns but the target into fewer.")
    ] = False,
    unpack: Annotated[bool, typer.Option("--unpack", help="Undo --pack.")] = False,
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The packing's key. By default the packed file's name plus .key.json."),
    ] = None,
    group_size: Annotated[
        int | None, typer.Option(metavar="N", help="With --pack: columns per packed one; by default 3.")
    ] = None,
    max_bits: Annotated[
        int | None, typer.Option(metavar="N", help="With --pack: bits per packed column; by default 24.")
    ] = None,
    passthrough: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="With --pack: leave this column as it is.")
    ] = None,
    reading: Reading,
) -> None:
    """Write a table in another format. A value that would be lost is refused."""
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
