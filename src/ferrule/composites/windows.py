"""Sliding windows, their transpose, and convolution."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from ferrule import dims
from ferrule.composites.base import Composite
from ferrule.dims import Shape, Size
from ferrule.errors import UnsupportedError
from ferrule.ir import Var
from ferrule.ops.base import Batched, Operand, Tangent
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import add, multiply, total
from ferrule.ops.shape import (
    Reverse,
    instantiate,
    inverse,
    iota,
    move_axis,
    reshape,
    transpose,
    with_lanes,
)
from ferrule.ops.slicing import Pad, Slice, concatenate, span
from ferrule.spec import Spec, is_static, static
from ferrule.transforms.batch import map_lanes
from ferrule.transforms.transpose import pull_back

#: A window with more elements than this is read by one gather, not by one slice per element.
_MOST_SLICES = 16


def window_count(length: Size, size: Size, step: int, dilation: int) -> Size:
    return dims.maximum((length - span(size, dilation)) // step + 1, 0)


@dataclass(frozen=True)
class Windows(Composite):
    """Extracts windows: [..., *lengths, *rest] becomes [..., *counts, *sizes, *rest].

    `trailing` is the number of axes in `rest`.
    """

    sizes: Shape
    steps: tuple[int, ...]
    dilations: tuple[int, ...]
    trailing: int

    @property
    def is_small(self) -> bool:
        return is_static(self.sizes) and 0 < dims.product(self.sizes) <= _MOST_SLICES

    def decompose(self, x: Var) -> Var:
        end = x.ndim - self.trailing
        first = end - len(self.sizes)
        before, after = x.shape[:first], x.shape[end:]
        counts = tuple(
            map(window_count, x.shape[first:end], self.sizes, self.steps, self.dilations)
        )
        if not self.is_small or dims.among(0, counts):
            return self._gathered(x, first, counts)
        steps = (*[1] * first, *self.steps, *[1] * self.trailing)
        pieces = []
        for place in itertools.product(*map(range, static(self.sizes))):
            offsets = (n * dilation for n, dilation in zip(place, self.dilations, strict=True))
            starts = (*[0] * first, *offsets, *[0] * self.trailing)
            piece = Slice(starts, (*before, *counts, *after), steps)(x)
            pieces.append(reshape(piece, (*before, *counts, 1, *after)))
        return reshape(concatenate(pieces, end), (*before, *counts, *self.sizes, *after))

    def _gathered(self, x: Var, first: int, counts: Shape) -> Var:
        rank, shape = len(counts), (*counts, *self.sizes)
        places = []
        for axis, (step, dilation) in enumerate(zip(self.steps, self.dilations, strict=True)):
            start, offset = iota(shape, axis), iota(shape, rank + axis)
            places.append(add(multiply(start, step), multiply(offset, dilation)))

        def to_front(count: int, whole: int) -> list[int]:
            return [*range(first, first + count), *range(first), *range(first + count, whole)]

        gathered = Gather()(transpose(x, to_front(rank, x.ndim)), *places)
        return transpose(gathered, inverse(to_front(2 * rank, gathered.ndim)))

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        return self(instantiate(tangents[0], primals[0]))

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        end = x.ndim - self.trailing
        lengths = x.shape[end - len(self.sizes) : end]
        return [Fold(lengths, self.steps, self.dilations, self.trailing)(cotangent)]


@dataclass(frozen=True)
class Fold(Composite):
    """The transpose of `Windows`: adds each window element back where it was read from."""

    lengths: Shape
    steps: tuple[int, ...]
    dilations: tuple[int, ...]
    trailing: int

    def windows(self, x: Var | Spec) -> Windows:
        end = x.ndim - self.trailing
        sizes = x.shape[end - len(self.lengths) : end]
        return Windows(sizes, self.steps, self.dilations, self.trailing)

    def decompose(self, x: Var) -> Var:
        end = x.ndim - self.trailing
        shape = (*x.shape[: end - 2 * len(self.lengths)], *self.lengths, *x.shape[end:])
        whole = Spec(shape, x.dtype)
        return instantiate(pull_back(self.windows(x).body([whole]), [whole], [x])[0], whole)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        return self(instantiate(tangents[0], primals[0]))

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        return [self.windows(x)(cotangent)]


@dataclass(frozen=True)
class Conv(Composite):
    """Convolves [batch, *lengths, in] with a [*window, in / groups, out] kernel, unpadded."""

    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    groups: int

    def decompose(self, x: Var, kernel: Var) -> Var:
        rank, (*window, inner, outer) = len(self.strides), kernel.shape
        patches = Windows(tuple(window), self.strides, self.dilations, 1)(x)
        places, taps = patches.shape[: rank + 1], dims.product(window)
        if self.groups == 1:
            rows = reshape(patches, (*places, taps * inner))
            return DotGeneral(((rank + 1,), (0,)))(rows, reshape(kernel, (taps * inner, outer)))
        patches = reshape(patches, (*places, taps, self.groups, inner))
        kernel = reshape(kernel, (taps, inner, self.groups, outer // self.groups))
        by_group = DotGeneral(((rank + 1, rank + 3), (0, 1)), ((rank + 2,), (2,)))(patches, kernel)
        return reshape(move_axis(by_group, 0, rank + 1), (*places, outer))

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Tangent:
        (x, kernel), (by_x, by_kernel) = primals, tangents
        return total([by_x and self(by_x, kernel), by_kernel and self(x, by_kernel)])

    def vanishes(self, zero: Sequence[bool]) -> bool:
        return any(zero)

    def transpose(self, cotangent: Var, *operands: Operand) -> list[Tangent]:
        if not any(isinstance(operand, Var) for operand in operands):
            raise UnsupportedError("conv of two linear values is not linear")
        kernel = operands[1]
        is_plain = self.groups == 1 and set(self.strides) <= {1} and is_static(kernel.shape)
        if is_plain and isinstance(kernel, Var) and all(dims.bounds(n)[0] for n in cotangent.shape):
            return [self._backward(cotangent, kernel), None]
        body = self.body([Spec(operand.shape, operand.dtype) for operand in operands])
        return pull_back(body, operands, [cotangent])

    def _backward(self, cotangent: Var, kernel: Var) -> Var:
        """Computes the input's cotangent by a convolution, as a `Fold` would store every window."""
        rank = len(self.strides)
        spans = map(span, kernel.shape, self.dilations)
        edges = (0, *(reach - 1 for reach in spans), 0)
        shape = tuple(size + 2 * edge for size, edge in zip(cotangent.shape, edges, strict=True))
        turned = transpose(Reverse(tuple(range(rank)))(kernel), (*range(rank), rank + 1, rank))
        return self(Pad(shape, edges, (1,) * len(shape))(cotangent), turned)

    def batch(self, lanes: Size, *operands: Batched) -> Var:
        x, kernel = operands
        if kernel.mapped:
            specs = [Spec(each.var.shape[each.mapped :], each.var.dtype) for each in operands]
            return with_lanes(map_lanes(self.body(specs), lanes, operands)[0], lanes)
        _, batch, *rest = x.var.shape
        result = self(reshape(x.var, (lanes * batch, *rest)), kernel.var)
        return reshape(result, (lanes, batch, *result.shape[1:]))
