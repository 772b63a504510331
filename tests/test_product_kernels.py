"""Large products: narrow weights in registers, the work that follows, and windows."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn

import ferrule as fr
from ferrule import nn
from ferrule.compiler.lowering import machine_of
from ferrule.compiler.targets import for_bundle
from ferrule.runtime.processors import host_levels, runnable_levels
from ferrule_lowering.codegen.verifier import verify
from ferrule_lowering.kernels.dispatch import Dispatch
from legalized import CPU, Legalized
from support import alone, assert_same, normal, slow_except, together

NARROW = {
    "bfloat16": lambda w: w.astype(bfloat16),
    "float16": lambda w: w.astype(np.float16),
    "float8": lambda w: w.astype(float8_e4m3fn),
    "8 bits": lambda w: fr.quantize(w, 8),
    "4 bits": lambda w: fr.quantize(w, 4),
}
LAYOUTS = {
    "x @ w.T": (lambda x, w: x @ w.astype(np.float32).T, (288, 256)),
    "x @ w": (lambda x, w: x @ w.astype(np.float32), (256, 288)),
    "w @ x.T": (lambda x, w: w.astype(np.float32) @ x.T, (288, 256)),
}
ROWS = fr.Dim("rows", 0)


def kernels(legal):
    return [each for each in legal.program.walk() if isinstance(each.primitive, Dispatch)]


def largest_stored(legal):
    return max(y.spec.size for each in kernels(legal) for y in each.results)


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", NARROW)
def test_narrow_weights_are_never_stored_wide(kind, layout, rows):
    function, shape = LAYOUTS[layout]
    x, w = normal(rows, 256), NARROW[kind](normal(*shape))
    legal = Legalized(function, x, w)
    assert largest_stored(legal) <= 20 * 288
    assert_same(legal(x, w), function(x, w))


@pytest.mark.parametrize("layout", ["x @ w.T", "x @ w"])
@pytest.mark.parametrize("kind", slow_except(["4 bits"], NARROW))
def test_their_code_is_right_and_in_bounds_for_any_count_of_rows(kind, layout):
    function, w = LAYOUTS[layout][0], NARROW[kind](normal(32, 32))
    legal = Legalized(function, fr.Spec((ROWS, 32), "float32"), w)
    for rows in 0, 3, 17:
        assert_same(legal.by_kernel_code(x := normal(rows, 32), w, rows=rows), function(x, w))


@pytest.mark.parametrize("layout", ["x @ w.T", "x @ w"])
def test_a_panel_leaves_room_on_the_stack_for_the_constants(layout):
    function, w = LAYOUTS[layout][0], NARROW["4 bits"](normal(512, 512))
    for each in kernels(Legalized(function, normal(64, 512), w)):
        verify(each.primitive.launch(*(x.spec for x in each.operands)).kernel)


@pytest.mark.parametrize("level", slow_except([fr.Target("cpu").arch], host_levels()))
def test_they_are_right_once_compiled(level):
    calls = [
        (LAYOUTS[layout][0], (normal(rows, 256), NARROW[kind](normal(*LAYOUTS[layout][1]))))
        for kind, rows in [
            ("bfloat16", 1),
            ("float16", 7),
            ("8 bits", 2),
            ("4 bits", 1),
            ("4 bits", 30),
        ]
        for layout in ("x @ w.T", "x @ w")
    ]
    function, args = together(calls)
    assert_same(fr.jit(function, target=fr.Target("cpu", arch=level))(args), function(args))


def gated(x, gate, up, bias, rest):
    return rest + nn.silu(x @ gate.T + bias) * (x @ up.T)


def test_a_gated_layer_with_its_bias_and_residual_is_one_kernel():
    args = normal(2, 9, 70), normal(67, 70), normal(67, 70, seed=1), normal(67), normal(2, 9, 67)
    legal = Legalized(gated, *args)
    assert len(kernels(legal)) == 1
    assert_same(legal.by_kernel_code(*args), gated(*args))


def test_a_value_that_is_also_read_elsewhere_ends_the_epilogue():
    def both(x, w, b):
        return (y := x @ w + b), np.maximum(y, 0) * y.T.T[::-1]

    args = normal(40, 50), normal(50, 60), normal(60)
    assert_same(Legalized(both, *args).by_kernel_code(*args), both(*args))


def test_an_operand_that_a_product_reads_is_not_overwritten_by_its_epilogue():
    x, w = normal(64, 64), normal(64, 64, seed=1)
    for step in lambda x, w: x + x @ w, lambda x, w: x.T + w @ w, lambda x, w: x - w @ w:
        assert_same(fr.jit(step, donate_argnums=0)(fr.device_put(x), w), step(x, w))


def test_an_infinite_scale_beside_a_masked_vector_gives_no_nan():
    def scaled(x, codes, scale):
        return x @ (codes.astype(np.float32) * scale[:, None]).T

    x, codes, scale = np.ones((2, 259), np.float32), np.ones((128, 259), np.int8), normal(128)
    scale[5] = np.inf
    assert_same(
        Legalized(scaled, x, codes, scale).by_kernel_code(x, codes, scale), scaled(x, codes, scale)
    )


CONVOLUTIONS = {
    "3 x 3": ((3, 3, 16, 24), {"padding": "same"}),
    "strided": ((3, 3, 16, 24), {"stride": 2}),
    "1 x 1": ((1, 1, 16, 40), {}),
    "1 x 1 and strided": ((1, 1, 16, 160), {"stride": 2}),
    "grouped": ((3, 3, 8, 24), {"groups": 2}),
    "depthwise": ((3, 3, 1, 16), {"groups": 16, "stride": 2, "padding": "same"}),
}


@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_a_convolution_takes_its_normalization_and_activation(name, tmp_path):
    shape, options = CONVOLUTIONS[name]

    def layer(x, w, gain, bias):
        return np.maximum(nn.conv(x, w, **options) * gain + bias, 0)

    args = normal(3, 21, 19, 16), normal(*shape) / 8, normal(shape[-1]), normal(shape[-1], seed=1)
    legal = Legalized(layer, *args, machine=CPU)
    assert len(kernels(legal)) == 1 + ("padding" in options)  # which is a copy
    assert_same(legal(*args), layer(*args))


@pytest.mark.slow
def test_convolutions_are_right_once_compiled_for_any_batch(tmp_path):
    weights = [normal(*shape) / 8 for shape, _ in CONVOLUTIONS.values()]

    def layers(x):
        pairs = zip(weights, CONVOLUTIONS.values(), strict=True)
        return [np.maximum(nn.conv(x, w, **options), 0) for w, (_, options) in pairs]

    fr.export(layers, fr.Spec((ROWS, 21, 19, 16), "float32"), path=tmp_path, targets=alone("cpu"))
    for batch in 0, 1, 5:
        assert_same(fr.load(tmp_path).main(x := normal(batch, 21, 19, 16)), layers(x))


def narrow_pair(dtype, rows, shape):
    if dtype == np.int8:
        rng = np.random.default_rng(rows)
        return [rng.integers(-128, 128, each, np.int8) for each in ((rows, shape[0]), shape)]
    return normal(rows, shape[0], dtype=dtype), normal(*shape, dtype=dtype)


def in_both_layouts(x, w, flipped):
    return nn.contract(x, w, [(1, 0)]) + 1, nn.contract(x, flipped, [(1, 1)])


@pytest.mark.parametrize("dtype", [bfloat16, np.int8])
def test_the_code_for_two_narrow_operands_is_right_and_in_bounds(dtype):
    machine, (x, w) = (
        machine_of(fr.Target("cpu", arch="x86-64-v4-bf16")),
        narrow_pair(dtype, 19, (64, 80)),
    )
    legal = Legalized(in_both_layouts, fr.Spec((ROWS, 64), dtype), w, w.T.copy(), machine=machine)
    assert [each.primitive.in_words for each in kernels(legal)] == [True] * 2
    for part in x, x[:2]:
        found = legal.by_kernel_code(part, w, w.T.copy(), rows=len(part))
        assert_same(found, in_both_layouts(part, w, w.T))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("level", "dtype"), [("x86-64-v4-bf16", bfloat16), ("x86-64-v4-vnni", np.int8)]
)
def test_a_level_with_narrow_products_is_taken_only_where_it_runs(level, dtype, tmp_path):
    x, w = narrow_pair(dtype, 45, (576, 144))
    args = x, w, w.T.copy()
    fr.export(in_both_layouts, *args, path=tmp_path, targets=[*alone("cpu"), level])
    outcomes = {each.arch: each.status for each in fr.verify(tmp_path).outcomes}
    assert outcomes[level] == ("passed" if level in runnable_levels() else "not run")
    assert_same(fr.load(tmp_path).main(*args), in_both_layouts(*args))
    assert level not in [each.arch for each in for_bundle(["cpu"])]


@pytest.mark.parametrize("view", [np.fliplr, np.transpose, lambda y: y[:1]])
def test_a_product_that_is_also_read_through_a_view_is_stored(view):
    def f(x):
        y = x @ x
        return y + view(y), view(y := x.T @ x) * y

    assert_same(Legalized(f, x := normal(48, 48))(x), f(x), 1e-4)


def test_weights_whose_window_is_innermost_are_transposed_and_no_windows_are_stored():
    def function(x, w):
        return fr.nn.conv(x, w.transpose(2, 3, 1, 0), padding="same")

    args = normal(1, 7, 7, 256), normal(256, 256, 3, 3)
    assert "f32[256,9,256]" in (plan := str(fr.plan(function, *args))) and "7,3,3," not in plan
    assert_same(fr.jit(function)(*args), function(*args), 1e-4)


@pytest.mark.parametrize("shape", [(48, 64), (32, 96), (64, 1, 48, 1), (3072,)])
def test_an_epilogue_may_reshape_a_transposed_product(shape):
    def layer(x, w, b):
        return np.maximum((x @ w).T + 1, 0).reshape(shape) * b

    args = normal(48, 40), normal(40, 64), normal(*shape)
    assert_same(Legalized(layer, *args).by_kernel_code(*args), layer(*args), 1e-4)
