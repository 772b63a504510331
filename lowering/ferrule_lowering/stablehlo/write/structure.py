"""Operations that move elements. Most have a second form, for symbolic sizes."""

from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import COMBINERS, Gather, Scatter
from ferrule.ops.pointwise import add
from ferrule.ops.shape import Broadcast, Iota, Reshape, Reverse, Transpose, broadcast, reshape
from ferrule.ops.slicing import Concatenate, Pad, Slice, UpdateSlice, concatenate, span
from ferrule.spec import Spec, is_static
from ferrule_lowering.stablehlo.write.sizes import shape_operand, size_operand
from ferrule_lowering.stablehlo.write.syntax import array, joined, tensor_type
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit, literal, scalar


@emit.register
def _iota(primitive: Iota, writer: Writer) -> Value:
    spec = primitive.infer()
    if is_static(spec.shape):
        return writer.assign(f"stablehlo.iota dim = 0 : {tensor_type(spec)}", spec)
    return writer.call("dynamic_iota", [shape_operand(writer, spec.shape)], spec, ", dim = 0")


@emit.register
def _broadcast(primitive: Broadcast, writer: Writer, x: Value) -> Value:
    spec, axes = primitive.infer(x.spec), f", dims = {array(primitive.axes)}"
    if not is_static(spec.shape):
        kept = f": {joined(range(x.spec.ndim))}" if x.spec.ndim else ""
        axes += f" {{known_nonexpanding_dimensions = array<i64{kept}>}}"
        return writer.call(
            "dynamic_broadcast_in_dim", [x, shape_operand(writer, spec.shape)], spec, axes
        )
    if x.literal is not None and not x.literal.ndim:
        return literal(x.literal, spec)
    return writer.call("broadcast_in_dim", [x], spec, axes)


@emit.register
def _reshape(primitive: Reshape, writer: Writer, x: Value) -> Value:
    spec = primitive.infer(x.spec)
    if is_static(spec.shape):
        return writer.call("reshape", [x], spec)
    return writer.call("dynamic_reshape", [x, shape_operand(writer, spec.shape)], spec)


@emit.register
def _transpose(primitive: Transpose, writer: Writer, x: Value) -> Value:
    order = f", dims = {array(primitive.permutation)}"
    return writer.call("transpose", [x], primitive.infer(x.spec), order)


@emit.register
def _reverse(primitive: Reverse, writer: Writer, x: Value) -> Value:
    text = f"stablehlo.reverse {writer.use(x)}, dims = {array(primitive.axes)} : {x.type}"
    return writer.assign(text, x.spec)


@emit.register
def _slice(primitive: Slice, writer: Writer, x: Value) -> Value:
    spec, starts, steps = primitive.infer(x.spec), primitive.starts, primitive.steps
    limits = [a + span(n, step) for a, n, step in zip(starts, spec.shape, steps, strict=True)]
    if not is_static((*starts, *limits)):
        bounds = [shape_operand(writer, each) for each in (starts, limits, steps)]
        return writer.call("real_dynamic_slice", [x, *bounds], spec)
    ranges = (
        f"{start}:{limit}" if step == 1 else f"{start}:{limit}:{step}"
        for start, limit, step in zip(starts, limits, steps, strict=True)
    )
    return writer.call("slice", [x], spec, f" {array(ranges)}")


@emit.register
def _pad(primitive: Pad, writer: Writer, x: Value) -> Value:
    spec, low, steps = primitive.infer(x.spec), primitive.starts, primitive.steps
    ends = zip(spec.shape, low, map(span, x.spec.shape, steps), strict=True)
    high, interior = [size - start - used for size, start, used in ends], [n - 1 for n in steps]
    operands = [x, scalar(0, spec.dtype)]
    if not is_static((*low, *high)):
        amounts = [shape_operand(writer, each) for each in (low, high, interior)]
        return writer.call("dynamic_pad", operands + amounts, spec)
    attributes = f", low = {array(low)}, high = {array(high)}, interior = {array(interior)}"
    return writer.call("pad", operands, spec, attributes)


@emit.register
def _update_slice(primitive: UpdateSlice, writer: Writer, x: Value, update: Value) -> Value:
    starts = [size_operand(writer, start) for start in primitive.starts]
    return writer.call("dynamic_update_slice", [x, update, *starts], x.spec)


@emit.register
def _dynamic_slice(primitive: DynamicSlice, writer: Writer, x: Value, *starts: Value) -> Value:
    spec = Spec(primitive.sizes, x.spec.dtype)
    if is_static(spec.shape):
        return writer.call("dynamic_slice", [x, *starts], spec, f", sizes = {array(spec.shape)}")
    corner = writer.compose(lambda *each: concatenate([reshape(n, [1]) for n in each], 0), *starts)
    limits = writer.compose(add, corner, shape_operand(writer, spec.shape))
    steps = shape_operand(writer, (1,) * spec.ndim)
    return writer.call("real_dynamic_slice", [x, corner, limits, steps], spec)


@emit.register
def _dynamic_update(primitive: DynamicUpdateSlice, writer: Writer, *operands: Value) -> Value:
    return writer.call("dynamic_update_slice", operands, operands[0].spec)


@emit.register
def _concatenate(primitive: Concatenate, writer: Writer, *parts: Value) -> Value:
    spec = primitive.infer(*(part.spec for part in parts))
    return writer.call("concatenate", parts, spec, f", dim = {primitive.axis}")


def _index_vectors(writer: Writer, indices: tuple[Value, ...]) -> Value:
    """Stacks the indices along a new last axis. A single index array is returned as it is."""
    if len(indices) == 1:
        return indices[0]
    shape = indices[0].spec.shape
    return writer.compose(
        lambda *each: concatenate(
            [broadcast(i, (*shape, 1), range(i.ndim)) for i in each], len(shape)
        ),
        *indices,
    )


def _dimension_numbers(names: tuple[str, str, str], x: Value, indices: tuple[Value, ...]) -> str:
    rank, indexed = indices[0].spec.ndim, range(len(indices))
    lists = zip(
        names, (range(rank, rank + x.spec.ndim - len(indices)), indexed, indexed), strict=True
    )
    return joined(
        [*(f"{name} = {array(axes)}" for name, axes in lists if axes), f"index_vector_dim = {rank}"]
    )


@emit.register
def _gather(primitive: Gather, writer: Writer, x: Value, *indices: Value) -> Value:
    spec = primitive.infer(x.spec, *(index.spec for index in indices))
    numbers = _dimension_numbers(
        ("offset_dims", "collapsed_slice_dims", "start_index_map"), x, indices
    )
    name, operands = "gather", [x, _index_vectors(writer, indices)]
    attributes = f"dimension_numbers = #stablehlo.gather<{numbers}>"
    if is_static(window := (1,) * len(indices) + x.spec.shape[len(indices) :]):
        attributes += f", slice_sizes = array<i64: {joined(window)}>"
    else:
        name, operands = "dynamic_gather", [*operands, shape_operand(writer, window)]
    types = f"({joined(operand.type for operand in operands)}) -> {tensor_type(spec)}"
    return writer.assign(
        f'"stablehlo.{name}"({writer.use(*operands)}) <{{{attributes}}}> : {types}', spec
    )


@emit.register
def _scatter(
    primitive: Scatter, writer: Writer, x: Value, updates: Value, *indices: Value
) -> Value:
    names = "update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims"
    numbers = (
        f"scatter_dimension_numbers = #stablehlo.scatter<{_dimension_numbers(names, x, indices)}>"
    )
    operands = [x, _index_vectors(writer, indices), updates]
    used, result = writer.use(*operands), writer.value("scatter", x.spec)
    writer.line(f'{result.name} = "stablehlo.scatter"({used}) <{{{numbers}}}> ({{')
    old, new = (writer.value(role, Spec((), x.spec.dtype)) for role in ("old", "new"))
    writer.line(f"^bb0({old.name}: {old.type}, {new.name}: {new.type}):")
    with writer.region():
        combined = (
            new if primitive.kind == "set" else writer.compose(COMBINERS[primitive.kind], old, new)
        )
        writer.finish("stablehlo.return", [combined])
    writer.statement(f"}}) : ({joined(operand.type for operand in operands)}) -> {x.type}")
    return result
