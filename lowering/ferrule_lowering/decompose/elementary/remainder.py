"""An exact remainder. IREE has none in float64, and Vulkan's fails for large quotients."""

import numpy as np

from ferrule.numpy.floating import bias, bits, fraction_bits, power_of_two
from ferrule.trace.tracer import Traced
from ferrule_lowering.decompose.elementary.floats import rounded


def _mantissa_and_exponent(size: Traced) -> tuple[Traced, Traced]:
    width, raw = fraction_bits(size.dtype), bits(size)
    exponent = np.maximum(raw >> width, 1)
    return raw - ((exponent - 1) << width), exponent


def fmod(x: Traced, y: Traced) -> Traced:
    """With x = a * 2**i and y = b * 2**j, the remainder is (a * 2**(i - j) mod b) * 2**j."""
    dtype, width = x.dtype, fraction_bits(x.dtype)
    (a, i), (b, j) = (_mantissa_and_exponent(np.abs(value)) for value in (x, y))
    b, gap = np.maximum(b, 1), np.maximum(i - j, 0)

    def times(p: Traced, q: Traced) -> Traced:
        """Returns p * q mod b. The product wraps, but its distance to a near multiple of b fits."""
        estimate = p.astype(dtype) * q.astype(dtype) / b.astype(dtype)
        return np.fmod(p * q - (estimate.astype(b.dtype) - 16) * b, b)

    factor = np.fmod(1 << (gap >> 6), b)
    for bit in reversed(range(6)):
        factor = np.fmod(times(factor, factor) << ((gap >> bit) & 1), b)
    left_over = times(np.fmod(a, b), factor).astype(dtype) * 2.0**-width
    size = rounded(left_over) * power_of_two(j - bias(dtype), dtype)
    result = np.where(np.abs(x) < np.abs(y), x, np.copysign(size, x))
    return np.where(np.isfinite(x) & (np.abs(y) > 0), result, np.nan)
