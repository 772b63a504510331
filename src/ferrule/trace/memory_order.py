"""Predicts the memory order in which NumPy lays out each function's result.

The order decides whether a later `reshape` or `ravel` is a view, and so which arrays see a write.
The result of a function that is not listed here has an unknown order, which is always safe.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ferrule import dims
from ferrule.dims import Shape
from ferrule.trace.storage import Stored
from ferrule.trace.strides import Order, order_of_copy, order_of_iteration

#: Maps a result's shape and the call's arguments to the result's order, or to None if unknown.
Rule = Callable[[Shape, Sequence[Any], dict[str, Any]], Order | None]

#: NumPy's operators reuse a temporary of 256 KiB or more, which takes at least this many elements.
_LEAST_REUSED = 2**18 // 16


def _arrays(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from _arrays(value)
        elif isinstance(value, Stored | np.ndarray):
            yield value


def _layout(x: Any) -> tuple[Shape, Shape] | None:
    """Returns the shape and strides of `x`, or None if its memory order is unknown."""
    if not isinstance(x, Stored):
        return x.shape, x.strides
    return (x.shape, x.element_strides) if x.storage.is_order_known or x.ndim < 2 else None


def _is_row_major(x: Any) -> bool:
    if x.ndim < 2 or (isinstance(x, Stored) and x.is_whole_in_c_order):
        return True
    if (layout := _layout(x)) is None:
        return False
    axes = [axis for axis in order_of_copy(*layout) if not dims.same(x.shape[axis], 1)]
    return axes == sorted(axes) and not any(dims.same(layout[1][axis], 0) for axis in axes)


def unusual_order(x: Any) -> tuple[int, ...] | None:
    """Returns the memory order of an array's axes: () for C order, and None if it is unknown."""
    if (layout := _layout(x)) is None:
        return None
    is_broadcast = any(dims.same(stride, 0) for stride in layout[1])
    return () if is_broadcast or _is_row_major(x) else tuple(order_of_copy(*layout))


def _row_major(shape: Shape, args: Sequence[Any], options: dict[str, Any]) -> Order:
    return range(len(shape))[:: -1 if options.get("order") == "F" else 1]


def _row_major_if_operands_are(
    shape: Shape, args: Sequence[Any], options: dict[str, Any]
) -> Order | None:
    operands = _arrays([*args, *options.values()])
    return range(len(shape)) if all(map(_is_row_major, operands)) else None


def _elementwise(shape: Shape, args: Sequence[Any], options: dict[str, Any]) -> Order | None:
    if (wanted := options.get("order") or "K") != "K":
        return None if wanted == "A" else _row_major(shape, args, options)
    operands = [x for x in (*args, *options.values()) if isinstance(x, Stored | np.ndarray | list)]
    if all(not isinstance(x, list) and _is_row_major(x) for x in operands):
        return range(len(shape))
    layouts = [layout for x in operands if not isinstance(x, list) and (layout := _layout(x))]
    if len(layouts) < len(operands):
        return None
    order = order_of_iteration(len(shape), layouts)
    if dims.bounds(dims.product(shape))[1] >= _LEAST_REUSED:
        whole = [layout for layout in layouts if dims.same(layout[0], shape)]
        if any(order_of_iteration(len(shape), [layout]) != order for layout in whole):
            return None
    return order


def _like_first(shape: Shape, args: Sequence[Any], options: dict[str, Any]) -> Order | None:
    x, wanted = (*args, *options.values())[0], options.get("order") or "K"
    if wanted in ("C", "F") or not isinstance(x, Stored | np.ndarray):
        return _row_major(shape, args, options)
    if wanted == "K" and _is_row_major(x):
        return range(len(shape))
    if wanted == "A" or not dims.same(x.shape, shape) or (layout := _layout(x)) is None:
        return None
    return order_of_copy(*layout)


def _reduced(shape: Shape, args: Sequence[Any], options: dict[str, Any]) -> Order | None:
    """Returns the order of a reduction's result, in which the remaining axes keep their order."""
    if (order := _row_major_if_operands_are(shape, args, options)) is not None:
        return order
    x, *others = _arrays([*args, *options.values()])
    if others or not args or x is not args[0] or (layout := _layout(x)) is None:
        return None
    order = order_of_iteration(x.ndim, [layout])
    if x.ndim == len(shape):
        return order
    axis = args[1] if len(args) > 1 else options["axis"]
    removed = {each % x.ndim for each in (axis if np.iterable(axis) else [axis])}
    kept = [each for each in range(x.ndim) if each not in removed]
    return [kept.index(each) for each in order if each in kept]


def _indexed(shape: Shape, args: Sequence[Any], options: dict[str, Any]) -> Order | None:
    """Returns the order after advanced indexing, which puts the index arrays' axes outermost."""
    x, index = args
    items = index if isinstance(index, tuple) else (index,)
    if not all(map(_is_row_major, _arrays([x, *items]))):
        return None
    is_basic = [item is None or item is ... or isinstance(item, slice) for item in items]
    places = [place for place, flag in enumerate(is_basic) if not flag]
    if not places or places[-1] - places[0] >= len(places):
        return range(len(shape))
    count = max(_rank_of_index(items[place]) for place in places)
    start = places[0]
    if any(item is ... for item in items[:start]):
        start = len(shape) - (len(items) - 1 - places[-1]) - count
    return [*range(start, start + count), *range(start), *range(start + count, len(shape))]


def _rank_of_index(item: Any) -> int:
    """Returns how many axes an index item adds to the result. A mask adds one."""
    depth = 0
    while isinstance(item, list | tuple):
        item, depth = item[0] if item else 0, depth + 1
    is_mask = type(item) is bool or getattr(item, "dtype", None) == np.bool_
    return 1 if is_mask else depth + getattr(item, "ndim", 0)


def _functions(names: str) -> list[Any]:
    return [operator.attrgetter(name)(np) for name in names.split()]


#: The implementations of these functions set their result's layout themselves.
_OWN_ORDER = frozenset([np.reshape, np.ravel])
#: These functions return columns of one array, so even a 1-D result is not contiguous.
_WITH_GAPS = frozenset([np.nonzero, np.unravel_index])
NAMES: dict[Rule, str] = {
    _row_major: """
        argmax argmin ascontiguousarray compress empty eye full identity indices ones repeat resize
        take tri zeros
    """,
    _row_major_if_operands_are: """
        angle append argsort around average block choose column_stack concatenate corrcoef
        count_nonzero cov cross cumulative_prod cumulative_sum diag diagflat diff dot dstack fft.fft
        fft.fft2 fft.fftshift fft.ifft fft.ifft2 fft.irfft fft.rfft gradient hstack inner interp
        isclose isin kron linalg.cholesky linalg.inv linalg.matmul linalg.norm linalg.outer
        linalg.solve matmul median meshgrid nan_to_num nancumprod nancumsum nanmax nanmean nanmin
        nanprod nanstd nansum nanvar outer pad polyval ptp roll round searchsorted select sinc stack
        take_along_axis tensordot tile tril triu ufunc.accumulate ufunc.outer ufunc.reduce vstack
    """,
    _elementwise: "clip where",
    _like_first: """
        array asanyarray asarray astype copy empty_like full_like ones_like sort zeros_like
    """,
    _reduced: "all amax amin any cumprod cumsum max mean min prod std sum var",
}
_RULES = {function: rule for rule, names in NAMES.items() for function in _functions(names)}
_RULES[operator.getitem] = _indexed


def lay_out(function: Any, args: Sequence[Any], options: dict[str, Any], results: Any) -> None:
    """Gives each new array among a call's results the memory order that NumPy would give it."""
    for result in results if isinstance(results, tuple | list) else [results]:
        if not isinstance(result, Stored) or function in _OWN_ORDER:
            continue
        if result.ndim < 2 and function not in _WITH_GAPS:
            continue
        operands = _arrays([*args, *options.values()])
        if any(isinstance(x, Stored) and x.storage is result.storage for x in operands):
            continue
        is_ufunc = isinstance(function, np.ufunc) and not function.signature
        rule = _elementwise if is_ufunc else _RULES.get(function)
        result.lay_out(rule(result.shape, args, options) if rule else None)
