"""Loops and branches inside each other, with symbolic trip counts, offsets and shapes."""

import functools
import itertools

import numpy as np
import pytest

import ferrule as fr
from legalized import CPU, CUDA, VULKAN, Legalized
from nesting import PYTHON
from support import assert_same, central_difference, normal

N = fr.Dim("n", min=1, max=200)
TABLE = np.linspace(0, 1, 7)


def repeated_while(lib, f, h, x):
    return lib.while_loop(lambda c: c[0] < x.shape[0], lambda c: (c[0] + 2, f(c[1])), (0, h))[1]


#: Each runs `f` on the carry `h`. Only the length of `x` is symbolic.
CONSTRUCTS = {
    "static": lambda lib, f, h, x: lib.fori_loop(0, 2, lambda i, c: f(c), h),
    "symbolic": lambda lib, f, h, x: lib.fori_loop(0, x.shape[0], lambda i, c: f(c), h),
    "scan": lambda lib, f, h, x: lib.scan(lambda c, row: (f(c) * np.tanh(row), ()), h, x)[0],
    "while": repeated_while,
    "cond": lambda lib, f, h, x: lib.cond(h.sum() > 0, f, lambda c: f(-c) / 2, h),
}


def nested(names, lib, h, x):
    def wrapped(f, name):
        return lambda c: CONSTRUCTS[name](lib, f, c, x)

    return functools.reduce(wrapped, reversed(names), lambda c: c / (1 + c * c) + 0.25)(h)


def at_a_symbolic_offset(lib, h, x):
    """Every shape in the loop is static."""
    start = x.shape[0] % 3

    def step(i, c):
        c = c.copy()
        c[start : start + 2] += c[start + 1 : start + 3] * c[:2]
        return c / 2

    return lib.fori_loop(0, 3, step, h)


def past_the_typical_length(lib, h, x):
    """The cost model takes `n` to be 100, at which these loops have no step."""
    rows = np.stack([x, x], 1)[100:]
    step = lambda c, row: (c + np.tanh(row).sum(), ())
    h = lib.scan(step, h, rows)[0] if lib is fr or len(rows) else h
    return lib.fori_loop(0, 2, lambda i, c: lib.fori_loop(100, x.shape[0], lambda j, d: -d, c), h)


def nests(depth):
    every = itertools.product(CONSTRUCTS, repeat=depth)
    return {" ".join(names): functools.partial(nested, names) for names in every}


NESTS = nests(2) | {
    "static static symbolic": nests(3)["static static symbolic"],
    "while cond symbolic": nests(3)["while cond symbolic"],
    "offset": at_a_symbolic_offset,
    "late": past_the_typical_length,
}


def in_every_form(nest):
    """With a static carry and with a symbolic one, and a gradient."""

    def function(h, x):
        gradient = fr.grad(lambda h, x: nest(fr, h, x).sum(), (0, 1))(h, x)
        return nest(fr, h, x), nest(fr, carry_like(x), x), *gradient

    return function


def carry_like(x):
    return np.concatenate([x] * 5)


def assert_right(nest, found, h, x):
    assert_same(list(found[:2]), [nest(PYTHON, h, x), nest(PYTHON, carry_like(x), x)])
    directions = normal(*h.shape, dtype=float, seed=1), normal(*x.shape, dtype=float, seed=1)
    slope = central_difference(lambda *args: nest(PYTHON, *args).sum(), (h, x), directions)
    assert sum(map(np.vdot, found[2:], directions)) == pytest.approx(slope, rel=1e-6, abs=1e-8)


def arguments(length):
    return normal(5, dtype=float), normal(length, dtype=float)


SPECS = fr.Spec((5,), "float64"), fr.Spec((N,), "float64")


def assert_legalized_rightly(nest, machine):
    legal = Legalized(in_every_form(nest), *SPECS, machine=machine)
    assert "func.func" in legal.text
    length = 103 if nest is past_the_typical_length else 3
    assert_right(nest, legal(*arguments(length), n=length), *arguments(length))


@pytest.mark.slow
@pytest.mark.parametrize("name", NESTS)
def test_a_nest_keeps_its_values_and_gradients_when_legalized(name):
    assert_legalized_rightly(NESTS[name], CPU)


@pytest.mark.parametrize("name", ["static symbolic", "offset", "late"])
@pytest.mark.parametrize("gpu", [VULKAN, CUDA], ids=lambda gpu: gpu.name)
def test_a_nest_is_legalized_for_a_gpu(name, gpu):
    assert_legalized_rightly(NESTS[name], gpu)


def assert_compiled_rightly(chosen, target, path):
    def function(h, x):
        return [in_every_form(NESTS[name])(h, x) for name in chosen]

    arch = fr.Target("cpu").arch if target == "cpu" else target
    fr.export(function, *SPECS, path=path, targets=[arch], examples=())
    model = fr.load(path, target=target)
    for length in (1, 5):
        for name, found in zip(chosen, model.main(*arguments(length)), strict=True):
            assert_right(NESTS[name], list(map(np.asarray, found)), *arguments(length))


def test_a_symbolic_loop_or_offset_inside_a_static_loop_runs_compiled(tmp_path):
    assert_compiled_rightly(["static symbolic", "offset"], "cpu", tmp_path)


@pytest.mark.slow
def test_deeper_nests_run_compiled(target, tmp_path):
    assert_compiled_rightly(["static scan", "while cond symbolic", "offset"], target, tmp_path)
