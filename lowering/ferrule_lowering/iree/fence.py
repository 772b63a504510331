"""The boundary of a fusion group that IREE compiles from StableHLO."""

from dataclasses import dataclass, field

from ferrule.dtypes import NumPyArray
from ferrule.ops.pointwise import Pointwise
from ferrule.spec import Spec
from ferrule_lowering.iree.host_values import shaped
from ferrule_lowering.iree.signless import as_signless, restored
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit


@dataclass(frozen=True)
class Fence(Pointwise):
    """An identity that IREE does not fuse across. Unlike at a `Barrier`, the host does not wait."""

    reason: str = field(repr=False)

    def infer(self, x: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x


@emit.register
def _fence(primitive: Fence, writer: Writer, x: Value) -> Value:
    """Emits an end barrier and then a start barrier, which traps reshapes between the two.

    IREE moves reshapes down through an end and up through a start.
    """
    value = as_signless(writer, x) if x.spec.dtype.kind == "u" else x
    for side in ("end", "start"):
        operand = f"{writer.use(value)} : {shaped(writer, value.spec)} -> {value.type}"
        value = writer.assign(f"iree_tensor_ext.compute_barrier.{side} {operand}", value.spec)
    return restored(writer, value, x.spec.dtype)
