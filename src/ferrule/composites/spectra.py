"""The iterative factorizations: eigenvalues and singular values.

Each vector may have any sign or phase, and its tangent may have any component along the vector.
`ferrule.numpy` normalizes both afterwards, with ordinary operations.
"""

from dataclasses import dataclass

import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.factorizations import WithVectors, factors_to_solve, solve_by_factors
from ferrule.composites.matrices import adjoint, diagonal, hermitian, identity
from ferrule.dtypes import NumPyArray
from ferrule.ops.pointwise import scale
from ferrule.spec import Spec
from ferrule.trace.tracer import Traced, Tracer


def _finite(a: NumPyArray) -> NumPyArray:
    if not np.isfinite(a).all():
        raise np.linalg.LinAlgError
    return a


def _over(change: Traced, divisor: Traced, floor: Traced | None) -> Traced:
    """Divides with 0 / 0 = 0, so that a repeated value affects only its own vectors' tangents."""
    inverse = 1 / divisor if floor is None else np.where(abs(divisor) > floor, 1 / divisor, 0)
    factor: Traced = np.broadcast_to(inverse.astype(change.dtype), change.shape)
    return Tracer(scale(change.value, factor.value))


def _off_diagonal(x: Traced) -> Traced:
    return identity(x.real, x.shape[-1]) == 0


def _over_gaps(change: Traced, values: Traced, floor: Traced | None) -> Traced:
    is_apart, gaps = _off_diagonal(change), values[..., None, :] - values[..., None]
    return np.where(is_apart, _over(change, np.where(is_apart, gaps, 1), floor), 0)


@dataclass(frozen=True)
class Eigh(WithVectors):
    """Returns ascending eigenvalues and their vectors. Reads only the lower triangle."""

    is_square = True

    def results(self, a: Spec) -> list[Spec]:
        return self.kept(Spec(a.shape[:1], dtypes.real_dtype(a.dtype)), a)

    def compute(self, a: NumPyArray) -> list[NumPyArray]:
        return list(np.linalg.eigh(_finite(np.tril(a))))

    def differential(
        self, change: Traced, values: Traced, vectors: Traced, floor: Traced | None = None
    ) -> list[Traced]:
        moved = hermitian(change) @ vectors
        return [
            (vectors.conj() * moved).real.sum(-2),
            vectors @ _over_gaps(adjoint(vectors) @ moved, values, floor),
        ]


@dataclass(frozen=True)
class Eig(WithVectors):
    """Returns unordered eigenvalues and unnormalized right eigenvectors, both complex."""

    is_square = True

    def results(self, a: Spec) -> list[Spec]:
        dtype = dtypes.complex_dtype(a.dtype)
        return self.kept(Spec(a.shape[:1], dtype), Spec(a.shape, dtype))

    def compute(self, a: NumPyArray) -> list[NumPyArray]:
        return list(np.linalg.eig(a))

    def differential(
        self, change: Traced, values: Traced, vectors: Traced, floor: Traced | None = None
    ) -> list[Traced]:
        inner = solve_by_factors(vectors, *factors_to_solve(vectors), change @ vectors)
        return [diagonal(inner), vectors @ _over_gaps(inner, values, floor)]


@dataclass(frozen=True)
class Svd(WithVectors):
    """Returns descending singular values, and as many left and right vectors, both as columns."""

    def results(self, a: Spec) -> list[Spec]:
        count = dims.minimum(*a.shape)
        vectors = (Spec((size, count), a.dtype) for size in a.shape)
        return self.kept(Spec([count], dtypes.real_dtype(a.dtype)), *vectors)

    def compute(self, a: NumPyArray) -> list[NumPyArray]:
        u, values, vh = np.linalg.svd(_finite(a), full_matrices=False)
        return [values, u, adjoint(vh)]

    def differential(
        self, change: Traced, values: Traced, u: Traced, v: Traced, floor: Traced | None = None
    ) -> list[Traced]:
        moved, row = change @ v, values[..., None, :]
        inner = adjoint(u) @ moved
        alike = _over_gaps(inner + adjoint(inner), values, floor) / 2
        # The diagonal of this term is a change of phase, which only complex vectors have.
        counts = _off_diagonal(inner) | np.iscomplexobj(inner)
        sums = np.where(counts, row + values[..., None], 1)
        opposite = np.where(counts, _over(inner - adjoint(inner), sums, floor), 0) / 2
        of_u, of_v = u @ (alike + opposite), v @ (alike - opposite)
        if not dims.same(u.shape[-2], values.shape[-1]):
            of_u += _over(moved - u @ inner, row, floor)
        if not dims.same(v.shape[-2], values.shape[-1]):
            of_v += _over(adjoint(change) @ u - v @ adjoint(inner), row, floor)
        return [(u.conj() * moved).real.sum(-2), of_u, of_v]
