"""A kernel: what each thread of each workgroup does, as loops, loads, stores and vector arithmetic.

Every register and index variable is defined once, and has a number of its own. It is visible from
its definition to the end of its block.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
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
#: A call binds operands, of which some are updated in place, and results. A thread has its own
#: stack. The threads of a workgroup share its workgroup memory, and its part of the scratch buffer.
Space: TypeAlias = Literal["operand", "updated", "result", "stack", "workgroup", "scratch"]

#: The size of an operand or a result whose shape is not static.
MOST_ELEMENTS = 2**40
#: The threads of a CUDA device that run as one.
WARP = 32
#: In bytes, of memory on the stack and in the scratch buffer.
ALIGNMENT = 64
#: What IREE lets a kernel take of a worker's stack.
STACK_BYTES = 32 * 1024


class Buffer(NamedTuple):
    """Flat memory. An operand or a result may hold fewer elements than its `size`."""

    number: int
    space: Space
    dtype: DType
    size: Extent
    #: Where it lies in the scratch buffer, which all workgroups share out, in its own elements.
    start: Extent = 0


@dataclass(frozen=True)
class Constant:
    """The same value in every lane."""

    result: Register
    value: Any


@dataclass(frozen=True)
class Compute:
    """Lane by lane. A conversion to booleans keeps the lowest bit."""

    result: Register
    primitive: Pointwise
    operands: Registers


@dataclass(frozen=True, eq=False)
class Function:
    """It has numbers of its own, no memory and no calls. Its name tells it from all others."""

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
    """`z`, plus in each lane the products of the elements of `x` and `y` that lie in its 32 bits.

    For float32 those are two bfloat16, as int16, and for int32 four uint8 and four int8.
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
    """The `value` of the thread in the same warp whose number differs in the bits of `distance`."""

    result: Register
    value: Register
    distance: int


@dataclass(frozen=True)
class Pack:
    """A vector of one scalar for each lane, or of the same one in all."""

    result: Register
    operands: Registers


@dataclass(frozen=True)
class Shuffle:
    """Lanes of its operands, numbered as if those stood side by side."""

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
    """Gives a variable to an index."""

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
    """Of as many neighbouring elements as the result has lanes, or else of `count`, and zeros."""

    result: Register
    buffer: Buffer
    index: Index
    count: Index | None = None


@dataclass(frozen=True)
class Store:
    """Of every lane, or else of the first `count`."""

    buffer: Buffer
    index: Index
    value: Register
    count: Index | None = None


@dataclass(frozen=True)
class FirstLanes:
    """True in the first `count` lanes."""

    result: Register
    count: Index


@dataclass(frozen=True)
class Prefetch:
    """A hint, whose index may lie outside the buffer."""

    buffer: Buffer
    index: Index
    #: What is read "later" is fetched only as far as the second-level cache.
    purpose: Literal["read", "write", "later"]


@dataclass(frozen=True)
class HostFlag:
    """The int32 at an address of the host's, read anew each time. It is 0 if the address is."""

    result: Register
    address: Index


@dataclass(frozen=True)
class Claim:
    """Runs its body with the least number that no running workgroup has claimed.

    It marks that in `taken`, which must start as zeros and have an int32 for each workgroup.
    """

    variable: int
    taken: Buffer
    body: Block


@dataclass(frozen=True)
class Barrier:
    """Waits for every thread of the workgroup, whose writes so far can then be read."""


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
    """`test` computes the `condition` before each step. Its variable counts the steps taken."""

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
    """No thread touches what another writes here. `with_barriers` removes this mark."""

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


@dataclass(frozen=True)
class Kernel:
    name: str
    #: A number, or one of the `indices`.
    groups: Extent
    threads: int
    #: The index variables that a call gives.
    indices: Sequence[int]
    #: The operands and the results among these are in the order of the call.
    buffers: Sequence[Buffer]
    body: Block
    functions: Sequence[Function] = ()
    #: The names of those that are copied into each call.
    inlined: Collection[str] = ()

    @property
    def bindings(self) -> list[Buffer]:
        return [each for each in self.buffers if each.space in ("operand", "updated", "result")]

    @property
    def has_scratch(self) -> bool:
        return any(each.space == "scratch" for each in self.buffers)
