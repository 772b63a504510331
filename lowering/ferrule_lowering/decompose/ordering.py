"""Sorts and running sums. IREE's sort is quadratic, and its loops are slow."""

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.scan import scan_over
from ferrule.ir import Var
from ferrule.numpy.arithmetic import is_nan
from ferrule.numpy.floating import bits
from ferrule.numpy.reductions import merge_last
from ferrule.ops.base import other_axes
from ferrule.ops.elementwise import bitwise_and, bitwise_or, bitwise_xor, equal, less
from ferrule.ops.indexing import Gather, gather_along, in_range
from ferrule.ops.pointwise import convert, select
from ferrule.ops.reduce import ArgReduce, Reduce
from ferrule.ops.running import Recurrence, Running
from ferrule.ops.shape import Iota, broadcast, iota, move_axis
from ferrule.ops.slicing import slice_axis
from ferrule.ops.sorting import Argsort, Sort
from ferrule.trace.builder import Rule, constant
from ferrule.trace.tracer import Traced, Tracer
from ferrule_lowering.decompose import running
from ferrule_lowering.rules import on
from ferrule_lowering.target import Machine

#: On a GPU, each thread scans one line sequentially if the lines are this short or this many.
_LONGEST_FOR_A_THREAD, _MANY_THREADS = 256, 1024


def running_as_loop(machine: Machine) -> Rule:
    """Lowers running reductions to loops: sequential where kernels suit that, else by doubling."""

    @on(Running, Recurrence)
    def rule(primitive: Running | Recurrence, *operands: Var) -> Var:
        shape = operands[0].shape
        is_short = dims.bounds(shape[primitive.axis])[1] <= _LONGEST_FOR_A_THREAD
        is_wide = (
            dims.bounds(dims.product(shape[: primitive.axis] + shape[primitive.axis + 1 :]))[0]
            >= _MANY_THREADS
        )
        in_order = machine.has_vector_kernels or (machine.kernels and (is_short or is_wide))
        form = running.in_order if in_order else running.by_doubling
        return form(primitive, *operands)

    return rule


@on(Reduce)
def complex_product_as_running(primitive: Reduce, x: Var) -> Var | None:
    """A complex product couples the real and imaginary parts, so lower it to `cumprod`."""
    if primitive.kind != "prod" or not dtypes.is_complex(x.dtype):
        return None
    rows = merge_last(Tracer(x), primitive.axes)
    products: Traced = np.cumulative_prod(rows, axis=-1, include_initial=True)
    return products[..., -1].value


@on(Sort)
def sort_by_order(primitive: Sort, x: Var) -> Var:
    return gather_along(x, Argsort(primitive.axis)(x), primitive.axis)


def sort_keys(x: Var) -> Var:
    """Returns integers that sort like `x`. Both zeros are equal, and NaNs are equal and last."""
    if not dtypes.is_float(x.dtype):
        return convert(x, dtypes.INT32) if x.dtype.itemsize < 4 else x
    raw, infinity = bits(Tracer(x)), int(bits(np.array(np.inf, x.dtype)))
    size = raw & int(np.iinfo(raw.dtype).max)
    keys: Traced = np.where(size > infinity, infinity + 1, np.where(raw < 0, -size, size))
    return keys.value


@on(Argsort)
def bitonic_network(primitive: Argsort, x: Var) -> Var:
    """Sorts with a bitonic network. Each stage compares elements i and i ^ mask.

    The lesser always goes to the lower index, so elements past the end would never move, and any
    length works. Equal keys are ordered by their original indices, which makes the sort stable.
    """
    keys = move_axis(sort_keys(x), primitive.axis, 0)
    shape, levels = keys.shape, running.levels(keys.shape[0])
    masks = [
        mask
        for level in range(len(levels))
        for mask in ((2 << level) - 1, *(1 << bit for bit in reversed(range(level))))
    ]

    def stage(own: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
        place = Iota(shape[0])()
        partner = bitwise_xor(place, broadcast(rows[0], place.shape))
        other = [Gather()(each, partner) for each in own]
        by_place = bitwise_and(equal(other[0], own[0]), less(other[1], own[1]))
        is_lesser = bitwise_or(less(other[0], own[0]), by_place)
        wants_lesser, exists = (
            broadcast(each, shape, [0])
            for each in (less(place, partner), in_range([partner], shape))
        )
        takes = bitwise_and(equal(is_lesser, wants_lesser), exists)
        return [select(takes, new, old) for new, old in zip(other, own, strict=True)], []

    count = sum(is_needed * level for level, is_needed in enumerate(levels, 1))
    stages = slice_axis(constant(np.array(masks, np.int64)), 0, 0, count)
    order = scan_over(stage, [keys, iota(shape, 0)], [stages], count)[0][1]
    return move_axis(order, 0, primitive.axis)


@on(ArgReduce)
def arg_reduce_in_two_passes(primitive: ArgReduce, x: Var) -> Var:
    """Finds the extreme value and then its first index, so that both are plain reductions."""
    axes = (primitive.axis,)
    best = broadcast(Reduce(primitive.kind, axes)(x), x.shape, other_axes(x.ndim, axes))
    is_best = bitwise_or(equal(x, best), is_nan(x))
    return Reduce("min", axes)(select(is_best, iota(x.shape, primitive.axis), 2**63 - 1))
