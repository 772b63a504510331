"""NumPy's options, dtypes and edge cases, on the interpreter."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import ferrule as fr
import ferrule.numpy as fnp
from cases import BYTES, CUBE, DTYPES, MASK, MATRIX, PLACES, ROW, SPECIAL, SQUARE, WHOLE, X, Y
from cases_library import HOLES, LONG, after
from ferrule.dtypes import BFLOAT16
from support import assert_same, normal

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")

UFUNCS = {each for each in vars(np).values() if isinstance(each, np.ufunc) and not each.signature}
UFUNCS = sorted(UFUNCS - {np.isnat}, key=lambda each: each.__name__)
EMPTY, HALF = X[:0], X.astype(np.float16)


def assert_traces_to_numpys(function, *args, label=""):
    """The same results, or the same built-in class of error."""
    try:
        expected = function(*args)
    except (TypeError, ValueError, IndexError, ZeroDivisionError) as error:
        built_in = next(each for each in type(error).__mro__ if each.__module__ == "builtins")
        with pytest.raises(built_in):
            fr.program(function, *args)(*args)
    else:
        assert_same(fr.program(function, *args)(*args), expected, label=label)


def awkward(dtype):
    if np.dtype(dtype).kind == "f":
        info = np.finfo(dtype)
        return np.array(
            [*SPECIAL, 0.3, 7, -1, info.max, info.tiny, -info.smallest_subnormal], dtype
        )
    extremes = [] if dtype == "bool" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    return np.append(np.array([0, 1, 2, 6, 9, -1, -15]).astype(dtype), np.array(extremes, dtype))


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda each: each.__name__)
def test_every_ufunc_on_every_dtype(ufunc):
    pairs = [*zip(DTYPES, DTYPES, strict=True), ("int8", "uint8"), ("float16", "int16")]
    for first, second in [*pairs, ("float32", "int8"), ("float64", "int64"), ("bool", "float32")]:
        args = (awkward(first)[:, None], awkward(second))[: ufunc.nin]
        try:
            expected = ufunc(*args)
        except (TypeError, ValueError):
            assert_traces_to_numpys(ufunc, *args)
            continue
        found = fr.program(ufunc, *args)(*args)
        for a, b in zip(*((r if ufunc.nout > 1 else [r]) for r in (found, expected)), strict=True):
            assert a.dtype == b.dtype
            if a.dtype.kind != "f":
                np.testing.assert_array_equal(a, b, f"{first}, {second}")
                continue
            info = np.finfo(a.dtype)
            np.testing.assert_allclose(a, b, 4 * info.eps, 2 * info.smallest_subnormal, True, first)
            if ufunc not in (np.fmax, np.fmin):  # whose choice between the zeros varies by machine
                np.testing.assert_array_equal(np.signbit(a[b == 0]), np.signbit(b[b == 0]))


@pytest.mark.parametrize(
    "ufunc",
    [each for each in UFUNCS if (each.nin, each.nout) == (2, 1)],
    ids=lambda each: each.__name__,
)
def test_the_methods_of_every_binary_ufunc(ufunc):
    if ufunc in (np.power, np.arctan2, np.float_power, np.ldexp):  # NumPy's own reduce is off here
        return assert_traces_to_numpys(ufunc.outer, np.abs(X), PLACES)
    for x in (X + 3, BYTES % 5 + 1, MASK):
        assert_traces_to_numpys(lambda x: (ufunc.reduce(x), ufunc.reduce(x, -1, keepdims=True)), x)
        assert_traces_to_numpys(lambda x: ufunc.accumulate(x, 1), x)
        assert_traces_to_numpys(lambda x: ufunc.reduce(x[:, :2], None), x)
        assert_traces_to_numpys(lambda x: ufunc.reduce(x[:0]), x)
        assert_traces_to_numpys(lambda x, m: ufunc.reduce(x, initial=1, where=m), x, Y > 0)
        assert_traces_to_numpys(after(lambda x, i: ufunc.at(x, i, x[0].copy())), x, PLACES)


REDUCTIONS = "sum prod mean var std max min ptp all any argmax argmin median count_nonzero cumsum cumprod nansum nanprod nanmean nanvar nanstd nanmax nanmin nanargmax nanargmin nanmedian nancumsum nancumprod"  # fmt: skip


@pytest.mark.parametrize("name", REDUCTIONS.split())
def test_a_reduction_over_any_axes(name):
    function, keep = getattr(np, name), {} if "cum" in name else {"keepdims": True}
    for x in (CUBE, HOLES, WHOLE, BYTES, MASK, HALF, EMPTY, SPECIAL):
        for axis, options in itertools.product((None, 0, -1, (0, 1), 3), ({}, keep)):
            if x is not EMPTY or name != "nanmedian":
                call = lambda x, axis=axis, options=options: function(x, axis, **options)
                assert_traces_to_numpys(call, x, label=f"{x.dtype} {axis}")


METHODS = "linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased"  # fmt: skip


@pytest.mark.parametrize("method", METHODS.split())
def test_every_method_of_quantile(method):
    def function(x, q):
        return (
            np.quantile(x, q, 1, method=method),
            np.percentile(x, 30, keepdims=True, method=method),
            np.nanquantile(x[:, :3], 0.6, 0, method=method),
        )

    for x in (X, WHOLE, HOLES):
        assert_traces_to_numpys(function, x, np.arange(9) / 8)


PADDINGS = [
    *({"mode": mode} for mode in ("edge", "wrap", "reflect", "symmetric", "maximum", "minimum", "mean", "median", "linear_ramp")),
    *({"mode": mode, "reflect_type": "odd"} for mode in ("reflect", "symmetric")),
    {"constant_values": ((1, 2), (3, 4))},
    {"constant_values": 2.5},
    {"mode": "mean", "stat_length": (1, 2)},
    {"mode": "linear_ramp", "end_values": (5, -4)},
    {"mode": "edge", "constant_values": 1},
]  # fmt: skip


@pytest.mark.parametrize("options", PADDINGS, ids=str)
def test_every_mode_of_pad(options):
    for x, widths in itertools.product((X, WHOLE, X[:1], EMPTY), (1, (0, 2), ((7, 1), (3, 11)))):
        assert_traces_to_numpys(lambda x, widths=widths: np.pad(x, widths, **options), x)


@pytest.mark.parametrize("function", [np.convolve, np.correlate])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_filters_of_any_length(function, mode):
    for m, n in [(5, 2), (2, 5), (4, 4), (3, 6), (1, 1), (200, 128), (131, 150)]:
        assert_traces_to_numpys(lambda x, y: function(x, y, mode), normal(m), normal(n, seed=1))
    assert_traces_to_numpys(
        lambda x, y: (function(x, x, mode), function(y, y, mode)), WHOLE[0], MASK[0]
    )


def through_flat(x, v):
    x.T.flat[1::3] = v[:2]
    x.flat[0] = x.flat[-1]


EDGES = [
    (lambda x, w: (np.round(x * 99, -1), np.round(w, -1), w.round(), round(x[0, 0], 2), np.fix(x), np.sinc(x), np.sinc(w)), X, WHOLE),
    (lambda x: (np.nan_to_num(x), np.nan_to_num(x, nan=1, neginf=-2), np.isposinf(x), np.isneginf(x), np.real(x), x.imag), SPECIAL),
    (lambda x: (np.isclose(x[:, None], x), np.isclose(x, x, equal_nan=True), np.isclose(1, x, 0, 1), np.allclose(x, x), np.array_equal(x, x, True)), SPECIAL),
    (lambda x, y: np.divmod(x, y, out=(x * 0, y * 0)), X, Y),
    (lambda x, m: (np.sqrt(x, np.zeros_like(x, float), where=m), np.add(x, 1, dtype=float), np.add.reduce(x, dtype=float)), X, MASK),
    (lambda w, m: np.divide(w, 2, out=w.copy(), where=m), WHOLE, MASK),
    (lambda x, m: x.max(where=m), X, MASK),
    (lambda x, m: (x.var(1, where=m), np.std(x, correction=1), np.var(x, 1, mean=x[:, :1]), x.all(where=m), x[:0].max(initial=3), x.prod(where=m)), X, MASK),
    (lambda x: (x.sum(0), np.sum(x, out=np.zeros_like(x, float))), np.float32(3)),
    (lambda c, w: (np.average(c, (2, 1), w.T, True), np.average(c, 0, returned=True), np.average(w, weights=w * w)), CUBE, WHOLE),
    (lambda x: np.average(x, weights=x * 0), X),
    (lambda x, y, f: (np.cov(x, y), np.cov(x, rowvar=False, bias=True), np.cov(x[0]), np.cov(x, fweights=f, aweights=y[0] ** 2), np.cov(x, ddof=2, dtype=np.float32)), X, Y, np.array([1, 3, 0, 2])),
    (lambda x: [np.linalg.norm(x, ord, axis, True) for ord in (None, 1, -1, np.inf, -np.inf) for axis in (1, (2, 0))], CUBE),
    (lambda w: [np.linalg.vector_norm(w, ord=ord) for ord in (0, 3, 0.5, -2)] + [np.linalg.matrix_norm(w)], WHOLE),
    (lambda x: np.quantile(x, x[0] + 9), X),
    (lambda x, m: (np.diff(x, prepend=0, append=x), np.diff(m, axis=0), np.diff(x, 5), np.cumulative_sum(x, axis=1, include_initial=True), np.cumulative_prod(m[0])), X, MASK),
    (lambda x, t: (np.gradient(x), np.gradient(x, t, axis=1, edge_order=2), np.gradient(x, 2, 0.5), np.trapezoid(x, t), np.trapezoid(x, dx=2, axis=0)), X, np.float32([0, 1, 3, 3.5])),
    (lambda x, k, v: (np.interp(x, k, v, -1, 9), np.interp(x * 9, k, v, period=5), np.interp(k, k, v), np.interp(x, k[:1], v[:1])), X, np.float32([-1, 0, 0.5, 1]), ROW),
    (lambda x: np.interp(x, [-1, 0, 1, 2, 3], [0, np.inf, np.inf, 1, 2]), np.array([-1, -0.5, 0, 0.5, 1, 1.5, 2, 3, np.nan])),
    (lambda v: (np.linspace(v, 3, 4, False, axis=1), np.linspace(v[0], v[1], 3, retstep=True), np.linspace(v[0], 1, 1), np.linspace(v[0], 9, 5, dtype=int), np.logspace(v[0], 2, 3)), ROW),
    (lambda v: (np.meshgrid(v, v[1:], v[2:], indexing="ij"), np.meshgrid(v, v[1:], sparse=True), np.diagflat(v, -2), np.tri(2, 3, -1, like=v), np.identity(2, int, like=v), np.polyval(v, v)), ROW),
    (lambda c, m: [c.diagonal(k, 2, 0) for k in (-9, -1, 0, 1)] + [np.tril(m), np.triu(c[0, 0]), np.diag(m[0]), np.linalg.trace(c), m.trace()], CUBE, MASK),
    (lambda c, w, v: (np.inner(c, v), np.inner(c, 2), np.vdot(c, c), np.matvec(c, v), np.vecmat(v, w), np.kron(c, w), np.vecdot(c, c, axis=1), np.linalg.multi_dot([v, w, w.T, w])), CUBE, MATRIX, ROW),
    (lambda x: (np.cross(x[0, :3], x[:, 1:], axisc=0), np.linalg.cross(x, x[::-1], axis=0)), X),
    (lambda x, v: (np.dstack([x, x]), np.column_stack([v, x.T]), np.hsplit(x, 2), np.vsplit(x, [1]), np.dsplit(x[None], 2), np.atleast_3d(v, x), np.atleast_2d(v, v[0])), X, ROW),
    (lambda x, v: (np.block([v, v]), np.block([[[x]], [[x]]]), np.append(x, v), np.delete(x, [0, -1], 1), np.resize(x, (5, 3)), [np.rot90(x, k) for k in range(4)]), X, ROW),
    (lambda x, v: (np.insert(x, 1, v, 0), np.insert(x, 1, v[:3], 1), np.insert(v, [3, 1, 1], 7), np.insert(v, [2], v), np.insert(v, slice(1, 3), v[:2])), X, ROW),
    (lambda x: np.block([[x], x]), X),
    (lambda x: np.concatenate([x, x], dtype=int), X),
    (lambda x, n: (np.roll(x, (n, 1), (0, 1)), np.roll(x, -n), np.roll(x, (1, 2), 1)), X, 5),
    (lambda x: (sliding_window_view(x, (2, 2), (1, 1)), sliding_window_view(x, 3, 0), sliding_window_view(x[0], 0)), X),
    (lambda x: sliding_window_view(x, 5, 0), X),
    (lambda x: (x[True], x[False], x[0, np.True_], x[..., True, [1, 2]], x[0, 0][True]), X),
    (after(through_flat), X, ROW),
    (after(lambda x, m, v: (np.copyto(x, v, where=m), np.putmask(x, ~m, v[:3]), x[0].fill(3), x.sort(0))), X, MASK, ROW),
    (after(lambda w, x: np.copyto(w, x)), WHOLE, X),
    (after(lambda x, m, v: x.__setitem__(m, v)), X, MASK, ROW[:2]),
    (after(lambda c, m, v: c.__setitem__((0, slice(None), m), v)), CUBE, np.array([True, False, True, False]), X[:2, :3]),
    (after(lambda x, i: (x.put(i * 7, 1, mode="clip"), np.put(x, i * 9, [4, 5], "wrap"), np.negative.at(x, i), np.subtract.at(x, i, 1))), X, PLACES),
    (after(lambda w, i: np.add.at(w, i, 0.6)), WHOLE, PLACES),
    (lambda x: (np.compress([0, 1], x, 0), np.extract(MASK, x), np.take(x, []), x[fnp.arange(3) > 0], x.reshape(fnp.prod(x.shape))), X),
    (lambda x, i: np.choose(i, [x, -x]), X, PLACES),
    (lambda x, w: (np.partition(x, 1)[:, 1], np.argpartition(x, 1)[:, 1], np.lexsort(w % 2), np.digitize(x, [-1, 0, 1]), np.digitize(w, [5, 2, 0], True)), X, WHOLE),
    (lambda x, s: (np.searchsorted(x, s, sorter=x.argsort()), np.searchsorted(np.sort(s), s, "right"), np.searchsorted(x[:0], 1), np.isin(s, s[1:], invert=True)), LONG, SPECIAL),
    (lambda x, w: (np.histogram(x, 4, (-1, 1), True), np.histogram(x, [-1, 0, 0.1, 2], weights=x), np.histogram(w, 3), np.histogram(x[:1], 2), np.histogram(x[:0], 2)), LONG, WHOLE),
    (lambda x: np.histogram(x), SPECIAL),
    (lambda i, v: (np.bincount(i + 1, v, 6), np.unravel_index(i + 5, (3, 4)), np.unravel_index(i + 5, (3, 4), "F")), PLACES, ROW),
    (lambda i: np.bincount(i, minlength=4), PLACES),
    (lambda x: (fnp.nonzero(MASK), fnp.unique(WHOLE % 3, True, True, True), fnp.bincount([1, 3, 3]), fnp.argwhere(MASK), fnp.indices((2, 3)), fnp.unique_all(SPECIAL[1:])), X),
]  # fmt: skip


@pytest.mark.parametrize("row", range(len(EDGES)))
def test_options_and_edges(row):
    assert_traces_to_numpys(*EDGES[row])


@pytest.mark.parametrize(
    ("function", "way_out"),
    [
        (lambda x: np.bincount(x.argsort()), "length=n"),
        (lambda x: np.repeat(x, x.argsort()), "searchsorted"),
    ],
)
def test_a_shape_that_depends_on_data_raises_and_names_the_way_out(function, way_out):
    with pytest.raises(fr.errors.TraceError, match=way_out):
        fr.program(function, ROW)


def test_a_given_size_cuts_or_fills_the_result():
    x = np.array([3, 0, 3, 1, 0])
    assert_same(fnp.nonzero(x, size=4, fill_value=-1), (np.array([0, 2, 3, -1]),))
    assert_same(fnp.flatnonzero(x, size=2), np.array([0, 2]))
    assert_same(fnp.bincount(x, length=2), np.array([2, 1]))
    found = fnp.unique(x, return_counts=True, size=4, fill_value=9)
    assert_same(found, (np.array([0, 1, 3, 9]), np.array([2, 1, 2, 0])))
    with pytest.raises(ValueError, match="minlength=3"):
        fr.program(lambda x: np.bincount(x, minlength=3), x)(x)


def test_a_descending_sort_is_stable_with_nan_last():
    x = np.array([1, np.nan, 3, 1, -np.inf])
    assert fnp.argsort(x, descending=True).tolist() == [2, 0, 3, 4, 1]
    assert fnp.sort(np.int8([-128, 127, 0]), descending=True).tolist() == [127, 0, -128]


def test_a_view_of_windows_or_of_a_diagonal_sees_writes_and_takes_none():
    def function(x):
        x = x.copy()
        views = x.diagonal(), sliding_window_view(x, 2, 0)
        x += 1
        return views

    assert_traces_to_numpys(function, SQUARE)
    assert_traces_to_numpys(after(lambda x: x.diagonal().fill(0)), SQUARE)


def test_a_variance_is_accurate_under_a_large_mean(target):
    x = (1e6 + normal(100_000, dtype=float)).astype(np.float32)
    found = fr.jit(lambda x: (x.var(), fr.nn.running(x[:999], "moments")[0][2]), target=target)(x)
    np.testing.assert_allclose(found, [x.astype(float).var(), x[:999].astype(float).var()], 1e-4)


def test_bfloat16_promotes_as_float16_does_and_accumulates_in_float32():
    def function(b, half, small):
        return (
            b * 2.0,
            b + small,
            b + half,
            b.sum(),
            b @ b,
            b.mean(),
            b.cumsum()[-1],
            b + small.astype(int),
        )

    ones = [np.ones(1024, dtype) for dtype in (BFLOAT16, np.float16, np.int8)]
    results = fr.program(function, *ones)(*ones)
    assert [str(x.dtype) for x in results] == [
        *["bfloat16"] * 2,
        "float32",
        *["bfloat16"] * 4,
        "float64",
    ]
    assert [float(x) for x in results[3:7]] == [1024, 1024, 1, 1024]
