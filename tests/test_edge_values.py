"""Functions at the values where their usual formula fails, and on both sides of each threshold."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import ferrule as fr
from ferrule import nn, random
from support import assert_same, normal, together

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

INF, NAN, KEY = np.inf, np.nan, np.array([7, 11], np.uint32)


def floats(*values, dtype=np.float64):
    return np.array(values, dtype)


def interpreted(function, *args):
    return fr.program(function, *args)(*args)


def assert_exactly_numpys(function, *args):
    found, expected = np.asarray(interpreted(function, *args)), np.asarray(function(*args))
    np.testing.assert_array_equal(found, expected, str(args), strict=True)


@pytest.mark.parametrize("options", [{}, {"left": -7, "right": 8}, {"period": 4}])
def test_interp_gives_numpys_value_at_knots_ends_and_infinities(options):
    x = floats(-INF, -1, 0, 0.5, 1, 1.5, 2, 3, 4, INF, NAN)
    knots = [[0, 1, 2], [0, 1, 1], [0, 0, 1], [1, 1, 1], [0, 2, INF], [-INF, 0, 3], [0, 3], [1]]
    values = [[0, 5, 9], [1e20, 1, 1e20], [1, 1e20, 1], [INF, 1, -INF], [1, INF, INF], [1, NAN, 2]]
    for xp in knots:
        function = lambda *args: np.interp(*args, **options)
        program = fr.program(function, x, floats(*xp), floats(*xp))
        for fp in values if np.isfinite(xp).all() or "period" not in options else []:
            args = x, floats(*xp), floats(*fp[: len(xp)])
            np.testing.assert_array_equal(program(*args), function(*args), str(args))


def test_interp_has_the_slope_of_the_last_interval_at_the_last_knot():
    by_x, by_values = fr.grad(np.interp, (0, 2))(2.0, floats(0, 1, 2), floats(0, 1, 4))
    assert (by_x, by_values.tolist()) == (3, [0, 0, 1])


@pytest.mark.parametrize("function", [np.convolve, np.correlate])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_a_tap_that_is_not_finite_meets_only_real_elements(function, mode):
    for m, n in [(3, 2), (2, 5), (4, 4), (70, 65)]:
        program = fr.program(lambda x, y: function(x, y, mode), np.ones(m), np.ones(n))
        for side, place, value in itertools.product((0, 1), (0, -1), (INF, NAN)):
            args = [np.arange(1.0, m + 1), np.arange(-1.0, n - 1)]
            args[side][place] = value
            np.testing.assert_array_equal(program(*args), function(*args, mode))
    assert_exactly_numpys(lambda x: function(x, [INF, 1], mode), floats(1, 2, 3))


def test_the_gradient_of_a_convolution_leaves_the_padding_out_too():
    last = lambda x, taps: np.convolve(x, taps)[-1]
    assert fr.grad(last, 1)(floats(1, 2, 3), floats(INF, 1)).tolist() == [0, 3]


def pulled_back(function, x):
    result, pullback = fr.vjp(function, x)
    return pullback(np.ones_like(result))[0]


def pooling_gradient(pool, x, window=2, padding=((1, 1),)):
    return pulled_back(lambda x: pool(x[None, :, None], window, padding=padding), x)


def test_padding_takes_no_share_of_a_pooling_gradient():
    assert pooling_gradient(nn.max_pool, floats(-INF, 1, 2, 3)).tolist() == [1, 0, 1, 1]
    assert pooling_gradient(nn.max_pool, floats(-INF, -INF, 1), 3).tolist() == [0.5, 0.5, 0]
    assert pooling_gradient(nn.max_pool, floats(-INF, 1), 2, [(3, 0)]).tolist() == [1, 0]
    assert pooling_gradient(nn.avg_pool, floats(-INF, 1, 2, NAN)).tolist() == [1, 0.5, 0.5, 1]
    image = np.full((1, 1, 2, 3), -INF)
    assert_same(
        pulled_back(lambda x: nn.max_pool(x, 3, padding="same"), image), np.full_like(image, 0.5)
    )


METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf
    closest_observation
    interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased"""


@pytest.mark.parametrize("method", METHODS.split())
def test_a_quantile_finds_its_place_in_the_dtype_of_q(method):
    x = np.arange(21.0)
    is_continuous = method in METHODS.split()[-5:]
    for function, whole in [(np.quantile, 1), (np.nanpercentile, 100)]:
        for size, dtype in itertools.product((11, 20), (np.float16, np.float32, np.float64)):
            args = x[:size], (np.arange(21) * whole / 20).astype(dtype)
            call = lambda x, q, function=function: function(x, q, method=method)
            if is_continuous:
                assert_same(interpreted(call, *args), call(*args), 4 * float(np.finfo(dtype).eps))
            else:
                assert_same(interpreted(call, *args), call(*args), 1e-15, str(args))


@pytest.mark.parametrize("function", [np.quantile, np.nanquantile])
def test_an_integer_quantile_is_the_element_itself(function):
    arrays = np.array([3, 2**53 + 1]), np.int8([-100, 100]), floats(1, INF, dtype=np.float32)
    for x, q in itertools.product(arrays, (0, 1, True, np.int32(1), np.array([0, 1]))):
        assert_exactly_numpys(function, x, q)
        assert_exactly_numpys(lambda x, q=q: function(x, q), x)


def test_an_element_that_is_picked_ignores_an_infinite_neighbour():
    x = floats(1, 2, INF)
    assert_exactly_numpys(np.median, x)
    for method in ("lower", "nearest", "inverted_cdf", "averaged_inverted_cdf"):
        assert_exactly_numpys(lambda x, method=method: np.quantile(x, 0.5, method=method), x)


def one_bin(weights):
    return np.histogram(np.zeros_like(weights, float), 1, weights=weights)[0]


def test_weights_add_up_without_the_error_of_their_dtype():
    for dtype in (np.float32, np.complex64):
        assert_same(
            interpreted(one_bin, np.full(10**5, 0.1, dtype)), floats(10**4, dtype=dtype), 1e-7
        )
    assert_exactly_numpys(one_bin, floats(60000, 60000, -60000, dtype=np.float16))
    assert_exactly_numpys(
        lambda w: np.bincount(np.zeros_like(w, int), w), np.full(5000, 0.1, np.float16)
    )


@pytest.mark.parametrize(
    ("subscripts", "operands"),
    [
        ("i,i,i", ([300], [300], [0.01])),
        ("i,i,i->i", ([1e-4], [1e-4], [1e4])),
        ("i,j->j", ([60000, 60000], [0.25])),
    ],
)
def test_no_step_of_a_float16_einsum_leaves_its_range(subscripts, operands):
    halves = [floats(*each, dtype=np.float16) for each in operands]
    expected = np.einsum(subscripts, *(x.astype(float) for x in halves)).astype(np.float16)
    assert_same(interpreted(lambda *xs: np.einsum(subscripts, *xs), *halves), expected)


GREATEST = [
    np.max,
    lambda x: np.maximum.accumulate(x)[-1],
    lambda x: fr.at(x[:1] - 1)[np.zeros(x.size, int)].max(x)[0],
]


@pytest.mark.parametrize("greatest", GREATEST, ids=["reduced", "running", "scattered"])
def test_more_ties_than_float16_can_count_share_a_derivative(greatest):
    x = np.zeros(70_000, np.float16)
    assert_same(fr.grad(lambda x: 1000 * greatest(x))(x), np.full_like(x, 1000 / 70_000))
    assert fr.jvp(greatest, (x[:100],), (x[:100] + 1000,))[1] == 1000


def test_the_gradient_of_a_float16_product_survives_a_partial_product_that_overflows():
    x = floats(512, 512, 2**-6, 2**-6, dtype=np.float16)
    assert_same(fr.grad(np.prod)(x), 64 / x)


@pytest.mark.parametrize(
    ("dtype", "offset"),
    [("f4", 1020), ("f4", 1030), ("f4", -1e6), ("f8", 5e11), ("f8", 6e11), ("f8", -1e15)],
)
def test_categorical_follows_the_softmax_at_any_offset(dtype, offset):
    draw = lambda logits: random.categorical(KEY, logits, shape=2000)
    logits = floats(0, 1, -INF, 1, dtype=dtype)
    assert np.mean(interpreted(draw, logits + offset) == draw(logits)) > 0.998


def test_equal_logits_are_equally_likely_however_large():
    for logit in (-1e9, 3e38):
        places = random.categorical(KEY, np.full(4, logit, np.float32), shape=4000)
        np.testing.assert_allclose(np.bincount(places, minlength=4), 1000, atol=100)


@pytest.mark.parametrize(
    "dtype",
    ["f2", "f4", "f8", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn],
)
def test_uniform_covers_a_range_whose_length_overflows(dtype):
    info = ml_dtypes.finfo(dtype)
    fractions = random.uniform(KEY, 200, dtype).astype(float)
    draw = lambda high: random.uniform(KEY, 200, dtype, -high, high)
    for high in (float(info.max) / 2, float(info.max)):
        for found in (draw(high), interpreted(draw, high)):
            np.testing.assert_allclose(
                found.astype(float) / high, 2 * fractions - 1, atol=float(info.eps)
            )


def test_uniform_refuses_a_bound_that_its_dtype_cannot_hold():
    with pytest.raises(OverflowError, match="finite in float16"):
        random.uniform(KEY, 3, np.float16, 0, 1e5)


def assigned(x, index):
    y = np.zeros_like(x)
    y[index] = x
    return y


def test_each_function_is_numpys_on_both_sides_of_its_threshold():
    places = lambda count: np.arange(count) * 7 % 23
    calls = [
        *((np.convolve, normal(140), normal(n)) for n in (64, 65, 127, 128)),
        *((np.searchsorted, np.sort(places(n)), np.arange(-1, 25)) for n in (32, 33)),
        *((np.isin, np.arange(-1, 25), 2 * places(n)) for n in (32, 33)),
        *((assigned, normal(n), places(n)) for n in (128, 129)),
        *((lambda x, n=n: sliding_window_view(x, n), normal(20)) for n in (16, 17)),
        *((lambda x, n=n: x**n, normal(5)) for n in (8, 9, -8, -9)),
        *((lambda z, n=n: z**n, np.exp(1j * normal(5, dtype=float))) for n in (99, 100)),
        *((f, 2.0**28 + floats(-1, 0, 1)) for f in (np.arcsinh, np.arccosh)),
    ]
    for function, *args in calls:
        assert_same(interpreted(function, *args), function(*args), label=str(args))


@pytest.mark.parametrize("window", [16, 17])
def test_folding_counts_the_windows_on_both_sides_of_its_threshold(window):
    found = nn.fold(nn.windows(np.ones(20), window), 20)
    assert_same(found, np.convolve(np.ones(21 - window), np.ones(window)))


@pytest.mark.slow_on("vulkan")
def test_compiled_code_has_the_same_edge_values(target):
    halves = lambda *values: floats(*values, dtype=np.float16)
    lower = lambda x, q: np.quantile(x, q, method="lower")
    tied = fr.grad(lambda x: 1000 * x.max())
    wide = lambda high: np.isfinite(random.uniform(KEY, 8, np.float16, -high, high)).all()
    drawn = lambda logits: random.categorical(KEY, logits, shape=8)
    cases = [
        (np.interp, (floats(1), floats(0, 1, 1), floats(0, 5, 9)), floats(9)),
        (np.interp, (floats(1), floats(-1, 0, 1), floats(0, 1e20, 1)), floats(1)),
        (np.convolve, (floats(1, 2, 3), floats(INF, 1)), floats(INF, INF, INF, 3)),
        (lambda x: pooling_gradient(nn.max_pool, x), (floats(-INF, 1, 2, 3),), floats(1, 0, 1, 1)),
        (lower, (np.arange(11.0), np.float32(0.7)), np.float64(7)),
        (one_bin, (np.full(10**4, 0.1, np.float32),), floats(1000, dtype=np.float32)),
        (lambda x, y: np.einsum("i,i,i", x, x, y), (halves(300), halves(0.01)), np.float16(900)),
        (lambda x: tied(x)[0], (np.zeros(70_000, np.float16),), np.float16(1000 / 70_000)),
        (wide, (np.float16(40000),), np.True_),
        (drawn, (np.full(4, -1e9, np.float32),), drawn(np.zeros(4, np.float32))),
    ]
    function, arguments = together([case[:2] for case in cases])
    assert_same(fr.jit(function, target=target)(arguments), [case[2] for case in cases])
