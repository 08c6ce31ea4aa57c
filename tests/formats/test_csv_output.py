"""The quick ways of writing a column give what the slow one does."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from roughcut.formats.csv_output import csv_lines


@pytest.mark.parametrize(
    ("texts", "written"),
    [
        (["-1.5", "2", None, "-"], ["-1.5", "2", "", "-"]),
        (["-1.5", "-1-2"], ["-1.5", "'-1-2"]),
        (["1-2", "-.5", "-."], ["1-2", "-.5", "'-."]),
        (["=1", 'a,"b"', None, "a\tb"], ["'=1", '"a,""b"""', "", '"a\tb"']),
    ],
)
def test_texts_are_guarded_and_quoted_however_they_are_held(texts, written):
    expected = "".join(f"{own}\n" for own in written).encode()
    for column in (texts, pa.array(["7", *texts], pa.large_string())[1:], pd.Series(texts, dtype="category")):
        assert csv_lines([column]) == expected


def test_numbers_need_no_guard():
    assert csv_lines([np.array([-1e-30, np.nan]), np.array([-3, 4])]) == b"-1e-30,-3\n,4\n"
