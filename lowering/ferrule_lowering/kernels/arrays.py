"""Arrays inside a kernel: strided memory, or a recipe that computes any element on demand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.ops.pointwise import Convert
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Extents, Index, product, simplest
from ferrule_lowering.codegen.ir import Buffer, FromIndex, Load, Prefetch, Register

Place = tuple[Index, ...]
#: Up to this stride, one wide load and a shuffle beat a scalar load per SIMD lane.
_WIDEST_SHUFFLE = 4

CACHE_LINE = 64


def stored_dtype(dtype: DType) -> DType:
    return np.dtype(np.uint8) if dtype == dtypes.BOOL else dtype


@dataclass(frozen=True, eq=False)
class Memory:
    """An array in a buffer, addressed by an offset and strides."""

    shape: Extents
    dtype: DType
    buffer: Buffer
    offset: Index
    strides: Extents
    #: The allocations that the array aliases, to tell when one can be overwritten.
    regions: frozenset[object] = frozenset()
    #: The prefetch distance of contiguous vector accesses, in elements. 0 turns it off.
    ahead: Extent = 0

    def _prefetch(
        self, code: Code, address: Index, width: int, purpose: Literal["read", "write"]
    ) -> None:
        for start in range(0, width if self.ahead else 0, CACHE_LINE // self.dtype.itemsize):
            code.append(Prefetch(self.buffer, address.at_lane(0) + start + self.ahead, purpose))

    def address(self, place: Place) -> Index:
        return sum((i * stride for i, stride in zip(place, self.strides, strict=True)), self.offset)

    @property
    def layout(self) -> tuple[object, ...]:
        return self.buffer, self.offset, self.shape, self.strides

    @property
    def is_dense(self) -> bool:
        pairs = zip(self.shape, self.strides, row_major(self.shape), strict=True)
        return all(size == 1 or stride == expected for size, stride, expected in pairs)

    def load(self, code: Code, place: Place, width: int) -> Register:
        address, load = self.address(place), partial(code.load, self.buffer)
        stride = address.per_lane
        if width == 1 or not stride:
            value = code.splat(load(address, 1), width)
        elif stride == 1:
            value = load(address, width)
            self._prefetch(code, address, width, "read")
        elif active := code.active_lanes:  # masked-off lanes repeat the last active lane
            inside = [code.on_indices("minimum", active - 1, n) for n in range(width)]
            value = code.gathered([load(address.at_lane(lane), 1) for lane in inside])
        elif isinstance(stride, int) and abs(stride) <= _WIDEST_SHUFFLE:
            lanes = range(0, (width - 1) * abs(stride) + 1, abs(stride))
            wide = load(address.at_lane(0 if stride > 0 else width - 1), lanes[-1] + 1)
            value = code.shuffled([wide], lanes if stride > 0 else lanes[::-1])
        else:
            value = code.gathered([load(address.at_lane(lane), 1) for lane in range(width)])
        return code.apply(Convert(self.dtype), value) if self.dtype == dtypes.BOOL else value

    def store(self, code: Code, place: Place, value: Register) -> None:
        address = self.address(place)
        if self.dtype == dtypes.BOOL:
            value = code.apply(Convert(self.buffer.dtype), value)
        if value.width > 1 and address.per_lane == 1:
            self._prefetch(code, address, value.width, "write")
            code.store(self.buffer, address, value)
            return
        for lane in range(value.width):
            element = code.shuffled([value], [lane]) if value.width > 1 else value
            active = code.active_lanes if lane else None
            with code.when(code.test("within", lane, active)) if active else nullcontext():
                code.store(self.buffer, address.at_lane(lane), element)

    def remap(self, shape: Sequence[Extent], source: Callable[[Place], Place]) -> Memory:
        """Returns a view whose element `place` is `self[source(place)]`. `source` is affine."""

        def address(axis: int | None) -> Index:
            return self.address(
                source(tuple(Index(int(each == axis)) for each in range(len(shape))))
            )

        strides = tuple(simplest(address(axis) - address(None)) for axis in range(len(shape)))
        return replace(self, shape=tuple(shape), offset=address(None), strides=strides)

    def row(self, index: Index) -> Memory:
        return self.remap(self.shape[1:], lambda place: (index, *place))

    def window(
        self, starts: Sequence[Extent], shape: Sequence[Extent], steps: Sequence[int] = ()
    ) -> Memory:
        return self.remap(shape, strided(starts, steps or [1] * len(shape)))


@dataclass(frozen=True, eq=False)
class Recipe:
    """An array that is not stored: `compute` writes the code of an element at each read."""

    shape: Extents
    dtype: DType
    compute: Callable[[Reader, Place, int], Register]
    regions: frozenset[object] = frozenset()
    #: The length of its chain of operations. 0 for a view of a constant or of an index.
    depth: int = 0
    #: The operands of an elementwise recipe. Empty for any other recipe.
    operands: tuple[Array, ...] = ()

    def remap(self, shape: Sequence[Extent], source: Callable[[Place], Place]) -> Recipe:
        def compute(reader: Reader, place: Place, width: int) -> Register:
            return reader.read(self, source(place), width)

        return Recipe(
            tuple(shape), self.dtype, compute, self.regions, self.depth and self.depth + 1
        )


Array = Memory | Recipe


class Reader:
    """Reads array elements within one block of code, reusing the register of a repeated read."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self._seen: dict[tuple[Any, ...], Register] = {}

    def read(self, array: Array, place: Place, width: int) -> Register:
        key = array, place, width
        if key not in self._seen:
            if width > 1 and not any(index.has_lanes for index in place):
                self._seen[key] = self.code.splat(self.read(array, place, 1), width)
            elif isinstance(array, Memory):
                self._seen[key] = array.load(self.code, place, width)
            else:
                self._seen[key] = array.compute(self, place, width)
        return self._seen[key]


def access_strides(code: Code, arrays: Sequence[Array]) -> list[Extents]:
    """Returns the strides of each access that reading `arrays` makes, from throwaway code."""
    variables = [code.new_variable() for _ in arrays[0].shape]
    with code.within([]) as block:
        reader = Reader(code)
        for x in arrays:
            reader.read(x, tuple(map(Index.variable, variables)), 1)
    indices = dict.fromkeys(x.index for x in block if isinstance(x, Load | FromIndex))
    return list(dict.fromkeys(tuple(map(index.factor_of, variables)) for index in indices))


def reads_only_in_step(x: Array, target: Memory, regions: frozenset[object]) -> bool:
    """Returns whether `x` reads `regions` only elementwise from `target`, so can overwrite it."""
    pending, seen = [x], set()
    while pending:
        array = pending.pop()
        if array in seen or not array.regions & regions:
            continue
        seen.add(array)
        if isinstance(array, Recipe) and array.operands:
            pending += array.operands
        elif not (isinstance(array, Memory) and array.layout == target.layout):
            return False
    return True


def below(x: Any, leading: Sequence[Index]) -> Any:
    """Returns the subarray `x[*leading]`."""
    return x.remap(x.shape[len(leading) :], lambda place: (*leading, *place))


def strided(starts: Sequence[Extent], steps: Sequence[int]) -> Callable[[Place], Place]:
    return lambda place: tuple(
        i * n + start for i, start, n in zip(place, starts, steps, strict=True)
    )


def row_major(shape: Sequence[Extent]) -> Extents:
    return tuple(product(shape[axis + 1 :]) for axis in range(len(shape)))


def filled(shape: Sequence[Extent], value: Any, dtype: DType) -> Recipe:
    return Recipe(
        tuple(shape), dtype, lambda reader, _, width: reader.code.constant(value, dtype, width)
    )
