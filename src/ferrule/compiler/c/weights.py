"""A C library's weights, constants and initial state, in a file or compiled in."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ferrule.bundle import tensors
from ferrule.dtypes import NumPyArray

#: The limit for compiled-in weights, in bytes. A C compiler takes a second for such an array.
MOST_BUILT_IN = 2**20


class Weights:
    def __init__(self, folder: Path, name: str, arrays: Mapping[str, NumPyArray]) -> None:
        """Writes `arrays` into `folder`, as safetensors or, if they are small, as C source."""
        tensors.write(path := folder / f"{name}.safetensors", arrays)
        with path.open("rb") as file:
            start = 8 + (length := int.from_bytes(file.read(8), "little"))
            header = json.loads(file.read(length))
        self.offsets: dict[str, int] = {x: start + header[x]["data_offsets"][0] for x in arrays}
        data = np.memmap(path, mode="r")
        self.bytes, self.checksum = data.size, zlib.crc32(data.data)
        #: The file's name, or None if the weights are compiled in.
        self.file = path.name if data.size > MOST_BUILT_IN else None
        if not self.file:
            words = [
                f"0x{word:x}," for word in np.pad(data, (0, -data.size % 8)).view("<u8").tolist()
            ]
            rows = ("".join(words[n : n + 5]) for n in range(0, len(words), 5))
            (folder / f"{name}_weights.inc").write_text("\n".join(rows) + "\n")
            path.unlink()
