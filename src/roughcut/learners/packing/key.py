"""A fitted converter as JSON, so that a packed file can be unpacked later."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
import pandas as pd

from roughcut._core.errors import RoughcutError
from roughcut.learners.packing.coding import Coding
from roughcut.learners.packing.converter import BooleanConverter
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
    columns = []
    for at, attribute in enumerate(converter.attributes_):
        columns.append(_Column(attribute.name, attribute.kind, attribute.levels, lost_stated=converter.stated_[at]))
        if coding := converter.codings_.get(at):
            values = tuple(map(repr, coding.values)) if coding.values and attribute.on_scale else coding.values
            columns[-1] = msgspec.structs.replace(columns[-1], top=coding.top, values=values, missing=coding.kinds)
    return msgspec.json.format(msgspec.json.encode(_Key(1, target, columns, converter.positions_)), indent=1)


def converter_from(path: Path) -> tuple[BooleanConverter, str]:
    """A converter that can `inverse_transform`, and the target's name."""
    if not path.is_file():
        raise RoughcutError(f"There is no key {path}, which --pack wrote beside the packed file. Name it with --key.")
    converter = BooleanConverter()
    try:
        key = msgspec.json.decode(path.read_bytes(), type=_Key)
        converter.attributes_ = tuple(Attribute(own.name, own.kind, own.levels) for own in key.columns)
        converter.codings_ = {
            at: Coding(
                own.name,
                own.top,
                tuple(map(_point, own.values)) if own.values and attribute.on_scale else own.values,
                own.missing,
            )
            for at, (own, attribute) in enumerate(zip(key.columns, converter.attributes_, strict=True))
            if own.top is not None
        }
        if sorted(at for group in key.groups for at in group) != list(converter.codings_):
            raise ValueError("its groups do not match its columns")
        if any(own.values is not None and len(own.values) != own.top for own in key.columns):
            raise ValueError("a column's values do not match its codes")
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise RoughcutError(f"{path} is damaged or is not the key of a packed file: {error}.") from None
    converter.positions_, converter.stated_ = key.groups, [own.lost_stated for own in key.columns]
    converter.originals_, converter.dtypes_, converter.labels_ = {}, None, pd.Index([own.name for own in key.columns])
    return converter, key.target


def _point(text: Label) -> float:
    return int(text) if str(text).lstrip("-").isdigit() else float(text)
