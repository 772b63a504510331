"""The Python functions that compiled code calls, as the module `host`.

IREE turns an exception into text, so these functions save the original for the caller to raise.
"""

import functools
import operator
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from ferrule.dtypes import BFLOAT16, NumPyArray
from ferrule.errors import RuleError
from ferrule.runtime import interrupts, process
from ferrule.runtime.devices import Device, iree
from ferrule.source import Location
from ferrule.spec import Spec

#: With "host." in front it is as long as the import it replaces, so no offset in a module changes.
_ALLOCATE = "allocate_for_queue"


class _Pending(threading.local):
    def __init__(self) -> None:
        self.error: BaseException | None = None
        self.check_signals = _signal_checks().__next__
        self.check_signals()


def _signal_checks() -> Iterator[int]:
    """Runs signal handlers when resumed. Unlike a function's entry, that happens inside `try`."""
    try:
        while True:
            yield 0
            process.end_if_exiting()
    except GeneratorExit:
        raise
    except BaseException as error:
        _pending.error = error
        raise


_pending = _Pending()


def take_error() -> BaseException | None:
    """After a failed call, returns and clears the exception that a host function raised, if any."""
    interrupts.unwatch()
    error = _pending.error
    _Pending.__init__(_pending)
    return error


def _unwatch(state: Any) -> int:
    """Stops watching for Ctrl-C, and raises if it came, as the kernel's result is invalid."""
    process.end_if_exiting()
    if interrupts.unwatch():
        raise KeyboardInterrupt
    return 0


class _Log(threading.local):
    #: The address of the buffer in which a profiled module records this thread's kernel times.
    address = 0


log = _Log()


class HostCall(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def function(self) -> Callable[..., Sequence[NumPyArray]]: ...
    @property
    def operands(self) -> Sequence[Spec]: ...
    @property
    def results(self) -> Sequence[Spec]: ...
    @property
    def location(self) -> Location | None: ...


def _imported(device: Device, call: HostCall) -> Callable[..., Any]:
    def function(state: Any, *references: Any) -> Any:
        try:
            pairs = zip(references, call.operands, strict=True)
            results = call.function(*(device.download(view, spec) for view, spec in pairs))
            stored = (x.view("int16") if x.dtype == BFLOAT16 else x for x in results)
            placed = tuple(device.upload(result).ref for result in stored)
        except BaseException as error:
            if isinstance(error, RuleError):
                error.location = call.location
            _pending.error = error
            raise
        return placed[0] if len(placed) == 1 else placed or None

    return function


def with_our_allocator(binary: bytes) -> bytes:
    """Redirects the module's import of IREE's queue allocator to `_allocate`.

    IREE 3.14's threaded device allocates from slabs that it never frees, and remembers only four
    that have room (hal/memory/tlsf_pool.c). So dropping a long list of results would leak it all.
    """
    theirs, ours = (
        len(name).to_bytes(4, "little") + name + b"\0"  # a FlatBuffers string
        for name in (b"hal.device.queue.alloca", f"host.{_ALLOCATE}".encode())
    )
    return binary.replace(theirs, ours, 1)


def _allocate(device: Device, state: Any, *operands: Any) -> Any:
    """Implements `hal.device.queue.alloca` synchronously, on the device without threads."""
    try:
        _, _, wait, signal, _, memory, usage, size, _ = operands
        if before := wait.deref(iree().HalFence, True):
            before.wait()
        buffer = device.allocate(memory, usage, size)
        if after := signal.deref(iree().HalFence, True):
            after.signal()
        return buffer.ref
    except BaseException as error:
        _pending.error = error
        raise


def host_module(device: Device, calls: Sequence[HostCall]) -> Any:
    interface = iree().PyModuleInterface("host", lambda _interface: _pending)
    interface.export("check_signals", "0v_I", operator.methodcaller("check_signals"))
    interface.export("watch", "0v_I", lambda state: interrupts.watch())
    interface.export("unwatch", "0v_I", _unwatch)
    interface.export("log", "0v_I", lambda state: log.address)
    interface.export(_ALLOCATE, "0rIrrIiiII_r", functools.partial(_allocate, device))
    for call in calls:
        convention = f"0{'r' * len(call.operands) or 'v'}_{'r' * len(call.results) or 'v'}"
        interface.export(call.name, convention, _imported(device, call))
    return interface.create()
