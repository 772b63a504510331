"""Models traced integers as polynomials, to prove facts such as `i - j > 0` for j in range(i)."""

import operator
from collections.abc import Callable
from typing import Any

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.ir import Constant, Var
from ferrule.ops.elementwise import greater, greater_equal, invert, less, less_equal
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
#: (sign, least) for each comparison: it holds if sign * (y - x) >= least.
ORDERS: dict[Any, tuple[int, int]] = {
    less: (1, 1),
    less_equal: (1, 0),
    greater: (-1, 1),
    greater_equal: (-1, 0),
}
#: Deeper expressions count as unknown, which at worst costs a run-time check.
_DEEPEST = 6


def of(x: Var, depth: int = _DEEPEST) -> Size:
    """Returns the integer `x` as a polynomial, which is exact unless the arithmetic overflows."""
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
    *_, outermost = enclosing_builders()
    outermost.named[id(x)] = x
    return unknown(str(id(x)))


def unknown(name: str) -> Size:
    return dims.symbolic(f"?{name}", *intervals.INT64)


def has_unknowns(formula: Size) -> bool:
    return any(name.startswith("?") for name in dims.symbols([formula]))


def has_ranges() -> bool:
    return any(builder.ranges for builder in enclosing_builders())


def slope_of(formula: Size, name: str) -> int | None:
    """Returns c if `formula` is c * `name` plus terms without `name`, and otherwise None."""
    if name not in dims.symbols([formula]):
        return 0
    rest = dims.substitute(formula, {name: 0})
    slope = dims.substitute(formula, {name: 1}) - rest
    is_linear = isinstance(slope, int) and dims.same(formula, rest + slope * unknown(name[1:]))
    return int(slope) if is_linear else None


def facts_of(test: Var, holds: bool = True) -> list[Size]:
    """Returns formulas that are non-negative whenever `test` equals `holds`."""
    match producer(test):
        case (primitive, [x, y], _, _) if x.dtype == dtypes.INT64 and primitive in ORDERS:
            sign, least = ORDERS[primitive]
            margin = sign * (of(y) - of(x)) - least
            return [margin if holds else -margin - 1]
        case (primitive, [x], _, _) if primitive is invert:
            return facts_of(x, not holds)
    return list(test.scope.implied.get(test, ())) if holds else []


def _greatest(formula: Size) -> float:
    """Returns an upper bound of `formula`, trying each known fact to eliminate an unknown."""
    forms = [formula]
    for fact in (each for builder in enclosing_builders() for each in builder.facts):
        for name in dims.symbols([fact]).keys() & dims.symbols([formula]).keys():
            own, other = (slope_of(x, name) if name[0] == "?" else 0 for x in (formula, fact))
            if own and other and own * other < 0 and own % other == 0:
                forms.append(formula - own // other * fact)
    return min(map(_over_ranges, forms))


def _over_ranges(formula: Size) -> float:
    """Returns an upper bound by substituting each loop's range, from the innermost outwards."""
    for builder in enclosing_builders():
        for name, (low, high) in builder.ranges.items():
            if slope := slope_of(formula, name):
                formula = dims.substitute(formula, {name: high if slope > 0 else low})
    return intervals.ANY[1] if has_unknowns(formula) else dims.bounds(formula)[1]


def interval(x: Any) -> Interval:
    """Returns the bounds of a real scalar, narrowed by the enclosing loops and conditions."""
    is_integer = isinstance(x, Tracer) and x.dtype == dtypes.INT64 and not x.ndim
    return intervals.within(intervals.of(x), bounds(x.value)) if is_integer else intervals.of(x)


def bounds(x: Var) -> Interval:
    """Returns the bounds of an int64 scalar that follow from the enclosing loops' ranges."""
    if not has_ranges():
        return intervals.ANY
    formula = of(x)
    low = -_greatest(-formula)
    return low, max(low, _greatest(formula))  # the bounds can cross in unreachable code


def lies_within(x: Any, low: Size, high: Size) -> bool:
    """Whether the enclosing loops' ranges prove `low <= x <= high` for a traced integer `x`."""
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
