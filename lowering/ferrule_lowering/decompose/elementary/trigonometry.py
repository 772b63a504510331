"""Sine, cosine and arctangent from arithmetic and bit operations.

IREE's `sin(1e9)` is 1.4e9 and its `atan2(0, 0)` is NaN, and it has neither in float64.
"""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np

from ferrule.numpy.floating import bias, bits, fraction_bits
from ferrule.trace.tracer import Traced
from ferrule_lowering.decompose.elementary.floats import (
    PI,
    in_two_parts,
    polynomial,
    rounded,
    series_length,
    upper_half,
)

_WORD = 2**32 - 1
_MODERATE = 2.0**20


def _quarter_turns(x: Traced) -> tuple[Traced, Traced]:
    """Returns q and r with |x| = q * pi/2 + r, for any finite x, by Payne and Hanek's method.

    x is an integer times a power of two. That power selects the window of bits of 2/pi that affects
    r and q mod 4, and the product with the window is exact in integers.
    """
    width, top = fraction_bits(x.dtype), bias(x.dtype)
    count = series_length(x, 3, 6)  # words of 32 bits in the window
    size = np.abs(x)
    raw = bits(size).astype(np.int64)
    mantissa = (raw & ((1 << width) - 1)) | (1 << width)
    start = np.maximum((raw >> width) - (top - 1), 0)
    # The bits of 2/pi, aligned so that for |x| in [1/2, 1) the first bit times the integer mantissa
    # counts in units of 2 quarter turns.
    table = [
        int(2 / PI * 2 ** (32 * n + 32) / 2 ** (width + 3)) & _WORD
        for n in range(top // 32 + count + 2)
    ]
    words = _window(table, start >> 5, count + 1)
    shift = start & 31
    window = [((a << shift) | (b >> (32 - shift))) & _WORD for a, b in pairwise(words)]

    # Long multiplication from the lowest word, dropping whole turns off the top.
    low, high = mantissa & _WORD, mantissa >> 32
    digits: list[Traced] = []
    carry: Traced = 0
    for word in reversed(window):
        product = low * word
        total = (product & _WORD) + carry
        digits.append(total & _WORD)
        carry = (total >> 32) + ((product >> 32) & _WORD) + (high * word if width > 32 else 0)
    quadrant = (digits[-1] + (1 << 29)) >> 30
    digits[-1] = digits[-1] - (quadrant << 30)
    # Pieces of 16 bits convert exactly, so nothing is lost where the leading ones cancel.
    pieces = [piece for digit in digits[:-5:-1] for piece in (digit >> 16, digit & 0xFFFF)]
    terms = [
        p.astype(np.int32).astype(x.dtype) * 2.0 ** (-14 - 16 * n) for n, p in enumerate(pieces)
    ]
    turn, error = terms[0], np.zeros_like(x)
    for term in terms[1:]:
        total = rounded(turn + term)
        turn, error = total, error + (rounded(turn - total) + term)
    pi_high, pi_low = in_two_parts(PI / 2, x.dtype)
    head = upper_half(turn)
    r = head * pi_high + rounded(head * pi_low + (rounded(turn - head) + error) * (math.pi / 2))
    is_small = size < math.pi / 4
    return np.where(is_small, 0, quadrant.astype(np.int32)), np.where(is_small, size, r)


def _window(table: list[int], start: Traced, count: int) -> list[Traced]:
    """`table[start : start + count]` as selects, which unlike a gather are elementwise work."""
    words: list[Traced] = [np.full_like(start, entry) for entry in table]
    for bit in reversed(range((len(table) - count).bit_length())):
        step = 1 << bit
        is_set, needed = start & step != 0, words[: count + step - 1]
        words = [
            np.where(is_set, words[n + step], word) if n + step < len(words) else word
            for n, word in enumerate(needed)
        ]
    return words


def _few_quarter_turns(x: Traced) -> tuple[Traced, Traced]:
    """Like `_quarter_turns` for |x| < `_MODERATE`, by Cody and Waite's method in float64.

    The count of quarter turns times a piece of pi/2 is exact, so cancellation loses nothing.
    """
    size = np.abs(x).astype(np.float64)
    size = np.where(size < _MODERATE, size, 0)
    count = np.rint(size * float(2 / PI))
    first, second, third = (
        Fraction(int(PI * 2 ** (33 * n - 2)), 2 ** (33 * n - 1)) for n in (1, 2, 3)
    )
    head = size - count * float(first)
    if x.dtype == np.float32:
        r = (head - count * float(PI / 2 - first)).astype(x.dtype)
    else:
        step = count * float(second - first)
        body = head - step
        small = count * float(third - second)
        near = body - small
        lost = ((head - body) - step) + ((body - near) - small)
        r = near + (lost - count * float(PI / 2 - third))
    return count.astype(np.int32), r


def _sine_of(quadrant: Traced, r: Traced) -> Traced:
    """sin(quadrant * pi/2 + r)."""
    square, terms = r * r, range(1, series_length(r, 6, 10))
    sine = r + r * square * polynomial(
        square, [(-1) ** n / math.factorial(2 * n + 1) for n in terms]
    )
    cosine = 1 + square * polynomial(square, [(-1) ** n / math.factorial(2 * n) for n in terms])
    result = np.where(quadrant & 1 == 0, sine, cosine)
    return np.where(quadrant & 2 == 0, result, -result)


def _odd(x: Traced, of_size: Traced) -> Traced:
    return np.where(x == 0, x, np.where(x < 0, -of_size, of_size))


def sin(x: Traced) -> Traced:
    return np.where(np.isfinite(x), _odd(x, _sine_of(*_quarter_turns(x))), np.nan)


def cos(x: Traced) -> Traced:
    quadrant, r = _quarter_turns(x)
    return np.where(np.isfinite(x), _sine_of(quadrant + 1, r), np.nan)


def is_moderate(x: Traced) -> Traced:
    return np.abs(x) < _MODERATE


def moderate_sin(x: Traced) -> Traced:
    return _odd(x, _sine_of(*_few_quarter_turns(x)))


def moderate_cos(x: Traced) -> Traced:
    quadrant, r = _few_quarter_turns(x)
    return _sine_of(quadrant + 1, r)


def arctan2(y: Traced, x: Traced) -> Traced:
    across, up = np.abs(x), np.abs(y)
    is_steep = up > across
    ratio: Traced = np.where(is_steep, across, up)
    ratio = ratio / np.where(is_steep, up, across)
    ratio = np.where(up == 0, 0, np.where(up == across, 1, ratio))
    # arctan(t) = pi/4 + arctan((t - 1) / (t + 1)) brings t within 1/2 of 0.
    is_wide = ratio > 0.5
    t = np.where(is_wide, (ratio - 1) / (ratio + 1), ratio)
    series = [(-1) ** n / (2 * n + 1) for n in range(1, series_length(x, 12, 26))]
    angle = t + t * (t * t) * polynomial(t * t, series)
    angle = np.where(is_wide, math.pi / 4 + angle, angle)
    angle = np.where(is_steep, math.pi / 2 - angle, angle)
    angle = np.where(np.signbit(x), math.pi - angle, angle)
    return np.where(np.isnan(x) | np.isnan(y), np.nan, np.copysign(angle, y))
