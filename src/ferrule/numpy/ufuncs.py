"""How a function on values of one type becomes a ufunc, with NumPy's own choice of dtypes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.errors import DTypeError
from ferrule.ir import Var
from ferrule.numpy.promotion import broadcast_all, cast, deliver, dtype_of, operand
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Tracer, is_weak

Compute = Callable[..., Var]


def ufunc(original: np.ufunc) -> Callable[[Compute], Compute]:
    """Registers `compute`, which gets its operands promoted and broadcast."""

    def register(compute: Compute) -> Compute:
        name = original.__name__

        @implements(original)
        def call(
            *args: Any, out: Any = None, dtype: Any = None, casting: Any = "same_kind"
        ) -> Tracer:
            if len(args) == original.nin + 1:
                *inputs, out = args
                args = tuple(inputs)
            operands = list(map(operand, args))
            values = list(map(cast, operands, loop_dtypes(original, operands, dtype, casting)))
            return deliver(name, compute(*broadcast_all(name, values)), out, casting)

        return compute

    return register


def loop_dtypes(original: np.ufunc, operands: list[Any], dtype: Any, casting: Any) -> list[DType]:
    """The dtype in which NumPy would compute with each operand."""
    given: list[Any] = list(map(dtype_of, operands))
    for position, value in enumerate(operands):
        if is_weak(value) and given[position] != dtypes.BOOL and not _is_wide(original, operands):
            given[position] = float if dtypes.is_float(given[position]) else int
    signature = (*[None] * original.nin, None if dtype is None else np.dtype(dtype))
    try:
        found = original.resolve_dtypes((*given, None), signature=signature, casting=casting)
    except TypeError as error:
        names = ", ".join(str(dtype_of(value)) for value in operands)
        raise DTypeError(f"{original.__name__} does not take ({names}): {error}") from None
    return [dtypes.canonical(each) for each in found[: original.nin]]


_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)


def _is_wide(original: np.ufunc, operands: list[Any]) -> bool:
    """NumPy compares an integer array with any Python integer, so that may have to stay int64."""
    if original not in _COMPARISONS or any(dtypes.is_float(dtype_of(x)) for x in operands):
        return False
    weak, other = sorted(operands, key=is_weak, reverse=True)
    least, greatest = dtypes.extremes(dtype_of(other))
    return is_weak(other) or isinstance(weak, Tracer) or not least <= weak <= greatest
