"""The one grammar of a rule's text, in both directions. It deals in texts alone, and evaluates nothing.

    rule       = "IF" premise "THEN" conclusion | "OTHERWISE" conclusion
    premise    = "always" | test {"AND" test} | "at least" K "of these" N "hold:" test {";" test}
    test       = comparison | "(" comparison "or missing)" | name "is missing" | name "is not missing"
    comparison = name operator value | value "<" name "<=" value | name ["not"] "in {" value {"," value} "}"
                 | name "is not a code"
    conclusion = (outcome ["is more likely" | "is less likely"] | direction) [growth]
    direction  = "a higher class" | "a lower class" | subject ("is higher" | "is lower")
    outcome    = [name "="] value
    growth     = ", for each" number "of" name "above" number ", up to" number

A category in a test stands in double quotes. So does any other name or value that could be taken for part of the rule.
A remark in brackets may follow a rule.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from roughcut._core.errors import RoughcutError
from roughcut._core.text import printable
from roughcut.table import Label, label_text
from roughcut.table.measured import Measured
from roughcut.table.target import Target

IS_MISSING, IS_NOT_MISSING = "is missing", "is not missing"
IS_NOT_A_CODE = "is not a code"
MORE_LIKELY, LESS_LIKELY = " is more likely", " is less likely"
HIGHER, LOWER = "a higher class", "a lower class"
IS_HIGHER, IS_LOWER = " is higher", " is lower"
OTHERWISE = "OTHERWISE"
UNNAMED_TARGET = "y"

_NUMBER = r"(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)"
_SIGNS = {"<", "<=", ">", ">=", "="}
_KEYWORDS = {"AND", "THEN", "missing", *_SIGNS}


@dataclass(frozen=True)
class Test:
    """One condition. `lower` is the value and the sign before the name, as in `40 < age <= 60`."""

    name: str
    operator: str
    values: tuple[str, ...] = ()
    lower: tuple[str, str] | None = None
    or_missing: bool = False
    of_categories: bool = False

    def __str__(self) -> str:
        text_of = _quoted if self.of_categories else value_text
        values = ", ".join(map(text_of, self.values))
        operand = f"{{{values}}}" if self.operator.endswith("in") else values
        lower = f"{text_of(self.lower[0])} {self.lower[1]} " if self.lower else ""
        text = f"{lower}{name_text(self.name)} {self.operator} {operand}".rstrip()
        return f"({text} or missing)" if self.or_missing else text


@dataclass(frozen=True)
class Growth:
    """How a slope's effect grows with a number."""

    name: str
    per: str
    low: str
    high: str

    def __str__(self) -> str:
        return f", for each {self.per} of {name_text(self.name)} above {self.low}, up to {self.high}"


@dataclass(frozen=True)
class Sentence:
    """A rule that has been read. `outcome` is the text of its class, if it names one.

    `against` says that it makes that class less likely. On any scale, it may instead move a row `up` or down.
    """

    tests: tuple[Test, ...]
    at_least: int | None = None
    outcome: str | None = None
    against: bool = False
    up: bool | None = None
    growth: Growth | None = None


def name_text(name: str) -> str:
    misleading = name.startswith(("(", "at least ")) or name.endswith(" not") or set(name) & set("{};")
    return _quoted(name) if misleading or _needs_quotes(name) else name


def value_text(label: Label) -> str:
    """A category, class or number as it prints."""
    text = label_text(label)
    misleading = text in (HIGHER, LOWER) or not {"not", "likely"}.isdisjoint(text.split()) or set(text) & set(",{};")
    return _quoted(text) if misleading or _needs_quotes(text) else text


def outcome_text(target: str | None, label: Label) -> str:
    """A class for reading. A bare number or a yes says little, so it comes with the target's name."""
    telling = isinstance(label, str) and len(label) > 1 and label.lower() not in {"yes", "no", "true", "false"}
    return value_text(label) if telling else f"{name_text(target or 'class')} = {value_text(label)}"


def subject_text(target: Measured) -> str:
    """What the rules raise or lower."""
    return target.subject.format(name_text(target.name or UNNAMED_TARGET))


def premise_pieces(tests: Sequence[str], needed: int) -> list[str]:
    """The IF part as pieces that join with spaces, and between which a line may break."""
    if needed < len(tests):
        return [f"at least {needed} of these {len(tests)} hold:", *(f"{text};" for text in tests[:-1]), tests[-1]]
    return [*tests[:1], *(f"AND {text}" for text in tests[1:])] or ["always"]


def read_sentence(text: str, columns: Mapping[str, Collection[str]], target: Target) -> Sentence:
    """Read a rule over these `columns`, each with the texts of its categories. IF and THEN may be left out.

    It is read as it would have been printed or, failing that, as people type: `age>60 and sex == male`.
    """
    text = re.sub(r"[ \t\r\n]+", " ", text).strip(" ")
    text = re.sub(f"^{OTHERWISE} ", "IF always THEN ", text)
    readers = (_Reader(text, columns, target, typed) for typed in (False, True))
    for reader in readers:
        if sentence := reader.sentence():
            return sentence
    rest, hint = text[reader.reached :], "Write it like age > 60, sex = male or region in {a, b}."
    if re.search(r"[<>=] ?-?\d+,\d", rest):
        hint = "Write a number without commas, like 1234.5."
    raise RoughcutError(f"Cannot read the condition {rest!r}. {hint}")


def _needs_quotes(text: str) -> bool:
    words = text.split(" ")
    return not (text.isprintable() and all(words)) or text.startswith('"') or not _KEYWORDS.isdisjoint(words)


def _quoted(text: str) -> str:
    """Every run of white space in a rule counts as one space, so a second one is spelled out."""
    escaped = printable(text.replace("\\", "\\\\").replace('"', '""'))
    return '"' + re.sub(r"(?<= ) ", r"\\x20", escaped) + '"'


class _Words:
    """Known names or values, by each way that they may be written."""

    def __init__(self, texts: Collection[str], printer: Callable[[str], str], typed: bool) -> None:
        self._known = {text: text for text in texts if typed}
        self._known |= {form: text for text in texts for form in (_quoted(text), printer(text))}
        self._lengths = sorted(set(map(len, self._known)), reverse=True)

    def at(self, text: str, start: int) -> Iterator[tuple[str, int]]:
        """Each word that the text has here, the longest first, and where it ends."""
        for length in self._lengths:
            if start + length <= len(text) and (word := self._known.get(text[start : start + length])) is not None:
                yield word, start + length


@dataclass(frozen=True)
class _Syntax:
    """The words between names and values."""

    operator: str
    lower_sign: str
    joiner: str
    comma: str
    # What stands for a value or a name that is not known. As printed, only a number or a date does.
    other_value: str
    other_name: str


_PRINTED = _Syntax(
    operator=r" (is (?:missing|not missing|not a code))| (<=|>=|<|>|=|is not) | (not in|in) \{",
    lower_sign=r" (<=|<) ",
    joiner=r" AND |; ",
    comma=r", ",
    other_value=r"(-?\d[\d.e+-]*(?: \d\d:[\d:.]+)?)",
    other_name=r"(?!)",
)
_TYPED = _Syntax(
    operator=r"(?i) (is (?:missing|not missing|not a code))\b"
    r"| ?(<=|>=|<|>|==|=|!=|is not(?= )|is(?= )) ?| (not in|in) ?\{ ?",
    lower_sign=r" ?(<=|<) ?",
    joiner=r"(?i) and |; ?",
    comma=r" ?, ?",
    other_value=r'"([^"]*)"|(.+?)(?=(?i: and | or missing)| THEN | ?[,;}<]|$)',
    other_name=r"([^<>=!]+?)(?= ?[<>=!]| (?:is|in|not) )",
)
_OPERATOR_SPELLINGS = {"==": "=", "is": "=", "!=": "is not"}


@dataclass
class _Reader:
    """Finds names and values by the table's own, so that most need no quotes. It backs up only within one test."""

    text: str
    columns: Mapping[str, Collection[str]]
    target: Target
    typed: bool
    reached: int = 0

    def sentence(self) -> Sentence | None:
        opening = self._match(r"(?:IF )?(?:at least (\d+) of these \d+ hold: |(always)(?= THEN |$))?", 0)
        assert opening is not None
        tests, at = list[Test](), opening.end()
        while not opening[2]:
            self.reached = at
            found = next(((test, end) for test, end in self._tests(at) if self._can_follow_a_test(end)), None)
            if found is None:
                return None
            tests.append(found[0])
            at = found[1]
            if not (joiner := self._match(self._syntax.joiner, at)):
                break
            at = joiner.end()
        sentence = Sentence(tuple(tests), int(opening[1]) if opening[1] else None)
        return sentence if at == len(self.text) else self._with_outcome(sentence, self.text[at + len(" THEN ") :])

    @property
    def _syntax(self) -> _Syntax:
        return _TYPED if self.typed else _PRINTED

    @cached_property
    def _names(self) -> _Words:
        return _Words(self.columns, name_text, self.typed)

    def _match(self, pattern: str, at: int) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, at)

    def _can_follow_a_test(self, at: int) -> bool:
        return bool(self._match(self._syntax.joiner, at) or self._match(r" THEN |$", at))

    def _tests(self, at: int) -> Iterator[tuple[Test, int]]:
        if self.text.startswith("(", at):
            for test, end in self._comparisons(at + 1):
                if closing := self._match(r" or missing\)", end):
                    yield replace(test, or_missing=True), closing.end()
        for test, end in self._comparisons(at):
            closing = self._match(" or missing", end) if self.typed else None
            yield (replace(test, or_missing=True), closing.end()) if closing else (test, end)

    def _comparisons(self, at: int) -> Iterator[tuple[Test, int]]:
        for name, end in self._names.at(self.text, at):
            yield from self._after_name(name, end)
        for sign in re.compile(self._syntax.lower_sign).finditer(self.text, at):
            for name, end in self._names.at(self.text, sign.end()):
                for lower in (value for value, stop in self._values(name, at) if stop == sign.start()):
                    tests = self._after_name(name, end)
                    yield from ((replace(test, lower=(lower, sign[1])), stop) for test, stop in tests)
        if unknown := self._match(self._syntax.other_name, at):
            yield from self._after_name(unknown[1], unknown.end())

    def _after_name(self, name: str, at: int) -> Iterator[tuple[Test, int]]:
        found = self._match(self._syntax.operator, at)
        if found is None:
            return
        by_itself, on_value, on_set = (group and group.lower() for group in found.groups())
        if by_itself:
            yield Test(name, by_itself), found.end()
        elif on_value:
            operator = _OPERATOR_SPELLINGS.get(on_value, on_value)
            yield from ((Test(name, operator, (value,)), end) for value, end in self._values(name, found.end()))
        elif listed := self._set(name, found.end()):
            yield Test(name, on_set, listed[0]), listed[1]

    def _set(self, name: str, at: int) -> tuple[tuple[str, ...], int] | None:
        values = []
        while True:
            followers = (
                (value, self._match(rf"( ?\}})|{self._syntax.comma}", end)) for value, end in self._values(name, at)
            )
            value, follower = next((pair for pair in followers if pair[1]), ("", None))
            if follower is None:
                return None
            values.append(value)
            at = follower.end()
            if follower[1]:
                return tuple(values), at

    def _values(self, name: str, at: int) -> Iterator[tuple[str, int]]:
        if name not in self._categories:
            self._categories[name] = _Words(self.columns.get(name, ()), value_text, self.typed)
        yield from self._categories[name].at(self.text, at)
        if other := self._match(self._syntax.other_value, at):
            yield other[other.lastindex or 0], other.end()

    @cached_property
    def _categories(self) -> dict[str, _Words]:
        return {}

    def _with_outcome(self, sentence: Sentence, conclusion: str) -> Sentence | None:
        known = self._conclusions(sentence)
        for text in sorted(known, key=len, reverse=True):
            if conclusion.startswith(text):
                growth, rest = self._growth(conclusion.removeprefix(text))
                if not rest or (rest.startswith(" (") and rest.endswith(")")):
                    return replace(known[text], growth=growth)
        if self.typed and isinstance(self.target, Measured):
            raise RoughcutError(
                f"Cannot read the conclusion {conclusion!r}. Leave it out, or write {next(iter(known))!r}."
            )
        against = "less likely" in conclusion
        outcome = re.sub(r"^less likely | is (more|less) likely$", "", conclusion).rpartition(" = ")[2].strip('"')
        return replace(sentence, outcome=outcome, against=against) if self.typed else None

    def _conclusions(self, sentence: Sentence) -> dict[str, Sentence]:
        """The sentence that each possible conclusion makes of this one."""
        up, down = replace(sentence, up=True), replace(sentence, up=False)
        if isinstance(self.target, Measured):
            return {subject_text(self.target) + IS_HIGHER: up, subject_text(self.target) + IS_LOWER: down}
        known = {HIGHER: up, LOWER: down}
        for label in self.target.classes.labels:
            named = replace(sentence, outcome=label_text(label))
            for text in (value_text(label), outcome_text(self.target.name, label)):
                known |= {text: named, text + MORE_LIKELY: named, text + LESS_LIKELY: replace(named, against=True)}
        return known

    def _growth(self, text: str) -> tuple[Growth | None, str]:
        """The growth that the text begins with, if any, and the rest of the text."""
        if opening := re.match(rf", for each {_NUMBER} of ", text):
            for name, end in self._names.at(text, opening.end()):
                if ends := re.compile(rf" above {_NUMBER}, up to {_NUMBER}").match(text, end):
                    return Growth(name, opening[1], ends[1], ends[2]), text[ends.end() :]
        return None, text
