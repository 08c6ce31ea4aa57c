"""No file of the package imports itself, by however long a way."""

from graphlib import CycleError, TopologicalSorter

import grimp

# `RuleSet.refit` fits, so it needs the learners. It imports them when it is called.
EXCEPTION = {"importer": "roughcut.rules.editing", "imported": "roughcut.learners.refitting"}


def circle_in(package):
    """The modules of some circle, or an empty list. Imports in functions and under TYPE_CHECKING count."""
    graph = grimp.build_graph(package, exclude_type_checking_imports=False, cache_dir=None)
    if EXCEPTION["importer"] in graph.modules:
        graph.remove_import(**EXCEPTION)
    # The package's own `__init__` only re-exports names, each on first use.
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules - {package}}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def test_there_is_no_circle_of_imports():
    circle = circle_in("roughcut")
    assert not circle, " imports ".join(circle)


def test_a_hidden_circle_is_found(tmp_path, monkeypatch):
    files = {
        "__init__": "",
        "plain": "import circular.lazy",
        "lazy": "def load():\n    import circular.typed",
        "typed": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import circular.plain",
    }
    (tmp_path / "circular").mkdir()
    for name, code in files.items():
        (tmp_path / "circular" / f"{name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    assert set(circle_in("circular")) == {"circular.plain", "circular.lazy", "circular.typed"}
