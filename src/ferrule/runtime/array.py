"""An array on a device."""

from __future__ import annotations

import operator
import weakref
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ferrule import dlpack, dtypes, layout
from ferrule.conversion import to_numpy
from ferrule.dtypes import DType, NumPyArray
from ferrule.errors import DonatedError, ExchangeError, ReadOnlyError
from ferrule.runtime.devices import Device, get_device
from ferrule.spec import Spec


class Placement:
    """A type on a device. Placements are interned, so a call can compare them by identity."""

    __slots__ = ("__weakref__", "device", "spec", "stored", "stored_size")

    def __init__(self, spec: Spec, device: Device) -> None:
        self.spec, self.device = Spec(spec.shape, spec.dtype, device=device.name), device
        self.stored = layout.stored_spec(self.spec)
        self.stored_size = int(self.stored.size)


_placements: weakref.WeakValueDictionary[tuple[Spec, Device], Placement] = (
    weakref.WeakValueDictionary()
)


def placement(spec: Spec, device: Device) -> Placement:
    return _placements.get((spec, device)) or _placements.setdefault(
        (spec, device), Placement(spec, device)
    )


def _on_host(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *others: function(self._read(), *others)


def _both_ways(function: Callable[..., Any]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _on_host(function), lambda self, other: function(other, self._read())


class Array:
    """An immutable array on a device, as `jit` and `device_put` return.

    Outside `jit`, its operators and methods are NumPy's, and run on the host.

    >>> y = fr.device_put(np.arange(3))
    >>> np.asarray(y), y.shape
    (array([0, 1, 2]), (3,))
    """

    __slots__ = ("_host", "_is_exclusive", "_is_state", "_placement", "_view")

    def __init__(self, view: Any, placement: Placement, is_exclusive: bool = False) -> None:
        self._view = view  # None once donated
        self._placement = placement
        #: Whether no other Array shares its memory. A result may be a view of an argument.
        self._is_exclusive = is_exclusive
        #: True for a bundle's state, which survives donation, as all readers of `model.state` share
        #: it.
        self._is_state = False
        #: The base array of all NumPy views and DLPack consumers, so it is alive while any of them
        #: is.
        self._host: weakref.ref[NumPyArray] | None = None

    @property
    def spec(self) -> Spec:
        return self._placement.spec

    @property
    def shape(self) -> tuple[int, ...]:
        return self._placement.spec.shape  # type: ignore[return-value]

    @property
    def dtype(self) -> DType:
        return self.spec.dtype

    @property
    def ndim(self) -> int:
        return self.spec.ndim

    @property
    def size(self) -> int:
        return int(self.spec.size)

    @property
    def device(self) -> str:
        """The name of the target that holds the array."""
        return self._placement.device.name

    def _read(self) -> NumPyArray:
        """Returns a new read-only NumPy array of the values."""
        earlier = self._host
        flat = earlier() if earlier else None
        if (view := self._view) is None:
            raise donated(self)
        where = self._placement
        if flat is None:
            flat = where.device.read(view, where.stored.dtype, where.stored_size)
            latest, self._host = self._host, weakref.ref(flat)
            if latest is not earlier:  # another thread made a view that is no longer tracked
                self._is_exclusive = False
        stored = flat.reshape(where.stored.shape)
        if where.stored is where.spec:
            return stored
        host = layout.from_stored(stored, where.spec)
        host.flags.writeable = False
        return host

    def _require_no_copy(self) -> None:
        if self.device != "cpu":
            reason = f"it is on {self.device}"
        elif self.ndim and dtypes.bit_width(self.dtype) < 8:
            reason = "its elements are packed into bytes"
        else:
            return
        raise ExchangeError(
            f"this {self.spec} cannot be read without a copy, as {reason}", "Leave out copy=False."
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NumPyArray:
        if copy is False:
            self._require_no_copy()
        host = self._read()
        return host if dtype is None and not copy else np.array(host, dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> Any:
        """Exports the memory, or a copy for a consumer too old to know DLPack's read-only flag."""
        if must_share := options.get("copy") is False:
            self._require_no_copy()
        can_be_told = (options.get("max_version") or (0, 0)) >= (1, 0)
        host = self._read() if can_be_told or must_share else self._read().copy()
        return dlpack.to_capsule(host, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return np.empty(0).__dlpack_device__()

    def __setitem__(self, index: Any, value: Any) -> None:
        raise ReadOnlyError(
            "an Array is immutable", "Use fr.at(x)[index].set(value), or np.array(x)."
        )

    def __len__(self) -> int:
        return self.shape[0] if self.shape else len(self._read())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._read())

    def __repr__(self) -> str:
        values = (
            "donated"
            if self._view is None
            else np.array2string(self._read(), separator=", ", prefix="Array(")
        )
        return f"Array({values}, {self.spec}, device={self.device!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._read(), self.device)

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)
    __pow__, __rpow__ = _both_ways(operator.pow)
    __matmul__, __rmatmul__ = _both_ways(operator.matmul)
    __and__, __rand__ = _both_ways(operator.and_)
    __or__, __ror__ = _both_ways(operator.or_)
    __xor__, __rxor__ = _both_ways(operator.xor)
    __lshift__, __rlshift__ = _both_ways(operator.lshift)
    __rshift__, __rrshift__ = _both_ways(operator.rshift)
    __lt__, __gt__ = _both_ways(operator.lt)
    __le__, __ge__ = _both_ways(operator.le)
    __eq__, __ne__ = _on_host(operator.eq), _on_host(operator.ne)
    __neg__, __pos__ = _on_host(operator.neg), _on_host(operator.pos)
    __abs__, __invert__ = _on_host(abs), _on_host(operator.invert)
    __bool__, __int__, __float__ = _on_host(bool), _on_host(int), _on_host(float)
    __complex__ = _on_host(complex)
    __index__, __getitem__ = _on_host(operator.index), _on_host(operator.getitem)
    __str__, __format__ = _on_host(str), _on_host(format)
    __round__ = _on_host(lambda host, *digits: round(host[()], *digits))


def _forward(name: str) -> property:
    return property(lambda array: getattr(array._read(), name))


# Forward ndarray's attributes one by one, as `__getattr__` would slow down every call.
for _name in set(dir(np.ndarray)) - set(dir(Array)):
    if not _name.startswith("_"):
        setattr(Array, _name, _forward(_name))


def donated(array: Array) -> DonatedError:
    return DonatedError(
        f"this {array.spec} was donated to a call, which took over its memory",
        "Use that call's result instead, or leave the argument out of donate_argnums.",
    )


#: What a call takes: an Array on its device, or a NumPy array or scalar or a Python number, whose
#: dtype is supported and native.
Argument: TypeAlias = Any


def as_argument(value: Any, device: Device, what: str = "an argument") -> Argument:
    if type(value) is Array and value._placement.device is device:
        return value
    return to_numpy(value, what)


def upload(host: NumPyArray, device: Device) -> Array:
    where = placement(Spec(host.shape, host.dtype), device)
    return Array(device.upload(host, cached=False).ref, where, True)


def on_device(value: Any, device: Device, what: str) -> Array:
    argument = as_argument(value, device, what)
    return argument if type(argument) is Array else upload(argument, device)


def _restore(host: NumPyArray, name: str) -> Array:
    return upload(host, get_device(name))


def as_state(array: Array, *, is_watched: bool = False) -> Array:
    """Returns a second Array on the same memory. Donating either copies, so the new one survives.

    With `is_watched`, `is_untouched` can later tell whether the new Array has shared its memory.
    """
    array._is_exclusive = False
    if (view := array._view) is None:
        raise donated(array)
    state = Array(view, array._placement, is_watched)
    state._is_state = True
    return state


def is_untouched(array: Array) -> bool:
    """Whether no other Array or NumPy array has come to share memory through `array`."""
    is_mapped = array.device == "cpu" and array._host is not None and array._host() is not None
    return array._is_exclusive and not is_mapped


def surrender(array: Array) -> Any:
    """Returns a buffer view that a call may overwrite, which is a copy if the memory is shared."""
    if array._view is None:
        raise donated(array)
    if is_untouched(array) and not array._is_state:
        return array._view
    return array._placement.device.duplicate(array._view)
