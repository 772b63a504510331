"""The kernel IR: what each thread does, as loops, loads, stores and vector arithmetic.

It is in SSA form: every register and index variable has a unique number, is defined once, and is
visible from its definition to the end of its block.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from ferrule.dtypes import DType
from ferrule.ops.pointwise import Pointwise
from ferrule_lowering.codegen.indices import Extent, Index


class Register(NamedTuple):
    """A vector, or a scalar if its width is 1."""

    number: int
    dtype: DType
    width: int


Registers: TypeAlias = Sequence[Register]
#: Where a buffer lives. Operands, operands updated in place and results are bindings. The stack is
#: per thread. A workgroup's threads share workgroup memory and a part of the scratch buffer.
Space: TypeAlias = Literal["operand", "updated", "result", "stack", "workgroup", "scratch"]
BINDINGS: tuple[Space, ...] = "operand", "updated", "result"

#: The declared size of an operand or a result whose shape is not static.
MOST_ELEMENTS = 2**40
#: The number of threads in a CUDA warp.
WARP = 32
#: The alignment, in bytes, of arrays on the stack and in the scratch buffer.
ALIGNMENT = 64
#: IREE's limit on a kernel's stack allocations.
STACK_BYTES = 32 * 1024


class Buffer(NamedTuple):
    """Flat memory. An operand or a result may hold fewer elements than its `size`."""

    number: int
    space: Space
    dtype: DType
    size: Extent
    #: For scratch memory, the offset into the shared scratch buffer, in elements of `dtype`.
    start: Extent = 0


@dataclass(frozen=True)
class Constant:
    """Sets every SIMD lane to `value`."""

    result: Register
    value: Any
    #: Whether the device's compiler must not see the value, which is then a zero.
    is_opaque: bool = False


@dataclass(frozen=True)
class Compute:
    """Applies `primitive` to each SIMD lane. A conversion to bool keeps the lowest bit."""

    result: Register
    primitive: Pointwise
    operands: Registers


@dataclass(frozen=True, eq=False)
class Function:
    """A function with a unique name and its own value numbers. It has no memory or calls."""

    name: str
    parameters: Registers
    body: Block
    result: Register


@dataclass(frozen=True)
class Call:
    result: Register
    function: Function
    operands: Registers


@dataclass(frozen=True)
class MultiplyAdd:
    """`x * y + z`, rounded once."""

    result: Register
    operands: Registers


@dataclass(frozen=True)
class WordProducts:
    """Adds to each 32-bit lane of `z` the dot product of the same 32 bits of `x` and `y`.

    For a float32 `z`, those hold two bfloat16 typed as int16. For int32, four uint8 and four int8.
    """

    result: Register
    operands: Registers


@dataclass(frozen=True)
class TensorProduct:
    """A warp's product of [16, 16] and [16, 8] 16-bit floats, plus a [16, 8] of float32.

    Its operands are each thread's fragments, as PTX's `mma.m16n8k16` lays them out: four pairs of
    the left matrix, two of the right one, and four sums.
    """

    result: Register
    operands: Registers


@dataclass(frozen=True)
class Exchange:
    """A warp's butterfly shuffle: reads `value` from the thread numbered `thread ^ distance`."""

    result: Register
    value: Register
    distance: int


@dataclass(frozen=True)
class Pack:
    """Builds a vector from one scalar per SIMD lane, or splats a single scalar."""

    result: Register
    operands: Registers


@dataclass(frozen=True)
class Shuffle:
    """Selects `lanes` from the concatenation of its operands."""

    result: Register
    operands: Registers
    lanes: Sequence[int]


#: "divide" and "remainder" take no negative operand. "floor_divide" and "modulo" are Python's.
IndexOperation: TypeAlias = Literal[
    "divide", "remainder", "floor_divide", "modulo", "minimum", "maximum"
]


@dataclass(frozen=True)
class IndexArithmetic:
    variable: int
    operation: IndexOperation
    left: Index
    right: Index


@dataclass(frozen=True)
class Define:
    """Defines `variable` as the value of `index`."""

    variable: int
    index: Index


@dataclass(frozen=True)
class IndexTest:
    """The relation "within" is `0 <= left < right`, for a `right` that is not negative."""

    result: Register
    relation: Literal["within", "equal"]
    left: Index
    right: Index


@dataclass(frozen=True)
class ToIndex:
    variable: int
    value: Register


@dataclass(frozen=True)
class FromIndex:
    result: Register
    index: Index


@dataclass(frozen=True)
class Load:
    """Loads consecutive elements. With `count`, it loads that many and zeroes the other lanes."""

    result: Register
    buffer: Buffer
    index: Index
    count: Index | None = None


@dataclass(frozen=True)
class Store:
    """Stores to consecutive elements. With `count`, it stores only that many lanes."""

    buffer: Buffer
    index: Index
    value: Register
    count: Index | None = None


@dataclass(frozen=True)
class FirstLanes:
    """A mask that is true in the first `count` SIMD lanes."""

    result: Register
    count: Index


@dataclass(frozen=True)
class Prefetch:
    """A hint, whose index may lie outside the buffer."""

    buffer: Buffer
    index: Index
    #: "later" prefetches for a read, but only into the L2 cache.
    purpose: Literal["read", "write", "later"]


@dataclass(frozen=True)
class HostFlag:
    """A volatile load of the int32 at a host address. A null address gives 0."""

    result: Register
    address: Index


@dataclass(frozen=True)
class Claim:
    """Runs its body with `variable` set to the lowest slot that no running workgroup holds.

    `taken` marks the held slots. It must start as zeros and have an int32 for each workgroup.
    """

    variable: int
    taken: Buffer
    body: Block


@dataclass(frozen=True)
class Barrier:
    """Waits for every thread of the workgroup, and makes their earlier writes visible."""


@dataclass(frozen=True)
class For:
    """The `carries` start as `initial`, become `yielded` after each step, and end as `results`."""

    variable: int
    start: Index
    stop: Index
    step: int
    body: Block
    initial: Registers = ()
    carries: Registers = ()
    yielded: Registers = ()
    results: Registers = ()


@dataclass(frozen=True)
class While:
    """A loop whose `test` computes `condition` before each iteration, which `variable` counts."""

    variable: int
    test: Block
    condition: Register
    body: Block


@dataclass(frozen=True)
class If:
    condition: Register
    body: Block


@dataclass(frozen=True)
class Parallel:
    """A block in which threads do not race. `with_barriers` replaces it with its body."""

    body: Block


Statement: TypeAlias = (
    Constant | Compute | Call | MultiplyAdd | WordProducts | Pack | Shuffle
    | TensorProduct | Exchange | Parallel
    | Define | IndexArithmetic | IndexTest | ToIndex | FromIndex
    | Load | Store | FirstLanes | Prefetch | HostFlag | Barrier | For | While | If | Claim
)  # fmt: skip
Block: TypeAlias = Sequence[Statement]

#: The index variables that hold the number of the workgroup, and of the thread within it.
GROUP, THREAD = 0, 1
#: The statements at which a thread waits for others.
COLLECTIVES = Barrier | Exchange | TensorProduct
ON_INDICES: dict[str, Callable[[int, int], Any]] = {
    **dict.fromkeys(["divide", "floor_divide"], operator.floordiv),
    **dict.fromkeys(["remainder", "modulo"], operator.mod),
    **{"minimum": min, "maximum": max},
    **{"within": lambda left, right: 0 <= left < right, "equal": operator.eq},
}


def walk(block: Block) -> Iterator[Statement]:
    for statement in block:
        yield statement
        yield from walk(getattr(statement, "test", ()))
        yield from walk(getattr(statement, "body", ()))


def map_blocks(statement: Statement, change: Callable[[Block], Block]) -> Statement:
    """Applies `change` to each block of a loop or a branch."""
    if isinstance(statement, While):
        statement = replace(statement, test=change(statement.test))
    if isinstance(statement, For | While | If):
        statement = replace(statement, body=change(statement.body))
    return statement


@dataclass(frozen=True)
class Kernel:
    name: str
    #: The workgroup count: a constant, or one of the `indices`.
    groups: Extent
    threads: int
    #: The index variables that the caller passes as parameters.
    indices: Sequence[int]
    #: The bindings among these buffers are in the order of the call's arguments.
    buffers: Sequence[Buffer]
    body: Block
    functions: Sequence[Function] = ()
    #: The names of the `functions` that may be inlined.
    inlined: Collection[str] = ()

    @property
    def bindings(self) -> list[Buffer]:
        return [each for each in self.buffers if each.space in BINDINGS]

    @property
    def has_scratch(self) -> bool:
        return any(each.space == "scratch" for each in self.buffers)
