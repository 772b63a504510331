"""Routes a NumPy call on a traced array to its implementation in `ferrule.numpy`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from ferrule.errors import UnsupportedError
from ferrule.trace.builder import is_tracing

_implementations: dict[Any, Callable[..., Any]] = {}

Implementation = Callable[..., Any]


def implements(*originals: Any) -> Callable[[Implementation], Implementation]:
    """Registers the traced form of NumPy functions."""

    def register(implementation: Implementation) -> Implementation:
        _implementations.update(dict.fromkeys(originals, implementation))
        return implementation

    return register


def implemented() -> list[Any]:
    return list(_implementations)


class _TracedInsideTrace:
    """A NumPy function that makes traced arrays inside a trace, even from plain ones."""

    def __init__(self, original: Any) -> None:
        functools.update_wrapper(self, original, updated=())
        self._original = original

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if is_tracing():
            return dispatch(self._original, args, kwargs)
        return self._original(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


def public_form(value: Any) -> Any:
    """One of NumPy's names, as `ferrule.numpy` gives it."""
    return _TracedInsideTrace(value) if callable(value) and value in _implementations else value


def dispatch(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    implementation = _implementations.get(function)
    if implementation is None:
        raise unsupported(qualified_name(function))
    if kwargs:
        kwargs = {key: value for key, value in kwargs.items() if not _says_nothing(key, value)}
    try:
        return implementation(*args, **kwargs)
    except TypeError:
        try:
            inspect.signature(implementation).bind(*args, **kwargs)
        except TypeError as mismatch:
            raise UnsupportedError(
                f"{qualified_name(function)} on traced arrays: {mismatch}"
            ) from None
        raise


def _says_nothing(keyword: str, value: Any) -> bool:
    """Whether an option makes no difference to a traced array."""
    return keyword in ("like", "subok", "device") or (keyword == "order" and value == "C")


def qualified_name(function: Any) -> str:
    module = getattr(function, "__module__", None)
    return f"{module}.{function.__name__}" if module else function.__name__


def unsupported(name: str) -> UnsupportedError:
    return UnsupportedError(
        f"{name} is not supported on traced arrays", "docs/numpy.md lists what is."
    )
