"""Arithmetic on values that depend on a length where that is 0.

A length `n` has a kink at 0, but its square is smooth. So a value that depends on it is written
`even + n * odd`, where both parts are smooth. This is like arithmetic on dual numbers, except
that `n * n` is the square and not 0. The even part has the value itself, and its derivatives are
those of the function wherever the function is smooth.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ferrule import dtypes
from ferrule.control.checks import require
from ferrule.errors import DerivativeError
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import chunks, expand
from ferrule.ops.base import Operation, Tangent
from ferrule.ops.dot import DotGeneral
from ferrule.ops.elementwise import (
    bitwise_and,
    bitwise_or,
    divide,
    equal,
    invert,
    less_equal,
    maximum,
    not_equal,
)
from ferrule.ops.pointwise import add, convert, multiply, scale, select, subtract
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import broadcast, full, instantiate, transpose, zeros
from ferrule.spec import Spec
from ferrule.trace.builder import build, inline
from ferrule.transforms.jvp import push_forward
from ferrule.transforms.simplify import simplify

_TWO_LENGTHS = (
    "a product of two different lengths has no higher derivative where both are 0; "
    "if they are equal, compute the length once and square it"
)


class Odd(NamedTuple):
    """The odd part of a value: per element, a length that is 0 there, and its coefficient."""

    factor: Var
    #: The square of the length. It is 0, but its derivatives are not.
    square: Var
    #: An int32 that identifies the length. It is 0 for an element that depends on no length.
    label: Var
    #: Whether the value came from the length by products and sums alone.
    is_polynomial: bool = True

    @staticmethod
    def specs(like: Var | Spec) -> list[Spec]:
        kinds = like.dtype, dtypes.real_dtype(like.dtype), dtypes.INT32
        return [Spec(like.shape, dtype) for dtype in kinds]


class Value(NamedTuple):
    even: Var
    odd: Odd | None = None

    def odd_arrays(self) -> Sequence[Var]:
        return self.odd[:3] if self.odd else list(map(zeros, Odd.specs(self.even)))


def moved(function: Callable[..., Var], operands: Sequence[Value]) -> Value:
    """Applies a `function` that only moves elements or fills in zeros to even and odd parts."""
    factor, square, label = map(function, *(x.odd_arrays() for x in operands))
    is_polynomial = all(x.odd.is_polynomial for x in operands if x.odd)
    return Value(function(*(x.even for x in operands)), Odd(factor, square, label, is_polynomial))


def summed(function: Callable[[Var], Var], count: Callable[[Var], Var], x: Value) -> Value:
    """Applies a linear `function` to both parts. `count` sums the same terms without weights.

    A sum of different lengths gets no odd part, so at 0 it is differentiated like an L1 norm.
    """
    if not x.odd or not x.odd.is_polynomial:
        return Value(function(x.even))
    factor, square, label, _ = x.odd
    terms, first = count(full(label.shape, 1, label.dtype)), count(label)
    is_one = equal(multiply(terms, count(multiply(label, label))), multiply(first, first))
    terms = maximum(terms, 1)
    square = select(is_one, divide(count(square), convert(terms, square.dtype)), 0)
    odd = Odd(function(factor), square, select(is_one, divide(first, terms), 0))
    return Value(function(x.even), odd)


class Series:
    """Expands operations in powers of the length, up to the derivative order `order`."""

    def __init__(self, order: int) -> None:
        self.order = order
        #: The even parts that gained a term.
        self.corrected: set[Var] = set()

    def pointwise(self, primitive: Operation, *operands: Value) -> Value:
        even = primitive(*(x.even for x in operands))
        if not any(x.odd for x in operands):
            return Value(even)
        extra, odd = self._expand(primitive, operands, even.dtype)
        return Value(self._corrected(even, extra), odd)

    def _corrected(self, even: Var, extra: Tangent) -> Var:
        if extra:
            self.corrected.add(even := add(even, extra))
        return even

    def _expand(
        self, primitive: Operation, operands: Sequence[Value], dtype: dtypes.DType
    ) -> tuple[Tangent, Odd | None]:
        """Returns the Taylor terms of even degree (from 2 on), and the odd part."""
        values, odds = [x.even for x in operands], [x.odd for x in operands if x.odd]
        factors, square, label = _aligned(odds)
        square = convert(square, dtypes.real_dtype(dtype))
        slopes = _slopes(primitive, values, expand(factors, [bool(x.odd) for x in operands]))
        parts: list[Tangent] = [None, None]
        for degree, slope in zip(range(1, self.order + 1), slopes, strict=False):
            # An infinite slope means the function is not smooth here, so add no correction.
            term = select(equal(subtract(slope, slope), 0), slope, 0)
            term = divide(term, math.factorial(degree)) if degree > 1 else term
            for _ in range(degree // 2):
                term = scale(term, convert(square, term.dtype))
            parts[degree % 2] = add(sofar, term) if (sofar := parts[degree % 2]) else term
        is_polynomial = primitive.name in _POLYNOMIAL or (
            primitive == divide and not operands[1].odd
        )
        is_polynomial &= all(odd.is_polynomial for odd in odds)
        return parts[0], Odd(parts[1], square, label, is_polynomial) if parts[1] else None

    def product(self, x: Value, y: Value) -> Value:
        """Multiplies two values, and checks at run time that they do not mix different lengths.

        The lengths might be equal, as `abs(x)` and `abs(-x)` are, but their labels cannot show
        that.
        """
        is_polynomial = all(each.odd and each.odd.is_polynomial for each in (x, y))
        if is_polynomial and x.odd and y.odd and x.odd.label is not y.odd.label:
            require(invert(_clash(x.odd, y.odd)), DerivativeError, _TWO_LENGTHS)
        return self.pointwise(multiply, x, y)

    def reduced_product(self, primitive: Reduce, x: Value) -> Value:
        even = primitive(x.even)
        if not x.odd or not x.odd.is_polynomial:
            return Value(even)
        add_up, is_live = Reduce("sum", primitive.axes), _is_live(x.odd)
        count = add_up(convert(is_live, dtypes.INT32))
        require(less_equal(count, 1), DerivativeError, _TWO_LENGTHS)
        square, label = (add_up(select(is_live, each, 0)) for each in x.odd[1:3])
        factor = primitive.tangent(
            even, [x.even], [select(not_equal(x.odd.label, 0), x.odd.factor, 0)]
        )
        return Value(even, Odd(factor, square, label))

    def dot(self, primitive: DotGeneral, x: Value, y: Value) -> Value:
        if x.odd and y.odd:
            sides = [
                moved(functools.partial(_over_terms, primitive, side, x.even, y.even), [value])
                for side, value in enumerate((x, y))
            ]
            even, terms = primitive(x.even, y.even), multiply(sides[0].even, sides[1].even)
            add_up = Reduce("sum", tuple(range(even.ndim, terms.ndim)))
            extra, odd = self._expand(multiply, sides, even.dtype)
            odd = summed(add_up, add_up, Value(terms, odd)).odd
            return Value(self._corrected(even, extra and add_up(extra)), odd)
        value, weights = (x, y.even) if x.odd else (y, x.even)

        def times(other: Var, own: Var) -> Var:
            return primitive(own, other) if x.odd else primitive(other, own)

        def count(own: Var) -> Var:
            return times(convert(not_equal(weights, 0), own.dtype), own)

        return summed(functools.partial(times, weights), count, value)


_POLYNOMIAL = {
    "add",
    "subtract",
    "negative",
    "multiply",
    "scale",
    "convert",
    "complex",
    "real",
    "imag",
}


def _is_live(odd: Odd) -> Var:
    return bitwise_and(not_equal(odd.label, 0), not_equal(odd.factor, 0))


def _clash(x: Odd, y: Odd) -> Var:
    return bitwise_and(bitwise_and(_is_live(x), _is_live(y)), not_equal(x.label, y.label))


def _aligned(odds: Sequence[Odd]) -> tuple[list[Var], Var, Var]:
    """Picks one length per element. Returns each operand's factor, and the square and label.

    If two different lengths meet, one whose factor is 0 is dropped. If neither factor is 0, both
    lengths are dropped.
    """
    x, y = odds[0], odds[-1]
    if x.label is y.label:
        return [odd.factor for odd in odds], x.square, x.label
    takes_second = bitwise_or(equal(x.label, 0), _is_live(y))
    label = select(_clash(x, y), 0, select(takes_second, y.label, x.label))
    square = select(equal(label, 0), 0, select(takes_second, y.square, x.square))
    return [select(equal(odd.label, label), odd.factor, 0) for odd in odds], square, label


def _slopes(primitive: Operation, values: list[Var], direction: list[Tangent]) -> Iterator[Var]:
    """Yields successive derivatives along `direction`, until one is a symbolic zero."""
    inputs = [*values, *map(instantiate, direction, values)]
    specs, mask = [x.spec for x in inputs], [x is not None for x in direction]

    def along(program: Program, *arguments: Var) -> list[Var]:
        steps = chunks(arguments, len(values))[1]
        tangents = [step if flag else None for step, flag in zip(steps, mask, strict=True)]
        (slope,) = push_forward(program, arguments, tangents + [None] * len(values))[1]
        return [slope] if slope else []

    program = build(lambda *arguments: [primitive(*arguments[: len(values)])], specs)
    while (program := simplify(build(functools.partial(along, program), specs))).outputs:
        yield inline(program, inputs)[0]


def _over_terms(product: DotGeneral, side: int, x: Var, y: Var, operand: Var) -> Var:
    """Broadcasts an operand of `product` to the result's axes followed by the contracted axes."""
    batch, inner = product.batching[side], product.contracting[side]
    free = product.free_axes(side, operand.ndim)
    result = product.infer(x.spec, y.spec).shape
    shape = (*result, *(operand.shape[axis] for axis in inner))
    start = len(result) - len(free) if side else len(batch)
    axes = [*range(len(batch)), *range(start, start + len(free)), *range(len(result), len(shape))]
    return broadcast(transpose(operand, batch + free + inner), shape, axes)
