"""The family of elementwise primitives, and its members that are linear."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dims import Size
from ferrule.dtypes import DType, NumPyArray
from ferrule.errors import DTypeError, ShapeError, UnsupportedError
from ferrule.ir import Var
from ferrule.ops.base import Batched, Operand, Operation, Tangent
from ferrule.ops.shape import (
    broadcast,
    full,
    instantiate,
    is_all,
    known_value,
    unbroadcast,
    with_lanes,
    zeros,
)
from ferrule.spec import Spec

FLOATS, INTEGERS, REALS, BITS, ORDERED = "f", "iu", "fiu", "biu", "bfiu"
INEXACT, NUMBERS, ANY = "fc", "fciu", "bfciu"


@dataclass(frozen=True)
class Pointwise(Operation):
    """An operation whose result elements each depend only on the same element of the operands."""

    def batch(self, lanes: Size, *operands: Batched) -> Var:
        return self(*(with_lanes(operand, lanes) for operand in operands))

    def simplify(self, *operands: Var) -> Var | None:
        """Moves the operation before its operands' broadcasts, so that it has fewer elements."""
        sources = list(map(unbroadcast, operands))
        axes = sorted({axis for _, filled in sources for axis in filled})
        shape = operands[0].shape
        if len(axes) == len(shape):
            return None
        small = [shape[axis] for axis in axes]
        inputs = [broadcast(x, small, [axes.index(a) for a in filled]) for x, filled in sources]
        return broadcast(self(*inputs), shape, axes)


#: Every `Elementwise` primitive. Most are named after their NumPy ufunc.
ELEMENTWISE: dict[str, "Elementwise"] = {}


@dataclass(frozen=True)
class Elementwise(Pointwise):
    """An operation on operands of one type. Python scalars are broadcast to that type."""

    label: str = field(repr=False)
    function: Callable[..., Any] = field(repr=False, compare=False)
    kinds: str = field(repr=False, compare=False)
    #: For each operand, a function from (*operands, result) to the partial derivative.
    partials: tuple[Callable[..., Var], ...] = field(default=(), repr=False, compare=False)
    exact: bool = field(default=True, repr=False, compare=False)
    gives_bool: bool = field(default=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        ELEMENTWISE[self.label] = self

    @property
    def name(self) -> str:
        return self.label

    @property
    def is_exact(self) -> bool:
        return self.exact

    @property
    def is_differentiable(self) -> bool:
        return bool(self.partials)

    def __call__(self, *operands: Var | float) -> Var:
        return super().__call__(*_filled(operands))

    def infer(self, x: Spec, *others: Spec) -> Spec:
        if any(other != x for other in others):
            raise ShapeError(f"{self.name}: the operands {[x, *others]} differ in type")
        if dtypes.kind(x.dtype) not in self.kinds:
            raise DTypeError(f"{self.name} does not take {x.dtype}")
        return Spec(x.shape, dtypes.BOOL) if self.gives_bool else x

    def evaluate(self, *operands: NumPyArray) -> Any:
        dtype = operands[0].dtype
        if (wide := dtypes.widened(dtype)) == dtype or dtype == dtypes.FLOAT16:
            return self.function(*operands)
        result = self.function(*(x.astype(wide) for x in operands))
        return result if self.gives_bool else result.astype(dtype)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Tangent:
        return total(
            scale(tangent, partial(*primals, result))
            for tangent, partial in zip(tangents, self.partials, strict=True)
            if tangent is not None
        )


def _filled(operands: Sequence[Var | float]) -> list[Var]:
    like = next(operand for operand in operands if isinstance(operand, Var))
    return [x if isinstance(x, Var) else full(like.shape, x, like.dtype) for x in operands]


@dataclass(frozen=True)
class Signed(Elementwise):
    """A sum of its operands, each with a sign."""

    signs: tuple[int, ...] = field(default=(), repr=False, compare=False)

    @property
    def is_differentiable(self) -> bool:
        return True

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Tangent:
        present = [(t, sign) for t, sign in zip(tangents, self.signs, strict=True) if t is not None]
        if len(present) == len(tangents):
            return self(*(tangent for tangent, _ in present))
        return total(tangent if sign > 0 else negative(tangent) for tangent, sign in present)

    def transpose(self, cotangent: Var, *operands: Operand) -> list[Var]:
        return [cotangent if sign > 0 else negative(cotangent) for sign in self.signs]


@dataclass(frozen=True)
class Product(Elementwise):
    """A product, which is linear in either operand while the other is fixed."""

    def vanishes(self, zero: Sequence[bool]) -> bool:
        return any(zero)

    def transpose(self, cotangent: Var, x: Operand, y: Operand) -> list[Tangent]:
        if isinstance(y, Var):
            return [self(cotangent, y), None]
        if isinstance(x, Var):
            return [None, self(cotangent, x)]
        raise UnsupportedError(f"{self.name} of two linear values is not linear")


@dataclass(frozen=True)
class Scale(Product):
    """Multiplies a tangent by a partial derivative. Zero times infinity or NaN is zero here.

    A select on the tangent would do the same at first order, but would drop second derivatives
    wherever the first tangent happens to be zero.
    """

    def simplify(self, *operands: Var) -> Var | None:
        for factor, other in (operands, operands[::-1]):
            if is_all(factor, 1):
                return other
            known = known_value(factor)
            if known is not None and np.isfinite(known).all() and known.all():
                return multiply(*operands)
        return super().simplify(*operands)


@dataclass(frozen=True)
class Select(Pointwise):
    @property
    def is_exact(self) -> bool:
        return True

    def infer(self, condition: Spec, x: Spec, y: Spec) -> Spec:
        if x != y or condition != Spec(x.shape, dtypes.BOOL):
            raise ShapeError(f"select: {condition} cannot choose between {x} and {y}")
        return x

    def evaluate(self, condition: NumPyArray, x: NumPyArray, y: NumPyArray) -> NumPyArray:
        return np.where(condition, x, y)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        return self(primals[0], *(instantiate(tangent, result) for tangent in tangents[1:]))

    def transpose(self, cotangent: Var, condition: Var, x: Operand, y: Operand) -> list[Tangent]:
        zero = zeros(cotangent)
        return [None, self(condition, cotangent, zero), self(condition, zero, cotangent)]

    def simplify(self, *operands: Var) -> Var | None:
        condition, x, y = operands
        if x is y or is_all(condition, True):
            return x
        return y if is_all(condition, False) else super().simplify(*operands)


@dataclass(frozen=True)
class Convert(Pointwise):
    dtype: DType

    @property
    def is_exact(self) -> bool:
        return True

    def infer(self, x: Spec) -> Spec:
        return Spec(x.shape, self.dtype)

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        if dtypes.is_complex(x.dtype) and dtypes.kind(self.dtype) not in "bc":
            x = x.real
        if dtypes.BFLOAT16 in (x.dtype, self.dtype):
            x = x.astype(dtypes.FLOAT32)
        return x.astype(dtypes.widened(x.dtype), copy=False).astype(self.dtype)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        return self(instantiate(tangents[0], primals[0]))

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        return [convert(cotangent, x.dtype)]


@dataclass(frozen=True)
class Bitcast(Pointwise):
    """Reinterprets the bits as another dtype of the same width."""

    dtype: DType

    @property
    def is_differentiable(self) -> bool:
        return False

    @property
    def is_exact(self) -> bool:
        return True

    def infer(self, x: Spec) -> Spec:
        if "c" in (x.dtype.kind, self.dtype.kind):
            raise DTypeError(f"bitcast: cannot read {x.dtype} as {self.dtype}")
        if x.dtype.itemsize != self.dtype.itemsize:
            raise DTypeError(f"bitcast: {x.dtype} and {self.dtype} differ in width")
        return Spec(x.shape, self.dtype)

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x.view(self.dtype)


@dataclass(frozen=True)
class Detach(Pointwise):
    """Returns the operand unchanged and stops derivatives, like JAX's `stop_gradient`."""

    @property
    def is_differentiable(self) -> bool:
        return False

    @property
    def is_exact(self) -> bool:
        return True

    def infer(self, x: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x


def _absorbing_product(x: NumPyArray, y: NumPyArray) -> NumPyArray:
    return np.where((x == 0) | (y == 0), x.dtype.type(0), x * y)


_OTHER_FACTOR = (lambda x, y, result: y, lambda x, y, result: x)

add = Signed("add", np.add, NUMBERS, signs=(1, 1))
subtract = Signed("subtract", np.subtract, NUMBERS, signs=(1, -1))
negative = Signed("negative", np.negative, NUMBERS, signs=(-1,))
multiply = Product("multiply", np.multiply, NUMBERS, _OTHER_FACTOR)
scale = Scale("scale", _absorbing_product, INEXACT, _OTHER_FACTOR)


def select(condition: Var, x: Var | float, y: Var | float) -> Var:
    return Select()(condition, *_filled([x, y]))


def convert(x: Var, dtype: DType) -> Var:
    return x if x.dtype == dtype else Convert(dtype)(x)


def total(terms: Iterable[Tangent]) -> Tangent:
    """Sums the terms, skipping symbolic zeros. Returns None if all are zero."""
    present = [term for term in terms if term is not None]
    return functools.reduce(add, present) if present else None
