"""Functions that rearrange an array's elements, and return a view where NumPy does."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Dim, Shape
from ferrule.errors import ArgumentError, AxisError, DTypeError, ShapeError
from ferrule.ir import Var
from ferrule.numpy.creation import known_shape, view_or_copy
from ferrule.numpy.promotion import (
    broadcast_shapes,
    normalize_axes,
    normalize_axis,
    plain,
    stretched,
    traced,
)
from ferrule.ops import shape as ops
from ferrule.ops.base import other_axes
from ferrule.ops.complexes import from_parts, imag, real
from ferrule.ops.pointwise import Bitcast
from ferrule.ops.slicing import concatenate
from ferrule.trace.dispatch import implements, implements_each, unsupported
from ferrule.trace.storage import Lens
from ferrule.trace.strides import is_contiguous, joins_axes, reshaped_strides
from ferrule.trace.tracer import Traced, Tracer


@implements(np.reshape)
def reshape(a: Any, shape: Any, order: str = "C", *, copy: bool | None = None) -> Traced:
    x = traced(a)
    if order == "F":
        return transpose(reshape(transpose(x), _resolved(x, shape)[::-1], copy=copy))
    if order != "C":
        raise unsupported(f"reshape with order={order!r}")
    old, new = x.shape, _resolved(x, shape)
    strides = reshaped_strides(old, x.element_strides, new)
    if not x.storage.is_order_known and copy is None and joins_axes(old, new):
        return view_or_copy(x, ops.reshape(x.value, new))
    if strides is None and copy is False:
        raise ArgumentError("reshape: copy=False, but a copy is needed")
    if strides is None and not copy and _may_be_contiguous(old):
        return view_or_copy(x, ops.reshape(x.value, new))
    if strides is None or copy:
        return Tracer(ops.reshape(x.value, new), as_array=not x.is_scalar)
    return x.viewed(Lens(lambda v: ops.reshape(v, new), lambda _, v: ops.reshape(v, old), strides))


def _may_be_contiguous(shape: Shape) -> bool:
    """Whether a symbolic size may be 1 at run time, in which case its stride does not matter."""
    return any(isinstance(size, Dim) and dims.bounds(size)[0] <= 1 for size in shape)


def _resolved(x: Tracer, shape: Any) -> Shape:
    sizes = list(map(plain, shape if np.iterable(shape) else [shape]))
    free = [i for i, n in enumerate(sizes) if not isinstance(n, Dim | Tracer) and n == -1]
    if len(free) == 1:
        others = dims.product(known_shape("reshape", sizes[: free[0]] + sizes[free[0] + 1 :]))
        sizes[free[0]] = x.size // others if not dims.same(others, 0) else None
    if len(free) > 1 or any(n is None for n in sizes):
        raise ShapeError(f"reshape: cannot tell what -1 stands for in {shape}")
    if not dims.same(dims.product(resolved := known_shape("reshape", sizes)), x.size):
        raise ShapeError(f"reshape: cannot reshape {x.value.spec} to {shape}")
    return resolved


@implements(np.ravel)
def ravel(a: Any, order: str = "C") -> Tracer:
    x = traced(a)
    flat = reshape(x, (x.size,), order)
    if flat.storage is not x.storage:
        return flat
    if not x.storage.is_order_known:
        return view_or_copy(x, flat.value)
    return flat if is_contiguous(flat.shape, flat.element_strides) else flat.copy()


@implements(np.transpose)
def transpose(a: Any, axes: Sequence[int] | None = None) -> Tracer:
    x = traced(a)
    order = normalize_axes("transpose", axes, x.ndim)[:: -1 if axes is None else 1]
    if len(order) != x.ndim:
        raise AxisError(f"transpose: the axes {axes} do not match {x.value.spec}")
    back, strides = ops.inverse(order), tuple(x.element_strides[axis] for axis in order)
    return x.viewed(
        Lens(lambda v: ops.transpose(v, order), lambda _, v: ops.transpose(v, back), strides)
    )


@implements(np.swapaxes)
def swapaxes(a: Any, axis1: int, axis2: int) -> Tracer:
    x = traced(a)
    first, second = (normalize_axis("swapaxes", axis, x.ndim) for axis in (axis1, axis2))
    return transpose(x, [{first: second, second: first}.get(axis, axis) for axis in range(x.ndim)])


implements(np.matrix_transpose)(lambda x: swapaxes(x, -1, -2))


@implements(np.moveaxis)
def moveaxis(a: Any, source: Any, destination: Any) -> Tracer:
    x = traced(a)
    sources, places = (normalize_axes("moveaxis", axes, x.ndim) for axes in (source, destination))
    if len(sources) != len(places):
        raise AxisError(f"moveaxis: {source} and {destination} differ in length")
    order = list(other_axes(x.ndim, sources))
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return transpose(x, order)


@implements(np.expand_dims)
def expand_dims(a: Any, axis: Any) -> Tracer:
    x = traced(a)
    if axis is None:
        raise DTypeError("expand_dims: an axis must be a plain integer, not None")
    rank, sizes = x.ndim + np.size(axis), iter(x.shape)
    new = normalize_axes("expand_dims", axis, rank)
    return reshape(x, [1 if each in new else next(sizes) for each in range(rank)])


@implements(np.squeeze)
def squeeze(a: Any, axis: Any = None) -> Tracer:
    x = traced(a)
    axis = None if not x.ndim and axis in (0, -1) else axis
    axes = [a for a in normalize_axes("squeeze", axis, x.ndim) if dims.equal(x.shape[a], 1)]
    if axis is not None and len(axes) != np.size(axis):
        raise ShapeError(f"squeeze: axis {axis} of {x.value.spec} is not of size 1")
    return reshape(x, [x.shape[each] for each in other_axes(x.ndim, axes)])


@implements(np.flip)
def flip(m: Any, axis: Any = None) -> Tracer:
    x = traced(m)
    axes = normalize_axes("flip", axis, x.ndim)
    return x[tuple(slice(None, None, -1 if each in axes else 1) for each in range(x.ndim))]


implements(np.flipud)(lambda m: flip(m, 0))
implements(np.fliplr)(lambda m: flip(m, 1))


@implements(np.rot90)
def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Tracer:
    x = traced(m)
    first, second = normalize_axes("rot90", axes, x.ndim)
    flipped = flip(x, [(), (second,), (first, second), (first,)][k % 4])
    return swapaxes(flipped, first, second) if k % 2 else flipped


@implements(np.broadcast_to)
def broadcast_to(array: Any, shape: Any) -> Tracer:
    x, target = traced(array), known_shape("broadcast_to", shape)
    axes = zip(x.shape, x.element_strides, strict=True)
    kept = (0 if dims.same(n, 1) else stride for n, stride in axes)
    strides = (*[0] * (len(target) - x.ndim), *kept)
    return x.viewed(Lens(lambda value: stretched("broadcast_to", value, target), None, strides))


@implements(np.broadcast_arrays)
def broadcast_arrays(*args: Any) -> tuple[Tracer, ...]:
    arrays = list(map(traced, args))
    shape = broadcast_shapes("broadcast_arrays", *(x.shape for x in arrays))
    return tuple(x if dims.same(x.shape, shape) else broadcast_to(x, shape) for x in arrays)


@implements(np.ndarray.view)
def view(x: Tracer, dtype: Any = None) -> Tracer:
    old, new = x.dtype, dtypes.canonical(x.dtype if dtype is None else dtype)
    if old != new and dtypes.BOOL in (old, new):
        raise unsupported("a view between booleans and numbers")
    if old == new:
        return x[...]
    if dtypes.is_complex(old) or dtypes.is_complex(new):
        return _with_other_parts(x, new)
    return x.viewed(Lens(Bitcast(new), lambda _, value: Bitcast(old)(value), x.element_strides))


def _with_other_parts(x: Tracer, new: dtypes.DType) -> Tracer:
    """Returns a view of complex numbers as (real, imaginary) pairs of floats, or the reverse."""
    old = x.dtype
    if dtypes.real_dtype(old) != dtypes.real_dtype(new):
        raise unsupported(f"a view of {old} as {new}")
    is_dense = dims.same(x.element_strides[-1:], (1,))
    if not is_dense or not dims.same(x.shape[-1] * old.itemsize % new.itemsize, 0):
        raise ShapeError(
            f"view: the last axis of {x.value.spec} must be contiguous and hold a whole number of "
            f"{new} elements"
        )

    def other(v: Var) -> Var:
        *lead, size = v.shape
        if dtypes.is_complex(v.dtype):
            parts = [ops.reshape(part(v), (*v.shape, 1)) for part in (real, imag)]
            return ops.reshape(concatenate(parts, v.ndim), (*lead, 2 * size))
        pairs: Traced = Tracer(ops.reshape(v, (*lead, size // 2, 2)))
        return from_parts(pairs[..., 0].value, pairs[..., 1].value)

    outer = (stride * old.itemsize // new.itemsize for stride in x.element_strides[:-1])
    return x.viewed(Lens(other, lambda _, value: other(value), (*outer, 1)))


def at_least(a: Any, rank: int) -> Traced:
    x = traced(a)
    return reshape(x, (1,) * (rank - x.ndim) + x.shape) if x.ndim < rank else x


def at_least_3d(a: Any) -> Traced:
    x = at_least(a, 2)
    return x[..., None] if x.ndim == 2 else x


@implements_each(np.atleast_1d, np.atleast_2d, np.atleast_3d)
def _with_more_axes(name: str, *arrays: Any) -> Any:
    rank = int(name[-2])
    results = tuple(at_least_3d(a) if rank == 3 else at_least(a, rank) for a in arrays)
    return results[0] if len(results) == 1 else results
