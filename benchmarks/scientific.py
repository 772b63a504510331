"""Factorizations and Fourier transforms. Each gives Ferrule's function, JAX's and the arguments."""

import jax
import jax.numpy as jnp
import numpy as np

from ferrule import nesting
from ferrule.numpy.linalg import lu, solve_triangular
from workloads import normal


def positive(*shape):
    a = normal(*shape)
    return a @ a.mT + shape[-1] * np.eye(shape[-1], dtype=np.float32)


def signal(length):
    return normal(256, 2 * length).view(np.complex64)


def cholesky_solve(a, b):
    lower = np.linalg.cholesky(a)
    return solve_triangular(lower, solve_triangular(lower, b, lower=True), "T", lower=True)


def jax_cholesky_solve(a, b):
    return jax.scipy.linalg.cho_solve((jnp.linalg.cholesky(a), True), b)


def comparable(function, result):
    """The signs of vectors are open, and so are the vectors of values that lie close together."""
    parts = list(map(np.asarray, nesting.flatten(result)[0]))
    if function is np.linalg.eigh:
        values, vectors = parts
        return values, vectors * values @ vectors.T, vectors.T @ vectors
    if function is np.linalg.svd:
        left, values, right = parts
        return values, left * values @ right, left.T @ left, right @ right.T
    return list(map(abs, parts)) if function is np.linalg.qr else parts


SCIENTIFIC = {
    "10,000 Cholesky solves of 8 x 8": lambda: (
        cholesky_solve,
        jax_cholesky_solve,
        [positive(10_000, 8, 8), normal(10_000, 8, 1)],
    ),
    "cholesky, 512 x 512": lambda: (np.linalg.cholesky, jnp.linalg.cholesky, [positive(512, 512)]),
    "lu, 512 x 512": lambda: (lu, jax.lax.linalg.lu, [normal(512, 512)]),
    "qr, 512 x 512": lambda: (np.linalg.qr, jnp.linalg.qr, [normal(512, 512)]),
    "cholesky, 2,000 x 2,000": lambda: (
        np.linalg.cholesky,
        jnp.linalg.cholesky,
        [positive(2000, 2000)],
    ),
    "lu, 2,000 x 2,000": lambda: (lu, jax.lax.linalg.lu, [normal(2000, 2000)]),
    "qr, 2,000 x 2,000": lambda: (np.linalg.qr, jnp.linalg.qr, [normal(2000, 2000)]),
    "fft, 256 of 4,096": lambda: (np.fft.fft, jnp.fft.fft, [signal(4096)]),
    "fft, 256 of 1,000": lambda: (np.fft.fft, jnp.fft.fft, [signal(1000)]),
    "eigh, 128 x 128": lambda: (np.linalg.eigh, jnp.linalg.eigh, [positive(128, 128)]),
    "svd, 128 x 128": lambda: (np.linalg.svd, jnp.linalg.svd, [normal(128, 128)]),
}
