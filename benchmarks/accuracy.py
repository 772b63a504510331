"""Prints the errors of the factorizations and of the FFT, as multiples of LAPACK's and NumPy's.

Usage: accuracy.py [TARGET]. An error below one rounding counts as one rounding.
"""

import sys
import warnings

import numpy as np
import scipy.linalg

import ferrule as fr
from ferrule.numpy.linalg import lu, solve_triangular

DTYPES = np.float32, np.float64, np.complex64, np.complex128
SHAPES = (0, 0), (3, 0), (0, 3), (1, 1), (9, 9), (100, 37), (37, 100), (256, 256)
LENGTHS = *range(1, 129), 1009, 65536


def adjoint(x):
    return x.mT.conj()


def random(rng, shape, dtype):
    real, imaginary = rng.standard_normal((2, *shape))
    return real + 1j * imaginary if np.dtype(dtype).kind == "c" else real


def matrices(shape, dtype):
    """Random, ill-conditioned, of half the rank and of rank 1, with a definite matrix for each."""
    rng, count, epsilon = np.random.default_rng(shape), min(shape), np.finfo(dtype).eps
    u, v = (np.linalg.qr(random(rng, (size, count), dtype)).Q for size in shape)
    graded, half = np.geomspace(1, 100 * epsilon, count), np.arange(count) < (count + 1) // 2
    general = [
        random(rng, shape, dtype),
        u * graded @ adjoint(v),
        u * half @ adjoint(v),
        np.ones(shape),
    ]
    definite = [
        v * each @ adjoint(v) for each in (1 + rng.random(count), graded, half + 1e-3, graded**0.5)
    ]
    return np.stack(general).astype(dtype), np.stack(definite).astype(dtype)


def ours(a, definite):
    results = {"lu": lu(a)[::2], "qr": np.linalg.qr(a, "complete"), "svd": np.linalg.svd(a)}
    if a.shape[-2] == a.shape[-1]:
        lower = np.linalg.cholesky(definite)
        results |= {"eigh": np.linalg.eigh(a + adjoint(a)), "eig": np.linalg.eig(a)}
        results |= {"cholesky": [lower], "solve": [np.linalg.solve(definite, a)]}
        results["solve_triangular"] = [solve_triangular(np.triu(definite), a)]
    return results


def lapack(a, definite):
    """NumPy would compute float32 in float64, so this is SciPy's."""
    (packed, pivots), order = scipy.linalg.lu_factor(a), np.arange(len(a))
    for row, other in enumerate(pivots):
        order[[row, other]] = order[[other, row]]
    results = {"lu": (packed, order), "qr": scipy.linalg.qr(a), "svd": scipy.linalg.svd(a)}
    if a.shape[-2] == a.shape[-1]:
        results |= {"eigh": scipy.linalg.eigh(a + adjoint(a)), "eig": scipy.linalg.eig(a)}
        results["cholesky"] = [scipy.linalg.cholesky(definite, lower=True)]
        results["solve"] = [scipy.linalg.solve(definite, a, assume_a="general")]
        results["solve_triangular"] = [scipy.linalg.solve_triangular(np.triu(definite), a)]
    return results


def errors(name, a, definite, *results):
    """The relative residual, and how far each basis is from orthonormal."""
    size, count = np.linalg.norm, min(a.shape)
    a, definite = (x.astype(complex) for x in (a + adjoint(a) if name == "eigh" else a, definite))
    x, y, z = [*(each.astype(complex) for each in results), None, None][:3]
    bases, scale = {"qr": [x], "svd": [x, z], "eigh": [y]}.get(name, []), size(a)
    match name:
        case "lu":
            lower = np.tril(x, -1)[:, :count] + np.eye(len(x), count)
            residual = lower @ np.triu(x)[:count] - a[results[1]]
        case "qr":
            residual = x @ np.triu(y) - a
        case "svd":
            residual = x[:, :count] * y @ z[:count] - a
        case "eigh" | "eig":
            residual = a @ y - y * x
        case "cholesky":
            residual, scale = x @ adjoint(x) - definite, size(definite)
        case _:
            matrix = definite if name == "solve" else np.triu(definite)
            residual, scale = matrix @ x - a, size(matrix) * size(x)
    skews = [size(adjoint(q) @ q - np.eye(len(q))) / max(len(q), 1) ** 0.5 for q in bases]
    return np.array([size(residual) / (scale or 1), *skews])


def factorization_ratios(shape, dtype, compiled):
    """For each factorization, the worst over the kinds of matrix. `compiled` runs `ours`."""
    stacks, ratios = matrices(shape, dtype), {}
    found, epsilon = compiled(*stacks), np.finfo(dtype).eps
    for kind, pair in enumerate(zip(*stacks, strict=True)):
        with warnings.catch_warnings(action="ignore"):
            theirs = lapack(*pair)
        for name, results in found.items():
            own = errors(name, *pair, *(np.asarray(x)[kind] for x in results))
            ratio = own / np.maximum(errors(name, *pair, *theirs[name]), epsilon)
            ratios[name] = np.max([ratios.get(name, 0), *ratio])
    return ratios


def transforms(signals):
    return [(np.fft.fft(z), np.fft.irfft(np.fft.rfft(z.real), z.shape[-1])) for z in signals]


def fourier_ratios(lengths, dtype, compiled):
    """For each length. `compiled` runs `transforms`, and long doubles stand for the exact value."""
    signals = [random(np.random.default_rng(n), (4, n), dtype).astype(dtype) for n in lengths]
    results = compiled(signals), transforms(signals), transforms(z.astype("G") for z in signals)

    def ratio(own, theirs, exact):
        own, theirs = (np.linalg.norm(np.asarray(x) - exact) for x in (own, theirs))
        return float(own / max(theirs, np.finfo(dtype).eps / 2 * np.linalg.norm(exact)))

    return {n: np.max(list(map(ratio, *each))) for n, *each in zip(lengths, *results, strict=True)}


def main(target="cpu"):
    for dtype in DTYPES:
        for shape in SHAPES:
            ratios = factorization_ratios(shape, dtype, fr.jit(ours, target=target))
            print(dtype.__name__, shape, *(f"{k} {x:.1f}," for k, x in ratios.items()), flush=True)
    for dtype in DTYPES[2:]:
        ratios = {}
        for first in range(0, len(LENGTHS), 10):
            compiled = fr.jit(transforms, target=target)
            ratios |= fourier_ratios(LENGTHS[first : first + 10], dtype, compiled)
        print(
            dtype.__name__, "fft: {1:.1f} at {0}".format(*max(ratios.items(), key=lambda x: x[1]))
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
