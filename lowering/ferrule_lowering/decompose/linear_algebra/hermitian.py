"""Eigenvalues of a Hermitian matrix, and singular values, by the QR iteration.

A sweep runs down the whole diagonal, with the shift of the last unreduced block. Between two
decoupled blocks the rotation is the identity, so no step depends on where the blocks lie.
"""

from typing import Any

import numpy as np

from ferrule import dims
from ferrule.composites.matrices import adjoint, hermitian, identity
from ferrule.control.loops import scan
from ferrule.errors import UnsupportedError
from ferrule.trace.tracer import Traced
from ferrule_lowering.decompose.linear_algebra.reflections import bidiagonal, tridiagonal
from ferrule_lowering.decompose.linear_algebra.rotations import (
    is_coupled,
    last_coupling,
    rotate_by_recurrence,
    rotate_in_order,
    rotation,
    until_apart,
)
from ferrule_lowering.decompose.linear_algebra.steps import largest, shifted, take, unit_of


def _negligible(diagonal: Traced, beside: Traced) -> Traced:
    return np.finfo(diagonal.dtype).eps / 2 * largest(np.maximum(np.abs(diagonal), np.abs(beside)))


def _cleared(x: Traced, tolerance: Traced) -> Traced:
    return np.where(np.abs(x) > tolerance, x, 0)


def _last_corner(diagonal: Traced, beside: Traced) -> tuple[Traced, Traced, Traced]:
    last = last_coupling(beside)
    return take(diagonal, last), take(beside, last), take(diagonal, last + 1)


def eigh(a: Traced, *, vectors: bool, in_order: bool) -> list[Traced]:
    a = hermitian(a)
    diagonal, beside, basis = tridiagonal(a / (unit := unit_of(a)))
    tolerance = _negligible(diagonal, beside)
    rotate = rotate_in_order if in_order else rotate_by_recurrence

    def sweep(_: Traced, state: Any) -> Any:
        diagonal, beside, turns = _tridiagonal_sweep(*state[:2])
        return diagonal, _cleared(beside, tolerance), rotate(state[2], *turns)

    start = diagonal, _cleared(beside, tolerance), identity(diagonal, a.shape[0])
    (values, _, rows), is_done = until_apart(sweep, lambda state: state[1], start)
    order = np.argsort(values)
    values = np.where(is_done & np.isfinite(tolerance), take(values, order) * unit, np.nan)
    return [values, basis.times(take(rows, order).T, in_order)] if vectors else [values]


def _tridiagonal_sweep(diagonal: Traced, beside: Traced) -> tuple[Traced, Traced, Any]:
    """Runs one QR step with Wilkinson's shift: factors the shifted matrix as QR, and forms RQ."""
    above, coupling, corner = _last_corner(diagonal, beside)
    half = (above - corner) / 2
    shift = corner - coupling**2 / (half + np.copysign(np.sqrt(half**2 + coupling**2), half))
    shift = np.where(is_coupled(beside), shift, 0)

    def step(state: tuple[Traced, Traced], row: tuple[Traced, Traced]) -> Any:
        (before, owed), (own, below) = state, row
        cosine, sine, pivot = rotation(before * own - owed, below)
        return (cosine, sine * (before * below)), (cosine, sine, pivot)

    lowered, start = diagonal - shift, (np.ones_like(half), np.zeros_like(half))
    cosines, sines, pivots = scan(step, start, (lowered, beside))[1]
    both = shifted(cosines, 1, 1) * cosines
    second = both * beside + sines * shifted(lowered, -1)
    return both * pivots + sines * second + shift, sines * shifted(pivots, -1), (cosines, sines)


def svd(a: Traced, *, vectors: bool, in_order: bool) -> list[Traced]:
    if not dims.among(count := dims.minimum(*a.shape), a.shape):
        raise UnsupportedError(
            f"svd: the bounds leave open whether a matrix of shape {a.shape} is tall or wide",
            "Give its Dim a min or a max that settles it.",
        )
    if not dims.same(count, a.shape[1]):
        values, *bases = svd(adjoint(a), vectors=vectors, in_order=in_order)
        return [values, *bases[::-1]]
    diagonal, above, left, right = bidiagonal(a / (unit := unit_of(a)))
    tolerance = _negligible(diagonal, above)
    rotate = rotate_in_order if in_order else rotate_by_recurrence

    def sweep(_: Traced, state: Any) -> Any:
        diagonal, above, u, v = state
        diagonal = np.where(is_coupled(above), _cleared(diagonal, tolerance), diagonal)
        diagonal, above, of_u, of_v = _bidiagonal_sweep(diagonal, above)
        # No shift can separate two singular values that are only a few ULP apart.
        near = np.maximum(tolerance, 4 * np.finfo(diagonal.dtype).eps * np.abs(diagonal))
        return diagonal, _cleared(above, near), rotate(u, *of_u), rotate(v, *of_v)

    start = diagonal, _cleared(above, tolerance), *[identity(diagonal, count)] * 2
    (signed, _, u, v), is_done = until_apart(sweep, lambda state: state[1], start)
    order, v = np.argsort(-np.abs(signed)), np.where(signed[:, None] < 0, -v, v)
    values = np.where(is_done & np.isfinite(tolerance), take(np.abs(signed), order) * unit, np.nan)
    if not vectors:
        return [values]
    return [values, left.times(take(u, order).T, in_order), right.times(take(v, order).T, in_order)]


def _bidiagonal_sweep(diagonal: Traced, above: Traced) -> tuple[Traced, Traced, Any, Any]:
    """Runs one Golub-Kahan step. A zero on the diagonal moves, unshifted, to its block's end."""
    first, coupling, second = map(np.abs, _last_corner(diagonal, above))
    reach = sum(np.sqrt(side**2 + coupling**2) for side in (first + second, first - second)) / 2
    has_zero = (is_coupled(above) & (diagonal == 0)).any()
    shift = np.where(has_zero, 0, first * second / reach)
    leads = np.where(diagonal == 0, 0, (diagonal - shift) * (diagonal + shift) / diagonal)

    def step(state: Any, row: Any) -> Any:
        (kept, bulge, own, beside), (before, lead, next_own, next_beside) = state, row
        is_first = before == 0
        c, s, done = rotation(np.where(is_first, lead, kept), np.where(is_first, beside, bulge))
        of_v, bulge, next_own = (c, s), s * next_own, c * next_own
        own, beside = c * own + s * beside, c * beside - s * own
        c, s, own = rotation(own, bulge)
        kept, next_own = c * beside + s * next_own, c * next_own - s * beside
        state = kept, s * next_beside, next_own, c * next_beside
        return state, (own, np.where(is_first, 0, done), (c, s), of_v)

    rows = shifted(above, 1), leads, shifted(diagonal, -1), shifted(above, -1)
    start = np.zeros_like(shift), np.zeros_like(shift), diagonal[0], above[0]
    diagonal, before, of_u, of_v = scan(step, start, rows)[1]
    return diagonal, shifted(before, -1), of_u, of_v
