"""Every row of cases_science: its value, its derivatives, its batching, its text and its code."""

import numpy as np
import pytest

import ferrule as fr
from cases_science import OWN_ALGORITHMS, cases
from ferrule.testing import check_gradients
from support import assert_compiles_for_cuda, assert_same, leaves, python_vmap, slow, together

NAMES, WIDE = list(cases("f8")), ["float64", "complex128"]


@pytest.mark.parametrize("dtype", ["float32", "complex64", *WIDE])
def test_values_are_numpys_or_scipys(dtype):
    for name, (function, args, reference) in cases(dtype).items():
        tolerance = 1e-11 if dtype in WIDE else 1e-4
        assert_same(fr.program(function, *args)(*args), reference(*args), tolerance, name)


@pytest.mark.parametrize("dtype", [slow("float64"), "complex128"])
@pytest.mark.parametrize(
    "name", [slow(x) if x in ("svd", "eig", "qr", "eigh") else x for x in NAMES]
)
def test_derivatives_match_finite_differences(name, dtype):
    function, args, _ = cases(dtype)[name]
    order = 2 if name in OWN_ALGORITHMS else 1
    check_gradients(function, *args, order=order, modes=("forward", "reverse"))


def test_vmap_is_a_loop():
    for name, (function, args, _) in cases("complex128").items():
        one = fr.program(function, *args)
        for axes in np.eye(len(args), dtype=bool):
            given = [np.stack([x, x[::-1] * 2 if x.dtype.kind != "i" else x // 2]) for x in args]
            lanes = [x if mapped else x[[0, 0]] for x, mapped in zip(given, axes, strict=True)]
            found = fr.vmap(function, [0 if mapped else None for mapped in axes])(
                *(x if mapped else x[0] for x, mapped in zip(given, axes, strict=True))
            )
            assert_same(found, python_vmap(one)(*lanes), label=name)


@pytest.mark.slow
@pytest.mark.parametrize("name", OWN_ALGORITHMS)
def test_the_portable_text_reads_back(name):
    function, args, reference = cases("complex128")[name]
    read = fr.from_stablehlo(text := fr.lower(function, *args))
    assert fr.lower(read, *read.input_specs) == text
    assert_same(leaves(read(*args)), leaves(reference(*args)))


def algorithms(dtype):
    rows = [cases(dtype)[name] for name in OWN_ALGORITHMS]
    return *together([row[:2] for row in rows]), [reference(*args) for _, args, reference in rows]


@pytest.mark.slow
def test_each_algorithm_runs(target):
    """A GPU takes long to compile for. Its complex arrays are the same pairs of real ones."""
    dtype = "complex128" if target == "cpu" else "float32"
    function, arguments, expected = algorithms(dtype)
    found = fr.jit(function, target=target)(arguments)
    for name, *pair in zip(OWN_ALGORITHMS, found, expected, strict=True):
        assert_same(*pair, 1e-11 if dtype in WIDE else 1e-4, name)


@pytest.mark.slow
def test_each_algorithm_compiles_for_cuda():
    assert_compiles_for_cuda(*algorithms("float32")[:2])


@pytest.mark.slow
def test_indices_that_loops_share_with_the_work_round_them_compile_for_cuda(tmp_path):
    function, arguments, _ = cases("complex64")["eig"]
    fr.export(function, *arguments, path=tmp_path, targets=["cuda"], examples=())
    (module,) = tmp_path.rglob("*.vmfb")
    assert b".target sm_80" in module.read_bytes()
