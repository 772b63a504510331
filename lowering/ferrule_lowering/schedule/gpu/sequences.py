"""Sorts, long running sums and scatters, in steps whose elements are all independent."""

import numpy as np

from ferrule import dims
from ferrule.control.scan import scan_over
from ferrule.dims import Size
from ferrule.dtypes import INT32, INT64
from ferrule.ir import Var
from ferrule.ops.elementwise import (
    bitwise_and,
    bitwise_or,
    equal,
    less,
    not_equal,
    right_shift,
)
from ferrule.ops.indexing import Gather, Scatter, gather_along, in_range
from ferrule.ops.pointwise import add, convert, multiply, select, subtract
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Iota, broadcast, iota, reshape, size_value
from ferrule.ops.slicing import Pad, slice_axis
from ferrule_lowering import cost
from ferrule_lowering.barriers import barrier
from ferrule_lowering.kernels.blocking import shares
from ferrule_lowering.kernels.elements import combiner
from ferrule_lowering.kernels.gpu.sequences import FoldRuns, RowScatter, ThreadScan, UniqueScatter
from ferrule_lowering.kernels.gpu.steps import LONGEST_RUN
from ferrule_lowering.kernels.sequences import LineScan, RadixSort
from ferrule_lowering.rules import on
from ferrule_lowering.schedule.gpu.batch_indices import counted_axis
from ferrule_lowering.schedule.gpu.by_size import by_size

#: One workgroup scans a line up to this long. A longer line is cut into blocks.
_LONGEST_LINE = 2**14
#: Short blocks give more workgroups. Long ones leave fewer totals, which one workgroup scans.
_BLOCK, _LONG_BLOCK = 2**9, 2**11
#: The bits of the keys that each pass of a sort orders, and the keys that are counted together.
_DIGIT_BITS, _CHUNK = 4, 32
#: Up to this many updates are applied one after another, without sorting them.
_FEW_UPDATES = 128
#: The same limit for each row of a large batch, in which the rows are updated in parallel.
_MOST_PER_ROW = 2**11


def _in_blocks(x: Var, length: int) -> Var:
    """Cuts the last axis into [blocks, length], and pads the last block with zeros."""
    *outer, size = x.shape
    count = shares(size, length)
    whole = Pad((*outer, count * length), (0,) * x.ndim, (1,) * x.ndim)(x)
    return reshape(whole, (*outer, count, length))


def _joined(blocks: Var, like: Var) -> Var:
    *outer, count, length = blocks.shape
    return slice_axis(reshape(blocks, (*outer, count * length)), len(outer), 0, like.shape[-1])


@on(LineScan)
def scan_in_blocks(primitive: LineScan, x: Var) -> Var:
    return _running(primitive.kind, x)


def _running(kind: str, x: Var) -> Var:
    scan = ThreadScan(kind)
    block = _BLOCK if dims.bounds(x.shape[-1])[1] <= _BLOCK * _LONGEST_LINE else _LONG_BLOCK

    def long() -> list[Var]:
        inner = scan(_in_blocks(x, block))
        shape, axis = inner.shape, x.ndim - 1
        totals = scan(reshape(slice_axis(inner, x.ndim, block - 1, 1), shape[:-1]))
        moved = Pad((*shape[:axis], shape[axis] + 1), (*[0] * axis, 1), (1,) * x.ndim)(totals)
        before = broadcast(slice_axis(moved, axis, 0, shape[axis]), shape, range(x.ndim))
        is_first = equal(convert(iota(shape, axis), INT32), 0)
        return [_joined(select(is_first, inner, combiner(kind, x.dtype)(before, inner)), x)]

    return by_size(x.shape[-1], _LONGEST_LINE, lambda: [scan(x)], long)[0]


def _places(shape: tuple[Size, ...], axis: int) -> Var:
    return convert(iota(shape, axis), INT32)


def _order(keys: Var, bits: int) -> Var:
    """The argsort of unsigned keys [rows, length]: a radix sort, from the lowest digit up."""
    rows, digits = keys.shape[0], 2**_DIGIT_BITS

    def one_pass(state: list[Var], numbers: list[Var]) -> tuple[list[Var], list[Var]]:
        shift = broadcast(convert(multiply(numbers[0], _DIGIT_BITS), keys.dtype), keys.shape)
        own = bitwise_and(convert(right_shift(state[0], shift), INT32), digits - 1)
        # Digits are counted from 1, so that the zeros of the padding match none.
        chunks = _in_blocks(barrier(add(own, 1)), _CHUNK)
        count = chunks.shape[1]
        table, pairs = (rows, digits, count, _CHUNK), (rows, count, _CHUNK, _CHUNK)
        is_digit = equal(broadcast(chunks, table, [0, 2, 3]), add(_places(table, 1), 1))
        counts = reshape(Reduce("sum", (3,))(convert(is_digit, INT32)), (rows, digits * count))
        starts = reshape(subtract(_running("sum", counts), counts), table[:3])
        is_same = equal(broadcast(chunks, pairs, [0, 1, 2]), broadcast(chunks, pairs, [0, 1, 3]))
        is_before = bitwise_and(is_same, less(_places(pairs, 3), _places(pairs, 2)))
        first = Gather()(
            starts,
            iota(chunks.shape, 0),
            convert(subtract(chunks, 1), INT64),
            iota(chunks.shape, 1),
        )
        places = _joined(add(Reduce("sum", (3,))(convert(is_before, INT32)), first), keys)
        indices = iota(keys.shape, 0), convert(places, INT64)
        return [UniqueScatter("set")(x, x, *indices) for x in state], []

    passes = -(-bits // _DIGIT_BITS)
    return scan_over(one_pass, [keys, _places(keys.shape, 1)], [Iota(passes)()], passes)[0][1]


@on(RadixSort)
def sort_by_digits(primitive: RadixSort, keys: Var, values: Var) -> Var:
    flat = reshape(keys, (dims.product(keys.shape[:-1]), keys.shape[-1]))
    order = convert(reshape(_order(flat, 8 * keys.dtype.itemsize), keys.shape), INT64)
    return gather_along(values, order, keys.ndim - 1)


@on(Scatter)
def scatter_in_order(primitive: Scatter, x: Var, updates: Var, *indices: Var) -> Var | None:
    """Sorts the updates by their places, combines those of each place, and writes it once."""
    count, room = indices[0].spec.size, dims.product(x.shape[: len(indices)])
    shape, axes = indices[0].shape, list(map(counted_axis, indices))
    apart = next((n for n, axis in enumerate(axes) if axis != n), len(axes))
    per_row, rows = dims.bounds(dims.product(shape[apart:]))[1], dims.product(shape[:apart])
    if primitive.kind == "set" or per_row == 1:
        return UniqueScatter(primitive.kind)(x, updates, *indices)
    # The more rows there are, the longer a sort would take, and the more threads have work.
    if apart and per_row <= max(_FEW_UPDATES, min(cost.count(rows), _MOST_PER_ROW)):
        return RowScatter(primitive.kind, apart)(x, updates, *indices)
    if dims.bounds(count)[1] <= _FEW_UPDATES and dims.bounds(updates.spec.size)[1] <= 2**18:
        return None
    flat, rest = [reshape(each, [count]) for each in indices], x.shape[len(indices) :]
    number = flat[0]
    for index, size in zip(flat[1:], x.shape[1:], strict=False):
        number = add(multiply(number, broadcast(size_value(size), [count])), index)
    outside = broadcast(size_value(room), [count])
    keys = convert(select(in_range(flat, x.shape), number, outside), np.dtype(np.uint32))
    bits = int(min(dims.bounds(room)[1], 2**31)).bit_length()
    order = convert(reshape(_order(reshape(keys, (1, count)), bits), [count]), INT64)
    keys, places = convert(Gather()(keys, order), INT32), _places((count,), 0)

    def neighbours(step: int) -> Var:
        return Gather()(keys, convert(add(places, step), INT64))

    last = broadcast(convert(size_value(count - 1), INT32), [count])
    is_last = bitwise_or(not_equal(keys, neighbours(1)), equal(places, last))
    starts = _running("max", select(not_equal(keys, neighbours(-1)), places, 0))
    values = Gather()(reshape(updates, (count, *rest)), order)
    values = _folded(primitive.kind, values, subtract(places, starts), is_last)
    chosen = [select(is_last, Gather()(each, order), -1) for each in flat]
    return UniqueScatter(primitive.kind)(x, values, *chosen)


def _folded(kind: str, values: Var, earlier: Var, is_last: Var) -> Var:
    """Folds each run into its last row. `earlier` counts the rows before each in its run.

    Each level folds `LONGEST_RUN` results of the level before it into the last of those.
    """
    for bits in range(
        0, max(int(min(dims.bounds(values.shape[0])[1], 2**31)) - 1, 1).bit_length(), 8
    ):
        stride, span = 2**bits, min(2**bits * LONGEST_RUN, 2**31) - 1
        inside = bitwise_and(earlier, span)
        is_due = bitwise_or(is_last, equal(inside, span))
        counts = select(is_due, right_shift(inside, bits), 0)
        values = FoldRuns(kind, stride)(
            barrier(values) if bits else values, counts, bitwise_and(inside, stride - 1)
        )
    return values
