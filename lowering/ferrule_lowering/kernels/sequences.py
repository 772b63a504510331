"""The kernel code of sorts and running reductions along the last axis."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ferrule import dtypes
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Var
from ferrule.ops.base import Batched, Operation
from ferrule.ops.elementwise import bitwise_and, right_shift
from ferrule.ops.pointwise import add
from ferrule.ops.reduce import Reduce
from ferrule.ops.running import Running
from ferrule.ops.shape import with_lanes
from ferrule.spec import Spec
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import LANE, Index
from ferrule_lowering.codegen.ir import Register, Registers
from ferrule_lowering.kernels import nests
from ferrule_lowering.kernels.arrays import Array, Memory, Reader, below, filled
from ferrule_lowering.kernels.elements import combiner
from ferrule_lowering.kernels.generator import Site, generate

_DIGIT_BITS = 8


@dataclass(frozen=True)
class AlongLines(Operation):
    """An operation along the last axis that only generated kernels implement."""

    def batch(self, lanes: Size, *operands: Batched) -> Var:
        return self(*(with_lanes(operand, lanes) for operand in operands))


@dataclass(frozen=True)
class RadixSort(AlongLines):
    """Sorts the second operand stably along its last axis, by the unsigned keys in the first."""

    def infer(self, keys: Spec, values: Spec) -> Spec:
        return values

    def evaluate(self, keys: NumPyArray, values: NumPyArray) -> NumPyArray:
        return np.take_along_axis(values, np.argsort(keys, stable=True), -1)


@dataclass(frozen=True)
class LineScan(AlongLines):
    """A running sum, maximum or minimum along the last axis."""

    kind: str

    def infer(self, x: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return Running(self.kind, x.ndim - 1).evaluate(x)


def _for_each_line(code: Code, arrays: list[Array], visit: Callable[..., None]) -> None:
    def at(place: dict[int, Index], _: int, __: Registers) -> None:
        visit(*(below(x, [place[axis] for axis in sorted(place)]) for x in arrays))

    nests.nest(code, dict(enumerate(arrays[0].shape[:-1])), None, 1, at)


@generate.register
def _radix_sort(primitive: RadixSort, site: Site, keys: Array, values: Array) -> Array:
    """Writes an LSD radix sort: one counting sort for each digit, least significant first."""
    code, frame, result = site.code, site.frame, site.allocate(dense=True)
    length, passes = site.shape[-1], 8 * keys.dtype.itemsize // _DIGIT_BITS
    counts = frame.allocate((passes, 2**_DIGIT_BITS), dtypes.INT32, dense=True)
    key_sides, spare = (
        [frame.allocate([length], keys.dtype) for _ in range(2)],
        frame.allocate([length], site.dtype),
    )

    def next_place(key: Register, number: int) -> Register:
        """Returns the counter of the key's digit `number`, and then increments it."""
        moved = code.apply(right_shift, key, code.constant(number * _DIGIT_BITS, key.dtype))
        digit = code.apply(bitwise_and, moved, code.constant(2**_DIGIT_BITS - 1, key.dtype))
        place = Index(number), code.to_index(digit)
        count = counts.load(code, place, 1)
        counts.store(code, place, code.apply(add, count, code.constant(1, dtypes.INT32)))
        return count

    def count(n: Index, _: Registers) -> None:
        key = key_sides[0].load(code, (n,), 1)
        for number in range(passes):
            next_place(key, number)

    def one_pass(number: int, source: Memory, target: Memory) -> None:
        def add_up(digit: Index, total: Registers) -> Registers:
            own = counts.load(code, (Index(number), digit), 1)
            counts.store(code, (Index(number), digit), total[0])
            return [code.apply(add, total[0], own)]

        def move(n: Index, _: Registers) -> None:
            key = key_sides[number % 2].load(code, (n,), 1)
            place = (code.to_index(next_place(key, number)),)
            target.store(code, place, source.load(code, (n,), 1))
            if number < passes - 1:
                key_sides[1 - number % 2].store(code, place, key)

        code.loop(0, 2**_DIGIT_BITS, 1, add_up, [code.constant(0, dtypes.INT32)])
        code.loop(0, length, 1, move)

    def one_line(own_keys: Array, own_values: Array, target: Memory) -> None:
        nests.copy(code, own_keys, key_sides[0])
        nests.copy(code, own_values, target)
        nests.copy(code, filled(counts.shape, 0, counts.dtype), counts)
        code.loop(0, length, 1, count)
        for number in range(passes):  # an even count, so the values end up in `target`
            one_pass(number, *((spare, target) if number % 2 else (target, spare)))

    _for_each_line(code, [keys, values, result], one_line)
    return result


@generate.register
def _line_scan(primitive: LineScan, site: Site, x: Array) -> Array:
    """Writes a prefix scan: log-step shifts within each vector, and a carry between vectors."""
    code, result, kind = site.code, site.allocate(dense=True), primitive.kind
    combine = combiner(kind, x.dtype)
    nothing = -0.0 if kind == "sum" else Reduce(kind, ()).identity(x.dtype)

    def one_line(line: Array, target: Memory) -> None:
        def block(start: Index, width: int, carried: Registers) -> Registers:
            place = (start + LANE if width > 1 else start,)
            value, blank = (
                Reader(code).read(line, place, width),
                code.constant(nothing, x.dtype, width),
            )
            for distance in (2**n for n in range((width - 1).bit_length())):
                earlier = code.shuffled(
                    [blank, value], range(width - distance, 2 * width - distance)
                )
                value = code.apply(combine, earlier, value)
            last = code.shuffled([value], [width - 1]) if width > 1 else value
            target.store(code, place, code.apply(combine, code.splat(carried[0], width), value))
            return [code.apply(combine, carried[0], last)]

        code.in_blocks(line.shape[0], code.lanes(x.dtype), block, [code.constant(nothing, x.dtype)])

    _for_each_line(code, [x, result], one_line)
    return result
