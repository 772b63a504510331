"""Dispatches operators on traced values to NumPy's rules, Python's rules or another type."""

from collections.abc import Callable
from numbers import Number
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dims import Dim
from ferrule.trace.dispatch import dispatch
from ferrule.trace.foreign_types import has_override, takes_operator, takes_operator_of_number
from ferrule.trace.storage import Stored


def is_weak(value: Any) -> bool:
    """Whether `value` is a plain or traced Python scalar, which is weakly typed in promotion."""
    if isinstance(value, Stored):
        return value.weak
    return type(value) in dtypes.PYTHON_SCALARS or isinstance(value, Dim)


def operate(ufunc: np.ufunc, *operands: Any) -> Any:
    if all(map(is_weak, operands)):
        return dispatch(Number, (ufunc, *operands), {})
    if any(
        map(takes_operator_of_number if any(map(is_weak, operands)) else takes_operator, operands)
    ):
        return NotImplemented
    if ufunc is np.multiply and _repeats_a_sequence(*operands):
        return NotImplemented
    return _apply(ufunc, operands, {})


def _repeats_a_sequence(x: Any, y: Any) -> bool:
    """Whether this is a scalar times a list or tuple, which repeats the sequence, as in NumPy."""
    pairs = (x, y), (y, x)
    return any(isinstance(a, Stored) and a.is_scalar and type(b) in (list, tuple) for a, b in pairs)


def _apply(ufunc: np.ufunc, operands: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if has_override(map(type, operands), "__array_ufunc__"):
        return ufunc(*operands, **options)
    return dispatch(ufunc, operands, options)


def divide_with_remainder(x: Any, y: Any) -> Any:
    if is_weak(x) and is_weak(y):
        return x // y, x % y
    return operate(np.divmod, x, y)


def forward(ufunc: np.ufunc) -> Callable[..., Any]:
    return lambda *operands: operate(ufunc, *operands)


def arithmetic(ufunc: np.ufunc) -> tuple[Callable[..., Any], ...]:
    """Returns an operator method, its reflected form and its in-place form."""

    def in_place(self: Stored, other: Any) -> Any:
        if self.is_scalar:
            return operate(ufunc, self, other)
        if takes_operator(other) and not hasattr(other, "__array_ufunc__"):
            return NotImplemented
        return _apply(ufunc, (self, other), {"out": self})

    return forward(ufunc), lambda self, other: operate(ufunc, other, self), in_place
