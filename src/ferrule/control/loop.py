"""What all loops share. Every rule produces a loop of the transformed step, and never unrolls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, ClassVar

from ferrule.control.carrier import Carrier, Threading
from ferrule.dims import Size
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import (
    Flow,
    chunks,
    either,
    expand,
    keep_inputs,
    prune,
    reach,
    used_inputs,
)
from ferrule.ops.base import Batched, Tangent
from ferrule.ops.shape import move_axis
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build_open
from ferrule.transforms.batch import map_lanes, mapped_as
from ferrule.transforms.jvp import present, push_forward, tangent_flow

#: Maps the carries and one row of each stack to the new carries and a row of each output stack.
Step = Callable[[list[Var], list[Var]], tuple[Sequence[Var], Sequence[Var]]]
FlatStep = Callable[[list[Var], list[Var]], Sequence[Var]]


def row_of(stack: Var | Spec) -> Spec:
    return Spec(stack.shape[1:], stack.dtype)


@dataclass(frozen=True)
class Loop(Carrier):
    """A loop, whose operands are the carries, the stacks and the loop-invariant (shared) values.

    A stack has one row per step, like a scan's `xs`. The results are the final carries, followed by
    the stacks of the body's other outputs.
    """

    body: Program
    carries: int
    stacks: int
    #: How many leading carries control the loop, and so are never pruned.
    controls: ClassVar[int] = 0

    def groups(self, operands: Sequence[Any]) -> list[list[Any]]:
        return chunks(operands, self.carries, self.stacks)

    def loop(
        self, step: Step, carries: Sequence[Var], stacks: Sequence[Var]
    ) -> tuple[list[Var], list[Var]]:
        """Binds a loop of this kind with the body `step`, which may capture any value in scope."""

        def body(state: list[Var], rows: list[Var]) -> list[Var]:
            after, outputs = step(state, rows)
            return [*after, *outputs]

        final, results = chunks(self.flat_loop(body, carries, stacks), len(carries))
        return final, results

    def flat_loop(self, step: FlatStep, carries: Sequence[Var], stacks: Sequence[Var]) -> list[Var]:
        """Like `loop`, but the step and the loop each return one list, with the carries first."""
        specs = [*(carry.spec for carry in carries), *map(row_of, stacks)]
        body, captured = build_open(lambda *inputs: step(*chunks(inputs, len(carries))), specs)
        loop = replace(self, body=body, carries=len(carries), stacks=len(stacks))
        return bind(loop, *carries, *stacks, *captured)

    def settle(self, marked: Sequence[bool], flow: Flow = reach) -> tuple[list[bool], list[bool]]:
        """Propagates the marks to a fixed point. Returns masks of the body's inputs and outputs."""
        carries, others = chunks(marked, self.carries)
        while True:
            after, rows = chunks(flow(self.body, carries + others), self.carries)
            steered = [any(carries[: self.controls])] * self.carries
            if (widened := either(carries, after, steered)) == carries:
                return carries + others, carries + rows
            carries = widened

    def reach(self, marked: Sequence[bool], flow: Flow) -> list[bool]:
        return self.settle(marked, flow)[1]

    def prune(self, used: Sequence[bool]) -> tuple["Loop", list[bool], list[bool]]:
        carries, rows = chunks([True] * self.controls + list(used[self.controls :]), self.carries)
        while True:
            body = prune(self.body, carries + rows)
            read, stacks, shared = self.groups(used_inputs(body))
            if (widened := either(carries, read)) == carries:
                break
            carries = widened
        kept = carries + stacks + shared
        smaller = replace(
            self, body=keep_inputs(body, kept), carries=sum(carries), stacks=sum(stacks)
        )
        return smaller, kept, carries + rows

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[list[Var], list[Tangent]]:
        varying, varies = self.settle([t is not None for t in tangents], tangent_flow)
        carries, stacks, shared = self.groups(primals)
        carry_mask, stack_mask, _ = self.groups(varying)
        carry_tangents, stack_tangents, shared_tangents = self.groups(tangents)

        def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            state, state_tangents = chunks(state, self.carries)
            rows, row_tangents = chunks(rows, self.stacks)
            seeds = expand(state_tangents + row_tangents, carry_mask + stack_mask)
            values, found = push_forward(self.body, state + rows + shared, seeds + shared_tangents)
            after, outputs = chunks(values, self.carries)
            moved, stacked = chunks(present(found, values, varies), sum(carry_mask))
            return after + moved, outputs + stacked

        state, results = self.loop(
            step,
            carries + present(carry_tangents, carries, carry_mask),
            stacks + list(compress(stack_tangents, stack_mask)),
        )
        final, final_tangents = chunks(state, self.carries)
        results, result_tangents = chunks(results, len(varies) - self.carries)
        return final + results, expand(final_tangents + result_tangents, varies)

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        marked, mapped = self.settle([operand.mapped for operand in operands])
        carries, stacks, shared = self.groups(operands)

        def step(state: list[Var], rows: list[Var]) -> Any:
            outputs = map_lanes(self.body, lanes, [*map(Batched, state + rows, marked), *shared])
            return chunks(mapped_as(outputs, mapped, lanes), self.carries)

        final, results = self.loop(
            step,
            mapped_as(carries, marked[: self.carries], lanes),
            [move_axis(x.var, 0, 1) if x.mapped else x.var for x in stacks],
        )
        flags = mapped[self.carries :]
        results = [
            move_axis(y, 1, 0) if flag else y for y, flag in zip(results, flags, strict=True)
        ]
        return list(map(Batched, final + results, mapped))

    def thread(
        self, operands: Sequence[Var], state: Sequence[Var], threading: Threading
    ) -> tuple[list[Var], list[Var]]:
        carries, stacks, shared = self.groups(operands)

        def step(values: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            own, before = chunks(values, self.carries)
            outputs, after = threading.through(self.body, own + rows + shared, before)
            return outputs[: self.carries] + after, outputs[self.carries :]

        final, results = self.loop(step, [*carries, *state], stacks)
        return final[: self.carries] + results, final[self.carries :]

    def simplify(self, *operands: Var) -> list[Var] | None:
        from ferrule.control.loop_simplify import simplify_loop  # avoids an import cycle

        return simplify_loop(self, operands)
