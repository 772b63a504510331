"""Opens devices, and moves memory to and from them."""

import ctypes
import functools
import re
import threading
from typing import Any

import numpy as np

from ferrule import layout
from ferrule.dtypes import BFLOAT16, DType, NumPyArray
from ferrule.errors import TargetError
from ferrule.spec import Spec, static

TARGETS = ("cpu", "vulkan", "cuda")
_DRIVERS = {"cpu": "local-sync", "vulkan": "vulkan", "cuda": "cuda"}
_opening = threading.RLock()


@functools.cache
def iree() -> Any:
    """IREE's runtime, which is slow to import."""
    import iree.runtime

    iree.runtime._binding.disable_leak_checker()  # see _forever
    return iree.runtime


def _forever(resource: Any) -> Any:
    """Buffers do not keep their device alive, and freeing one after it crashes, even at exit."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(resource))
    return resource


@functools.cache
def instance() -> Any:
    return _forever(iree().VmInstance())


@functools.cache
def _driver(name: str) -> Any:
    return _forever(iree().get_driver(name))


@functools.cache
def _open(driver: str) -> Any:
    # This allocator reuses large buffers instead of faulting in new pages. It breaks Vulkan.
    allocators = ["caching"] if driver.startswith("local") else []
    return _forever(_driver(driver).create_default_device(allocators))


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
        self._hal = _open(_DRIVERS[name])
        memory, usage = iree().MemoryType, iree().BufferUsage
        mappable = name == "cpu"
        self._memory = memory.DEVICE_LOCAL | (memory.HOST_VISIBLE if mappable else 0)
        self._usage = usage.DEFAULT | (usage.MAPPING if mappable else 0)

    def executor(self, threads: bool) -> Any:
        """IREE's device for a call. The CPU has two, which share memory."""
        with _opening:
            return _open("local-task") if threads and self.name == "cpu" else self._hal

    def upload(self, array: NumPyArray) -> Any:
        """A copy of `array`, whose dtype is native. It may have any strides and alignment."""
        array = layout.to_stored(array)
        dense, element = np.asarray(array, order="C"), _element_type(array.dtype)
        if not dense.size:  # a buffer cannot be empty
            buffer = self._hal.allocator.allocate_buffer(self._memory, self._usage, 4)
            return iree().HalBufferView(buffer, dense.shape, element)
        return self._hal.allocator.allocate_buffer_copy(
            self._memory, self._usage, self._hal, dense.view(_buffer_dtype(dense.dtype)), element
        )

    def download(self, view: Any, shape: tuple[int, ...], dtype: DType) -> NumPyArray:
        """On the CPU this shares the view's memory."""
        if 0 in shape:
            return np.empty(shape, dtype)
        if layout.is_recoded(dtype):
            stored = layout.stored_spec(spec := Spec(shape, dtype))
            return layout.from_stored(self.download(view, static(stored.shape), stored.dtype), spec)
        if self.name == "cpu":
            return view.map().asarray(shape, _buffer_dtype(dtype)).view(dtype)
        # Device memory cannot be mapped, not even on a software Vulkan driver.
        memory, usage = iree().MemoryType, iree().BufferUsage
        staging = self._copy(
            view, memory.HOST_LOCAL | memory.DEVICE_VISIBLE, usage.TRANSFER | usage.MAPPING_SCOPED
        )
        return staging.map().asarray(shape, _buffer_dtype(dtype)).view(dtype).copy()

    def duplicate(self, view: Any) -> Any:
        return iree().HalBufferView(
            self._copy(view, self._memory, self._usage), view.shape, view.element_type
        )

    def _copy(self, view: Any, memory: int, usage: int) -> Any:
        source = view.get_buffer()
        target = self._hal.allocator.allocate_buffer(memory, usage, source.byte_length())
        done = self._hal.create_semaphore(0)
        self._hal.queue_copy(source, target, [(done, 0)], [(done, 1)])
        done.wait(1)
        return target


@functools.cache
def why_unavailable(name: str) -> str | None:
    """Opens the device and lets it go again, as software Vulkan spins while one is open."""
    try:
        _driver(_DRIVERS[name]).create_default_device()
    except (RuntimeError, ValueError, LookupError) as error:
        return re.sub(r"^.*?[A-Z_]{5,}; ", "", str(error).splitlines()[0])
    return None


def available_targets() -> list[str]:
    """The names of the targets that can run here."""
    return [name for name in TARGETS if why_unavailable(name) is None]


def device_name(name: str) -> str:
    """What the driver calls the device of an available target."""
    return str(_driver(_DRIVERS[name]).query_available_devices()[0]["name"])


def is_emulated(name: str) -> bool:
    """Whether the device of an available target is software that runs on the CPU."""
    return name != "cpu" and bool(re.search("llvmpipe|swiftshader", device_name(name), re.I))


_device = functools.cache(Device)


def get_device(name: str) -> Device:
    with _opening:
        if reason := why_unavailable(name):
            raise TargetError(
                f"the target {name} cannot run here: {reason}",
                f"The targets that can: {', '.join(available_targets())}.",
            )
        return _device(name)
