"""Finds the lengths in a program, meaning the square roots of sums of squares.

Lengths are found by pattern matching instead of being marked while tracing, so that they add no
cost to a first derivative.
"""

from typing import NamedTuple

from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ir.dataflow import sources_of
from ferrule.ops.dot import DotGeneral
from ferrule.ops.elementwise import absolute, divide, equal, greater_equal, sqrt
from ferrule.ops.pointwise import Convert, Select, add, multiply
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, Reshape


class Length(NamedTuple):
    """A length, whose square is `square` if given, and else the sum of the squares of `legs`."""

    legs: tuple[Var, ...] = ()
    square: Var | None = None


def is_kink(length: Var) -> Var:
    """Tests `0 >= length`. No operator traces to this operand order, so passes can match it."""
    return greater_equal(0, length)


class Lengths:
    """The lengths in one simplified program, excluding its nested programs."""

    def __init__(self, program: Program) -> None:
        self._producers = sources_of(program.equations)
        self.found: dict[Var, Length] = {}
        for var, equation in self._producers.items():
            if var.dtype.kind not in "biuc" and (length := self._length(var, equation)):
                self.found[var] = length

    def is_flattened(self, var: Var) -> bool:
        """Whether `var` is `where(is_kink(n), 0, n)`, whose derivatives are all 0 at n = 0."""
        match self._operands(var, Select()):
            case (is_zero, zero, length):
                sides = self._operands(is_zero, greater_equal)
                return sides[1:] == (length,) and self._number(sides[0]) == self._number(zero) == 0
        return False

    def _length(self, var: Var, equation: Equation) -> Length | None:
        primitive, operands = equation.primitive, equation.operands
        if primitive == absolute:
            return Length(operands)
        if primitive == sqrt and self._is_sum_of_squares(operands[0]):
            return Length(square=operands[0])
        if primitive == divide:
            return self._rescaled(*operands)
        return self._guarded_root(*operands) if primitive == Select() else None

    def _guarded_root(self, is_zero: Var, zero: Var, root: Var) -> Length | None:
        """Matches `where(s == 0, 0, sqrt(where(s == 0, _, s)))`, as in `norm` and `std`."""
        for guarded in self._operands(root, sqrt):
            match self._operands(guarded, Select()):
                case (condition, _, square) if condition is is_zero and self._number(zero) == 0:
                    return Length(square=square) if self._tests_zero(is_zero, square) else None
        return None

    def _rescaled(self, root: Var, factor: Var) -> Length | None:
        """Matches the rescaled root of `hypot`. Keeps the legs, as the square's slopes overflow."""
        terms = [
            term for total in self._operands(root, sqrt) for term in self._operands(total, add)
        ]
        scaled = [self._operands(x, multiply) for term in terms for x in self._squared(term)]
        if len(scaled) != 2 or any(pair[1:] != (factor,) for pair in scaled):
            return None
        self.found.pop(root, None)
        return Length(tuple(pair[0] for pair in scaled))

    def _is_sum_of_squares(self, var: Var) -> bool:
        pending, seen = [var], set()
        while pending:
            if (term := pending.pop()) in seen or self._squared(term):
                continue
            seen.add(term)
            if term not in self._producers:
                return False
            primitive, operands, *_ = self._producers[term]
            match primitive:
                case DotGeneral(contracting=(left, right), batching=(batch, other)):
                    is_aligned = (left, batch) == (right, other) and term.ndim == len(batch)
                    if not is_aligned or operands[0] is not operands[1]:
                        return False
                case Reduce(kind="sum") | Reshape() | Broadcast() | Convert():
                    pending += operands
                case _ if primitive == add:
                    pending += operands
                case _ if primitive == divide and self._number(operands[1]):
                    pending.append(operands[0])
                case _:
                    return False
        return True

    def _operands(self, var: Var, primitive: Primitive) -> tuple[Var, ...]:
        """Returns the operands of `var`'s equation if it applies `primitive`, and otherwise ()."""
        equation = self._producers.get(var)
        return equation.operands if equation and equation.primitive == primitive else ()

    def _squared(self, var: Var) -> tuple[Var, ...]:
        factors = self._operands(var, multiply)
        return factors[:1] if factors and factors[0] is factors[1] else ()

    def _tests_zero(self, condition: Var, var: Var) -> bool:
        sides = self._operands(condition, equal)
        return sides[:1] == (var,) and self._number(sides[1]) == 0

    def _number(self, var: Var) -> complex | None:
        """Returns the value of `var` if it is a scalar constant or a broadcast of one."""
        match self._producers.get(var):
            case Equation(primitive=Broadcast(), operands=(source,)):
                return self._number(source)
            case Equation(primitive=Constant(value=value)) if not value.ndim:
                return complex(value)
        return None
