"""The part of the Python export that reads a row: a table of the columns, and the source that applies it."""

from collections.abc import Sequence
from typing import Any

from roughcut.table import label_text
from roughcut.table.marks import MISSING_AMONG_VALUES, PADDING
from roughcut.table.schema import ColumnSchema, Schema
from roughcut.table.spelling import TRUTHS

_READ = '''
def _read(row, columns=COLUMNS):
    """The values as the rules take them: a missing number is NaN, and any other missing value None."""
    values = {}
    for name, column in columns.items():
        cell = row[name]
        try:
            value = None if _is_missing(cell, column) else READERS[column["kind"]](cell, column)
        except (ValueError, TypeError, KeyError) as error:
            raise ValueError(f"Column {name!r} holds {cell!r}, which cannot be read: {error}") from None
        if value is None or value in column.get("marked values", ()):
            value = column.get("typical")
        elif value in column.get("unlearned codes", ()):
            value = column["unlearned codes"][value]
        values[name] = math.nan if value is None and column["kind"] == "number" else value
    return values


def _is_missing(cell, column):
    if not isinstance(cell, str):
        return cell is None or type(cell).__name__ in ("NAType", "NaTType", "Missing") or cell != cell
    text = cell.strip(PADDING)
    if cell in column.get("padded", ()):
        return False
    return text in column["marks"] or (column["kind"] not in ("category", "ordered") and text.lower() in MISSING)


def _text(cell):
    return repr(float(cell) + 0.0).removesuffix(".0") if isinstance(cell, float) else str(cell)
'''

_NUMBER = """
def _number(cell, column):
    unit, mark = column.get("unit", ""), column.get("decimal")
    if isinstance(cell, str):
        text = cell.strip(PADDING + unit).replace("\\N{MINUS SIGN}", "-").replace("-" + unit, "-")
        if column.get("ledger signs") and (text[:1] + text[-1:] == "()" or text.endswith("-")):
            text = "-" + (text[:-1] if text.endswith("-") else text[1:-1]).strip(PADDING + unit)
            if not text[-1].isdigit():
                raise ValueError("a sign needs a number that ends in a digit")
        whole, _, fraction = text.partition(mark or ".")
        for separator in ("." if mark == "," else "," if mark else " ") + " '\\u2019\\xa0\\u202f":
            whole = whole.replace(separator, " ")
        first, *groups = whole.lstrip("+-").split(" ")
        if groups and 0 < len(first) <= 3 and first[0] != "0" and {len(group) for group in groups} == {3}:
            text = whole.replace(" ", "") + "." + fraction
        elif mark == "," and "." in text:
            raise ValueError("this column has a decimal comma")
        value = float((text.replace(",", ".") if mark == "," else text).replace("_", "?"))
    else:
        value = cell.total_seconds() if hasattr(cell, "days") else float(cell)
        if "misreading" in column and _looks_misread(abs(value), **column["misreading"]):
            raise ValueError("a point in this column parted thousands, so give it as text")
    if unit == "%" and "%" not in str(cell) and 0 < abs(value) <= 1 and value not in column.get("marked values", ()):
        raise ValueError("it may be a share or a percentage, so write it with its % sign")
    return value


def _looks_misread(size, places, below):
    return 1 <= size < 1000 and (size < below or round(size, 3) == size != round(size, places))
"""

_DATE = """
def _date(cell, column):
    text, pattern = _text(cell).strip(PADDING), column.get("date")
    day, clock = text, "0:00"
    if ":" in text:
        start = max(text.rfind(separator, 0, text.index(":")) for separator in " T")
        day, clock = text[:start], text[start + 1 :]
    if pattern is None or day[4:5] == "-" and day[:4].isdigit():
        pattern = "%Y-%m-%d"
    elif sum(map(str.isalpha, day)) > 3:
        pattern = pattern.replace("%b", "%B")
    midnight = datetime.strptime(day, pattern)
    hour, _, rest = clock.upper().partition(":")
    if rest.endswith(("AM", "PM")):
        hour, rest = int(hour) % 12 + 12 * rest.endswith("PM"), rest[:-2]
    moment = datetime.fromisoformat(f"{midnight.date()} {int(hour):02}:{rest.replace('UTC', 'Z').replace(' ', '')}")
    return moment.replace(tzinfo=None) - moment.utcoffset() if moment.tzinfo else moment
"""

_BOOLEAN = f"""
def _boolean(cell, column):
    return str({TRUTHS!r}[_text(cell).strip(PADDING).lower()])
"""

_CATEGORY = """
def _category(cell, column):
    if column.get("needs text") and not isinstance(cell, str):
        raise ValueError("it may be one of several categories, so give it as text")
    text = _text(cell).strip(PADDING)
    if cell in column.get("padded", ()):
        return cell
    if text in column["marks"]:
        return None
    return column["spellings"].get(text) or column.get("phrases", {}).get(text.lower(), text)
"""

_ORDERED = """
def _ordered(cell, column):
    level = _category(cell, column)
    if level not in (None, *column["spellings"].values()):
        raise ValueError("it is not one of the ordered levels")
    return level
"""

_SOURCES = {
    "number": [_NUMBER],
    "date": [_DATE],
    "boolean": [_BOOLEAN],
    "category": [_CATEGORY],
    "ordered": [_CATEGORY, _ORDERED],
}


def constants(schema: Schema) -> str:
    return (
        f"PADDING = {PADDING!r}\nMISSING = {MISSING_AMONG_VALUES!r}\n"
        f"# How each column is read. A missing value counts as the typical one, if the column has that.\n"
        f"COLUMNS = {table_of(schema.used)}\n"
    )


def table_of(columns: Sequence[ColumnSchema]) -> str:
    """As `_read` takes it."""
    return "{\n" + "".join(f"    {own.name!r}: {_source_of(_entry(own))},\n" for own in columns) + "}"


def functions(schema: Schema) -> str:
    kinds = dict.fromkeys(own.kind for own in schema.used)
    readers = dict.fromkeys(source for kind in kinds for source in _SOURCES[kind])
    table = ", ".join(f"{kind!r}: _{kind}" for kind in kinds)
    return "\n".join([_READ, *readers, f"\nREADERS = {{{table}}}\n"])


def _entry(own: ColumnSchema) -> dict[str, Any]:
    wordy, form = own.kind in ("category", "ordered"), own.form
    entry: dict[str, Any] = {"kind": own.kind, "marks": own.gap_texts if wordy else own.own_marks}
    if own.fills_gaps and own.typical is not None:
        typical = own.attribute.value_at(float(own.typical)) if own.attribute.on_scale else own.typical
        entry["typical"] = typical if own.kind in ("number", "date") else label_text(typical)
    if wordy:
        entry["spellings"] = own.spellings
    optional = {
        "marked values": [own.attribute.value_at(point) for point in own.marked_points],
        "unlearned codes": dict.fromkeys(own.unlearned_codes, own.typical),
        "decimal": form.decimal,
        "misreading": form.misreading and vars(form.misreading),
        "phrases": own.phrases,
        "unit": form.unit,
        "ledger signs": form.ledger_signs,
        "date": form.date,
        "padded": [text for text in own.labels if text != text.strip(PADDING)],
        "needs text": wordy and own.needs_text,
    }
    return entry | {name: value for name, value in optional.items() if value}


def _source_of(value: Any) -> str:
    """As `repr`, with dates and infinities under the names that the export imports."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_source_of(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_source_of, value)) + "]"
    return (
        repr(value)
        if isinstance(value, str | tuple)
        else repr(value).removeprefix("datetime.").replace("inf", "math.inf")
    )
