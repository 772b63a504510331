"""Fuses the remaining operations on a GPU. Reductions and products fuse producers and epilogues."""

from collections.abc import Sequence

from ferrule.ir import Equation, Program
from ferrule.ops.shape import Reshape
from ferrule_lowering.kernels.gpu.products import TiledProduct
from ferrule_lowering.kernels.gpu.steps import MOST_STEPS
from ferrule_lowering.kernels.gpu.tiles import ANCHORS, ThreadSerialKernel, ThreadTileKernel
from ferrule_lowering.schedule.fusion import Fusion, Group, Use
from ferrule_lowering.schedule.gpu.forms import ThreadForms
from ferrule_lowering.schedule.gpu.kinds import kind_of, steps_of
from ferrule_lowering.schedule.kinds import Kind
from ferrule_lowering.schedule.plan import LONGEST_KERNEL, Planner
from ferrule_lowering.target import Machine

#: The most operations per element fused into a product's operand, which is read many times.
_MOST_IN_A_FACTOR = 4


def fuse_for_threads(program: Program, machine: Machine) -> Program:
    return _Planner.planned(program, machine)


class _Fusion(Fusion):
    kind_of = staticmethod(kind_of)

    def through_view(self, view: Equation, use: Use) -> Use:
        found = super().through_view(view, use)
        return (
            found._replace(obstacle=use.obstacle) if isinstance(view.primitive, Reshape) else found
        )

    def _has_anchor(self, group: Group) -> bool:
        return any(isinstance(self.equations[n].primitive, ANCHORS) for n in group.members)

    def limit(self, group: Group, equation: Equation, uses: Sequence[Use]) -> str:
        steps = [step for use in uses for step in use.path]
        readers = (self.equations[n].primitive for n, _ in steps if isinstance(n, int))
        if isinstance(equation.primitive, ANCHORS):
            is_in_step = all(isinstance(view, Reshape) for _, view in steps)
            if group.kind is not Kind.MAP or not is_in_step or self._has_anchor(group):
                return (
                    f"{equation.primitive.name} takes only the elementwise work on its own result"
                )
        elif self.work_of(equation.results[0]) > _MOST_IN_A_FACTOR and any(
            isinstance(each, TiledProduct) for each in readers
        ):
            return "a product reads each element many times"
        return super().limit(group, equation, uses)

    def merged(self, first: Group, second: Group, uses: Sequence[Use]) -> bool:
        are_both_anchored = self._has_anchor(first) and self._has_anchor(second)
        return not are_both_anchored and super().merged(first, second, uses)


class _Planner(Planner):
    forms, fusion_class = ThreadForms, _Fusion
    serial, tiled = ThreadSerialKernel, ThreadTileKernel

    def length(self, equation: Equation) -> int:
        return max(
            super().length(equation), int(steps_of(equation)) * LONGEST_KERNEL // MOST_STEPS + 1
        )
