"""At repeated or zero eigenvalues and singular values, a derivative is right or raises."""
# ruff: noqa: E501

import math

import numpy as np
import pytest
from numpy import linalg

import ferrule as fr
from ferrule.errors import DerivativeError
from support import normal, slow

N = np.array([[1.0, 0, 2], [0, 1, 0], [1, 3, 1]])
TURN, TALL = (linalg.qr(normal(rows, 3, dtype="f8"))[0] for rows in (3, 4))
PAIR = np.diag([1.0, 1, 3])
ROUNDED_PAIR = TURN @ PAIR @ TURN.T
RANK_TWO = (TALL * [2, 1, 0]) @ TURN
JORDAN = np.eye(3) + np.eye(3, k=1)


def forward(function):
    return lambda t: fr.jvp(function, (t,), (1.0,))[1]


def derivative(function, modes):
    for mode in modes:
        function = mode(function)
    return function(0.0)


def along_a_line(function, a):
    """A scalar function of a scalar, in no special direction."""
    direction = normal(*a.shape, dtype=a.dtype, seed=1)
    weights = normal(*np.shape(function(a)), dtype="f8", seed=2)
    return lambda t: np.sum(weights * function(a + t * direction)).real


def by_differences(function, order, step=2e-3):
    places = step * np.arange(-4, 5)
    fitted = np.polynomial.polynomial.polyfit(places, list(map(function, places)), 6)
    return fitted[order] * math.factorial(order)


def of_eigenvalues(function):
    def of_matrix(a):
        values, vectors = linalg.eigh(a)
        return (vectors * function(values)) @ vectors.conj().T

    return of_matrix


def exponential(a):
    values, vectors = linalg.eig(a)
    return (vectors * np.exp(values)) @ linalg.inv(vectors)


def top_projector(a):
    vector = linalg.eigh(a)[1][:, -1]
    return np.outer(vector, vector.conj())


def polar(a):
    u, _, vh = linalg.svd(a, full_matrices=False)
    return u @ vh


def energy(a):
    return np.sum((linalg.svdvals(a) - 1) ** 2)


@pytest.mark.parametrize("modes", [[forward] * 3, [fr.grad, forward, fr.grad]])
def test_the_determinant_has_its_third_derivative_at_a_matrix_of_ones(modes):
    assert np.isclose(derivative(lambda t: linalg.det(1 + t * N), modes), -6)


@pytest.mark.parametrize("modes", [[fr.grad] * 3, slow([forward, fr.grad, forward, forward])])
def test_the_determinant_has_every_derivative_at_every_rank(modes):
    direction = np.rint(3 * normal(4, 4, dtype="f8")) + 1j * np.eye(4)
    batch = np.stack([np.zeros((4, 4)), np.ones((4, 4)), np.diag([1.0, 1, 0, 0]), np.eye(4)])

    def function(t):
        return linalg.det(batch + t * direction).real @ [1.0, 2, 3, 4]

    assert np.isclose(derivative(function, modes), by_differences(function, len(modes), 0.5))


# fmt: off
RIGHT = {
    "a symmetric function": (lambda a: np.log(linalg.eigvalsh(a)).sum(), np.eye(3), 1),
    "one that is not plainly so": (lambda a: np.exp(linalg.eigvalsh(a)[::-1]).sum(), np.eye(3), 1),
    "one whose derivative is 0": (lambda a: energy(a) + linalg.svdvals(a)[0] * 0, TALL, 1),
    "one of complex eigenvalues": (lambda a: np.sum(linalg.eigvals(a) ** 2), ROUNDED_PAIR, 1),
    "the nuclear norm": (lambda a: linalg.norm(a, "nuc"), TALL, 1),
    "a distinct vector": (top_projector, ROUNDED_PAIR.astype(complex), 1),
    "the spectral norm at lower rank": (lambda a: linalg.norm(a, 2), RANK_TWO, 2),
    "a null vector": (lambda a: linalg.svd(a, False)[2][-1] ** 2, RANK_TWO[:3], 1),
    "a function of a close pair": (of_eigenvalues(np.sqrt), np.diag([1, 1 + 1e-6, 3]), 1),
    "slogdet": (lambda a: linalg.slogdet(a)[1], np.eye(3), 3),
    "pinv": (linalg.pinv, TALL, 3),
    "lstsq": (lambda a: linalg.lstsq(a, np.arange(4.0))[0], TALL, 2),
}
REFUSED = {
    "sorted eigenvalues": (linalg.eigvalsh, np.eye(3), 1),
    "a logarithm, whose factors are 0": (of_eigenvalues(np.log), np.eye(3), 1),
    "a complex square root": (of_eigenvalues(np.sqrt), PAIR.astype(complex), 1),
    "a vector of a pair within rounding": (top_projector, -ROUNDED_PAIR, 1),
    "a defective matrix": (exponential, JORDAN, 1),
    "the polar factor": (polar, TALL, 1),
    "the polar factor at lower rank": (polar, RANK_TWO, 1),
    "the condition number": (linalg.cond, np.eye(3), 1),
    "a Hessian whose gradient is 0": (energy, np.eye(3), 2),
    "a Hessian at a zero singular value": (lambda a: np.sum(linalg.svdvals(a) ** 2), np.eye(4, 3) * [2, 1, 0], 2),
    "qr": (lambda a: linalg.qr(a)[0], RANK_TWO, 1),
    "a truncated pinv": (lambda a: linalg.pinv(a, 0.5), PAIR, 1),
    "a truncated lstsq": (lambda a: linalg.lstsq(a, N[0], 0.5)[0], PAIR, 1),
}
# fmt: on


@pytest.mark.parametrize("name", RIGHT)
def test_a_derivative_that_needs_no_choice_of_vectors_is_right(name):
    function, a, order = RIGHT[name]
    line = along_a_line(function, a)
    for mode in (forward, fr.grad):
        found = derivative(line, [mode] * order)
        assert np.isclose(found, by_differences(line, order), rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("name", REFUSED)
def test_any_other_raises_with_the_users_line(name):
    function, a, order = REFUSED[name]
    for mode in (forward, fr.grad):
        with pytest.raises(DerivativeError, match=r"test_degenerate_matrices\.py"):
            derivative(along_a_line(function, a), [mode] * order)


def test_a_tangent_that_keeps_the_values_equal_is_right():
    found = fr.jvp(of_eigenvalues(np.sqrt), (4 * np.eye(3),), (np.eye(3),))[1]
    assert np.allclose(found, np.eye(3) / 4)


def test_a_truncated_lstsq_has_its_derivative_in_the_right_side():
    found = fr.jacrev(lambda a, b: linalg.lstsq(a, b, 0.5)[0], 1)(PAIR, N[0])
    assert np.allclose(found, np.diag([0, 0, 1 / 3]))


def test_the_close_values_of_a_large_float32_matrix_do_not_raise():
    values = np.sort(np.append(np.linspace(0.1, 1, 63), 1 - 3e-6))
    turn = linalg.qr(normal(64, 64, dtype="f8"))[0]
    gradient = fr.grad(lambda a: np.sum(of_eigenvalues(np.square)(a) * turn.astype(a.dtype)))
    a = (turn * values) @ turn.T
    assert np.allclose(gradient(a.astype("f4")), gradient(a), atol=5e-3)


NESTINGS = {
    "scan": lambda f: lambda a: fr.scan(lambda total, x: (total + f(x), ()), 0.0, a[None])[0],
    "while": lambda f: lambda a: fr.while_loop(lambda s: s <= 0, lambda s: s + f(a), 0.0),
    "cond in vmap": lambda f: (
        lambda a: fr.vmap(lambda x: fr.cond(x[0, 0] > 0, fr.remat(f), np.sum, x))(a[None])[0]
    ),
}


@pytest.mark.parametrize("nesting", NESTINGS)
def test_the_check_sees_into_loops_and_branches(nesting):
    gradient = fr.program(fr.grad(NESTINGS[nesting](lambda a: linalg.eigvalsh(a)[-1])), PAIR)
    assert np.allclose(gradient(PAIR), np.diag([0, 0, 1]))
    with pytest.raises(DerivativeError):
        gradient(np.eye(3))


def test_a_gradient_of_a_symmetric_function_has_no_check():
    assert "DerivativeError" not in fr.lower(fr.grad(energy), TALL)


def test_compiled_derivatives_are_right_or_raise():
    @fr.jit
    def derivatives(a, x):
        hessian = fr.hessian(lambda x: np.sum(abs(np.fft.fft(x)) ** 2))(x)
        return fr.grad(lambda a: linalg.eigvalsh(a)[-1])(a), hessian

    gradient, hessian = derivatives(ROUNDED_PAIR, np.ones(2))
    exact = 2 * np.tril(np.outer(TURN[:, 2], TURN[:, 2])) - np.diag(TURN[:, 2] ** 2)
    assert np.allclose(gradient, exact)
    assert np.allclose(hessian, 4 * np.eye(2))
    with pytest.raises(DerivativeError, match=r"repeated eigenvalue(.|\n)*eigvalsh\(a\)\[-1\]"):
        np.asarray(derivatives(-ROUNDED_PAIR, np.ones(2))[0])
