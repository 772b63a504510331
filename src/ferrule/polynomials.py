"""Integer polynomials in a normal form, and their bounds. `Dim` is their public interface."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

Interval = tuple[float, float]
#: Limits how many `Opaque` atoms `bounds` expands, as each can double its running time.
_MOST_TAKEN_APART = 4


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
    """A non-polynomial factor: "min", "max", or a "floordiv" or "mod" by a positive divisor."""

    function: str
    left: Terms
    right: Terms

    @functools.cached_property
    def _text(self) -> str:
        left, right = show(self.left), show(self.right)
        if self.function in ("min", "max"):
            return f"{self.function}({left}, {right})"
        return f"{_grouped(left)}{'%' if self.function == 'mod' else '//'}{_grouped(right)}"

    def __str__(self) -> str:
        return self._text

    def bounds(self) -> Interval:
        (low, high), (other_low, other_high) = bounds(self.left), bounds(self.right)
        if self.function == "min":
            return min(low, other_low), min(high, other_high)
        if self.function == "max":
            return max(low, other_low), max(high, other_high)
        other_low = max(other_low, 1)  # `dims._divide` rejects a divisor that may be below 1
        if self.function == "mod":
            return 0, min(other_high - 1, high if low >= 0 else math.inf)
        return (
            low if math.isinf(low) else min(low // other_low, low // other_high),
            high if math.isinf(high) else max(high // other_low, high // other_high),
        )


Atom: TypeAlias = Symbol | Opaque
Monomial: TypeAlias = tuple[Atom, ...]
#: Monomials with their coefficients, highest degree first.
Terms: TypeAlias = tuple[tuple[Monomial, int], ...]


def constant(value: int) -> Terms:
    return (((), value),) * (value != 0)


def alone(atom: Atom) -> Terms:
    return (((atom,), 1),)


def normalized(summands: Iterable[tuple[Monomial, int]]) -> Terms:
    sums: Counter[Monomial] = Counter()
    for monomial, coefficient in summands:
        sums[tuple(sorted(monomial, key=str))] += coefficient
    kept = (term for term in sums.items() if term[1])
    # The long division in `dims._divide` needs this order to terminate.
    return tuple(sorted(kept, key=lambda term: (-len(term[0]), list(map(str, term[0])))))


def times(left: Terms, right: Terms) -> Terms:
    return normalized((a + b, x * y) for a, x in left for b, y in right)


def occurrences(terms: Terms) -> Iterator[Symbol]:
    for atom in _atoms(terms):
        if isinstance(atom, Symbol):
            yield atom
        else:
            yield from occurrences(atom.left + atom.right)


def _atoms(terms: Terms) -> list[Atom]:
    return list(dict.fromkeys(atom for monomial, _ in terms for atom in monomial))


def _grouped(text: str) -> str:
    return text if text.isalnum() or text.isidentifier() else f"({text})"


def show(terms: Terms) -> str:
    """Formats `terms` as a Python expression."""
    parts = []
    for monomial, coefficient in terms or [((), 0)]:
        factors = [abs(coefficient)] if abs(coefficient) != 1 or not monomial else []
        texts = list(map(str, [*factors, *monomial]))
        if len(texts) > 1 or coefficient < 0:
            texts = [_grouped(text) if "/" in text or "%" in text else text for text in texts]
        parts += ["-" if coefficient < 0 else "+", "*".join(texts)]
    return ("-" if parts[0] == "-" else "") + " ".join(parts[1:])


@functools.lru_cache(maxsize=4096)
def bounds(terms: Terms, effort: int = _MOST_TAKEN_APART) -> Interval:
    """Returns a lower and an upper bound of `terms`. Either may be infinite.

    Bounding term by term says nothing about `n - n//2`, so up to `effort` opaque atoms are
    expanded.
    """
    found = [_term_by_term(terms)]
    if sum(1 for monomial, _ in terms if monomial) > 1:
        found.append(_term_by_term(_from_least(terms)))
        linear = [(m[0], c) for m, c in terms if len(m) == 1 and isinstance(m[0], Opaque)]
        if linear and effort:
            # Expand a `mod` first, as it may cancel a quotient; otherwise the outermost atom.
            atom, scale = max(linear, key=lambda t: (t[0].function == "mod", len(str(t[0]))))
            rest = tuple(term for term in terms if term[0] != (atom,))
            found.append(_taken_apart(rest, scale, atom, effort - 1))
    return max(low for low, _ in found), min(high for _, high in found)


def _term_by_term(terms: Terms) -> Interval:
    low: float = 0
    high: float = 0
    for monomial, coefficient in terms:
        ends: Interval = (coefficient, coefficient)
        for atom in monomial:
            corners = [a * b if a and b else 0 for a in ends for b in atom.bounds()]
            ends = min(corners), max(corners)
        low, high = low + ends[0], high + ends[1]
    return low, high


def _from_least(terms: Terms) -> Terms:
    """Rewrites each atom as its minimum plus an excess, so that `m*n - n` has no negative term."""

    def shifted(atom: Atom) -> Terms:
        low, high = atom.bounds()
        if math.isinf(low):
            return alone(atom)
        excess = Symbol(f"+{atom}", 0, None if math.isinf(high) else int(high - low))
        return alone(excess) + constant(int(low))

    expanded = (functools.reduce(times, map(shifted, m), constant(c)) for m, c in terms)
    return normalized(term for each in expanded for term in each)


def _taken_apart(rest: Terms, scale: int, atom: Opaque, effort: int) -> Interval:
    """Returns the bounds of `rest + scale * atom`, by expanding the definition of `atom`."""

    def of(others: Terms, part: Terms) -> Interval:
        return bounds(normalized(others + times(part, constant(scale))), effort)

    if atom.function in ("min", "max"):
        choose = max if (atom.function == "max") == (scale > 0) else min
        first, second = of(rest, atom.left), of(rest, atom.right)
        return choose(first[0], second[0]), choose(first[1], second[1])
    if atom.function == "mod":
        whole = times(alone(Opaque("floordiv", atom.left, atom.right)), atom.right)
        return of(rest, atom.left + times(whole, constant(-1)))
    if len(atom.right) != 1 or atom.right[0][0]:
        return -math.inf, math.inf
    divisor = atom.right[0][1]
    low, high = of(times(rest, atom.right), atom.left)
    slack = -scale * (divisor - 1)  # what the remainder can add
    low, high = low + min(slack, 0), high + max(slack, 0)
    return (
        low if math.isinf(low) else math.ceil(Fraction(int(low), divisor)),
        high if math.isinf(high) else int(high) // divisor,
    )
