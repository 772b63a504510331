"""Finds the first kernel whose results differ from the interpreter's on the same operands."""

from collections.abc import Sequence

import numpy as np

from ferrule.bundle import stored, tensors, verification
from ferrule.bundle.manifest import Manifest
from ferrule.bundle.schema import Module
from ferrule.bundle.tolerances import compare
from ferrule.compiler.compiled import device_for, loaded_call
from ferrule.compiler.lowering import machine_of
from ferrule.compiler.modules import target_of
from ferrule.compiler.remembered import compile_lowered
from ferrule.compiler.stored_programs import stored_programs
from ferrule.compiler.targets import Target
from ferrule.dtypes import NumPyArray
from ferrule.errors import FerruleError
from ferrule.ir import Program
from ferrule.rounding import narrowest_float
from ferrule.runtime.array import on_device
from ferrule.spec import Spec
from ferrule.trace.running import at_sizes_of

_MOST_LINES = 5


class _FoundError(Exception):
    """Aborts the compiled call at the first kernel that differs."""


@np.errstate(all="ignore")
def first_divergence(program: Program, arguments: Sequence[NumPyArray], target: Target) -> str:
    """Runs `program` with a probe after each kernel, and describes the first that differs."""
    from ferrule_lowering import texts
    from ferrule_lowering.schedule import report

    precision = narrowest_float(program)

    def judge(step: Program, found: Sequence[NumPyArray], expected: Sequence[NumPyArray]) -> None:
        for x, y in zip(found, expected, strict=True):
            agrees, absolute, relative = compare(x, y, None, precision)
            if not agrees:
                work = [each for each in step.equations if each.primitive.name != "fence"]
                places = dict.fromkeys(place for each in work for place in report.lines(each))
                lines = "".join(f"\n  {place.in_full()}" for place in [*places][-_MOST_LINES:])
                names = ", ".join(report.operations(each, main_only=True) for each in work)
                raise _FoundError(
                    f"The first kernel that differs from the interpreter gives "
                    f"{Spec(x.shape, x.dtype)} by {names}. It is off by "
                    f"up to {absolute:.3g}, {relative:.3g} times its largest value.{lines}"
                )

    try:
        lowered = texts.lower_probed(program, machine_of(target), judge)
        built, device = compile_lowered(lowered, target), device_for(target)
        results = at_sizes_of(program, program.input_specs, arguments)
        loaded_call(results, built, device, ())(
            [on_device(x, device, "an input") for x in arguments]
        )
    except _FoundError as found:
        return str(found)
    except FerruleError as error:
        return f"The kernels could not be compared one by one: {error.message.splitlines()[0]}"
    return "Compiled again, no single kernel differs much from the interpreter."


def _of_vector(manifest: Manifest, module: Module, name: str, file: str) -> str:
    try:
        (program,) = stored_programs(manifest, "verify", only=name).values()
    except FerruleError as error:
        return f"The kernels could not be compared one by one: {error.message}"
    given = manifest.signature(name).inputs_in(tensors.read(manifest.path(file)), file)
    shared = *stored.weights(manifest).values(), *stored.first_state(manifest).values()
    return first_divergence(program, [*shared, *given], target_of(module))


verification.register(_of_vector)
