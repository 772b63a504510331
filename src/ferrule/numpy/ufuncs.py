"""Turns a function on operands of one type into a ufunc that chooses dtypes as NumPy does."""

from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import numpy as np

from ferrule import dtypes, nesting
from ferrule.dtypes import DType
from ferrule.errors import DTypeError
from ferrule.ir import Var
from ferrule.numpy.promotion import broadcast_all, can_cast, cast, deliver, dtype_of, operand
from ferrule.ops.pointwise import convert, select
from ferrule.ops.shape import zeros
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Tracer, is_weak

Compute = Callable[..., Any]

#: Implementations for complex operands, on traced arrays. Formulas for reals seldom apply.
ON_COMPLEX: dict[np.ufunc, Compute] = {}


def ufunc(original: np.ufunc) -> Callable[[Compute], Compute]:
    """Registers `compute`, which gets its operands as `Var`s, promoted and broadcast."""

    def register(compute: Compute) -> Compute:
        implements(original)(as_ufunc(original, compute, _for_complex(original)))
        return compute

    return register


def as_ufunc(original: np.ufunc, compute: Compute, on_complex: Compute) -> Compute:
    name, count = original.__name__, original.nin

    def call(
        *args: Any,
        out: Any = None,
        where: Any = True,
        dtype: Any = None,
        casting: Any = "same_kind",
    ) -> Any:
        if not count <= len(args) <= original.nargs:
            raise DTypeError(f"{name} takes {count} operands, not {len(args)}")
        outs = args[count:] or (out if isinstance(out, tuple) else (out,))
        operands = list(map(operand, args[:count]))
        values = list(map(cast, operands, loop_dtypes(original, operands, dtype, casting)))
        is_complex = dtypes.is_complex(values[0].dtype)
        results = (on_complex if is_complex else compute)(*broadcast_all(name, values))
        delivered = tuple(
            deliver(name, _masked(name, result, where, place), place, casting)
            for result, place in zip_longest(results if original.nout > 1 else [results], outs)
        )
        return delivered if original.nout > 1 else delivered[0]

    return call


def _for_complex(original: np.ufunc) -> Compute:
    return lambda *values: ON_COMPLEX[original](*map(Tracer, values)).value


def in_float32(compute: Compute) -> Compute:
    """Wraps `compute` to work in a wider dtype, so a narrow result is rounded only once."""

    def widened(x: Var, *others: Var) -> Any:
        results = compute(*(convert(each, dtypes.widened(each.dtype)) for each in (x, *others)))
        return nesting.mapped(
            lambda y: convert(y, x.dtype) if y.dtype == dtypes.widened(x.dtype) else y, results
        )

    return widened


def composed(original: np.ufunc, *, widen: bool = True) -> Callable[[Compute], Compute]:
    """Like `ufunc`, for a function that is written in NumPy, on traced arrays."""

    def register(function: Compute) -> Compute:
        def compute(*values: Var) -> Any:
            return nesting.mapped(lambda result: result.value, function(*map(Tracer, values)))

        ufunc(original)(in_float32(compute) if widen else compute)
        return function

    return register


def as_mask(name: str, where: Any) -> Var:
    where = operand(where)
    if dtype_of(where) != dtypes.BOOL:
        raise DTypeError(f"{name}: where= must hold booleans, not {dtype_of(where)}")
    return cast(where, dtypes.BOOL)


def _masked(name: str, result: Var, where: Any, out: Any) -> Var:
    """Keeps the values of `out` where `where` is false. Without `out`, those elements are 0."""
    if where is True:
        return result
    old = out.value if isinstance(out, Tracer) else zeros(result)
    if can_cast(result.dtype, old.dtype, "same_kind"):
        result = convert(result, old.dtype)
    return select(*broadcast_all(name, [as_mask(name, where), result, convert(old, result.dtype)]))


def loop_dtypes(original: np.ufunc, operands: list[Any], dtype: Any, casting: Any) -> list[DType]:
    """Returns the dtype that NumPy would cast each operand to before computing."""
    given: list[Any] = list(map(dtype_of, operands))
    for position, value in enumerate(operands):
        if is_weak(value) and given[position] != dtypes.BOOL and not _is_wide(original, operands):
            given[position] = type(given[position].type(0).item())
    (*given, wanted), meanings = dtypes.for_loop_choice(given, dtype)
    signature = (*[None] * original.nin, *[wanted] * original.nout)
    try:
        found = original.resolve_dtypes(
            (*given, *[None] * original.nout), signature=signature, casting=casting
        )
    except TypeError as error:
        names = ", ".join(str(dtype_of(value)) for value in operands)
        raise DTypeError(f"{original.__name__} does not take ({names}): {error}") from None
    return [meanings.get(each, dtypes.canonical(each)) for each in found[: original.nin]]


_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)


def _is_wide(original: np.ufunc, operands: list[Any]) -> bool:
    """Whether a Python integer in a comparison must stay int64, as NumPy allows any magnitude."""
    if original not in _COMPARISONS or any(dtypes.is_inexact(dtype_of(x)) for x in operands):
        return False
    weak, other = sorted(operands, key=is_weak, reverse=True)
    least, greatest = dtypes.extremes(dtype_of(other))
    return is_weak(other) or isinstance(weak, Tracer) or not least <= weak <= greatest
