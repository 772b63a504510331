"""Vectorized loop nests over any shape: copies and reductions."""

import math
from collections.abc import Callable, Sequence

from ferrule.ops.reduce import Reduce
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.ir import LANE, Index, Register, Registers
from ferrule_lowering.kernels.arrays import Array, Memory, Place, Reader, Recipe
from ferrule_lowering.kernels.elements import across_lanes, combiner, transposed

#: An array this small is scalars: moving them in and out of vectors would cost more.
_MOST_SCALARS = 4
#: A nest of this few vectors is unrolled.
_MOST_UNROLLED_VECTORS = 4
#: A long fold takes this many vectors at a time, or each step would wait for the last.
_SUMS_IN_FLIGHT = 4
#: In operations, each of which needs the last.
_LONG_CHAIN = 6


def vector_axis(shape: Sequence[int]) -> int | None:
    """The axis to vectorize along: the last that fills a good part of a vector."""
    if math.prod(shape) <= _MOST_SCALARS:
        return None
    return max(range(len(shape)), key=lambda axis: (min(shape[axis], 8), axis))


Visit = Callable[[dict[int, Index], int, Registers], Registers | None]


def nest(
    code: Code,
    sizes: dict[int, int],
    axis: int | None,
    lanes: int,
    visit: Visit,
    carried: Registers = (),
) -> Registers:
    """Calls `visit(indices, width, carried)` over `sizes`, with `axis` last and in vectors."""
    order = sorted(sizes, key=lambda each: each == axis)
    vectors = math.prod(-(-size // lanes) if each == axis else size for each, size in sizes.items())

    def level(indices: dict[int, Index], width: int, state: Registers) -> Registers | None:
        if len(indices) == len(order):
            return visit(indices, width, state)
        own = order[len(indices)]

        def body(start: Index, count: int, inner: Registers) -> Registers | None:
            return level({**indices, own: start + LANE if count > 1 else start}, count, inner)

        block = lanes if own == axis else 1
        return code.in_blocks(
            sizes[own], block, body, state, unroll=vectors <= _MOST_UNROLLED_VECTORS
        )

    return level({}, 1, carried) or ()


def for_each(
    code: Code, shape: Sequence[int], lanes: int, visit: Callable[[Place, int], None]
) -> None:
    def at(indices: dict[int, Index], width: int, _: Registers) -> None:
        visit(tuple(indices[axis] for axis in range(len(shape))), width)

    nest(code, dict(enumerate(shape)), vector_axis(shape), lanes, at)


def copy(code: Code, source: Array, target: Memory) -> None:
    if isinstance(source, Memory) and _copy_in_squares(code, source, target):
        return
    if code.machine.name == "cpu" and target.shape[-1:] == (2,) and target.strides[-2:] == (2, 1):
        _copy_in_pairs(code, source, target)
        return

    def visit(place: Place, width: int) -> None:
        target.store(code, place, Reader(code).read(source, place, width))

    for_each(code, target.shape, code.lanes(target.dtype) * _side_by_side(code, source), visit)


def _side_by_side(code: Code, source: Array) -> int:
    """How many vectors to compute at once. One alone would wait on a long chain of operations."""
    axis, lanes = vector_axis(source.shape), code.lanes(source.dtype)
    if axis is None or lanes == 1 or not isinstance(source, Recipe) or source.depth < _LONG_CHAIN:
        return 1
    return next((n for n in (4, 2) if source.shape[axis] >= 4 * n * lanes), 1)


def _copy_in_pairs(code: Code, source: Array, target: Memory) -> None:
    """Interleaves two vectors, such as the parts of complex numbers, and stores them as one."""

    def at(indices: dict[int, Index], width: int, _: Registers) -> None:
        *outer, inner = (indices[axis] for axis in sorted(indices))
        x, y = (Reader(code).read(source, (*outer, inner, Index(n)), width) for n in (0, 1))
        lanes = [n + side for n in range(width) for side in (0, width)]
        pairs = code.shuffled([x, y], lanes) if width > 1 else code.gathered([x, y])
        target.store(code, (*outer, inner.at_lane(0), LANE), pairs)

    sizes = dict(enumerate(target.shape[:-1]))
    nest(code, sizes, len(sizes) - 1, code.lanes(target.dtype), at)


def _copy_in_squares(code: Code, source: Memory, target: Memory) -> bool:
    """Transposes in registers, if the two are contiguous along different long axes."""
    lanes, sizes = code.lanes(target.dtype), dict(enumerate(target.shape))
    along, across = (
        next((axis for axis in sizes if x.strides[axis] == 1 and sizes[axis] >= lanes), None)
        for x in (source, target)
    )
    if (
        lanes == 1
        or along is None
        or across is None
        or along == across
        or source.regions & target.regions
    ):
        return False

    def square(indices: dict[int, Index], _: int, __: Registers) -> None:
        # The last square of an axis may overlap the one before it.
        for axis in (along, across):
            start = code.on_indices("minimum", indices[axis] * lanes, sizes[axis] - lanes)
            indices = {**indices, axis: start}

        def line(number: int, fixed: int, running: int) -> Place:
            moved = {fixed: indices[fixed] + number, running: indices[running] + LANE}
            return tuple({**indices, **moved}[axis] for axis in sizes)

        vectors = [source.load(code, line(n, across, along), lanes) for n in range(lanes)]
        for n, vector in enumerate(transposed(code, vectors)):
            target.store(code, line(n, along, across), vector)

    squares = {axis: -(-sizes[axis] // lanes) for axis in (across, along)}
    others = {axis: size for axis, size in sizes.items() if axis not in squares}
    nest(code, others | squares, None, 1, square)
    return True


def reduce(code: Code, primitive: Reduce, x: Array, target: Memory) -> None:
    """Vectorizes along the operand's own axis, whether that is kept or folded."""
    lanes, axis = code.lanes(x.dtype), vector_axis(x.shape)
    folded = {each: x.shape[each] for each in primitive.axes}
    kept = {each: size for each, size in enumerate(x.shape) if each not in folded}
    if lanes > 1 and axis in folded and folded[axis] >= 2 * _SUMS_IN_FLIGHT * lanes:
        lanes *= _SUMS_IN_FLIGHT
    elif lanes > 1 and axis in folded and math.prod(folded.values()) >= 16 * lanes:
        lanes *= (
            math.gcd(_SUMS_IN_FLIGHT, folded[axis] // lanes) if folded[axis] % lanes == 0 else 1
        )
    combine, identity = combiner(primitive.kind, x.dtype), primitive.identity(x.dtype)

    def one_result(outer: dict[int, Index], width: int, _: Registers) -> None:
        widths = [width]
        if axis is not None and axis in folded:  # one sum for the full vectors, one for the rest
            widths = [n for n in (lanes * (folded[axis] >= lanes), folded[axis] % lanes) if n]

        def fold(inner: dict[int, Index], count: int, sums: Registers) -> list[Register]:
            place = tuple({**outer, **inner}[each] for each in range(len(x.shape)))
            value = Reader(code).read(x, place, max(count, width))
            return [code.apply(combine, s, value) if s.width == value.width else s for s in sums]

        sums = nest(
            code, folded, axis, lanes, fold, [code.constant(identity, x.dtype, n) for n in widths]
        )
        if axis in folded:
            sums = [across_lanes(code, primitive.kind, each) for each in sums]
        result = code.apply(combine, *sums) if len(sums) > 1 else sums[0]
        target.store(code, tuple(outer[each] for each in kept), result)

    nest(code, kept, axis, lanes, one_result)
