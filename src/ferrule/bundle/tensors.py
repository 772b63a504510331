"""Files of named arrays, as safetensors."""

import json
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from ferrule import dtypes, layout
from ferrule.dtypes import NumPyArray
from ferrule.errors import BundleError, DTypeError
from ferrule.shapes import parse_spec
from ferrule.spec import Spec

#: IREE maps an array without a copy only at a multiple of this.
ALIGNMENT = 64
#: A smaller array is not worth aligning with a filler array.
_FEWEST_BYTES_TO_ALIGN = 2**16
_FILLER = "__filler."
#: The prefix of the metadata keys that give the real type of an array stored as another dtype.
_TYPE_OF = "ferrule.type."
_DTYPES = {short.upper(): x for x, short in dtypes.SHORT_NAMES.items() if not layout.is_recoded(x)}
#: Dtypes that other programs write. Their bytes match Ferrule's stored layout.
_DTYPES |= {
    "C64": dtypes.COMPLEX64,
    "F8_E4M3": np.dtype("float8_e4m3fn"),
    "F8_E5M2": np.dtype("float8_e5m2"),
    "F8_E8M0": np.dtype("float8_e8m0fnu"),
}


def is_reserved(name: str) -> bool:
    return name == "__metadata__" or name.startswith(_FILLER)


def raw_bytes(array: Any) -> NumPyArray:
    """Returns the bytes of `array` in its stored layout."""
    return np.ascontiguousarray(layout.to_stored(np.asarray(array))).reshape(-1).view(np.uint8)


def write(path: Path, arrays: Mapping[str, NumPyArray]) -> None:
    """Writes a safetensors file with large arrays at `ALIGNMENT`; the library aligns only to 8.

    The format allows no gaps, so filler arrays provide the padding.
    """

    def rank(name: str) -> tuple[bool, int, str]:
        return bool(arrays[name].nbytes % ALIGNMENT), -arrays[name].nbytes, name

    types = {
        _TYPE_OF + name: str(Spec(arrays[name].shape, arrays[name].dtype))
        for name in sorted(arrays)
        if layout.is_recoded(arrays[name].dtype)
    }
    arrays = {name: layout.to_stored(array) for name, array in arrays.items()}
    header: dict[str, Any] = {"__metadata__": types} if types else {}
    parts, end = [], 0

    def append(name: str, array: NumPyArray) -> None:
        nonlocal end
        kind, place = dtypes.SHORT_NAMES[array.dtype].upper(), [end, end := end + array.nbytes]
        header[name] = {"dtype": kind, "shape": array.shape, "data_offsets": place}
        parts.append(array)

    for name in sorted(arrays, key=rank):
        is_large = arrays[name].nbytes >= _FEWEST_BYTES_TO_ALIGN
        if gap := -end % (ALIGNMENT if is_large else arrays[name].itemsize):
            append(f"{_FILLER}{end}", np.zeros(gap, np.uint8))
        append(name, arrays[name])
    text = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode()
    text += b" " * (-(len(text) + 8) % ALIGNMENT)
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for part in parts:
            file.write(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, list[str]]]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            yield file, [name for name in file.offset_keys() if not is_reserved(name)]
    except (OSError, safetensors.SafetensorError) as error:
        raise BundleError(f"cannot read {path} as safetensors: {error}") from None


def read(path: Path) -> dict[str, NumPyArray]:
    """Reads all arrays of a safetensors file. The library's NumPy reader lacks the 8-bit floats."""
    types = specs(path)
    arrays = {}
    for name, entry in safetensors.deserialize(path.read_bytes()):
        if name in types:
            stored = layout.stored_spec(types[name])
            array = np.frombuffer(entry["data"], stored.dtype).reshape(stored.shape)
            arrays[name] = layout.from_stored(array, types[name])
    return {name: arrays[name] for name in types}


def specs(path: Path) -> dict[str, Spec]:
    """Returns the type of each array, reading only the file's header."""
    found = {}
    with _opened(path) as (file, names):
        metadata = file.metadata() or {}
        for name in names:
            part = file.get_slice(name)
            if part.get_dtype() not in _DTYPES:
                raise DTypeError(f"`{name}` in {path} has the unsupported dtype {part.get_dtype()}")
            found[name] = stored = Spec(part.get_shape(), _DTYPES[part.get_dtype()])
            if declared := metadata.get(_TYPE_OF + name):
                found[name] = parse_spec(declared, {})
                if layout.stored_spec(found[name]) != stored:
                    raise BundleError(
                        f"`{name}` in {path} is {stored}, which cannot store a {declared}"
                    )
    return found
