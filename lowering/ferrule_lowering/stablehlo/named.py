"""Operations that a reviewer should see as one: sorts, convolutions and composites."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Any

from ferrule.composites.base import Composite
from ferrule.composites.windows import Conv
from ferrule.ir import Primitive, Var
from ferrule.ops.running import Recurrence, Running
from ferrule.ops.shape import iota
from ferrule.ops.sorting import Argsort, Ordering, sorts_before
from ferrule.spec import Spec, is_static
from ferrule_lowering.running import in_order
from ferrule_lowering.stablehlo.syntax import array, joined, tensor_type
from ferrule_lowering.stablehlo.writer import Value, Writer, emit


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
    return writer.assign(
        f"stablehlo.convolution({writer.use(x, kernel)}) "
        f"dim_numbers = [b, {axes}, f]x[{axes}, i, o]->[b, {axes}, f], "
        f"window = {{stride = {array(primitive.strides)}, "
        f"rhs_dilate = {array(primitive.dilations)}}} "
        f"{{batch_group_count = 1 : i64, feature_group_count = {primitive.groups} : i64}} : "
        f"({x.type}, {kernel.type}) -> {tensor_type(spec)}",
        spec,
    )


def decomposition(primitive: Primitive) -> Callable[..., Var] | None:
    if isinstance(primitive, Running | Recurrence):
        return partial(in_order, primitive)
    return primitive.decompose if isinstance(primitive, Composite) else None


@emit.register
def _composite(
    primitive: Composite | Running | Recurrence, writer: Writer, *operands: Value
) -> Value:
    specs, decompose = [operand.spec for operand in operands], decomposition(primitive)
    result = primitive.infer(*specs)
    assert decompose is not None
    # A function could not see symbolic sizes.
    if not writer.is_portable or not all(is_static(spec.shape) for spec in (*specs, result)):
        return writer.compose(decompose, *operands)
    digest = hashlib.sha256(f"{primitive.params}{specs}".encode()).hexdigest()
    symbol = f"{primitive.name}_{digest[:8]}"
    if symbol not in writer.declarations:
        inner = Writer(writer.declarations, is_portable=True)
        inputs = [inner.parameter(f"arg{n}", spec) for n, spec in enumerate(specs)]
        inner.finish("return", [output := inner.compose(decompose, *inputs)])
        parameters = joined(f"{each.name}: {each.type}" for each in inputs)
        opening = f"  func.func private @{symbol}({parameters}) -> {output.type} {{"
        writer.declarations[symbol] = "\n".join([opening, *inner.lines, "  }"])
    params = joined(f"{key} = {_attribute(value)}" for key, value in primitive.params.items())
    attributes = [f"composite_attributes = {{{params}}}"] * bool(params)
    used, value = writer.use(*operands), writer.value(primitive.name, result)
    writer.statement(
        f'{value.name} = stablehlo.composite "ferrule.{primitive.name}" {used} '
        f"{{{joined([*attributes, f'decomposition = @{symbol}'])}}} : "
        f"({joined(each.type for each in operands)}) -> {value.type}"
    )
    return value


def _attribute(value: Any) -> str:
    return array(value) if isinstance(value, tuple) else str(value).lower()
