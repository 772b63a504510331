"""One program, compiled and loaded for one target."""

from collections.abc import Sequence

from ferrule import layout
from ferrule.compiler.failures import Call, showing_values
from ferrule.compiler.remembered import Built, build
from ferrule.compiler.targets import Target
from ferrule.errors import TargetError, UnsupportedError
from ferrule.ir import Program
from ferrule.runtime.array import upload
from ferrule.runtime.devices import Device, get_device, numbered
from ferrule.runtime.executable import Executable
from ferrule.runtime.modules import LoadedModule
from ferrule.runtime.processors import runnable_levels
from ferrule.spec import is_static


def device_for(target: Target) -> Device:
    if target.name == "cpu" and target.arch not in runnable_levels():
        raise TargetError(
            f"the target cpu with arch {target.arch} cannot run here",
            f"This machine runs {', '.join(runnable_levels())}.",
        )
    return get_device(numbered(target.name, target.device))


def compiled_call(program: Program, target: Target, donated: Sequence[int]) -> Call:
    """Compiles `program`, and returns a function from flat arguments to flat results."""
    device = device_for(target)
    for spec in program.output_specs:
        if layout.per_byte(spec.dtype) > 1 and not is_static(spec.shape[-1:]):
            raise UnsupportedError(
                f"cannot return a packed {spec}: its byte count does not give the symbolic length "
                "of its last axis",
                "Return it as 8-bit elements.",
            )
    return loaded_call(program, build(program, target, donated), device, donated)


def loaded_call(program: Program, built: Built, device: Device, donated: Sequence[int]) -> Call:
    binary, constants, failures, threads, reuse, calls = built

    def failure(number: int) -> Exception:
        error, message, location = failures[number - 1]
        return error(message, location=location)

    loaded = LoadedModule(binary, device, threads=threads, host_calls=calls)
    executable = Executable(loaded, "main", program.output_specs, failure, set(reuse.values()))
    placed = [upload(constant.value, device) for constant in constants]
    if donated:
        return lambda arguments: executable.call_donating([*arguments, *placed], donated, reuse)
    if placed:
        return showing_values(program, lambda arguments: executable([*arguments, *placed]))
    return showing_values(program, executable.__call__)
