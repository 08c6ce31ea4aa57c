"""Numbers and dates that Parquet or a frame holds as text."""

import numpy as np
import pandas as pd
import pytest

import roughcut as rc

AMOUNTS = np.random.default_rng(0).integers(1, 400, 600) * 7.5
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(AMOUNTS // 7.5, "D")
SPELLINGS = {
    "per cent": [f"{own}%" for own in AMOUNTS],
    "currency": [f"${own:,.2f}" for own in AMOUNTS],
    "decimal comma": [f"{own}".replace(".", ",") for own in AMOUNTS],
    "with gaps": [f"{own}%" if at % 9 else "-" for at, own in enumerate(AMOUNTS)],
    "dotted days": list(DAYS.strftime("%d.%m.%Y")),
    "month first": list(DAYS.strftime("%m/%d/%Y")),
    "named months": list(DAYS.strftime("%d %b %Y")),
}


def table(cells):
    return pd.DataFrame({"x": cells, "y": np.where(AMOUNTS[: len(cells)] > 1500, "high", "low")})


@pytest.mark.filterwarnings("ignore::roughcut.RoughcutWarning")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_parquet_text_is_read_as_the_same_cells_in_csv_are(tmp_path, spelling):
    frame = table(SPELLINGS[spelling])
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    read = rc.read_table(tmp_path / "t.parquet")
    assert read.x.dtype.kind in "fM"
    pd.testing.assert_series_equal(read.x, rc.read_table(tmp_path / "t.csv").x)
    model = rc.WeightedRuleClassifier().fit(read[["x"]], read.y).rules_
    assert (model.predict(frame) == model.predict(read)).all()
    assert (model.predict(frame) == frame.y).mean() > 0.9


@pytest.mark.filterwarnings("ignore::roughcut.RoughcutWarning")
@pytest.mark.parametrize(
    "cells",
    [["1,234", "5,678"], ["01/02/2024", "03/04/2024"], ["5%", "$5"], ["5%", "none given"], ["007", "12"], ["-", "NA"]],
)
def test_parquet_text_that_leaves_a_doubt_stays_text(tmp_path, cells):
    table(cells).to_parquet(tmp_path / "t.parquet")
    assert rc.read_table(tmp_path / "t.parquet").x.tolist() == cells


def test_the_type_text_keeps_parquet_text(tmp_path):
    table(SPELLINGS["per cent"]).to_parquet(tmp_path / "t.parquet")
    assert rc.read_table(tmp_path / "t.parquet", types={"x": "text"}).x.tolist() == SPELLINGS["per cent"]


@pytest.mark.parametrize(("spelling", "kind"), [("currency", "numbers"), ("dotted days", "dates")])
def test_a_frame_is_told_of_values_that_it_holds_as_text(recwarn, spelling, kind):
    frame = table(SPELLINGS[spelling])
    rc.WeightedRuleClassifier(keep_columns=["x"]).fit(frame[["x"]], frame.y)
    assert not [own for own in recwarn if "but it is text" in str(own.message)]
    rc.WeightedRuleClassifier().fit(frame[["x"]].assign(z=AMOUNTS), frame.y)
    assert len([own for own in recwarn if f"'x' looks like {kind}, but it is text" in str(own.message)]) == 1


def test_whole_numbers_as_text_are_taken_for_codes_without_a_note(recwarn):
    frame = table([str(10_000 + at % 30) for at in range(600)])
    rc.WeightedRuleClassifier().fit(frame[["x"]], frame.y)
    assert not [own for own in recwarn if "but it is text" in str(own.message)]


@pytest.mark.filterwarnings("ignore::roughcut.RoughcutWarning")
@pytest.mark.parametrize(
    ("cells", "other"),
    [
        (["1.234 €", "950 €", "12.500 €"], ["12,50 €", "3,75 €", "1,10 €"]),
        (["1.234", "950", "12.500"], ["12,50", "3,75", "1,10"]),
        (["$1,234", "$950", "$12,500"], ["12.50", "3.75", "1.10"]),
    ],
)
def test_one_column_of_parquet_text_settles_the_decimal_mark_of_another(tmp_path, cells, other):
    frame = pd.DataFrame({"x": cells * 20, "other": other * 20, "y": ["a", "b", "a"] * 20})
    frame.to_parquet(tmp_path / "t.parquet")
    read = rc.read_table(tmp_path / "t.parquet")
    assert read.x.tolist() == [1234, 950, 12500] * 20
    model = rc.WeightedRuleClassifier().fit(read[["x"]], read.y).rules_
    assert rc.read_table(tmp_path / "t.parquet", schema=model.schema).x.tolist() == read.x.tolist()


def test_parquet_text_that_numbers_would_merge_stays_text(tmp_path):
    versions = ["1.1", "1.10", "1.2", "1.20"]
    table(versions).to_parquet(tmp_path / "t.parquet")
    assert rc.read_table(tmp_path / "t.parquet").x.tolist() == versions


def test_stored_numbers_do_not_take_the_decimal_comma_of_text(tmp_path):
    table(SPELLINGS["decimal comma"]).assign(stored=AMOUNTS / 1000).to_parquet(tmp_path / "t.parquet")
    read = rc.read_table(tmp_path / "t.parquet")
    model = rc.WeightedRuleClassifier().fit(read[["stored"]], read.y).rules_
    assert model.predict({"stored": ["1.125", "2.250"]}).tolist() == ["low", "high"]
