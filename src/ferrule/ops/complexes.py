"""The primitives that convert between complex numbers and their real and imaginary parts.

Transposition is defined by the pairing `real(x * y)`, with no conjugate. So the transpose rules of
all other linear primitives hold unchanged for complex numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import NumPyArray
from ferrule.errors import DTypeError
from ferrule.ir import Var
from ferrule.ops.base import Operand
from ferrule.ops.pointwise import Pointwise, negative
from ferrule.ops.shape import Linear, zeros
from ferrule.spec import Spec
from ferrule.trace.builder import producer


@dataclass(frozen=True)
class Complex(Pointwise, Linear):
    def infer(self, x: Spec, y: Spec) -> Spec:
        if x != y or x.dtype not in (dtypes.FLOAT32, dtypes.FLOAT64):
            raise DTypeError(
                "complex: the parts must have the same shape and both be float32 or float64, not "
                f"{x} and {y}"
            )
        return Spec(x.shape, dtypes.complex_dtype(x.dtype))

    def evaluate(self, x: NumPyArray, y: NumPyArray) -> NumPyArray:
        return np.stack([x, y], -1).view(dtypes.complex_dtype(x.dtype))[..., 0]

    def transpose(self, cotangent: Var, x: Operand, y: Operand) -> list[Var]:
        return [real(cotangent), negative(imag(cotangent))]


@dataclass(frozen=True)
class Part(Pointwise, Linear):
    position: ClassVar[int]

    def infer(self, z: Spec) -> Spec:
        if not dtypes.is_complex(z.dtype):
            raise DTypeError(f"{self.name} does not take {z.dtype}")
        return Spec(z.shape, dtypes.real_dtype(z.dtype))

    def evaluate(self, z: NumPyArray) -> NumPyArray:
        return getattr(z, self.name)

    def simplify(self, *operands: Var) -> Var | None:
        if (source := producer(operands[0])) and isinstance(source.primitive, Complex):
            return source.operands[self.position]
        return super().simplify(*operands)


@dataclass(frozen=True)
class Real(Part):
    position = 0

    def transpose(self, cotangent: Var, z: Spec) -> Sequence[Var]:
        return [from_parts(cotangent, zeros(cotangent))]


@dataclass(frozen=True)
class Imag(Part):
    position = 1

    def transpose(self, cotangent: Var, z: Spec) -> Sequence[Var]:
        return [from_parts(zeros(cotangent), negative(cotangent))]


from_parts, real, imag = Complex(), Real(), Imag()


def conjugate(z: Var) -> Var:
    return from_parts(real(z), negative(imag(z))) if dtypes.is_complex(z.dtype) else z
