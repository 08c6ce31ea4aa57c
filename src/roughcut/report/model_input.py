"""Reading a new file by the column types that a model was fitted on."""

from roughcut._core.errors import RoughcutError, listing
from roughcut.formats.raw import Declared
from roughcut.formats.reading import TableFile
from roughcut.rules import RuleSet
from roughcut.table import Attribute, Label, label_text


def expect_attributes(model: RuleSet, file: TableFile) -> dict[str, str]:
    """Make the file read its columns as the model's. Returns the model's name for each of the file's that it needs."""
    mentioned: dict[str, set[Label]] = {}
    for rule in model:
        for condition in rule.conditions:
            mentioned.setdefault(condition.name, set()).update(condition.values or ())
    needed = [attribute for attribute in model.attributes if attribute.kind != "ignored"]
    types = {attribute.name: _declared(attribute, mentioned.get(attribute.name, set())) for attribute in needed}
    found = file.expect(types)
    if absent := [name for name in types if name not in found]:
        raise RoughcutError(
            f"{file.raw.source} lacks the column{'s' * (len(absent) > 1)} {listing(absent)}, which the model was "
            f"fitted on. It has: {listing(file.raw.names, 12)}."
        )
    return {spelled: name for name, spelled in found.items()}


def _declared(attribute: Attribute, mentioned: set[Label]) -> Declared:
    if attribute.cased:
        return Declared("text")
    return Declared(
        attribute.kind, tuple(map(label_text, attribute.levels)) or tuple(sorted(map(label_text, mentioned)))
    )
