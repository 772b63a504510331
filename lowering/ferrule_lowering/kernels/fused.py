"""Kernels whose body is a fused part of a program."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ferrule.dtypes import NumPyArray
from ferrule.ir import Program
from ferrule.spec import Spec
from ferrule.trace.interpreter import interpret
from ferrule_lowering import cost
from ferrule_lowering.kernels import indexing  # noqa: F401 (registers their code)
from ferrule_lowering.kernels.arrays import Memory
from ferrule_lowering.kernels.dispatch import Dispatch, Launch
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.generator import Generator


@dataclass(frozen=True)
class FusedKernel(Dispatch):
    body: Program = field(repr=False)
    #: Pairs of a result and the operand that it overwrites.
    in_place: tuple[tuple[int, int], ...] = field(repr=False)
    #: For each result, why it was not fused into its readers.
    reasons: tuple[str, ...] = field(repr=False, compare=False)
    multiple_results = True

    @property
    def ties(self) -> dict[int, int]:
        return dict(self.in_place)

    @property
    def contents(self) -> Program:
        return self.body

    def why_stored(self, result: int) -> str:
        return (
            self.reasons[result] or "its reader is large work or the host's, or the kernel is full"
        )

    @property
    def work(self) -> int:
        return cost.work(self.body)

    def infer(self, *operands: Spec) -> list[Spec]:
        return self.body.output_specs

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        return interpret(self.body, operands)

    def specialized(
        self, on_sizes: Callable[[Any], Any], on_programs: Callable[[Program], Program]
    ) -> Self:
        return replace(self, body=on_programs(self.body))

    def overwriting(self, operand: int, result: int) -> Self | None:
        is_possible = result not in self.ties and self.can_overwrite(operand)
        return replace(self, in_place=(*self.in_place, (result, operand))) if is_possible else None

    def can_overwrite(self, operand: int) -> bool:
        """Returns whether a result of the same type could overwrite this operand."""
        raise NotImplementedError

    def parameters(self, frame: Frame) -> tuple[list[Memory], list[Memory]]:
        """Declares the kernel's bindings, and returns its operands and its results."""

        def declared(role: Any, spec: Spec) -> Memory:
            regions = frozenset([object()] if role != "operand" else [])
            return replace(frame.array_parameter(role, spec), regions=regions)

        ties = self.ties
        operands = [
            declared("updated" if position in ties.values() else "operand", spec)
            for position, spec in enumerate(self.body.input_specs)
        ]
        return operands, [
            operands[ties[position]] if position in ties else declared("result", spec)
            for position, spec in enumerate(self.body.output_specs)
        ]


@dataclass(frozen=True)
class SerialKernel(FusedKernel):
    """Runs any sequence of operations in a single workgroup."""

    def can_overwrite(self, operand: int) -> bool:
        return True

    def frame(self) -> Frame:
        return Frame("serial", self.machine, 1)

    def launch(self, *specs: Spec) -> Launch:
        frame = self.frame()
        generator, (operands, results) = Generator(frame), self.parameters(frame)
        pairs = zip(self.body.outputs, results, strict=True)
        generator.destinations = {var: y for var, y in pairs if y not in operands}
        owned: Sequence[Memory] = [x for x in operands if x.regions]
        generator.assign(results, generator.run(self.body, operands, owned))
        return frame.launch()
