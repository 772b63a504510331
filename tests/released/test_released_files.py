"""The bundle and the snapshots that 2cbfd55 stored still open, as does a bundle of format 2."""

import json
import os
import pickle
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from released_calls import STATE, WEIGHTS, decibels, exporter, predict, wave
from safetensors.numpy import load_file, save_file

import ferrule as fr

HERE = Path(__file__).parent
BUNDLE, X, HOST = HERE / "stored" / "model.ferrule", wave(5, 4), fr.Target("cpu").arch
ZEROS = {f"layers.{n}.{k}": 0 * x for n in (0, 1) for k, x in WEIGHTS["layers"][n].items()}


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("bundle", [BUNDLE, BUNDLE.with_stem("format2")], ids=lambda x: x.stem)
def test_the_stored_bundle_runs_and_verifies(bundle, target):
    model, (state, expected) = fr.load(path=bundle, target=target), predict(WEIGHTS, STATE, X)
    close(model.predict(x=X), expected)
    with pytest.raises(fr.CheckError, match="too large"):
        model.predict([[100, 0, 0, 0]])
    assert model.target == target and model.state["calls"] == 1
    close(model.state["total"], state["total"])
    close(model.decibels(wave(80))["level"], decibels(WEIGHTS, STATE, wave(80))[1]["level"])
    assert pickle.loads(pickle.dumps(model)).state["calls"] == 1
    model.state = {**state, "calls": 7}
    assert model.state["calls"] == 7
    model.reset()
    assert model.state["calls"] == 0
    report = fr.verify(path=bundle, targets=[target])
    assert report and "passed" in str(report)
    assert {each.status for each in report.outcomes} <= {"passed", "not run"}
    assert fr.verify(bundle, [target], rtol=1e-3, atol=1e-3)


def test_the_stored_bundle_takes_other_weights(tmp_path):
    save_file(ZEROS, tmp_path / "zeros.safetensors")
    nest = {"layers": [{key: 0 * x for key, x in layer.items()} for layer in WEIGHTS["layers"]]}
    for weights in (nest, tmp_path / "zeros.safetensors"):
        close(fr.load(BUNDLE, "cpu", weights=weights).predict(X), 0.25)


def test_the_stored_bundle_is_the_same_as_a_new_one_and_can_be_replaced_by_it(tmp_path):
    path = shutil.copytree(BUNDLE, tmp_path / "model.ferrule")
    exporter().save(path, targets=[HOST])
    assert fr.verify(path) and not fr.diff(BUNDLE, path, run=True)
    program = fr.from_stablehlo(
        BUNDLE / "stablehlo/decibels.mlir", BUNDLE / "constants.safetensors"
    )
    flat = [layer[key] for layer in WEIGHTS["layers"] for key in "bw"]
    close(program(*flat, *STATE.values(), wave(80))[-1], abs(wave(80)).max())


def test_the_stored_snapshots_pass_in_a_users_project(tmp_path):
    project = shutil.copytree(HERE / "stored" / "project", tmp_path / "project")
    shutil.copy(HERE / "released_calls.py", project)
    shutil.move(project / "model_tests.py", project / "test_model.py")

    def status(*options):
        command = [sys.executable, "-m", "pytest", *options]
        return subprocess.run(command, cwd=project, capture_output=True).returncode

    assert status() == 0
    moved = "-o", "stablehlo_snapshots=elsewhere", "--update-stablehlo"
    assert status(*moved) == 0 and (project / "elsewhere" / "loss.mlir").exists()
    assert not fr.diff(project / "snapshots" / "loss.mlir", project / "elsewhere" / "loss.mlir")


@pytest.fixture
def ferrule(tmp_path, monkeypatch, capsys):
    """Runs the installed command in this process, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (script,) = entry_points(group="console_scripts", name="ferrule")

    def run(line, status=0):
        with (
            mock.patch.object(sys, "argv", ["ferrule", *shlex.split(line)]),
            pytest.raises(SystemExit) as ended,
        ):
            sys.exit(script.load()())
        printed = capsys.readouterr()
        assert (ended.value.code or 0) == status, printed
        return printed.out

    return run


def test_the_commands_that_build(ferrule):
    Path("model.py").write_text("def apply(w, x):\n    return x @ w\n")
    np.save("w.npy", np.eye(4, dtype="f4"))
    assert "dot_general" in ferrule("lower model.py:apply 'f32[4,4]' 'f32[batch,4]'")
    ferrule("lower numpy:sin 'f32[n]' --dim n=1:9 --target cpu --output sine.mlir")
    assert "func.func" in Path("sine.mlir").read_text()
    options = f"--dim batch=1:9 --target {HOST} --weights w.npy --no-vectors -o a.ferrule"
    ferrule(f"export model.py:apply 'f32[batch,4]' {options}")
    close(fr.load("a.ferrule").main(X), X)
    ferrule("verify a.ferrule", status=1)
    Path("whole.py").write_text("from released_calls import exporter\nwhole = exporter()\n")
    ferrule(f"export whole.py:whole --target {HOST} -o b.ferrule")
    assert json.loads(ferrule(f"diff {BUNDLE} b.ferrule --run --json"))["same"]


def test_the_commands_that_run(ferrule):
    np.save("x.npy", X), np.savez("named.npz", x=X), save_file({"x": X}, "named.safetensors")
    save_file(ZEROS, "zeros.safetensors")
    run, expected = f"run {BUNDLE} --entry predict --target cpu", predict(WEIGHTS, STATE, X)[1]
    for inputs in ("x.npy", "x=x.npy", "named.npz", "named.safetensors"):
        close(json.loads(ferrule(f"{run} {inputs} --json"))["result"]["value"], expected)
    for output in ("out.npy", "out.npz", "out.safetensors"):
        ferrule(f"{run} x.npy --weights zeros.safetensors -o {output}")
    written = np.load("out.npy"), *np.load("out.npz").values()
    close([*written, *load_file("out.safetensors").values()], np.full((3, 5, 4), 0.25))
    np.save("large.npy", 1000 * X)
    ferrule(f"{run} large.npy", status=1)
    ferrule(f"{run} missing.npy", status=2)

    assert "predict(x: f32[rows,4])" in ferrule(f"inspect {BUNDLE}")
    assert json.loads(ferrule(f"inspect {BUNDLE} --json"))["format"] == 1
    bench = f"bench {BUNDLE} --entry predict --target cpu --seconds 0 --weights zeros.safetensors"
    assert json.loads(ferrule(f"{bench} --dim rows=9 --json"))[0]["inputs"] == "f32[9,4]"
    assert "predict" in ferrule(f"{bench} x.npy")
    verify = f"verify {BUNDLE} --target cpu --rtol 1e-3 --atol 1e-3"
    assert "passed" in ferrule(verify) and json.loads(ferrule(f"{verify} --json"))["passed"]
    assert "cuda" in ferrule("targets") and json.loads(ferrule("targets --json"))[0]["available"]
    for name in ("lower", "export", "diff", "inspect", "run", "bench", "verify", "targets"):
        assert "Usage" in ferrule(f"{name} --help")


def test_the_command_that_compares(ferrule):
    def git(line):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.check_output(
            command + shlex.split(line), env=os.environ | path, text=True
        )

    shutil.copytree(HERE / "stored" / "project" / "snapshots", "snapshots")
    Path(".gitattributes").write_text("*.mlir diff=stablehlo\n")
    for line in (
        "init -q",
        "add .",
        "commit -qm Store",
        "config diff.stablehlo.command 'ferrule diff --'",
    ):
        git(line)
    ferrule("diff HEAD:snapshots snapshots")
    Path("snapshots/loss.mlir").write_text(fr.lower(np.sin, X))
    assert "sine" in ferrule("diff HEAD:snapshots snapshots --format markdown", status=1)
    ferrule(
        "diff HEAD:snapshots/loss.mlir snapshots/loss.mlir --format html -o page.html", status=1
    )
    assert "<html" in Path("page.html").read_text()
    assert "FLOPs" in git("diff")
    ferrule("diff missing.mlir snapshots/loss.mlir", status=2)
