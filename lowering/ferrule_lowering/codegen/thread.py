"""Interprets the statements of one thread, and stops wherever it must wait for other threads."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import NumPyArray
from ferrule.errors import VerificationError
from ferrule.ops.pointwise import Convert
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.codegen.ir import Buffer
from ferrule_lowering.codegen.memory import AccessError, CheckedMemory, Scratch
from ferrule_lowering.codegen.printer import show_statement
from ferrule_lowering.codegen.traffic import Traffic


class Thread:
    """One thread of a workgroup: its registers, its stack and the memory that it shares."""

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
        if not 0 <= (found := self.index(count) if count else width) <= width:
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
        if targets:
            self.values.update(zip([x.number for x in targets], self.read(sources), strict=True))

    def define(self, result: ir.Register, lanes: Any) -> None:
        self.values[result.number] = np.asarray(lanes, result.dtype)

    def run(self, block: ir.Block) -> Iterator[ir.Statement]:
        """Runs `block`, and yields each statement at which the thread must wait for others."""
        for statement in block:
            if execute := _SIMPLE.get(type(statement)):
                try:
                    execute(self, statement)
                except AccessError as error:
                    where = "workgroup {}, thread {}".format(*self.agent)
                    text = f"{self.kernel.name}: in {where}, `{show_statement(statement)}` {error}"
                    raise VerificationError(text) from None
            elif isinstance(statement, ir.For | ir.While | ir.If | ir.Claim):
                yield from self.control(statement)
            else:
                assert isinstance(statement, ir.COLLECTIVES)
                yield statement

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

    def load(self, load: ir.Load) -> None:
        width = load.result.width
        taken, start = self.lanes(load.count, width), self.address(load, width)
        found = self.memory(load.buffer).load(start, taken, *self.agent)
        if taken < width:
            found = np.concatenate([found, np.zeros(width - taken, found.dtype)])
        self.define(load.result, found)

    def store(self, store: ir.Store) -> None:
        width = store.value.width
        lanes = self.values[store.value.number][: self.lanes(store.count, width)]
        self.memory(store.buffer).store(self.address(store, width), lanes, *self.agent)

    def compute(self, compute: ir.Compute) -> None:
        primitive, operands = compute.primitive, self.read(compute.operands)
        keeps_lowest_bit = isinstance(primitive, Convert) and primitive.dtype == dtypes.BOOL
        lanes = operands[0] & 1 if keeps_lowest_bit else primitive.evaluate(*operands)
        self.define(compute.result, lanes)

    def call(self, call: ir.Call) -> None:
        callee = Thread(self.kernel, dict(enumerate(self.agent)), {}, self.scratch)
        numbers = (x.number for x in call.function.parameters)
        callee.values.update(zip(numbers, self.read(call.operands), strict=True))
        next(callee.run(call.function.body), None)
        self.define(call.result, callee.values[call.function.result.number])

    def multiply_add(self, statement: ir.MultiplyAdd) -> None:
        x, y, z = self.read(statement.operands)
        self.define(statement.result, x.astype(np.longdouble) * y + z)

    def word_products(self, statement: ir.WordProducts) -> None:
        *narrow, z = self.read(statement.operands)
        x, y = (each.view(dtypes.BFLOAT16) if each.itemsize == 2 else each for each in narrow)
        terms = (x.astype(z.dtype) * y.astype(z.dtype)).reshape(z.size, -1)
        self.define(statement.result, z + terms.sum(1, z.dtype))

    def pack(self, pack: ir.Pack) -> None:
        copies = pack.result.width // len(pack.operands)
        self.define(pack.result, np.concatenate(self.read(pack.operands)).repeat(copies))

    def shuffle(self, shuffle: ir.Shuffle) -> None:
        self.define(shuffle.result, np.concatenate(self.read(shuffle.operands)).take(shuffle.lanes))

    def constant(self, constant: ir.Constant) -> None:
        self.define(constant.result, np.full(constant.result.width, constant.value))

    def first_lanes(self, mask: ir.FirstLanes) -> None:
        width = mask.result.width
        self.define(mask.result, np.arange(width) < self.lanes(mask.count, width))

    def define_index(self, statement: ir.Define) -> None:
        self.values[statement.variable] = self.index(statement.index)

    def index_arithmetic(self, statement: ir.IndexArithmetic) -> None:
        left, right = self.index(statement.left), self.index(statement.right)
        if statement.operation in ("divide", "remainder") and (left < 0 or right < 1):
            raise AccessError(f"divides {left} by {right}")
        self.values[statement.variable] = ir.ON_INDICES[statement.operation](left, right)

    def index_test(self, test: ir.IndexTest) -> None:
        holds = ir.ON_INDICES[test.relation](self.index(test.left), self.index(test.right))
        self.define(test.result, [holds])

    def to_index(self, cast: ir.ToIndex) -> None:
        """Extends the sign, as MLIR's cast does."""
        value = self.values[cast.value.number]
        self.values[cast.variable] = int(value.view(f"i{value.itemsize}")[0])

    def from_index(self, cast: ir.FromIndex) -> None:
        self.define(cast.result, [self.index(cast.index)])


#: The statements that hold no block and wait for no other thread. A table is much faster here
#: than a `match`, which tries each class in turn.
_SIMPLE: dict[type, Callable[[Thread, Any], None]] = {
    ir.Load: Thread.load,
    ir.Store: Thread.store,
    ir.Compute: Thread.compute,
    ir.Call: Thread.call,
    ir.MultiplyAdd: Thread.multiply_add,
    ir.WordProducts: Thread.word_products,
    ir.Pack: Thread.pack,
    ir.Shuffle: Thread.shuffle,
    ir.Constant: Thread.constant,
    ir.FirstLanes: Thread.first_lanes,
    ir.Define: Thread.define_index,
    ir.IndexArithmetic: Thread.index_arithmetic,
    ir.IndexTest: Thread.index_test,
    ir.ToIndex: Thread.to_index,
    ir.FromIndex: Thread.from_index,
    ir.Prefetch: lambda thread, hint: None,
    ir.HostFlag: lambda thread, flag: thread.define(flag.result, [0]),
}
