"""Matrices too large for one kernel, whose factorizations the host steps through."""

import numpy as np
import pytest
from numpy import linalg

import ferrule as fr
from ferrule.numpy.linalg import lu
from ferrule_lowering.schedule import choice
from legalized import Legalized
from support import assert_same, normal, operations, tree_map


def adjoint(x):
    return x.mT.conj()


def assert_product(factors, others, relative_to=None):
    """The two products agree on random vectors, as closely as a stable algorithm makes them."""
    size = len(factors[0])
    found = expected = probes = normal(size, 8, dtype=float)
    for factor in factors[::-1]:
        found = factor @ found
    for factor in others[::-1]:
        expected = factor @ expected
    allowed = 4 * size**0.5 * np.finfo(np.float32).eps
    scale = linalg.norm(expected if relative_to is None else relative_to @ probes)
    assert linalg.norm(found - expected) <= allowed * scale


def assert_orthonormal(*bases):
    for basis in bases:
        assert_product([adjoint(basis), basis], [])


def general(size):
    return normal(size, size)


def well_conditioned(size):
    """With its rows out of order, so that it needs pivoting."""
    return np.roll(general(size) / np.float32(4 * size**0.5) + np.eye(size, dtype="f4"), 1, 0)


def check_cholesky(run, size):
    definite = (a := well_conditioned(size)) @ a.T
    lower = run(linalg.cholesky, definite)
    assert_product([lower, lower.T], [definite])
    assert not np.triu(lower, 1).any()


def check_lu(run, size):
    def function(a, b):
        return lu(a)[::2], linalg.solve(a, b), linalg.inv(a), linalg.det(a), linalg.slogdet(a)

    a, b = well_conditioned(size), general(size)
    (packed, order), solution, inverse, determinant, (sign, logarithm) = run(function, a, b)
    assert_product([np.tril(packed, -1) + np.eye(size), np.triu(packed)], [a[order]])
    assert_product([a, solution], [b])
    assert_product([a, inverse], [])
    expected = linalg.det(a.astype(float))
    assert [determinant, sign * np.exp(logarithm)] == pytest.approx([expected] * 2, rel=1e-4)


def check_qr(run, size):
    q, r = run(linalg.qr, a := general(size))
    assert_product([q, r], [a])
    assert_orthonormal(q)
    assert not np.tril(r, -1).any()


def check_eigh(run, size):
    values, vectors = run(linalg.eigh, a := general(size) + general(size).T)
    assert_product([vectors * values, vectors.T], [a])
    assert_orthonormal(vectors)
    assert (np.diff(values) >= 0).all()


def of_low_rank(size):
    """Two factors. The sweeps go by the rank, and at a full rank of 2,000 they take too long."""
    rank = size if size < 1000 else 40
    return normal(size, rank), normal(rank, size, seed=1)


def check_svd(run, size):
    a = np.matmul(*of_low_rank(size))
    u, values, v = run(lambda a: linalg.svd(a, full_matrices=False), a)
    assert_product([u * values, v], [a])
    assert_orthonormal(u, v)
    assert (np.diff(values) <= 0).all() and values[-1] >= 0


def check_least_squares(run, size):
    a, b = well_conditioned(size), normal(size)
    inverse, solution = run(lambda a, b: (linalg.pinv(a), linalg.lstsq(a, b)[0]), a, b)
    assert_product([a, inverse], [])
    assert_same(solution, linalg.solve(a, b), 1e-4)


def check_eig(run, size):
    left, right = of_low_rank(size)
    values, vectors = run(linalg.eig, a := left @ right)
    # The backward error goes by the matrix, whose norm can be far above its eigenvalues.
    assert_product([a, vectors], [vectors * values], relative_to=a)
    assert_same(linalg.norm(vectors, axis=0), np.ones(size, np.float32))
    expected = linalg.eigvals(right.astype(float) @ left)
    assert np.abs(values[:, None] - expected).min(0).max() < 1e-4 * np.abs(expected).max()


def compiled(function, *args):
    return tree_map(np.asarray, fr.jit(function)(*args))


def interpreted(function, *args):
    legal = Legalized(function, *args)
    assert "host_scan" in operations(legal.program) and legal.text
    return legal(*args)


CHECKS = check_cholesky, check_lu, check_qr, check_eigh, check_svd, check_eig


@pytest.mark.slow
@pytest.mark.parametrize(
    ("check", "run"),
    [
        (check_cholesky, compiled),
        (check_lu, interpreted),
        (check_qr, interpreted),
        (check_eigh, compiled),
        (check_svd, compiled),
        (check_least_squares, compiled),
        (check_eig, compiled),
    ],
)
def test_a_factorization_of_513_rows_has_a_small_residual(check, run):
    check(run, 513)


@pytest.mark.slow
@pytest.mark.parametrize("check", CHECKS)
def test_a_factorization_of_2000_rows_has_a_small_residual(check):
    check(compiled, 2000)


def everything(a):
    """Results that no choice of signs or of order changes."""
    definite, b = a @ adjoint(a), a[..., ::-1]
    return [
        linalg.cholesky(definite),
        linalg.solve(a, b),
        linalg.det(a),
        np.abs(linalg.qr(a).R),
        np.abs(linalg.eigh(definite).eigenvectors),
        linalg.pinv(a),
        np.sort(np.abs(linalg.eigvals(a))),
    ]


@pytest.mark.slow
def test_the_host_steps_through_a_complex_batch(monkeypatch):
    monkeypatch.setattr(choice, "_LARGEST_MATRIX", 0)
    monkeypatch.setattr(choice, "_MOST_STEP_WORK", 0)
    a = normal(2, 3, 3, dtype=complex)
    assert_same(interpreted(everything, a), everything(a), 1e-9)


@pytest.mark.slow
def test_the_host_steps_through_gradients(monkeypatch):
    monkeypatch.setattr(choice, "_LARGEST_MATRIX", 0)
    monkeypatch.setattr(choice, "_MOST_STEP_WORK", 0)
    total = lambda a: sum(x.sum() for x in everything(a))
    a, direction = normal(2, 2, 3, 3, dtype=float)
    slope = (total(a + 1e-6 * direction) - total(a - 1e-6 * direction)) / 2e-6
    assert np.vdot(interpreted(fr.grad(total), a), direction) == pytest.approx(slope, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("gpu", ["vulkan", "cuda"])
def test_large_factorizations_are_lowered_for_a_gpu(gpu):
    text = fr.lower(everything, fr.Spec((2, 513, 513), "float32"), target=gpu)
    assert "scf.while" in text and "stablehlo.cholesky" not in text
