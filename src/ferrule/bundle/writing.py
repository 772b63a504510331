"""Writes a bundle to a folder atomically, and touches only the bundle's own files."""

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePath

import msgspec

from ferrule.bundle import tensors
from ferrule.bundle.folders import PENDING, STAGING, locked, sync
from ferrule.bundle.manifest import MANIFEST, MOST_BYTES, file_checksum, own_checksum, read_fields
from ferrule.bundle.schema import Contents, File
from ferrule.dtypes import NumPyArray
from ferrule.errors import BundleError

#: Text, a module, a file to copy, or named arrays.
Content = str | bytes | Path | Mapping[str, NumPyArray]


def check_destination(folder: Path, names: Iterable[str]) -> None:
    """Raises if writing the files `names` would replace a file that is not part of a bundle."""
    try:
        with locked(folder, for_writing=False):
            # With a killed export pending, skip this: `write_bundle` completes it and checks then.
            if not (folder / PENDING).exists():
                _require_free(folder, names, _own_files(folder))
    except OSError as error:
        raise _unwritable(folder, error) from error


def write_bundle(
    folder: Path,
    contents: Contents,
    files: Mapping[str, Content],
    approve: Callable[[Path], None] = lambda _: None,
) -> None:
    """Writes `files` and the manifest `contents`, with checksums. See bundle/folders.py.

    `approve` is called with the staged bundle before the commit, and may raise to cancel it.
    """
    is_new = not os.path.lexists(folder)
    try:
        folder.resolve().mkdir(parents=True, exist_ok=True)
        with locked(folder, for_writing=True):
            _complete(folder)
            shutil.rmtree(staging := folder / STAGING, ignore_errors=True)
            staging.mkdir()
            try:
                _write_files(staging, contents, files)
                approve(staging)
                _require_free(folder, files, _own_files(folder))
                staging.rename(folder / PENDING)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
            sync(folder)
            _complete(folder)
    except OSError as error:
        raise _unwritable(folder, error) from error
    finally:
        if is_new:
            _remove_if_empty(folder)


def _unwritable(folder: Path, error: OSError) -> BundleError:
    return BundleError(f"export: cannot write {folder}: {error}")


def _own_files(folder: Path) -> set[str]:
    """Returns the files of the bundle in `folder`. Raises if the folder holds something else."""
    if not folder.exists() or (folder.is_dir() and set(os.listdir(folder)) <= {STAGING, PENDING}):
        return set()
    if (folder / PENDING).exists() and not os.path.lexists(folder / MANIFEST):
        return set()  # the first export to this folder was killed
    try:
        return {MANIFEST, *_listed(folder)}
    except BundleError as error:
        raise BundleError(
            f"export: {error.message}", "Only a bundle is replaced. Choose another path."
        ) from None


def _listed(folder: Path) -> list[str]:
    """Returns the manifest's files. It may be damaged, so paths that could escape are left out."""
    files = read_fields(folder, folder / MANIFEST).get("files")
    names = files if isinstance(files, dict) else ()
    return [name for name in names if _is_plain(name) and not _obstacle(folder, name)]


def _is_plain(name: str) -> bool:
    path = PurePath(name)
    is_hidden = any(part.startswith(".") for part in path.parts)
    return name.isprintable() and name == path.as_posix() and not (path.anchor or is_hidden)


def _obstacle(folder: Path, name: str) -> Path | None:
    """Finds a link or file where `name` needs a folder, or a folder where it needs a file."""
    for parent in PurePath(name).parents[:-1]:
        if os.path.lexists(path := folder / parent) and (path.is_symlink() or not path.is_dir()):
            return path
    return path if os.path.isdir(path := folder / name) and not path.is_symlink() else None


def _require_free(folder: Path, names: Iterable[str], own: Collection[str]) -> None:
    for name in names:
        is_taken = name not in own and os.path.lexists(folder / name)
        if path := _obstacle(folder, name) or (folder / name if is_taken else None):
            raise BundleError(
                f"export: {path} is in the way, and is not part of the bundle there",
                "Move it, or choose another path.",
            )


def _complete(folder: Path) -> None:
    """Moves a committed bundle into place. It is safe to run again after being killed."""
    if not (pending := folder / PENDING).is_dir():
        return
    if (pending / MANIFEST).exists():
        new, old = set(_listed(pending)), _own_files(folder)
        waiting = sorted(name for name in new if (pending / name).exists())
        _require_free(folder, waiting, old)
        for name in sorted(old - new - {MANIFEST}):
            (folder / name).unlink(missing_ok=True)
            if "/" in name and not any(x.startswith(f"{PurePath(name).parent}/") for x in new):
                _remove_if_empty((folder / name).parent)
        for name in waiting:
            (folder / name).parent.mkdir(exist_ok=True)
            (pending / name).replace(folder / name)
        for parent in {(folder / name).parent for name in new}:
            sync(parent)
        (pending / MANIFEST).replace(folder / MANIFEST)
        sync(folder)
    shutil.rmtree(pending)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _write_files(folder: Path, contents: Contents, files: Mapping[str, Content]) -> None:
    listed = {}
    for name in sorted(files):
        _write(path := folder / name, files[name])
        listed[name] = File(path.stat().st_size, file_checksum(path))
    fields = msgspec.to_builtins(msgspec.structs.replace(contents, files=listed))
    fields["checksum"] = own_checksum(fields)
    if len(text := json.dumps(fields, indent=1) + "\n") > MOST_BYTES:
        raise BundleError(f"export: the manifest would pass the limit of {MOST_BYTES >> 20} MiB")
    _write(folder / MANIFEST, text)
    for parent in {(folder / name).parent for name in files}:
        sync(parent)


def _write(path: Path, content: Content) -> None:
    path.parent.mkdir(exist_ok=True)
    if isinstance(content, Mapping):
        tensors.write(path, content)
    elif isinstance(content, Path):
        shutil.copyfile(content, path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    with path.open("r+b") as file:  # or a power cut could leave the name without the bytes
        os.fsync(file)
