"""Export, load and verify."""

import gc
import json
import os
import pickle
import shutil
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import ferrule as fr
import models
from ferrule.bundle import manifest, schema, tensors, writing
from ferrule.compiler.shared_arrays import SharedArrays
from ferrule.dtypes import BFLOAT16
from ferrule.errors import BundleError, TargetError
from ferrule.runtime.executable import LoadedModule
from support import assert_same, normal

HOST, X = fr.Target("cpu").arch, normal(5, 3)
OTHER = "x86-64-v2" if HOST == "aarch64" else "aarch64"
FORMAT_1 = Path(__file__).parent / "fixtures" / "format1.ferrule"
EMPTY = {"bytes": 0, "sha256": ""}
EXPECTED = models.predict(models.WEIGHTS, models.STATE, X)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundles") / "model.ferrule"
    models.exporter().save(path, [HOST, OTHER, "vulkan", "cuda"])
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


def test_donating_the_state_takes_nothing_from_the_bundle(exported):
    model = fr.load(exported, "cpu")
    step = fr.jit(lambda state: {key: x + 1 for key, x in state.items()}, donate_argnums=0)
    first = model.state
    model.state = step(model.state)
    step(model.state)
    model.state = assigned = step(model.state)
    assert step(assigned)["calls"] == 3
    assert model.state["calls"] == 2 and model.state["total"].tolist() == [2] * 4
    with pytest.raises(fr.errors.DonatedError):
        model.state = assigned
    result, earlier = model.predict(X), model.state
    step(model.state), model.square(1)
    model.reset()
    assert_same([first, model.state], [{**models.STATE, "calls": np.int64(0)}] * 2)
    assert_same((earlier["total"], *result), (EXPECTED[0]["total"] + 2, *EXPECTED[1]))
    assert model.square(3) == 9 and model.state["calls"] == 1


def test_a_bundle_is_freed_with_its_last_entry_point_and_without_the_collector(exported):
    gc.collect()
    gc.disable()
    try:
        model = fr.load(exported, "cpu")
        square, instance = model.square, weakref.ref(model._instance)
        model.predict(X), model.state
        modules = lambda: sum(type(each) is LoadedModule for each in gc.get_objects())
        count = modules()
        del model
        assert square(3) == 9
        del square
        assert instance() is None and modules() == count - 1
    finally:
        gc.enable()


def test_a_bundle_of_format_1_opens_whole(target):
    model = fr.load(FORMAT_1, target)
    assert_same(tuple(model.predict(X)), tuple(EXPECTED[1]))
    assert (model.square(7), model.state["calls"]) == (49, 2)
    assert fr.verify(FORMAT_1, [target])


def test_the_best_variant_is_chosen_and_software_is_the_last_resort(monkeypatch):
    from ferrule.bundle import choosing

    monkeypatch.setattr(choosing, "why_unavailable", lambda name: "none" * (name == "cuda"))
    monkeypatch.setattr(choosing, "runnable_levels", lambda: ["x86-64-v3", "x86-64-v2"])
    choose = lambda: choosing.choose_module(manifest.Manifest(FORMAT_1), None).file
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


MASK = np.uint8([0, 1, 2, 128, 255]).view(bool)


def lookup(weights, i):
    return weights["in"][i] @ weights["out"].T + weights["copy"][0, 0], 1 * weights["mask"]


def tying(table):
    return {"in": table, "out": table[:], "copy": table.copy(), "mask": MASK}


@pytest.fixture(scope="module")
def tied(tmp_path_factory):
    exporter = fr.Exporter(weights=tying(normal(6, 4)))
    exporter.add("main", lookup, np.int32(2))
    exporter.save(path := tmp_path_factory.mktemp("tied"), [HOST])
    return path


def test_tied_weights_are_stored_once(tied):
    assert set(tensors.read(tied / "weights.safetensors")) == {"copy", "in", "mask"}
    assert_same(fr.load(tied).main(2), lookup(tying(normal(6, 4)), 2))
    assert fr.verify(tied) and not fr.diff(tied, tied, run=True)
    tool = Path(sys.executable).parent / "iree-run-module"
    options = f"--module=modules/cpu-{HOST}.vmfb --parameters=weights=weights.safetensors"
    command = [tool, *options.split(), "--function=main", "--input=i32=2"]
    printed = subprocess.check_output(command, cwd=tied, text=True).partition("6xf32=")[2]
    assert_same(np.float32(printed.split()[:6]), lookup(tying(normal(6, 4)), 2)[0])


@pytest.mark.parametrize("left_out", [None, "in", "out"])
def test_tied_weights_are_replaced_together_and_held_once(tied, tmp_path, left_out):
    new = tying(normal(6, 4, seed=1))
    save_file({key: x for key, x in new.items() if key != left_out}, file := tmp_path / "new")
    for weights in (file, new, {**new, "out": new["copy"]}):
        model = fr.load(tied, weights=weights)
        data = pickle.dumps(model)
        assert data.count(new["in"].tobytes()) == 2  # the other is `copy`
        assert_same([model.main(2), pickle.loads(data).main(2)], [lookup(new, 2)] * 2)


def test_tied_weights_cannot_be_replaced_by_two_arrays_or_by_none(tied, tmp_path):
    new = {**tying(normal(6, 4)), "out": normal(6, 4, seed=1)}
    save_file(new, file := tmp_path / "new")
    for weights in (file, new):
        with pytest.raises(fr.FerruleError, match="`in` and `out` differ, but the bundle ties"):
            fr.load(tied, weights=weights)
    save_file({key: new[key] for key in ("copy", "mask")}, file)
    with pytest.raises(fr.FerruleError, match="lacks 'in'"):
        fr.load(tied, weights=file)


def test_only_one_view_of_memory_ties_weights():
    w, one, pair, swapped = normal(3, 3), np.float32(1), normal(2), normal(3).astype(">f4")
    weights = [w, w.T, w[:2], w.view("i4"), w.copy(), one, one, pair, pair, swapped, swapped]
    assert SharedArrays(weights, "weights").tied() == {"8": "7", "10": "9"}


@pytest.mark.parametrize(
    ("size", "has_filler"), [(2**16 - 1, False), (2**16, False), (2**16 + 1, True)]
)
def test_an_array_of_64_kib_is_aligned_and_a_smaller_one_gets_no_filler(tmp_path, size, has_filler):
    arrays = {"a": np.ones(2**17 + 1, "u1"), "b": np.full(size, 7, "u1")}
    tensors.write(path := tmp_path / "x", arrays)
    assert (len(load_file(path)) == 3) == has_filler
    assert (path.read_bytes().index(arrays["b"].tobytes()) % 64 == 0) == (size >= 2**16)
    assert_same(tensors.read(path), arrays)


def test_each_call_on_device_arrays_has_its_own_arguments_checked(tmp_path):
    spec = fr.Spec((fr.Dim("n", max=3),), "float32")
    fr.export(lambda x, y: x - y, spec, spec, path=tmp_path, targets=[HOST], examples=())
    model = fr.load(tmp_path)
    for seed, size in enumerate([2, 2, 3, 3, 2]):
        x, y = fr.device_put([normal(size, seed=seed), normal(size, seed=9)])
        assert_same([model.main(x, y), model.main(y=x, x=y)], [x - y, y - x])
        with pytest.raises(fr.errors.ShapeError, match="`y` must be"):
            model.main(x, fr.device_put(normal(1)))
        with pytest.raises(fr.errors.StructureError, match="multiple values"):
            model.main(x, y, y=y)


def test_a_nest_may_be_as_deep_as_the_limit_and_no_deeper(tmp_path):
    nest = X
    for _ in range(schema.MOST_DEPTH):
        nest = [nest]
    fr.export(lambda x: x, nest, path=tmp_path, targets=[HOST])
    model = fr.load(tmp_path)
    assert_same(pickle.loads(pickle.dumps(model)).main(nest), nest)
    with pytest.raises(fr.FerruleError, match="deeper than the limit of 100"):
        fr.export(lambda x: 0, [nest], path=tmp_path)
    edit_manifest(
        tmp_path, lambda m: (x := m["entries"]["main"]).update(result={"list": [x["result"]]})
    )
    with pytest.raises(BundleError, match="deeper than the limit of 100"):
        fr.load(tmp_path)


def test_a_manifest_may_be_as_large_as_the_limit_and_no_larger(bundle):
    with (bundle / "manifest.json").open("a") as file:
        print(" " * (2**26 - file.tell()), end="", file=file, flush=True)
        assert fr.load(bundle, "cpu").square(3) == 9
        print(file=file)
    with pytest.raises(BundleError, match="limit of 64 MiB"):
        fr.load(bundle)


def test_a_manifest_that_would_not_load_is_not_written(tmp_path, monkeypatch):
    export_negative(tmp_path)
    monkeypatch.setattr(writing, "MOST_BYTES", size := (tmp_path / "manifest.json").stat().st_size)
    export_negative(tmp_path)
    monkeypatch.setattr(writing, "MOST_BYTES", size - 1)
    with pytest.raises(BundleError, match="would pass the limit"):
        export_negative(tmp_path / "new")
    assert not (tmp_path / "new").exists()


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
    (folder / "weights.safetensors").rename(folder.parent / "outside")
    (folder / "weights.safetensors").symlink_to(folder.parent / "outside")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "does not exist"),
        (lambda b: (b / "manifest.json").unlink(), "manifest.json is missing"),
        (lambda b: os.truncate(b / "manifest.json", 99), "manifest.json is truncated"),
        (lambda b: (b / "weights.safetensors").unlink(), "weights.safetensors .* is missing"),
        (lambda b: os.truncate(b / f"modules/cpu-{HOST}.vmfb", 99), "vmfb .* is truncated"),
        (lambda b: flip_a_byte(b / f"modules/cpu-{HOST}.vmfb"), "vmfb .* was altered"),
        (lambda b: edit_manifest(b, lambda m: m.pop("state"), False), "manifest.json was altered"),
        (lambda b: edit_manifest(b, lambda m: m.update(format=3), False), "has format 3"),
        (lambda b: edit_manifest(b, lambda m: m.pop("state")), "missing required field `state`"),
        (lambda b: edit_manifest(b, lambda m: m["modules"][0].update(threads=1)), "0].threads"),
        (lambda b: edit_manifest(b, lambda m: m["state"].update(list=[])), "a record .*state"),
        (lambda b: edit_manifest(b, lambda m: m.update(zeros=[])), "list state.safetensors"),
        (lambda b: edit_manifest(b, lambda m: m.update(tied={"a": "b"})), "cannot be tied"),
        (lambda b: edit_manifest(b, lambda m: m["files"].update({"../x": EMPTY})), "leaves its"),
        (link_outside, "leaves its folder"),
    ],
)
def test_a_damaged_bundle_names_its_cause(bundle, damage, cause):
    damage(bundle)
    for function in (fr.load, fr.verify):
        with pytest.raises(BundleError, match=cause):
            function(bundle)


@pytest.mark.parametrize(
    "file", ["modules/vulkan.vmfb", "stablehlo/square.mlir", "vectors/square.0.safetensors"]
)
def test_only_verify_checks_the_files_that_a_call_does_not_need(bundle, file):
    flip_a_byte(bundle / file)
    assert_same(fr.load(bundle, "cpu").predict(X).scores, EXPECTED[1].scores)
    with pytest.raises(BundleError, match=f"{file} .* was altered"):
        fr.verify(bundle)


def test_a_pickle_checks_a_module_before_its_first_use(bundle):
    flip_a_byte(bundle / "modules/vulkan.vmfb")
    instance = fr.load(bundle, "cpu")._instance
    with pytest.raises(BundleError, match=r"vulkan.vmfb .* altered"):
        instance.manifest.checked_module(file := "modules/vulkan.vmfb", instance._binaries[file])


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
        fr.load(exported, OTHER)


def test_verify_passes_only_what_ran_and_agreed(bundle, target):
    assert fr.verify(bundle, [target]) and not fr.verify(bundle, [target, OTHER])
    assert {each.status for each in fr.verify(bundle, [OTHER]).outcomes} == {"not run"}
    stored = tensors.read(file := bundle / "vectors" / "predict.1.safetensors")
    tensors.write(file, {**stored, "output.2": stored["output.2"] + np.float32(0.01)})
    sum_now = {"sha256": manifest.file_checksum(file)}
    edit_manifest(bundle, lambda m: m["files"]["vectors/predict.1.safetensors"].update(sum_now))
    report = fr.verify(bundle, [target])
    assert not report and "largest error 0.01, `result.scores` differs" in str(report)
    assert fr.verify(bundle, [target], atol=0.02)


def test_vectors_come_from_examples_or_a_seed_at_two_sizes(exported, tmp_path):
    inputs = lambda path: [load_file(x)["input.0"] for x in sorted(path.glob("vectors/[mp]*"))]
    assert [x.shape for x in inputs(exported)] == [(1, 3), (7, 3)]
    export_negative(tmp_path)
    assert {x.shape for x in inputs(tmp_path)} == {X.shape}
    assert not any(np.isin(x, X).any() for x in inputs(tmp_path))
    export_negative(tmp_path, examples=[(2 * X,), (3 * X,)])
    assert_same(inputs(tmp_path), [2 * X, 3 * X])
    export_negative(tmp_path, examples=())
    assert not fr.verify(tmp_path) and "no test vectors" in str(fr.verify(tmp_path))


@pytest.mark.slow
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


def test_a_compile_error_names_the_line_that_exports(tmp_path, monkeypatch):
    monkeypatch.setenv("FERRULE_COMPILE_TIMEOUT", "0.001")
    monkeypatch.setenv("FERRULE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(fr.errors.CompileError) as caught:
        fr.export(np.cos, X, path=tmp_path / "bundle", targets=[HOST])
    assert caught.value.location.code.startswith("fr.export(np.cos")


CIRCLE = []
CIRCLE.append(CIRCLE)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fr.load(None), "must be a string or a Path"),
        (lambda: fr.load("a\0b"), "must be a string or a Path"),
        (lambda: fr.load("x" * 300), "name too long"),
        (lambda: fr.load(FORMAT_1, 3), "no module for the target 3"),
        (lambda: fr.load(FORMAT_1, "cpu", 3), "must have the keys"),
        (lambda: fr.load(FORMAT_1, "cpu", FORMAT_1), "cannot read .* as safetensors"),
        (lambda: fr.load(FORMAT_1, "cpu").predict([[1, 2, 3], [4]]), "not rectangular"),
        (lambda: fr.load(FORMAT_1, "cpu").predict(CIRCLE), "not rectangular"),
        (lambda: fr.load(FORMAT_1, "cpu").predict(fr.Spec((1, 3), "f4")), "has no values"),
        (lambda: export_negative(None), "must be a string or a Path"),
        (lambda: export_negative("x" * 300), "name too long"),
        (lambda: export_negative(Path(__file__, "inside")), "cannot write"),
        (lambda: export_negative("unused", examples=3), "must be a list of tuples"),
        (lambda: fr.export(np.negative, X, path="unused", targets=None), "None"),
        (lambda: fr.export(3, path="unused"), "must be a function"),
        (lambda: fr.export(lambda x0, *x: x0, X, X, path="unused"), "have one name"),
        (lambda: fr.Exporter(weights=CIRCLE), "contains itself"),
        (lambda: fr.Exporter(weights={"\ud800": X}), "has a quote"),
        (lambda: fr.Exporter(weights={1.5: X}), "strings or integers"),
    ],
)
def test_a_wrong_argument_of_load_or_export_gets_our_error(call, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(fr.FerruleError, match=cause):
        call()
    assert not os.listdir()


def test_a_path_that_iree_cannot_take_is_named(bundle):
    moved = bundle.rename(bundle.with_name(os.fsdecode(b"\xff")))
    with pytest.raises(BundleError, match="the path is not UTF-8"):
        fr.load(moved, "cpu")
    assert fr.load(moved.rename(bundle.with_name("größe 2")), "cpu").square(3) == 9


def test_odd_names_stay_text(tmp_path):
    key = 'a"\\b\n} é' + "'''"
    with pytest.raises(fr.FerruleError, match="has a quote"):
        fr.Exporter(weights={key: X})
    exporter = fr.Exporter(weights={"é <}/@": X})
    exporter.add("main", lambda w, self: {key: w["é <}/@"] + self[key]}, {key: X})
    exporter.save(tmp_path, [HOST])
    assert_same(fr.load(tmp_path).main(self={key: X}), {key: 2 * X})
    assert compile((tmp_path / "entries.pyi").read_text(), "entries.pyi", "exec")
