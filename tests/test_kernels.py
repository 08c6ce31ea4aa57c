"""What holds for all kernels: a damaged cache heals, and no processor rounds in its own way."""

import errno
import os

import numba
import pytest

from roughcut._core.kernel import kernel

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="needs the compiler")


def doubled(number):
    return 2 * number


def compiles_in_a_new_run():
    fresh = kernel(doubled)
    assert (fresh(21), fresh(0.25)) == (42, 0.5)
    return len(fresh.stats.cache_misses)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def with_one_bit_flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


DAMAGE = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "garbled": with_one_bit_flipped,
}


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc", "*.nb?"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_costs_one_compile(cache, files, damage):
    assert compiles_in_a_new_run() == 2
    for path in cache.rglob(files):
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [compiles_in_a_new_run(), compiles_in_a_new_run()] == [2, 0]


def test_the_code_for_other_types_is_never_run(cache):
    compiles_in_a_new_run()
    for_integers, for_floats = sorted(cache.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert [compiles_in_a_new_run(), compiles_in_a_new_run()] == [1, 0]


def test_a_full_disk_only_keeps_the_cache_empty(cache, monkeypatch):
    def refuse(*paths):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    assert compiles_in_a_new_run() == 2
    assert not list(cache.rglob("*.nb*"))


def test_kernels_run_as_plain_python_if_the_compiler_is_switched_off(monkeypatch):
    from roughcut._core.kernel import kernel

    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
    assert kernel(lambda number: 2 * number)(3) == 6
