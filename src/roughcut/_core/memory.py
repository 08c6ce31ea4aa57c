"""How much more memory this process may take."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

# A container's limit and its use, under the second and the first version of Linux's control groups.
_GROUPS = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)


def free_bytes() -> float:
    """The least that the machine, a container and `ulimit -v` leave. Infinite where none of them says."""
    measures: list[Callable[[], float]] = [_installed, _available, _left_in_address_space]
    measures += [partial(_left_in, *names) for names in _GROUPS]
    found = [math.inf]
    for measure in measures:
        with suppress(OSError, ValueError, AttributeError, ImportError, KeyError):
            found.append(measure())
    return min(found)


def _installed() -> float:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _available() -> float:
    return 1024 * _entry(Path("/proc/meminfo"), "MemAvailable:")


def _left_in(limit: str, use: str, entry: str) -> float:
    group = Path("/sys/fs/cgroup")
    return int((group / limit).read_text()) - _entry(group / use, entry)


def _left_in_address_space() -> float:
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return math.inf if limit == resource.RLIM_INFINITY else limit - 1024 * _entry(Path("/proc/self/status"), "VmSize:")


def _entry(path: Path, name: str) -> int:
    """The number after this name, in a file with one such pair on each line."""
    lines = (line.split() for line in path.read_text().splitlines())
    numbers = {words[0]: words[1] for words in lines if len(words) > 1}
    return int(numbers[name])
