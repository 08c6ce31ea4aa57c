"""A last row that holds the sums of its columns is left out, and a real one is not."""

import warnings

import numpy as np
import pytest

import roughcut as rc
from roughcut.formats.options import ReadOptions
from roughcut.formats.reading import open_table
from roughcut.formats.totals import batches_without_total

AMOUNTS = np.random.default_rng(0).lognormal(6.5, 0.6, 300)
SIGNED = np.random.default_rng(1).normal(0, 500, 3000)


def german(amount):
    return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))


def lines_of(amounts, last, written=german):
    return ["Beleg;Stadt;Miete", *(f"B{at};Hull;{written(own)}" for at, own in enumerate(amounts)), last]


def read(tmp_path, lines):
    """The number of rows, which must be the same whole and in batches, and the notes."""
    path = tmp_path / "table.csv"
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    with warnings.catch_warnings(record=True, action="always") as notes:
        n_rows = len(rc.read_table(path))
        with open_table(path, ReadOptions()) as file:
            assert sum(map(len, batches_without_total(file.raw))) == n_rows
    return n_rows, " ".join(str(own.message) for own in notes)


@pytest.mark.parametrize("label", ["Summe;", ";", "合計;Hull"])
@pytest.mark.parametrize(
    ("amounts", "written"),
    [(AMOUNTS, german), (AMOUNTS, "${:.0f}".format), (AMOUNTS[:4], german), (SIGNED, german), (np.ones(40), str)],
)
def test_totals_are_known_by_their_sums(tmp_path, label, amounts, written):
    n_rows, notes = read(tmp_path, lines_of(amounts, f"{label};{written(amounts.sum())}", written))
    assert n_rows == len(amounts)
    assert "holds totals: it has the sum of column 'Miete'" in notes


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, 3],
        [0] * 30,
        [0, 1, 0, 0, 0, 1],
        [0, 1, 1, 0, 1, 3],
        [2**power for power in range(30)],
        [1, *(2**power for power in range(30))],
        [1, 0, 1, 999999, 1, 999999],
        [1000, 2000, 4000, 2000, 9000],
        [*range(1, 100), 7000],
    ],
)
def test_a_real_row_stays(tmp_path, values):
    for lines in (["x", *map(str, values)], ["x,copy", *(f"{own},{own}" for own in values)]):
        n_rows, notes = read(tmp_path, lines)
        assert n_rows == len(values)
        assert "sum of" not in notes


def test_a_close_call_is_kept_and_named(tmp_path):
    n_rows, notes = read(tmp_path, ["x", "12", "25", "31", "17", "85"])
    assert n_rows == 5
    assert "has the sum of column 'x'. That may be chance" in notes


def test_totals_of_many_batches_and_of_each_file_of_a_folder(tmp_path):
    amounts = np.tile(AMOUNTS, 200)
    assert read(tmp_path, lines_of(amounts, f"Gesamt;;{german(amounts.sum())}"))[0] == len(amounts)
    (folder := tmp_path / "months").mkdir()
    for at, own in enumerate(np.split(AMOUNTS, 3)):
        lines = lines_of(own, f"Summe;;{german(own.sum())}")
        (folder / f"{at}.csv").write_text("\n".join([*lines, ";;", ""]), encoding="utf-8")
    with warnings.catch_warnings(action="ignore"):
        assert rc.read_table(folder)["Miete"].to_numpy() == pytest.approx(AMOUNTS, abs=0.006)
        with open_table(folder, ReadOptions(keep_empty_rows=True)) as file:
            assert sum(map(len, batches_without_total(file.raw))) == len(AMOUNTS)
