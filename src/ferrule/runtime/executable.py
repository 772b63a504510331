"""A compiled module, loaded on a device."""

import re
from collections.abc import Callable, Collection, Sequence

from ferrule.errors import ExecutionError
from ferrule.runtime.array import Array, donated, placement, surrender
from ferrule.runtime.devices import Device, instance, iree
from ferrule.runtime.host import HostCall, host_module, take_error
from ferrule.spec import Spec


class Executable:
    def __init__(
        self,
        binary: bytes,
        device: Device,
        results: Sequence[Spec],
        *,
        threads: bool,
        failure: Callable[[int], Exception],
        host_calls: Sequence[HostCall] = (),
        reusing: Collection[int] = (),
    ) -> None:
        """`failure` makes the error for a check's number. Results `reusing` own donated memory."""
        runtime, vm = iree(), instance()
        try:
            module = runtime.VmModule.copy_buffer(vm, binary)
            hal = runtime.create_hal_module(vm, device.executor(threads))
            self._invoke = runtime.VmContext(
                vm, [hal, host_module(device, host_calls), module]
            ).invoke
        except (RuntimeError, ValueError, LookupError) as error:
            raise ExecutionError(
                f"the target {device.name} cannot load the module: {error}"
            ) from None
        self._main = module.lookup_function("main")
        self._list, self._view_type = runtime.VmVariantList, runtime.HalBufferView
        self._results = [
            (n, placement(spec, device), n in reusing) for n, spec in enumerate(results)
        ]
        self._failure = failure

    def __call__(self, arguments: Sequence[Array]) -> list[Array]:
        """This is the path of every call, so it does as little as it can."""
        inputs, outputs = self._list(len(arguments)), self._list(len(self._results))
        for argument in arguments:
            if argument._view is None:
                raise donated(argument)
            argument._is_exclusive = False
            inputs.push_ref(argument._view)
        try:
            self._invoke(self._main, inputs, outputs)
        except (RuntimeError, ValueError, LookupError) as error:
            failure = take_error() or self._explain(str(error))
        else:
            get, kind = outputs.get_as_object, self._view_type
            return [Array(get(n, kind), where, is_own) for n, where, is_own in self._results]
        raise failure  # out here, a callback's own exception keeps its cause and context

    def call_donating(
        self, arguments: Sequence[Array], given: Collection[int], overwritten: Collection[int]
    ) -> list[Array]:
        """Ends the life of the `given` arguments. The module writes into those `overwritten`."""
        for position, argument in enumerate(arguments):
            if argument._view is None:
                raise donated(argument)
            if position not in overwritten:
                argument._is_exclusive = False
        passed = []
        for position, argument in enumerate(arguments):
            view = surrender(argument) if position in overwritten else argument._view
            argument._is_exclusive = False  # it may be passed twice
            passed.append(Array(view, argument._placement))
        for position in given:
            arguments[position]._view = None
        return self(passed)

    def _explain(self, message: str) -> BaseException:
        if found := re.search(r"check (\d+) failed", message):
            return self._failure(int(found[1]))
        if "KeyboardInterrupt" in message:  # raised as the poll was entered, where no try can be
            return KeyboardInterrupt()
        return ExecutionError(f"the call failed in IREE's runtime: {message}")
