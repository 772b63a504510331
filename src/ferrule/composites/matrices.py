"""The base class of operations on whole matrices, and the triangular solves.

The interpreter computes these operations with NumPy. The back end has its own algorithms.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.base import Composite, traced_all, values
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import DTypeError, MatrixShapeError, UnsupportedError
from ferrule.ir import Var
from ferrule.ops.base import Batched, Operand, Operation, Tangent
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import total
from ferrule.ops.shape import instantiate, iota, move_axis, reshape, with_lanes
from ferrule.spec import Spec, static
from ferrule.trace.builder import bind
from ferrule.trace.tracer import Traced, Tracer


def adjoint(x: Traced) -> Traced:
    return x.mT.conj()


def diagonal(x: Traced) -> Traced:
    *batch, rows, columns = x.shape
    if not isinstance(columns, int):
        return x.diagonal(0, -2, -1)
    # A strided slice can be read in place, whereas `np.diagonal` traces to a gather.
    return x.reshape(*batch, rows * columns)[..., : columns * columns : columns + 1]


def identity(like: Traced, rows: Size, columns: Size | None = None) -> Traced:
    return np.eye(rows, columns, dtype=like.dtype, like=like)  # type: ignore[arg-type]


def hermitian(x: Traced) -> Traced:
    """Returns the Hermitian matrix defined by the lower triangle of `x`."""
    below = np.tril(x, -1)
    return np.where(identity(x, x.shape[-1]) != 0, x.real, below + adjoint(below))


def rows_at(x: Traced, places: Traced) -> Traced:
    """Gathers the rows `places` from each matrix of the batch. The indices must be in range."""
    index = places.astype(np.int64).value
    batch = (iota(index.shape, axis) for axis in range(x.ndim - 2))
    return Tracer(Gather()(x.value, *batch, index))


def require_matrices(name: str, x: Any, *, square: bool = False) -> None:
    if x.ndim < 2:
        raise MatrixShapeError(f"{name}: needs at least 2 axes, and the shape is {x.shape}")
    if square and not dims.same(x.shape[-2], x.shape[-1]):
        raise MatrixShapeError(f"{name}: needs square matrices, and the shape is {x.shape}")
    if dtypes.real_dtype(x.dtype) not in (dtypes.FLOAT32, dtypes.FLOAT64):
        raise DTypeError(f"{name} does not take {x.dtype}", "Cast with .astype(np.float32).")


@dataclass(frozen=True)
class MatrixOperation(Operation):
    """An operation on the last two axes, batched over the rest. A failure gives NaN results."""

    multiple_results = True
    is_square = False

    def of(self, *operands: Traced) -> list[Traced]:
        return traced_all(bind(self, *values(operands)))

    def results(self, *matrices: Any, **unused: Any) -> list[Spec]:
        """Returns the result types for a single, unbatched matrix."""
        raise NotImplementedError

    def compute(self, *matrices: Any, **unused: Any) -> Sequence[NumPyArray]:
        raise NotImplementedError

    def infer(self, *operands: Spec) -> list[Spec]:
        require_matrices(self.name, operands[0], square=self.is_square)
        batch, dtype = operands[0].shape[:-2], operands[0].dtype
        fits = (dims.same(x.shape[:-2], batch) and x.dtype == dtype for x in operands)
        if any(x.ndim < 2 for x in operands) or not all(fits):
            raise MatrixShapeError(f"{self.name}: the operands {list(operands)} do not match")
        results = self.results(*(Spec(x.shape[-2:], dtype) for x in operands))
        return [Spec(batch + result.shape, result.dtype) for result in results]

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        specs = self.infer(*(Spec(x.shape, x.dtype) for x in operands))
        results = [np.empty(static(spec.shape), spec.dtype) for spec in specs]
        for place in np.ndindex(operands[0].shape[:-2]):
            try:
                found: Sequence[Any] = self.compute(*(x[place] for x in operands))
            except np.linalg.LinAlgError:
                found = [np.nan] * len(results)
            for result, value in zip(results, found, strict=False):
                result[place] = value
        return results

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        return [Batched(y, True) for y in bind(self, *(with_lanes(x, lanes) for x in operands))]


def _lanes_as_columns(solve: Operation, operands: Sequence[Batched]) -> Var | None:
    """If only the right-hand side is mapped, solves the whole batch at once, as extra columns."""
    *matrices, b = operands
    if any(matrix.mapped for matrix in matrices):
        return None
    *lead, lanes, columns = (moved := move_axis(b.var, 0, b.var.ndim - 2)).shape
    x = solve(*(matrix.var for matrix in matrices), reshape(moved, (*lead, lanes * columns)))
    return move_axis(reshape(x, moved.shape), len(lead), 0)


def _solution_tangent(
    solve: Operation, matrices: Sequence[Var], x: Var, change: Traced | None, own: Tangent
) -> Var:
    """Returns the solution's tangent from the matrix's (`change`) and the right-hand side's."""
    terms = [own, None if change is None else (-(change @ Tracer(x))).value]
    return solve(*matrices, instantiate(total(terms), x))


@dataclass(frozen=True)
class TriangularSolve(MatrixOperation):
    """Solves a @ x = b for x, reading only one triangle of `a`."""

    lower: bool
    unit_diagonal: bool
    is_square = True

    def results(self, a: Spec, b: Spec) -> list[Spec]:
        if not dims.same(a.shape[0], b.shape[0]):
            raise MatrixShapeError(
                f"{self.name}: the matrix {a} does not match the right-hand side {b}"
            )
        return [b]

    def compute(self, a: NumPyArray, b: NumPyArray) -> list[NumPyArray]:
        x = b.copy()
        for row in range(len(a))[:: 1 if self.lower else -1]:
            known = slice(row) if self.lower else slice(row + 1, None)
            x[row] -= a[row, known] @ x[known]
            if not self.unit_diagonal:
                x[row] /= a[row, row]
        return [x]

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[list[Var], list[Var]]:
        x, change, skipped = self(*primals), None, int(self.unit_diagonal)
        if tangents[0]:
            whole: Traced = Tracer(tangents[0])
            change = np.tril(whole, -skipped) if self.lower else np.triu(whole, skipped)
        return [x], [_solution_tangent(self, primals[:1], x, change, tangents[1])]

    def vanishes(self, zero: Sequence[bool]) -> bool:
        return zero[1]

    def transpose(self, cotangents: Sequence[Var], a: Operand, b: Operand) -> list[Tangent]:
        flipped = replace(self, lower=not self.lower)
        return [None, flipped(_flipped_known(self, a), cotangents[0])]

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        x = _lanes_as_columns(self, operands)
        return [Batched(x, True)] if x else super().batch(lanes, *operands)


def _flipped_known(solve: Operation, matrix: Operand) -> Var:
    if not isinstance(matrix, Var):
        raise UnsupportedError(f"{solve.name} is not linear in its matrix")
    return move_axis(matrix, matrix.ndim - 1, matrix.ndim - 2)


def substitute(a: Traced, b: Traced, *, lower: bool, unit_diagonal: bool = False) -> Traced:
    return TriangularSolve(lower, unit_diagonal).of(a, b)[0]


@dataclass(frozen=True)
class FactoredSolve(Composite):
    """Solves a @ x = b for x, given `a` and its packed lower and upper factors.

    The value comes from the factors and the derivative from `a`, so the derivative costs only one
    more solve.
    """

    #: Whether the lower factor, rather than the upper, has the unit diagonal.
    unit_lower: bool = True

    def decompose(self, a: Var, factors: Var, b: Var) -> Var:
        halfway = TriangularSolve(True, self.unit_lower)(factors, b)
        return TriangularSolve(False, not self.unit_lower)(factors, halfway)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        change = tangents[0] and Tracer(tangents[0])
        return _solution_tangent(self, primals[:2], result, change, tangents[2])

    def vanishes(self, zero: Sequence[bool]) -> bool:
        return zero[2]

    def transpose(self, cotangent: Var, a: Operand, factors: Operand, b: Operand) -> list[Tangent]:
        matrices = (_flipped_known(self, matrix) for matrix in (a, factors))
        return [None, None, FactoredSolve(not self.unit_lower)(*matrices, cotangent)]

    def batch(self, lanes: Size, *operands: Batched) -> Var:
        return _lanes_as_columns(self, operands) or super().batch(lanes, *operands)
