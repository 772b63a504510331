"""Complex arrays: as arguments and results, and the accuracy of their functions."""

import functools
import itertools

import numpy as np
import pytest

import ferrule as fr
from ferrule.numpy.ufuncs import ON_COMPLEX
from ferrule.testing import check_gradients
from legalized import Legalized
from support import alone, assert_compiles_for_cuda, assert_same, normal, python_scan, slow

DTYPES = [np.complex64, np.complex128]
ELEMENTARY = [f for f in ON_COMPLEX if f.nin == 1]


def mixed(z, w, i):
    def step(carry, row):
        return carry * row + np.conj(carry), np.abs(carry)

    written = z.copy()
    written[i] += 2j
    written.real[0] = 7
    scan = python_scan if isinstance(z, np.ndarray) else fr.scan
    return {
        "arithmetic": (z * w - 1 / z + z**3 + z**w, z == w, z.real * w),
        "reductions": (z.sum(0), z.prod(1), z.mean(), z.var(), z.max(), np.cumsum(z, 1)),
        "products": (z @ w.T, np.vdot(z, w), np.einsum("ij,ij->j", z, w), np.linalg.norm(z)),
        "moves": (z[i], written, np.where(z.real > 0, z, w), np.concatenate([z, w]).T, np.sort(z)),
        "loop": scan(step, w[0], z),
        "scalar": z[0, 0],
    }


def mixed_arguments(dtype):
    return normal(3, 4, dtype=dtype), normal(3, 4, dtype=dtype, seed=1), np.array([2, 0])


@pytest.mark.slow_on("vulkan")
@pytest.mark.parametrize("dtype", [np.complex64, slow(np.complex128)])
def test_complex_arguments_and_results_give_numpys_values(dtype, target):
    args = mixed_arguments(dtype)
    assert_same(fr.jit(mixed, target=target)(*args), mixed(*args))


@pytest.mark.parametrize("dtype", DTYPES)
def test_complex_code_reads_back_from_its_text(dtype):
    args = mixed_arguments(dtype)
    assert_same(fr.from_stablehlo(fr.lower(mixed, *args))(*args)[0], mixed(*args)["arithmetic"][0])


@pytest.mark.slow
def test_complex_code_compiles_for_cuda():
    z = fr.Spec((3, 4), "complex64")
    assert_compiles_for_cuda(mixed, z, z, fr.Spec((2,), "int64"))


@pytest.mark.slow_on("vulkan")
def test_arithmetic_has_numpys_values_at_infinity_and_nan(target):
    def arithmetic(z, w):
        results = z + w, z - w, z * w, z / w, z * w.real, z / w.real
        return [(each.real, each.imag) for each in results]

    parts = [0.0, -0.0, 1.5, -2, np.inf, -np.inf, np.nan]
    values = np.array([complex(a, b) for a in parts for b in parts], np.complex64)
    z, w = np.meshgrid(values, values)
    with np.errstate(all="ignore"):
        assert_same(fr.jit(arithmetic, target=target)(z, w), arithmetic(z, w))


def everything(z):
    return [f(z) for f in ELEMENTARY]


@functools.cache
def compiled_for(target):
    """Pads each input to one length, so that the tests share a module."""
    compiled = fr.jit(everything, target=target)
    return lambda z: [np.asarray(y)[: z.size] for y in compiled(np.resize(z, 200))]


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_elementary_functions_are_accurate_also_on_their_cuts(dtype, target):
    sizes = np.array([0, 1e-9, 0.3, 0.99, 1.5, 7, 30])
    axis = np.concatenate([sizes, -sizes])
    z = np.stack(np.meshgrid(axis, axis), -1).view(complex).astype(dtype).ravel()
    z = z[z != 0]
    for f, found in zip(ELEMENTARY, compiled_for(target)(z), strict=True):
        exact = f(z.astype(np.clongdouble))
        assert found.dtype == f(z).dtype
        # NumPy's own log1p rounds 1 + z.
        allowed = 16 * np.finfo(dtype).eps * np.abs(exact) + 1e-19 * (f is np.log1p)
        allowed *= np.maximum(np.abs(z), 1) if f is np.exp2 else 1
        assert (np.abs(found.astype(np.clongdouble) - exact) <= allowed).all(), f.__name__


def assert_numpys_infinities_and_nans(run, dtype):
    axis = [0.0, -0.0, 0.5, -0.5, 2, -2, np.inf, -np.inf, np.nan]
    large = [pair for x in (1e4, -1e4) for y in axis[-3:] for pair in ((x, y), (y, x))]
    z = np.array([complex(*pair) for pair in (*itertools.product(axis, axis), *large)], dtype)

    def parts(w):
        """C99 leaves open the sign of a part beside a NaN."""
        x, y = np.real(w), np.imag(w)
        return np.where(np.isnan(y), abs(x), x), np.where(np.isnan(x), abs(y), y)

    with np.errstate(all="ignore"):
        expected = everything(z)
    for f, found, right in zip(ELEMENTARY, run(z), expected, strict=True):
        assert_same(parts(found), parts(right), label=f.__name__)


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_interpreter_has_numpys_infinities_and_nans(dtype):
    assert_numpys_infinities_and_nans(lambda z: fr.program(everything, z)(z), dtype)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_elementary_functions_have_numpys_infinities_and_nans(dtype, target):
    assert_numpys_infinities_and_nans(compiled_for(target), dtype)


def test_frequencies_take_a_dtype_outside_a_trace():
    for name in ("fftfreq", "rfftfreq"):
        found = getattr(fr.numpy.fft, name)(5, 0.5, dtype=np.float32)
        assert_same(found, getattr(np.fft, name)(5, 0.5).astype(np.float32))


def test_grad_is_the_direction_of_steepest_ascent():
    z = normal(3, dtype=np.complex128)
    assert_same(fr.grad(lambda z: np.sum(np.abs(z) ** 2))(z), 2 * z)
    assert_same(fr.grad(lambda z: np.sum(z.imag))(z), np.full(3, 1j))


def test_derivatives_match_finite_differences():
    z, w = (normal(3, 4, dtype=np.complex128, seed=seed) for seed in (0, 1))
    smooth = lambda z, w: (mixed(z, w, np.array([2, 0])), [f(z) for f in ELEMENTARY])
    check_gradients(smooth, z, w, modes=("forward", "reverse"))
    check_gradients(lambda z, w: np.exp(z * w.conj()) @ w.T / abs(z[0, 0]), z, w, order=2)


def test_a_bundle_holds_complex_weights_and_results(tmp_path):
    exporter, w = fr.Exporter(weights={"w": normal(4, dtype=np.complex64)}), normal(4)
    exporter.add(
        "turn", lambda weights, z: weights["w"] * z, fr.Spec((fr.Dim("n"), 4), "complex64")
    )
    exporter.save(tmp_path / "turn.ferrule", targets=alone("cpu"))
    z = normal(5, 4, dtype=np.complex64) * w
    assert_same(fr.load(tmp_path / "turn.ferrule").turn(z), normal(4, dtype=np.complex64) * z)
    assert complex(fr.jit(np.sum)(np.array([1j, 2]))) == 2 + 1j


def test_a_zero_part_has_numpys_sign():
    def waves(z):
        return [np.signbit(f(z).imag) for f in (np.cos, np.cosh, np.sin, np.sinh)]

    z = np.array([complex(*pair) for pair in itertools.product([0.0, -0.0, 1, -1], repeat=2)])
    assert_same(Legalized(waves, z)(z), waves(z))
