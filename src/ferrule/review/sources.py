"""Finds the modules in what is compared: a program, text, a file, a folder or a git revision."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ferrule.bundle import source_maps, stored, tensors
from ferrule.bundle.manifest import CONSTANTS, MANIFEST, STATE, WEIGHTS, Manifest, is_bundle
from ferrule.compiler import lowering, reading
from ferrule.compiler.versioned import deserialized, is_exported
from ferrule.dtypes import NumPyArray
from ferrule.errors import ArgumentError, UnsupportedError
from ferrule.ir import Program
from ferrule.source import Location

_SUFFIXES = ".mlir", ".mlirbc", ".vhlo"
_CONSTANTS_SUFFIX = ".constants.safetensors"


class Document(NamedTuple):
    label: str
    content: str | bytes | Path
    #: The program that was lowered, if available. Unlike the text, it can run foreign code.
    program: Program | None = None
    #: For a bundle, its manifest, which leads to the constants, the weights and the state.
    manifest: Manifest | None = None
    #: The large constants that came with the text, by hash.
    arrays: Mapping[str, NumPyArray] = {}
    #: The line of Python for each line of the text.
    places: Mapping[int, Location] = {}
    #: The name of a bundle's entry point.
    entry: str = ""

    def stored(self) -> dict[str, NumPyArray]:
        """Returns a bundle's weights and state, in the order of the parameters."""
        if not self.manifest:
            return {}
        parts = {"weights": stored.weights, "state": stored.first_state}
        return {
            f"{role}.{name}": array
            for role, read in parts.items()
            for name, array in read(self.manifest).items()
        }

    def constants(self) -> Mapping[str, NumPyArray]:
        if self.manifest and CONSTANTS in self.manifest:
            return tensors.read(self.manifest.path(CONSTANTS))
        return self.arrays


def of_program(label: str, program: Program) -> Document:
    text, constants, places = lowering.portable(program)
    return Document(label, text, program, None, {x.digest: x.value for x in constants}, places)


def constants_file(text_file: Path) -> Path:
    """Returns the path of the file that holds a snapshot's large constants."""
    return text_file.with_suffix(_CONSTANTS_SUFFIX)


class Side(NamedTuple):
    label: str
    #: By path within the folder. A single file has the path "".
    documents: dict[str, Document]


def gather(source: Any, role: str, cleanup: ExitStack) -> Side:
    """Loads the documents of one side. `role` is the label for a source that has no name."""
    if isinstance(source, Document):
        return Side(role, {"": source})
    if isinstance(source, Program):
        return Side(role, {"": of_program(role, source)})
    is_text = isinstance(source, str) and _is_text(source)
    if is_text or isinstance(source, bytes | bytearray) or is_exported(source):
        return Side(role, {"": _document(role, source)})
    if not isinstance(source, str | os.PathLike):
        raise ArgumentError(
            f"diff: cannot compare a {type(source).__name__}",
            "Give a Program, as from fr.program(f, *args), StableHLO text, or a path.",
        )
    label, path = os.fspath(source), Path(source)
    if label == os.devnull:
        return Side(label, {})
    if not path.exists():
        if ":" not in label:
            raise ArgumentError(f"diff: {label} does not exist")
        if _is_new_folder(label):
            return Side(label, {})
        path = _checked_out(label, Path(cleanup.enter_context(tempfile.TemporaryDirectory())))
    if not path.is_dir():
        return Side(label, {"": _document(label, path)})
    return Side(label, _in_folder(path, label, ""))


def _document(label: str, source: Any) -> Document:
    """Loads one module.

    A JAX export is lowered again by Ferrule, to get names and symbolic sizes.
    """
    if not is_exported(content := reading.contents(source)):
        has_constants = isinstance(source, Path) and constants_file(source).is_file()
        return Document(
            label, content, arrays=tensors.read(constants_file(source)) if has_constants else {}
        )
    try:
        program = reading.from_stablehlo(deserialized(content, label))
    except UnsupportedError:  # as for a LAPACK call; the raw module can still be compared
        return Document(label, deserialized(content, label).mlir_module_serialized)
    return of_program(label, program)._replace(places={})


def _is_text(source: str) -> bool:
    return "\n" in source or "func.func" in source


def _in_folder(folder: Path, label: str, prefix: str) -> dict[str, Document]:
    if is_bundle(folder):
        manifest = Manifest(folder)
        return {
            f"{prefix}{name}": Document(
                f"{label}/{prefix}{file}",
                manifest.path(file),
                None,
                manifest,
                {},
                source_maps.of_entry(manifest, entry),
                name,
            )
            for name, entry in manifest.contents.entries.items()
            for file in [entry.stablehlo]
        }
    documents: dict[str, Document] = {}
    for path in sorted(folder.iterdir()):
        name = prefix + path.name
        if path.is_dir() and not path.is_symlink() and not path.name.startswith("."):
            documents |= _in_folder(path, label, f"{name}/")
        elif path.suffix.lower() in _SUFFIXES and not path.name.startswith("."):
            documents[name] = _document(f"{label}/{name}", path)
    return documents


def _git(name: str, *arguments: str) -> bytes:
    done = subprocess.run(["git", *arguments], capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()
        raise ArgumentError(f"diff: {name} is neither a path nor a git REVISION:PATH", cause)
    return done.stdout


def _is_new_folder(name: str) -> bool:
    """Whether REVISION:PATH names a folder of the working tree that the revision lacks."""
    revision, _, path = name.partition(":")
    if not (revision and path and Path(path).is_dir()):
        return False
    tree = _git(name, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
    return not _git(name, "ls-tree", tree.decode().strip(), "--", path)


def _checked_out(name: str, folder: Path) -> Path:
    """Copies the git object `name` into `folder`, without the files that a comparison ignores."""
    number = _git(name, "rev-parse", "--verify", "--end-of-options", name).decode().strip()
    if _git(name, "cat-file", "-t", number).strip() != b"tree":
        (folder / "file").write_bytes(_git(name, "cat-file", "blob", number))
        with suppress(ArgumentError):
            beside = os.path.splitext(name)[0] + _CONSTANTS_SUFFIX
            data = _git(name, "cat-file", "--end-of-options", "blob", beside)
            constants_file(folder / "file").write_bytes(data)
        return folder / "file"
    for entry in _git(name, "ls-tree", "-r", "-z", "--full-tree", number).split(b"\0")[:-1]:
        description, _, inner = os.fsdecode(entry).partition("\t")
        path, (_, kind, blob) = folder / inner, description.split()
        is_read = path.name.lower().endswith((*_SUFFIXES, _CONSTANTS_SUFFIX, source_maps.SUFFIX))
        is_read |= (
            path.name in (MANIFEST, WEIGHTS, STATE, CONSTANTS) or path.parent.name == "vectors"
        )
        if kind == "blob" and is_read and ".." not in Path(inner).parts:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_git(name, "cat-file", "blob", blob))
    return folder
