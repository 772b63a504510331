"""Loops and branches that IREE's host virtual machine steps through."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ferrule.control.loop import row_of
from ferrule.control.recompute import Replay
from ferrule.control.scan import Scan
from ferrule.control.switch import Switch
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.ir import Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.shape import reshape
from ferrule.spec import Spec
from ferrule.trace.builder import bind
from ferrule_lowering.legalize.host_values import index, keep_alive, poll, shaped, to_host
from ferrule_lowering.legalize.rules import on
from ferrule_lowering.legalize.signless import as_signless, restored, signless_spec
from ferrule_lowering.stablehlo.control import write_while
from ferrule_lowering.stablehlo.syntax import joined
from ferrule_lowering.stablehlo.writer import Value, Writer, emit

_VIEW = "!hal.buffer_view"


#: From the step's number, the carries, and a function that opens the stacks for writing, gives
#: the new carries and the new stacks.
Step = Callable[[str, list[Value], Callable[[], list[Value]]], tuple[list[Value], list[Value]]]


def stacking_loop(
    writer: Writer,
    length: Size,
    stride: int,
    carries: Sequence[Value],
    stacks: Sequence[Spec],
    step: Step,
) -> list[Value]:
    """A counted loop on signless values that fills new stacks. Gives the carries, then those.

    IREE copies a tensor that a loop carries at every step, which makes stacking quadratic. So a
    stack is carried as a buffer view, and is a tensor only while it is written.
    """
    types = [shaped(writer, spec) for spec in stacks]

    def export(values: Sequence[Value]) -> list[str]:
        pairs = zip(values, types, strict=True)
        return [
            writer.host(f"hal.tensor.export {x.name} : {shape} -> {_VIEW}") for x, shape in pairs
        ]

    def load(views: Sequence[str], consume: str) -> list[Value]:
        triples = zip(views, types, stacks, strict=True)
        return [
            writer.assign(f"hal.tensor.import {consume}{v} : {_VIEW} -> {t}", s)
            for v, t, s in triples
        ]

    empty = [
        writer.assign(f"flow.tensor.alloca : {t}", s) for t, s in zip(types, stacks, strict=True)
    ]
    writer.use(*carries)
    first = [carry.name for carry in carries] + export(empty)
    bounds = f"{index(writer, 0)} to {index(writer, length)} step {index(writer, stride)}"
    count, state = writer.fresh("step"), [writer.like("carry", carry) for carry in carries]
    final, views = (
        [writer.like("for", carry) for carry in carries],
        [writer.fresh("stack") for _ in stacks],
    )
    filled = [writer.fresh("stack") for _ in stacks]
    pairs = zip([carry.name for carry in state] + views, first, strict=True)
    all_types = joined([carry.type for carry in carries] + [_VIEW] * len(stacks))
    opening = f"scf.for {count} = {bounds}"
    if first:
        starts = joined(f"{name} = {value}" for name, value in pairs)
        names = joined([carry.name for carry in final] + filled)
        opening = f"{names} = {opening} iter_args({starts}) -> ({all_types})"
    writer.line(f"{opening} {{")
    with writer.region():
        after, written = step(count, state, lambda: load(views, "consume "))
        writer.use(*after)
        results = [carry.name for carry in after] + export(written)
        poll(writer)
        writer.line(f"scf.yield {joined(results)} : {all_types}" if results else "scf.yield")
    writer.statement("}")
    return final + load(filled, "")


def conditional_loop(
    writer: Writer, carries: Sequence[Value], step: Callable[[list[Value]], Sequence[Value]]
) -> list[Value]:
    """Runs `step` while the first carry is true."""

    def polling(state: list[Value]) -> Sequence[Value]:
        after = step(state)
        poll(writer)
        return after

    results = write_while(writer, carries, lambda state: state[0], polling)
    # This also keeps every result: IREE crashes on a loop with fewer of those than of carries.
    _keep_memory(writer, [*carries, *results])
    return results


def _keep_memory(writer: Writer, values: Sequence[Value]) -> None:
    """IREE frees an operand or a result of control flow after what it takes for the last use.

    But a result may be an operand, or the caller's argument, passed on by a branch or by a loop of
    no steps. What has a use that IREE cannot see into is freed only with its last reference.
    """
    for value in {value.name: value for value in values}.values():
        keep_alive(writer, value)


@dataclass(frozen=True)
class HostScan(Scan):
    """Writes each row in place."""


@dataclass(frozen=True)
class HostWhile(While):
    """Polls for Ctrl-C."""


@dataclass(frozen=True)
class HostReplay(Replay):
    """Reads its count once, to size its stacks."""


@dataclass(frozen=True)
class HostSwitch(Switch):
    """Keeps the memory that it passes on."""


_HOST_FORMS = {Scan: HostScan, While: HostWhile, Replay: HostReplay, Switch: HostSwitch}


@on(*_HOST_FORMS)
def control_on_host(primitive: Scan | While | Replay | Switch, *operands: Var) -> list[Var]:
    return bind(_HOST_FORMS[type(primitive)](**primitive.params), *operands)


@emit.register
def _host_switch(switch: HostSwitch, writer: Writer, *operands: Value) -> list[Value]:
    results = emit.dispatch(Switch)(switch, writer, *operands)
    _keep_memory(writer, [*operands[1:], *results])
    return results


@emit.register
def _host_while(loop: HostWhile, writer: Writer, *operands: Value) -> list[Value]:
    carries, _, shared = loop.groups(operands)
    results = conditional_loop(
        writer, carries, lambda state: writer.program(loop.body, state + shared)
    )
    _keep_memory(writer, shared)
    return results


@emit.register
def _host_replay(replay: HostReplay, writer: Writer, count: Value, *operands: Value) -> list[Value]:
    outer, number = writer.host_sizes, to_host(writer, count)
    writer.host_sizes = {replay.binds: writer.host(f"arith.index_cast {number} : i64 to index")}
    results = emit.dispatch(Replay)(replay, writer, count, *operands)
    writer.host_sizes = outer
    return results


@emit.register
def _host_scan(scan: HostScan, writer: Writer, *operands: Value) -> list[Value]:
    carries, stacks, shared = scan.groups(operands)
    stacks = [as_signless(writer, stack) for stack in stacks]
    specs = scan.infer(*(operand.spec for operand in operands))
    input_dtypes = [spec.dtype for spec in scan.body.input_specs]

    def step(
        count: str, state: list[Value], open_stacks: Callable[[], list[Value]]
    ) -> tuple[list[Value], list[Value]]:
        if scan.reverse:
            count = writer.host(f"arith.subi {index(writer, scan.length - 1)}, {count} : index")
        rows = [_read_row(writer, stack, count) for stack in stacks]
        inputs = [
            restored(writer, x, dtype) for x, dtype in zip(state + rows, input_dtypes, strict=False)
        ]
        outputs = [as_signless(writer, y) for y in writer.program(scan.body, inputs + shared)]
        after, rows = chunks(outputs, scan.carries)
        return after, [
            _write_row(writer, y, count, row) for y, row in zip(open_stacks(), rows, strict=True)
        ]

    start = [as_signless(writer, carry) for carry in carries]
    results = stacking_loop(
        writer, scan.length, 1, start, list(map(signless_spec, specs[scan.carries :])), step
    )
    _keep_memory(writer, [*operands, *results[: scan.carries]])
    return [
        restored(writer, result, spec.dtype) for result, spec in zip(results, specs, strict=True)
    ]


def _row_place(writer: Writer, stack: Value, row: str) -> tuple[str, Spec]:
    starts = joined([row, *[index(writer, 0)] * (stack.spec.ndim - 1)])
    return starts, Spec((1, *stack.spec.shape[1:]), stack.spec.dtype)


def _read_row(writer: Writer, stack: Value, row: str) -> Value:
    starts, block = _row_place(writer, stack, row)
    sizes = joined(index(writer, size) for size in block.shape)
    types = f"{shaped(writer, stack.spec)} -> {shaped(writer, block)}"
    sliced = writer.assign(
        f"flow.tensor.slice {writer.use(stack)}[{starts} for {sizes}] : {types}", block
    )
    return writer.compose(lambda x: reshape(x, row_of(stack.spec).shape), sliced)


def _write_row(writer: Writer, stack: Value, row: str, value: Value) -> Value:
    starts, block = _row_place(writer, stack, row)
    update = writer.use(writer.compose(lambda x: reshape(x, block.shape), value))
    types = f"{shaped(writer, block)} -> {stack.name} as {shaped(writer, stack.spec)}"
    return writer.assign(
        f"flow.tensor.update {update}, {stack.name}[{starts}] : {types}", stack.spec
    )
