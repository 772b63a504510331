"""Runs a loop of independent steps as one kernel, with the steps divided among workgroups."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from ferrule import dims
from ferrule.control.while_loop import While
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program
from ferrule.ir.dataflow import chunks
from ferrule.spec import Spec
from ferrule_lowering import cost
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.codegen.ir import Registers
from ferrule_lowering.iree.signless import as_signless, restored, signless_spec
from ferrule_lowering.kernels.control import Interruptible, run_steps
from ferrule_lowering.kernels.dispatch import Dispatch, Launch
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.loop import call_watched
from ferrule_lowering.kernels.workgroups import FEW_GROUPS, group_count
from ferrule_lowering.optimize.independence import ParallelScan
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit


@dataclass(frozen=True)
class ParallelKernel(Dispatch):
    """Runs a `ParallelScan`, and updates its carries in place."""

    loop: ParallelScan
    multiple_results = True

    @property
    def contents(self) -> Program:
        return self.loop.body

    @property
    def ties(self) -> dict[int, int]:
        return {n: n for n in range(self.loop.carries)}

    @property
    def work(self) -> int:
        return cost.work(self.loop.body) * cost.count(self.loop.length)

    def why_stored(self, result: int) -> str:
        return "a loop is a kernel of its own"

    def infer(self, *operands: Spec) -> list[Spec]:
        return self.loop.infer(*operands)

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        return self.loop.evaluate(*operands)

    def specialized(
        self, on_sizes: Callable[[Any], Any], on_programs: Callable[[Program], Program]
    ) -> Self:
        return replace(self, loop=self.loop.specialized(on_sizes, on_programs))

    def launch(self, *operands: Spec) -> Launch:
        """Generates the kernel, with one workgroup if steps would race to rewrite whole carries."""
        most = int(min(dims.bounds(self.loop.length)[1], max(group_count(self.work), FEW_GROUPS)))
        launch, is_in_place = self._launch(operands, max(most, 1))
        return launch if is_in_place else self._launch(operands, 1)[0]

    def _launch(self, operands: tuple[Spec, ...], groups: int) -> tuple[Launch, bool]:
        """Returns the launch, and whether every step updates the carries in place.

        The kernel's first parameter is the address of the flag that Ctrl-C sets.
        """
        loop, frame = self.loop, Frame("steps", self.machine, groups)
        code, generator = frame.code, Interruptible(frame, frame.shape, frame.sizes.parameter(0))
        carries, others = chunks(operands, loop.carries)
        arrays = [
            replace(frame.array_parameter("updated", x), regions=frozenset([object()]))
            for x in carries
        ]
        arrays += (frame.array_parameter("operand", x) for x in others)
        results = [
            frame.array_parameter("result", x) for x in self.infer(*operands)[loop.carries :]
        ]
        last, in_place = Index.of(frame.sizes.extent(loop.length)) - 1, list[bool]()
        start, stop = frame.share_of(loop.length)

        def stretch(first: Index, _: Registers) -> None:
            steps = first, code.on_indices("minimum", first + self._steps_per_poll, stop)
            with code.when(generator.may_go_on()):
                in_place.append(run_steps(generator, loop, steps, last, arrays, results))

        code.loop(start, stop, self._steps_per_poll, stretch)
        return frame.launch(), all(in_place)

    @property
    def _steps_per_poll(self) -> int:
        has_while = any(isinstance(each.primitive, While) for each in self.loop.body.walk())
        return 1 if has_while else max(2**12 // max(cost.work(self.loop.body), 1), 1)


@emit.register
def _parallel(kernel: ParallelKernel, writer: Writer, *operands: Value) -> list[Value]:
    given, count = [x.spec for x in operands], kernel.loop.carries
    specs, signless = kernel.infer(*given), [as_signless(writer, x) for x in operands]
    wanted: list[Spec | Value] = [*signless[:count], *map(signless_spec, specs[count:])]
    values = call_watched(writer, kernel.launch(*given), kernel.machine, [], signless, wanted)
    return [restored(writer, x, spec.dtype) for x, spec in zip(values, specs, strict=True)]
