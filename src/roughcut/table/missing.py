"""The kinds of missing value, after Grzymala-Busse."""

from enum import Enum

from roughcut._core.errors import check_choice


class Missing(Enum):
    """A missing cell of a known kind, to put in a table in place of a value.

    NaN and None are missing too, of no stated kind.

    Attributes
    ----------
    LOST : Missing
        Written ``?``. There was a value, but it is not known, so it matches none.
    DO_NOT_CARE : Missing
        Written ``*``. It stands for any value of the attribute.
    ATTRIBUTE_CONCEPT : Missing
        Written ``-``. It stands for any value that the attribute has in the row's own class.

    Examples
    --------
    >>> Missing("*") is Missing.DO_NOT_CARE
    True
    """

    LOST = "?"
    DO_NOT_CARE = "*"
    ATTRIBUTE_CONCEPT = "-"

    def __str__(self) -> str:
        return self.value

    @property
    def code(self) -> int:
        """The number that stands for this kind in `Column.marks`, where 0 is any other cell."""
        return list(Missing).index(self) + 1


def missing_kind(name: object) -> Missing:
    """A kind from itself, its symbol, or its name: "lost", "do-not-care" or "attribute-concept"."""
    names = {kind.name.lower().replace("_", "-"): kind for kind in Missing}
    if not isinstance(name, Missing) and name not in [kind.value for kind in Missing]:
        check_choice("missing", name, names)
    return names.get(str(name)) or Missing(name)
