"""`pad`, in each of its modes. Like NumPy's, it pads one axis after another."""

from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.errors import ArgumentError, ShapeError
from ferrule.numpy.creation import known_shape
from ferrule.numpy.grids import linspace
from ferrule.numpy.promotion import cast, operand, plain, traced
from ferrule.ops.slicing import Pad
from ferrule.trace.dispatch import implements, unsupported
from ferrule.trace.tracer import Traced, Tracer

_STATISTICS: dict[str, Any] = {
    "maximum": np.max,
    "minimum": np.min,
    "mean": np.mean,
    "median": np.median,
}
#: The option that each mode takes, and its default.
_OPTIONS: dict[str, dict[str, Any]] = {
    **{mode: {} for mode in ("edge", "wrap", "empty")},
    **{mode: {"reflect_type": "even"} for mode in ("reflect", "symmetric")},
    **{mode: {"stat_length": None} for mode in _STATISTICS},
    "constant": {"constant_values": 0},
    "linear_ramp": {"end_values": 0},
}


def _pairs(given: Any, rank: int) -> list[list[Any]]:
    """Expands `given` to a (before, after) pair for each axis."""

    def spread(item: Any, count: int) -> list[Any]:
        items = list(item) if np.iterable(item) and not isinstance(item, str) else [item]
        if len(items) not in (1, count):
            raise ShapeError(f"pad: {given} does not give a pair for each of {rank} axes")
        return items * count if len(items) == 1 else items

    is_nested = np.iterable(given) and not isinstance(given, str) and any(map(np.iterable, given))
    return [spread(pair, 2) for pair in spread(given if is_nested else [given], rank)]


@implements(np.pad)
def pad(array: Any, pad_width: Any, mode: str = "constant", **options: Any) -> Traced:
    x = traced(array).copy()
    if mode not in _OPTIONS:
        raise unsupported(f"pad with mode={mode!r}")
    if unknown := options.keys() - _OPTIONS[mode].keys():
        raise ArgumentError(f"pad: the mode {mode!r} does not take {', '.join(sorted(unknown))}")
    (setting,) = (_OPTIONS[mode] | options).values() or [0]
    if isinstance(pad_width, dict):
        pad_width = [pad_width.get(axis, pad_width.get(axis - x.ndim, 0)) for axis in range(x.ndim)]
        pad_width = [_pairs(pair, 1)[0] for pair in pad_width]
    widths = [known_shape("pad", pair) for pair in _pairs(plain(pad_width), x.ndim)]
    if mode in ("constant", "empty") and dtypes.is_plain_zero(setting, x.dtype):
        shape = tuple(low + size + high for size, (low, high) in zip(x.shape, widths, strict=True))
        zeros_around = Pad(shape, tuple(low for low, _ in widths), (1,) * x.ndim)
        return x if dims.same(shape, x.shape) else Tracer(zeros_around(x.value))
    for axis, ((low, high), (first, last)) in enumerate(
        zip(widths, _pairs(setting, x.ndim), strict=True)
    ):
        if dims.same((low, high), (0, 0)):
            continue
        rows = np.moveaxis(x, axis, 0)
        if dims.same(rows.shape[0], 0) and mode != "constant":
            raise ShapeError(f"pad: the mode {mode!r} cannot extend the empty axis {axis}")
        sides = _margin(rows, low, mode, first, -1), _margin(rows, high, mode, last, 1)
        before, after = (np.moveaxis(side.astype(x.dtype), 0, axis) for side in sides)
        x = np.concatenate([before, x, after], axis)
    return x


def _margin(rows: Traced, width: Size, mode: str, setting: Any, direction: int) -> Traced:
    """Returns the padding that goes after `rows` or, if `direction` is -1, before them."""

    def nearest(count: Any, side: int = direction) -> Traced:
        return rows[:count] if side < 0 else rows[-count:]

    shape: Any = (width, *rows.shape[1:])
    if dims.same(width, 0):
        return rows[:0]
    if mode == "constant":
        return np.broadcast_to(Tracer(cast(operand(setting), rows.dtype)), shape)
    if mode == "edge" or (mode == "reflect" and dims.same(rows.shape[0], 1)):
        return np.broadcast_to(nearest(1), shape)
    if mode == "linear_ramp":
        edge = nearest(1)[0]
        return linspace(np.float64(1) * setting, edge, width, False, dtype=rows.dtype)[::-direction]
    if mode in _STATISTICS:
        if setting == 0:
            raise ArgumentError("pad: stat_length cannot be 0")
        value = _STATISTICS[mode](rows if setting is None else nearest(setting), 0)
        return np.broadcast_to(np.rint(value) if value.dtype != rows.dtype else value, shape)
    if mode == "wrap":
        piece = nearest(width, -direction)
    else:
        skipped = int(mode == "reflect")
        piece = nearest(width + skipped)[::-1]
        piece = piece[skipped:] if direction > 0 else piece[: piece.shape[0] - skipped]
        piece = 2 * nearest(1) - piece if setting == "odd" else piece
    if piece.shape[0] < width:
        grown = np.concatenate([rows, piece][::direction])
        further = _margin(grown, width - piece.shape[0], mode, setting, direction)
        piece = np.concatenate([piece, further][::direction])
    return piece
