"""Runs a whole loop as one kernel, as a step in IREE's VM costs tens of microseconds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from ferrule import dims
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import chunks
from ferrule.spec import Spec, is_static
from ferrule_lowering import cost
from ferrule_lowering.barriers import viewed
from ferrule_lowering.codegen.indices import Extents, Index
from ferrule_lowering.iree.host_loops import conditional_loop, stacking_loop
from ferrule_lowering.iree.host_values import LARGEST_SIZE, ask_host, index, keep_alive
from ferrule_lowering.iree.signless import as_signless, restored, signless_spec
from ferrule_lowering.kernels import (
    dispatch,
    indexing,  # noqa: F401 (registers their code)
)
from ferrule_lowering.kernels.arrays import Memory
from ferrule_lowering.kernels.control import Interruptible, run_steps, run_while
from ferrule_lowering.kernels.dispatch import Dispatch, Launch
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.generator import Generator
from ferrule_lowering.kernels.lanes import fewest_lanes, find_lanes
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.kernels.workgroups import MOST_GROUPS
from ferrule_lowering.optimize.accesses import origin
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit
from ferrule_lowering.target import Machine

WORK_PER_CHUNK = cost.WORK_PER_POLL
#: The most batch elements in a block. With more, a step's values would leave the L1 cache.
_MOST_LANES = 256
#: With this much work per step, a single batch element fills the vectors.
_WIDE_LANE = 512
#: The fewest elements of a carry that is updated in place. Smaller ones are cheap to copy.
_FEWEST_IN_PLACE = 2**13
#: The number of batch elements in a block, if the batch size is not static.
_BLOCK = dims.run_time_size("lanes", 1, _MOST_LANES)


@dataclass(frozen=True)
class LoopKernel(Dispatch):
    """A loop as one kernel. It hides the loop from later passes, which are for IREE's codegen."""

    loop: Scan | While
    #: The positions of the carries that are updated in place.
    in_place: tuple[int, ...] = ()
    multiple_results = passes_operands_on = True

    @property
    def ties(self) -> dict[int, int]:
        return {n: n for n in self.in_place}

    @property
    def contents(self) -> Program:
        return self.loop.body

    def why_stored(self, result: int) -> str:
        return "a loop is a kernel of its own"

    def infer(self, *operands: Spec) -> list[Spec]:
        return self.loop.infer(*operands)

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        return self.loop.evaluate(*operands)

    def specialized(
        self, on_sizes: Callable[[Any], Any], on_programs: Callable[[Program], Program]
    ) -> Self:
        return replace(self, loop=self.loop.specialized(on_sizes, on_programs))

    def plan(self, operands: Sequence[Spec]) -> "Plan":
        return Plan(self, operands)

    def is_stepped(self, operands: Sequence[Var]) -> bool:
        """Returns whether the host calls the kernel repeatedly, for a chunk of steps at a time."""
        return isinstance(self.loop, While) or self.plan([x.spec for x in operands]).is_chunked

    def launch(self, *operands: Spec) -> Launch:
        """Generates the kernel. The host may call it in chunks, and poll for Ctrl-C in between."""
        return _launch(self, self.plan(operands), in_place=False)


def with_carries_in_place(kernel: LoopKernel, operands: Sequence[Var]) -> LoopKernel:
    """Marks large, partly updated carries as in place, if the loop has no batch axis to split."""
    loop, body = kernel.loop, kernel.loop.body
    arrays = list(map(viewed, operands))
    updated = tuple(
        n
        for n, x in enumerate(operands[: loop.carries])
        if cost.elements(x) >= _FEWEST_IN_PLACE
        and cost.count(x.shape[-1]) >= 8  # otherwise the kernel uses another layout
        and arrays.count(arrays[n]) == 1
        and origin(body, body.outputs[n]) == n
    )
    if not updated or kernel.plan([x.spec for x in operands]).axes:
        return kernel
    if kernel.is_stepped(operands):
        updated = tuple(n for n in updated if is_static(operands[n].shape))
    return replace(kernel, in_place=updated)


def _block_count(lanes: Size, fewest: int, step_work: int, is_shared: bool) -> Size:
    """Returns the number of blocks to split the batch into.

    Blocks should be large: each rereads the loop's weights, and must fill vectors and tiles.
    """

    def blocks_of(size: int) -> Size:
        return (dims.maximum(lanes, 1) - 1) // size + 1

    if not is_shared:
        return blocks_of(_MOST_LANES)
    is_wide = step_work >= _WIDE_LANE * cost.count(lanes)
    pairs = dims.minimum(blocks_of(2 * (fewest if is_wide else 128)), MOST_GROUPS // 2)
    return dims.maximum(dims.minimum(2 * pairs, lanes), blocks_of(_MOST_LANES))


class Plan:
    """How a loop's batch is divided among workgroups, and its steps into chunks."""

    batch_axes = staticmethod(find_lanes)

    def __init__(self, primitive: LoopKernel, specs: Sequence[Spec]) -> None:
        loop, self.machine = primitive.loop, primitive.machine
        self.operands, self.results = (
            tuple(map(Var, each)) for each in (specs, loop.infer(*specs))
        )
        self.step_work = max(cost.work(loop.body), 1)
        self.axes = self.batch_axes(Equation(loop, self.operands, self.results, None))
        self.lanes = next((y.shape[self.axes[y]] for y in self.results if y in self.axes), 1)
        #: Whether the body has a nested `While`, which chunking cannot interrupt.
        self.is_watched = any(isinstance(x.primitive, While) for x in loop.body.walk())
        self.block: Size = _BLOCK
        #: The most steps in one call of the kernel.
        self.chunk = dims.maximum(self.share_out(loop), 1)
        self.steps = loop.length if isinstance(loop, Scan) else self.chunk
        self.is_chunked = not is_static((self.steps, self.chunk)) or self.steps > self.chunk

    def share_out(self, loop: Scan | While) -> Size:
        """Sets `block` and `groups`, and returns the most steps that one call may take."""
        is_worth_threads = self.step_work * cost.repeats(loop) > cost.THREAD_WAKE_UP
        is_shared = is_worth_threads or cost.may_grow(*self.results)
        fewest = fewest_lanes(self.results[0], self.axes.get(self.results[0], 0))
        self.blocks = _block_count(self.lanes, fewest, self.step_work, is_shared)
        self.groups = MOST_GROUPS if is_shared else 1
        if isinstance(self.lanes, int):
            block = -(-self.lanes // int(self.blocks))
            self.block, self.groups = block, -(-self.lanes // block)
        work = cost.run_time_work(loop.body)
        return WORK_PER_CHUNK // (
            self.step_work if isinstance(work, int) else dims.maximum(work, 1)
        )

    def frame(self) -> Frame:
        return Frame("loop", self.machine, self.groups)

    def each_block(self, frame: Frame, run_block: Callable[[Index], None]) -> None:
        """Calls `run_block` with the first batch index of each of this workgroup's blocks."""
        code, sizes = frame.code, frame.sizes
        if isinstance(self.lanes, int) and isinstance(self.block, int):
            # The last workgroup may overlap the one before it. Both then write the same values.
            run_block(code.on_indices("minimum", code.group * self.block, self.lanes - self.block))
            return
        lanes, blocks = sizes.extent(self.lanes), sizes.extent(self.blocks)

        def sized_block(number: Index) -> None:
            first, last = (code.on_indices("divide", (number + n) * lanes, blocks) for n in (0, 1))
            with code.when(code.test("within", first, last)):
                sizes.enter(_BLOCK, code.on_indices("minimum", last - first, _MOST_LANES))
                run_block(first)
                sizes.leave()

        frame.each_task(self.blocks, sized_block)

    def part_of(self, var: Var) -> Spec:
        """Returns the spec of the part of `var` that one block of the batch holds."""
        sizes = enumerate(var.shape)
        return Spec(
            [self.block if n == self.axes.get(var) else size for n, size in sizes], var.dtype
        )


def _launch(primitive: LoopKernel, plan: Plan, in_place: bool) -> Launch:
    """Generates a loop's kernel. If `in_place`, stacked results are bound before the carries.

    Its parameters are the interrupt flag's address (if watched), the range of steps, the length,
    the operands and the results.
    """
    loop, frame = primitive.loop, plan.frame()
    code, sizes = frame.code, frame.sizes

    def shape_of(var: Var) -> Extents:
        return frame.shape(plan.part_of(var))

    generator = Generator(frame, shape_of)
    if plan.is_watched:
        generator = Interruptible(frame, shape_of, sizes.parameter(0))
    steps = loop.length if isinstance(loop, Scan) else LARGEST_SIZE
    start, stop, length = map(sizes.parameter, (0, steps, steps))
    last_vars, stack_vars = chunks(plan.results, loop.carries)
    tied = {last_vars[n]: plan.operands[n] for n in primitive.in_place}
    whole = {
        var: replace(frame.array_parameter("updated", var.spec), regions=frozenset([var]))
        if var in tied.values()
        else frame.array_parameter("operand", var.spec)
        for var in plan.operands
    }
    for var in stack_vars + last_vars if in_place else plan.results:
        if var not in tied:
            whole[var] = frame.array_parameter("result", var.spec)

    def run_block(first_lane: Index) -> None:
        def part(var: Var) -> Memory:
            starts = [first_lane if axis == plan.axes.get(var) else 0 for axis in range(var.ndim)]
            return whole[var].window(starts, shape_of(var))

        first, others = chunks(list(map(part, plan.operands)), loop.carries)
        carries = [x if x.regions else generator.copied(x) for x in first]
        if isinstance(loop, Scan):
            stacks = list(map(part, stack_vars))
            run_steps(generator, loop, (start, stop), length - 1, [*carries, *others], stacks)
        else:
            run_while(generator, loop, [*carries, *others], stop)
        for carry, var in zip(carries, last_vars, strict=True):
            if var not in tied:
                copy(code, carry, part(var))

    plan.each_block(frame, run_block)
    return frame.launch()


def call_watched(
    writer: Writer,
    launch: Launch,
    machine: Machine,
    indices: Sequence[str],
    operands: Sequence[Value],
    results: Sequence[Spec | Value],
) -> list[Value]:
    """Calls a kernel while Python watches for Ctrl-C, which stops it and fails the call."""
    address = writer.host(f"arith.index_castui {ask_host(writer, 'watch')} : i64 to index")
    values = dispatch.call(writer, launch, machine, [address, *indices], operands, results)
    keep_alive(writer, values[-1])  # waits for the kernel to finish
    ask_host(writer, "unwatch")
    return values


@emit.register
def _loop_kernel(primitive: LoopKernel, writer: Writer, *operands: Value) -> list[Value]:
    loop, plan = primitive.loop, primitive.plan([operand.spec for operand in operands])
    carries, others = chunks([as_signless(writer, operand) for operand in operands], loop.carries)
    carry_specs, stack_specs = chunks(
        [signless_spec(var.spec) for var in plan.results], loop.carries
    )
    steps, is_chunked = plan.steps, plan.is_chunked
    launch = _launch(primitive, plan, is_chunked)
    call = partial(
        call_watched if plan.is_watched else dispatch.call, writer, launch, primitive.machine
    )
    zero, length = index(writer, 0), index(writer, steps)

    def wanted(state: list[Value]) -> list[Spec | Value]:
        return [state[n] if n in primitive.in_place else x for n, x in enumerate(carry_specs)]

    def whole(state: list[Value]) -> list[Value]:
        return call([zero, length, length], state + others, [*wanted(state), *stack_specs])

    def chunk(
        start: str, state: list[Value], open_stacks: Callable[[], list[Value]]
    ) -> tuple[list[Value], list[Value]]:
        stop = writer.host(f"arith.addi {start}, {index(writer, plan.chunk)} : index")
        stop, stacks = writer.host(f"arith.minsi {stop}, {length} : index"), open_stacks()
        values = call([start, stop, length], state + others + stacks, [*stacks, *wanted(state)])
        return values[len(stacks) :], values[: len(stacks)]

    if isinstance(loop, While):
        results = conditional_loop(writer, carries, whole, primitive.in_place)
    elif is_chunked:
        results = stacking_loop(
            writer,
            steps,
            plan.chunk,
            carries,
            stack_specs,
            chunk,
            plan.step_work,
            primitive.in_place,
        )
    else:
        results = whole(carries)
    return [
        restored(writer, value, var.dtype) for value, var in zip(results, plan.results, strict=True)
    ]
