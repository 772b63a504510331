"""Damaged input is refused, and input past a limit is refused within a cap on memory and time."""

import json
import shutil
import struct
import subprocess
import sys

import pytest

import damage
import ferrule as fr
from ferrule import shapes
from ferrule.bundle import manifest
from ferrule.errors import BundleError, ParseError, ShapeError
from scenarios import isolated


@pytest.mark.slow
@pytest.mark.parametrize("parser", damage.PARSERS)
def test_damaged_input_is_taken_or_refused_with_our_error(parser):
    command = [sys.executable, damage.__file__, parser, "0", "200"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    assert outcomes["taken"] >= 10 and outcomes["refused"] >= 100


def test_a_type_may_be_as_long_as_the_limit_and_no_longer():
    assert shapes.parse_spec(f"f32[{'n' * 495}]", {}).shape[0].names == ("n" * 495,)
    with pytest.raises(ShapeError, match="limit of 500"):
        shapes.parse_spec(f"f32[{'n' * 496}]", {})


def refused(kind, cause, function, *args):
    damage.cap(damage.MOST_SECONDS_EACH)
    with pytest.raises(kind, match=cause):
        function(*args)


def hollow(path, size, start=b""):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)
    return path


@pytest.mark.slow
@isolated
def test_input_past_a_limit_is_refused_under_the_cap(tmp_path):
    bundle = shutil.copytree(damage.BUNDLE, tmp_path / "bundle")
    fr.load(bundle, "cpu"), fr.from_stablehlo(damage.SNAPSHOTS[0])

    product = "*".join(f"(a{n}+b{n})" for n in range(40))
    for text in (f"f32[{product}]", f"f32[{'(' * 10**6}]", f"f32{' ' * 10**6}x"):
        refused(ShapeError, "limit of 500", shapes.parse_spec, text, {})
    refused(ShapeError, "cannot read", shapes.parse_spec, f"f32[{'(' * 240}n{')' * 240}]", {})

    refused(ParseError, "limit of 256 MiB", fr.from_stablehlo, hollow(tmp_path / "a.mlir", 2**33))
    refused(ParseError, "limit of 256 MiB", fr.diff, tmp_path / "a.mlir", damage.SNAPSHOTS[0])
    refused(ParseError, "limit of 64", fr.from_stablehlo, "module {" * 10**5)

    weights = hollow(tmp_path / "weights", 2**33, struct.pack("<Q", 2**33 - 8))
    refused(BundleError, "header too large", fr.load, bundle, "cpu", weights)
    hollow(bundle / "state.safetensors", 2**36)
    refused(BundleError, "was altered", fr.load, bundle, "cpu")

    fields = manifest.read_fields(bundle)
    for _ in range(200):
        fields["weights"] = {"list": [fields["weights"]]}
    deep = json.dumps({**fields, "checksum": manifest.own_checksum(fields)})
    for text, cause in [(deep, "deeper than the limit of 100"), ("[" * 10**6, "damaged")]:
        (bundle / "manifest.json").write_text(text)
        refused(BundleError, cause, fr.load, bundle)
    hollow(bundle / "manifest.json", 2**33)
    refused(BundleError, "limit of 64 MiB", fr.load, bundle)
