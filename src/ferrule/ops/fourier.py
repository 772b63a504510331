"""The discrete Fourier transform along the last axis."""

from dataclasses import dataclass

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import DTypeError, ShapeError
from ferrule.ir import Var
from ferrule.ops.base import Batched
from ferrule.ops.complexes import conjugate, real
from ferrule.ops.elementwise import bitwise_or, equal
from ferrule.ops.pointwise import add, convert, multiply, select
from ferrule.ops.shape import Iota, Linear, broadcast, full
from ferrule.ops.slicing import Pad
from ferrule.spec import Spec


@dataclass(frozen=True)
class Fft(Linear):
    """A transform whose `kind` is "fft", "ifft", "rfft" or "irfft", as in NumPy and StableHLO."""

    kind: str
    length: int

    @property
    def is_exact(self) -> bool:
        return False

    def infer(self, x: Spec) -> Spec:
        part, half = dtypes.real_dtype(x.dtype), self.length // 2 + 1
        whole = dtypes.complex_dtype(part)
        taken = part if self.kind == "rfft" else whole
        if part not in (dtypes.FLOAT32, dtypes.FLOAT64) or x.dtype != taken:
            raise DTypeError(f"{self.kind} does not take {x.dtype}")
        wanted = half if self.kind == "irfft" else self.length
        if self.length < 1 or not dims.same(x.shape[-1:], (wanted,)):
            raise ShapeError(f"{self.kind} of length {self.length} does not take {x}")
        size = half if self.kind == "rfft" else self.length
        return Spec((*x.shape[:-1], size), part if self.kind == "irfft" else whole)

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return getattr(np.fft, self.kind)(x, self.length)

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        if self.kind == "rfft":
            padded = Pad(x.shape, (0,) * x.ndim, (1,) * x.ndim)(cotangent)
            return [real(Fft("fft", self.length)(padded))]
        if self.kind != "irfft":
            return [self(cotangent)]
        # Each frequency also stands for its conjugate and so counts twice, except 0 and Nyquist.
        place = Iota(x.shape[-1])()
        is_own = bitwise_or(equal(place, 0), equal(add(place, place), self.length))
        once = full(place.shape, 1 / self.length, cotangent.dtype)
        weights = select(is_own, once, 2 / self.length)
        spectrum = conjugate(Fft("rfft", self.length)(cotangent))
        return [multiply(spectrum, broadcast(convert(weights, x.dtype), x.shape, [x.ndim - 1]))]

    def batch(self, lanes: Size, x: Batched) -> Var:
        return self(x.var)
