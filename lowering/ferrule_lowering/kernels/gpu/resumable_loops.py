"""One kernel for a loop in which each batch element takes its own number of steps.

The host calls the kernel until all batch elements have finished, and polls for Ctrl-C in between.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, cast

from ferrule import dims
from ferrule.control.carrier import holds_while_loop
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.dtypes import BOOL, INT32, INT64, DType, NumPyArray
from ferrule.ir import Program, Var
from ferrule.ops.shape import zeros
from ferrule.spec import Spec
from ferrule.trace.interpreter import interpret
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.iree.host_loops import repeated_loop
from ferrule_lowering.iree.host_values import index
from ferrule_lowering.iree.signless import as_signless, restored, signless_spec
from ferrule_lowering.kernels import dispatch
from ferrule_lowering.kernels.arrays import Memory, filled, row_major
from ferrule_lowering.kernels.batch_tests import BatchTest, NoneFailed
from ferrule_lowering.kernels.dispatch import Launch
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.fused import FusedKernel
from ferrule_lowering.kernels.generator import Generator
from ferrule_lowering.kernels.gpu.frame import Team
from ferrule_lowering.kernels.gpu.loops import ThreadPlan
from ferrule_lowering.kernels.gpu.state_machine import StateMachine
from ferrule_lowering.kernels.lanes import AxisClasses, find_thread_lanes
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit

FLAG = Spec((), BOOL)


class Resumable(NamedTuple):
    """A kernel that takes whether it resumes, a limit on its passes, and then other sizes.

    It binds the operands, the flags and the arrays. The flags must be false on entry. It sets the
    first if a batch element is unfinished, and a second if one has finished with a failed check.
    """

    launch: Launch
    flags: int
    #: What each call updates: the results, and then the rest of each batch element's state.
    arrays: list[Spec]


@dataclass(frozen=True)
class ResumableLoopKernel(FusedKernel):
    """A kernel whose body, for one batch element, is elementwise work and then a loop."""

    #: The equivalent program on the whole batch, whose steps mask out finished batch elements.
    masked: Program = field(repr=False)
    passes_operands_on = True

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        return interpret(self.masked, operands)

    def specialized(
        self, on_sizes: Callable[[Any], Any], on_programs: Callable[[Program], Program]
    ) -> Self:
        return replace(self, body=on_programs(self.body), masked=on_programs(self.masked))

    @property
    def loop(self) -> Scan | While:
        return cast(Scan | While, self.body.equations[-1].primitive)

    @property
    def flags(self) -> int:
        return 1 + any(isinstance(each.primitive, NoneFailed) for each in self.body.walk())

    @property
    def most_buffers(self) -> int:
        """Bounds the bindings, which include one for each dtype of the state that is no result."""
        loop, results = self.loop, self.body.outputs[self.loop.controls :]
        state = {y.dtype for y in results if self.axes and y not in self.axes}
        if holds_while_loop(loop.body):
            state |= {y.dtype for each in loop.body.walk() for y in each.results}
        if isinstance(loop, Scan) or holds_while_loop(loop.body):
            state.add(INT64)  # a scan's counter
        has_scratch = ResumablePlan(self).sharing.team is Team.WORKGROUP
        arrays = len(self.body.inputs) + len(results) + len({INT32, *map(_packed_as, state)})
        return arrays + self.flags + has_scratch

    @cached_property
    def axes(self) -> dict[Var, int]:
        """The batch axis of each value. Empty if anything but a `BatchTest` mixes the batch."""
        last, steps = self.body.equations[-1], list(self.body.walk())
        masks = [each.operands[0] for each in steps if isinstance(each.primitive, BatchTest)]
        if not masks:
            return find_thread_lanes(last)
        classes, batch, count = AxisClasses(steps), (masks[0], 0), masks[0].shape
        # A carry such as a step count may meet no other batched value.
        carries = last.results[: self.loop.carries]
        classes.join(*((x, 0) for x in (*masks, *carries) if dims.same(x.shape[:1], count)))
        if not all(isinstance(each.primitive, BatchTest) for each in classes.mixers_of(batch)):
            return {}
        axes = classes.members(batch)
        # A failure ends the call early, so it must be in a record that each batch element stores.
        if any(x.operands[0] not in axes for x in steps if isinstance(x.primitive, NoneFailed)):
            return {}
        # The first batch element writes the scalar results, so there must be one.
        has_first = dims.bounds(count[0])[0] > 0
        others = (y for y in last.results[self.loop.controls :] if y not in axes)
        return axes if all(has_first and not y.ndim for y in others) else {}

    def why_stored(self, result: int) -> str:
        return "a loop is a kernel of its own"

    def can_overwrite(self, operand: int) -> bool:
        return False

    def launch(self, *operands: Spec) -> Launch:
        return self.resumable().launch

    def resumable(self) -> Resumable:
        return _generated(self, ResumablePlan(self))


class ResumablePlan(ThreadPlan):
    def __init__(self, kernel: ResumableLoopKernel) -> None:
        self.machine, self.axes = kernel.machine, kernel.axes
        batched = (y for y in kernel.body.outputs if y in self.axes)
        self.lanes = next((y.shape[self.axes[y]] for y in batched), 1)
        self.chunk = dims.maximum(self.share_out(kernel.loop), 1)


def _generated(kernel: ResumableLoopKernel, plan: ResumablePlan) -> Resumable:
    body, loop, frame = kernel.body, kernel.loop, plan.frame()
    code, last = frame.code, body.equations[-1]
    generator = Generator(frame, lambda var: frame.shape(plan.part_of(var)))
    resumes, most = map(frame.sizes.parameter, (0, plan.chunk))
    whole = {x: frame.array_parameter("operand", x.spec) for x in body.inputs}
    flags = [frame.array_parameter("updated", FLAG) for _ in range(kernel.flags)]
    results = body.outputs[loop.controls :]
    whole |= {y: frame.array_parameter("updated", y.spec) for y in results}
    arrays = [y.spec for y in results]

    def run_block(lane: Index) -> None:
        def part(var: Var) -> Memory:
            starts = [lane if axis == plan.axes.get(var) else 0 for axis in range(var.ndim)]
            return whole[var].window(starts, frame.shape(plan.part_of(var)))

        start = replace(body, equations=body.equations[:-1], outputs=last.operands)
        operands = generator.run(start, list(map(part, body.inputs)))
        machine = StateMachine(generator, plan.part_of)
        carries = machine.define(last, operands, list(map(part, body.outputs[loop.carries :])))
        final = dict(zip(results, carries[loop.controls :], strict=False))
        # Between calls, a carry waits in its result, and the other state in packed buffers.
        homes = {x: part(y) for y, x in final.items() if y in plan.axes or not plan.axes}
        rest = {
            x: spec for x, spec in machine.state.items() if x not in homes and not spec.is_empty
        }
        specs, places = _packed(frame, rest, plan.lanes, lane)
        arrays.extend(specs)
        shared = {y: x for y, x in final.items() if x not in homes}
        homes |= places
        with code.when(code.test("equal", resumes, 0)):
            generator.assign(list(homes), [filled(x.shape, 0, x.dtype) for x in homes])
        with code.when(code.test("equal", resumes, 1)):
            generator.assign(list(homes), list(homes.values()))
        machine.run(most)
        generator.assign(list(homes.values()), list(homes))
        for y, x in shared.items():
            with code.when(code.test("equal", lane, 0)):
                copy(code, x, part(y))
        tests = machine.is_unfinished, machine.has_ended_in_failure
        for flag, test in zip(flags, tests, strict=False):
            with code.when(holds := test()):
                flag.store(code, (), holds)

    plan.each_block(frame, run_block)
    return Resumable(frame.launch(), kernel.flags, arrays)


def _packed_as(dtype: DType) -> DType:
    return INT32 if dtype == BOOL else dtype


def _packed(
    frame: Frame, state: dict[Memory, Spec], lanes: Size, lane: Index
) -> tuple[list[Spec], dict[Memory, Memory]]:
    """Declares a buffer for each dtype of `state`. Returns their types, and each array's place."""
    by_dtype = defaultdict[DType, list[Memory]](list)
    for x in state:
        by_dtype[_packed_as(x.dtype)].append(x)
    specs, places = [], {}
    for dtype, own in by_dtype.items():
        specs.append(Spec((lanes, sum(state[x].size for x in own)), dtype))
        row = frame.array_parameter("updated", specs[-1]).row(lane)
        start = row.offset
        for x in own:
            places[x] = Memory(x.shape, x.dtype, row.buffer, start, row_major(x.shape))
            start += frame.sizes.extent(state[x].size)
    return specs, places


@emit.register
def _resumable_loop(kernel: ResumableLoopKernel, writer: Writer, *operands: Value) -> list[Value]:
    launch, flags, arrays = kernel.resumable()
    given, most = [as_signless(writer, x) for x in operands], index(writer, launch.sizes[1])

    def false() -> Value:
        return writer.compose(lambda: zeros(FLAG))

    def chunk(resumes: str, before: Sequence[Value]) -> tuple[list[Value], list[Value]]:
        state = [*(false() for _ in range(flags)), *before]
        found = dispatch.call(writer, launch, kernel.machine, [resumes, most], given + state, state)
        return found[:flags], found[flags:]

    after = repeated_loop(writer, list(map(signless_spec, arrays)), chunk, given)
    results = zip(after, kernel.body.outputs[kernel.loop.controls :], strict=False)
    stopped = [false() for _ in range(kernel.loop.controls)]
    return stopped + [restored(writer, x, y.dtype) for x, y in results]
