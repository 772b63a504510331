"""Symbolic dimensions: integer polynomials in a normal form, with interval bounds."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

from ferrule.errors import ShapeError

Interval = tuple[float, float]


@dataclass(frozen=True)
class Symbol:
    name: str
    least: int
    greatest: int | None

    def __str__(self) -> str:
        return self.name

    def bounds(self) -> Interval:
        return self.least, math.inf if self.greatest is None else self.greatest


@dataclass(frozen=True)
class Opaque:
    """A quotient, remainder, minimum or maximum that is no polynomial."""

    function: str
    left: Size
    right: Size

    def __str__(self) -> str:
        return f"{self.function}({self.left}, {self.right})"

    def bounds(self) -> Interval:
        (low, high), (other_low, other_high) = bounds(self.left), bounds(self.right)
        if self.function == "min":
            return min(low, other_low), min(high, other_high)
        if self.function == "max":
            return max(low, other_low), max(high, other_high)
        if self.function == "mod":
            return 0, min(other_high - 1, high if low >= 0 else math.inf)
        return (
            low if math.isinf(low) else min(low // other_low, low // other_high),
            high if math.isinf(high) else max(high // other_low, high // other_high),
        )


Monomial = tuple[Symbol | Opaque, ...]
Terms = tuple[tuple[Monomial, int], ...]


def _binary(function: Callable[[Size, Size], Any], reflected: bool = False) -> Callable[..., Any]:
    def method(self: Dim, other: Any) -> Any:
        if not isinstance(other, Dim | Integral):
            return NotImplemented
        size = other if isinstance(other, Dim) else int(other)
        return function(size, self) if reflected else function(self, size)

    return method


def _add(left: Size, right: Size) -> Size:
    return _normalize(terms(left) + terms(right))


def _multiply(left: Size, right: Size) -> Size:
    return _normalize((a + b, x * y) for a, x in terms(left) for b, y in terms(right))


def _divide(dividend: Size, divisor: Size) -> tuple[Size, Size]:
    """Divides out what divides exactly, and leaves the rest opaque."""
    if bounds(divisor)[0] < 1:
        raise ShapeError(f"cannot divide {dividend} by {divisor}, which may be less than 1")
    leading, scale = terms(divisor)[0]
    quotient: Size = 0
    rest = dividend
    while divisible := [
        (tuple((Counter(monomial) - Counter(leading)).elements()), coefficient // scale)
        for monomial, coefficient in terms(rest)
        if Counter(leading) <= Counter(monomial) and coefficient % scale == 0
    ]:
        part = _normalize(divisible[:1])
        quotient, rest = quotient + part, rest - part * divisor
    if isinstance(rest, int) and isinstance(divisor, int):
        return quotient + rest // divisor, rest % divisor
    if bounds(rest)[0] >= 0 and bounds(divisor - rest)[0] > 0:
        return quotient, rest
    return quotient + _atom(Opaque("floordiv", rest, divisor)), _atom(Opaque("mod", rest, divisor))


def _less(left: Size, right: Size) -> bool:
    low, high = bounds(right - left)
    if low > 0 or high <= 0:
        return low > 0
    raise ShapeError(
        f"cannot compare {left} with {right}: {right - left} lies between {low} and {high}",
        "Give the Dim a tighter min or max.",
    )


class Dim:
    """A size that is not known while tracing, or arithmetic on such sizes.

    `==` tells whether two sizes are the same expression. An order comparison is answered if the
    bounds decide it, and raises otherwise.
    """

    __slots__ = ("_terms",)
    _terms: Terms

    def __init__(self, name: str, min: int = 1, max: int | None = None) -> None:
        if not (isinstance(name, str) and name.isidentifier()):
            raise ShapeError(f"Dim: the name {name!r} is not an identifier")
        whole = isinstance(min, Integral) and isinstance(max, Integral | None)
        if not whole or min < 0 or (max is not None and max < min):
            raise ShapeError(f"Dim {name}: need integers 0 <= min <= max, got {min} and {max}")
        self._terms = (((Symbol(name, int(min), None if max is None else int(max)),), 1),)

    __add__ = __radd__ = _binary(_add)
    __mul__ = __rmul__ = _binary(_multiply)
    __sub__ = _binary(lambda left, right: left + -right)
    __rsub__ = _binary(lambda left, right: left + -right, reflected=True)
    __floordiv__ = _binary(lambda left, right: _divide(left, right)[0])
    __rfloordiv__ = _binary(lambda left, right: _divide(left, right)[0], reflected=True)
    __mod__ = _binary(lambda left, right: _divide(left, right)[1])
    __rmod__ = _binary(lambda left, right: _divide(left, right)[1], reflected=True)
    __lt__ = _binary(_less)
    __gt__ = _binary(_less, reflected=True)
    __ge__ = _binary(lambda left, right: not _less(left, right))
    __le__ = _binary(lambda left, right: not _less(left, right), reflected=True)

    def __neg__(self) -> Size:
        return _multiply(self, -1)

    def __pow__(self, exponent: int) -> Size:
        if not isinstance(exponent, int) or exponent < 0:
            return NotImplemented
        return product([self] * exponent)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dim) and self._terms == other._terms

    def __hash__(self) -> int:
        return hash(self._terms)

    def __bool__(self) -> bool:
        return self > 0 or self < 0

    def __index__(self) -> int:
        raise ShapeError(f"the size {self} is symbolic, so it has no value while tracing")

    def __repr__(self) -> str:
        parts = []
        for monomial, coefficient in self._terms:
            factors = [abs(coefficient)] if abs(coefficient) != 1 or not monomial else []
            parts += ["-" if coefficient < 0 else "+", "*".join(map(str, [*factors, *monomial]))]
        return ("-" if parts[0] == "-" else "") + " ".join(parts[1:])


Size: TypeAlias = int | Dim
Shape: TypeAlias = tuple[Size, ...]


def terms(size: Size) -> Terms:
    return size._terms if isinstance(size, Dim) else (((), size),) * (size != 0)


def _normalize(summands: Iterable[tuple[Monomial, int]]) -> Size:
    sums: Counter[Monomial] = Counter()
    for monomial, coefficient in summands:
        sums[tuple(sorted(monomial, key=str))] += coefficient
    kept = [term for term in sums.items() if term[1]]
    if not any(monomial for monomial, _ in kept):
        return sums[()]
    dim = object.__new__(Dim)
    # Highest degree first: long division relies on this order to end.
    dim._terms = tuple(sorted(kept, key=lambda term: (-len(term[0]), list(map(str, term[0])))))
    symbols([dim])
    return dim


def _atom(atom: Symbol | Opaque) -> Size:
    low, high = atom.bounds()
    return int(low) if low == high and isinstance(atom, Opaque) else _normalize([((atom,), 1)])


def run_time_size(name: str) -> Size:
    """A dimension that an operation binds for its own program. No user's `Dim` has its name."""
    return _atom(Symbol(f"#{name}", 1, None))


def bounds(size: Size) -> Interval:
    """The least and greatest value that `size` can take; either may be infinite."""
    low: float = 0
    high: float = 0
    for monomial, coefficient in terms(size):
        ends: Interval = (coefficient, coefficient)
        for atom in monomial:
            corners = [a * b if a and b else 0 for a in ends for b in atom.bounds()]
            ends = min(corners), max(corners)
        low, high = low + ends[0], high + ends[1]
    return low, high


def _extreme(function: str, left: Size, right: Size) -> Size:
    low, high = bounds(right - left)
    if low >= 0 or high <= 0:
        return left if (low >= 0) == (function == "min") else right
    return _atom(Opaque(function, *sorted((left, right), key=str)))


def minimum(left: Size, right: Size) -> Size:
    return _extreme("min", left, right)


def maximum(left: Size, right: Size) -> Size:
    return _extreme("max", left, right)


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def _occurrences(size: Size) -> Iterator[Symbol]:
    for monomial, _ in terms(size):
        for atom in monomial:
            if isinstance(atom, Symbol):
                yield atom
            else:
                yield from _occurrences(atom.left)
                yield from _occurrences(atom.right)


def symbols(sizes: Iterable[Size]) -> dict[str, Symbol]:
    """The named dimensions in `sizes`. One name with two sets of bounds raises."""
    found: dict[str, Symbol] = {}
    for size in sizes:
        for symbol in _occurrences(size):
            if found.setdefault(symbol.name, symbol) != symbol:
                raise ShapeError(
                    f"Dim {symbol} has conflicting bounds: "
                    f"{found[symbol.name].bounds()} and {symbol.bounds()}"
                )
    return found


_FUNCTIONS: dict[str, Callable[[Size, Size], Size]] = {
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    "min": minimum,
    "max": maximum,
}


def substitute(size: Size, sizes: Mapping[str, Size]) -> Size:
    """Puts in the sizes that are given; other names stay symbolic."""

    def factor(atom: Symbol | Opaque) -> Size:
        if isinstance(atom, Symbol):
            return sizes.get(atom.name, _atom(atom))
        left, right = substitute(atom.left, sizes), substitute(atom.right, sizes)
        return _FUNCTIONS[atom.function](left, right)

    return sum(scale * product(map(factor, monomial)) for monomial, scale in terms(size))


def solve(pairs: Iterable[tuple[Size, Size]]) -> dict[str, Size]:
    """Finds each name from (expected, actual) sizes. The caller compares the shapes after."""
    sizes: dict[str, Size] = {}
    pending = list(pairs)
    for _ in pending:
        for expected, actual in pending:
            unknown = [s for s in symbols([expected]).values() if s.name not in sizes]
            if len(unknown) != 1:
                continue
            symbol = unknown[0]
            offset, at_one = (substitute(expected, {**sizes, symbol.name: n}) for n in (0, 1))
            if not isinstance(slope := at_one - offset, int) or slope < 1:
                continue
            sizes[symbol.name] = size = (actual - offset) // slope
            low, high = symbol.bounds()
            if bounds(size)[0] < low or bounds(size)[1] > high:
                raise ShapeError(f"Dim {symbol} is {size}, outside its bounds {low} to {high}")
        if len(sizes) == len(symbols(expected for expected, _ in pending)):
            return sizes
    if unbound := [name for name in symbols(size for size, _ in pending) if name not in sizes]:
        raise ShapeError(f"no argument's shape gives the size of {', '.join(unbound)}")
    return sizes
