"""`quantize` narrows a nest of weights, and the code that uses them stays as it is."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, int4

import ferrule as fr
from support import alone, assert_same, normal


@pytest.mark.parametrize(("bits", "codes", "error"), [(8, np.int8, 0.006), (4, int4, 0.085)])
@pytest.mark.parametrize("scale", [1, 1e-20, 1e25])
def test_the_error_is_that_of_its_bits_at_any_scale(bits, codes, error, scale):
    w = normal(40, 96)
    narrow = fr.quantize(w * np.float32(scale), bits)
    assert (narrow.codes.dtype, narrow.scales.shape, narrow.shape) == (codes, (40, 3), w.shape)
    assert np.linalg.norm(np.asarray(narrow, float) / scale - w) < error * np.linalg.norm(w)


def test_only_float_matrices_of_whole_blocks_change_and_ties_stay():
    w = normal(4, 64, dtype=bfloat16)
    others = [
        normal(64),
        normal(4, 33),
        np.ones((4, 64), int),
        normal(2, 2, 32),
        1.5,
        normal(0, 32),
    ]
    found = fr.quantize({"z": w, "others": others, "a": w, "zeros": np.zeros((2, 32))})
    assert list(found) == ["z", "others", "a", "zeros"] and found["z"].codes is found["a"].codes
    assert all(a is b for a, b in zip(found["others"], others, strict=True))
    assert_same(np.asarray(found["zeros"]), np.zeros((2, 32), np.float32))


def model(w, x, rows):
    products = x @ w.T, (w @ x.T).T, np.einsum("bk,nk->bn", x, w), np.dot(x[:, : len(w)], w)[:, :8]
    parts = (
        w[rows],
        w[1:3, ::2],
        w[2],
        np.concatenate([w, w]),
        2 * w + x[0],
        w.sum(0),
        w.reshape(-1),
    )
    return *products, *parts, fr.nn.relu(w)


def test_a_model_runs_unchanged_in_numpy_under_jit_and_from_a_bundle(tmp_path):
    w, x, rows = normal(8, 64), normal(3, 64), np.array([[7, 0], [-1, 2]])
    narrow = fr.quantize(w, 4)
    expected = model(np.asarray(narrow), x, rows)
    exporter = fr.Exporter(weights=fr.quantize(-w, 4))
    exporter.add("run", model, x, rows)
    exporter.save(tmp_path, alone("cpu"))
    served = fr.load(tmp_path, weights=narrow).run(x, rows)
    assert_same([model(narrow, x, rows), fr.jit(model)(narrow, x, rows), served], [expected] * 3)
    assert fr.verify(tmp_path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fr.quantize(normal(2, 32), 3), "8 or 4 bits"),
        (lambda: fr.quantize(normal(2, 32), block=0), "positive block"),
        (
            lambda: fr.quantize({"w": np.full((2, 32), np.nan)}),
            "`w` has elements that are not finite",
        ),
        (lambda: fr.quantize([fr.quantize(normal(2, 32))]), "quantized already"),
        (lambda: np.negative(normal(2, 32), out=fr.quantize(normal(2, 32))), "cannot be written"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
