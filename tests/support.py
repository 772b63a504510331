"""Comparisons and data that many tests share."""

import zlib

import numpy as np
import pytest

import ferrule as fr
from ferrule import dtypes, nesting

TOLERANCE = {dtypes.BFLOAT16.type: 8e-3, np.float16: 2e-3, np.float32: 2e-5, np.float64: 1e-11}


def slow(*values, **options):
    """One set of a test's parameters, which only `make test-all` runs."""
    return pytest.param(*values, marks=pytest.mark.slow, **options)


def slow_except(quick, values):
    """Each of `values` as a test's parameter. `make test` runs only those in `quick`."""
    return [value if value in quick else slow(value) for value in values]


def leaves(nest):
    return nesting.flatten(nest)[0]


def tree_map(function, *nests):
    return nesting.flatten(nests[0])[1].unflatten(map(function, *map(leaves, nests)))


def normal(*shape, dtype=np.float32, seed=0):
    rng = np.random.default_rng([seed, *shape])
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return np.asarray(values).astype(dtype)


def seeded(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


def assert_same(found, expected, tolerance=None, label=""):
    """The same structure, shapes and dtypes, and the same values but for rounding."""
    assert nesting.flatten(found)[1] == nesting.flatten(expected)[1], label
    for a, b in zip(map(np.asarray, leaves(found)), map(np.asarray, leaves(expected)), strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype), label
        if b.dtype.kind == "c":
            a, b = (np.stack([z.real, z.imag]) for z in (a, b))
        if not is_float(b) or b.dtype in dtypes.LOW_PRECISION:
            np.testing.assert_array_equal(
                *(x.astype(dtypes.widened(x.dtype)) for x in (a, b)), label
            )
            assert a.dtype != bool or a.view(np.uint8).max(initial=0) <= 1, label
            continue
        relative = tolerance or TOLERANCE[b.dtype.type]
        a, b = a.astype(np.float64), b.astype(np.float64)
        scale = float(np.abs(b[np.isfinite(b)]).max(initial=0))
        np.testing.assert_allclose(
            a, b, rtol=relative, atol=relative * min(scale, 10), err_msg=label
        )


def together(calls):
    """One function for many (function, arguments) pairs, as each compile has a fixed cost."""
    functions = [function for function, _ in calls]

    def all_of_them(arguments):
        return [function(*args) for function, args in zip(functions, arguments, strict=True)]

    return all_of_them, [list(args) for _, args in calls]


def assert_target_matches_interpreter(calls, target, tolerance=None):
    """`calls` maps labels to (function, arguments). No argument may change on the device."""
    function, arguments = together(list(calls.values()))
    placed = fr.device_put(arguments, target)
    results = fr.jit(function, target=target)(placed), fr.program(function, arguments)(arguments)
    for label, found, expected in zip(calls, *results, strict=True):
        assert_same(found, expected, tolerance, label)
    for found, original in zip(leaves(placed), leaves(arguments), strict=True):
        np.testing.assert_array_equal(found, original, "an argument was overwritten")


def alone(target):
    """The `targets` of a bundle with one module. "cpu" would mean every level of x86-64."""
    return [fr.Target("cpu").arch if target == "cpu" else target]


def assert_compiles_for_cuda(function, *args):
    binary = fr.jit(function, target="cuda").compile(*args)
    assert b".target sm_80" in binary


def central_difference(function, args, directions, step=1e-6):
    def at(sign):
        return function(
            *tree_map(lambda x, d: x + sign * step * d if is_float(x) else x, args, directions)
        )

    return tree_map(
        lambda a, b: (a - b) / (2 * step) if is_float(a) else np.zeros_like(a), at(1), at(-1)
    )


def is_float(x):
    return dtypes.is_float(np.asarray(x).dtype)


def widened(nest):
    return tree_map(lambda x: np.asarray(x, np.float64) if is_float(x) else x, nest)


def directions_like(nest, seed=1):
    rng = np.random.default_rng(seed)
    return tree_map(
        lambda x: (rng.standard_normal(np.shape(x)) * is_float(x)).astype(np.asarray(x).dtype), nest
    )


def inner(a, b):
    return sum(
        np.sum(x * y) for x, y in zip(leaves(a), leaves(b), strict=True) if x.dtype.kind == "f"
    )


def python_scan(f, init, xs=None, length=None, reverse=False):
    """What `scan` means."""
    length = len(leaves(xs)[0]) if length is None else length
    carry, ys = init, []
    for index in range(length)[:: -1 if reverse else 1]:
        carry, y = f(carry, tree_map(lambda x, index=index: x[index], xs))
        ys.append(y)
    return carry, tree_map(lambda *rows: np.stack(rows), *ys[:: -1 if reverse else 1])


def python_vmap(f):
    def mapped(*args):
        lanes = range(len(leaves(args)[0]))
        results = [f(*tree_map(lambda x, lane=lane: x[lane], args)) for lane in lanes]
        return tree_map(lambda *rows: np.stack(rows), *results)

    return mapped


def operations(program):
    return [equation.primitive.name for equation in program.walk()]
