"""Turns effects into values that are threaded through a program."""

from collections.abc import Callable, Sequence

from ferrule.control.carrier import Carrier
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.trace.builder import inline

#: The new state, from an effect's equation, its operands and the state before it.
Handler = Callable[[Equation, Sequence[Var], Sequence[Var]], Sequence[Var]]


def thread(
    program: Program,
    operands: Sequence[Var],
    state: Sequence[Var],
    handles: Callable[[Primitive], bool],
    handler: Handler,
) -> tuple[list[Var], list[Var]]:
    """Appends `program` with `handler` in place of each effect that it `handles`, at any depth.

    Gives the outputs and the last state.
    """

    def through(
        nested: Program, inputs: Sequence[Var], before: Sequence[Var]
    ) -> tuple[list[Var], list[Var]]:
        return thread(nested, inputs, before, handles, handler)

    def rule(equation: Equation, inputs: Sequence[Var]) -> Sequence[Var] | None:
        nonlocal state
        primitive = equation.primitive
        if handles(primitive):
            state = handler(equation, inputs, state)
            return []
        if any(handles(inner.primitive) for each in primitive.programs for inner in each.walk()):
            assert isinstance(primitive, Carrier)
            results, state = primitive.thread(inputs, state, through)
            return results
        return None

    return inline(program, operands, rule), list(state)
