"""Bundles where they land: with no compiler, in IREE's own tool, and from the command line."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from packaging.requirements import Requirement
from safetensors.numpy import load_file
from typer.testing import CliRunner

import ferrule as fr
import models
import sample_programs
from ferrule.cli.main import app
from support import assert_same, normal, tree_map

ROOT, HOST = Path(__file__).parents[1], fr.Target("cpu").arch
N, M = fr.Dim("n", 1, 300), fr.Dim("m", 2, 50)


def without_compiler(folder, *arguments):
    """Runs Python as if neither IREE's compiler nor our back end were installed."""
    blocked = "import sys; sys.modules.update({'iree.compiler': None, 'ferrule_lowering': None})"
    (folder / "sitecustomize.py").write_text(blocked)
    path = os.pathsep.join([str(folder), *sys.path])
    environment = {**os.environ, "PYTHONPATH": path, "PATH": ""}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def test_what_needs_the_compiler_says_that_it_is_not_installed(tmp_path):
    text = next((ROOT / "lowering" / "snapshots").glob("*.mlir"))
    code = f"""
from typer.testing import CliRunner
from ferrule.cli.main import app
result = CliRunner().invoke(app, ["diff", {str(text)!r}, {str(text)!r}])
print(result.exit_code, result.output)
"""
    printed = without_compiler(tmp_path, "-c", code)
    assert printed.startswith("2 NoCompilerError: reading StableHLO needs IREE's compiler")
    assert "pip install" in printed and "Traceback" not in printed


def test_the_runtime_only_install_asks_for_what_the_package_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    command = re.search(
        r"```sh\npip install (.*?[^\\])\n", (ROOT / "docs/export.md").read_text(), re.S
    )
    found = set(map(Requirement, shlex.split(command[1].replace("\\\n", ""))))
    needed = set(map(Requirement, project["dependencies"]))
    assert found == {x for x in needed if x.name not in ("cloudpickle", "iree-base-compiler")}


def ferrule(command, status=0):
    result = CliRunner().invoke(app, shlex.split(command))
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture(scope="module")
def gradient(tmp_path_factory):
    path = tmp_path_factory.mktemp("gradient")
    specs = (fr.Spec(shape, "float32") for shape in [(M, 2), (N, M), (N, 2)])
    fr.export(fr.grad(models.loss), *specs, path=path, targets=[HOST, "vulkan"])
    return path


@pytest.mark.parametrize("name", ["cpu", "vulkan"])
def test_a_gradient_with_two_dims_matches_numpy_with_no_compiler(gradient, tmp_path, name, request):
    if name == "vulkan":
        request.getfixturevalue("vulkan")
    script = f"""
import numpy as np, ferrule as fr
main, rng = fr.load({str(gradient)!r}, {name!r}).main, np.random.default_rng(0)
for n, m in [(1, 2), (300, 50), (37, 13), (1, 49)]:
    w, x, y = (rng.standard_normal(shape, np.float32) / 3 for shape in [(m, 2), (n, m), (n, 2)])
    z = np.tanh(x @ w)
    np.testing.assert_allclose(main(w, x, y), x.T @ ((z - y) * (1 - z * z)) / n, 1e-4, 1e-6)
    print(n)
"""
    assert without_compiler(tmp_path, "-c", script).split() == ["1", "300", "37", "1"]


@pytest.mark.slow
def test_the_training_sample_trains_with_no_compiler(tmp_path):
    sample = ROOT / "samples" / "train_bundle.py"
    subprocess.run([sys.executable, sample, "export"], cwd=tmp_path, check=True)
    assert "Accuracy on new points" in without_compiler(tmp_path, sample, "train")


def run_module(arguments, folder):
    tool = Path(sys.executable).parent / "iree-run-module"
    done = subprocess.run([tool, *arguments], cwd=folder, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_the_manuals_command_runs_a_bundle_in_irees_own_tool(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "export.md").read_text()
    monkeypatch.chdir(tmp_path)
    # The command needs only this machine's module. test_manual.py runs the page as it is.
    monkeypatch.setattr("ferrule.compiler.export.for_bundle", lambda _: [fr.Target("cpu")])
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)), {})
    command, printed = re.search(r"```sh\niree-run-module (.*?)```.*?`(.*?)`", page, re.S).groups()
    arguments = shlex.split(command.replace("\\\n", "").replace("x86-64-v3", HOST))
    assert printed in run_module(arguments, tmp_path)


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        (["3x2", "4x3", "5x2"], "axis 0 of y must have the size n"),
        (["1x2", "4x1", "4x2"], "Dim m must be at least 2"),
        (["3x2", "301x3", "301x2"], "Dim n must be at most 300"),
    ],
)
def test_the_module_itself_checks_its_sizes(gradient, shapes, cause):
    inputs = [f"--input={shape}xf32=1" for shape in shapes]
    arguments = [f"--module=modules/cpu-{HOST}.vmfb", "--function=main", *inputs]
    assert cause in run_module(arguments, gradient)


@pytest.mark.slow
def test_the_gpt2_sample_decodes_as_it_prefills(tmp_path, monkeypatch):
    """At a toy's size. With --compare, the sample itself checks against transformers."""
    monkeypatch.syspath_prepend(ROOT / "samples")
    import gpt2

    pair = lambda *shape: {"weight": normal(*shape) / 4, "bias": normal(shape[-1]) / 4}
    layer = {"ln_1": pair(24), "ln_2": pair(24)}
    layer["attn"] = {"c_attn": pair(24, 72), "c_proj": pair(24, 24)}
    layer["mlp"] = {"c_fc": pair(24, 96), "c_proj": pair(96, 24)}
    weights = {"wte": pair(50, 24), "wpe": pair(128, 24), "ln_f": pair(24), "h": {"0": layer}}
    gpt2.export(weights, tmp_path, [HOST])
    model = fr.load(tmp_path)
    model.prefill([3, 1, 4])
    assert_same([model.decode(1), model.decode(5)][1], model.prefill([3, 1, 4, 1, 5]))
    assert fr.verify(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("bits", [16, 8, 4])
def test_the_chat_sample_gives_numpys_logits_from_its_bundle(bits, tmp_path):
    code, weights = sample_programs.sample("smollm.py"), sample_programs.smollm()[1]
    weights = code.narrowed(tree_map(lambda x: x.astype(ml_dtypes.bfloat16), weights), bits)
    code.export(weights, tmp_path, [HOST])
    model, state = fr.load(tmp_path), code.empty_state(weights)
    for tokens in np.arange(70) % 50, [1], [5], [9, 2, 6]:
        state, expected = code.read(weights, state, np.int32(tokens))
        found = model.read(np.int32(tokens)) if len(tokens) > 1 else model.decode(tokens[0])
        assert_same(found, expected, 1e-3)  # the cache rounds to float16
    assert fr.verify(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["minilm", "resnet"])
def test_a_served_sample_gives_numpys_results_for_any_batch(name, tmp_path):
    code, (function, weights, *args) = (
        sample_programs.sample(f"{name}.py"),
        getattr(sample_programs, name)(),
    )
    code.export(weights, tmp_path, [HOST])
    args = [code.noise(2)] if name == "resnet" else args
    for batch in args, [x[:1] for x in args]:
        assert_same(
            getattr(fr.load(tmp_path), function.__name__)(*batch), function(weights, *batch)
        )
    assert fr.verify(tmp_path)


def test_the_command_line_lowers_exports_and_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    w, x, y = normal(8, 2), normal(5, 8), normal(5, 2)
    np.save("w.npy", w), np.save("x.npy", x), np.save("y.npy", y), np.savez("both.npz", x=x, y=y)
    types = "'f32[batch, 8]' float32[batch,2] --dim batch=1:99"
    specs = [fr.Spec((fr.Dim("batch", 1, 99), n), "f4") for n in (8, 2)]
    assert ferrule(f"lower models:loss f32[8,2] {types}") == fr.lower(models.loss, w, *specs)
    ferrule(f"export {models.__file__}:loss {types} --weights w.npy -o b --target {HOST}")
    assert "main(x: f32[batch,8], y: f32[batch,2]) -> f32[]" in ferrule("inspect b")
    assert json.loads(ferrule("inspect b --json"))["entries"]["main"]["dims"]["batch"]["max"] == 99
    ferrule("run b y=y.npy x.npy -o out.npy")
    ferrule("run b both.npz -o out.safetensors")
    printed = np.float32(json.loads(ferrule("run b x.npy y.npy --json"))["result"]["value"])
    results = [np.load("out.npy"), load_file("out.safetensors")["result"], printed]
    assert_same(results, [models.loss(w, x, y)] * 3)
    (timing,) = json.loads(ferrule("bench b --dim batch=50 --seconds 0 --json"))
    assert timing["inputs"] == "f32[50,8], f32[50,2]" and timing["median_ms"] > 0
    assert "lacks 'y'" in ferrule("run b x.npy", 2)
    assert "must be f32[batch,8]" in ferrule("run b y.npy x.npy", 2)


def test_the_command_line_never_shows_as_passed_what_did_not_run():
    bundle = Path(__file__).parent / "fixtures" / "format1.ferrule"
    other = "x86-64-v2" if HOST == "aarch64" else "aarch64"
    assert re.search(rf"{other} +predict +not run", ferrule(f"verify {bundle} --target cpu"))
    assert not json.loads(ferrule(f"verify {bundle} --target {other} --json", 1))["passed"]
    rows = json.loads(ferrule("targets --json"))
    assert [row["target"] for row in rows if row["available"]] == fr.available_targets()
    assert all(row["available"] or row["reason"] in ferrule("targets") for row in rows)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("lower models", "neither file.py:function"),
        ("lower missing.py:f", "missing.py"),
        ("lower models:missing", "has no 'missing'"),
        ("lower numpy:sin f33[2]", "unknown dtype"),
        ("lower numpy:sin 'f32[exit()]'", "cannot read the type"),
        ("lower numpy:sin f32[n] --dim m=1:2", "--dim names m"),
        ("lower models:BATCH", "not a function"),
        ("lower .models:loss", "neither file.py:function"),
        ("verify missing", "does not exist"),
    ],
)
def test_the_command_line_names_its_trouble(command, cause):
    output = ferrule(command, 2)
    assert cause in output and "Traceback" not in output


@pytest.mark.skipif(not HOST.startswith("x86"), reason="only modules for x86-64 look at the CPU")
def test_a_module_with_no_machine_code_loads_in_a_new_process(tmp_path):
    fr.export(lambda x: x, np.float32(0), path=tmp_path, targets=[HOST], examples=())
    arguments = [f"--module=modules/cpu-{HOST}.vmfb", "--function=main", "--input=f32=3"]
    assert "f32=3" in run_module([*arguments, "--device=local-sync"], tmp_path)


@pytest.mark.skipif(HOST not in ("x86-64-v2", "x86-64-v3"), reason="needs x86-64 without AVX-512")
def test_a_module_for_a_higher_level_refuses_this_cpu(tmp_path):
    fr.export(np.sin, normal(8), path=tmp_path, targets=["x86-64-v4"], examples=())
    arguments = ["--module=modules/cpu-x86-64-v4.vmfb", "--function=main", "--input=8xf32=3"]
    assert "the CPU lacks avx512f" in run_module([*arguments, "--device=local-sync"], tmp_path)
