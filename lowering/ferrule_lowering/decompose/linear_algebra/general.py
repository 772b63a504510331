"""Eigenvalues of any square matrix, by the QR iteration in complex arithmetic."""

from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.composites.matrices import adjoint
from ferrule.numpy.complexes import joined
from ferrule.numpy.statistics import squared_size
from ferrule.trace.tracer import Traced
from ferrule_lowering.decompose.linear_algebra import schur
from ferrule_lowering.decompose.linear_algebra.reflections import hessenberg
from ferrule_lowering.decompose.linear_algebra.steps import (
    counted,
    largest,
    places,
    put,
    rough_size,
    take,
    unit_of,
)

_BALANCING_STEPS = 16


def eig(a: Traced, *, vectors: bool, in_order: bool) -> list[Traced]:
    scaled, weights = _balanced(a / (unit := unit_of(a)))
    start, basis = hessenberg(scaled / (rest := unit_of(scaled)))
    start = start.astype(dtypes.complex_dtype(a.dtype))
    epsilon = np.finfo(a.dtype).eps
    tolerance = epsilon / 2 * largest(rough_size(start))
    upper, rows, is_done = (schur.row_by_row if in_order else schur.by_whole_arrays)(
        start, tolerance
    )
    values = upper.diagonal()
    if not np.iscomplexobj(a):  # clear the rounding noise in real eigenvalues' imaginary parts
        noise = 2 * epsilon * np.sqrt(squared_size(start).sum())
        values = joined(values.real, np.where(np.abs(values.imag) > noise, values.imag, 0))
    values = np.where(is_done & np.isfinite(tolerance), values * rest * unit, np.nan)
    if not vectors:
        return [values]
    basis = basis._replace(vectors=basis.vectors.astype(start.dtype))
    result = basis.times(adjoint(rows) @ _triangular_vectors(upper, tolerance), in_order)
    result = weights[:, None] * result
    return [values, result / largest(rough_size(result), 0)]


def _balanced(a: Traced) -> tuple[Traced, Traced]:
    """Returns a similar matrix with balanced row and column norms, and the scaling weights."""

    def step(_: Traced, state: tuple[Traced, Traced]) -> Any:
        a, weights = state
        rows, columns = (rough_size(a).sum(axis) for axis in (1, 0))
        ratio = np.where((rows > 0) & (columns > 0), rows / columns, 1)
        # All rows are scaled at once, so each takes half a step. Powers of two keep it exact.
        factors = np.exp2(np.trunc(np.clip(np.log2(ratio) / 4, -16, 16)))
        return (a * (factors / factors[:, None]), weights * factors), ()

    return counted(step, (a, np.ones_like(a[0].real)), _BALANCING_STEPS)[0]


def _triangular_vectors(upper: Traced, tolerance: Traced) -> Traced:
    """Returns all eigenvectors of a triangular matrix, by one back substitution.

    Gaps between eigenvalues are kept away from 0, and columns are rescaled to avoid overflow.
    """
    values, place = upper.diagonal(), places(upper.shape[0])
    least = np.maximum(tolerance, np.finfo(upper.dtype).eps / 2)

    def step(j: Traced, x: Traced, row: Traced) -> Any:
        gaps = values - take(values, j)
        own = np.where(place == j, 1, row @ x / np.where(rough_size(gaps) < least, least, gaps))
        return put(x, j, own) * (1 / np.maximum(rough_size(own), 1)), ()

    return counted(step, np.zeros_like(upper), upper.shape[0], upper, reverse=True)[0]
