"""Decides what runs in place of each function that rewritten code calls."""

import builtins
import dataclasses
import functools
import inspect
import sys
import types
from collections.abc import Callable, Iterator, ValuesView
from typing import Any

import numpy as np

from ferrule.errors import TraceError
from ferrule.numpy.namespace import TracedInsideTrace
from ferrule.numpy.promotion import holds_traced
from ferrule.reach.code import is_library, is_own, package_of
from ferrule.scripting import effects, numbers, purity
from ferrule.scripting.rewriting import is_rewritten, rewritten
from ferrule.scripting.sources import NoSource
from ferrule.source import LIBRARIES, is_users
from ferrule.trace.builder import is_tracing, state
from ferrule.trace.dispatch import implemented

#: These call their function argument outside the trace, so it must not be rewritten.
_KEEPERS = frozenset(["callback", "custom_call", "jit", "script", "Script"])


class Wrapper:
    """The base class of what `script` returns."""

    function: Callable[..., Any]


def entry(function: Any) -> Any:
    """Returns the rewritten form of the function given to `script`, even if it is installed."""
    inner = function
    while isinstance(inner, functools.partial | types.MethodType):
        inner = inner.func if isinstance(inner, functools.partial) else inner.__func__
    inner = inner if type(inner) is types.FunctionType else type(inner).__call__
    if type(inner) is not types.FunctionType:
        raise TraceError(f"script: {_name(function)} has no source, as it is not written in Python")
    try:
        rewritten(inner)
    except NoSource as error:
        raise TraceError(
            f"script: {_name(inner)} {error}",
            "script reads the source of a function from its file or its notebook's cell.",
        ) from None
    return call(function, package_of(inner.__globals__.get("__name__")))


def call(function: Any, package: str | None = None) -> Any:
    """Returns what to call in place of `function`. `package` is user code, even if installed."""
    if not is_tracing():
        return function
    kind = type(function)
    if issubclass(kind, Wrapper):
        return entry(function.function)
    if kind is types.MethodType and not is_own(getattr(function, "__module__", None)):
        return functools.partial(call(function.__func__, package), function.__self__)
    if kind is functools.partial:
        return functools.partial(call(function.func, package), *function.args, **function.keywords)
    if kind is types.FunctionType and _is_users(function.__globals__.get("__name__"), package):
        try:
            return function if is_rewritten(function) else _as_generator(rewritten(function))
        except NoSource as error:
            effects.effect(f"calls {_name(function)}, which {error}")
            return function
    if kind is type and _is_users(function.__module__, package):
        return functools.partial(_construct, function)
    if type(method := kind.__call__) is types.FunctionType and _is_users(kind.__module__, package):
        return functools.partial(call(method, package), function)
    return _of_library(function)


def _as_generator(function: types.FunctionType) -> Any:
    if not inspect.isgeneratorfunction(function):
        return function
    return lambda *args, **options: effects.fresh(function(*args, **options))


def _is_users(module: Any, package: str | None) -> bool:
    if not is_library(module):
        return True
    if package is None:
        frame = sys._getframe()
        while frame.f_back and not is_users(frame):
            frame = frame.f_back
        package = package_of(frame.f_globals.get("__name__"))
    return package_of(module) == package and package not in LIBRARIES


def _name(function: Any) -> str:
    return f"`{getattr(function, '__name__', type(function).__name__)}`"


def _construct(kind: Any, /, *args: Any, **options: Any) -> Any:
    start = kind.__init__
    is_generated = dataclasses.is_dataclass(kind) and start.__code__.co_filename.startswith("<")
    is_record = issubclass(kind, tuple) and hasattr(kind, "_fields")
    if (
        is_record
        or issubclass(kind, BaseException)
        or (is_generated and not hasattr(kind, "__post_init__"))
    ):
        return effects.fresh(kind(*args, **options))
    if kind.__new__ is not object.__new__ or type(start) is not types.FunctionType:
        effects.effect(f"makes a {kind.__name__}")
        return kind(*args, **options)
    instance = effects.fresh(object.__new__(kind))
    call(start)(instance, *args, **options)
    return instance


def _of_library(function: Any) -> Any:
    is_pure = purity.is_pure(function)
    if not is_pure and (owner := purity.changed_by(function)) is None:
        effects.effect(f"calls {_name(function)}")
        return function
    if not is_pure:
        effects.changing(owner)
    if function is builtins.super:
        return function
    return functools.partial(_call_library, function)


def _call_library(function: Any, /, *args: Any, **options: Any) -> Any:
    is_extreme = (function is min or function is max) and args
    if is_extreme and (options or isinstance(args[0], Iterator | ValuesView)):
        return _extreme(function, *args, **options)  # a key or an iterator may hide traced values
    given = [*args, *options.values()]
    if holds_traced(args) and (own := numbers.on_traced(function, options)):
        return own(*args, **options)
    if purity.takes_functions(function) and getattr(function, "__name__", "") not in _KEEPERS:
        args = tuple(map(_as_callback, args))
        options = {key: _as_callback(value) for key, value in options.items()}
    if (is_numpys := purity.is_numpys(function)) and holds_traced(given):
        function = TracedInsideTrace(function) if function in implemented() else function
    if not state.block:
        return function(*args, **options)
    for each in given:
        effects.iterated(each)
    if purity.makes_text(function):
        numbers.shown(given)
    if is_numpys:
        function, args, options = purity.on_read_only_arrays(function, args, options)
    result = function(*args, **options)
    is_new_array = type(result) is np.ndarray and result.base is None and is_numpys
    return effects.fresh(result) if is_new_array or purity.makes_object(function) else result


def _extreme(function: Any, *args: Any, key: Any = None, **options: Any) -> Any:
    items = list(effects.iterated(args[0]) if len(args) == 1 else args)
    if not items or options.keys() - ({"default"} if len(args) == 1 else set()):
        return function(*([items] if len(args) == 1 else args), **options)
    keys = items if key is None else list(map(call(key), items))
    if holds_traced(keys):
        return numbers.extreme_by(function, keys, items)
    return items[function(range(len(keys)), key=keys.__getitem__)]


def _as_callback(value: Any) -> Any:
    is_function = type(value) in (types.FunctionType, types.MethodType, types.BuiltinFunctionType)
    is_ours = is_own(getattr(value, "__globals__", {}).get("__name__")) if is_function else False
    if not is_function or is_ours:
        return value
    new = call(value)
    return (
        new
        if type(new) is types.FunctionType
        else functools.update_wrapper(functools.partial(new), value)
    )
