"""Runs a kernel with NumPy, one thread at a time, from one barrier to the next.

It detects out-of-bounds and misaligned accesses, reads of unwritten memory, races between
workgroups or threads, and barriers that only some threads reach.
"""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import NumPyArray
from ferrule.errors import VerificationError
from ferrule.ops.pointwise import Convert
from ferrule.spec import Spec, static
from ferrule_lowering.codegen import ir, warps
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.codegen.ir import Buffer
from ferrule_lowering.codegen.memory import AccessError, CheckedMemory, Scratch
from ferrule_lowering.codegen.printer import show_statement
from ferrule_lowering.codegen.traffic import Traffic


def interpret(
    kernel: ir.Kernel,
    indices: Sequence[int],
    operands: Sequence[NumPyArray],
    results: Sequence[Spec],
    scratch_bytes: int = 0,
    traffic: Traffic | None = None,
) -> list[NumPyArray]:
    """Runs a kernel and returns its updated operands, then its results.

    The kernel must write every element of the results. Its buffers hold booleans as integers.
    `traffic` records each access and each loop iteration.
    """
    given, scratch = dict(zip(kernel.indices, indices, strict=True)), Scratch(scratch_bytes)
    groups = Index.of(kernel.groups).evaluate(given)
    arrays = [np.array(x, order="C") for x in operands]
    arrays += [np.zeros(static(spec.shape), spec.dtype) for spec in results]
    kinds = [x.dtype for x in arrays]
    arrays = [
        x.astype(buffer.dtype) if x.dtype == dtypes.BOOL else x
        for buffer, x in zip(kernel.bindings, arrays, strict=True)
    ]
    bound = {
        buffer.number: CheckedMemory(
            x.reshape(-1).view(buffer.dtype),
            buffer.space == "operand",
            groups,
            kernel.threads,
        )
        for buffer, x in zip(kernel.bindings, arrays, strict=True)
    }
    for buffer in kernel.bindings:
        bound[buffer.number].is_written |= buffer.space == "updated"
    with np.errstate(all="ignore"):
        for group in range(groups):
            shared = dict(bound)
            values = ({**given, ir.GROUP: group, ir.THREAD: n} for n in range(kernel.threads))
            threads = [_Thread(kernel, each, shared, scratch, traffic) for each in values]
            _run_group(kernel, threads, shared)
    for number, memory in bound.items():
        if not memory.is_written.all():
            first = memory.is_written.argmin()
            raise VerificationError(f"{kernel.name}: nothing writes b{number}[{first}]")
    written = zip(arrays, kinds, kernel.bindings, strict=True)
    return [x.astype(kind, copy=False) for x, kind, each in written if each.space != "operand"]


def _run_group(
    kernel: ir.Kernel, threads: Sequence["_Thread"], shared: dict[int, CheckedMemory]
) -> None:
    """Runs one workgroup, varying the order of its threads from one barrier to the next."""
    running = [thread.run(kernel.body) for thread in threads]
    waits: ir.Statement = ir.Barrier()
    for order in _orders(len(threads), threads[0].agent[0]):
        if isinstance(waits, ir.Barrier):
            for memory in shared.values():
                memory.synchronize()
        first, *others = (next(running[n], None) for n in order)
        if any(barrier is not first for barrier in others):
            raise VerificationError(
                f"{kernel.name}: only some threads of a workgroup reach a barrier"
            )
        if first is None:
            return
        if isinstance(waits := first, ir.Exchange | ir.TensorProduct):
            for start in range(0, len(threads), ir.WARP):
                warps.run(waits, [thread.values for thread in threads[start : start + ir.WARP]])


def _orders(count: int, seed: int) -> Iterator[Sequence[int]]:
    shuffle = random.Random(seed).sample
    for turn in itertools.count(seed):
        yield (range(count), range(count)[::-1], shuffle(range(count), count))[turn % 3]


class _Thread:
    def __init__(
        self,
        kernel: ir.Kernel,
        indices: dict[int, int],
        shared: dict[int, CheckedMemory],
        scratch: Scratch,
        traffic: Traffic | None = None,
    ) -> None:
        self.kernel, self.agent = kernel, (indices[ir.GROUP], indices[ir.THREAD])
        self.shared, self.scratch, self.traffic = shared, scratch, traffic
        self.stack: dict[int, CheckedMemory] = {}
        #: The value of each index variable and register, by number.
        self.values: dict[int, Any] = indices

    def index(self, index: Extent) -> int:
        return index if isinstance(index, int) else index.evaluate(self.values)

    def memory(self, buffer: Buffer) -> CheckedMemory:
        """Returns a buffer's memory, allocated on first use: the kernel may compute its size."""
        is_own = buffer.space == "stack"
        if buffer.number not in (memories := self.stack if is_own else self.shared):
            values = np.zeros(self.index(buffer.size), buffer.dtype)
            if buffer.space == "scratch":
                self.scratch.claim(self.index(buffer.start) * values.itemsize, values.nbytes)
            threads = 1 if is_own else self.kernel.threads
            memories[buffer.number] = CheckedMemory(values, False, 1, threads)
        return memories[buffer.number]

    def lanes(self, count: Index | None, width: int) -> int:
        if not 0 <= (found := self.index(count or width)) <= width:
            raise AccessError(f"takes {found} of {width} lanes")
        return found

    def begin_step(self, variable: int, value: int) -> None:
        self.values[variable] = value
        if self.traffic:
            self.traffic.step(self.kernel, self.agent)

    def address(self, access: ir.Load | ir.Store, width: int) -> int:
        start = self.index(access.index)
        if self.kernel.threads > 1 and start % width:
            raise AccessError(f"takes {width} elements at {start}, which is not aligned")
        if self.traffic:
            first = start + self.index(access.buffer.start)
            self.traffic.access(access, self.agent, first, width)
        return start

    def read(self, registers: ir.Registers) -> list[NumPyArray]:
        return [self.values[x.number] for x in registers]

    def assign(self, targets: ir.Registers, sources: ir.Registers) -> None:
        self.values.update(zip((x.number for x in targets), self.read(sources), strict=True))

    def run(self, block: ir.Block) -> Iterator[ir.Statement]:
        """Runs `block`, and yields each statement at which the thread must wait for others."""
        for statement in block:
            if isinstance(statement, ir.For | ir.While | ir.If | ir.Claim):
                yield from self.control(statement)
            elif isinstance(statement, ir.COLLECTIVES):
                yield statement
            else:
                try:
                    self.execute(statement)
                except AccessError as error:
                    where = "workgroup {}, thread {}".format(*self.agent)
                    text = f"{self.kernel.name}: in {where}, `{show_statement(statement)}` {error}"
                    raise VerificationError(text) from None

    def control(self, statement: ir.For | ir.While | ir.If | ir.Claim) -> Iterator[ir.Statement]:
        values = self.values
        if isinstance(statement, ir.For):
            self.assign(statement.carries, statement.initial)
            for n in range(self.index(statement.start), self.index(statement.stop), statement.step):
                self.begin_step(statement.variable, n)
                yield from self.run(statement.body)
                self.assign(statement.carries, statement.yielded)
            self.assign(statement.results, statement.carries)
        elif isinstance(statement, ir.While):
            for n in itertools.count():
                self.begin_step(statement.variable, n)
                yield from self.run(statement.test)
                if not values[statement.condition.number][0]:
                    break
                yield from self.run(statement.body)
        elif isinstance(statement, ir.Claim):  # never released: all workgroups may run at once
            taken = self.memory(statement.taken).values
            values[statement.variable] = number = int(taken.argmin())
            taken[number] = 1
            yield from self.run(statement.body)
        elif values[statement.condition.number][0]:
            yield from self.run(statement.body)

    def execute(self, statement: Any) -> None:
        match statement:
            case ir.Store(buffer, _, value, count):
                lanes = self.read([value])[0][: self.lanes(count, value.width)]
                self.memory(buffer).store(self.address(statement, value.width), lanes, *self.agent)
            case ir.Define(variable, index):
                self.values[variable] = self.index(index)
            case ir.IndexArithmetic(variable, operation, left, right):
                a, b = self.index(left), self.index(right)
                if operation in ("divide", "remainder") and (a < 0 or b < 1):
                    raise AccessError(f"divides {a} by {b}")
                self.values[variable] = ir.ON_INDICES[operation](a, b)
            case ir.ToIndex(variable, value):  # sign-extends, like `arith.index_cast`
                self.values[variable] = int(
                    self.read([value])[0].view(f"i{value.dtype.itemsize}")[0]
                )
            case ir.Prefetch():
                pass
            case _:
                result = statement.result
                self.values[result.number] = np.asarray(self.evaluate(statement), result.dtype)

    def evaluate(self, statement: ir.Statement) -> Any:
        match statement:
            case ir.Compute(_, Convert(dtypes.BOOL), operands):
                return self.read(operands)[0] & 1
            case ir.Compute(_, primitive, operands):
                return primitive.evaluate(*self.read(operands))
            case ir.Call(_, function, operands):
                frame = _Thread(self.kernel, dict(enumerate(self.agent)), {}, self.scratch)
                numbers = (x.number for x in function.parameters)
                frame.values.update(zip(numbers, self.read(operands), strict=True))
                next(frame.run(function.body), None)
                return frame.read([function.result])[0]
            case ir.Load(result, buffer, _, count):
                taken = self.lanes(count, result.width)
                found = self.memory(buffer).load(
                    self.address(statement, result.width), taken, *self.agent
                )
                return np.pad(found, (0, result.width - taken)) if count else found
            case ir.FirstLanes(result, count):
                return np.arange(result.width) < self.lanes(count, result.width)
            case ir.MultiplyAdd(_, operands):
                x, y, z = self.read(operands)
                return x.astype(np.longdouble) * y + z
            case ir.WordProducts(result, operands):
                *narrow, z = self.read(operands)
                x, y = (v.view(dtypes.BFLOAT16) if v.itemsize == 2 else v for v in narrow)
                return z + (x.astype(z.dtype) * y.astype(z.dtype)).reshape(result.width, -1).sum(
                    1, z.dtype
                )
            case ir.Pack(result, operands):
                return np.concatenate(self.read(operands)).repeat(result.width // len(operands))
            case ir.Shuffle(_, operands, lanes):
                return np.concatenate(self.read(operands))[list(lanes)]
            case ir.Constant(result, value):
                return np.full(result.width, value)
            case ir.IndexTest(_, relation, left, right):
                return [ir.ON_INDICES[relation](self.index(left), self.index(right))]
            case ir.FromIndex(_, index):
                return [self.index(index)]
        assert isinstance(statement, ir.HostFlag)
        return [0]
