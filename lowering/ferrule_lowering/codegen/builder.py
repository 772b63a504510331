"""The builder with which kernel generators write the kernel IR."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.ops.pointwise import Bitcast, Convert, Elementwise, Pointwise, Select
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.codegen.ir import Buffer, Register, Registers
from ferrule_lowering.decompose.tables import Decode
from ferrule_lowering.target import Machine

#: The most iterations that are unrolled. Unrolling makes indices constant, so small arrays can stay
#: in registers.
_MOST_UNROLLED = 4
#: A function is inlined if all its calls together come to at most this many statements.
_MOST_INLINED = 200


class Code:
    """Builds one kernel. Most methods append a statement to the current block."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.group, self.thread = Index.variable(ir.GROUP), Index.variable(ir.THREAD)
        self._numbers = itertools.count(max(ir.GROUP, ir.THREAD) + 1)
        self._indices: list[int] = []
        self._buffers: list[Buffer] = []
        self._functions: dict[str, ir.Function] = {}
        self._calls: Counter[str] = Counter()
        #: Constants are defined at the top of the kernel, so that any block can use them.
        self._constants: dict[tuple[bytes, DType, int], ir.Constant] = {}
        #: `prologue` holds size arithmetic that any block may use. `block` is being written.
        self.prologue: list[ir.Statement] = []
        self.block: list[ir.Statement] = []
        #: A typical value of each index variable, 0 if unknown, for choosing between schedules.
        self.typicals: defaultdict[int, int] = defaultdict(int)
        #: In the masked last vector of a run-time extent, the number of SIMD lanes in bounds.
        self.active_lanes: Index | None = None

    @property
    def constants(self) -> list[ir.Constant]:
        return list(self._constants.values())

    def finished(self, name: str, groups: Extent, threads: int = 1) -> ir.Kernel:
        body = [*self.constants, *self.prologue, *self.block]
        functions = list(self._functions.values())
        inlined = [x.name for x in functions if self._calls[x.name] * len(x.body) <= _MOST_INLINED]
        return ir.Kernel(
            name, groups, threads, self._indices, self._buffers, body, functions, inlined
        )

    def as_function(self, name: str, parameters: Registers, result: Register) -> ir.Function:
        return ir.Function(name, parameters, self.finished(name, 1).body, result)

    def lanes(self, dtype: DType) -> int:
        return max(self.machine.vector_bytes // max(dtype.itemsize, 4), 1)

    def append(self, statement: ir.Statement) -> None:
        self.block.append(statement)

    def register(self, dtype: DType, width: int) -> Register:
        return Register(next(self._numbers), dtype, width)

    def _define(self, kind: Any, dtype: DType, width: int, *fields: Any) -> Register:
        self.append(kind(result := self.register(dtype, width), *fields))
        return result

    def new_variable(self) -> int:
        return next(self._numbers)

    def index_parameter(self, typical: int = 0) -> Index:
        self._indices.append(number := self.new_variable())
        self.typicals[number] = typical
        return Index.variable(number)

    def typical(self, extent: Extent) -> int:
        return extent if isinstance(extent, int) else extent.evaluate(self.typicals)

    def buffer(self, space: ir.Space, dtype: DType, size: Extent, start: Extent = 0) -> Buffer:
        self._buffers.append(buffer := Buffer(next(self._numbers), space, dtype, size, start))
        return buffer

    def load(self, buffer: Buffer, index: Index, width: int = 1) -> Register:
        count = self.active_lanes if width > 1 else None
        return self._define(ir.Load, buffer.dtype, width, buffer, index.at_lane(0), count)

    def store(self, buffer: Buffer, index: Index, value: Register) -> None:
        count = self.active_lanes if value.width > 1 else None
        self.append(ir.Store(buffer, index.at_lane(0), value, count))

    def active_or(self, x: Register, other: Any) -> Register:
        """Returns `x` with `other` in the SIMD lanes that are masked off."""
        if self.active_lanes is None or x.width == 1:
            return x
        mask = self._define(ir.FirstLanes, dtypes.BOOL, x.width, self.active_lanes)
        return self.apply(Select(), mask, x, self.constant(other, x.dtype, x.width))

    def host_flag(self, address: Index) -> Register:
        return self._define(ir.HostFlag, dtypes.INT32, 1, address)

    def constant(self, value: Any, dtype: DType, width: int = 1) -> Register:
        element = dtype.type(value)
        if (key := (element.tobytes(), dtype, width)) not in self._constants:
            self._constants[key] = ir.Constant(self.register(dtype, width), element)
        return self._constants[key].result

    def apply(self, primitive: Pointwise, *operands: Register) -> Register:
        dtype, width = operands[-1].dtype, operands[-1].width
        if isinstance(primitive, Bitcast | Convert):
            dtype = primitive.dtype
        elif isinstance(primitive, Decode):
            dtype = dtypes.FLOAT32
        elif isinstance(primitive, Elementwise) and primitive.gives_bool:
            dtype = dtypes.BOOL
        return self._define(ir.Compute, dtype, width, primitive, operands)

    def call(self, function: ir.Function, operands: Registers) -> Register:
        self._functions[function.name] = function
        self._calls[function.name] += 1
        _, dtype, width = function.result
        return self._define(ir.Call, dtype, width, function, operands)

    def multiply_add(self, x: Register, y: Register, z: Register) -> Register:
        return self._define(ir.MultiplyAdd, x.dtype, x.width, (x, y, z))

    def word_products(self, x: Register, y: Register, z: Register) -> Register:
        return self._define(ir.WordProducts, z.dtype, z.width, (x, y, z))

    def tensor_product(self, left: Registers, right: Registers, sums: Register) -> Register:
        return self._define(ir.TensorProduct, sums.dtype, sums.width, (*left, *right, sums))

    def exchanged(self, x: Register, distance: int) -> Register:
        return self._define(ir.Exchange, x.dtype, 1, x, distance)

    def splat(self, x: Register, width: int) -> Register:
        return x if x.width == width else self._define(ir.Pack, x.dtype, width, (x,))

    def gathered(self, elements: Registers) -> Register:
        return self._define(ir.Pack, elements[0].dtype, len(elements), tuple(elements))

    def shuffled(self, operands: Registers, lanes: Sequence[int]) -> Register:
        """Selects `lanes` from the concatenation of one or two vectors."""
        return self._define(ir.Shuffle, operands[0].dtype, len(lanes), tuple(operands), lanes)

    def on_indices(self, name: ir.IndexOperation, left: Extent, right: Extent) -> Index:
        number = next(self._numbers)
        self.append(ir.IndexArithmetic(number, name, Index.of(left), Index.of(right)))
        likely = self.typical(left), self.typical(right)
        self.typicals[number] = (
            ir.ON_INDICES[name](*likely) if likely[1] else max(*likely, 0) * (name == "maximum")
        )
        return Index.variable(number)

    def test(self, relation: Literal["within", "equal"], left: Extent, right: Extent) -> Register:
        return self._define(ir.IndexTest, dtypes.BOOL, 1, relation, Index.of(left), Index.of(right))

    def blocks(self, size: Extent, block: int) -> Extent:
        """Returns `size` divided by `block`, rounded up."""
        if isinstance(size, int):
            return -(-size // block)
        return self.on_indices("divide", size + (block - 1), block)

    def digits(self, number: Index, *bases: Extent) -> list[Index]:
        """Returns the mixed-radix digits of `number`, lowest first, then the final quotient."""
        digits = []
        for base in bases:
            digits.append(self.on_indices("remainder", number, base))
            number = self.on_indices("divide", number, base)
        return [*digits, number]

    def to_index(self, x: Register) -> Index:
        self.append(ir.ToIndex(number := next(self._numbers), x))
        return Index.variable(number)

    def from_index(self, index: Index) -> Register:
        return self._define(ir.FromIndex, dtypes.INT64, 1, index.at_lane(0))

    @contextmanager
    def within(self, block: list[ir.Statement]) -> Iterator[list[ir.Statement]]:
        """Appends to `block` in this context, ahead of any loop of `block` that is still open."""
        outer, self.block = self.block, block
        yield block
        self.block = outer

    @contextmanager
    def in_parallel(self) -> Iterator[None]:
        """Marks code in which threads do not race. A no-op on cpu: a workgroup is one thread."""
        yield

    @contextmanager
    def when(self, condition: Register) -> Iterator[None]:
        with self.within([]) as body:
            yield
        self.append(ir.If(condition, body))

    def loop(
        self,
        start: Extent,
        stop: Extent,
        step: int,
        body: Callable[[Index, Registers], Registers | None],
        carried: Registers = (),
    ) -> Registers:
        counter, limits = next(self._numbers), (Index.of(start), Index.of(stop))
        inner, results = ([self.register(x.dtype, x.width) for x in carried] for _ in range(2))
        with self.within([]) as block:
            after = body(Index.variable(counter), inner) or ()
        self.append(ir.For(counter, *limits, step, block, carried, inner, after, results))
        return results

    def loop_while(self, condition: Callable[[Index], Register], body: Callable[[], None]) -> None:
        """Writes a while loop. `condition` is given the number of iterations so far."""
        count = next(self._numbers)
        with self.within([]) as test:
            holds = condition(Index.variable(count))
        with self.within([]) as block:
            body()
        self.append(ir.While(count, test, holds, block))

    def in_blocks(
        self,
        size: Extent,
        block: int,
        body: Callable[[Index, int, Registers], Registers | None],
        carried: Registers = (),
        *,
        unroll: bool = False,
        tail: int = 1,
        smaller: Sequence[int] = (),
    ) -> Registers:
        """Calls `body(start, count, carried)` for each full block, and then for the remainder.

        The remainder of a run-time size goes first in the `smaller` block sizes, each of which
        divides the one before, and then in masked vectors of `tail` lanes.
        """
        if isinstance(size, Index):
            end: Extent = 0
            for each in (block, *smaller):
                first, end = end, self.on_indices("divide", size, each) * each if each > 1 else size
                carried = self.loop(first, end, each, partial(_block, body, each), carried)
            if block == 1:
                return carried
            return self.loop(end, size, tail, partial(self._masked, size, tail, body), carried)
        whole = size - size % block
        if whole // block <= (_MOST_UNROLLED if unroll else 1):
            for start in range(0, whole, block):
                carried = body(Index(start), block, carried) or ()
        else:
            carried = self.loop(0, whole, block, lambda at, state: body(at, block, state), carried)
        return (body(Index(whole), size - whole, carried) or ()) if whole < size else carried

    def _masked(
        self, size: Index, width: int, body: Callable[..., Any], start: Index, carried: Registers
    ) -> Any:
        if width == 1:
            return body(start, 1, carried)
        self.active_lanes = self.on_indices("minimum", size - start, width)
        after, self.active_lanes = body(start, width, carried), None
        return after


def _block(body: Callable[..., Any], count: int, start: Index, carried: Registers) -> Any:
    return body(start, count, carried)
