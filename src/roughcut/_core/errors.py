"""What roughcut raises and warns, and the checks of parameters that raise it."""

import difflib
import math
import warnings
from collections.abc import Iterable
from numbers import Integral, Real


class RoughcutError(ValueError):
    """A mistake in the input or the settings.

    The message names the cause and the remedy. It is a `ValueError`, which is what scikit-learn expects.
    """


class RoughcutWarning(UserWarning):
    """A note on something that was left out or read in a particular way.

    To silence all such notes, call ``warnings.simplefilter("ignore", RoughcutWarning)``.
    """


class Note(str):
    """The text of a note, with the wording for a page that may be passed around, if it has its own."""

    shareable: str | None = None

    @classmethod
    def of(cls, message: str, shareable: str | None) -> "Note":
        text = cls(message)
        text.shareable = shareable
        return text


def note(message: str, shareable: str | None = None) -> None:
    """A message that cites cells, or the numbers of rows, needs a `shareable` wording without them."""
    warnings.warn(Note.of(message, shareable), RoughcutWarning, stacklevel=3)


def listing(items: Iterable[object], limit: int = 8) -> str:
    """Quote the first few items for a message."""
    shown = [repr(item) for item in items]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def unknown_name(kind: str, name: object, known: Iterable[object]) -> RoughcutError:
    """The error for a mistyped name, with the nearest real one."""
    by_text = {str(item).casefold(): item for item in known}
    close = difflib.get_close_matches(str(name).casefold(), by_text, n=1)
    hint = f"Did you mean {by_text[close[0]]!r}?" if close else f"There are: {listing(by_text.values(), 12)}."
    return RoughcutError(f"There is no {kind} {name!r}. {hint}")


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    allowed = list(choices)
    if value not in allowed:
        raise RoughcutError(f"{name} must be one of {listing(allowed, 20)}, not {value!r}.")


def check_count(name: str, value: object, least: int = 1, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        limits = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise RoughcutError(f"{name} must be a whole number {limits}, not {value!r}.")


def check_number(name: str, value: object, least: float = 0, most: float = math.inf, *, above: bool = False) -> None:
    """Require a finite number from `least` to `most`; with `above`, `least` itself is refused."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and least <= number <= most) or (above and number == least):
        lower = f"above {least}" if above else f"of at least {least}"
        upper = "" if most == math.inf else f" and at most {most}"
        raise RoughcutError(f"{name} must be a number {lower}{upper}, not {value!r}.")
