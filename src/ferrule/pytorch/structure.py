"""Operators that make arrays, or move their elements in a fixed way."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import dims, dtypes, nn, numpy as fnp
from ferrule.dims import Size
from ferrule.dtypes import DType
from ferrule.errors import UnsupportedError
from ferrule.numpy.updates import at
from ferrule.pytorch.table import along, as_array, aten
from ferrule.trace.tracer import Traced, Tracer

#: PyTorch marks an open-ended slice with a stop of at least this.
_NO_END = 2**62

aten("alias", "clone", "_to_copy", "lift_fresh_copy", "alias_copy")(lambda x: x)
aten("view", "_unsafe_view", "view_copy")(lambda x, shape: x.reshape(shape))
aten("view.dtype")(lambda x, *_, dtype: x.copy().view(dtype))
aten("permute", "permute_copy")(lambda x, axes: x.transpose(axes) if x.ndim else x)
aten("unsqueeze")(lambda x, axis: np.expand_dims(x, axis))
aten("flip")(lambda x, axes: np.flip(x, tuple(axes)) if x.ndim else x)
aten("diagonal")(lambda x, *options: np.diagonal(x, *options))
aten("repeat")(lambda x, counts: np.tile(x, counts))
aten("tril")(lambda x, offset: np.tril(x, offset))
aten("triu")(lambda x, offset: np.triu(x, offset))
aten("select.int")(lambda x, axis, index: x[along(axis, x.ndim, index)])
aten("select_scatter")(lambda x, y, axis, n: at(x)[along(axis, x.ndim, n)].set(y.astype(x.dtype)))
aten("copy")(lambda x, source, _: np.broadcast_to(source, x.shape))
aten("sym_size.int")(lambda x, axis: x.shape[axis])
aten("sym_numel")(lambda x: x.size)
aten("_local_scalar_dense")(
    lambda x: Tracer(x.reshape(()).astype(_python_dtype(x)).value, weak=True)
)
aten("empty.memory_format", "empty_strided")(lambda shape, *_, dtype: fnp.zeros(shape, dtype))
aten("new_empty_strided")(lambda _, shape, __, *, dtype: fnp.zeros(shape, dtype))
aten("prims.convert_element_type.default")(lambda x, _: x)
aten("scalar_tensor")(lambda value, *, dtype: as_array(value, dtype))
aten("full")(lambda shape, value, *, dtype: np.broadcast_to(as_array(value, dtype), shape))
aten("full_like", "fill")(lambda x, y, *, dtype: np.broadcast_to(as_array(y, dtype), x.shape))


def _python_dtype(x: Traced) -> DType:
    return dtypes.PYTHON_SCALARS[
        {"b": bool, "f": float, "c": complex}.get(dtypes.kind(x.dtype), int)
    ]


@aten("arange.start_step")
def _arange(start: Any, stop: Any, step: Any) -> Traced:
    if isinstance(start, Tracer):  # as for the positions of new tokens in a cache
        raise UnsupportedError(
            "from_torch: arange starts at a value that depends on data", "Write start + arange(n)."
        )
    return fnp.arange(start, stop, step)


@aten("squeeze.dim", "squeeze.dims")
def _squeeze(x: Traced, axes: Any, *, node: Any) -> Traced:
    """Drops only axes of static size 1. PyTorch assumed that a symbolic size is larger."""
    shape = node.args[0].meta["val"].shape
    chosen = np.ravel(axes).tolist() if shape else []
    return np.squeeze(x, tuple(n for n in chosen if type(shape[n]) is int and shape[n] == 1))


@aten("expand", "expand_copy")
def _expand(x: Traced, shape: Sequence[Any]) -> Traced:
    own = (*[1] * (len(shape) - x.ndim), *x.shape)
    return np.broadcast_to(
        x, [m if dims.same(n, -1) else n for n, m in zip(shape, own, strict=True)]
    )


def _slice(x: Traced, axis: int, start: Any, stop: Any, step: Size) -> tuple[Any, ...]:
    is_open = isinstance(stop, int) and not isinstance(stop, Tracer) and stop >= _NO_END
    return along(axis, x.ndim, slice(start, None if is_open else stop, step))


aten("slice", "slice_copy")(lambda x, *place: x[_slice(x, *place)])
aten("slice_scatter")(lambda x, y, *place: at(x)[_slice(x, *place)].set(y.astype(x.dtype)))


@aten("split_with_sizes", "split_with_sizes_copy")
def _split(x: Traced, sizes: Sequence[Size], axis: int) -> list[Traced]:
    ends = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [x[along(axis, x.ndim, slice(*pair))] for pair in ends]


@aten("cat")
def _concatenate(arrays: Sequence[Traced], axis: int, *, dtype: DType) -> Traced:
    """PyTorch allows an empty vector among arrays of any rank, and ignores it."""
    kept = [x for x in arrays if not dims.same(x.shape, (0,))]
    return np.concatenate([x.astype(dtype) for x in kept], axis) if kept else arrays[0]


def _edges(x: Traced, widths: Sequence[Size]) -> list[tuple[Size, Size]]:
    """Converts PyTorch's pad widths, which list the last axis first, to NumPy's."""
    pairs = list(zip(widths[::2], widths[1::2], strict=True))
    return [*[(0, 0)] * (x.ndim - len(pairs)), *reversed(pairs)]


def _padded(x: Traced, widths: Sequence[Size], mode: Any, **options: Any) -> Traced:
    """Pads `x` by PyTorch's `widths`. A negative width crops."""
    edges = _edges(x, widths)
    added: Any = [[dims.maximum(n, 0) for n in pair] for pair in edges]
    x = np.pad(x, added, mode, **options)
    cuts = (
        slice(dims.maximum(-low, 0), size + dims.minimum(high, 0))
        for size, (low, high) in zip(x.shape, edges, strict=True)
    )
    return x[tuple(cuts)]


@aten("constant_pad_nd")
def _pad(x: Traced, widths: Sequence[Size], value: Any) -> Traced:
    return _padded(x, widths, "constant", constant_values=as_array(value, x.dtype)) if widths else x


aten(*(f"reflection_pad{n}d" for n in (1, 2, 3)))(lambda x, widths: _padded(x, widths, "reflect"))
aten(*(f"replication_pad{n}d" for n in (1, 2, 3)))(lambda x, widths: _padded(x, widths, "edge"))


@aten("resize", "resize_")
def _resize(x: Traced, shape: Sequence[Size]) -> Traced:
    size = dims.product(shape)
    return _padded(x.ravel(), [0, size - x.size], "constant").reshape(shape)


@aten("as_strided", "as_strided_copy")
def _as_strided(
    x: Traced, shape: Sequence[Size], strides: Sequence[Size], offset: Any, *, node: Any
) -> Traced:
    """Indexes the operand's storage, so the operand must cover all of its storage."""
    from torch.fx.experimental.symbolic_shapes import statically_known_true

    example = node.args[0].meta["val"]
    if not statically_known_true(
        example.untyped_storage().size() == example.numel() * example.itemsize
    ):
        raise UnsupportedError(
            "from_torch: as_strided of a view of part of an array is not supported"
        )
    grids = fnp.indices(shape, sparse=True)
    places = sum(
        (grid * n for grid, n in zip(grids, strides, strict=True)), fnp.asarray(offset or 0)
    )
    return x.transpose(example.dim_order()).ravel()[places]


@aten("unfold")
def _unfold(x: Traced, axis: int, size: int, step: int) -> Traced:
    return nn.windows(x, [size], step=step, axis=[axis])
