"""The scheduler: what shares a kernel, what is stored, and that nothing is left to IREE on cpu."""

# The table has one case on each line.
# ruff: noqa: E501

import functools
import os
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

import ferrule as fr
from cases import CASES
from ferrule.compiler.lowering import lower_for
from ferrule.compiler.toolchain import compile_text
from ferrule.runtime import memory
from fuzz.schedules import preferring
from legalized import Legalized
from support import (
    alone,
    assert_same,
    assert_target_matches_interpreter,
    normal,
    operations,
    python_scan,
    slow,
    together,
)

SQUARE, TALL, LONG = normal(93, 95), normal(2801, 3), normal(8301)
PLACES = np.arange(8301) * 7 % 93


def relaxed(u):
    u = u.copy()
    u[1:-1, 1:-1] += 0.1 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
    return u


def adam(p, m, v, g):
    m, v = 0.9 * m + 0.1 * g, 0.99 * v + 0.01 * g * g
    return p - m / (np.sqrt(np.abs(v)) + 1), m, v


#: Each is (its count of serial kernels and of tiled ones, function, *arguments).
FUSED = {
    "scalars and little matrices": ((1, 0), lambda a, x: np.sin(a @ x)[0] * a.max(0) + np.sort(x[:1]), normal(3, 3), normal(3)),
    "a small branch": ((1, 0), lambda a: fr.cond(a.sum() > 0, np.exp, lambda a: a @ a, a), normal(3, 3)),
    "several results": ((0, 1), adam, *[LONG * n for n in (1, 2, 3, 4)]),
    "results that share a value": ((0, 1), lambda x, y: ((e := np.exp(x)) * y, e - y), LONG, LONG[::-1]),
    "a short last axis": ((0, 1), lambda x, y: x * y + 1, TALL, normal(3)),
    "a transpose": ((0, 1), lambda x: x[:, :93] + x[:, :93].T, SQUARE),
    "a stencil": ((0, 1), relaxed, SQUARE),
    "differences of differences": ((0, 1), lambda x: np.diff(x * 2, 2), LONG),
    "a costly value at two places": ((0, 2), lambda x: np.diff(np.sin(x) ** 1.5, 1), np.abs(LONG) % 3),
    "a padding": ((0, 1), lambda x: np.pad(x * 2, 1), SQUARE),
    "a sum in parts": ((1, 1), lambda x: (x * x).sum(), TALL),
    "sums of short rows": ((0, 1), lambda x: np.abs(x).sum(1), TALL),
    "a narrow product": ((0, 1), np.matmul, TALL, normal(3, 3)),
    "a gather": ((0, 1), lambda x, i: np.take(x, i, mode="clip") * 2, SQUARE[0], PLACES),
    "an update from the same array": ((1, 1), lambda x: fr.at(x)[3].set(x[5] * 2), SQUARE),
    "a scatter of the array itself": ((1, 2), lambda x, i: fr.at(x)[i].add(x, mode="clip"), LONG, PLACES),
}  # fmt: skip


@pytest.mark.parametrize("name", FUSED)
def test_it_takes_so_many_kernels_whose_code_is_right(name):
    counts, function, *args = FUSED[name]
    legal = Legalized(function, *args)
    found = Counter(operations(legal.program))
    assert (found["serial_kernel"], found["tile_kernel"]) == counts
    assert_same(legal.by_kernel_code(*args), function(*args))


def test_the_same_compiled():
    calls = {name: (function, args) for name, (_, function, *args) in FUSED.items()}
    assert_target_matches_interpreter(calls, "cpu")


@pytest.mark.parametrize("rows", [0, 1, 5, 3001])
def test_tiles_of_run_time_size(rows):
    def function(x):
        return np.pad(x * x[::-1], 1), x.sum(), np.abs(x).max(0, initial=0), x.T.copy()

    n, m = fr.Dim("n", min=0), fr.Dim("m")
    legal, x = Legalized(function, fr.Spec((n, m), "float32")), normal(rows, 3)
    assert_same(legal.by_kernel_code(x, n=rows, m=3), function(x))


HOST = {"reshape", "constant", "broadcast", "dimension_size", "joint_barrier", "assert_status"}
NAMES = list(CASES)


@pytest.mark.parametrize("names", [NAMES[::40], *(slow(NAMES[n::8]) for n in range(8))])
def test_every_operation_is_right_in_tiles_and_none_is_left_to_iree(names):
    function, arguments = together([CASES[name] for name in names])
    with preferring("tiles"):
        legal = Legalized(function, arguments)
        found = legal.by_kernel_code(arguments)
    left = {x for x in operations(legal.program) if not re.match(r"host_|.*_kernel$", x)}
    assert left <= HOST | {"keep_alive", "submit"}
    for name, ours, theirs in zip(
        names, found, fr.program(function, arguments)(arguments), strict=True
    ):
        assert_same(ours, theirs, label=name)


def dispatches_for_cuda(function, *args):
    module = lower_for(fr.program(function, *args), cuda := fr.Target("cuda")).module
    return compile_text(module.text, cuda, ["--compile-to=flow"]).decode().count("flow.dispatch @")


def test_iree_makes_one_kernel_of_each_fenced_group():
    """Left to itself, it would fuse the sum with its reader, and the product with the rest."""

    def layer(x, w):
        y = np.maximum(x @ w + w[0], 0) * 2
        return y - (x * x).sum(1, keepdims=True)

    args = normal(40, 70), normal(70, 50)
    assert "dot_general is a group of its own" in str(fr.plan(layer, *args, target="cuda"))
    assert dispatches_for_cuda(layer, *args) == 3


def addresses(arrays):
    return {np.asarray(x).ctypes.data for x in arrays}


@pytest.mark.parametrize("size", [5, 8301])
def test_all_donated_arrays_of_an_update_are_reused(size):
    given = [normal(size, seed=n) for n in range(4)]
    placed = fr.device_put(given)
    before = addresses(placed[:3])
    results = fr.jit(adam, donate_argnums=(0, 1, 2))(*placed)
    assert addresses(results) == before
    assert_same(results, adam(*given))


def test_a_donated_array_is_reused_after_other_kernels_have_read_it():
    def step(w, x):
        return w - 0.1 * x.T @ np.tanh(x @ w)

    w, x = fr.device_put(normal(100, 100)), normal(40, 100) / 10
    before = addresses([w])
    result = fr.jit(step, donate_argnums=0)(w, x)
    assert addresses([result]) == before
    assert_same(result, step(normal(100, 100), x))


@pytest.mark.slow
@pytest.mark.parametrize("size", [64, 9000])
def test_many_writes_in_place_compile(size):
    def diffused(u):
        u = u.copy()
        for _ in range(140):
            u[1:31] += 0.1 * (u[2:32] - 2 * u[1:31] + u[:30])
        return u

    assert_same(fr.jit(diffused)(normal(size)), diffused(normal(size)))


def test_a_host_loop_reads_large_rows_where_they_lie():
    def layers(scan, x, stack):
        return scan(lambda x, w: (np.tanh(x @ w), x), x, stack, reverse=True)

    args = normal(1, 800), normal(3, 800, 800) / 30
    text = fr.lower(functools.partial(layers, fr.scan), *args, target="cpu")
    assert "scf.for %step" in text and "flow.tensor.slice" not in text
    assert_same(fr.jit(functools.partial(layers, fr.scan))(*args), layers(python_scan, *args))


@pytest.mark.parametrize(("count", "is_unrolled"), [(32, True), (200, False)])
def test_the_host_unrolls_a_short_loop_over_large_rows(count, is_unrolled):
    def layers(scan, x, stacks):
        step = lambda x, row: (np.tanh(x @ row[0] + row[1]), ())
        return scan(step, x, stacks, reverse=True)[0]

    specs = fr.Spec((1, 800), "f4"), [fr.Spec((count, *x), "f4") for x in ((800, 800), (800,))]
    text = fr.lower(functools.partial(layers, fr.scan), *specs, target="cpu")
    assert ("scf.for %step" not in text) == is_unrolled
    if is_unrolled:
        args = normal(1, 400), (normal(5, 400, 400) / 20, normal(5, 400))
        assert_same(fr.jit(functools.partial(layers, fr.scan))(*args), layers(python_scan, *args))


def test_twelve_sines_take_little_more_code_than_one():
    def lines(count):
        sines = lambda a: functools.reduce(lambda a, _: np.sin(a), range(count), a)
        return fr.lower(sines, np.float64(1), target="cpu").count("\n")

    assert lines(12) < 2 * lines(1)


def test_equal_work_on_many_arrays_is_written_once():
    def products(count):
        text = fr.lower(lambda ps: [p * 0.9 for p in ps], [normal(4)] * count, target="cpu")
        return text.count("arith.mulf")

    assert 0 < products(1000) < 2 * products(100)


def bytes_allocated():
    return sum(each.statistics["device_bytes_allocated"] for each in memory.cache.allocators)


def test_a_symbolic_argmax_takes_little_memory(tmp_path):
    spec, x = fr.Spec((fr.Dim("n"),), "float32"), fr.device_put(normal(100_003), "cpu")
    fr.export(np.argmax, spec, path=tmp_path, targets=alone("cpu"), examples=())
    model = fr.load(tmp_path, target="cpu")
    for allocator in memory.cache.allocators:
        allocator.trim()
    before = bytes_allocated()
    found = model.main(x)
    assert bytes_allocated() - before < x.nbytes / 8
    assert found == np.argmax(x)


@pytest.mark.parametrize("rows", [4096, fr.Dim("n")], ids=str)
@pytest.mark.parametrize(
    "function", [np.tanh, fr.nn.softmax, lambda x: x @ x[:1].T.repeat(2048, 1)]
)
def test_a_large_kernel_has_workgroups_for_64_cores(function, rows):
    text = fr.lower(function, fr.Spec((rows, 2048), "float32"), target="cpu")
    assert "%groups = arith.constant 64 " in text


def test_the_workgroups_of_a_loop_take_whole_rows():
    def steps(h):
        return fr.scan(lambda h, _: (np.tanh(h), None), h, length=500)[0]

    (kernel,) = fr.plan(steps, fr.Spec((64, 256), "float32")).kernels
    widths = {int(n) for n in re.findall(r"f32x(\d+)", str(kernel))}
    assert widths and all(256 % width == 0 for width in widths)


ON_SOME_CORES = """
import hashlib, os, sys
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
import numpy as np
import ferrule as fr

def function(x):
    rows = fr.scan(lambda h, _: (np.tanh(h @ x[:512]), None), x[:16], length=9)[0]
    return x.sum(), x.sum(0), x.T @ x, x[:1] @ x[:512], rows

results = fr.jit(function)(np.random.default_rng(0).random((3001, 512), np.float32))
print(hashlib.sha256(b"".join(np.asarray(x).tobytes() for x in results)).hexdigest())
"""


@pytest.mark.slow
def test_one_core_and_two_give_the_same_bits():
    uncached = {**os.environ, "FERRULE_CACHE_MEGABYTES": "0"}
    one, two = (
        subprocess.check_output([sys.executable, "-c", ON_SOME_CORES, n], env=uncached)
        for n in "12"
    )
    assert one == two and len(one) == 65


@pytest.mark.slow
def test_a_loop_of_scalar_trigonometry_compiles():
    """RK4 steps of a quadrotor's position, velocity, angles and rates."""

    def slope(s, u):
        (sa, ca), (sb, cb), (sc, cc) = ((np.sin(s[n]), np.cos(s[n])) for n in (6, 7, 8))
        (p, q, r), inertia = s[9:], np.array([1.0, 2, 3])
        rows = [
            [cb * cc, sa * sb * cc - ca * sc, ca * sb * cc + sa * sc],
            [cb * sc, sa * sb * sc + ca * cc, ca * sb * sc - sa * cc],
            [-sb, sa * cb, ca * cb],
        ]
        rotation = np.stack(list(map(np.stack, rows)))
        push = rotation[:, 2] * u.sum() - np.array([0, 0, 9.8]) - 0.1 * s[3:6]
        turn = np.stack([p + (q * sa + r * ca) * sb / cb, q * ca - r * sa, (q * sa + r * ca) / cb])
        torque = np.stack([u[1] - u[3], u[2] - u[0], u[0] - u[1] + u[2] - u[3]])
        spin = (torque - np.cross(s[9:], inertia * s[9:])) / inertia
        return np.concatenate([s[3:6], push, turn, spin])

    def step(s, u):
        k1 = slope(s, u)
        k2 = slope(s + 0.005 * k1, u)
        k3 = slope(s + 0.005 * k2, u)
        k4 = slope(s + 0.01 * k3, u)
        return s + 0.01 / 6 * (k1 + 2 * k2 + 2 * k3 + k4), s

    args = normal(12, dtype=float) / 9, normal(500, 4, dtype=float) / 9
    assert_same(fr.jit(functools.partial(fr.scan, step))(*args), python_scan(step, *args))
