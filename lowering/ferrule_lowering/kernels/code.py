"""Writes the body of a kernel: index arithmetic, registers and loops."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule_lowering.legalize.signless import signless, signless_type
from ferrule_lowering.machine import Machine
from ferrule_lowering.stablehlo.syntax import joined, number

#: Shorter loops are unrolled. Their indices are then constants, so small arrays stay in registers.
_MOST_UNROLLED = 4


@dataclass(frozen=True)
class Index:
    """A constant, plus multiples of run-time indices, plus a multiple of the vector lane."""

    constant: int = 0
    terms: tuple[tuple[str, int], ...] = ()
    per_lane: int = 0

    @staticmethod
    def named(name: str) -> Index:
        return Index(terms=((name, 1),))

    def __add__(self, other: Index | int) -> Index:
        other = Index(other) if isinstance(other, int) else other
        terms = Counter(dict(self.terms))
        terms.update(dict(other.terms))
        kept = tuple(sorted(term for term in terms.items() if term[1]))
        return Index(self.constant + other.constant, kept, self.per_lane + other.per_lane)

    def __mul__(self, factor: int) -> Index:
        terms = tuple((name, scale * factor) for name, scale in self.terms if factor)
        return Index(self.constant * factor, terms, self.per_lane * factor)

    def at_lane(self, lane: int) -> Index:
        return Index(self.constant + lane * self.per_lane, self.terms)


#: The index that counts the lanes of a vector.
LANE = Index(per_lane=1)


class Register(NamedTuple):
    """A vector, or a scalar if its width is 1."""

    name: str
    dtype: DType
    width: int

    @property
    def type(self) -> str:
        return register_type(self.dtype, self.width)


def register_type(dtype: DType, width: int) -> str:
    element = signless_type(dtype)
    return element if width == 1 else f"vector<{width}x{element}>"


Registers = Sequence[Register]


class Code:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        #: Constants and allocations, which come before all loops.
        self.entry: list[str] = []
        self.lines: list[str] = []
        self._names = itertools.count()
        self._constants: dict[str, str] = {}
        self._depth = 0

    def lanes(self, dtype: DType) -> int:
        return max(self.machine.vector_bytes // max(dtype.itemsize, 4), 1)

    def fresh(self) -> str:
        return f"%v{next(self._names)}"

    def line(self, text: str) -> None:
        self.lines.append("  " * self._depth + text)

    def assign(self, text: str) -> str:
        name = self.fresh()
        self.line(f"{name} = {text}")
        return name

    def compute(self, text: str, dtype: DType, width: int) -> Register:
        return Register(self.assign(text), dtype, width)

    def at_entry(self, text: str) -> str:
        name = self.fresh()
        self.entry.append(f"{name} = {text}")
        return name

    def _constant(self, text: str) -> str:
        if text not in self._constants:
            self._constants[text] = self.at_entry(f"arith.constant {text}")
        return self._constants[text]

    def constant(self, value: Any, dtype: DType, width: int = 1) -> Register:
        text, kind = number(dtype.type(value).view(signless(dtype))), register_type(dtype, width)
        if width > 1:
            return Register(self._constant(f"dense<{text}> : {kind}"), dtype, width)
        return Register(
            self._constant(text if dtype == dtypes.BOOL else f"{text} : {kind}"), dtype, 1
        )

    def index(self, index: Index | int) -> str:
        """The value of an index in lane 0."""
        if isinstance(index, int) or not index.terms:
            return self._constant(f"{index if isinstance(index, int) else index.constant} : index")
        total = ""
        for name, scale in index.terms:
            term = (
                name
                if scale == 1
                else self.assign(f"arith.muli {name}, {self.index(scale)} : index")
            )
            total = self.assign(f"arith.addi {total}, {term} : index") if total else term
        if index.constant:
            return self.assign(f"arith.addi {total}, {self.index(index.constant)} : index")
        return total

    def on_indices(self, operation: str, left: Index | int, right: Index | int) -> Index:
        return Index.named(
            self.assign(f"arith.{operation} {self.index(left)}, {self.index(right)} : index")
        )

    def digits(self, number: Index, *bases: int | Index) -> list[Index]:
        """The number in these bases, the last digit first, and then what is left."""
        digits = []
        for base in bases:
            digits.append(self.on_indices("remui", number, base))
            number = self.on_indices("divui", number, base)
        return [*digits, number]

    def to_index(self, x: Register) -> Index:
        return Index.named(self.assign(f"arith.index_cast {x.name} : {x.type} to index"))

    def splat(self, x: Register, width: int) -> Register:
        if x.width == width:
            return x
        kind = register_type(x.dtype, width)
        return self.compute(f"vector.broadcast {x.name} : {x.type} to {kind}", x.dtype, width)

    def gathered(self, elements: Registers) -> Register:
        dtype, width = elements[0].dtype, len(elements)
        names = joined(element.name for element in elements)
        return self.compute(
            f"vector.from_elements {names} : {register_type(dtype, width)}", dtype, width
        )

    @contextmanager
    def block(self, opening: str, closing: str = "}") -> Iterator[None]:
        self.line(f"{opening} {{".lstrip())
        self._depth += 1
        yield
        self._depth -= 1
        self.line(closing)

    def loop(
        self,
        start: Index | int,
        stop: Index | int,
        step: int,
        body: Callable[[Index, Registers], Registers | None],
        carried: Registers = (),
    ) -> Registers:
        counter = self.fresh()
        opening = (
            f"scf.for {counter} = {self.index(start)} to {self.index(stop)} step {self.index(step)}"
        )
        inner, results = ([x._replace(name=self.fresh()) for x in carried] for _ in range(2))
        types = joined(x.type for x in carried)
        if carried:
            pairs = joined(
                f"{new.name} = {old.name}" for new, old in zip(inner, carried, strict=True)
            )
            opening = (
                f"{joined(x.name for x in results)} = {opening} iter_args({pairs}) -> ({types})"
            )
        with self.block(opening):
            after = body(Index.named(counter), inner)
            if after:
                self.line(f"scf.yield {joined(x.name for x in after)} : {types}")
        return results

    def loop_while(self, condition: Callable[[Index], Register], body: Callable[[], None]) -> None:
        """`condition` is given the number of steps taken so far."""
        count, again = self.fresh(), self.fresh()
        with self.block(
            f"{self.fresh()} = scf.while ({count} = {self.index(0)}) : (index) -> index", "} do {"
        ):
            self.line(f"scf.condition({condition(Index.named(count)).name}) {count} : index")
        self.line(f"^bb0({again}: index):")
        self._depth += 1
        body()
        self.line(f"scf.yield {self.index(Index.named(again) + 1)} : index")
        self._depth -= 1
        self.line("}")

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
            end = self.on_indices("divui", size, block) * block if block > 1 else size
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
