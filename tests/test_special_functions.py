"""SciPy's special functions and linear algebra, and NumPy's grids, on traced arrays."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.linalg
from scipy import special

import ferrule as fr
import ferrule.numpy as fnp
from ferrule.errors import TraceError
from support import (
    assert_same,
    assert_target_matches_interpreter,
    central_difference,
    normal,
    seeded,
)


def spread(low, high, name=""):
    return np.exp(seeded(f"{low}{high}{name}").uniform(np.log(low), np.log(high), 300))


def signed(low, high):
    return spread(low, high) * (-1) ** np.arange(300)


SHARES = np.concatenate([spread(1e-30, 1)[:100], 1 - spread(1e-6, 1)[:200]])
NEGATIVE = -np.floor(spread(1, 30)) - seeded("poles").uniform(0.05, 0.95, 300)
SHAPES = spread(1e-2, 1e3)
#: The arguments, and the size below which the error is absolute.
CASES = {
    "gammaln": ([spread(1e-30, 1e30)], 0.01),
    "gamma": ([signed(1e-3, 0.9) + np.floor(spread(1, 33)) - 1], 0),
    "digamma": ([spread(1e-10, 1e10)], 1),
    "betaln": ([spread(1e-3, 100), spread(1e-3, 100, "b")], 10),
    "erf": ([signed(1e-10, 9)], 0),
    "erfc": ([signed(1e-10, 8)], 0),
    "erfinv": ([np.concatenate([signed(1e-20, 1)[:200], SHARES[200:]])], 0),
    "ndtr": ([signed(1e-10, 12)], 0),
    "log_ndtr": ([np.minimum(signed(1e-3, 1e6), 12)], 0),
    "ndtri": ([SHARES], 0),
    "expit": ([signed(1e-3, 80)], 0),
    "logit": ([SHARES], 0),
    "xlogy": ([signed(1e-3, 9), spread(1e-9, 1e9)], 0),
    "xlog1py": ([signed(1e-3, 9), spread(1e-9, 1e9)], 0),
    "gammainc": ([SHAPES, SHAPES * spread(0.7, 1.5)], 1e-3),
    "gammainc when large": ([HUGE := spread(1e5, 1e7), HUGE + signed(0.01, 4) * HUGE**0.5], 1e-3),
    "i0e": ([signed(1e-3, 1e5)], 0),
    "i1e": ([signed(1e-10, 1e5)], 0),
    **{
        f"{name} below 0": ([NEGATIVE], floor)
        for name, floor in (("gammaln", 10), ("gamma", 0), ("digamma", 10))
    },
}
#: As docs/science.md states them.
ACCURACY = {np.float64: 1e-13, np.float32: 3e-5}
EDGES = np.array([0.0, -0.0, 1, -1, 2, -2, 0.5, np.inf, -np.inf, np.nan, 200, -200.5, 1e300])


def function_of(name):
    return getattr(special, name.split()[0])


def assert_accurate(name, found, args):
    expected = function_of(name)(*(x.astype(np.float64) for x in args))
    assert found.dtype == args[0].dtype
    error = np.abs(found - expected) / np.maximum(np.abs(expected), CASES[name][1] or 1e-300)
    assert error.max() <= ACCURACY[found.dtype.type], (name, [x[error.argmax()] for x in args])


@pytest.mark.parametrize("dtype", ACCURACY)
@pytest.mark.parametrize("name", CASES)
def test_accuracy(name, dtype):
    args = [x.astype(dtype) for x in CASES[name][0]]
    assert_accurate(name, fr.program(function_of(name), *args)(*args), args)


def test_betaln_of_a_large_argument_where_scipys_own_cancels():
    b = spread(10, 1e15)
    found = fr.program(lambda b: special.betaln(2.0, b), b)(b)
    np.testing.assert_allclose(found, -np.log(b * (b + 1)), rtol=ACCURACY[np.float64])


@pytest.mark.slow
def test_accuracy_when_compiled():
    arguments = {name: args for name, (args, _) in CASES.items() if " " not in name}
    found = fr.jit(lambda given: {name: function_of(name)(*x) for name, x in given.items()})(
        arguments
    )
    for name, args in arguments.items():
        assert_accurate(name, np.asarray(found[name]), args)


@pytest.mark.parametrize("name", [name for name in CASES if " " not in name])
def test_poles_infinities_and_the_ends_of_the_domain(name):
    f = function_of(name)
    edges = EDGES if name != "betaln" else np.array([0.5, 1, 2, 200, np.nan])
    args = [EDGES] if f.nin == 1 else list(np.meshgrid(edges, edges))
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(fr.program(f, *args)(*args), f(*args), rtol=1e-11, atol=1e-300)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_two_derivatives(name):
    f = function_of(name)
    points = np.array(
        [0.1, 0.3, 0.5, 0.9] if name in ("erfinv", "ndtri", "logit") else [0.3, 1, 2, 7, 13, 21]
    )
    args = [-points - 0.25] if "below" in name else [points, points[::-1] + 0.5][: f.nin]
    args = [x - 14 for x in args] if name == "log_ndtr" else args
    ones = [np.ones_like(x) for x in args]
    for g in f, fr.grad(lambda *x: f(*x).sum()):
        found = fr.jvp(g, tuple(args), tuple(ones))[1]
        np.testing.assert_allclose(found, central_difference(g, args, ones), rtol=1e-6, atol=1e-8)


def test_ferrule_does_not_import_scipy():
    code = "import sys, ferrule; assert 'scipy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (scipy.linalg.expm, "ferrule.numpy.linalg.expm"),
        (lambda a: scipy.linalg.cho_solve((a, True), a[0]), "ferrule.numpy.linalg.cho_solve"),
        (special.softmax, "SCIPY_ARRAY_API=1"),
    ],
)
def test_scipys_other_functions_name_the_way_out(call, advice, monkeypatch):
    monkeypatch.delenv("SCIPY_ARRAY_API", raising=False)
    with pytest.raises(TraceError, match=advice):
        fr.program(lambda a: call(a), np.eye(3))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
def test_expm_of_a_batch_of_small_and_large_matrices(dtype):
    a = normal(4, 5, 5, dtype=dtype) * np.array([0, 1e-3, 1, 6], dtype)[:, None, None]
    for found, expected in zip(fnp.linalg.expm(a), scipy.linalg.expm(a), strict=True):
        np.testing.assert_allclose(
            found, expected, atol=200 * np.finfo(dtype).eps * np.abs(expected).max()
        )


def test_the_derivative_of_expm_is_scipys():
    a, direction = 3 * normal(4, 4, dtype=np.float64), normal(4, 4, dtype=np.float64, seed=1)
    expected = scipy.linalg.expm_frechet(a, direction)[1]
    assert_same(fr.jvp(fnp.linalg.expm, (a,), (direction,))[1], expected, 1e-10)
    assert np.sum(fr.grad(lambda a: fnp.linalg.expm(a).sum())(a) * direction) == pytest.approx(
        expected.sum()
    )


@pytest.mark.parametrize("lower", [False, True])
def test_cho_solve_reads_one_triangle(lower):
    a, b = normal(4, 4, dtype=np.complex128), normal(4, dtype=np.complex128)
    factor = scipy.linalg.cho_factor(a @ a.conj().T + np.eye(4), lower)
    assert_same(fnp.linalg.cho_solve(factor, b), scipy.linalg.cho_solve(factor, b))
    real, direction = factor[0].real, normal(4, 4, dtype=np.float64)
    gradient = fr.grad(lambda c: fnp.linalg.cho_solve((c, lower), b.real).sum())(real)
    expected = central_difference(
        lambda c: scipy.linalg.cho_solve((c, lower), b.real).sum(), [real], [direction]
    )
    assert np.sum(gradient * direction) == pytest.approx(expected, rel=1e-6)


def unwrapped(x, degrees):
    return (
        np.unwrap(x),
        np.unwrap(x, 4, 0),
        np.unwrap(degrees, period=360),
        np.unwrap(degrees, period=7),
    )


def grids(module, i):
    empty, made = (
        module.ndarray((3, 2), np.float32),
        module.fromfunction(lambda r, c: r * c, (3, 2)),
    )
    (rows, columns), (sparse, _), line = (
        module.mgrid[:3, :2],
        module.ogrid[0:3, 0:1:2j],
        module.mgrid[:1:4j],
    )
    empty[:] = made[i]
    rows[i] = columns[i] + sparse[i, 0]
    line[i] = made[i, i]
    return empty, rows, line, isinstance(rows, module.ndarray)


def test_unwrap_and_the_grids():
    args = 5 * normal(3, 9), np.array([0, 180, 360, 10, 350, -190])
    assert_same(fr.program(unwrapped, *args)(*args), unwrapped(*args))
    assert_same(fr.program(lambda i: grids(fnp, i), i := np.int64(1))(i), grids(np, i))
    assert type(fnp.ndarray(3)) is np.ndarray
    assert type("Own", (fnp.ndarray,), {}).__bases__ == (np.ndarray,)


@pytest.mark.slow_on("vulkan")
def test_compiled(target):
    a = normal(3, 3)
    calls = {
        "expm": (fnp.linalg.expm, [4 * a]),
        "unwrap": (np.unwrap, [9 * a]),
        "gammaln": (special.gammaln, [a + 9]),
    }
    assert_target_matches_interpreter(calls, target, 1e-4)
