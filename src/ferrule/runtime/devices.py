"""Opens devices, and moves memory to and from them."""

import functools
import re
import threading
from typing import Any, NoReturn

import numpy as np

from ferrule import layout
from ferrule.dtypes import BFLOAT16, DType, NumPyArray
from ferrule.errors import AllocationError, ExecutionError, TargetError
from ferrule.runtime import process
from ferrule.spec import Spec, static

TARGETS = ("cpu", "vulkan", "cuda")
_DRIVERS = {"cpu": "local-sync", "vulkan": "vulkan", "cuda": "cuda"}
#: How IREE's bindings raise.
IREE_ERRORS = RuntimeError, ValueError, LookupError
_FORKED = "this process was forked from one that had opened its driver, so use spawn, not fork"


def explained(message: str, what: str) -> ExecutionError:
    """The error for IREE's `message`, when `what` is what failed."""
    if re.search("RESOURCE_EXHAUSTED;.*(?i:alloc|memory)|overflows device size", message):
        return AllocationError(
            f"{what}: out of memory ({_cause(message)})",
            "Use smaller arrays, free some, or keep fewer for a gradient with fr.remat.",
        )
    return ExecutionError(f"{what}: {message}")


def _cause(message: str) -> str:
    return (
        re.sub(r"^.*?[A-Z_]{5,}; ", "", message.splitlines()[0])
        .partition("; while ")[0]
        .rstrip("; ")
    )


class _Drivers:
    """Buffers do not keep their device alive, and freeing one after it crashes. So none closes."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._drivers: dict[str, Any] = {}
        self._devices: dict[str, Any] = {}
        #: Those of GPUs that a parent process opened.
        self.inherited: set[str] = set()
        process.tell_of_forks(self)

    def _after_fork(self) -> None:
        self.lock = threading.RLock()
        for opened in (self._drivers, self._devices):
            opened.pop("local-task", None)  # its workers are gone
        self.inherited = self._drivers.keys() - {"local-sync"}

    def driver(self, name: str) -> Any:
        with self.lock:
            if name not in self._drivers:
                self._drivers[name] = process.forever(iree()._binding.create_hal_driver(name))
            return self._drivers[name]

    def device(self, name: str) -> Any:
        # This allocator reuses large buffers instead of faulting in new pages. It breaks Vulkan.
        allocators = ["caching"] if name.startswith("local") else []
        with self.lock:
            if name not in self._devices:
                opened = self.driver(name).create_default_device(allocators)
                self._devices[name] = process.forever(opened)
            return self._devices[name]


_drivers = _Drivers()


@functools.cache
def iree() -> Any:
    """IREE's runtime, which is slow to import."""
    import iree.runtime

    iree.runtime._binding.disable_leak_checker()  # see _Drivers
    return iree.runtime


@functools.cache
def instance() -> Any:
    return process.forever(iree().VmInstance())


def _element_type(dtype: DType) -> Any:
    kinds = {"b": "BOOL", "i": "INT", "u": "INT", "f": "FLOAT"}
    kind = "BFLOAT" if dtype == BFLOAT16 else kinds[dtype.kind]
    return getattr(iree().HalElementType, f"{kind}_{8 * dtype.itemsize}")


def _buffer_dtype(dtype: DType) -> DType:
    """Python's buffer protocol has no bfloat16."""
    return np.dtype(np.int16) if dtype == BFLOAT16 else dtype


class Device:
    """Where a target's arrays live. A "view" is IREE's handle on one array."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._hal = _drivers.device(_DRIVERS[name])
        memory, usage = iree().MemoryType, iree().BufferUsage
        mappable = name == "cpu"
        self._memory = memory.DEVICE_LOCAL | (memory.HOST_VISIBLE if mappable else 0)
        self._usage = usage.DEFAULT | (usage.MAPPING if mappable else 0)

    def _require_usable(self) -> None:
        if _drivers.inherited and self.name in _drivers.inherited:
            refuse(self.name)
        process.end_if_exiting()

    def executor(self, threads: bool) -> Any:
        """IREE's device for a call. The CPU has two, which share memory."""
        self._require_usable()
        return _drivers.device("local-task") if threads and self.name == "cpu" else self._hal

    @process.awaited_at_exit
    def upload(self, array: NumPyArray) -> Any:
        """A copy of `array`, whose dtype is native. It may have any strides and alignment."""
        self._require_usable()
        array = layout.to_stored(array)
        dense, element = np.asarray(array, order="C"), _element_type(array.dtype)
        if not dense.size:  # a buffer cannot be empty
            buffer = self._hal.allocator.allocate_buffer(self._memory, self._usage, 4)
            return iree().HalBufferView(buffer, dense.shape, element)
        dense = dense.view(_buffer_dtype(dense.dtype))
        try:
            return self._hal.allocator.allocate_buffer_copy(
                self._memory, self._usage, self._hal, dense, element
            )
        except IREE_ERRORS as error:
            what = f"cannot put {dense.nbytes:,} bytes on {self.name}"
            raise explained(str(error), what) from None

    def read(self, view: Any, stored: Spec) -> NumPyArray:
        """The elements as they are stored, read-only. On the CPU this shares the view's memory.

        Its base is no array, so NumPy makes it the base of every view that is taken of it.
        """
        if 0 in stored.shape:
            host = np.empty(static(stored.shape), stored.dtype)
        elif self.name == "cpu":
            host = view.map().asarray(stored.shape, stored.dtype)
        else:
            # Device memory cannot be mapped, not even on a software Vulkan driver.
            memory, usage = iree().MemoryType, iree().BufferUsage
            visible = memory.HOST_LOCAL | memory.DEVICE_VISIBLE
            staging = self._copy(view, visible, usage.TRANSFER | usage.MAPPING_SCOPED)
            host = staging.map().asarray(stored.shape, stored.dtype).copy()
        host.setflags(False)
        return host

    def download(self, view: Any, spec: Spec) -> NumPyArray:
        stored = self.read(view, layout.stored_spec(spec))
        return layout.from_stored(stored, spec) if layout.is_recoded(spec.dtype) else stored

    def duplicate(self, view: Any) -> Any:
        return iree().HalBufferView(
            self._copy(view, self._memory, self._usage), view.shape, view.element_type
        )

    @process.awaited_at_exit
    def _copy(self, view: Any, memory: int, usage: int) -> Any:
        self._require_usable()
        source = view.get_buffer()
        try:
            target = self._hal.allocator.allocate_buffer(memory, usage, source.byte_length())
        except IREE_ERRORS as error:
            what = f"cannot copy {source.byte_length():,} bytes on {self.name}"
            raise explained(str(error), what) from None
        done = self._hal.create_semaphore(0)
        self._hal.queue_copy(source, target, [(done, 0)], [(done, 1)])
        done.wait(1)
        return target


def why_unavailable(name: str) -> str | None:
    return _FORKED if name in _drivers.inherited else _why_it_does_not_open(name)


@functools.cache
def _why_it_does_not_open(name: str) -> str | None:
    """Opens the device and lets it go again, as software Vulkan spins while one is open."""
    try:
        _drivers.driver(_DRIVERS[name]).create_default_device()
    except IREE_ERRORS as error:
        return _cause(str(error))
    return None


def available_targets() -> list[str]:
    """The names of the targets that can run here."""
    return [name for name in TARGETS if why_unavailable(name) is None]


def device_name(name: str) -> str:
    """What the driver calls the device of an available target."""
    return str(_drivers.driver(_DRIVERS[name]).query_available_devices()[0]["name"])


def is_emulated(name: str) -> bool:
    """Whether the device of an available target is software that runs on the CPU."""
    return name != "cpu" and bool(re.search("llvmpipe|swiftshader", device_name(name), re.I))


_device = functools.cache(Device)


def refuse(name: str) -> NoReturn:
    raise TargetError(
        f"the target {name} cannot run here: {why_unavailable(name)}",
        f"The targets that can: {', '.join(available_targets())}.",
    )


def get_device(name: str) -> Device:
    with _drivers.lock:
        if why_unavailable(name):
            refuse(name)
        return _device(name)
