"""Start-up, and the cache of compiled kernels."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from helpers import python

import roughcut

PACK = "import numpy, roughcut; print(roughcut.BooleanConverter().fit_transform(numpy.array([[4, 3, 2]])))"
# Prints the result, and whether its kernel had to be compiled.
PACK_AND_COUNT = f"""
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    {PACK}
print(bool(compiles.buffer))
"""


def test_help_imports_no_numerical_library():
    out, _ = python("""
import sys
from roughcut.cli import main
for arguments in (["--help"], ["fit", "--help"], ["compare", "--help"]):
    try:
        main(arguments)
    except SystemExit:
        pass
print({"numpy", "numba", "sklearn", "pandas"} & set(sys.modules))
""")
    assert "--target" in out
    assert out.endswith("set()\n")


def test_several_processes_start_on_an_empty_cache_and_only_they_compile(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        firsts = list(pool.map(lambda _: python(PACK_AND_COUNT, NUMBA_CACHE_DIR=str(tmp_path)), range(3)))
    # Standard error is a pipe here, so compiling goes unannounced.
    assert set(firsts) - {("[[78]]\nFalse\n", "")} == {("[[78]]\nTrue\n", "")}
    assert python(PACK_AND_COUNT, NUMBA_CACHE_DIR=str(tmp_path)) == ("[[78]]\nFalse\n", "")


def test_an_install_where_no_cache_can_be_written(tmp_path):
    # A file where each folder should be stops even the superuser, whom permissions do not.
    package = shutil.copytree(
        Path(roughcut.__file__).parent, tmp_path / "roughcut", ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in list(package.rglob("__init__.py")):
        (module.parent / "__pycache__").touch()
    blocked = str(package / "py.typed" / "cache")
    out, _ = python(
        f"{PACK}; print(roughcut.__file__)",
        PYTHONPATH=str(tmp_path),
        NUMBA_CACHE_DIR=blocked,
        XDG_CACHE_HOME=blocked,
        HOME=blocked,
    )
    assert out.split() == ["[[78]]", str(package / "__init__.py")]
    assert not list(tmp_path.rglob("*.nbi"))
