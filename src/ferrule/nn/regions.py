"""Reading and writing blocks of an array."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.checks import require
from ferrule.dims import Shape
from ferrule.errors import ArgumentError, IndexingError, ShapeError
from ferrule.numpy.creation import full, known_shape
from ferrule.numpy.grids import count_to
from ferrule.numpy.promotion import (
    cast,
    common_dtype,
    integer,
    items_of,
    operand as as_operand,
    plain,
    traced,
)
from ferrule.numpy.updates import at
from ferrule.ops.slicing import Pad, span
from ferrule.trace.running import staged
from ferrule.trace.tracer import Traced, Tracer


@staged
def pad(operand: Any, padding_value: Any, padding_config: Any) -> Any:
    """Pads each axis of `operand` with `padding_value`.

    `padding_config` has (low, high, interior) for each axis. A negative low or high crops.

    >>> fr.nn.pad(np.array([1, 2]), 0, [(1, 0, 1)])
    array([0, 1, 0, 2])
    """
    x = traced(operand)
    padding_config = [
        [integer("pad", "a width", n) for n in items_of("pad", "an axis's padding", each)]
        for each in items_of("pad", "padding_config", padding_config)
    ]
    if [len(each) for each in padding_config] != [3] * x.ndim:
        raise ShapeError(
            f"pad: {x.value.spec} needs {x.ndim} triples (low, high, interior), "
            f"not {padding_config}"
        )
    shape, starts, steps, kept = [], [], [], []
    for size, (low, high, interior) in zip(x.shape, padding_config, strict=True):
        if interior < 0 or low + (reach := span(size, interior + 1)) + high < 0:
            raise ArgumentError(f"pad: {(low, high, interior)} cannot pad an axis of size {size}")
        shape.append(max(low, 0) + reach + max(high, 0))
        starts.append(max(low, 0))
        steps.append(interior + 1)
        kept.append(slice(max(-low, 0), max(-low, 0) + low + reach + high))
    spread = Pad(tuple(shape), tuple(starts), tuple(steps))
    result: Traced = Tracer(spread(x.value))
    if not dtypes.is_plain_zero(padding_value, x.dtype):
        is_own = Tracer(spread(full(x.shape, True).value))
        result = np.where(is_own, result, Tracer(cast(as_operand(padding_value), x.dtype)))
    return result[tuple(kept)]


@staged
def assemble(
    shape: Any, pieces: Iterable[tuple[Any, Any]], fill_value: Any = 0, dtype: Any = None
) -> Any:
    """Returns an array of `shape` and `dtype`, filled with `fill_value` and then with `pieces`.

    Each piece is an (index, values) pair. Later pieces overwrite earlier ones.

    >>> fr.nn.assemble((4,), [(np.s_[1:3], np.array([5, 6]))])
    array([0, 5, 6, 0])
    """
    pairs = (items_of("assemble", "a piece", x, 2) for x in items_of("assemble", "pieces", pieces))
    pieces = [(index, as_operand(piece)) for index, piece in pairs]
    if dtype is None:
        dtype = common_dtype(as_operand(fill_value), *(piece for _, piece in pieces))
    result = full(shape, fill_value, dtype)
    for index, piece in pieces:
        result[index] = piece
    return result


def _block(name: str, whole: Shape, start_indices: Any, sizes: Shape, mode: Any) -> tuple[Any, ...]:
    """Returns an index for the block, with its start clamped so that it stays inside the array."""
    if mode not in (None, "raise", "clip"):
        raise ArgumentError(f'{name}: mode must be "raise" or "clip", not {mode!r}')
    starts = items_of(name, "start_indices", start_indices)
    if not len(starts) == len(sizes) == len(whole) or any(
        size > limit for size, limit in zip(sizes, whole, strict=True)
    ):
        raise ShapeError(f"{name}: a block {sizes} with {len(starts)} starts does not fit {whole}")
    index: list[Any] = []
    for axis, (given, size, limit) in enumerate(zip(starts, sizes, whole, strict=True)):
        start: Traced = traced(given).astype(np.int64, casting="same_kind")
        start = np.where(start < 0, start + limit, start)[()]
        if mode != "clip":
            message = f"{name}: the block reaches outside axis {axis}, of size {limit}"
            require(((start >= 0) & (start <= limit - size)).value, IndexingError, message)
        start = np.clip(start, 0, traced(limit - size))
        index.append(0 if dims.same(size, limit) else plain(start))
    # Use index arrays from the first to the last traced axis: a slice between them would reorder
    # axes.
    moving = [axis for axis, start in enumerate(index) if isinstance(start, Tracer)]
    return tuple(
        (start + count_to(size)).reshape(size, *[1] * (moving[-1] - axis))
        if moving and moving[0] <= axis <= moving[-1]
        else slice(int(start), int(start) + size)
        for axis, (start, size) in enumerate(zip(index, sizes, strict=True))
    )


@staged
def dynamic_slice(operand: Any, start_indices: Any, slice_sizes: Any, *, mode: Any = None) -> Any:
    """Returns the block of `operand` with `slice_sizes`, at `start_indices`, which may be traced.

    A block that is out of bounds raises IndexError or, with `mode="clip"`, is moved inside.

    >>> fr.nn.dynamic_slice(np.arange(5), [1], [2])
    array([1, 2])
    """
    x, sizes = traced(operand), known_shape("dynamic_slice", slice_sizes)
    return at(x)[_block("dynamic_slice", x.shape, start_indices, sizes, mode)].get("clip")


@staged
def dynamic_update_slice(operand: Any, update: Any, start_indices: Any, *, mode: Any = None) -> Any:
    """Returns `operand` with `update` written at `start_indices`. `mode` is as in `dynamic_slice`.

    >>> fr.nn.dynamic_update_slice(np.zeros(4), np.ones(2), [1])
    array([0., 1., 1., 0.])
    """
    x, update = traced(operand), as_operand(update)
    index = _block("dynamic_update_slice", x.shape, start_indices, np.shape(update), mode)
    return at(x)[index].set(update, "clip", unique_indices=True)
