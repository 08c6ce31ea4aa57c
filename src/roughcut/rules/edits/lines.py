"""Finding the rules in a text: a printed model with all that surrounds its table, or just a rule on each line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from roughcut._core.errors import RoughcutError, note
from roughcut.rules.grammar import OTHERWISE, name_text
from roughcut.rules.model.model import Model
from roughcut.rules.text.card import card_lines
from roughcut.rules.text.listing import AS_RULES, before_the_card, how_to_apply, how_to_decide, how_to_read

FIXED = "fixed"

_FIGURE = rf"[<>]?[-+\u2212.\d]\S*|(?i:{FIXED})"
_RULE = re.compile(rf"((?:(?:{_FIGURE}) )*)((?:IF|if|If(?! no rule| there is no)|{OTHERWISE}) .*)")
_HEADER = re.compile(r"# .* support .* rule")
_FOOTER = re.compile(rf"(?:(?:{_FIGURE}) )*all training rows")
_HIDDEN = re.compile(r"\.\.\. and \S+ more rules?, not shown\.")
_CONTINUES = re.compile(r"(?i:and|then) |\(certain")
_UNFINISHED = re.compile(r"(?:[,;:]| (?i:and|then))$")
# The lines that the commands print around a model.
_ABOUT_THE_MODEL = re.compile(
    r"(Fitted on|Its score when fitted|Measured by|Recurs|What matters most|Next): |Target .*: "
    r"|Threshold chosen for |It flags |The delivered model, "
)
_BANDS, _RISKS = "attribute band points", re.compile(r"total .*\nrisk of ")
_BANDS_FOLLOW = (
    "A card's bands follow from its rules, and are not read. Edit the table of rules below them, as show prints it."
)
_ANY_WIDTH = 1 << 30


@dataclass(frozen=True)
class RuleLine:
    """A rule's `text`, the `figures` before it, and the `number` of the line on which it starts."""

    number: int
    text: str
    figures: tuple[str, ...] = ()
    fixed: bool = False


@dataclass(frozen=True)
class _Line:
    number: int
    text: str


def rule_lines(text: str, model: Model) -> list[RuleLine]:
    """The model's own sentences and `#` comments are passed over. Any other line is a rule, or is named in a note.

    So are a card's bands, which `note_stray_bands` checks once the rules are known.
    """
    lines = _lines(text)
    has_table = any(_HEADER.fullmatch(line.text) for line in lines)
    found, passed_over, in_table = list[RuleLine](), list[int](), False
    for paragraph in _without_the_models_own(lines, model, has_table):
        for line in _joined(paragraph):
            if _HIDDEN.fullmatch(line.text):
                raise RoughcutError(
                    f"Line {line.number}: this text hides some of the rules. Save them all with roughcut show "
                    "(in Python, to_text()), or delete this line to drop them."
                )
            if _HEADER.fullmatch(line.text) or _FOOTER.fullmatch(line.text):
                in_table = line.text.startswith("#")
            elif line.text == AS_RULES or (line.text.startswith("#") and not _looks_like_a_rule(line.text, model)):
                continue
            elif _RULE.fullmatch(line.text) or _looks_like_a_rule(paragraph[0].text, model):
                found.append(_rule_line(line))
            elif _ABOUT_THE_MODEL.match(line.text):
                continue
            elif in_table or not has_table:
                found.append(_rule_line(line))
            else:
                passed_over.append(line.number)
    if passed_over:
        note(f"Only the rules are read. Nothing was taken from the other text on {_spans(passed_over)}.")
    return found


def note_stray_bands(text: str, models: list[Model]) -> None:
    """If the text has bands that are those of none of the models, they were edited in vain."""
    for block in (own for own in _blocks(_lines(text)) if own[0].text == _BANDS):
        letters = _letters("".join(line.text for line in block))
        if not any(letters in map(_letters, _card_paragraphs(model)) for model in models):
            note(f"The bands on {_spans([line.number for line in block])} are not the model's. {_BANDS_FOLLOW}")


def _lines(text: str) -> list[_Line]:
    return [_Line(number, _squeezed(own)) for number, own in enumerate(re.split(r"\r\n?|\n", text), 1)]


def _blocks(lines: list[_Line]) -> list[list[_Line]]:
    return [list(run) for has_text, run in groupby(lines, lambda line: bool(line.text)) if has_text]


def _card_paragraphs(model: Model) -> list[str]:
    return "\n".join(card_lines(model, _ANY_WIDTH)).split("\n\n")


def _squeezed(text: str) -> str:
    return re.sub(r"[ \t]+", " ", text).strip(" \ufeff")


def _without_the_models_own(lines: list[_Line], model: Model, has_table: bool) -> Iterator[list[_Line]]:
    """Without the sentences and the card that are printed around its rules."""
    printed = set(map(_letters, [*_sentences(model), *_card_paragraphs(model)]))

    def is_printed(paragraph: list[_Line]) -> bool:
        return _letters("".join(line.text for line in paragraph)) in printed

    blocks = _blocks(lines)
    for paragraph in (own for block in blocks for own in ([block] if is_printed(block) else _parted(block, model))):
        opening = paragraph[0].text
        if opening == _BANDS and not has_table:
            raise RoughcutError(f"Line {paragraph[0].number}: {_BANDS_FOLLOW}")
        is_risks = len(paragraph) == 2 and _RISKS.match(f"{opening}\n{paragraph[1].text}")
        if not (opening == _BANDS or is_printed(paragraph) or is_risks):
            yield paragraph


def _sentences(model: Model) -> list[str]:
    return [how_to_apply(model), before_the_card(model), how_to_decide(model), how_to_read(model)]


def _letters(text: str) -> str:
    """The same however the text was wrapped, also inside a column of a table."""
    return "".join(sorted("".join(text.split())))


def _parted(block: list[_Line], model: Model) -> list[list[_Line]]:
    """Rules that were typed straight before or after the printed sentences, apart from those."""
    sentences, paragraphs = _sentences(model), [block[:1]]
    for before, line in pairwise(block):
        has_ended = before.text.endswith(".") or _FOOTER.fullmatch(before.text) or _ABOUT_THE_MODEL.match(before.text)
        starts_prose = any(own.startswith(line.text) for own in sentences) or _ABOUT_THE_MODEL.match(line.text)
        if starts_prose or (has_ended and _looks_like_a_rule(line.text, model)):
            paragraphs.append([])
        paragraphs[-1].append(line)
    return paragraphs


def _joined(paragraph: list[_Line]) -> list[_Line]:
    """With each wrapped rule on one line."""
    joined: list[_Line] = []
    for line in paragraph:
        follows_a_rule = joined and _RULE.fullmatch(joined[-1].text) and not _RULE.fullmatch(line.text)
        is_unfinished = follows_a_rule and _UNFINISHED.search(joined[-1].text)
        is_open = is_unfinished or (follows_a_rule and " THEN " not in re.sub(r'"[^"]*"', "", joined[-1].text))
        if line.text.startswith(("AND ", "THEN ")) and not is_open:
            raise RoughcutError(f"Line {line.number}: It is the rest of a rule whose start is gone. Delete it too.")
        if is_unfinished or (follows_a_rule and _CONTINUES.match(line.text)):
            joined[-1] = replace(joined[-1], text=f"{joined[-1].text} {line.text}")
        else:
            joined.append(line)
    return joined


def _looks_like_a_rule(text: str, model: Model) -> bool:
    if _RULE.fullmatch(text):
        return True
    text = re.sub(r"^\(?(\S+ <=? )?", "", text, count=1) if re.match(r"[-(\d]", text) else text
    names = (name for own in model.schema for name in (own.name, name_text(own.name)) if text.startswith(name))
    return any(re.match(r" ?[<>=!]| (is|in|not) ", text.removeprefix(name)) for name in names)


def _rule_line(line: _Line) -> RuleLine:
    parts = _RULE.fullmatch(line.text)
    if parts is None:
        return RuleLine(line.number, line.text)
    text = re.sub(r"^[Ii]f ", "IF ", parts[2])
    if " THEN " not in text and text != parts[2]:
        text = text.replace(" then ", " THEN ", 1)
    words = parts[1].replace("\u2212", "-").lower().split()
    return RuleLine(line.number, text, tuple(word for word in words if word != FIXED), FIXED in words)


def _spans(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    texts = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]
    return f"line{'s' * (len(numbers) > 1)} {', '.join(texts)}"
