"""Models the integers in a loop nest as polynomials in the loops' step numbers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from ferrule import dims, dtypes
from ferrule.control.loop import Loop
from ferrule.control.scan import Scan
from ferrule.control.sizes import WithSize
from ferrule.dims import Size
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ir.dataflow import sources_of
from ferrule.numpy import formulas
from ferrule.ops.elementwise import greater, less
from ferrule.ops.pointwise import Select, add
from ferrule.ops.shape import DimensionSize
from ferrule.spec import Spec
from ferrule.trace.intervals import LARGEST_COUNT

INTEGER = Spec((), dtypes.INT64)
#: Bounds the time that arithmetic on polynomials takes.
_MOST_TERMS = 8


def counters(loop: Loop) -> dict[int, int]:
    """Returns the increment of each int64 carry to which a step only adds a constant."""
    body, found = loop.body, {}
    sources = sources_of(body.equations)
    for position, (before, after) in enumerate(
        zip(body.inputs[: loop.carries], body.outputs, strict=False)
    ):
        source = sources.get(after)
        if (
            before.spec == INTEGER
            and source
            and source.primitive is add
            and before in source.operands
        ):
            other = sources.get(source.operands[source.operands[0] is before])
            if other and isinstance(other.primitive, Constant):
                found[position] = int(other.primitive.value)
    return found


@dataclass(frozen=True)
class Integers:
    """What is known about the integers inside one program of a loop nest."""

    program: Program
    #: Each enclosing loop's step symbol and its last value, innermost first. Steps count from 0.
    steps: tuple[tuple[str, Size], ...] = ()
    #: A unique symbol for each size that an enclosing scope binds, since scopes reuse their names.
    sizes: dict[str, Size] = field(default_factory=dict)
    #: An upper limit for each such symbol, which holds unless the symbol is 0.
    limits: dict[str, Size] = field(default_factory=dict)
    known: dict[Var, Size] = field(default_factory=dict)
    #: For each symbol, the number of loops that enclose its definition.
    depths: dict[str, int] = field(default_factory=dict)
    numbers: Iterator[int] = field(default_factory=itertools.count)
    sources: dict[Var, Equation] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.sources.update((y, each) for each in self.program.equations for y in each.results)

    def of(self, x: Var) -> Size:
        """Returns an int64 scalar as a polynomial. A non-polynomial value becomes a new symbol."""
        pending = [x]
        while pending:
            source = self.sources.get(var := pending[-1])
            is_sum = (
                source and not source.primitive.programs and source.primitive in formulas.ARITHMETIC
            )
            if (
                source
                and is_sum
                and (missing := [x for x in source.operands if x not in self.known])
            ):
                pending += missing
                continue
            if pending.pop() in self.known:
                continue
            found: Size | None = None
            if source and is_sum:
                found = formulas.ARITHMETIC[source.primitive](*map(self.known.get, source.operands))
            elif source and isinstance(source.primitive, Constant):
                found = int(source.primitive.value)
            elif source and isinstance(source.primitive, DimensionSize):
                found = self.size(source.primitive.size)
            is_short = found is not None and len(dims.terms(found)) <= _MOST_TERMS
            self.known[var] = (
                found if is_short and found is not None else self._symbol(len(self.steps))
            )
        return self.known[x]

    def _symbol(self, depth: int) -> Size:
        symbol = formulas.unknown(str(next(self.numbers)))
        self.depths[str(symbol)] = depth
        return symbol

    def inside(self, equation: Equation, program: Program) -> Integers:
        """Returns what is known inside `program`, which is nested in `equation`."""
        primitive, operands, _, _ = equation
        pairs = zip(reversed(program.inputs), reversed(operands), strict=False)
        first = primitive.carries + primitive.stacks if isinstance(primitive, Loop) else 0
        varying = set(program.inputs[:first])
        known = {x: self.of(outer) for x, outer in pairs if x.spec == INTEGER and x not in varying}
        steps, sizes, limits = self.steps, self.sizes, self.limits
        if isinstance(primitive, Loop):
            number = self._symbol(len(steps) + 1)
            length = (
                self.most(self.size(primitive.length))
                if isinstance(primitive, Scan)
                else LARGEST_COUNT
            )
            steps = ((str(number), length - 1), *steps)
            for position, increment in counters(primitive).items():
                known[program.inputs[position]] = self.of(operands[position]) + increment * number
        if primitive.binds:
            bounds = (
                dims.bounds(primitive.size) if isinstance(primitive, WithSize) else (1, math.inf)
            )
            symbol = dims.run_time_size(f"size{next(self.numbers)}", *bounds)
            sizes, self.depths[str(symbol)] = {**sizes, primitive.binds: symbol}, len(steps)
            if isinstance(primitive, WithSize):
                limits = {**limits, str(symbol): self._limit(operands[0])}
        return Integers(program, steps, sizes, limits, known, self.depths, self.numbers)

    def size(self, size: Size) -> Size:
        """Rewrites a size of the program in terms of the nest's unique symbols."""
        return dims.substitute(size, self.sizes) if self.sizes else size

    def _limit(self, x: Var) -> Size:
        """Returns a formula that bounds `x` from above unless `x` is 0, looking through clamps."""
        match self.sources.get(x):
            case (Select(), [test, end, inner], _, _) if compared := self.sources.get(test):
                if compared.operands == (inner, end) and compared.primitive in (greater, less):
                    limit, low = self._limit(inner), self.of(end)
                    if (
                        compared.primitive is greater
                        or self.is_at_most(low, 0)
                        or self.is_at_most(low, limit)
                    ):
                        return limit
        return self.of(x)

    def most(self, size: Size) -> Size:
        """Returns an upper bound for a size's formula, which holds unless the size is 0."""
        return self.limits.get(str(size), size)

    def is_at_most(self, low: Size, high: Size) -> bool:
        """Whether `low <= high` provably holds in every step of the enclosing loops."""
        excess = self.greatest(low - high, 0)
        return (
            excess is not None and not formulas.has_unknowns(excess) and dims.bounds(excess)[1] <= 0
        )

    def greatest(self, formula: Size, depth: int) -> Size | None:
        """Returns the maximum of `formula` over the loops at `depth` or deeper, or None."""
        for name, last in self.steps[: len(self.steps) - depth]:
            if (slope := formulas.slope_of(formula, name)) is None:
                return None
            formula = (
                dims.substitute(formula, {name: last if slope > 0 else 0}) if slope else formula
            )
        return formula

    def is_fixed(self, formula: Size, depth: int) -> bool:
        """Whether `formula` is invariant in the loops at `depth` or deeper."""
        return all(self.depths.get(name, 0) <= depth for name in dims.symbols([formula]))
