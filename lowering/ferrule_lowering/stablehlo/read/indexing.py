"""Reads gathers, scatters and dynamic slices, whose window starts are run-time values."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.scan import scan_over
from ferrule.dims import Shape, Size
from ferrule.ir import Var
from ferrule.ir.dataflow import chunks
from ferrule.numpy.indexing import without_overwritten
from ferrule.ops.base import other_axes
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice, takes_single_indices
from ferrule.ops.elementwise import minimum
from ferrule.ops.indexing import Gather, Scatter, clamp
from ferrule.ops.pointwise import add, convert
from ferrule.ops.shape import broadcast, full, inverse, iota, reshape, transpose
from ferrule.ops.slicing import Concatenate, Slice, UpdateSlice, slice_axis
from ferrule.trace.builder import producer
from ferrule_lowering.stablehlo.read.operations import Operation
from ferrule_lowering.stablehlo.read.reader import Reader, ScalarFunction, reads
from ferrule_lowering.stablehlo.read.reductions import reduction_kind
from ferrule_lowering.stablehlo.read.sizes import Sizes
from ferrule_lowering.stablehlo.read.structure import squeezed

#: The windows' start indices, by axis of the array. Each has the shape of the batch.
Starts = dict[int, Var]
#: The size of a window along each axis of the array that is not collapsed.
Window = dict[int, Size]


class Places(NamedTuple):
    """Windows in the form that `Gather` and `Scatter` take: an index for each leading axis."""

    #: The transpose of the array that puts the indexed axes first.
    order: list[int]
    indices: list[Var]
    #: The transpose from [*batch, *window] to the shape that those indices select.
    selection: list[int]


def _places(shape: Shape, batch: Shape, starts: Starts, window: Window) -> Places:
    spans = [a not in starts and dims.same(window.get(a), size) for a, size in enumerate(shape)]
    indexed = [axis for axis, is_whole in enumerate(spans) if not is_whole] or [0]
    spread, whole = [axis for axis in indexed if axis in window], other_axes(len(shape), indexed)
    grid, indices = (*batch, *(window[axis] for axis in spread)), []
    for axis in indexed:
        index = broadcast(starts.get(axis) or full(batch, 0, dtypes.INT64), grid, range(len(batch)))
        if axis in window:
            index = add(index, iota(grid, len(batch) + spread.index(axis)))
        indices.append(index)
    moved = [len(batch) + sorted(window).index(axis) for axis in (*spread, *whole)]
    return Places([*indexed, *whole], indices, [*range(len(batch)), *moved])


def _read_windows(x: Var, batch: Shape, starts: Starts, window: Window) -> Var:
    """Gathers windows of `x` as [*batch, *window], with starts clamped to keep them in bounds."""
    inside = {
        axis: clamp(start, x.shape[axis] - window[axis] + 1) if axis in window else start
        for axis, start in starts.items()
        if not dims.same(window.get(axis), x.shape[axis])
    }
    order, indices, selection = _places(x.shape, batch, inside, window)
    return transpose(Gather()(transpose(x, order), *indices), inverse(selection))


def _write_windows(
    write: Callable[[list[Var], list[Var], list[Var]], Sequence[Var]],
    targets: Sequence[Var],
    updates: Sequence[Var],
    starts: Starts,
    window: Window,
) -> list[Var]:
    batch = updates[0].shape[: updates[0].ndim - len(window)]
    order, indices, selection = _places(targets[0].shape, batch, starts, window)
    moved = [transpose(x, order) for x in targets], [transpose(x, selection) for x in updates]
    return [transpose(result, inverse(order)) for result in write(*moved, indices)]


def _as_index(x: Var) -> Var:
    return convert(minimum(x, 2**62) if x.dtype == dtypes.UINT64 else x, dtypes.INT64)


def _block(
    reader: Reader, x: Var, sizes: Shape, starts: Sequence[Var]
) -> tuple[Shape | None, Starts, Window]:
    """Returns a dynamic slice's starts as sizes if all are known, or else as a window."""
    room = [whole - size for whole, size in zip(x.shape, sizes, strict=True)]
    known: list[Any] = [Sizes().scalar(start) for start in starts]
    if None not in known:
        return tuple(map(reader.clamped, known, room)), {}, {}
    moving = {a: _as_index(start) for a, start in enumerate(starts) if known[a] != 0}
    window = {a: n for a, n in enumerate(sizes) if not dims.same(n, 1) or a not in moving}
    return None, moving, window


@reads("dynamic_slice")
def _dynamic_slice(reader: Reader, operation: Operation, x: Var, *starts: Var) -> Var:
    sizes = operation.get("slice_sizes")
    known, moving, window = _block(reader, x, sizes, starts)
    if known is not None:
        return Slice(known, sizes, (1,) * x.ndim)(x)
    if reader.is_own and not takes_single_indices(x.shape, sizes):
        return DynamicSlice(sizes)(x, *map(_as_index, starts))
    return reshape(_read_windows(x, (), moving, window), sizes)


@reads("dynamic_update_slice")
def _dynamic_update(reader: Reader, operation: Operation, x: Var, update: Var, *starts: Var) -> Var:
    known, moving, window = _block(reader, x, update.shape, starts)
    if known is not None:
        return UpdateSlice(known)(x, update)
    if reader.is_own and not takes_single_indices(x.shape, update.shape):
        return DynamicUpdateSlice()(x, update, *map(_as_index, starts))
    inside = {
        axis: clamp(start, x.shape[axis] - update.shape[axis] + 1)
        for axis, start in moving.items()
        if not dims.same(window.get(axis), x.shape[axis])
    }
    update = squeezed(update, tuple(window.values()))
    return _write_windows(partial(_scatter_as, "set"), [x], [update], inside, window)[0]


def _components(vectors: Var, axis: int, count: int) -> list[Var]:
    if axis == vectors.ndim:
        return [vectors]
    shape, source = vectors.shape[:axis] + vectors.shape[axis + 1 :], producer(vectors)
    if source and source.primitive == Concatenate(axis):
        parts = [part for part in source.operands if dims.same(part.shape[axis], 1)]
        if len(parts) == count:
            return [squeezed(part, shape) for part in parts]
    return [reshape(slice_axis(vectors, axis, n, 1), shape) for n in range(count)]


def _starts(
    vectors: Var, axis: int, indexed: Sequence[int], paired: Sequence[int], pairs: Sequence[int]
) -> tuple[Shape, Starts]:
    """Returns the batch shape and the starts. `paired` and `pairs` are the batching axes.

    `paired` has those of the array, and `pairs` those of the index vectors.
    """
    batch = vectors.shape[:axis] + vectors.shape[axis + 1 :]
    starts = dict(
        zip(indexed, map(_as_index, _components(vectors, axis, len(indexed))), strict=True)
    )
    for own, other in zip(paired, pairs, strict=True):
        starts[own] = iota(batch, other - (other > axis))
    return batch, starts


@reads("gather", "dynamic_gather")
def _gather(reader: Reader, operation: Operation, x: Var, vectors: Var, *computed: Var) -> Var:
    numbers = operation.get("dimension_numbers")
    offsets, collapsed, indexed, paired, pairs = (
        numbers.get(key, ())
        for key in (
            *("offset_dims", "collapsed_slice_dims", "start_index_map"),
            *("operand_batching_dims", "start_indices_batching_dims"),
        )
    )
    sizes = Sizes().shape(computed[0]) if computed else operation.get("slice_sizes")
    batch, starts = _starts(vectors, numbers.get("index_vector_dim", 0), indexed, paired, pairs)
    window = {axis: sizes[axis] for axis in other_axes(x.ndim, collapsed + paired)}
    result = _read_windows(x, batch, starts, window)
    return transpose(result, inverse([*other_axes(result.ndim, offsets), *offsets]))


@reads("scatter")
def _scatter(reader: Reader, operation: Operation, *operands: Var) -> list[Var]:
    targets, (vectors,), updates = chunks(operands, len(operands) // 2, 1)
    numbers = operation.get("scatter_dimension_numbers")
    offsets, inserted, indexed, paired, pairs = (
        numbers.get(key, ())
        for key in (
            *("update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims"),
            *("input_batching_dims", "scatter_indices_batching_dims"),
        )
    )
    starts = _starts(vectors, numbers.get("index_vector_dim", 0), indexed, paired, pairs)[1]
    kept = other_axes(targets[0].ndim, inserted + paired)
    window = {axis: updates[0].shape[other] for axis, other in zip(kept, offsets, strict=True)}
    updates = [transpose(x, [*other_axes(x.ndim, offsets), *offsets]) for x in updates]
    is_unique = reader.is_own or operation.get("unique_indices", False)
    write = partial(scatter_with, reader.scalar_function(operation.regions[0]), is_unique)
    return _write_windows(write, targets, updates, starts, window)


def scatter_with(
    combine: ScalarFunction,
    is_unique: bool,
    targets: list[Var],
    updates: list[Var],
    indices: list[Var],
) -> list[Var]:
    program = combine.program
    targets, updates = (
        [convert(x, spec.dtype) for x, spec in zip(group, program.output_specs, strict=True)]
        for group in (targets, updates)
    )
    if program.outputs == program.inputs[len(targets) : 2 * len(targets)]:
        if not is_unique:
            indices = without_overwritten(indices, targets[0].shape[: len(indices)])
        return _scatter_as("set", targets, updates, indices)
    if kind := {"sum": "add", "max": "max", "min": "min"}.get(reduction_kind(combine)):
        return _scatter_as(kind, targets, updates, indices)

    def step(state: list[Var], rows: list[Var]) -> tuple[list[Var], list[Var]]:
        new, place = chunks(rows, len(state))
        combined = combine(*(Gather()(x, *place) for x in state), *new)
        return _scatter_as("set", state, combined, place), []

    rank, count = indices[0].ndim, dims.product(indices[0].shape)
    rows = [reshape(x, (count, *x.shape[rank:])) for x in (*updates, *indices)]
    return scan_over(step, targets, rows, count)[0]


def _scatter_as(kind: str, targets: list[Var], updates: list[Var], indices: list[Var]) -> list[Var]:
    def scattered(x: Var, new: Var) -> Var:
        wide = np.dtype(np.uint8) if x.dtype == dtypes.BOOL and kind != "set" else x.dtype
        return convert(Scatter(kind)(convert(x, wide), convert(new, wide), *indices), x.dtype)

    return list(map(scattered, targets, updates))
