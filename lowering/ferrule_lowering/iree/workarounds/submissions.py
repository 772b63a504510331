"""Splits submissions, since IREE's time to schedule one is cubic in its number of outputs."""

from collections.abc import Sequence
from dataclasses import dataclass

from ferrule.ir import Equation, Program, Var
from ferrule.ops.base import Effect
from ferrule.trace.builder import bind, build, inline
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit

_MOST_OUTPUTS = 96


@dataclass(frozen=True)
class Submit(Effect):
    """Separates the kernels before and after it into different submissions, without waiting."""


def submit(writer: Writer) -> None:
    writer.host(f"util.optimization_barrier {writer.host('arith.constant 0 : i32')} : i32")


@emit.register
def _submit(primitive: Submit, writer: Writer) -> list[Value]:
    submit(writer)
    return []


def split_submissions(program: Program) -> Program:
    outputs, pending = set(program.outputs), set[Var]()

    def rule(equation: Equation, operands: Sequence[Var]) -> None:
        pending.update(own := outputs.intersection(equation.results))
        if len(pending) > _MOST_OUTPUTS:
            bind(Submit())
            pending.intersection_update(own)

    if len(outputs) <= _MOST_OUTPUTS:
        return program
    return build(lambda *inputs: inline(program, inputs, rule), program.input_specs)
