"""Jacobians, remat, and functions with their own derivatives."""

import numpy as np
import pytest

import ferrule as fr
from support import assert_same, assert_target_matches_interpreter, normal, operations

X, A = normal(3, dtype=np.float64), normal(3, 3, dtype=np.float64) + 3 * np.eye(3)


@pytest.mark.parametrize("jacobian", [fr.jacfwd, fr.jacrev])
def test_jacobians_of_nests(jacobian):
    function = lambda p, s: ({"y": A @ p["x"] * s, "total": p["x"].sum()}, "aux")
    expected = {"y": ({"x": 2 * A}, A @ X), "total": ({"x": np.ones(3)}, np.float64(0))}
    found, aux = jacobian(function, (0, 1), has_aux=True)({"x": X}, 2.0)
    assert_same(found, expected)
    assert aux == "aux"


def test_hessian_and_its_conventions_at_kinks():
    assert_same(fr.hessian(lambda x: x @ A @ x)(X), A + A.T)
    masked = lambda x: np.where(x > 1, np.sqrt(x), x * x).sum()
    assert_same(fr.hessian(masked)(np.array([0.0, 4])), np.diag([2, -1 / 32]))
    assert_same(fr.hessian(lambda x: x.max() ** 2)(np.ones(2)), np.full((2, 2), 0.5))


def test_std_has_zero_derivatives_at_zero():
    assert_same(fr.hessian(np.std)(np.ones(2)), np.zeros((2, 2)))


def test_detach():
    assert_same(fr.grad(lambda x: np.sum(x * fr.detach({"x": x})["x"]))(X), X)
    assert fr.detach(X) is X


def test_linear_transpose():
    running = lambda x: fr.scan(lambda c, item: (c / 2 + item, c), 0 * x[0], A @ x[::-1])[1]
    assert_same(fr.linear_transpose(running, fr.Spec((3,), float))(X), (X @ fr.jacfwd(running)(X),))
    for function in (
        np.sin,
        lambda x: x + 1,
        lambda x: x * x,
        lambda x: np.where(x > 0, x, 0),
        np.max,
    ):
        with pytest.raises(fr.FerruleError, match="not linear"):
            fr.linear_transpose(function, X)


def deep(x):
    return np.sin(np.sin(np.sin(x)))


def test_remat_stores_only_its_arguments():
    loss = lambda step: lambda x: fr.scan(lambda c, _: (step(c), None), x, length=7)[0].sum()
    stacks = lambda f: sum(v.shape == (7, 3) for e in fr.program(f, X).equations for v in e.results)
    assert (stacks(fr.grad(loss(deep))), stacks(fr.grad(loss(fr.remat(deep))))) == (3, 1)
    assert_same(fr.grad(loss(fr.remat(deep)))(X), fr.grad(loss(deep))(X))
    text = fr.lower(fr.value_and_grad(lambda x: fr.remat(deep)(x).sum()), X)
    assert text.count("stablehlo.sine") == 5 and "optimization_barrier" in text


@fr.custom_jvp
def opaque_exp(x):
    """No transform can see into it, and its tangent map calls the function itself."""
    return fr.callback(np.exp, x, x, batch="loop"), lambda t: opaque_exp(x) * t


def test_a_tangent_map_may_call_its_own_function():
    derivative = lambda x: np.sin(opaque_exp(x))
    expected = lambda x: np.sin(np.exp(x))
    for _ in range(3):
        derivative, expected = fr.grad(derivative), fr.grad(expected)
        assert_same(fr.vmap(derivative)(X), fr.vmap(expected)(X))


def scaled_exp(scale):
    @fr.custom_jvp
    def function(x):
        return fr.detach(np.exp(2 * x)), lambda t: scale * function(x) * t

    return function


def test_outer_values_become_inputs_and_must_have_no_tangent():
    third = lambda scale: fr.grad(fr.grad(fr.grad(scaled_exp(scale))))(0.0)
    assert_same(fr.vmap(third)(X), X**3)
    with pytest.raises(fr.FerruleError, match=r"(?s)function captures.*as an argument"):
        fr.grad(lambda s: scaled_exp(s)(s))(1.0)


@fr.custom_vjp
def clipped_square(x, limit):
    return x * x, lambda g: (np.clip(2 * x * g, -limit, limit), None)


def test_custom_vjp_refuses_forward_mode_but_not_forward_over_reverse():
    loss = lambda x: clipped_square(x, 3.0).sum()
    x = np.array([1.0, 5])
    assert_same(fr.grad(loss)(x), np.array([2.0, 3]))
    assert_same([fr.hessian(loss)(x), fr.jacrev(fr.grad(loss))(x)], [np.diag([2.0, 0])] * 2)
    assert_same(
        fr.grad(lambda x: fr.vmap(clipped_square, (0, None))(x, x[0] * 3).sum())(x),
        np.array([2.0, 3]),
    )
    for run in (lambda f: f, fr.jit):
        with pytest.raises(fr.FerruleError, match="clipped_square has no forward mode"):
            run(lambda x: fr.jvp(loss, (x,), (x,)))(x)


def test_forward_over_reverse_passes_through_the_result_of_a_custom_vjp():
    sine = fr.custom_vjp(lambda x, scale=1: (np.sin(x), lambda g: (g * np.cos(x), None)))
    found = fr.hessian(lambda x: sine(sine(x, scale=2), 1) ** 2)(0.5)
    assert_same(found, fr.hessian(lambda x: np.sin(np.sin(x)) ** 2)(0.5))


def host_solve(a, b):
    return fr.callback(np.linalg.solve, b, a, b, batch="loop")


@fr.custom_jvp
def solve(a, b):
    x = host_solve(a, b)
    linear = fr.custom_transpose(lambda v: host_solve(a, v), lambda g: host_solve(a.T, g))
    return x, lambda da, db: linear(db - da @ x)


def test_a_tangent_map_can_have_its_own_transpose():
    inverse = np.linalg.inv(A)
    for jacobian in (fr.jacfwd, fr.jacrev):
        assert_same(jacobian(solve, (0, 1))(A, X), (-inverse[:, :, None] * (inverse @ X), inverse))


def test_transposing_a_custom_transpose_swaps_its_functions():
    function = fr.custom_transpose(lambda x: 2 * x, lambda g: 3 * g)
    once = lambda g: fr.linear_transpose(function, X)(g)[0]
    assert_same([function(X), once(X), fr.linear_transpose(once, X)(X)[0]], [2 * X, 3 * X, 2 * X])
    assert "transposed=program 0.2" in str(fr.program(function, X))


@pytest.mark.parametrize(
    ("decorator", "derivative", "message"),
    [
        (fr.custom_jvp, lambda t: t[:2], "f64\\[3\\], not f64\\[2\\]"),
        (fr.custom_jvp, lambda t: t.astype(np.float32), "not f32"),
        (fr.custom_jvp, lambda t: (t, t), "structure"),
        (fr.custom_jvp, lambda t: t * t, "not linear"),
        (fr.custom_jvp, lambda t: t + 1, "not linear"),
        (fr.custom_jvp, np.abs, "not linear"),
        (fr.custom_jvp, lambda t: None, "structure"),
        (fr.custom_vjp, lambda g: None, "structure"),
        (fr.custom_vjp, lambda g: g, "structure"),
        (fr.custom_vjp, lambda g: (g.sum(),), "f64\\[3\\], not f64\\[\\]"),
    ],
)
def test_a_wrong_rule_is_named_when_it_is_needed(decorator, derivative, message):
    @decorator
    def faulty(x):
        return x, derivative

    assert_same(fr.program(faulty, X)(X), X)
    with pytest.raises(fr.FerruleError, match=f"faulty.*{message}"):
        fr.grad(lambda x: faulty(x).sum())(X)


def test_effects_in_a_rule_happen_once_and_keep_the_rule():
    total = fr.Total()

    @fr.custom_jvp
    def function(x):
        total.add(x * x)
        return x, lambda t: 5 * t

    assert total.collect(fr.grad(function), 3.0) == (5, 9)
    assert fr.grad(lambda x: sum(total.collect(function, x)))(3.0) == 11
    assert "custom_jvp" in operations(fr.program(function, 3.0))


@pytest.mark.slow_on("vulkan")
def test_custom_rules_on_every_target(target):
    calls = {
        "recursive": (fr.vmap(fr.grad(fr.grad(opaque_exp))), [X]),
        "custom_vjp": (fr.hessian(lambda x: clipped_square(x, 1.0).sum()), [X]),
        "custom_transpose": (fr.jacrev(solve), [A, X]),
        "remat": (fr.value_and_grad(lambda x: fr.remat(deep)(x).sum()), [X.astype(np.float32)]),
    }
    assert_target_matches_interpreter(calls, target)
