"""Loops and branches."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from ferrule import dims, dtypes
from ferrule.control.loop import row_of
from ferrule.control.recompute import Sized
from ferrule.control.scan import Scan
from ferrule.control.sizes import WithSize
from ferrule.control.switch import Switch
from ferrule.control.while_loop import While
from ferrule.ir.dataflow import chunks
from ferrule.ops.elementwise import less
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import add, subtract
from ferrule.ops.shape import broadcast, reshape, size_value, zeros
from ferrule.spec import Spec, is_static
from ferrule_lowering.barriers import Barrier, JointBarrier
from ferrule_lowering.stablehlo.write.syntax import array, joined, string
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit, scalar

#: The attribute that marks a replay's step count.
STEPS_MARK = "ferrule.steps"
#: The attribute that marks any other data-dependent size, and gives its name and bounds.
SIZE_MARK = "ferrule.size"


def write_while(
    writer: Writer,
    initial: Sequence[Value],
    condition: Callable[[list[Value]], Value],
    body: Callable[[list[Value]], Sequence[Value]],
) -> list[Value]:
    writer.use(*initial)
    carries = [writer.like("carry", value) for value in initial]
    results = [writer.like("while", value) for value in initial]
    starts = joined(
        f"{carry.name} = {value.name}" for carry, value in zip(carries, initial, strict=True)
    )
    types = joined(value.type for value in initial)
    writer.line(f"{writer.use(*results)} = stablehlo.while({starts}) : {types}")
    writer.line("cond {")
    with writer.region():
        writer.finish("stablehlo.return", [condition(carries)])
    writer.line("} do {")
    with writer.region():
        writer.finish("stablehlo.return", body(carries))
    writer.statement("}")
    return results


def _row_starts(stack: Value, index: Value) -> list[Value]:
    return [index, *[scalar(0, dtypes.INT64)] * (stack.spec.ndim - 1)]


def _read_row(writer: Writer, stack: Value, index: Value) -> Value:
    row = row_of(stack.spec)
    if not is_static(row.shape):
        return writer.compose(Gather(), stack, index)
    block = Spec((1, *row.shape), row.dtype)
    operands, sizes = [stack, *_row_starts(stack, index)], f", sizes = {array(block.shape)}"
    return writer.compose(
        lambda x: reshape(x, row.shape), writer.call("dynamic_slice", operands, block, sizes)
    )


def _write_row(writer: Writer, stack: Value, index: Value, row: Value) -> Value:
    block = writer.compose(lambda x: broadcast(x, (1, *x.shape), range(1, x.ndim + 1)), row)
    return writer.call(
        "dynamic_update_slice", [stack, block, *_row_starts(stack, index)], stack.spec
    )


@emit.register
def _scan(scan: Scan, writer: Writer, *operands: Value) -> list[Value]:
    carries, stacks, shared = scan.groups(operands)
    specs = scan.infer(*(operand.spec for operand in operands))[scan.carries :]
    empty = [writer.compose(lambda spec=spec: zeros(spec)) for spec in specs]

    def body(state: list[Value]) -> list[Value]:
        (count,), before, filled = chunks(state, 1, scan.carries)
        index = count
        if scan.reverse and (stacks or filled) and dims.bounds(scan.length)[1] > 1:
            index = writer.compose(lambda n: subtract(size_value(scan.length - 1), n), count)
        rows = [_read_row(writer, stack, index) for stack in stacks]
        after, outputs = chunks(writer.program(scan.body, before + rows + shared), scan.carries)
        filled = [_write_row(writer, y, index, row) for y, row in zip(filled, outputs, strict=True)]
        return [writer.compose(lambda n: add(n, 1), count), *after, *filled]

    def condition(state: list[Value]) -> Value:
        return writer.compose(lambda count: less(count, size_value(scan.length)), state[0])

    return write_while(writer, [scalar(0, dtypes.INT64), *carries, *empty], condition, body)[1:]


@emit.register
def _while(loop: While, writer: Writer, *operands: Value) -> list[Value]:
    carries, _, shared = loop.groups(operands)
    return write_while(
        writer,
        carries,
        lambda state: state[0],
        lambda state: writer.program(loop.body, state + shared),
    )


def write_sized(sized: Sized, writer: Writer, size: Value, *operands: Value) -> list[Value]:
    outer, writer.sizes = writer.sizes, {**writer.sizes, sized.binds: size}
    results = writer.program(sized.body, operands)
    writer.sizes = outer
    return results


@emit.register
def _sized(sized: Sized, writer: Writer, size: Value, *operands: Value) -> list[Value]:
    """Writes the scope of a data-dependent size as a `stablehlo.case` with one branch."""
    mark = STEPS_MARK
    if isinstance(sized, WithSize):
        least, greatest = dims.bounds(sized.size)
        limit = f", max = {greatest}" if math.isfinite(greatest) else ""
        mark = f"{SIZE_MARK} = {{name = {string(sized.binds)}, min = {least}{limit}}}"

    def branch() -> list[Value]:
        marked = f"stablehlo.convert {writer.use(size)} {{{mark}}} : {size.type}"
        return write_sized(sized, writer, writer.assign(marked, size.spec), *operands)

    return _write_case(writer, scalar(0, dtypes.INT32), [branch], sized.body.output_specs)


@emit.register
def _switch(switch: Switch, writer: Writer, index: Value, *operands: Value) -> list[Value]:
    branches = [partial(writer.program, branch, operands) for branch in switch.branches]
    return _write_case(writer, index, branches, switch.branches[0].output_specs)


def _write_case(
    writer: Writer,
    index: Value,
    branches: Sequence[Callable[[], list[Value]]],
    specs: Sequence[Spec],
) -> list[Value]:
    number, results = writer.use(index), [writer.value("case", spec) for spec in specs]
    assigned = f"{writer.use(*results)} = " if results else ""
    for position, branch in enumerate(branches):
        writer.line("}, {" if position else f'{assigned}"stablehlo.case"({number}) ({{')
        with writer.region():
            writer.finish("stablehlo.return", branch())
    writer.statement(f"}}) : ({index.type}) -> ({joined(result.type for result in results)})")
    return results


@emit.register
def _barrier(primitive: Barrier, writer: Writer, x: Value) -> Value:
    return writer.assign(f"stablehlo.optimization_barrier {writer.use(x)} : {x.type}", x.spec)


@emit.register
def _joint_barrier(primitive: JointBarrier, writer: Writer, *operands: Value) -> list[Value]:
    names, results = (
        writer.use(*operands),
        [writer.like("optimization_barrier", x) for x in operands],
    )
    types = joined(x.type for x in operands)
    writer.statement(f"{writer.use(*results)} = stablehlo.optimization_barrier {names} : {types}")
    return results
