"""Arrays in .npy, .npz and safetensors files."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ferrule import tree
from ferrule.bundle import tensors
from ferrule.dtypes import BFLOAT16, LOW_PRECISION, NumPyArray
from ferrule.errors import ArgumentError


def read(path: Path) -> NumPyArray | dict[str, NumPyArray]:
    if path.suffix == ".safetensors":
        return tensors.read(path)
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            return loaded if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise ArgumentError(f"cannot read {path} as .npy or .npz: {error}") from None


def read_inputs(sources: Sequence[str], names: Sequence[str]) -> list[NumPyArray]:
    """An array for each name, from FILE or NAME=FILE. Those without a name fill the gaps."""
    named: dict[str, NumPyArray] = {}
    unnamed = []
    for source in sources:
        name, _, path = ("", "", source) if Path(source).exists() else source.rpartition("=")
        arrays = read(Path(path))
        if isinstance(arrays, dict) and name:
            raise ArgumentError(f"{path} names its own arrays, so give it without {name}=")
        if not isinstance(arrays, dict) and not name:
            unnamed.append(arrays)
            continue
        for key, array in arrays.items() if isinstance(arrays, dict) else [(name, arrays)]:
            if named.setdefault(key, array) is not array:
                raise ArgumentError(f"the input {key!r} is given twice")
    free = [name for name in names if name not in named]
    if len(unnamed) > len(free):
        raise ArgumentError(f"there are too many inputs for {', '.join(names) or 'none'}")
    named |= dict(zip(free, unnamed, strict=False))
    tree.require_keys(names, list(named), "the call")
    return [named[name] for name in names]


def check_writable(path: Path, dtypes: Sequence[np.dtype[np.generic]]) -> None:
    if path.suffix not in (".npy", ".npz", ".safetensors"):
        raise ArgumentError(f"the output {path} must end in .npy, .npz or .safetensors")
    if path.suffix == ".npy" and len(dtypes) != 1:
        raise ArgumentError(f"{path} cannot hold {len(dtypes)} results", "Use .npz.")
    for dtype in dtypes:
        if path.suffix != ".safetensors" and dtype in (BFLOAT16, *LOW_PRECISION):
            raise ArgumentError(f"{path} cannot hold {dtype}", "Use .safetensors.")


def write(path: Path, arrays: Mapping[str, NumPyArray]) -> None:
    if path.suffix == ".safetensors":
        tensors.write(path, arrays)
    elif path.suffix == ".npz":
        np.savez(path, allow_pickle=False, **arrays)
    else:
        np.save(path, next(iter(arrays.values())))
