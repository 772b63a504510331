"""`verify`, `check_targets` and `diff(run=True)` catch an error of 1%, and pass right results."""

import functools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

import ferrule as fr
import planted
from ferrule import testing
from ferrule.bundle import manifest, tensors
from ferrule.bundle.tolerances import compare
from ferrule.testing import check_gradients, check_targets
from support import normal, slow

HOST = fr.Target("cpu").arch
MASKED = np.float32([1, 2, 3, -1e9])
SAMPLES = pytest.mark.parametrize(
    ("name", "storage"),
    [
        ("digits", bfloat16),
        *(slow(name, np.float32) for name in ("digits", "convnet", "gpt2")),
        *(slow(name, bfloat16) for name in ("convnet", "gpt2")),
    ],
)


def rewrite(bundle, file, change):
    """Changes a file of arrays, and seals the bundle again."""
    path, fields = bundle / file, json.loads((bundle / "manifest.json").read_text())
    tensors.write(path, change({key: x.copy() for key, x in tensors.read(path).items()}))
    fields["files"][file] = {"bytes": path.stat().st_size, "sha256": manifest.file_checksum(path)}
    fields["checksum"] = manifest.own_checksum(fields)
    (bundle / "manifest.json").write_text(json.dumps(fields))


def verdicts(old, new, *args):
    found = fr.diff(fr.program(old, *args), fr.program(new, *args), run=True)
    return {
        "rounding": "only by rounding" in str(found),
        "different": "results differ:" in str(found),
    }


def differs(old, new, *args):
    return verdicts(old, new, *args) == {"rounding": False, "different": True}


def only_rounds(old, new, *args):
    return verdicts(old, new, *args) == {"rounding": True, "different": False}


@pytest.mark.slow
@SAMPLES
def test_verify_catches_one_percent_in_any_layer(name, storage, target, tmp_path):
    model = getattr(planted, name)()
    exporter = fr.Exporter(weights=model.weights(storage))
    exporter.add("main", model.__call__, model.x)
    exporter.save(tmp_path, [HOST if target == "cpu" else target])
    assert fr.verify(tmp_path, [target])
    for layer in model.layers:
        gains = {f"gains.{key}": x for key, x in model.weights(storage, layer)["gains"].items()}
        rewrite(tmp_path, "weights.safetensors", lambda stored, gains=gains: stored | gains)
        (outcome,) = fr.verify(tmp_path, [target]).outcomes
        assert outcome.status == "failed" and "`result` differs" in outcome.reason, layer


@pytest.mark.slow
@SAMPLES
def test_check_targets_catches_one_percent_in_any_layer(name, storage, target, monkeypatch):
    model = getattr(planted, name)()
    right, compiled = model.weights(storage), fr.jit(model.__call__, target=target)
    check_targets(model.__call__, right, model.x, targets=[target])
    for layer in model.layers:
        wrong = compiled(model.weights(storage, layer), model.x)
        monkeypatch.setattr(testing, "jit", lambda f, target, wrong=wrong: lambda *_: wrong)
        with pytest.raises(AssertionError, match="result differs"):
            check_targets(model.__call__, right, model.x, targets=[target])


@SAMPLES
def test_diff_catches_one_percent_in_any_layer(name, storage):
    model = getattr(planted, name)()
    right = functools.partial(model, model.weights(storage))
    assert only_rounds(right, lambda x: right(x) * np.float32(0.7) / np.float32(0.7), model.x)
    for layer in model.layers:
        assert differs(right, functools.partial(model, model.weights(storage, layer)), model.x)


def test_diff_looks_behind_a_mask():
    def masked(change):
        return lambda x: np.where(np.arange(4) < 3, change(x), MASKED[3])

    assert differs(masked(np.positive), masked(lambda x: -100 * x), MASKED)
    assert differs(masked(np.positive), masked(lambda x: 1.0001 * x), MASKED)
    assert only_rounds(masked(np.exp), masked(lambda x: np.exp(x / 2) ** 2), MASKED)


def test_diff_follows_what_is_rounded():
    narrow, wide = (fr.Spec((64,), dtype) for dtype in (bfloat16, "f4"))
    assert only_rounds(lambda x, y: x * y * y, lambda x, y: x * (y * y), narrow, narrow)
    assert differs(np.sin, lambda x: np.sin(x.astype(bfloat16).astype("f4")), wide)

    def scaled(gain):
        return lambda codes, scales, x: (codes.astype(bfloat16) * scales).astype("f4") @ x * gain

    assert differs(scaled(1), scaled(1.001), fr.Spec((8, 64), "int4"), narrow, wide)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle")
    fr.export(
        lambda x: x * 0.7 / 0.7000001, MASKED, path=path, targets=[HOST], examples=[(MASKED,)]
    )
    return path


@pytest.fixture
def changed(exported, tmp_path):
    def change(function):
        shutil.copytree(exported, tmp_path, dirs_exist_ok=True)
        rewrite(tmp_path, "vectors/main.0.safetensors", function)
        return tmp_path

    return change


@pytest.mark.slow
@pytest.mark.parametrize("keys", [("input.0", "bound.0"), ("input.0",)], ids=["new", "old"])
def test_a_mask_hides_nothing_with_or_without_stored_bounds(changed, keys):
    def expecting(values):
        return changed(lambda old: {key: old[key] for key in keys} | {"output.0": values})

    assert fr.verify(expecting(MASKED))
    assert not fr.verify(expecting(np.float32([5000, -70000, 0, -1e9])))
    assert not fr.verify(bundle := expecting(np.float32([1.01, 2, 3, -1e9])))
    assert fr.verify(bundle, rtol=0.02) and fr.verify(bundle, atol=0.02)
    assert not fr.verify(bundle, rtol=1e-3) and not fr.verify(bundle, atol=1e-3)
    assert not fr.verify(expecting(MASKED), rtol=0, atol=0)


def test_without_bounds_small_values_borrow_the_scale_of_their_array_but_not_of_a_mask():
    assert not compare([5000, -70000, 0, -1e9], MASKED, None, "float32").agrees
    assert not compare([0.1, -1e4, -1e4], np.float32([0, -1e4, -1e4]), None, "float32").agrees
    assert compare([1e-4, 20, -1e9], np.float32([1e-7, 20, -1e9]), None, "float32").agrees


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda old: {"input.0": old["input.0"]}, "lacks the array output.0"),
        (lambda old: old | {"bound.0": np.int8([1, 2])}, "does not fit output.0"),
        (lambda old: old | {"bound.0": MASKED}, "does not fit output.0"),
    ],
)
def test_a_malformed_vector_fails(changed, change, reason):
    (outcome,) = fr.verify(changed(change)).outcomes
    assert outcome.status == "failed" and reason in outcome.reason


def test_a_bound_takes_one_byte(exported):
    stored = tensors.read(Path(exported, "vectors", "main.0.safetensors"))
    assert stored["bound.0"].nbytes == MASKED.size


def wrong_by(factor):
    return fr.custom_jvp(lambda x: (np.sin(x), lambda t: t * np.cos(x) * factor))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "beside",
    [
        lambda x, y: np.where(np.arange(6) < 2, y, -1e9),
        lambda x, y: y + np.float32([0, 0, 0, 0, -1e9, -1e9]),
        lambda x, y: y * np.float32([1, 1, 1, 1, 1, 0]) + x * np.float32([0, 0, 0, 0, 0, 1e7]),
        lambda x, y: y[1:].sum() + 1e6 * (x[0] - 0.5),
    ],
    ids=["selected mask", "added mask", "large result", "large partial"],
)
def test_one_large_value_hides_no_wrong_gradient(beside, dtype):
    x = np.array([0.5, 0.3, -0.8, 1.1, 0.2, 0.9], dtype)
    check_gradients(lambda x: beside(x, np.sin(x)), x)
    with pytest.raises(AssertionError, match="is wrong"):
        check_gradients(lambda x: beside(x, wrong_by(1.2)(x)), x)


def test_a_total_that_nothing_collects_is_no_result():
    total = fr.Total()
    check_targets(lambda x: (total.add(x), np.tanh(x))[1], normal(3), targets=["cpu"])
