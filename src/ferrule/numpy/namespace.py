"""Mirrors a module of NumPy, so that its functions make traced arrays inside a trace."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from ferrule.numpy.promotion import holds_traced
from ferrule.trace.builder import is_tracing
from ferrule.trace.dispatch import dispatch, implemented
from ferrule.trace.running import staged

#: Options that NumPy's own functions lack. Outside a trace the interpreter serves them.
_OWN_OPTIONS = frozenset(["descending", "size", "length"])
_LACKING_DTYPE = "fftfreq", "rfftfreq"
_UFUNC_METHODS = "accumulate", "at", "outer", "reduce", "reduceat"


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
        attribute = getattr(self._original, name)
        if name not in _UFUNC_METHODS:
            return attribute

        def method(*args: Any, **kwargs: Any) -> Any:
            if not holds_traced(args):  # NumPy itself would miss those in a list
                return attribute(*args, **kwargs)
            return dispatch(getattr(np.ufunc, name), (self._original, *args), kwargs)

        return method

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
