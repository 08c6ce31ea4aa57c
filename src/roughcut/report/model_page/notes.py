"""The notes of a fit, parted into those that a reader must see and those that can be folded away."""

import re
from dataclasses import dataclass

from roughcut.report.model_page.subject import Subject
from roughcut.report.model_page.texts import without_cells
from roughcut.table.measured import Measured

# How a file was read, where no row, column or value was lost. Any other note may bear on trust, and stays in view.
_ROUTINE = re.compile(
    r"""Read\ .*\ as\ Windows-1252
    | Skipped\ .*\ above\ the\ table
    | Read\ column\ .*\ as\ (numbers,\ without|codes,)
    | In\ column\ .*\ spellings?\ (was|were)\ merged
    | Turned\ the\ times\ .*\ into\ UTC""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Notes:
    in_view: list[str]
    routine: list[str]


def notes_of(subject: Subject) -> Notes:
    model = subject.model
    harmless: list[object] = [model.target.name, *(own.name for own in model.attributes)]
    harmless += [] if isinstance(model.target, Measured) else model.classes
    harmless += [value for rule in model for own in rule.conditions for value in own.values or ()]
    shown = dict.fromkeys(without_cells(note, harmless) for note in subject.notes)
    routine = [note for note in shown if _ROUTINE.match(note)]
    return Notes([note for note in shown if note not in routine], routine)
