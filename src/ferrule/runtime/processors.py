"""The levels of CPU that code is compiled for, and which of them this machine runs."""

from typing import NamedTuple

from numpy._core._multiarray_umath import __cpu_features__


class Level(NamedTuple):
    #: The CPU features that the level needs, under NumPy's names and under IREE's.
    features: tuple[str, ...]
    iree_features: tuple[str, ...]
    vector_bytes: int
    vector_registers: int
    #: The level that this one extends, if any. An extension is compiled for only on request.
    extends: str = ""


_AVX512 = "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"
_VNNI = Level(("AVX512_SKX", "AVX512VNNI"), (*_AVX512, "avx512vnni"), 64, 32, "x86-64-v4")
CPU_LEVELS = {
    "x86-64-v4-bf16": _VNNI._replace(
        features=(*_VNNI.features, "AVX512BF16"), iree_features=(*_VNNI.iree_features, "avx512bf16")
    ),
    "x86-64-v4-vnni": _VNNI,
    "x86-64-v4": Level(("AVX512_SKX",), _AVX512, 64, 32),
    "x86-64-v3": Level(("AVX2", "FMA3", "F16C"), ("avx2", "fma", "f16c"), 32, 16),
    "x86-64-v2": Level(("SSE42", "POPCNT"), ("sse4.2",), 16, 16),
    "aarch64": Level(("ASIMD",), (), 16, 32),
}


def runnable_levels() -> list[str]:
    """Returns the CPU levels that this machine can run, best first."""
    levels = CPU_LEVELS.items()
    return [name for name, level in levels if all(map(__cpu_features__.get, level.features))]


def host_levels() -> list[str]:
    """Returns the runnable levels that are not opt-in extensions, best first."""
    return [name for name in runnable_levels() if not CPU_LEVELS[name].extends]
