"""Slices whose ends are traced: their lengths, their rules, their text and their compiled code."""

import itertools

import numpy as np
import pytest

import ferrule as fr
import ferrule.numpy as fnp
from ferrule.ir.verifier import verify
from support import (
    assert_same,
    central_difference,
    directions_like,
    inner,
    normal,
    python_vmap,
)

X, Y, W = normal(7, dtype="f8"), normal(7, dtype="f8", seed=1), normal(3, dtype="f8")
A = normal(7, 7, dtype="f8")


def written(x, index, values):
    x = x.copy()
    x[index] = values
    return x


def added_through_a_view(x, y, i, j):
    x = x.copy()
    view, before = x[i:], x[:j]
    view += y[i:] ** 2
    return x * before.sum()


def solve_lower(a, b):
    def step(i, x):
        return written(x, i, (b[i] - a[i, :i] @ x[:i]) / (a[i, i] + 4))

    return fr.fori_loop(0, b.shape[0], step, np.zeros_like(b))


def plain_solve_lower(a, b):
    return np.linalg.solve(np.tril(a) + 4 * np.eye(len(b)), b)


def moving_products(x, w):
    def step(i, y):
        return written(y, i, x[i : i + 3] @ w)

    return fr.fori_loop(0, 5, step, np.zeros_like(x[:5]))


#: Each is a function of two vectors and two integers, with a result of a fixed shape.
FIXED = {
    "sum": lambda x, y, i, j: np.sum(x[i:j] ** 2),
    "two of one length": lambda x, y, i, j: x[:i] @ np.sin(y[:i]),
    "equal at run time": lambda x, y, i, j: x[:i] @ y[j:],
    "broadcast at run time": lambda x, y, i, j: (x[:i] * y[j:]).sum(),
    "window": lambda x, y, i, j: x[i : i + 3] * y[:3],
    "window in a product": lambda x, y, i, j: x[j - 3 : j] @ y[:3],
    "steps": lambda x, y, i, j: np.cumsum(x[i:j:2]).sum() * np.prod(y[j:i:-3]),
    "reversed": lambda x, y, i, j: np.cumsum(x[i::-1] ** 2).sum() + y[:j:-2].sum(),
    "largest": lambda x, y, i, j: x[i:j].max() * x[i:j].argmin(),
    "element": lambda x, y, i, j: x[i:][1] * y[:j][-1],
    "slice of a slice": lambda x, y, i, j: np.exp(x[i:][:j][1:]).sum(),
    "joined": lambda x, y, i, j: np.cumsum(np.concatenate([x[i:], y[:j]]) ** 2).sum(),
    "stacked": lambda x, y, i, j: np.stack([x[:i], y[:j]]).prod(0).sum(),
    "its length": lambda x, y, i, j: x * x[i:j].shape[0] + fnp.arange(y[:i].size).sum(),
    "sorted": lambda x, y, i, j: np.cumsum(np.sort(x[i:j])).sum(),
    "block": lambda x, y, i, j: np.tanh(np.outer(x, y)[i:, :j]).sum(),
    "row": lambda x, y, i, j: np.outer(x, y)[i, :j] @ x[:j],
    "columns": lambda x, y, i, j: np.outer(x, y)[[0, 2], i:j].sum(1),
    "fill": lambda x, y, i, j: written(x, slice(i, j), y[0]),
    "write": lambda x, y, i, j: written(np.outer(y, x), np.s_[:, i : i + 3], y[:3]),
    "write a slice": lambda x, y, i, j: written(x, slice(i), y[j:] ** 2),
    "write backwards": lambda x, y, i, j: written(x, slice(i, j, -2), y[:2]),
    "at": lambda x, y, i, j: fr.at(x)[i:j].max(y[1]),
    "views": added_through_a_view,
    "branch": lambda x, y, i, j: fr.cond(i < j, lambda: x[i:j] @ y[i:j], lambda: x[:i].sum()),
    "scan over one": lambda x, y, i, j: fr.scan(lambda c, v: (c * v + 1, None), y[0], x[i:j])[0] if type(x) is not np.ndarray else np.polyval([y[0], *[0] * 0], 1) * np.prod(x[i:j]) + sum(np.prod(x[i:j][n + 1 :]) for n in range(len(x[i:j]))),
}  # fmt: skip
RAGGED = {
    "slice": lambda x, y, i, j: x[i:j],
    "two": lambda x, y, i, j: (x[:i] + 1, y.sum(), np.outer(x[:i], y[j::2]), x[:i] > 0),
    "complex": lambda x, y, i, j: (x + 1j * y)[j:i:-1],
}
CASES = FIXED | RAGGED
ENDS = [(2, 5), (3, 4), (0, 7), (4, 4), (1, 1), (5, 1), (6, 3), (-3, -1), (-9, 12), (9, -9), (1, 6)]


def outcome(function, *args):
    """The result, or the built-in class of the error."""
    try:
        return function(*args)
    except (IndexError, ValueError) as error:
        assert isinstance(error, fr.errors.FerruleError) == (
            function not in CASES.values()
        ) or "at" in str(error)
        return IndexError if isinstance(error, IndexError) else ValueError


def assert_acts_as_numpy(traced, function, label=""):
    for i, j in ENDS:
        found, expected = outcome(traced, X, Y, i, j), outcome(function, X, Y, i, j)
        if isinstance(expected, type) or isinstance(found, type):
            assert found is expected, (label, i, j)
        else:
            assert_same(found, expected, label=f"{label} at {i}, {j}")


def working_ends(function):
    return [ends for ends in ENDS if not isinstance(outcome(function, X, Y, *ends), type)]


@pytest.mark.parametrize("step", [None, 1, 2, 3, -1, -2, -9])
def test_a_slice_clamps_as_in_numpy(step):
    def ways(x, i, j):
        indices = [np.s_[i:j:step], np.s_[i::step], np.s_[:j:step], np.s_[2:j:step]]
        indices += [np.s_[i:-2:step], np.s_[i : i + 3 : step], np.s_[j : j - 2 : step]]
        return [(x[index], written(x, index, x[index] + 10)) for index in indices]

    for size in (0, 1, 4):
        x = np.arange(size)
        program = fr.program(ways, x, 0, 0)
        verify(program)
        for i, j in itertools.product([-6, -4, -1, 0, 1, 3, 4, 6], repeat=2):
            assert_same(program(x, i, j), ways(x, i, j), label=f"{size}, {i}, {j}")


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "int64", "uint64"])
def test_ends_of_any_integer_dtype_wrap_round_as_numpys_do(dtype):
    def function(x, k):
        return x[k : k + 4], x[k - 4 : k]

    x, (least, greatest) = np.arange(300), (np.iinfo(dtype).min, np.iinfo(dtype).max)
    program = fr.program(function, x, np.dtype(dtype).type(0))
    for k in np.array([least, least + 2, 0, 2, 100, greatest - 1, greatest], dtype):
        with np.errstate(over="ignore"):
            assert_same(program(x, k), function(x, k), label=str(k))


@pytest.mark.parametrize("name", CASES)
def test_the_interpreter_gives_numpys_result_or_error(name):
    program = fr.program(CASES[name], X, Y, 0, 0)
    verify(program)
    assert len(working_ends(CASES[name])) > 1
    assert_acts_as_numpy(program, CASES[name])


@pytest.mark.parametrize("name", CASES)
def test_the_portable_text_reads_back_to_the_same_bytes_and_results(name):
    text = fr.lower(CASES[name], X, Y, 0, 0)
    program = fr.from_stablehlo(text)
    assert fr.lower(program) == text
    assert_acts_as_numpy(program, CASES[name])


@pytest.mark.parametrize("name", FIXED)
def test_derivatives_match_finite_differences(name):
    def loss(x, y, i, j):
        return np.sum(np.sin(FIXED[name](x, y, i, j)))

    def slope(x, y, i, j):
        return inner(fr.grad(loss, (0, 1))(x, y, i, j), directions)

    directions = directions_like((X, Y))
    for function, plain in ((loss, loss), (slope, fr.program(slope, X, Y, 0, 0))):
        gradient = fr.program(fr.grad(function, (0, 1)), X, Y, 0, 0)
        verify(gradient)
        for ends in working_ends(FIXED[name])[:4]:
            expected = central_difference(lambda x, y: plain(x, y, *ends), (X, Y), directions)  # noqa: B023
            assert inner(gradient(X, Y, *ends), directions) == pytest.approx(expected, 1e-5, 1e-7)


@pytest.mark.parametrize("name", FIXED)
def test_vmap_matches_a_loop(name):
    function = FIXED[name]
    i, j = np.array(working_ends(function)).T
    xs = normal(len(i), 7, dtype="f8")
    expected = python_vmap(lambda x, i, j: function(x, Y, i, j))(xs, i, j)
    assert_same(fr.vmap(function, (0, None, 0, 0))(xs, Y, i, j), expected)
    shared = fr.program(fr.vmap(function, (0, None, None, None)), xs, Y, i[0], j[0])
    assert_same(shared(xs, Y, i[0], j[0]), python_vmap(lambda x: function(x, Y, i[0], j[0]))(xs))


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_each_target_gives_numpys_result_or_error(name, target):
    assert_acts_as_numpy(fr.jit(CASES[name], target=target), CASES[name])
