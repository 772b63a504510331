"""Reads and writes that IREE lets run out of bounds, or over their own source."""

import functools
from collections.abc import Sequence

from ferrule import dims, dtypes
from ferrule.dims import Shape
from ferrule.ir import Var
from ferrule.ops.elementwise import maximum
from ferrule.ops.indexing import Gather, Scatter, clamp, in_range, sized
from ferrule.ops.pointwise import add, convert, multiply
from ferrule.ops.shape import known_value, reshape
from ferrule.ops.slicing import Pad, UpdateSlice, concatenate, slice_axis
from ferrule.spec import is_static
from ferrule.trace.builder import Rule, producer
from ferrule_lowering.barriers import barrier, forced_copy, viewed
from ferrule_lowering.iree.updates import UPDATES, MaskedScatter
from ferrule_lowering.rules import on
from ferrule_lowering.target import Machine

#: Some Vulkan drivers end a loop after 65,535 iterations, and a scatter is one loop.
MOST_UPDATES_ON_VULKAN = 2**15
_LARGEST_INT32 = 2**31 - 1


def most_rows_on_vulkan(row: Shape) -> int:
    """Returns the most rows per scatter on Vulkan, whose loop also counts each row's elements."""
    width = dims.product(size for size in row if isinstance(size, int))
    return max(MOST_UPDATES_ON_VULKAN // max(int(width), 1), 1)


def _as_rows(x: Var, leading: int) -> Var:
    rows, width = dims.product(x.shape[:leading]), dims.product(x.shape[leading:])
    return reshape(x, [rows] if dims.same(width, 1) else [rows, width])


def _row_numbers(x: Var, indices: Sequence[Var]) -> Var:
    """Flattens the indices into one vector of row numbers, clamped to be in range."""
    clamped = list(map(clamp, indices, x.shape))
    pairs = zip(clamped[1:], x.shape[1:], strict=False)
    number = functools.reduce(
        lambda n, p: add(multiply(n, sized(p[1], n)), p[0]), pairs, clamped[0]
    )
    fits = dims.bounds(x.spec.size)[1] <= _LARGEST_INT32
    return reshape(convert(number, dtypes.INT32) if fits else number, [number.spec.size])


@on(Gather)
def clamp_gather(primitive: Gather, x: Var, *indices: Var) -> Var:
    """Rewrites a gather to read rows by one clamped index, since IREE's gather does not clamp."""
    table, numbers = _as_rows(x, len(indices)), convert(_row_numbers(x, indices), dtypes.INT64)
    if dims.bounds(count := table.shape[0])[0] < 1:  # even a call that fails its check reads a row
        padded = dims.maximum(count, 1), *table.shape[1:]
        table = Pad(padded, (0,) * table.ndim, (1,) * table.ndim)(table)
        numbers = maximum(numbers, 0)
    rows = Gather()(table, numbers)
    return reshape(rows, primitive.infer(x.spec, *(index.spec for index in indices)).shape)


def _apart_from(update: Var, target: Var) -> Var:
    """Stores or copies `update`, as IREE writes in place even while reading the same memory."""
    return forced_copy(update) if viewed(update) is viewed(target) else barrier(update)


def _in_pieces(scatter: MaskedScatter, x: Var, *operands: Var) -> Var:
    """Splits a scatter into pieces that stay under Vulkan drivers' limit on loop iterations."""

    def pieces(array: Var, axis: int, most: int) -> list[Var]:
        size = int(array.shape[axis])
        return [slice_axis(array, axis, at, min(most, size - at)) for at in range(0, size, most)]

    if x.ndim > 1 and isinstance(width := x.shape[1], int) and width > MOST_UPDATES_ON_VULKAN:
        pairs = zip(*(pieces(a, 1, MOST_UPDATES_ON_VULKAN) for a in (x, operands[0])), strict=True)
        return concatenate(
            [_in_pieces(scatter, forced_copy(a), b, *operands[1:]) for a, b in pairs], 1
        )
    count, most = operands[0].shape[0], most_rows_on_vulkan(x.shape[1:])
    if not isinstance(count, int) or count <= most:
        return scatter(x, *operands)
    for part in zip(*(pieces(each, 0, most) for each in operands), strict=True):
        x = scatter(x, *part)
    return x


def mask_scatter(machine: Machine) -> Rule:
    @on(Scatter)
    def rule(primitive: Scatter, x: Var, updates: Var, *indices: Var) -> Var:
        """Scatters whole rows under a mask.

        IREE's scatter writes out of bounds, and does not compile with partial windows.
        """
        result, numbers = _as_rows(x, len(indices)), _row_numbers(x, indices)
        operands = [
            _apart_from(_as_rows(updates, indices[0].ndim), x),
            numbers,
            reshape(in_range(indices, x.shape), numbers.shape),
        ]
        scatter = MaskedScatter(primitive.kind)
        in_pieces = functools.partial(_in_pieces, scatter) if machine.ends_long_loops else scatter
        return reshape(in_pieces(result, *operands), x.shape)

    return rule


def _is_inserted(x: Var) -> bool:
    """Whether `x` is a pad or an update. IREE merges insertions into zeros even across ranks."""
    source = producer(viewed(x))
    return bool(source and isinstance(source.primitive, Pad | UPDATES))


@on(UpdateSlice)
def separate_update(primitive: UpdateSlice, x: Var, update: Var) -> Var:
    is_fresh = known_value(x) is not None and not (is_static(x.shape) or _is_inserted(update))
    return primitive(x, update if is_fresh else _apart_from(update, x))
