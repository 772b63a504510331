"""Mirrors a module of NumPy, so that its functions make traced arrays inside a trace."""

import functools
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from ferrule.numpy.promotion import holds_traced, traced
from ferrule.trace.builder import is_tracing
from ferrule.trace.dispatch import dispatch, implemented
from ferrule.trace.foreign_types import has_own_ways
from ferrule.trace.running import staged

#: Options that NumPy's own functions lack. Outside a trace, the interpreter runs such calls.
_OWN_OPTIONS = frozenset(["descending", "size", "length"])
_LACKING_DTYPE = "fftfreq", "rfftfreq"
_UFUNC_METHODS = "accumulate", "at", "outer", "reduce", "reduceat"


def _has_foreign(values: Sequence[Any]) -> bool:
    """Whether any value overrides NumPy's functions. Searches nested lists and tuples too."""
    kinds: set[type] = set(map(type, values))
    nested = (x for x in values if type(x) in (list, tuple))
    return any(map(has_own_ways, kinds)) or any(map(_has_foreign, nested))


class TracedInsideTrace:
    def __init__(self, original: Any) -> None:
        functools.update_wrapper(self, original, updated=())
        self._original = original
        lacks_dtype = getattr(original, "__name__", "") in _LACKING_DTYPE
        self._own_options = _OWN_OPTIONS | {"dtype"} if lacks_dtype else _OWN_OPTIONS

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not self._own_options.isdisjoint(kwargs):
            return staged(dispatch)(self._original, args, kwargs)
        if not is_tracing():
            return self._original(*args, **kwargs)
        if _has_foreign([*args, *kwargs.values()]):
            # NumPy tries each type's override, and calls back into Ferrule for a traced array.
            result = self._original(*args, **kwargs)
            return traced(result).copy("K") if type(result) is np.ndarray else result
        return staged(dispatch)(self._original, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._original, name)
        if name not in _UFUNC_METHODS:
            return attribute

        def method(*args: Any, **kwargs: Any) -> Any:
            # NumPy itself would miss the traced values in a list.
            if not holds_traced(args) or _has_foreign(args):
                return attribute(*args, **kwargs)
            return dispatch(getattr(np.ufunc, name), (self._original, *args), kwargs)

        return method

    def __repr__(self) -> str:
        return repr(self._original)


def mirror(module: ModuleType) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Returns the `__getattr__` and `__dir__` for a module that mirrors `module`.

    A name with no traced implementation is NumPy's own object. Calling it on a traced array raises
    an error that names the function.
    """

    @functools.cache
    def attribute(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(module, name)
        return TracedInsideTrace(value) if callable(value) and value in implemented() else value

    return attribute, lambda: [name for name in dir(module) if not name.startswith("_")]


def mirrored(module: ModuleType, **submodules: ModuleType) -> ModuleType:
    """Creates a mirror of `module` in memory, so that it needs no source file."""
    made = ModuleType(f"ferrule.{module.__name__}", module.__doc__)
    attribute, names = mirror(module)
    vars(made).update(submodules, __getattr__=attribute, __dir__=names)
    return made
