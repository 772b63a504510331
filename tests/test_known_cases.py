"""Small inputs that users have seen IREE or an autodiff library get wrong."""

import numpy as np
import pytest

import ferrule as fr
import ferrule.numpy as fnp
from support import assert_compiles_for_cuda, leaves, together


def floats(*values):
    return np.array(values, np.float32)


def assign(z, index, u):
    z[index] = u
    return z


def weighted_sort(x):
    return np.sum(np.sort(x) ** 2 * floats(1, 2, 3))


def bits_agree(keys):
    draw = lambda key: fr.random.integers(key, (4,), 0, 2**30)
    return fr.vmap(draw)(keys) == np.stack([draw(key) for key in keys])


KNOWN = {
    "suffix scans": (fr.grad(lambda x: np.sum(np.cumsum(x) * floats(1, 10, 100))), [floats(1, 2, 3)], [[111, 110, 100]]),
    "a run-time bound": (lambda n: fr.while_loop(lambda i: i < n, lambda i: i + 2, 0), [7], [8]),
    "reverse mode through a loop": (fr.value_and_grad(lambda x: fr.while_loop(lambda x: x < 20, lambda x: x * x, x)), [np.float32(3)], [81, 108]),
    "carries that swap in a while": (lambda a, b, n: fr.fori_loop(0, n, lambda _, c: c[::-1], (a, b)), [floats(1, 2), floats(3, 4), 3], [[3, 4], [1, 2]]),
    "carries that swap": (lambda a, b: fr.scan(lambda c, _: (c[::-1], None), (a, b), length=3)[0], [floats(1, 2), floats(3, 4)], [[3, 4], [1, 2]]),
    "empty scan": (lambda c, xs: fr.scan(lambda c, x: (c + x, c * x), c, xs), [np.float32(4), floats()], [4, []]),
    "reversed slice": (lambda x: (x * 1)[:, 3:5][:, ::-1], [np.arange(12).reshape(2, 6)], [[[4, 3], [10, 9]]]),
    "64-bit floats": (lambda x, one: ((x - 1) * 2**40, np.exp(one)), [np.float64(1 + 2**-40), np.float64(1)], [1.0, 2.718281828459045]),
    "negative base": (np.power, [floats(-2, -0.5), floats(5, 3)], [[-32, -0.125]]),
    "functions that need libm": (lambda x, y: (np.log10(x), np.trunc(y)), [np.array([1000, 0.01]), np.array([-2.7, 2.7])], [[3, -2], [-2, 2]]),
    "argument overwritten": (lambda a, b, c: (a @ b + c, c), [np.ones((2, 2), np.float32)] * 3, [[[3, 3], [3, 3]], [[1, 1], [1, 1]]]),
    "scatter on an inner axis": (lambda i, u: assign(fnp.zeros((2, 3, 1)), np.s_[:, [i]], u)[..., 0], [2, floats([[7]], [[8]])], [[[0, 0, 7], [0, 0, 8]]]),
    "batched scatter": (fr.vmap(lambda i, u: fr.at(np.zeros(3))[i].add(u)), [np.array([[0, 0], [2, 1]]), floats([1, 2], [3, 4])], [[[3, 0, 0], [0, 4, 3]]]),
    "pooling gradient": (fr.grad(lambda x: fr.nn.max_pool(x[None, :, None], 2, stride=1).sum()), [floats(1, 5, 2, 3)], [[0, 2, 0, 1]]),
    "empty product": (np.matmul, [np.zeros((2, 0)), np.zeros((0, 3))], [np.zeros((2, 3))]),
    "branch not taken": (fr.grad(lambda x: np.where(x > 1, np.sqrt(x), 0).sum()), [floats(0, 9)], [[0, 1 / 6]]),
    "powers at 0": (fr.grad(lambda x: np.sum(np.array([5, 3, 2]) * x ** np.arange(3))), [np.float64(0)], [3]),
    "norm at 0": (fr.grad(lambda x: np.linalg.norm(x) ** 2), [floats(0, 0, 0)], [[0, 0, 0]]),
    "products with zeros": (fr.grad(np.prod), [floats(5, 0, 3)], [[0, 15, 0]]),
    "ties": (fr.grad(np.max), [floats(7, 1, 7)], [[0.5, 0, 0.5]]),
    "everything masked": (fr.value_and_grad(fr.nn.logsumexp), [floats(-np.inf, -np.inf)], [-np.inf, [0, 0]]),
    "overwritten updates": (fr.grad(lambda u: np.sum(assign(np.zeros_like(u), [1, 1], u) * floats(3, 5))), [floats(1, 2)], [[0, 5]]),
    "sorting booleans": (np.argsort, [np.array([True, False, True, False])], [[1, 3, 0, 2]]),
    "empty pad": (lambda x: np.pad(x, (1, 2), constant_values=9), [floats()], [[9, 9, 9]]),
    "random bits": (bits_agree, [np.array([[0, 1], [5, 6]], np.uint32)], [np.ones((2, 4))]),
    "second derivative of sort": (lambda x: (fr.grad(weighted_sort)(x), fr.hessian(weighted_sort)(x)), [floats(5, 1, 3)], [[30, 2, 12], np.diag([6, 2, 4])]),
    "a transform of any length": (np.fft.fft, [floats(1, 2, 3)], [[6, -1.5 + 0.8660254j, -1.5 - 0.8660254j]]),
    "cholesky": (np.linalg.cholesky, [floats([4, 2], [2, 10])], [[[2, 0], [1, 3]]]),
    "a singular determinant": (fr.grad(np.linalg.det), [floats([1, 3], [2, 6])], [[[6, -2], [-3, 1]]]),
    "derivatives that cancel": (fr.grad(np.expm1), [np.float64(-50)], [1.9287498479639178e-22]),
}  # fmt: skip
EVERYTHING = together([case[:2] for case in KNOWN.values()])


def assert_right(results):
    for (name, (*_, expected)), result in zip(KNOWN.items(), results, strict=True):
        for found, value in zip(map(np.asarray, leaves(result)), expected, strict=True):
            assert found.shape == np.shape(value), name
            np.testing.assert_allclose(
                found, value, rtol=3e-7 if found.real.itemsize < 8 else 3e-16, err_msg=name
            )


def test_known_cases_interpreted():
    assert_right(fr.program(*EVERYTHING)(EVERYTHING[1]))


@pytest.mark.slow_on("vulkan")
def test_known_cases_on_every_target(target):
    placed = fr.device_put(EVERYTHING[1], target)
    assert_right(fr.jit(EVERYTHING[0], target=target)(placed))
    for found, original in zip(leaves(placed), leaves(EVERYTHING[1]), strict=True):
        np.testing.assert_array_equal(found, original)


@pytest.mark.slow
def test_known_cases_compile_for_cuda():
    assert_compiles_for_cuda(*EVERYTHING)


def test_an_index_out_of_range(target):
    args = floats(5, 6, 7), np.array([3])
    for function in (fr.program(np.take, *args), fr.jit(np.take, target=target)):
        with pytest.raises(IndexError):
            function(*args)


def test_a_symbolic_broadcast(target):
    spread = lambda x: np.broadcast_to(x[:, None], (x.shape[0], x.shape[0]))
    program = fr.program(spread, fr.Spec((fr.Dim("n"),), "float32"))
    for function in (program, fr.jit(program, target=target)):
        np.testing.assert_array_equal(function(floats(1, 2, 3)), [[1] * 3, [2] * 3, [3] * 3])


def test_long_sums_and_products_do_not_drift_or_stop(target):
    def function(x, half):
        odd = x[:1_000_003]
        return (
            x.sum(),
            odd.mean(),
            odd.max(),
            odd.argmax(),
            odd @ odd,
            x.reshape(-1, 2).sum(0),
            half.sum(),
        )

    x = np.full(2**22, 0.1, np.float32)
    x[999_999] = 0.2
    found = fr.jit(function, target=target)(x, np.ones(5000, np.float16))
    for value, expected in zip(found, function(x.astype(np.float64), np.ones(5000)), strict=True):
        np.testing.assert_allclose(value, expected, rtol=3e-5)


@pytest.mark.slow
def test_a_large_array_is_computed_to_its_end(target):
    x = np.arange(2**24 + 3, dtype=np.int32)
    np.testing.assert_array_equal(fr.jit(lambda x: x + 1, target=target)(x), x + 1)


@pytest.mark.slow
def test_more_arrays_than_a_kernel_has_buffers(target):
    arrays = [np.full(5, n, np.float32) for n in range(70)]
    function = lambda xs: (sum(xs), np.stack(xs), [xs[0] * n + 1 for n in range(40)])
    for found, expected in zip(
        leaves(fr.jit(function, target=target)(arrays)), leaves(function(arrays)), strict=True
    ):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.slow_on("vulkan")
def test_long_sorts_and_running_sums(target):
    x = np.random.default_rng(0).integers(-1000, 1000, 70_001).astype(np.float32)
    function = lambda x: (np.argsort(x, stable=True), np.cumsum(x), np.maximum.accumulate(x))
    np.testing.assert_array_equal(fr.jit(function, target=target)(x), function(x))


@pytest.mark.slow
def test_many_calls_of_a_loop_each_see_their_own_arguments(vulkan):
    """IREE's reused command buffers read an earlier call's memory, and its wake-ups race."""
    function = lambda x: fr.scan(lambda c, row: (c + row, c), x[0], x)[1]
    compiled = fr.jit(function, target=vulkan)
    for call in range(100):
        x = np.arange(24, dtype=np.int32).reshape(8, 3) * call
        np.testing.assert_array_equal(compiled(x), x[0] + x.cumsum(0) - x)


def test_a_widened_array_that_is_both_reduced_and_kept(target):
    """On Vulkan, IREE fuses the two and runs out of shared memory."""
    x, places = np.arange(8192, dtype=np.float32).reshape(16, 512), np.arange(8192, dtype="i4") % 9
    function = lambda x, places: (y := x.astype(np.float64), y.max(1), y.sum(0), x[places, 0])
    for pair in zip(fr.jit(function, target=target)(x, places), function(x, places), strict=True):
        np.testing.assert_array_equal(*pair)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(1200, 128), (3, 100_000)], ids=str)
def test_a_scatter_of_many_or_wide_rows_is_done_to_its_end(target, shape):
    places, rows = np.arange(shape[0]) % 2, np.ones(shape, np.float32)
    function = lambda places, rows: fr.at(np.zeros_like(rows[:2]))[places].add(rows)
    found = fr.jit(function, target=target)(places, rows)
    np.testing.assert_array_equal(found, np.bincount(places)[:, None] * rows[:2])
