"""The QR iteration, which makes a complex Hessenberg matrix triangular.

Each form gives the triangular matrix, the rows of its basis, and whether it converged.
"""

from typing import Any, NamedTuple

import numpy as np

from ferrule.composites.matrices import adjoint, identity
from ferrule.trace.tracer import Traced
from ferrule_lowering.decompose.linear_algebra.rotations import (
    is_coupled,
    last_coupling,
    rotate_by_recurrence,
    rotate_in_order,
    rotation,
    until_apart,
)
from ferrule_lowering.decompose.linear_algebra.steps import counted, places, rough_size, take

#: Every this many sweeps an exceptional shift is used, since some matrices would cycle otherwise.
_SWEEPS_PER_NUDGE = 10


def _shift(count: Traced, a: Traced, b: Traced, c: Traced, d: Traced) -> Traced:
    """The eigenvalue of the block [[a, b], [c, d]] that is nearer to `d`."""
    half = (a - d) / 2
    root = np.sqrt(half * half + b * c)
    divisor = half + np.where((half.conj() * root).real < 0, -root, root)
    nearest = d - np.where(divisor == 0, 0, b * c / divisor)
    is_nudged = np.fmod(count + 1, _SWEEPS_PER_NUDGE) == 0
    return np.where(is_nudged, d + 0.75 * rough_size(c), nearest)


def by_whole_arrays(start: Traced, tolerance: Traced) -> tuple[Traced, Traced, Traced]:
    """Runs the QR iteration with masks instead of indexing, which suits a GPU."""
    is_below = places(size := start.shape[0])[:, None] > places(size)

    def cleared(h: Traced) -> Traced:
        return np.where(is_below & ~(rough_size(h) > tolerance), 0, h)

    def sweep(count: Traced, state: tuple[Traced, Traced]) -> Any:
        h, turns = _sweep_whole(count, state[0])
        return cleared(h), rotate_by_recurrence(state[1], *turns)

    (upper, rows), is_done = until_apart(
        sweep, lambda state: _below(state[0]), (cleared(start), identity(start, size))
    )
    return upper, rows, is_done


def _below(h: Traced) -> Traced:
    """Returns the subdiagonal, padded with a final 0."""
    place = places(h.shape[0])
    return np.where(place[:, None] == place + 1, h, 0).sum(0)


def _sweep_whole(count: Traced, h: Traced) -> tuple[Traced, Any]:
    last = last_coupling(below := _below(h))
    corner = (take(take(h, last + i), last + j) for i in (0, 1) for j in (0, 1))
    shift = identity(h, h.shape[0]) * np.where(is_coupled(below), _shift(count, *corner), 0)

    def step(j: Traced, row: Traced, following: Traced) -> Any:
        cosine, sine, _ = rotation(take(row, j), take(following, j))
        done = cosine.conj() * row + sine.conj() * following
        return cosine * following - sine * row, (done, cosine, sine)

    lowered = h - shift
    following = np.concatenate([lowered[1:], np.zeros_like(h[:1])])
    upper, *turns = counted(step, lowered[0], h.shape[0], following)[1]
    return adjoint(rotate_by_recurrence(adjoint(np.triu(upper)), *turns)) + shift, turns


class _Hessenberg(NamedTuple):
    """A Hessenberg matrix with its two diagonals stored separately, so they are cheap to update."""

    #: Only the strict upper triangle is used.
    above: Traced
    diagonal: Traced
    #: The subdiagonal, padded with a final 0.
    below: Traced

    @staticmethod
    def of(h: Traced) -> "_Hessenberg":
        size, flat = h.shape[0], h.ravel()
        place = places(size).astype(np.int64)
        below = np.where(place < size - 1, take(flat, place * (size + 1) + size), 0)
        return _Hessenberg(h, take(flat, place * (size + 1)), below)


def row_by_row(start: Traced, tolerance: Traced) -> tuple[Traced, Traced, Traced]:
    """Runs the QR iteration in few passes over memory, which is the bottleneck on a CPU."""
    size = start.shape[0]

    def cleared(h: _Hessenberg) -> _Hessenberg:
        return h._replace(below=np.where(rough_size(h.below) > tolerance, h.below, 0))

    def sweep(count: Traced, state: tuple[_Hessenberg, Traced]) -> Any:
        h, turns = _sweep_rows(count, state[0])
        return cleared(h), rotate_in_order(state[1], *turns)

    ((above, values, _), rows), is_done = until_apart(
        sweep, lambda state: state[0].below, (cleared(_Hessenberg.of(start)), identity(start, size))
    )
    upper = np.where(places(size)[:, None] == places(size), values, np.triu(above))
    return upper, rows, is_done


def _sweep_rows(count: Traced, h: _Hessenberg) -> tuple[_Hessenberg, Any]:
    """Factors the shifted matrix as QR. Gives RQ with the shift restored, and Q's rotations."""
    last = last_coupling(h.below)
    a, d = take(h.diagonal, last), take(h.diagonal, last + 1)
    b, c = take(take(h.above, last), last + 1), take(h.below, last)
    shifts = np.where(is_coupled(h.below), _shift(count, a, b, c, d), 0)
    lowered, place = h.diagonal - shifts, places(size := shifts.shape[0])

    def row_of(j: Traced) -> Traced:
        return np.where(place > j, take(h.above, j), np.where(place == j, lowered, 0))

    def step(j: Traced, row: Traced, coupling: Traced) -> Any:
        following = np.where(place == j, coupling, row_of(j + 1))
        cosine, sine, _ = rotation(take(row, j), coupling)
        done = np.where(place < j, 0, cosine.conj() * row + sine.conj() * following)
        return cosine * following - sine * row, (done, cosine, sine)

    upper, cosines, sines = counted(step, row_of(place[0]), size, h.below)[1]
    after = _Hessenberg.of(rotate_in_order(upper.T, cosines.conj(), sines.conj()).T)
    return after._replace(diagonal=after.diagonal + shifts), (cosines, sines)
