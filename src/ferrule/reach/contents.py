"""Remembers what an array or a container held, to tell later whether it still does."""

import hashlib
import mmap
import operator
import weakref
from typing import Any

import numpy as np

from ferrule.dtypes import NumPyArray
from ferrule.reach.objects import PLAIN

#: A larger array is remembered by its hash, which is slower to check but takes no memory.
MOST_COPIED_BYTES = 2**26
#: Below this, a temporary copy costs less than viewing the memory as bytes.
_FEWEST_VIEWED_BYTES = 2**14
_CHUNK = 2**16


def is_unchanged(old: Any, new: Any) -> bool:
    """Whether `new` is the object `old`, or a plain value of the same type and bits."""
    kind = type(old)
    if old is new or kind is not type(new):
        return old is new
    if kind in (float, complex) or issubclass(kind, np.generic):
        return np.asarray(old).tobytes() == np.asarray(new).tobytes()
    if kind is tuple:
        return len(old) == len(new) and all(map(is_unchanged, old, new))
    return kind in PLAIN and old == new


class Items:
    def __init__(self, items: list[Any]) -> None:
        self._items, self.bytes = items, 8 * len(items)

    def match(self, items: list[Any]) -> bool:
        if len(items) != len(self._items):
            return False
        return any(all(map(same, self._items, items)) for same in (operator.is_, is_unchanged))


class Elements:
    def __init__(self, array: NumPyArray) -> None:
        self._type, self.bytes = (array.shape, array.dtype), array.nbytes
        self._saved = _digest(array) if self.bytes > MOST_COPIED_BYTES else array.tobytes()

    def match(self, array: NumPyArray | None) -> bool:
        if array is None or (array.shape, array.dtype) != self._type:
            return False
        if self.bytes > MOST_COPIED_BYTES:
            return _digest(array) == self._saved
        if self.bytes < _FEWEST_VIEWED_BYTES or not array.flags.c_contiguous:
            return array.tobytes() == self._saved
        return self._saved.startswith(array.reshape(-1).view(np.uint8).data)


def _digest(array: NumPyArray) -> bytes:
    checksum = hashlib.sha256()
    for chunk in np.nditer(array, ["external_loop", "buffered"], buffersize=_CHUNK):
        checksum.update(chunk.tobytes())  # type: ignore[attr-defined]
    return checksum.digest()


def is_frozen(array: NumPyArray) -> bool:
    """Whether the array's memory is immutable.

    A read-only flag is no proof: views may be writable.
    """
    base: Any = array
    while isinstance(base, np.ndarray | memoryview):
        base = base.obj if isinstance(base, memoryview) else base.base
    return type(base) in (bytes, mmap.mmap) and memoryview(base).readonly


#: By the array's id, so that all signatures and functions share one copy.
_copies: weakref.WeakValueDictionary[int, Elements] = weakref.WeakValueDictionary()


def remembered(owner: Any, value: NumPyArray | list[Any]) -> Items | Elements:
    if isinstance(value, list):
        return Items(value)
    if (copy := _copies.get(id(owner))) is None or not copy.match(value):
        copy = _copies[id(owner)] = Elements(value)
    return copy
