"""Inlines or drops the operations that matter only to transforms and to people who read the IR."""

from collections.abc import Callable, Sequence

from ferrule.composites.base import Composite
from ferrule.control.custom_primitives import Custom, Pullback
from ferrule.control.recompute import Remat
from ferrule.control.totals import TotalAdd
from ferrule.ir import Equation, Program, Var
from ferrule.ops.base import Operation
from ferrule.ops.pointwise import Detach
from ferrule.trace.builder import Rule, bind, build, inline
from ferrule_lowering.barriers import JointBarrier
from ferrule_lowering.rules import on


@on(Custom, Pullback, Detach, TotalAdd)
def drop_derivative_marks(primitive: Operation, *operands: Var) -> Var | Sequence[Var]:
    if isinstance(primitive, Pullback):
        primitive.refuse()
    if isinstance(primitive, Custom):
        return inline(primitive.body, operands)
    return operands[0] if isinstance(primitive, Detach) else []


def decompose(is_kept: Callable[[Equation], bool] = lambda _: False) -> Rule:
    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if not isinstance(primitive, Composite) or is_kept(equation):
            return None
        return inline(primitive.body([x.spec for x in operands]), operands, rule)

    return rule


def inline_remat(program: Program) -> Program:
    """Inlines `Remat`s. A recomputation beside its original gets a barrier, to prevent CSE."""
    remats = [each.primitive for each in program.equations if isinstance(each.primitive, Remat)]
    has_first_run = not all(remat.is_repeat for remat in remats)

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        primitive = equation.primitive.map_programs(inline_remat)
        if not isinstance(primitive, Remat):
            return bind(primitive, *operands)
        needs_barrier = primitive.is_repeat and has_first_run and operands
        return inline(
            primitive.body, bind(JointBarrier(), *operands) if needs_barrier else operands
        )

    return build(lambda *inputs: inline(program, inputs, rule), program.input_specs)
