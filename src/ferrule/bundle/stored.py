"""A bundle's weights, constants and first state. IREE finds the first two by name, in an index."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ferrule import layout, tree
from ferrule.bundle import tensors
from ferrule.bundle.manifest import CONSTANTS, STATE, WEIGHTS, Manifest
from ferrule.bundle.signatures import TypedNest
from ferrule.conversion import mismatch
from ferrule.dtypes import NumPyArray
from ferrule.errors import BundleError, StructureError
from ferrule.runtime.devices import IREE_ERRORS, iree


def indices(manifest: Manifest, weights: Any) -> dict[str, Any]:
    """By scope. `weights` replaces the bundle's own."""
    found = {}
    if WEIGHTS not in manifest:
        if weights is not None:
            raise StructureError(f"load: the bundle {manifest.folder} has no weights to replace")
    elif weights is None or isinstance(weights, str | os.PathLike):
        path = manifest.path(WEIGHTS) if weights is None else Path(weights)
        found["weights"] = _mapped(_checked(path, manifest.weights))
    else:
        found["weights"] = copied(manifest.weights.arrays(weights, "load: weights"))
    if CONSTANTS in manifest:
        found["constants"] = _mapped(manifest.path(CONSTANTS))
    return found


def weights(manifest: Manifest) -> dict[str, NumPyArray]:
    """The bundle's own, in the order in which an entry point's text takes them."""
    return _read(manifest, WEIGHTS, manifest.weights)


def first_state(manifest: Manifest) -> dict[str, NumPyArray]:
    return _read(manifest, STATE, manifest.state)


def _read(manifest: Manifest, file: str, nest: TypedNest) -> dict[str, NumPyArray]:
    arrays = tensors.read(_checked(manifest.path(file), nest)) if file in manifest else {}
    return {name: arrays[name] for name in nest.names}


def _checked(path: Path, nest: TypedNest) -> Path:
    """IREE checks only that an array has enough bytes."""
    found = tensors.specs(path)
    tree.require_keys(nest.names, list(found), f"load: {path}")
    for name, spec in nest.items():
        if found[name] != spec:
            raise mismatch(found[name], spec, f"load: `{name}` of {path}")
    return path


def _mapped(path: Path) -> Any:
    index = iree().ParameterIndex()
    try:
        index.load(str(path), format="safetensors")
    except IREE_ERRORS as error:
        raise BundleError(f"IREE cannot read {path}: {error}") from None
    return index


def copied(arrays: Mapping[str, Any]) -> Any:
    index = iree().ParameterIndex()
    for name, array in arrays.items():
        stored = np.array(layout.to_stored(np.asarray(array)), order="C")
        index.add_buffer(name, stored.reshape(-1).view(np.uint8))
    return index


def contents(index: Any) -> dict[str, NumPyArray]:
    """The bytes of each array."""
    return {name: np.frombuffer(entry.file_view, np.uint8) for name, entry in index.items()}
