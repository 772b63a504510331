"""Householder's reflections: QR, and the condensed forms that the iterations start from.

A reflection is I - tau v adjoint(v). The vectors of several are the rows of a matrix.
"""

from typing import Any, NamedTuple

import numpy as np

from ferrule import dims
from ferrule.composites.matrices import adjoint, identity
from ferrule.control.loops import scan
from ferrule.numpy.statistics import squared_size
from ferrule.trace.tracer import Traced
from ferrule_lowering.decompose.linear_algebra.steps import (
    blocks,
    counted,
    places,
    take,
    times_vector,
    unit_of,
)
from ferrule_lowering.decompose.linear_algebra.triangular import substitute

_SHORT_SUM = 16
#: More blocks would take seconds to compile, and save little compared with the QR sweeps.
_MOST_UNROLLED_BLOCKS = 4


def _reflection(x: Traced, j: Traced) -> tuple[Traced, Traced, Traced]:
    """Returns v and tau of a reflection whose adjoint zeroes `x` after index `j`.

    The third result is the real number that the reflection leaves at `j`.
    """
    place = places(x.shape[0])
    x = np.where(place >= j, x, 0)
    x = x / (unit := unit_of(x))
    head, tail = take(x, j), np.where(place > j, squared_size(x), 0).sum()
    is_clear = (tail == 0) & (head.imag == 0)
    length = np.sqrt(tail + squared_size(head))
    left = np.where(is_clear, head.real, -np.copysign(length, head.real))
    v = np.where(place > j, x / np.where(is_clear, 1, head - left), place == j)
    return v, np.where(is_clear, 0, (left - head) / left), left * unit


def _inner_products(vectors: Traced) -> Traced:
    """Returns the Gram matrix of the vectors, summed in short blocks.

    At a low rank the vectors are nearly equal, so rounding errors would add up in a long sum.
    """
    count, length = vectors.shape
    if not isinstance(length, int) or length <= 2 * _SHORT_SUM:
        return vectors.conj() @ vectors.T
    padded = np.pad(vectors, ((0, 0), (0, -length % _SHORT_SUM)))
    pieces = padded.reshape(count, -1, _SHORT_SUM).swapaxes(0, 1)
    return (pieces.conj() @ pieces.mT).sum(0)


class _Block(NamedTuple):
    """A product of reflections, as I - vectors.T @ middle @ conj(vectors)."""

    vectors: Traced
    middle: Traced

    @staticmethod
    def of(vectors: Traced, taus: Traced) -> "_Block":
        overlaps = taus[:, None] * _inner_products(vectors)
        diagonal = identity(taus, taus.shape[0]) * taus
        return _Block(vectors, substitute(overlaps, diagonal, lower=False, unit_diagonal=True))

    def times(self, x: Traced) -> Traced:
        return x - self.vectors.T @ (self.middle @ (self.vectors.conj() @ x))


class Reflections(NamedTuple):
    vectors: Traced
    taus: Traced

    def times(self, x: Traced, in_order: bool) -> Traced:
        """Multiplies `x`, padded below with rows of zeros, by the product of the reflections."""
        result = np.zeros_like(self.vectors, shape=(self.vectors.shape[1], x.shape[1]))
        result[: x.shape[0]] = x
        spans = blocks(self.taus.shape[0])
        if in_order and len(spans) > _MOST_UNROLLED_BLOCKS:
            return self._times_in_a_loop(result, int(spans[0][1]))
        for start, end in spans[::-1]:
            block = _Block.of(self.vectors[start:end, start:], self.taus[start:end])
            result[start:] = block.times(result[start:])
        return result

    def _times_in_a_loop(self, x: Traced, width: int) -> Traced:
        """Applies the blocks in a scan, which compiles once but doubles the arithmetic."""
        count, padding = -(-len(self.taus) // width), (0, -len(self.taus) % width)
        vectors = np.pad(self.vectors, (padding, (0, 0))).reshape(count, width, x.shape[0])
        stacks = vectors, np.pad(self.taus, padding).reshape(-1, width)
        return scan(lambda y, own: (_Block.of(*own).times(y), ()), x, stacks, reverse=True)[0]


def qr(a: Traced, *, vectors: bool, complete: bool) -> list[Traced]:
    a, steps, done = a.copy(), dims.minimum(*a.shape), []
    reflected = np.zeros_like(a, bool, shape=steps)
    for start, end in blocks(steps):
        own = slice(start, end)
        columns, reflections = _qr_panel(a[start:, own].T)
        block = _Block.of(*reflections)
        a[own, own], reflected[own] = columns.T, reflections.taus != 0
        a[start:, end:] = _Block(block.vectors, adjoint(block.middle)).times(a[start:, end:])
        done.append((start, block))
    q = identity(a, a.shape[0], a.shape[0] if complete else steps)
    for start, block in done[::-1]:
        q[start:, start:] = block.times(q[start:, start:])
    return [np.triu(a[:steps]), q, reflected][: 3 if vectors else 1]


def _qr_panel(columns: Traced) -> tuple[Traced, Reflections]:
    count = columns.shape[0]

    def step(j: Traced, rest: Traced) -> Any:
        column = take(rest, j)
        v, tau, left = _reflection(column, j)
        rest = rest - (tau.conj() * times_vector(rest, v.conj()))[:, None] * v
        return rest, (np.where(places(count) == j, left, column[:count]), Reflections(v, tau))

    return counted(step, columns, count)[1]


def tridiagonal(a: Traced) -> tuple[Traced, Traced, Reflections]:
    """Reduces a Hermitian matrix to a real diagonal, an off-diagonal ending in 0, and a basis."""

    def step(j: Traced, a: Traced) -> Any:
        row = take(a, j)
        v, tau, beside = _reflection(row.conj(), j + 1)
        w = tau * (v.conj() @ a).conj()
        w = w - tau / 2 * (w.conj() * v).sum() * v
        a = a - (v[:, None] * w.conj() + w[:, None] * v.conj())
        return a, (take(row, j).real, beside, Reflections(v, tau))

    return counted(step, a, a.shape[0])[1]


def bidiagonal(a: Traced) -> tuple[Traced, Traced, Reflections, Reflections]:
    """Reduces a tall matrix to a real diagonal, a superdiagonal ending in 0, and two bases."""

    def step(j: Traced, a: Traced) -> Any:
        u, left_tau, own = _reflection(take(a.T, j), j)
        y = left_tau.conj() * (u.conj() @ a)
        v, right_tau, above = _reflection((take(a, j) - y).conj(), j + 1)
        z = right_tau * (times_vector(a, v) - u * (y * v).sum())
        a = a - u[:, None] * y - z[:, None] * v.conj()
        return a, (own, above, Reflections(u, left_tau), Reflections(v, right_tau))

    return counted(step, a, a.shape[1])[1]


def hessenberg(a: Traced) -> tuple[Traced, Reflections]:
    def step(j: Traced, a: Traced) -> Any:
        v, tau, _ = _reflection(take(a.T, j), j + 1)
        a = a - v[:, None] * (tau.conj() * (v.conj() @ a))
        return a - (tau * times_vector(a, v))[:, None] * v.conj(), Reflections(v, tau)

    a, reflections = counted(step, a, a.shape[0])
    return np.triu(a, -1), reflections
