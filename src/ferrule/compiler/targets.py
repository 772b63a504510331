"""The targets, and the IREE flags that each needs for correct results."""

import functools
import platform
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, cast

from ferrule.errors import TargetError
from ferrule.runtime.devices import TARGETS
from ferrule.runtime.processors import CPU_LEVELS, host_levels

# IREE's default Vulkan target lacks float64 and garbles types of under 32 bits, and its named
# targets assume a subgroup size. This one enables those types and uses no subgroups.
_VULKAN = (
    '#hal.device.target<"vulkan", [#hal.executable.target<"vulkan-spirv", "vulkan-spirv-fb", '
    '{iree_codegen.target_info = #iree_gpu.target<arch = "", features = "spirv:v1.6,cap:Shader", '
    "wgp = <compute = fp64|fp32|fp16|int64|int32|int16|int8, storage = b64|b32|b16|b8, "
    "subgroup = none, subgroup_size_choices = [32], max_workgroup_sizes = [128, 128, 64], "
    "max_thread_count_per_workgroup = 128, max_workgroup_memory_bytes = 16384, "
    "max_workgroup_counts = [65535, 65535, 65535]>>}>]>"
)

_OWN_OPTIONS = {"cpu": ["arch"], "vulkan": ["device"], "cuda": ["arch", "device", "products"]}
_PRODUCTS = "float32", "bfloat16", "float16"


@dataclass(frozen=True, init=False)
class Target:
    """A compilation target. `name` is "cpu", "vulkan" or "cuda", and `options` are as follows.

    `kernels=False` leaves all code generation to IREE. On cuda that is the default for everything
    but tiny loops, unless `kernels=True`.

    cpu takes `arch`, a level such as "x86-64-v3" that defaults to the host's, and `fast_math=True`,
    which allows fusing any multiply with an add, and flushing denormals.

    vulkan and cuda take `device`, the index of the GPU. cuda also takes `arch`, such as "sm_80",
    and `products="bfloat16"` or `"float16"`, which rounds the float32 operands of matrix products.

    >>> compiled = fr.jit(np.sin, target=fr.Target("cpu", fast_math=True))
    """

    name: str
    #: None, the default on cuda, leaves everything but tiny loops to IREE.
    kernels: bool | None
    arch: str
    fast_math: bool
    device: int
    products: str
    _has_own_arch: bool = field(compare=False, repr=False)

    def __init__(self, name: str, **options: Any) -> None:
        if name not in TARGETS:
            raise TargetError(
                f"there is no target {name!r}", f"The targets are {', '.join(TARGETS)}."
            )
        if unknown := options.keys() - {"kernels", "fast_math", *_OWN_OPTIONS[name]}:
            raise TargetError(f"the target {name} has no option {', '.join(sorted(unknown))}")
        kernels, arch = options.get("kernels"), options.get("arch") or ""
        device, products = options.get("device", 0), options.get("products", "float32")
        if not isinstance(device, Integral) or device < 0:
            raise TargetError(
                f"the target {name} has no device {device!r}", "Devices count from 0."
            )
        if products not in _PRODUCTS:
            raise TargetError(f"products={products!r} is not one of {', '.join(_PRODUCTS)}")
        fields = {
            "name": name,
            "kernels": (None if name == "cuda" else True) if kernels is None else bool(kernels),
            "arch": _level(arch) if name == "cpu" else str(arch or "sm_80" * (name == "cuda")),
            "fast_math": bool(options.get("fast_math")),
            "device": int(device),
            "products": products,
            "_has_own_arch": bool(arch),
        }
        for key, value in fields.items():
            object.__setattr__(self, key, value)

    def __reduce__(self) -> tuple[Any, ...]:
        """Leaves out a default `arch`, so that the unpickling machine uses its own."""
        arch = {"arch": self.arch} if self._has_own_arch else {}
        return functools.partial(Target, self.name, **self._switches, **arch), ()

    @property
    def _switches(self) -> dict[str, Any]:
        names = {"kernels", "fast_math", *_OWN_OPTIONS[self.name]} - {"arch"}
        return {name: getattr(self, name) for name in sorted(names)}


def _level(arch: str) -> str:
    arch = arch or next(iter(host_levels()), platform.machine())
    if arch not in CPU_LEVELS:
        raise TargetError(
            f"the target cpu has no arch {arch!r}", f"Use one of {', '.join(CPU_LEVELS)}."
        )
    return arch


def as_target(target: str | Target) -> Target:
    return target if isinstance(target, Target) else Target(target)


def for_bundle(targets: str | Target | Iterable[str | Target]) -> list[Target]:
    """Returns one target per module. "cpu" means each standard x86-64 level and the host's."""
    found: dict[tuple[str, str], Target] = {}
    is_single = isinstance(targets, str) or not isinstance(targets, Iterable)
    for each in cast(Iterable[str | Target], [targets] if is_single else targets):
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
    """Returns IREE's flags.

    They set no optimization level: O2 and O3 miscompile common programs.
    """
    common = [
        "--iree-input-type=stablehlo",
        "--iree-input-demote-f64-to-f32=false",
        # Const-eval would compile and run a second module, for constants that are already folded.
        "--iree-opt-const-eval=false",
    ]
    if target.name == "vulkan":
        return [
            *common,
            f"--iree-hal-target-device={_VULKAN}",
            # A reused command buffer may copy from an earlier call's memory.
            "--iree-hal-indirect-command-buffers=false",
            # A device may require this alignment of a binding's offset. IREE's default is 64.
            "--iree-stream-resource-min-offset-alignment=256",
        ]
    if target.name == "cuda":
        return [
            *common,
            "--iree-hal-target-device=cuda",
            f"--iree-cuda-target={target.arch}",
            # With vector distribution, sum(-x) and a layer norm's gradient do not compile.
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
