"""Traced Python numbers give what Python gives, or raise."""

import itertools
import json
import lzma
import math
import operator
import random
from pathlib import Path

import numpy as np
import pytest

import ferrule as fr
import ferrule.numpy as fnp
from ferrule.control.checks import Check
from ferrule.errors import ArgumentError, DivisionError, RangeError
from ferrule.trace import intervals
from former_numbers import FUNCTIONS

INTEGERS = 0, 1, -1, 2, -3, 62, 63, 64, 3_000_000, 3037000500, 2**62, 2**63 - 1, -(2**63)
FLOATS = 0.0, -0.0, 0.5, -8.0, 3.0, -1.0, 1e200, math.inf, math.nan
BINARY = "add sub mul truediv floordiv mod pow lshift rshift".split()  # noqa: SIM905


def in_python(function, *args):
    """Python's result, or the class of the error that is due."""
    grows = function in (operator.pow, operator.lshift) and all(type(x) is int for x in args)
    try:
        result = function(args[0], min(args[1], 100 + args[1] % 2)) if grows else function(*args)
    except (ZeroDivisionError, OverflowError, ValueError) as error:
        return type(error)
    if type(result) is int and not -(2**63) <= result < 2**63:
        return OverflowError
    return ValueError if type(result) is complex and type(args[0]) is not complex else result


def assert_as_python(traced, expected, *args):
    if isinstance(expected, type):
        with pytest.raises(expected) as caught:
            traced(*args)
        assert isinstance(caught.value, fr.FerruleError)
    elif type(expected) is int:
        assert int(traced(*args)) == expected, args
    else:
        np.testing.assert_allclose(traced(*args), expected, 1e-14, err_msg=str(args))


def checks_in(function, *args):
    primitives = (equation.primitive for equation in fr.program(function, *args).walk())
    return [each.message for each in primitives if isinstance(each, Check)]


@pytest.mark.parametrize("name", BINARY)
def test_an_operator_on_integers_is_exact_or_raises(name):
    function = getattr(operator, name)
    traced = fr.program(function, 1, 1)
    for x, y in itertools.product(INTEGERS, repeat=2):
        # Whether a power is an int or a float must be known while tracing.
        expected = ValueError if name == "pow" and y < 0 else in_python(function, x, y)
        assert_as_python(traced, expected, x, y)


@pytest.mark.parametrize("name", BINARY[3:7])
def test_an_operator_on_floats_raises_where_pythons_does(name):
    function = getattr(operator, name)
    traced = fr.program(function, 1.0, 1.0)
    for x, y in itertools.product(FLOATS, repeat=2):
        assert_as_python(traced, in_python(function, x, y), x, y)


@pytest.mark.parametrize(
    ("function", "values"),
    [
        (operator.neg, INTEGERS),
        (abs, INTEGERS),
        (lambda n: n**3, INTEGERS),
        (lambda n: n**-2, INTEGERS),
        (lambda n: 5 // n, INTEGERS),
        (lambda n: divmod(5, n)[1], INTEGERS),
        (lambda n: 1 / (n > 0), INTEGERS),
        (lambda n: round(n, -1), (0, 15, 25, -3_000_004, 2**63 - 1)),
        (round, (*FLOATS, 2.5, -(2.0**63), 2.0**63)),
        (round, tuple(map(np.float32, (2.5, 1e30, math.nan)))),
        (round, tuple(map(np.uint64, (3, 2**63)))),
        (lambda x: x**0.5, FLOATS),
        (lambda x: x**2, FLOATS),
        (lambda z: 1 / z, (0j, 2j)),
        (lambda z: z**-1, (0j, 2j)),
        (lambda z: z**2, (1e200 + 0j, 2j)),
    ],
)
def test_a_function_of_one_number_gives_pythons_value_or_error(function, values):
    traced = fr.program(function, values[0])
    for value in values:
        assert_as_python(traced, in_python(function, value), value)


def test_compiled_code_raises_too_and_names_the_line():
    def scaled(x, n, m, y):
        cube = n**3
        return fr.fori_loop(0, 3, lambda i, x: x + i * m, x / cube), 5 // n, y**0.5

    compiled, x = fr.jit(scaled), np.ones(2)
    for found, expected in zip(compiled(x, 2, 3, 4.0), (x / 8 + 9, 2, 2), strict=True):
        assert np.array_equal(found, expected)
    with pytest.raises(RangeError, match=r"cube = n\*\*3"):
        compiled(x, 3_000_000, 3, 4.0)
    with pytest.raises(RangeError, match=r"Python's \* overflows"):
        compiled(x, 2, 2**62, 4.0)
    with pytest.raises(DivisionError):
        compiled(x, 0, 3, 4.0)
    with pytest.raises(ArgumentError, match="complex"):
        compiled(x, 2, 3, -8.0)


def test_an_error_that_is_known_is_raised_while_tracing():
    for function in (lambda n: n // 0, lambda n: n / 0.0, lambda n: n % False):
        with pytest.raises(DivisionError):
            fr.program(function, 1)
    with pytest.raises(ArgumentError):
        fr.program(lambda n: n << -1, 1)


def test_a_branch_that_is_not_taken_raises_nothing():
    inverse = lambda i, total: total + fr.cond(i > 0, lambda: 1 / i, lambda: 0.0)
    assert [fr.fori_loop(0, n, inverse, 0.0) for n in (1, 3)] == [0, 1.5]


def test_numpys_own_integers_still_wrap():
    assert not checks_in(lambda n: (n**3 + 1, 5 // n, -n), np.int64(1))
    assert not checks_in(lambda n: (np.multiply(n, n), np.divide(1, n)), 1)


@pytest.mark.parametrize(
    "use",
    [
        lambda x, n: x + n,
        lambda x, n: np.maximum(x, n),
        lambda x, n: np.full_like(x, n),
        lambda x, n: fr.at(x)[0].set(n),
        lambda x, n: fnp.array([1, n], x.dtype),
        lambda x, n: fr.cond(x[0] > 0, lambda: n, lambda: x[0]),
        lambda x, n: fr.scan(lambda c, row: (c + row, None), n, x)[0],
    ],
)
def test_an_integer_that_does_not_fit_the_array_it_meets_raises(use):
    x = np.ones(2, np.uint8)
    traced = fr.program(use, x, 1)
    assert np.array_equal(traced(x, 200), use(x, 200))
    for n in (256, -1):
        with pytest.raises(RangeError):
            traced(x, n)


def test_a_list_of_integers_must_fit_the_array_that_it_is_written_to():
    x = np.ones(2, np.uint8)
    with pytest.raises(RangeError):
        fr.program(lambda x: x.copy().__setitem__(..., [1, 300]), x)
    with pytest.raises(RangeError):
        fr.program(lambda x, n: fr.at(x)[:].set([1, n]), x, 1)(x, 300)


def test_the_cube_of_a_symbolic_size_raises_where_it_overflows():
    scaled = fr.program(lambda x: x[0] / x.shape[0] ** 3, fr.Spec((fr.Dim("n"),), "f4"))
    assert scaled(np.ones(2, "f4")) == 1 / 8
    assert fr.lower(scaled, fr.Spec((fr.Dim("n"),), "f4")).count("overflows int64")
    with pytest.raises(RangeError):
        scaled(np.broadcast_to(np.float32(1), 3_000_000))


def schedule(i):
    whole = i + 1, 2 * i, i // 2, i % 3, -i, abs(i - 5), i << 1, (i & 7) ** 2, 7 // (i + 1)
    return np.sum(
        np.stack([*whole, 1 / (i + 1), 0.9**i, (i + 1) ** -0.5, 1 / (1 + 0.1 * i), i**0.5])
    )


def test_indices_counters_and_sizes_gain_no_checks():
    def counted(carry, _=None):
        return carry[0] + 1, carry[1] + schedule(carry[0] // 256)

    def nested(x):
        row = lambda i, x: fr.fori_loop(0, i, lambda j, x: x + (i * 100 + j), x)
        return fr.fori_loop(0, 100, row, x)

    rows, zero = fr.Spec((fr.Dim("n"),), float), np.float64(0)
    step = lambda i, total: total + schedule(i)
    assert not checks_in(lambda x: fr.fori_loop(0, 100, step, x), zero)
    assert not checks_in(lambda x, n: fr.fori_loop(0, n, step, x), zero, 5)
    assert not checks_in(lambda x: fr.fori_loop(0, x.shape[0], step, x.sum()), rows)
    assert not checks_in(lambda x: fr.while_loop(lambda c: c[1] < 9, counted, (0, x)), zero)
    assert not checks_in(lambda x: fr.while_loop(lambda n: n > x, lambda n: n - 1, 10), zero)
    assert not checks_in(nested, zero)
    assert not checks_in(lambda x: (x / x.shape[0], 1 / x.shape[0], x.shape[0] ** -0.5), rows)


def test_a_carry_that_is_no_counter_is_checked():
    assert fr.fori_loop(0, 62, lambda i, n: 2 * n, 1) == 2**62
    for step in (lambda i, n: 2 * n, lambda i, n: n + 2**58, lambda i, n: n + n):
        with pytest.raises(RangeError):
            fr.fori_loop(0, 63, step, 1)
    with pytest.raises(DivisionError):
        fr.fori_loop(0, 3, lambda i, c: (c[0] - 1, 1 / c[0]), (2, 0.0))


def test_a_carry_that_becomes_numpys_wraps_from_then_on():
    digits, step = np.arange(40), lambda h, digit: (h * 31 + digit, None)
    with np.errstate(over="ignore"):
        expected = 7
        for digit in digits:
            expected = step(expected, digit)[0]
    assert fr.scan(step, 7, digits)[0] == expected


def test_a_first_step_that_would_wrap_in_the_carrys_dtype_is_refused():
    step, rows = lambda c, row: ((c + 100) // 2 + row, None), np.ones(1, np.uint8)
    assert fr.scan(step, 100, rows)[0] == 101
    with pytest.raises(RangeError, match="300"):
        fr.scan(step, 200, rows)


UFUNCS = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide},
    **{"floordiv": np.floor_divide, "mod": np.remainder, "pow": np.power},
    **{"lshift": np.left_shift, "rshift": np.right_shift},
    **{"and_": np.bitwise_and, "or_": np.bitwise_or, "xor": np.bitwise_xor},
}


@pytest.mark.parametrize(("name", "ufunc"), UFUNCS.items())
def test_the_bounds_of_a_result_hold_every_value(name, ufunc):
    rng = random.Random(name)
    for _ in range(200):
        x, y = (tuple(sorted(rng.choices(range(-6, 7), k=2))) for _ in range(2))
        bounds = intervals.of_result(ufunc, x, y)
        for a, b in itertools.product(range(x[0], x[1] + 1), range(y[0], y[1] + 1)):
            value = in_python(getattr(operator, name), a, b)
            assert isinstance(value, type) or intervals.holds(bounds, value), (x, y)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_that_gained_checks_passes_against_its_unversioned_text(name):
    stored = Path(__file__).parent / "fixtures" / "former_numbers.json.xz"
    former, today = json.loads(lzma.decompress(stored.read_bytes())), fr.lower(*FUNCTIONS[name])
    assert checks_in(*FUNCTIONS[name])
    assert not fr.diff(former[name], today)
