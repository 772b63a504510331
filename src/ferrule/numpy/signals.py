"""Sliding windows, convolution and interpolation."""

from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.markers import edge_case
from ferrule.composites.windows import Conv, Windows
from ferrule.control.branches import cond
from ferrule.control.loops import scan
from ferrule.control.recompute import remat
from ferrule.dims import Size
from ferrule.errors import ArgumentError, ShapeError
from ferrule.ir import Var
from ferrule.numpy.complexes import joined
from ferrule.numpy.creation import full, known_shape
from ferrule.numpy.grids import count_to
from ferrule.numpy.ordering import argsort, searchsorted
from ferrule.numpy.promotion import normalize_axis, promote_strongly, traced
from ferrule.numpy.updates import at
from ferrule.numpy.views import at_least
from ferrule.ops.shape import move_axis
from ferrule.trace.dispatch import implements, implements_each
from ferrule.trace.storage import Lens
from ferrule.trace.tracer import Traced, Tracer

#: A longer filter is applied in blocks of this many taps, to limit the memory for windows.
_MOST_TAPS = 64


def slide(x: Var, axis: int, size: Size, step: int = 1, dilation: int = 1) -> Var:
    """Returns the sliding windows along `axis`, with a new last axis within each window."""
    windows = Windows((size,), (step,), (dilation,), x.ndim - axis - 1)(x)
    return move_axis(windows, axis + 1, x.ndim)


@implements(np.lib.stride_tricks.sliding_window_view)
def sliding_window_view(x: Any, window_shape: Any, axis: Any = None) -> Traced:
    name, x = "sliding_window_view", traced(x)
    sizes = known_shape(name, window_shape)
    given = range(x.ndim) if axis is None else np.ravel(axis)
    axes = [normalize_axis(name, each, x.ndim) for each in given]
    if len(axes) != len(sizes):
        raise ShapeError(
            f"{name}: the window shape {sizes} must have one size for each of the axes {axes}"
        )

    def read(value: Var) -> Var:
        for each, size in zip(axes, sizes, strict=True):
            if value.shape[each] < size:
                raise ShapeError(f"{name}: the window {sizes} is larger than {x.shape}")
            value = slide(value, each, size)
        return value

    strides = x.element_strides
    return x.viewed(Lens(read, None, (*strides, *(strides[each] for each in axes))))


@implements_each(np.convolve, np.correlate)
def _filter(name: str, a: Any, v: Any, mode: str | None = None) -> Traced:
    x, taps = promote_strongly(*(at_least(each, int(name == "convolve")) for each in (a, v)))
    if x.ndim != 1 or taps.ndim != 1 or dims.among(0, (x.size, taps.size)):
        raise ShapeError(f"{name}: {x.shape} and {taps.shape} must be vectors, and not empty")
    mode = mode or ("full" if name == "convolve" else "valid")
    is_swapped = x.size < taps.size
    taps = taps.conj() if name == "correlate" else taps
    x, taps = (taps, x) if is_swapped else (x, taps)
    margin = taps.size - 1
    widths = {"full": (margin,) * 2, "same": (margin - margin // 2, margin // 2), "valid": (0, 0)}
    if mode not in widths:
        raise ArgumentError(f"{name}: mode must be one of {list(widths)}, not {mode!r}")
    work = dtypes.INT32 if x.dtype == dtypes.BOOL else dtypes.widened(x.dtype)
    taps = taps[::-1] if name == "convolve" else taps
    result = _padded_products(x.astype(work), taps.astype(work), widths[mode])
    return result.astype(x.dtype)[:: -1 if is_swapped and name == "correlate" else 1]


def _padded_products(x: Traced, taps: Traced, widths: Any) -> Traced:
    """Correlates with zero padding, or tap by tap if a non-finite tap would make NaN of a zero."""

    def with_zeros(x: Traced, kernel: Traced) -> Traced:
        return _sliding_products(np.pad(x, widths), kernel.ravel())

    def tap_by_tap(x: Traced, kernel: Traced) -> Traced:
        count = x.size + sum(widths) - taps.size + 1

        def step(total: Traced, row: tuple[Traced, Traced]) -> tuple[Traced, None]:
            places = row[0] + count_to(count)
            is_inside = (places >= 0) & (places < x.size)
            return total + np.where(is_inside, at(x)[places].get("clip") * row[1], 0), None

        return scan(
            step, full(count, 0, x.dtype), (count_to(taps.size) - widths[0], kernel.ravel())
        )[0]

    if dims.same(widths, (0, 0)) or not dtypes.is_inexact(taps.dtype):
        return with_zeros(x, taps)
    if (known := taps.known()) is not None and np.isfinite(known).all():
        return with_zeros(x, taps)
    is_needed = edge_case("tap_not_finite", ~np.isfinite(taps).all())
    # Reshape for `Conv` outside the branch, so that an enclosing loop can hoist the reshape.
    kernel = taps[:, None, None]
    # Without remat, a gradient would allocate residuals for every loop step, even if the branch is
    # never taken.
    return cond(is_needed, remat(tap_by_tap), with_zeros, x, kernel)


def _sliding_products(x: Traced, taps: Traced) -> Traced:
    if taps.size <= _MOST_TAPS:
        return Tracer(
            Conv((1,), (1,), 1)(x[None, :, None].value, taps[:, None, None].value)
        ).ravel()
    count, whole = x.size - taps.size + 1, taps.size - taps.size % _MOST_TAPS

    def step(total: Traced, row: tuple[Traced, Traced]) -> tuple[Traced, None]:
        reached = at(x)[row[0] + count_to(count + _MOST_TAPS - 1)].get("clip")
        return total + _sliding_products(reached, row[1]), None

    rest = full(count, 0, x.dtype)
    if whole < taps.size:
        rest = _sliding_products(x[whole:], taps[whole:])
    blocks = np.arange(0, whole, _MOST_TAPS), taps[:whole].reshape(-1, _MOST_TAPS)
    return scan(step, rest, blocks)[0]


@implements(np.interp)
def interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Traced:
    x, xp, fp = map(traced, (x, xp, fp))
    if np.iscomplexobj(fp):
        ends = (
            [end if end is None else part(end) for end in (left, right)]
            for part in (np.real, np.imag)
        )
        return joined(
            *(
                interp(x, xp, part(fp), *own, period)
                for part, own in zip((np.real, np.imag), ends, strict=True)
            )
        )
    x, knots, values = (each.astype(np.float64, casting="same_kind") for each in (x, xp, fp))
    if knots.ndim != 1 or not dims.same(knots.shape, values.shape) or dims.same(knots.size, 0):
        raise ShapeError(
            f"interp: xp {knots.shape} and fp {values.shape} must be non-empty vectors of the "
            "same length"
        )
    if period is not None:
        if not isinstance(period, Tracer) and period == 0:
            raise ArgumentError("interp: the period cannot be 0")
        period, left, right = abs(period), None, None
        order = argsort(knots % period)
        x, knots, values = x % period, (knots % period)[order], values[order]
        knots = np.concatenate([knots[-1:] - period, knots, knots[:1] + period])
        values = np.concatenate([values[-1:], values, values[:1]])
    upper = np.minimum(np.maximum(searchsorted(knots, x, "right"), 1), knots.size - 1)
    # The formula is exact only at x0, so for x at the last knot, that knot is used as x0.
    is_last = edge_case("last_knot", x == knots[-1])
    near_and_far = np.where(is_last, upper, upper - 1), np.where(is_last, upper - 1, upper)
    (x0, x1), (y0, y1) = (
        [at(each)[i].get("clip") for i in near_and_far] for each in (knots, values)
    )
    slope = (y1 - y0) / (x1 - x0)
    result = slope * (x - x0) + y0
    # An infinite value makes the formula NaN. Fall back to the knot, then to the other end.
    for candidate in (
        np.where(x == x0, y0, np.where(x == x1, y1, slope * (x - x1) + y1)),
        np.where((y0 == y1) & ~np.isnan(x), y0, np.nan),
    ):
        result = np.where(np.isnan(result), candidate, result)
    if dims.same(knots.size, 1):  # with one knot, NumPy returns its value even for a NaN x
        result = np.where(edge_case("only_knot", np.isnan(x)), y0, result)
    result = np.where(x < knots[0], values[0] if left is None else left, result)
    return np.where(x > knots[-1], values[-1] if right is None else right, result)[()]


@implements(np.polyval)
def polyval(p: Any, x: Any) -> Traced:
    x = Tracer(traced(x).value)
    result = np.zeros_like(x)
    for coefficient in traced(p):
        result = result * x + coefficient
    return result


@implements(np.unwrap)
def unwrap(p: Any, discont: Any = None, axis: int = -1, *, period: Any = 2 * np.pi) -> Traced:
    x = np.moveaxis(traced(p), axis, -1)
    steps = np.diff(x)
    dtype = np.result_type(steps, period)
    half, odd = divmod(period, 2) if dtypes.is_integer(dtype) else (period / 2, 0)
    wrapped = (steps + half) % period - half
    wrapped = np.where((wrapped == -half) & (steps > 0) & (odd == 0), half, wrapped)
    is_kept = np.abs(steps) < (period / 2 if discont is None else discont)
    turns = np.where(is_kept, 0, wrapped - steps).cumsum(-1)
    return np.moveaxis(np.concatenate([x[..., :1], x[..., 1:] + turns], -1).astype(dtype), -1, axis)
