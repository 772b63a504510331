"""Our CPU kernels at awkward sizes, at each vector width that this machine can run."""

import functools
import itertools
import subprocess
import sys

import numpy as np
import pytest

import ferrule as fr
from ferrule.compiler.targets import host_levels
from support import assert_same, assert_target_matches_interpreter, normal, python_scan, seeded

LEVELS = host_levels()[:2]


@pytest.fixture(params=LEVELS)
def cpu(request):
    return fr.Target("cpu", arch=request.param)


def share_of(cpu, cases):
    """Deals the numbered cases out among the vector widths, so that each is compiled once."""
    return list(enumerate(cases))[LEVELS.index(cpu.arch) :: len(LEVELS)]


def gated(w, u, b, h, xs):
    def step(h, x):
        gate, fresh = np.split(np.concatenate([h, x], -1) @ w + b, 2, -1)
        mixed = np.tanh(fresh) / (1 + np.exp(-gate)) + (u @ h[0]) * 0.1
        return mixed - mixed.mean(-1, keepdims=True), (mixed.max(0), mixed[::-1, ::2].T)

    return fr.scan(step, h, xs)


def gated_arguments(batch, width, inputs, dtype):
    shapes = [
        (width + inputs, 2 * width),
        (width, width),
        (2 * width,),
        (batch, width),
        (3, batch, inputs),
    ]
    return [normal(*shape, dtype=dtype) / dtype(np.sqrt(width)) for shape in shapes]


def kernels_in(function, *args, target="cpu"):
    text = fr.lower(function, *args, target=target)
    return text.count("flow.dispatch @loop"), text.count("scf.for %step")


@pytest.mark.slow
def test_loop_kernels_at_random_sizes(cpu):
    rng, calls = seeded("loops"), {}
    loss = lambda *args: np.sum(gated(*args)[0] ** 2)
    for n, sizes in share_of(cpu, [(1, 1, 1), (16, 64, 8), *rng.integers(1, [20, 90, 9], (4, 3))]):
        has_gradient = n in (1, 2, 5)
        args = gated_arguments(*map(int, sizes), np.float64 if n % 3 == 2 else np.float32)
        calls[f"{sizes}"] = fr.grad(loss, (0, 2, 3)) if has_gradient else gated, args
        assert kernels_in(calls[f"{sizes}"][0], *args, target=cpu) == (1 + has_gradient, 0)
    assert_target_matches_interpreter(calls, cpu, 1e-4)


@pytest.mark.slow
def test_matmul_kernels_at_random_sizes_and_layouts(cpu):
    rng, calls = seeded("products"), {}
    layouts = ["bmk,bkn->bmn", "bkm,bkn->bmn", "bmk,bnk->bmn", "kbm,nkb->bnm"]
    for n, sizes in share_of(
        cpu,
        [
            (1, 1, 600, 700),
            (1, 800, 300, 5),
            (1, 70, 1100, 90),
            (1, 67, 40, 35),
            (1, 3, 384, 530),
            *rng.integers([1, 41, 41, 41], [4, 150, 300, 150], (5, 4)),
        ],
    ):
        size, layout = dict(zip("bmkn", sizes, strict=True)), layouts[n % 4]
        dtype = np.float64 if n % 3 == 2 else np.float32
        args = [normal(*map(size.get, term), dtype=dtype) for term in layout[:7].split(",")]
        calls[f"{layout} {sizes}"] = lambda x, y, layout=layout: np.einsum(layout, x, y), args
        assert "flow.dispatch @matmul" in fr.lower(calls[f"{layout} {sizes}"][0], *args, target=cpu)
    assert_target_matches_interpreter(calls, cpu)


def pendulum(state, damping):
    def step(state, _):
        angle, speed = state
        return state + 0.01 * np.stack([speed, -np.sin(angle) - damping * speed]), angle

    return fr.scan(step, state, length=20)


def test_lanes_are_shared_out_even_when_they_do_not_divide():
    args = normal(1001, 2), normal(1001)
    assert "%groups = arith.constant 4 " in fr.lower(fr.vmap(pendulum), *args, target="cpu")
    loss = lambda states, damping: fr.vmap(pendulum, (0, None))(states, damping)[0].sum()
    mixing = lambda h: fr.scan(lambda h, _: (h - h.mean(0) + h[::-1] * 0.5, h), h, length=3)
    square = lambda h: fr.scan(lambda h, _: (np.tanh(h + h.T), None), h, length=3)
    calls = {
        "vmap": (fr.vmap(pendulum), args),
        "grad": (fr.grad(loss, (0, 1)), (args[0], args[1][0])),
    }
    calls |= {"mixing": (mixing, args[:1]), "square": (square, [normal(300, 300)])}
    assert_target_matches_interpreter(calls, "cpu", 1e-4)


@pytest.mark.slow
def test_a_loop_with_a_tiny_step_is_one_kernel_on_a_gpu(vulkan):
    """More steps than a driver lets one kernel take."""

    def function(state, xs):
        def step(h, x):
            h = np.tanh(h * x + h.T.sum(0))[::-1]
            return h, (h.max(), h > 0)

        return fr.scan(step, state, xs), fr.while_loop(lambda x: x.sum() < 99, np.exp, state)

    args = normal(3, 3, dtype=float) / 9, normal(3000, 3, dtype=float) / 9
    assert kernels_in(function, *args, target="cuda")[0] == 2
    assert kernels_in(function, *args, target=fr.Target(vulkan, kernels=False))[0] == 0
    assert_target_matches_interpreter({"tiny": (function, args)}, vulkan)


def test_a_scan_with_more_arrays_than_a_kernel_has_buffers():
    def function(weights, carries, xs):
        step = lambda c, x: (
            [np.tanh(a * w + b) for a, w, b in zip(c[::-1], weights, x, strict=True)],
            c,
        )
        return fr.scan(step, carries, xs)

    args = [[normal(*shape, seed=n) for n in range(12)] for shape in [(3,), (2, 3), (4, 2, 3)]]
    assert kernels_in(function, *args) == (1, 0)
    assert_target_matches_interpreter({"many": (function, args)}, "cpu")


def test_work_that_needs_no_carry_leaves_the_loop():
    function = lambda u, xs: fr.scan(
        lambda h, x: (h * 0.5 + x @ u, None), np.zeros((8, 64), np.float32), xs
    )
    text = fr.lower(function, normal(32, 64), normal(50, 8, 32), target="cpu")
    assert text.index("flow.dispatch @matmul") < text.index("flow.dispatch @loop")


@pytest.mark.parametrize("reverse", [False, True])
def test_a_long_loop_runs_in_chunks(reverse, monkeypatch):
    monkeypatch.setattr("ferrule_lowering.kernels.loop.WORK_PER_CHUNK", 200)
    function = lambda scan, xs: scan(
        lambda c, x: (np.tanh(c + x), (c, c > 0)), xs[0], xs, reverse=reverse
    )
    xs = normal(101, 5)
    assert kernels_in(lambda xs: function(fr.scan, xs), xs) == (1, 1)
    assert_same(fr.jit(lambda xs: function(fr.scan, xs))(xs), function(python_scan, xs))


INTERRUPTED = """
import os, signal, threading
import numpy as np
import ferrule as fr

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
counted = lambda x, n: fr.fori_loop(0, 10**14, lambda i, c: c * 0.5 + 1, x)
endless = lambda x, n: fr.while_loop(lambda c: c < n, lambda c: c * 0.5 + 1, x)
for function in (counted, endless):
    for kernels in (True, False):
        compiled = fr.jit(function, target=fr.Target("cpu", kernels=kernels))
        compiled.compile(0.0, 3)
        threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            compiled(0.0, 3)
        except KeyboardInterrupt:
            print("interrupted")
print(compiled(0.0, 1))
"""


@pytest.mark.slow
def test_ctrl_c_ends_a_loop_that_would_run_for_days():
    output = subprocess.check_output([sys.executable, "-c", INTERRUPTED], text=True, timeout=120)
    assert output.split() == ["interrupted"] * 4 + ["1.0"]


@pytest.mark.slow
def test_derivatives_of_small_determinants_compile_together():
    """Their loop kernels share constants."""
    orders = [x for n in (2, 3) for x in itertools.product([fr.jacfwd, fr.jacrev], repeat=n)]
    matrices = [np.array([[1.0, 0, 2], [0, 1, 0], [1, 3, 1]]), np.eye(2), np.ones((2, 2))]

    def derivatives(t):
        functions = [lambda t, n=n: np.linalg.det(np.eye(len(n)) + t * n) for n in matrices]
        return [functools.reduce(lambda g, d: d(g), x, f)(t) for f in functions for x in orders]

    # The determinants are 1 + 3t + t^2 - t^3, (1 + t)^2 and 1 + 2t.
    expected = [
        x for second, third in [(2, -6), (2, 0), (0, 0)] for x in [second] * 4 + [third] * 8
    ]
    np.testing.assert_allclose(fr.jit(derivatives)(np.float64(0)), expected, atol=1e-9)
