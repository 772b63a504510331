"""What a kernel's code works within: its parameters, its share of the work and its own memory."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from ferrule.dims import Size
from ferrule.dtypes import DType
from ferrule.spec import Spec, static
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.ir import Buffer, Index
from ferrule_lowering.codegen.mlir import ALIGNMENT
from ferrule_lowering.kernels.arrays import Memory, row_major, stored_dtype
from ferrule_lowering.kernels.dispatch import Launch
from ferrule_lowering.kernels.nests import vector_axis
from ferrule_lowering.machine import Machine

#: With a few workgroups for each core, one that starts late delays the rest little.
GROUPS_PER_CORE = 4
#: What a kernel may take of a worker's stack. More goes to a scratch buffer.
STACK_BYTES = 32 * 1024
#: An array this small goes on the stack, from where LLVM can lift it into registers.
_SMALL_BYTES = 512
_MOST_ELEMENTS = 2**40


class Frame:
    """Declare the kernel's indices, its operands and its results, in the order of the call."""

    def __init__(self, name: str, machine: Machine, groups: int) -> None:
        self.name, self.groups, self.code = name, groups, Code(machine)
        self._sizes: list[Size] = []
        self._stack_used = 0
        self._scratch_used = 0
        #: The scratch memory that is in use, by its region, and that which is free, by its type.
        self.lent: dict[object, Buffer] = {}
        self._free: defaultdict[tuple[DType, int], list[Buffer]] = defaultdict(list)

    def launch(self) -> Launch:
        return Launch(self.code.finished(self.name, self.groups), tuple(self._sizes))

    def index_parameter(self, value: Size) -> Index:
        self._sizes.append(value)
        return self.code.index_parameter()

    def size_parameter(self, size: Size) -> int | Index:
        """Only a symbolic size is passed."""
        return size if isinstance(size, int) else self.index_parameter(size)

    def share_of(self, count: int | Index) -> tuple[Index, Index]:
        """This workgroup's range of so many tasks."""
        code = self.code
        start, stop = (
            code.on_indices(
                "divide", code.on_indices("multiply", code.group + n, count), self.groups
            )
            for n in (0, 1)
        )
        return start, stop

    def array_parameter(self, role: Literal["operand", "result"], spec: Spec) -> Memory:
        """A first axis of run-time size is declared as long as any that fits in memory."""
        rest = static(spec.shape[1:])
        longest = _MOST_ELEMENTS // max(math.prod(rest), 1)
        shape = (*(size if isinstance(size, int) else longest for size in spec.shape[:1]), *rest)
        buffer = self.code.buffer(role, stored_dtype(spec.dtype), math.prod(shape))
        return Memory(shape, spec.dtype, buffer, Index(), row_major(shape))

    def allocate(
        self, shape: Sequence[int], dtype: DType, *, dense: bool = False, on_stack: bool = False
    ) -> Memory:
        """This workgroup's own memory. Unless it is `dense`, its vector axis is innermost."""
        order = sorted(range(len(shape)), key=lambda axis: not dense and axis == vector_axis(shape))
        strides = dict(zip(order, row_major([shape[axis] for axis in order]), strict=True))
        count, region, stored = math.prod(shape), object(), stored_dtype(dtype)
        size = -(-count * dtype.itemsize // ALIGNMENT) * ALIGNMENT
        if on_stack or (size <= _SMALL_BYTES and self._stack_used + size <= STACK_BYTES // 2):
            self._stack_used += size
            buffer = self.code.buffer("stack", stored, count)
        else:
            count = size // dtype.itemsize
            if not (free := self._free[stored, count]):
                free.append(self.code.buffer("scratch", stored, count, self._scratch_used))
                self._scratch_used += size
            buffer = self.lent[region] = free.pop()
        layout = tuple(strides[axis] for axis in range(len(shape)))
        return Memory(tuple(shape), dtype, buffer, Index(), layout, frozenset([region]))

    def take_back(self, region: object) -> None:
        """The next array of its size goes there, where it is likely to be in cache."""
        buffer = self.lent.pop(region)
        self._free[buffer.dtype, buffer.size].append(buffer)
