"""The base class of kernel operations, and their lowering to `flow.dispatch`."""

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
    """A generated kernel, with the sizes and the scratch memory that a call of it needs."""

    kernel: Kernel
    #: The value of each of its index parameters.
    sizes: tuple[Size, ...]
    #: The size of the scratch buffer, for all workgroups together.
    scratch_bytes: Size = 0
    #: Whether the kernel has a `Claim`, whose `taken` buffer is an extra in-place operand.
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
    """An operation that runs as one generated kernel. `evaluate` is the kernel's reference."""

    @property
    def contents(self) -> Program | None:
        """The operations that are fused into the kernel, if it has a body."""
        return None

    @property
    def alignment(self) -> int:
        """The alignment of a binding, in bytes. A Vulkan device may require 256."""
        return 256 if self.machine.is_spirv else super().alignment

    def why_stored(self, result: int) -> str:
        """Explains why a result is not fused into the kernel that reads it."""
        return "this is a kernel of its own"

    def launch(self, *operands: Spec) -> Launch:
        """Generates the kernel for one call. It binds the operands, then the untied results."""
        raise NotImplementedError


@emit.register
def _dispatch(primitive: Dispatch, writer: Writer, *operands: Value) -> Value | list[Value]:
    given = [operand.spec for operand in operands]
    if (key := (primitive, *given)) not in writer.known:  # a model's layers repeat the same kernels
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
    """Writes a `flow.dispatch` of signless values. `indices` replace the launch's first sizes.

    An entry of `results` that is a `Value` is that operand, updated in place.
    """
    kernel, sizes, scratch_bytes, claims = launch
    count = len(results)
    if claims:
        marks = writer.compose(lambda: zeros(Spec([launch.groups], np.int32)))
        operands, results = [*operands, marks], [*results, marks]
    step = indices[-3] if len(indices) >= 3 else None  # a loop passes start, stop and length
    indices = [*indices, *(index(writer, size) for size in sizes[len(indices) :])]
    workload = ""
    if not isinstance(launch.groups, int):
        workload = f"[{index(writer, launch.groups)}]"
    scratch = [Spec([scratch_bytes], np.int8)] * kernel.has_scratch
    if machine.is_spirv:
        # Otherwise IREE merges bindings, and cannot add the offsets to our SPIR-V kernels.
        writer.flags.add("--iree-scheduling-optimize-bindings=false")
    if machine.kernels:
        writer.flags.add(NO_HOISTING)
    if any(isinstance(each, Value) for each in results):
        writer.flags.add(IN_ORDER)
    timing = writer.timing if isinstance(writer, TargetWriter) else None
    if id(kernel) not in writer.known:  # the entry keeps the kernel alive, so its id is not reused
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
    """Records a dispatch for the profiler, and returns the extra indices of a timed kernel."""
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
