"""Linear algebra, Fourier transforms and special products, as (function, arguments, reference).

Signs and orders that NumPy leaves open are multiplied or sorted away.
"""

from itertools import pairwise

import numpy as np
import scipy.linalg
from numpy import fft, linalg

from ferrule import nn
from ferrule.numpy.linalg import lu, solve_triangular
from support import normal


def adjoint(x):
    return x.mT.conj()


def definite(a):
    return a @ adjoint(a) + np.eye(a.shape[-1], dtype=a.dtype)


def projectors(vectors):
    return vectors[..., None, :] * vectors[..., None, :, :].conj()


def spectrum(a, **options):
    values, vectors = linalg.eigh(a, **options)
    return values, projectors(vectors)


def general_spectrum(a):
    values, vectors = linalg.eig(a)
    order = np.argsort(values.real + values.imag / 7)
    sorted_vectors = np.take_along_axis(vectors, order[..., None, :], -1)
    return np.take_along_axis(values, order, -1) + 0j, projectors(sorted_vectors) + 0j


def triples(a, **options):
    u, values, vh = linalg.svd(a, **options)
    count = values.shape[-1]
    rest = (
        u[..., count:] @ adjoint(u[..., count:]),
        adjoint(vh[..., count:, :]) @ vh[..., count:, :],
    )
    return values, u[..., :, None, :count] * vh.mT[..., None, :, :count], rest


def scipys_lu(a):
    packed, pivots = scipy.linalg.lu_factor(a)
    return (
        packed,
        pivots.astype("i4"),
        np.argsort(scipy.linalg.lu(a, p_indices=True)[0]).astype("i4"),
    )


def every_substitution(solve):
    return lambda a, b: [
        solve(a, b, trans, lower, unit)
        for trans, lower, unit in [(0, True, False), ("T", False, True), ("C", True, False)]
    ]


# fmt: off
def matrix_cases(dtype):
    a, tall, wide, b = (normal(*shape, dtype=dtype) for shape in [(2, 4, 4), (2, 5, 3), (3, 5), (2, 4, 2)])
    return {
        "cholesky": (lambda a: linalg.cholesky(definite(a)), [a]),
        "cholesky, upper": (lambda a: linalg.cholesky(definite(a) + np.tril(a, -1), upper=True), [a[0]]),
        "lu": (lu, [tall], scipys_lu),
        "lu, wide": (lu, [wide], scipys_lu),
        "qr": (lambda a: linalg.qr(a, "complete"), [tall]),
        "qr, reduced": (lambda a, b: (linalg.qr(a), linalg.qr(b), linalg.qr(a, "r")), [tall, wide]),
        "eigh": (spectrum, [a]),
        "eigh, upper": (lambda a: (spectrum(a, UPLO="U"), linalg.eigvalsh(a, "U")), [a[0]]),
        "eig": (general_spectrum, [a]),
        "eigvals": (lambda a: np.sort(linalg.eigvals(a) * (1 + 0.1j)), [a]),
        "svd": (triples, [wide]),
        "svd, reduced": (lambda a: (triples(a, full_matrices=False), linalg.svdvals(a)), [tall]),
        "solve_triangular": (every_substitution(solve_triangular), [a, b], every_substitution(scipy.linalg.solve_triangular)),
        "solve": (lambda a, b: (linalg.solve(a, b), linalg.det(a)), [a, b]),
        "solve, broadcast": (lambda a, b: (linalg.solve(a[0], b), linalg.solve(a, b[0, :, 0])), [a, b]),
        "inv": (lambda a: (linalg.inv(a), linalg.slogdet(a), linalg.matrix_power(a, -3)), [a]),
        "lstsq": (lambda a, b: linalg.lstsq(a, b), [tall[0], tall[1, :, 0]]),
        "lstsq, wide": (lambda a, b: linalg.lstsq(a, b), [wide, b[0, :3]]),
        "pinv": (lambda a, b: (linalg.pinv(a), linalg.pinv(b)), [tall, wide]),
        "pinv, of low rank": (lambda x, y: (linalg.pinv(x @ y, 1e-4), linalg.matrix_rank(x @ y)), [b[0], wide[:2]]),
        "norm": (lambda a: [linalg.norm(a, p, (2, 1)) for p in (2, -2, "nuc", 1, -np.inf, "fro")], [tall]),
        "cond": (lambda a: (linalg.cond(a), linalg.cond(a, 1)), [a]),
        "tensorsolve": (lambda a, b: (linalg.tensorsolve(a, b), linalg.tensorinv(a)), [a[0].reshape(2, 2, 4), b[0, :2]]),
    }


def fourier_cases(dtype):
    z, x = normal(3, 6, 5, dtype=np.result_type(dtype, 1j)), normal(3, 6, 5, dtype=np.finfo(dtype).dtype)
    return {
        "fft": (lambda z: (fft.fft(z), fft.ifft(z, 8, 1, "ortho")), [z]),
        "fft, of a large prime": (lambda z: fft.fft(z, 67, norm="forward"), [z[0]]),
        "rfft": (lambda x, z: (fft.rfft(x, axis=1), fft.rfft(x, 3), fft.irfft(z), fft.irfft(z, 7)), [x, z]),
        "hfft": (lambda x, z: (fft.hfft(z, norm="forward"), fft.ihfft(x)), [x, z]),
        "fftn": (lambda x, z: (fft.fftn(x), fft.ifft2(z, (4, 7)), fft.rfftn(x, axes=(2, 0)), fft.irfft2(z)), [x, z]),
        "fftshift": (lambda x: (fft.fftshift(x), fft.ifftshift(x, axes=2)), [x]),
    }


def spread(x, scale):
    return x.astype(scale.dtype) * np.kron(scale, np.ones(np.floor_divide(x.shape, scale.shape), scale.dtype))


def by_groups(x, w, offsets):
    result = np.zeros((len(x), w.shape[-1]), x.dtype)
    for matrix, (start, end) in zip(w, pairwise(offsets), strict=True):
        result[start:end] = x[start:end] @ matrix
    return result


def outer_by_groups(x, y, offsets):
    return np.stack([x[start:end].T @ y[start:end] for start, end in pairwise(offsets)])


def product_cases(dtype):
    real = np.finfo(dtype).dtype
    x, y, w = (normal(*shape, dtype=dtype) for shape in [(13, 4), (13, 2), (4, 4, 3)])
    left, right, offsets = normal(2, 3, 4, dtype=dtype), normal(4, 2, 6, dtype=dtype), np.array([1, 3, 3, 11, 12])
    return {
        "contract": (lambda x, y, c: nn.contract(x, y, [(2, 0)], [(0, 1)], initial=c), [left, right, right[0, 0]], lambda x, y, c: np.einsum("bik,kbj->bij", x, y) + c),
        "contract, scaled": (
            lambda x, y, s, t: nn.contract(x, y, [(2, 0)], [(0, 1)], x_scale=s, y_scale=t),
            [left, right, normal(1, 3, 2, dtype=real), normal(2, 2, 3, dtype=real)],
            lambda x, y, s, t: np.einsum("bik,kbj->bij", spread(x, s.astype(dtype)), spread(y, t.astype(dtype))),
        ),
        "segmented_matmul": (nn.segmented_matmul, [x, w, offsets], by_groups),
        "segmented_outer": (nn.segmented_outer, [x, y, offsets], outer_by_groups),
    }


def cases(dtype):
    rows = matrix_cases(dtype) | fourier_cases(dtype) | product_cases(dtype)
    return {name: (f, args, *(reference or [f])) for name, (f, args, *reference) in rows.items()}


#: The others are made of these, or of plain operations.
OWN_ALGORITHMS = [
    "cholesky", "lu", "qr", "eigh", "eig", "svd", "solve", "fft", "fft, of a large prime", "rfft",
    "contract, scaled", "segmented_matmul", "segmented_outer",
]
# fmt: on
