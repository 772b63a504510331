"""Products of vectors, matrices and tensors."""

from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.control.sizes import common_size, with_sizes
from ferrule.errors import MatrixShapeError, ShapeError
from ferrule.ir import Var
from ferrule.numpy.promotion import (
    broadcast_shapes,
    deliver,
    normalize_axes,
    promote_strongly,
    stretched,
    traced,
)
from ferrule.numpy.views import at_least, moveaxis
from ferrule.ops.complexes import conjugate
from ferrule.ops.dot import DotGeneral, Pairs
from ferrule.ops.pointwise import convert, multiply
from ferrule.ops.shape import broadcast, reshape, transpose
from ferrule.trace.dispatch import implements
from ferrule.trace.tracer import Traced, Tracer


def factors(*values: Any, dtype: Any = None) -> list[Var]:
    return [(x if dtype is None else x.astype(dtype)).value for x in promote_strongly(*values)]


def _for_ufunc(original: np.ufunc, x1: Any, x2: Any, dtype: Any) -> list[Var]:
    """Promotes the operands, widening low-precision dtypes as NumPy's product ufuncs do."""
    x, y = traced(x1), traced(x2)
    if dtype is None and not dtypes.LOW_PRECISION.keys().isdisjoint([x.dtype, y.dtype]):
        return factors(
            *(v.astype(original.resolve_dtypes((x.dtype, y.dtype, None))[2]) for v in (x, y))
        )
    return factors(x, y, dtype=dtype)


def contract(name: str, x: Var, y: Var, contracting: Pairs, batching: Pairs = ((), ())) -> Var:
    for axes in zip(*contracting, strict=False):
        size = common_size([x.shape[axes[0]], y.shape[axes[1]]])
        x, y = (
            with_sizes(name, v, (size, *v.shape[axis + 1 :]))
            for v, axis in zip((x, y), axes, strict=True)
        )
    left, right = ([v.shape[a] for a in axes] for v, axes in zip((x, y), contracting, strict=True))
    if not dims.same(left, right):
        raise ShapeError(
            f"{name}: cannot multiply {x.spec} by {y.spec}: the contracted sizes {left} and "
            f"{right} differ"
        )
    if x.dtype == dtypes.BOOL:
        counts = contract(
            name, convert(x, dtypes.INT32), convert(y, dtypes.INT32), contracting, batching
        )
        return convert(counts, dtypes.BOOL)
    product = DotGeneral(contracting, batching)
    if contracting[0]:
        return product(x, y)
    shape, shared = product.infer(x.spec, y.spec).shape, len(batching[0])
    x, y = (transpose(v, batching[i] + product.free_axes(i, v.ndim)) for i, v in enumerate((x, y)))
    y_axes = [*range(shared), *range(x.ndim, len(shape))]
    return multiply(broadcast(x, shape, range(x.ndim)), broadcast(y, shape, y_axes))


@implements(np.matmul, np.linalg.matmul)
def matmul(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Traced:
    x, y = _for_ufunc(np.matmul, x1, x2, dtype)
    if not (x.ndim and y.ndim):
        raise ShapeError(f"matmul: cannot multiply {x.spec} by {y.spec}", "Use * with a scalar.")
    if y.ndim <= 2 or x.ndim == 1:
        result = contract("matmul", x, y, ((x.ndim - 1,), (max(y.ndim - 2, 0),)))
    else:
        lead = broadcast_shapes("matmul", x.shape[:-2], y.shape[:-2])
        x, y = (stretched("matmul", v, lead + v.shape[-2:]) for v in (x, y))
        batch = tuple(range(len(lead)))
        result = contract("matmul", x, y, ((len(lead) + 1,), (len(lead),)), (batch, batch))
    return deliver("matmul", result, out)


@implements(np.dot)
def dot(a: Any, b: Any, out: Any = None) -> Tracer:
    x, y = factors(a, b)
    axes: Pairs = ((x.ndim - 1,), (max(y.ndim - 2, 0),)) if x.ndim and y.ndim else ((), ())
    return deliver("dot", contract("dot", x, y, axes), out, "no")


@implements(np.tensordot, np.linalg.tensordot)
def tensordot(a: Any, b: Any, axes: Any = 2) -> Tracer:
    x, y = factors(a, b)
    left, right = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    pairs = normalize_axes("tensordot", left, x.ndim), normalize_axes("tensordot", right, y.ndim)
    return Tracer(contract("tensordot", x, y, pairs), as_array=True)


@implements(np.outer)
def outer(a: Any, b: Any, out: Any = None) -> Tracer:
    x, y = (reshape(v, [v.spec.size]) for v in factors(a, b))
    return deliver("outer", contract("outer", x, y, ((), ())), out)


@implements(np.inner)
def inner(a: Any, b: Any) -> Traced:
    x, y = factors(a, b)
    axes: Pairs = ((x.ndim - 1,), (y.ndim - 1,)) if x.ndim and y.ndim else ((), ())
    return Tracer(contract("inner", x, y, axes))


implements(np.vdot)(lambda a, b: inner(traced(a).ravel().conj(), traced(b).ravel()))


@implements(np.vecdot, np.linalg.vecdot)
def vecdot(x1: Any, x2: Any, out: Any = None, *, axis: int = -1, dtype: Any = None) -> Traced:
    x, y = (moveaxis(Tracer(v), axis, -1).value for v in _for_ufunc(np.vecdot, x1, x2, dtype))
    lead = broadcast_shapes("vecdot", x.shape[:-1], y.shape[:-1])
    x, y = (stretched("vecdot", v, lead + v.shape[-1:]) for v in (conjugate(x), y))
    batch, last = tuple(range(len(lead))), (len(lead),)
    return deliver("vecdot", contract("vecdot", x, y, (last, last), (batch, batch)), out)


@implements(np.matvec)
def matvec(x1: Any, x2: Any, out: Any = None) -> Traced:
    return deliver("matvec", matmul(traced(x1).mT.mT, traced(x2)[..., None])[..., 0], out)


implements(np.vecmat)(lambda x1, x2, out=None: matvec(traced(x2).mT, traced(x1).conj(), out))


@implements(np.kron)
def kron(a: Any, b: Any) -> Traced:
    x, y = promote_strongly(a, b)
    rank = max(x.ndim, y.ndim)
    x, y = at_least(x, rank), at_least(y, rank)
    product = x[(slice(None), None) * rank] * y[(None, slice(None)) * rank]
    return product.reshape([m * n for m, n in zip(x.shape, y.shape, strict=True)])


@implements(np.cross)
def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Traced:
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    x, y = map(np.moveaxis, promote_strongly(a, b), (axisa, axisb), (0, 0))
    if not {x.shape[0], y.shape[0]} <= {2, 3}:
        raise ShapeError(f"cross: takes vectors of 3 elements, not {x.shape[0]} and {y.shape[0]}")
    (x0, x1, x2), (y0, y1, y2) = ([*v, 0][:3] for v in (x, y))
    if dims.same((x.shape[0], y.shape[0]), (2, 2)):
        return x0 * y1 - x1 * y0
    return np.stack([x1 * y2 - x2 * y1, x2 * y0 - x0 * y2, x0 * y1 - x1 * y0], axisc)


@implements(np.linalg.multi_dot)
def multi_dot(arrays: Any, *, out: Any = None) -> Traced:
    """Multiplies the matrices with `einsum`, which optimizes the contraction order."""
    matrices, terms = list(map(traced, arrays)), []
    if len(matrices) < 2 or any(x.ndim != 2 for x in matrices[1:-1]):
        shapes = ", ".join(str(x.shape) for x in matrices)
        raise MatrixShapeError(
            f"multi_dot: takes two or more matrices, of which the first and the last may be "
            f"vectors, not the shapes {shapes}"
        )
    for position, x in enumerate(matrices):
        is_first_vector = position == 0 and x.ndim == 1
        terms += [x, [1] if is_first_vector else [position, position + 1][: x.ndim]]
    return deliver("multi_dot", np.einsum(*terms), out)


@implements(np.linalg.cross)
def _cross_in_space(x1: Any, x2: Any, *, axis: int = -1) -> Traced:
    x, y = traced(x1), traced(x2)
    if not all(dims.same(moveaxis(each, axis, 0).shape[0], 3) for each in (x, y)):
        raise ShapeError(f"linalg.cross: {x.shape} and {y.shape} need 3 elements along axis {axis}")
    return cross(x, y, axis=axis)


@implements(np.linalg.outer)
def _outer_of_vectors(x1: Any, x2: Any) -> Traced:
    x, y = traced(x1), traced(x2)
    if not x.ndim == y.ndim == 1:
        raise ShapeError(f"linalg.outer: {x.shape} and {y.shape} must have one axis each")
    return outer(x, y)


implements(np.linalg.matrix_transpose)(lambda x: traced(x).mT)
implements(np.linalg.diagonal)(lambda x, *, offset=0: traced(x).diagonal(offset, -2, -1))
implements(np.linalg.trace)(
    lambda x, *, offset=0, dtype=None: traced(x).trace(offset, -2, -1, dtype)
)
