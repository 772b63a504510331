"""Vectorized reductions over any axes."""

import math
from collections.abc import Callable, Mapping

from ferrule.dtypes import is_float
from ferrule.ops.pointwise import add
from ferrule.ops.reduce import Reduce
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Index, product
from ferrule_lowering.codegen.ir import Register, Registers
from ferrule_lowering.iree.workarounds.reductions import LONGEST_SUM
from ferrule_lowering.kernels.arrays import Array, Memory, Reader
from ferrule_lowering.kernels.elements import across_lanes, combiner
from ferrule_lowering.kernels.nests import nest, vector_axis

#: A long reduction uses this many vector accumulators, to hide the latency of each step.
_SUMS_IN_FLIGHT = 4
#: The fewest steps that a partial sum takes along each axis.
_LONGEST_UNSTAGED = 32


def in_stages(
    code: Code,
    size: Extent,
    longest: int,
    zeros: Registers,
    part: Callable[[Index, Extent], Registers],
) -> Registers:
    """Sums `part(start, length)` over chunks of `size`, which limits the rounding error."""

    def stretch(start: Index, totals: Registers) -> Registers:
        sums = part(start, code.on_indices("minimum", size - start, longest))
        return [code.apply(add, *pair) for pair in zip(totals, sums, strict=True)]

    return code.loop(0, size, longest, stretch, zeros)


def _accumulators(code: Code, x: Array, axis: int | None, folded: Mapping[int, Extent]) -> int:
    """Returns the width of the main accumulator, in SIMD lanes."""
    lanes = code.lanes(x.dtype)
    if lanes == 1 or axis is None or axis not in folded:
        return lanes
    size = folded[axis]
    if code.typical(size) >= (1 + isinstance(size, int)) * _SUMS_IN_FLIGHT * lanes:
        return lanes * _SUMS_IN_FLIGHT
    is_long = code.typical(product(folded.values())) >= 16 * lanes
    if is_long and isinstance(size, int) and size % lanes == 0:
        return lanes * math.gcd(_SUMS_IN_FLIGHT, size // lanes)
    return lanes


def _stretches(folded: Mapping[int, Extent], axis: int | None, lanes: int) -> dict[int, int]:
    """Returns the length of one partial sum along each axis that is summed in stages."""
    stretches, steps = {}, 1
    for each in sorted(folded, key=lambda each: (each != axis, -each)):
        size, width = folded[each], lanes if each == axis else 1
        most = max(LONGEST_SUM // steps, _LONGEST_UNSTAGED)
        if isinstance(size, int) and size <= most * width:
            steps *= max(-(-size // width), 1)
        else:
            stretches[each], steps = most * width, steps * most
    return dict(sorted(stretches.items()))


def reduce(code: Code, primitive: Reduce, x: Array, target: Memory) -> None:
    """Reduces `x` into `target`, vectorized along `vector_axis` whether or not it is reduced."""
    axis, tail = vector_axis(code, x.shape), code.lanes(x.dtype)
    folded = {each: x.shape[each] for each in primitive.axes}
    kept = {each: size for each, size in enumerate(x.shape) if each not in folded}
    lanes = _accumulators(code, x, axis, folded)
    combine, identity = combiner(primitive.kind, x.dtype), primitive.identity(x.dtype)
    drifts = primitive.kind == "sum" and is_float(x.dtype)
    staged = _stretches(folded, axis, lanes) if drifts else {}

    def one_result(outer: dict[int, Index], width: int, _: Registers) -> None:
        widths = [width]
        # One accumulator for full vectors, one for the tail.
        if axis is not None and axis in folded:
            size = folded[axis]
            both = lanes, tail
            if isinstance(size, int) and axis not in staged:
                both = lanes * (size >= lanes), size % lanes
            widths = [n for n in dict.fromkeys(both) if n]
        first = [code.constant(identity, x.dtype, n) for n in widths]

        def folded_from(starts: dict[int, Index], sizes: dict[int, Extent]) -> Registers:
            def fold(inner: dict[int, Index], count: int, sums: Registers) -> list[Register]:
                indices = outer | {each: n + starts.get(each, 0) for each, n in inner.items()}
                place = tuple(indices[each] for each in range(len(x.shape)))
                value = Reader(code).read(x, place, max(count, width))
                value = code.active_or(value, identity) if axis in folded else value
                return [
                    code.apply(combine, s, value) if s.width == value.width else s for s in sums
                ]

            if len(starts) == len(staged):
                return nest(code, sizes, axis, lanes, fold, first, tail)
            own = list(staged)[len(starts)]
            return in_stages(
                code,
                sizes[own],
                staged[own],
                first,
                lambda start, length: folded_from(starts | {own: start}, sizes | {own: length}),
            )

        sums = folded_from({}, folded)
        if axis in folded:
            sums = [across_lanes(code, primitive.kind, each) for each in sums]
        result = code.apply(combine, *sums) if len(sums) > 1 else sums[0]
        target.store(code, tuple(outer[each] for each in kept), result)

    nest(code, kept, axis, lanes, one_result)
