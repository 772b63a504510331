"""Which functions of Python and its libraries have no side effects."""

import builtins
import cmath
import copy
import dataclasses
import functools
import itertools
import math
import operator
import types
from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule.numpy.namespace import TracedInsideTrace
from ferrule.reach.code import is_own, package_of
from ferrule.scripting import effects
from ferrule.trace.dispatch import implemented

_MAKERS = "dict enumerate filter iter list map reversed set sorted zip"
_TEXTS = "ascii format repr str"
_OTHERS = (
    "abs all any bin bool callable chr complex divmod float frozenset getattr hasattr hex int "
    "isinstance issubclass len max min next object oct ord pow range round slice sum "
    "super tuple type"
)
_BUILT_IN = [vars(builtins)[name] for name in f"{_MAKERS} {_TEXTS} {_OTHERS}".split()]
_IN_PLACE = [x for x in dir(operator) if x.startswith("i") and hasattr(np.ndarray, f"__{x}__")]
_PURE = {
    id(each)
    for each in (
        *_BUILT_IN,
        *(x for module in (math, cmath, itertools) for x in vars(module).values()),
        *(
            vars(operator)[name]
            for name in {*operator.__all__} - {*_IN_PLACE, "setitem", "delitem", "call", "iconcat"}
        ),
        *(operator.index, operator.invert, functools.reduce, functools.partial),
        *(copy.copy, copy.deepcopy, dataclasses.replace),
        *(np.dtype, np.finfo, np.iinfo, np.errstate, np.isscalar, np.issubdtype, np.ndindex),
    )
}
_CONTAINERS = list, dict, set
#: The methods of those containers that do not mutate.
_READERS = frozenset(
    [
        "copy",
        "count",
        "difference",
        "get",
        "index",
        "intersection",
        "isdisjoint",
        "issubset",
        "items",
        "keys",
        "union",
        "values",
    ]
)
_VALUES = int, float, complex, str, bytes, tuple, frozenset, range, slice, np.generic, np.dtype
#: NumPy functions and methods that have side effects even on a read-only array.
_IMPURE = frozenset(
    [
        "dump",
        "resize",
        "save",
        "savetxt",
        "savez",
        "savez_compressed",
        "setflags",
        "tofile",
        "genfromtxt",
        "loadtxt",
    ]
)


def _owner(function: Any) -> Any:
    is_method = type(function) in (types.BuiltinMethodType, types.MethodWrapperType)
    return function.__self__ if is_method else None


def is_numpys(function: Any) -> bool:
    """Whether `function` is an array function that mutates at most its own arguments."""
    kind = type(function)
    if kind in (np.ufunc, TracedInsideTrace) or type(_owner(function)) is np.ufunc:
        return True
    if type(_owner(function)) is np.ndarray:
        return function.__name__ not in _IMPURE
    if kind is type(np.sum):
        return function.__name__ not in _IMPURE
    is_in_numpy = package_of(getattr(function, "__module__", None)) == "numpy"
    return is_in_numpy and kind.__hash__ is not None and function in implemented()


def is_pure(function: Any) -> bool:
    owner, module = _owner(function), getattr(function, "__globals__", {}).get("__name__")
    if id(function) in _PURE or is_numpys(function) or issubclass(type(owner), _VALUES):
        return True
    if issubclass(type(owner), _CONTAINERS):
        return function.__name__ in _READERS
    if issubclass(type(function), type):
        return issubclass(function, np.generic | BaseException) or is_own(function.__module__)
    is_record = getattr(function, "__name__", "") in ("_replace", "_asdict")
    return (
        is_own(module)
        or is_own(type(function).__module__)
        or (is_record and module == "collections")
    )


def changed_by(function: Any) -> Any:
    """Returns the container that `function` is a bound method of, or None."""
    return owner if issubclass(type(owner := _owner(function)), _CONTAINERS) else None


def _is_built_in(function: Any, names: str) -> bool:
    return any(function is vars(builtins)[name] for name in names.split())


def makes_object(function: Any) -> bool:
    is_copy = function in (copy.copy, copy.deepcopy) or (
        issubclass(type(_owner(function)), _CONTAINERS) and function.__name__ == "copy"
    )
    is_lazy = getattr(function, "__module__", None) == "itertools"
    return is_copy or is_lazy or _is_built_in(function, _MAKERS)


def makes_text(function: Any) -> bool:
    return _is_built_in(function, _TEXTS) or type(_owner(function)) is str


def takes_functions(function: Any) -> bool:
    module = getattr(function, "__module__", None)
    return module != "builtins" or _is_built_in(function, "filter iter map max min sorted")


def on_read_only_arrays(
    function: Any, args: Sequence[Any], options: dict[str, Any]
) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    """Returns the call with read-only views of its plain arrays, so that NumPy rejects writes."""

    def guarded(x: Any) -> Any:
        if type(x) is tuple:
            return tuple(map(guarded, x))
        if type(x) is np.ndarray and x.flags.writeable and not effects.is_fresh(x):
            x = x.view()
            x.flags.writeable = False
        return x

    if getattr(function, "__name__", "") == "at" and args:  # ufunc.at ignores that flag
        effects.changing(args[0])
    if type(owner := _owner(function)) is np.ndarray:
        function = getattr(guarded(owner), function.__name__)
    return function, guarded(tuple(args)), {key: guarded(x) for key, x in options.items()}
