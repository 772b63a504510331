"""Reads a bundle's manifest, and checks the folder against it. docs/bundles.md has the format."""

import hashlib
import importlib.metadata
import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ferrule.bundle import schema
from ferrule.errors import BundleError

FORMAT = 1
MANIFEST = "manifest.json"
WEIGHTS, STATE, CONSTANTS = (f"{name}.safetensors" for name in ("weights", "state", "constants"))
MOST_BYTES = 2**26
_AGAIN = "Copy or export the bundle again."


def file_checksum(path: Path) -> str:
    """That of a text does not depend on its line ends, which git or an editor may change."""
    if path.suffix in (".mlir", ".pyi"):
        return hashlib.sha256(path.read_text("utf-8-sig", "replace").encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def own_checksum(fields: dict[str, Any]) -> str:
    others = {key: value for key, value in fields.items() if key != "checksum"}
    text = json.dumps(others, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def read_fields(folder: Path) -> dict[str, Any]:
    """The manifest of a bundle of any format, unchecked."""
    if not folder.is_dir():
        cause = "is not a folder" if folder.exists() else "does not exist"
        raise BundleError(f"{folder} {cause}, so it is not a bundle")
    try:
        is_too_large = (folder / MANIFEST).stat().st_size > MOST_BYTES
        fields = None if is_too_large else json.loads((folder / MANIFEST).read_bytes())
    except FileNotFoundError:
        raise BundleError(f"{folder} is not a bundle: {MANIFEST} is missing") from None
    except (OSError, ValueError, RecursionError) as error:
        raise BundleError(f"{folder / MANIFEST} is truncated or damaged: {error}", _AGAIN) from None
    if is_too_large:
        raise BundleError(f"{folder / MANIFEST} is larger than the limit of {MOST_BYTES >> 20} MiB")
    if not isinstance(fields, dict) or fields.get("kind") != "ferrule bundle":
        raise BundleError(f"{folder} is not a bundle: its {MANIFEST} is not Ferrule's")
    return fields


def is_bundle(folder: Path) -> bool:
    """Whether it is one, or was before it was damaged."""
    return (folder / MANIFEST).is_file() and (folder / "stablehlo").is_dir()


class Manifest:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.folder = Path(path)
        self.fields = fields = read_fields(self.folder)
        altered = BundleError(f"{self.folder / MANIFEST} was altered", _AGAIN)
        try:
            if fields["format"] > FORMAT:
                raise BundleError(
                    f"{self.folder} has format {fields['format']}, and this Ferrule reads up to "
                    f"format {FORMAT}",
                    "Install a newer Ferrule.",
                )
            self._paths = {name: self._inside(name) for name in fields["files"]}
            for module in fields["modules"]:
                self._inside(module["file"])
            is_whole = fields["checksum"] == own_checksum(fields)
        except (LookupError, TypeError, AttributeError, UnicodeError, RecursionError):
            raise altered from None
        if not is_whole:
            raise altered
        if field := schema.wrong_field(fields):
            raise BundleError(
                f"{self.folder / MANIFEST}: the field {field!r} is missing or malformed", _AGAIN
            )

    def _inside(self, name: str) -> Path:
        path = Path(os.path.realpath(self.folder / name.replace("\0", "")))
        if not path.is_relative_to(self.folder.resolve()):
            raise BundleError(f"the path {name!r} in the bundle {self.folder} leaves its folder")
        return path

    def __contains__(self, name: str) -> bool:
        return name in self._paths

    def path(self, name: str) -> Path:
        if name not in self:
            raise BundleError(f"{self.folder / MANIFEST} has no checksum for {name!r}", _AGAIN)
        return self._paths[name]

    def check_files(self, unused: Collection[str] = ()) -> None:
        """One wrong byte in a module could crash the process, or change a result."""
        for name, expected in self.fields["files"].items():
            if name in unused:
                continue
            try:
                size = self.path(name).stat().st_size
                # New line ends and a byte order mark can make a text longer, but only so much.
                may_fit = size <= 2 * expected["bytes"] + 3 and self.path(name).is_file()
                if may_fit and file_checksum(self.path(name)) == expected["sha256"]:
                    continue
                cause = "was altered: its checksum is not the manifest's"
                if size < expected["bytes"]:
                    cause = f"is truncated: it has {size} of {expected['bytes']} bytes"
            except FileNotFoundError:
                cause = "is missing"
            except OSError as error:
                cause = f"cannot be read: {error.strerror}"
            raise BundleError(f"{name} in the bundle {self.folder} {cause}", _AGAIN)

    def check_runtime(self) -> None:
        """A runtime runs the modules of its own compiler, and of earlier minor versions."""
        needed, found = self.fields["iree"], importlib.metadata.version("iree-base-runtime")
        (major, minor), (own_major, own_minor) = (v.split(".")[:2] for v in (needed, found))
        if major != own_major or int(minor) > int(own_minor):
            raise BundleError(
                f"{self.folder} was compiled by IREE {needed}, and IREE's runtime {found} is "
                "incompatible with that",
                f"Install iree-base-runtime=={major}.{minor}.*, or export the bundle again.",
            )
