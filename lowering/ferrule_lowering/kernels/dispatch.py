"""A kernel as an operation of a program, and the call of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ferrule import dims
from ferrule.dims import Size
from ferrule.ir import Program
from ferrule.ops.shape import zeros
from ferrule.spec import Spec
from ferrule_lowering.codegen.executable import executable
from ferrule_lowering.codegen.ir import Kernel
from ferrule_lowering.iree.flags import IN_ORDER, NO_HOISTING
from ferrule_lowering.iree.host_values import index, shaped
from ferrule_lowering.iree.kernel_calls import KernelCall
from ferrule_lowering.iree.module import TargetWriter
from ferrule_lowering.iree.signless import as_signless, restored, signless_spec
from ferrule_lowering.iree.timing import GIVEN, Site, Timing
from ferrule_lowering.stablehlo.write.syntax import joined
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit
from ferrule_lowering.target import Machine


class Launch(NamedTuple):
    kernel: Kernel
    #: The value of each of its index parameters.
    sizes: tuple[Size, ...]
    #: For all workgroups together.
    scratch_bytes: Size = 0
    #: Whether it has a `Claim`, whose marks are one more operand, updated in place.
    claims: bool = False

    @property
    def groups(self) -> Size:
        count = self.kernel.groups
        return (
            count
            if isinstance(count, int)
            else self.sizes[self.kernel.indices.index(*count.variables)]
        )


@dataclass(frozen=True)
class Dispatch(KernelCall):
    """Its `evaluate` says what its kernel must compute."""

    @property
    def contents(self) -> Program | None:
        """The operations that it fuses."""
        return None

    @property
    def alignment(self) -> int:
        """A Vulkan device may ask for 256."""
        return 256 if self.machine.is_spirv else super().alignment

    def why_stored(self, result: int) -> str:
        """Why a result is not computed in the kernel that reads it."""
        return "this is a kernel of its own"

    def launch(self, *operands: Spec) -> Launch:
        """One call that does all the work. It binds the operands, and then the results not tied."""
        raise NotImplementedError


@emit.register
def _dispatch(primitive: Dispatch, writer: Writer, *operands: Value) -> Value | list[Value]:
    given = [operand.spec for operand in operands]
    if (key := (primitive, *given)) not in writer.known:  # as a model's layers are alike
        writer.known[key] = primitive.launch(*given)
    launch, specs = writer.known[key], primitive.listed(primitive.infer(*given))
    signless = [as_signless(writer, operand) for operand in operands]
    ties = primitive.ties
    wanted = [signless[ties[n]] if n in ties else signless_spec(x) for n, x in enumerate(specs)]
    values = call(writer, launch, primitive.machine, [], signless, wanted)
    results = [restored(writer, x, spec.dtype) for x, spec in zip(values, specs, strict=True)]
    return results if primitive.multiple_results else results[0]


def call(
    writer: Writer,
    launch: Launch,
    machine: Machine,
    indices: Sequence[str],
    operands: Sequence[Value],
    results: Sequence[Spec | Value],
) -> list[Value]:
    """`indices` replace the first of the launch's sizes.

    A result that is given as a value is that operand, updated in place. All are signless.
    """
    kernel, sizes, scratch_bytes, claims = launch
    count = len(results)
    if claims:
        marks = writer.compose(lambda: zeros(Spec([launch.groups], np.int32)))
        operands, results = [*operands, marks], [*results, marks]
    step = indices[-3] if len(indices) >= 3 else None  # a loop gives its start, stop and length
    indices = [*indices, *(index(writer, size) for size in sizes[len(indices) :])]
    workload = ""
    if not isinstance(launch.groups, int):
        workload = f"[{index(writer, launch.groups)}]"
    scratch = [Spec([scratch_bytes], np.int8)] * kernel.has_scratch
    if machine.is_spirv:
        # Else IREE binds several arrays as one, and cannot give ours an offset in SPIR-V.
        writer.flags.add("--iree-scheduling-optimize-bindings=false")
    if machine.kernels:
        writer.flags.add(NO_HOISTING)
    if any(isinstance(each, Value) for each in results):
        writer.flags.add(IN_ORDER)
    timing = writer.timing if isinstance(writer, TargetWriter) else None
    if id(kernel) not in writer.known:  # which holds the kernel too, so that its id stays its own
        writer.known[id(kernel)] = *executable(kernel, machine, timing is not None), kernel
    symbol, writer.declarations[symbol], _ = writer.known[id(kernel)]
    if timing:
        indices += _site(writer, timing, symbol, step, sizes)
    names = joined([*indices, writer.use(*operands)] if operands else indices)
    operand_types = joined(["index"] * len(indices) + [shaped(writer, x.spec) for x in operands])
    wanted = [*results, *scratch]
    types = joined(
        shaped(writer, x) if isinstance(x, Spec) else f"{x.name} as {shaped(writer, x.spec)}"
        for x in wanted
    )
    values = [writer.value(kernel.name, x if isinstance(x, Spec) else x.spec) for x in wanted]
    writer.statement(
        f"{writer.use(*values)} = flow.dispatch @{symbol}::@{symbol}{workload}({names}) : "
        f"({operand_types}) -> ({types})"
    )
    return values[:count]


def _site(
    writer: Writer, timing: Timing, symbol: str, step: str | None, sizes: Sequence[Size]
) -> list[str]:
    """What a timed kernel takes after its own indices."""
    if "log" not in writer.computed:
        writer.declarations["log"] = "  func.func private @host.log() -> i64"
        address = writer.host("func.call @host.log() : () -> i64")
        writer.computed["log"] = writer.host(f"arith.index_castui {address} : i64 to index")
    assert writer.current is not None
    primitive, operands, results, _ = writer.current
    inner = primitive.contents if isinstance(primitive, Dispatch) else None
    values = *operands, *results, *(inner.inputs if inner else ())
    bound = filter(dims.depends_on_data, [*sizes, *(size for x in values for size in x.shape)])
    names = [name for name in dims.symbols(bound) if name in writer.host_sizes][: GIVEN - 2]
    timing.sites.append(Site(writer.current, symbol, names))
    site, zero = index(writer, len(timing.sites) - 1), index(writer, 0)
    given = [site, step or zero, *map(writer.host_sizes.__getitem__, names)]
    return [writer.computed["log"], *given, *[zero] * (GIVEN - len(given))]
