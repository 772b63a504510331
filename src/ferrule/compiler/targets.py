"""The targets, and the flags that make IREE compile rightly for each."""

import functools
import platform
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ferrule.errors import TargetError
from ferrule.runtime.devices import TARGETS
from ferrule.runtime.processors import CPU_LEVELS, host_levels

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


@dataclass(frozen=True, init=False)
class Target:
    """What to compile for: "cpu", "vulkan" or "cuda".

    Each takes `kernels=False`, which leaves all code to IREE. cpu takes `arch`, a level such as
    "x86-64-v3", which is the host's unless given, and `fast_math=True`, which lets it fuse any
    product with a sum and flush denormals. cuda takes `arch`, such as "sm_80".
    """

    name: str
    kernels: bool
    arch: str
    fast_math: bool
    _has_own_arch: bool = field(compare=False, repr=False)

    def __init__(self, name: str, **options: Any) -> None:
        if name not in TARGETS:
            raise TargetError(
                f"there is no target {name!r}", f"The targets are {', '.join(TARGETS)}."
            )
        defaults: dict[str, Any] = {
            "kernels": True,
            "fast_math": False,
            "arch": "sm_80" if name == "cuda" else "",
        }
        if unknown := options.keys() - (defaults.keys() - ["arch"] * (name == "vulkan")):
            raise TargetError(f"the target {name} has no option {', '.join(sorted(unknown))}")
        object.__setattr__(self, "_has_own_arch", bool(options.get("arch")))
        options = {**defaults, **options}
        if name == "cpu":
            options["arch"] = options["arch"] or next(iter(host_levels()), platform.machine())
            if options["arch"] not in CPU_LEVELS:
                raise TargetError(
                    f"the target cpu has no arch {options['arch']!r}",
                    f"It has {', '.join(CPU_LEVELS)}.",
                )
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "kernels", bool(options["kernels"]))
        object.__setattr__(self, "fast_math", bool(options["fast_math"]))
        object.__setattr__(self, "arch", str(options["arch"]))

    def __reduce__(self) -> tuple[Any, ...]:
        """An arch that was not given becomes that of the machine that unpickles it."""
        arch = {"arch": self.arch} if self._has_own_arch else {}
        return functools.partial(Target, self.name, **self._switches, **arch), ()

    @property
    def _switches(self) -> dict[str, bool]:
        return {"kernels": self.kernels, "fast_math": self.fast_math}


def as_target(target: str | Target) -> Target:
    return target if isinstance(target, Target) else Target(target)


def for_bundle(targets: Iterable[str | Target]) -> list[Target]:
    """cpu stands for every level of x86-64 and the host's, and a level's name for that alone."""
    found: dict[tuple[str, str], Target] = {}
    for each in targets:
        target = Target("cpu", arch=each) if each in CPU_LEVELS else as_target(each)
        variants = [target]
        if target.name == "cpu" and not target._has_own_arch:
            usual = (arch for arch, level in CPU_LEVELS.items() if not level.extends)
            levels = [arch for arch in usual if arch.startswith("x86") or arch == target.arch]
            variants = [Target("cpu", arch=arch, **target._switches) for arch in levels]
        for variant in variants:
            place = variant.name, variant.arch if variant.name == "cpu" else ""
            if found.setdefault(place, variant) != variant:
                raise TargetError(f"a bundle cannot hold both {found[place]} and {variant}")
    if not found:
        raise TargetError("a bundle needs at least one target")
    return [found[place] for place in sorted(found)]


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
    level = CPU_LEVELS[target.arch]
    cpu, family = ("generic", "aarch64") if target.arch == "aarch64" else (target.arch, "x86_64")
    if level.extends:
        cpu, more = level.extends, ",".join(f"+{each}" for each in level.iree_features)
        common.append(f"--iree-llvmcpu-target-cpu-features={more}")
    return [
        *common,
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-debug-symbols=false",
        f"--iree-llvmcpu-target-cpu={cpu}",
        f"--iree-llvmcpu-target-triple={family}-unknown-unknown-eabi-elf",
    ]
