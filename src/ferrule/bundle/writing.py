"""Puts a new bundle in place, whole or not at all."""

import ctypes
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import msgspec

from ferrule.bundle import tensors
from ferrule.bundle.manifest import MANIFEST, file_checksum, own_checksum, read_fields
from ferrule.bundle.schema import Contents, File
from ferrule.dtypes import NumPyArray
from ferrule.errors import BundleError

#: Text, a module, or named arrays.
Content = str | bytes | Mapping[str, NumPyArray]


def replaced_files(folder: Path) -> set[str]:
    """The files that belong to the bundle at `folder`. Raises if something else is there."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return set()
    try:
        return {MANIFEST, *read_fields(folder).get("files", ())}
    except BundleError as error:
        raise BundleError(
            f"export: {error.message}", "Only a bundle is replaced. Choose another path."
        ) from None


def write_bundle(folder: Path, contents: Contents, files: Mapping[str, Content]) -> None:
    """Files that someone has added to an earlier bundle there are kept."""
    folder = Path(os.path.realpath(folder))
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".ferrule-", dir=folder.parent) as staging:
            new, old = Path(staging, "new"), Path(staging, "old")
            _keep_others(folder, new, {*replaced_files(folder), *files})
            _write_files(new, contents, files)
            if _exchange(new, folder):
                return
            try:
                if folder.exists():
                    folder.rename(old)
                new.rename(folder)
            finally:
                if old.exists() and not folder.exists():
                    old.rename(folder)
    except OSError as error:
        raise BundleError(f"export: cannot write {folder}: {error}") from error


def _exchange(first: Path, second: Path) -> bool:
    """Swaps two folders, if the system can. A kill between two renames would leave no bundle."""
    if sys.platform != "linux" or not hasattr(library := ctypes.CDLL(None), "renameat2"):
        return False
    here, exchange = -100, 2  # AT_FDCWD and RENAME_EXCHANGE
    return not library.renameat2(here, bytes(first), here, bytes(second), exchange)


def _keep_others(folder: Path, new: Path, own: set[str]) -> None:
    def ours(parent: str, names: list[str]) -> list[str]:
        paths = (Path(parent, name) for name in names)
        return [
            path.name
            for path in paths
            if path.relative_to(folder).as_posix() in own
            # Writing through a link would change what lies outside.
            or (path.is_symlink() and any(name.startswith(f"{path.name}/") for name in own))
        ]

    if folder.exists():
        shutil.copytree(folder, new, symlinks=True, ignore=ours)


def _write_files(folder: Path, contents: Contents, files: Mapping[str, Content]) -> None:
    listed = {}
    for name in sorted(files):
        _write(path := folder / name, files[name])
        listed[name] = File(path.stat().st_size, file_checksum(path))
    fields = msgspec.to_builtins(msgspec.structs.replace(contents, files=listed))
    fields["checksum"] = own_checksum(fields)
    _write(folder / MANIFEST, json.dumps(fields, indent=1) + "\n")


def _write(path: Path, content: Content) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Mapping):
        tensors.write(path, content)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    with path.open("r+b") as file:  # or a power cut could leave the name without the bytes
        os.fsync(file)
