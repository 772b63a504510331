"""Runs a program for each row, in one workgroup, or in one thread if the row is tiny."""

from dataclasses import dataclass, replace
from typing import Self

from ferrule import dims
from ferrule.dims import Size
from ferrule.ops.pointwise import add
from ferrule.spec import Spec
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.kernels.arrays import Array, filled
from ferrule_lowering.kernels.block_split import closed
from ferrule_lowering.kernels.blocking import shares
from ferrule_lowering.kernels.blocks import BlockKernel, length_of
from ferrule_lowering.kernels.dispatch import Launch
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.generator import Generator
from ferrule_lowering.kernels.gpu.frame import THREADS, Team
from ferrule_lowering.kernels.gpu.steps import Sharing, Steps, sharing_for
from ferrule_lowering.kernels.gpu.teams import team_frame
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.kernels.operations import combined
from ferrule_lowering.kernels.rows import RowKernel, flat_operand

#: Caps the workgroups of a kernel that sums over rows, as each stores its own partial sum.
_MOST_SUMMING_GROUPS = 2**9
#: The queries in a block. With a head size of 64, each thread then has one tile of the result.
QUERIES = 32


@dataclass(frozen=True)
class ThreadRowKernel(RowKernel):
    @property
    def _sharing(self) -> Sharing:
        values = (x for each in self.body.walk() for x in (*each.operands, *each.results))
        return sharing_for((x.spec.size for x in values), any(self.sums))

    def with_enough_groups(self) -> Self:
        most = _MOST_SUMMING_GROUPS if any(self.sums) else self._sharing.most_groups
        return replace(self, groups=max(int(min(dims.bounds(self.rows)[1], most)), 1))

    @property
    def steps(self) -> Size:
        sharing = self._sharing
        return (Steps(sharing.members).of(self.body) + 1) * sharing.turns(self.rows, self.groups)

    def ahead(self, code: Code, row: Array, step: Extent) -> Extent:
        return 0

    def launch(self, *operands: Spec) -> Launch:
        team, threads = self._sharing
        frame = team_frame("rows", self.machine, team, self.groups, threads)
        code, generator = frame.code, Generator(frame)
        arrays = [flat_operand(frame, operand) for operand in operands]
        results = [frame.array_parameter("result", spec) for spec in self.infer()]
        totals = {n: y.row(code.group) for n, y in enumerate(results) if self.sums[n]}
        for total in totals.values():
            frame.start_groups(self.groups)
            copy(code, filled(total.shape, 0, total.dtype), total)

        def one_row(row: Index) -> None:
            values = generator.run(self.body, self.row_inputs(frame, arrays, row))
            for n, value in enumerate(values):
                if total := totals.get(n):
                    copy(code, combined(add, total.dtype, total, value), total)
                else:
                    copy(code, value, results[n].row(row))

        frame.each_task(self.rows, one_row)
        return frame.launch()


@dataclass(frozen=True)
class ThreadBlockKernel(BlockKernel):
    """Gives each workgroup a block of queries, or a whole head if the blocks are summed."""

    @property
    def block(self) -> int:
        return QUERIES

    @property
    def parts(self) -> Size:
        return 1 if self.cut.sums else shares(length_of(self.cut), QUERIES)

    @property
    def steps(self) -> Size:
        axes = self.cut.axes.items()
        sizes = {
            x: dims.product(QUERIES if a == axis else n for a, n in enumerate(x.shape))
            for x, axis in axes
        }
        steps, split = Steps(THREADS, sizes), self.cut
        turns = shares(length_of(split), QUERIES) if split.sums else 1
        once = steps.of(closed([*split.before, *split.after], ()))
        task = once + turns * steps.of(closed(split.step, [*split.sums, *self.body.outputs]))
        # Allow for scanning the mask, and for the safety test on the operands.
        task += 4 * sum(shares(sizes.get(x, x.spec.size), THREADS) for x in self.body.inputs)
        return task * shares(self.rows * self.parts, self.groups)

    def ahead(self, code: Code, row: Array, step: Extent) -> Extent:
        return 0

    def frame(self) -> Frame:
        return team_frame("blocks", self.machine, Team.WORKGROUP, self.groups)
