"""Lets the kernels of a host loop read a row of a stack in place. IREE's slice would copy it."""

from ferrule.control.loop import row_of
from ferrule.ir import Program, Var
from ferrule.ops.shape import Reshape
from ferrule.spec import Spec, is_static
from ferrule_lowering.iree.host_values import index
from ferrule_lowering.iree.kernel_calls import gives_new_arrays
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


def row_in_place(writer: Writer, view: str, stack: Spec, row: str) -> Value:
    """Imports one row of a stack without a copy. `view` is the stack's buffer view."""
    spec = row_of(stack)
    size = index(writer, spec.size * in_tensor(spec.dtype).itemsize)
    whole = writer.host(f"hal.buffer_view.buffer <{view} : !hal.buffer_view> : !hal.buffer")
    start = writer.host(f"arith.muli {row}, {size} : index")
    part = writer.host(f"hal.buffer.subspan <{whole} : !hal.buffer>[{start}, {size}] : !hal.buffer")
    return writer.assign(f"hal.tensor.import {part} : !hal.buffer -> {tensor_type(spec)}", spec)
