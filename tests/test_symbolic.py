"""Symbolic sizes: their algebra, every operation on them, and every target."""

import numpy as np
import pytest

import cases_symbolic
import ferrule as fr
from cases_symbolic import CASES as SYMBOLIC
from ferrule import dims, shapes
from ferrule.ir.verifier import verify
from support import assert_same, normal, seeded, slow
from test_foreign import C
from test_operations import CASES, SMOOTH, numpy_result, pulled_back

N, M = fr.Dim("n", 2, 40), fr.Dim("m")


def test_dimensions_have_a_normal_form():
    assert (N + M) * (N - M) == N**2 - M**2
    assert fr.Dim("n", 2, 40) == (N * M + N) // (M + 1)
    assert ((6 * N + 3) // 3, (6 * N + 4) % 3, N // 64, N - N) == (2 * N + 1, 1, 0, 0)
    assert np.int64(2) * N == 2 * N and np.minimum(N, 50) == N and np.prod((N, 2)) == 2 * N


def test_a_comparison_that_the_bounds_decide_is_decided():
    assert N > 1 and N <= 40 and not M + N < 3 and N != 1 and M != M + 1
    assert M // 2 < M <= M * N and np.minimum(M, 5) <= M and M % 3 <= M <= M * M
    assert 2 * (M // 2) + M % 2 == M


@pytest.mark.parametrize("compare", [lambda: N < 7, lambda: N == 7, lambda: (N,) != (7,)])
def test_any_other_comparison_raises_with_the_bounds(compare):
    with pytest.raises(fr.ShapeError, match="n with 7: n - 7 lies between -5 and 33"):
        compare()


@pytest.mark.parametrize(
    "function", [np.squeeze, len, list, lambda x: np.array_equal(x, x[:1]), lambda x: x[1:].max()]
)
def test_what_depends_on_an_unknown_size_raises(function):
    with pytest.raises(fr.ShapeError, match=r"test_symbolic\.py"):
        fr.program(function, fr.Spec((M,), "float32"))


def test_a_dimension_prints_evaluates_and_gives_its_bounds():
    size = 3 - 2 * N * ((M + 1) // 2)
    assert repr(size) == "-2*((m + 1)//2)*n + 3"
    assert (size.evaluate(n=3, m=4), size.names) == (-9, ("m", "n"))
    assert ((2 * N + 1).min, (2 * N + 1).max, M.max) == (5, 81, None)
    with pytest.raises(fr.ShapeError, match="without a size for m"):
        size.evaluate(n=3)
    with pytest.raises(fr.ShapeError, match="outside its bounds"):
        size.evaluate(n=41, m=1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: fr.Dim("n", 5, 4),
        lambda: fr.Dim("n", -1),
        lambda: fr.Dim("a b"),
        lambda: N + fr.Dim("n"),
    ],
)
def test_invalid_or_conflicting_dimensions_raise(make):
    with pytest.raises(fr.ShapeError):
        make()


def test_random_expressions_evaluate_and_read_back_rightly_and_within_their_bounds():
    rng = seeded("dims")
    steps = [
        np.add,
        np.subtract,
        np.multiply,
        np.floor_divide,
        np.remainder,
        np.minimum,
        np.maximum,
    ]
    for _ in range(600):
        n, m, k = int(rng.integers(2, 41)), int(rng.integers(1, 9)), int(rng.integers(1, 5))
        symbolic, concrete = N, n
        for step in rng.choice(steps, 5):
            other, value = [(N, n), (M, m), (k, k), (M + k, m + k)][rng.integers(4)]
            symbolic, concrete = step(symbolic, other), step(concrete, value)
            symbolic = symbolic if isinstance(symbolic, fr.Dim) else int(symbolic)
        read = shapes.parse_spec(f"f32[{symbolic} + m*n*m*n*m*n*m]", {"n": N}).shape[0]
        assert dims.substitute(symbolic, {"n": n, "m": m}) == concrete
        assert dims.substitute(read, {"n": n, "m": m}) == concrete + n**3 * m**4
        assert dims.bounds(symbolic)[0] <= concrete <= dims.bounds(symbolic)[1]


#: These rows have a constant, or two arguments, that fit only at the table's own sizes.
TIED_TO_THEIR_SIZES = {
    *("reshape", "broadcast", "split", "repeat", "gather_apart", "plain_mask", "assign_slice"),
    *("assign_strided", "assign_columns", "grids", "more_products", "convolve", "pad", "block"),
    *("masked_writes", "grouped_conv", "fold", "random", "updates_of_a_generated_array"),
    *("depthwise_conv", "rms_norm_and_rope"),
}


@pytest.mark.parametrize("name", [name for name in CASES if name not in TIED_TO_THEIR_SIZES])
def test_a_row_of_the_table_traces_with_a_dim_for_each_size(name):
    function, args = CASES[name]
    size = lambda n: fr.Dim(f"n{n}", n) if n > 1 else n
    specs = [fr.Spec(map(size, x.shape), x.dtype) for x in args]
    verify(program := fr.program(function, *specs))
    assert_same(program(*args), numpy_result(name))
    if name in SMOOTH:
        gradient = pulled_back(function)
        assert_same(fr.program(gradient, *specs)(*args), gradient(*args))


def test_splits_and_insertions_of_symbolic_length():
    def function(x):
        return np.array_split(x, 3), np.insert(x, -1, 5), np.delete(x, 1), np.partition(x, 1)[1]

    program = fr.program(function, fr.Spec((N,), "float32"))
    for n in (2, 7, 9):
        assert_same(program(normal(n)), function(normal(n)))


def test_a_program_checks_the_sizes_that_it_is_given():
    program = fr.program(np.matmul, fr.Spec((M, 2 * N + 1), "f4"), fr.Spec((2 * N + 1,), "f4"))
    assert program(normal(3, 5), normal(5)).shape == (3,)
    with pytest.raises(fr.ShapeError, match="outside its bounds"):
        program(normal(1, 83), normal(83))
    with pytest.raises(fr.ShapeError, match="must be"):
        program(normal(3, 6), normal(6))


GROUPS = [list(SYMBOLIC)[start::3] for start in range(3)]


def export_group(names, path, target):
    exporter = fr.Exporter()
    for name in names:
        exporter.add(name, *SYMBOLIC[name], examples=())
    exporter.save(path, [fr.Target("cpu").arch if target == "cpu" else target])


@pytest.mark.slow_on("vulkan")
@pytest.mark.parametrize("names", [GROUPS[0], *map(slow, GROUPS[1:])], ids=" ".join)
def test_one_module_serves_every_size(names, target, tmp_path):
    export_group(names, tmp_path, target)
    bundle = fr.load(tmp_path)
    for name in names:
        function, _, examples = cases_symbolic.entry(name)
        for args in examples:
            expected = fr.program(function, *args)(*args)  # traced at these sizes
            assert_same(getattr(bundle, name)(*args), expected, 1e-4, f"{name} {args[0].shape}")


@pytest.mark.slow
def test_symbolic_programs_compile_for_cuda(tmp_path):
    export_group(SYMBOLIC, tmp_path, "cuda")
    assert b".target sm_80" in (tmp_path / "modules" / "cuda-sm_80.vmfb").read_bytes()


def test_kernels_of_our_own_and_in_c_take_symbolic_sizes(tmp_path):
    def function(x, w, stack):
        cubed = fr.custom_call(C, x, x, reference=lambda x: x**3)
        return cubed, x @ w, x @ w[:, :64].T, x.T @ (x @ w), stack @ w[None]

    rows, w = fr.Dim("rows", 0), normal(64, 70)
    specs = fr.Spec((rows, 64), "f4"), w, fr.Spec((N, 20, 64), "f4")
    text = fr.lower(function, *specs, target="cpu")
    assert text.count("flow.dispatch @matmul") + text.count("flow.dispatch @rows") == 4
    fr.export(function, *specs, path=tmp_path, targets=[fr.Target("cpu").arch], examples=())
    main = fr.load(tmp_path).main
    for count in (0, 1, 13, 257, 1700):
        args = normal(count, 64), w, normal(2 + count % 5, 20, 64)
        assert_same(main(*args), fr.program(function, *args)(*args), 1e-3)


def test_a_long_sum_of_symbolic_length_does_not_drift_or_stop(target, tmp_path):
    function = lambda x: (x.sum(), x @ x, x.argmax())
    name = fr.Target("cpu").arch if target == "cpu" else target
    fr.export(function, fr.Spec((M,), "f4"), path=tmp_path, targets=[name], examples=())
    x = np.full(2**22 + 3, 0.1, np.float32)
    x[-2] = 0.2
    np.testing.assert_allclose(fr.load(tmp_path).main(x), function(x.astype(float)), rtol=1e-4)
