"""The columns that are not there to predict from."""

from collections.abc import Sequence
from dataclasses import dataclass

from roughcut._core.errors import RoughcutError, check_choice, listing, note
from roughcut.formats.options import find_column, matching_name
from roughcut.formats.parts.named import Named
from roughcut.rules.model.model import Model
from roughcut.table.weights import WeightColumn


def as_names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


@dataclass(frozen=True)
class Roles:
    """Columns by name. The `time` and the column to report `by` may also be predicted from, and the others may not.

    `loss` says that the target is a number or a count.
    """

    target: str | None = None
    group: Sequence[str] = ()
    weight: str | None = None
    weight_kind: str | None = None
    time: str | None = None
    ignore: Sequence[str] = ()
    event: str | None = None
    exposure: str | None = None
    loss: str | None = None
    by: str | None = None

    @property
    def describing_rows(self) -> list[str]:
        """The target with any event or exposure, the weight and the groups."""
        return [name for name in (self.target, self.event, self.exposure, self.weight, *self.group) if name is not None]

    def found_in(self, source: str, names: Sequence[str], declared_target: str | None) -> "Roles":
        """The roles in the table's own spelling, each for a different column."""
        target = self.target or declared_target
        if target is None:
            raise RoughcutError(
                f"{source} does not say which column to predict. Name it with --target (in Python, target=). The "
                f"columns are {listing(names, 12)}."
            )
        if self.weight_kind is not None:
            check_choice("--weight-kind", self.weight_kind, ("counts", "survey"))
            if not self.weight:
                raise RoughcutError("--weight-kind says what the column of --weight means. Name that column too.")
        found = Roles(
            target=find_column(target, names),
            group=list(dict.fromkeys(find_column(name, names) for name in self.group)),
            weight=find_column(self.weight, names) if self.weight else None,
            weight_kind=self.weight_kind,
            time=find_column(self.time, names) if self.time else None,
            ignore=[find_column(name, names) for name in self.ignore],
            event=find_column(self.event, names) if self.event else None,
            exposure=find_column(self.exposure, names) if self.exposure else None,
            loss=self.loss,
            by=find_column(self.by, names) if self.by else None,
        )
        if len(set(found.describing_rows)) < len(found.describing_rows):
            raise RoughcutError(
                "A column can be only one of the target, the event, the exposure, the weight and a group."
            )
        if found.target in found.ignore:
            raise RoughcutError(f"Column {found.target!r} is the target, so it cannot be ignored.")
        return found

    def named(self) -> Named:
        """For the passes over a long table. The roles must have been found in it."""
        columns = {name: getattr(self, name) for name in ("event", "exposure", "weight", "time", "by")}
        return Named(target=str(self.target), groups=tuple(self.group), **columns)

    def predictors(self, names: Sequence[str]) -> list[str]:
        """Those of the names that are left to predict from."""
        left_out = {*self.ignore, *self.describing_rows}
        return [name for name in names if name not in left_out]


def weights_as_in_fit(model: Model, source: str, names: Sequence[str]) -> WeightColumn | None:
    """The column that weighed the model's training rows, if this table has it too. A note says which it is."""
    if (column := model.weighted_by) is None:
        return None
    if not matching_name(column.name, names):
        note(f"The model was fitted with weights, but {source} has no column {column.name!r}, so each row counts once.")
        return None
    note(f"The rows of {source} are weighted by {column.name!r}, as they were in fit.")
    return column


def groups_as_in_fit(model: Model, source: str, names: Sequence[str]) -> list[str]:
    """The columns that kept the model's training rows together, as far as this table has them. A note says so."""
    if present := present_groups(model.grouped_by, source, names):
        note(f"Rows of {source} that share a value in column {listing(present)} stay together, as they did in fit.")
    return present


def present_groups(groups: Sequence[str], source: str, names: Sequence[str]) -> list[str]:
    if absent := [name for name in groups if not matching_name(name, names)]:
        note(
            f"{source} has no column {listing(absent)}, which kept rows together in fit. If its rows come in such "
            "groups too, the intervals are too narrow."
        )
    return [name for name in groups if name not in absent]
