"""Two versions of one program, between which the host chooses by a size."""

from dataclasses import dataclass, replace
from functools import partial

from ferrule import dims
from ferrule.control.carrier import Carrier
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program
from ferrule.spec import Spec
from ferrule.trace.interpreter import interpret, specialize
from ferrule_lowering.iree.host_control import restored_all, run_signless
from ferrule_lowering.iree.host_loops import branches, keep_memory
from ferrule_lowering.iree.host_values import assumed, index
from ferrule_lowering.iree.signless import signless_spec
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit


@dataclass(frozen=True)
class Versions(Carrier):
    """Runs `special` with `short` set to `size` if that is in its bounds, else `general`."""

    size: Size
    short: Size
    special: Program
    general: Program

    @property
    def binds(self) -> str:  # type: ignore[override]
        return str(self.short)

    def infer(self, *operands: Spec) -> list[Spec]:
        self.require("the operands", operands, self.general.input_specs)
        return self.general.output_specs

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        if self.size > dims.bounds(self.short)[1]:
            return interpret(self.general, operands)
        return interpret(specialize(self.special, {self.binds: self.size}), operands)


@emit.register
def _versions(versions: Versions, writer: Writer, *operands: Value) -> list[Value]:
    bounds, size, outer = (
        dims.bounds(versions.short),
        index(writer, versions.size),
        writer.host_sizes,
    )
    specs = versions.general.output_specs
    signless = list(map(signless_spec, specs))

    def special() -> list[Value]:
        writer.host_sizes = {**outer, versions.binds: assumed(writer, size, bounds)}
        pairs = zip(operands, versions.special.input_specs, strict=True)
        outputs = run_signless(writer, versions.special, [replace(x, spec=own) for x, own in pairs])
        writer.host_sizes = outer
        return [replace(y, spec=spec) for y, spec in zip(outputs, signless, strict=True)]

    is_long = writer.host(f"arith.cmpi sgt, {size}, {index(writer, int(bounds[1]))} : index")
    number = writer.host(f"arith.extui {is_long} : i1 to i32")
    general = partial(run_signless, writer, versions.general, operands)
    results = branches(writer, number, signless, [special, general])
    keep_memory(writer, [*operands, *results])
    return restored_all(writer, results, specs)
