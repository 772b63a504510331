"""Intercepts accesses to items and attributes, which may run user code or mutate objects."""

import inspect
import types
from collections import defaultdict
from typing import Any

import numpy as np

from ferrule.numpy.promotion import holds_traced, traced
from ferrule.scripting import effects
from ferrule.scripting.calls import call
from ferrule.trace.builder import is_tracing, state
from ferrule.trace.tracer import Tracer

_MISSING = object()


def items(owner: Any, is_updated: bool) -> Any:
    """Returns the proxy to index in place of `owner`. `is_updated` marks the target of a `+=`."""
    return owner if type(owner) is Tracer or not is_tracing() else _Items(owner, is_updated)


def attributes(owner: Any, is_target: bool, is_updated: bool) -> Any:
    is_plain = type(owner) in (Tracer, types.ModuleType, np.ndarray, super) and not is_target
    return owner if is_plain or not is_tracing() else _Attributes(owner, is_updated)


def _method(owner: Any, name: str) -> Any:
    """Returns the owner's method `name`, rewritten, or None unless it is written in Python."""
    found = inspect.getattr_static(type(owner), name, None)
    return call(types.MethodType(found, owner)) if type(found) is types.FunctionType else None


def _is_traced(index: Any) -> bool:
    if type(index) is slice:
        return holds_traced([index.start, index.stop, index.step])
    return any(map(_is_traced, index)) if type(index) is tuple else holds_traced(index)


class _Items:
    def __init__(self, owner: Any, is_updated: bool) -> None:
        self._owner, self._is_updated, self._read = owner, is_updated, _MISSING

    def __getitem__(self, index: Any) -> Any:
        owner, kind = self._owner, type(self._owner)
        if kind is np.ndarray and _is_traced(index):
            owner = traced(owner)
        elif kind is defaultdict and index not in owner:
            effects.changing(owner)
        is_users = kind.__module__.partition(".")[0] not in ("builtins", "numpy", "ferrule")
        method = _method(owner, "__getitem__") if is_users else None
        self._read = method(index) if method else owner[index]
        if self._is_updated:
            effects.changing(owner if kind is np.ndarray else self._read)
        return self._read

    def __setitem__(self, index: Any, value: Any) -> None:
        if method := _method(self._owner, "__setitem__"):
            method(index, value)
        elif not (value is self._read and type(value) is Tracer) or type(self._owner) is np.ndarray:
            effects.changing(self._owner)
            self._owner[index] = value

    def __delitem__(self, index: Any) -> None:
        effects.changing(self._owner)
        del self._owner[index]


class _Attributes:
    def __init__(self, owner: Any, is_updated: bool) -> None:
        object.__setattr__(self, "held", [owner, is_updated, _MISSING])

    def __getattribute__(self, name: str) -> Any:
        owner, is_updated, _ = held = object.__getattribute__(self, "held")
        found = inspect.getattr_static(type(owner), name, None)
        is_computed = type(found) is property and type(found.fget) is types.FunctionType
        held[2] = call(found.fget)(owner) if is_computed else getattr(owner, name)
        if is_updated:
            effects.changing(held[2])
        return held[2]

    def __setattr__(self, name: str, value: Any) -> None:
        owner, _, read = object.__getattribute__(self, "held")
        if (
            type(owner) is Tracer
            and name in ("shape", "dtype")
            and owner.maker is not state.builder
        ):
            effects.effect(f"sets an array's {name}")
        is_stored = name in getattr(owner, "__dict__", ()) and value is read
        if not (is_stored and type(value) is Tracer):  # `self.u += du` stores the same tracer
            effects.changing(owner)
        setattr(owner, name, value)

    def __delattr__(self, name: str) -> None:
        effects.changing(owner := object.__getattribute__(self, "held")[0])
        delattr(owner, name)
