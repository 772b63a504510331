"""Matrix products with low precision or block scales, and segmented (grouped) products."""

from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.products import ScaledProduct
from ferrule.composites.segments import Segmented, SegmentedMatmul, SegmentedOuter
from ferrule.control.checks import require
from ferrule.dtypes import DType
from ferrule.errors import ArgumentError, DTypeError, ShapeError
from ferrule.numpy.promotion import (
    broadcast_shapes,
    items_of,
    normalize_axes,
    promote_strongly,
    traced,
)
from ferrule.numpy.views import broadcast_to
from ferrule.ops.dot import DotGeneral, Pairs
from ferrule.trace.running import staged
from ferrule.trace.tracer import Traced, Tracer, is_weak

AxisPairs = Sequence[tuple[int, int]]


@staged
def contract(
    x: Any,
    y: Any,
    contracting: AxisPairs,
    batch: AxisPairs = (),
    *,
    dtype: Any = None,
    initial: Any = None,
    x_scale: Any = None,
    y_scale: Any = None,
) -> Any:
    """Contracts `x` with `y`, like `dot_general`. Each pair of axes is (axis of x, axis of y).

    The result has the `batch` axes, then the axes of `x` and of `y` that are not `contracting`. The
    sum starts from `initial` and has `dtype`. `x_scale` and `y_scale` have one element per block of
    their operand: a float factor or, as uint8 or float8_e8m0fnu, an exponent with a bias of 127.

    >>> fr.nn.contract(np.ones((2, 3)), np.ones((4, 3)), [(1, 1)]).shape
    (2, 4)
    """
    x, y = traced(x), traced(y)
    pairs = _axes(x, y, contracting, batch)
    scales = [_scale("x", x, x_scale), _scale("y", y, y_scale)]
    given = [each for each in scales if each is not None]
    dtype = _accumulator([x, y, *given]) if dtype is None else dtypes.canonical(dtype)
    if dtype == dtypes.BOOL or not all(_fits(each.dtype, dtype) for each in (x, y, *given)):
        found = " and ".join(str(each.dtype) for each in (x, y, *given))
        raise DTypeError(f"contract: cannot add up products of {found} in {dtype}")
    wide = dtypes.widened(dtype)
    if given:
        operands: list[tuple[Traced, Traced]] = [
            (each, np.ones_like(each, wide, shape=[1] * each.ndim) if s is None else s.astype(wide))
            for each, s in zip((x, y), scales, strict=True)
        ]
        result: Traced = Tracer(ScaledProduct(*pairs)(*(v.value for two in operands for v in two)))
    else:
        result = Tracer(DotGeneral(*pairs)(x.astype(wide).value, y.astype(wide).value))
    if initial is not None:
        result = result + broadcast_to(traced(initial).astype(wide), result.shape)
    return result.astype(dtype)


def _axes(x: Traced, y: Traced, contracting: AxisPairs, batch: AxisPairs) -> tuple[Pairs, Pairs]:
    contracting = items_of("contract", "contracting", contracting)
    pairs = [*contracting, *items_of("contract", "batch", batch)]
    if not all(np.shape(pair) == (2,) for pair in pairs):
        raise ArgumentError(f"contract: needs pairs of axes, such as [(1, 0)], not {pairs}")
    left, right = (
        normalize_axes("contract", [pair[side] for pair in pairs], each.ndim)
        for side, each in enumerate((x, y))
    )
    if not dims.same([x.shape[axis] for axis in left], [y.shape[axis] for axis in right]):
        raise ShapeError(
            f"contract: the axes {left} of {x.shape} do not match {right} of {y.shape}"
        )
    count = len(contracting)
    return (left[:count], right[:count]), (left[count:], right[count:])


def _scale(name: str, x: Traced, scale: Any) -> Traced | None:
    if scale is None:
        return None
    scale = (
        traced(scale).astype(np.float64 if x.real.itemsize == 8 else np.float32)
        if is_weak(scale)
        else traced(scale)
    )
    scale = scale if scale.ndim else scale.reshape([1] * x.ndim)
    sizes = zip(x.shape, scale.shape, strict=False)
    divides = (dims.same(a, b) or (not dims.same(b, 0) and dims.same(a % b, 0)) for a, b in sizes)
    if scale.ndim != x.ndim or not all(divides):
        raise ShapeError(
            f"contract: the shape {scale.shape} of {name}_scale does not divide {x.shape}"
        )
    if scale.dtype == dtypes.UINT8:
        return scale.view(ml_dtypes.float8_e8m0fnu)
    if not dtypes.is_float(scale.dtype):
        raise DTypeError(
            f"contract: {name}_scale holds floats or uint8 exponents, not {scale.dtype}"
        )
    return scale


def _accumulator(operands: Sequence[Traced]) -> DType:
    """Returns the default accumulator dtype: at least 32 bits, and inexact if any operand is."""
    inexact = [x for x in operands if dtypes.is_inexact(x.dtype)]
    if inexact:
        return dtypes.promoted(dtypes.FLOAT32, *(dtypes.widened(x.dtype) for x in inexact))
    return dtypes.promoted(dtypes.INT32, *(dtypes.widened(x.dtype) for x in operands))


def _fits(source: DType, target: DType) -> bool:
    rank = {"b": 0, "u": 0, "i": 0, "f": 1, "c": 2}
    return rank[dtypes.kind(source)] <= rank[dtypes.kind(target)]


@staged
def segmented_matmul(x: Any, w: Any, offsets: Any) -> Any:
    """Multiplies the rows `offsets[g]:offsets[g + 1]` of `x` by `w[g]`, for each group `g`.

    A row in no group gives zeros.

    >>> fr.nn.segmented_matmul(np.ones((3, 1)), np.array([[[2.0]], [[5.0]]]), [0, 1, 3]).ravel()
    array([2., 5., 5.])
    """
    (x, w), offsets = promote_strongly(x, w), traced(offsets)
    fits = x.ndim >= 2 and w.ndim >= 3 and dims.same(x.shape[-1], w.shape[-2])
    if not fits or not dims.same(offsets.shape[-1:], (w.shape[-3] + 1,)):
        raise ShapeError(
            "segmented_matmul: needs the shapes (rows, k), (groups, k, n) and (groups + 1,), "
            f"not {x.shape}, {w.shape} and {offsets.shape}"
        )
    return _segmented(SegmentedMatmul(), x, w, 3, offsets)


@staged
def segmented_outer(x: Any, y: Any, offsets: Any) -> Any:
    """Returns `x[rows].T @ y[rows]` for each group `g`, with rows `offsets[g]:offsets[g + 1]`.

    >>> fr.nn.segmented_outer(np.ones((3, 1)), np.ones((3, 1)), [0, 1, 3]).ravel()
    array([1., 2.])
    """
    (x, y), offsets = promote_strongly(x, y), traced(offsets)
    if min(x.ndim, y.ndim, offsets.ndim + 1) < 2 or not dims.same(x.shape[-2], y.shape[-2]):
        raise ShapeError(
            "segmented_outer: needs the shapes (rows, k), (rows, n) and (groups + 1,), "
            f"not {x.shape}, {y.shape} and {offsets.shape}"
        )
    return _segmented(SegmentedOuter(), x, y, 2, offsets)


def _segmented(product: Segmented, x: Traced, y: Traced, rank: int, offsets: Traced) -> Traced:
    name, rows = product.name, x.shape[-2]
    if not dtypes.is_integer(offsets.dtype):
        raise DTypeError(f"{name}: the offsets must be integers, not {offsets.dtype}")
    if offsets.shape[-1] < 2:
        raise ShapeError(f"{name}: needs at least 2 offsets, but their shape is {offsets.shape}")
    offsets = offsets.astype(np.int64)
    known = offsets.known()
    for holds, problem in (
        (offsets[..., :-1] <= offsets[..., 1:], "decrease"),
        ((offsets >= 0) & (offsets <= rows), f"are not all from 0 to the {rows} rows"),
    ):
        if known is not None and isinstance(rows, int) and not holds.all():
            raise ArgumentError(
                f"{name}: the offsets {problem}: {np.array2string(known, separator=', ')}"
            )
        require(holds.value, ArgumentError, f"{name}: the offsets {problem}", offsets.value)
    operands = (x, 2), (y, rank), (offsets, 1)
    batch = broadcast_shapes(name, *(each.shape[:-own] for each, own in operands))
    wide = [each if own == 1 else each.astype(dtypes.widened(x.dtype)) for each, own in operands]
    spread = (
        broadcast_to(v, batch + v.shape[-own:]) for v, (_, own) in zip(wide, operands, strict=True)
    )
    return Tracer(product(*(each.value for each in spread))).astype(x.dtype)
