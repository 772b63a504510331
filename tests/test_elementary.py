"""Every elementwise function of floats, over its whole domain, against a wider type."""

import functools

import numpy as np
import pytest
from scipy import special

import ferrule as fr
from support import leaves, seeded, slow

UFUNCS = sorted(
    {
        each
        for each in vars(np).values()
        if isinstance(each, np.ufunc)
        and not each.signature
        and any(t[0] == "d" for t in each.types)
    },
    key=lambda each: each.__name__,
)
#: For each function, the same for the widest floats that the reference has.
EXACT = {
    **{
        each: each
        for each in UFUNCS
        if each not in (np.nextafter, np.spacing, np.floor_divide, np.divmod)
    },
    fr.nn.sigmoid: special.expit,
    fr.nn.erf: lambda x: special.erf(x.astype(float)),
}
FUNCTIONS = [*UFUNCS, fr.nn.sigmoid, fr.nn.erf]
MOST_ULP = 4
#: The exception that docs/numpy.md lists.
MOST_ULP_OF = {("logaddexp2", np.float32, "vulkan"): 4.5}


@functools.cache
def sweep(dtype, seed, has_denormals=False):
    rng, info, count = seeded(f"sweep {seed}"), np.finfo(dtype), 4000
    least = info.minexp - info.nmant * has_denormals
    anywhere = np.exp2(rng.uniform(least, info.maxexp - 0.01, count)) * rng.choice([-1, 1], count)
    near = [rng.uniform(-span, span, count) for span in (1, 10, 0.7 * info.maxexp)]
    quarter_turns = np.arange(1, count + 1) * (np.pi / 2)
    special = np.array([0.0, -0.0, 1, -1, 2, -2, 0.5, -3, np.inf, -np.inf, np.nan, info.max])
    pairs = np.repeat(special, len(special)) if seed else np.tile(special, len(special))
    return np.concatenate([anywhere, *near, 1 + near[0] * 1e-4, quarter_turns, pairs]).astype(dtype)


def operands(function, x, y, n):
    return (x, n) if function is np.ldexp else (x, y)[: getattr(function, "nin", 1)]


def errors_in_ulp(found, exact, size, may_flush=True):
    """`size` is that of the value whose last place is the unit."""
    if found.dtype.kind != "f":
        return np.where(found == exact, 0, np.inf)
    info, expected = np.finfo(found.dtype), exact.astype(found.dtype)
    unit = np.spacing(np.minimum(size.astype(found.dtype), info.max / 2))
    same = (found == expected) | (np.isnan(found) & np.isnan(expected))
    flushed = may_flush & (np.abs(expected) < info.tiny) & (np.abs(found) <= info.tiny)
    return np.where(same | flushed, 0, np.nan_to_num(np.abs(found - exact) / unit, nan=np.inf))


def worst_errors(dtype, target):
    may_flush = target != "cpu"
    x, y = (sweep(dtype, seed, not may_flush) for seed in (0, 1))
    n = seeded("exponents").integers(-2200, 2200, x.size) // (1 if dtype is np.float64 else 8)
    everything = lambda *args: [function(*operands(function, *args)) for function in FUNCTIONS]
    worst = {}
    for function, results in zip(
        FUNCTIONS, fr.jit(everything, target=target)(x, y, n), strict=True
    ):
        wide = np.longdouble if function in EXACT else dtype
        args = operands(function, x.astype(wide), y.astype(wide), n)
        references = EXACT.get(function, function)(*args)
        for found, exact in zip(leaves(results), leaves(references), strict=True):
            size = np.abs(exact)
            if function in (np.logaddexp, np.logaddexp2):  # which cancel near 0, in NumPy too
                size = np.maximum(size, np.abs(np.maximum(*args)))
            errors = errors_in_ulp(np.asarray(found), exact, size, may_flush)
            if may_flush and function in (np.remainder, np.floor_divide, np.divmod):
                left_over = np.abs(np.fmod(x, y))
                errors[(left_over > 0) & (left_over < np.finfo(dtype).tiny)] = 0
            at = errors.argmax()
            entry = float(errors[at]), float(x[at]), float(y[at])
            worst[function.__name__] = max(entry, worst.get(function.__name__, entry))
    return worst


@pytest.mark.slow_on("vulkan")
@pytest.mark.parametrize("dtype", [np.float32, slow(np.float64)])
def test_elementwise_functions_are_accurate_everywhere(dtype, target):
    with np.errstate(all="ignore"):
        worst = worst_errors(dtype, target)
    most = lambda name: MOST_ULP_OF.get((name, dtype, target), MOST_ULP)
    assert not {name: entry for name, entry in worst.items() if entry[0] > most(name)}


@pytest.mark.parametrize("dtype", [np.float32, slow(np.float64)])
def test_exact_powers_and_logarithms_are_exact(dtype, target):
    n = np.arange(11, dtype=dtype)
    function = lambda n, tens, twos: (np.log10(tens), np.log2(twos), 2**n, twos[:4] ** n[:4])
    logs10, logs2, twos, powers = fr.jit(function, target=target)(n, 10**n, 2**n)
    np.testing.assert_array_equal([logs10, logs2, twos], [n, n, 2**n])
    np.testing.assert_array_equal(powers, [1, 2, 16, 512])
