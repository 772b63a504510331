"""Slices whose ends are traced: their lengths, their rules, their text and their compiled code."""

import functools
import itertools

import numpy as np
import pytest

import ferrule as fr
import ferrule.numpy as fnp
from ferrule.errors import DTypeError, IndexingError, ShapeError, TraceError, UnsupportedError
from ferrule.ir.verifier import verify
from ferrule.trace.scopes import MOST_NESTED
from legalized import Legalized
from support import (
    alone,
    assert_compiles_for_cuda,
    assert_same,
    central_difference,
    directions_like,
    inner,
    normal,
    operations,
    python_vmap,
    slow_except,
    together,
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


def folded(x, start):
    def step(total, item):
        return total * item + 1

    if type(x) is np.ndarray:
        return functools.reduce(step, x, start)
    return fr.scan(lambda *pair: (step(*pair), None), start, x)[0]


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
    "write nothing": lambda x, y, i, j: written(x, slice(i, j), y[:0]) * y,
    "at": lambda x, y, i, j: fr.at(x)[i:j].max(y[1]),
    "views": added_through_a_view,
    "branch": lambda x, y, i, j: fr.cond(i < j, lambda: x[i:j] @ y[i:j], lambda: x[:i].sum()),
    "scan over one": lambda x, y, i, j: folded(x[i:j], y[0]),
}  # fmt: skip
RAGGED = {
    "slice": lambda x, y, i, j: x[i:j],
    "two": lambda x, y, i, j: (x[:i] + 1, y.sum(), np.outer(x[:i], y[j::2]), x[:i] > 0),
    "complex": lambda x, y, i, j: (x + 1j * y)[j:i:-1],
}
CASES = FIXED | RAGGED
ENDS = [(2, 5), (3, 4), (0, 7), (4, 4), (1, 1), (5, 1), (6, 3), (-3, -1), (-9, 12), (9, -9), (1, 6)]


def outcome(function, *args, errors=(IndexError, ValueError)):
    """The result, or the built-in class of the error."""
    try:
        return function(*args)
    except errors as error:
        return IndexError if isinstance(error, IndexError) else ValueError


def assert_acts_as_numpy(traced, function, label=""):
    for i, j in ENDS:
        found = outcome(traced, X, Y, i, j, errors=(ShapeError, IndexingError))
        expected = outcome(function, X, Y, i, j)
        if isinstance(expected, type) or isinstance(found, type):
            assert found is expected, (label, i, j)
        else:
            assert_same(found, expected, label=f"{label} at {i}, {j}")


def working_ends(function):
    return [ends for ends in ENDS if not isinstance(outcome(function, X, Y, *ends), type)]


@pytest.mark.parametrize("step", slow_except([None], [None, 2, 3, -1, -2, -9]))
def test_a_slice_clamps_as_in_numpy(step):
    def ways(x, i, j):
        indices = [np.s_[i:j:step], np.s_[i::step], np.s_[:j:step], np.s_[2:j:step]]
        indices += [np.s_[i:-2:step], np.s_[i : i + 3 : step], np.s_[j : j - 2 : step]]
        return [(x[index], written(x, index, x[index] + 10)) for index in indices]

    for size in (0, 1, 3):
        x = np.arange(size)
        program = fr.program(ways, x, 0, 0)
        verify(program)
        for i, j in itertools.product([-4, -3, -1, 0, 1, 3, 4], repeat=2):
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


@pytest.mark.parametrize("name", slow_except(["window", "views", "steps", "write a slice"], FIXED))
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


@pytest.mark.parametrize("name", FIXED)
def test_legalization_keeps_the_result_or_the_error(name):
    assert_acts_as_numpy(Legalized(FIXED[name], X, Y, 0, 0), FIXED[name])


@pytest.mark.slow_on("vulkan")
def test_one_compiled_function_serves_every_length(target):
    calls = [(CASES[name], [X, Y, 0, 0]) for name in ("two", "complex", "window", "write", "row")]
    function = together(calls)[0]
    compiled = fr.jit(lambda *args: function([args] * len(calls)), target=target)
    for ends in [(2, 5), (0, 0), (-6, 9)]:
        assert_same(compiled(X, Y, *ends), function([(X, Y, *ends)] * len(calls)))
    with pytest.raises(ValueError, match="length is not 3") as raised:
        compiled(X, Y, 5, 0)
    assert "x[i : i + 3] * y[:3]" in raised.value.location.code


@pytest.mark.slow
def test_they_compile_for_cuda():
    assert_compiles_for_cuda(*together([(each, [X, Y, 0, 0]) for each in CASES.values()]))


def test_a_loops_index_sizes_a_slice():
    assert_same(fr.jit(solve_lower)(A, X), plain_solve_lower(A, X))
    ours, theirs = (
        fr.grad(lambda *x, f=f: f(*x).sum(), (0, 1)) for f in (solve_lower, plain_solve_lower)
    )
    assert_same(ours(A, X), theirs(A, X))
    # The two slices have one length, and it is never clamped.
    assert operations(fr.program(solve_lower, A, X)).count("with_size") == 1


def test_a_slice_that_bounds_keep_inside_has_a_static_length_and_no_check():
    assert_same(fr.jit(moving_products)(X, W), np.correlate(X, W))
    assert "dynamic_slice" in (text := fr.lower(moving_products, X, W)) and "?" not in text
    assert "length" not in text
    assert "flow.dispatch @loop" in fr.lower(moving_products, X, W, target="cpu")


@pytest.mark.parametrize("name", ["window", "window in a product", "write"])
def test_a_window_that_meets_a_fixed_size_needs_a_check_and_no_dynamic_shape(name):
    assert "with_size" not in operations(fr.program(FIXED[name], X, Y, 0, 0))


def append(cache, new, start):
    cache = written(cache, np.s_[:, start : start + new.shape[1]], new)
    return cache, cache[:, : start + new.shape[1]].sum(1)


def test_a_cache_is_written_in_place_and_a_failed_write_raises_numpys_error():
    def function(*args):
        return append(*args)[0]

    step, cache, new = fr.jit(function, donate_argnums=0), fr.device_put(A), A[:, :2] + 1
    address = np.asarray(cache).ctypes.data
    assert "stablehlo.dynamic_update_slice" in fr.lower(function, A, new, np.int32(3))
    assert_same(cache := step(cache, new, np.int32(3)), function(A, new, 3))
    assert np.asarray(cache).ctypes.data == address
    with pytest.raises(ValueError, match="assignment"):
        step(cache, new, np.int32(6))


def test_a_bundle_takes_traced_slices_of_symbolic_sizes(tmp_path):
    rows, width, added = fr.Dim("rows"), fr.Dim("width"), fr.Dim("added", min=0)
    specs = fr.Spec((rows, width), "f8"), fr.Spec((rows, added), "f8"), fr.Spec((), "i4")
    fr.export(append, *specs, path=tmp_path, targets=alone("cpu"), examples=[(A, A[:, :2], 1)])
    assert fr.verify(tmp_path)
    for args in [(A[:3], A[3:6, :4], 3), (A, A[:, :0], 9), (A[:1, :2], A[:1, 4:5], -2)]:
        assert_same(fr.load(tmp_path).main(*args), append(*args))
    with pytest.raises(ValueError, match="assignment"):
        fr.load(tmp_path).main(A[:, :2], A, 0)


def test_stacked_windows_must_have_their_whole_length():
    def by_scan(x, starts):
        return fr.scan(lambda _, k: (None, x[k : k + 3] + x[k + 1 : k + 4]), None, starts)[1]

    def by_vmap(x, starts):
        return fr.vmap(lambda k: x[k : k + 3] + x[k + 1 : k + 4])(starts)

    for stacking in (by_scan, by_vmap):
        function = fr.program(stacking, X, np.array([0, 0]))
        assert_same(function(X, np.array([3, 0])), np.stack([X[3:6] + X[4:], X[:3] + X[1:4]]))
        with pytest.raises(ShapeError):
            function(X, np.array([0, 5]))
    assert_same(fr.vmap(lambda row, k: row[:k], (0, None))(A, np.int64(2)), A[:, :2])


def test_effects_inside_a_size_count_once_for_each_lane():
    total = fr.Total()

    def function(k):
        part = fnp.asarray(X)[:k]
        total.add(part.sum())
        fr.check(part < 9, "too large")
        return part @ part

    ends = np.array([1, 4, 0])
    squares, sums = total.collect(fr.vmap(function), ends, zero=0.0)
    assert_same(squares, np.array([X[:k] @ X[:k] for k in ends]))
    assert sums == pytest.approx(sum(X[:k].sum() for k in ends))


def test_a_custom_rule_shares_a_size_with_its_tangent_map():
    @fr.custom_jvp
    def squares(x, k):
        part = x[:k]
        return part @ part, lambda change, _: 3 * part @ change[:k]

    def function(x, k):
        return squares(x, k) + fr.remat(lambda x: x[k:].sum())(x)

    assert_same(fr.program(fr.grad(function), X, 0)(X, 3), np.r_[3 * X[:3], np.ones(4)])


def test_a_program_keeps_its_sizes_apart_from_those_of_its_caller():
    head = fr.program(lambda x, k: x[:k], fr.Spec((fr.Dim("n", min=0),), "f8"), 0)

    def function(x, i, j, head):
        return head(x[i:], j), head(x, i), head(x, j).sum()

    program = fr.program(functools.partial(function, head=head), X, 0, 0)
    verify(program)
    assert_same(program(X, 2, 3), function(X, 2, 3, lambda x, k: x[:k]))
    assert_same(head.bind(k=2)(X), X[:2])


def test_the_checkers_and_diff_take_results_of_any_length():
    fr.testing.check_targets(CASES["two"], X, Y, 2, 5, targets=["cpu"])
    fr.testing.check_gradients(lambda x: FIXED["views"](x, Y, np.asarray(2, like=x), 5), X)
    before, after = (fr.program(lambda x, k, n=n: x[k : k + n], X, 0) for n in (2, 3))
    assert not fr.diff(before, fr.lower(before), run=True)
    assert fr.diff(before, after, run=True)


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x, k: x[::k], TraceError, "step cannot be traced"),
        (lambda x, k: x[: x[0]], DTypeError, "takes integers"),
        (lambda x, k: x[np.stack([k, k]) :], DTypeError, "takes integers"),
        (lambda x, k: len(x[:k]), ShapeError, r"x.shape\[0\]"),
        (lambda x, k: x[k : k + 2] @ x, ShapeError, "cannot multiply"),
        (lambda x, k: fr.vmap(lambda n: x[:n])(np.stack([k, k])), TraceError, "vmap: the length"),
        (lambda x, k: fr.scan(lambda n, _: (n, x[:n]), k, x), TraceError, "scan: the length"),
        (lambda x, k: fr.cond(k > 0, lambda: x[:k], lambda: x[k:]), TraceError, "cond: the length"),
        (lambda x, k: fr.remat(lambda x: x[:k])(x), TraceError, "remat: the length"),
        (lambda x, k: fr.vjp(lambda x: x[:k], x)[0], TraceError, "depends on data"),
    ],
)
def test_what_cannot_have_a_shape_raises_with_the_users_line(function, error, message):
    with pytest.raises(error, match=message) as raised:
        fr.program(function, X, 0)
    assert raised.value.location.path == __file__


def test_a_result_of_unknown_length_is_refused_in_a_packed_axis():
    with pytest.raises(UnsupportedError, match="8-bit"):
        fr.jit(lambda x, k: x[:k].astype("int4"))(X, 1)


@pytest.mark.slow
def test_many_lengths_work_in_turn_and_only_so_many_at_once():
    def slices(x, k, count):
        return [x[: k + n] for n in range(count)]

    def in_turn(x, k):
        return sum(x[: k + n].sum() for n in range(100))

    assert_same(fr.program(in_turn, X, 0)(X, -50), in_turn(X, -50))
    most = fr.program(functools.partial(slices, count=MOST_NESTED), X, 0)
    assert_same(most(X, -9), slices(X, -9, MOST_NESTED))
    with pytest.raises(TraceError, match="at once"):
        fr.program(functools.partial(slices, count=MOST_NESTED + 1), X, 0)


@pytest.mark.slow
def test_a_branch_that_loses_a_result_late_still_runs_on_the_host():
    """As a `stablehlo.case`, IREE gives both of its branches the first one's zeros."""

    def function(x, i, j, table, k):
        def loss(x):
            x = x[:i]
            x = x[i : i + 2] + x[:2]
            for _ in range(2):
                x = fr.fori_loop(0, j, lambda n, y, x=x: fr.at(y)[n:].add(x[n:]), x)
            return np.sum(x**2)

        return fr.grad(loss)(x), table[-1:] * table[1:k]

    args = np.arange(17.0), np.int64(-3), np.int64(5), np.ones((12, 7)), np.int64(3)
    assert "stablehlo.case" not in fr.lower(function, *args, target="cpu")
    assert_same(fr.jit(function)(*args), fr.program(function, *args)(*args))
