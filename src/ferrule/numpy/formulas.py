"""Traced integers as polynomials, which show that `i - j` is positive if `j` runs up to `i`."""

import operator
from collections.abc import Callable
from typing import Any

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.ir import Constant, Var
from ferrule.ops.pointwise import Convert, add, multiply, negative, subtract
from ferrule.ops.shape import DimensionSize
from ferrule.trace import intervals
from ferrule.trace.builder import enclosing_builders, producer
from ferrule.trace.intervals import Interval
from ferrule.trace.tracer import Tracer

ARITHMETIC: dict[Any, Callable[..., Size]] = {
    add: operator.add,
    subtract: operator.sub,
    multiply: operator.mul,
    negative: operator.neg,
}
#: Deeper arithmetic counts as unknown, which costs at most a check at run time.
_DEEPEST = 6


def of(x: Var, depth: int = _DEEPEST) -> Size:
    """It is exact unless the arithmetic of its dtype wraps round."""
    if depth and dtypes.is_integer(x.dtype) and (source := producer(x)):
        primitive, operands = source.primitive, source.operands
        if isinstance(primitive, Constant):
            return int(primitive.value)
        if isinstance(primitive, DimensionSize):
            return primitive.size
        if isinstance(primitive, Convert) and operands[0].dtype == dtypes.INT64:
            return of(operands[0], depth - 1)
        if not primitive.programs and primitive in ARITHMETIC:
            return ARITHMETIC[primitive](*(of(each, depth - 1) for each in operands))
    return unknown(str(id(x)))


def unknown(name: str) -> Size:
    return dims.symbolic(f"?{name}", *intervals.INT64)


def has_unknowns(formula: Size) -> bool:
    return any(name.startswith("?") for name in dims.symbols([formula]))


def has_ranges() -> bool:
    return any(builder.ranges for builder in enclosing_builders())


def _greatest(formula: Size) -> float:
    """Puts in an end of each loop's range, from the innermost loop outwards."""
    for builder in enclosing_builders():
        for name, (low, high) in builder.ranges.items():
            if name in dims.symbols([formula]):
                rest = dims.substitute(formula, {name: 0})
                slope = dims.substitute(formula, {name: 1}) - rest
                if isinstance(slope, int) and dims.same(formula, rest + slope * unknown(name[1:])):
                    formula = rest + slope * (high if slope > 0 else low)
    return intervals.ANY[1] if has_unknowns(formula) else dims.bounds(formula)[1]


def bounds(x: Var) -> Interval:
    """Of an int64 scalar, by the ranges of the loops round it."""
    if not has_ranges():
        return intervals.ANY
    formula = of(x)
    return -_greatest(-formula), _greatest(formula)


def lies_within(x: Any, low: Size, high: Size) -> bool:
    """Whether the ranges of the loops round it prove that of a traced integer."""
    if not (isinstance(x, Tracer) and not x.ndim and has_ranges()):
        return False
    least, greatest = intervals.of(x)
    is_above, is_below = least >= dims.bounds(low)[1], greatest <= dims.bounds(high)[0]
    if x.dtype != dtypes.INT64:
        return bool(is_above and is_below)
    formula = of(x.value)
    return bool(
        (is_above or _greatest(low - formula) <= 0) and (is_below or _greatest(formula - high) <= 0)
    )
