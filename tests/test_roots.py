"""Implicit derivatives, against closed forms and finite differences."""

import numpy as np
import pytest

import ferrule as fr
from ferrule.testing import check_gradients
from support import assert_same, normal


def cube_root(a, linear_solve=None):
    def newton():
        return fr.fori_loop(0, 30, lambda _, x: x - (x**3 - a) / (3 * x**2), np.ones_like(a))

    return fr.root(lambda x: x**3 - a, newton, linear_solve)


def by_division(matvec, b):
    return b / matvec(np.ones_like(b))


def by_iteration(matvec, b):
    """It has no derivative of its own to offer."""
    return fr.fori_loop(0, 80, lambda _, v: fr.detach(v + b - matvec(v)), b)


@pytest.mark.parametrize("linear_solve", [None, by_division])
def test_derivatives_of_any_order(linear_solve):
    function, factor = lambda a: cube_root(a, linear_solve), 1
    for order, transform in enumerate([fr.grad, fr.jacfwd, fr.grad]):
        function, factor = transform(function), factor * (1 / 3 - order)
        np.testing.assert_allclose(function(8.0), factor * 8 ** (-2 / 3 - order))


@pytest.mark.parametrize("linear_solve", [None, by_iteration])
def test_a_fixed_point_with_a_matrix_that_is_not_symmetric(linear_solve):
    def fixed_point(w, b):
        step = lambda x: np.tanh(w @ x + b)
        solve = lambda: fr.fori_loop(0, 80, lambda _, x: step(x), b)
        return fr.root(lambda x: x - step(x), solve, linear_solve)

    w, b = normal(3, 3, dtype="f8") / 4, normal(3, dtype="f8")
    check_gradients(fixed_point, w, b, order=2, modes=("forward", "reverse"))


def test_the_unknowns_may_be_a_nest_and_complex():
    def solution(c):
        residual = lambda x: {"z": x["z"].conj() * x["r"] - c, "r": x["r"] ** 2 - abs(c)}
        return fr.root(residual, lambda: {"z": c.conj() / abs(c) ** 0.5, "r": abs(c) ** 0.5})

    check_gradients(solution, np.array(1 + 2j), modes=("forward", "reverse"))


@pytest.mark.slow_on("vulkan")
def test_it_maps_and_compiles(target):
    a = np.array([1.0, 8, 20])
    assert_same(fr.jit(fr.vmap(fr.grad(cube_root)), target=target)(a), a ** (-2 / 3) / 3)


def test_a_residual_of_another_shape_is_refused():
    with pytest.raises(fr.ShapeError, match=r"residual is f64\[\], and x is f64\[2\]"):
        fr.root(np.sum, lambda: np.ones(2))
