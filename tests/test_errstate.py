"""`np.errstate(...="raise")` raises where NumPy would, at the user's line."""

import warnings

import numpy as np
import pytest

import ferrule as fr
from support import alone, assert_same, normal
from test_operations import CASES, SMOOTH

RAISE = {"divide": "raise", "over": "raise", "invalid": "raise"}
EDGES = [0.0, -0.0, 1.0, -1.0, 2.5, -2.5, 3e38, -3e38, np.inf, -np.inf, np.nan]
UNARY = "sqrt log log2 log10 log1p exp expm1 sin arcsin arccosh arctanh reciprocal square cosh abs"
BINARY = "add subtract multiply divide power hypot fmod remainder maximum arctan2"


def outcome(function, *args):
    try:
        with np.errstate(**RAISE), warnings.catch_warnings(action="ignore"):
            function(*args)
    except FloatingPointError as error:
        return str(error).split(" encountered")[0]
    return None


def traced(function, *args):
    with np.errstate(all="raise"):
        return fr.program(function, *args)


@pytest.mark.parametrize("name", f"{UNARY} {BINARY}".split())
def test_a_ufunc_raises_what_numpy_raises(name):
    ufunc = getattr(np, name)
    program = traced(lambda *x: ufunc(*x), *[normal(1)] * ufunc.nin)
    for values in np.stack(np.meshgrid(*[EDGES] * ufunc.nin), -1).reshape(-1, ufunc.nin, 1):
        values = values.astype(np.float32)
        if name == "power" and np.isinf(values[1]):
            continue  # whether NumPy raises for these depends on the CPU's loop
        assert outcome(program, *values) == outcome(ufunc, *values), values


@pytest.mark.parametrize(
    ("function", "values"),
    [
        (lambda x: x.sum(), [np.inf, -np.inf]),
        (lambda x: x.sum(), [np.nan, 1]),
        (lambda x: x.prod(), [1e30, 1e30]),
        (lambda x: x @ x[::-1], [np.inf, 0]),
        (lambda x: np.add.reduce(x), [3e38, 3e38]),
        (lambda x: x.astype(np.float16), [1e9, 0]),
        (lambda x: x.astype(np.int32), [np.nan, 0]),
        (lambda x: 1 // x.astype(int), [1, 0]),
        (lambda x: np.log(x), [np.nan, -1]),
        (lambda x: np.log(x, out=np.zeros_like(x), where=x > 0), [1, -1]),
        (lambda x: np.where(x > 0, np.log(x), 0), [1, -1]),
        (lambda x: np.where(x > 0, x, np.nan).max(), [1, -1]),
        (lambda x: (np.sqrt(x), x)[1], [1, -1]),
        (lambda x: x[:, None] / x, [0, 1]),
        (lambda x: np.linalg.slogdet(np.outer(x, x)), [1, 0]),
        (lambda x: np.sinc(x) + np.logaddexp(x * 1e30, 0), [0, 1]),
        (lambda x: x + x[:0].mean(), [0, 1]),
    ],
)
def test_a_program_raises_what_numpy_raises(function, values):
    x = np.array(values, np.float32)
    assert outcome(traced(function, x), x) == outcome(function, x)


@pytest.mark.parametrize("name", CASES)
def test_no_decomposition_raises(name):
    function, args = CASES[name]
    if outcome(function, *args) is None:
        with np.errstate(**RAISE):
            fr.program(function, *args)(*args)
            if name in SMOOTH:
                result, pullback = fr.vjp(function, *args)
                pullback(result)


def model(x, w):
    h = np.tanh(x @ w)
    h = np.sqrt(h + x[0, 0])
    return (h / h.sum()).max()


def test_jit_has_the_setting_in_its_key():
    compiled, w, x = fr.jit(model), normal(3, 3), np.full((2, 3), -2, np.float32)
    for _ in range(2):
        assert np.isnan(compiled(x, w))
        with np.errstate(all="raise"):
            assert_same(compiled(-x, w), model(-x, w))
            with pytest.raises(FloatingPointError, match=r"invalid value .* sqrt") as caught:
                compiled(x, w)
        assert isinstance(caught.value, fr.FerruleError)
        assert caught.value.location.code == "h = np.sqrt(h + x[0, 0])"
    with np.errstate(all="warn"):
        assert "ferrule.checks" not in fr.lower(model, x, w)


def loss(x):
    with np.errstate(invalid="raise"):
        y = x * 2
        z = np.float32(-2) ** y
        return np.sin(z).sum()


@pytest.mark.parametrize(
    "derivative",
    [
        fr.grad,
        fr.jacfwd,
        fr.hessian,
        lambda f: fr.jit(fr.grad(f)),
        lambda f: fr.grad(fr.remat(f)),
        lambda f: fr.vmap(fr.grad(f)),
        lambda f: fr.grad(lambda x: fr.vmap(f)(x).sum()),
        lambda f: fr.grad(lambda x: fr.scan(lambda c, r: (c + f(r), None), x[0], x)[0]),
        lambda f: fr.grad(lambda x: fr.while_loop(lambda c: c < 1.5, lambda c: c + 2 + f(c), x[0])),
    ],
)
def test_a_derivative_names_the_line_that_it_is_of(derivative):
    with pytest.raises(FloatingPointError, match=r"invalid value .* derivative") as caught:
        derivative(loss)(np.ones(2, np.float32))
    assert caught.value.location.code == "z = np.float32(-2) ** y"


def test_an_infinite_derivative_raises_only_if_it_is_used():
    x = np.array([0.0, 4.0])
    with np.errstate(all="raise"):
        assert_same(fr.grad(lambda x: np.sqrt(x)[1])(x), np.array([0, 0.25]))
        with pytest.raises(FloatingPointError, match="infinity"):
            fr.grad(lambda x: np.sqrt(x).sum())(x)


@fr.script
def guarded_logs(x):
    total = x[0] * 0
    for value in x:
        if value > 0:
            total += np.log(value)
    return total


def test_what_does_not_run_does_not_raise():
    def function(x):
        branch = lambda v: fr.cond(v > 0, np.log, lambda v: v, v)
        shrink = lambda v: fr.while_loop(lambda c: c > 1, lambda c: np.sqrt(c - 1), v)
        each = lambda x: fr.vmap(branch)(x).sum() + fr.vmap(shrink)(x).sum() + guarded_logs(x)
        with np.errstate(all="ignore"):
            quiet = np.log(x)
        return fr.value_and_grad(each)(x), quiet, fr.nn.softmax(x, where=x > 9)

    x = np.array([-1, 0, 0.5, 7], np.float32)
    expected = fr.program(function, x)(x)
    with np.errstate(all="raise"):
        assert_same(fr.jit(function)(x), expected)
        with pytest.raises(FloatingPointError, match="divide by zero"):
            fr.program(lambda x: guarded_logs(x) + fr.script(lambda v: 1 / v)(x[1]), x)(x)


def test_a_bundle_honours_what_was_traced(tmp_path):
    with np.errstate(all="raise"):
        spec = fr.Spec([fr.Dim("n")], "float32")
        fr.export(lambda x: np.log(x), spec, path=tmp_path, targets=alone("cpu"))
    with pytest.raises(FloatingPointError, match="divide by zero encountered in log"):
        fr.load(tmp_path).main([1, 0])


def test_linear_functions_and_custom_rules_stay_linear():
    sine = fr.custom_jvp(lambda x: (np.sin(x), lambda t: t * np.cos(x)))
    clipped = fr.custom_vjp(lambda x: (x + 0, lambda g: (np.clip(g * 2, -1, 1),)))
    sums = fr.custom_transpose(lambda x: np.cumsum(x), lambda g: np.cumsum(g[::-1])[::-1])
    root = lambda a: fr.root(lambda x: x * x - a, lambda: np.sqrt(fr.detach(a)))
    transposed = lambda x: fr.linear_transpose(lambda v: v * x, x)(x)[0]

    def function(x):
        inner = lambda x: (sine(x) + clipped(x) + sums(x) + root(x) + transposed(x)).sum()
        return fr.grad(inner)(x), fr.hessian(lambda x: (sine(x) + root(x)).sum())(x)

    x = np.array([1.0, 2.0])
    expected = function(x)
    with np.errstate(all="raise"):
        assert_same([function(x), fr.jit(function)(x)], [expected] * 2)
