"""What a kernel's code works within: its parameters, its share of the work and its own memory."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from ferrule import dims
from ferrule.dims import Size
from ferrule.dtypes import INT32, DType
from ferrule.ir import Var
from ferrule.spec import Spec
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Extents, Index
from ferrule_lowering.codegen.ir import ALIGNMENT, STACK_BYTES
from ferrule_lowering.kernels.arrays import Memory, row_major, stored_dtype
from ferrule_lowering.kernels.dispatch import Launch
from ferrule_lowering.kernels.extents import Sizes
from ferrule_lowering.kernels.nests import vector_axis
from ferrule_lowering.target import Machine

#: An array this small goes on the stack, from where LLVM can lift it into registers.
_SMALL_BYTES = 512


class Frame:
    """Declare the kernel's operands and its results in the order of the call."""

    def __init__(self, name: str, machine: Machine, groups: int, code: Code | None = None) -> None:
        self.name, self.groups, self.code = name, groups, code or Code(machine)
        self.sizes = Sizes(self.code)
        self._stack_used = 0
        #: In lines of `ALIGNMENT` bytes: what a workgroup uses of scratch, and where that starts.
        self._scratch_used: Size = 0
        self._scratch_start = self.code.new_variable()
        #: Which part of the scratch buffer is this workgroup's, and how many parts there are.
        self._part = self.code.group
        self._parts: Size = groups
        self._claim: tuple[ir.Buffer, ir.Register] | None = None
        #: The scratch memory that is in use, by its region, and that which is free, by its type.
        self.lent: dict[object, ir.Buffer] = {}
        self._free: defaultdict[tuple[DType, Extent], list[ir.Buffer]] = defaultdict(list)

    def launch(self) -> Launch:
        code, used = self.code, self.sizes.extent(self._scratch_used)
        if self._claim:
            taken, has_tasks = self._claim
            part = code.new_variable()
            body = [ir.Define(self._scratch_start, Index.variable(part) * used), *code.block]
            code.block = [ir.If(has_tasks, [ir.Claim(part, taken, body)])]
        else:
            code.prologue.append(ir.Define(self._scratch_start, self._part * used))
        kernel, parameters = self.finished(), tuple(self.sizes.parameters)
        return Launch(
            kernel, parameters, self._scratch_used * ALIGNMENT * self._parts, bool(self._claim)
        )

    def finished(self) -> ir.Kernel:
        return self.code.finished(self.name, self.groups)

    def each_task(self, count: Size, visit: Callable[[Index], None]) -> None:
        """Shares out so many tasks among the workgroups."""
        self.code.loop(*self.share_of(count), 1, lambda task, _: visit(task))

    def claimed_tasks(self, count: Size) -> Callable[[Callable[[Index], None]], object]:
        """Like `each_task`, but a workgroup takes a free part of the scratch buffer.

        So only one for each core is touched. Call it between the operands and the results.
        """
        share = self.share_of(count)
        with self.code.within(self.code.prologue):
            taken = self.code.buffer("updated", INT32, self.groups)
            self._claim = taken, self.code.test("within", *share)
        return lambda visit: self.code.loop(*share, 1, lambda task, _: visit(task))

    def shape(self, x: Var | Spec) -> Extents:
        return tuple(map(self.sizes.extent, x.shape))

    def share_of(self, tasks: Size) -> tuple[Index, Index]:
        """This workgroup's range of so many tasks. One with none must not use scratch memory."""
        code, count = self.code, self.sizes.extent(tasks)
        with code.within(code.prologue):
            start, stop = (
                code.on_indices("divide", (code.group + n) * count, self.groups) for n in (0, 1)
            )
            if not isinstance(tasks, int):  # there may be few, and each may be huge
                self._part = code.on_indices("minimum", code.group, start)
                self._parts = dims.minimum(dims.maximum(tasks, 1), self.groups)
        return start, stop

    def bound_dtype(self, dtype: DType) -> DType:
        """That of the buffer of an operand or a result."""
        return stored_dtype(dtype)

    def array_parameter(self, role: ir.Space, spec: Spec) -> Memory:
        size = spec.size if isinstance(spec.size, int) else ir.MOST_ELEMENTS
        buffer, shape = self.code.buffer(role, self.bound_dtype(spec.dtype), size), self.shape(spec)
        return Memory(shape, spec.dtype, buffer, Index(), row_major(shape))

    def allocate(
        self, shape: Sequence[Extent], dtype: DType, *, dense: bool = False, on_stack: bool = False
    ) -> Memory:
        """This workgroup's own memory. Unless it is `dense`, its vector axis is innermost."""
        innermost = None if dense else vector_axis(self.code, shape)
        order = sorted(range(len(shape)), key=lambda axis: axis == innermost)
        strides = dict(zip(order, row_major([shape[axis] for axis in order]), strict=True))
        count, stored = dims.product(map(self.sizes.capacity, shape)), stored_dtype(dtype)
        lines, region = (count * dtype.itemsize + ALIGNMENT - 1) // ALIGNMENT, object()
        size = lines * ALIGNMENT
        if isinstance(count, int) and (
            on_stack or (size <= _SMALL_BYTES and self._stack_used + size <= STACK_BYTES // 2)
        ):
            self._stack_used += int(size)
            buffer = self.code.buffer("stack", stored, count)
        else:
            buffer = self.lent[region] = self._scratch(stored, lines)
        layout = tuple(strides[axis] for axis in range(len(shape)))
        return Memory(tuple(shape), dtype, buffer, Index(), layout, frozenset([region]))

    def allocate_padded(self, shape: Sequence[Extent], dtype: DType) -> Memory:
        """A long row takes an odd count of lines, or a column would crowd few sets of the cache."""
        *outer, length = shape
        line = ALIGNMENT // dtype.itemsize
        if self.code.typical(length) <= 4 * line:
            return self.allocate(shape, dtype, dense=True)
        pairs = self.code.blocks(length + line, 2 * line)
        if isinstance(pairs, Index):
            pairs = self.sizes.at_most(pairs, self.sizes.capacity(length) // (2 * line) + 2)
        room = self.allocate((*outer, pairs * (2 * line) + line), dtype, dense=True)
        return replace(room, shape=tuple(shape))

    def _scratch(self, dtype: DType, lines: Size) -> ir.Buffer:
        per_line = ALIGNMENT // dtype.itemsize
        count = self.sizes.extent(lines) * per_line
        if free := self._free[dtype, count]:
            return free.pop()
        start = Index.variable(self._scratch_start) + self.sizes.extent(self._scratch_used)
        self._scratch_used += lines
        return self.code.buffer("scratch", dtype, count, start * per_line)

    def take_back(self, region: object) -> None:
        """The next array of its size goes there, where it is likely to be in cache."""
        buffer = self.lent.pop(region)
        self._free[buffer.dtype, buffer.size].append(buffer)
