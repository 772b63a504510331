"""Arithmetic on 64-bit integers that are held as two 32-bit words."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ferrule.dtypes import BOOL, FLOAT32, INT32, DType
from ferrule.ops import elementwise as ops
from ferrule.ops.pointwise import Bitcast, Convert, Pointwise, Select, add, multiply, subtract
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.ir import Register

WORD = np.dtype(np.uint32)
Operand: TypeAlias = Register | float


class Pair(NamedTuple):
    low: Register
    high: Register


class Pairs:
    """Appends 64-bit arithmetic to `code`. It avoids shifts by 32 or more, undefined in SPIR-V."""

    def __init__(self, code: Code, is_signed: bool) -> None:
        self.code, self.is_signed = code, is_signed

    def _apply(self, primitive: Pointwise, *operands: Operand) -> Register:
        """Applies `primitive`, giving Python numbers the dtype of the last register operand."""
        dtype = [x.dtype for x in operands if isinstance(x, Register)][-1]
        own = (x if isinstance(x, Register) else self.code.constant(x, dtype) for x in operands)
        return self.code.apply(primitive, *own)

    def _signed(self, primitive: Pointwise, *words: Operand) -> Register:
        """Applies `primitive` to high words, as int32 if the pairs are signed."""
        if not self.is_signed:
            return self._apply(primitive, *words)
        own = (self._apply(Bitcast(INT32), x) if isinstance(x, Register) else x for x in words)
        found = self._apply(primitive, *own)
        return found if found.dtype == BOOL else self._apply(Bitcast(WORD), found)

    def constant(self, value: int) -> Pair:
        return Pair(*(self.code.constant(value >> n & 2**32 - 1, WORD) for n in (0, 32)))

    def each(self, primitive: Pointwise, x: Pair, y: Pair) -> Pair:
        return Pair(*(self._apply(primitive, a, b) for a, b in zip(x, y, strict=True)))

    def select(self, which: Register, x: Pair, y: Pair) -> Pair:
        return Pair(*(self._apply(Select(), which, a, b) for a, b in zip(x, y, strict=True)))

    def _carry(self, x: Register, y: Register) -> Register:
        return self._apply(Convert(WORD), self._apply(ops.less, x, y))

    def add(self, x: Pair, y: Pair) -> Pair:
        low, high = self.each(add, x, y)
        return Pair(low, self._apply(add, high, self._carry(low, x.low)))

    def subtract(self, x: Pair, y: Pair) -> Pair:
        low, high = self.each(subtract, x, y)
        return Pair(low, self._apply(subtract, high, self._carry(x.low, y.low)))

    def multiply(self, x: Pair, y: Pair) -> Pair:
        """Multiplies modulo 2**64. The low words' full product comes from their 16-bit halves."""
        apply = self._apply

        def halves(word: Register) -> tuple[Register, Register]:
            return apply(ops.bitwise_and, word, 0xFFFF), apply(ops.right_shift, word, 16)

        def plus_product(total: Register, p: Register, q: Register) -> Register:
            return apply(add, total, apply(multiply, p, q))

        (a, b), (c, d) = halves(x.low), halves(y.low)
        middle, first = halves(plus_product(halves(apply(multiply, a, c))[1], b, c))
        high = apply(add, first, halves(plus_product(middle, a, d))[1])
        for p, q in (b, d), (x.low, y.high), (x.high, y.low):
            high = plus_product(high, p, q)
        return Pair(apply(multiply, x.low, y.low), high)

    def _shifted_out(self, primitive: Pointwise, word: Register, count: Register) -> Register:
        """Shifts `word` by `32 - count`, in two shifts so that neither reaches 32."""
        rest = self._apply(ops.bitwise_xor, count, 31)
        return self._apply(primitive, self._apply(primitive, word, 1), rest)

    def left_shift(self, x: Pair, y: Pair) -> Pair:
        count, zero = self._apply(ops.bitwise_and, y.low, 31), self.code.constant(0, WORD)
        low, high = self.each(ops.left_shift, x, Pair(count, count))
        high = self._apply(ops.bitwise_or, high, self._shifted_out(ops.right_shift, x.low, count))
        return self.select(self._apply(ops.less, y.low, 32), Pair(low, high), Pair(zero, low))

    def right_shift(self, x: Pair, y: Pair) -> Pair:
        count = self._apply(ops.bitwise_and, y.low, 31)
        low = self._apply(ops.right_shift, x.low, count)
        low = self._apply(ops.bitwise_or, low, self._shifted_out(ops.left_shift, x.high, count))
        high = self._signed(ops.right_shift, x.high, count)
        return self.select(self._apply(ops.less, y.low, 32), Pair(low, high), self.extended(high))

    def extended(self, word: Register) -> Pair:
        if self.is_signed:
            return Pair(word, self._signed(ops.right_shift, word, 31))
        return Pair(word, self.code.constant(0, WORD))

    def compare(self, primitive: Pointwise, x: Pair, y: Pair) -> Register:
        """Compares the high words, or the low words if the high words are equal."""
        by_low = self._apply(primitive, x.low, y.low)
        by_high = self._signed(primitive, x.high, y.high)
        return self._apply(Select(), self._apply(ops.equal, x.high, y.high), by_low, by_high)

    def maximum(self, x: Pair, y: Pair) -> Pair:
        return self.select(self.compare(ops.less, x, y), y, x)

    def minimum(self, x: Pair, y: Pair) -> Pair:
        return self.select(self.compare(ops.less, x, y), x, y)

    def _negated_if(self, which: Register, x: Pair) -> Pair:
        return self.select(which, self.subtract(self.constant(0), x), x)

    def absolute(self, x: Pair) -> Pair:
        return self._negated_if(self._signed(ops.less, x.high, 0), x)

    def to_float(self, x: Pair) -> Register:
        """Converts to float32 through at least 31 leading bits and a sticky bit, to round once."""
        apply, unsigned, size = self._apply, Pairs(self.code, False), self.absolute(x)
        estimate = apply(Bitcast(WORD), apply(Convert(FLOAT32), size.high))
        exponent = apply(ops.maximum, apply(ops.right_shift, estimate, 23), 126)
        count = apply(ops.minimum, apply(subtract, exponent, 126), 32)
        kept = unsigned.right_shift(size, by := Pair(count, count))
        is_inexact = unsigned.compare(ops.not_equal, unsigned.left_shift(kept, by), size)
        word = apply(ops.bitwise_or, kept.low, apply(Convert(WORD), is_inexact))
        scale = apply(Bitcast(FLOAT32), apply(ops.left_shift, apply(add, count, 127), 23))
        found = apply(multiply, apply(Convert(FLOAT32), word), scale)
        is_negative = self._signed(ops.less, x.high, 0)
        return apply(Select(), is_negative, apply(multiply, found, -1), found)

    def from_float(self, x: Register) -> Pair:
        apply = self._apply
        size = apply(ops.absolute, x)
        high = apply(ops.floor, apply(multiply, size, 2.0**-32))
        low = apply(subtract, size, apply(multiply, high, 2.0**32))
        found = Pair(apply(Convert(WORD), low), apply(Convert(WORD), high))
        return self._negated_if(apply(ops.less, x, 0), found)

    def converted(self, x: Pair | Register, dtype: DType) -> Pair | Register:
        if isinstance(x, Pair):
            if dtype == FLOAT32:
                return self.to_float(x)
            return x if dtype.itemsize == 8 else self._apply(Convert(dtype), x.low)
        if x.dtype == FLOAT32:
            return self.from_float(x)
        return self.extended(self._apply(Convert(WORD), x))


#: The operations that have a method of their own, by name.
ARITHMETIC: dict[str, Callable[..., Pair]] = {
    each.__name__: each
    for each in (
        *(Pairs.add, Pairs.subtract, Pairs.multiply, Pairs.left_shift, Pairs.right_shift),
        *(Pairs.maximum, Pairs.minimum, Pairs.absolute),
    )
}
