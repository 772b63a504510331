"""Export, load and verify."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import ferrule as fr
import models
from ferrule.bundle import manifest, tensors, writing
from ferrule.dtypes import BFLOAT16
from ferrule.errors import BundleError, TargetError
from support import assert_same, normal

HOST, X = fr.Target("cpu").arch, normal(5, 3)
FORMAT_1 = Path(__file__).parent / "fixtures" / "format1.ferrule"
EMPTY = {"bytes": 0, "sha256": ""}
EXPECTED = models.predict(models.WEIGHTS, models.STATE, X)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundles") / "model.ferrule"
    models.exporter().save(path, ["cpu", "vulkan", "cuda", "aarch64"])
    return path


@pytest.fixture
def bundle(exported, tmp_path):
    return Path(shutil.copytree(exported, tmp_path / "copy.ferrule"))


def contents(folder):
    return {x.relative_to(folder): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


def edit_manifest(folder, change, reseal=True):
    fields = json.loads((folder / "manifest.json").read_text())
    change(fields)
    if reseal:
        fields["checksum"] = manifest.own_checksum(fields)
    (folder / "manifest.json").write_text(json.dumps(fields))


def export_negative(path, **options):
    fr.export(np.negative, X, path=path, targets=[HOST], **options)


def test_entry_points_share_weights_and_state(exported, target):
    model = fr.load(exported, target)
    scores, best = model.predict(x=X)
    assert_same((scores, best), tuple(EXPECTED[1]))
    assert (model.square(9), model.state["calls"], model.target) == (81, 2, target)
    assert model.state["total"].device == scores.device == target
    with pytest.raises(IndexError, match="out of bounds"):
        model.square(100)
    checkpoint = model.state
    assert_same(checkpoint, {"calls": np.int64(2), "total": EXPECTED[0]["total"]})
    model.reset()
    assert model.state["calls"] == 0 and not model.state["total"].any()
    model.state = checkpoint
    assert model.predict(X[:1]).best.shape == (1,) and model.state["calls"] == 3


def test_a_bundle_of_format_1_opens_whole(target):
    model = fr.load(FORMAT_1, target)
    assert_same(tuple(model.predict(X)), tuple(EXPECTED[1]))
    assert (model.square(7), model.state["calls"]) == (49, 2)
    assert fr.verify(FORMAT_1, [target])


def test_the_best_variant_is_chosen_and_software_is_the_last_resort(exported, monkeypatch):
    from ferrule.bundle import choosing

    monkeypatch.setattr(choosing, "why_unavailable", lambda name: "none" * (name == "cuda"))
    monkeypatch.setattr(choosing, "host_levels", lambda: ["x86-64-v3", "x86-64-v2"])
    choose = lambda: choosing.choose_module(manifest.Manifest(exported), None).file
    monkeypatch.setattr(choosing, "is_emulated", lambda name: True)
    assert choose() == "modules/cpu-x86-64-v3.vmfb"
    monkeypatch.setattr(choosing, "is_emulated", lambda name: False)
    assert choose() == "modules/vulkan.vmfb"


def test_weights_are_replaced_by_a_nest_or_a_file(exported, tmp_path, target):
    layer = models.Layer(normal(3, 4), normal(4))
    expected = models.predict({"layers": [layer]}, models.STATE, X)[1].scores
    save_file({"layers.0.w": layer.w, "layers.0.bias": layer.bias}, file := tmp_path / "other.bin")
    for weights in ({"layers": [layer]}, {"layers": (vars(layer),)}, file):
        assert_same(fr.load(exported, target, weights).predict(X).scores, expected)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"w": normal(4, 3), "bias": normal(4)}, r"0.w`.* must be f32\[3,4\], not f32\[4,3"),
        ({"w": normal(3, 4), "bias": np.ones(4, "i4")}, r"must be f32\[4\], not i32"),
        ({"w": normal(3, 4), "bais": normal(4)}, "lacks .*bias', and has no place for .*bais"),
    ],
)
def test_wrong_weights_are_refused(exported, tmp_path, arrays, cause):
    save_file({f"layers.0.{key}": x for key, x in arrays.items()}, tmp_path / "w.safetensors")
    for weights in ({"layers": [arrays]}, tmp_path / "w.safetensors"):
        with pytest.raises(fr.FerruleError, match=cause):
            fr.load(exported, weights=weights)


def test_weights_of_any_dtype_are_stored_and_never_overwritten(tmp_path, target):
    kinds = [bool, "u1", "i2", "u8", "f2", BFLOAT16, "f8"]
    weights = [np.arange(3).astype(kind) for kind in kinds]
    function = lambda weights, i: [fr.at(w)[i].set(w[2]) for w in weights] + weights
    exporter = fr.Exporter(weights=weights)
    exporter.add("main", function, np.int32(0))
    exporter.save(tmp_path, [HOST if target == "cpu" else target])
    main = fr.load(tmp_path).main
    for i in (0, 1):
        assert_same(main(i), function(weights, i))


def test_large_arrays_are_aligned_in_a_file_that_the_library_reads(tmp_path):
    arrays = {"a": normal(20_001), "b": normal(3), "c": normal(30_003), "é": np.ones(1, bool)}
    tensors.write(path := tmp_path / "x.safetensors", arrays)
    assert_same({key: load_file(path)[key] for key in arrays}, arrays)
    assert_same(tensors.read(path), arrays)
    assert all(path.read_bytes().index(arrays[key].tobytes()) % 64 == 0 for key in "ac")


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda m: m.predict(y=X), TypeError, "no parameter 'y'"),
        (lambda m: m.predict(), TypeError, "missing a required argument: 'x'"),
        (lambda m: m.predict(X.T), ValueError, r"`x` must be f32\[batch,3\], not f32\[3,5\]"),
        (lambda m: m.predict(X[0]), ValueError, r"must be f32\[batch,3\], not f32\[3\]"),
        (lambda m: m.predict(X.astype(float)), TypeError, "not f64"),
        (lambda m: m.predict(X[:0]), ValueError, "batch is 0, outside its bounds 1 to 64"),
        (lambda m: m.predict(normal(65, 3)), ValueError, "batch is 65"),
        (lambda m: m.square(np.uint32(1)), TypeError, "not u32"),
        (lambda m: m.square(1.5), TypeError, "not f64"),
        (lambda m: m.square(2**40), OverflowError, "does not fit int32"),
        (lambda m: m.main(X), AttributeError, "It has predict, square"),
    ],
)
def test_a_wrong_call_names_its_cause_and_line(exported, call, kind, cause):
    with pytest.raises(kind, match=cause) as caught:
        call(fr.load(exported, "cpu"))
    assert isinstance(caught.value, fr.FerruleError) and "test_bundles.py" in str(caught.value)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def link_outside(folder):
    (folder / "state.safetensors").rename(folder.parent / "outside")
    (folder / "state.safetensors").symlink_to(folder.parent / "outside")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "does not exist"),
        (lambda b: (b / "manifest.json").unlink(), "manifest.json is missing"),
        (lambda b: os.truncate(b / "manifest.json", 99), "manifest.json is truncated"),
        (lambda b: (b / "weights.safetensors").unlink(), "weights.safetensors .* is missing"),
        (lambda b: os.truncate(b / "modules/vulkan.vmfb", 99), "vulkan.vmfb .* is truncated"),
        (lambda b: flip_a_byte(b / f"modules/cpu-{HOST}.vmfb"), "vmfb .* was altered"),
        (lambda b: flip_a_byte(b / "stablehlo/square.mlir"), "square.mlir .* was altered"),
        (lambda b: edit_manifest(b, lambda m: m.pop("state"), False), "manifest.json was altered"),
        (lambda b: edit_manifest(b, lambda m: m.update(format=2), False), "has format 2"),
        (lambda b: edit_manifest(b, lambda m: m.update(iree="3.99.0")), "3.99.0.* incompatible"),
        (lambda b: edit_manifest(b, lambda m: m["files"].update({"../x": EMPTY})), "leaves its"),
        (link_outside, "leaves its folder"),
    ],
)
def test_a_damaged_bundle_names_its_cause(bundle, damage, cause):
    damage(bundle)
    for function in (fr.load, fr.verify):
        with pytest.raises(BundleError, match=cause):
            function(bundle)


def test_texts_saved_by_an_editor_on_windows_are_no_damage(bundle):
    for name in ("manifest.json", "entries.pyi", "stablehlo/predict.mlir"):
        text = (bundle / name).read_text()
        (bundle / name).write_text(text, "utf-8-sig", newline="\r\n")
    assert fr.load(bundle).square(3) == 9


def test_a_target_that_the_bundle_or_the_machine_lacks_is_named(exported, tmp_path):
    export_negative(tmp_path)
    with pytest.raises(TargetError, match="no module for the target vulkan"):
        fr.load(tmp_path, "vulkan")
    with pytest.raises(TargetError, match="this CPU does not run"):
        fr.load(exported, "x86-64-v2" if HOST == "aarch64" else "aarch64")


def test_verify_passes_only_what_ran_and_agreed(bundle, target):
    other = "x86-64-v2" if HOST == "aarch64" else "aarch64"
    assert fr.verify(bundle, [target]) and not fr.verify(bundle, [target, other])
    assert {each.status for each in fr.verify(bundle, [other]).outcomes} == {"not run"}
    stored = tensors.read(file := bundle / "vectors" / "predict.1.safetensors")
    tensors.write(file, {**stored, "output.2": stored["output.2"] + np.float32(0.01)})
    sum_now = {"sha256": manifest.file_checksum(file)}
    edit_manifest(bundle, lambda m: m["files"]["vectors/predict.1.safetensors"].update(sum_now))
    report = fr.verify(bundle, [target])
    assert not report and "largest error 0.01, `result.scores` differs" in str(report)
    assert fr.verify(bundle, [target], atol=0.02)


def test_vectors_come_from_arguments_examples_or_two_sizes(exported, tmp_path):
    inputs = lambda path: [load_file(x)["input.0"] for x in sorted(path.glob("vectors/[mp]*"))]
    assert [x.shape for x in inputs(exported)] == [(1, 3), (7, 3)]
    export_negative(tmp_path)
    assert_same(inputs(tmp_path), [X])
    export_negative(tmp_path, examples=[(2 * X,), (3 * X,)])
    assert_same(inputs(tmp_path), [2 * X, 3 * X])
    export_negative(tmp_path, examples=())
    assert not fr.verify(tmp_path) and "no test vectors" in str(fr.verify(tmp_path))


def test_exporting_elsewhere_gives_the_same_bytes(exported, tmp_path):
    source = Path(models.__file__).read_text()
    (tmp_path / "moved.py").write_text(f"\n\n{source}made = exporter()\n")
    command = f"-m ferrule export moved:made -o again --target {HOST} --target vulkan --target cuda"
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    subprocess.run([sys.executable, *command.split()], cwd=tmp_path, env=environment, check=True)
    again, first = contents(tmp_path / "again"), contents(exported)
    assert [name.name for name in again if again[name] != first[name]] == ["manifest.json"]
    assert not any(b"models.py" in data for data in first.values())


def test_a_failed_export_changes_nothing_and_a_good_one_keeps_added_files(bundle, monkeypatch):
    (bundle / "vectors" / "notes.txt").write_text("mine")
    before = contents(bundle.parent)
    with monkeypatch.context() as patch:
        patch.setattr(writing.os, "fsync", lambda file: os.stat(bundle / "no room"))
        with pytest.raises(BundleError, match="cannot write"):
            export_negative(bundle)
    assert contents(bundle.parent) == before
    running = fr.load(bundle, "cpu")
    export_negative(bundle)
    assert fr.verify(bundle) and not (bundle / "weights.safetensors").exists()
    assert (bundle / "vectors" / "notes.txt").read_text() == "mine"
    assert_same(running.predict(X).scores, EXPECTED[1].scores)


def test_only_a_bundle_is_replaced(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "an app"}')
    for path in (tmp_path, tmp_path / "manifest.json"):
        with pytest.raises(BundleError, match="not a bundle"):
            export_negative(path)
    assert list(contents(tmp_path)) == [Path("manifest.json")]


@pytest.mark.parametrize(
    ("name", "function", "argument", "cause"),
    [
        ("f", lambda s, x: (s, fr.callback(np.sort, x, x)), X, "Python callback"),
        ("f", lambda s, x: x, X, "must give a pair"),
        ("f", lambda s, x: (x, x), X, r"state from f must be f32\[3\], not f32\[5,3\]"),
        ("f", lambda s, x: (s, x), fr.Spec((models.BATCH // 2,), "f4"), "gives the size of batch"),
        ("reset", lambda s, x: (s, x), X, "is taken"),
        ("../f", lambda s, x: (s, x), X, "cannot name an entry point"),
    ],
)
def test_what_a_bundle_cannot_hold_is_refused(name, function, argument, cause):
    with pytest.raises(fr.FerruleError, match=cause):
        fr.Exporter(state=X[0]).add(name, function, argument)


def test_odd_names_stay_text(tmp_path):
    key = 'a"\\b\n} é' + "'''"
    with pytest.raises(fr.FerruleError, match="has a quote"):
        fr.Exporter(weights={key: X})
    exporter = fr.Exporter(weights={"é <}/@": X})
    exporter.add("main", lambda w, self: {key: w["é <}/@"] + self[key]}, {key: X})
    exporter.save(tmp_path, [HOST])
    assert_same(fr.load(tmp_path).main(self={key: X}), {key: 2 * X})
    assert compile((tmp_path / "entries.pyi").read_text(), "entries.pyi", "exec")
