"""A canonical form for sizes with `min` and `max`, so that equal sizes compare equal.

Slices clamp, so `x[1:]` has `n - min(1, n)` elements and `x[:-1]` has `max(0, n - 1)`. Rewritten
with only the hinge `max(0, ...)`, both are the same polynomial. Sizes still print as written.
"""

import functools
from itertools import pairwise

from ferrule import polynomials
from ferrule.polynomials import Atom, Opaque, Symbol, Terms, alone, constant, normalized, times


def canonical(terms: Terms) -> Terms:
    """Returns the canonical form. Sizes with the same form are equal.

    For `min` and `max` of a single symbol the converse holds too.
    """
    if all(isinstance(atom, Symbol) for monomial, _ in terms for atom in monomial):
        return terms
    products = (functools.reduce(times, map(_atom, m), constant(c)) for m, c in terms)
    return normalized(term for each in products for term in each)


@functools.lru_cache(maxsize=4096)
def _atom(atom: Atom) -> Terms:
    if isinstance(atom, Symbol):
        return alone(atom)
    left, right = canonical(atom.left), canonical(atom.right)
    if atom.function == "max":
        return right + _hinge(normalized(left + _negated(right)))
    if atom.function == "min":
        return left + _negated(_hinge(normalized(left + _negated(right))))
    if atom.function == "floordiv" and polynomials.bounds(atom.left)[0] >= 0:
        return _count(left, right)
    return alone(Opaque(atom.function, left, right))


def _count(distance: Terms, step: Terms) -> Terms:
    """Returns `max(0, distance // step)`, the length of a strided slice.

    All distances below `step` give 0, so they are clamped to `step - 1` to share one form.
    """
    least = normalized(step + constant(-1))
    raised = normalized(least + _hinge(normalized(distance + _negated(least))))
    return alone(Opaque("floordiv", raised, step))


def _negated(terms: Terms) -> Terms:
    return times(terms, constant(-1))


def _plain_hinge(terms: Terms) -> Terms:
    return alone(Opaque("max", (), terms))


def _hinge(terms: Terms) -> Terms:
    """Returns the canonical form of `max(0, terms)`, for canonical `terms`."""
    low, high = polynomials.bounds(terms)
    if low >= 0 or high <= 0:
        return terms if low >= 0 else ()
    match terms:
        case [([Opaque("floordiv", distance, step)], 1)]:
            return _count(distance, step)
    symbol, *others = set(polynomials.occurrences(terms))
    if not others and (kinks := _kinks(terms, symbol)) is not None:
        return _hinge_of_one_name(terms, symbol, kinks)
    return _plain_hinge(terms) if terms[0][1] > 0 else terms + _plain_hinge(_negated(terms))


def _kinks(terms: Terms, symbol: Symbol) -> list[int] | None:
    """Returns the points where the slope changes, or None unless `terms` are piecewise linear."""
    kinks = []
    for monomial, _ in terms:
        match monomial:
            case [] | [Symbol()]:
                pass
            case [Opaque("max", [], [([name], 1), ([], offset)])] if name == symbol:
                kinks.append(-offset)
            case _:
                return None
    return kinks


def _value(terms: Terms, size: int) -> int:
    """Evaluates piecewise linear `terms` with their symbol at `size`."""

    def factor(atom: Atom) -> int:
        return size if isinstance(atom, Symbol) else max(0, _value(atom.right, size))

    return sum(scale * (factor(monomial[0]) if monomial else 1) for monomial, scale in terms)


def _hinge_of_one_name(terms: Terms, symbol: Symbol, kinks: list[int]) -> Terms:
    """Writes `max(0, terms)` as a line plus a multiple of `max(0, symbol - kink)` for each kink."""

    def value(size: int) -> int:
        return max(0, _value(terms, size))

    least, greatest = symbol.least, symbol.bounds()[1]
    points = {least, *kinks}
    for start in list(points):  # each straight piece may cross 0, between two integers
        if slope := _value(terms, start + 1) - _value(terms, start):
            crossing = start - _value(terms, start) // slope
            points |= {crossing - 1, crossing}
    starts = [least, *sorted(point for point in points if least < point < greatest)]
    slopes = [value(start + 1) - value(start) for start in starts]
    summands = constant(value(least) - slopes[0] * least) + times(
        alone(symbol), constant(slopes[0])
    )
    for kink, (before, after) in zip(starts[1:], pairwise(slopes), strict=True):
        summands += times(_plain_hinge(alone(symbol) + constant(-kink)), constant(after - before))
    return normalized(summands)
