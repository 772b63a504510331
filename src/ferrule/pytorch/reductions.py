"""Operators that reduce, order or transform along axes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ferrule import dims, numpy as fnp
from ferrule.dtypes import DType
from ferrule.pytorch.table import along, aten, wide, with_axis
from ferrule.trace.tracer import Traced


def _axes(x: Traced, axes: Any) -> tuple[int, ...] | None:
    """Converts PyTorch's axes to NumPy's. An empty list means all axes."""
    listed = [axes] if isinstance(axes, int) else axes
    return tuple(listed) if listed and x.ndim else None


def _in_result_dtype(function: Callable[..., Any]) -> Callable[..., Any]:
    def reduced(x: Traced, axes: Any = None, keeps: bool = False, *, dtype: DType) -> Traced:
        return function(wide(x.astype(dtype)), _axes(x, axes), keepdims=keeps)

    return reduced


aten("sum", "sum.dim_IntList")(_in_result_dtype(np.sum))
aten("prod", "prod.dim_int")(_in_result_dtype(np.prod))
aten("mean", "mean.dim")(_in_result_dtype(np.mean))
aten("amax", "max.default")(_in_result_dtype(np.max))
aten("amin", "min.default")(_in_result_dtype(np.min))
aten("argmax")(lambda x, axis, keeps: np.argmax(x, axis if x.ndim else None, keepdims=keeps))
aten("argmin")(lambda x, axis, keeps: np.argmin(x, axis if x.ndim else None, keepdims=keeps))


@aten("any", "any.dim", "any.dims")
def _any(x: Traced, axes: Any = None, keeps: bool = False) -> Traced:
    """Unlike in other reductions, an empty list here means no axes."""
    return x != 0 if axes == [] else np.any(x, _axes(x, axes), keepdims=keeps)


def _running(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, axis, *, dtype: function(with_axis(x).astype(dtype), axis).reshape(x.shape)


aten("cumsum")(_running(np.cumsum))
aten("cumprod")(_running(np.cumprod))


@aten("var.correction")
def _variance(x: Traced, axes: Any, *, correction: Any, keepdim: bool) -> Traced:
    return np.var(
        wide(x), _axes(x, axes), ddof=1 if correction is None else correction, keepdims=keepdim
    )


aten("var.dim")(
    lambda x, axes, unbiased, keeps: _variance(x, axes, correction=int(unbiased), keepdim=keeps)
)


def _with_values(x: Traced, places: Traced, axis: int) -> tuple[Traced, Traced]:
    """Returns the values at `places`, and `places`. Among ties only the chosen gets a gradient."""
    if not x.ndim:
        return x, places.reshape(())
    return np.take_along_axis(x, places, axis), places


def _extreme(find: Callable[..., Any]) -> Callable[..., Any]:
    def found(x: Traced, axis: int, keeps: bool) -> Sequence[Traced]:
        both = _with_values(x, find(with_axis(x), axis, keepdims=True), axis)
        return both if keeps or not x.ndim else [np.squeeze(each, axis) for each in both]

    return found


aten("max.dim")(_extreme(np.argmax))
aten("min.dim")(_extreme(np.argmin))


def _order(x: Traced, axis: int, descending: bool) -> Traced:
    """Returns a stable argsort, in which NaN is the greatest value."""
    if not descending:
        return np.argsort(x, axis, stable=True)
    return np.flip(x.shape[axis] - 1 - np.argsort(np.flip(x, axis), axis, stable=True), axis)


@aten("sort", "sort.stable")
def _sort(x: Traced, dim: int, descending: bool) -> tuple[Traced, Traced]:
    return _with_values(x, _order(with_axis(x), dim, descending), dim)


@aten("topk")
def _top(x: Traced, count: Any, axis: int, largest: bool, _: bool) -> tuple[Traced, Traced]:
    return _with_values(
        x, _order(with_axis(x), axis, largest)[along(axis, x.ndim, slice(count))], axis
    )


@aten("searchsorted.Tensor")
def _search(edges: Traced, x: Traced, *, right: bool, side: str | None, sorter: Any) -> Traced:
    edges = edges if sorter is None else np.take_along_axis(edges, sorter, -1)
    if edges.ndim == 1:
        return np.searchsorted(edges, x, "right" if right or side == "right" else "left")
    is_before = np.less_equal if right or side == "right" else np.less
    return is_before(edges[..., None, :], x[..., None]).sum(-1)


aten("bucketize.Tensor")(
    lambda x, edges, *, right: _search(edges, x, right=right, side=None, sorter=None)
)


def _distances(differences: Traced, order: float) -> Traced:
    if dims.same(differences.shape[-1], 0):
        return differences.sum(-1)
    return np.linalg.vector_norm(differences, axis=-1, ord=order)


aten("_cdist_forward")(
    lambda x, y, order, _: _distances(x[..., None, :] - y[..., None, :, :], order)
)


@aten("_pdist_forward")
def _pairwise(x: Traced, order: float) -> Traced:
    first, second = np.triu_indices(len(x), 1)
    return _distances(x[first] - x[second], order)


#: NumPy's `norm` for each of PyTorch's scaling codes, in forward and in inverse transforms.
_FORWARD, _INVERSE = ("backward", "ortho", "forward"), ("forward", "ortho", "backward")


@aten("_fft_r2c")
def _real_fft(x: Traced, axes: Sequence[int], scaling: int, is_half: bool) -> Traced:
    transform: Any = np.fft.rfftn if is_half else np.fft.fftn
    return transform(x, axes=axes, norm=_FORWARD[scaling])


@aten("_fft_c2r")
def _inverse_real_fft(x: Traced, axes: Sequence[int], scaling: int, length: int) -> Traced:
    transform: Any = np.fft.irfftn
    return transform(x, [*(x.shape[n] for n in axes[:-1]), length], axes, _INVERSE[scaling])


@aten("_fft_c2c")
def _complex_fft(x: Traced, axes: Sequence[int], scaling: int, is_forward: bool) -> Traced:
    transform: Any = np.fft.fftn if is_forward else np.fft.ifftn
    return transform(x, axes=axes, norm=(_FORWARD if is_forward else _INVERSE)[scaling])


@aten("linalg_vector_norm")
def _norm(x: Traced, order: float, axes: Any, keeps: bool) -> Traced:
    return fnp.linalg.vector_norm(wide(x), axis=_axes(x, axes), keepdims=keeps, ord=order)
