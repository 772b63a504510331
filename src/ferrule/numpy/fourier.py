"""Fourier transforms over any axes, their frequencies and the shifts."""

import operator
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Dim
from ferrule.errors import ArgumentError, AxisError, DTypeError, UnsupportedError
from ferrule.numpy.complexes import by_parts
from ferrule.numpy.grids import count_to
from ferrule.numpy.promotion import (
    deliver,
    float_dtype,
    is_plain_integer,
    normalize_axis,
    plain,
    traced,
)
from ferrule.ops.fourier import Fft
from ferrule.trace.dispatch import implements, implements_each
from ferrule.trace.tracer import Traced, Tracer

#: For each `norm`, a forward transform is scaled by its length to this power.
_POWERS = {None: 0, "backward": 0, "ortho": -0.5, "forward": -1}


def _length(kind: str, size: Any, n: Any) -> int:
    length = plain(n) if n is not None else 2 * (size - 1) if kind == "irfft" else size
    if isinstance(length, Dim):
        raise UnsupportedError(
            f"{kind}: the length {length} is symbolic",
            "Pass a fixed n; the input is padded or cropped to match.",
        )
    if operator.index(length) < 1:
        raise ArgumentError(f"{kind}: needs at least 1 point, not {length}")
    return int(length)


@implements_each(np.fft.fft, np.fft.ifft, np.fft.rfft, np.fft.irfft)
def _along_axis(
    kind: str, a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None
) -> Traced:
    return deliver(kind, _transform(kind, traced(a), n, axis, _power(kind, norm)), out)


def _power(name: str, norm: Any) -> float:
    if norm not in _POWERS:
        raise ArgumentError(f'{name}: norm must be "backward", "ortho" or "forward", not {norm!r}')
    return _POWERS[norm]


def _transform(kind: str, x: Traced, n: Any, axis: int, power: float) -> Traced:
    x = np.moveaxis(x, axis := normalize_axis(kind, axis, x.ndim), -1)
    length, part = _length(kind, x.shape[-1], n), dtypes.real_dtype(float_dtype(x.dtype))
    if kind == "rfft" and np.iscomplexobj(x):
        raise DTypeError(f"rfft takes real arrays, not {x.dtype}")
    wide, needed = dtypes.widened(part), length // 2 + 1 if kind == "irfft" else length
    x = x[..., :needed].astype(wide if kind == "rfft" else dtypes.complex_dtype(wide))
    if not dims.same(x.shape[-1], needed):
        x, given = np.zeros_like(x, shape=(*x.shape[:-1], needed)), x
        x[..., : given.shape[-1]] = given
    y: Traced = Tracer(Fft(kind, length)(x.value))
    if power:
        y = by_parts(lambda each: each * length ** (-power if kind[0] == "i" else power), y)
    return np.moveaxis(y.astype(part) if kind == "irfft" else y, -1, axis)


@implements(np.fft.hfft)
def hfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Traced:
    power = -1 - _power("hfft", norm)
    return deliver("hfft", _transform("irfft", traced(a).conj(), n, axis, power), out)


@implements(np.fft.ihfft)
def ihfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Traced:
    power = -1 - _power("ihfft", norm)
    return deliver("ihfft", _transform("rfft", traced(a), n, axis, power).conj(), out)


@implements_each(np.fft.fftn, np.fft.ifftn, np.fft.rfftn, np.fft.irfftn)
def _along_axes(
    name: str, a: Any, s: Any = None, axes: Any = None, norm: Any = None, out: Any = None
) -> Traced:
    x, last = traced(a), name[:-1]
    axes = list(range(-(x.ndim if s is None else len(s)), 0) if axes is None else axes)
    lengths = [None] * len(axes) if s is None else list(s)
    if len(lengths) != len(axes):
        raise ArgumentError(f"{name}: the lengths {s} and the axes {axes} differ in number")
    if not axes and "r" in name:
        raise AxisError(f"{name}: needs an axis to transform")
    steps = [
        (last.replace("r", "") if position < len(axes) - 1 else last, n, axis)
        for position, (n, axis) in enumerate(zip(lengths, axes, strict=True))
    ]
    for kind, n, axis in steps if last == "irfft" else steps[::-1]:
        n = x.shape[normalize_axis(name, axis, x.ndim)] if dims.same(n, -1) else n
        x = _transform(kind, x, n, axis, _power(name, norm))
    return deliver(name, x, out)


@implements_each(np.fft.fft2, np.fft.ifft2, np.fft.rfft2, np.fft.irfft2)
def _along_two(
    name: str, a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None, out: Any = None
) -> Traced:
    return _along_axes(name, a, s, axes, norm, out)


@implements_each(np.fft.fftfreq, np.fft.rfftfreq)
def _frequencies(name: str, n: Any, d: Any = 1.0, *, dtype: Any = None) -> Traced:
    if not (is_plain_integer(n := plain(n)) or isinstance(n, Dim)) or n < 1:
        raise ArgumentError(f"{name}: n must be a positive integer, not {n!r}")
    n = n if isinstance(n, Dim) else int(n)
    place = count_to(n if name == "fftfreq" else n // 2 + 1)
    cycles = np.where(2 * place < n, place, place - n) if name == "fftfreq" else place
    result = cycles * (1.0 / (n * d))
    return result if dtype is None else result.astype(dtype)


@implements_each(np.fft.fftshift, np.fft.ifftshift)
def _shift(name: str, x: Any, axes: Any = None) -> Traced:
    x = traced(x).copy()
    for axis in range(x.ndim) if axes is None else axes if np.iterable(axes) else [axes]:
        half = x.shape[normalize_axis(name, axis, x.ndim)] // 2
        x = np.roll(x, half if name == "fftshift" else -half, axis)
    return x
