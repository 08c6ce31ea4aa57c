import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import quietly

import roughcut as rc
from roughcut.formats import source
from roughcut.formats.options import ReadOptions
from roughcut.formats.reading import open_table
from roughcut.table import Attribute
from roughcut.table.schema import Schema

pytestmark = quietly

CLEAN = """age,score,when,city,ok
31,1234.5,2020-01-13,Zürich,yes
42,2.25,2020-02-03,New York,no
23,?,2021-03-25,Zürich,yes
54,14.75,2019-11-04,Zürich,no
"""
EXPECTED = pd.DataFrame(
    {
        "age": [31, 42, 23, 54],
        "score": [1234.5, 2.25, np.nan, 14.75],
        "when": pd.to_datetime(["2020-01-13", "2020-02-03", "2021-03-25", "2019-11-04"]).as_unit("us"),
        "city": ["Zürich", "New York", "Zürich", "Zürich"],
        "ok": ["yes", "no", "yes", "no"],
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def with_dates(pattern):
    text = CLEAN
    for date in EXPECTED["when"]:
        text = text.replace(f"{date:%Y-%m-%d}", date.strftime(pattern))
    return text


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "old line ends": CLEAN.replace("\n", "\r"),
    "title": "Survey, 2020\n\n" + CLEAN,
    "padded title": 'Survey,,,,\n"two\nlines",,,,\n,,,,\n' + CLEAN,
    "stated separator": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("no\n", "no\n\n,,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "some trailing separators": CLEAN.replace("no\n", "no,,\n"),
    "padding": CLEAN.replace(",", " , ").replace("New York", '"New York"'),
    "totals": CLEAN + "Total,1251.5,,,\n",
    "spellings": CLEAN.replace("25,Zürich", "25,ZÜRICH").replace("04,Zürich,no", "04,Zürich,no "),
    **{f"missing as {mark}": CLEAN.replace("?", mark) for mark in ("", "NA", "n/a", "-", "#DIV/0!", "NULL")},
    **{
        f"dates as {own}": with_dates(own)
        for own in (
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%Y",
            "%d %b %Y",
            "%Y/%m/%d",
            "%m/%d/%y",
            "%d-%b-%y",
            "%m/%d/%Y %I:%M %p",
        )
    },
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return rc.read_table(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_variants_give_the_clean_table(read, content):
    pd.testing.assert_frame_equal(read(content), EXPECTED)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(read, suffix, module, monkeypatch):
    pd.testing.assert_frame_equal(read(module.compress(CLEAN.encode()), f"t.csv.{suffix}"), EXPECTED)
    with pytest.raises(rc.RoughcutError, match="cannot be unpacked"):
        read(module.compress(CLEAN.encode())[:-20], f"t.csv.{suffix}")
    monkeypatch.setattr(source, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(rc.RoughcutError, match="the limit"):
        read(module.compress(b"0" * 5_000_000), f"t.csv.{suffix}")


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("inner", ",;|")
def test_another_separator_within_the_values(read, separator, inner):
    frame = pd.DataFrame({"tags": [inner.join("abcde"), inner.join("fghij")], "n": [1, 2]})
    pd.testing.assert_frame_equal(read(frame.to_csv(sep=separator, index=False)), frame)


@pytest.mark.parametrize("separator", ";\t|")
def test_decimal_commas_without_a_header(read, separator):
    assert read(f"1,5{separator}2,5\n3,5{separator}4,5\n", header=False).to_numpy().tolist() == [[1.5, 2.5], [3.5, 4.5]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("sign", ["°C", "€", "£", "é"])
def test_text_that_is_rich_in_signs(read, sign, encoding):
    assert read(("n,unit\n" + f"1,{sign}\n" * 300).encode(encoding)).unit.tolist() == [sign] * 300


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_sample_for_the_encoding_cuts_no_character(read, encoding, monkeypatch):
    for size in range(40, 60):
        monkeypatch.setattr(source, "_BLOCK", size)
        assert read(("n,city\n" + "1,Łódź\n" * 30).encode(encoding)).city.tolist() == ["Łódź"] * 30


def test_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("inner.csv", CLEAN)
    pd.testing.assert_frame_equal(rc.read_table(tmp_path / "t.zip"), EXPECTED)


def test_what_stays_a_category(read):
    frame = read("region,n,sign,code,gene,big\nNA,1,+,007,Aa,12345678901234567890\nEU,?,-,12,AA,1\nNA,3,+,12,aa,2\n")
    assert frame.drop(columns="n").to_numpy().T.tolist() == [
        ["NA", "EU", "NA"],
        ["+", "-", "+"],
        ["007", "12", "12"],
        ["Aa", "AA", "aa"],
        ["12345678901234567890", "1", "2"],
    ]
    assert frame.n.fillna(2).tolist() == [1, 2, 3]


def test_kinds_of_missing_value(read):
    frame = read("n,word\n1,*\n*,b\n-,-\n?,b\n", missing_kinds=True, na=["-"])
    assert frame.n.tolist()[:3] == [1, rc.Missing.DO_NOT_CARE, rc.Missing.ATTRIBUTE_CONCEPT]
    assert frame.word.tolist() == ["*", "b", rc.Missing.ATTRIBUTE_CONCEPT, "b"]
    assert pd.isna(frame.n[3])


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        ("", "is empty", None),
        ("a,b\n", "no rows", None),
        ("a,a\n1,2\n", "more than one column is named 'a'", None),
        ("a,b\n1,2\n\n3\n", "line 4: found 1 field", None),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4: found 3 fields", None),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3: a quote is opened", None),
        ("a,b\n1," + "x" * 200_000 + "\n", "131,072", None),
        ("5.1,3.5,a\n4.9,3.0,b\n", "--no-header", {"header": False}),
        ("a,b\n1,x\n2,x\n\n3,x\nfour,x\n", "line 6, column 'a': 'four' is not a number", {"na": ["four"]}),
        ("a,b\n1,x\n2,x\n3,x\nfour,x\n", "--type", {"types": {"A": "category"}}),
        ("a;b\n1,234;x\n5,678;y\n", "line 2, column 'a'.*--decimal", {"decimal": ","}),
        ("a;b\n1.200;x\n950;y\n", "line 2, column 'a'.*--decimal", {"decimal": ","}),
        ('[{"a": 1}, {"a": 2}]', "looks like JSON", None),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "line 2, column 'a'.*--day-first", {"day_first": True}),
        ("a,b\n2024-01-02,x\n2024-13-45,y\n", "line 3, column 'a'.*not a date", {"types": {"a": "text"}}),
    ],
    ids=lambda own: str(own)[:20],
)
def test_doubt_and_damage_are_named(read, content, message, remedy):
    with pytest.raises(rc.RoughcutError, match=message):
        read(content)
    if remedy:
        assert len(read(content, **remedy)) >= 2


@pytest.mark.parametrize("last", ['7,"two\nlines"\n', "7,x,,\n", " 7 ,x\n", ",\n7,x\n"])
def test_what_comes_late_in_a_large_file_is_read_alike_whole_and_in_batches(tmp_path, last):
    (tmp_path / "t.csv").write_text("a,b\n" + "".join(f"{at},word\n" for at in range(300_000)) + last)
    whole = rc.read_table(tmp_path / "t.csv")
    schema = Schema.plain([Attribute("a", "number")]).using(["a"])
    with open_table(tmp_path / "t.csv", ReadOptions()) as file:
        batches = [table.columns[0].values for _, table in file.batches_by(schema)]
    assert whole.a.tolist() == [*range(300_000), 7]
    assert len(batches) > 2
    assert np.concatenate(batches).tolist() == whole.a.tolist()


def test_headers_that_lack_names(read):
    assert read('"x","y"\n"r1",1,a\n"r2",2,b\n').to_dict("list") == {
        "unnamed_1": ["r1", "r2"],
        "x": [1, 2],
        "y": ["a", "b"],
    }
    assert read("name,,,,y\na,1,2,3,p\nb,4,5,6,q\n").y.tolist() == ["p", "q"]


def test_marks_times_and_codes(read):
    frame = read("n,when,icd\n-999.0,5/24/2023 3:15 PM,038.9\n2.5,5/25/2023,250.10\n", na=["-999"])
    assert frame.n.isna().tolist() == [True, False]
    assert (frame["when"].astype(str).tolist(), frame.icd.tolist()) == (
        ["2023-05-24 15:15:00", "2023-05-25 00:00:00"],
        ["038.9", "250.10"],
    )
    with pytest.warns(rc.RoughcutWarning, match="--na NA"):
        read("sex\nf\nNA\n")
