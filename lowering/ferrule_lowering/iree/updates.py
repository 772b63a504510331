"""The operations that IREE carries out in place."""

from dataclasses import dataclass, field

from ferrule.dtypes import NumPyArray
from ferrule.ir import Primitive
from ferrule.ops.base import Operation
from ferrule.ops.indexing import COMBINERS, Scatter
from ferrule.ops.slicing import UpdateSlice
from ferrule.spec import Spec
from ferrule_lowering.iree.kernel_calls import KernelCall
from ferrule_lowering.iree.signless import as_signless, restored, signless_type
from ferrule_lowering.spellings import arithmetic_name
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit


@dataclass(frozen=True)
class MaskedScatter(Operation):
    """A scatter of whole rows, which skips those where the mask is false."""

    kind: str

    def infer(self, x: Spec, updates: Spec, rows: Spec, mask: Spec) -> Spec:
        return x

    def evaluate(
        self, x: NumPyArray, updates: NumPyArray, rows: NumPyArray, mask: NumPyArray
    ) -> NumPyArray:
        return Scatter(self.kind).evaluate(x, updates[mask], rows[mask])


@dataclass(frozen=True)
class InPlace:
    """A mixin for loops that update some of their carries in place."""

    #: The positions of the carries that are updated in place.
    in_place: tuple[int, ...] = field(default=(), kw_only=True)


UPDATES = MaskedScatter | UpdateSlice


def ties(primitive: Primitive) -> dict[int, int]:
    """Maps the position of each result that is updated in place to that of its operand."""
    if isinstance(primitive, KernelCall):
        return primitive.ties
    if isinstance(primitive, InPlace):
        return {n: n for n in primitive.in_place}
    return {0: 0} if isinstance(primitive, UPDATES) else {}


@emit.register
def _masked_scatter(
    primitive: MaskedScatter, writer: Writer, x: Value, updates: Value, *places: Value
) -> Value:
    target, inputs = as_signless(writer, x), [as_signless(writer, updates), *places]
    element, types = signless_type(x.spec.dtype), ", ".join(value.type for value in inputs)
    operands = f"ins({writer.use(*inputs)} : {types}) outs({writer.use(target)} : {target.type})"
    result = writer.value("scatter", target.spec)
    # Indices that are declared unique race on Vulkan.
    writer.line(
        f"{result.name} = iree_linalg_ext.scatter dimension_map = [0] "
        f"unique_indices(false) {operands} {{"
    )
    new, old = writer.fresh("new"), writer.fresh("old")
    writer.line(f"^bb0({new}: {element}, {old}: {element}):")
    with writer.region():
        if primitive.kind != "set":
            name = arithmetic_name(COMBINERS[primitive.kind].name, x.spec.dtype)
            new = writer.host(f"{name} {old}, {new} : {element}")
        writer.line(f"iree_linalg_ext.yield {new} : {element}")
    writer.statement(f"}} -> {target.type}")
    return restored(writer, result, x.spec.dtype)
