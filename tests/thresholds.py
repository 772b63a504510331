"""Each size at which the back end changes its ways, with a function that crosses it."""

# The tables have one case on each line.
# ruff: noqa: E501

import contextlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from unittest import mock

import numpy as np
from numpy import linalg

import ferrule as fr
from ferrule import nn
from ferrule.trace.builder import is_tracing
from ferrule_lowering.decompose.linear_algebra import fourier
from ferrule_lowering.target import Machine
from legalized import CPU, DEFAULT_CUDA, PLAIN_CPU, PLAIN_VULKAN, VULKAN
from support import normal, python_scan

LANES = CPU.vector_bytes // 4
#: The columns of a product's tile, in float32.
PANEL = 2 * LANES


def full_name(constant):
    return constant if constant.startswith("ferrule.") else f"ferrule_lowering.{constant}"


@dataclass(frozen=True)
class Threshold:
    #: As the module that compares with it names it.
    constant: str
    #: From the constant's value, the last size of one way and the first of the other.
    sides: Callable
    #: From a size, a function and its arguments. On plain arrays the function is plain NumPy.
    case: Callable
    machine: Machine = CPU
    #: Whether the ways differ in generated code or on the device, which the interpreter skips.
    needs_compile: bool = False
    #: Whether the first axis of the arguments is a `Dim`, bounded by their length.
    is_symbolic: bool = False
    #: Smaller values for constants, where the real ones would take many seconds to reach.
    given: dict = field(default_factory=dict)

    @property
    def value(self):
        return self.given.get(self.constant) or pkgutil.resolve_name(full_name(self.constant))

    @property
    def cases(self):
        return list(map(self.case, self.sides(self.value)))

    def doubled(self):
        return replace(self, given=self.given | {self.constant: 2 * self.value})

    @contextlib.contextmanager
    def in_force(self):
        with contextlib.ExitStack() as stack:
            for constant, value in self.given.items():
                stack.enter_context(mock.patch(full_name(constant), value))
            fourier._radices.cache_clear()
            stack.callback(fourier._radices.cache_clear)
            yield


def most(value):
    return value, value + 1


def fewest(value):
    return value - 1, value


def on_normal(function, *shapes):
    return function, [normal(*shape, seed=seed) for seed, shape in enumerate(shapes)]


def on_integers(function, *shapes):
    """Floats whose sums are exact in any order, so that one lost term shows among a million."""
    return function, [np.rint(x) for x in on_normal(function, *shapes)[1]]


def scan(*args, **options):
    return (fr.scan if is_tracing() else python_scan)(*args, **options)


def looped(step, length=2):
    return lambda c, *shared: scan(lambda c, _: (step(c, *shared), ()), c, length=length)[0]


def added(count, x, y):
    """A chain of `count` equations."""
    for _ in range(count):
        x = x + y
    return x


def chain_in_a_loop(count, size=8):
    return on_integers(looped(lambda c, y: added(count, c, y)), [size], [size])


def adding_loop(size, length=2):
    return on_integers(looped(np.add, length), [size], [size])


def many_carries(count):
    step = lambda c: [a + b for a, b in zip(c, c[1:] + c[:1], strict=True)]
    return on_integers(lambda *c: looped(step)(list(c)), *[[3]] * count)


def many_temporaries(count):
    def step(c):
        for _ in range(count):
            c = c[::-1] - np.concatenate([c[1:], c[:1]]) / 4
        return c

    return on_normal(looped(step), [128])


def many_terms(count, *shape):
    return on_integers(lambda first, *others: sum(others, first), *[shape] * count)


def product(rows, depth, columns):
    return on_integers(np.matmul, [rows, depth], [depth, columns])


def product_in_a_loop(rows, depth, columns):
    step = lambda c, x, y: (x * c[0, 0]) @ y
    x, y = product(rows, depth, columns)[1]
    return looped(step), [np.ones((rows, columns), np.float32), x, y]


def row_sums(rows, length):
    return on_integers(lambda x: x.sum(1), [rows, length])


def convolution(width, channels):
    def function(x, w):
        if is_tracing():
            return nn.conv(x, w, dilation=2)
        windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), (1, 2))[..., ::2, ::2]
        return np.einsum("byxcij,ijcf->byxf", windows, w)

    return on_integers(function, [4, 10, width + 2, channels], [2, 2, channels, 8])


def depthwise(taps):
    def function(x, w):
        if is_tracing():
            return nn.conv(x, w, groups=16)
        return np.einsum(
            "bxct,tc->bxc", np.lib.stride_tricks.sliding_window_view(x, taps, 1), w[:, 0]
        )

    return on_integers(function, [2, 20, 16], [taps, 1, 16])


def attention(length):
    return on_integers(
        lambda q, k, v: np.maximum(q @ k.mT, 0) @ v, [2, 256, 8], *[[2, length, 8]] * 2
    )


def scatter(count, *row, steps=0):
    def function(updates, places):
        blank, updates = np.zeros_like(updates, shape=(4, *row)), added(steps, updates, updates)
        if is_tracing():
            return fr.at(blank)[places].add(updates, mode="drop")
        np.add.at(blank, places, updates)
        return blank

    return function, [np.rint(normal(count, *row)), np.arange(count) % 4]


def last_of_a_huge_table(size):
    """Only the last page of the table is ever touched."""
    table = np.zeros(size, np.uint8)
    table[-1] = 7
    return (lambda table, places: table[places]), [table, np.array([size - 1, size - 2])]


def hoistable(size):
    step = lambda w: lambda c, x: (np.maximum(c, x * w), ())
    return on_normal(lambda w, xs: scan(step(w), w, xs)[0], [size], [1024])


def deferrable(size):
    step = lambda c, _: ((-c[0], c[1] + np.abs(c[0]).sum()), ())
    return on_integers(lambda x, total: scan(step, (x, total), length=3)[0], [size], [])


def on_definite(function, size):
    a = normal(size, size, dtype=float)
    return function, [a @ a.T + size * np.eye(size)]


def triangular_factor(*shape):
    return (lambda a: linalg.qr(a, "r")), [normal(*shape, dtype=float)]


def transform(length):
    return np.fft.fft, [normal(2, length, dtype=complex)]


def lines(length):
    function = lambda x: (np.sort(x), np.argsort(x, stable=True), x.cumsum(1))
    return on_integers(function, [3, length])


def smaller(constant, value, sides, case, **options):
    return Threshold(constant, sides, case, given={constant: value}, **options)


def compiled(*fields, **options):
    return Threshold(*fields, needs_compile=True, **options)


def symbolic(*fields, **options):
    return Threshold(*fields, is_symbolic=True, **options)


SUMS_AND_PRODUCTS = {
    "a sum in stages": Threshold("iree.workarounds.reductions.LONGEST_SUM", most, lambda n: on_integers(np.sum, [n]), PLAIN_CPU),
    "a product in stages": Threshold("iree.workarounds.reductions.LONGEST_PRODUCT", most, lambda n: product(2, n, 2), PLAIN_CPU),
    "a symbolic sum in stages": symbolic("iree.workarounds.dynamic_lengths.LONGEST_SUM", lambda c: most(4 * c), lambda n: on_integers(np.sum, [n]), PLAIN_CPU),
    "a symbolic product in stages": symbolic("iree.workarounds.dynamic_lengths.LONGEST_PRODUCT", most, lambda n: on_integers(lambda x, y: x.T @ y, [n, 2], [n, 2]), PLAIN_CPU),
    "a product too deep for its kernel": Threshold("schedule.product_shapes.LONGEST_PRODUCT", lambda c: most(128 * c), lambda n: product(2, n, 4)),
    "a product large enough for its kernel": Threshold("schedule.product_shapes._FEWEST_MULTIPLY_ADDS", lambda c: fewest(c // 256), lambda n: product(n, 16, 16)),
    "a product wide enough for its kernel": Threshold("schedule.product_shapes.FEWEST_COLUMNS", fewest, lambda n: product(256, 128, n)),
    "a matrix times a vector as a sum": Threshold("schedule.product_shapes._FEWEST_MULTIPLY_ADDS", lambda c: fewest(c // 64), lambda n: product(n, 64, 1)),
    "a vector times a wide matrix": Threshold("schedule.product_shapes._FEWEST_STREAMED", fewest, lambda n: product(1, 256, n)),
    "a thin product in slabs": Threshold("schedule.product_shapes._THINNEST_SLAB", lambda c: (2 * c - 2, 2 * c), lambda n: product(2, n, 512)),
    "a packed operand": compiled("kernels.blocking.FEWEST_ROWS_TO_PACK", fewest, lambda n: product(n, 100, 96)),
    "bands of rows": compiled("kernels.blocking._MOST_ROWS", most, lambda n: product(n, 2, 64 * PANEL)),
    "dot products or a packed panel": compiled("kernels.blocking.MOST_DOT_ROWS", most, lambda n: on_integers(lambda x, w: x @ w.T, [n, 100], [96, 100])),
    "blocks of depth": compiled("kernels.blocking.STACK_BYTES", lambda c: most(c // (4 * PANEL)), lambda n: product(12, n, PANEL)),
    "a long epilogue": smaller("schedule.product_choice._LONGEST_EPILOGUE", 4, fewest, lambda n: on_integers(lambda x, w, y: added(n, x @ w, y), [128, 32], [32, 96], [128, 96])),
    "products that share an epilogue": Threshold("schedule.product_choice._MOST_PRODUCTS", most, lambda n: on_integers(lambda x, *ws: reduce(np.maximum, [x @ w for w in ws]), [128, 32], *[[32, 96]] * n)),
    "streams of columns": compiled("kernels.blocking._WIDEST_STREAM", lambda c: most(2 * c), lambda n: product(2, 8, n)),
}  # fmt: skip

LOOPS = {
    "a step with too much work": smaller("schedule.choice._MOST_STEP_WORK", 1000, most, adding_loop),
    "a step with too many equations": smaller("schedule.choice._MOST_STEP_EQUATIONS", 20, most, chain_in_a_loop),
    "a step with too long a loop": smaller("schedule.choice.WORK_PER_CHUNK", 800, lambda c: most(c // 8), lambda n: on_integers(looped(looped(np.add, n)), [8], [8])),
    "packed carries": compiled("schedule.choice.MOST_BUFFERS", lambda c: fewest(c // 2), many_carries),
    "chunks of steps": compiled("kernels.loop.WORK_PER_CHUNK", lambda c: most(c // 2**16), lambda n: adding_loop(2**16, n)),
    "workgroups for many lanes": compiled("kernels.loop._MOST_LANES", most, adding_loop),
    "workgroups for much work": compiled("cost.THREAD_WAKE_UP", lambda c: most(c // 255), lambda n: adding_loop(255, n)),
    "blocks of wide lanes": compiled("kernels.lanes._FEWEST_LANES", lambda c: most(2 * c), lambda n: on_integers(looped(lambda c, y: c[:, ::-1] + y, 128), [n, 1024], [n, 1024])),
    "blocks of adjacent lanes": compiled("kernels.lanes._FEWEST_ADJACENT_LANES", lambda c: most(2 * c), lambda n: on_integers(looped(lambda c, y: c[::-1] + y, 64), [600, n], [600, n])),
    "work hoisted from a loop": Threshold("optimize.loop_motion._ELEMENTS_ALWAYS_ALLOWED", lambda c: most(c // 1024 + 4), hoistable),
    "work hoisted in proportion": Threshold("optimize.loop_motion._GROWTH_ALLOWED", most, hoistable, given={"optimize.loop_motion._ELEMENTS_ALWAYS_ALLOWED": 0}),
    "a sum deferred": Threshold("optimize.loop_motion._SMALLEST_DEFERRED", fewest, deferrable),
    "a narrow product in a loop": Threshold("kernels.product_forms.FEWEST_COLUMNS", fewest, lambda n: product_in_a_loop(n, 8, n)),
    "a tall product in a loop": Threshold("kernels.product_forms.FEWEST_COLUMNS", lambda c: fewest(2 * c), lambda n: product_in_a_loop(16, 8, n)),
    "a deep product in a loop": Threshold("kernels.products.LONGEST_PRODUCT", most, lambda n: product_in_a_loop(4, n, 4)),
}  # fmt: skip

GENERATED_CODE = {
    "scalars or vectors": compiled("kernels.nests._MOST_SCALARS", most, adding_loop),
    "an unrolled nest": compiled("kernels.nests._MOST_UNROLLED_VECTORS", lambda c: most(c * LANES), adding_loop),
    "an unrolled depth": compiled("codegen.builder._MOST_UNROLLED", most, lambda n: product_in_a_loop(4, n, 8)),
    "a last vector that overlaps": compiled("kernels.nests._MOST_OVERLAPPED_VECTORS", lambda c: (c * LANES - 1, c * LANES + 1), lambda n: many_terms(2, n)),
    "several sums in flight": compiled("kernels.folds._SUMS_IN_FLIGHT", lambda c: fewest(2 * c * LANES), lambda n: on_integers(looped(lambda c: c - c.sum()), [n])),
    "vectors side by side": compiled("kernels.nests.LONG_CHAIN", fewest, lambda n: chain_in_a_loop(n, 128)),
    "a stored chain": compiled("kernels.generator._DEEPEST_RECIPE", most, chain_in_a_loop),
    "a strided load": compiled("kernels.arrays._WIDEST_SHUFFLE", most, lambda n: on_integers(looped(lambda c: c + np.tile(c[::n], n)), [16 * n])),
    "an array off the stack": compiled("kernels.frame._SMALL_BYTES", lambda c: most(c // 4), adding_loop),
    "a full stack": compiled("kernels.frame.STACK_BYTES", lambda c: most(c // 2048), many_temporaries),
    "a row too long to prefetch": compiled("kernels.rows._LONGEST_FETCHED", lambda c: most(c // 4), lambda n: row_sums(128, n)),
    "an array too large for the cache": compiled("kernels.rows._CACHED_BYTES", lambda c: fewest(c // 1024), lambda n: row_sums(n, 256)),
    "several rows for a workgroup": compiled("kernels.rows.FEW_GROUPS", most, lambda n: row_sums(n, 2**15)),
    "workgroups for rows": compiled("cost.THREAD_WAKE_UP", lambda c: most(c // 8 // 129), lambda n: row_sums(n, 64)),
}  # fmt: skip

ROWS = {
    "a short row": Threshold("schedule.row_choice._SHORTEST_ROW", fewest, lambda n: row_sums(300, n)),
    "a long row": Threshold("schedule.row_choice.LONGEST_ROW", most, lambda n: row_sums(2, n)),
    "few elements": Threshold("schedule.row_choice._FEWEST_ELEMENTS", lambda c: fewest(c // 64), lambda n: row_sums(n, 64)),
    "few elements to scatter": Threshold("schedule.row_choice._FEWEST_ELEMENTS", lambda c: fewest(c // 64 - 4), lambda n: scatter(n, 64)),
    "few windows": Threshold("schedule.row_choice._FEWEST_WINDOWS", fewest, lambda n: convolution(n, 8)),
    "weights too large for rows": smaller("schedule.row_choice._MOST_WEIGHTS", 2**9, lambda c: most(c // 32), lambda n: convolution(24, n)),
    "a depthwise window as shifts": smaller("optimize.depthwise._MOST_TAPS", 4, most, depthwise),
    "scores whole or in blocks": Threshold("schedule.block_choice._LARGEST_WHOLE", lambda c: most(c // 256), attention),
    "short pieces of a window": Threshold("kernels.product_forms._SHORTEST_PIECE", fewest, lambda n: convolution(24, n)),
    "a row with too many equations": smaller("schedule.row_choice.MOST_EQUATIONS", 10, most, lambda n: on_integers(lambda x, y: added(n - 1, x, y).sum(1), [8, 1024], [8, 1024])),
    "a row with too many buffers": compiled("schedule.row_choice.MOST_BUFFERS", lambda c: fewest(c - 1), lambda n: on_integers(lambda x, *others: sum(others, x).sum(1), *[[8, 1024]] * n)),
    "work fused into a scatter": Threshold("schedule.row_choice._MOST_FEEDING", most, lambda n: scatter(8, 1024, steps=n)),
    "a single row": Threshold("schedule.row_choice._FEWEST_ROWS", fewest, lambda n: row_sums(n, 8192)),
    "few products": Threshold("schedule.row_choice._FEWEST_ROWS", lambda c: fewest(2 * c), lambda n: on_integers(np.matmul, [n, 4, 1024], [n, 1024, 2])),
    "a sort or a running sum as a kernel": Threshold("schedule.choice._SHORTEST_LINE", fewest, lines),
}  # fmt: skip

FUSION = {
    "small arrays": compiled("schedule.kinds.LARGEST_SMALL", most, lambda n: many_terms(2, n)),
    "a small kernel with too many arrays": compiled("schedule.plan.MOST_ARRAYS", fewest, lambda n: many_terms(n, 3)),
    "a large kernel with too many arrays": compiled("schedule.fusion.MOST_ARRAYS", lambda c: fewest(c - 1), lambda n: many_terms(n, 8200)),
    "a concatenation in stages": Threshold("schedule.forms.MOST_ARRAYS", fewest, lambda n: on_integers(lambda x: np.concatenate([x] * n), [3])),
    "a long run of small operations": smaller("schedule.plan.LONGEST_KERNEL", 20, most, lambda n: on_integers(partial(added, n), [3], [3])),
    "a long chain of large operations": Threshold("schedule.fusion._LONGEST_CHAIN", lambda c: most(c + 1), lambda n: on_integers(partial(added, n), [8200], [8200])),
    "a sum in parts": compiled("schedule.forms._FEWEST_TERMS", lambda c: fewest(2 * c), lambda n: on_integers(lambda x: x.max(0), [n, 3])),
    "too many results for parts": smaller("schedule.forms._FEWEST_RESULTS", 8, lambda c: most(c // 2), lambda n: on_integers(lambda x: x.max(0), [8192, n])),
    "several tiles": smaller("kernels.tiling._TILE", 2**14, most, lambda n: many_terms(2, n)),
    "workgroups for tiles": compiled("kernels.workgroups._WORK_PER_GROUP", lambda c: fewest(2 * c), lambda n: many_terms(2, n)),
    "a sum in stretches": compiled("kernels.folds.LONGEST_SUM", most, lambda n: on_integers(lambda x: x.sum(0), [n, 16])),
}  # fmt: skip

IREES_CODE = {
    "fused inputs": Threshold("schedule.fusion.MOST_ARRAYS", lambda c: fewest(c - 1), lambda n: many_terms(n, 3), PLAIN_CPU),
    "fused inputs of symbolic size": symbolic("schedule.fences._MOST_DYNAMIC_ARRAYS", most, lambda n: many_terms(n, 3), PLAIN_CPU),
    "64-bit places": Threshold("iree.workarounds.indexing._LARGEST_INT32", most, last_of_a_huge_table, PLAIN_CPU),
    "a constant as a parameter": compiled("ferrule.ir.primitive.SMALL_CONSTANT", most, lambda n: on_normal(lambda x: x * normal(n), [n])),
    "a call on all cores": Threshold("cost.THREAD_WAKE_UP", most, lambda n: (np.invert, [np.arange(n).astype(np.int8)])),
}  # fmt: skip

MATRICES = {
    "unrolled steps": Threshold("decompose.linear_algebra.triangular._MOST_UNROLLED", most, lambda n: on_definite(lambda a: (linalg.cholesky(a), linalg.inv(a)), n)),
    "blocks of columns": Threshold("decompose.linear_algebra.steps._NARROWEST_BLOCK", most, lambda n: on_definite(linalg.cholesky, n)),
    "wider blocks": smaller("decompose.linear_algebra.steps._MOST_BLOCKS", 2, lambda c: most(64 * c), lambda n: on_definite(linalg.cholesky, n)),
    "a matrix on all cores": Threshold("schedule.choice._LARGEST_MATRIX", most, lambda n: triangular_factor(n, 1)),
    "a batch on all cores": smaller("schedule.choice._LARGEST_MATRIX", 16, lambda c: most(4 * c), lambda n: triangular_factor(2, n, 1)),
    "short sums of reflections": Threshold("decompose.linear_algebra.reflections._SHORT_SUM", lambda c: most(2 * c), lambda n: (lambda a: linalg.qr(a).Q, [normal(n, 3, dtype=float)])),
    "reflections in a loop": Threshold("decompose.linear_algebra.reflections._MOST_UNROLLED_BLOCKS", lambda c: most(16 * c), lambda n: on_definite(lambda a: linalg.eigh(a)[1] ** 2, n), given={"decompose.linear_algebra.reflections._MOST_UNROLLED_BLOCKS": 1, "decompose.linear_algebra.steps._NARROWEST_BLOCK": 16}),
    "a large prime length": Threshold("decompose.linear_algebra.fourier._LARGEST_RADIX", lambda c: (c - 3, c + 3), transform),
    "stages on whole vectors": Threshold("decompose.linear_algebra.fourier._VECTOR", lambda c: (2 * c, 3 * c), transform),
}  # fmt: skip

GPUS = {
    "a loop on one thread": Threshold("schedule.small_loops._MOST_ELEMENTS", most, adding_loop, DEFAULT_CUDA),
    "a step too long for one thread": smaller("schedule.small_loops._MOST_EQUATIONS", 20, most, chain_in_a_loop, machine=DEFAULT_CUDA),
    "too many carries for one thread": Threshold("schedule.small_loops.MOST_BUFFERS", lambda c: fewest(c // 4), many_carries, DEFAULT_CUDA),
    "a thread for each batch element": compiled("kernels.gpu.steps._LARGEST_FOR_A_THREAD", most, lambda n: on_normal(looped(lambda c: c + c[:, ::-1]), (3, n)), VULKAN),
    "an array of each thread's own": compiled("kernels.gpu.frame.MOST_PRIVATE", most, lambda n: on_normal(lambda x: x.sum(0) + x.sum(0)[::-1], (40, n)), VULKAN),
    "a line for one workgroup": compiled("schedule.gpu.sequences._LONGEST_LINE", most, lambda n: on_integers(np.cumsum, (n,)), VULKAN),
    "updates in turn": compiled("schedule.gpu.sequences._FEW_UPDATES", most, scatter, VULKAN),
    "steps that the host queues": compiled("iree.host_loops._MOST_QUEUED", most, lambda n: adding_loop(17, n), PLAIN_VULKAN),
    "a long scatter": compiled("iree.workarounds.indexing.MOST_UPDATES_ON_VULKAN", most, scatter, PLAIN_VULKAN),
    "a wide scatter": compiled("iree.workarounds.indexing.MOST_UPDATES_ON_VULKAN", most, lambda n: scatter(1, n), PLAIN_VULKAN),
    "a long symbolic scatter": symbolic("iree.workarounds.indexing.MOST_UPDATES_ON_VULKAN", most, scatter, PLAIN_VULKAN),
}  # fmt: skip

THRESHOLDS = SUMS_AND_PRODUCTS | LOOPS | GENERATED_CODE | ROWS | FUSION
THRESHOLDS |= IREES_CODE | MATRICES | GPUS
