"""Keeps IREE within the buffers that a kernel may have, and out of the caller's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ferrule.dtypes import NumPyArray
from ferrule.ir import Equation, Program, Var
from ferrule.ops.base import Operation
from ferrule.ops.shape import Reshape
from ferrule.ops.slicing import UpdateSlice
from ferrule.spec import Spec
from ferrule.trace.builder import Rule, bind, build, inline, producer
from ferrule_lowering.legalize.indexing import MaskedScatter
from ferrule_lowering.legalize.rules import Barrier, barrier, forced_copy
from ferrule_lowering.legalize.signless import as_signless
from ferrule_lowering.stablehlo.writer import Value, Writer, emit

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


@dataclass(frozen=True)
class KeepAlive(Operation):
    """A use that comes after all others, so that IREE cannot update its operand in place."""

    multiple_results = True

    @property
    def has_effect(self) -> bool:
        return True

    def infer(self, x: Spec) -> list[Spec]:
        return []

    def evaluate(self, x: NumPyArray) -> list[NumPyArray]:
        return []


@emit.register
def _keep_alive(primitive: KeepAlive, writer: Writer, x: Value) -> list[Value]:
    x = as_signless(writer, x)  # StableHLO's own barrier is removed if it is unused
    writer.assign(f"util.optimization_barrier {x.name} : {x.type}", x.spec)
    return []


def _updated_in_place(x: Var) -> Var:
    """The array that `x` is an updated form of."""
    in_place = MaskedScatter | UpdateSlice | Reshape
    while (source := producer(x)) and isinstance(source.primitive, in_place):
        x = source.operands[0]
    return x


def protect_arguments(program: Program, donated: Mapping[int, int]) -> Program:
    """IREE writes into any argument that it last uses in an update.

    `donated` maps the inputs that may be overwritten to the outputs that take their memory.
    IREE writes such an output while it still reads the input, so it is first stored elsewhere.
    """
    writes = any(
        isinstance(each.primitive, MaskedScatter | UpdateSlice) or each.primitive.multiple_results
        for each in program.walk()
    )
    donors = {output: position for position, output in donated.items()}

    def protected(*inputs: Var) -> list[Var]:
        outputs = inline(program, inputs)
        for position, output in enumerate(outputs if donated else ()):
            is_in_place = (
                position in donors and _updated_in_place(output) is inputs[donors[position]]
            )
            outputs[position] = output if is_in_place else forced_copy(output)
        for position, argument in enumerate(inputs if writes else ()):
            if position not in donated:
                bind(KeepAlive(), argument)
        return outputs

    return replace(build(protected, program.input_specs), signature=program.signature)
