"""The dtypes of a byte or less, against ml_dtypes."""

import numpy as np
import pytest

import ferrule as fr
from ferrule import dtypes
from support import (
    alone,
    assert_compiles_for_cuda,
    assert_same,
    assert_target_matches_interpreter,
    normal,
    seeded,
)

NARROW = list(dtypes.LOW_PRECISION)


def every_value(dtype):
    return np.arange(2 ** dtypes.bit_width(dtype)).astype(np.uint8).view(dtype)


def hard_inputs(dtype):
    """Every value, every tie between two, and their neighbours."""
    values = every_value(dtype).astype(np.float32)
    if dtypes.is_integer(dtype):
        return np.arange(-300, 300, dtype=np.int32)
    values = np.unique(values[np.isfinite(values)]).astype(np.float64)
    ties = (values[1:] + values[:-1]) / 2
    beyond = values[-1] * np.array([1.03, 1.036, 1.0715, 1.125, 1.5])
    with np.errstate(over="ignore"):
        x = np.concatenate([values, ties, beyond, -beyond, [0, 1e30]]).astype(np.float32)
    x = np.concatenate([x, *(np.nextafter(x, np.float32(side)) for side in (-np.inf, np.inf))])
    x = x[(x == 0) | (np.abs(x) >= np.finfo(np.float32).tiny)]
    return np.concatenate([x, np.float32([np.inf, -np.inf, np.nan, -0.0])])


def conversions(wide, narrow):
    return (
        [x.astype(dtype) for x, dtype in zip(wide, NARROW, strict=True)],
        [x.astype(np.float32) for x in narrow],
    )


@pytest.mark.slow_on("vulkan")
def test_conversions_match_ml_dtypes_bit_for_bit(target):
    args = list(map(hard_inputs, NARROW)), list(map(every_value, NARROW))
    with np.errstate(all="ignore"):
        codes, values = conversions(*args)
    found = fr.jit(conversions, target=target)(*args)
    for dtype, ours, theirs in zip(NARROW, found[0], codes, strict=True):
        np.testing.assert_array_equal(np.asarray(ours).view("u1"), theirs.view("u1"), str(dtype))
    for dtype, ours, theirs in zip(NARROW, found[1], values, strict=True):
        np.testing.assert_array_equal(ours, theirs, str(dtype))
        assert (np.signbit(ours) == np.signbit(theirs))[~np.isnan(theirs)].all()


def work(x, i):
    written, is_plain = x.copy(), isinstance(x, np.ndarray)
    written[i, 1:] = x[:2, :-1]
    turned = x[[0, 0, 1]] if is_plain else fr.scan(lambda c, row: (row, c), x[0], x)[1]
    largest = x.max(1).astype(x.dtype)  # ml_dtypes has no loop for it, and NumPy widens integers
    return x * x[::-1], x > x[0], x.T, x[i], written, largest, turned, x[1, 2]


def arguments():
    rng = seeded("narrow")
    finite = [x[np.isfinite(x.astype(np.float32))] for x in map(every_value, NARROW)]
    return [
        rng.choice(x[np.abs(np.log2(1 + abs(x.astype(float))) - 2) <= 2][-8:], (3, 5))
        for x in finite
    ]


def on_each(arrays, i):
    return [work(x, i) for x in arrays]


@pytest.mark.slow_on("vulkan")
def test_arithmetic_and_moves_give_numpys_values(target):
    args = arguments(), np.array([2, 0])
    with np.errstate(all="ignore"):
        assert_same(fr.jit(on_each, target=target)(*args), on_each(*args))


@pytest.mark.slow
def test_all_of_it_compiles_for_cuda():
    assert_compiles_for_cuda(on_each, arguments(), np.array([2, 0]))


def test_all_of_it_has_a_portable_text():
    for x in arguments():
        text = fr.lower(work, x, np.array([2, 0]))
        read = fr.from_stablehlo(text)
        assert fr.lower(read, *read.input_specs) == text


@pytest.mark.parametrize(("dtype", "bits"), [("int4", 4), ("float4_e2m1fn", 4), ("uint1", 1)])
def test_weights_of_under_a_byte_are_packed(dtype, bits, tmp_path):
    w = np.abs(normal(64, 1024)).clip(0, 1.4).astype(dtype)
    exporter = fr.Exporter(weights=w)
    exporter.add("main", lambda w, x: w.astype(np.float32) @ x, fr.Spec((1024,), "float32"))
    exporter.save(path := tmp_path / "packed.ferrule", targets=alone("cpu"))
    assert (path / "weights.safetensors").stat().st_size < w.size * bits // 8 + 500
    assert_same(fr.load(path).main(normal(1024)), w.astype(np.float32) @ normal(1024))
    assert f"tensor<64x{1024 * bits // 8}x" in fr.lower(lambda w: w.T, w, target="cpu")


@pytest.mark.slow_on("vulkan")
def test_a_large_product_can_be_stored_as_bfloat16(target):
    x, w = (normal(n, 256).astype(dtypes.BFLOAT16) for n in (1024, 256))
    assert_target_matches_interpreter({"product": (np.matmul, [x, w])}, target)
