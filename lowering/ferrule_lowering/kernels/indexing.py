"""The kernel code of dynamic slices, updates, gathers and scatters."""

import functools
from collections.abc import Callable, Sequence

from ferrule.dtypes import BOOL, UINT64
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.elementwise import bitwise_and, bitwise_xor, equal, greater_equal, less
from ferrule.ops.indexing import COMBINERS, Gather, Scatter
from ferrule.ops.pointwise import Bitcast, add
from ferrule.ops.slicing import UpdateSlice
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import LANE, Extent, Extents, Index
from ferrule_lowering.codegen.ir import Register, Registers
from ferrule_lowering.kernels import nests
from ferrule_lowering.kernels.arrays import (
    Array,
    Place,
    Reader,
    Recipe,
    below,
    strided,
)
from ferrule_lowering.kernels.cooperation import Cooperative
from ferrule_lowering.kernels.elements import across_lanes
from ferrule_lowering.kernels.generator import Generator, Site, generate
from ferrule_lowering.kernels.operations import combined, number
from ferrule_lowering.optimize.whole_arrays import MostlyDenseGather


def detached(site: Site, x: Array, *others: Array) -> list[Array]:
    """Returns `others`, with a copy of each array that aliases `x`, which is about to change."""
    return [site.generator.copied(each) if each.regions & x.regions else each for each in others]


@generate.register
def _update_slice(primitive: UpdateSlice, site: Site, x: Array, update: Array) -> Array:
    result = site.updatable(x)
    site.generator.assign([result.window(site.extents(primitive.starts), update.shape)], [update])
    return result


def corner(
    generator: Generator, whole: Array, shape: Extents, starts: Sequence[Array]
) -> list[Extent]:
    """Returns the `starts` of a slice of `shape`, clamped so that the slice is inside `whole`."""
    code, found = generator.code, list[Extent]()
    for start, size, room in zip(starts, shape, whole.shape, strict=False):
        block, index = generator.corners.get(key := (start, size, room), (None, 0))
        if size != room and block is not code.block:
            above_zero = code.on_indices(
                "maximum", code.to_index(Reader(code).read(start, (), 1)), 0
            )
            index = code.on_indices("minimum", above_zero, room - size)
            generator.corners[key] = code.block, index
        found.append(index)
    return found


@generate.register
def _dynamic_slice(primitive: DynamicSlice, site: Site, x: Array, *starts: Array) -> Array:
    return x.remap(
        site.shape, strided(corner(site.generator, x, site.shape, starts), [1] * len(starts))
    )


@generate.register
def _dynamic_update(
    primitive: DynamicUpdateSlice, site: Site, x: Array, update: Array, *starts: Array
) -> Array:
    first, result = corner(site.generator, x, update.shape, starts), site.updatable(x)
    site.generator.assign([result.window(first, update.shape)], [update])
    return result


def _for_each_index(
    site: Site, indices: Sequence[Array], visit: Callable[[Place, list[Register]], None]
) -> None:
    def at(place: dict[int, Index], _: int, __: Registers) -> None:
        where, reader = tuple(place[axis] for axis in sorted(place)), Reader(site.code)
        visit(where, [reader.read(index, where, 1) for index in indices])

    nests.nest(site.code, dict(enumerate(indices[0].shape)), None, 1, at)


def _are_dense(code: Code, vectors: Registers, firsts: Registers, size: Extent) -> Register:
    """Tests whether the lanes' last indices are consecutive and in bounds, and the rest equal."""
    width = vectors[0].width
    expected = [code.splat(each, width) for each in firsts]
    expected[-1] = code.apply(
        add, expected[-1], code.gathered([number(code, n) for n in range(width)])
    )
    same = (code.apply(equal, *pair) for pair in zip(vectors, expected, strict=True))
    tests = (
        across_lanes(
            code, "min", functools.reduce(functools.partial(code.apply, bitwise_and), same)
        ),
        code.apply(greater_equal, firsts[-1], number(code, 0)),
        code.apply(less, firsts[-1], number(code, size - width + 1)),
    )
    return functools.reduce(functools.partial(code.apply, bitwise_and), tests)


@generate.register
def _gather(primitive: Gather, site: Site, x: Array, *indices: Array) -> Array:
    code = site.code

    def chosen(values: Sequence[Register]) -> Array:
        above_zero = (code.on_indices("maximum", code.to_index(value), 0) for value in values)
        pairs = zip(above_zero, x.shape, strict=False)
        return below(x, [code.on_indices("minimum", i, size - 1) for i, size in pairs])

    def element(reader: Reader, place: Place, width: int) -> Register:
        where, rest = place[: len(indices[0].shape)], place[len(indices[0].shape) :]
        if not any(index.has_lanes for index in where):
            return reader.read(chosen([reader.read(i, where, 1) for i in indices]), rest, width)
        vectors = [reader.read(index, where, width) for index in indices]
        rows = (
            chosen([code.shuffled([each], [lane]) for each in vectors]) for lane in range(width)
        )
        if not is_mostly_dense or code.active_lanes or rest:
            return code.gathered([reader.read(row, rest, 1) for row in rows])
        lanes, found = (LANE,), site.frame.allocate((width,), site.dtype, on_stack=True)
        firsts = [code.shuffled([each], [0]) for each in vectors]
        is_dense = _are_dense(code, vectors, firsts, x.shape[-1])
        with code.when(is_dense):
            line = chosen(firsts[:-1])
            found.store(
                code, lanes, Reader(code).read(line, (code.to_index(firsts[-1]) + LANE,), width)
            )
        with code.when(code.apply(bitwise_xor, is_dense, code.constant(True, BOOL))):
            found.store(code, lanes, code.gathered([Reader(code).read(row, (), 1) for row in rows]))
        return found.load(code, lanes, width)

    is_mostly_dense = isinstance(primitive, MostlyDenseGather)
    if not site.generator.stores_values:
        return Recipe(site.shape, site.dtype, element, depth=1)
    if is_mostly_dense or (isinstance(code, Cooperative) and indices[0].shape):
        nests.copy(
            code, Recipe(site.shape, site.dtype, element, x.regions, 1), result := site.allocate()
        )
        return result
    # A scalar of writable memory is copied below instead.
    if not indices[0].shape and (site.shape or not x.regions):
        return below(
            x, list(map(Index.of, corner(site.generator, x, (1,) * len(indices), indices)))
        )
    result = site.allocate()
    _for_each_index(
        site, indices, lambda place, values: nests.copy(code, chosen(values), below(result, place))
    )
    return result


def are_inside(code: Code, indices: Registers, shape: Extents) -> Register:
    tests = []
    for index, size in zip(indices, shape, strict=False):
        if code.machine.is_spirv:  # Mesa 22 miscompares a constant with an int64 widened from int32
            unsigned = (code.apply(Bitcast(UINT64), x) for x in (index, number(code, size)))
            tests.append(code.apply(less, *unsigned))
        else:
            tests.append(code.apply(greater_equal, index, number(code, 0)))
            tests.append(code.apply(less, index, number(code, size)))
    return functools.reduce(functools.partial(code.apply, bitwise_and), tests)


@generate.register
def _scatter(primitive: Scatter, site: Site, x: Array, *others: Array) -> Array:
    is_single = not others[1].shape
    updates, *indices = others if is_single else detached(site, x, *others)
    values = [Reader(site.code).read(index, (), 1) for index in indices] if is_single else []
    # The clamped indices equal the given ones whenever the write is not dropped.
    moved = (
        corner(site.generator, x, (1,) * len(indices), indices)
        if is_single and updates.shape
        else []
    )
    code, result = site.code, site.updatable(x)

    def visit(place: Place, values: list[Register]) -> None:
        with code.when(are_inside(code, values, x.shape)):
            where = list(map(Index.of, moved)) or list(map(code.to_index, values))
            target, new = below(result, where), below(updates, place)
            if primitive.kind != "set":
                new = combined(COMBINERS[primitive.kind], target.dtype, target, new)
            site.generator.assign([target], [new])

    if is_single:
        visit((), values)
    else:
        _for_each_index(site, indices, visit)
    return result
