import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import patients, quietly, reference
from hypothesis import given
from hypothesis import strategies as st

import roughcut as rc

pytestmark = quietly

REAL_FILES = {
    "arff/labor.arff": (57, 17, "class", 326),
    "arff/airline.arff": (144, 2, None, 0),
    "arff/sparseDataSet-test.arff": (61, 505, "tree", 0),
    "arff/issue69.arff": (4, 4, "y", 0),
    "lers/m-global.txt": (33, 9, "NH850-300", 0),
    "lers/bank-35.txt": (66, 6, "d", 113),
    "lers/echo-35.txt": (74, 8, "Alive", 182),
    "lers/image-35.txt": (210, 20, "CLASS", 1394),
    "rses/therapy.tab": (4, 5, "disease", 2),
    "rses/Fin.tab": (200, 17, "author", 0),
    "rses/Fts.tab": (90, 17, "author", 0),
    "rses/Mts.tab": (60, 19, "author", 0),
    "isf/windsor.isf": (546, 11, "sale_price", 0),
    "isf/windsor-mv.isf": (546, 11, "sale_price", 205),
    "isf/FTst.isf": (90, 26, "author", 0),
    "c45/golf.names": (14, 5, "class", 0),
    "c45/golf.data": (14, 5, "class", 0),
    "c45/labor-neg.data": (40, 17, "class", 232),
    "c45/labor-neg.test": (17, 17, "class", 94),
    "keel/iris.dat": (150, 5, "class", 0),
    "keel/cleveland.dat": (303, 14, "num", 6),
    "keel/weather.dat": (14, 5, "play", 0),
    "keel/tae.dat": (151, 6, "Class", 0),
}
SAMPLES = {
    "t.arff": (
        "% c\n@relation r\n@attribute 'a b' real\n@attribute w {x,'y z'}\n@attribute d date 'dd.MM.yyyy'\n"
        "@attribute c {p,q}\n@data\n1.5,x,01.02.2020,p % c\n{1 'y z',2 ?,3 q}\n"
    ),
    "t.txt": "! c\n< a a x d >\n[ a w skip c ]\n1.5 x i p ! c\n0\ny i q\n",
    "t.tab": 'TABLE "t"\nATTRIBUTES 3\na numeric 1\nw symbolic\nc symbolic\nOBJECTS 2\n1.5 x p\n0,"y z",q\n',
    "t.isf": (
        "**ATTRIBUTES\n+ a: (continuous)\n- w: (nominal)\n+ c: [p, q]\ndecision: c\n**PREFERENCES\nc: gain\n"
        "**EXAMPLES\n1.5 x p\n0,\ty,\tq\n**END\n"
    ),
    "t.data": "1.5, x, p.\n0, y\\, z, q | c\n",
}


def write(folder, name, text):
    (folder / "t.names").write_text("| c\np, q.\na: continuous.\nw: x,\n y\\, z.\n")
    (folder / name).write_text(text)
    return folder / name


def values(frame):
    def plain(cell):
        return (
            None
            if cell is rc.Missing.LOST or pd.isna(cell)
            else str(
                float(cell) + 0.0 if isinstance(cell, int | float) and not isinstance(cell, bool) else cell
            ).removesuffix(".0")
        )

    return {name: list(map(plain, column)) for name, column in frame.items()}


@pytest.mark.parametrize(("name", "expected"), REAL_FILES.items())
def test_real_files_read_and_convert(name, expected, tmp_path):
    frame = rc.read_table(reference("data", "formats", name))
    n_missing = sum(isinstance(cell, rc.Missing) or pd.isna(cell) for cell in frame.to_numpy().ravel())
    assert (*frame.shape, frame.attrs.get("target"), n_missing) == expected
    other = tmp_path / ("t.lers" if name.startswith("lers") else "t.arff")
    rc.write_table(frame, other)
    assert values(rc.read_table(other)) == values(frame)


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name, tmp_path):
    frame = rc.read_table(write(tmp_path, name, SAMPLES[name]))
    assert (frame.iloc[:, 0].tolist(), frame[frame.attrs["target"]].tolist()) == ([1.5, 0], ["p", "q"])


@given(
    st.sampled_from(list(SAMPLES)),
    st.integers(0, 200),
    st.integers(0, 4),
    st.text("{}[]<>,:'\"\\%!|?*@. \n01a", max_size=3),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, name, at, n_removed, inserted):
    text, at = SAMPLES[name], at % len(SAMPLES[name])
    try:
        outcome = len(
            rc.read_table(write(tmp_path_factory.mktemp("t"), name, text[:at] + inserted + text[at + n_removed :]))
        )
    except rc.RoughcutError as error:
        outcome = len(str(error))
    assert outcome > 0


def test_arff_quoting_and_dates(tmp_path):
    header = "@relation r\n@attribute s string\n@attribute d date\n@data\n"
    frame = rc.read_table(write(tmp_path, "t.arff", header + "'a, b',2020-01-02T03:04:05\n'it\\'s 5%',?\n'?',?\n?,?\n"))
    assert values(frame) == {"s": ["a, b", "it's 5%", "?", None], "d": ["2020-01-02 03:04:05", None, None, None]}
    with pytest.raises(rc.RoughcutError, match=r"line 9: column 'c' holds 'r'"):
        rc.read_table(write(tmp_path, "t.arff", SAMPLES["t.arff"].replace("3 q", "3 r")))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "arff", "lers"])
@given(
    st.lists(
        st.tuples(
            st.one_of(st.none(), st.floats(allow_nan=False), st.sampled_from(list(rc.Missing))),
            st.one_of(
                st.none(),
                st.text("ab?*-,;'\"\\%{}=!é \t\n", min_size=1, max_size=4).filter(lambda own: own == own.strip()),
            ),
        ),
        min_size=1,
        max_size=4,
    )
)
def test_a_table_is_written_without_loss_or_not_at_all(tmp_path_factory, suffix, rows):
    frame, path = (
        pd.DataFrame(rows, columns=["n", "t"], dtype=object).assign(c="x"),
        tmp_path_factory.mktemp("t") / f"t.{suffix}",
    )
    try:
        rc.write_table(frame, path)
    except rc.RoughcutError:
        assert not list(path.parent.iterdir())
        return
    back = rc.read_table(
        path, missing_kinds=True, **({"types": {"n": "number", "t": "text"}} if suffix == "csv" else {})
    )
    assert values(back) == values(frame)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "arff"])
def test_every_kind_of_column_is_kept(tmp_path, suffix):
    X, y = patients(60)
    rc.write_table(X.assign(outcome=y), tmp_path / f"t.{suffix}", target="outcome")
    back = rc.read_table(tmp_path / f"t.{suffix}", types={"smoker": "boolean"})
    assert values(back) == values(X.assign(outcome=y))
    assert back.attrs.get("target") == (None if suffix == "csv" else "outcome")
    assert suffix != "parquet" or back.stage.cat.ordered


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["only a remark"])
    sheet = book.create_sheet("Data")
    for row in [
        ["Title"],
        [],
        ["n", "code", "when", "ok"],
        [1.5, "007", datetime.date(2020, 1, 2), True],
        [],
        ["n/a", "12", None, False],
    ]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    expected = pd.DataFrame(
        {
            "n": [1.5, np.nan],
            "code": ["007", "12"],
            "when": pd.to_datetime(["2020-01-02", None]).as_unit("us"),
            "ok": [True, False],
        }
    )
    for name in ("data", 2):
        pd.testing.assert_frame_equal(rc.read_table(tmp_path / "t.xlsx", sheet=name), expected)
    with pytest.raises(rc.RoughcutError, match="no sheet 'Dat'"):
        rc.read_table(tmp_path / "t.xlsx", sheet="Dat")
    sheet["XFD1048576"] = "stray"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(rc.RoughcutError, match="reaches to XFD1048576"):
        rc.read_table(tmp_path / "t.xlsx")
