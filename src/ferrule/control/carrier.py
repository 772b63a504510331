"""What the primitives with nested programs have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ferrule.errors import ShapeError
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.base import Operation
from ferrule.ops.shape import known_value
from ferrule.spec import Spec
from ferrule.trace.builder import inline
from ferrule.transforms.rewrite import apply_rules


@dataclass(frozen=True)
class Threading:
    """Turns effects into state that is threaded through a program and its nested programs."""

    handles: Callable[[Primitive], bool]
    #: Maps an equation, its operands and the state to the results followed by the new state.
    handler: Callable[[Equation, Sequence[Var], Sequence[Var]], Sequence[Var]]
    #: Tells from the state whether a while loop may take another step.
    may_continue: Callable[[Sequence[Var]], Var] | None = None

    def through(
        self, program: Program, operands: Sequence[Var], state: Sequence[Var]
    ) -> tuple[list[Var], list[Var]]:
        """Appends `program` to the trace. Returns its outputs and the final state."""

        def rule(equation: Equation, inputs: Sequence[Var]) -> Sequence[Var] | None:
            nonlocal state
            primitive = equation.primitive
            if self.handles(primitive):
                results, state = chunks(
                    self.handler(equation, inputs, state), len(equation.results)
                )
                return results
            if self.acts_inside(primitive) or self._may_stop(primitive, state):
                assert isinstance(primitive, Carrier)
                results, state = primitive.thread(inputs, state, self)
                return results
            return None

        return inline(program, operands, rule), list(state)

    def acts_inside(self, primitive: Primitive) -> bool:
        """Whether the nested programs of `primitive` have an effect that is handled here."""
        inside = (x.primitive for program in primitive.programs for x in program.walk())
        return any(map(self.handles, inside))

    def _may_stop(self, primitive: Primitive, state: Sequence[Var]) -> bool:
        """Whether an earlier effect may have to stop a while loop that has no effects itself."""
        may_have_failed = self.may_continue is not None and known_value(state[0]) is None
        return may_have_failed and isinstance(primitive, Carrier) and primitive.may_never_end


def without_effects(
    program: Program, which: Callable[[Primitive], bool] = lambda _: True
) -> Program:
    """Removes the effects that `which` selects, so that a second run does not repeat them."""

    def drop(equation: Equation, operands: Sequence[Var]) -> list[Var] | None:
        primitive = equation.primitive
        return [] if not equation.results and not primitive.programs and which(primitive) else None

    return apply_rules(program, drop) if program.has_effect else program


@dataclass(frozen=True)
class Carrier(Operation):
    """An operation with nested programs: the parameters that are a `Program` or a tuple of them."""

    multiple_results = True

    def _carried(self) -> dict[str, Program | tuple[Program, ...]]:
        return {
            key: value
            for key, value in self.params.items()
            if isinstance(value[0] if isinstance(value, tuple) and value else value, Program)
        }

    @property
    def programs(self) -> list[Program]:
        groups = self._carried().values()
        return [
            each for group in groups for each in (group if isinstance(group, tuple) else [group])
        ]

    @property
    def may_never_end(self) -> bool:
        """Whether this is a while loop, or holds one."""
        return any(map(holds_while_loop, self.programs))

    def map_programs(self, function: Callable[[Program], Program]) -> Self:
        changes = {
            key: tuple(map(function, value)) if isinstance(value, tuple) else function(value)
            for key, value in self._carried().items()
        }
        return replace(self, **changes)

    def thread(
        self, operands: Sequence[Var], state: Sequence[Var], threading: Threading
    ) -> tuple[list[Var], list[Var]]:
        """Binds this operation with `state` threaded through each run of its programs."""
        raise NotImplementedError

    def require(self, what: str, found: Sequence[Spec], expected: Sequence[Spec]) -> None:
        if list(found) != list(expected):
            raise ShapeError(f"{self.name}: {what} must be {list(expected)}, not {list(found)}")


def holds_while_loop(program: Program) -> bool:
    primitives = (equation.primitive for equation in program.equations)
    return any(isinstance(each, Carrier) and each.may_never_end for each in primitives)
