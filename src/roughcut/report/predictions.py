"""The CSV of `roughcut predict`: the input's cells, then what the model says."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from roughcut._core.errors import note
from roughcut._core.progress import Progress
from roughcut.formats.csv_output import csv_header, csv_lines
from roughcut.formats.reading import TableFile
from roughcut.report.model_input import expect_attributes
from roughcut.rules import RuleSet
from roughcut.rules.explanation import explain_in_words
from roughcut.rules.scoring import Scorer
from roughcut.table import label_text


def prediction_csv(model: RuleSet, file: TableFile, explain: bool, terminal: bool) -> Iterator[bytes]:
    """The output piece by piece, so that memory does not grow with the file."""
    names = expect_attributes(model, file)
    added = ["prediction", *(f"probability_{label_text(label)}" for label in model.classes)]
    added += ["rules", "explanation"] if explain else []
    header = csv_header([*_renamed(file.raw.names, added), *added], terminal=terminal)
    n_rows = 0
    with Progress("predicting") as progress:
        for cells, frame in file.batches(list(names)):
            scorer = Scorer(model, model.read(frame.rename(columns=names)))
            probabilities, steps = scorer.score()
            codes, labels = pd.factorize(model.labels(probabilities, steps))
            columns: list[Any] = [*cells.columns, pa.array(map(label_text, labels), pa.string()).take(codes)]
            columns += [*probabilities.T, *(explain_in_words(scorer, steps) if explain else ())]
            # The header waits for the first rows, so that a file that cannot be read gives no output at all.
            yield header + csv_lines(columns, terminal=terminal)
            header, n_rows = b"", n_rows + len(cells)
            if not terminal:
                progress.update(f"{n_rows:,} rows")
    yield header


def _renamed(names: list[str], added: list[str]) -> list[str]:
    taken, result = {*names, *added}, list(names)
    for at, name in enumerate(names):
        if name in added:
            while result[at] in taken:
                result[at] += "_input"
            note(f"The input's column {name!r} is called {result[at]!r} in the output.")
    return result
