"""Appends the statements of a kernel."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.ops.pointwise import Bitcast, Convert, Elementwise, Pointwise
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.ir import Buffer, Index, Register, Registers
from ferrule_lowering.machine import Machine

#: Shorter loops are unrolled. Their indices are then constants, so small arrays stay in registers.
_MOST_UNROLLED = 4


class Code:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.group, self.thread = Index.variable(ir.GROUP), Index.variable(ir.THREAD)
        self._numbers = itertools.count(max(ir.GROUP, ir.THREAD) + 1)
        self._indices: list[int] = []
        self._buffers: list[Buffer] = []
        #: These come before all loops, so that any block can use them.
        self._constants: dict[tuple[bytes, DType, int], ir.Constant] = {}
        self._block: list[ir.Statement] = []

    def finished(self, name: str, groups: int, threads: int = 1) -> ir.Kernel:
        body = [*self._constants.values(), *self._block]
        return ir.Kernel(name, groups, threads, self._indices, self._buffers, body)

    def lanes(self, dtype: DType) -> int:
        return max(self.machine.vector_bytes // max(dtype.itemsize, 4), 1)

    def append(self, statement: ir.Statement) -> None:
        self._block.append(statement)

    def _register(self, dtype: DType, width: int) -> Register:
        return Register(next(self._numbers), dtype, width)

    def _define(self, kind: Any, dtype: DType, width: int, *fields: Any) -> Register:
        self.append(kind(result := self._register(dtype, width), *fields))
        return result

    def index_parameter(self) -> Index:
        self._indices.append(number := next(self._numbers))
        return Index.variable(number)

    def buffer(self, space: ir.Space, dtype: DType, size: int, start: int = 0) -> Buffer:
        self._buffers.append(buffer := Buffer(next(self._numbers), space, dtype, size, start))
        return buffer

    def load(self, buffer: Buffer, index: Index, width: int = 1) -> Register:
        return self._define(ir.Load, buffer.dtype, width, buffer, index)

    def store(self, buffer: Buffer, index: Index, value: Register) -> None:
        self.append(ir.Store(buffer, index, value))

    def host_flag(self, address: Index) -> Register:
        return self._define(ir.HostFlag, dtypes.INT32, 1, address)

    def constant(self, value: Any, dtype: DType, width: int = 1) -> Register:
        element = dtype.type(value)
        if (key := (element.tobytes(), dtype, width)) not in self._constants:
            self._constants[key] = ir.Constant(self._register(dtype, width), element)
        return self._constants[key].result

    def apply(self, primitive: Pointwise, *operands: Register) -> Register:
        dtype, width = operands[-1].dtype, operands[-1].width
        if isinstance(primitive, Bitcast | Convert):
            dtype = primitive.dtype
        elif isinstance(primitive, Elementwise) and primitive.gives_bool:
            dtype = dtypes.BOOL
        return self._define(ir.Compute, dtype, width, primitive, operands)

    def multiply_add(self, x: Register, y: Register, z: Register) -> Register:
        return self._define(ir.MultiplyAdd, x.dtype, x.width, (x, y, z))

    def splat(self, x: Register, width: int) -> Register:
        return x if x.width == width else self._define(ir.Pack, x.dtype, width, (x,))

    def gathered(self, elements: Registers) -> Register:
        return self._define(ir.Pack, elements[0].dtype, len(elements), tuple(elements))

    def shuffled(self, operands: Registers, lanes: Sequence[int]) -> Register:
        """Lanes of one or two vectors, numbered as if those stood side by side."""
        return self._define(ir.Shuffle, operands[0].dtype, len(lanes), tuple(operands), lanes)

    def on_indices(self, name: ir.IndexOperation, left: Index | int, right: Index | int) -> Index:
        number = next(self._numbers)
        self.append(ir.IndexArithmetic(number, name, Index.of(left), Index.of(right)))
        return Index.variable(number)

    def test(
        self, relation: Literal["within", "equal"], left: Index | int, right: Index | int
    ) -> Register:
        return self._define(ir.IndexTest, dtypes.BOOL, 1, relation, Index.of(left), Index.of(right))

    def digits(self, number: Index, *bases: int | Index) -> list[Index]:
        """The number in these bases, the last digit first, and then what is left."""
        digits = []
        for base in bases:
            digits.append(self.on_indices("remainder", number, base))
            number = self.on_indices("divide", number, base)
        return [*digits, number]

    def to_index(self, x: Register) -> Index:
        self.append(ir.ToIndex(number := next(self._numbers), x))
        return Index.variable(number)

    def from_index(self, index: Index) -> Register:
        return self._define(ir.FromIndex, dtypes.INT64, 1, index)

    @contextmanager
    def _nested(self) -> Iterator[list[ir.Statement]]:
        outer, self._block = self._block, []
        yield self._block
        self._block = outer

    @contextmanager
    def when(self, condition: Register) -> Iterator[None]:
        with self._nested() as body:
            yield
        self.append(ir.If(condition, body))

    def loop(
        self,
        start: Index | int,
        stop: Index | int,
        step: int,
        body: Callable[[Index, Registers], Registers | None],
        carried: Registers = (),
    ) -> Registers:
        counter, limits = next(self._numbers), (Index.of(start), Index.of(stop))
        inner, results = ([self._register(x.dtype, x.width) for x in carried] for _ in range(2))
        with self._nested() as block:
            after = body(Index.variable(counter), inner) or ()
        self.append(ir.For(counter, *limits, step, block, carried, inner, after, results))
        return results

    def loop_while(self, condition: Callable[[Index], Register], body: Callable[[], None]) -> None:
        """`condition` is given the number of steps taken so far."""
        count = next(self._numbers)
        with self._nested() as test:
            holds = condition(Index.variable(count))
        with self._nested() as block:
            body()
        self.append(ir.While(count, test, holds, block))

    def in_blocks(
        self,
        size: int | Index,
        block: int,
        body: Callable[[Index, int, Registers], Registers | None],
        carried: Registers = (),
        *,
        unroll: bool = False,
    ) -> Registers:
        """Calls `body(start, count, carried)` for each full block, and then for what is left.

        Of a run-time size, what is left goes one by one.
        """
        if isinstance(size, Index):
            end = self.on_indices("divide", size, block) * block if block > 1 else size
            carried = self.loop(0, end, block, lambda at, state: body(at, block, state), carried)
            if block == 1:
                return carried
            return self.loop(end, size, 1, lambda at, state: body(at, 1, state), carried)
        whole = size - size % block
        if whole // block <= (_MOST_UNROLLED if unroll else 1):
            for start in range(0, whole, block):
                carried = body(Index(start), block, carried) or ()
        else:
            carried = self.loop(0, whole, block, lambda at, state: body(at, block, state), carried)
        return (body(Index(whole), size - whole, carried) or ()) if whole < size else carried
