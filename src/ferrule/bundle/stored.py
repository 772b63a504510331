"""A bundle's weights, constants and initial state. IREE loads the first two by name."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ferrule import dtypes, nesting
from ferrule.bundle import tensors
from ferrule.bundle.folders import as_path
from ferrule.bundle.manifest import CONSTANTS, STATE, WEIGHTS, Manifest
from ferrule.bundle.mapping import MappedFile
from ferrule.conversion import mismatch
from ferrule.dtypes import NumPyArray
from ferrule.errors import ArgumentError, BundleError, StructureError
from ferrule.runtime.devices import IREE_ERRORS, iree
from ferrule.spec import Spec, static


def indices(manifest: Manifest, weights: Any) -> dict[str, Any]:
    """Returns IREE's parameter indices, by scope. `weights` replaces the bundle's own weights."""
    found = {}
    if WEIGHTS not in manifest:
        if weights is not None:
            raise StructureError(f"load: the bundle {manifest.folder} has no weights to replace")
    elif weights is None or isinstance(weights, str | os.PathLike):
        path = manifest.path(WEIGHTS) if weights is None else as_path(weights)
        found["weights"] = _mapped_weights(path, manifest)
    else:
        arrays = manifest.weights.arrays(weights, "load: weights")
        given = {name: tensors.raw_bytes(array) for name, array in arrays.items()}
        sources = _sources(given, manifest.contents.tied)
        found["weights"] = copied({name: given[source] for name, source in sources.items()})
    if CONSTANTS in manifest:
        found["constants"] = _mapped(manifest.path(CONSTANTS))
    return found


def mapped_files(manifest: Manifest, weights: Any) -> list[MappedFile]:
    """Returns a watcher for each file that `indices` maps into memory."""
    own = [name for name in (CONSTANTS, *[WEIGHTS] * (weights is None)) if name in manifest]
    files = [MappedFile(manifest.path(name), manifest.contents.files[name].sha256) for name in own]
    if isinstance(weights, str | os.PathLike):
        files.append(MappedFile(as_path(weights), None))
    return files


def weights(manifest: Manifest) -> dict[str, NumPyArray]:
    """Returns the stored weights, in the order in which an entry point's text takes them."""
    return _read(manifest, WEIGHTS, dict(manifest.weights.items()), manifest.contents.tied)


def first_state(manifest: Manifest) -> dict[str, NumPyArray]:
    """Returns the initial state. Arrays of zeros take no memory until they are written."""
    stored = _read(manifest, STATE, manifest.stored_state, {})
    return {
        name: stored[name] if name in stored else np.zeros(static(spec.shape), spec.dtype)
        for name, spec in manifest.state.items()
    }


def _read(
    manifest: Manifest, file: str, specs: Mapping[str, Spec], tied: Mapping[str, str]
) -> dict[str, NumPyArray]:
    if file not in manifest:
        return {}
    _check(manifest.path(file), specs, tied)
    arrays = {tied.get(name, name): x for name, x in tensors.read(manifest.path(file)).items()}
    return {name: arrays[tied.get(name, name)] for name in specs}


def _check(path: Path, expected: Mapping[str, Spec], tied: Mapping[str, str]) -> None:
    """Checks a file's names and types, as IREE only checks sizes. Any one tied name suffices."""
    found = tensors.specs(path)
    spared = {*tied, *(tied.get(name) for name in found)}
    needed = [name for name in expected if name in found or name not in spared]
    nesting.require_keys(needed, list(found), f"load: {path}")
    for name, spec in found.items():
        if spec != expected[name]:
            raise mismatch(spec, expected[name], f"load: `{name}` of {path}")


def _sources(given: Mapping[str, NumPyArray], tied: Mapping[str, str]) -> dict[str, str]:
    """Maps each name that the module loads to a name in `given`. Raises if tied arrays differ."""
    sources: dict[str, str] = {}
    for name in given:
        first = sources.setdefault(tied.get(name, name), name)
        if first != name and not np.array_equal(given[first], given[name]):
            raise ArgumentError(
                f"load: the weights `{first}` and `{name}` differ, but the bundle ties them",
                "They were one array when it was exported. To untie them, export a copy for each.",
            )
    return sources


def _mapped_weights(path: Path, manifest: Manifest) -> Any:
    _check(path, specs := dict(manifest.weights.items()), manifest.contents.tied)
    whole = _mapped(path)
    entries, index = dict(whole.items()), iree().ParameterIndex()
    given = {name: data for name, data in contents(whole).items() if name in specs}
    for name, source in _sources(given, manifest.contents.tied).items():
        if specs[name].dtype == dtypes.BOOL:  # another program may write any byte for true
            index.add_buffer(name, _aligned(tensors.raw_bytes(given[source].view(bool))))
        else:
            handle, offset = entries[source].file_storage
            index.add_from_file_handle(name, handle, entries[source].length, offset)
    return index


def _mapped(path: Path) -> Any:
    index = iree().ParameterIndex()
    try:
        index.load(os.fsencode(path).decode(), format="safetensors")
    except UnicodeError:
        raise BundleError(f"IREE cannot read {str(path)!r}: the path is not UTF-8") from None
    except IREE_ERRORS as error:
        raise BundleError(f"IREE cannot read {path}: {error}") from None
    return index


def _aligned(data: NumPyArray) -> NumPyArray:
    """Returns an aligned copy of `data`, which IREE need not copy again."""
    room = np.empty(data.size + tensors.ALIGNMENT, np.uint8)
    copy = room[-room.ctypes.data % tensors.ALIGNMENT :][: data.size]
    copy[:] = data
    return copy


def copied(arrays: Mapping[str, NumPyArray]) -> Any:
    """Returns an IREE parameter index that holds copies of `arrays`."""
    index = iree().ParameterIndex()
    for name, data in arrays.items():
        index.add_buffer(name, _aligned(data))
    return index


def contents(index: Any) -> dict[str, NumPyArray]:
    """Returns the bytes of each array in an IREE parameter index."""
    return {name: np.frombuffer(entry.file_view, np.uint8) for name, entry in index.items()}
