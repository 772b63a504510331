"""Functions that make, copy, cast or describe an array."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.conversion import scalar_as
from ferrule.dims import Shape
from ferrule.errors import ArgumentError, DTypeError, ShapeError
from ferrule.ir import Var
from ferrule.numpy.promotion import (
    can_cast,
    cast,
    dtype_of,
    holds_traced,
    normalize_axes,
    operand,
    plain,
    require_items_fit,
    stretched,
    traced,
)
from ferrule.ops.pointwise import convert
from ferrule.spec import as_shape
from ferrule.trace.dispatch import implements
from ferrule.trace.strides import is_contiguous
from ferrule.trace.tracer import Traced, Tracer, is_weak


@implements(np.ndarray.__array_namespace__)
def _namespace() -> Any:
    return sys.modules[__package__]


def known_shape(name: str, shape: Any) -> Shape:
    """Returns `shape` as a tuple of sizes. Raises if a size depends on a traced argument."""
    shape = plain(shape)
    sizes = list(map(plain, shape)) if np.iterable(shape) else [shape]
    found = [x.known(runs_loops=True) if isinstance(x, Tracer) else x for x in sizes]
    if any(size is None is not given for size, given in zip(found, sizes, strict=True)):
        raise ShapeError(
            f"{name}: a shape cannot be traced", "Name the argument in jit's static_argnums."
        )
    return as_shape([x[()] if type(x) is np.ndarray else x for x in found])


@implements(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Traced:
    value = operand(fill_value)
    element = cast(value, dtype_of(value) if dtype is None else dtypes.canonical(dtype))
    return Tracer(stretched("full", element, known_shape("full", shape)), as_array=True)


@implements(np.full_like)
def full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Tracer:
    a = operand(a)
    shape = getattr(a, "shape", ()) if shape is None else shape
    return full(shape, fill_value, dtype_of(a) if dtype is None else dtype)


def _filled_with(make: Callable[..., Any], *aliases: Any) -> None:
    """Registers `make` and its `_like` form. NumPy supplies the element, as some dtypes lack 0."""
    for original in (make, *aliases):

        @implements(original)
        def new(shape: Any, dtype: Any = None) -> Tracer:
            dtype = dtypes.canonical(float if dtype is None else dtype)
            return full(shape, make((), dtype), dtype)

        @implements(getattr(np, f"{original.__name__}_like"))
        def new_like(a: Any, dtype: Any = None, *, shape: Any = None) -> Tracer:
            dtype = dtype_of(operand(a)) if dtype is None else dtypes.canonical(dtype)
            return full_like(a, make((), dtype), dtype, shape=shape)


_filled_with(np.zeros, np.empty)
_filled_with(np.ones)


def view_or_copy(x: Tracer, value: Var) -> Traced:
    """Wraps `value` as an array that may alias `x`, as NumPy could return a view or a copy."""
    result = Tracer(value, as_array=True)
    result.may_overlap(x)
    return result


def _in_order(name: str, x: Tracer, order: str | None, copy: bool | None) -> Traced:
    """Returns `x` if it already has the memory order `order`, and otherwise a copy."""
    if order not in ("C", "F"):
        return x
    if not x.storage.is_order_known:
        return x if copy is False else view_or_copy(x, x.value)
    direction = 1 if order == "C" else -1
    if is_contiguous(x.shape[::direction], x.element_strides[::direction]):
        return x
    if copy is False:
        raise ArgumentError(f"{name}: copy=False, but the order {order!r} needs a copy")
    return x.copy()


@implements(np.asarray, np.asanyarray)
def asarray(
    a: Any, dtype: Any = None, order: str | None = None, *, copy: bool | None = None
) -> Traced:
    if dtype is not None:
        require_items_fit(a, dtypes.canonical(dtype))
    is_list = isinstance(a, list | tuple) and dtype is not None and not holds_traced(a)
    a = scalar_as(a, dtypes.canonical(dtype)) if is_list else operand(a)
    target = dtype_of(a) if dtype is None else dtypes.canonical(dtype)
    if isinstance(a, Tracer) and not (a.is_scalar or copy) and a.dtype == target:
        return _in_order("asarray", a, order, copy)
    if copy is False:
        raise ArgumentError("asarray: copy=False, but a copy is needed")
    return Tracer(cast(a, target), as_array=True)


implements(np.from_dlpack)(lambda x, copy=None: asarray(x, copy=copy))


@implements(np.array)
def array(
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    ndmin: int = 0,
) -> Traced:
    x = asarray(object, dtype, order, copy=copy)
    return x[(None,) * (ndmin - x.ndim)] if x.ndim < ndmin else x


@implements(np.ascontiguousarray)
def ascontiguousarray(a: Any, dtype: Any = None) -> Traced:
    return array(a, dtype, copy=None, order="C", ndmin=1)


@implements(np.copy)
def copy(a: Any) -> Tracer:
    return asarray(a, copy=True)


@implements(np.astype)
def astype(
    x: Any, dtype: Any, order: str = "K", casting: Any = "unsafe", *, copy: bool = True
) -> Tracer:
    x, dtype = traced(x), dtypes.canonical(dtype)
    if not can_cast(x.dtype, dtype, casting):
        raise DTypeError(f"astype: cannot cast {x.dtype} to {dtype} with casting={casting!r}")
    if x.dtype == dtype and not (copy or x.weak):
        return _in_order("astype", x, order, None)
    return Tracer(convert(x.value, dtype), as_array=not x.is_scalar)


def _shape(a: Any) -> Shape:
    return getattr(operand(a), "shape", ())


implements(np.shape)(_shape)
implements(np.ndim)(lambda a: len(_shape(a)))


@implements(np.size)
def size(a: Any, axis: Any = None) -> Any:
    shape = _shape(a)
    return dims.product(shape[each] for each in normalize_axes("size", axis, len(shape)))


def _for_numpy(x: Any) -> Any:
    if not isinstance(x, Tracer):
        return x
    return x.dtype.type(0).item() if is_weak(x) else x.dtype


@implements(np.result_type)
def result_type(*values: Any) -> Any:
    stand_ins, meanings = dtypes.for_promotion(list(map(_for_numpy, values)))
    return meanings.get(result := np.result_type(*stand_ins), result)


implements(np.can_cast)(
    lambda from_, to, casting="safe": np.can_cast(_for_numpy(from_), to, casting)
)
