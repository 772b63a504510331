"""A kernel's frame: its parameters, each workgroup's share of the work, and its memory."""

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

#: Arrays up to this size go on the stack, where LLVM can promote them to registers.
_SMALL_BYTES = 512


class Frame:
    """The state of a kernel being generated. Declare operands and results in call order."""

    def __init__(self, name: str, machine: Machine, groups: int, code: Code | None = None) -> None:
        self.name, self.groups, self.code = name, groups, code or Code(machine)
        self.sizes = Sizes(self.code)
        self._stack_used = 0
        #: The size and the offset of a workgroup's scratch memory, in units of `ALIGNMENT` bytes.
        self._scratch_used: Size = 0
        self._scratch_start = self.code.new_variable()
        #: Which part of the scratch buffer is this workgroup's, and how many parts there are.
        self._part = self.code.group
        self._parts: Size = groups
        self._claim: tuple[ir.Buffer, ir.Register] | None = None
        #: Scratch buffers: `lent` has those in use, by region, and `_free` the rest, by type.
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
        """Divides `count` tasks among the workgroups, and visits each of this workgroup's."""
        self.code.loop(*self.share_of(count), 1, lambda task, _: visit(task))

    def claimed_tasks(self, count: Size) -> Callable[[Callable[[Index], None]], object]:
        """Returns an `each_task` in which each workgroup claims a free part of scratch memory.

        Only one part per core is then touched. This declares a binding, so call it after declaring
        the operands and before the results.
        """
        share = self.share_of(count)
        with self.code.within(self.code.prologue):
            taken = self.code.buffer("updated", INT32, self.groups)
            self._claim = taken, self.code.test("within", *share)
        return lambda visit: self.code.loop(*share, 1, lambda task, _: visit(task))

    def shape(self, x: Var | Spec) -> Extents:
        return tuple(map(self.sizes.extent, x.shape))

    def share_of(self, tasks: Size) -> tuple[Index, Index]:
        """Returns this workgroup's range of tasks. If it is empty, scratch must not be used."""
        code, count = self.code, self.sizes.extent(tasks)
        with code.within(code.prologue):
            start, stop = (
                code.on_indices("divide", (code.group + n) * count, self.groups) for n in (0, 1)
            )
            # Tasks may be few and huge: no scratch for idle workgroups.
            if not isinstance(tasks, int):
                self._part = code.on_indices("minimum", code.group, start)
                self._parts = dims.minimum(dims.maximum(tasks, 1), self.groups)
        return start, stop

    def bound_dtype(self, dtype: DType) -> DType:
        """Returns the element type of the binding for an operand or a result of `dtype`."""
        return stored_dtype(dtype)

    def array_parameter(self, role: ir.Space, spec: Spec) -> Memory:
        size = spec.size if isinstance(spec.size, int) else ir.MOST_ELEMENTS
        buffer, shape = self.code.buffer(role, self.bound_dtype(spec.dtype), size), self.shape(spec)
        return Memory(shape, spec.dtype, buffer, Index(), row_major(shape))

    def allocate(
        self, shape: Sequence[Extent], dtype: DType, *, dense: bool = False, on_stack: bool = False
    ) -> Memory:
        """Allocates workgroup-local memory: row-major if `dense`, else vector axis innermost."""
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
        """Pads long rows to an odd number of cache lines, so that columns avoid set conflicts."""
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
        """Frees scratch memory for the next array of its size, which likely finds it in cache."""
        buffer = self.lent.pop(region)
        self._free[buffer.dtype, buffer.size].append(buffer)
