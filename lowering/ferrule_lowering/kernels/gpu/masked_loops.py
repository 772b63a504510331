"""A `vmap` of a `while` as one kernel, in which each batch element tests its own condition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

from ferrule import dims
from ferrule.control.while_loop import While
from ferrule.dtypes import BOOL, NumPyArray
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.elementwise import bitwise_and, bitwise_xor
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import zeros
from ferrule.spec import Spec
from ferrule.trace.interpreter import interpret
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.iree.host_loops import repeated_loop
from ferrule_lowering.iree.host_values import LARGEST_SIZE, index
from ferrule_lowering.iree.signless import as_signless, restored, signless_spec
from ferrule_lowering.kernels import dispatch
from ferrule_lowering.kernels.arrays import Memory
from ferrule_lowering.kernels.control import run_while
from ferrule_lowering.kernels.dispatch import Launch
from ferrule_lowering.kernels.fused import FusedKernel
from ferrule_lowering.kernels.generator import Generator
from ferrule_lowering.kernels.gpu.loops import ThreadPlan
from ferrule_lowering.kernels.lanes import AxisClasses
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit

#: Reduces the batch's conditions to whether any batch element continues.
ANY = Reduce("max", (0,))


@dataclass(frozen=True)
class NoneFailed(Reduce):
    """Ends a loop once a batch element has failed a check. The others may take some more steps."""


NONE_FAILED = NoneFailed("min", (0,))


def tests_of(body: Program) -> list[Equation]:
    """Returns the equation that decides whether a loop goes on, and any `NONE_FAILED` beside it."""
    sources = {y: each for each in body.equations for y in each.results}
    if not (test := sources.get(body.outputs[0])):
        return []
    parts = [sources[x] for x in test.operands if x in sources]
    is_joined = test.primitive is bitwise_and and [x.primitive for x in parts[1:]] == [NONE_FAILED]
    return parts if is_joined else [test]


@dataclass(frozen=True)
class MaskedLoopKernel(FusedKernel):
    """A kernel whose body, for one batch element, is elementwise work and then a `While`.

    The loop's second carry holds each batch element's condition, and the first is `ANY` of them,
    perhaps joined with `NONE_FAILED`. A batch element that has failed keeps a true condition.
    """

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
    def loop(self) -> While:
        return cast(While, self.body.equations[-1].primitive)

    @property
    def may_fail(self) -> bool:
        return any(each.primitive == NONE_FAILED for each in self.loop.body.equations)

    @cached_property
    def axes(self) -> dict[Var, int]:
        """The batch axis of each value. Empty if anything but the loop's test mixes the batch."""
        last, classes = self.body.equations[-1], AxisClasses(self.body.walk())
        # A carry such as a step count may meet no other batched value.
        count = last.results[1].shape
        classes.join(*((y, 0) for y in last.results if dims.same(y.shape[:1], count)))
        lanes, ending = (last.results[1], 0), tests_of(self.loop.body)
        mixers = (x for x in classes.mixers_of(lanes) if x not in ending)
        is_independent = all(x.results == last.operands[:1] for x in mixers)
        axes = classes.members(lanes) if is_independent else {}
        return axes if axes.keys() >= set(last.results[1:]) else {}

    def why_stored(self, result: int) -> str:
        return "a loop is a kernel of its own"

    def can_overwrite(self, operand: int) -> bool:
        return False

    def launch(self, *operands: Spec) -> Launch:
        return _launch(self, MaskedPlan(self), is_resumable=False)


class MaskedPlan(ThreadPlan):
    def __init__(self, kernel: MaskedLoopKernel) -> None:
        self.machine, self.axes = kernel.machine, kernel.axes
        self.lanes = kernel.body.outputs[1].shape[0]
        self.chunk = dims.maximum(self.share_out(kernel.loop), 1)


def _launch(kernel: MaskedLoopKernel, plan: MaskedPlan, is_resumable: bool) -> Launch:
    """Generates the kernel. It takes a resume flag, a step limit, the operands and the results.

    If `is_resumable`, the results are updated in place: they hold the previous call's carries, and
    the first must be false on entry. A loop that may fail then also takes a false flag, and sets it
    if it does.
    """
    body, loop, frame = kernel.body, kernel.loop, plan.frame()
    code, last = frame.code, body.equations[-1]
    generator = Generator(frame, lambda var: frame.shape(plan.part_of(var)))
    resumes, most = map(frame.sizes.parameter, (0, LARGEST_SIZE))
    whole = {x: frame.array_parameter("operand", x.spec) for x in body.inputs}
    for y in body.outputs:
        whole[y] = frame.array_parameter("updated" if is_resumable else "result", y.spec)
    reports_failure = is_resumable and kernel.may_fail
    failure = frame.array_parameter("updated", body.outputs[0].spec) if reports_failure else None

    def run_block(lane: Index) -> None:
        def part(var: Var) -> Memory:
            starts = [lane if axis == plan.axes.get(var) else 0 for axis in range(var.ndim)]
            return whole[var].window(starts, frame.shape(plan.part_of(var)))

        start = replace(body, equations=body.equations[:-1], outputs=last.operands)
        first, shared = chunks(generator.run(start, list(map(part, body.inputs))), loop.carries)
        carries, (flag, *results) = list(map(generator.copied, first)), map(part, body.outputs)
        if is_resumable:
            with code.when(code.test("equal", resumes, 1)):
                generator.assign(carries, [results[0].row(Index()), *results])
        run_while(generator, loop, [*carries, *map(generator.stored, shared)], most)
        for carry, result in zip(carries[1:], results, strict=True):
            copy(code, carry, result)
        goes_on = carries[0].load(code, (), 1)
        if is_resumable:
            with code.when(goes_on):
                flag.store(code, (), goes_on)
        if failure:
            is_active = carries[1].load(code, (Index(),), 1)
            with code.when(has_failed := code.apply(bitwise_xor, is_active, goes_on)):
                failure.store(code, (), has_failed)

    plan.each_block(frame, run_block)
    if not is_resumable:  # the batch may be empty, so no batch element can write this
        whole[body.outputs[0]].store(code, (), code.constant(False, BOOL))
    return frame.launch()


@emit.register
def _masked_loop(kernel: MaskedLoopKernel, writer: Writer, *operands: Value) -> list[Value]:
    plan, specs = MaskedPlan(kernel), kernel.body.output_specs
    launch = _launch(kernel, plan, is_resumable=True)
    given, most = [as_signless(writer, x) for x in operands], index(writer, plan.chunk)

    def chunk(resumes: str, carries: Sequence[Value]) -> tuple[list[Value], list[Value]]:
        goes_on, *failed = (
            writer.compose(lambda: zeros(specs[0])) for _ in range(1 + kernel.may_fail)
        )
        state = [goes_on, *carries, *failed]
        found = dispatch.call(writer, launch, kernel.machine, [resumes, most], given + state, state)
        return [found[0], *found[len(specs) :]], found[1 : len(specs)]

    results = repeated_loop(writer, list(map(signless_spec, specs[1:])), chunk, given)
    stopped = writer.compose(lambda: zeros(specs[0]))
    return [
        stopped,
        *(restored(writer, y, x.dtype) for y, x in zip(results, specs[1:], strict=True)),
    ]
