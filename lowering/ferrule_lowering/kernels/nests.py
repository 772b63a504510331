"""Vectorized loop nests over any shape, and copies."""

import math
from collections.abc import Callable, Mapping, Sequence

from ferrule.dtypes import BOOL
from ferrule.ops.elementwise import bitwise_xor
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import LANE, Extent, Index
from ferrule_lowering.codegen.ir import Registers
from ferrule_lowering.kernels.arrays import Array, Memory, Place, Reader, Recipe
from ferrule_lowering.kernels.cooperation import Cooperative, is_private
from ferrule_lowering.kernels.elements import transposed

#: Arrays this small are not vectorized: packing and unpacking vectors would cost more.
_MOST_SCALARS = 4
#: A loop nest of at most this many vectors is unrolled.
_MOST_UNROLLED_VECTORS = 4
#: On an axis shorter than this many vectors, the last vector overlaps the one before it instead of
#: getting its own remainder code.
_MOST_OVERLAPPED_VECTORS = 8
#: A chain of this many dependent operations is latency-bound.
LONG_CHAIN = 6


def vector_axis(code: Code, shape: Sequence[Extent]) -> int | None:
    """Returns the axis to vectorize: the last with at least 8 elements, or else the longest."""
    sizes = list(map(code.typical, shape))
    if math.prod(sizes) <= _MOST_SCALARS:
        return None
    return max(range(len(shape)), key=lambda axis: (min(sizes[axis], 8), axis))


Visit = Callable[[dict[int, Index], int, Registers], Registers | None]


def nest(
    code: Code,
    sizes: Mapping[int, Extent],
    axis: int | None,
    lanes: int,
    visit: Visit,
    carried: Registers = (),
    tail: int | None = None,
) -> Registers:
    """Writes a loop nest of `visit(indices, width, carried)`, with `axis` innermost, in vectors.

    If the size of `axis` is not static, its loop ends in masked vectors of `tail` lanes.
    """
    order = sorted(sizes, key=lambda each: each == axis)
    typical = {each: code.typical(size) for each, size in sizes.items()}
    vectors = math.prod(-(-n // lanes) if each == axis else n for each, n in typical.items())
    is_unrolled = vectors <= _MOST_UNROLLED_VECTORS

    def level(indices: dict[int, Index], width: int, state: Registers) -> Registers | None:
        if len(indices) == len(order):
            return visit(indices, width, state)
        own = order[len(indices)]

        def body(start: Index, count: int, inner: Registers) -> Registers | None:
            return level({**indices, own: start + LANE if count > 1 else start}, count, inner)

        block, last = (lanes, tail or lanes) if own == axis else (1, 1)
        return code.in_blocks(sizes[own], block, body, state, unroll=is_unrolled, tail=last)

    return level({}, 1, carried) or ()


def copy(code: Code, source: Array, target: Memory, along: int | None = None) -> None:
    """Copies `source` to `target`. For a recipe, `along` is the axis of its contiguous reads."""
    if isinstance(code, Cooperative) and not is_private(target):
        code.copy([source], [target])
        return
    if not (axes := _crossed_axes(code, source, target, along)):
        _copy_in_lines(code, source, target)
        return
    sizes, lanes = [target.shape[axis] for axis in axes], code.lanes(target.dtype)
    if all(isinstance(size, int) for size in sizes):
        _copy_in_squares(code, source, target, *axes)
        return
    is_narrow = code.test("within", code.on_indices("minimum", *sizes), lanes)
    with code.when(is_narrow):
        _copy_in_lines(code, source, target)
    with code.when(code.apply(bitwise_xor, is_narrow, code.constant(True, BOOL))):
        _copy_in_squares(code, source, target, *axes)


def copy_together(code: Code, sources: Sequence[Array], targets: Sequence[Memory]) -> None:
    """Copies in one loop nest that reads before it writes, so a target may alias a source."""
    if len(sources) == 1:
        copy(code, sources[0], targets[0])
    else:
        _copy_in_vectors(code, sources, targets)


def _copy_in_lines(code: Code, source: Array, target: Memory) -> None:
    if (
        not isinstance(code, Cooperative)
        and target.shape[-1:] == (2,)
        and target.strides[-2:] == (2, 1)
    ):
        _copy_in_pairs(code, source, target)
    else:
        _copy_in_vectors(code, [source], [target])


def _copy_in_vectors(code: Code, sources: Sequence[Array], targets: Sequence[Memory]) -> None:
    shape, lanes = targets[0].shape, min(code.lanes(target.dtype) for target in targets)

    def visit(indices: dict[int, Index], width: int, _: Registers) -> None:
        place, reader = tuple(indices[axis] for axis in range(len(shape))), Reader(code)
        values = [reader.read(source, place, width) for source in sources]
        for target, value in zip(targets, values, strict=True):
            target.store(code, place, value)

    sizes, axis = dict(enumerate(shape)), vector_axis(code, shape)
    wide = lanes * max(_side_by_side(code, sources[0]) // len(sources), 1)
    # Avoid a remainder loop, which would duplicate all the code.
    if axis is not None and isinstance(size := shape[axis], int) and size > lanes > 1:
        # A target without regions may alias a source, as its readers are not tracked.
        is_apart = all(y.regions and not x.regions & y.regions for x in sources for y in targets)
        if size < 2 * lanes:
            wide = size
        elif size % lanes and size < _MOST_OVERLAPPED_VECTORS * lanes and is_apart:

            def overlapping(indices: dict[int, Index], _: int, __: Registers) -> None:
                start = code.on_indices("minimum", indices[axis] * lanes, size - lanes)
                visit({**indices, axis: start + LANE}, lanes, ())

            nest(code, sizes | {axis: code.blocks(size, lanes)}, axis, 1, overlapping)
            return
    nest(code, sizes, axis, wide, visit, tail=lanes)


def _side_by_side(code: Code, source: Array) -> int:
    """Returns how many vectors to compute at once, to hide the latency of a long recipe."""
    axis, lanes = vector_axis(code, source.shape), code.lanes(source.dtype)
    if axis is None or lanes == 1 or not isinstance(source, Recipe) or source.depth < LONG_CHAIN:
        return 1
    if isinstance(size := source.shape[axis], Index):
        return 4 if code.typical(size) >= 4 * lanes else 1
    return next((n for n in (4, 2) if size >= 4 * n * lanes), 1)


def _copy_in_pairs(code: Code, source: Array, target: Memory) -> None:
    """Interleaves two vectors, such as the parts of complex numbers, and stores them as one."""

    def at(indices: dict[int, Index], width: int, _: Registers) -> None:
        *outer, inner = (indices[axis] for axis in sorted(indices))
        x, y = (Reader(code).read(source, (*outer, inner, Index(n)), width) for n in (0, 1))
        lanes = [n + side for n in range(width) for side in (0, width)]
        pairs = code.shuffled([x, y], lanes) if width > 1 else code.gathered([x, y])
        target.store(code, (*outer, inner.at_lane(0), LANE), pairs)

    sizes = dict(enumerate(target.shape[:-1]))
    nest(code, sizes, len(sizes) - 1, code.lanes(target.dtype), at, tail=1)


def _crossed_axes(
    code: Code, source: Array, target: Memory, along: int | None
) -> tuple[int, int] | None:
    """Returns the contiguous axes of `source` and `target`, if they differ and fill a vector."""
    lanes = code.lanes(target.dtype)
    long = [axis for axis, size in enumerate(target.shape) if code.typical(size) >= lanes]

    def contiguous(x: Memory) -> int | None:
        return next((axis for axis in long if x.strides[axis] == 1), None)

    across = contiguous(target)
    along = contiguous(source) if isinstance(source, Memory) else along if along in long else None
    if along is None or across is None or along == across:
        return None
    return None if lanes == 1 or source.regions & target.regions else (along, across)


def _copy_in_squares(code: Code, source: Array, target: Memory, along: int, across: int) -> None:
    """Copies with a transpose in registers. Both axes must be at least one vector long."""
    lanes, sizes = code.lanes(target.dtype), dict(enumerate(target.shape))

    def square(indices: dict[int, Index], _: int, __: Registers) -> None:
        # The last square of an axis may overlap the one before it.
        for axis in (along, across):
            start = code.on_indices("minimum", indices[axis] * lanes, sizes[axis] - lanes)
            indices = {**indices, axis: start}

        def line(number: int, fixed: int, running: int) -> Place:
            moved = {fixed: indices[fixed] + number, running: indices[running] + LANE}
            return tuple({**indices, **moved}[axis] for axis in sizes)

        reader = Reader(code)
        vectors = [reader.read(source, line(n, across, along), lanes) for n in range(lanes)]
        for n, vector in enumerate(transposed(code, vectors)):
            target.store(code, line(n, along, across), vector)

    squares = {axis: code.blocks(sizes[axis], lanes) for axis in (across, along)}
    others = {axis: size for axis, size in sizes.items() if axis not in squares}
    nest(code, others | squares, None, 1, square)
