"""Primitives that slice, pad, update and join arrays at positions known while tracing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ferrule import dims
from ferrule.dims import Shape, Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import ShapeError
from ferrule.ir import Var
from ferrule.ops.base import Batched, Operand
from ferrule.ops.shape import Linear, broadcast, full, unbroadcast, with_lanes, zeros
from ferrule.spec import Spec, static


def span(size: Size, step: int) -> Size:
    """Returns the extent of `size` elements that are `step` apart."""
    return size if step == 1 else dims.maximum((size - 1) * step + 1, 0)


def _region(starts: Shape, sizes: Shape, steps: Sequence[int]) -> tuple[slice, ...]:
    regions = zip(static(starts), static(sizes), steps, strict=True)
    return tuple(slice(start, start + size * step, step) for start, size, step in regions)


def _check_inside(
    name: str, whole: Shape, starts: Shape, sizes: Shape, steps: Sequence[int]
) -> None:
    if not len(whole) == len(starts) == len(sizes) == len(steps) or any(
        dims.bounds(start)[1] < 0 or dims.bounds(limit - start - span(size, step))[1] < 0
        for limit, start, size, step in zip(whole, starts, sizes, steps, strict=True)
    ):
        raise ShapeError(
            f"{name}: a block of shape {sizes} that starts at {starts} does not fit inside the "
            f"shape {whole}"
        )


@dataclass(frozen=True)
class Slice(Linear):
    starts: Shape
    sizes: Shape
    steps: tuple[int, ...]

    def infer(self, x: Spec) -> Spec:
        _check_inside(self.name, x.shape, self.starts, self.sizes, self.steps)
        return Spec(self.sizes, x.dtype)

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x[_region(self.starts, self.sizes, self.steps)]

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        return [Pad(x.shape, self.starts, self.steps)(cotangent)]

    def batch(self, lanes: Size, x: Batched) -> Var:
        return Slice((0, *self.starts), (lanes, *self.sizes), (1, *self.steps))(x.var)

    def simplify(self, x: Var) -> Var | None:
        if dims.same(x.shape, self.sizes):
            return x
        source, axes = unbroadcast(x)
        if all(dims.same(x.shape[axis], self.sizes[axis]) for axis in axes):
            return broadcast(source, self.sizes, axes)
        return None


@dataclass(frozen=True)
class Pad(Linear):
    """Places the operand in zeros of `shape`. It is the transpose of the matching `Slice`."""

    shape: Shape
    starts: Shape
    steps: tuple[int, ...]

    def infer(self, x: Spec) -> Spec:
        _check_inside(self.name, self.shape, self.starts, x.shape, self.steps)
        return Spec(self.shape, x.dtype)

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        result = np.zeros(static(self.shape), x.dtype)
        result[_region(self.starts, x.shape, self.steps)] = x
        return result

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        return [Slice(self.starts, x.shape, self.steps)(cotangent)]

    def batch(self, lanes: Size, x: Batched) -> Var:
        return Pad((lanes, *self.shape), (0, *self.starts), (1, *self.steps))(x.var)

    def simplify(self, x: Var) -> Var | None:
        if x.spec.is_empty:
            return zeros(self.infer(x.spec))
        return x if dims.same(x.shape, self.shape) else None


@dataclass(frozen=True)
class UpdateSlice(Linear):
    """Replaces a unit-stride block of the first operand by the second operand."""

    starts: Shape

    def infer(self, x: Spec, update: Spec) -> Spec:
        _check_inside(self.name, x.shape, self.starts, update.shape, (1,) * x.ndim)
        if x.dtype != update.dtype:
            raise ShapeError(f"update_slice: cannot write {update} into {x}")
        return x

    def evaluate(self, x: NumPyArray, update: NumPyArray) -> NumPyArray:
        result = x.copy()
        result[_region(self.starts, update.shape, (1,) * x.ndim)] = update
        return result

    def transpose(self, cotangent: Var, x: Operand, update: Operand) -> list[Var]:
        written = Slice(self.starts, update.shape, (1,) * x.ndim)(cotangent)
        return [self(cotangent, zeros(update)), written]

    def batch(self, lanes: Size, x: Batched, update: Batched) -> Var:
        return UpdateSlice((0, *self.starts))(with_lanes(x, lanes), with_lanes(update, lanes))

    def simplify(self, x: Var, update: Var) -> Var | None:
        if update.spec.is_empty:
            return x
        return update if dims.same(update.shape, x.shape) else None


@dataclass(frozen=True)
class Concatenate(Linear):
    axis: int

    def infer(self, *parts: Spec) -> Spec:
        first = parts[0]
        for part in parts:
            if part.ndim != first.ndim or _resized(part, self.axis, 0) != _resized(
                first, self.axis, 0
            ):
                raise ShapeError(
                    f"concatenate: {first} and {part} must differ only in axis {self.axis}"
                )
        return _resized(first, self.axis, sum(part.shape[self.axis] for part in parts))

    def evaluate(self, *parts: NumPyArray) -> NumPyArray:
        return np.concatenate(parts, self.axis)

    def transpose(self, cotangent: Var, *parts: Operand) -> list[Var]:
        sizes = [part.shape[self.axis] for part in parts]
        places = zip(accumulate(sizes, initial=0), sizes, strict=False)
        return [slice_axis(cotangent, self.axis, start, size) for start, size in places]

    def batch(self, lanes: Size, *parts: Batched) -> Var:
        return Concatenate(self.axis + 1)(*(with_lanes(part, lanes) for part in parts))

    def simplify(self, *parts: Var) -> Var | None:
        kept = [part for part in parts if not dims.same(part.shape[self.axis], 0)] or [parts[0]]
        return concatenate(kept, self.axis) if len(kept) < len(parts) else None


def _resized(x: Spec, axis: int, size: Size) -> Spec:
    return Spec((*x.shape[:axis], size, *x.shape[axis + 1 :]), x.dtype)


def concatenate(parts: Sequence[Var], axis: int) -> Var:
    return parts[0] if len(parts) == 1 else Concatenate(axis)(*parts)


def slice_axis(x: Var, axis: int, start: Size, size: Size) -> Var:
    starts = tuple(start if each == axis else 0 for each in range(x.ndim))
    return Slice(starts, _resized(x.spec, axis, size).shape, (1,) * x.ndim)(x)


def shift(x: Var, axis: int, reverse: bool, fill: float) -> Var:
    """Shifts `x` by one toward the end of `axis` (the start, if `reverse`), inserting `fill`."""
    edge = full(_resized(x.spec, axis, 1).shape, fill, x.dtype)
    joined = concatenate([x, edge] if reverse else [edge, x], axis)
    return slice_axis(joined, axis, int(reverse), x.shape[axis])
