"""What the algorithms are written with.

A loop's arrays keep their shapes, so a step masks what is done. Blocks, which Python unrolls, then
shrink what the loops see, and move most of the work into products.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.loops import scan
from ferrule.dims import Size
from ferrule.numpy.floating import bits
from ferrule.numpy.grids import count_to
from ferrule.ops.indexing import Gather, Scatter
from ferrule.trace.builder import constant
from ferrule.trace.tracer import Traced, Tracer

_NARROWEST_BLOCK = 64
#: Bounds the time that compiling takes.
_MOST_BLOCKS = 8


def blocks(size: Size) -> list[tuple[int, Size]]:
    """The start and end of each. A symbolic size is one block."""
    if not isinstance(size, int):
        return [(0, size)]
    width = max(_NARROWEST_BLOCK, -(-size // (16 * _MOST_BLOCKS)) * 16)
    return [(start, min(start + width, size)) for start in range(0, size, width)]


def places(size: Size) -> Traced:
    return count_to(size).astype(np.int32)


def counted(
    step: Callable[..., Any], state: Any, count: Size, *stacks: Traced, reverse: bool = False
) -> Any:
    """A scan of `step(number, state, *rows)`."""

    # As a carry, the number keeps the masks that are made from it inside the loop.
    def numbered(carry: tuple[Traced, Any], rows: tuple[Traced, ...]) -> Any:
        after, outputs = step(*carry, *rows)
        return (carry[0] + (-1 if reverse else 1), after), outputs

    zero: Traced = Tracer(constant(np.int64(0)))
    first = (zero + (count - 1) if reverse else zero).astype(np.int32)
    (_, last), outputs = scan(numbered, (first, state), stacks, count, reverse)
    return last, outputs


def take(x: Traced, place: Traced) -> Traced:
    """x[place], with no check. A place past the end is the last."""
    return Tracer(Gather()(x.value, place.astype(np.int64).value))


def put(x: Traced, place: Traced, rows: Traced) -> Traced:
    return Tracer(Scatter("set")(x.value, rows.value, place.astype(np.int64).value))


def shifted(x: Traced, by: int, fill: float = 0) -> Traced:
    """A vector, moved one place toward its end or, by -1, its start."""
    edge = np.full_like(x[:1], fill)
    return np.concatenate([edge, x[:-1]] if by > 0 else [x[1:], edge])


def times_vector(a: Traced, v: Traced) -> Traced:
    """As a sum it runs along the rows, where a product would first transpose `a`."""
    return (a * v).sum(1)


def rough_size(x: Traced) -> Traced:
    return np.maximum(np.abs(x.real), np.abs(x.imag)) if np.iscomplexobj(x) else np.abs(x)


def largest(x: Traced, axis: int | None = None) -> Traced:
    """The maximum of values that are not negative, which is 0 if a `Dim` leaves none."""
    return x.max(axis) if dims.bounds(x.size)[0] else x.max(axis, initial=0)


def unit_of(x: Traced) -> Traced:
    """A power of two near the largest element, over which no square overflows or vanishes."""
    dtype = dtypes.real_dtype(x.dtype)
    exponent = bits(largest(rough_size(x))) & int(bits(np.array(np.inf, dtype)))
    return np.where(exponent == 0, 1, np.minimum(exponent.view(dtype), 1 / np.finfo(dtype).tiny))
