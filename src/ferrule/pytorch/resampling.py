"""Operators that interpolate images: upsampling and grid sampling."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ferrule import dims, numpy as fnp
from ferrule.dims import Size
from ferrule.numpy.updates import at
from ferrule.pytorch.table import along, as_array, aten, wide
from ferrule.trace.tracer import Traced

#: The slope of PyTorch's cubic convolution at 1.
_SLOPE = -0.75


def _taps(mode: str, places: Traced) -> list[tuple[Traced, Traced]]:
    """Returns the (pixel index, weight) pairs that interpolate at the coordinates `places`."""
    share = places - (before := np.floor(places))
    if mode == "linear":
        return [(before, 1 - share), (before + 1, share)]

    def near(x: Traced) -> Traced:
        return ((_SLOPE + 2) * x - (_SLOPE + 3)) * x * x + 1

    def far(x: Traced) -> Traced:
        return _SLOPE * (((x - 5) * x + 8) * x - 4)

    weights = far(share + 1), near(share), near(1 - share), far(2 - share)
    return [(before + n, weight) for n, weight in enumerate(weights, -1)]


def _resized(mode: str, x: Traced, sizes: Sequence[Size] | None, *options: Any) -> Traced:
    *aligns_corners, factors = options
    real = np.dtype(np.float64 if x.dtype == np.float64 and aligns_corners else np.float32)
    for axis, length in enumerate(x.shape[2:], 2):
        if sizes:
            count, step = sizes[axis - 2], as_array(length, real) / as_array(sizes[axis - 2], real)
        else:
            numerator, denominator = float(factors[axis - 2]).as_integer_ratio()
            is_static = isinstance(length, int)
            count = (
                int(length * factors[axis - 2]) if is_static else length * numerator // denominator
            )
            step = as_array(1 / factors[axis - 2], real)
        numbers = fnp.arange(count).astype(real)

        def read(places: Traced, x: Traced = x, axis: int = axis) -> Traced:
            return at(x)[along(axis, x.ndim, places.astype(np.int64).clip(0))].get("clip")

        if dims.same(count, length) and mode != "cubic":
            continue
        if not aligns_corners:
            x = read((numbers + 0.5 * (mode == "exact")) * step)
            continue
        places = (numbers + 0.5) * step - 0.5
        if aligns_corners[0]:
            places = numbers * (
                as_array(length - 1, real) / as_array(dims.maximum(count - 1, 1), real)
            )
        taps = _taps(mode, np.maximum(places, 0) if mode == "linear" else places)
        spread = (..., *[None] * (x.ndim - axis - 1))
        x = sum(wide(read(pixels)) * weight[spread] for pixels, weight in taps)
    return x


aten(*(f"upsample_nearest{n}d.vec" for n in (1, 2, 3)))(partial(_resized, "nearest"))
aten(*(f"_upsample_nearest_exact{n}d.vec" for n in (1, 2, 3)))(partial(_resized, "exact"))
aten("upsample_linear1d.vec", "upsample_bilinear2d.vec", "upsample_trilinear3d.vec")(
    partial(_resized, "linear")
)
aten("upsample_bicubic2d.vec")(partial(_resized, "cubic"))


def _brought_inside(places: Traced, length: Size, padding: int, aligns_corners: bool) -> Traced:
    """Maps coordinates into the image. `padding` is 0 for zeros, 1 for border, 2 for reflection."""
    last = as_array(length - 1, places.dtype)
    if padding == 2:
        low, span = (0, np.maximum(last, 1)) if aligns_corners else (-0.5, last + 1)
        places = low + span - np.abs(np.abs(places - low) % (2 * span) - span)
    return np.clip(places, 0, last) if padding else places


@aten("grid_sampler_2d", "grid_sampler_3d")
def _sample(x: Traced, grid: Traced, mode: int, padding: int, aligns_corners: bool) -> Traced:
    """`mode` is 0 for linear, 1 for nearest, 2 for cubic.

    `grid` lists the last image axis first.
    """
    axes = []
    for n, length in enumerate(x.shape[2:], 1):
        inside = partial(
            _brought_inside, length=length, padding=padding, aligns_corners=aligns_corners
        )
        scaled = (wide(grid)[..., -n] + 1) * as_array(length - aligns_corners, wide(grid).dtype)
        places = scaled / 2 if aligns_corners else (scaled - 1) / 2
        if mode == 2:
            taps = [(inside(pixels), weight) for pixels, weight in _taps("cubic", places)]
        else:
            taps = (
                [(np.rint(inside(places)), np.ones_like(places))]
                if mode
                else _taps("linear", inside(places))
            )
        axes.append(
            [(np.where((p >= 0) & (p < length), p, length).astype(np.int64), w) for p, w in taps]
        )
    images = fnp.arange(x.shape[0])[:, *[None] * len(axes)]
    total: Traced = 0
    for corner in itertools.product(*axes):
        pixels, weights = zip(*corner, strict=True)
        values = at(np.moveaxis(wide(x), 1, -1))[images, *pixels].get("fill", 0)
        total = total + values * np.prod(np.stack(weights), 0)[..., None]
    return np.moveaxis(total, -1, 1)
