"""What the primitives with nested programs have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ferrule.errors import ShapeError
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.base import Operation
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
            if any(self.handles(e.primitive) for each in primitive.programs for e in each.walk()):
                assert isinstance(primitive, Carrier)
                results, state = primitive.thread(inputs, state, self)
                return results
            return None

        return inline(program, operands, rule), list(state)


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
