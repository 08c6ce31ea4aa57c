"""A folder, a glob or a lazy table reads as the one table that it holds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from hypothesis import given
from hypothesis import strategies as st
from in_parts import PREDICTORS, written

import roughcut as rc
from roughcut.cli import main
from roughcut.formats import room
from roughcut.table.arrow_cells import distinct_texts


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_parts_are_read_in_the_order_of_their_numbers_as_one_file_is(loans, format):
    written(loans[:300], n_parts=12, format=format)
    Path("parts/_SUCCESS").touch()
    getattr(loans[:0], f"to_{format}")(f"parts/part--empty.{format}", index=False)
    whole = rc.read_table(f"{written(loans[:300], 'one', 1, format)}/part-0.{format}")
    pd.testing.assert_frame_equal(rc.read_table("parts"), whole)
    pd.testing.assert_frame_equal(rc.read_table(f"parts/part-*.{format}"), whole)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_hive_partitions_are_columns(format):
    cells = pa.table({"x": [1, 2, 3], "year": [2023, 2024, 2024], "town": ["a/b c", "Köln", None]})
    ds.write_dataset(cells, "hive", format=format, partitioning=["year", "town"], partitioning_flavor="hive")
    for source in ("hive", f"hive/**/*.{format}", ds.dataset("hive", format=format, partitioning="hive")):
        frame = rc.read_table(source).sort_values("x")
        assert frame["year"].tolist() == [2023, 2024, 2024]
        assert frame["town"].astype(object).fillna("gap").tolist() == ["a/b c", "Köln", "gap"]


def test_parts_may_differ_in_the_order_and_the_width_of_their_columns():
    Path("parts").mkdir()
    pd.DataFrame({"x": [1], "c": pd.Categorical(["a"])}).to_parquet("parts/1.parquet")
    pd.DataFrame({"c": ["b"], "x": [2.5]}).to_parquet("parts/2.parquet")
    pd.DataFrame({"c": [None], "x": [None]}).to_parquet("parts/3.parquet")
    frame = rc.read_table("parts")
    assert frame[:2].to_dict("list") == {"x": [1, 2.5], "c": ["a", "b"]}
    assert frame.iloc[2].isna().all()


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-40])


def garbled(path):
    path.write_bytes(b"PAR1" + b"\xff" * 300 + path.read_bytes()[304:])


@pytest.mark.parametrize(
    ("format", "damage", "message"),
    [
        ("parquet", cut_short, "cannot be read as Parquet"),
        ("parquet", garbled, "cannot be read"),
        ("parquet", lambda path: pd.read_parquet(path).drop(columns="debt").to_parquet(path), "lacks 'debt'"),
        ("parquet", lambda path: pd.read_parquet(path).assign(age="old").to_parquet(path), "column 'age' holds"),
        ("csv", lambda path: pd.read_csv(path).assign(more=1).to_csv(path, index=False), "also has 'more'"),
        ("csv", lambda path: path.write_text(path.read_text() + "1,2\n"), "line 4002"),
        ("csv", lambda path: path.write_text(path.read_text() + "old,2,east,no\n"), "line 4002.*'old'"),
    ],
)
def test_a_faulty_part_is_named_and_nothing_is_written(loans, capfd, format, damage, message):
    frame = loans[[*PREDICTORS, "bad"]]
    rc.fit(frame[:500], "bad", folds=0, output="model.json")
    damage(Path(written(frame, format=format), f"part-2.{format}"))
    with pytest.raises(rc.RoughcutError, match=message) as error:
        rc.fit("parts", "bad", output="other.json")
    assert f"part-2.{format}" in str(error.value)
    with pytest.raises(SystemExit):
        main(["predict", "model.json", "parts", "-o", "out.csv"])
    assert f"part-2.{format}" in capfd.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["model.json", "parts"]


def test_an_output_cannot_become_a_part(loans):
    written(loans[:100], format="csv")
    with pytest.raises(rc.RoughcutError, match="would become a part"):
        rc.fit("parts", "bad", output="parts/model.csv")
    with pytest.raises(rc.RoughcutError, match="would overwrite"):
        rc.fit("parts/*.csv", "bad", output="parts/part-1.csv")


def test_what_needs_the_whole_table_says_so_before_memory_runs_out(loans, monkeypatch):
    polars = pytest.importorskip("polars")
    written(frame := loans[[*PREDICTORS, "bad"]])
    monkeypatch.setattr(room, "free_bytes", lambda: 200_000)
    for source in ("parts", "parts/part-0.parquet", polars.from_pandas(frame).lazy()):
        with pytest.raises(rc.RoughcutError, match=r"needs all of .* in memory"):
            rc.fit(source, "bad", method="rough-set")
    with pytest.raises(rc.RoughcutError, match="needs all of parts in memory"):
        rc.ScorecardClassifier().fit("parts", "bad")


@given(st.lists(st.one_of(st.none(), st.integers(-70, 70))) | st.lists(st.integers(-5, 5)), st.booleans())
def test_each_cell_has_the_code_of_its_text(values, is_encoded):
    cells = pa.chunked_array([values[:3], values[3:]], pa.int8())
    codes, texts = distinct_texts("x", cells.dictionary_encode() if is_encoded else cells)
    assert [texts[code] for code in codes] == [None if own is None else str(own) for own in values]


def test_a_model_reads_every_kind_of_source_as_it_reads_the_frame(loans):
    polars = pytest.importorskip("polars")
    learner = rc.WeightedRuleClassifier(random_state=0).fit(loans[PREDICTORS][:900], loans["bad"][:900])
    counts = rc.fit(loans[[*PREDICTORS, "claims", "years"]][:900], "claims", exposure="years", folds=0).rules
    drift, dataset = rc.monitor(learner, loans).to_dict(), ds.dataset(written(loans))
    sources = [written(loans, "text", format="csv"), dataset, dataset.filter(ds.field("age") > 0)]
    sources += [polars.scan_parquet("parts/*"), f"{written(loans, 'one', 1)}/part-0.parquet"]
    for source in sources:
        np.testing.assert_array_equal(learner.predict_proba(source), learner.predict_proba(loans))
        np.testing.assert_array_equal(learner.rules_.predict(source, n_jobs=2), learner.predict(loans))
        np.testing.assert_array_equal(counts.predict(source), counts.predict(loans))
        np.testing.assert_array_equal(counts.design(source), counts.design(loans))
        assert rc.monitor(learner, source).to_dict() == drift


@pytest.mark.parametrize("source", ["parts", "parts/**/*.parquet"])
def test_links_are_followed_once_and_a_broken_one_is_named(loans, source):
    written(loans[:90])
    Path("disk").mkdir()
    Path("parts/part-2.parquet").rename("disk/part-2.parquet")
    for link, to in {"parts/rest": "disk", "disk/loop": "parts", "disk/round": "disk"}.items():
        Path(link).symlink_to(Path(to).absolute())
    Path("parts/latest.parquet").symlink_to("part-1.parquet")
    with pytest.warns(rc.RoughcutWarning, match="latest.parquet.*read already"):
        assert rc.read_table(source)["loss"].tolist() == loans["loss"][:90].tolist()
    Path("disk").rename("gone")
    with pytest.raises(rc.RoughcutError, match="rest is a link to"):
        rc.read_table(source)
    with pytest.raises(rc.RoughcutError, match="rest is a link to"):
        rc.read_table("parts/*/*.parquet")
    Path("parts/rest").unlink()
    Path("parts/part-7.parquet").symlink_to("gone.parquet")
    with pytest.raises(rc.RoughcutError, match=r"part-7.parquet is a link to gone.parquet"):
        rc.read_table(source)


def test_the_checksums_of_pages_are_verified():
    Path("parts").mkdir()
    path = Path("parts/part-0.parquet")
    plain = {"compression": None, "use_dictionary": False, "write_page_checksum": True}
    pd.DataFrame({"x": np.arange(1.0, 999)}).to_parquet(path, **plain)
    path.write_bytes(path.read_bytes()[:2000] + bytes(80) + path.read_bytes()[2080:])
    for source in ("parts", path, ds.dataset("parts"), ds.dataset("parts", pa.schema({"x": pa.float32()}))):
        with pytest.raises(rc.RoughcutError, match=r"part-0.parquet cannot be read.*checksum"):
            rc.read_table(source)


def test_one_partition_keeps_its_column_and_an_unquoted_glob_gets_a_hint(capfd):
    pd.DataFrame({"x": [1, 2], "site": ["007", "x"], "year": 2024}).to_parquet("data", partition_cols=["site", "year"])
    for source in ("data/site=007/*/*.parquet", "data/site=007/year=2024/*.parquet", "data/site=007"):
        assert list(rc.read_table(source)) == ["x", "site", "year"]
        assert rc.read_table(source)["site"].tolist() == ["007"]
    with pytest.raises(SystemExit):
        main(["predict", "model.json", *map(str, Path("data").iterdir())])
    assert "quotes" in capfd.readouterr().err


def test_a_part_with_another_decimal_mark_is_named(loans):
    frame = loans[[*PREDICTORS, "bad"]]
    for folder, rows in {"long": frame, "short": frame[:900]}.items():
        rows[:600].to_csv(f"{written(rows, folder, 1, 'csv')}/part-1.csv", index=False, decimal=",")
        with pytest.raises(rc.RoughcutError, match=r"part-1.csv, column 'debt'.*another decimal mark"):
            rc.fit(folder, "bad")


def test_a_clash_of_types_stops_only_a_run_that_uses_the_column(loans):
    frame = loans[[*PREDICTORS, "bad"]].assign(remark=1)
    frame[:5].assign(remark="late").to_parquet(f"{written(frame)}/part-3.parquet")
    rules = rc.fit("parts", "bad", ignore="remark", folds=0, output="model.json").rules
    np.testing.assert_array_equal(rules.predict_proba("parts")[:-5], rules.predict_proba(frame))
    assert rc.evaluate_model(rules, "parts").n_rows == len(frame) + 5
    with pytest.raises(SystemExit, match="0"):
        main(["predict", "model.json", "parts", "-o", "out.csv"])
    assert pd.read_csv("out.csv", dtype=str)["remark"].tolist() == ["1"] * len(frame) + ["late"] * 5
    with pytest.raises(rc.RoughcutError, match=r"part-3.parquet, column 'remark' holds"):
        rc.fit("parts", "bad")


def test_a_lazy_frame_that_changes_its_order_is_refused(loans):
    polars = pytest.importorskip("polars")
    shuffled = polars.from_pandas(loans[[*PREDICTORS, "bad"]]).lazy().sort(polars.col("age").shuffle())
    with pytest.raises(rc.RoughcutError, match="came in another order"):
        rc.fit(shuffled, "bad")
