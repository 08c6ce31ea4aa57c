from itertools import product

import numpy as np

from roughcut.rules import Condition, Premise
from roughcut.rules.model import matching
from roughcut.table import Table


def test_intervals_tested_at_once_agree_with_each_tested_alone(monkeypatch):
    table = Table.of({"x": [np.nan, -np.inf, 0, 0.5, 1, 1, 1.5, 2, 3, np.inf, np.nan]})
    ends = product((None, 0.0, 1.0), (None, 1.25, 2.0), (False, True), (False, True), (False, True))
    premises = [Premise((Condition(table.attributes[0], *own, missing=missing),)) for *own, missing in ends]
    alone = matching.Matcher(premises, table).covers()
    monkeypatch.setattr(matching, "_MANY_CONDITIONS", 1)
    assert np.array_equal(matching.Matcher(premises, table).covers(), alone)
