"""Help in titled panels of plain text, with the common path first. `panels` says what goes where."""

import inspect
import os
import textwrap
from collections.abc import Sequence
from typing import Any

from typer.core import TyperCommand, TyperGroup

from roughcut.cli.panels import COMMANDS, FIRST_STEPS, LAYOUTS

# A longer name gets a line of its own, so that the sentences keep their room.
_WIDEST_NAME = 22
# As for a mistyped option.
_USAGE_CODE = 2


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.allow_extra_args = True
        if extra := super().parse_args(ctx, args):
            hint = ' Put a glob in quotes, as in "data/*.parquet".' if all(map(os.path.exists, extra)) else ""
            ctx.fail(f"Got unexpected extra argument(s) ({' '.join(extra[:3])}{' ...' * (len(extra) > 3)}).{hint}")
        return extra

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(name for name, _ in self._arguments()), "[OPTIONS]"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        layout = LAYOUTS[str(self.name)]
        options = {name: own for own in self.params for name in own.opts}
        _write_opening(self, ctx, formatter)
        _write_lines(formatter, "Examples", layout.examples)
        _write_panel(formatter, "Arguments", self._arguments())
        for title, names in layout.panels.items():
            _write_panel(formatter, title, [_entry(options[name]) for name in names.split()])

    def _arguments(self) -> list[tuple[str, str]]:
        arguments: list[Any] = [own for own in self.params if own.param_type_name == "argument"]
        return [(own.metavar, own.help) for own in arguments]


class Program(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args:
            print(ctx.get_help())
            ctx.exit(_USAGE_CODE)
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write_opening(self, ctx, formatter)
        _write_lines(formatter, "Where to begin", FIRST_STEPS)
        for title, names in COMMANDS.items():
            _write_panel(formatter, title, [(name, _paragraphs(self.commands[name])[0]) for name in names])
        _write_panel(formatter, "Options", [_entry(own) for own in self.get_params(ctx)])
        formatter.write_paragraph()
        formatter.write_text("roughcut COMMAND --help gives a command's options, with examples.")


def _paragraphs(command: Any) -> list[str]:
    return [" ".join(own.split()) for own in inspect.cleandoc(command.help).split("\n\n")]


def _entry(option: Any) -> tuple[str, str]:
    names = ", ".join([*sorted(option.opts, key=len), *option.secondary_opts])
    return f"{names} {option.metavar}" if option.metavar else names, option.help


def _write_opening(command: Any, ctx: Any, formatter: Any) -> None:
    command.format_usage(ctx, formatter)
    for paragraph in _paragraphs(command):
        formatter.write_paragraph()
        formatter.write_text(paragraph)


def _write_lines(formatter: Any, title: str, lines: Sequence[str]) -> None:
    """As they are, so that an example can be copied."""
    with formatter.section(title):
        formatter.write("".join(f"  {line}\n" for line in lines))


def _write_panel(formatter: Any, title: str, entries: list[tuple[str, str]]) -> None:
    """The formatter's own lists would break a name such as naive-bayes at its hyphen."""
    if not entries:
        return
    margin, lines = min(max(len(name) for name, _ in entries), _WIDEST_NAME) + 2, []
    for name, sentence in entries:
        first, *others = textwrap.wrap(sentence, formatter.width - margin - 2, break_on_hyphens=False)
        lines += [name.ljust(margin) + first] if len(name) <= _WIDEST_NAME else [name, " " * margin + first]
        lines += [" " * margin + own for own in others]
    _write_lines(formatter, title, lines)
