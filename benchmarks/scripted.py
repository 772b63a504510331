"""The kernels of loops.py under `jit(script(f))`, beside NumPy and Numba."""

import os
import time
import warnings
from functools import partial
from unittest import mock

import numpy as np

import ferrule as fr
import loops
from ferrule import nesting
from timing import median_times

#: The kernels whose gradients are timed.
DIFFERENTIATED = (
    *("leapfrog_wave", "alternating_directions", "gauss_seidel", "rank_updates"),
    *("sparse_product", "knapsack", "n_bodies", "recursive_filter"),
    *("heat_with_edges", "maxwell", "cholesky", "triangular_solves", "convolution"),
)


def with_copies(function, name, size):
    """The function of the kernel's arrays alone, which writes to copies of them, and those."""
    arguments = loops.arguments_of(name, size)
    arrays = [x for x in arguments if isinstance(x, np.ndarray)]
    return lambda *given: function(*(x.copy() for x in given), *arguments[len(arrays) :]), arrays


def plain(name, size):
    return with_copies(loops.KERNELS[name][0], name, size)


def scripted(name, size):
    return with_copies(fr.script(loops.with_numpy(loops.KERNELS[name][0], fr.numpy)), name, size)


def timed(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def check(name, found, expected):
    for a, b in zip(
        *(map(np.asarray, nesting.flatten(x)[0]) for x in (found, expected)), strict=True
    ):
        assert a.dtype == b.dtype, name
        np.testing.assert_allclose(a, b, rtol=0, atol=1e-9 * np.abs(b).max(), err_msg=name)


def compiled(function, arrays):
    """A call with the arrays on the device, its first result, and the seconds to that."""
    call = partial(fr.jit(function), *fr.device_put(arrays))
    with mock.patch.dict(os.environ, FERRULE_CACHE_MEGABYTES="0"):
        return call, *timed(call)


def numbas(name, expected):
    """The calls of `njit` and of `njit(parallel=True)`, and the sooner of their first results."""
    import numba

    calls, firsts = [], []
    for parallel in False, True:
        function, arrays = with_copies(
            numba.njit(parallel=parallel)(loops.KERNELS[name][0]), name, "large"
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                found, seconds = timed(call := partial(function, *arrays))
            check(name, found, expected)
        except Exception:
            if not parallel:  # which refuses some programs, and gets some wrong
                raise
        else:
            calls.append(call)
            firsts.append(seconds)
    return calls, min(firsts)


def row(name):
    """The seconds of NumPy, the faster Numba and Ferrule, and of the last two's first calls."""
    function, arrays = plain(name, "large")
    expected, numpy_seconds = timed(partial(function, *arrays))
    ours, found, first = compiled(*scripted(name, "large"))
    check(name, found, expected)
    theirs, their_first = numbas(name, expected)
    own, *others = median_times(ours, *theirs, rounds=5)
    return numpy_seconds, min(others), own, their_first, first


def loss_of(function):
    return lambda *arrays: sum(
        np.sum(np.abs(y) ** 2) for y in nesting.flatten(function(*arrays))[0]
    )


def gradient_row(name):
    """The seconds of the function and of its gradient, which must match finite differences."""
    function, arrays = scripted(name, "large")
    floats = tuple(n for n, x in enumerate(arrays) if x.dtype == np.float64)
    forward, _, _ = compiled(loss_of(function), arrays)
    backward, gradients, _ = compiled(fr.grad(loss_of(function), floats), arrays)
    rng, step = np.random.default_rng(1), 1e-7
    moves = {n: rng.standard_normal(arrays[n].shape) for n in floats}
    ends = [
        float(
            forward.func(
                *(x + sign * step * moves[n] if n in moves else x for n, x in enumerate(arrays))
            )
        )
        for sign in (1, -1)
    ]
    terms = [np.asarray(g) * moves[n] for g, n in zip(gradients, floats, strict=True)]
    slope, scale = sum(map(np.sum, terms)), sum(np.linalg.norm(x.ravel()) for x in terms)
    assert abs((ends[0] - ends[1]) / (2 * step) - slope) <= 1e-4 * scale, name
    return median_times(forward, backward, rounds=5)
