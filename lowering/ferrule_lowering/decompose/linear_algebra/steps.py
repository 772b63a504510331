"""Helpers for the linear algebra algorithms.

A loop's arrays keep their shapes, so each step masks the finished part. An outer loop over blocks,
unrolled in Python, shrinks those arrays and moves most of the work into matrix products.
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
#: Bounds the compile time.
_MOST_BLOCKS = 8


def blocks(size: Size) -> list[tuple[int, Size]]:
    """Splits `size` into blocks, and returns each start and end. A symbolic size is one block."""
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

    # The step number is a carry, so that masks computed from it are not hoisted out of the loop.
    def numbered(carry: tuple[Traced, Any], rows: tuple[Traced, ...]) -> Any:
        after, outputs = step(*carry, *rows)
        return (carry[0] + (-1 if reverse else 1), after), outputs

    zero: Traced = Tracer(constant(np.int64(0)))
    first = (zero + (count - 1) if reverse else zero).astype(np.int32)
    (_, last), outputs = scan(numbered, (first, state), stacks, count, reverse)
    return last, outputs


def take(x: Traced, place: Traced) -> Traced:
    """Returns x[place] with no bounds check. An index past the end is clamped."""
    return Tracer(Gather()(x.value, place.astype(np.int64).value))


def put(x: Traced, place: Traced, rows: Traced) -> Traced:
    return Tracer(Scatter("set")(x.value, rows.value, place.astype(np.int64).value))


def shifted(x: Traced, by: int, fill: float = 0) -> Traced:
    """Shifts a vector by one element, toward its end if `by` is 1 and its start if `by` is -1."""
    edge = np.full_like(x[:1], fill)
    return np.concatenate([edge, x[:-1]] if by > 0 else [x[1:], edge])


def times_vector(a: Traced, v: Traced) -> Traced:
    """Returns `a @ v` as a sum along the rows, since a product would first transpose `a`."""
    return (a * v).sum(1)


def rough_size(x: Traced) -> Traced:
    return np.maximum(np.abs(x.real), np.abs(x.imag)) if np.iscomplexobj(x) else np.abs(x)


def largest(x: Traced, axis: int | None = None) -> Traced:
    """Returns the maximum of non-negative values, or 0 if a `Dim` makes the array empty."""
    return x.max(axis) if dims.bounds(x.size)[0] else x.max(axis, initial=0)


def unit_of(x: Traced) -> Traced:
    """Returns a power of two near the largest magnitude, a scale that keeps squares in range."""
    dtype = dtypes.real_dtype(x.dtype)
    exponent = bits(largest(rough_size(x))) & int(bits(np.array(np.inf, dtype)))
    return np.where(exponent == 0, 1, np.minimum(exponent.view(dtype), 1 / np.finfo(dtype).tiny))
