"""Routes a NumPy call on a traced array to its implementation in `ferrule.numpy`."""

import functools
import inspect
import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ferrule.errors import ArgumentError, FerruleError, UnsupportedError
from ferrule.source import location_of
from ferrule.trace import errstate
from ferrule.trace.advice import with_advice
from ferrule.trace.memory_order import lay_out
from ferrule.trace.mistakes import explained

Implementation = Callable[..., Any]

_implementations: dict[Any, Implementation] = {}
#: Maps the name of a `scipy.special` ufunc to a factory for its traced implementation.
SCIPY_UFUNCS: dict[str, Callable[[Any], Implementation]] = {}
#: Options that do not affect a traced array. They are dropped unless the implementation takes them.
_IDLE_OPTIONS = frozenset(["like", "subok", "device", "order"])
#: NumPy's sentinel for an option that was not given.
_NOT_GIVEN = vars(np)["_NoValue"]
#: Built-in errors that may mean a malformed argument got past an implementation's own checks.
_UNMEANT = ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError


def implements(*originals: Any) -> Callable[[Implementation], Implementation]:
    """Returns a decorator that registers the traced implementation of these NumPy functions."""

    def register(implementation: Implementation) -> Implementation:
        _implementations.update(dict.fromkeys(originals, implementation))
        return implementation

    return register


def implements_each(*originals: Any) -> Callable[[Implementation], Implementation]:
    """Like `implements`, but passes the NumPy function's name as the first argument."""

    def register(implementation: Implementation) -> Implementation:
        for original in originals:
            _implementations[original] = functools.partial(implementation, original.__name__)
        return implementation

    return register


def implemented() -> Collection[Any]:
    return _implementations.keys()


@functools.cache
def _parameters(implementation: Implementation) -> Collection[str]:
    return inspect.signature(implementation).parameters


def dispatch(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if errstate.applies():
        call = functools.partial(dispatch, function, args, kwargs)
        return errstate.traced_call(function, args, kwargs, call)
    implementation = _implementations.get(function) or _of_scipy(function)
    if implementation is None:
        raise unsupported(qualified_name(function))
    names = _parameters(implementation)
    if "order" in names or "order" in kwargs:
        args, kwargs = _with_plain_order(function, names, args, kwargs)
    options = {
        key: value
        for key, value in kwargs.items()
        if value is not _NOT_GIVEN and (key not in _IDLE_OPTIONS or key in names)
    }
    try:
        results = implementation(*args, **options)
    except FerruleError:
        raise
    except _UNMEANT as error:
        name = qualified_name(function)
        try:
            inspect.signature(implementation).bind(*args, **options)
        except TypeError as mismatch:
            raise UnsupportedError(f"{name} on traced arrays: {mismatch}") from None
        if isinstance(error.__cause__, FerruleError):  # NumPy wraps errors raised by a conversion
            raise error.__cause__ from None
        is_users_own = location_of(error) is not None
        if not is_users_own and (refusal := explained(name, function, args, kwargs)):
            raise refusal from None
        raise
    lay_out(function, args, kwargs, results)
    return results


def _with_plain_order(
    function: Any, names: Collection[str], args: Any, kwargs: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """Checks a call's memory `order`, which NumPy takes in either case, and makes it upper case."""

    def plain(name: str, value: Any) -> Any:
        if name != "order" or not isinstance(value, str):
            return value
        if value.upper() not in ("C", "F", "A", "K"):
            raise ArgumentError(
                f"{function.__name__}: order must be 'C', 'F', 'A' or 'K', not {value!r}"
            )
        return value.upper()

    args = (*map(plain, names, args), *args[len(names) :])
    return args, {name: plain(name, value) for name, value in kwargs.items()}


def _of_scipy(function: Any) -> Implementation | None:
    name = getattr(function, "__name__", "")
    is_scipys = getattr(sys.modules.get("scipy.special"), name, None) is function
    return SCIPY_UFUNCS[name](function) if is_scipys and name in SCIPY_UFUNCS else None


def qualified_name(function: Any) -> str:
    module = getattr(function, "__module__", None)
    return f"{module}.{function.__name__}" if module else function.__name__


def unsupported(name: str) -> UnsupportedError:
    return UnsupportedError(
        f"{name} is not supported on traced arrays",
        with_advice(
            "docs/numpy.md lists what is supported. fr.callback runs any other function on the "
            "host."
        ),
    )
