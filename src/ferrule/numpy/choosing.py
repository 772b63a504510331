"""Functions that choose each element among candidates."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.control.checks import require
from ferrule.errors import ArgumentError, DTypeError
from ferrule.numpy.arithmetic import is_nan
from ferrule.numpy.promotion import (
    broadcast_all,
    cast,
    deliver,
    dtype_of,
    operand,
    promote,
    traced,
)
from ferrule.numpy.ufuncs import loop_dtypes
from ferrule.ops import elementwise as ops, pointwise
from ferrule.trace.dispatch import dispatch, implements
from ferrule.trace.tracer import Traced, Tracer

#: The ufunc that `np.clip` calls if it has both bounds.
_CLIP: np.ufunc = vars(np)["_core"].umath.clip


@implements(np.where)
def where(condition: Any, *choices: Any, **options: Any) -> Traced:
    if not choices:
        return dispatch(np.nonzero, (condition,), options)
    if len(choices) != 2 or options:
        raise ArgumentError("where: pass both x and y, or neither")
    values = [cast(operand(condition), dtypes.BOOL), *promote(*choices)]
    return Tracer(pointwise.select(*broadcast_all("where", values)), as_array=True)


@implements(np.select)
def select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Traced:
    if not len(condlist) == len(choicelist) > 0:
        raise ArgumentError(
            f"select: needs one choice per condition, and at least one, but got {len(condlist)} "
            f"conditions for {len(choicelist)} choices"
        )
    conditions = list(map(traced, condlist))
    if any(condition.dtype != dtypes.BOOL for condition in conditions):
        raise DTypeError("select: the conditions must hold booleans")
    *choices, result = map(Tracer, promote(*choicelist, default))
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        result = where(condition, choice, result)
    return result


@implements(np.choose)
def choose(a: Any, choices: Sequence[Any], out: Any = None, mode: str | None = "raise") -> Traced:
    index, count = traced(a).astype(np.int64, casting="same_kind"), len(choices)
    if mode not in ("raise", "wrap", "clip", None):
        raise ArgumentError(f"choose: mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode in ("raise", None):
        inside = (index >= 0) & (index < count)
        require(inside.value, ArgumentError, f"choose: an index is not below {count}")
    index = index % count if mode == "wrap" else clip(index, 0, count - 1)
    return deliver("choose", select([index == n for n in range(count)], choices, False), out)


@implements(np.clip)
def clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Traced:
    """Clips with selects, because `maximum` would halve the gradient at a bound."""
    a = operand(a)
    low, high = a_min if min is None else min, a_max if max is None else max
    least, greatest = dtypes.extremes(dtypes.INT64 if dtype_of(a).kind == "b" else dtype_of(a))
    limits: dict[Any, Any] = {
        is_beyond: bound
        for is_beyond, bound in ((np.less, low), (np.greater, high))
        if bound is not None
        # NumPy ignores a Python integer bound that is beyond the range of the dtype.
        and not (
            type(bound) is int and (bound < least if is_beyond is np.less else bound > greatest)
        )
    }
    if dtype_of(a) in dtypes.LOW_PRECISION and limits:
        # For low-precision dtypes, NumPy's ufunc loops choose another dtype than promotion does.
        ufunc, given = (_CLIP if len(limits) == 2 else np.maximum), map(operand, limits.values())
        a = Tracer(cast(a, loop_dtypes(ufunc, [a, *given], None, "same_kind")[0]))
    x, *bounds = broadcast_all("clip", promote(a, *limits.values()))
    for is_beyond, bound in zip(limits, bounds, strict=True):
        is_outside = is_beyond(Tracer(x), Tracer(bound)).value
        x = pointwise.select(ops.bitwise_or(is_outside, is_nan(bound)), bound, x)
    return deliver("clip", x, out)
