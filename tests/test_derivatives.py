"""The transforms' interfaces and conventions. Each primitive's rules are in test_operations.py."""

import numpy as np
import pytest

import ferrule as fr
from support import assert_same, normal, operations

X = normal(3)


def test_argnums_aux_and_arguments_that_are_not_arrays():
    def function(x, y, power, *, name):
        return np.sum(x**power * y["scale"]), {"name": name, "x": x}

    (value, aux), (dx, dy) = fr.value_and_grad(function, (0, 1), has_aux=True)(
        X, {"scale": 3.0}, 2, name="a"
    )
    assert_same(
        (value, dx, dy, aux["x"]),
        (np.sum(X**2 * 3), 6 * X, {"scale": np.float64(np.sum(X**2))}, X),
        1e-6,
    )
    assert aux["name"] == "a"


def test_derivatives_of_any_order():
    derivative = np.sin
    for expected in (np.cos(1), -np.sin(1), -np.cos(1), np.sin(1)):
        derivative = fr.grad(derivative)
        assert derivative(1.0) == pytest.approx(expected)


def test_nested_derivatives_do_not_confuse_their_variables():
    assert fr.grad(lambda x: x * fr.grad(lambda y: x + y)(1.0))(1.0) == 1
    assert fr.grad(lambda x: x * fr.grad(lambda y: x * y)(1.0))(3.0) == 6


def test_jvp_shares_the_primals_work():
    names = operations(
        fr.program(lambda x, t: fr.jvp(lambda x: np.exp(np.tanh(x)), (x,), (t,)), X, X)
    )
    assert names.count("exp") == names.count("tanh") == 1


def test_linearize_and_vjp_run_the_function_once_and_keep_their_own_residuals():
    calls, x = [], X.copy()
    function = lambda x: calls.append(1) or x * x
    tangent_map, pullback = fr.linearize(function, x)[1], fr.vjp(function, x)[1]
    x[:] = 0
    assert_same(
        [tangent_map(X), tangent_map(2 * X), pullback(X)], [2 * X * X, 4 * X * X, (2 * X * X,)]
    )
    assert len(calls) == 2


def test_second_derivatives_survive_where_the_first_cotangent_is_zero():
    assert fr.grad(fr.grad(lambda x: np.sin(x) ** 2))(0.0) == 2
    assert fr.grad(fr.grad(lambda x: np.logaddexp(x, 0.0)))(0.0) == 0.25


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (lambda x: np.maximum(x, 1.0).sum(), [0.0, 1, 2], [0, 0.5, 1]),
        (lambda x: np.abs(x).sum(), [-1.0, 0, 2], [-1, 0, 1]),
        (lambda x: np.clip(x, 0, 1).sum(), [-1.0, 0, 1, 2], [0, 1, 1, 0]),
        (np.std, [2.0, 2], [0, 0]),
        (lambda x: np.where(x > 0, np.log(x) / x, 0).sum(), [0.0, -1, 1], [0, 0, 1]),
    ],
)
def test_ties_kinks_and_branches_not_taken(function, x, expected):
    x = np.array(x)
    np.testing.assert_array_equal(fr.grad(function)(x), expected)
    np.testing.assert_array_equal(
        fr.vmap(lambda t: fr.jvp(function, (x,), (t,))[1])(np.eye(len(x))), expected
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fr.grad(np.sin)(X), "scalar, not f32\\[3\\]"),
        (lambda: fr.grad(np.sum)(np.arange(3)), "only floats"),
        (lambda: fr.grad(np.sum, 1)(X), "argnums"),
        (lambda: fr.grad(np.sum, has_aux=True)(X), "has_aux"),
        (lambda: fr.jvp(np.sin, (X,), (X[:2],)), "must be f32\\[3\\], not f32\\[2\\]"),
        (lambda: fr.jvp(np.sin, X, X), "tuples"),
        (lambda: fr.vjp(np.sin, X)[1]((X,)), "structure"),
        (lambda: fr.vmap(np.add)(X, X[:2]), "axis 0 of f32\\[3\\], axis 0 of f32\\[2\\]"),
        (lambda: fr.vmap(np.add)(X, 1.0), "None"),
        (lambda: fr.vmap(np.add, (0, 0, 0))(X, X), "in_axes"),
        (lambda: fr.vmap(np.sin, out_axes=None)(X), "differs between lanes"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(fr.FerruleError, match=message):
        call()


def test_vmap_takes_nests_of_axes():
    a, b = normal(2, 5, 3), normal(3, 5)
    function = lambda p, c: {"product": p["a"] @ p["b"], "fixed": c, "spread": c}
    mapped = fr.vmap(
        function, ({"a": 1, "b": -1}, None), {"product": 1, "fixed": None, "spread": -1}
    )
    expected = {
        "product": np.einsum("ilj,jl->il", a, b),
        "fixed": X,
        "spread": np.tile(X[:, None], 5),
    }
    assert_same(mapped({"a": a, "b": b}, X), expected)


def test_vmap_passes_none_in_and_out():
    assert_same(fr.vmap(lambda nothing, x: (nothing, x * 2))(None, X), (None, X * 2))
