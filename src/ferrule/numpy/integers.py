"""The ufuncs of number theory."""

import numpy as np

from ferrule.control.loops import while_loop
from ferrule.numpy.ufuncs import composed
from ferrule.trace.tracer import Traced


def _magnitude(x: Traced) -> Traced:
    """Returns abs(x) as unsigned, so that the most negative integer does not overflow."""
    return np.abs(x).astype(f"u{x.itemsize}")


def _euclid(x: Traced, y: Traced) -> Traced:
    def step(pair: tuple[Traced, Traced]) -> tuple[Traced, Traced]:
        larger, smaller = pair
        return np.where(smaller == 0, larger, smaller), np.fmod(larger, smaller)

    return while_loop(lambda pair: np.any(pair[1]), step, (_magnitude(x), _magnitude(y)))[0]


@composed(np.gcd)
def gcd(x: Traced, y: Traced) -> Traced:
    return _euclid(x, y).astype(x.dtype)


@composed(np.lcm)
def lcm(x: Traced, y: Traced) -> Traced:
    return (_magnitude(x) // _euclid(x, y) * _magnitude(y)).astype(x.dtype)


@composed(np.bitwise_count)
def bitwise_count(x: Traced) -> Traced:
    """Counts set bits by adding neighbouring fields of 1, 2, 4 and more bits."""
    counts, everything = _magnitude(x), 2 ** (8 * x.itemsize) - 1
    for level in range((8 * x.itemsize).bit_length() - 1):
        width = 2**level
        mask = counts.dtype.type(everything // (2**width + 1))
        counts = (counts & mask) + ((counts >> width) & mask)
    return counts.astype(np.uint8)
