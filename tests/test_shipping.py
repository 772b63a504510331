"""A bundle holds only what the user chose to ship, and no write to one vanishes."""

import dataclasses
import json
import os
import pickle

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

import ferrule as fr
import ferrule.numpy as fnp
from ferrule.cli.main import app
from ferrule.compiler.summaries import fold_summaries
from ferrule.errors import BundleError, StructureError
from ferrule.inspection import closed_program
from ferrule.ir import Constant

HERE = [fr.Target("cpu").arch]
RNG = np.random.default_rng(0)
TRAIN = RNG.normal(50_000, 9_000, (40, 3))
X = RNG.normal(size=3)


def leaks(folder, secret):
    """Whether any file has an element of `secret`, as bytes or as text."""
    forms = [y for x in secret.ravel() for y in (x.tobytes(), repr(float(x))[:12].encode())]
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    return any(form in data for form in forms for data in files)


def listed(folder):
    result = CliRunner().invoke(app, ["inspect", str(folder), "--json"])
    return json.loads(result.output)["arrays"]


def test_neither_arguments_nor_summarized_data_are_stored(tmp_path):
    def standardize(x):
        return (x - fnp.mean(TRAIN, 0)) / fnp.std(TRAIN, 0)

    salaries = RNG.normal(50_000, 9_000, (5, 3))
    fr.export(standardize, salaries, path=tmp_path, targets=HERE)
    assert not leaks(tmp_path, salaries) and not leaks(tmp_path, TRAIN)
    assert fr.verify(tmp_path)
    expected = (salaries - TRAIN.mean(0)) / TRAIN.std(0)
    np.testing.assert_allclose(fr.load(tmp_path).main(salaries), expected, rtol=1e-12)
    captured = [x["type"] for x in listed(tmp_path) if "captured" in x["reason"]]
    assert captured == ["f64[3]", "f64[3]"]

    fr.export(standardize, salaries, path=tmp_path, targets=HERE, examples=[(salaries,)])
    assert leaks(tmp_path, salaries)
    assert any("given by examples=" in x["reason"] for x in listed(tmp_path))


def in_a_loop(x):
    data = fnp.asarray(TRAIN)
    return fr.iterate(lambda c: c + data.mean(0), x, until=lambda c: c[0] > 1e5, max_steps=9)


def in_a_branch(x):
    data = fnp.asarray(TRAIN)
    return fr.cond(x[0] < 9, lambda: x * data.sum(0), lambda: x)


SUMMARIES = {
    "few values": lambda x: x * fnp.mean(TRAIN[:4, 0]),
    "two elements": lambda x: x * (lambda t: np.log(t[0, 0]) + t[1, 1])(fnp.asarray(TRAIN)),
    "larger than its data": lambda x: fnp.cov(TRAIN)[:, :3] @ x,
    "a histogram": lambda x: x[0] * fnp.histogram(TRAIN, 500, (0, 1e5))[0],
    "a mask": lambda x: x * fnp.greater(TRAIN, 50_000),
    "with checks": lambda x: fnp.linalg.inv(fnp.cov(TRAIN.T)) @ x,
    "a scan": lambda x: x * fr.scan(lambda c, row: (c + row, None), np.zeros(3), TRAIN)[0],
    "noise": lambda x: x * (TRAIN + fr.random.normal(fr.random.key(0), TRAIN.shape)),
    "in a loop": in_a_loop,
    "in a branch": in_a_branch,
    "under remat": lambda x: fr.remat(lambda t, x: x * t.mean(0))(TRAIN, x),
    "a gradient": fr.grad(lambda x: np.tanh(x / fnp.std(TRAIN, 0)).sum()),
}


def exported(f):
    return fold_summaries(closed_program("export", f, (X,), {}))


def constants(program):
    return [x.primitive.value for x in program.walk() if isinstance(x.primitive, Constant)]


@pytest.mark.parametrize("name", SUMMARIES)
def test_a_summary_takes_the_place_of_its_data(name):
    traced, folded = fr.program(SUMMARIES[name], X), exported(SUMMARIES[name])
    assert any(np.isin(x, TRAIN).any() for x in constants(traced))
    assert not any(np.isin(x, TRAIN).any() for x in constants(folded))
    np.testing.assert_array_equal(folded(X), traced(X))


def test_an_empty_constant_is_exported():
    def function(x):
        return np.zeros((0, 2)) * x.sum()

    assert exported(function)(X).shape == function(X).shape


def test_what_only_grows_captured_arrays_is_not_folded():
    narrow, scales = TRAIN.astype(ml_dtypes.bfloat16), X.astype(np.float32)

    def model(x):
        weights = fnp.asarray(narrow).astype(np.float32) * scales
        return weights.T @ (weights @ x + fr.random.normal(fr.random.key(0), (40,)) + fnp.eye(40))

    folded = exported(model)
    assert [x.dtype for x in constants(folded) if x.size > 3] == [narrow.dtype]


def test_a_failing_check_of_captured_data_still_fails_only_when_reached():
    def f(x):
        return fr.cond(x[0] > 0, lambda: fnp.linalg.cholesky(-np.diag([1.0, 2, 3])) @ x, lambda: x)

    folded = exported(f)
    assert folded(-np.ones(3)).tolist() == [-1] * 3
    with pytest.raises(np.linalg.LinAlgError):
        folded(np.ones(3))


def test_export_says_when_drawn_inputs_fail_or_never_end(tmp_path):
    def guarded(x):
        fr.check(x > 100, "too small")
        return x

    exporter = fr.Exporter()
    exporter.add("guarded", guarded, 500.0)
    exporter.add("endless", lambda x: fr.while_loop(lambda y: y < 20, np.tanh, x), 30.0)
    with pytest.warns(UserWarning, match="stored no test vectors.*examples=") as caught:
        exporter.save(tmp_path, HERE)
    assert "too small" in str(caught[0].message) and "did not end" in str(caught[1].message)
    assert caught[0].filename == __file__ and not (tmp_path / "vectors").exists()
    assert fr.load(tmp_path).guarded(500.0) == 500


@dataclasses.dataclass
class Layer:
    w: np.ndarray
    training = True


def step(weights, state, layer):
    total = state["total"] + weights["w"] * (layer.w if layer.training else 0) + TRAIN[0]
    return {**state, "total": total}, total @ TRAIN.T


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    weights = {"w": np.zeros(3)}
    exporter = fr.Exporter(weights, {"total": np.zeros(3), "others": [np.zeros(2)]})
    exporter.add("step", step, Layer(X))
    weights["w"] = np.ones(3)
    exporter.save(path := tmp_path_factory.mktemp("model"), HERE)
    return path


def total_after_a_step(model):
    model.step(Layer(np.ones(3)))
    return (model.state["total"] - TRAIN[0]).round(6).tolist()


def test_inspect_lists_every_array_and_why(folder):
    items = {(x["file"], x["name"]): x["reason"] for x in listed(folder)}
    files = folder.rglob("*.safetensors")
    stored = {(x.relative_to(folder).as_posix(), name) for x in files for name in load_file(x)}
    # TRAIN[0] is in the text, and the manifest has the state's two arrays of zeros.
    assert stored < items.keys() and len(items) == len(stored) + 3
    assert items["manifest.json", "total"] == "the first state, all zeros"
    assert items["weights.safetensors", "w"] == "a weight"
    assert items["vectors/step.0.safetensors", "input.0"].endswith("`layer.w`, drawn from a seed")
    assert "captured by step" in CliRunner().invoke(app, ["inspect", str(folder)]).output


def test_the_weights_are_read_at_save(folder):
    assert total_after_a_step(fr.load(folder)) == [1, 1, 1]
    weights = {"w": np.zeros(3)}
    exporter = fr.Exporter(weights)
    exporter.add("main", lambda weights: weights["w"])
    with pytest.raises(AttributeError):
        exporter.weights = {"w": np.ones(3)}
    weights["w"] = np.zeros(4)
    with pytest.raises(StructureError, match="since main was added"):
        exporter.save(folder)


def test_a_write_to_the_state_takes_effect(folder):
    model = fr.load(folder)
    read = fr.jit(lambda: fnp.asarray(model.state["others"][0]))
    assert read().tolist() == [0, 0]
    model.state["others"][0] = [3, 4]
    assert read().tolist() == [3, 4]
    model.state["total"] = np.full(3, 5.0)
    model.state["total"][0] = 7
    assert pickle.loads(pickle.dumps(model)).state["total"].tolist() == [7, 5, 5]
    assert total_after_a_step(model) == [8, 6, 6] and model.state["others"][0].tolist() == [3, 4]

    checkpoint = model.state
    model.reset()
    assert model.state["total"].tolist() == [0, 0, 0]
    model.state = checkpoint
    assert model.state["others"][0].tolist() == [3, 4]


@pytest.mark.parametrize("key, value", [("total", np.zeros(4)), ("totla", np.zeros(3))])
def test_a_bad_write_to_the_state_raises_and_changes_nothing(folder, key, value):
    model = fr.load(folder)
    model.state[key] = value
    with pytest.raises(fr.FerruleError, match=key):
        model.step(Layer(X))
    assert total_after_a_step(model) == [1, 1, 1]


def test_no_other_attribute_of_a_bundle_can_be_set(folder):
    with pytest.raises(AttributeError, match=r"load\(path, weights="):
        fr.load(folder).weights = {"w": np.zeros(3)}


def test_an_attribute_that_export_fixed_cannot_differ_in_a_call(folder):
    model, layer = fr.load(folder), Layer(X)
    layer.note = "never read"
    np.testing.assert_array_equal(model.step(layer), fr.load(folder).step({"w": X}))
    layer.training = False
    with pytest.raises(StructureError, match=r"layer\.training is not a field"):
        model.step(layer)


def test_overwriting_mapped_weights_raises_and_replacing_them_does_not(folder, tmp_path):
    save_file({"w": np.full(3, 2.0)}, path := tmp_path / "w.safetensors")
    model, other = fr.load(folder, weights=path), path.read_bytes()[:-8] + bytes(8)
    os.link(path, same_file := tmp_path / "link")
    os.utime(path, (0, 0))
    (tmp_path / "new").write_bytes(other)
    os.replace(tmp_path / "new", path)
    assert total_after_a_step(model) == [2, 2, 2]
    same_file.write_bytes(other)
    with pytest.raises(BundleError, match="overwritten"):
        model.step(Layer(X))
