"""The general tensor contraction, `dot_general`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import ShapeError, UnsupportedError
from ferrule.ir import Var
from ferrule.ops.base import Batched, Operand, Operation, Tangent, other_axes, shifted
from ferrule.ops.pointwise import total
from ferrule.ops.shape import Transpose, inverse, move_axis, transpose, zeros
from ferrule.spec import Spec
from ferrule.trace.builder import producer

#: Axes of the left operand, and the axes of the right one that they pair with.
Pairs = tuple[tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True)
class DotGeneral(Operation):
    """A contraction. The result has the batch axes, the left free axes, then the right ones."""

    contracting: Pairs
    batching: Pairs = ((), ())

    def free_axes(self, side: int, rank: int) -> tuple[int, ...]:
        return other_axes(rank, self.contracting[side] + self.batching[side])

    def as_matrices(self, side: int, shape: Sequence[Any]) -> tuple[tuple[int, ...], list[Any]]:
        """Returns the permutation and shape that make an operand [batch, m, k] or [batch, k, n]."""
        inner = [self.free_axes(side, len(shape)), self.contracting[side]]
        groups = [self.batching[side], *(inner[::-1] if side else inner)]
        sizes = [dims.product(shape[axis] for axis in group) for group in groups]
        return sum(groups, ()), sizes

    def infer(self, x: Spec, y: Spec) -> Spec:
        for left, right in (self.contracting, self.batching):
            fits = dims.same([x.shape[a] for a in left], [y.shape[a] for a in right])
            if not fits or x.dtype != y.dtype:
                raise ShapeError(
                    f"dot_general: axes {left} of {x} do not match axes {right} of {y}"
                )
        shape = [x.shape[axis] for axis in self.batching[0] + self.free_axes(0, x.ndim)]
        return Spec(shape + [y.shape[axis] for axis in self.free_axes(1, y.ndim)], x.dtype)

    def evaluate(self, x: NumPyArray, y: NumPyArray) -> NumPyArray:
        matrices = []
        for side, operand in enumerate((x, y)):
            order, sizes = self.as_matrices(side, operand.shape)
            wide = operand.astype(dtypes.widened(operand.dtype), copy=False)
            matrices.append(wide.transpose(order).reshape(sizes))
        shape = self.infer(Spec(x.shape, x.dtype), Spec(y.shape, y.dtype)).shape
        return np.matmul(*matrices).reshape(shape).astype(x.dtype, copy=False)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Tangent:
        (x, y), (x_tangent, y_tangent) = primals, tangents
        return total([x_tangent and self(x_tangent, y), y_tangent and self(x, y_tangent)])

    def vanishes(self, zero: Sequence[bool]) -> bool:
        return any(zero)

    def transpose(self, cotangent: Var, x: Operand, y: Operand) -> list[Tangent]:
        x_free, y_free = self.free_axes(0, x.ndim), self.free_axes(1, y.ndim)
        batch = tuple(range(len(self.batching[0])))
        from_x = shifted(range(len(x_free)), len(batch))
        from_y = shifted(range(len(y_free)), len(batch) + len(x_free))
        x_summed, y_summed = self.contracting
        if isinstance(y, Var):
            product = DotGeneral((from_y, y_free), (batch, self.batching[1]))
            summed = [x_summed[position] for position in inverse(y_summed)]
            return [_arranged(product, cotangent, y, self.batching[0], x_free, summed), None]
        if isinstance(x, Var):
            product = DotGeneral((x_free, from_x), (self.batching[0], batch))
            summed = [y_summed[position] for position in inverse(x_summed)]
            return [None, _arranged(product, x, cotangent, self.batching[1], summed, y_free)]
        raise UnsupportedError("dot_general of two linear values is not linear")

    def batch(self, lanes: Size, x: Batched, y: Batched) -> Var:
        def moved(pairs: Pairs) -> Pairs:
            return shifted(pairs[0], x.mapped), shifted(pairs[1], y.mapped)

        left, right = moved(self.batching)
        if x.mapped and y.mapped:
            return DotGeneral(moved(self.contracting), ((0, *left), (0, *right)))(x.var, y.var)
        result = DotGeneral(moved(self.contracting), (left, right))(x.var, y.var)
        before = 0 if x.mapped else len(self.free_axes(0, x.var.ndim))
        return move_axis(result, len(left) + before, 0)

    def simplify(self, *operands: Var) -> Var | None:
        if any(operand.spec.is_empty for operand in operands):
            return zeros(self.infer(*(operand.spec for operand in operands)))
        # Folds an operand's transpose into the dimension numbers, if the free axes keep their
        # order.
        for side, operand in enumerate(operands):
            if (source := producer(operand)) and isinstance(source.primitive, Transpose):
                order = source.primitive.permutation
                free = [order[axis] for axis in self.free_axes(side, operand.ndim)]
                if free == sorted(free):
                    pairs = (_renamed(p, side, order) for p in (self.contracting, self.batching))
                    inputs = (*operands[:side], *source.operands, *operands[side + 1 :])
                    return DotGeneral(*pairs)(*inputs)
        return None


def _renamed(pairs: Pairs, side: int, order: Sequence[int]) -> Pairs:
    axes = tuple(order[axis] for axis in pairs[side])
    return (pairs[0], axes) if side else (axes, pairs[1])


def _arranged(product: DotGeneral, x: Var, y: Var, *places: Sequence[int]) -> Var:
    """Computes the product with its batch, left and right axes at the given result positions."""
    batch, left, right = places
    if (swapped := [*batch, *right, *left]) == sorted(swapped) and left and right:
        return DotGeneral(product.contracting[::-1], product.batching[::-1])(y, x)
    return transpose(product(x, y), inverse([*batch, *left, *right]))
