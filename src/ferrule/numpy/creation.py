"""Functions that make, copy, cast or describe an array."""

import sys
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Dim, Shape
from ferrule.errors import ArgumentError, DTypeError, ShapeError
from ferrule.numpy.promotion import cast, dtype_of, normalize_axis, operand, traced
from ferrule.ops import shape as ops
from ferrule.ops.elementwise import greater_equal
from ferrule.ops.pointwise import add, convert, multiply, select
from ferrule.spec import as_shape
from ferrule.trace.builder import constant
from ferrule.trace.dispatch import implements
from ferrule.trace.staging import to_numpy
from ferrule.trace.tracer import Tracer, is_weak


@implements(np.ndarray.__array_namespace__)
def _namespace() -> Any:
    return sys.modules[__package__]


def known_shape(name: str, shape: Any) -> Shape:
    """`shape`, which may not be traced."""
    for size in shape if isinstance(shape, tuple | list) else [shape]:
        if isinstance(size, Tracer):
            raise ShapeError(
                f"{name}: a shape cannot be traced", "Name the argument in jit's static_argnums."
            )
    return as_shape(shape)


@implements(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Tracer:
    value = operand(fill_value)
    element = cast(value, dtype_of(value) if dtype is None else dtypes.canonical(dtype))
    return Tracer(ops.broadcast_to(element, known_shape("full", shape)), as_array=True)


@implements(np.full_like)
def full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Tracer:
    a = operand(a)
    shape = getattr(a, "shape", ()) if shape is None else shape
    return full(shape, fill_value, dtype_of(a) if dtype is None else dtype)


def _filled_with(value: int, *originals: Any) -> None:
    for original in originals:

        @implements(original)
        def new(shape: Any, dtype: Any = None) -> Tracer:
            return full(shape, value, float if dtype is None else dtype)

        @implements(getattr(np, f"{original.__name__}_like"))
        def new_like(a: Any, dtype: Any = None, *, shape: Any = None) -> Tracer:
            return full_like(a, value, dtype, shape=shape)


_filled_with(0, np.zeros, np.empty)
_filled_with(1, np.ones)


@implements(np.asarray)
def asarray(a: Any, dtype: Any = None, *, copy: bool | None = None) -> Tracer:
    a = operand(a)
    target = dtype_of(a) if dtype is None else dtypes.canonical(dtype)
    if isinstance(a, Tracer) and not (a.is_scalar or copy) and a.dtype == target:
        return a
    if copy is False:
        raise ArgumentError("asarray: copy=False, but a copy is needed")
    return Tracer(cast(a, target), as_array=True)


@implements(np.array)
def array(object: Any, dtype: Any = None, *, copy: bool | None = True) -> Tracer:
    return asarray(object, dtype, copy=copy)


@implements(np.copy)
def copy(a: Any) -> Tracer:
    return asarray(a, copy=True)


@implements(np.astype)
def astype(x: Any, dtype: Any, *, copy: bool = True, casting: Any = "unsafe") -> Tracer:
    x, dtype = traced(x), dtypes.canonical(dtype)
    if not np.can_cast(x.dtype, dtype, casting):
        raise DTypeError(f"astype: cannot cast {x.dtype} to {dtype} with casting={casting!r}")
    if x.dtype == dtype and not (copy or x.weak):
        return x
    return Tracer(convert(x.value, dtype), as_array=not x.is_scalar)


@implements(np.arange)
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Tracer:
    start, stop = (0, start) if stop is None else (start, stop)
    if not isinstance(start, Dim) and not isinstance(stop, Dim):
        return Tracer(constant(to_numpy(np.arange(start, stop, step, dtype=dtype))))
    length = dims.maximum(-((start - stop) // step if step > 0 else (stop - start) // -step), 0)
    values = add(multiply(ops.Iota(length)(), step), ops.broadcast(ops.size_value(start), [length]))
    return Tracer(convert(values, dtypes.canonical(dtype or int)))


def _of_plain_values(original: Any) -> None:
    @implements(original)
    def new(*args: Any, **kwargs: Any) -> Tracer:
        return Tracer(constant(to_numpy(original(*args, **kwargs))))


for _original in (np.eye, np.identity, np.tri):
    _of_plain_values(_original)


def _triangle(m: Any, k: int, lower: bool) -> Tracer:
    x = traced(m).value
    if not x.ndim:
        raise ShapeError("tril and triu need an array with axes")
    x = x if x.ndim > 1 else ops.broadcast_to(x, x.shape * 2)
    rows, columns = add(ops.iota(x.shape, x.ndim - 2), k), ops.iota(x.shape, x.ndim - 1)
    inside = greater_equal(rows, columns) if lower else greater_equal(columns, rows)
    return Tracer(select(inside, x, 0))


implements(np.tril)(lambda m, k=0: _triangle(m, k, lower=True))
implements(np.triu)(lambda m, k=0: _triangle(m, k, lower=False))


def _shape(a: Any) -> Shape:
    return getattr(operand(a), "shape", ())


implements(np.shape)(_shape)
implements(np.ndim)(lambda a: len(_shape(a)))


@implements(np.size)
def size(a: Any, axis: int | None = None) -> Any:
    shape = _shape(a)
    return dims.product(shape) if axis is None else shape[normalize_axis("size", axis, len(shape))]


@implements(np.result_type)
def result_type(*values: Any) -> Any:
    def stand_in(x: Any) -> Any:
        if not isinstance(x, Tracer):
            return x
        return x.dtype.type(0).item() if is_weak(x) else x.dtype

    return np.result_type(*map(stand_in, values))
