"""A bundle gets new modules from its own text: by a command, or as it loads."""

import importlib.util
import pickle
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import ferrule as fr
import test_state_in_place as in_place
from ferrule.bundle import tensors
from ferrule.bundle.manifest import Manifest, file_checksum
from ferrule.cli.main import app
from ferrule.errors import BundleError
from support import alone, assert_same
from test_bundles import edit_manifest

RELEASED = Path(__file__).parent / "released" / "stored" / "model.ferrule"
#: The field of IREE's `BytecodeModuleDef` that holds the version.
VERSION_FIELD = 13


def reseal(folder, file):
    entry = {"bytes": (folder / file).stat().st_size, "sha256": file_checksum(folder / file)}
    edit_manifest(folder, lambda fields: fields["files"].update({file: entry}))


def with_older_bytecode(folder):
    for module in Manifest(folder).contents.modules:
        data = bytearray((folder / module.file).read_bytes())
        start = data.index(b"IREE") - 4
        table = start + struct.unpack_from("<I", data, start)[0]
        fields = table - struct.unpack_from("<i", data, table)[0]
        place = table + struct.unpack_from("<H", data, fields + 4 + 2 * VERSION_FIELD)[0]
        assert data[place + 2] >= 17
        data[place + 2] = 15
        (folder / module.file).write_bytes(data)
        reseal(folder, module.file)
    return folder


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "old")


def first_result(model):
    signature = Manifest(RELEASED).signature("predict")
    inputs = signature.inputs_in(tensors.read(RELEASED / "vectors/predict.0.safetensors"), "")
    return model.predict(*signature.nested(inputs)), model.state


def test_a_bundle_of_format_1_gets_new_modules_in_its_own_place(old, vulkan):
    command = ["recompile", str(old), "-o", str(old), "--target", vulkan, "--target", *alone("cpu")]
    result = CliRunner().invoke(app, command)
    assert result.exit_code == 0 and "vulkan predict: passed" in result.output
    assert Manifest(old).contents.format == 2 and len(list(old.glob("modules/*"))) == 2
    assert fr.verify(old, ["cpu", vulkan])
    assert_same(first_result(fr.load(old)), first_result(fr.load(RELEASED)))


@pytest.mark.slow
def test_state_stays_in_place_and_checks_keep_their_messages(tmp_path):
    first = in_place.export(tmp_path / "first", alone("cpu"))
    assert fr.recompile(first, tmp_path / "second")
    before, after = (Manifest(x).contents.modules[0] for x in (first, tmp_path / "second"))
    assert all(x in after.checks[name] for name, own in before.checks.items() for x in own)
    assert [x.arrays for x in before.in_place.values()] == [
        x.arrays for x in after.in_place.values()
    ]
    in_place.follow(fr.load(tmp_path / "second"))


def test_a_module_that_fails_the_vectors_is_not_written(tmp_path):
    fr.export(np.sin, np.float32(1), path=(bundle := tmp_path / "sine"), targets=alone("cpu"))
    text = bundle / "stablehlo" / "main.mlir"
    text.write_text(text.read_text().replace("stablehlo.sine", "stablehlo.cosine"))
    reseal(bundle, "stablehlo/main.mlir")
    with pytest.raises(BundleError, match="fails the test vectors"):
        fr.recompile(bundle, tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.filterwarnings("error")
def test_another_release_with_the_same_bytecode_loads_as_it_is(old):
    edit_manifest(old, lambda fields: fields.update(iree="3.11.0"))
    assert_same(first_result(fr.load(old)), first_result(fr.load(RELEASED)))


def test_older_bytecode_is_recompiled_into_the_cache_once(old, monkeypatch):
    before = (with_older_bytecode(old) / "manifest.json").read_bytes()
    for _ in range(2):
        with pytest.warns(UserWarning, match="recompiled into the cache.*ferrule recompile"):
            model = pickle.loads(pickle.dumps(fr.load(old, "cpu")))
        assert_same(first_result(model), first_result(fr.load(RELEASED)))
        monkeypatch.setattr("ferrule.compiler.recompile._recompile", None)
    assert (old / "manifest.json").read_bytes() == before


def test_without_a_compiler_the_error_names_the_command(old, monkeypatch):
    with pytest.raises(BundleError, match=r"(?s)version mismatch.*ferrule recompile .*old -o"):
        fr.verify(with_older_bytecode(old))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(BundleError, match=r"(?s)does not take.*ferrule recompile .*old -o"):
        fr.load(old)
