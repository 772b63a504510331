"""Faults that remain while IREE decides what is fused. Each test asserts what is right."""

import functools
import itertools
import re
import subprocess

import numpy as np
import pytest

import ferrule as fr
from ferrule import nn
from ferrule.compiler.targets import flags
from ferrule.compiler.toolchain import compiler_path
from ferrule.errors import CompileError
from ferrule.runtime import memory
from support import assert_same, normal, python_scan, together


def open_fault(reason, raises=AssertionError):
    return pytest.mark.xfail(raises=raises, reason=reason, strict=True)


def iree_error(message):
    return open_fault(f"IREE: {message}", pytest.RaisesExc(CompileError, match=message))


@iree_error("failed to solve for usage analysis")
def test_many_writes_in_place_compile():
    def diffused(u):
        u = u.copy()
        for _ in range(140):
            u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])
        return u

    assert_same(fr.jit(diffused)(normal(64)), diffused(normal(64)))


@pytest.mark.slow
@iree_error("failed to solve for timepoint coverage")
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


def floats(*values):
    return np.array(values, np.float32)


FUSED = {
    "a difference of squares": (lambda a, b: np.sqrt(a * a - b * b), [np.array([0.1, 0.3])] * 2),
    "a truncation": (lambda x: (x * 10 - 3).astype(int), [np.array([0.7])]),
    "histogram": (lambda x: np.histogram(x, 10)[0], [np.array([-1.0, 0, 1])]),
    "linspace": (lambda a, b: np.linspace(a, b, 125)[62], [np.array(-1.0), np.array(1.0)]),
}
DENORMAL = {
    "a guarded logarithm": (lambda p: np.log(p + 1e-38), [floats(0)]),
    "a softmax": (lambda x: np.exp(x) / np.exp(x).sum(), [floats(-90, -91)]),
}


@pytest.fixture(scope="module")
def rounded():
    calls = FUSED | DENORMAL
    function, arguments = together(calls.values())
    return dict(zip(calls, fr.jit(function)(arguments), strict=True))


@open_fault("IREE fuses a product with a sum, and so rounds once")
@pytest.mark.parametrize("name", FUSED)
def test_a_product_is_rounded_before_it_is_added(name, rounded):
    function, args = FUSED[name]
    np.testing.assert_array_equal(rounded[name], function(*args))


@open_fault("IREE's runtime flushes denormals to zero")
@pytest.mark.parametrize("name", DENORMAL)
def test_denormals_are_kept(name, rounded):
    function, args = DENORMAL[name]
    assert_same(rounded[name], function(*args))


@open_fault("no operation is marked NoContraction, so the driver reassociates")
def test_sums_keep_their_order_on_vulkan(vulkan):
    found = fr.jit(lambda x, b: (x + b) - b, target=vulkan)(floats(2.3, 7.6), floats(1.5 * 2**23))
    assert_same(found, floats(2, 8))


@open_fault("each float64 sine is written out again")
def test_twelve_sines_take_little_more_code_than_one():
    def lines(count):
        sines = lambda a: functools.reduce(lambda a, _: np.sin(a), range(count), a)
        return fr.lower(sines, np.float64(1), target="cpu").count("\n")

    assert lines(12) < 2 * lines(1)


@open_fault("the work on each array is written out again, and IREE's time outgrows the text")
def test_equal_work_on_many_arrays_is_written_once():
    def products(count):
        text = fr.lower(lambda ps: [p * 0.9 + 1 for p in ps], [normal(4)] * count, target="cpu")
        return len(re.findall(r"= (?:stablehlo\.multiply|arith\.mulf) ", text))

    assert 0 < products(1000) < 2 * products(100)


def bytes_allocated():
    return sum(each.statistics["device_bytes_allocated"] for each in memory.cache.allocators)


@open_fault("each of its two passes stores its whole operand, one of them in int64")
def test_a_symbolic_argmax_takes_little_memory(tmp_path):
    spec, x = fr.Spec((fr.Dim("n"),), "float32"), fr.device_put(normal(100_003), "cpu")
    fr.export(np.argmax, spec, path=tmp_path, targets=[fr.Target("cpu").arch], examples=())
    model = fr.load(tmp_path, target="cpu")
    for allocator in memory.cache.allocators:
        allocator.trim()
    before = bytes_allocated()
    found = model.main(x)
    assert bytes_allocated() - before < x.nbytes / 8
    assert found == np.argmax(x)


def compiled_to(stage, function, *args, target):
    command = [compiler_path(), *flags(fr.Target(target)), f"--compile-to={stage}", "-"]
    text = fr.lower(function, *args, target=target)
    return subprocess.check_output(command, input=text, text=True)


@open_fault("IREE starts 131,072 workgroups along x")
def test_workgroup_counts_are_within_what_vulkan_promises():
    text = compiled_to("hal", lambda x: x + 1, fr.Spec((4096, 4096), "float32"), target="vulkan")
    (counts,) = re.findall(r"workgroups\(\[%c(\d+)\w*, %c(\d+)\w*, %c(\d+)\w*\]\)", text)
    assert max(map(int, counts)) <= 65_535


def capabilities(binary):
    """The numbers in the OpCapability instructions that open each SPIR-V module."""
    found = set()
    for module in binary.split(b"\x03\x02\x23\x07")[1:]:
        pairs = np.frombuffer(module, "<u4", 64)[4:].reshape(-1, 2).tolist()
        found |= {pair[1] for pair in itertools.takewhile(lambda p: p[0] == 0x0002_0011, pairs)}
    return found


SHADER, INT64, INT8 = 1, 11, 39


def test_the_capabilities_of_a_vulkan_module_can_be_read():
    binary = fr.jit(np.negative, target="vulkan").compile(np.arange(4))
    assert capabilities(binary) >= {SHADER, INT64}


@open_fault("indices are int64 and stored booleans int8, which Vulkan does not promise")
@pytest.mark.parametrize(
    ("function", "capability"),
    [
        (np.sin, INT64),
        (lambda x: x % x.T, INT64),
        (np.tril, INT64),
        (lambda x: np.linalg.solve(x, x), INT64),
        (nn.softmax, INT8),
    ],
    ids=["sin", "remainder", "tril", "solve", "softmax"],
)
def test_a_float32_program_needs_no_optional_integers_on_vulkan(function, capability):
    assert capability not in capabilities(fr.jit(function, target="vulkan").compile(normal(2, 2)))
