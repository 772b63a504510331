"""Wraps kernel code in an executable, gives it memory, and calls it."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ferrule.dims import Size
from ferrule.dtypes import DType
from ferrule.spec import Spec, static
from ferrule_lowering.kernels.arrays import Buffer, Memory, row_major, stored_dtype
from ferrule_lowering.kernels.code import Code, Index
from ferrule_lowering.kernels.nests import vector_axis
from ferrule_lowering.legalize.host_values import index, shaped
from ferrule_lowering.legalize.rules import IN_ORDER
from ferrule_lowering.legalize.signless import signless_type
from ferrule_lowering.machine import Machine
from ferrule_lowering.stablehlo.syntax import joined
from ferrule_lowering.stablehlo.writer import Value, Writer

#: With a few workgroups for each core, one that starts late delays the rest little.
GROUPS_PER_CORE = 4
#: What a kernel may take of a worker's stack. More goes to a scratch buffer.
STACK_BYTES = 32 * 1024
#: An array this small goes on the stack, from where LLVM can lift it into registers.
_SMALL_BYTES = 512
_ALIGNMENT = 64
_MOST_ELEMENTS = 2**40


class Kernel:
    """Declare its indices, its operands and its results, in the order of the call."""

    def __init__(self, name: str, machine: Machine, groups: int) -> None:
        self.name, self.groups = name, groups
        self.code = Code(machine)
        self.group = Index.named(self.code.at_entry("stream.dispatch.workgroup.id[0] : index"))
        self._parameters: list[str] = []
        self._sizes: list[Size] = []
        self._stack_used = 0
        self._scratch_used = 0
        self._scratch_buffers: dict[DType, Buffer] = {}
        #: For each region of scratch that is in use, its dtype, its bytes and its start.
        self.lent: dict[object, tuple[DType, int, int]] = {}
        self._free_starts: defaultdict[tuple[DType, int], list[int]] = defaultdict(list)

    def index_parameter(self) -> Index:
        name = self.code.fresh()
        self._parameters.append(f"{name}: index")
        return Index.named(name)

    def size_parameter(self, size: Size) -> int | Index:
        """Only a symbolic size is passed. These come before the other indices."""
        if isinstance(size, int):
            return size
        self._sizes.append(size)
        return self.index_parameter()

    def share_of(self, count: int | Index) -> tuple[Index, Index]:
        """This workgroup's range of so many tasks."""
        start, stop = (
            self.code.on_indices(
                "divui", self.code.on_indices("muli", self.group + n, count), self.groups
            )
            for n in (0, 1)
        )
        return start, stop

    def array_parameter(self, spec: Spec) -> Memory:
        """A first axis of run-time size is declared as long as any that fits in memory."""
        binding, rest = self.code.fresh(), static(spec.shape[1:])
        longest = _MOST_ELEMENTS // max(math.prod(rest), 1)
        shape = (*(size if isinstance(size, int) else longest for size in spec.shape[:1]), *rest)
        self._parameters.append(f"{binding}: !stream.binding")
        buffer = self._subspan(binding, math.prod(shape), spec.dtype)
        return Memory(shape, spec.dtype, buffer, Index(), row_major(shape))

    def _subspan(self, binding: str, count: int, dtype: DType) -> Buffer:
        kind, zero = _memref(count, dtype), self.code.index(0)
        return Buffer(
            self.code.at_entry(
                f"stream.binding.subspan {binding}[{zero}] : !stream.binding -> {kind}"
            ),
            kind,
        )

    def allocate(
        self, shape: Sequence[int], dtype: DType, *, dense: bool = False, on_stack: bool = False
    ) -> Memory:
        """This workgroup's own memory. Unless it is `dense`, its vector axis is innermost."""
        order = sorted(range(len(shape)), key=lambda axis: not dense and axis == vector_axis(shape))
        strides = dict(zip(order, row_major([shape[axis] for axis in order]), strict=True))
        count, region = math.prod(shape), object()
        size = -(-count * dtype.itemsize // _ALIGNMENT) * _ALIGNMENT
        if on_stack or (size <= _SMALL_BYTES and self._stack_used + size <= STACK_BYTES // 2):
            self._stack_used += size
            is_spirv = self.code.machine.name == "vulkan"
            kind = _memref(count, dtype, ", #spirv.storage_class<Function>" * is_spirv)
            buffer = Buffer(
                self.code.at_entry(f"memref.alloca() alignment = {_ALIGNMENT} : {kind}"), kind
            )
            offset = Index()
        else:
            buffer = self._scratch_buffers.setdefault(
                dtype, Buffer(f"%scratch_{dtype}", _memref("?", dtype))
            )
            if not (free := self._free_starts[dtype, size]):
                free.append(self._scratch_used)
                self._scratch_used += size
            self.lent[region] = dtype, size, (start := free.pop())
            offset = Index.named(f"%scratch_start_{dtype}") + start // dtype.itemsize
        layout = tuple(strides[axis] for axis in range(len(shape)))
        return Memory(tuple(shape), dtype, buffer, offset, layout, frozenset([region]))

    def take_back(self, region: object) -> None:
        """The next array of its size goes there, where it is likely to be in cache."""
        dtype, size, start = self.lent.pop(region)
        self._free_starts[dtype, size].append(start)

    def _scratch_lines(self) -> list[str]:
        """The size of the scratch buffer is known only after all else is written."""
        lines, code = [], self.code
        for dtype, buffer in self._scratch_buffers.items():
            count = self._scratch_used // dtype.itemsize
            zero, own, whole = map(code.index, (0, count, count * self.groups))
            group = code.index(self.group)
            subspan = f"stream.binding.subspan %scratch[{zero}] : !stream.binding"
            lines.append(f"{buffer.name} = {subspan} -> {buffer.type}{{{whole}}}")
            lines.append(f"%scratch_start_{dtype} = arith.muli {group}, {own} : index")
        return lines

    def call(
        self,
        writer: Writer,
        indices: Sequence[str],
        operands: Sequence[Value],
        results: Sequence[Spec | Value],
    ) -> list[Value]:
        """A result that is given as a value is that operand, updated in place. All are signless."""
        scratch = [Spec((self._scratch_used * self.groups,), np.int8)] if self._scratch_used else []
        if self.code.machine.name == "vulkan":
            # Else IREE binds several arrays as one, and cannot give ours an offset in SPIR-V.
            writer.flags.add("--iree-scheduling-optimize-bindings=false")
        if any(isinstance(each, Value) for each in results):
            writer.flags.add(IN_ORDER)
        symbol = self._declare(writer, ["%scratch: !stream.binding"] * len(scratch))
        indices = [*(index(writer, size) for size in self._sizes), *indices]
        names = joined([*indices, writer.use(*operands)] if operands else indices)
        operand_types = joined(
            ["index"] * len(indices) + [shaped(writer, x.spec) for x in operands]
        )
        wanted = [*results, *scratch]
        specs = [each if isinstance(each, Spec) else each.spec for each in wanted]
        types = joined(
            shaped(writer, each)
            if isinstance(each, Spec)
            else f"{each.name} as {shaped(writer, each.spec)}"
            for each in wanted
        )
        values = [writer.value(self.name, spec) for spec in specs]
        writer.statement(
            f"{writer.use(*values)} = flow.dispatch @{symbol}::@{symbol}({names}) : "
            f"({operand_types}) -> ({types})"
        )
        return values[: len(results)]

    def _declare(self, writer: Writer, scratch_parameter: list[str]) -> str:
        scratch = self._scratch_lines()
        body = "\n".join(
            f"        {line}" for line in [*self.code.entry, *scratch, *self.code.lines, "return"]
        )
        parameters = joined(self._parameters + scratch_parameter)
        digest = hashlib.sha256(f"{self.groups}{parameters}{body}".encode()).hexdigest()
        symbol = f"{self.name}_{digest[:12]}"
        writer.declarations[symbol] = f"""\
  stream.executable private @{symbol} {{
    stream.executable.export public @{symbol} workgroups() -> (index, index, index) {{
      %groups = arith.constant {self.groups} : index
      %one = arith.constant 1 : index
      stream.return %groups, %one, %one : index, index, index
    }}
    builtin.module {{
      func.func @{symbol}({parameters}) {{
{body}
      }}
    }}
  }}"""
        return symbol


def _memref(count: int | str, dtype: DType, space: str = "") -> str:
    return f"memref<{count}x{signless_type(stored_dtype(dtype))}{space}>"
