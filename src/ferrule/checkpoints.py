"""`save` and `restore`: a nest of arrays as one safetensors file."""

import os
import secrets
import shutil
from collections import Counter
from typing import Any

import numpy as np

from ferrule import dtypes, nesting
from ferrule.bundle import tensors
from ferrule.bundle.folders import as_path, sync
from ferrule.conversion import mismatch, to_numpy
from ferrule.errors import BundleError, StructureError
from ferrule.spec import Spec


def _named_leaves(nest: Any, what: str) -> tuple[dict[str, Any], nesting.Structure]:
    leaves, structure = nesting.flatten(nest)
    names = list(map(nesting.dotted, nesting.named_paths(structure)))
    for name, count in Counter(names).items():
        if count > 1 or tensors.is_reserved(name):
            why = f"{count} arrays have it" if count > 1 else "the format reserves it"
            raise StructureError(f"{what}: cannot use the name {name!r}, as {why}", "Rename a key.")
    return dict(zip(names, leaves, strict=True)), structure


def save(path: str | os.PathLike[str], nest: Any) -> None:
    """Writes the arrays of `nest` atomically to the safetensors file `path`.

    Each array is named by its path in the nest, such as `layers.0.w`.

    >>> fr.save("weights.safetensors", {"w": np.ones(3), "step": 7})
    """
    arrays = {name: to_numpy(x, f"`{name}`") for name, x in _named_leaves(nest, "save")[0].items()}
    target = as_path(path).resolve()
    partial = target.parent / f".ferrule-{secrets.token_hex(8)}"
    try:
        partial.touch()
        if target.is_file():  # before any data is written, as the old file may be private
            shutil.copymode(target, partial)
        tensors.write(partial, arrays)
        with partial.open("r+b") as file:
            os.fsync(file)
        partial.replace(target)
        sync(target.parent)
    except OSError as error:
        raise BundleError(f"save: cannot write {path}: {error.strerror}") from error
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def restore(path: str | os.PathLike[str], like: Any) -> Any:
    """Reads the file `path` into a nest with the structure, shapes and dtypes of `like`.

    `like` may hold `Spec`s. Where `like` holds a Python number, so does the result.

    >>> fr.save("weights.safetensors", {"w": np.ones(3), "step": 7})
    >>> fr.restore("weights.safetensors", {"w": np.zeros(3), "step": 0})["step"]
    7
    """
    (wanted, structure), arrays = _named_leaves(like, "restore"), tensors.read(as_path(path))
    nesting.require_keys(list(wanted), list(arrays), f"restore: {path}")
    leaves = []
    for name, leaf in wanted.items():
        model, found = leaf if hasattr(leaf, "shape") else to_numpy(leaf, f"`{name}`"), arrays[name]
        spec, stored = Spec(model.shape, model.dtype), Spec(found.shape, found.dtype)
        if stored != spec:
            raise mismatch(stored, spec, f"restore: `{name}` in {path}")
        is_number = type(leaf) in dtypes.PYTHON_SCALARS
        leaves.append(found.item() if is_number else np.array(found) if found.ndim else found[()])
    return structure.unflatten(leaves)
