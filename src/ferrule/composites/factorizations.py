"""The factorizations that take a fixed number of steps: Cholesky, LU and QR."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.matrices import (
    FactoredSolve,
    MatrixOperation,
    adjoint,
    diagonal,
    hermitian,
    identity,
    rows_at,
    substitute,
)
from ferrule.dtypes import NumPyArray
from ferrule.ir import Primitive, Var
from ferrule.ops.base import Tangent
from ferrule.ops.pointwise import Detach
from ferrule.ops.shape import instantiate
from ferrule.spec import Spec
from ferrule.trace.tracer import Traced, Tracer


@dataclass(frozen=True)
class Factorization(MatrixOperation):
    def differential(self, change: Traced, *results: Any, **unused: Any) -> Sequence[Traced]:
        """Returns the tangents of the leading results, given the matrix's tangent `change`.

        Later results have no tangent. Some subclasses take a `floor`, and omit the terms whose
        divisors are no larger than it.
        """
        raise NotImplementedError

    @property
    def whole(self) -> "Factorization":
        """The variant of this factorization with all the results that the derivative needs."""
        return self

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[list[Var], list[Tangent]]:
        (a,), count = primals, len(self.infer(primals[0].spec))
        results = self.whole.of(Tracer(a))
        changes = self.whole.differential(Tracer(instantiate(tangents[0], a)), *results)
        padded = [*(change.value for change in changes), *[None] * count]
        return [result.value for result in results[:count]], padded[:count]


@dataclass(frozen=True)
class WithVectors(Factorization):
    """A factorization that, without `vectors`, computes only its first result, at far less cost."""

    vectors: bool

    @property
    def whole(self) -> "WithVectors":
        return replace(self, vectors=True)

    def kept(self, *results: Spec) -> list[Spec]:
        return list(results if self.vectors else results[:1])

    def prune(self, used: Sequence[bool]) -> tuple[Primitive, list[bool], list[bool]] | None:
        if not self.vectors or any(used[1:]):
            return None
        return replace(self, vectors=False), [True], [n == 0 for n in range(len(used))]


@dataclass(frozen=True)
class Cholesky(Factorization):
    """Reads and writes only the lower triangle. As in StableHLO, the rest may hold anything."""

    is_square = True

    def results(self, a: Spec) -> list[Spec]:
        return [a]

    def compute(self, a: NumPyArray) -> list[NumPyArray]:
        return [np.linalg.cholesky(a)]

    def differential(self, change: Traced, factor: Traced) -> list[Traced]:
        half = substitute(factor, hermitian(change), lower=True)
        inner = substitute(factor, adjoint(half), lower=True)
        return [np.tril(factor) @ (np.tril(inner) * (1 - identity(inner, inner.shape[-1]) / 2))]


@dataclass(frozen=True)
class Lu(Factorization):
    """Returns the packed factors, the pivot row of each step, and the final row permutation."""

    def results(self, a: Spec) -> list[Spec]:
        return [a, Spec([dims.minimum(*a.shape)], dtypes.INT32), Spec(a.shape[:1], dtypes.INT32)]

    def compute(self, a: NumPyArray) -> list[NumPyArray]:
        a, pivots, order = a.copy(), np.zeros(min(a.shape), int), np.arange(len(a))
        for j in range(len(pivots)):
            pivots[j] = best = j + int(np.argmax(np.abs(a[j:, j].real) + np.abs(a[j:, j].imag)))
            a[[j, best]], order[[j, best]] = a[[best, j]], order[[best, j]]
            a[j + 1 :, j] /= a[j, j] or 1
            a[j + 1 :, j + 1 :] -= np.outer(a[j + 1 :, j], a[j, j + 1 :])
        return [a, pivots, order]

    def differential(
        self, change: Traced, packed: Traced, pivots: Traced, order: Traced
    ) -> list[Traced]:
        *batch, rows, columns = packed.shape
        steps = dims.minimum(rows, columns)
        lower = np.zeros_like(packed, shape=(*batch, rows, rows))
        lower[..., :steps] = np.tril(packed[..., :steps], -1)
        upper = np.triu(packed[..., :steps, :])
        left = substitute(lower, rows_at(change, order), lower=True, unit_diagonal=True)
        # A pivot with no row below it is never a divisor, so it may be zero.
        used = dims.minimum(rows - 1, columns)
        both = substitute(upper[..., :used, :used].mT, left[..., :used].mT, lower=True).mT
        below = np.tril(both, -1)
        result = np.triu(left - below @ upper[..., :used, :])
        result[..., :used] += below + lower @ below
        return [result]


def solve_by_factors(a: Traced, packed: Traced, order: Traced, b: Traced) -> Traced:
    return Tracer(FactoredSolve()(rows_at(a, order).value, packed.value, rows_at(b, order).value))


def factors_to_solve(a: Traced) -> tuple[Traced, Traced]:
    packed, _, order = Lu().of(Tracer(Detach()(a.value)))
    return packed, order


@dataclass(frozen=True)
class Qr(WithVectors):
    """Householder QR with LAPACK's signs. Returns r, q, and a mask of the steps that reflected."""

    complete: bool

    def results(self, a: Spec) -> list[Spec]:
        (rows, columns), steps = a.shape, dims.minimum(*a.shape)
        q = Spec((rows, rows if self.complete else steps), a.dtype)
        return self.kept(Spec((steps, columns), a.dtype), q, Spec([steps], dtypes.BOOL))

    def compute(self, a: NumPyArray) -> list[NumPyArray]:
        q, r = np.linalg.qr(a, "complete" if self.complete else "reduced")
        return [r[: min(a.shape)], q, np.linalg.qr(a, "raw")[1] != 0]

    def differential(
        self, change: Traced, r: Traced, q: Traced, reflected: Traced, floor: Traced | None = None
    ) -> list[Traced]:
        steps = r.shape[-2]
        basis, square = q[..., :steps], r[..., :steps]
        if floor is not None:
            is_lost = (identity(r, steps) != 0) & (abs(square) <= floor)
            square = np.where(is_lost, 1 / np.finfo(r.dtype).eps, square)
        divided = substitute(square.mT, change[..., :steps].mT, lower=True).mT
        inside = adjoint(basis) @ divided
        turn = np.tril(inside, -1) - adjoint(np.tril(inside, -1))
        if np.iscomplexobj(q):
            turn += identity(q, steps) * (1j * diagonal(inside).imag[..., None])
        of_q = divided + basis @ (turn - inside)
        if not dims.same(q.shape[-1], steps):
            signs = np.where(reflected, 1, -1).astype(q.dtype)[..., None, :]
            of_q = np.concatenate([of_q, _completion_change(basis * signs, of_q * signs)], -1)
        return [np.triu(adjoint(basis) @ change - turn @ r), of_q]


def _completion_change(basis: Traced, change: Traced) -> Traced:
    """Returns the tangent of the extra columns of a complete Q, which the first ones determine.

    Let w be the first columns of Q - I. The other columns of Q - I are w @ z, where adjoint(top
    rows of w) @ z = adjoint(other rows of w).
    """
    rows, steps = basis.shape[-2:]
    w = basis - identity(basis, rows, steps)
    top = adjoint(w[..., :steps, :])
    factors = factors_to_solve(top)
    z = solve_by_factors(top, *factors, adjoint(w[..., steps:, :]))
    source = adjoint(change[..., steps:, :]) - adjoint(change[..., :steps, :]) @ z
    return change @ z + w @ solve_by_factors(top, *factors, source)
