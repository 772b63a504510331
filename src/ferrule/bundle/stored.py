"""A bundle's weights, constants and first state. IREE finds the first two by name, in an index."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ferrule import layout
from ferrule.bundle import nests, tensors
from ferrule.bundle.manifest import CONSTANTS, STATE, WEIGHTS, Manifest
from ferrule.bundle.signatures import exactly, typed
from ferrule.dtypes import NumPyArray
from ferrule.errors import BundleError, DTypeError, ShapeError, StructureError
from ferrule.runtime.devices import IREE_ERRORS, iree


def indices(manifest: Manifest, weights: Any) -> dict[str, Any]:
    """By scope. `weights` replaces the bundle's own."""
    found, nest = {}, manifest.fields["weights"]
    if WEIGHTS not in manifest:
        if weights is not None:
            raise StructureError(f"load: the bundle {manifest.folder} has no weights to replace")
    elif weights is None or isinstance(weights, str | os.PathLike):
        path = manifest.path(WEIGHTS) if weights is None else Path(weights)
        found["weights"] = _mapped(_checked(path, nest))
    else:
        found["weights"] = copied(exactly(nest, weights, "load: weights"))
    if CONSTANTS in manifest:
        found["constants"] = _mapped(manifest.path(CONSTANTS))
    return found


def first_state(manifest: Manifest) -> list[NumPyArray]:
    nest = manifest.fields["state"]
    arrays = tensors.read(_checked(manifest.path(STATE), nest)) if STATE in manifest else {}
    return [arrays[leaf["name"]] for leaf in nests.leaves(nest)]


def _checked(path: Path, nest: nests.Nest) -> Path:
    """IREE checks only that an array has enough bytes."""
    found, expected = tensors.specs(path), dict(typed(nest, {}))
    nests.require_keys(list(expected), list(found), f"load: {path}")
    for name, spec in expected.items():
        if found[name] != spec:
            kind = DTypeError if found[name].shape == spec.shape else ShapeError
            raise kind(f"load: `{name}` of {path} must be {spec}, not {found[name]}")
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
