"""Recompiles a function or a bundle's entry point with a timer in each kernel."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ferrule import layout, nesting
from ferrule.bundle import source_maps, tensors
from ferrule.bundle.loading import Entry
from ferrule.compiler import lowering
from ferrule.compiler.compiled import device_for, loaded_call
from ferrule.compiler.modules import described_module
from ferrule.compiler.plans import as_jit_traces
from ferrule.compiler.progress import progress
from ferrule.compiler.remembered import compile_lowered
from ferrule.compiler.stored_programs import stored_programs
from ferrule.compiler.targets import Target
from ferrule.compiler.toolchain import compile_text, require_compiler
from ferrule.dims import Size
from ferrule.errors import UnsupportedError
from ferrule.ir import Program
from ferrule.runtime.array import on_device

if TYPE_CHECKING:
    from ferrule_lowering.iree.timing import Timing


class TimedCall(NamedTuple):
    #: Does the setup that must not be timed, and returns the call to time.
    prepare: Callable[[], Callable[[], Any]]
    timing: Timing
    plan: Program
    sizes: Mapping[str, Size]
    #: The total size of the arguments, the weights and the state.
    given_bytes: int
    #: If false, locations are lines of the bundle's StableHLO and not of Python.
    has_source: bool = True


def timed_call(f: Any, args: Any, kwargs: Any, target: Target) -> TimedCall:
    from ferrule_lowering.iree.timing import Timing

    require_compiler("profile")
    name = f._instance.device.name if isinstance(f, Entry) else target.name
    if name != "cpu" or not target.kernels:
        raise UnsupportedError(
            "profile times Ferrule's own kernels, and only cpu supports that",
            'Pass target="cpu" to profile or to load, without kernels=False.',
        )
    with progress("Ferrule is compiling for a profile") as begin:
        begin("lowering")
        if isinstance(f, Entry):
            return _of_entry(f, args, kwargs, Timing())
        return _of_function(f, args, kwargs, target, Timing())


def _bytes(specs: Any) -> int:
    stored = map(layout.stored_spec, specs)
    return sum(int(spec.size) * spec.dtype.itemsize for spec in stored)


def _of_function(f: Any, args: Any, kwargs: Any, target: Target, timing: Timing) -> TimedCall:
    program, device = as_jit_traces(f, args, kwargs), device_for(target)
    arguments = [on_device(x, device, "an argument") for x in nesting.flatten((args, kwargs))[0]]
    built = compile_lowered(lowering.lower_for(program, target, (), timing), target)
    call, given = loaded_call(program, built, device, ()), _bytes(program.input_specs)
    return TimedCall(lambda: lambda: call(arguments), timing, timing.plans["main"], {}, given)


def _of_entry(entry: Entry, args: Any, kwargs: Any, timing: Timing) -> TimedCall:
    """Builds a timed entry point. Each call runs on a copy of the bundle's current state."""
    instance, signature = entry._instance, entry._signature
    manifest, name, target = instance.manifest, signature.name, Target("cpu", arch=instance.arch)
    arguments = instance.placed(signature.arrays(args, kwargs))
    shapes = [x.shape for x in arguments]
    sizes = signature.sizes(shapes)
    programs = stored_programs(manifest, "profile", only=name)
    keys = manifest.weight_keys
    lowered = lowering.lower_entries(programs, keys, len(manifest.state.specs), target, timing)
    text, constants, _, flags = lowered.module
    twin = instance.twin(
        described_module(lowered, target),
        compile_text(text, target, flags),
        {each.digest: tensors.raw_bytes(each.value) for each in constants},
    )
    call = twin.executable(name, *shapes)

    def prepare() -> Callable[[], Any]:
        twin.reset()
        twin.state.for_call(call.in_place)
        return lambda: twin.run(call, arguments)

    weights = dict(zip(keys, manifest.weights.specs, strict=True)).values()
    given = _bytes([*weights, *manifest.state.specs, *(x.spec for x in arguments)])
    plan = timing.plans.get(f"{name}.in_place") or timing.plans[name]
    has_source = source_maps.file_of(manifest.contents.entries[name]) in manifest
    return TimedCall(prepare, timing, plan, sizes, given, has_source)
