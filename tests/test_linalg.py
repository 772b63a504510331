"""Linear algebra at its edges: hard matrices, failures, and derivatives that must stay finite."""

import numpy as np
import pytest
from numpy import linalg

import accuracy
import ferrule as fr
from ferrule.numpy.linalg import lu, solve_triangular
from ferrule.testing import check_gradients
from ferrule_lowering.decompose.linear_algebra import rotations
from legalized import Legalized
from support import assert_same, normal, slow

SINGULAR = np.array([[1.0, 3], [2, 6]])


def legalized(function):
    return lambda *args: Legalized(function, *args)(*args)


@pytest.mark.parametrize(
    ("shape", "prepare"),
    [slow((70, 70), fr.jit), slow((100, 37), fr.jit), ((3, 0), legalized), ((1, 1), legalized)],
)
def test_errors_are_within_ten_times_lapacks(shape, prepare):
    """More than a block of columns, fewer, none and one. benchmarks/accuracy.py has the rest."""
    ratios = accuracy.factorization_ratios(shape, np.float32, prepare(accuracy.ours))
    assert all(ratio <= 10 for ratio in ratios.values()), ratios


@pytest.mark.parametrize("prepare", [legalized, slow(fr.jit)])
def test_the_errors_of_fourier_transforms_are_within_ten_times_numpys(prepare):
    lengths = 1, 2, 77, 128, 1009
    ratios = accuracy.fourier_ratios(lengths, np.complex64, prepare(accuracy.transforms))
    assert all(ratio <= 10 for ratio in ratios.values()), ratios


FAILURES = {
    "cholesky: the matrix is not positive definite": (linalg.cholesky, -np.eye(2)),
    "solve: the matrix is singular": (lambda a: linalg.solve(a, a), SINGULAR),
    "inv: the matrix is singular": (linalg.inv, SINGULAR),
    "solve_triangular: the matrix is singular": (lambda a: solve_triangular(a, a), np.eye(2)[::-1]),
    "svdvals: the iteration did not converge": (linalg.svdvals, SINGULAR * np.nan),
    "eigvals: the iteration did not converge": (linalg.eigvals, SINGULAR * np.inf),
}


@pytest.mark.slow
def test_a_failure_raises_numpys_error_and_the_function_stays_usable():
    def function(matrices):
        return [f(a) for (f, _), a in zip(FAILURES.values(), matrices, strict=True)]

    good = [np.eye(2)] * len(FAILURES)
    for run in (fr.jit(function), fr.program(function, good)):
        for place, (message, (_, bad)) in enumerate(FAILURES.items()):
            with pytest.raises(linalg.LinAlgError, match=message):
                run([*good[:place], bad, *good[place + 1 :]])
        assert_same(run(good)[:4], good[:4])


def test_an_iteration_that_runs_out_of_sweeps_raises(monkeypatch):
    monkeypatch.setattr(rotations, "MOST_SWEEPS", 0)
    with pytest.raises(linalg.LinAlgError, match="did not converge"):
        legalized(linalg.eigvalsh)(normal(3, 3))


@pytest.mark.parametrize(
    ("function", "shape", "message"),
    [
        (lu, (3,), r"lu: needs at least 2 axes, and the shape is \(3,\)"),
        (linalg.cholesky, (2, 3), r"cholesky: needs square matrices, and the shape is \(2, 3\)"),
        (linalg.eig, (2, 3), r"eig: needs square"),
        (lambda a: linalg.solve(a, a[:2]), (3, 3), r"\(3, 3\) does not fit .* \(2, 3\)"),
    ],
)
def test_a_wrong_shape_is_named(function, shape, message):
    with pytest.raises(linalg.LinAlgError, match=message) as caught:
        fr.program(function, normal(*shape))
    assert isinstance(caught.value, fr.FerruleError) and "test_linalg.py" in str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize("rank", range(4))
def test_the_determinant_has_two_derivatives_at_any_rank(rank):
    a = np.rint(3 * normal(3, rank, dtype="f8")) @ np.rint(3 * normal(rank, 3, dtype="f8", seed=1))
    check_gradients(linalg.det, a, order=2, modes=("forward", "reverse"))


@pytest.mark.parametrize("factorize", [linalg.eigh, linalg.eig, lambda a: linalg.svd(a)[1::-1]])
def test_a_distinct_vector_beside_repeated_values_has_a_derivative(factorize):
    def function(a):
        values, vectors = factorize(a + a.T)
        vector = vectors[:, np.argmax(values.real)]
        return values.real.max(), np.outer(vector, vector.conj()).real

    check_gradients(function, np.diag([1.0, 3, 1]), modes=("forward", "reverse"))


@pytest.mark.slow
def test_a_bundle_factors_any_number_of_matrices_of_any_size(tmp_path):
    def function(a):
        return linalg.solve(a, a.mT), linalg.eigvalsh(a), np.fft.rfft(a, 6)

    size = fr.Dim("size", max=64)
    spec = fr.Spec((fr.Dim("count"), size, size), "float64")
    fr.export(function, spec, path=tmp_path / "any", targets=[fr.Target("cpu").arch], examples=())
    for shape in (1, 1, 1), (3, 7, 7):
        a = normal(*shape, dtype="f8")
        assert_same(fr.load(tmp_path / "any").main(a), function(a))


def test_a_symbolic_length_of_a_fourier_transform_is_refused():
    with pytest.raises(fr.FerruleError, match="the length n is symbolic"):
        fr.program(np.fft.fft, fr.Spec((fr.Dim("n"),), "float32"))


def hard_matrices(count, size):
    """Clusters of equal values, permutations, Jordan blocks and small integers, at any scale."""
    rng = np.random.default_rng(size)
    u, v = linalg.qr(rng.standard_normal((2, count, size, size))).Q
    values = rng.choice([0, 1, 1, 1 + 1e-15, 1 - 1e-7, -1, 1e-9], (count, 1, size))
    orders = rng.permuted(np.broadcast_to(np.arange(size), (count, size)), axis=1)
    jordan = np.eye(size, k=1) + values * np.eye(size)
    kinds = [u * values @ v, u * values @ u.mT, np.eye(size)[orders], u @ jordan @ u.mT]
    kinds.append(rng.integers(-1, 2, u.shape) * rng.integers(0, 2, u.shape))
    return np.concatenate(kinds) * rng.choice([1, 1, 3e-20, 7e18], (5 * count, 1, 1))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.slow
def test_the_iterations_converge_on_hard_matrices(dtype):
    a = hard_matrices(1000, 7).astype(dtype)
    spectra = lambda a: (linalg.svdvals(a), linalg.eigvalsh(a + a.mT), linalg.eigvals(a).sum(-1))
    found, expected = fr.jit(spectra)(a), spectra(a.astype(float))
    allowed = 100 * np.finfo(dtype).eps * expected[0][:, 0]
    for ours, theirs in zip(found, expected, strict=True):
        assert (np.abs(ours - theirs).reshape(len(a), -1).max(1) <= allowed).all()
