"""A compiled module, loaded on a device, and its functions."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from ferrule.errors import ExecutionError
from ferrule.runtime.array import Array, donated, placement, surrender
from ferrule.runtime.devices import Device, instance, iree
from ferrule.runtime.host import HostCall, host_module, take_error
from ferrule.spec import Spec


class LoadedModule:
    def __init__(
        self,
        binary: bytes,
        device: Device,
        *,
        threads: bool,
        host_calls: Sequence[HostCall] = (),
        providers: Sequence[Any] = (),
    ) -> None:
        """`providers` are IREE's, and hold the arrays that the module loads by name."""
        runtime, vm = iree(), instance()
        self.device = device
        try:
            self.module = runtime.VmModule.copy_buffer(vm, binary)
            imports = [
                runtime.create_hal_module(vm, device.executor(threads)),
                host_module(device, host_calls),
            ]
            if providers:
                imports.append(runtime.create_io_parameters_module(vm, *providers))
            self.context = runtime.VmContext(vm, [*imports, self.module])
        except (RuntimeError, ValueError, LookupError) as error:
            raise ExecutionError(
                f"the target {device.name} cannot load the module: {error}"
            ) from None


class Executable:
    def __init__(
        self,
        loaded: LoadedModule,
        name: str,
        results: Sequence[Spec],
        failure: Callable[[int], Exception],
        reusing: Collection[int] = (),
    ) -> None:
        """`failure` makes the error for a check's number. Results `reusing` own donated memory."""
        runtime, device = iree(), loaded.device
        self._invoke, self._main = loaded.context.invoke, loaded.module.lookup_function(name)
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
