"""Eigenvalues of any square matrix, by the QR iteration in complex arithmetic."""

from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.composites.matrices import adjoint, identity
from ferrule.numpy.complexes import joined
from ferrule.numpy.statistics import squared_size
from ferrule.trace.tracer import Traced
from ferrule_lowering.linear_algebra.reflections import hessenberg
from ferrule_lowering.linear_algebra.rotations import (
    is_coupled,
    last_coupling,
    rotated,
    rotation,
    until_apart,
)
from ferrule_lowering.linear_algebra.steps import counted, places, put, rough_size, take, unit_of

#: So often the shift is moved, as some matrices would make it cycle.
_SWEEPS_PER_NUDGE = 10
_BALANCING_STEPS = 16


def eig(a: Traced, *, vectors: bool) -> list[Traced]:
    scaled, weights = _balanced(a / (unit := unit_of(a)))
    start, basis = hessenberg(scaled / (rest := unit_of(scaled)))
    start = start.astype(dtypes.complex_dtype(a.dtype))
    epsilon, size = np.finfo(a.dtype).eps, a.shape[0]
    tolerance = epsilon / 2 * rough_size(start).max()
    is_below = places(size)[:, None] > places(size)

    def cleared(h: Traced) -> Traced:
        return np.where(is_below & ~(rough_size(h) > tolerance), 0, h)

    def sweep(count: Traced, state: tuple[Traced, Traced]) -> Any:
        h, turns = _sweep(count, state[0])
        return cleared(h), rotated(state[1], *turns)

    (upper, rows), is_done = until_apart(
        sweep, lambda state: _below(state[0]), (cleared(start), identity(start, size))
    )
    values = upper.diagonal()
    if not np.iscomplexobj(a):  # a real value has gathered some rounding in its other part
        noise = 2 * epsilon * np.sqrt(squared_size(start).sum())
        values = joined(values.real, np.where(np.abs(values.imag) > noise, values.imag, 0))
    values = np.where(is_done & np.isfinite(tolerance), values * rest * unit, np.nan)
    if not vectors:
        return [values]
    basis = basis._replace(vectors=basis.vectors.astype(start.dtype))
    result = weights[:, None] * basis.times(adjoint(rows) @ _triangular_vectors(upper, tolerance))
    return [values, result / rough_size(result).max(0)]


def _balanced(a: Traced) -> tuple[Traced, Traced]:
    """A similar matrix whose rows are about as long as its columns, and its weights."""

    def step(_: Traced, state: tuple[Traced, Traced]) -> Any:
        a, weights = state
        rows, columns = (rough_size(a).sum(axis) for axis in (1, 0))
        ratio = np.where((rows > 0) & (columns > 0), rows / columns, 1)
        # All move at once, so each goes half of its way, and by an exact factor.
        factors = np.exp2(np.trunc(np.clip(np.log2(ratio) / 4, -16, 16)))
        return (a * (factors / factors[:, None]), weights * factors), ()

    return counted(step, (a, np.ones_like(a[0].real)), _BALANCING_STEPS)[0]


def _below(h: Traced) -> Traced:
    """What lies under the diagonal, and then 0."""
    place = places(h.shape[0])
    return np.where(place[:, None] == place + 1, h, 0).sum(0)


def _shift(count: Traced, h: Traced, below: Traced) -> Traced:
    """The eigenvalue of the last 2 by 2 block that is nearer to its corner."""
    last = last_coupling(below)
    (a, b), (c, d) = ([take(take(h, last + i), last + j) for j in (0, 1)] for i in (0, 1))
    half = (a - d) / 2
    root = np.sqrt(half * half + b * c)
    divisor = half + np.where((half.conj() * root).real < 0, -root, root)
    nearest = d - np.where(divisor == 0, 0, b * c / divisor)
    is_nudged = np.fmod(count + 1, _SWEEPS_PER_NUDGE) == 0
    return np.where(is_nudged, d + 0.75 * rough_size(c), nearest)


def _sweep(count: Traced, h: Traced) -> tuple[Traced, Any]:
    below = _below(h)
    shift = identity(h, h.shape[0]) * np.where(is_coupled(below), _shift(count, h, below), 0)

    def step(j: Traced, row: Traced, following: Traced) -> Any:
        cosine, sine, _ = rotation(take(row, j), take(following, j))
        done = cosine.conj() * row + sine.conj() * following
        return cosine * following - sine * row, (done, cosine, sine)

    lowered = h - shift
    following = np.concatenate([lowered[1:], np.zeros_like(h[:1])])
    upper, *turns = counted(step, lowered[0], h.shape[0], following)[1]
    return adjoint(rotated(adjoint(np.triu(upper)), *turns)) + shift, turns


def _triangular_vectors(upper: Traced, tolerance: Traced) -> Traced:
    """All by one substitution. A gap is kept from 0, and a column from growing out of range."""
    values, place = upper.diagonal(), places(upper.shape[0])
    least = np.maximum(tolerance, np.finfo(upper.dtype).eps / 2)

    def step(j: Traced, x: Traced, row: Traced) -> Any:
        gaps = values - take(values, j)
        own = np.where(place == j, 1, row @ x / np.where(rough_size(gaps) < least, least, gaps))
        return put(x, j, own) * (1 / np.maximum(rough_size(own), 1)), ()

    return counted(step, np.zeros_like(upper), upper.shape[0], upper, reverse=True)[0]
