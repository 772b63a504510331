"""Operations that a reviewer should see as one: sorts, convolutions and composites."""

import hashlib
from functools import partial
from typing import Any

from ferrule.composites.base import Composite
from ferrule.composites.factorizations import Cholesky
from ferrule.composites.matrices import MatrixOperation, TriangularSolve
from ferrule.composites.windows import Conv
from ferrule.ir import Primitive
from ferrule.ops.running import Recurrence, Running
from ferrule.ops.shape import iota
from ferrule.ops.sorting import Argsort, Ordering, sorts_before
from ferrule.spec import Spec, is_static
from ferrule.trace.builder import Function
from ferrule_lowering.linear_algebra.batches import all_at_once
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


def decomposition(primitive: Primitive) -> Function | None:
    """That of an operation that StableHLO lacks."""
    match primitive:
        case Running() | Recurrence():
            return lambda *operands: [in_order(primitive, *operands)]
        case Composite():
            return lambda *operands: [primitive.decompose(*operands)]
        case MatrixOperation() if not isinstance(primitive, Cholesky | TriangularSolve):
            return partial(all_at_once, primitive)
    return None


@emit.register
def _composite(
    primitive: Composite | MatrixOperation | Running | Recurrence, writer: Writer, *operands: Value
) -> Value | list[Value]:
    specs, decompose = [operand.spec for operand in operands], decomposition(primitive)
    wanted = primitive.listed(primitive.infer(*specs))
    assert decompose is not None
    # A function could not see symbolic sizes.
    if writer.is_portable and all(is_static(spec.shape) for spec in (*specs, *wanted)):
        symbol = _declare(primitive, writer, decompose, specs)
        params = joined(f"{key} = {_attribute(value)}" for key, value in primitive.params.items())
        attributes = [f"composite_attributes = {{{params}}}"] * bool(params)
        used, results = writer.use(*operands), [writer.value(primitive.name, x) for x in wanted]
        writer.statement(
            f'{writer.use(*results)} = stablehlo.composite "ferrule.{primitive.name}" {used} '
            f"{{{joined([*attributes, f'decomposition = @{symbol}'])}}} : "
            f"({joined(each.type for each in operands)}) -> {_result_types(results)}"
        )
    else:
        results = writer.compose_many(decompose, *operands)
    return results if primitive.multiple_results else results[0]


def _declare(primitive: Primitive, writer: Writer, decompose: Function, specs: list[Spec]) -> str:
    digest = hashlib.sha256(f"{primitive.params}{specs}".encode()).hexdigest()
    symbol = f"{primitive.name}_{digest[:8]}"
    if symbol not in writer.declarations:
        inner = Writer(writer.declarations, is_portable=True)
        inputs = [inner.parameter(f"arg{n}", spec) for n, spec in enumerate(specs)]
        inner.finish("return", outputs := inner.compose_many(decompose, *inputs))
        parameters = joined(f"{each.name}: {each.type}" for each in inputs)
        opening = f"  func.func private @{symbol}({parameters}) -> {_result_types(outputs)} {{"
        writer.declarations[symbol] = "\n".join([opening, *inner.lines, "  }"])
    return symbol


def _result_types(results: list[Value]) -> str:
    return results[0].type if len(results) == 1 else f"({joined(x.type for x in results)})"


def _attribute(value: Any) -> str:
    return array(map(_attribute, value)) if isinstance(value, tuple) else str(value).lower()
