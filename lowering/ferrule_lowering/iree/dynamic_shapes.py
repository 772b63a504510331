"""Emits data movement and products for shapes that are known only at run time.

IREE lacks most of StableHLO's dynamic operations, and reads the shapes of the others back from the
device. The forms here take their sizes from the host, and work on signless values.
"""

from collections.abc import Callable, Sequence
from functools import singledispatch
from itertools import accumulate
from typing import Any

from ferrule import dims
from ferrule.dims import Shape, Size
from ferrule.ir import Primitive
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Gather
from ferrule.ops.shape import Broadcast, DimensionSize, Iota, Reshape, Reverse, zeros
from ferrule.ops.slicing import Concatenate, Pad, Slice, UpdateSlice
from ferrule.spec import Spec, is_static
from ferrule_lowering.iree.host_values import index, shaped
from ferrule_lowering.iree.signless import as_signless, restored
from ferrule_lowering.stablehlo.write.syntax import (
    array,
    element_type,
    in_tensor,
    joined,
    tensor_type,
)
from ferrule_lowering.stablehlo.write.writer import Value, Writer


def emit_if_dynamic(primitive: Primitive, writer: Writer, operands: Sequence[Value]) -> Any:
    """Emits an operation that has run-time sizes. Returns None if StableHLO's own form will do."""
    if type(primitive) not in _emit.registry:
        return None
    spec = primitive.infer(*(x.spec for x in operands))
    places = getattr(primitive, "starts", ())
    shapes = [places, spec.shape, *(x.spec.shape for x in operands)]
    if all(map(is_static, shapes)) and not isinstance(primitive, DimensionSize):
        return None
    inputs = [as_signless(writer, x) for x in operands]
    result = _emit(primitive, writer, primitive.infer(*(x.spec for x in inputs)), *inputs)
    return restored(writer, result, spec.dtype)


@singledispatch
def _emit(primitive: Primitive, writer: Writer, spec: Spec, /, *operands: Any) -> Value:
    raise NotImplementedError


def _empty(writer: Writer, spec: Spec) -> Value:
    sizes = joined(index(writer, size) for size in spec.shape if not isinstance(size, int))
    return writer.assign(f"tensor.empty({sizes}) : {tensor_type(spec)}", spec)


def _maps(count: int, axes: Sequence[Sequence[int]]) -> str:
    """Returns affine maps over `count` loops. `axes` gives the loop of each axis of each array."""
    loops = joined(f"d{n}" for n in range(count))
    return array(f"affine_map<({loops}) -> ({joined(f'd{n}' for n in own)})>" for own in axes)


def _generic(
    writer: Writer,
    spec: Spec,
    element: Callable[..., str],
    inputs: Sequence[tuple[Value, Sequence[int]]] = (),
) -> Value:
    """Emits a `linalg.generic` of `element(*elements)`. Each input comes with its result axes."""
    axes, operands = range(spec.ndim), [x for x, _ in inputs]
    maps = _maps(spec.ndim, [*(own for _, own in inputs), axes])
    kinds = array(['"parallel"'] * spec.ndim)
    read = f"ins({writer.use(*operands)} : {joined(x.type for x in operands)}) " * bool(inputs)
    empty, result = _empty(writer, spec), writer.value("generic", spec)
    writer.line(
        f"{result.name} = linalg.generic {{indexing_maps = {maps}, "
        f"iterator_types = {kinds}}} {read}outs({empty.name} : {empty.type}) {{"
    )
    names = {
        writer.fresh("element"): element_type(in_tensor(x.spec.dtype)) for x in (*operands, empty)
    }
    writer.line(f"^bb0({joined(f'{name}: {kind}' for name, kind in names.items())}):")
    with writer.region():
        writer.line(
            f"linalg.yield {element(*list(names)[:-1])} : {element_type(in_tensor(spec.dtype))}"
        )
    writer.statement(f"}} -> {result.type}")
    return result


def _place(writer: Writer, axis: int) -> str:
    return writer.host(f"linalg.index {axis} : index")


def _extract(writer: Writer, x: Value, places: Sequence[str]) -> str:
    return writer.host(f"tensor.extract {x.name}[{joined(places)}] : {x.type}")


@_emit.register
def _dimension_size(primitive: DimensionSize, writer: Writer, spec: Spec) -> Value:
    size = index(writer, primitive.size)
    return _generic(writer, spec, lambda: writer.host(f"arith.index_cast {size} : index to i64"))


@_emit.register
def _iota(primitive: Iota, writer: Writer, spec: Spec) -> Value:
    return _generic(
        writer, spec, lambda: writer.host(f"arith.index_cast {_place(writer, 0)} : index to i64")
    )


@_emit.register
def _broadcast(primitive: Broadcast, writer: Writer, spec: Spec, x: Value) -> Value:
    if x.literal is None or x.spec.ndim:
        return _generic(writer, spec, lambda element: element, [(x, primitive.axes)])
    kind, empty = element_type(in_tensor(spec.dtype)), _empty(writer, spec)
    value = writer.host(f"tensor.extract {writer.use(x)}[] : {x.type}")
    operands = f"ins({value} : {kind}) outs({empty.name} : {empty.type})"
    return writer.assign(f"linalg.fill {operands} -> {empty.type}", spec)


@_emit.register
def _reverse(primitive: Reverse, writer: Writer, spec: Spec, x: Value) -> Value:
    writer.use(x)
    last = {axis: index(writer, spec.shape[axis] - 1) for axis in primitive.axes}

    def element() -> str:
        places = [_place(writer, axis) for axis in range(spec.ndim)]
        for axis, end in last.items():
            places[axis] = writer.host(f"arith.subi {end}, {places[axis]} : index")
        return _extract(writer, x, places)

    return _generic(writer, spec, element)


@_emit.register
def _gather(primitive: Gather, writer: Writer, spec: Spec, x: Value, rows: Value) -> Value:
    """Emits a gather. Legalization has reduced its indices to one vector of in-range rows."""
    writer.use(x)

    def element(row: str) -> str:
        first = writer.host(f"arith.index_cast {row} : i64 to index")
        return _extract(writer, x, [first, *(_place(writer, a) for a in range(1, spec.ndim))])

    return _generic(writer, spec, element, [(rows, [0])])


@_emit.register
def _product(product: DotGeneral, writer: Writer, spec: Spec, *operands: Value) -> Value:
    """Emits `linalg.contract`. IREE lowers `dot_general` to reshapes that it cannot compile."""
    free, count = len(product.batching[0]), spec.ndim + len(product.contracting[0])
    loops = []
    for side, x in enumerate(operands):
        own = dict(zip(product.batching[side], range(count), strict=False))
        own |= zip(product.contracting[side], range(spec.ndim, count), strict=True)
        for axis in product.free_axes(side, x.spec.ndim):
            own[axis], free = free, free + 1
        loops.append([own[axis] for axis in range(x.spec.ndim)])
    start = writer.compose(lambda: zeros(spec))
    return writer.assign(
        f"linalg.contract indexing_maps = {_maps(count, [*loops, range(spec.ndim)])} "
        f"ins({writer.use(*operands)} : {joined(x.type for x in operands)}) "
        f"outs({writer.use(start)} : {start.type}) -> {start.type}",
        spec,
    )


def _sizes(writer: Writer, sizes: Sequence[Size]) -> str:
    return array(size if isinstance(size, int) else index(writer, size) for size in sizes)


def _region(writer: Writer, starts: Shape, sizes: Shape, steps: Sequence[int] = ()) -> str:
    return " ".join(_sizes(writer, each) for each in (starts, sizes, steps or [1] * len(sizes)))


def _insert(
    writer: Writer, x: Value, part: Value, starts: Shape, steps: Sequence[int] = ()
) -> Value:
    writer.use(part, x)
    region = _region(writer, starts, part.spec.shape, steps)
    return writer.assign(
        f"tensor.insert_slice {part.name} into {x.name}{region} : {part.type} into {x.type}", x.spec
    )


@_emit.register
def _slice(primitive: Slice, writer: Writer, spec: Spec, x: Value) -> Value:
    region = _region(writer, primitive.starts, spec.shape, primitive.steps)
    types = f"{x.type} to {tensor_type(spec)}"
    return writer.assign(f"tensor.extract_slice {writer.use(x)}{region} : {types}", spec)


@_emit.register
def _pad(primitive: Pad, writer: Writer, spec: Spec, x: Value) -> Value:
    around = writer.compose(lambda: zeros(spec))
    return _insert(writer, around, x, primitive.starts, primitive.steps)


@_emit.register
def _update(primitive: UpdateSlice, writer: Writer, spec: Spec, x: Value, update: Value) -> Value:
    return _insert(writer, x, update, primitive.starts)


@_emit.register
def _concatenate(primitive: Concatenate, writer: Writer, spec: Spec, *parts: Value) -> Value:
    result, axis = _empty(writer, spec), primitive.axis
    starts = accumulate((part.spec.shape[axis] for part in parts), initial=0)
    for part, start in zip(parts, starts, strict=False):
        corner = tuple(start if each == axis else 0 for each in range(spec.ndim))
        result = _insert(writer, result, part, corner)
    return result


def _matching_groups(old: Shape, new: Shape) -> list[tuple[range, range]]:
    """Returns the finest pairs of axis ranges, old and new, that hold the same elements."""
    cuts = [(0, 0)]
    for i in range(1, len(old)):
        later = range(cuts[-1][1] + 1, len(new))
        fitting = (j for j in later if dims.same(dims.product(new[:j]), dims.product(old[:i])))
        if j := next(fitting, 0):
            cuts.append((i, j))
    ends = [*cuts[1:], (len(old), len(new))]
    return [(range(a[0], b[0]), range(a[1], b[1])) for a, b in zip(cuts, ends, strict=True)]


@_emit.register
def _reshape(primitive: Reshape, writer: Writer, spec: Spec, x: Value) -> Value:
    """Prefers `collapse_shape` and `expand_shape`, which IREE fuses through, to its reshape."""
    groups = _matching_groups(x.spec.shape, spec.shape)
    if any(sum(not isinstance(spec.shape[a], int) for a in new) > 1 for _, new in groups):
        types = f"{shaped(writer, x.spec)} -> {shaped(writer, spec)}"
        return writer.assign(f"flow.tensor.reshape {writer.use(x)} : {types}", spec)
    if len(groups) < x.spec.ndim:
        flat = Spec([dims.product(spec.shape[a] for a in new) for _, new in groups], spec.dtype)
        runs, types = array(array(old) for old, _ in groups), f"{x.type} into {tensor_type(flat)}"
        x = writer.assign(f"tensor.collapse_shape {writer.use(x)} {runs} : {types}", flat)
    if len(groups) < spec.ndim:
        runs, types = array(array(new) for _, new in groups), f"{x.type} into {tensor_type(spec)}"
        shape = f"output_shape {_sizes(writer, spec.shape)}"
        x = writer.assign(f"tensor.expand_shape {writer.use(x)} {runs} {shape} : {types}", spec)
    return x
