"""Arrays of other libraries, as arguments and as operands, and tests of a traced value's type."""

import numbers

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr

import ferrule as fr
import ferrule.numpy as fnp
from ferrule.errors import UnsupportedError

X = np.array([[1.0, 2.0], [3.0, 5.0]])
GAPPY = xr.DataArray([1.0, np.nan])


class Metres(np.ndarray):
    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return getattr(ufunc, method)(*map(np.asarray, inputs), **options).view(Metres)


class Named(np.ndarray):
    def __array_finalize__(self, other):
        self.name = getattr(other, "name", "")


class OnlyConverts:
    def __array__(self, dtype=None, copy=None):
        return X


class OnlyDLPack:
    __dlpack__, __dlpack_device__ = X.__dlpack__, X.__dlpack_device__


class Angles(OnlyConverts):
    def __sub__(self, other):
        return (X - other) % 360


class TakesEveryCall:
    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return f"{ufunc.__name__}.{method}"

    def __array_function__(self, function, types, args, kwargs):
        return function.__name__


class Reflects:
    __rmul__ = __rmatmul__ = __radd__ = __rdivmod__ = __gt__ = lambda self, other: "reflected"


class OptsOut(Reflects):
    __array_ufunc__ = None


class Outranks(Reflects):
    __array_priority__ = 10


OWN_MEANING = [
    pd.DataFrame(X),
    pd.Series(X[0]),
    pd.Index(X[0]),
    xr.DataArray(X),
    xr.Variable(("a", "b"), X),
    np.ma.masked_greater(X, 2),
    X.view(np.matrix),
    X.view(Metres),
    scipy.sparse.csr_array(X),
    np.poly1d(X[0]),
    Angles(),
]
ENTRANCES = [
    fr.jit(np.sum),
    fr.grad(np.sum),
    fr.vmap(np.sum),
    fr.jacfwd(np.sum),
    fr.program(np.sum, X),
    lambda x: fr.program(np.sum, X)([x, x]),
    lambda x: fr.jvp(np.sum, (X,), (x,)),
    lambda x: fr.vjp(np.sin, X)[1](x),
    lambda x: fr.scan(lambda c, row: (c, row), 0.0, x),
    lambda x: fr.fori_loop(0, 1, lambda i, c: c, x),
    lambda x: fr.cond(True, np.sum, np.sum, x),
    lambda x: fr.device_put(x, "cpu"),
    lambda x: fr.lower(np.sum, x),
    lambda x: fr.program(lambda: x),
    lambda x: fr.nn.relu(x),
]


def interpreted(function, *args):
    return fr.program(function, *args)(*args)


def seen_while_tracing(function, *args):
    seen = []
    fr.eval_shape(lambda *traced: seen.append(function(*traced)), *args)
    return seen[0]


@pytest.mark.parametrize("value", OWN_MEANING, ids=lambda value: type(value).__name__)
def test_an_array_with_a_meaning_of_its_own_is_refused_everywhere(value, tmp_path):
    as_stored = [
        lambda x: fr.Exporter(weights={"w": x}).add("f", lambda weights: weights["w"]),
        lambda x: fr.Exporter(state=x).add("f", lambda state: (state, None)),
        lambda x: fr.export(np.sum, x, path=tmp_path),
    ]
    for entrance in ENTRANCES + as_stored:
        with pytest.raises(UnsupportedError, match=rf"(?s){type(value).__name__}.*np\.asarray"):
            entrance(value)


def test_an_argument_that_is_held_fixed_keeps_its_meaning_or_is_refused():
    weighted = lambda x, by: np.sum(by.mean() * x)
    for held in (fr.grad(weighted), fr.vmap(weighted, (0, None)), fr.remat(weighted)):
        with pytest.raises(UnsupportedError, match="Series"):
            held(X, pd.Series([1.0, np.nan]))
        assert np.array_equal(held(X, scipy.sparse.csr_array(X)), held(X, X))


def test_plain_arrays_of_any_type_are_taken(tmp_path):
    mapped = np.memmap(tmp_path / "x", float, "w+", shape=X.shape)
    mapped[:] = X
    for value in (mapped, X.view(Named), OnlyConverts(), OnlyDLPack(), fr.device_put(X, "cpu")):
        assert np.array_equal(interpreted(np.negative, value), -X)
        assert np.array_equal(interpreted(lambda x, y=value: x * y, X), X * X)
        assert np.array_equal(interpreted(lambda x, y=value: x * y, 2.0), 2 * X)


@pytest.mark.parametrize(
    "product",
    [
        lambda v: v * GAPPY,
        lambda v: GAPPY * v,
        lambda v: v[0] * GAPPY,
        lambda v: np.multiply(v, GAPPY),
        lambda v: fnp.multiply(v, GAPPY),
        lambda v: v.copy().__imul__(GAPPY),
        lambda v: v[0] * fnp.sum(GAPPY),
    ],
)
def test_xarray_gets_its_turn_and_skips_nan(product):
    total = lambda v: product(v).sum().data
    assert interpreted(total, np.ones(2)) == 1


def test_pandas_gives_its_own_value_or_an_error():
    series = pd.Series([1.0, np.nan])
    assert interpreted(lambda v: v * fnp.sum(series), 3.0) == 3
    assert interpreted(lambda i: fnp.asarray(series)[i], 0) == 1
    for product in (lambda v: v * series, lambda v: series * v, lambda v: np.add(v, series)):
        for v in (np.ones(2), 1.0):
            with pytest.raises(fr.FerruleError):
                interpreted(lambda v, product=product: product(v).sum(), v)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: (x * TakesEveryCall(), TakesEveryCall() - x, x @ TakesEveryCall()),
        lambda x: (divmod(x, TakesEveryCall()), x < TakesEveryCall()),
        lambda x: x.copy().__iadd__(TakesEveryCall()),
        lambda x: (np.add.outer(x, TakesEveryCall()), np.sin(x, out=TakesEveryCall())),
        lambda x: (np.concatenate([x, TakesEveryCall()]), np.dot(x, TakesEveryCall())),
        lambda x: (fnp.stack([x, TakesEveryCall()]), fnp.add(x, TakesEveryCall())),
        lambda x: (fnp.add.outer(x, TakesEveryCall()), fnp.sum(TakesEveryCall())),
        lambda x: (x * OptsOut(), x @ OptsOut(), x < OptsOut(), divmod(x, OptsOut())),
        lambda x: (x * Outranks(), x[0, 0] + Outranks(), x < Outranks()),
    ],
)  # fmt: skip
def test_a_foreign_type_gets_the_turn_that_an_ndarray_gives_it(call):
    assert seen_while_tracing(call, X) == call(X)


def test_a_python_number_leaves_unknown_types_and_lists_their_turn():
    assert seen_while_tracing(lambda n: n * Reflects(), 2) == "reflected"
    with pytest.raises(fr.errors.TraceError):
        fr.program(lambda n: n * [1, 2], 2)


def test_an_array_outside_jit_gives_foreign_types_their_turn():
    v, series = fr.device_put(np.ones(2), "cpu"), pd.Series([1.0, np.nan])
    for other in (GAPPY, series, np.ma.masked_invalid(GAPPY.data)):
        assert (v * other).sum() == (other * v).sum() == 1
    assert (v * OptsOut(), v @ Outranks()) == ("reflected", "reflected")
    assert v * TakesEveryCall() == "multiply.__call__"


TYPES = (
    *(np.ndarray, np.generic, np.floating, np.float32, np.integer, np.bool_),
    *(bool, int, float, complex, numbers.Number, numbers.Real, numbers.Integral),
)


@pytest.mark.parametrize(
    "value", [X, np.float32(1), np.float64(1), np.int8(1), np.True_, 1, 1.0, 1j]
)
def test_a_traced_value_answers_tests_of_its_type_as_what_it_stands_for(value):
    def answers(x):
        values = x, x * x, x == x, np.sum(x), np.stack([x, x]), np.stack([x, x])[0, ...]
        return [[np.isscalar(y), *(isinstance(y, kind) for kind in TYPES)] for y in values]

    assert seen_while_tracing(answers, value) == answers(value)


def test_an_argument_without_axes_is_an_ndarray_only_if_the_callers_was():
    function = lambda x: 2 * x if isinstance(x, np.ndarray) else x
    compiled = fr.jit(function)
    for x in (np.array(1.0), np.float64(1)) * 2:
        assert compiled(x) == fr.grad(function)(x) == function(x)


def test_an_argument_keeps_its_memory_order():
    def function(x):
        y = 2 * x
        y.reshape(-1)[0] = 0
        return y

    compiled = fr.jit(function)
    for x in (X, X.T) * 2:
        assert np.array_equal(compiled(x), function(x))
    assert np.array_equal(interpreted(lambda x: compiled(x.T), X), function(X.T))


def test_a_gradient_reaches_the_arrays_that_isinstance_picks():
    penalty = lambda p: sum((v**2).sum() for v in p.values() if isinstance(v, np.ndarray))
    found = fr.grad(penalty)({"w": np.ones(2), "rate": 1.0})
    assert (found["w"].tolist(), found["rate"]) == ([2, 2], 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda x, n: x.sum(axis=n),
        lambda x, n: x[0, 0].sum(axis=n),
        lambda x, n: np.split(x, n),
        lambda x, n: np.delete(x, n),
        lambda x, n: np.zeros(n, like=x),
        lambda x, n: np.linalg.matrix_power(x, n),
        lambda x, n: fnp.fft.fftfreq(n),
        lambda x, n: fr.nn.max_pool(x[None, ..., None], n),
        lambda x, n: fr.scan(lambda c, _: (c, c), x, length=n),
        lambda x, n: fr.Spec((n,), float),
    ],
)
def test_a_traced_integer_is_still_no_size_or_axis(call):
    for n in (1, np.int64(1)):
        with pytest.raises(fr.FerruleError):
            fr.program(call, X, n)


def test_a_dim_meets_a_traced_integer_as_a_number():
    def arithmetic(x, n):
        size = x.shape[0]
        return size * n, n + size, size // n, size < n, size == n, np.minimum(size, n), x[n]

    traced = fr.program(arithmetic, fr.Spec((fr.Dim("n"),), float), 2)
    assert traced(np.ones(5), 2) == arithmetic(np.ones(5), 2)


def test_plain_arange_of_a_symbolic_size_names_the_way_out():
    with pytest.raises(fr.errors.ShapeError, match=r"ferrule\.numpy"):
        fr.program(lambda x: np.arange(1, x.shape[0], 2), fr.Spec((fr.Dim("n"),), float))


def test_windows_take_a_list_of_traced_values():
    windows = lambda x: fnp.lib.stride_tricks.sliding_window_view([x, 2 * x, 3 * x], 2)
    assert interpreted(windows, 1.0).tolist() == [[1, 2], [2, 3]]
