"""Calls and branches."""

from collections.abc import Sequence
from functools import partial

from ferrule.control.checks import require
from ferrule.control.recompute import STEPS, replay
from ferrule.control.switch import choose
from ferrule.errors import ShapeError, UnsupportedError
from ferrule.ir import Var
from ferrule.ops.shape import size_value
from ferrule.shapes import parse_spec
from ferrule.spec import Spec
from ferrule.trace.builder import bind
from ferrule_lowering.legalize.inlining import JointBarrier
from ferrule_lowering.reading.operations import Operation, Region
from ferrule_lowering.reading.reader import Reader, reads, result_shape
from ferrule_lowering.stablehlo.control import STEPS_MARK
from ferrule_lowering.stablehlo.foreign import AbsentCode


@reads("func.call")
def _call(reader: Reader, operation: Operation, *operands: Var) -> list[Var]:
    return reader.call(str(operation.callee), operands)


@reads("custom_call")
def _custom_call(reader: Reader, operation: Operation, *operands: Var) -> Sequence[Var]:
    target = operation.get("call_target_name")
    if target == "Sharding":
        return list(operands)
    if target == "shape_assertion":
        require(operands[0], ShapeError, operation.get("error_message", "a shape assertion failed"))
        return []
    if "ferrule.kind" not in operation.attributes:
        raise UnsupportedError(f"Ferrule lacks the custom call @{target}")
    results = [parse_spec(text, reader.dims) for text in operation.get("ferrule.types", ())]
    results = results or [
        Spec(result_shape(value), value.type.dtype) for value in operation.results
    ]
    kind, source = operation.get("ferrule.kind"), operation.get("ferrule.source", "")
    return bind(AbsentCode(target, tuple(results), str(kind), str(source)), *operands)


@reads("sdy.sharding_constraint")
def _sharded(reader: Reader, operation: Operation, x: Var) -> Var:
    return x


@reads("optimization_barrier")
def _barrier(reader: Reader, operation: Operation, *operands: Var) -> list[Var]:
    return bind(JointBarrier(), *operands)


@reads("case", "if")
def _branches(reader: Reader, operation: Operation, index: Var) -> list[Var]:
    regions = operation.regions[:: -1 if operation.name == "stablehlo.if" else 1]
    if len(regions) == 1 and STEPS_MARK in (mark := regions[0].operations[0]).attributes:
        rest = Region(mark.results, regions[0].operations[1:])
        count = reader.operand(mark.operands[0])
        return replay(count, lambda: reader.region(rest, [size_value(STEPS)]))
    return choose(index, [partial(reader.region, region, ()) for region in regions])
