"""On cpu, the user's own arithmetic gives NumPy's bits."""

import numpy as np
import pytest

import ferrule as fr
from ferrule.runtime.processors import CPU_LEVELS
from support import assert_same, normal, python_scan, together


def floats(*values):
    return np.array(values, np.float32)


def arithmetic(a, b, c):
    return (a * b + c) * a - np.sqrt(a * a + b * b) / (c - b * c)


def looped(scan):
    return lambda a, bs: scan(lambda a, b: (a * b - b * b, a), a, bs)


def operands(*shape, dtype=np.float32, scale=1):
    return [normal(*shape, dtype=dtype, seed=n) * dtype(scale) for n in range(3)]


EXACT = {
    "a difference of squares": (lambda a, b: np.sqrt(a * a - b * b), [np.array([0.1, 0.3])] * 2),
    "a truncation": (lambda x: (x * 10 - 3).astype(int), [np.array([0.7])]),
    "histogram": (lambda x: np.histogram(x, 10)[0], [np.array([-1.0, 0, 1])]),
    "linspace": (lambda a, b: np.linspace(a, b, 125)[62], [np.array(-1.0), np.array(1.0)]),
    "small arrays": (arithmetic, operands(37)),
    "tiles": (arithmetic, operands(9001, dtype=np.float64)),
    "rows": (lambda *x: (y := arithmetic(*x)) * y.max(1, keepdims=True) + y, operands(130, 67)),
    "denormal products": (arithmetic, operands(9001, scale=1e-20)),
    "denormal float64": (arithmetic, operands(5, dtype=np.float64, scale=1e-160)),
    "a function minus itself": (lambda a, b: np.exp(a) - np.exp(b), [normal(99)] * 2),
}
TINY = np.finfo(np.float32).smallest_subnormal * floats(1, 3, 1000, 2**22)
CLOSE = {
    "a guarded logarithm": (lambda p: np.log(p + 1e-38), [floats(0)]),
    "a softmax": (lambda x: np.exp(x) / np.exp(x).sum(), [floats(-90, -91)]),
    "functions of denormals": (
        lambda x: (
            [f(x) / x for f in (np.sin, np.tanh, np.expm1, np.log1p, np.arctan)] + [np.log(x)]
        ),
        [TINY],
    ),
    "a power of denormals": (lambda x: x**0.3, [TINY]),
}


@pytest.fixture(scope="module")
def compiled():
    calls = EXACT | CLOSE | {"loop": (looped(fr.scan), [normal(19), normal(5, 19)])}
    function, arguments = together(calls.values())
    return dict(zip(calls, fr.jit(function)(arguments), strict=True))


@pytest.mark.parametrize("name", EXACT)
def test_the_bits_are_numpys(name, compiled):
    function, args = EXACT[name]
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(compiled[name], function(*args))


def test_the_bits_of_a_loop_are_numpys(compiled):
    expected = looped(python_scan)(normal(19), normal(5, 19))
    np.testing.assert_array_equal(compiled["loop"][1], expected[1])


@pytest.mark.parametrize("name", CLOSE)
def test_functions_keep_denormals(name, compiled):
    function, args = CLOSE[name]
    assert_same(compiled[name], function(*args))


def test_the_caller_keeps_its_own_denormals(compiled):
    assert TINY[0] * np.float32(2) > 0


def test_fast_math_fuses_and_flushes():
    target = fr.Target("cpu", fast_math=True)
    difference, product = fr.jit(lambda x, y: (x * 10 - 7, y * y), target=target)(
        0.7, floats(1e-20)
    )
    can_fuse = target.arch != "x86-64-v2"
    assert (float(difference) != 0, float(product[0])) == (can_fuse, 0)


@pytest.mark.slow
@pytest.mark.parametrize("arch", CPU_LEVELS)
def test_it_compiles_for_every_level(arch):
    function = lambda *x: np.sin(arithmetic(*x))
    assert fr.jit(function, target=fr.Target("cpu", arch=arch)).compile(*operands(37))
