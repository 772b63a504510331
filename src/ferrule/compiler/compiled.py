"""One program, compiled and loaded for one target."""

from collections.abc import Sequence

from ferrule.compiler.failures import Call, showing_values
from ferrule.compiler.remembered import build
from ferrule.compiler.targets import Target
from ferrule.errors import TargetError
from ferrule.ir import Program
from ferrule.runtime.array import Array, upload
from ferrule.runtime.devices import Device, get_device
from ferrule.runtime.executable import Executable, LoadedModule
from ferrule.runtime.processors import host_levels


def device_for(target: Target) -> Device:
    if target.name == "cpu" and target.arch not in host_levels():
        raise TargetError(
            f"the target cpu with arch {target.arch} cannot run here",
            f"This machine runs {', '.join(host_levels())}.",
        )
    return get_device(target.name)


class Compiled:
    def __init__(self, program: Program, target: Target, donated: Sequence[int]) -> None:
        device = device_for(target)
        self._donated = donated
        binary, constants, failures, threads, self._reuse, calls = build(program, target, donated)

        def failure(number: int) -> Exception:
            error, message, location = failures[number - 1]
            return error(message, location=location)

        loaded = LoadedModule(binary, device, threads=threads, host_calls=calls)
        self._executable = Executable(
            loaded, "main", program.output_specs, failure, set(self._reuse.values())
        )
        self._constants = [upload(constant.value, device) for constant in constants]
        call: Call = self._call if donated or self._constants else self._executable.__call__
        #: From the flat arguments, on the device, to the flat results.
        self.call = call if donated else showing_values(program, call)

    def _call(self, arguments: Sequence[Array]) -> list[Array]:
        arguments = [*arguments, *self._constants]
        return self._executable.call_donating(arguments, self._donated, self._reuse)
