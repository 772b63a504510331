"""Decides whether the kernels of a host loop access a row of a stack in place, or a copy of it."""

from ferrule import dims
from ferrule.control.loop import row_of
from ferrule.ir import Program, Var
from ferrule.ops.shape import Reshape
from ferrule.spec import Spec, is_static
from ferrule_lowering.iree.host_values import index
from ferrule_lowering.iree.kernel_calls import KernelCall, gives_new_arrays
from ferrule_lowering.iree.updates import ties
from ferrule_lowering.stablehlo.write.syntax import in_tensor, tensor_type
from ferrule_lowering.stablehlo.write.writer import Value, Writer

#: In bytes. A smaller row is copied in less time than the host takes to find it.
_SMALLEST_ROW = 2**14


def is_read_in_place(body: Program, row: Var) -> bool:
    """Whether a row is large and only read by kernels. IREE does not know it aliases the stack."""
    size = row.spec.size * in_tensor(row.dtype).itemsize
    if not is_static(row.shape) or size < _SMALLEST_ROW:
        return False
    names = {row}
    for primitive, operands, results, _ in body.equations:
        if names.isdisjoint(operands):
            continue
        if isinstance(primitive, Reshape):
            names.update(results)
        elif (
            not gives_new_arrays(primitive)
            or size % primitive.alignment
            or any(operands[n] in names for n in ties(primitive).values())
        ):
            return False
    return names.isdisjoint(body.outputs)


def is_written_in_place(body: Program, row: Spec) -> bool:
    """Whether IREE may bind a row of a stack as a kernel's result, which it does at any offset.

    That is safe on a CPU. A GPU's kernels need the row to be aligned.
    """
    size = row.size * in_tensor(row.dtype).itemsize
    kernels = (x.primitive for x in body.equations if isinstance(x.primitive, KernelCall))
    return all(dims.same(size % x.alignment, 0) for x in kernels if x.machine.is_gpu)


def row_in_place(writer: Writer, view: str, stack: Spec, row: str) -> Value:
    """Imports one row of a stack, which IREE's slice would copy. `view` is the stack's view."""
    spec = row_of(stack)
    size = index(writer, spec.size * in_tensor(spec.dtype).itemsize)
    whole = writer.host(f"hal.buffer_view.buffer <{view} : !hal.buffer_view> : !hal.buffer")
    start = writer.host(f"arith.muli {row}, {size} : index")
    part = writer.host(f"hal.buffer.subspan <{whole} : !hal.buffer>[{start}, {size}] : !hal.buffer")
    return writer.assign(f"hal.tensor.import {part} : !hal.buffer -> {tensor_type(spec)}", spec)
