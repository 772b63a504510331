"""Removes the operations that only mean something to transforms and to readers."""

from collections.abc import Sequence
from dataclasses import dataclass

from ferrule.composites.base import Composite
from ferrule.control.custom_primitives import Custom, Pullback
from ferrule.control.recompute import Remat
from ferrule.control.totals import TotalAdd
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import Flow
from ferrule.ops.base import Batched, Operation, Tangent
from ferrule.ops.pointwise import Detach
from ferrule.spec import Spec
from ferrule.trace.builder import Rule, bind, build, inline
from ferrule_lowering.legalize.rules import on
from ferrule_lowering.stablehlo.syntax import joined
from ferrule_lowering.stablehlo.writer import Value, Writer, emit


@on(Custom, Pullback, Detach, TotalAdd)
def drop_derivative_marks(primitive: Operation, *operands: Var) -> Var | Sequence[Var]:
    if isinstance(primitive, Pullback):
        primitive.refuse()
    if isinstance(primitive, Custom):
        return inline(primitive.body, operands)
    return operands[0] if isinstance(primitive, Detach) else []


def decompose(kept: type[Composite] | tuple[()] = ()) -> Rule:
    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if not isinstance(primitive, Composite) or isinstance(primitive, kept):
            return None
        return inline(primitive.body([x.spec for x in operands]), operands, rule)

    return rule


@dataclass(frozen=True)
class JointBarrier(Operation):
    """Its operands, once all are ready, as values that no compiler knows to be the same."""

    multiple_results = True

    def infer(self, *operands: Spec) -> Sequence[Spec]:
        return operands

    def evaluate(self, *operands: NumPyArray) -> Sequence[NumPyArray]:
        return operands

    def reach(self, marked: Sequence[bool], flow: Flow) -> Sequence[bool]:
        return marked

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[Sequence[Var], Sequence[Tangent]]:
        """A text that was read may hold one. It is only a hint, so tangents pass it by."""
        return bind(self, *primals), tangents

    def split(self, operands: Sequence[Var], linear: Sequence[bool]) -> Sequence[Var]:
        return operands

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        results = bind(self, *(operand.var for operand in operands))
        return [x._replace(var=var) for x, var in zip(operands, results, strict=True)]


@emit.register
def _joint_barrier(primitive: JointBarrier, writer: Writer, *operands: Value) -> list[Value]:
    names, results = (
        writer.use(*operands),
        [writer.like("optimization_barrier", x) for x in operands],
    )
    types = joined(x.type for x in operands)
    writer.statement(f"{writer.use(*results)} = stablehlo.optimization_barrier {names} : {types}")
    return results


def inline_remat(program: Program) -> Program:
    """A second run beside its first gets a barrier, or the two would be merged again."""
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
