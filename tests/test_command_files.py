"""The files of arrays that the command line reads and writes."""

import json
import pickle
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from typer.testing import CliRunner

import ferrule as fr
from ferrule.cli.main import app
from ferrule.dtypes import BFLOAT16

X, Y = np.float32([1, 2]), np.float32([10, 30])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("files")
    exporter = fr.Exporter()
    exporter.add("less", lambda x, y: x - y, X, Y, examples=())
    exporter.add("keyed", lambda p: p["a=b"], {"a=b": X}, examples=())
    exporter.add("many", lambda *xs: xs[10], *[X] * 11, examples=())
    exporter.add("brain", lambda x: x, X.astype(BFLOAT16), examples=())
    exporter.add("turn", lambda z: z, X.astype("c8"), examples=())
    exporter.save(path / "b", [fr.Target("cpu").arch])
    arrays = {
        "x.npy": X,
        "y.npy": Y,
        "lr=0.1.npy": X,
        "UPPER.NPY": X.astype(">f4"),
        "brain.npy": X.astype(BFLOAT16),
        "eight.npy": X.astype("float8_e4m3fn"),
        "words.npy": np.array(["a", "b"]),
        "objects.npy": np.array([{}, {}]),
    }
    for name, array in arrays.items():
        with (path / name).open("wb") as file:
            np.save(file, array)
    np.savez(path / "one.npz", X), np.savez_compressed(path / "two.npz", X, Y)
    np.savez(path / "mixed.npz", Y, x=X), np.savez(path / "many.npz", *[n * X for n in range(11)])
    save_file({"x": X}, path / "X.SAFETENSORS"), save_file({"z": 1j * X}, path / "z.safetensors")
    (path / "x.csv").write_text("1,2\n"), (path / "empty.npy").touch()
    (path / "x.pkl").write_bytes(pickle.dumps(X))
    (path / "cut.npy").write_bytes((path / "x.npy").read_bytes()[:-1])
    (path / "cut.npz").write_bytes((path / "two.npz").read_bytes()[:-30])
    (path / "header.npy").write_bytes((path / "x.npy").read_bytes().replace(b"}", b"("))
    with zipfile.ZipFile(path / "model.pt", "w") as archive:
        archive.writestr("x", "text")
    return path


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def ferrule(command, status=0):
    result = CliRunner().invoke(app, shlex.split(command))
    assert result.exit_code == status and "Traceback" not in result.output, result.output
    return result.output


@pytest.mark.parametrize(
    ("entry", "inputs", "expected"),
    [
        ("less", "y.npy x=lr=0.1.npy", X - Y),
        ("less", "lr=0.1.npy y.npy", X - Y),
        ("keyed", "p.a=b=lr=0.1.npy", X),
        ("keyed", "one.npz", X),
        ("less", "two.npz", X - Y),
        ("less", "mixed.npz", X - Y),
        ("less", "y=one.npz y.npy", Y - X),
        ("many", "many.npz", 10 * X),
        ("less", "X.SAFETENSORS y.npy", X - Y),
        ("less", "y=X.SAFETENSORS y.npy", Y - X),
        ("less", "UPPER.NPY y.npy", X - Y),
        ("brain", "brain.npy", X),
        ("turn", "z.safetensors", [[0, 1], [0, 2]]),
    ],
)
def test_inputs_are_read_as_people_save_and_name_them(entry, inputs, expected):
    printed = json.loads(ferrule(f"run b --entry {entry} {inputs} --json"))
    np.testing.assert_array_equal(printed["result"]["value"], expected)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("x.csv", "Give a .npy, .npz or .safetensors file"),
        ("x.pkl", "no plain arrays"),
        ("objects.npy", "no plain arrays"),
        ("model.pt", "an archive of other files"),
        ("brain.npy", "Save the array as .safetensors"),
        ("eight.npy", "Save the array as .safetensors"),
        ("words.npy", "the dtype <U1 is not supported"),
        ("empty.npy", "cannot read"),
        ("cut.npy", "cannot read"),
        ("cut.npz", "cannot read"),
        ("header.npy", "cannot read"),
        ("lr=0.2.npy", "No such file"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_way_out(file, cause):
    for command in (f"run b --entry less y.npy y={file}", f"lower numpy:sin {file}"):
        output = ferrule(command, 2)
        assert file in output and cause in output and "pickle" not in output


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ("two.npz x.npy", "too many inputs"),
        ("x=two.npz", "has 2 arrays"),
        ("mixed.npz x=x.npy", "'x' is given twice"),
        ("two.npz z=x.npy", "has no place for 'z'"),
    ],
)
def test_inputs_that_do_not_match_the_parameters_are_refused(inputs, cause):
    assert cause in ferrule(f"run b --entry less {inputs}", 2)


@pytest.mark.parametrize("name", ["OUT.NPY", "OUT.NPZ", "OUT.SAFETENSORS"])
def test_an_output_has_the_name_that_was_given_and_can_be_an_input(name):
    ferrule(f"run b --entry less two.npz -o {name}")
    assert list(Path().glob(f"{name}*")) == [Path(name)]
    assert "[-19. -58.]" in ferrule(f"run b --entry less x={name} y.npy")
