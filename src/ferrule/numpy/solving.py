"""Square systems of equations, inverses and powers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dims
from ferrule.composites.factorizations import factors_to_solve, solve_by_factors
from ferrule.composites.matrices import diagonal, identity, substitute
from ferrule.errors import ArgumentError, DTypeError, MatrixShapeError, ShapeError
from ferrule.numpy.decompositions import fail_unless, matrices
from ferrule.numpy.promotion import broadcast_shapes, float_dtype, is_plain_integer, plain, traced
from ferrule.trace.dispatch import implements
from ferrule.trace.running import staged
from ferrule.trace.tracer import Traced


def system(name: str, a: Any, b: Any, *, square: bool = True) -> tuple[Traced, Traced, bool]:
    """Returns `a` and `b` as matrices of one dtype, and whether `b` was a vector."""
    a, b = matrices(name, a, square=square), traced(b)
    if not b.ndim or not dims.same(b.shape[-2:][0], a.shape[-2]):
        raise MatrixShapeError(
            f"{name}: a matrix of shape {a.shape} does not fit a right-hand side of shape "
            f"{b.shape}",
            "Give a batch of vectors as b[..., None]." * (b.ndim > 1),
        )
    dtype = np.result_type(a.dtype, float_dtype(b.dtype))
    return a.astype(dtype), (b[:, None] if b.ndim == 1 else b).astype(dtype), b.ndim == 1


def _broadcast_solve(
    name: str, solve: Callable[..., Traced], left: list[Traced], b: Traced
) -> Traced:
    """Calls `solve(*left, b)` with broadcast batch axes. `left` is the matrix and any factors.

    With a single matrix, the whole batch of `b` is solved at once, as extra columns.
    """
    rank = left[0].ndim - 2
    if not rank and b.ndim > 2:
        *batch, rows, columns = b.shape
        x = solve(*left, np.moveaxis(b, -2, 0).reshape(rows, math.prod(batch) * columns))
        return np.moveaxis(x.reshape(rows, *batch, columns), 0, -2)
    batch = broadcast_shapes(name, left[0].shape[:rank], b.shape[:-2])
    spread = (np.broadcast_to(x, batch + x.shape[rank:]) for x in left)
    return solve(*spread, np.broadcast_to(b, batch + b.shape[-2:]))


def solved(name: str, a: Traced, b: Traced, *, checked: bool = True) -> Traced:
    packed, order = factors_to_solve(a)
    if checked:
        fail_unless(diagonal(packed) != 0, f"{name}: the matrix is singular")
    return _broadcast_solve(name, solve_by_factors, [a, packed, order], b)


@implements(np.linalg.solve)
def solve(a: Any, b: Any) -> Traced:
    a, b, is_vector = system("solve", a, b)
    x = solved("solve", a, b)
    return x[..., 0] if is_vector else x


@staged
def solve_triangular(
    a: Any, b: Any, trans: int | str = 0, lower: bool = False, unit_diagonal: bool = False
) -> Any:
    """Solves `a @ x = b` for a triangular `a`, like `scipy.linalg.solve_triangular`.

    `trans` is 0 or "N" to solve with `a`, 1 or "T" with its transpose, and 2 or "C" with its
    conjugate transpose.
    """
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ArgumentError(
            f"solve_triangular: trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}"
        )
    a, b, is_vector = system("solve_triangular", a, b)
    if not unit_diagonal:
        fail_unless(diagonal(a) != 0, "solve_triangular: the matrix is singular")
    if trans not in (0, "N"):
        a, lower = a.mT.conj() if trans in (2, "C") else a.mT, not lower
    options = {"lower": bool(lower), "unit_diagonal": bool(unit_diagonal)}
    x = _broadcast_solve("solve_triangular", lambda *sides: substitute(*sides, **options), [a], b)
    return x[..., 0] if is_vector else x


@staged
def cho_solve(c_and_lower: tuple[Any, bool], b: Any) -> Any:
    """Solves `a @ x = b`, given the Cholesky factor of `a`, like `scipy.linalg.cho_solve`.

    `c_and_lower` is the factor and whether it is lower triangular. Only that triangle is read.
    """
    factor, lower = c_and_lower
    factor, b, is_vector = system("cho_solve", factor, b)
    for trans in ("N", "C") if lower else ("C", "N"):
        b = solve_triangular(factor, b, trans, lower)
    return b[..., 0] if is_vector else b


def inverse(name: str, a: Any, *, checked: bool = True) -> Traced:
    a = matrices(name, a, square=True)
    return solved(name, a, identity(a, a.shape[-1]), checked=checked)


implements(np.linalg.inv)(lambda a: inverse("inv", a))


@implements(np.linalg.matrix_power)
def matrix_power(a: Any, n: Any) -> Traced:
    a = traced(a)
    if a.ndim < 2 or not dims.same(a.shape[-2], a.shape[-1]):
        raise MatrixShapeError(f"matrix_power: needs square matrices, and the shape is {a.shape}")
    if not is_plain_integer(n := plain(n)):
        raise DTypeError(f"matrix_power: the exponent must be a plain integer, not {n!r}")
    if n == 0:
        return np.broadcast_to(identity(a, a.shape[-1]), a.shape).copy()
    result = a = inverse("matrix_power", a) if int(n) < 0 else a
    for bit in f"{abs(int(n)):b}"[1:]:
        result = result @ result @ a if bit == "1" else result @ result
    return result


def _as_square(name: str, a: Traced, leading: int) -> Traced:
    rows, columns = math.prod(a.shape[:leading]), math.prod(a.shape[leading:])
    if not dims.same(rows, columns):
        raise MatrixShapeError(
            f"{name}: the shape {a.shape} makes a {rows} by {columns} matrix, which is not square"
        )
    return a.reshape(rows, columns)


@implements(np.linalg.tensorsolve)
def tensorsolve(a: Any, b: Any, axes: Any = None) -> Traced:
    a, b = traced(a), traced(b)
    a = np.moveaxis(a, axes, range(-len(axes), 0)) if axes else a
    return solve(_as_square("tensorsolve", a, b.ndim), b.ravel()).reshape(a.shape[b.ndim :])


@implements(np.linalg.tensorinv)
def tensorinv(a: Any, ind: int = 2) -> Traced:
    if ind < 1:
        raise ShapeError(f"tensorinv: ind must be positive, not {ind}")
    a = traced(a)
    square = _as_square("tensorinv", a, ind)
    return inverse("tensorinv", square).reshape(a.shape[ind:] + a.shape[:ind])
