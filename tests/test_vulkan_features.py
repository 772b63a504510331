"""A float32 program needs no optional feature of a Vulkan device."""

import numpy as np
import pytest

import cases
import cases_gpu
import cases_library
import ferrule as fr
from ferrule.compiler.lowering import lower_for
from ferrule.compiler.toolchain import compile_text
from ferrule.runtime.vulkan_features import needed_features
from legalized import VULKAN, Legalized
from support import assert_same, leaves, normal, slow, together

X = normal(37, 13)
USUAL = {
    "sin": (np.sin, [X * 1e9]),
    "remainder": (lambda x: x % 0.3, [X * 1e9]),
    "tril": (np.tril, [X]),
    "solve": (np.linalg.solve, [normal(9, 9), normal(9)]),
    "softmax": (fr.nn.softmax, [normal(99, 99)]),
    "large mask": (lambda x: np.where(X > 0, x, x.max()), [X]),
    "stored mask": (lambda x: fr.scan(lambda m, r: (m ^ (r > 0), r * m), x[0] > 0, x)[1], [X]),
    "while": (lambda x: fr.while_loop(lambda y: y.max() > 1, lambda y: y / 2, x), [X]),
    "counter": (
        lambda x: fr.while_loop(lambda s: s[0] < 9, lambda s: (s[0] + 1, s[1] / 2), (3, x))[1],
        [X],
    ),
    "index": (lambda x: x[np.argmax(x[:, 0])], [X]),
}


def float32_rows(*tables):
    def is_float32(function, args):
        program = fr.program(function, *args)
        values = (y for each in program.walk() for y in each.results)
        kinds = {x.dtype.name for x in (*program.inputs, *program.outputs)}
        return kinds == {"float32"} and all(
            y.dtype.name in ("float32", "int64", "int32", "uint32", "bool") for y in values
        )

    rows = ((name, row[:2]) for table in tables for name, row in table.items())
    return {name: row for name, row in rows if is_float32(*row)}


@pytest.mark.parametrize("which", ["usual", slow("all")])
def test_a_float32_program_needs_nothing(which, vulkan):
    tables = cases.CASES, cases_library.CASES, cases_gpu.CASES, cases_gpu.LARGE
    rows = USUAL if which == "usual" else float32_rows(*tables)
    function, args = together(list(rows.values()))
    compiled = fr.jit(function, target=vulkan)
    assert needed_features(compiled.compile(args)) == []
    assert_same(compiled(args), fr.program(function, args)(args), 1e-4)


def test_a_program_needs_its_own_types():
    def function(x, y, z):
        return x // 3, -y, ~z

    binary = fr.jit(function, target="vulkan").compile(np.arange(4), np.ones(4), X > 0)
    assert {"shaderInt64", "shaderFloat64", "storageBuffer8BitAccess"} <= {*needed_features(binary)}


def long_arithmetic(x, y, f):
    count = y & 63
    return (
        *(x + y, x - y, x * y, x & y, x | y, x ^ y, x << count, x >> count, abs(x), -x),
        *(np.maximum(x, y), np.minimum(x, y), x < y, x >= y, x == y, x != y, x.sum(), x.max()),
        *(x.astype(np.float32), x.astype(np.int32), x.astype(np.int32).astype(x.dtype)),
        *(x.astype(np.uint32).astype(x.dtype), f.astype(x.dtype)),
    )


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_pairs_of_words_compute_what_64_bit_integers_do(dtype, vulkan):
    rng = np.random.default_rng(0)
    edges = [0, 1, 2**31, 2**32 - 1, 2**32, 2**63, 2**63 - 1, 2**64 - 1, 2**55 + 2**31 + 1]
    x, y = rng.integers(0, 2**64, (2, 4000), np.uint64) >> rng.integers(0, 64, (2, 4000), np.uint64)
    x[::2], x[:81], y[:81] = -x[::2], np.uint64(edges).repeat(9), np.tile(np.uint64(edges), 9)
    f = (x.view(dtype) >> dtype(1)).astype(np.float32) * np.float32(0.75)
    args = x.view(dtype), y.view(dtype), f
    compiled = fr.jit(long_arithmetic, target=vulkan)
    assert "shaderInt64" not in needed_features(compiled.compile(*args))
    few = [each[75:85] for each in args]
    interpreted = Legalized(long_arithmetic, *few, machine=VULKAN).by_kernel_code(*few)
    for found, given in (compiled(*args), args), (interpreted, few):
        for a, b in zip(leaves(found), long_arithmetic(*given), strict=True):
            np.testing.assert_array_equal(a, b, strict=True)


def test_symbolic_sizes_need_nothing_either():
    def function(x):
        masks = fr.cond(x[0, 0] > 0, lambda: x > 1, lambda: np.zeros_like(x, bool))
        return np.tril(x - x.mean(0)) * masks, fr.cond(x[0, 0] > 0, np.sin, np.cos, x)

    x = fr.Spec((fr.Dim("rows"), 3), "float32")
    module = lower_for(fr.program(function, x), target := fr.Target("vulkan")).module
    assert needed_features(compile_text(module.text, target, module.flags)) == []
