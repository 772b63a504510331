"""Export touches only the bundle's own files, and is all or nothing."""

import itertools
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ferrule as fr
from ferrule.bundle import tensors, writing
from ferrule.bundle.manifest import Manifest
from ferrule.errors import BundleError
from scenarios import isolated

HOST = fr.Target("cpu").arch


def save_plain(path):
    fr.export(lambda: np.float64(1), path=path, targets=[HOST])


def save_weighted(path, value=2.0):
    exporter = fr.Exporter(weights=np.float64(value))
    exporter.add("other", lambda weights: weights, examples=())
    exporter.save(path, [HOST])


def result(path):
    model = fr.load(path)
    return float(model.main() if hasattr(model, "main") else model.other())


def listing(folder):
    return {
        x.relative_to(folder).as_posix(): x.is_file() and x.read_bytes() for x in folder.rglob("*")
    }


def test_exporting_to_the_working_folder_leaves_the_process_in_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for save, expected in [(save_plain, 1), (save_weighted, 2), (save_plain, 1)]:
        save(".")
        assert result(".") == expected and Path.cwd().samefile(tmp_path)


def test_other_peoples_files_are_neither_copied_nor_replaced(tmp_path):
    save_plain(folder := tmp_path / "b")
    (folder / "data").mkdir()
    os.mkfifo(folder / "data" / "pipe")  # which cannot be copied
    (folder / "link").symlink_to("nowhere")
    (folder / "vectors" / "notes.txt").write_text("mine")
    others = [folder / name for name in (".", "data", "data/pipe", "link", "vectors/notes.txt")]
    inodes = [path.lstat().st_ino for path in others]
    with (folder / "train.log").open("w") as log:
        for step in range(4):
            print(step, file=log, flush=True)
            save_weighted(folder, step)
    assert (folder / "train.log").read_text().split() == list("0123") and result(folder) == 3
    assert [path.lstat().st_ino for path in others] == inodes
    assert os.listdir(folder / "vectors") == ["notes.txt"] and os.listdir(tmp_path) == ["b"]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("weights.safetensors", lambda path: path.write_text("mine")),
        ("weights.safetensors", lambda path: path.symlink_to("nowhere")),
        ("weights.safetensors", Path.mkdir),
        ("stablehlo/other.mlir", lambda path: path.write_text("mine")),
        ("modules", lambda path: path.symlink_to(path.rename(path.parent.parent / "outside"))),
    ],
)
def test_a_users_file_in_the_way_is_refused_and_nothing_changes(tmp_path, name, make):
    save_plain(folder := tmp_path / "b")
    make(folder / name)
    before = listing(tmp_path)
    with pytest.raises(BundleError, match=f"{name} is in the way"):
        save_weighted(folder)
    assert listing(tmp_path) == before


def test_a_damaged_manifest_cannot_make_an_export_delete_outside_the_folder(tmp_path):
    save_plain(folder := tmp_path / "b")
    (outside := tmp_path / "mine").write_text("mine")
    (folder / "up").symlink_to(tmp_path)
    fields = json.loads((folder / "manifest.json").read_text())
    fields["files"] |= dict.fromkeys(["../mine", str(outside), "up/mine", "modules", "", "\0"])
    (folder / "manifest.json").write_text(json.dumps(fields))
    save_weighted(folder)
    assert outside.read_text() == "mine" and result(folder) == 2


def rewriter(source):
    """A function that writes this bundle again, without the time that tracing takes."""
    contents = Manifest(source).contents
    files = {
        name: tensors.read(path) if path.suffix == ".safetensors" else path.read_bytes()
        for name in contents.files
        for path in [source / name]
    }
    return lambda folder: writing.write_bundle(folder, contents, files)


def is_killed_at(step, write, folder):
    """Ends a child, with no clean-up, just before one of its changes to the file system."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    steps, changes = itertools.count(), ("os.rename", "os.remove", "os.rmdir", "os.mkdir")
    sys.addaudithook(lambda event, _: event in changes and next(steps) == step and os._exit(9))
    write(folder)
    os._exit(0)


@pytest.mark.slow
@isolated
def test_a_kill_leaves_a_whole_bundle_or_none_and_the_next_export_tidies_up(tmp_path):
    save_plain(tmp_path / "old"), save_weighted(tmp_path / "new")
    old, new, folder = rewriter(tmp_path / "old"), rewriter(tmp_path / "new"), tmp_path / "b"
    for first in (1, 0):
        found = []
        for step in itertools.count():
            shutil.rmtree(folder, ignore_errors=True)
            if first:
                old(folder)
            if not is_killed_at(step, new, folder):
                break
            has_none = not first and not manifest_is_there(folder)
            found.append(0 if has_none else result(folder))
            old(folder)
            assert listing(folder) == listing(tmp_path / "old")
        assert found == sorted(found) and set(found) == {first, 2} and found.count(2) > 5
        assert listing(folder) == listing(tmp_path / "new")


def manifest_is_there(folder):
    try:
        return bool(Manifest(folder))
    except BundleError as error:
        assert "not a bundle" in error.message
        return False


def test_exports_and_loads_that_race_each_see_one_whole_bundle(tmp_path):
    save_plain(tmp_path / "old"), save_weighted(tmp_path / "new")
    old, new = rewriter(tmp_path / "old"), rewriter(tmp_path / "new")
    old(tmp_path / "b")
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(lambda f: f(tmp_path / "b"), [old, result, new, result] * 10))
    assert found - {1, 2} == {None}
