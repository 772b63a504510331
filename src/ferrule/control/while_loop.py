"""The `While` primitive: a loop whose number of steps depends on data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from ferrule import dims, dtypes
from ferrule.control.carrier import Threading, without_effects
from ferrule.control.loop import Loop
from ferrule.control.masking import map_active_lanes, where_active
from ferrule.control.recompute import STEPS, replay
from ferrule.control.scan import scan_over
from ferrule.control.switch import choose
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import chunks, merge, separate
from ferrule.ops.base import Batched
from ferrule.ops.elementwise import bitwise_and, less, maximum
from ferrule.ops.pointwise import add
from ferrule.ops.reduce import reduce_all
from ferrule.ops.shape import is_all, size_value, with_lanes
from ferrule.spec import Spec
from ferrule.trace.builder import bind, inline
from ferrule.trace.interpreter import interpret
from ferrule.transforms.split import split


@dataclass(frozen=True)
class While(Loop):
    """Loops while the first carry is true. The body computes the condition, with its effects."""

    stacks: int = field(default=0, repr=False)
    controls = 1

    @property
    def may_never_end(self) -> bool:
        return True

    def infer(self, *operands: Spec) -> list[Spec]:
        self.require("the operands", operands, self.body.input_specs)
        self.require("the first carry", operands[:1], [Spec((), dtypes.BOOL)])
        self.require("the new carries", self.body.output_specs, operands[: self.carries])
        return self.body.output_specs

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        carries, _, shared = self.groups(operands)
        while carries[0]:
            carries = interpret(self.body, carries + shared)
        return carries

    def split(self, operands: Sequence[Var], linear: Sequence[bool]) -> list[Var]:
        """Saves only the initial carry and the step count. The linear half replays the loop."""
        marked, waiting = self.settle(linear)
        first, _, shared = self.groups(operands)
        known_shared = separate(shared, marked[self.carries :])[0]
        known_first = separate(first, waiting)[0]
        known = split(self.body, marked, waiting).known

        def counted(state: list[Var], _: list[Var]) -> tuple[list[Var], list[Var]]:
            after = inline(known, state[:-1] + known_shared)[: len(known_first)]
            return [*after, add(state[-1], 1)], []

        (*final, count), _ = self.loop(counted, [*known_first, size_value(0)], [])
        body = without_effects(self.body)

        # Steps past the count do nothing, so under vmap all batch elements can run to the largest
        # count.
        def masked(state: list[Var], _: list[Var]) -> tuple[list[Var], list[Var]]:
            number, *carries = state
            after = choose(
                less(number, count), [lambda: carries, partial(inline, body, carries + shared)]
            )
            return [add(number, 1), *after], []

        def steps() -> list[Var]:
            return separate(scan_over(masked, [size_value(0), *first], [], STEPS)[0][1:], waiting)[
                1
            ]

        return merge(final, replay(maximum(count, 1), steps), waiting)

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        if not self.settle([operand.mapped for operand in operands])[1][0]:
            return super().batch(lanes, *operands)
        first, _, shared = self.groups(operands)
        start = [with_lanes(carry, lanes) for carry in first]

        def step(state: list[Var], _: list[Var]) -> tuple[list[Var], list[Var]]:
            active, *carries = state[1:]
            inputs = [Batched(carry, True) for carry in state[1:]] + shared
            going, *new = map_active_lanes(self.body, lanes, active, inputs)
            going = bitwise_and(active, going)
            return [
                reduce_all("max", going),
                going,
                *map(partial(where_active, active), new, carries),
            ], []

        final = (
            start
            if dims.same(lanes, 0)
            else self.loop(step, [reduce_all("max", start[0]), *start], [])[0][1:]
        )
        return [Batched(carry, True) for carry in final]

    def thread(
        self, operands: Sequence[Var], state: Sequence[Var], threading: Threading
    ) -> tuple[list[Var], list[Var]]:
        first, _, shared = self.groups(operands)

        def guarded(carries: list[Var], state: Sequence[Var]) -> list[Var]:
            if threading.may_continue:
                carries = [bitwise_and(carries[0], threading.may_continue(state)), *carries[1:]]
            return [*carries, *state]

        if not threading.acts_inside(self):
            # No step changes the state, so it only decides whether the loop starts.
            return bind(self, *guarded(first, state)[: self.carries], *shared), list(state)

        def step(values: list[Var], _: list[Var]) -> tuple[list[Var], list[Var]]:
            own, before = chunks(values, self.carries)
            return guarded(*threading.through(self.body, own + shared, before)), []

        final, after = chunks(self.loop(step, guarded(first, state), [])[0], self.carries)
        return final, after

    def simplify(self, *operands: Var) -> list[Var] | None:
        return (
            list(operands[: self.carries])
            if is_all(operands[0], False)
            else super().simplify(*operands)
        )


def loop_while(step: Callable[[list[Var]], Sequence[Var]], first: Sequence[Var]) -> list[Var]:
    """Binds a loop of `step`, which may capture values. It runs while the first carry is true."""
    return While(Program((), (), ()), 0).loop(lambda state, _: (step(state), []), first, [])[0]
