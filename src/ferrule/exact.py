"""Cache keys that tell apart equal values that act differently, as 1 and 1.0, or 0.0 and -0.0."""

import functools
import hashlib
import types
from collections import deque
from collections.abc import Hashable
from typing import Any

import numpy as np

_PLAIN = frozenset([type(None), bool, int, str, bytes])


class Exact:
    """Wraps a static value.

    Two are equal if their types and bits were, recursively, when wrapped.
    """

    __slots__ = ("_key", "value")

    def __init__(self, value: Any) -> None:
        self.value, self._key = value, _key(value, ())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Exact) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return repr(self.value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Exact, (self.value,)


class _Identity:
    """Compares by identity, and keeps the object alive so that its id is not reused."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self._value is other._value

    def __hash__(self) -> int:
        return id(self._value)


def attributes(value: Any) -> dict[str, Any]:
    """Returns the attributes in an instance's dict and slots, without cached properties."""
    kind, found = type(value), dict(getattr(value, "__dict__", ()))
    for base in kind.__mro__:
        for name, member in vars(base).items() if found or "__slots__" in vars(base) else ():
            if isinstance(member, functools.cached_property):
                found.pop(name, None)
            elif isinstance(member, types.MemberDescriptorType) and hasattr(value, name):
                found[name] = getattr(value, name)
    return found


def _key(value: Any, outer: tuple[int, ...]) -> Any:
    """Returns the key of `value`.

    `outer` has the ids of the enclosing objects, to detect cycles.
    """
    kind: Any = type(value)
    if kind in _PLAIN:
        return kind, value
    if id(value) in outer:
        return outer.index(id(value))
    if issubclass(kind, float | complex | np.generic | np.ndarray):
        array = np.asarray(value)
        return kind, array.dtype, array.shape, hashlib.sha256(array.tobytes()).digest()
    if getattr(kind, "__eq__", None) is object.__eq__ or issubclass(kind, type):
        return _Identity(value)  # `jit` watches the attributes of such an object
    if kind is types.MethodType:
        return value.__func__, _Identity(value.__self__)
    if kind.__module__.startswith("ferrule."):
        return (kind, value) if isinstance(value, Hashable) else _Identity(value)

    def keys(values: Any) -> Any:
        return tuple(_key(each, (*outer, id(value))) for each in values)

    held = attributes(value)
    if issubclass(kind, tuple | list | deque | set | frozenset | dict):
        own = keys(value), keys(value.values() if isinstance(value, dict) else ())
    elif isinstance(value, Hashable):
        own = value, None if held else repr(value)  # repr tells Decimal("1.0") from Decimal("1")
    else:
        own = None, None if held else _Identity(value)
    return kind, own, tuple(held), keys(held.values())
