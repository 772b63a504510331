"""Files of named arrays, as safetensors."""

import json
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from ferrule import dtypes
from ferrule.dtypes import NumPyArray
from ferrule.errors import BundleError, DTypeError
from ferrule.spec import Spec

#: IREE maps an array without a copy only at a multiple of this.
_ALIGNMENT = 64
#: A smaller array is not worth a filler.
_FEWEST_BYTES_TO_ALIGN = 2**16
_FILLER = "__filler."
_DTYPES = {short.upper(): dtype for dtype, short in dtypes.SHORT_NAMES.items()}


def is_reserved(name: str) -> bool:
    return name == "__metadata__" or name.startswith(_FILLER)


def write(path: Path, arrays: Mapping[str, NumPyArray]) -> None:
    """The library's own writer aligns to 8 bytes. The format has no gaps, so arrays fill them."""

    def rank(name: str) -> tuple[bool, int, str]:
        return bool(arrays[name].nbytes % _ALIGNMENT), -arrays[name].nbytes, name

    header: dict[str, Any] = {}
    parts, end = [], 0

    def append(name: str, array: NumPyArray) -> None:
        nonlocal end
        kind, place = dtypes.SHORT_NAMES[array.dtype].upper(), [end, end := end + array.nbytes]
        header[name] = {"dtype": kind, "shape": array.shape, "data_offsets": place}
        parts.append(array)

    for name in sorted(arrays, key=rank):
        is_large = arrays[name].nbytes >= _FEWEST_BYTES_TO_ALIGN
        if gap := -end % (_ALIGNMENT if is_large else arrays[name].itemsize):
            append(f"{_FILLER}{end}", np.zeros(gap, np.uint8))
        append(name, arrays[name])
    text = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode()
    text += b" " * (-(len(text) + 8) % _ALIGNMENT)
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
    with _opened(path) as (file, names):
        return {name: file.get_tensor(name) for name in names}


def specs(path: Path) -> dict[str, Spec]:
    """Reads only the header."""
    found = {}
    with _opened(path) as (file, names):
        for name in names:
            part = file.get_slice(name)
            if part.get_dtype() not in _DTYPES:
                raise DTypeError(f"`{name}` in {path} has the unsupported dtype {part.get_dtype()}")
            found[name] = Spec(part.get_shape(), _DTYPES[part.get_dtype()])
    return found
