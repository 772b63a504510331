"""Convolution, pooling and sliding windows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.markers import edge_case
from ferrule.composites.windows import Conv, Fold, Windows, window_count
from ferrule.control.custom_rules import custom_jvp
from ferrule.dims import Shape, Size
from ferrule.errors import ArgumentError, DTypeError, ShapeError
from ferrule.nn.activations import computed_wide, floats
from ferrule.numpy.creation import known_shape
from ferrule.numpy.promotion import (
    integer,
    is_plain_integer,
    normalize_axes,
    promote_strongly,
    traced,
)
from ferrule.numpy.signals import slide
from ferrule.ops.pointwise import scale
from ferrule.ops.shape import move_axis
from ferrule.ops.slicing import span
from ferrule.trace.running import staged
from ferrule.trace.tracer import Traced, Tracer
from ferrule.transforms.linearity import linear_transpose


def _for_each_axis(name: str, what: str, given: Any, rank: int) -> tuple[int, ...]:
    values = tuple(given) if np.iterable(given) else (given,) * rank
    if len(values) != rank or not all(is_plain_integer(n) and n > 0 for n in values):
        raise ArgumentError(f"{name}: {what} must be 1 or {rank} positive integers, not {given}")
    return tuple(map(int, values))


def _padded(
    name: str, x: Traced, padding: Any, spans: Shape, strides: Sequence[int], fill: Any = 0
) -> Traced:
    """Pads the spatial axes of `x`, which has the shape [..., *lengths, channels]."""
    lengths = x.shape[-len(spans) - 1 : -1]
    if not isinstance(padding, str):
        pairs = list(padding) if np.ndim(padding) == 2 else []
    elif padding == "same":
        totals = [
            dims.maximum((length - 1) // stride * stride + reach - length, 0)
            for length, reach, stride in zip(lengths, spans, strides, strict=True)
        ]
        pairs = [(total // 2, total - total // 2) for total in totals]
    else:
        pairs = [(0, 0)] * len(spans) * (padding == "valid")
    if len(pairs) != len(spans):
        raise ArgumentError(
            f'{name}: padding must be "valid", "same" or {len(spans)} pairs, not {padding!r}'
        )
    x = np.pad(x, [*[(0, 0)] * (x.ndim - len(spans) - 1), *pairs, (0, 0)], constant_values=fill)
    padded = x.shape[-len(spans) - 1 : -1]
    if any(length < reach for length, reach in zip(padded, spans, strict=True)):
        raise ShapeError(f"{name}: a window that spans {spans} does not fit in {padded}")
    return x


@staged
def conv(
    x: Any, w: Any, *, stride: Any = 1, padding: Any = "valid", dilation: Any = 1, groups: int = 1
) -> Any:
    """Cross-correlates `x` [..., *lengths, in] with the kernel `w` [*window, in / groups, out].

    `padding` is "valid", "same", or a (low, high) pair per spatial axis. `stride` and `dilation`
    are an integer, or one per spatial axis. `groups` splits the channels into independent groups.

    >>> fr.nn.conv(np.ones((1, 8, 8, 3)), np.ones((3, 3, 3, 16)), padding="same").shape
    (1, 8, 8, 16)
    """
    x, w = promote_strongly(x, w)
    rank, groups = w.ndim - 2, int(integer("conv", "groups", groups))
    if x.dtype == dtypes.BOOL:
        raise DTypeError("conv does not take bool")
    if (
        not 0 < rank < x.ndim
        or groups < 1
        or not dims.same(x.shape[-1], w.shape[-2] * groups)
        or w.shape[-1] % groups
    ):
        raise ShapeError(
            f"conv: the kernel {w.value.spec} does not fit the input {x.value.spec} in {groups=}",
            "The input is [batch, *lengths, in], and the kernel [*window, in / groups, out].",
        )
    strides = _for_each_axis("conv", "stride", stride, rank)
    dilations = _for_each_axis("conv", "dilation", dilation, rank)
    x = _padded("conv", x, padding, tuple(map(span, w.shape, dilations)), strides)
    lead, each = x.shape[: -rank - 1], x.shape[-rank - 1 :]
    images = x.reshape(dims.product(lead), *each)
    result = Tracer(Conv(strides, dilations, groups)(images.value, w.value))
    return result.reshape(*lead, *result.shape[1:])


@staged
def conv_transpose(
    x: Any, w: Any, *, stride: Any = 1, padding: Any = "valid", dilation: Any = 1, groups: int = 1
) -> Any:
    """Applies to `x` the transpose of `conv` with kernel `w`. The result is shaped like its input.

    `stride`, `padding`, `dilation` and `groups` are those of that `conv`.

    >>> fr.nn.conv_transpose(np.ones((1, 4, 16)), np.ones((2, 3, 16)), stride=2).shape
    (1, 8, 3)
    """
    x, w = map(floats, promote_strongly(x, w))
    rank, name = w.ndim - 2, "conv_transpose"
    if not 0 < rank < x.ndim or not dims.same(x.shape[-1], w.shape[-1]):
        raise ShapeError(
            f"{name}: the kernel {w.value.spec} does not fit the input {x.value.spec}",
            "The input is [batch, *lengths, in], and the kernel [*window, out / groups, in].",
        )
    strides = _for_each_axis(name, "stride", stride, rank)
    spans = map(span, w.shape, _for_each_axis(name, "dilation", dilation, rank))
    is_pairs = not isinstance(padding, str) and np.shape(padding) == (rank, 2)
    edges = map(sum, padding) if is_pairs else [0] * rank
    is_same = isinstance(padding, str) and padding == "same"
    lengths = [
        count * step if is_same else (count - 1) * step + reach - edge
        for count, step, reach, edge in zip(
            x.shape[-rank - 1 : -1], strides, spans, edges, strict=True
        )
    ]
    if any(length < 0 for length in lengths):
        raise ShapeError(f"{name}: the padding {padding} cuts off more than the whole result")
    shape = (*x.shape[: -rank - 1], *lengths, w.shape[-2] * int(integer(name, "groups", groups)))
    forward = partial(conv, w=w, stride=stride, padding=padding, dilation=dilation, groups=groups)
    return linear_transpose(forward, np.zeros_like(x, shape=shape))(x)[0]


def _pooled(
    name: str, x: Traced, window: Any, stride: Any, padding: Any, fill: Any, combine: Any
) -> Traced:
    rank = len(list(window)) if np.iterable(window) else x.ndim - 2
    if not 0 < rank < x.ndim:
        raise ShapeError(
            f"{name}: the window {window} does not fit {x.value.spec}",
            "The input is [batch, *lengths, channels].",
        )
    sizes = _for_each_axis(name, "window", window, rank)
    strides = sizes if stride is None else _for_each_axis(name, "stride", stride, rank)
    x = _padded(name, x, padding, sizes, strides, fill)
    patches = Tracer(Windows(sizes, strides, (1,) * rank, 1)(x.value))
    return combine(patches, tuple(range(-rank - 1, -1)))


@staged
def max_pool(x: Any, window: Any, *, stride: Any = None, padding: Any = "valid") -> Any:
    """Returns the maximum of each `window` of `x`, which is [batch, *lengths, channels].

    `stride` defaults to `window`. `padding` is as for `conv`. Ties share the gradient.

    >>> fr.nn.max_pool(np.arange(4.0).reshape(1, 4, 1), 2).ravel()
    array([1., 3.])
    """
    x = traced(x)
    least = dtypes.extremes(x.dtype)[0]
    result = _pooled("max_pool", x, window, stride, padding, least, np.max)
    if (isinstance(padding, str) and padding == "valid") or not dtypes.is_float(x.dtype):
        return result
    # Where padding ties for the maximum, give its share of the gradient to the real elements.
    ones = np.ones_like(x, dtypes.widened(x.dtype), shape=(*x.shape[:-1], 1))
    own = _pooled("max_pool", ones, window, stride, padding, 0, np.mean)
    is_tied = edge_case("padding_ties", (result == least) & (own > 0))
    return _with_scaled_derivative(result, np.where(is_tied, 1 / own, 1).astype(x.dtype))


@custom_jvp
def _with_scaled_derivative(x: Traced, factor: Traced) -> Any:
    return x, lambda tangent, _: Tracer(scale(tangent.value, factor.value))


@staged
def avg_pool(x: Any, window: Any, *, stride: Any = None, padding: Any = "valid") -> Any:
    """Returns the mean of each `window` of `x`, which is [batch, *lengths, channels].

    `stride` defaults to `window`. `padding` is as for `conv`, and does not count in the mean.

    >>> fr.nn.avg_pool(np.arange(4.0).reshape(1, 4, 1), 2).ravel()
    array([0.5, 2.5])
    """

    def compute(x: Traced) -> Traced:
        if isinstance(padding, str) and padding == "valid":
            return _pooled("avg_pool", x, window, stride, padding, 0, np.mean)
        ones = np.ones_like(x[..., :1])
        total, count = (
            _pooled("avg_pool", v, window, stride, padding, 0, np.sum) for v in (x, ones)
        )
        return total / count

    return computed_wide(compute, x)


def _sliding(
    name: str, count: int, rank: int, step: Any, dilation: Any, axis: Any
) -> list[tuple[int, int, int]]:
    """Returns (axis, step, dilation) for each of `count` window axes."""
    axes = normalize_axes(name, range(-count, 0) if axis is None else axis, rank)
    if len(axes) != count:
        raise ShapeError(f"{name}: {count} sizes do not fit the axes {axis}")
    steps = _for_each_axis(name, "step", step, count)
    return list(zip(axes, steps, _for_each_axis(name, "dilation", dilation, count), strict=True))


@staged
def windows(x: Any, size: Any, *, step: Any = 1, dilation: Any = 1, axis: Any = None) -> Any:
    """Returns the windows of `size` that slide by `step` along `axis`, by default `x`'s last axes.

    In the result those axes index the windows, and the axes within a window come last. `dilation`
    is the distance between a window's elements.

    >>> fr.nn.windows(np.arange(5), 3, step=2).tolist()
    [[0, 1, 2], [2, 3, 4]]
    """
    value, sizes = traced(x).value, known_shape("windows", size)
    slides = _sliding("windows", len(sizes), value.ndim, step, dilation, axis)
    for extent, (each, *spacing) in zip(sizes, slides, strict=True):
        value = slide(value, each, extent, *spacing)
    return Tracer(value)


@staged
def fold(x: Any, length: Any, *, step: Any = 1, dilation: Any = 1, axis: Any = None) -> Any:
    """Sums the windows `x` back into axes of size `length`. This is the transpose of `windows`.

    `step`, `dilation` and `axis` are as for `windows`.

    >>> fr.nn.fold(np.ones((3, 2)), 4)
    array([1., 2., 2., 1.])
    """
    value, lengths = traced(x).value, known_shape("fold", length)
    if value.dtype == dtypes.BOOL:
        raise DTypeError("fold does not take bool")
    slides = _sliding("fold", len(lengths), value.ndim - len(lengths), step, dilation, axis)
    for whole, (each, stride, spacing) in reversed(list(zip(lengths, slides, strict=True))):
        count: Size = window_count(whole, value.shape[-1], stride, spacing)
        if not dims.same(value.shape[each], count):
            raise ShapeError(
                f"fold: {whole} elements have {count} windows, not {value.shape[each]}"
            )
        adding = Fold((whole,), (stride,), (spacing,), value.ndim - each - 2)
        value = adding(move_axis(value, value.ndim - 1, each + 1))
    return Tracer(value)
