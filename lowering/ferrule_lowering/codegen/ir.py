"""A kernel: what each thread of each workgroup does, as loops, loads, stores and vector arithmetic.

Every register and index variable is defined once, and has a number of its own. It is visible from
its definition to the end of its block.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from ferrule.dtypes import DType
from ferrule.ops.pointwise import Pointwise


@dataclass(frozen=True)
class Index:
    """A constant, plus multiples of index variables, plus a multiple of the SIMD lane.

    A statement takes the value that an index has in lane 0.
    """

    constant: int = 0
    #: The number of each variable, and its factor.
    terms: tuple[tuple[int, int], ...] = ()
    per_lane: int = 0

    @staticmethod
    def of(value: Index | int) -> Index:
        return Index(value) if isinstance(value, int) else value

    @staticmethod
    def variable(number: int) -> Index:
        return Index(terms=((number, 1),))

    def __add__(self, other: Index | int) -> Index:
        other = Index.of(other)
        terms = Counter(dict(self.terms))
        terms.update(dict(other.terms))
        kept = tuple(sorted(term for term in terms.items() if term[1]))
        return Index(self.constant + other.constant, kept, self.per_lane + other.per_lane)

    def __sub__(self, other: Index | int) -> Index:
        return self + other * -1

    def __mul__(self, factor: int) -> Index:
        terms = tuple((number, scale * factor) for number, scale in self.terms if factor)
        return Index(self.constant * factor, terms, self.per_lane * factor)

    def at_lane(self, lane: int) -> Index:
        return Index(self.constant + lane * self.per_lane, self.terms)


#: The index that counts the lanes of a vector.
LANE = Index(per_lane=1)


class Register(NamedTuple):
    """A vector, or a scalar if its width is 1."""

    number: int
    dtype: DType
    width: int


Registers: TypeAlias = Sequence[Register]
#: A call binds operands and results. A thread has its own stack. The threads of a workgroup share
#: its workgroup memory, and its part of the scratch buffer that the call allocates.
Space: TypeAlias = Literal["operand", "result", "stack", "workgroup", "scratch"]


class Buffer(NamedTuple):
    """Flat memory. An operand or a result may hold fewer elements than its `size`."""

    number: int
    space: Space
    dtype: DType
    size: int
    #: In bytes, within a workgroup's part of the scratch buffer.
    start: int = 0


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


@dataclass(frozen=True)
class MultiplyAdd:
    """`x * y + z`, rounded once."""

    result: Register
    operands: Registers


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


#: A quotient or a remainder takes no negative operand.
IndexOperation: TypeAlias = Literal["multiply", "divide", "remainder", "minimum", "maximum"]


@dataclass(frozen=True)
class IndexArithmetic:
    variable: int
    operation: IndexOperation
    left: Index
    right: Index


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
    """Of as many neighbouring elements as the result has lanes."""

    result: Register
    buffer: Buffer
    index: Index


@dataclass(frozen=True)
class Store:
    buffer: Buffer
    index: Index
    value: Register


@dataclass(frozen=True)
class Prefetch:
    """A hint, whose index may lie outside the buffer."""

    buffer: Buffer
    index: Index
    purpose: Literal["read", "write"]


@dataclass(frozen=True)
class HostFlag:
    """The int32 at an address of the host's, read anew each time. It is 0 if the address is."""

    result: Register
    address: Index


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


Statement: TypeAlias = (
    Constant | Compute | MultiplyAdd | Pack | Shuffle
    | IndexArithmetic | IndexTest | ToIndex | FromIndex
    | Load | Store | Prefetch | HostFlag | Barrier | For | While | If
)  # fmt: skip
Block: TypeAlias = Sequence[Statement]

#: The index variables that hold the number of the workgroup, and of the thread within it.
GROUP, THREAD = 0, 1


@dataclass(frozen=True)
class Kernel:
    name: str
    groups: int
    threads: int
    #: The index variables that a call gives.
    indices: Sequence[int]
    #: The operands and the results among these are in the order of the call.
    buffers: Sequence[Buffer]
    body: Block

    @property
    def bindings(self) -> list[Buffer]:
        return [each for each in self.buffers if each.space in ("operand", "result")]

    @property
    def scratch_bytes(self) -> int:
        """For each workgroup."""
        scratch = (each for each in self.buffers if each.space == "scratch")
        return max((each.start + each.size * each.dtype.itemsize for each in scratch), default=0)


def walk(block: Block) -> Iterator[Statement]:
    for statement in block:
        yield statement
        yield from walk(getattr(statement, "test", ()))
        yield from walk(getattr(statement, "body", ()))
