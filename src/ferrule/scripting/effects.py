"""Stops a Python side effect before it happens in code that is traced only once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from ferrule.errors import TraceError
from ferrule.trace.builder import state
from ferrule.trace.tracer import Tracer

_Value = TypeVar("_Value")
_IMMUTABLE = int, float, complex, str, bytes, tuple, frozenset, np.generic


class _Running(threading.local):
    #: The containers that must not change, by id, as their aliasing depends on a traced test.
    frozen: dict[int, Any] | None = None


_running = _Running()


@contextmanager
def running() -> Iterator[None]:
    outer = _running.frozen
    _running.frozen = {} if outer is None else outer
    try:
        yield
    finally:
        _running.frozen = outer


def effect(what: str) -> None:
    """Raises inside a traced block, saying "this line `what`".

    A loop may catch that, and unroll.
    """
    if block := state.block:
        raise TraceError(
            f"this line {what}, which cannot be traced inside {block.description}",
            "Traced loops and branches can call only NumPy, math, SciPy's ufuncs, Ferrule and your "
            "own functions, and can change only traced arrays and local variables.",
        )


def fresh(value: _Value) -> _Value:
    """Marks `value` as created in the current block, so that changing it is no side effect."""
    if state.block:
        state.block.fresh[id(value)] = value
    return value


def is_fresh(value: Any) -> bool:
    return bool(state.block) and id(value) in state.block.fresh


def freeze(container: Any) -> None:
    if _running.frozen is not None:
        _running.frozen[id(container)] = container


def changing(value: Any) -> None:
    """Is called before `value` is mutated, and raises if a trace cannot record that."""
    kind = type(value)
    if _running.frozen and id(value) in _running.frozen:
        raise TraceError(
            f"cannot change this {kind.__name__}: whether another variable holds it too depends "
            "on a traced loop or branch",
            "Change a copy of it.",
        )
    if kind is not Tracer and not issubclass(kind, _IMMUTABLE) and not is_fresh(value):
        effect(f"changes a {'plain NumPy array' if kind is np.ndarray else kind.__name__}")


def iterated(value: _Value) -> _Value:
    if state.block and issubclass(type(value), Iterator) and not is_fresh(value):
        effect("advances an iterator")
    return value


def entered(manager: _Value) -> _Value:
    if type(manager) is not np.errstate:
        effect(f"enters a {type(manager).__name__}")
    return manager
