"""Operations that a reviewer should see as one: sorts, convolutions and composites."""

from ferrule.composites.base import Composite
from ferrule.composites.matrices import MatrixOperation
from ferrule.composites.windows import Conv
from ferrule.ops.running import Recurrence, Running
from ferrule.ops.shape import iota
from ferrule.ops.sorting import Argsort, Ordering, sorts_before
from ferrule.spec import Spec
from ferrule_lowering.stablehlo.write.decompositions import decomposition
from ferrule_lowering.stablehlo.write.syntax import FULL_PRECISION, array, joined, tensor_type
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit


@emit.register
def _sort(primitive: Ordering, writer: Writer, x: Value) -> Value:
    operands = [x]
    if isinstance(primitive, Argsort):
        operands.append(writer.compose(lambda value: iota(value.shape, primitive.axis), x))
    used, results = writer.use(*operands), [writer.value("sort", each.spec) for each in operands]
    attributes = f"dimension = {primitive.axis} : i64, is_stable = true"
    writer.line(f'{writer.use(*results)} = "stablehlo.sort"({used}) <{{{attributes}}}> ({{')
    elements = [
        writer.value(side, Spec((), each.spec.dtype))
        for each in operands
        for side in ("left", "right")
    ]
    writer.line(f"^bb0({joined(f'{each.name}: {each.type}' for each in elements)}):")
    with writer.region():
        writer.finish("stablehlo.return", [writer.compose(sorts_before, *elements[:2])])
    types = joined(each.type for each in operands)
    writer.statement(f"}}) : ({types}) -> ({types})")
    return results[-1]


@emit.register
def _conv(primitive: Conv, writer: Writer, x: Value, kernel: Value) -> Value:
    axes, spec = joined(range(len(primitive.strides))), primitive.infer(x.spec, kernel.spec)
    attributes = f"batch_group_count = 1 : i64, feature_group_count = {primitive.groups} : i64"
    if writer.is_portable:
        attributes += f", precision_config = {FULL_PRECISION}"
    return writer.assign(
        f"stablehlo.convolution({writer.use(x, kernel)}) "
        f"dim_numbers = [b, {axes}, f]x[{axes}, i, o]->[b, {axes}, f], "
        f"window = {{stride = {array(primitive.strides)}, "
        f"rhs_dilate = {array(primitive.dilations)}}} "
        f"{{{attributes}}} : ({x.type}, {kernel.type}) -> {tensor_type(spec)}",
        spec,
    )


@emit.register
def _decomposed(
    primitive: Composite | MatrixOperation | Running | Recurrence, writer: Writer, *operands: Value
) -> Value | list[Value]:
    """Inlines a decomposition for a target. `PortableWriter` handles these before this rule."""
    decompose = decomposition(primitive, [operand.spec for operand in operands])
    assert decompose is not None
    results = writer.compose_many(decompose, *operands)
    return results if primitive.multiple_results else results[0]
