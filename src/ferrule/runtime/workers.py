"""How many workers run a call on cpu."""

import contextlib
import math
import os
from pathlib import Path

from ferrule.errors import ArgumentError

_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """Counts the cores in the process's affinity mask, capped by its container's CPU quota."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    with contextlib.suppress(OSError, ValueError):  # the file says "max" if there is no quota
        quota, period = map(int, _QUOTA.read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def worker_count(most: int | None) -> int:
    text = os.environ.get("FERRULE_THREADS", "").strip()
    if most is None and text and not (text.isdecimal() and (most := int(text))):
        raise ArgumentError(f"FERRULE_THREADS must be a positive integer, not {text!r}")
    return min(usable_cores(), most or usable_cores())
