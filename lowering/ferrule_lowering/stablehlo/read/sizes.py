"""Recovers symbolic sizes from the integer arithmetic in a text."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Shape, Size
from ferrule.errors import ShapeError, UnsupportedError
from ferrule.ir import Constant, Equation, Var
from ferrule.ops.elementwise import less
from ferrule.ops.pointwise import Convert, Select
from ferrule.ops.shape import Broadcast, DimensionSize, Reshape
from ferrule.ops.slicing import Concatenate, Slice
from ferrule.spec import is_static
from ferrule.trace.builder import producer
from ferrule_lowering.stablehlo.write.sizes import ARITHMETIC

_MOST_AXES, _MOST_STEPS = 64, 100


class Sizes:
    """Evaluates integer values symbolically. A value that depends on data evaluates to None."""

    def __init__(
        self,
        given: Mapping[Var, Size | None] | None = None,
        source: Callable[[Var], Equation | None] = producer,
    ) -> None:
        self._source = source
        self._known: dict[Var, Any] = {
            var: None if size is None else np.array(size, object)
            for var, size in (given or {}).items()
        }

    def scalar(self, var: Var) -> Size | None:
        found = None if var.ndim else self._array(var, 0)
        return None if found is None else found.item()

    def shape(self, var: Var) -> Shape:
        if (found := self._array(var, 0)) is None:
            raise UnsupportedError(
                f"a size depends on data, or on a chain of more than {_MOST_STEPS} operations"
            )
        return tuple(found.tolist())

    def _array(self, var: Var, depth: int) -> Any:
        if var not in self._known:
            is_small = is_static(var.shape) and var.spec.size <= _MOST_AXES
            equation = self._source(var) if is_small and depth < _MOST_STEPS else None
            self._known[var] = None
            if equation and not dtypes.is_inexact(var.dtype) and not equation.primitive.programs:
                operands = [self._array(operand, depth + 1) for operand in equation.operands]
                if not any(operand is None for operand in operands):
                    self._known[var] = _evaluate(equation, operands)
        return self._known[var]


def _evaluate(equation: Equation, operands: list[Any]) -> Any:
    primitive = equation.primitive
    match primitive:
        case Constant():
            return primitive.value.astype(object)
        case DimensionSize():
            return np.array(primitive.size, object)
        case Convert() if primitive.dtype.kind == "i" and equation.operands[0].dtype.kind == "i":
            limit = np.iinfo(primitive.dtype).max
            fits = all(
                abs(n) <= limit if isinstance(n, int) else limit > 2**30 for n in operands[0].flat
            )
            return operands[0] if fits else None
        case Broadcast() | Reshape() | Slice() | Concatenate() | Select():
            return np.asarray(primitive.evaluate(*operands), object)
    function = (lambda x, y: x < y) if primitive is less else ARITHMETIC.get(primitive.name)
    if function is None:
        return None
    try:
        sizes = list(map(function, *(operand.flat for operand in operands)))
    except (ShapeError, ZeroDivisionError):  # the sizes' bounds do not decide the result
        return None
    least, greatest = dtypes.extremes(equation.results[0].dtype)
    wraps = any(isinstance(size, int) and not least <= size <= greatest for size in sizes)
    return None if wraps else np.array(sizes, object).reshape(operands[0].shape)


def steps_between(start: Size, limit: Size, step: int) -> Size:
    """Returns a slice's length. It inverts `span`, whose `max(..., 0)` would not simplify."""
    extent: Any = limit - start
    if step > 1 and (inner := dims.without_floor(extent)) is not None:
        count = (inner + step - 1) // step
        extent = inner if dims.same((count - 1) * step + 1, inner) else extent
    return (extent + step - 1) // step
