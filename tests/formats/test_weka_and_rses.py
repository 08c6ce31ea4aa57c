"""ARFF as Weka reads it, and RSES tables as Rseslib does."""

import pandas as pd
import pytest

import roughcut as rc

ARFF = "@relation r\n@attribute a numeric\n@attribute c {p,q}\n@data\n"
RSES = "TABLE t\nATTRIBUTES 2\n a numeric 1\n c symbolic\nOBJECTS {}\n"


@pytest.fixture
def rows_of(tmp_path):
    def read(text):
        path = tmp_path / ("t.tab" if text.startswith("TABLE") else "t.arff")
        path.write_text(text, encoding="utf-8")
        return [[None if pd.isna(cell) else cell for cell in row] for row in rc.read_table(path).to_numpy(object)]

    return read


@pytest.mark.parametrize(
    "text",
    [
        ARFF + "1,p,\n2,q,,\n",
        ARFF + "1 p\n2   q\n",
        ARFF + "1\t'p'\n2 \"q\" % note\n",
        ARFF + ",1,,p\n,,\n, % note\n2 ,\tq\n",
        ARFF + "{0 1,},\n{0,2 1,'q'}\n",
        ARFF.replace("p,q", "p q") + "{0 1}\n2,q\n",
        ARFF.replace("p,q", "'p'\t'q',") + "1,p\n2,q\n",
        ARFF.replace("p,q", "p q, r") + "1,p\n2,q\n",
        ARFF.replace("\n", ",,\n") + "1,p\n2,q\n",
        ARFF.replace(" ", ",").replace("n,r", "n r") + "1,p\n2,q\n",
        ARFF.rstrip() + " 1,p\n2,q\n",
    ],
)
def test_commas_and_white_space_part_values_alike(rows_of, text):
    assert rows_of(text) == [[1, "p"], [2, "q"]]


def test_rows_that_weka_would_not_read_go_by_their_commas(rows_of):
    text = ARFF.replace("p,q", "very high, low") + "1,very high\n,low\n2,\n3,very high,\n4\tvery high\n{1 very high}\n"
    high = "very high"
    assert rows_of(text) == [[1, high], [None, "low"], [2, None], [3, high], [4, high], [0, high]]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"'caf\351'", "café"),
        (r"'\1011\61'", "A11"),
        (r"'\477'", "'7"),
        (r"'x\a\b\f\n\r\t\vx'", "x\a\b\f\n\r\t\vx"),
        (r"'\%\"\'\8\\101'", "%\"'8\\101"),
        (r"C:\temp\101", r"C:\temp\101"),
        ("no\N{NO-BREAK SPACE}break", "no\N{NO-BREAK SPACE}break"),
    ],
)
def test_escapes_count_only_inside_quotes(rows_of, written, meant):
    assert rows_of(ARFF.replace("p,q", written) + f"1 {written}\n") == [[1, meant]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1 p q", "found 3 values"),
        ("1", "found 1 values"),
        ("1 'p", "quote is opened"),
        ("1 p {5}", "weight in braces"),
        ("{0 1}{5},", "weight in braces"),
        ("{2 1}", "positions below 2"),
    ],
)
def test_a_row_that_does_not_fit_is_refused(rows_of, row, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rows_of(f"{ARFF}{row}\n")


def test_rses_gaps_are_told_in_any_case(rows_of):
    text = RSES.format(4) + "missing p\n1 Null\nNULL,Missing\n? nullable\n"
    assert rows_of(text) == [[None, "p"], [1, None], [None, None], [None, "nullable"]]


def test_rses_has_three_comment_marks_and_no_escapes(rows_of):
    text = RSES.format(2).replace(" c ", "# note\n c,") + "$ note\n1 'C:\\new, old'\n% note\n2 \"D:\\\"\n"
    assert rows_of(text) == [[1, "C:\\new, old"], [2, "D:\\"]]
