"""Arrays in .npy, .npz and safetensors files."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from ferrule import dtypes, nesting
from ferrule.bundle import tensors
from ferrule.dtypes import BFLOAT16, LOW_PRECISION, DType, NumPyArray
from ferrule.errors import ArgumentError, DTypeError
from ferrule.spec import Spec

_KINDS = ".npy, .npz or .safetensors"
#: The dtype that np.save writes for bfloat16. The bytes are intact, but their type is lost.
_TWO_BYTES = np.dtype("V2")


def read(path: Path) -> NumPyArray | dict[str, NumPyArray]:
    return nesting.mapped(lambda array: _typed(array, path), _read(path))


def _read(path: Path) -> NumPyArray | dict[str, NumPyArray]:
    if path.suffix.lower() == ".safetensors":
        return tensors.read(path)
    with path.open("rb") as file:
        try:
            loaded = np.load(file, allow_pickle=False)
            found = loaded if isinstance(loaded, np.ndarray) else dict(loaded)
        except Exception as error:  # NumPy lets the errors of zipfile, zlib and tokenize through
            # NumPy takes any unknown file for a pickle and advises loading it, so hide that
            # message.
            cause = "it holds no plain arrays" if "pickle" in str(error) else error
            raise ArgumentError(f"cannot read {path}: {cause}", f"Give a {_KINDS} file.") from None
    if not all(isinstance(each, np.ndarray) for each in nesting.flatten(found)[0]):
        raise ArgumentError(f"{path} is an archive of other files", f"Give a {_KINDS} file.")
    return found


def _typed(array: NumPyArray, path: Path, wanted: DType | None = None) -> NumPyArray:
    if array.dtype == _TWO_BYTES and wanted == BFLOAT16:
        return array.view(BFLOAT16)
    if array.dtype.type is np.void and not array.dtype.names:
        raise DTypeError(
            f"{path} holds raw bytes, as NumPy's files cannot name bfloat16 or a narrower dtype",
            "Save the array as .safetensors.",
        )
    try:
        return array.astype(dtypes.canonical(array.dtype), copy=False)
    except DTypeError as error:
        raise DTypeError(f"{path}: {error.message}", error.hint) from None


def _split(source: str, names: Collection[str]) -> tuple[str | None, Path]:
    """Splits FILE or NAME=FILE. Both the name and the path may contain `=`."""
    if os.path.exists(source):
        return None, Path(source)
    known = [name for name in names if source.startswith(f"{name}=")]
    name = max(known, key=len, default=source.partition("=")[0])
    path = source[len(name) + 1 :]
    return (name, Path(path)) if known or os.path.exists(path) else (None, Path(source))


def _labelled(source: str, names: Collection[str]) -> list[tuple[str | None, NumPyArray, Path]]:
    """Returns (name, array, path) for each array in `source`. A positional array has no name."""
    name, path = _split(source, names)
    arrays = _read(path)
    if not isinstance(arrays, dict):
        return [(name, arrays, path)]
    if name is not None:
        if len(arrays) != 1:
            raise ArgumentError(f"{path} has {len(arrays)} arrays, so give it without {name}=")
        return [(name, array, path) for array in arrays.values()]
    # These are the names that np.savez gives its positional arguments.
    numbered = (f"arr_{n}" for n in range(len(arrays)))
    positional = [arrays.pop(key) for key in list(numbered) if key in arrays and key not in names]
    return [(None, x, path) for x in positional] + [(key, x, path) for key, x in arrays.items()]


def read_inputs(sources: Sequence[str], wanted: Sequence[tuple[str, Spec]]) -> list[NumPyArray]:
    """Reads an array for each of `wanted`, from FILE or NAME=FILE. Unnamed ones fill the gaps."""
    names = [name for name, _ in wanted]
    named: dict[str, tuple[NumPyArray, Path]] = {}
    unnamed = []
    for source in sources:
        for name, array, path in _labelled(source, names):
            if name is None:
                unnamed.append((array, path))
            elif name in named:
                raise ArgumentError(f"the input {name!r} is given twice")
            else:
                named[name] = array, path
    free = [name for name in names if name not in named]
    if len(unnamed) > len(free):
        raise ArgumentError(f"there are too many inputs for {', '.join(names) or 'none'}")
    named |= dict(zip(free, unnamed, strict=False))
    nesting.require_keys(names, list(named), "the call")
    return [_typed(*named[name], spec.dtype) for name, spec in wanted]


def check_writable(path: Path, results: Sequence[DType]) -> None:
    if (suffix := path.suffix.lower()) not in (".npy", ".npz", ".safetensors"):
        raise ArgumentError(f"the output {path} must end in {_KINDS}")
    if suffix == ".npy" and len(results) != 1:
        raise ArgumentError(f"{path} cannot hold {len(results)} results", "Use .npz.")
    for dtype in results:
        if suffix != ".safetensors" and dtype in (BFLOAT16, *LOW_PRECISION):
            raise ArgumentError(f"{path} cannot hold {dtype}", "Use .safetensors.")


def write(path: Path, arrays: Mapping[str, NumPyArray]) -> None:
    if (suffix := path.suffix.lower()) == ".safetensors":
        return tensors.write(path, arrays)
    with path.open("wb") as file:  # given a name, NumPy would add .npy to .NPY
        if suffix == ".npz":
            np.savez(file, allow_pickle=False, **arrays)
        else:
            np.save(file, next(iter(arrays.values())))
