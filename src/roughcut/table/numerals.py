"""Numbers as people write them: with a decimal point or comma, thousands marks, or one unit throughout."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughcut._core.arrays import Array
from roughcut.table import ledger_signs

OTHER_MARK = {".": ",", ",": "."}
# From here up, a float cannot hold every whole number.
LARGEST_EXACT = 9 * 10**15
OPEN_MARK = "may have a decimal or a thousands mark. Say which with --decimal , or --decimal ."
OPEN_PERCENTAGE = "may be a share or a percentage, in a column of percentages. Write it with its % sign."

_UNITS = "%$€£¥"
_UNIT = r"^[-(]?[$€£¥]\s?|\s?[%$€£¥][-)]?$"
_SHARE_WITH_UNIT = 0.7
_SAMPLE = 1000


def _pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{OTHER_MARK[mark]} '\x{{2019}}]\d{{3}})+([{mark}]\d*)?"
    ungrouped = rf"(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"
    return rf"^[+-]?({grouped}|{ungrouped}|(?i:inf|infinity))$"


_PATTERNS = {mark: _pattern(mark) for mark in ".,"}


@dataclass(frozen=True, eq=False)
class Numerals:
    """Texts as numbers, under the decimal `mark` that suits most of them.

    `fits` says which are numbers under it, and `open` which of those would be other numbers under the other mark,
    if nothing among the texts rules that one out. `stored` are numbers that a sheet holds as such, else NaN.
    With `has_ledger_signs`, some are negative as in (12.50) or 12.50-.
    """

    written: pa.Array
    bare: pa.Array
    stored: Array
    mark: str
    fits: Array
    open: Array
    has_ledger_signs: bool

    @classmethod
    def of(
        cls, texts: pa.Array, stored: Array, unit: str, stated: str | None, usual: str, trusts_signs: bool = False
    ) -> Self:
        """A `stated` mark is the only one tried, and the `usual` one wins a tie.

        With `trusts_signs`, the signs of a ledger count even where the texts leave a doubt about them.
        """
        bare, is_stored = _ascii(texts), ~np.isnan(stored)
        if unit:
            bare = pc.utf8_trim(pc.replace_substring(bare, "-" + unit, "-"), unit + " ")
        is_signed = bool(pc.any(ledger_signs.are_signed(bare, unit)).as_py())
        is_ledger = is_signed and (trusts_signs or ledger_signs.leave_no_doubt(bare, unit))
        if is_ledger:
            bare = ledger_signs.with_leading_minus(bare, unit)
        fits = {mark: are_numerals(bare, mark) | is_stored for mark in stated or ".,"}
        mark = max(fits, key=lambda mark: (fits[mark].sum(), mark == usual))
        undecided = not stated and all(own.all() for own in fits.values())
        has_mark = np.asarray(pc.match_substring_regex(bare, "[.,]"))
        return cls(texts, bare, stored, mark, fits[mark], has_mark & ~is_stored & undecided, is_ledger)

    def values(self) -> Array:
        """All must fit."""
        is_stored = ~np.isnan(self.stored)
        return np.where(is_stored, self.stored, parse(pc.if_else(is_stored, "0", self.bare), self.mark))

    def holding(self, text: str) -> Array:
        return np.asarray(pc.match_substring(self.written, text)) & np.isnan(self.stored)

    def thousands(self) -> str:
        """The character that parts thousands here, if any does."""
        found = pc.extract_regex(self.written.filter(np.isnan(self.stored)), rf"\d(?P<mark>[^\d{self.mark}eE])\d{{3}}")
        marks = found.drop_null().field("mark")
        return marks[0].as_py() if len(marks) else ""


@dataclass(frozen=True)
class Misreading:
    """Most programs read 8.500 as eight and a half. This tells such numbers from those that the column really holds.

    A number from 1 to 999.999 was misread if it has more decimal `places` than the column had, or is `below` its range.
    """

    places: int
    below: float

    @classmethod
    def of(cls, values: Array) -> Self:
        """From a column's true values. The bound is a power of ten, so that it is nobody's own value."""
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        places = next((own for own in range(3) if (sizes.round(own) == sizes).all()), 3)
        under_true = np.floor(np.log10(sizes.min(initial=1000)))
        over_misread = np.floor(np.log10(sizes.max(initial=1) / 1000)) + 1
        return cls(places, float(10 ** min(under_true, over_misread)))

    def suspects(self, values: Array) -> Array:
        sizes = np.abs(values)
        too_fine = (sizes.round(3) == sizes) & (sizes.round(self.places) != sizes)
        return np.asarray((sizes >= 1) & (sizes < 1000) & (too_fine | (sizes < self.below)))


def are_numerals(texts: pa.Array, mark: str) -> Array:
    return np.asarray(pc.match_substring_regex(texts, _PATTERNS[mark]))


def parse(texts: pa.Array, mark: str) -> Array:
    """The values of texts that are all numerals with this decimal mark."""
    digits = pc.replace_substring_regex(texts, rf"[{OTHER_MARK[mark]} '\x{{2019}}]", "")
    return np.asarray(pc.cast(pc.replace_substring(digits, ",", "."), pa.float64()))


def values_or_nan(texts: pa.Array, mark: str) -> Array:
    """The values of any texts under this decimal mark, whatever their units. What is no number gives NaN."""
    bare = pc.replace_substring_regex(_ascii(texts.fill_null("")), r"^\s+|\s*[%$€£¥]\s*|\s+$", "")
    bare = ledger_signs.with_leading_minus(bare, "")
    fits, values = are_numerals(bare, mark), np.full(len(texts), np.nan)
    values[fits] = parse(bare.filter(fits), mark)
    return values


def shown_mark(cells: pa.ChunkedArray) -> str | None:
    """The decimal mark that the first cells of a column leave no doubt about."""
    sample = pc.utf8_trim(cells[:_SAMPLE].combine_chunks(), " \t" + _UNITS).drop_null()
    if ledger_signs.leave_no_doubt(pc.unique(sample), _UNITS):
        sample = ledger_signs.with_leading_minus(sample, _UNITS)
    fits = {mark: are_numerals(sample, mark) for mark in ".,"}
    for mark, other in OTHER_MARK.items():
        if fits[mark].sum() > max(fits[other].sum(), len(sample) / 2) and not (fits[other] > fits[mark]).any():
            return mark
    return None


def shared_unit(texts: pa.Array) -> str:
    """A currency or per cent sign that nearly all the texts have."""
    sample = _ascii(texts[:100])
    with_unit = sample.filter(pc.match_substring_regex(sample, _UNIT))
    if len(with_unit) < _SHARE_WITH_UNIT * len(sample) or not len(sample):
        return ""
    first = with_unit[0].as_py().strip("-()")
    return first[0] if first[0] in "$€£¥" else first[-1]


def could_be_shares(values: Array) -> Array:
    """Among percentages, a bare 0.45 may mean 45%, as spreadsheets store it so."""
    return (np.abs(values) > 0) & (np.abs(values) <= 1)


def are_codes(texts: pa.Array) -> bool:
    """Whether numbers would lose something as floats: the zeros of 007 or 038.9, a dialling plus, or digits."""
    risky = pc.any(pc.match_substring_regex(texts, r"^(0\d[\d.]*|\+\d{7,}|[+-]?\d{17,}|[+-]?9\d{15})$")).as_py()
    return bool(risky and pc.all(pc.match_substring_regex(texts, r"^([+-]?\d+|\d{3,}\.\d{1,2})$")).as_py())


def are_rounded(numerals: Numerals, values: Array) -> bool:
    """Whether some text has more digits, or a larger exponent, than its float holds."""
    risky = pc.match_substring_regex(numerals.bare, r"^.{16}|[eE][+-]?\d{3}")
    risky = np.asarray(risky) & np.isnan(numerals.stored)
    for text, value in zip(numerals.bare.filter(risky).to_pylist(), values[risky].tolist(), strict=True):
        written = Decimal(
            "".join(char for char in text if char.isalnum() or char in f"+-{numerals.mark}").replace(",", ".")
        )
        n_digits = len(written.normalize().as_tuple().digits)
        if written not in (Decimal(repr(value)), Decimal(f"{value:.{n_digits - 1}e}")):
            return True
    return False


def narrowed(values: Array) -> Array:
    """Whole numbers as integers, so that a target of 0 and 1 keeps those labels."""
    for part in (values[:64], values):
        if not (np.all(part == np.floor(part)) and np.abs(part).max(initial=0) < 2**53):
            return values
    return values.astype(np.int64)


def _ascii(texts: pa.Array) -> pa.Array:
    """Full-width digits, no-break spaces and typographic minus signs as their ASCII forms."""
    if pc.all(pc.string_is_ascii(texts)).as_py() is not False:
        return texts
    return pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "\N{MINUS SIGN}", "-")


def plain_floats(cells: pa.ChunkedArray, marks: list[str]) -> Array | None:
    """The cells' values, with NaN for these marks, if they need nothing but a parser of floats."""
    blank = pc.is_in(cells, pa.array(marks, cells.type))
    try:
        return pc.cast(pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
