"""A whole loop as one kernel, with a workgroup or a thread for each independent batch element."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ferrule.control.scan import Scan
from ferrule.control.switch import Switch
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.ir import Var
from ferrule.ops.indexing import Gather
from ferrule.spec import Spec
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.gpu.sequences import ThreadScan
from ferrule_lowering.kernels.gpu.steps import MOST_STEPS, LoopSteps, sharing_for
from ferrule_lowering.kernels.gpu.teams import team_frame
from ferrule_lowering.kernels.lanes import find_thread_lanes
from ferrule_lowering.kernels.loop import LoopKernel, Plan


@dataclass(frozen=True)
class ThreadLoopKernel(LoopKernel):
    def plan(self, operands: Sequence[Spec]) -> "ThreadPlan":
        return ThreadPlan(self, operands)


class ThreadPlan(Plan):
    batch_axes = staticmethod(find_thread_lanes)

    def share_out(self, loop: Scan | While) -> Size:
        self.block = 1
        sizes = {x: self.part_of(x).size for x in self.axes}
        has_scan = any(isinstance(each.primitive, ThreadScan) for each in loop.body.walk())
        parts = (self.part_of(x).size for x in visited(loop))
        self.sharing = sharing = sharing_for(parts, has_scan)
        self.groups = sharing.most_groups
        body_steps = LoopSteps(sharing.members, sizes).of(loop.body)
        #: The loop iterations that one thread runs for each step of this loop.
        self.steps_inside = (body_steps + 1) * sharing.turns(self.lanes, self.groups)
        return MOST_STEPS // self.steps_inside

    def frame(self) -> Frame:
        return team_frame(
            "loop", self.machine, self.sharing.team, self.groups, self.sharing.threads
        )

    def each_block(self, frame: Frame, run_block: Callable[[Index], None]) -> None:
        frame.each_task(self.lanes, run_block)


def visited(loop: Scan | While) -> Iterator[Var]:
    """Yields the values of which a step may visit every element, unlike a table that it indexes."""
    yield from (*loop.body.inputs[: loop.carries], *loop.body.outputs)
    for primitive, operands, results, _ in loop.body.walk():
        yield from results
        if not isinstance(primitive, Gather | Scan | While | Switch):
            yield from operands
