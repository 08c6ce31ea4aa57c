"""A fitted converter as JSON, so that a packed file can be unpacked later."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
import pandas as pd

from roughcut._core.errors import RoughcutError
from roughcut.learners.packing.coding import Coding
from roughcut.learners.packing.converter import BooleanConverter
from roughcut.learners.packing.layout import Layout
from roughcut.learners.packing.original import Original
from roughcut.table import Attribute, Kind, Label, Missing


class _Column(msgspec.Struct, omit_defaults=True):
    """`top` is None for a column that is not packed. Points on a scale are texts, as JSON has no infinity."""

    name: str
    kind: Kind
    levels: tuple[Label, ...] = ()
    top: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] | None = None
    values: tuple[Label, ...] | None = None
    missing: tuple[Missing, ...] = ()
    lost_stated: bool = False


class _Key(msgspec.Struct):
    packing_format: Literal[1]
    target: str
    columns: list[_Column]
    groups: list[list[int]]


def key_of(converter: BooleanConverter, target: str) -> bytes:
    layout = converter.layout_
    columns = [_column(original, layout.codings.get(at)) for at, original in enumerate(layout.originals)]
    return msgspec.json.format(msgspec.json.encode(_Key(1, target, columns, layout.groups)), indent=1)


def converter_from(path: Path) -> tuple[BooleanConverter, str]:
    """A converter that can `inverse_transform`, and the target's name."""
    if not path.is_file():
        raise RoughcutError(f"There is no key {path}, which --pack wrote beside the packed file. Name it with --key.")
    try:
        key = msgspec.json.decode(path.read_bytes(), type=_Key)
        layout = _layout(key)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise RoughcutError(f"{path} is damaged or is not the key of a packed file: {error}.") from None
    converter = BooleanConverter()
    converter.attributes_ = tuple(original.attribute for original in layout.originals)
    converter.layout_ = layout
    return converter, key.target


def _column(original: Original, coding: Coding | None) -> _Column:
    attribute = original.attribute
    column = _Column(attribute.name, attribute.kind, attribute.levels, lost_stated=original.lost_stated)
    if coding is not None:
        column.top, column.missing = coding.top, coding.kinds
        column.values = tuple(map(repr, coding.values)) if coding.values and attribute.on_scale else coding.values
    return column


def _layout(key: _Key) -> Layout:
    originals, codings = [], {}
    for at, column in enumerate(key.columns):
        attribute, values = Attribute(column.name, column.kind, column.levels), column.values
        originals.append(Original(attribute, column.lost_stated))
        if values is not None and len(values) != column.top:
            raise ValueError("a column's values do not match its codes")
        if values and attribute.on_scale:
            values = tuple(map(_point, values))
        if column.top is not None:
            codings[at] = Coding(column.name, column.top, values, column.missing)
    if sorted(at for group in key.groups for at in group) != list(codings):
        raise ValueError("its groups do not match its columns")
    return Layout(originals, codings, key.groups, labels=pd.Index([column.name for column in key.columns]))


def _point(text: Label) -> float:
    return int(text) if str(text).lstrip("-").isdigit() else float(text)
