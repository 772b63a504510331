"""What becomes of IREE's objects when the process forks or exits."""

import atexit
import ctypes
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, Protocol, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])
#: Wait this long for running calls at exit. A longer call likely outlasts the process, harmlessly.
_MOST_SECONDS_AT_EXIT = 2


class Heir(Protocol):
    def _after_fork(self) -> None: ...


_heirs: weakref.WeakSet[Heir] = weakref.WeakSet()
_native_code: set[CodeType] = set()
#: The thread that runs the exit handlers, once they have begun.
exiting: int | None = None


def forever(resource: Any) -> Any:
    """Leaks `resource`, so that it is not freed even at exit, and returns it."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(resource))
    return resource


#: Set with `exiting`, for the kernels of other threads to see.
exit_flag = forever(ctypes.c_int32())


def tell_of_forks(heir: Heir) -> None:
    """Has a forked child call `heir._after_fork()`, as the other threads do not survive a fork."""
    _heirs.add(heir)


def _tell_heirs() -> None:
    for heir in list(_heirs):
        heir._after_fork()


def awaited_at_exit(function: _Function) -> _Function:
    """Decorates a function that releases the GIL inside IREE. It must call `end_if_exiting`.

    At exit, Python kills a daemon thread that asks for the GIL, which aborts in IREE's C++.
    """
    _native_code.add(function.__code__)
    return function


def end_if_exiting() -> None:
    if exiting is not None and exiting != threading.get_ident():
        raise SystemExit  # ends a thread quietly


def _is_in_iree(frame: FrameType | None) -> bool:
    while frame is not None and frame.f_code not in _native_code:
        frame = frame.f_back
    return frame is not None


def _await_calls() -> None:
    global exiting
    exiting, deadline = threading.get_ident(), time.monotonic() + _MOST_SECONDS_AT_EXIT
    exit_flag.value = 1
    while any(map(_is_in_iree, sys._current_frames().values())) and time.monotonic() < deadline:
        time.sleep(0.001)


atexit.register(_await_calls)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_tell_heirs)
