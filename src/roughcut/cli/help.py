"""Help that shows a flag by its name alone. Typer would add `<bool>`, as if the flag took a value."""

import os
from typing import Any

from typer.core import TyperCommand, TyperGroup


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.allow_extra_args = True
        if extra := super().parse_args(ctx, args):
            hint = ' Put a glob in quotes, as in "data/*.parquet".' if all(map(os.path.exists, extra)) else ""
            ctx.fail(f"Got unexpected extra argument(s) ({' '.join(extra[:3])}{' ...' * (len(extra) > 3)}).{hint}")
        return extra

    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class Program(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters
