"""Kernels whose sizes are symbolic on every axis, or are bound inside them."""

from dataclasses import replace

import numpy as np
import pytest

import ferrule as fr
from ferrule import nn
from ferrule_lowering.schedule.short_axes import _LONGEST_SHORT
from legalized import CPU, Legalized
from support import alone, assert_same, leaves, normal, operations, slow_except, tree_map
from test_operations import BASIC, CASES, as_loop_step
from test_row_kernels import normalized, squares
from test_traced_slices import FIXED, X, Y, outcome, solve_lower, working_ends, written


def with_dims(function, args):
    """Specs in which each size that can be is a `Dim`, and the values of those."""

    def specs(dims):
        return tree_map(lambda x: fr.Spec([dims.get(n, n) for n in x.shape], x.dtype), args)

    dims = {}
    for size in sorted({size for x in leaves(args) for size in x.shape} - {0, 1}):
        more = dims | {size: fr.Dim(f"n{size}")}
        if not isinstance(
            outcome(fr.eval_shape, function, *specs(more), errors=fr.FerruleError), type
        ):
            dims = more
    return specs(dims), {str(dim): size for size, dim in dims.items()}


@pytest.mark.parametrize("form", [lambda f: f, as_loop_step], ids=["alone", "in a loop"])
@pytest.mark.parametrize("name", slow_except(BASIC[::2], CASES))
def test_each_case_keeps_its_result_with_every_size_symbolic(name, form):
    function, args = form(CASES[name][0]), list(map(np.asarray, CASES[name][1]))
    specs, sizes = with_dims(function, args)
    expected = fr.program(function, *specs)(*args)
    assert_same(Legalized(function, *specs).by_kernel_code(*args, **sizes), expected)


def layers(x, gain, w):
    """Rows, products in each layout, running sums and a sort."""
    h = normalized(x, gain) @ w
    scores = nn.softmax(h @ h.mT / 50)
    return scores @ x.cumsum(-1) / 9 + np.sort(x).max(1, keepdims=True), h[0].T @ x[0], x[0] @ w


def recurrent(w, h, xs):
    return fr.scan(lambda h, x: (np.tanh(h @ w + x), h.sum(0)), h, xs)


def blurred(x, w):
    return nn.conv(x, w, padding="same")


#: Each function, and the sizes of its arguments in terms of a, b and c.
PROGRAMS = {
    "layers": (lambda *x: (layers(*x), fr.grad(squares(lambda *x: layers(*x)[0]), (0, 1, 2))(*x)), ["abc", "c", "cb"]),
    "recurrent": (lambda *x: (recurrent(*x), fr.grad(squares(lambda *x: recurrent(*x)[0]), (0, 1))(*x)), ["cc", "bc", "abc"]),
    "convolution": (fr.grad(squares(blurred), (0, 1)), ["abbc", "33cc"]),
}  # fmt: skip
#: Round the widths of vectors and of tiles.
SIZES = [(1, 1, 1), (2, 9, 7), (3, 17, 8), (2, 8, 35), (1, 70, 33)]


def specs_of(shapes):
    return [fr.Spec([int(n) if n.isdigit() else fr.Dim(n) for n in x], "float32") for x in shapes]


def arguments(shapes, sizes):
    sizes = dict(zip("abc3", [*sizes, 3], strict=True))
    return [normal(*map(sizes.get, shape), seed=n) / 4 for n, shape in enumerate(shapes)]


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_code_is_right_and_in_bounds_at_each_size(name):
    function, shapes = PROGRAMS[name]
    legal = Legalized(function, *specs_of(shapes))
    for sizes in SIZES[:2]:
        args, named = arguments(shapes, sizes), dict(zip("abc", sizes, strict=True))
        assert_same(legal.by_kernel_code(*args, **named), fr.program(function, *args)(*args), 2e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_one_module_is_right_at_each_size(name, tmp_path):
    function, shapes = PROGRAMS[name]
    fr.export(function, *specs_of(shapes), path=tmp_path, targets=alone("cpu"), examples=())
    model = fr.load(tmp_path)
    # At the last, a loop's step is too large for one kernel.
    for sizes in [*SIZES, (2, 200, 300) if name == "recurrent" else (2, 40, 130)]:
        args = arguments(shapes, sizes)
        assert_same(model.main(*args), fr.program(function, *args)(*args), 1e-3, str(sizes))


def test_a_product_is_right_with_any_rest_of_rows_and_columns():
    wide = replace(CPU, vector_bytes=16, vector_registers=32)
    product = Legalized(np.matmul, fr.Spec((fr.Dim("m"), 3), "f4"), fr.Spec((3, fr.Dim("n")), "f4"), machine=wide)  # fmt: skip
    for m, n in zip(range(1, 25), [*range(1, 40, 3), *range(16, 27)], strict=True):
        x, y = normal(m, 3), normal(3, n)
        assert_same(product.by_kernel_code(x, y, m=m, n=n), x @ y)


def test_a_dim_switches_no_kernel_off_and_needs_no_padded_copy():
    names = operations(Legalized(layers, *specs_of(PROGRAMS["layers"][1])).program)
    assert {"row_kernel", "matmul_kernel"} <= set(names)
    assert not {"dot_general", "update_slice", "host_scan"} & set(names)


def nearest(points, centres):
    gaps = points[:, None] - centres
    squares = (gaps * gaps).sum(-1)
    return squares.min(1), centres[squares.argmin(1)], points


def test_points_of_few_and_of_many_coordinates_each_have_a_version(tmp_path):
    d = fr.Dim("d", min=0)
    specs = [fr.Spec((fr.Dim(n), d), "float32") for n in "nk"]
    legal = Legalized(nearest, *specs)
    assert operations(legal.program).count("versions") == 1
    fr.export(nearest, *specs, path=tmp_path, targets=alone("cpu"), examples=())
    for width in (0, 1, 3, _LONGEST_SHORT, _LONGEST_SHORT + 1, 70):
        args = normal(21, width), normal(18, width, seed=1)
        assert_same(legal.by_kernel_code(*args, n=21, k=18, d=width), nearest(*args))
        assert_same(fr.load(tmp_path).main(*args), nearest(*args))


@pytest.mark.parametrize("bounds", [{"max": _LONGEST_SHORT}, {"min": _LONGEST_SHORT + 1}])
def test_an_axis_whose_bounds_decide_needs_one_version(bounds):
    specs = [fr.Spec((fr.Dim(n), fr.Dim("d", **bounds)), "float32") for n in "nk"]
    assert "versions" not in operations(Legalized(nearest, *specs).program)


@pytest.mark.slow
def test_a_long_sum_of_run_time_length_does_not_drift(tmp_path):
    def function(x):
        return x.sum(-1), x.sum((1, 2)), (x @ x.mT)[:, 0]

    fr.export(function, *specs_of(["abc"]), path=tmp_path, targets=alone("cpu"), examples=())
    for shape in [(1, 2, 3_000_001), (2, 300, 1100)]:
        x = np.full(shape, 0.1, np.float32)
        expected = tree_map(np.float32, function(x.astype(np.float64)))
        assert_same(fr.load(tmp_path).main(x), expected, 1e-4)


@pytest.mark.parametrize("name", FIXED)
def test_a_loops_kernel_binds_the_lengths_of_slices(name):
    def function(x, y, ends):
        def step(x, pair):
            return x * 1.5, FIXED[name](x, y, *pair)

        return fr.scan(step, x, ends)[1]

    ends = np.array(working_ends(FIXED[name]))
    expected = np.stack([FIXED[name](X * 1.5**n, Y, i, j) for n, (i, j) in enumerate(ends)])
    assert_same(Legalized(function, X, Y, ends).by_kernel_code(X, Y, ends), expected)


def factor(a):
    def step(k, a):
        column = a[k + 1 :, k] / a[k, k]
        rest = a[k + 1 :, k + 1 :] - np.outer(column, a[k, k + 1 :])
        return written(written(a, np.s_[k + 1 :, k + 1 :], rest), np.s_[k + 1 :, k], column)

    return fr.fori_loop(0, len(a), step, a)


def test_loops_over_a_triangle_are_one_kernel_each():
    a, b = normal(37, 37, dtype="f8") / 9 + np.eye(37), normal(37, dtype="f8")
    for function, args in [(solve_lower, (a, b)), (factor, (a,))]:
        assert operations(Legalized(function, *args).program).count("loop_kernel") == 1
        assert "host_with_size" not in operations(Legalized(function, *args).program)
    packed, solution = fr.jit(lambda a, b: (factor(a), solve_lower(a, b)))(a, b)
    assert_same((np.tril(packed, -1) + np.eye(37)) @ np.triu(packed), a)
    assert_same((np.tril(a) + 4 * np.eye(37)) @ solution, b)
