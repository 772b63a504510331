"""Our own elementary functions, over their whole domains, against NumPy in a wider type."""

import functools

import numpy as np
import pytest

import ferrule as fr
from support import seeded

UNARY = (np.exp, np.expm1, np.tanh, np.log, np.log1p, np.log2, np.log10, np.sin, np.cos, np.sqrt)
BINARY = (np.power, np.arctan2, np.fmod)
MOST_ULP = 4


@functools.cache
def sweep(dtype, seed):
    rng, info, count = seeded(f"sweep {seed}"), np.finfo(dtype), 4000
    anywhere = np.exp2(rng.uniform(info.minexp, info.maxexp - 0.01, count)) * rng.choice(
        [-1, 1], count
    )
    near = [rng.uniform(-span, span, count) for span in (1, 10, 0.7 * info.maxexp)]
    quarter_turns = np.arange(1, count + 1) * (np.pi / 2)
    special = np.array([0.0, -0.0, 1, -1, 2, -2, 0.5, -3, np.inf, -np.inf, np.nan, info.max])
    pairs = np.repeat(special, len(special)) if seed else np.tile(special, len(special))
    return np.concatenate([anywhere, *near, 1 + near[0] * 1e-4, quarter_turns, pairs]).astype(dtype)


def errors_in_ulp(found, function, arguments):
    dtype, info = found.dtype, np.finfo(found.dtype)
    with np.errstate(all="ignore"):
        exact = function(*(x.astype(np.longdouble) for x in arguments))
        expected = exact.astype(dtype)
        errors = np.abs(found - exact) / np.spacing(np.minimum(np.abs(expected), info.max / 2))
    same = (found == expected) | (np.isnan(found) & np.isnan(expected))
    flushed = (np.abs(expected) < info.tiny) & (np.abs(found) <= info.tiny)
    return np.where(same | flushed, 0, np.nan_to_num(errors, nan=np.inf))


def everything(x, y):
    return [function(x) for function in UNARY] + [function(x, y) for function in BINARY]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_elementary_functions_are_accurate_everywhere(dtype, target):
    x, y = sweep(dtype, 0), sweep(dtype, 1)
    worst = {}
    for function, found in zip(
        UNARY + BINARY, fr.jit(everything, target=target)(x, y), strict=True
    ):
        errors = errors_in_ulp(np.asarray(found), function, (x, y)[: function.nin])
        at = errors.argmax()
        if errors[at] > MOST_ULP:
            worst[function.__name__] = f"{errors[at]:.3g} ULP at {x[at]!r}, {y[at]!r}"
    assert not worst


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_exact_powers_and_logarithms_are_exact(dtype, target):
    n = np.arange(11, dtype=dtype)
    function = lambda n, tens, twos: (np.log10(tens), np.log2(twos), 2**n, twos[:4] ** n[:4])
    logs10, logs2, twos, powers = fr.jit(function, target=target)(n, 10**n, 2**n)
    np.testing.assert_array_equal([logs10, logs2, twos], [n, n, 2**n])
    np.testing.assert_array_equal(powers, [1, 2, 16, 512])
