"""The program: its commands, and how notes and errors reach the user."""

import gc
import io
import sys
import warnings
from typing import Annotated, Any

import typer

from roughcut._core.errors import RoughcutError, RoughcutWarning
from roughcut._core.version import __version__
from roughcut.cli import apply, evaluate, explore, fit, monitor, refit
from roughcut.cli.help import Command, Program
from roughcut.cli.options import with_option_groups
from roughcut.cli.output import tell
from roughcut.cli.process import clean_up_when_stopped, discard, is_out_of_memory, open_absent_streams

app = typer.Typer(
    cls=Program,
    rich_markup_mode=None,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    fit.demo,
    fit.fit,
    refit.refit,
    evaluate.evaluate,
    apply.predict,
    apply.show,
    monitor.monitor,
    explore.analyze,
    explore.compare,
    explore.convert,
):
    app.command(cls=Command)(with_option_groups(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"roughcut {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """A few readable IF-THEN rules from a table, and an honest account of how well they predict."""


def start() -> None:
    """Run as a process of its own."""
    # Nearly all objects come from imports and live to the end: collecting less, and not at exit, saves a fifth.
    gc.set_threshold(100_000)
    open_absent_streams()
    clean_up_when_stopped()
    try:
        main()
    finally:
        gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    told = set()

    def show_note(message: Warning | str, *where: Any, **more: Any) -> None:
        if str(message) not in told:
            told.add(str(message))
            tell(f"Note: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", RoughcutWarning)
        warnings.showwarning = show_note
        try:
            _run(arguments)
        except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
            sys.exit(1)
        except Exception as error:
            message = _explanation(error)
            if message is None:
                raise
            tell(f"Error: {message}")
            sys.exit(1)


def _run(arguments: list[str] | None) -> None:
    try:
        app(arguments, prog_name="roughcut")
    finally:
        # Now, while a closed pipe or a full disk can still be handled, and not at exit.
        try:
            sys.stdout.flush()
        except OSError:
            discard(sys.stdout)
            raise


def _explanation(error: Exception) -> str | None:
    """What to tell the user, or None for a fault of roughcut's own, which keeps its traceback."""
    if is_out_of_memory(error):
        return "Out of memory. Use fewer rows, columns or --jobs, or give the process more memory."
    if isinstance(error, RoughcutError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    return None
