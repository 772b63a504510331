"""A scatter into a constant-filled array, as in an embedding's gradient.

Each workgroup owns some rows of the result. It fills them, and computes only their updates.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Constant
from ferrule.ops.indexing import COMBINERS, Scatter
from ferrule.spec import Spec, static
from ferrule_lowering import cost
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.codegen.ir import Registers
from ferrule_lowering.kernels.arrays import filled
from ferrule_lowering.kernels.dispatch import Launch
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.generator import Generator
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.kernels.operations import combined
from ferrule_lowering.kernels.rows import ByRows, flat_operand
from ferrule_lowering.kernels.workgroups import group_count

#: The cost of testing one index: an unpredictable branch.
_WORK_PER_INDEX = 32


@dataclass(frozen=True)
class ScatterKernel(ByRows):
    """The body computes one row's update, and the last operand holds each update's index."""

    scatter: Scatter
    fill: Constant
    height: Size

    @property
    def work(self) -> int:
        return super().work + cost.count(self.infer().size)

    @property
    def groups(self) -> int:
        """The workgroup count. Each workgroup scans all indices, so short rows get only one."""
        rows, result = cost.count(self.rows), self.infer()
        is_large = self.work > cost.THREAD_WAKE_UP // 8 or cost.may_grow(self.rows, result)
        gains = is_large and self.work >= _WORK_PER_INDEX * rows
        return max(group_count(self.work, 4 * rows), 2) if gains else 1

    def infer(self, *operands: Spec) -> Spec:
        (row,) = self.body.output_specs
        return Spec((self.height, *row.shape), row.dtype)

    def evaluate(self, *operands: NumPyArray) -> NumPyArray:
        result = np.full(static(self.infer().shape), self.fill.value)
        updates = [self.results_of_row(operands, row)[0] for row in range(self.rows)]
        return self.scatter.evaluate(result, np.stack(updates), operands[-1]) if updates else result

    def launch(self, *operands: Spec) -> Launch:
        return _launch(self, operands)


def _launch(primitive: ScatterKernel, operands: Sequence[Spec]) -> Launch:
    frame, spec, kind = (
        Frame("scatter", primitive.machine, primitive.groups),
        primitive.infer(),
        primitive.scatter.kind,
    )
    code, generator = frame.code, Generator(frame)
    rows = frame.sizes.extent(primitive.rows)
    arrays = [flat_operand(frame, operand) for operand in operands]
    result = frame.array_parameter("result", spec)
    start, stop = frame.share_of(primitive.height)
    blank = filled(result.shape[1:], primitive.fill.value, spec.dtype)

    def one_row(row: Index, _: Registers) -> None:
        place = code.to_index(arrays[-1].load(code, (row,), 1))
        with code.when(code.test("within", place - start, stop - start)):
            (update,) = generator.run(primitive.body, primitive.row_inputs(frame, arrays, row))
            target = result.row(place)
            new = update if kind == "set" else combined(COMBINERS[kind], spec.dtype, target, update)
            copy(code, new, target)

    code.loop(start, stop, 1, lambda row, _: copy(code, blank, result.row(row)))
    code.loop(0, rows, 1, one_row)
    return frame.launch()
