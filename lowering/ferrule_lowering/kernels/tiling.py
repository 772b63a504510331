"""Orders, merges and tiles the axes of a loop nest by the strides of its reads and writes."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ferrule.ops.base import other_axes
from ferrule.ops.reduce import Reduce
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Extents, Index, product, simplest
from ferrule_lowering.kernels import folds, nests
from ferrule_lowering.kernels.arrays import Array, Memory, Place, access_strides, strided
from ferrule_lowering.kernels.frame import Frame

#: The elements in a tile, chosen so that a tile of each array stays in the L1 cache.
_TILE = 2**12
#: The shortest tile side along an axis on which any array is contiguous: whole cache lines.
_SHORTEST_SIDE = 64


def copy(frame: Frame, sources: Sequence[Array], targets: Sequence[Memory]) -> None:
    """Copies all `sources` in one tiled loop nest, so that shared work is computed once."""
    code, count = frame.code, len(sources)
    arrays = [*sources, *targets]
    arrays = _merged(arrays, access_strides(code, arrays), range(len(targets[0].shape)))
    shape = arrays[0].shape

    def one_tile(starts: Sequence[Extent], sizes: Extents) -> None:
        parts = [_window(x, starts, sizes) for x in arrays]
        nests.copy_together(code, parts[:count], parts[count:])

    _share_out(frame, shape, _tile(code, shape, access_strides(code, arrays), {}), one_tile)


def reduce(frame: Frame, primitive: Reduce, x: Array, stack: Memory) -> None:
    """Writes one partial reduction of `x` to each row of `stack`."""
    code, kept = frame.code, other_axes(len(x.shape), primitive.axes)
    spread = stack.row(Index()).remap(x.shape, lambda place: tuple(place[axis] for axis in kept))
    strides = access_strides(code, [x, spread])
    x, spread = _merged([x, spread], strides, _memory_order(code, x.shape, strides))
    shape, parts = x.shape, stack.shape[0]
    folded = tuple(axis for axis, stride in enumerate(spread.strides) if stride == 0)
    kept = other_axes(len(shape), folded)
    fixed: dict[int, Extent] = {axis: shape[axis] for axis in folded}
    cut = max(folded, key=lambda axis: code.typical(shape[axis]), default=None)
    if parts != 1 and cut is not None:
        fixed[cut] = _part_length(code, shape[cut], parts)
    tile = _tile(code, shape, access_strides(code, [x]), fixed)

    def one_tile(starts: Sequence[Extent], sizes: Extents) -> None:
        part, *starts = starts
        sizes = sizes[1:]
        if parts != 1 and cut is not None:
            starts[cut] = code.on_indices("minimum", part * fixed[cut], shape[cut])
            length = code.on_indices("minimum", shape[cut] - starts[cut], fixed[cut])
            sizes = (*sizes[:cut], length, *sizes[cut + 1 :])
        window = _window(spread, starts, sizes)
        target = Memory(
            tuple(sizes[axis] for axis in kept),
            stack.dtype,
            stack.buffer,
            window.offset + part * stack.strides[0],
            tuple(window.strides[axis] for axis in kept),
        )
        folds.reduce(code, Reduce(primitive.kind, folded), _window(x, starts, sizes), target)

    whole = [None if axis in folded else side for axis, side in enumerate(tile)]
    _share_out(frame, (parts, *shape), [1, *whole], one_tile)


def _part_length(code: Code, size: Extent, parts: Extent) -> Extent:
    if isinstance(size, int) and isinstance(parts, int):
        return -(-size // parts)
    return code.on_indices("divide", size + parts - 1, parts)


def _window(x: Any, starts: Sequence[Extent], sizes: Extents) -> Any:
    return x.remap(sizes, strided(starts, [1] * len(sizes)))


def _memory_order(code: Code, shape: Extents, strides: Sequence[Extents]) -> list[int]:
    """Returns the axes in the memory order of the largest array, outermost first."""

    def footprint(own: Extents) -> int:
        return math.prod(code.typical(n) for n, stride in zip(shape, own, strict=True) if stride)

    largest = max(strides, key=footprint)
    return sorted(
        range(len(shape)), key=lambda axis: -abs(code.typical(largest[axis])) or -math.inf
    )


def _merged(arrays: Sequence[Any], strides: Sequence[Extents], order: Sequence[int]) -> list[Any]:
    """Collapses each two adjacent axes of `order` that every access walks as a single axis."""
    shape = arrays[0].shape
    sizes: dict[int, Extent] = {}
    for axis in order:
        if shape[axis] == 1:
            continue
        size, outer = shape[axis], next(reversed(sizes), None)
        if outer is not None and all(x[outer] == simplest(x[axis] * size) for x in strides):
            size = product([size, sizes.pop(outer)])
        sizes[axis] = size

    def source(place: Place) -> Place:
        indices = dict(zip(sizes, place, strict=True))
        return tuple(indices.get(axis, Index()) for axis in range(len(shape)))

    return [x.remap(tuple(sizes.values()), source) for x in arrays]


def _tile(
    code: Code, shape: Extents, strides: Sequence[Extents], fixed: Mapping[int, Extent]
) -> list[int]:
    """Returns the tile's size along each axis, grown from the innermost axis outward."""
    sizes = [max(code.typical(fixed.get(axis, size)), 1) for axis, size in enumerate(shape)]
    tile = [
        sizes[axis] if axis in fixed else _SHORTEST_SIDE ** any(x[axis] in (1, -1) for x in strides)
        for axis in range(len(shape))
    ]
    for axis in reversed(range(len(shape))):
        others = math.prod(map(min, tile, sizes)) // min(tile[axis], sizes[axis])
        if axis not in fixed:
            tile[axis] = max(tile[axis], 1 << max(_TILE // others, 1).bit_length() - 1)
    return tile


def _share_out(
    frame: Frame,
    shape: Extents,
    tile: Sequence[int | None],
    visit: Callable[[Sequence[Extent], Extents], None],
) -> None:
    """Calls `visit(starts, sizes)` for this workgroup's tiles. A side of None is a whole axis."""
    code = frame.code
    counts = {
        axis: size if side == 1 else code.blocks(size, side)
        for axis, (size, side) in enumerate(zip(shape, tile, strict=True))
        if side and not (isinstance(size, int) and size <= side)
    }

    def one(number: Index, _: ir.Registers) -> None:
        starts, sizes = list[Extent]([0] * len(shape)), list(shape)
        digits = code.digits(number, *list(counts.values())[:0:-1])[::-1]
        for axis, digit in zip(counts, digits, strict=False):
            size, side = shape[axis], tile[axis] or 1
            is_whole = side == 1 or (isinstance(size, int) and size % side == 0)
            starts[axis] = digit * side
            sizes[axis] = (
                side if is_whole else code.on_indices("minimum", size - digit * side, side)
            )
        visit(starts, tuple(sizes))

    total = product(counts.values())
    limits = (code.on_indices("divide", (code.group + n) * total, frame.groups) for n in (0, 1))
    code.loop(next(limits), next(limits), 1, one)
