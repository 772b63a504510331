"""The kernel code of elementwise work, views, reductions and products."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ferrule import dtypes
from ferrule.composites.windows import Fold, Windows
from ferrule.dtypes import DType, NumPyArray
from ferrule.ir import Constant
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import Pointwise, add
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, DimensionSize, Iota, Reshape
from ferrule.ops.slicing import Concatenate, Pad
from ferrule_lowering import cost
from ferrule_lowering.barriers import Barrier, JointBarrier
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Index, simplest
from ferrule_lowering.codegen.ir import Register, Registers
from ferrule_lowering.index_maps import Affine, AffineView, view_map
from ferrule_lowering.kernels import folds, nests
from ferrule_lowering.kernels.arrays import (
    Array,
    Memory,
    Place,
    Reader,
    Recipe,
    access_strides,
    below,
    filled,
    row_major,
)
from ferrule_lowering.kernels.computed_views import padded, reshaped
from ferrule_lowering.kernels.cooperation import Cooperative
from ferrule_lowering.kernels.dots import multiply_by_dots
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.functions import applied
from ferrule_lowering.kernels.generator import Site, generate
from ferrule_lowering.kernels.products import MatrixProduct, multiply_matrices

_MOST_THIN_ROWS = 3


@generate.register
def _constant(primitive: Constant, site: Site) -> Array:
    if not site.shape:
        return filled((), primitive.value, site.dtype)
    return written_out(site.frame, primitive.value, site.allocate())  # large constants are operands


def written_out(frame: Frame, value: NumPyArray, target: Memory | None = None) -> Memory:
    target = target or frame.allocate(value.shape, value.dtype, on_stack=True)
    with frame.code.in_parallel():
        for place, element in np.ndenumerate(value):
            constant = frame.code.constant(element, value.dtype)
            target.store(frame.code, tuple(map(Index, place)), constant)
    return target


def number(code: Code, extent: Extent) -> Register:
    if isinstance(extent := simplest(extent), int):
        return code.constant(extent, dtypes.INT64)
    return code.from_index(extent)


@generate.register
def _dimension_size(primitive: DimensionSize, site: Site) -> Array:
    (size,) = site.extents([primitive.size])
    return Recipe((), site.dtype, lambda reader, *_: number(reader.code, size))


@generate.register
def _iota(primitive: Iota, site: Site) -> Array:
    def compute(reader: Reader, place: Place, width: int) -> Register:
        code, (index,) = reader.code, place
        first = code.from_index(index)
        if width == 1:
            return first
        steps = code.gathered([number(code, index.per_lane * n) for n in range(width)])
        return code.apply(add, code.splat(first, width), steps)

    return Recipe(site.shape, site.dtype, compute)


@generate.register
def _pointwise(primitive: Pointwise, site: Site, *operands: Array) -> Array:
    return combined(primitive, site.dtype, *operands)


def combined(primitive: Pointwise, dtype: DType, *operands: Array) -> Recipe:
    def compute(reader: Reader, place: Place, width: int) -> Register:
        return applied(reader.code, primitive, [reader.read(x, place, width) for x in operands])

    regions = frozenset().union(*(x.regions for x in operands))
    depth = min(cost.operations(primitive), nests.LONG_CHAIN)
    depth += max(x.depth if isinstance(x, Recipe) else 0 for x in operands)
    return Recipe(operands[0].shape, dtype, compute, regions, depth, operands)


@generate.register
def _barrier(primitive: Barrier, site: Site, x: Array) -> Array:
    return site.generator.stored(x)


@generate.register
def _joint_barrier(primitive: JointBarrier, site: Site, *operands: Array) -> Sequence[Array]:
    return operands


@generate.register
def _view(primitive: AffineView, site: Site, x: Array) -> Array:
    is_computed = isinstance(x, Recipe) and x.depth
    if isinstance(primitive, Windows) or (isinstance(primitive, Broadcast) and is_computed):
        x = site.generator.stored(x)  # each element is read many times
    elif isinstance(primitive, Broadcast) and x.regions & site.generator.updated:
        # Copy a small source, or its reader could not update in place, as in `a -= np.outer(a[:,
        # 0], a[0])`.
        x = site.apart(x, [replace(x, shape=site.shape)])
    return x.remap(site.shape, _places(site, view_map(primitive, site.results[0].shape)))


def _places(site: Site, indices: Sequence[Affine]) -> Callable[[Place], Place]:
    starts = site.extents([index.start for index in indices])

    def source(place: Place) -> Place:
        return tuple(
            sum((place[axis] * step for axis, step in index.steps.items()), Index.of(start))
            for index, start in zip(indices, starts, strict=True)
        )

    return source


@generate.register
def _reshape(primitive: Reshape, site: Site, x: Array) -> Array:
    shape = site.shape
    if [size for size in x.shape if size != 1] == [size for size in shape if size != 1]:

        def source(place: Place) -> Place:
            real = (index for index, size in zip(place, shape, strict=True) if size != 1)
            return tuple(Index() if size == 1 else next(real) for size in x.shape)

        return x.remap(shape, source)
    if not (isinstance(x, Memory) and x.is_dense):
        if isinstance(site.code, Cooperative):
            return reshaped(x, shape)
        x = site.generator.copied(x, dense=True)
    return replace(x, shape=shape, strides=row_major(shape))


def _as_one_view(axis: int, parts: Sequence[Array]) -> Memory | None:
    """Returns two slices of one array, such as real and imaginary parts, as one view, or None."""
    match parts:
        case Memory() as a, Memory() as b if a.shape[axis] == 1:
            gap = b.offset.constant - a.offset.constant
            if replace(a, offset=a.offset + gap).layout == b.layout and a.regions == b.regions:
                shape, strides = list(a.shape), list(a.strides)
                shape[axis], strides[axis] = 2, gap
                return replace(a, shape=tuple(shape), strides=tuple(strides))
    return None


@generate.register
def _concatenate(primitive: Concatenate, site: Site, *parts: Array) -> Array:
    if view := _as_one_view(primitive.axis, parts):
        return view
    result = site.allocate()
    starts: list[Extent] = [0] * len(site.shape)
    for part in parts:
        nests.copy(site.code, part, result.window(starts, part.shape))
        starts[primitive.axis] += part.shape[primitive.axis]
    return result


@generate.register
def _pad(primitive: Pad, site: Site, x: Array) -> Array:
    if isinstance(site.code, Cooperative):
        may_be_empty = not all(site.frame.sizes.least(size) for size in x.shape)
        return padded(x, site.shape, site.extents(primitive.starts), primitive.steps, may_be_empty)
    result = site.allocate()
    nests.copy(site.code, filled(site.shape, 0, site.dtype), result)
    nests.copy(
        site.code, x, result.window(site.extents(primitive.starts), x.shape, primitive.steps)
    )
    return result


@generate.register
def _fold(primitive: Fold, site: Site, x: Array) -> Array:
    """Adds the windows a line at a time, at one window offset, so that no two writes overlap."""
    code, result, trailing = site.code, site.allocate(), primitive.trailing
    within = len(x.shape) - trailing - len(primitive.lengths)
    first = within - len(primitive.lengths)
    looped = [*range(first, within - 1), *range(within, len(x.shape) - trailing)]
    layout = Windows((0,) * (within - first), primitive.steps, primitive.dilations, trailing)
    windows = result.remap(x.shape, _places(site, view_map(layout, (0,) * len(x.shape))))

    def one_line(indices: dict[int, Index], _: int, __: Registers) -> None:
        def source(place: Place) -> Place:
            others = iter(place)
            return tuple(indices[a] if a in indices else next(others) for a in range(len(x.shape)))

        shape = [size for axis, size in enumerate(x.shape) if axis not in indices]
        target, terms = windows.remap(shape, source), x.remap(shape, source)
        nests.copy(code, combined(add, site.dtype, target, terms), target)

    nests.copy(code, filled(site.shape, 0, site.dtype), result)
    nests.nest(code, {axis: x.shape[axis] for axis in looped}, None, 1, one_line)
    return result


@generate.register
def _reduce(primitive: Reduce, site: Site, x: Array) -> Array:
    code, result = site.code, site.allocate()
    if isinstance(code, Cooperative):
        code.reduce(primitive, x, result)
    else:
        folds.reduce(code, primitive, x, result)
    return result


@generate.register
def _dot_general(primitive: DotGeneral, site: Site, x: Array, y: Array) -> Array:
    if isinstance(site.code, Cooperative):
        x, y = (
            site.generator.stored(v) if isinstance(v, Recipe) and v.depth else v for v in (x, y)
        )
        site.code.multiply(primitive, x, y, result := site.allocate())
        return result
    assert isinstance(primitive, MatrixProduct)
    code, left, result = site.code, site.generator.stored(x), site.allocate(dense=True)
    rows, depth = left.shape[len(site.shape) - 2], left.shape[-1]
    along = _contiguous_axis(code, y)
    # With a single tile of rows, the right operand is read once, so it needs no packing.
    is_thin = isinstance(rows, int) and rows <= _MOST_THIN_ROWS
    by_dots = is_thin and along == len(y.shape) - 2 and left.strides[-1] == 1
    by_dots &= code.typical(depth) >= code.lanes(site.dtype) > 1
    if not (by_dots or (is_thin and along == len(y.shape) - 1)):
        y = as_right_operand(site.frame, y)

    def one_matrix(indices: dict[int, Index], _: int, __: Registers) -> None:
        place = tuple(indices.values())
        operands = below(left, place), below(y, place[:1]), below(result, place)
        (multiply_by_dots if by_dots else multiply_matrices)(code, *operands)

    nests.nest(site.code, dict(enumerate(site.shape[:-2])), None, 1, one_matrix)
    return result


def as_right_operand(frame: Frame, y: Array) -> Memory:
    if isinstance(y, Memory) and y.strides[-1] == 1:
        return y
    packed = frame.allocate_padded(y.shape, y.dtype)
    nests.copy(frame.code, y, packed, _contiguous_axis(frame.code, y))
    return packed


def _contiguous_axis(code: Code, x: Array) -> int | None:
    """Returns the last axis along which every read of `x` has stride 1 or 0, and some have 1."""
    strides = [x.strides] if isinstance(x, Memory) else access_strides(code, [x])
    steps = [{each[axis] for each in strides} - {0} for axis in range(len(x.shape))]
    return max((axis for axis, own in enumerate(steps) if own == {1}), default=None)
