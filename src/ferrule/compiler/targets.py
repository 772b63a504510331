"""The targets, and the flags that make IREE compile rightly for each."""

import os
import platform
from dataclasses import dataclass
from typing import Any

from numpy._core._multiarray_umath import __cpu_features__

from ferrule.errors import TargetError
from ferrule.runtime.devices import TARGETS

#: For each level of CPU: the features that it needs, the bytes in a vector, and the registers.
CPU_LEVELS: dict[str, tuple[tuple[str, ...], int, int]] = {
    "x86-64-v4": (("AVX512_SKX",), 64, 32),
    "x86-64-v3": (("AVX2", "FMA3", "F16C"), 32, 16),
    "x86-64-v2": (("SSE42", "POPCNT"), 16, 16),
    "aarch64": (("ASIMD",), 16, 32),
}

# IREE's default Vulkan target lacks float64 and garbles types of under 32 bits, and its named ones
# assume a subgroup size. This one asks for the types and uses no subgroups.
_VULKAN = (
    '#hal.device.target<"vulkan", [#hal.executable.target<"vulkan-spirv", "vulkan-spirv-fb", '
    '{iree_codegen.target_info = #iree_gpu.target<arch = "", features = "spirv:v1.6,cap:Shader", '
    "wgp = <compute = fp64|fp32|fp16|int64|int32|int16|int8, storage = b64|b32|b16|b8, "
    "subgroup = none, subgroup_size_choices = [32], max_workgroup_sizes = [128, 128, 64], "
    "max_thread_count_per_workgroup = 128, max_workgroup_memory_bytes = 16384, "
    "max_workgroup_counts = [65535, 65535, 65535]>>}>]>"
)


def host_levels() -> list[str]:
    """The levels of CPU that this machine can run, best first."""
    return [name for name, level in CPU_LEVELS.items() if all(map(__cpu_features__.get, level[0]))]


@dataclass(frozen=True, init=False)
class Target:
    """What to compile for: "cpu", "vulkan" or "cuda".

    cpu takes `kernels=False`, which leaves all code to IREE, and `arch`, a level such as
    "x86-64-v3", which is the host's unless given. cuda takes `arch`, such as "sm_80".
    """

    name: str
    kernels: bool
    arch: str

    def __init__(self, name: str, **options: Any) -> None:
        if name not in TARGETS:
            raise TargetError(
                f"there is no target {name!r}", f"The targets are {', '.join(TARGETS)}."
            )
        defaults: dict[str, Any] = {
            "kernels": name == "cpu",
            "arch": "sm_80" if name == "cuda" else "",
        }
        if unknown := options.keys() - (["kernels"] if name == "vulkan" else defaults):
            raise TargetError(f"the target {name} has no option {', '.join(sorted(unknown))}")
        options = {**defaults, **options}
        if name == "cpu":
            options["arch"] = options["arch"] or next(iter(host_levels()), platform.machine())
            if options["arch"] not in CPU_LEVELS:
                raise TargetError(
                    f"the target cpu has no arch {options['arch']!r}",
                    f"It has {', '.join(CPU_LEVELS)}.",
                )
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "kernels", name == "cpu" and bool(options["kernels"]))
        object.__setattr__(self, "arch", str(options["arch"]))


def as_target(target: str | Target) -> Target:
    return target if isinstance(target, Target) else Target(target)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def flags(target: Target) -> list[str]:
    """The optimization level stays the default: O2 and O3 miscompile ordinary programs."""
    common = [
        "--iree-input-type=stablehlo",
        "--iree-input-demote-f64-to-f32=false",
        # It would compile and run a second module, for constants that we have already folded.
        "--iree-opt-const-eval=false",
    ]
    if target.name == "vulkan":
        return [
            *common,
            f"--iree-hal-target-device={_VULKAN}",
            # A command buffer that is used again may copy from an earlier call's memory.
            "--iree-hal-indirect-command-buffers=false",
        ]
    if target.name == "cuda":
        return [
            *common,
            "--iree-hal-target-device=cuda",
            f"--iree-cuda-target={target.arch}",
            # With it, sum(-x) and a layer norm's gradient do not compile.
            "--iree-codegen-llvmgpu-use-reduction-vector-distribution=false",
        ]
    cpu, family = ("generic", "aarch64") if target.arch == "aarch64" else (target.arch, "x86_64")
    return [
        *common,
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-debug-symbols=false",
        f"--iree-llvmcpu-target-cpu={cpu}",
        f"--iree-llvmcpu-target-triple={family}-unknown-unknown-eabi-elf",
    ]
