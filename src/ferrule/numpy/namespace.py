"""Mirrors a module of NumPy, so that its functions make traced arrays inside a trace."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ferrule.trace.builder import is_tracing
from ferrule.trace.dispatch import dispatch, implemented
from ferrule.trace.running import staged

#: Options that NumPy's own functions lack. Outside a trace the interpreter serves them.
_OWN_OPTIONS = frozenset(["descending", "size", "length"])
_LACKING_DTYPE = "fftfreq", "rfftfreq"


class _TracedInsideTrace:
    def __init__(self, original: Any) -> None:
        functools.update_wrapper(self, original, updated=())
        self._original = original
        lacks_dtype = getattr(original, "__name__", "") in _LACKING_DTYPE
        self._own_options = _OWN_OPTIONS | {"dtype"} if lacks_dtype else _OWN_OPTIONS

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if is_tracing() or not self._own_options.isdisjoint(kwargs):
            return staged(dispatch)(self._original, args, kwargs)
        return self._original(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def __repr__(self) -> str:
        return repr(self._original)


def mirror(module: ModuleType) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A module's `__getattr__` and `__dir__`.

    A name that has no traced form is NumPy's own, which refuses traced arrays by its name.
    """

    @functools.cache
    def attribute(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(module, name)
        return _TracedInsideTrace(value) if callable(value) and value in implemented() else value

    return attribute, lambda: [name for name in dir(module) if not name.startswith("_")]
