"""Separates a call's static and donated arguments from the others, and builds cache keys."""

import inspect
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from ferrule import dtypes, nesting
from ferrule.errors import ArgumentError
from ferrule.exact import Exact
from ferrule.runtime.array import Array, Placement
from ferrule.trace.operands import is_array

_ndarray = np.ndarray
_SCALARS = frozenset([*dtypes.PYTHON_SCALARS, *(dtype.type for dtype in dtypes.SHORT_NAMES)])
#: For these types, equal values behave identically.
_EXACT = frozenset([bool, int, str, type(None)])


def positional_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # many built-in functions have no signature
        return []
    return [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]


class Selection:
    """A subset of a function's parameters, whether a call passes them by position or by name."""

    def __init__(
        self, function: Callable[..., Any], what: str, numbers: Any, names: Any = ()
    ) -> None:
        self.numbers = set(numbers if isinstance(numbers, Iterable) else [numbers])
        self.names = {names} if isinstance(names, str) else set(names)
        if not self:
            return
        parameters = inspect.signature(function).parameters.values()
        kinds = {parameter.kind for parameter in parameters}
        positional = positional_names(function)
        unknown: list[Any] = []
        if inspect.Parameter.VAR_POSITIONAL not in kinds:
            unknown += [
                n for n in self.numbers if n not in range(-len(positional), len(positional))
            ]
            self.numbers = {n + len(positional) if n < 0 else n for n in self.numbers}
        if inspect.Parameter.VAR_KEYWORD not in kinds:
            unknown += self.names - {parameter.name for parameter in parameters}
        if unknown:
            raise ArgumentError(f"jit: the function has no parameter {unknown[0]!r} to make {what}")
        for number, name in enumerate(positional):
            if number in self.numbers or name in self.names:
                self.numbers.add(number)
                self.names.add(name)

    def __bool__(self) -> bool:
        return bool(self.numbers or self.names)

    def split(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[dict[Any, Any], tuple[Any, ...], dict[str, Any]]:
        """Returns the selected arguments, and `args` and `kwargs` with None in their places."""
        chosen: dict[Any, Any] = {}
        others, count = [*args], len(args)
        for number in self.numbers:
            if -count <= number < count:
                chosen[number % count] = args[number]
                others[number] = None
        if kwargs and not self.names.isdisjoint(kwargs):
            chosen |= {name: value for name, value in kwargs.items() if name in self.names}
            kwargs = {name: None if name in self.names else x for name, x in kwargs.items()}
        return chosen, tuple(others), kwargs


def replaced(args: tuple[Any, ...], kwargs: dict[str, Any], new: dict[Any, Any]) -> tuple[Any, Any]:
    return tuple(new.get(n, x) for n, x in enumerate(args)), {
        k: new.get(k, x) for k, x in kwargs.items()
    }


def sketch(values: Iterable[Any], leaves: list[Any]) -> tuple[Hashable, ...]:
    """Returns a key for the structure and types of `values`, and appends their leaves to `leaves`.

    It runs on every call, so it is faster than `flatten`, but exact only for `is_direct` leaves.
    """
    parts: list[Any] = []
    for value in values:
        if (kind := type(value)) is Array:
            parts.append(value._placement)
        elif kind is _ndarray:
            parts.append((value.shape, value.dtype, value.strides))
        elif kind in _SCALARS:
            parts.append(value if kind is bool else kind)
        else:
            if value is None:
                parts.append(None)
            elif kind is tuple or kind is list:
                parts.append((kind, sketch(value, leaves)))
            elif kind is dict:
                parts.append((kind, *value, *map(type, value), sketch(value.values(), leaves)))
            else:
                parts.append(_sketch_of_other(value, leaves))
            continue
        leaves.append(value)
    return tuple(parts)


def _sketch_of_other(value: Any, leaves: list[Any]) -> Any:
    inner, structure = nesting.flatten(value, sort_keys=False)
    return type(value) if structure.is_leaf() else (type(value), structure, sketch(inner, leaves))


def is_direct(value: Any, where: Placement) -> bool:
    """Whether `value` can be passed as an argument of placement `where` without conversion."""
    if type(value) is Array:
        return value._placement.device is where.device
    if type(value) is np.ndarray:
        return bool(value.dtype == where.spec.dtype)
    return type(value) in _SCALARS


def static_sketch(statics: dict[Any, Any]) -> tuple[Any, ...]:
    """Returns a key like `static_key`, but faster for bools, numbers, strings and None."""
    parts: tuple[Any, ...] = ()
    for value in statics.values():
        if (kind := type(value)) in _EXACT or (kind is float and abs(value) > 0):
            parts += kind, value
        else:
            return static_key(statics)
    return parts


def static_key(statics: dict[Any, Any]) -> tuple[tuple[Any, Exact], ...]:
    """Returns each static parameter's position or name with its value. Raises if unhashable."""
    for leaf in nesting.flatten(statics, sort_keys=False)[0]:
        if is_array(leaf) or not isinstance(leaf, Hashable):
            raise ArgumentError(
                f"jit: a static argument must be hashable, and a {type(leaf).__name__} is not",
                "Pass a tuple, or leave the argument out of static_argnums.",
            )
    return tuple((parameter, Exact(value)) for parameter, value in statics.items())
