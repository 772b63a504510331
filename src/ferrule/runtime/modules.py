"""A compiled module, loaded on a device."""

import threading
import weakref
from collections.abc import Sequence
from typing import Any

from ferrule.runtime import memory, process
from ferrule.runtime.devices import IREE_ERRORS, Device, explained, instance, iree
from ferrule.runtime.host import HostCall, host_module, with_our_allocator
from ferrule.runtime.scheduling import Invoke, as_batch_thread
from ferrule.runtime.workers import worker_count

#: If each context would copy more bytes of weights than this, all threads share one context.
MOST_COPIED_BYTES = 2**22


class LoadedModule:
    """A module with a pool of VM contexts, as a context serves one thread at a time (vm/context.h).

    A call takes a context from `idle`, or makes one, and puts it back afterwards. Ferrule's modules
    have no mutable globals, so any context serves any call.
    """

    def __init__(
        self,
        binary: bytes,
        device: Device,
        *,
        threads: bool,
        most: int | None = None,
        host_calls: Sequence[HostCall] = (),
        providers: Sequence[Any] = (),
    ) -> None:
        """With `threads`, uses up to `most` workers. IREE's `providers` supply named parameters."""
        count = worker_count(most) if device.name == "cpu" else 1
        self.device, self._workers = device, count if threads else 1
        self._has_workers = self._workers > 1
        self._host_calls, self._providers = host_calls, providers
        try:
            self.module = iree().VmModule.copy_buffer(
                instance(), with_our_allocator(binary) if self._has_workers else binary
            )
        except IREE_ERRORS as error:
            raise self._unloadable(error) from None
        self._contexts: list[Any] = []
        self._only: Invoke | None = None
        #: The `invoke` of each context that no call is using.
        self.idle = [self.new_context()]
        process.tell_of_forks(self)
        weakref.finalize(self, memory.cache.empty).atexit = False

    def _unloadable(self, error: Exception) -> Exception:
        return explained(str(error), f"the target {self.device.name} cannot load the module")

    @process.awaited_at_exit
    def new_context(self) -> Invoke:
        if self._only:
            return self._only
        runtime, vm, executor = iree(), instance(), self.device.executor(self._workers)
        before = memory.cache.held()
        try:
            imports = [
                runtime.create_hal_module(vm, executor),
                host_module(self.device, self._host_calls),
            ]
            if self._providers:
                imports.append(runtime.create_io_parameters_module(vm, *self._providers))
            context = runtime.VmContext(vm, [*imports, self.module])
        except IREE_ERRORS as error:
            raise self._unloadable(error) from None
        invoke: Invoke = as_batch_thread(context.invoke) if self._has_workers else context.invoke
        # A GPU copies all weights, and the CPU those that are not aligned.
        copies = self.device.name != "cpu" or memory.cache.held() - before > MOST_COPIED_BYTES
        if self._providers and copies and not self._contexts:
            invoke = self._only = _taking_turns(invoke)
        self._contexts.append(context)
        return invoke

    def _after_fork(self) -> None:
        """Leaks the contexts, as using or freeing one could wait for the parent's threads."""
        if self._has_workers or self._only or self.device.name != "cpu":
            process.forever(self._contexts)
            self._contexts, self._only = [], None
            self.idle.clear()


def _taking_turns(invoke: Invoke) -> Invoke:
    lock = threading.RLock()

    def call(*arguments: Any) -> None:
        with lock:
            invoke(*arguments)

    return call
