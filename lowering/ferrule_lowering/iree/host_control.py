"""Loops and branches that run on the host, in IREE's VM."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from ferrule import dims
from ferrule.control.loop import row_of
from ferrule.control.recompute import Replay, Sized
from ferrule.control.scan import Scan
from ferrule.control.sizes import WithSize
from ferrule.control.switch import Switch
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.base import Effect
from ferrule.ops.shape import reshape
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build, inline
from ferrule.trace.scopes import binding_none_of, escaping_names, ragged_names
from ferrule_lowering import cost
from ferrule_lowering.barriers import barrier
from ferrule_lowering.iree.host_loops import (
    branches,
    but_updated,
    conditional_loop,
    exported,
    keep_memory,
    stacking_loop,
)
from ferrule_lowering.iree.host_values import assumed, index, shaped, to_host
from ferrule_lowering.iree.signless import as_signless, restored, signless_spec
from ferrule_lowering.iree.stacks import is_read_in_place, is_written_in_place, row_in_place
from ferrule_lowering.iree.updates import InPlace, ties
from ferrule_lowering.iree.workarounds.submissions import submit
from ferrule_lowering.rules import on
from ferrule_lowering.stablehlo.write.control import write_sized
from ferrule_lowering.stablehlo.write.syntax import joined
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit

#: The most calls that unrolling may produce. Equal kernels compile once, so only the calls add up.
_MOST_UNROLLED_CALLS = 256


@dataclass(frozen=True)
class HostScan(Scan, InPlace):
    """A scan in IREE's VM, which writes each row of its stacked outputs in place."""


@dataclass(frozen=True)
class HostWhile(While, InPlace):
    """A while loop in IREE's VM, which polls for Ctrl-C at each step."""


@dataclass(frozen=True)
class HostReplay(Replay):
    """A replay in IREE's VM, which reads its trip count once to size its stacks."""


@dataclass(frozen=True)
class HostWithSize(WithSize):
    """A size's scope in IREE's VM, which reads the size from the device."""


@dataclass(frozen=True)
class HostSwitch(Switch):
    """A branch in IREE's VM, which keeps its operands and results from being freed early."""


_HOST_FORMS = {
    Scan: HostScan,
    While: HostWhile,
    Replay: HostReplay,
    WithSize: HostWithSize,
    Switch: HostSwitch,
}


def is_portable_control(primitive: Primitive) -> bool:
    """Whether this is control flow in its StableHLO form, which IREE sometimes miscompiles."""
    return type(primitive) in _HOST_FORMS


@on(*_HOST_FORMS)
def control_on_host(primitive: Scan | While | Sized | Switch, *operands: Var) -> list[Var]:
    form = next(form for kind, form in _HOST_FORMS.items() if isinstance(primitive, kind))
    return bind(form(**primitive.params), *operands)


@emit.register
def _host_switch(switch: HostSwitch, writer: Writer, *operands: Value) -> list[Value]:
    number, *inputs = operands
    specs = switch.branches[0].output_specs
    bodies = [partial(run_signless, writer, each, inputs) for each in switch.branches]
    results = branches(writer, to_host(writer, number), list(map(signless_spec, specs)), bodies)
    keep_memory(writer, [*inputs, *results])
    return restored_all(writer, results, specs)


def restored_all(writer: Writer, values: Sequence[Value], specs: Sequence[Spec]) -> list[Value]:
    return [restored(writer, x, spec.dtype) for x, spec in zip(values, specs, strict=True)]


def run_signless(writer: Writer, program: Program, inputs: Sequence[Value]) -> list[Value]:
    outer = writer.sizes, writer.host_sizes
    outputs = writer.program(program, restored_all(writer, inputs, program.input_specs))
    writer.sizes, writer.host_sizes = outer
    return [as_signless(writer, y) for y in outputs]


@emit.register
def _host_while(loop: HostWhile, writer: Writer, *operands: Value) -> list[Value]:
    carries, _, shared = loop.groups(operands)
    start = [as_signless(writer, carry) for carry in carries]
    results = conditional_loop(
        writer, start, lambda state: run_signless(writer, loop.body, state + shared), loop.in_place
    )
    keep_memory(writer, shared)
    return restored_all(writer, results, loop.body.output_specs)


@emit.register(HostReplay)
@emit.register(HostWithSize)
def _host_sized(sized: Sized, writer: Writer, size: Value, *operands: Value) -> list[Value]:
    outer = writer.host_sizes
    _read_size(writer, sized.binds, size, sized.size if isinstance(sized, WithSize) else None)
    results = write_sized(sized, writer, size, *operands)
    writer.host_sizes = outer
    return results


def _read_size(writer: Writer, name: str, value: Value, size: Size | None) -> None:
    on_host = writer.host(f"arith.index_cast {to_host(writer, value)} : i64 to index")
    known = on_host if size is None else assumed(writer, on_host, dims.bounds(size))
    writer.host_sizes = {**writer.host_sizes, name: known}


@dataclass(frozen=True)
class ReadSize(Effect):
    """Reads a size from the device, and defines it for the rest of the function."""

    size: Size


@emit.register
def _read_size_for_good(primitive: ReadSize, writer: Writer, value: Value) -> list[Value]:
    _read_size(writer, str(primitive.size), value, primitive.size)
    writer.sizes = {**writer.sizes, str(primitive.size): value}
    return []


def without_scopes(program: Program, opens: bool = True) -> Program:
    """Inlines size scopes for emitting, so that in-place updates can cross their boundaries.

    A scope needs no block on the host. The program's own scopes are inlined only if `opens` is
    true. Those inside a loop that updates carries in place are inlined either way.
    """

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if isinstance(primitive, HostWithSize) and opens:
            bind(ReadSize(primitive.size), operands[0])
            return inline(primitive.body, operands[1:], rule)
        if ragged and not escaping_names(primitive):
            # An inlined scope's size must not be taken for one in the types of the results.
            primitive = primitive.map_programs(partial(binding_none_of, ragged))
        inside = partial(without_scopes, opens=bool(ties(primitive)))
        return bind(primitive.map_programs(inside), *operands)

    ragged = ragged_names(program)
    opens &= not ragged
    if not any(isinstance(each.primitive, HostWithSize) for each in program.walk()):
        return program
    return build(lambda *inputs: inline(program, inputs, rule), program.input_specs)


@emit.register
def _host_scan(scan: HostScan, writer: Writer, *operands: Value) -> list[Value]:
    carries, stacks, shared = scan.groups(operands)
    stacks = [as_signless(writer, stack) for stack in stacks]
    views = [
        exported(writer, stack) if is_read_in_place(scan.body, row) else None
        for stack, row in zip(stacks, scan.groups(scan.body.inputs)[1], strict=True)
    ]
    specs = scan.infer(*(operand.spec for operand in operands))
    if any(views):
        # IREE may otherwise put a stack's kernel in one submission with a reader of its rows.
        submit(writer)
        if _is_worth_unrolling(scan):
            pairs = list(zip(stacks, views, strict=True))
            results = _unrolled(writer, scan, list(carries), pairs, shared)
            keep_memory(
                writer, but_updated(operands, scan.in_place) + but_updated(results, scan.in_place)
            )
            return restored_all(writer, results, specs)

    def step(
        count: str, state: list[Value], open_stacks: Callable[[], list[Value]]
    ) -> tuple[list[Value], list[Value]]:
        if scan.reverse:
            count = writer.host(f"arith.subi {index(writer, scan.length - 1)}, {count} : index")
        rows = _rows(writer, zip(stacks, views, strict=True), count)
        outputs = run_signless(writer, scan.body, state + rows + shared)
        after, rows = chunks(outputs, scan.carries)
        rows = [
            x if is_written_in_place(scan.body, x.spec) else writer.compose(barrier, x)
            for x in rows
        ]
        return after, [
            _write_row(writer, y, count, row) for y, row in zip(open_stacks(), rows, strict=True)
        ]

    start = [as_signless(writer, carry) for carry in carries]
    filled = list(map(signless_spec, specs[scan.carries :]))
    results = stacking_loop(
        writer, scan.length, 1, start, filled, step, cost.work(scan.body), scan.in_place
    )
    for values in operands, results[: scan.carries]:
        keep_memory(writer, but_updated(values, scan.in_place))
    return restored_all(writer, results, specs)


def _is_worth_unrolling(scan: Scan) -> bool:
    """Whether to unroll a scan: each loop step is a submission, costing tens of microseconds."""
    steps, body = scan.length, scan.body
    return (
        isinstance(steps, int)
        and 0 < steps * len(body.equations) <= _MOST_UNROLLED_CALLS
        and steps * cost.work(body) <= cost.WORK_PER_POLL
        and len(body.outputs) == scan.carries
        and not any(each.primitive.programs for each in body.equations)
    )


def _unrolled(
    writer: Writer,
    scan: Scan,
    state: list[Value],
    stacks: Sequence[tuple[Value, str | None]],
    shared: Sequence[Value],
) -> list[Value]:
    """Unrolls a scan. Rows are located first, as host work between kernels splits submissions."""
    counts = [index(writer, n) for n in range(scan.length)][:: -1 if scan.reverse else 1]
    for rows in [_rows(writer, stacks, count) for count in counts]:
        state = run_signless(writer, scan.body, [*state, *rows, *shared])
    return state


def _rows(writer: Writer, stacks: Iterable[tuple[Value, str | None]], count: str) -> list[Value]:
    """Returns row `count` of each stack: in place if the stack has a buffer view, else a copy."""
    return [
        row_in_place(writer, view, stack.spec, count) if view else _read_row(writer, stack, count)
        for stack, view in stacks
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
