"""The factorizations that iterate: eigenvalues and singular values.

Each vector may have any sign or phase, and its tangent any part along itself. `ferrule.numpy`
fixes those afterwards, in plain operations.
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
    """Zero stays zero over a gap of zero, so a repeated value spoils only its own vectors."""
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
    """The values, from the least, and the vectors. It reads the lower triangle."""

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
    """The values, in any order, and the right vectors, of any length. Both are complex."""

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
    """The values, from the greatest, and as many left and right vectors, both as columns."""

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
        # On the diagonal this is a change of phase, which real vectors lack.
        counts = _off_diagonal(inner) | np.iscomplexobj(inner)
        sums = np.where(counts, row + values[..., None], 1)
        opposite = np.where(counts, _over(inner - adjoint(inner), sums, floor), 0) / 2
        of_u, of_v = u @ (alike + opposite), v @ (alike - opposite)
        if not dims.same(u.shape[-2], values.shape[-1]):
            of_u += _over(moved - u @ inner, row, floor)
        if not dims.same(v.shape[-2], values.shape[-1]):
            of_v += _over(adjoint(change) @ u - v @ adjoint(inner), row, floor)
        return [(u.conj() * moved).real.sum(-2), of_u, of_v]
