"""Keeps IREE's fusion within the buffers that a kernel may have."""

from collections.abc import Sequence

from ferrule.ir import Equation, Var
from ferrule.trace.builder import Rule, bind
from ferrule_lowering.legalize.rules import Barrier, barrier

#: The runtime refuses a kernel with more than 32 buffers. This leaves room for its results.
_MOST_FUSED_INPUTS = 16


def limit_fusion() -> Rule:
    """Breaks a chain of operations before it reads too many different arrays."""
    sources: dict[Var, frozenset[Var]] = {}

    def read_by(operand: Var) -> frozenset[Var]:
        return sources.get(operand, frozenset([operand]))

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if primitive.multiple_results or isinstance(primitive, Barrier):
            return None
        if len(frozenset().union(*map(read_by, operands))) > _MOST_FUSED_INPUTS:
            operands = [barrier(x) if len(read_by(x)) > 1 else x for x in operands]
        (result,) = bind(primitive, *operands)
        sources[result] = frozenset().union(*map(read_by, operands))
        return [result]

    return rule
