"""The levels of CPU that code is compiled for, and which of them this machine runs."""

from typing import NamedTuple

from numpy._core._multiarray_umath import __cpu_features__


class Level(NamedTuple):
    #: What it needs, in NumPy's names and in IREE's.
    features: tuple[str, ...]
    iree_features: tuple[str, ...]
    vector_bytes: int
    vector_registers: int


_AVX512 = "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"
CPU_LEVELS = {
    "x86-64-v4": Level(("AVX512_SKX",), _AVX512, 64, 32),
    "x86-64-v3": Level(("AVX2", "FMA3", "F16C"), ("avx2", "fma", "f16c"), 32, 16),
    "x86-64-v2": Level(("SSE42", "POPCNT"), ("sse4.2",), 16, 16),
    "aarch64": Level(("ASIMD",), (), 16, 32),
}


def host_levels() -> list[str]:
    """Best first."""
    levels = CPU_LEVELS.items()
    return [name for name, level in levels if all(map(__cpu_features__.get, level.features))]
