"""Disables effects and pullbacks for the batch elements that are inactive under `vmap`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ferrule.control.carrier import Threading
from ferrule.control.custom_primitives import CustomDerivative, Pullback, changed
from ferrule.control.foreign import Foreign
from ferrule.control.scan import scan_over
from ferrule.control.switch import choose
from ferrule.control.totals import TotalAdd
from ferrule.dims import Size
from ferrule.dtypes import BOOL
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ops.base import Batched, Effect
from ferrule.ops.pointwise import select
from ferrule.ops.shape import broadcast, with_lanes, zeros
from ferrule.spec import Spec
from ferrule.trace.builder import Function, bind, build, inline


def guarded(program: Program) -> Program:
    """Adds a boolean first input to `program`. False disables its effects and pullbacks."""
    threading = Threading(_needs_guard, _guard)
    return _with_flag(
        program, lambda is_active, *inputs: threading.through(program, inputs, [is_active])[0]
    )


def _with_flag(program: Program, function: Function) -> Program:
    return build(function, [Spec((), BOOL), *program.input_specs])


def _needs_guard(primitive: Primitive) -> bool:
    if isinstance(primitive, Foreign):
        return primitive.has_effect and primitive.batching is not None
    return isinstance(primitive, TotalAdd | CustomDerivative | Pullback)


def _guard(equation: Equation, operands: Sequence[Var], state: Sequence[Var]) -> list[Var]:
    primitive, (is_active,) = equation.primitive, state
    match primitive:
        case TotalAdd():
            bind(primitive, select(broadcast(is_active, operands[0].shape), operands[0], 0))
            return [is_active]
        case Foreign():
            primitive = _CallIf(primitive)
        case CustomDerivative(body=body, derivative=derivative, captures=captures):
            primitive = replace(
                primitive,
                body=guarded(body),
                derivative=changed(derivative, guarded),
                captures=captures + 1,
            )
        case Pullback(transposed=transposed, captures=captures):
            primitive = replace(primitive, transposed=_only_if(transposed), captures=captures + 1)
    return [*bind(primitive, is_active, *operands), is_active]


def _only_if(program: Program) -> Program:
    """Runs a pullback only if active. It may be nonlinear, so a zero cotangent is not enough."""

    def conditional(is_active: Var, *inputs: Var) -> list[Var]:
        return choose(
            is_active, [lambda: list(map(zeros, program.outputs)), lambda: inline(program, inputs)]
        )

    return _with_flag(program, conditional)


@dataclass(frozen=True)
class _CallIf(Effect):
    """A conditional foreign call. It exists only until batching turns it into a loop."""

    call: Foreign

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        def step(_: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
            return [], choose(rows[0], [list, lambda: bind(self.call, *rows[1:])])

        scan_over(step, [], [with_lanes(operand, lanes) for operand in operands], lanes)
        return []
