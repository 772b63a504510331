"""Smooth functions of a length have the right derivatives where that length is 0."""
# ruff: noqa: E501

import itertools

import numpy as np
import pytest
from numpy.linalg import norm

import ferrule as fr
from ferrule.errors import DerivativeError

W = np.array([2.0, -3, 5])
ZERO, MIXED = np.zeros(3), np.array([0.0, 0.7, 0])


def spread(x):
    return np.mean((x - x.mean()) ** 2)


def as_complex(x):
    return x + 1j * x[::-1]


def twice(function):
    return lambda x: function(x) * function(x)


def carried(x):
    def step(last, row):
        return abs(row), last**2

    last, squares = fr.scan(step, np.zeros_like(x[0]), x)
    return squares.sum() + last**2


def written(x):
    y = np.ones_like(x)
    y[np.array([2, 0])] = abs(x)[:2]
    return y @ y


def huber(x):
    near = np.minimum(abs(x), 1)
    return np.sum(near**2 / 2 + (abs(x) - near))


def squares(x):
    return x @ x


def weighted(x):
    return W @ (x * x)


# fmt: off
#: Each function beside a twin that has no kink.
SMOOTH = {
    "norm": (lambda x: norm(x) ** 2, squares),
    "a float exponent": (lambda x: np.power(np.linalg.vector_norm(x), 2.0), squares),
    "a traced exponent": (lambda x: norm(x) ** (2 + 0 * fr.detach(x[0])), squares),
    "matrix_norm": (lambda x: np.square(np.linalg.matrix_norm(x[None], keepdims=True))[0, 0], squares),
    "two calls": (lambda x: twice(lambda x: abs(as_complex(x)))(x).sum(), lambda x: 2 * x @ x),
    "a spectrum": (lambda x: np.sum(abs(np.fft.fft(x + 1)) ** 2), lambda x: 3 * squares(x + 1)),
    "hypot": (lambda x: np.sum(np.hypot(x, x[0]) ** 2), lambda x: x @ x + 3 * x[0] ** 2),
    "std": (lambda x: np.std(x + 1) ** 2, spread),
    "nanstd": (lambda x: np.nanstd(np.append(x, np.nan)) ** 2, spread),
    "a root by hand": (lambda x: np.sqrt(np.sum(x**2)) ** 2, squares),
    "matmul": (lambda x: abs(x) @ abs(x), squares),
    "einsum": (lambda x: np.einsum("i,i,i", abs(x), W, abs(x)), weighted),
    "a diagonal matrix": (lambda x: abs(x) @ np.diag(W) @ abs(x), weighted),
    "a trace": (lambda x: np.trace(abs(x)[:, None] @ abs(x)[None]), squares),
    "factors": (lambda x: np.sum(0.5 * abs(x) * W * (4 * abs(x) / 2)), weighted),
    "a smooth factor": (lambda x: (norm(x) / (2 + x[0])) ** 2, lambda x: x @ x / (2 + x[0]) ** 2),
    "a sum of one length": (lambda x: np.sum(norm(x) * W) ** 2, lambda x: 16 * x @ x),
    "a complex factor": (lambda x: ((1j * norm(x)) ** 2).real, lambda x: -x @ x),
    "views": (lambda x: abs(x).reshape(3, 1).T[0, ::-1][2] * abs(x)[0], lambda x: x[0] ** 2),
    "a stack": (lambda x: np.sum(np.stack([norm(x), abs(x[0])]) ** 2), lambda x: x @ x + x[0] ** 2),
    "writes": (written, lambda x: squares(x[:2])),
    "a sort": (lambda x: np.sum(np.sort(abs(x)) ** 2), squares),
    "an indexed sum": (lambda x: np.sum(fr.at(x * 0)[np.array([2, 0, 1])].add(abs(x)) ** 2), squares),
    "a running sum": (lambda x: np.cumsum(norm(x) * W)[1] ** 2, squares),
    "a product": (lambda x: np.prod(np.append(W, norm(x))) ** 2, lambda x: 900 * x @ x),
    "a cast": (lambda x: norm(x).astype(complex).real ** 2, squares),
    "a norm of sizes": (lambda x: norm(abs(as_complex(x))) ** 2, lambda x: 2 * x @ x),
    "a norm of norms": (lambda x: norm(norm(np.outer(x, W), axis=1)) ** 2, lambda x: 38 * x @ x),
    "abs of abs": (lambda x: np.sum(abs(abs(x)) ** 2), squares),
    "a bell": (lambda x: np.exp(-norm(x) ** 2), lambda x: np.exp(-x @ x)),
    "cos": (lambda x: np.cos(abs(x)) @ W, lambda x: np.cos(x) @ W),
    "huber": (huber, lambda x: x @ x / 2),
    "softplus": (lambda x: np.sum(np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))), lambda x: np.logaddexp(x, 0).sum()),
    "in a scan": (lambda x: fr.scan(lambda s, row: (s + abs(row) ** 2, ()), 0.0, x)[0], squares),
    "into a scan": (lambda x: fr.scan(lambda s, n: (s + n * n, ()), 0.0, abs(x))[0], squares),
    "out of a scan": (lambda x: np.sum(fr.scan(lambda s, row: (s, abs(row)), 0.0, x)[1] ** 2), squares),
    "in a carry": (carried, squares),
    "in a while loop": (lambda x: fr.while_loop(lambda s: s[0] < 2, lambda s: (s[0] + 1, s[1] * norm(x)), (0, 1.0))[1], squares),
    "out of a branch": (lambda x: fr.cond(x[0] < 1, norm, np.sum, x) ** 2, squares),
    "into a branch": (lambda x: fr.cond(x[0] < 1, np.square, np.sin, norm(x)), squares),
    "vmap, remat and jit": (lambda x: fr.remat(np.square)(fr.vmap(fr.remat(fr.jit(abs)))(x)).sum(), squares),
}
QUARTIC = {
    "a fourth power": (lambda x: norm(x) ** 4, lambda x: squares(x) ** 2),
    "cos": (lambda x: np.cos(norm(x)), lambda x: 1 - x @ x / 2 + squares(x) ** 2 / 24),
    "an odd function": (lambda x: norm(x) * np.sin(norm(x)), lambda x: x @ x - squares(x) ** 2 / 6),
    "two lengths": (lambda x: abs(x[0]) ** 2 * abs(x[1]) * abs(x[1]), lambda x: (x[0] * x[1]) ** 2),
}
# fmt: on


def forward(function):
    return lambda t: fr.jvp(function, (t,), (1.0,))[1]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("name", SMOOTH)
def test_a_smooth_function_of_a_length_has_its_hessian_at_zero(name):
    found, expected = (fr.program(fr.hessian(function), ZERO) for function in SMOOTH[name])
    for x in (ZERO, MIXED, W / 7):
        assert_close(found(x), expected(x))


@pytest.mark.parametrize("name", ["two calls", "std", "in a carry"])
def test_every_order_of_modes_agrees(name):
    function, twin = SMOOTH[name]
    for outer, inner in itertools.product([fr.jacfwd, fr.jacrev], repeat=2):
        assert_close(outer(inner(function))(ZERO), fr.hessian(twin)(ZERO))


@pytest.mark.parametrize("name", QUARTIC)
def test_the_fourth_derivative_is_right_too(name):
    found, expected = (
        forward(fr.grad(forward(fr.grad(lambda t, function=function: function(t * W)))))(0.0)
        for function in QUARTIC[name]
    )
    assert expected != 0
    assert_close(found, expected)


def test_a_kernel_of_distances_has_its_curvature_on_the_diagonal():
    def matern(x, y):
        distance = np.sqrt(3) * norm(x - y)
        return (1 + distance) * np.exp(-distance)

    assert_close(fr.jacfwd(fr.grad(matern), 1)(W, W), 3 * np.eye(3))


@pytest.mark.parametrize(
    "function", [norm, np.std, lambda x: abs(x) @ W, lambda x: np.sum(abs(x) ** 1.5 + abs(x) ** 3)]
)
def test_a_kink_keeps_its_convention_beside_a_square(function):
    assert_close(fr.hessian(lambda x: function(x) + norm(x) ** 2)(ZERO), 2 * np.eye(3))


def test_the_square_of_an_l1_norm_keeps_the_convention():
    assert_close(fr.hessian(lambda x: norm(x, 1) ** 2)(MIXED), np.diag([0, 2, 0]))


def test_a_product_of_different_lengths_raises_only_where_both_are_zero():
    hessian = fr.hessian(lambda x: abs(x[0]) * abs(-x[1]))
    assert_close(hessian(MIXED), np.zeros((3, 3)))
    with pytest.raises(DerivativeError, match=r"two different lengths(.|\n)*abs\(-x\[1\]\)"):
        hessian(ZERO)


def test_a_root_may_rest_on_the_curvature_at_zero():
    def least(pull):
        return fr.root(fr.grad(lambda x: norm(x) ** 2 - pull * x.sum()), lambda: ZERO).sum()

    assert_close(fr.grad(least)(0.0), 1.5)


def test_any_number_of_lengths_may_be_squared():
    def curvature(x):
        return fr.jvp(fr.grad(lambda x: abs(x) @ abs(x)), (x,), (x + 1,))[1]

    program = fr.program(curvature, fr.Spec((fr.Dim("n"),), "float32"))
    assert_close(program(np.zeros(5, np.float32)), np.full(5, 2))
