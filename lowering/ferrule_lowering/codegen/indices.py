"""Indices, sizes and strides inside a kernel, as polynomials in its index variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

#: The numbers of the variables in a product, sorted.
Monomial: TypeAlias = tuple[int, ...]
#: The variable for the SIMD lane number. It comes first in its monomial, and at most once.
_LANE = -1


@dataclass(frozen=True)
class Index:
    """A polynomial in index variables. Statements use its value at SIMD lane 0."""

    constant: int = 0
    terms: tuple[tuple[Monomial, int], ...] = ()

    @staticmethod
    def of(value: Extent) -> Index:
        return Index(value) if isinstance(value, int) else value

    @staticmethod
    def variable(number: int) -> Index:
        return Index(terms=(((number,), 1),))

    @staticmethod
    def _sum(terms: Iterable[tuple[Monomial, int]]) -> Index:
        sums: dict[Monomial, int] = {}
        for monomial, factor in terms:
            sums[monomial] = sums.get(monomial, 0) + factor
        return Index(sums.pop((), 0), tuple(sorted(term for term in sums.items() if term[1])))

    @property
    def _all_terms(self) -> tuple[tuple[Monomial, int], ...]:
        return ((), self.constant), *self.terms

    def __add__(self, other: Extent) -> Index:
        if isinstance(other, int):
            return Index(self.constant + other, self.terms)
        return Index._sum(self._all_terms + other._all_terms)

    def __mul__(self, other: Extent) -> Index:
        if isinstance(other, int):
            terms = tuple((monomial, factor * other) for monomial, factor in self.terms if other)
            return Index(self.constant * other, terms)
        pairs = ((a, b) for a in self._all_terms for b in other._all_terms)
        return Index._sum((tuple(sorted(a[0] + b[0])), a[1] * b[1]) for a, b in pairs)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Extent) -> Index:
        return self + other * -1

    def __rsub__(self, other: int) -> Index:
        return self * -1 + other

    def divided_exactly(self, divisor: int) -> Index:
        """Divides an index whose coefficients are all multiples of `divisor`."""
        terms = tuple((monomial, factor // divisor) for monomial, factor in self.terms)
        return Index(self.constant // divisor, terms)

    @property
    def has_lanes(self) -> bool:
        return bool(self.terms) and self.terms[0][0][0] == _LANE

    @property
    def per_lane(self) -> Extent:
        """The stride of this index from one SIMD lane to the next."""
        return simplest(Index._sum((m[1:], factor) for m, factor in self.terms if m[0] == _LANE))

    def factor_of(self, variable: int) -> Extent:
        """Returns the coefficient of `variable`, in which the index must be linear."""
        terms = (term for term in self.terms if variable in term[0])
        return simplest(Index._sum((tuple(x for x in m if x != variable), n) for m, n in terms))

    def at_lane(self, lane: Extent) -> Index:
        if not self.has_lanes:
            return self
        first = Index(self.constant, tuple(term for term in self.terms if term[0][0] != _LANE))
        return first + self.per_lane * lane

    @property
    def variables(self) -> set[int]:
        return {each for monomial, _ in self.terms for each in monomial} - {_LANE}

    def evaluate(self, values: Mapping[int, int]) -> int:
        total = self.constant
        for monomial, term in self.terms:
            if monomial[0] != _LANE:
                for variable in monomial:
                    term *= values[variable]
                total += term
        return total


LANE = Index.variable(_LANE)
#: A size or a stride. A static extent is an `int`, so that it can be compared with 0 or 1.
Extent: TypeAlias = int | Index
Extents: TypeAlias = tuple[Extent, ...]


def simplest(value: Extent) -> Extent:
    return value if isinstance(value, int) or value.terms else value.constant


def product(extents: Iterable[Extent]) -> Extent:
    result: Extent = 1
    for extent in extents:
        result *= extent
    return simplest(result)
