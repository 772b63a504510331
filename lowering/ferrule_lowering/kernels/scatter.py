"""A scatter into an array of one value, as in an embedding's gradient.

Each workgroup owns some rows of the result. It fills those, and computes only their updates.
"""

from dataclasses import dataclass

import numpy as np

from ferrule.dtypes import NumPyArray
from ferrule.ir import Constant
from ferrule.ops.indexing import COMBINERS, Scatter
from ferrule.spec import Spec, static
from ferrule_lowering import cost
from ferrule_lowering.kernels.arrays import filled
from ferrule_lowering.kernels.code import Index, Registers
from ferrule_lowering.kernels.dispatch import Kernel
from ferrule_lowering.kernels.generator import Generator
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.kernels.operations import combined
from ferrule_lowering.kernels.rows import ByRows, flat_parameter
from ferrule_lowering.legalize.signless import as_signless, restored, signless_spec
from ferrule_lowering.stablehlo.writer import Value, Writer, emit


@dataclass(frozen=True)
class ScatterKernel(ByRows):
    """Its body gives a row's update. Its last operand holds the index of each."""

    scatter: Scatter
    fill: Constant
    height: int

    @property
    def work(self) -> int:
        return super().work + int(self.infer().size)

    def infer(self, *operands: Spec) -> Spec:
        (row,) = self.body.output_specs
        return Spec((self.height, *row.shape), row.dtype)

    def evaluate(self, *operands: NumPyArray) -> NumPyArray:
        result = np.full(static(self.infer().shape), self.fill.value)
        updates = [self.results_of_row(operands, row)[0] for row in range(self.rows)]
        return self.scatter.evaluate(result, np.stack(updates), operands[-1]) if updates else result


@emit.register
def _scatter_kernel(primitive: ScatterKernel, writer: Writer, *operands: Value) -> Value:
    groups = primitive.machine.cores if primitive.work > cost.THREAD_WAKE_UP // 8 else 1
    kernel, spec, kind = (
        Kernel("scatter", primitive.machine, groups),
        primitive.infer(),
        primitive.scatter.kind,
    )
    code, generator = kernel.code, Generator(kernel, lambda var: static(var.shape))
    rows = kernel.size_parameter(primitive.rows)
    arrays = [flat_parameter(kernel, operand.spec) for operand in operands]
    result = kernel.array_parameter(spec)
    start, stop = kernel.share_of(primitive.height)
    blank = filled(result.shape[1:], primitive.fill.value, spec.dtype)

    def one_row(row: Index, _: Registers) -> None:
        place = code.to_index(arrays[-1].load(code, (row,), 1))
        is_own = code.on_indices("cmpi ult,", place + start * -1, stop + start * -1)
        with code.block(f"scf.if {code.index(is_own)}"):
            (update,) = generator.run(primitive.body, primitive.row_inputs(code, arrays, row))
            target = result.row(place)
            new = update if kind == "set" else combined(COMBINERS[kind], spec.dtype, target, update)
            copy(code, new, target)

    code.loop(start, stop, 1, lambda row, _: copy(code, blank, result.row(row)))
    code.loop(0, rows, 1, one_row)
    given = [as_signless(writer, operand) for operand in operands]
    return restored(writer, kernel.call(writer, [], given, [signless_spec(spec)])[0], spec.dtype)
