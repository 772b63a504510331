"""Lowers the copies that host code needs. On a GPU, each is a generated kernel."""

from ferrule.ir import Program, Var
from ferrule.ops.shape import zeros
from ferrule.spec import Spec
from ferrule.trace.builder import bind
from ferrule_lowering.barriers import Copy, DistinctBarrier, barrier, forced_copy
from ferrule_lowering.iree.module import TargetWriter
from ferrule_lowering.kernels.gpu.tiles import ThreadTileKernel
from ferrule_lowering.stablehlo.write.writer import Value, emit


@emit.register
def _copy(primitive: Copy, writer: TargetWriter, x: Value) -> Value:
    def in_kernel(x: Var) -> Var:
        """Copies `x` in a kernel. An unused second operand keeps IREE from merging two copies."""
        mark = DistinctBarrier()(zeros(Spec((), "int32")))
        inputs = Var(x.spec), Var(mark.spec)
        body = Program(inputs, (), inputs[:1])
        return barrier(bind(ThreadTileKernel(body, (), ("",), machine=writer.machine), x, mark)[0])

    return writer.compose(in_kernel if writer.machine.has_thread_kernels else forced_copy, x)
