"""Reads a bundle's manifest, and checks the folder against it. docs/bundles.md has the format."""

import hashlib
import json
import os
import stat
import textwrap
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec

from ferrule.bundle.folders import PENDING, as_path, current
from ferrule.bundle.schema import FORMAT, KIND, Contents
from ferrule.bundle.signatures import EntrySignature, TypedNest
from ferrule.errors import BundleError
from ferrule.spec import Spec, is_static

MANIFEST = "manifest.json"
WEIGHTS, STATE, CONSTANTS = (f"{name}.safetensors" for name in ("weights", "state", "constants"))
MOST_BYTES = 2**26
_AGAIN = "Copy or export the bundle again."


def file_checksum(path: Path) -> str:
    """Returns a file's SHA-256.

    For text it ignores line endings, which git or editors may change.
    """
    if path.suffix in (".mlir", ".pyi", ".c"):
        return hashlib.sha256(path.read_text("utf-8-sig", "replace").encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def own_checksum(fields: dict[str, Any]) -> str:
    others = {key: value for key, value in fields.items() if key != "checksum"}
    text = json.dumps(others, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def read_fields(folder: Path, file: Path | None = None) -> dict[str, Any]:
    """Returns the manifest's JSON fields, of any format version, without validating them."""
    file = file or current(folder, MANIFEST)
    try:
        if not stat.S_ISDIR(folder.stat().st_mode):
            raise BundleError(f"{folder} is not a folder, so it is not a bundle")
    except FileNotFoundError:
        raise BundleError(f"{folder} does not exist, so it is not a bundle") from None
    except OSError as error:
        raise BundleError(f"cannot read the bundle {folder}: {error.strerror}") from None
    try:
        is_too_large = file.stat().st_size > MOST_BYTES
        fields = None if is_too_large else json.loads(file.read_bytes())
    except FileNotFoundError:
        raise BundleError(f"{folder} is not a bundle: {MANIFEST} is missing") from None
    except OSError as error:
        raise BundleError(f"cannot read {file}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise BundleError(f"{folder / MANIFEST} is truncated or damaged: {error}", _AGAIN) from None
    if is_too_large:
        raise BundleError(f"{folder / MANIFEST} is larger than the limit of {MOST_BYTES >> 20} MiB")
    if not isinstance(fields, dict) or fields.get("kind") != KIND:
        raise BundleError(f"{folder} is not a bundle: its {MANIFEST} is not Ferrule's")
    return fields


def is_bundle(folder: Path) -> bool:
    """Whether `folder` is a bundle, possibly a damaged one."""
    return (folder / PENDING / MANIFEST).is_file() or (
        (folder / MANIFEST).is_file() and (folder / "stablehlo").is_dir()
    )


def _validated(fields: dict[str, Any], folder: Path) -> Contents:
    if isinstance(number := fields.get("format"), int) and number > FORMAT:
        raise BundleError(
            f"{folder} has format {number}, and this Ferrule reads up to format {FORMAT}",
            "Install a newer Ferrule.",
        )
    try:
        if fields.get("checksum") == own_checksum(fields):
            return msgspec.convert(fields, Contents)
    except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
        cause = textwrap.shorten(str(error), 300)
        raise BundleError(f"{folder / MANIFEST} is malformed: {cause}", _AGAIN) from None
    raise BundleError(f"{folder / MANIFEST} was altered", _AGAIN)


class Manifest:
    """A bundle's folder, and the validated `contents` of its manifest."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.folder = as_path(path)
        self.contents = contents = _validated(read_fields(self.folder), self.folder)
        self._paths = {name: self._inside(name) for name in contents.files}
        self.weights, self.state = TypedNest(contents.weights), TypedNest(contents.state)
        self._require_consistency()

    def __getstate__(self) -> tuple[Any, ...]:
        return self.folder, self.contents, self._paths

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        self.folder, self.contents, self._paths = saved
        self.weights, self.state = TypedNest(self.contents.weights), TypedNest(self.contents.state)

    def _require_consistency(self) -> None:
        malformed = f"{self.folder / MANIFEST} is malformed"
        for file, arrays in ((WEIGHTS, self.weights.specs), (STATE, self.stored_state)):
            if bool(arrays) != (file in self):
                raise BundleError(f"{malformed}: it must list {file} if that has arrays", _AGAIN)
        for file, nest in ((WEIGHTS, self.weights), (STATE, self.state)):
            if not all(is_static(spec.shape) for spec in nest.specs):
                raise BundleError(f"{malformed}: an array of {file} has a symbolic size", _AGAIN)
        forms = (each for module in self.contents.modules for each in module.in_place.values())
        if not all(0 <= n < len(self.state.specs) for each in forms for n in each.arrays):
            raise BundleError(f"{malformed}: `in_place` names no array of the state", _AGAIN)
        specs, tied = dict(self.weights.items()), self.contents.tied
        for name, source in tied.items():
            if source in tied or name not in specs or specs[name] != specs.get(source):
                raise BundleError(f"{malformed}: {name!r} cannot be tied to {source!r}", _AGAIN)

    @property
    def weight_keys(self) -> list[str]:
        """The name under which each weight is stored, in order. Tied weights share a name."""
        return [self.contents.tied.get(name, name) for name in self.weights.names]

    @property
    def stored_state(self) -> dict[str, Spec]:
        zeros = set(self.contents.zeros)
        return {name: spec for name, spec in self.state.items() if name not in zeros}

    def signature(self, name: str) -> EntrySignature:
        return EntrySignature(name, self.contents.entries[name])

    def _inside(self, name: str) -> Path:
        if not name.isprintable():
            raise BundleError(
                f"{self.folder / MANIFEST} is malformed: {name!r} is not a valid path", _AGAIN
            )
        path = Path(os.path.realpath(current(self.folder, name)))
        if not path.is_relative_to(self.folder.resolve()):
            raise BundleError(f"the path {name!r} in the bundle {self.folder} leaves its folder")
        return path

    def __contains__(self, name: str) -> bool:
        return name in self._paths

    def path(self, name: str) -> Path:
        if name not in self:
            raise BundleError(f"{self.folder / MANIFEST} has no checksum for {name!r}", _AGAIN)
        return self._paths[name]

    def check_files(self, names: Collection[str] | None = None) -> None:
        """Verifies the checksums of `names`, or of all files.

        A bad byte could crash the process.
        """
        for name, expected in self.contents.files.items():
            if names is not None and name not in names:
                continue
            try:
                size = self.path(name).stat().st_size
                # CRLF line endings and a byte order mark can make a text longer, up to this limit.
                may_fit = size <= 2 * expected.bytes + 3 and self.path(name).is_file()
                if may_fit and file_checksum(self.path(name)) == expected.sha256:
                    continue
                cause = "was altered: its checksum is not the manifest's"
                if size < expected.bytes:
                    cause = f"is truncated: it has {size} of {expected.bytes} bytes"
            except FileNotFoundError:
                cause = "is missing"
            except OSError as error:
                cause = f"cannot be read: {error.strerror}"
            raise BundleError(f"{name} in the bundle {self.folder} {cause}", _AGAIN)

    def checked_module(self, name: str, binary: bytes) -> bytes:
        """Returns `binary`, a module that was read earlier, after verifying its checksum."""
        if hashlib.sha256(binary).hexdigest() != self.contents.files[name].sha256:
            raise BundleError(f"{name} in the bundle {self.folder} was missing or altered", _AGAIN)
        return binary
