"""Opens devices, and moves memory to and from them."""

import functools
import os
import re
import threading
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from ferrule import layout
from ferrule.conversion import to_numpy
from ferrule.dtypes import BFLOAT16, DType, NumPyArray
from ferrule.errors import AllocationError, ExecutionError, TargetError
from ferrule.runtime import memory, process
from ferrule.spec import Spec, is_static, static

TARGETS = ("cpu", "vulkan", "cuda")
_DRIVERS = {"cpu": "local-sync", "vulkan": "vulkan", "cuda": "cuda"}
#: IREE's threaded CPU driver. Ferrule may append a count of workers to this name.
_WITH_WORKERS = "local-task"
#: The exceptions that IREE's Python bindings raise.
IREE_ERRORS = RuntimeError, ValueError, LookupError
_FORKED = "this process was forked from one that had opened its driver, so use spawn, not fork"


def explained(message: str, what: str) -> ExecutionError:
    """Converts IREE's `message` to a Ferrule error. `what` says what failed."""
    if re.search("RESOURCE_EXHAUSTED;.*(?i:alloc|memory)|overflows device size", message):
        return AllocationError(
            f"{what}: out of memory ({_cause(message)})",
            "Use smaller arrays, free unused ones, or use fr.remat to store fewer for a gradient.",
        )
    return ExecutionError(f"{what}: {message}")


def _cause(message: str) -> str:
    return (
        re.sub(r"^.*?[A-Z_]{5,}; ", "", message.splitlines()[0])
        .partition("; while ")[0]
        .rstrip("; ")
    )


class _Drivers:
    """The open drivers and devices. None is ever closed, as freeing a buffer afterwards crashes."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._drivers: dict[str, Any] = {}
        self._devices: dict[str, Any] = {}
        #: The drivers that a parent process opened before a fork. Their GPUs are unusable here.
        self.inherited: set[str] = set()
        process.tell_of_forks(self)

    def _after_fork(self) -> None:
        self.lock = threading.RLock()
        for opened in (self._drivers, self._devices):
            for name in [name for name in opened if name.startswith(_WITH_WORKERS)]:
                del opened[name]  # the worker threads did not survive the fork
        memory.cache.allocators = [
            opened.allocator for name, opened in self._devices.items() if name == "local-sync"
        ]
        self.inherited = self._drivers.keys() - {"local-sync"}

    def driver(self, name: str) -> Any:
        with self.lock:
            if name not in self._drivers:
                kind, _, count = name.partition(" ")
                if kind == _WITH_WORKERS:
                    iree().flags.parse_flags(f"--task_topology_group_count={count or 0}")
                self._drivers[name] = process.forever(iree()._binding.create_hal_driver(kind))
            return self._drivers[name]

    def open(self, name: str, allocators: Sequence[str] = ()) -> Any:
        kind, _, number = name.partition(":")
        if not number:
            return self.driver(kind).create_default_device(list(allocators))
        return self.driver(kind).create_device(description(name), None, list(allocators))

    def device(self, name: str) -> Any:
        # The caching allocator reuses large buffers instead of faulting in pages. It breaks Vulkan.
        allocators = ["caching"] if name.startswith("local") else []
        with self.lock:
            if name not in self._devices:
                opened = self.open(name, allocators)
                self._devices[name] = process.forever(opened)
                if allocators:
                    memory.cache.allocators.append(opened.allocator)
            return self._devices[name]


_drivers = _Drivers()


@functools.cache
def iree() -> Any:
    """Imports IREE's runtime on first use, as the import is slow."""
    import iree.runtime

    iree.runtime._binding.disable_leak_checker()  # _Drivers leaks devices on purpose
    return iree.runtime


@functools.cache
def instance() -> Any:
    return process.forever(iree().VmInstance())


@functools.cache
def _element_type(dtype: DType) -> Any:
    kinds = {"b": "BOOL", "i": "INT", "u": "INT", "f": "FLOAT"}
    kind = "BFLOAT" if dtype == BFLOAT16 else kinds[dtype.kind]
    return getattr(iree().HalElementType, f"{kind}_{8 * dtype.itemsize}")


class Device:
    """Allocates and copies the arrays of one target.

    A "view" is an IREE buffer view. Arrays hold them as untyped references of IREE's VM, which are
    faster to pass into and out of a call.
    """

    def __init__(self, name: str) -> None:
        instance()  # registers the VM's reference types, which are null until then
        self.name = name
        self._hal = _drivers.device(_DRIVERS.get(name, name))
        self._allocator, self._view_type = self._hal.allocator, iree().HalBufferView
        kind, usage = iree().MemoryType, iree().BufferUsage
        mappable = name == "cpu"
        self._memory = kind.DEVICE_LOCAL | (kind.HOST_VISIBLE if mappable else 0)
        self._usage = usage.DEFAULT | (usage.MAPPING if mappable else 0)
        # A buffer that may be exported bypasses the caching allocator.
        self._uncached_usage = self._usage | (usage.SHARING_EXPORT if mappable else 0)

    def _require_usable(self) -> None:
        if _drivers.inherited and self.name.partition(":")[0] in _drivers.inherited:
            refuse(self.name)
        process.end_if_exiting()

    def executor(self, workers: int) -> Any:
        """Returns the IREE device to run on. cpu has one per count of workers, sharing memory."""
        self._require_usable()
        if workers == 1:
            return self._hal
        # IREE's default pins a worker to each core, which suits only a process that has all cores.
        has_all = workers == os.cpu_count()
        return _drivers.device(_WITH_WORKERS if has_all else f"{_WITH_WORKERS} {workers}")

    @process.awaited_at_exit
    def upload(self, value: Any, cached: bool = True) -> Any:
        """Copies a number, or an array with any strides and alignment, to the device.

        With `cached=False`, the memory returns to the system as soon as it is dropped.
        """
        self._require_usable()
        dense = np.asarray(layout.to_stored(to_numpy(value, "an argument")), order="C")
        element, usage = _element_type(dense.dtype), self._usage if cached else self._uncached_usage
        if not dense.size:  # a buffer cannot be empty
            return iree().HalBufferView(self.allocate(self._memory, usage, 4), dense.shape, element)
        bits = dense.view(f"u{dense.itemsize}")  # Python's buffer protocol has no bfloat16
        try:
            return self._allocator.allocate_buffer_copy(
                self._memory, usage, self._hal, bits, element
            )
        except IREE_ERRORS as error:
            what = f"cannot put {dense.nbytes:,} bytes on {self.name}"
            raise explained(str(error), what) from None

    def zeros(self, spec: Spec) -> Any:
        """Allocates zeros.

        On cpu, fresh pages are already zero and take no memory until written.
        """
        stored = layout.stored_spec(spec)
        if self.name == "cpu" and (size := int(stored.size) * stored.dtype.itemsize):
            buffer = self.allocate(self._memory, self._uncached_usage, size)
            view = self._view_type(buffer, stored.shape, _element_type(stored.dtype))
            if not np.frombuffer(memoryview(view.map()), np.uint8).any():
                return view
        return self.upload(np.zeros(static(spec.shape), spec.dtype), cached=False)

    def uploader(self, dtype: DType, size: int) -> Callable[[Any], Any]:
        """Returns a faster `upload`, specialized to values of one dtype and size."""
        if self.name != "cpu" or not size or dtype.kind not in "iuf" or layout.is_recoded(dtype):
            return self.upload
        copy, asarray, hal = self._allocator.allocate_buffer_copy, np.asarray, self._hal
        kind, usage, element = self._memory, self._usage, int(_element_type(dtype))

        def upload(value: Any) -> Any:
            try:
                return copy(kind, usage, hal, asarray(value, dtype, "C"), element)
            except (OverflowError, *IREE_ERRORS):
                pass
            return self.upload(value)  # raises a proper error

        return upload

    def allocate(self, kind: int, usage: int, size: int) -> Any:
        try:
            return self._allocator.allocate_buffer(kind, usage, size)
        except IREE_ERRORS as error:
            raise explained(str(error), f"cannot allocate {size:,} bytes on {self.name}") from None

    def read(self, view: Any, dtype: DType, size: int) -> NumPyArray:
        """Returns the elements as a flat read-only array. On cpu it shares the view's memory.

        Its own base is not an array, so NumPy makes it the base of every view taken of it.
        """
        if not size:
            return np.frombuffer(b"", dtype)
        view = view.deref(self._view_type)
        contents: bytes | memoryview
        if self.name != "cpu":
            # Device memory cannot be mapped, not even on a software Vulkan driver.
            kind, usage = iree().MemoryType, iree().BufferUsage
            visible = kind.HOST_LOCAL | kind.DEVICE_VISIBLE
            staging = self._copy(view, visible, usage.TRANSFER | usage.MAPPING_SCOPED)
            contents = memoryview(staging.map()).tobytes()
        else:
            contents = memoryview(view.map()).toreadonly()
        return np.frombuffer(contents, dtype, size)

    def download(self, view: Any, spec: Spec) -> NumPyArray:
        if not is_static(spec.shape):
            actual = zip(spec.shape, view.deref(self._view_type).shape, strict=False)
            spec = Spec([n if isinstance(n, int) else size for n, size in actual], spec.dtype)
        stored = layout.stored_spec(spec)
        host = self.read(view, stored.dtype, int(stored.size)).reshape(static(stored.shape))
        return layout.from_stored(host, spec) if layout.is_recoded(spec.dtype) else host

    def duplicate(self, view: Any) -> Any:
        view = view.deref(self._view_type)
        buffer = self._copy(view, self._memory, self._usage)
        return self._view_type(buffer, view.shape, view.element_type).ref

    @process.awaited_at_exit
    def _copy(self, view: Any, kind: int, usage: int) -> Any:
        self._require_usable()
        source = view.get_buffer()
        target = self.allocate(kind, usage, source.byte_length())
        done = self._hal.create_semaphore(0)
        self._hal.queue_copy(source, target, [(done, 0)], [(done, 1)])
        done.wait(1)
        return target


def why_unavailable(name: str) -> str | None:
    return _FORKED if name.partition(":")[0] in _drivers.inherited else _why_it_does_not_open(name)


@functools.cache
def _why_it_does_not_open(name: str) -> str | None:
    """Tries to open the device, and drops it again, as software Vulkan spins while one is open."""
    try:
        _drivers.open(_DRIVERS.get(name, name))
    except IREE_ERRORS as error:
        return _cause(str(error))
    return None


def available_targets() -> list[str]:
    """Returns the names of the targets that can run on this machine.

    >>> "cpu" in fr.available_targets()
    True
    """
    return [name for name in TARGETS if why_unavailable(name) is None]


def numbered(target: str, number: int) -> str:
    """Returns a device's name, such as "cuda:1". Device 0 has the plain name of the target."""
    return f"{target}:{number}" if number else target


def description(name: str) -> dict[str, Any]:
    kind, _, number = name.partition(":")
    found = _drivers.driver(_DRIVERS[kind]).query_available_devices()
    if int(number or 0) >= len(found):
        raise LookupError(f"its driver has {len(found)} device{'s' * (len(found) != 1)}")
    return dict(found[int(number or 0)])


def device_name(name: str) -> str:
    """Returns the driver's name for an available device."""
    return str(description(name)["name"])


def is_emulated(name: str) -> bool:
    """Whether the device of an available target is software that runs on the CPU."""
    return name != "cpu" and bool(re.search("llvmpipe|swiftshader", device_name(name), re.I))


_device = functools.cache(Device)


def refuse(name: str) -> NoReturn:
    raise TargetError(
        f"the target {name} cannot run here: {why_unavailable(name)}",
        f"Available targets: {', '.join(available_targets())}.",
    )


def get_device(name: str) -> Device:
    with _drivers.lock:
        if why_unavailable(name):
            refuse(name)
        return _device(name)
