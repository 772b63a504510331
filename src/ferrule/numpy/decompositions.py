"""NumPy's factorizations."""

from typing import Any

import numpy as np
from numpy.linalg._linalg import EighResult, EigResult, QRResult, SVDResult

from ferrule import dims
from ferrule.composites.factorizations import Cholesky, Lu, Qr
from ferrule.composites.matrices import adjoint, diagonal, hermitian, require_matrices, rows_at
from ferrule.composites.spectra import Eig, Eigh, Svd
from ferrule.control.checks import require
from ferrule.errors import ArgumentError, LinAlgError
from ferrule.numpy.grids import count_to
from ferrule.numpy.promotion import float_dtype, traced
from ferrule.numpy.reductions import detached
from ferrule.numpy.statistics import squared_size
from ferrule.ops.indexing import gather_along
from ferrule.trace.dispatch import implements, unsupported
from ferrule.trace.running import staged
from ferrule.trace.tracer import Traced, Tracer

#: Eigenvalues are sorted by real + _SLANT * imag, because a conjugate pair ties on the real part.
_SLANT = 2.0**-6
#: An element whose squared magnitude is this fraction of the largest counts as tied with it.
_NEARLY = 0.97


def matrices(name: str, a: Any, *, square: bool = False) -> Traced:
    x = traced(a)
    x = x.astype(float_dtype(x.dtype))
    require_matrices(name, x, square=square)
    return x


def fail_unless(holds: Traced, message: str) -> None:
    require(holds.value, LinAlgError, message)


def _converged(name: str, values: Traced) -> Traced:
    message = f"{name}: the iteration did not converge, or the matrix holds NaN or infinity"
    fail_unless(~np.isnan(values), message)
    return values


@implements(np.linalg.cholesky)
def cholesky(a: Any, /, *, upper: bool = False) -> Traced:
    a = matrices("cholesky", a, square=True)
    a = a.mT if upper else a
    factor = np.tril(Cholesky().of(a)[0])
    # NumPy does not raise for a matrix that holds NaN.
    has_failed = np.isnan(diagonal(factor)).any(-1) & ~np.isnan(np.tril(a)).any((-2, -1))
    fail_unless(~has_failed, "cholesky: the matrix is not positive definite")
    return factor.mT if upper else factor


@staged
def lu(a: Any) -> tuple[Any, Any, Any]:
    """Returns the LU factorization of `a`: the packed factors, the pivots and the permutation.

    The first two are as SciPy's `lu_factor` returns them, and `a[permutation] == l @ u`.
    """
    packed, pivots, permutation = Lu().of(matrices("lu", a))
    return packed, pivots, permutation


@implements(np.linalg.qr)
def qr(a: Any, mode: str = "reduced") -> Any:
    if mode == "raw":
        raise unsupported("qr with mode='raw'")
    if mode not in ("reduced", "complete", "r"):
        raise ArgumentError(f'qr: mode must be "reduced", "complete" or "r", not {mode!r}')
    a = matrices("qr", a)
    r, *others = Qr(mode != "r", mode == "complete").of(a)
    if mode == "complete":
        r = np.concatenate([r, np.zeros_like(a[..., r.shape[-2] :, :])], -2)
    return QRResult(others[0], r) if others else r


def _phases(vectors: Traced) -> Traced:
    """Returns the factor that makes each column's largest element positive, so targets agree."""
    sizes = detached(squared_size(vectors))
    place = count_to(vectors.shape[-2])[:, None]
    is_large = sizes >= _NEARLY * sizes.max(-2, keepdims=True, initial=0)
    first = np.where(is_large, place, vectors.shape[-2]).min(-2, keepdims=True, initial=2**62)
    element = np.where(place == first, vectors, 0).sum(-2, keepdims=True)
    return element.conj() / np.sqrt(squared_size(element))


def _lower_triangle(name: str, a: Any, side: str) -> Traced:
    if str(side).upper() not in ("L", "U"):
        raise ArgumentError(f"{name}: UPLO must be 'L' or 'U', not {side!r}")
    a = matrices(name, a, square=True)
    return a if side.upper() == "L" else adjoint(a)


@implements(np.linalg.eigvalsh)
def eigvalsh(a: Any, UPLO: str = "L") -> Traced:
    return _converged("eigvalsh", Eigh(False).of(_lower_triangle("eigvalsh", a, UPLO))[0])


@implements(np.linalg.eigh)
def eigh(a: Any, UPLO: str = "L") -> Any:
    values, vectors = Eigh(True).of(_lower_triangle("eigh", a, UPLO))
    return EighResult(_converged("eigh", values), vectors * _phases(vectors))


def _eigenvalues(name: str, a: Any, vectors: bool) -> tuple[Traced, Traced, list[Traced]]:
    values, *others = Eig(vectors).of(matrices(name, a, square=True))
    order: Traced = np.argsort(-(_converged(name, values).real + _SLANT * values.imag))
    return Tracer(gather_along(values.value, order.value, values.ndim - 1)), order, others


implements(np.linalg.eigvals)(lambda a: _eigenvalues("eigvals", a, False)[0])


@implements(np.linalg.eig)
def eig(a: Any) -> Any:
    values, order, (vectors,) = _eigenvalues("eig", a, True)
    vectors = rows_at(vectors.mT, order).mT
    lengths = np.sqrt(squared_size(vectors).sum(-2, keepdims=True))
    return EigResult(values, vectors * (_phases(vectors) / lengths))


def singular_values(name: str, a: Any) -> Traced:
    return _converged(name, Svd(False).of(matrices(name, a))[0])


implements(np.linalg.svdvals)(lambda x, /: singular_values("svdvals", x))


def singular_triples(name: str, a: Traced) -> tuple[Traced, Traced, Traced]:
    """Returns the left vectors, singular values and right vectors, with arbitrary phases."""
    values, u, v = Svd(True).of(a)
    return u, _converged(name, values), v


def _completed(basis: Traced) -> Traced:
    if dims.same(basis.shape[-2], basis.shape[-1]):
        return basis
    return np.concatenate([basis, Qr(True, True).of(basis)[1][..., basis.shape[-1] :]], -1)


def from_one_triangle(name: str, a: Any) -> Traced:
    """Returns the Hermitian matrix defined by the lower triangle, for `hermitian=True`."""
    return hermitian(matrices(name, a, square=True))


@implements(np.linalg.svd)
def svd(
    a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    a = from_one_triangle("svd", a) if hermitian else matrices("svd", a)
    if not compute_uv:
        return singular_values("svd", a)
    u, values, v = singular_triples("svd", a)
    u, v = u * (phases := _phases(u)), v * phases
    u, v = map(_completed, (u, v)) if full_matrices else (u, v)
    return SVDResult(u, values, adjoint(v))
