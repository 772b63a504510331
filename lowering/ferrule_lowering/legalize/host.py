"""What runs on IREE's host virtual machine: counted loops, assertions and polls for Ctrl-C."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ferrule import dtypes
from ferrule.control.checks import Failure
from ferrule.control.scan import Scan, row_of
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.base import Operation
from ferrule.ops.shape import reshape
from ferrule.spec import Spec
from ferrule.trace.builder import bind
from ferrule_lowering.legalize.rules import on
from ferrule_lowering.legalize.signless import as_signless, restored, signless_spec
from ferrule_lowering.stablehlo.syntax import joined, string, tensor_type
from ferrule_lowering.stablehlo.writer import Value, Writer, emit

_VIEW = "!hal.buffer_view"


def index(writer: Writer, size: Size) -> str:
    return writer.host(f"arith.constant {int(size)} : index")


def shaped(writer: Writer, spec: Spec) -> str:
    """A tensor type as IREE's own operations want it."""
    return tensor_type(spec)


def poll(writer: Writer) -> None:
    """Lets Python handle a signal, such as Ctrl-C."""
    writer.declarations["poll"] = "  func.func private @host.poll()"
    writer.line("func.call @host.poll() : () -> ()")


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
    writer.line(
        f"{joined([carry.name for carry in final] + filled)} = scf.for {count} = {bounds} "
        f"iter_args({joined(f'{name} = {value}' for name, value in pairs)}) -> ({all_types}) {{"
    )
    with writer.region():
        after, written = step(count, state, lambda: load(views, "consume "))
        writer.use(*after)
        results = [carry.name for carry in after] + export(written)
        poll(writer)
        writer.line(f"scf.yield {joined(results)} : {all_types}")
    writer.statement("}")
    return final + load(filled, "")


@dataclass(frozen=True)
class HostScan(Scan):
    """A scan that the host steps through, writing each row in place."""


@on(Scan)
def scan_on_host(scan: Scan, *operands: Var) -> list[Var]:
    return bind(HostScan(**scan.params), *operands)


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


@dataclass(frozen=True)
class AssertStatus(Operation):
    """Fails the call with the message of the check that its operand numbers, if that is not 0."""

    failures: tuple[Failure, ...]
    multiple_results = True

    @property
    def has_effect(self) -> bool:
        return True

    def infer(self, status: Spec) -> list[Spec]:
        assert status == Spec((), dtypes.INT32)
        return []

    def evaluate(self, status: NumPyArray) -> list[NumPyArray]:
        if status:
            failure = self.failures[int(status) - 1]
            raise failure.error(failure.message, location=failure.location)
        return []


@emit.register
def _assert_status(primitive: AssertStatus, writer: Writer, status: Value) -> list[Value]:
    found = writer.host(f"tensor.extract {writer.use(status)}[] : {status.type}")
    for number, failure in enumerate(primitive.failures, 1):
        expected = writer.host(f"arith.constant {number} : i32")
        passed = writer.host(f"arith.cmpi ne, {found}, {expected} : i32")
        message = f"check {number} failed: {failure.error.__name__}: {failure.message}"
        writer.line(f"cf.assert {passed}, {string(message)}")
    return []
