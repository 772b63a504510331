"""Primitives that make arrays, or rearrange one without dropping elements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Shape, Size
from ferrule.dtypes import DType, NumPyArray
from ferrule.errors import ShapeError
from ferrule.ir import Constant, Var
from ferrule.ops.base import Batched, Operation, Tangent, other_axes, shifted
from ferrule.spec import Spec, is_static, static
from ferrule.trace.builder import constant, producer


@dataclass(frozen=True)
class Linear(Operation):
    """An operation that is jointly linear in its operands, so its jvp is the operation itself."""

    @property
    def is_exact(self) -> bool:
        return True

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        return self(*map(instantiate, tangents, primals))


@dataclass(frozen=True)
class Iota(Operation):
    """Returns 0, 1, ..., length - 1 as int64."""

    length: Size

    @property
    def is_free(self) -> bool:
        return True

    def infer(self) -> Spec:
        return Spec((self.length,), dtypes.INT64)

    def evaluate(self) -> NumPyArray:
        return np.arange(int(self.length), dtype=np.int64)


@dataclass(frozen=True)
class DimensionSize(Operation):
    """Returns the value of a symbolic size as an int64 scalar."""

    size: Size

    @property
    def is_free(self) -> bool:
        return True

    def infer(self) -> Spec:
        return Spec((), dtypes.INT64)

    def evaluate(self) -> Any:
        return np.int64(int(self.size))

    def simplify(self) -> Var | None:
        return constant(self.evaluate()) if isinstance(self.size, int) else None


@dataclass(frozen=True)
class Broadcast(Linear):
    """Adds axes. The operand's axes keep their sizes and order, and become the result's `axes`."""

    shape: Shape
    axes: tuple[int, ...]

    @property
    def is_free(self) -> bool:
        return True

    def infer(self, x: Spec) -> Spec:
        fits = dims.same([self.shape[a] for a in self.axes], x.shape)
        if not fits or list(self.axes) != sorted(self.axes):
            raise ShapeError(
                f"broadcast: {x} does not match the axes {self.axes} of the result shape "
                f"{self.shape}, or those axes are not in increasing order"
            )
        return Spec(self.shape, x.dtype)

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        new_axes = other_axes(len(self.shape), self.axes)
        return np.broadcast_to(np.expand_dims(x, new_axes), static(self.shape))

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        from ferrule.ops.reduce import Reduce  # here because the two modules import each other

        return [Reduce("sum", other_axes(len(self.shape), self.axes))(cotangent)]

    def batch(self, lanes: Size, x: Batched) -> Var:
        return Broadcast((lanes, *self.shape), (0, *shifted(self.axes)))(x.var)

    def simplify(self, x: Var) -> Var | None:
        if dims.same(x.shape, self.shape):
            return x
        if (inner := producer(x)) and isinstance(inner.primitive, Broadcast):
            axes = tuple(self.axes[axis] for axis in inner.primitive.axes)
            return Broadcast(self.shape, axes)(*inner.operands)
        return None


@dataclass(frozen=True)
class Reshape(Linear):
    shape: Shape

    def infer(self, x: Spec) -> Spec:
        if not dims.same(dims.product(self.shape), x.size):
            raise ShapeError(f"reshape: cannot reshape {x} to {self.shape}")
        return Spec(self.shape, x.dtype)

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x.reshape(static(self.shape))

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        return [reshape(cotangent, x.shape)]

    def batch(self, lanes: Size, x: Batched) -> Var:
        return reshape(x.var, (lanes, *self.shape))

    def simplify(self, x: Var) -> Var | None:
        if dims.same(x.shape, self.shape):
            return x
        if (inner := producer(x)) and isinstance(inner.primitive, Reshape):
            return reshape(inner.operands[0], self.shape)
        source, axes = unbroadcast(x)
        if not axes and x.shape:
            return Broadcast(self.shape, ())(source)
        return None


@dataclass(frozen=True)
class Transpose(Linear):
    permutation: tuple[int, ...]

    def infer(self, x: Spec) -> Spec:
        if sorted(self.permutation) != list(range(x.ndim)):
            raise ShapeError(f"transpose: {self.permutation} does not permute the axes of {x}")
        return Spec([x.shape[axis] for axis in self.permutation], x.dtype)

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x.transpose(self.permutation)

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        return [transpose(cotangent, inverse(self.permutation))]

    def batch(self, lanes: Size, x: Batched) -> Var:
        return transpose(x.var, (0, *shifted(self.permutation)))

    def simplify(self, x: Var) -> Var | None:
        if (inner := producer(x)) and isinstance(inner.primitive, Transpose):
            first = inner.primitive.permutation
            return transpose(inner.operands[0], [first[axis] for axis in self.permutation])
        source, axes = unbroadcast(x)
        if source is x:
            return None
        moved = [self.permutation.index(axis) for axis in axes]
        shape = self.infer(x.spec).shape
        return Broadcast(shape, tuple(sorted(moved)))(transpose(source, inverse(moved)))


@dataclass(frozen=True)
class Reverse(Linear):
    axes: tuple[int, ...]

    def infer(self, x: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return np.flip(x, self.axes)

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        return [self(cotangent)]

    def batch(self, lanes: Size, x: Batched) -> Var:
        return Reverse(shifted(self.axes))(x.var)

    def simplify(self, x: Var) -> Var | None:
        if (inner := producer(x)) and inner.primitive == self:
            return inner.operands[0]
        return x if all(dims.same(x.shape[axis], 1) for axis in self.axes) else None


def inverse(permutation: Sequence[int]) -> tuple[int, ...]:
    """Returns the inverse permutation."""
    return tuple(sorted(range(len(permutation)), key=permutation.__getitem__))


def reshape(x: Var, shape: Sequence[Size]) -> Var:
    return x if dims.same(x.shape, tuple(shape)) else Reshape(tuple(shape))(x)


def transpose(x: Var, permutation: Sequence[int]) -> Var:
    return x if list(permutation) == list(range(x.ndim)) else Transpose(tuple(permutation))(x)


def move_axis(x: Var, source: int, destination: int) -> Var:
    order = list(other_axes(x.ndim, [source]))
    order.insert(destination, source)
    return transpose(x, order)


def broadcast(x: Var, shape: Sequence[Size], axes: Sequence[int] = ()) -> Var:
    return x if x.ndim == len(shape) else Broadcast(tuple(shape), tuple(axes))(x)


def broadcast_to(x: Var, shape: Shape) -> Var:
    """Broadcasts by NumPy's rule."""
    if dims.same(x.shape, shape):
        return x
    offset = len(shape) - x.ndim
    pairs = zip(x.shape, shape[offset:], strict=True)
    if offset < 0 or not all(dims.among(a, (1, b)) for a, b in pairs):
        raise ShapeError(f"cannot broadcast {x.spec} to the shape {shape}")
    kept = [axis for axis, size in enumerate(x.shape) if not dims.same(size, 1)]
    return broadcast(reshape(x, [x.shape[axis] for axis in kept]), shape, shifted(kept, offset))


def unbroadcast(x: Var) -> tuple[Var, tuple[int, ...]]:
    """Returns the source of a broadcast, or else `x`, and the axes of `x` that the source has."""
    if (source := producer(x)) and isinstance(source.primitive, Broadcast):
        return source.operands[0], source.primitive.axes
    return x, tuple(range(x.ndim))


def known_value(x: Var) -> NumPyArray | None:
    """Returns the constant that `x` is or is a broadcast of, and otherwise None."""
    source = producer(unbroadcast(x)[0])
    return source.primitive.value if source and isinstance(source.primitive, Constant) else None


def known_array(x: Var) -> NumPyArray | None:
    """Like `known_value`, but expanded to the shape of `x`, which must be static."""
    value, source = known_value(x), producer(x)
    if value is None or source is None or not is_static(x.shape):
        return None
    return source.primitive.evaluate(value) if isinstance(source.primitive, Broadcast) else value


def is_all(x: Var, value: Any) -> bool:
    """Whether every element is known to be `value`."""
    known = known_value(x)
    return known is not None and bool((known == value).all())


def full(shape: Sequence[Size], value: Any, dtype: DType) -> Var:
    return broadcast(constant(np.asarray(value, dtype)), shape)


def zeros(like: Var | Spec) -> Var:
    return full(like.shape, 0, like.dtype)


def instantiate(tangent: Tangent, like: Var | Spec) -> Var:
    return zeros(like) if tangent is None else tangent


def iota(shape: Sequence[Size], axis: int) -> Var:
    return broadcast(Iota(shape[axis])(), shape, [axis])


def size_value(size: Size) -> Var:
    return constant(np.int64(size)) if isinstance(size, int) else DimensionSize(size)()


def with_lanes(x: Batched, lanes: Size) -> Var:
    """Returns `x` with a leading batch axis of size `lanes`, broadcasting it if it is unmapped."""
    var = x.var
    return var if x.mapped else broadcast(var, (lanes, *var.shape), range(1, var.ndim + 1))
