"""A compiled module, loaded on a device, and its functions."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from ferrule.errors import FerruleError
from ferrule.runtime import process
from ferrule.runtime.array import Array, donated, placement, surrender
from ferrule.runtime.devices import IREE_ERRORS, Device, explained, instance, iree
from ferrule.runtime.host import HostCall, host_module, take_error
from ferrule.runtime.scheduling import Invoke, as_batch_thread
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
        self.device, self._threads = device, threads
        self._host_calls, self._providers = host_calls, providers
        try:
            self.module = iree().VmModule.copy_buffer(instance(), binary)
        except IREE_ERRORS as error:
            raise self._unloadable(error) from None
        self.invoke = self._in_new_context()
        process.tell_of_forks(self)

    def _unloadable(self, error: Exception) -> Exception:
        return explained(str(error), f"the target {self.device.name} cannot load the module")

    @process.awaited_at_exit
    def _in_new_context(self) -> Invoke:
        runtime, vm, executor = iree(), instance(), self.device.executor(self._threads)
        try:
            imports = [
                runtime.create_hal_module(vm, executor),
                host_module(self.device, self._host_calls),
            ]
            if self._providers:
                imports.append(runtime.create_io_parameters_module(vm, *self._providers))
            invoke: Invoke = runtime.VmContext(vm, [*imports, self.module]).invoke
        except IREE_ERRORS as error:
            raise self._unloadable(error) from None
        return as_batch_thread(invoke) if self._threads and self.device.name == "cpu" else invoke

    def _after_fork(self) -> None:
        """Using or freeing the context would wait for threads that are gone."""

        def invoke(*arguments: Any) -> None:
            self.invoke = self._in_new_context()
            self.invoke(*arguments)

        if self._threads or self.device.name != "cpu":
            process.forever(self.invoke)
            self.invoke = invoke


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
        self._loaded, self._main = loaded, loaded.module.lookup_function(name)
        self._list, self._view_type = runtime.VmVariantList, runtime.HalBufferView
        self._results = [
            (n, placement(spec, device), n in reusing) for n, spec in enumerate(results)
        ]
        self._failure = failure

    @process.awaited_at_exit
    def __call__(self, arguments: Sequence[Array]) -> list[Array]:
        """This is the path of every call, so it does as little as it can."""
        if process.exiting:
            process.end_if_exiting()
        inputs, outputs = self._list(len(arguments)), self._list(len(self._results))
        for argument in arguments:
            if argument._view is None:
                raise donated(argument)
            argument._is_exclusive = False
            inputs.push_ref(argument._view)
        try:
            self._loaded.invoke(self._main, inputs, outputs)
        except FerruleError:  # from loading again, after a fork
            raise
        except IREE_ERRORS as error:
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
        # It may be raised as a host function is entered, before any `try`.
        if "KeyboardInterrupt" in message:
            return KeyboardInterrupt()
        process.end_if_exiting()
        return explained(message, "the call failed in IREE's runtime")
