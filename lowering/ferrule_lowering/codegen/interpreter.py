"""Runs a kernel with NumPy, one thread at a time.

It finds any access out of bounds, read of unwritten memory, race between workgroups or threads,
and barrier that only some threads reach.
"""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import NumPyArray
from ferrule.errors import VerificationError
from ferrule.ops.pointwise import Convert
from ferrule.spec import Spec, static
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.ir import Buffer, Index
from ferrule_lowering.codegen.memory import AccessError, CheckedMemory
from ferrule_lowering.codegen.printer import show_statement

_ON_INDICES: dict[str, Callable[[int, int], Any]] = {
    **{"multiply": operator.mul, "divide": operator.floordiv, "remainder": operator.mod},
    **{"minimum": min, "maximum": max},
    **{"within": lambda left, right: 0 <= left < right, "equal": operator.eq},
}


def interpret(
    kernel: ir.Kernel,
    indices: Sequence[int],
    operands: Sequence[NumPyArray],
    results: Sequence[Spec],
) -> list[NumPyArray]:
    """The results, all of which the kernel must write. Booleans are bytes in its buffers."""
    arrays = [np.ascontiguousarray(x) for x in operands]
    arrays += [np.zeros(static(spec.shape), spec.dtype) for spec in results]
    bound = {
        buffer: CheckedMemory(
            x.reshape(-1).view(buffer.dtype),
            buffer.space == "operand",
            kernel.groups,
            kernel.threads,
        )
        for buffer, x in zip(kernel.bindings, arrays, strict=True)
    }
    with np.errstate(all="ignore"):
        for group in range(kernel.groups):
            _run_group(
                kernel, {ir.GROUP: group, **dict(zip(kernel.indices, indices, strict=True))}, bound
            )
    for buffer, memory in bound.items():
        if not memory.is_written.all():
            first = memory.is_written.argmin()
            raise VerificationError(f"{kernel.name}: nothing writes b{buffer.number}[{first}]")
    return arrays[len(operands) :]


def _allocated(
    kernel: ir.Kernel, spaces: Sequence[str], threads: int
) -> dict[Buffer, CheckedMemory]:
    own = (each for each in kernel.buffers if each.space in spaces)
    return {x: CheckedMemory(np.zeros(x.size, x.dtype), False, 1, threads) for x in own}


def _run_group(
    kernel: ir.Kernel, given: dict[int, int], bound: dict[Buffer, CheckedMemory]
) -> None:
    shared = bound | _allocated(kernel, ["workgroup", "scratch"], kernel.threads)
    threads = [
        _Thread(kernel, {**given, ir.THREAD: n}, shared | _allocated(kernel, ["stack"], 1))
        for n in range(kernel.threads)
    ]
    running = [thread.run(kernel.body) for thread in threads]
    while True:
        for memory in shared.values():
            memory.synchronize()
        first, *others = (next(each, None) for each in running)
        if any(barrier is not first for barrier in others):
            raise VerificationError(
                f"{kernel.name}: only some threads of a workgroup reach a barrier"
            )
        if first is None:
            return


class _Thread:
    def __init__(
        self, kernel: ir.Kernel, indices: dict[int, int], memories: dict[Buffer, CheckedMemory]
    ) -> None:
        self.name, self.agent = kernel.name, (indices[ir.GROUP], indices[ir.THREAD])
        self.memories = {buffer.number: memory for buffer, memory in memories.items()}
        #: By their numbers: the index variables, and the lanes of each register.
        self.values: dict[int, Any] = dict(indices)

    def index(self, index: Index) -> int:
        return index.constant + sum(self.values[each] * scale for each, scale in index.terms)

    def read(self, registers: ir.Registers) -> list[NumPyArray]:
        return [self.values[x.number] for x in registers]

    def assign(self, targets: ir.Registers, sources: ir.Registers) -> None:
        self.values.update(zip((x.number for x in targets), self.read(sources), strict=True))

    def run(self, block: ir.Block) -> Iterator[ir.Barrier]:
        """Stops at each barrier."""
        for statement in block:
            if isinstance(statement, ir.For | ir.While | ir.If):
                yield from self.control(statement)
            elif isinstance(statement, ir.Barrier):
                yield statement
            else:
                try:
                    self.execute(statement)
                except AccessError as error:
                    where = "workgroup {}, thread {}".format(*self.agent)
                    text = f"{self.name}: in {where}, `{show_statement(statement)}` {error}"
                    raise VerificationError(text) from None

    def control(self, statement: ir.For | ir.While | ir.If) -> Iterator[ir.Barrier]:
        values = self.values
        if isinstance(statement, ir.For):
            self.assign(statement.carries, statement.initial)
            for n in range(self.index(statement.start), self.index(statement.stop), statement.step):
                values[statement.variable] = n
                yield from self.run(statement.body)
                self.assign(statement.carries, statement.yielded)
            self.assign(statement.results, statement.carries)
        elif isinstance(statement, ir.While):
            for n in itertools.count():
                values[statement.variable] = n
                yield from self.run(statement.test)
                if not values[statement.condition.number][0]:
                    break
                yield from self.run(statement.body)
        elif values[statement.condition.number][0]:
            yield from self.run(statement.body)

    def execute(self, statement: Any) -> None:
        match statement:
            case ir.Store(buffer, index, value):
                (lanes,) = self.read([value])
                self.memories[buffer.number].store(self.index(index), lanes, *self.agent)
            case ir.IndexArithmetic(variable, operation, left, right):
                a, b = self.index(left), self.index(right)
                if operation in ("divide", "remainder") and (a < 0 or b < 1):
                    raise AccessError(f"divides {a} by {b}")
                self.values[variable] = _ON_INDICES[operation](a, b)
            case ir.ToIndex(variable, value):  # which extends the sign, as MLIR's cast does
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
            case ir.Load(result, buffer, index):
                return self.memories[buffer.number].load(
                    self.index(index), result.width, *self.agent
                )
            case ir.MultiplyAdd(_, operands):
                x, y, z = self.read(operands)
                return x.astype(np.longdouble) * y + z
            case ir.Pack(result, operands):
                return np.concatenate(self.read(operands)).repeat(result.width // len(operands))
            case ir.Shuffle(_, operands, lanes):
                return np.concatenate(self.read(operands))[list(lanes)]
            case ir.Constant(result, value):
                return np.full(result.width, value)
            case ir.IndexTest(_, relation, left, right):
                return [_ON_INDICES[relation](self.index(left), self.index(right))]
            case ir.FromIndex(_, index):
                return [self.index(index)]
        assert isinstance(statement, ir.HostFlag)
        return [0]
