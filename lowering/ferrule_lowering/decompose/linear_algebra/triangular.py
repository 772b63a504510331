"""Substitution, Cholesky and LU."""

from typing import Any

import numpy as np

from ferrule import dims
from ferrule.composites.matrices import adjoint
from ferrule.trace.tracer import Traced
from ferrule_lowering.decompose.linear_algebra.steps import (
    blocks,
    counted,
    largest,
    places,
    put,
    take,
)

#: Up to this size the steps are unrolled, so that a matrix stays in registers.
_MOST_UNROLLED = 8


def _is_tiny(a: Traced) -> bool:
    return isinstance(size := a.shape[0], int) and 0 < size <= _MOST_UNROLLED


def substitute(a: Traced, b: Traced, *, lower: bool, unit_diagonal: bool) -> Traced:
    x = b.copy()
    for start, end in blocks(a.shape[0])[:: 1 if lower else -1]:
        own, known = slice(start, end), slice(start) if lower else slice(end, None)
        rest = x[own] - a[own, known] @ x[known]
        x[own] = _substitute_block(a[own, own], rest, lower, unit_diagonal)
    return x


def _substitute_block(a: Traced, b: Traced, lower: bool, unit_diagonal: bool) -> Traced:
    if _is_tiny(a):
        return _substitute_unrolled(a, b, lower, unit_diagonal)
    place = places(a.shape[0])

    def step(j: Traced, x: Traced, row: Traced, right: Traced) -> Any:
        rest = right - np.where(place < j if lower else place > j, row, 0) @ x
        return put(x, j, rest if unit_diagonal else rest / take(row, j)), ()

    return counted(step, np.zeros_like(b), a.shape[0], a, b, reverse=not lower)[0]


def _substitute_unrolled(a: Traced, b: Traced, lower: bool, unit_diagonal: bool) -> Traced:
    found: dict[int, Traced] = {}
    for j in range(len(a))[:: 1 if lower else -1]:
        rest = b[j]
        for k, row in found.items():
            rest = rest - a[j, k] * row
        found[j] = rest if unit_diagonal else rest / a[j, j]
    return np.stack([found[j] for j in range(len(a))])


def _column_of_factor(rest: Traced, j: Traced | int, pivot: Traced) -> Traced:
    place, root = places(rest.shape[0]), np.sqrt(np.where(pivot > 0, pivot, np.nan))
    return np.where(place > j, rest / root, np.where(place == j, root, 0))


def _cholesky_unrolled(a: Traced) -> Traced:
    columns: list[Traced] = []
    for j, rest in enumerate(a.T):
        for column in columns:
            rest = rest - column[j].conj() * column
        columns.append(_column_of_factor(rest, j, rest[j].real))
    return np.stack(columns).T


def cholesky(a: Traced) -> list[Traced]:
    """Computes the Cholesky factor in blocks, as its transpose, so that columns are rows."""
    if _is_tiny(a):
        return [_cholesky_unrolled(a)]
    rows = np.zeros_like(a)
    for start, end in blocks(a.shape[0]):
        done = rows[:start, start:]
        panel = a[start:, start:end].T.copy() - adjoint(done[:, : end - start]) @ done
        rows[start:end, start:] = _cholesky_panel(panel)
    return [rows.T]


def _cholesky_panel(panel: Traced) -> Traced:
    def step(j: Traced, done: Traced, row: Traced) -> Any:
        rest = row - take(done.T, j).conj() @ done
        return put(done, j, _column_of_factor(rest, j, take(rest, j).real)), ()

    return counted(step, np.zeros_like(panel), panel.shape[0], panel)[0]


def lu(a: Traced) -> list[Traced]:
    a, steps = a.copy(), dims.minimum(*a.shape)
    pivots, order = places(steps), places(a.shape[0])
    for start, end in blocks(steps):
        own = slice(start, end)
        columns, swaps, moved = _lu_panel(a[start:, own].T)
        pivots[own], order[start:] = swaps + start, take(order[start:], moved)
        a[start:, own] = columns.T
        a[start:] = take(a[start:], moved)
        a[own, end:] = _substitute_block(a[own, own], a[own, end:], lower=True, unit_diagonal=True)
        a[end:, end:] -= a[end:, own] @ a[own, end:]
    return [a, pivots, order]


def _lu_panel(columns: Traced) -> tuple[Traced, Traced, Traced]:
    """Factors a panel with partial pivoting. Rows do not move: each tracks its swapped position."""
    count, height = columns.shape
    place = places(height)

    def step(j: Traced, state: tuple[Traced, Traced]) -> Any:
        rest, position = state
        column = take(rest, j)
        size = np.abs(column.real) + np.abs(column.imag)
        size = np.where(position < j, -1, np.where(np.isnan(size), np.inf, size))
        last = np.iinfo(np.int32).max
        tied = np.where(size == largest(size), position, last)
        swap = tied.min() if dims.bounds(tied.size)[0] else tied.min(initial=last)
        best = largest(np.where(position == swap, place, 0))
        position = np.where(position == swap, j, np.where(position == j, swap, position))
        pivot, is_free = take(column, best), position > j
        factors = column / np.where(pivot == 0, 1, pivot)
        rest = np.where(is_free, rest - take(rest.T, best)[:, None] * factors, rest)
        return (rest, position), (np.where(is_free, factors, column), swap)

    (_, position), (done, swaps) = counted(step, (columns, place), count)
    return done, swaps, put(place, position, place)
