"""Plain tables for a terminal."""

from roughcut._core.text import aligned


def test_columns_line_up():
    rows = [["name", "n", "note"], ["a", "1,000", ""], ["longer", "", "x"]]
    assert aligned(rows, (0, 2), "  ") == ["  name        n  note", "  a       1,000", "  longer         x"]
    assert aligned([]) == []


def test_wide_characters_take_two_places():
    assert aligned([["東京", "1"], ["Paris", "2"]]) == ["東京   1", "Paris  2"]


def test_text_stays_text_on_any_terminal(monkeypatch):
    for name, value in {"COLUMNS": "20", "FORCE_COLOR": "1", "TERM": "dumb"}.items():
        monkeypatch.setenv(name, value)
    cells = ["[bold]a[/bold]", "[/b]", ":smile:", "long " * 100 + "end"]
    assert aligned([cells]) == ["  ".join(cells)]
