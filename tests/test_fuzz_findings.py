"""Programs in which the fuzzer found a fault. Each is (function, *arguments), and NumPy is right."""

from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest
from ml_dtypes import bfloat16

import ferrule as fr
import ferrule.numpy as fnp
from cases import joined_after_a_branch
from conftest import require
from fuzz.schedules import preferring
from legalized import CPU, Legalized
from support import (
    alone,
    assert_compiles_for_cuda,
    assert_same,
    assert_target_matches_interpreter,
    normal,
    together,
)
from test_operations import with_gradients

N = fr.Dim("n", 0)


FENCED = [pytest.param(f"fenced {name}", marks=pytest.mark.slow) for name in ("cpu", "vulkan")]


@pytest.fixture
def fenced_vulkan():
    require("vulkan")
    return fr.Target("vulkan", kernels=False)


@pytest.fixture(params=["cpu", "vulkan", *FENCED])
def target(request):
    """Many of these are faults of IREE's fusion, which our own kernels never meet."""
    if request.param == "fenced cpu":
        return fr.Target("cpu", arch=fr.Target("cpu").arch, kernels=False)
    if request.param == "fenced vulkan":
        return request.getfixturevalue("fenced_vulkan")
    return require(request.param)


def floats(*values):
    return np.array(values, np.float32)


def divisions(dtype):
    """All pairs of some edges, in a shape at which a Vulkan thread has one element."""
    most = np.iinfo(dtype).max
    edges = np.array([0, 1, 3, 7, most // 2, most // 2 + 1, most - 1, most], dtype)
    return (lambda x, y: (x // y, x % y), *(x.reshape(2, 4, 8) for x in np.meshgrid(edges, edges)))


def read_after_a_write(x, i):
    """IREE is given each of these through a barrier."""
    y, z = x * 2, (x * 3)[:, 1:]
    before = y[::-1].copy(), z[i]
    y[i], z[i] = 7, 8
    return before[0] * y, before[1] * z[:2], z


def pairs(x):
    """Each reduction has one reader, or IREE would not fuse the two."""
    rows, columns, lengths, kept = x.sum(1), x.max(0), (x * x).sum(1), np.sin(x).sum(0)[None]
    distances = lengths[:, None] + lengths - 2 * x @ x.T
    equal = np.cos(x).sum(1)[:, None] * np.cos(x).T.sum(0)
    return rows[:, None] - rows, np.outer(columns, columns), distances, kept.T @ kept, equal


def slices_in_branches(p, x, i):
    def either(work, y):
        return fr.cond(p, work, lambda same: same, y)

    return (
        either(np.flip, x[..., 0]),
        either(lambda y: y[i], x[..., 1]),
        either(np.flip, x[::2, 0, 0]),
    )


def slices_of_recomputed_work(x, i):
    p = x > 0
    each = np.where(p, x[::-1], 0), np.where(p, x[i], 0), np.where(p.T, x[::-1].T, 0), p.T * 1.0
    return [(y[::2] * 3, y + 1) for y in each]


def spread_after_an_update(x):
    return fr.nn.pad(fr.at(np.zeros_like(x))[2:].set(x[2:]), 0, [(0, 1, 1)])


def replaced_at_each_step(x, y, count):
    return fr.fori_loop(0, count, lambda i, _: y, x)


def widened_after_a_transpose(x):
    y = x.T.astype(np.float32)
    return y - y.sum(0) * y.max(1, keepdims=True)


def pairs_with_the_first_two(x):
    x = x[..., None] * x[..., None, :2]
    return np.maximum(x, x[::-1])[:-1]


def two_loops_from_one_start(x):
    start, count = np.eye(len(x), dtype=x.dtype, like=x), (x[0] > 9).astype(int) + 1
    fill = lambda value: fr.fori_loop(0, count, lambda i, y: fr.at(y)[i].set(value), start)
    return fill(x) @ fill(-x), start


STATIC = {
    "a product of square roots": (lambda x: (np.sqrt(x) @ np.sqrt(x), 1 / np.sqrt(x)), np.float32([-3, -0.0])),
    "two loops from one start": (two_loops_from_one_start, normal(30)),
    "widened after a transpose": (widened_after_a_transpose, (np.arange(81).reshape(9, 9) % 7).astype(np.float16)),
    "booleans clipped to an integer": (lambda p: np.clip(p, None, 3), np.array([True, False])),
    "narrow numbers clipped to Python's": (lambda x, n: (np.clip(x, 0, 2.5), np.clip(n, 0, 2.5), np.clip(n, 0, 3), np.clip((n > 0).astype(ml_dtypes.uint1), None, 1)), floats(-1, 2, 4).astype(ml_dtypes.float8_e4m3fn), np.array([-1, 2, 4], ml_dtypes.int4)),
    "slices of recomputed work": (slices_of_recomputed_work, normal(101, 102), np.arange(101) // 2),
    "a spread after an update of zeros": (spread_after_an_update, floats(1, 5, 10)),
    "a branch's result, joined to an earlier one": (joined_after_a_branch, np.array(True), normal(4), normal(3)),
    "work between two concatenations": (lambda x: np.concatenate([np.concatenate([x, -x]) * 2, x]), normal(8200)),
    "a long array less its sum": (lambda x: x - x.sum(), np.arange(70_001) % 5),
    "a quantile between distant integers": (lambda x: np.quantile(x, [0.3, 0.8]), np.int16([-32767, 32767])),
    "zeros of a dtype that has none": (lambda x: [y.view(np.uint8) for y in (np.imag(x), np.zeros_like(x), np.pad(x, 1), np.diag(x), np.tril(x), np.eye(2, dtype=x.dtype, like=x))], floats(1, 4).astype(ml_dtypes.float8_e8m0fnu)),
    "pairs of a reduction's elements": (pairs, normal(12, 9)),
    "reductions over the first axis, repeated": (lambda x, y: (x - x.mean(0), x * (x[:, 0] @ x), y.argmin(0), y == y.max(0)), normal(40, 70), normal(9, 9, dtype=np.float64)),
    "slices that enter a branch": (slices_in_branches, np.array(True), normal(3, 2, 2), np.array([2, 0, 1])),
    "a long padded scatter": (lambda x, i: np.pad(fr.at(x)[i].add(1), 1), normal(50_000), np.array([2, 0, 2])),
    "a complex reverse in a branch": (lambda p, z: fr.cond(p, np.flip, lambda same: same, z), np.array(True), np.complex64([[1 + 2j, 3 - 1j]])),
    "a read after a write": (read_after_a_write, normal(4, 4), np.array([2, 0])),
    **{f"a division of {dtype}": divisions(dtype) for dtype in ("uint8", "uint32", "uint64")},
    "a division of what cannot be negative": (lambda x: (x & 7) // 3 + (x & 7) % 3, np.arange(32, dtype=np.int32).reshape(4, 8)),
    "degrees to the last bit": (lambda x: np.rad2deg(x).view(np.int32), floats(-0.5, 8)),
    "a boolean squared": (lambda x: (x**2, x[0] ** 2, x**3), np.array([True, False])),
    "a gradient at an infinite point": (np.gradient, floats(1, -np.inf, 3, 4)),
    "nanmin of float8": (np.nanmin, floats(2, np.nan, 1).astype(ml_dtypes.float8_e4m3fn)),
    "a range up to an int4": (lambda x: fnp.linspace(0, x, 5), np.array([-4, 2], ml_dtypes.int4)),
    "a complex number over minus zero": (np.divide, np.complex64([1 + 2j]), -np.complex64([0])),
    "a division by a zero that the driver can see": (lambda x, p: (x / np.where(p, 0, x * 0), np.zeros_like(x) / x), floats(1, -2, 0), np.array([True, True, True])),
    "a scatter into a slice": (lambda x, i: [fr.at(y)[i].set(2) for y in (x[..., 0], x[1], x[1:])] + [x], normal(3, 4, 2), np.array([1, 0])),
    "a reverse of unsigned integers": (lambda x: x[::-1], np.uint8([1, 2, 255])),
    "the remainder of the least integer": (lambda x, y: (x % 6, np.fmod(x, -6), y % 6), np.int32([-(2**31), 7]), np.int64([-(2**63), 7])),
    "products of masks": (lambda p, q, x: (p @ q, p.astype(np.float32) @ x, np.where(p, x[0], 2) @ x), normal(8, 8) > 1, normal(8, 8).T > 0.5, normal(8, 8)),
    "an unbuffered maximum with wider integers": (lambda x, y: (np.maximum.at(z := x.copy(), [0, 0], y), z)[1], np.int8([50, 1]), np.array([7, 300])),
    "wider values and the last of them": (lambda x: (y := x.ravel().astype(np.float64)) + y[-1], normal(2, 8)),
    "a choice of bfloat16 constants": (lambda p: np.where(p, normal(9, dtype=bfloat16), 2), normal(9) > 0),
    "a strided slice of wider integers": (lambda x, y: x.astype(np.int64)[None, 1::2] / y, np.arange(7, dtype=np.int32), np.arange(1, 4)),
}  # fmt: skip
#: Each size of 9 is symbolic in these.
SYMBOLIC = {
    "a carry that no step reads": (replaced_at_each_step, normal(9, 40), normal(9, 40) * 2, np.array(2)),
    "symbolic slices of recomputed work": (slices_of_recomputed_work, normal(9, 5), np.arange(9) // 2),
    "work between two paddings": (fr.grad(lambda x: np.sum((x[:, 1:] * 2)[:, 0] ** 2)), normal(9, 4, 3)),
    "a short sum of ones": (lambda x: np.ones_like(x).sum(1) * x[:, 0], normal(9, 2)),
    "a padding of a reshaped padding": (lambda x: fr.nn.pad(fr.nn.pad(x, 0, [(0, 1, 0), (0, 0, 0)])[:, None], 0, [(0, 0, 0), (0, 1, 0), (0, 0, 0)]), normal(1, 9)),
    "a strided slice of a chosen value": (lambda p: np.where(p, 1.0, 2.0)[1::2].T, normal(9, 9) > 0),
    "a padded scatter": (lambda x, i: (fr.at(x)[i, i].set(x[0]), np.pad(fr.at(x[0])[i].add(1), 1)), normal(9, 9), np.arange(9) % 4),
    "stored bfloat16": (lambda x: x[..., ::2][:2, 1::2, 3], normal(3, 2, 9, dtype=bfloat16)),
    "integers and themselves": (lambda x, u: (x - x, x - (x + 0), x ^ x, x < x, u - u, u - u[::-1]), np.arange(9), np.arange(9, dtype=np.uint8)),
}  # fmt: skip
EVERYTHING, ARGUMENTS = together([(function, args) for function, *args in STATIC.values()])


def expected(function, *args):
    with np.errstate(all="ignore"):
        return function(*args)


def exported(path, target):
    exporter = fr.Exporter()
    for name, (function, *args) in SYMBOLIC.items():
        specs = (fr.Spec([N if n == 9 else n for n in x.shape], x.dtype) for x in args)
        exporter.add(name.replace(" ", "_"), function, *specs, examples=())
    exporter.save(path, alone(target))
    return path


@pytest.mark.parametrize("name", STATIC | SYMBOLIC)
def test_the_interpreter(name):
    function, *args = (STATIC | SYMBOLIC)[name]
    assert_same(fr.program(function, *args)(*args), expected(function, *args))


@pytest.mark.slow_on("vulkan")
def test_static_programs(target):
    for name, found in zip(STATIC, fr.jit(EVERYTHING, target=target)(ARGUMENTS), strict=True):
        assert_same(found, expected(*STATIC[name]), label=name)


@pytest.mark.slow_on("vulkan")
def test_symbolic_programs(target, tmp_path):
    bundle = fr.load(exported(tmp_path, target))
    for name, (function, *args) in SYMBOLIC.items():
        found = getattr(bundle, name.replace(" ", "_"))(*args)
        assert_same(found, expected(function, *args), label=name)


@pytest.mark.slow
def test_all_compile_for_cuda(tmp_path):
    assert_compiles_for_cuda(EVERYTHING, ARGUMENTS)
    module = exported(tmp_path, "cuda") / "modules" / "cuda-sm_80.vmfb"
    assert b".target sm_80" in module.read_bytes()


def test_the_gradient_of_a_strided_slice_of_a_slice(target, tmp_path):
    slopes = fr.grad(lambda x: np.sum((x[1:] + 1)[::2] ** 2))
    x, right = floats(1, 2, 3, 4, 5, 6, 7), floats(0, 6, 0, 10, 0, 14, 0)
    fr.export(slopes, fr.Spec(fr.Dim("n"), "float32"), path=tmp_path, targets=alone(target))
    assert_same(fr.load(tmp_path).main(x), right)
    assert_same(fr.jit(slopes, target=target)(x), right)


def test_a_sum_is_split_by_a_size_whose_bounds_are_hard_to_see(tmp_path):
    slopes, x = fr.grad(lambda x: np.sum(pairs_with_the_first_two(x) ** 2)), normal(11)
    fr.export(slopes, fr.Spec((N,), "float32"), path=tmp_path, targets=alone("cpu"), examples=())
    assert_same(fr.load(tmp_path).main(x), slopes(x))


def test_arctan2_is_flat_at_infinity():
    slopes = fr.grad(lambda y, x: np.arctan2(y, x).sum(), (0, 1))
    assert_same(slopes(floats(1, np.inf), floats(np.inf, 2)), (floats(0, 0), floats(0, 0)))


def test_argmax_raises_when_a_symbolic_axis_is_empty():
    program = fr.program(np.argmax, fr.Spec((N,), "float32"))
    assert program(floats(1, 3)) == 1
    with pytest.raises(fr.ShapeError, match="argmax: the axis is empty"):
        program(floats())


@pytest.mark.slow
def test_a_long_function_of_symbolic_size_loads_on_vulkan(vulkan, tmp_path):
    fr.export(np.expm1, fr.Spec((N,), "complex128"), path=tmp_path, targets=[vulkan], examples=())
    for z in (normal(n, dtype=np.complex128) for n in (9, 0, 100)):
        assert_same(fr.load(tmp_path).main(z), np.expm1(z))


def test_nan_is_refused_as_an_integer():
    with pytest.raises(fr.errors.ArgumentError, match=r"cannot become int64: .*NaN"):
        fr.program(lambda x: fr.at(x)[0].set(np.nan), np.arange(2))


def test_a_packed_axis_takes_its_size_from_another(tmp_path):
    packed, x = fr.Spec((N,), "int4"), np.array([1, -2, 3], ml_dtypes.int4)
    with pytest.raises(fr.ShapeError, match=r"only the packed last axis of i4\[n\]"):
        fr.export(np.negative, packed, path=tmp_path)
    specs = packed, fr.Spec((N,), "float32")
    fr.export(lambda x, y: x.astype(y.dtype) * y, *specs, path=tmp_path, targets=alone("cpu"))
    assert_same(fr.load(tmp_path).main(x, floats(2, 2, 2)), floats(2, -4, 6))


def test_a_loop_keeps_its_result_apart_from_its_first_carry():
    def loops(x, y, z):
        multiples = np.lcm(x, np.int8([4, 6]))
        total = fr.fori_loop(0, 3, lambda i, s: (s * i).astype(s.dtype), y)
        return multiples, total, fr.scan(lambda c, row: (c + row, c), z[0], z)[1]

    args = np.int8([[3, 4], [5, 9]]), floats(1, 2), normal(3, 2)
    found = fr.jit(loops, target=fr.Target("cpu", kernels=False))(*args)
    assert_same(found, loops(*args))


@pytest.mark.slow_on("vulkan")
def test_an_update_in_place_waits_for_the_reads_before_it(target):
    """Between them these two give IREE a kernel to run beside the update, which it moves up."""
    assert_target_matches_interpreter(with_gradients(["masked_writes", "regions"]), target)


def test_a_real_factor_leaves_a_number_on_numpys_side_of_a_branch_cut():
    def roots(z):
        return [np.sqrt(y) for y in (z * -1, -z / 1.5, z.real * (-1 - 0j))]

    z = np.complex64([4, complex(4, -0.0)])
    assert_same(fr.jit(roots)(z), roots(z))


def test_a_constant_is_summed_over_a_bounded_axis(target, tmp_path):
    def counts(x):
        ones = np.ones_like(x)
        return ones.sum(1), np.prod(ones * 1.5), (x.astype(np.int32) * 0 + 1).sum()

    spec = fr.Spec((3, fr.Dim("n", 0, 64)), "float32")
    fr.export(counts, spec, path=tmp_path, targets=alone(target), examples=())
    for x in (normal(3, n) for n in (0, 2, 17)):
        assert_same(fr.load(tmp_path).main(x), counts(x))


def test_two_results_that_iree_finds_to_be_constant():
    def never(x):
        mask = np.isposinf(x)
        return mask.astype(np.int8), mask

    assert_same(fr.jit(never)(np.array([-3, 1])), never(np.array([-3, 1])))


def test_many_scalars_before_a_branch(target):
    def many_scalars(p, xs):
        doubled, multiples = [x * 2 for x in xs], [xs[0] * n for n in range(3, 43)]
        return fr.cond(p, lambda: np.stack(doubled) + np.stack(multiples), lambda: np.stack(xs))

    args = np.array(True), [np.array(x) for x in normal(40)]
    assert_same(fr.jit(many_scalars, target=target)(*args), many_scalars(*args))


def test_a_ufunc_gives_the_narrow_float_that_is_asked_for():
    def asked(x, y):
        return [
            np.add(x, np.inf, dtype=bfloat16),
            np.add.reduce(x, dtype=bfloat16),
            np.add.reduce(y, dtype=np.float16),
        ]

    args = np.float16([1, 2]), np.array([3, 4], bfloat16)
    assert_same(fr.program(asked, *args)(*args), asked(*args))


def test_one_conversion_by_two_routes(target):
    """NumPy's own mean starts from a zero, which this dtype lacks."""

    def ordered(x):
        means = np.mean(x, axis=-2, keepdims=True)
        differences = fr.vmap(lambda y: y - y.mT, 2)(means)
        return np.signbit(differences).astype(np.complex64), means

    x = floats(1, 2, 4, 8, 16).repeat(2).reshape(5, 2, 1).astype(ml_dtypes.float8_e8m0fnu)
    signs, means = fr.jit(ordered, target=target)(x)
    assert_same(signs, np.zeros((1, 5, 5), np.complex64))
    assert_same(np.asarray(means).astype(np.float32).ravel(), floats(1, 2, 4, 8, 16))


def test_a_transpose_that_is_reshaped_and_also_read_as_it_is(fenced_vulkan):
    def shifted(x, places):
        rows = x.mT.reshape(200, 2).astype(np.int32) << places
        return x.mT.astype(np.int32) << places, rows.sum(1, dtype=np.int32)

    args = (np.arange(400) * 7 % 16).astype(np.uint8).reshape(20, 2, 10), np.int32([0, 4])
    assert_same(fr.jit(shifted, target=fenced_vulkan)(*args), shifted(*args))


def test_a_widened_sum_of_columns_beside_an_update(fenced_vulkan):
    def function(x, part, whole):
        y = x[::-1].copy()
        y[:, :1] = part
        return y, whole.sum(0)

    args = normal(5, 2, 1), normal(5, 1, 1), np.arange(81, dtype=np.int32).reshape(9, 9)
    assert_same(fr.jit(function, target=fenced_vulkan)(*args), function(*args))


def test_an_array_and_its_transpose_are_converted_alike(fenced_vulkan):
    def converted(x, factor):
        y = x.copy()
        y[:-1, 1:2] *= factor
        return x @ x.T, y.astype(np.float32), y.T.astype(np.float32)

    args = [x.astype(ml_dtypes.float4_e2m1fn) for x in (normal(9, 16) * 2, floats(2))]
    assert_same(fr.jit(converted, target=fenced_vulkan)(*args), converted(*args))


def test_a_sum_in_a_dtype_with_no_zero_is_nan_unless_it_has_a_start():
    def sums(x):
        return x.sum(0), x.sum(1), np.add.reduce(x), x.sum(initial=1), x.sum(dtype=np.float32)

    x = floats(1, 2).reshape(2, 1).astype(ml_dtypes.float8_e8m0fnu)
    assert_same(fr.program(sums, x)(x), sums(x))


def test_half_powers_of_float16_at_the_ends(target):
    def roots(x):
        return x**0.5, np.power(x, 0.5)

    x = np.float16([-np.inf, -0.0, 4, -1])
    with np.errstate(invalid="ignore"):
        expected = roots(x)
    assert_same(fr.program(roots, x)(x), expected)
    assert_same(fr.jit(roots, target=target)(x), expected)


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e8m0fnu, ml_dtypes.float8_e4m3fn])
def test_clip_of_a_narrow_float_computes_in_the_dtype_that_numpy_does(dtype):
    def clipped(x):
        return np.clip(x, 0, x), np.clip(x, x, x), np.clip(x, 1, None), np.clip(x, None, 0.5)

    x = floats(0.25, 1, np.nan).astype(dtype)
    with np.errstate(invalid="ignore"):
        assert_same(fr.program(clipped, x)(x), clipped(x))


def test_a_host_loop_in_a_branch_reads_its_counter_after_a_kernel_has(tmp_path):
    def loss(x):
        return np.sum(fr.fori_loop(0, 3, lambda n, y: fr.at(y)[n].add(y[:n].sum(0)), x) ** 2)

    x, spec = normal(8, 5, 4), fr.Spec((8, fr.Dim("n"), 4), "float32")
    fr.export(fr.grad(loss), spec, path=tmp_path, targets=alone("cpu"), examples=())
    assert_same(fr.load(tmp_path).main(x), fr.grad(loss)(x))


def test_a_symbolic_matrix_may_have_no_rows(tmp_path):
    def solved(a):
        return np.linalg.solve(a, a + 1), np.linalg.det(a), abs(np.linalg.qr(a, "r"))

    spec = fr.Spec((fr.Dim("n", 0, 64),) * 2, "float64")
    fr.export(solved, spec, path=tmp_path, targets=alone("cpu"), examples=())
    for a in normal(3, 3, dtype=np.float64), np.zeros((0, 0)):
        assert_same(fr.load(tmp_path).main(a), solved(a))


def test_sinc_of_a_large_float16_overflows_as_numpys_does():
    x = np.array([0, 0.5, 20_848, 20_864, -30_000, 65_504], np.float16)
    with np.errstate(all="ignore"):
        assert np.array_equal(np.isnan(fr.program(np.sinc, x)(x)), np.isnan(np.sinc(x)))


@fr.script
def above_the_diagonal(m, a):
    m = m.copy()
    for i in range(1, 7):
        for j in range(i + 1, 7):
            m[:i, j] -= a[j]
        for j in range(i):
            m[:j, 7] += a[i]
        for j in range(7 - i):
            m[:i, j] *= 2
    return m


def test_a_slice_inside_a_loop_of_traced_length_has_a_size_of_its_own():
    m, a = normal(8, 8), normal(8)
    assert_same(fr.jit(above_the_diagonal)(m, a), above_the_diagonal(m, a))


def test_a_host_loop_with_a_traced_slice_before_a_result_of_traced_length():
    def summed_and_cut(x, i):
        return fr.fori_loop(0, 3, lambda n, y: fr.at(y)[n].add(y[:n].sum(0)), x)[i:]

    x = normal(4, 7)
    with preferring("host"):
        found = fr.jit(summed_and_cut)(x, np.int64(1))
    assert_same(found, summed_and_cut(x, 1))


@pytest.mark.parametrize("name", ["int4", "uint4", "float4_e2m1fn"])
def test_a_view_between_a_byte_and_a_narrower_dtype_reads_back_from_its_text(name):
    def viewed(x):
        return x.view(np.int8), x.view(np.uint8).view(x.dtype), x.view(ml_dtypes.uint4)

    x = np.array([[0, -1, 0], [-1, 0, 3]]).astype(name)
    assert_same(fr.from_stablehlo(fr.lower(viewed, x))(x), viewed(x))


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_a_callback_takes_and_gives_a_slice_of_traced_length(dtype):
    def reversed_front(x, count):
        front = x[:count]
        return np.sum(fr.callback(np.flip, fr.Spec(front.shape, dtype), front) * front)

    x, compiled = normal(5, dtype=dtype), fr.jit(reversed_front)
    for count in np.int64([3, 0, 9]):
        assert_same(compiled(x, count), np.sum(x[:count][::-1] * x[:count]))


def test_the_epilogue_of_a_last_panel_of_one_column_reads_only_what_was_written():
    def function(x):
        return x @ x.mT > 900

    x, machine = np.arange(105, dtype=np.uint64).reshape(7, 5, 3), replace(CPU, vector_bytes=16)
    legal = Legalized(function, fr.Spec((N, 5, 3), x.dtype), machine=machine)
    assert_same(legal.by_kernel_code(x, n=7), function(x))


def test_a_reshape_splits_an_axis_by_a_size_that_may_be_zero():
    def function(x):
        y, n = x.copy(), x.shape[0]
        y.reshape(n * n, 3).T.reshape(3, n, n)[0] += 1
        return y, np.fft.ifft(x.T, 67, 0)

    legal = Legalized(function, fr.Spec((N, N, 3), "float64"))
    for n in 0, 2:
        x = normal(n, n, 3, dtype=np.float64)
        assert_same(legal(x, n=n), function(x), 1e-9)
