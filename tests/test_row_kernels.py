"""The kernels that go row by row: their regions on the interpreter, and their code on the CPU."""

import numpy as np
import pytest

import cases
import cases_library
import ferrule as fr
from ferrule import nn
from ferrule.compiler.targets import host_levels
from ferrule.ir.verifier import verify
from ferrule.trace.interpreter import interpret
from ferrule_lowering.pipeline import legalize
from ferrule_lowering.schedule import choice, product_shapes, row_choice
from ferrule_lowering.target import Machine
from legalized import Legalized
from support import assert_same, assert_target_matches_interpreter, leaves, normal, seeded, slow

ROWS = cases.CASES | cases_library.CASES


def normalized(x, gain):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(-1, keepdims=True) + 1e-3) * gain


def attended(q, k, v):
    heads = [x.reshape(*x.shape[:2], 2, -1).swapaxes(1, 2) for x in (q, k, v)]
    return nn.attention(*heads, is_causal=True)


def potential(points):
    return np.sum(1 / np.sqrt(np.sum((points[:, None] - points) ** 2, -1) + 1))


def with_specials(x):
    x.flat[:: x.size // 7 + 1] = np.resize([np.nan, -0.0, np.inf, 0.0, -np.inf], 7)[: x.size]
    return x


def squares(function):
    return lambda *args: np.sum(np.sin(function(*args)))


def calls_at(a, b, c, dtype):
    """From sizes of about 4, 40 and 70: each function, its arguments, and the kernel it needs."""
    x, gain, rng = normal(a, b, c, dtype=dtype), normal(c, dtype=dtype), seeded("places")
    sequences = [normal(a, b, 2 * c, dtype=dtype, seed=n) / 4 for n in range(3)]
    images, filters = normal(a, b // 4, c // 2, 5, dtype=dtype), normal(3, 2, 5, b, dtype=dtype) / 4
    deep = [normal(a, 5, c // 2, b // 3, dtype=dtype), normal(3, 2, b // 3, 19, dtype=dtype) / 8]
    places = rng.integers(-b, b, (a, c))

    def blurred(x, w):
        return np.maximum(nn.conv(x, w, padding="same", dilation=(1, 2)), 0)

    def cropped(x, w):
        y = [nn.conv(x * n, w, padding=[(2, 1), (0, 3)]) for n in (1, 2, 3)]
        return y[0][1:, 1:-1, :-2], y[1][:, 3:, 1:-4], y[2][:, 1:], y[2]

    def scattered(x, places):
        blank, updates = np.full_like(x, 0.5, shape=(b - 3, b)), x.swapaxes(1, 2)
        return [
            getattr(fr.at(blank)[places], kind)(updates, mode="drop") for kind in ("add", "max")
        ]

    return {
        "softmax": (lambda x: nn.softmax(x[:, ::-1] * 9), [x], "row"),
        "extremes": (lambda x: (x.max(-1), x.argmin(-1), (x > 3).any((1, 2))), [with_specials(+x)], "row"),
        "norm": (fr.value_and_grad(squares(normalized), (0, 1)), [x, gain], "row"),
        "attention": (fr.grad(squares(attended), (0, 1, 2)), sequences, "row"),
        "pairs": (fr.grad(potential), [normal(b + c, 3, dtype=dtype)], "row"),
        "conv": (fr.grad(squares(blurred), (0, 1)), [images, filters], "row"),
        "deep_conv": (fr.grad(squares(blurred), (0, 1)), deep, "row"),
        "cropped": (cropped, deep, "row"),
        "strided": (lambda x, w: (nn.conv(x, w, stride=2), nn.max_pool(x, 3, stride=1)), [images, filters], "row"),
        "running": (lambda x: (x.cumsum(-1), np.maximum.accumulate(x[..., ::-1], -1)), [x], "row"),
        "sorts": (lambda x: (np.sort(x), np.argsort(x.ravel()), np.argsort(x > 0)), [with_specials(x.round(1))], "row"),
        "vector": (lambda x, v: x.reshape(-1, c).repeat(9, 0) @ v, [x, gain], "row"),
        "embedding": (fr.grad(squares(lambda t, i: t[i])), [x[0], places], "scatter"),
        "scatters": (scattered, [x, places], "scatter"),
    }  # fmt: skip


def test_the_gradient_of_a_padded_convolution_computes_no_edges():
    function, args, _ = calls_at(4, 40, 64, np.float32)["deep_conv"]
    legal = legalize(fr.program(function, *args), Machine("cpu", True, "x86-64-v3", 32, 16))[0]
    assert "slice" not in [equation.primitive.name for equation in legal.equations]


def drawn_sizes(seed):
    return seeded(f"rows {seed}").integers([4, 40, 64], [7, 60, 100]).tolist()


@pytest.mark.parametrize("seed", [0, slow(1)])
@pytest.mark.parametrize("name", calls_at(4, 40, 64, float))
def test_regions_give_what_their_operations_do(name, seed):
    function, args, kernel = calls_at(*drawn_sizes(seed), np.float64)[name]
    program = fr.program(function, *args)
    legal = legalize(program, Machine("cpu", True, "x86-64-v3", 32, 16))[0]
    verify(legal)
    assert f"{kernel}_kernel" in [equation.primitive.name for equation in legal.equations]
    assert_same(interpret(legal, args), list(map(np.asarray, leaves(program(*args)))), 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "level"), [(0, host_levels()[0]), *((1, x) for x in host_levels()[1:2])]
)
def test_row_kernels_at_random_sizes(number, level):
    """The cases are dealt out among the vector widths, so that each is compiled once."""
    calls = calls_at(*drawn_sizes(level), np.float32)
    calls = dict(list(calls.items())[number :: len(host_levels()[:2])])
    wide = calls_at(*drawn_sizes(number), np.float64)
    calls |= {
        f"{name} in float64": wide[name] for name in ("attention", "sorts", "running")[number::2]
    }
    rows = {name: call[:2] for name, call in calls.items()}
    assert_target_matches_interpreter(rows, fr.Target("cpu", arch=level), 2e-4)


def test_row_kernels_take_a_symbolic_count_of_rows_from_zero(tmp_path):
    def function(x, gain, table, places):
        gradients = fr.grad(squares(normalized), (0, 1))(x, gain)
        rows = fr.grad(squares(lambda table: fr.at(table)[places].get(mode="clip")))(table)
        return gradients, rows, np.sort(x), x.cumsum(1), x @ table.T

    def arguments(count):
        return normal(count, 100), normal(100), normal(90, 100), np.arange(count) % 90

    n = fr.Dim("n", min=0)
    specs = fr.Spec((n, 100), "float32"), *arguments(1)[1:3], fr.Spec((n,), "int64")
    assert fr.lower(function, *specs, target="cpu").count("flow.dispatch @rows") >= 2
    fr.export(function, *specs, path=tmp_path, targets=[fr.Target("cpu").arch], examples=())
    for count in (0, 1, 7, 9001):
        expected = fr.program(function, *arguments(count))(*arguments(count))
        assert_same(fr.load(tmp_path).main(*arguments(count)), expected, 2e-4)


@pytest.mark.parametrize("batch", [1, 5])
@pytest.mark.parametrize("options", [{"stride": 2}, {"stride": (1, 3), "dilation": (2, 1)}])
def test_large_windows_are_added_back_with_no_scatter(batch, options):
    x, w = normal(batch, 15, 14, 9), normal(5, 4, 9, 3)
    gradient = fr.grad(squares(lambda x: nn.conv(x, w, **options)))
    assert "scatter" not in str(fr.plan(gradient, x))
    assert_same(Legalized(gradient, x).by_kernel_code(x), gradient(x))


def test_a_region_with_more_arrays_than_a_kernel_has_buffers_is_split():
    function = lambda xs: nn.softmax(sum(xs))
    arrays = [normal(130, 64, seed=n) for n in range(40)]
    assert_target_matches_interpreter({"many": (function, [arrays])}, "cpu")


@pytest.fixture
def eager(monkeypatch):
    """Makes a kernel of whatever can be one, however small."""
    for name in ("_SHORTEST_ROW", "_FEWEST_ELEMENTS", "_FEWEST_WINDOWS"):
        monkeypatch.setattr(row_choice, name, 1)
    monkeypatch.setattr(choice, "_SHORTEST_LINE", 2)
    monkeypatch.setattr(product_shapes, "_FEWEST_MULTIPLY_ADDS", 2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ROWS)
def test_every_case_keeps_its_result_in_the_smallest_rows(name, eager):
    function, args = ROWS[name]
    program = fr.program(function, *args)
    legal = legalize(program, Machine("cpu", True, "x86-64-v3", 32, 16))[0]
    verify(legal)
    found = interpret(legal, list(map(np.asarray, leaves(args))))
    assert_same(found, list(map(np.asarray, leaves(program(*args)))))


def test_sorts_and_running_sums_inside_a_loop():
    def step(h, x):
        return np.sort(h + x @ np.eye(70, dtype="f4")).cumsum() / 70, np.sort(x) @ np.eye(
            70, dtype="f4"
        )

    assert_target_matches_interpreter(
        {"loop": (lambda xs: fr.scan(step, xs[0], xs), [normal(40, 70)])}, "cpu"
    )
