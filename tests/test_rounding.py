"""The estimate of rounding errors: it covers other right answers, and little more."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ml_dtypes import bfloat16, int4

import ferrule as fr
from ferrule.bundle.tolerances import compare, pack, unpack
from ferrule.rounding import Reference, narrowest_float
from fuzz.case import Case
from fuzz.oracle import KNOWN, Oracle
from support import normal

X, W = normal(256, 128), normal(128, 128) / 11
DEFINITE = W[:12] @ W[:12].T + np.eye(12, dtype="f4")


def estimate(function, *args):
    reference = Reference(fr.program(function, *args), args)
    return reference.results[-1], reference.bounds()[-1]


def in_float64(function, *args):
    wide = [x.astype(np.result_type(x, float)) for x in args]
    return fr.program(function, *wide)(*wide)


def newton(a):
    return fr.while_loop(lambda x: np.abs(x * x - a).max() > 3e-7, lambda x: (x + a / x) / 2, a)


def recurrent(x, w):
    return fr.scan(lambda h, row: (np.tanh(h @ w / 2 + row), None), x[0], x)[0]


def through_a_while_loop(x):
    def loss(x):
        return fr.while_loop(lambda s: s[0] < 3, lambda s: (s[0] + 1, np.sin(s[1])), (0, x))[
            1
        ].sum()

    return fr.grad(loss)(x)


CASES = {
    "cancellation": (lambda x: np.exp(x) - 1 - x, X / 8),
    "a product": (np.matmul, X, W),
    "a long sum": (lambda x: np.sum(x * x), normal(10**6)),
    "a sum that cancels": (np.sum, np.sort(X.ravel())),
    "a running sum": (np.cumsum, X.ravel()),
    "a scattered sum": (lambda x: fr.at(x[:3] * 0)[np.arange(256) % 3].add(x), X),
    "a running product": (lambda x: np.cumprod(1 + x / 9, axis=0), X),
    "a scan": (recurrent, X[:30], W),
    "a loop that errors keep from converging": (newton, np.float32([0.6, 0.9, 1.3])),
    "a replayed loop": (through_a_while_loop, X[0]),
    "an added mask": (lambda x: fr.nn.softmax(x + np.float32([0, -1e9] * 64)), X),
    "cholesky": (np.linalg.cholesky, DEFINITE),
    "solve": (np.linalg.solve, DEFINITE, W[:12]),
    "eigenvalues": (np.linalg.eigvalsh, DEFINITE),
    "fft": (np.fft.rfft, X),
}


@pytest.mark.parametrize("name", CASES)
def test_the_exact_result_passes_and_one_percent_fails(name):
    expected, bound = estimate(*CASES[name])
    assert compare(in_float64(*CASES[name]), expected, bound).agrees
    assert not compare(expected * 1.01, expected, bound).agrees


def test_a_large_entry_of_a_matrix_hides_no_error_in_the_rest():
    a = np.float32([[1e9, 1, 0], [1, 2, 1], [0, 1, 3]])
    for function in (np.linalg.cholesky, np.linalg.inv):
        expected, bound = estimate(function, a)
        assert np.all(bound[1:, 1] < 1e-3 * np.abs(expected[1:, 1]))


@pytest.mark.parametrize(
    "decide", [lambda y: y > 0.1, lambda y: np.floor(y * 100).astype(int), lambda y: y.argmax(1)]
)
def test_an_integer_is_exact_unless_rounding_decides_it(decide):
    x = X.copy()
    x[0] = np.linalg.solve(W.T.astype(float), np.full(128, 0.1))
    expected, bound = estimate(lambda x, w: decide(x @ w), x, W)
    assert compare(decide(x.astype(float) @ W), expected, bound).agrees
    assert bound[0].any() and np.mean(bound[1:] > 0) < 0.02


def test_exact_arithmetic_decides_nothing():
    def counts(x):
        whole = np.floor(x * 3)
        return (whole @ whole.T / 2 + whole.sum(1) * 3).astype(int)

    assert not estimate(counts, np.arange(24, dtype="f4").reshape(4, 6))[1].any()
    assert not compare(np.int64([2**60 + 1]), np.int64([2**60]), 0).agrees


def test_nan_and_infinity_must_match_and_denormals_may_flush():
    expected, bound = estimate(lambda x: np.log(x * 0.3), np.float32([-1, 0, np.inf, 2, 1e-40]))
    assert compare(np.append(expected[:4], -np.inf), expected, bound).agrees
    for place, wrong in enumerate([0, -1e38, np.nan, np.inf]):
        assert not compare(fr.at(expected)[place].set(wrong), expected, bound).agrees


@pytest.mark.parametrize(
    "widen",
    [
        lambda w: w.T.astype("f4"),
        lambda w: (w * 4).astype(int4).astype("f4") / 4,
        lambda w: (w.astype("f2") * np.float16(0.3)).astype("f4"),
    ],
    ids=["bfloat16", "int4", "scaled in float16"],
)
def test_narrow_weights_keep_the_tolerance_of_float32(widen):
    expected, bound = estimate(lambda x, w: np.tanh(x @ widen(w)), X, (4 * W).astype(bfloat16))
    assert np.median(bound) < 1e-4 and not compare(expected * 1.001, expected, bound).agrees


def test_the_precision_is_that_of_the_arithmetic():
    w = W.astype(bfloat16)
    assert narrowest_float(fr.program(lambda x, w: x @ w.T[::-1], X, w)) == "float32"
    assert narrowest_float(fr.program(lambda x, w: x @ (w * w), X, w)) == "bfloat16"


@pytest.mark.parametrize("dtype", [bfloat16, np.float16])
def test_narrow_arithmetic_may_round_the_other_way_in_each_layer(dtype):
    def layers(x, w, wide):
        for _ in range(3):
            x = x + np.tanh((x.astype(wide) @ w.astype(wide)).astype(dtype))
        return x

    x, w = X.astype(dtype), W.astype(dtype)
    expected, bound = estimate(lambda x, w: layers(x, w, dtype), x, w)
    assert compare(layers(x, w, float), expected, bound).agrees
    assert not compare(expected.astype("f4") * 1.05, expected, bound).agrees


def test_a_callback_runs_again_only_on_other_operands():
    calls = []

    def noted(label, x):
        return fr.callback(lambda x: (calls.append(label), x)[1], x, x)

    def function(x):
        fr.callback(lambda x: calls.append("effect"), (), np.sin(x))
        fr.check(np.all(np.sin(x) == np.sin(x[::-1])[::-1]), "holds only without errors")
        return noted("after", np.sin(noted("before", x)))

    assert estimate(function, X[0])[1].all()
    assert [calls.count(label) for label in ("effect", "before", "after")] == [1, 1, 9]


def test_every_run_and_thread_gives_the_same_bounds():
    reference = Reference(fr.program(recurrent, X[:9], W), [X[:9], W])
    with ThreadPoolExecutor(3) as pool:
        found = {bounds[0].tobytes() for bounds in pool.map(lambda _: reference.bounds(), range(3))}
    assert found == {estimate(recurrent, X[:9], W)[1].tobytes()}


@pytest.mark.parametrize(
    "bound", [np.float32([0, 3e-7, 1, 1e30, np.inf]), np.array([0, 1e-300, 5, np.inf]), np.zeros(9)]
)
def test_a_stored_bound_is_at_most_twice_as_wide(bound):
    stored = unpack(pack(bound))
    assert np.all((bound <= stored) & (stored <= 2 * bound))


@pytest.mark.parametrize(
    ("value", "expression"),
    [
        ("np.array([3, np.nan, 1, 2], ml_dtypes.bfloat16)", "np.sort(a0)"),
        ("np.array([7, 7, 6, 5], ml_dtypes.int4)", "np.mean(a0, keepdims=True)"),
        ("np.array([1, 7], ml_dtypes.int4)", "np.max(a0, keepdims=True)"),
        ("np.array([3, -1, 0.5], ml_dtypes.float8_e5m2)", "np.sinc(a0)"),
        ("np.array([2**60, 5], np.uint64)", "(y := a0.copy(), np.add.at(y, [0], 1))[0]"),
    ],
)
def test_the_fuzzer_excuses_the_listed_difference_and_no_other(value, expression):
    oracle = Oracle(Case(0, {"a0": value}, f"return [{expression}]"))
    assert oracle.against_numpy() == KNOWN
    oracle = Oracle(oracle.case)
    oracle.expected[0][0][0] = 4
    oracle.program = fr.program(lambda a0: [oracle.expected[0][0]], *oracle.case.specs)
    assert oracle.against_numpy().startswith("wrong")
