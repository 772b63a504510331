"""Calls and branches."""

import math
from collections.abc import Sequence
from functools import partial
from typing import cast

from ferrule import dims
from ferrule.control.checks import require
from ferrule.control.recompute import STEPS, replay
from ferrule.control.sizes import WithSize
from ferrule.control.switch import choose
from ferrule.dims import Dim
from ferrule.errors import ParseError, ShapeError, UnsupportedError
from ferrule.ir import Program, Var
from ferrule.ops.shape import size_value
from ferrule.shapes import parse_spec
from ferrule.spec import Spec
from ferrule.trace.builder import bind
from ferrule.trace.scopes import size_number
from ferrule_lowering.barriers import JointBarrier
from ferrule_lowering.stablehlo.read.operations import Operation, Region
from ferrule_lowering.stablehlo.read.reader import Reader, reads, result_shape
from ferrule_lowering.stablehlo.read.sizes import Sizes
from ferrule_lowering.stablehlo.write.control import SIZE_MARK, STEPS_MARK
from ferrule_lowering.stablehlo.write.foreign import AbsentCode


@reads("func.call")
def _call(reader: Reader, operation: Operation, *operands: Var) -> list[Var]:
    return reader.call(str(operation.callee), operands)


@reads("custom_call")
def _custom_call(reader: Reader, operation: Operation, *operands: Var) -> Sequence[Var]:
    target = operation.get("call_target_name")
    if target == "Sharding":
        return list(operands)
    if target == "shape_assertion":
        message = str(operation.get("error_message", "a shape assertion failed"))
        for number, size in enumerate(map(Sizes().scalar, operands[1:])):
            message = message.replace(f"{{{number}}}", "?" if size is None else str(size))
        require(operands[0], ShapeError, message)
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
    if len(regions) == 1:
        for position, mark in enumerate(regions[0].operations[:2]):  # a constant may precede it
            if STEPS_MARK in mark.attributes or SIZE_MARK in mark.attributes:
                rest = Region(mark.results, regions[0].operations[position + 1 :])
                return _with_size(reader, mark, rest)
    return choose(index, [partial(reader.region, region, ()) for region in regions])


def _with_size(reader: Reader, mark: Operation, region: Region) -> list[Var]:
    """Reads `region` with the marked value bound as a data-dependent size."""
    value, outer = reader.operand(mark.operands[0]), reader.dims
    if STEPS_MARK in mark.attributes:
        return replay(value, lambda: reader.region(region, [size_value(STEPS)]))
    match mark.get(SIZE_MARK):
        case {"name": str(name), "min": int(least)} as bounds if (
            size_number(name) is not None
            and isinstance(greatest := bounds.get("max", math.inf), int | float)
            and 0 <= least <= greatest
        ):
            size = dims.run_time_size(name[1:], least, greatest)
        case _:
            raise ParseError(f"the attribute {SIZE_MARK} is damaged")
    reader.dims = {**outer, name: cast(Dim, size)}
    scope = WithSize(Program((), (), ()), size)
    results = scope.round([value], lambda: reader.region(region, [size_value(size)]))
    reader.dims = outer
    return results
