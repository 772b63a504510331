"""Convolution and pooling. Each moves the channels last and back, which the back end undoes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ferrule import dims, dtypes, nn, numpy as fnp
from ferrule.composites.windows import window_count
from ferrule.control.custom_rules import custom_jvp
from ferrule.dims import Size
from ferrule.numpy.taking import take_along_axis
from ferrule.numpy.updates import at
from ferrule.pytorch.table import along, aten, for_each, wide
from ferrule.trace.tracer import Traced


def _channels_last(function: Callable[[Traced], Traced], x: Traced, rank: int) -> Traced:
    return np.moveaxis(function(np.moveaxis(x, -rank - 1, -1)), -1, -rank - 1)


@aten("convolution")
def _convolution(x: Traced, weight: Traced, bias: Traced | None, *given: Any) -> Traced:
    *spacings, is_transposed, extra, groups = given
    rank = weight.ndim - 2
    stride, padding, dilation, extra = (for_each(each, rank) for each in (*spacings, extra))
    options = {"stride": stride, "dilation": dilation, "groups": groups}
    kernel = wide(weight).transpose(*range(2, rank + 2), 1, 0)

    def convolved(x: Traced) -> Traced:
        if not is_transposed:
            return nn.conv(x, kernel, padding=[(n, n) for n in padding], **options)
        whole = np.pad(
            nn.conv_transpose(x, kernel, **options), [(0, 0), *((0, n) for n in extra), (0, 0)]
        )
        return whole[:, *(slice(n, m - n) for n, m in zip(padding, whole.shape[1:], strict=False))]

    result = _channels_last(convolved, wide(x), rank)
    return result if bias is None else result + wide(bias)[:, *[None] * rank]


class _Pooling:
    def __init__(
        self,
        x: Traced,
        rank: int,
        window: Any,
        stride: Any,
        padding: Any,
        dilation: Any,
        rounds_up: bool,
    ) -> None:
        self.rank, self.lengths = rank, x.shape[-rank:]
        self.window, self.stride, self.padding, self.dilation = (
            for_each(each, rank) for each in (window, stride or window, padding, dilation)
        )
        #: How far the last window reaches past the padding. A window may not start in the padding.
        self.extra: list[Size] = [0] * rank
        for n, length in enumerate(self.lengths * rounds_up):
            step, edge, span = (
                self.stride[n],
                self.padding[n],
                (self.window[n] - 1) * self.dilation[n] + 1,
            )
            last = dims.minimum(
                (length + 2 * edge - span + step - 1) // step, (length + edge - 1) // step
            )
            self.extra[n] = dims.maximum(last * step + span - length - 2 * edge, 0)

    def padded(self, x: Traced, fill: Any, extra_fill: Any) -> Traced:
        lead = [(0, 0)] * (x.ndim - self.rank)
        x = np.pad(x, lead + [(n, n) for n in self.padding], constant_values=fill)
        return np.pad(x, lead + [(0, n) for n in self.extra], constant_values=extra_fill)

    def windows(self, x: Traced, fill: Any) -> Traced:
        """Returns the windows of `x`, with each window's elements along the last axis."""
        found = nn.windows(
            self.padded(x, fill, fill), self.window, step=self.stride, dilation=self.dilation
        )
        return found.reshape(*found.shape[: x.ndim], dims.product(self.window))

    def pooled(self, pool: Callable[..., Any], padded: Traced) -> Traced:
        return _channels_last(
            partial(pool, window=self.window, stride=self.stride), padded, self.rank
        )


def _max_pool(rank: int, x: Traced, *options: Any) -> tuple[Traced, Traced]:
    pooling, least = _Pooling(x, rank, *options), dtypes.extremes(x.dtype)[0]
    numbers = pooling.windows(
        fnp.arange(dims.product(pooling.lengths)).reshape(pooling.lengths), -1
    )

    def places(x: Traced) -> Traced:
        """Returns the index of each window's last NaN, or else of its first unpadded maximum."""
        windows = pooling.windows(x, least)
        is_best = (windows == windows.max(-1, keepdims=True)) & (numbers >= 0)
        first = np.where(is_best, numbers, np.iinfo(np.int64).max).min(-1)
        last_nan = np.where(np.isnan(windows), numbers, -1).max(-1)
        return np.where(last_nan >= 0, last_nan, first)

    @custom_jvp
    def largest(x: Traced) -> Any:
        def chosen(tangent: Traced) -> Traced:
            lead, flat = x.shape[:-rank], dims.product(y.shape[-rank:])
            rows = tangent.reshape(*lead, dims.product(pooling.lengths))
            return take_along_axis(rows, places(x).reshape(*lead, flat), mode="clip").reshape(
                y.shape
            )

        if set(pooling.dilation) == {1}:
            y = pooling.pooled(nn.max_pool, pooling.padded(x, least, least))
        else:
            y = pooling.windows(x, least).max(-1)
        return y, chosen

    return largest(x), places(x)


def _average_pool(
    rank: int, x: Traced, window: Any, stride: Any, padding: Any, *options: Any
) -> Traced:
    rounds_up, counts_padding, divisor = *options[:2], options[2] if rank > 1 else None
    pooling = _Pooling(x, rank, window, stride, padding, [1], rounds_up)
    mean = pooling.pooled(nn.avg_pool, pooling.padded(wide(x), 0, 0))
    if divisor:
        return mean * (dims.product(pooling.window) / divisor)
    if not rounds_up and (counts_padding or not any(pooling.padding)):
        return mean
    counted = pooling.padded(fnp.ones((1, *pooling.lengths), mean.dtype), int(counts_padding), 0)
    return mean / pooling.pooled(nn.avg_pool, counted)


def _adaptive(
    combine: Callable[[Traced, Traced, int], Traced], x: Traced, sizes: Sequence[Size]
) -> Traced:
    """Pools adaptively, axis by axis. Windows differ in length, so each is padded and masked."""
    for axis, count in enumerate(sizes, x.ndim - len(sizes)):
        length, numbers = x.shape[axis], fnp.arange(count)[:, None]
        longest = (length + count - 1) // count + (not dims.same(length % count, 0))
        places = numbers * length // count + fnp.arange(longest)
        inside = places < ((numbers + 1) * length + count - 1) // count
        windows = at(x)[along(axis, x.ndim, places)].get("clip")
        x = combine(windows, inside[..., *[None] * (x.ndim - axis - 1)], axis + 1)
    return x


@aten("adaptive_avg_pool1d", "adaptive_avg_pool2d", "_adaptive_avg_pool2d", "_adaptive_avg_pool3d")
def _adaptive_average(x: Traced, sizes: Sequence[Size]) -> Traced:
    def mean(windows: Traced, inside: Traced, axis: int) -> Traced:
        return np.where(inside, windows, 0).sum(axis) / inside.sum(1).astype(windows.dtype)

    if all(dims.same(n, 1) for n in sizes):
        return wide(x).mean(tuple(range(-len(sizes), 0)), keepdims=True)
    return _adaptive(mean, wide(x), sizes)


@aten("adaptive_max_pool2d", "adaptive_max_pool3d")
def _adaptive_maximum(x: Traced, sizes: Sequence[Size]) -> tuple[Traced, None]:
    return _adaptive(lambda x, inside, axis: np.where(inside, x, -np.inf).max(axis), x, sizes), None


for _rank in 1, 2, 3:
    aten(f"avg_pool{_rank}d")(partial(_average_pool, _rank))
    aten(f"max_pool{_rank}d_with_indices")(partial(_max_pool, _rank))


@aten("col2im")
def _fold(
    x: Traced, lengths: Sequence[Size], window: Any, dilation: Any, padding: Any, stride: Any
) -> Traced:
    whole = [n + 2 * edge for n, edge in zip(lengths, padding, strict=True)]
    counts = map(window_count, whole, window, stride, dilation)
    windows = x.reshape(*x.shape[:-2], -1, *window, *counts)
    found = nn.fold(np.moveaxis(windows, (-4, -3), (-2, -1)), whole, step=stride, dilation=dilation)
    return found[..., *(slice(edge, edge + n) for n, edge in zip(lengths, padding, strict=True))]
