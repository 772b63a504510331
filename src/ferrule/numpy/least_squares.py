"""Functions built on the SVD: least squares, the pseudo-inverse and the rank."""

from typing import Any

import numpy as np

from ferrule import dims
from ferrule.composites.matrices import adjoint
from ferrule.control.checks import require
from ferrule.control.custom_rules import custom_jvp
from ferrule.errors import ArgumentError, DerivativeError
from ferrule.numpy.decompositions import (
    from_one_triangle,
    matrices,
    singular_triples,
    singular_values,
)
from ferrule.numpy.promotion import broadcast_shapes, traced
from ferrule.numpy.reductions import detached
from ferrule.numpy.solving import system
from ferrule.numpy.statistics import squared_size
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Traced


def _rounding(a: Traced) -> Any:
    return dims.maximum(*a.shape[-2:]) * float(np.finfo(a.dtype).eps)


def _largest(values: Traced) -> Traced:
    return values.max(-1, keepdims=True, initial=0)


def _reciprocals(values: Traced, tolerance: Traced) -> Traced:
    is_kept = values > tolerance[..., None] * _largest(values)
    return np.where(is_kept, 1 / values, 0)


@custom_jvp
def _of_clear_rank(a: Traced, values: Traced, tolerance: Traced, name: str) -> Any:
    """Returns `a`. Its derivative checks that the cut-off singular values are negligible."""

    def tangent_map(change: Traced, *_: Any) -> Traced:
        is_kept = values > tolerance[..., None] * _largest(values)
        least = np.where(is_kept, values, np.inf).min(-1, keepdims=True, initial=np.inf)
        is_clear = is_kept | (values <= float(np.finfo(values.dtype).eps) ** 0.25 * least)
        message = f"{name}: has no derivative in its matrix when rcond cuts off more than rounding"
        require(is_clear.value, DerivativeError, f"{message}; truncate the factors of svd instead")
        return change

    return a, tangent_map


def _factored(name: str, a: Traced, tolerance: Traced) -> tuple[Traced, ...]:
    """Returns the differentiable matrix, the tolerance, and the detached SVD factors."""
    u, values, v = singular_triples(name, detached(a))
    return _of_clear_rank(a, values, detached(tolerance), name), tolerance, u, values, v


def _inverse_change(a: Traced, inverse: Traced, change: Traced) -> Traced:
    """Returns the tangent of a pseudo-inverse of constant rank (Golub and Pereyra)."""
    back = adjoint(change)
    left, right = inverse @ (adjoint(inverse) @ back), (back @ adjoint(inverse)) @ inverse
    return left - (left @ a + inverse @ change) @ inverse + right - inverse @ (a @ right)


@custom_jvp
def _pinv(a: Traced, tolerance: Traced, u: Traced, values: Traced, v: Traced) -> Any:
    inverse = (v * _reciprocals(values, tolerance)[..., None, :]) @ adjoint(u)

    def tangent_map(change: Traced, *_: Traced) -> Traced:
        # Transpose a wide matrix, so that no intermediate product is square in the longer axis.
        if dims.same(a.shape[-2], dims.minimum(*a.shape[-2:])):
            return _inverse_change(a.mT, inverse.mT, change.mT).mT
        return _inverse_change(a, inverse, change)

    return inverse, tangent_map


@implements(np.linalg.pinv)
def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = ...) -> Traced:
    if rcond is not None and rtol is not ...:
        raise ArgumentError("pinv: give rcond or rtol, not both")
    a = from_one_triangle("pinv", a) if hermitian else matrices("pinv", a)
    if rcond is None:
        rcond = 1e-15 if rtol is ... else _rounding(a) if rtol is None else rtol
    return _pinv(*_factored("pinv", a, traced(rcond).astype(a.real.dtype)))


@custom_jvp
def _least_squares(b: Traced, a: Traced, tolerance: Traced, *factors: Traced) -> Any:
    """Applies the SVD factors to `b` in turn, which is more accurate than the pseudo-inverse."""
    u, values, v = factors
    x = v @ (_reciprocals(values, tolerance)[..., None] * (adjoint(u) @ b))

    def tangent_map(of_b: Traced, of_a: Traced, *_: Traced) -> Traced:
        inverse = _pinv(a, tolerance, *singular_triples("pinv", detached(a)))
        back = adjoint(of_a)
        free = back @ (adjoint(inverse) @ x)
        inner = of_b - of_a @ x + adjoint(inverse) @ (back @ (b - a @ x)) - a @ free
        return inverse @ inner + free

    return x, tangent_map


@implements(np.linalg.lstsq)
def lstsq(a: Any, b: Any, rcond: Any = None) -> tuple[Traced, ...]:
    a, b, is_vector = system("lstsq", a, b, square=False)
    batch = broadcast_shapes("lstsq", a.shape[:-2], b.shape[:-2])
    tolerance = traced(_rounding(a) if rcond is None else rcond).astype(a.real.dtype)
    tolerance = np.where(tolerance < 0, np.finfo(a.dtype).eps / 2, tolerance)
    x = _least_squares(b, *_factored("lstsq", a, tolerance))
    values = singular_triples("lstsq", a)[1]
    rank = (values > tolerance * _largest(values)).sum(-1, np.int32)
    if a.shape[-2] > a.shape[-1]:
        residuals = squared_size(b - a @ x).sum(-2)
    else:
        residuals = np.zeros_like(values, shape=(*batch, 0))
    return x[..., 0] if is_vector else x, residuals, rank, values


@implements(np.linalg.matrix_rank)
def matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Traced:
    if tol is not None and rtol is not None:
        raise ArgumentError("matrix_rank: give tol or rtol, not both")
    if (a := traced(A)).ndim < 2:
        return (a != 0).any().astype(np.int64)
    a = from_one_triangle("matrix_rank", a) if hermitian else matrices("matrix_rank", a)
    values = singular_values("matrix_rank", a)
    if tol is None:
        tol = _largest(values)[..., 0] * (_rounding(a) if rtol is None else rtol)
    return (values > traced(tol)[..., None]).sum(-1)
