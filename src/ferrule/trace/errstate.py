"""Decides which calls `np.errstate` applies to: the user's calls, but not Ferrule's own."""

import contextvars
import importlib
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from ferrule.source import is_users
from ferrule.trace import builder

#: In the order in which NumPy reports them.
_KINDS = "divide", "over", "invalid"
#: Reads NumPy's setting directly, as `np.geterr` would add a sixth to the time of a small `jit`
#: call.
current_setting = importlib.import_module("numpy._core.umath")._extobj_contextvar.get
DEFAULT_SETTING = contextvars.Context().run(current_setting)
#: Ferrule modules that only forward a user's call, which therefore still counts as the user's.
_MESSENGERS = "ferrule.trace.", "ferrule.numpy.namespace", "ferrule.scripting."
_last_seen = DEFAULT_SETTING, ""

#: Takes a function, its args and kwargs, and a thunk that traces the call. Returns the results.
Watcher = Callable[[Any, Any, dict[str, Any], Callable[[], Any]], Any]
_watchers: list[Watcher] = []
#: The checks are built from operations in a higher layer, which registers its watcher here.
register = _watchers.append


def raised_errors() -> str:
    """Returns the error kinds that `np.errstate` sets to "raise", such as "divide invalid"."""
    global _last_seen
    setting, kinds = _last_seen
    if current_setting() is not setting:
        raising = {kind for kind, action in np.geterr().items() if action == "raise"}
        kinds = " ".join(kind for kind in _KINDS if kind in raising)
        _last_seen = current_setting(), kinds
    return kinds


def _is_users_call(frame: FrameType | None) -> bool:
    while frame and not is_users(frame):
        module = str(frame.f_globals.get("__name__"))
        if module.startswith("ferrule") and not module.startswith(_MESSENGERS):
            return False
        frame = frame.f_back
    return True


def applies() -> bool:
    """Whether the call about to be traced needs floating-point checks for `np.errstate`."""
    return bool(raised_errors()) and builder.is_tracing() and _is_users_call(sys._getframe(1))


def traced_call(function: Any, args: Any, kwargs: dict[str, Any], call: Callable[[], Any]) -> Any:
    """Runs `call`, which traces `function`, and adds the checks that `np.errstate` asks for."""
    return _watchers[0](function, args, kwargs, call)
