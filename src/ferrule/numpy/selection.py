"""Parses a NumPy index into a block to slice out, and indices to gather from that block."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.checks import require
from ferrule.control.sizes import may_be_equal, with_sizes
from ferrule.dims import Dim, Shape, Size
from ferrule.errors import ArgumentError, IndexingError, ShapeError
from ferrule.ir import Var
from ferrule.numpy import formulas
from ferrule.numpy.masks import true_places
from ferrule.numpy.promotion import broadcast_all, is_plain_integer, operand, traced
from ferrule.numpy.slices import is_traced, run_of
from ferrule.ops.elementwise import greater, less
from ferrule.ops.indexing import clamp, in_range, sized
from ferrule.ops.pointwise import add, convert, select
from ferrule.ops.shape import known_value
from ferrule.trace import intervals
from ferrule.trace.builder import constant
from ferrule.trace.tracer import Tracer

MODES = (None, "raise", "clip", "fill", "drop")
NOTHING_TO_CLIP_TO = "an index has no nearest element, as its axis is empty"


@dataclass
class Selection:
    # The block: a strided slice, with some axes reversed, reshaped to drop and add unit axes.
    starts: list[Size | Var] = field(default_factory=list)
    sizes: list[Size] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)
    reversed_axes: list[int] = field(default_factory=list)
    block_shape: list[Size] = field(default_factory=list)
    #: For each axis of the block, its axis in the array, or None if it is new.
    sources: list[int | None] = field(default_factory=list)
    # The gather: index arrays, broadcast to one shape, for some axes of the block.
    indexed_axes: list[int] = field(default_factory=list)
    indices: list[Var] = field(default_factory=list)
    #: The position of the index arrays' axes in the result.
    position: int = 0
    is_view: bool = True
    is_unique: bool = False
    has_ellipsis: bool = False

    def take(self, least: Size | Var, size: Size, step: int, *, keep: bool = True) -> None:
        """Records the slice of the array's next axis. Without `keep`, the block drops the axis."""
        axis = len(self.starts)
        if step < 0:
            self.reversed_axes.append(axis)
        self.starts.append(0 if dims.same(size, 0) else least)
        self.sizes.append(size)
        self.steps.append(1 if dims.among(size, (0, 1)) else abs(step))
        if keep:
            self.block_shape.append(size)
            self.sources.append(axis)


def parse(index: Any, shape: Shape, mode: str | None = None) -> Selection:
    if mode not in MODES:
        raise ArgumentError(f"mode must be one of {MODES}, not {mode!r}")
    items = [_classify(item) for item in (index if isinstance(index, tuple) else (index,))]
    spare = len(shape) - sum(map(_axes_taken, items))
    ellipses = sum(item is ... for item in items)
    if spare < 0 or ellipses > 1:
        problem = "too many indices" if spare < 0 else "more than one ellipsis"
        raise IndexingError(f"{problem} for an array of shape {shape}")
    selection = Selection(has_ellipsis=bool(ellipses))
    are_single = (getattr(item, "is_scalar", not _is_array(item)) for item in items)
    selection.is_view = all(are_single) and not any(map(_is_mask, items))
    places: list[Any] = []
    # Next to a traced slice, a traced integer index becomes a start of the dynamic slice, so the
    # block holds only the selected elements.
    has_traced_slice = any(isinstance(item, slice) and is_traced(item) for item in items)
    # The same is done in a `script` loop, where it lets the array stay in place, unless the index
    # selects a whole row: integers first, and then only full slices.
    is_in_loop = selection.is_view and formulas.has_ranges() and Tracer in map(type, items)
    rest = itertools.dropwhile(lambda item: isinstance(item, int | Tracer | Dim), items)
    is_row = is_in_loop and all(item is ... or _is_whole(item) for item in rest)
    is_block = has_traced_slice or (is_in_loop and not is_row)
    joins_block = is_block and selection.is_view and mode in (None, "raise", "clip")

    def gather(value: Any) -> None:
        axis = len(selection.starts)
        selection.indexed_axes.append(len(selection.block_shape))
        places.append(_resolve(value, axis, shape[axis], mode))
        selection.take(0, shape[axis], 1)

    for item in items if ellipses else [*items, ...]:
        axis = len(selection.starts)
        if item is None:
            selection.block_shape.append(1)
            selection.sources.append(None)
        elif item is ...:
            for size in shape[axis : axis + spare]:
                selection.take(0, size, 1)
        elif isinstance(item, slice):
            selection.take(*run_of(item, shape[axis]))
        elif _is_mask(item) and not item.ndim:
            selection.indexed_axes.append(len(selection.block_shape))
            is_known = not isinstance(item, Tracer)
            places.append(np.zeros(int(item), np.int64) if is_known else true_places(item.value))
            selection.block_shape.append(1)
            selection.sources.append(None)
        elif _is_mask(item):
            for nonzero in fitted_mask(item, shape, axis).nonzero():
                gather(nonzero)
        elif (
            selection.is_view
            and not (is_row or _is_array(item))
            and _is_surely_inside(item, shape[axis])
        ):
            selection.take(item + shape[axis] if item < 0 else item, 1, 1, keep=False)
        elif joins_block and isinstance(item, Tracer) and dims.bounds(shape[axis])[0] > 0:
            selection.take(_resolve(item, axis, shape[axis], mode), 1, 1, keep=False)
        else:
            gather(item)

    if places:
        _finish(selection, places)
        advanced = [
            i for i, item in enumerate(items) if _is_array(item) or isinstance(item, int | Dim)
        ]
        if advanced[-1] - advanced[0] == len(advanced) - 1:
            selection.position = selection.indexed_axes[0]
    return selection


def fitted_mask(mask: Any, shape: Shape, axis: int) -> Any:
    """Checks the mask against `shape` from `axis` on: at run time, if a length depends on data."""
    sizes = shape[axis : axis + mask.ndim]
    if len(sizes) == mask.ndim and any(map(may_be_equal, mask.shape, sizes)):
        mask = Tracer(with_sizes("a mask", traced(mask).value, sizes), as_array=True)
    if not dims.same(mask.shape, sizes):
        raise IndexingError(f"a mask of shape {mask.shape} does not fit axis {axis} of {shape}")
    return mask


def _finish(selection: Selection, places: list[Any]) -> None:
    try:
        variables = [place if isinstance(place, Var) else constant(place) for place in places]
        selection.indices = broadcast_all("index", variables)
    except ShapeError as error:
        raise IndexingError(error.message) from None
    count = selection.indices[0].spec.size
    known = [place for place in places if not isinstance(place, Var)]
    rows = np.stack(np.broadcast_arrays(*known or [0]), -1).reshape(-1, len(known) or 1)
    selection.is_unique = dims.same(len(np.unique(rows, axis=0)), count)


def _classify(item: Any) -> Any:
    if item is None or item is ... or isinstance(item, slice | Dim):
        return item
    if is_plain_integer(item) and not isinstance(item, bool):
        return int(item)
    value = operand(item)
    if not isinstance(value, Tracer):
        value = np.asarray(value, None if np.size(value) or item is value else np.int64)
    elif (known := known_value(value.value)) is not None and dims.same(known.shape, value.shape):
        value = known.item() if value.is_scalar and dtypes.is_integer(known.dtype) else known
    elif value.dtype == dtypes.BOOL and (known := value.known()) is not None:
        value = known
    if type(value) is not int and dtypes.is_float(value.dtype):
        raise IndexingError(f"an index must hold integers or booleans, not {value.dtype}")
    return value


def _is_whole(item: Any) -> bool:
    return isinstance(item, slice) and all(x is None for x in (item.start, item.stop, item.step))


def _is_array(item: Any) -> bool:
    return isinstance(item, Tracer | np.ndarray)


def _is_mask(item: Any) -> bool:
    return _is_array(item) and item.dtype == dtypes.BOOL


def _axes_taken(item: Any) -> int:
    return 0 if item is None or item is ... else item.ndim if _is_mask(item) else 1


def _is_surely_inside(index: Size, size: Size) -> bool:
    return dims.bounds(size - index)[0] > 0 and dims.bounds(size + index)[0] >= 0


def _resolve(index: Any, axis: int, size: Size, mode: str | None) -> Any:
    """Adds `size` to negative indices, and checks or clips the range as `mode` asks."""
    checked = mode in (None, "raise")
    if not isinstance(index, Tracer | Dim) and isinstance(size, int):
        index = np.asarray(index)
        outside = index[(index < -size) | (index >= size)]
        if outside.size and (checked or (mode == "clip" and not size)):
            raise IndexingError(
                f"index {outside[0]} is out of bounds for axis {axis} with size {size}"
            )
        index = index.astype(np.int64)
        index = np.where(index < 0, index + size, index)
        return np.clip(index, 0, size - 1) if mode == "clip" else index
    given = operand(index)
    x = given.value if isinstance(given, Tracer) else constant(given)
    signed, x = x.dtype.kind == "i", convert(x, dtypes.INT64)
    if formulas.lies_within(given, 0, size - 1):
        return x
    if signed and not formulas.lies_within(given, 0, intervals.INT64[1]):
        x = select(less(x, 0), add(x, sized(size, x)), x)
    if formulas.lies_within(given, -size, size - 1):
        return x
    if checked or (mode == "clip" and dims.same(size, 0)):
        message = f"an index is out of bounds for axis {axis} with size {size}"
        require(in_range([x], (size,)), IndexingError, message)
    elif mode == "clip" and dims.bounds(size)[0] < 1 and not x.spec.is_empty:
        require(greater(sized(size, x), 0), IndexingError, NOTHING_TO_CLIP_TO)
    return clamp(x, size) if mode == "clip" else x
