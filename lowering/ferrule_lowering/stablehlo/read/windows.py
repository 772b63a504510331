"""Convolution, and reductions over sliding windows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.windows import Conv, Windows
from ferrule.control.scan import scan_over
from ferrule.ir import Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.elementwise import bitwise_and, bitwise_or, greater_equal, less
from ferrule.ops.pointwise import convert, select
from ferrule.ops.reduce import Reduce
from ferrule.ops.running import Running
from ferrule.ops.shape import (
    Iota,
    Reverse,
    broadcast,
    full,
    inverse,
    is_all,
    move_axis,
    reshape,
    transpose,
)
from ferrule_lowering.stablehlo.read.indexing import scatter_with
from ferrule_lowering.stablehlo.read.operations import Operation
from ferrule_lowering.stablehlo.read.reader import Reader, reads
from ferrule_lowering.stablehlo.read.reductions import for_products, reduced, reduction_kind
from ferrule_lowering.stablehlo.read.structure import padded


def _each_axis(operation: Operation, rank: int, *keys: str) -> list[Any]:
    """Returns the padding, followed by the attributes `keys`, which default to 1 per axis."""
    edges = operation.get("padding", np.zeros((rank, 2), int)).tolist()
    return [edges, *(operation.get(key) or (1,) * rank for key in keys)]


@reads("convolution")
def _convolution(reader: Reader, operation: Operation, *operands: Var) -> Var:
    (x, kernel), rank = for_products(operation, *operands), operands[0].ndim - 2
    layouts = ("b", *range(rank), "f"), (*range(rank), "i", "o"), ("b", *range(rank), "f")
    x_order, kernel_order, result_order = (
        [found.index(role) for role in layout]
        for found, layout in zip(operation.get("dimension_numbers"), layouts, strict=True)
    )
    edges, strides, spacing, dilations = _each_axis(
        operation, rank, "window_strides", "lhs_dilation", "rhs_dilation"
    )
    x = padded(
        transpose(x, x_order), full((), 0, x.dtype), [(0, 0), *edges, (0, 0)], (1, *spacing, 1)
    )
    flipped = tuple(axis for axis, flag in enumerate(operation.get("window_reversal", ())) if flag)
    kernel, groups = (
        Reverse(flipped)(transpose(kernel, kernel_order)),
        operation.get("batch_group_count"),
    )
    if groups > 1:  # each group of the batch becomes a group of features
        batch, *lengths, features = x.shape
        apart = move_axis(reshape(x, (groups, batch // groups, *lengths, features)), 0, rank + 1)
        x = reshape(apart, (batch // groups, *lengths, groups * features))
    result = Conv(strides, dilations, groups * operation.get("feature_group_count"))(x, kernel)
    return convert(transpose(result, inverse(result_order)), operation.results[0].type.dtype)


def _windows(operation: Operation, x: Var, fill: Var) -> Var:
    """Returns the sliding windows of `x`, with shape [*window counts, elements per window]."""
    keys = "window_dimensions", "window_strides", "window_dilations", "base_dilations"
    edges, sizes, strides, dilations, spacing = _each_axis(operation, x.ndim, *keys)
    windows = Windows(sizes, strides, dilations, 0)(padded(x, fill, edges, spacing))
    return reshape(windows, (*windows.shape[: x.ndim], dims.product(sizes)))


@reads("reduce_window")
def _reduce_window(reader: Reader, operation: Operation, *operands: Var) -> list[Var]:
    inputs, starts = chunks(operands, len(operands) // 2)
    combine = reader.scalar_function(operation.regions[0])
    x, kind = convert(inputs[0], operation.results[0].type.dtype), reduction_kind(combine)
    is_plain = kind and is_all(starts[0], Reduce(kind, ()).identity(x.dtype))
    if is_plain and x.dtype != dtypes.BOOL and (running := _as_running(operation, x, kind)):
        return [running(x)]
    windows = [_windows(operation, *pair) for pair in zip(inputs, starts, strict=True)]
    return reduced(combine, windows, starts, (x.ndim,))


def _as_running(operation: Operation, x: Var, kind: str) -> Running | None:
    """Recognizes JAX's running reduction as whole-axis windows, which would take quadratic time."""
    keys = "window_dimensions", "window_strides", "window_dilations", "base_dilations"
    edges, sizes, *steps = _each_axis(operation, x.ndim, *keys)
    wide = [axis for axis in range(x.ndim) if not dims.same(sizes[axis], 1) or any(edges[axis])]
    if len(wide) != 1 or any(step != 1 for each in steps for step in each):
        return None
    axis, size = wide[0], sizes[wide[0]]
    if not dims.same(size, x.shape[axis]) or not dims.same(sorted(edges[axis]), [0, size - 1]):
        return None
    return Running(kind, axis, reverse=not edges[axis][0])


@reads("select_and_scatter")
def _select_and_scatter(
    reader: Reader, operation: Operation, x: Var, source: Var, start: Var
) -> Var:
    keeps, combine = map(reader.scalar_function, operation.regions)
    places = reshape(Iota(x.spec.size)(), x.shape)
    candidates = [
        move_axis(_windows(operation, each, full((), fill, each.dtype)), x.ndim, 0)
        for each, fill in ((x, 0), (places, -1))
    ]

    def step(best: list[Var], new: list[Var]) -> tuple[Sequence[Var], list[Var]]:
        is_kept = bitwise_and(greater_equal(best[1], 0), keeps(best[0], new[0])[0])
        is_kept = bitwise_or(is_kept, less(new[1], 0))  # padding is never chosen
        return [select(is_kept, *pair) for pair in zip(best, new, strict=True)], []

    nothing = [full(source.shape, 0, x.dtype), full(source.shape, -1, dtypes.INT64)]
    chosen = scan_over(step, nothing, candidates, candidates[0].shape[0])[0][1]
    flat = scatter_with(combine, False, [broadcast(start, [x.spec.size])], [source], [chosen])[0]
    return reshape(flat, x.shape)
