"""Decodes a 4-bit code by indexing a table of 16 floats, which AVX-512 holds in one register."""

from dataclasses import dataclass

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import DType, NumPyArray
from ferrule.ops.pointwise import Pointwise
from ferrule.spec import Spec

TABLE_LANES = 16


@dataclass(frozen=True)
class Decode(Pointwise):
    """The float32 value of the lowest four bits of an int32, as a code of the `source` dtype."""

    source: DType

    @property
    def table(self) -> NumPyArray:
        return np.arange(TABLE_LANES, dtype=np.uint8).view(self.source).astype(np.float32)

    def infer(self, codes: Spec) -> Spec:
        return Spec(codes.shape, dtypes.FLOAT32)

    def evaluate(self, codes: NumPyArray) -> NumPyArray:
        return np.asarray(self.table[codes % TABLE_LANES])
