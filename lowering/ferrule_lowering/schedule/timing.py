"""Makes a program tell the host as each of its kernels ends, for `profile`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ferrule.ir import Equation, Program, Var
from ferrule.ops.base import Effect
from ferrule.source import Location
from ferrule.trace.builder import bind, build, inline
from ferrule_lowering.iree.host_loops import exported
from ferrule_lowering.iree.signless import as_signless
from ferrule_lowering.kernels.dispatch import Dispatch
from ferrule_lowering.schedule.report import kind, lines
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit

_SIGNATURE = "(i64, !hal.buffer_view) -> i64"


class Timed(NamedTuple):
    kind: str
    lines: list[Location]


@dataclass(frozen=True)
class Mark(Effect):
    """Waits for its operand, and then gives the host its number."""

    number: int


@emit.register
def _mark(mark: Mark, writer: Writer, x: Value) -> list[Value]:
    number = writer.host(f"arith.constant {mark.number} : i64")
    view = exported(writer, as_signless(writer, x))  # which waits
    writer.declarations["mark"] = f"  func.func private @host.mark{_SIGNATURE}"
    writer.host(f"func.call @host.mark({number}, {view}) : {_SIGNATURE}")
    return []


def with_marks(program: Program) -> tuple[Program, list[Timed]]:
    """A kernel has the number that `report` gives it. 0 marks the end of foreign code."""
    kernels: list[Timed] = []

    def marked(own: Program) -> Program:
        return build(lambda *inputs: inline(own, inputs, rule), own.input_specs)

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        primitive = equation.primitive
        results = bind(primitive.map_programs(marked), *operands)
        if isinstance(primitive, Dispatch):
            kernels.append(Timed(kind(equation), lines(equation)))
            bind(Mark(len(kernels)), *results[:1])
        elif primitive.multiple_results and results:
            bind(Mark(0), *results[:1])
        return results

    return marked(program), kernels
