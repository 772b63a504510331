"""Reads operations that move elements, at positions that are static or symbolic sizes."""

from collections.abc import Sequence
from typing import Any

from ferrule import dims, dtypes
from ferrule.dims import Shape, Size
from ferrule.errors import ShapeError
from ferrule.ir import Var
from ferrule.ops.dynamic_slicing import DynamicSlice
from ferrule.ops.pointwise import add, convert, select
from ferrule.ops.shape import (
    Reverse,
    broadcast,
    full,
    inverse,
    iota,
    known_value,
    reshape,
    size_value,
    transpose,
    unbroadcast,
)
from ferrule.ops.slicing import Concatenate, Pad, Slice, concatenate, slice_axis, span
from ferrule.spec import static
from ferrule.trace.builder import producer
from ferrule_lowering.stablehlo.read.operations import Operation
from ferrule_lowering.stablehlo.read.reader import Reader, reads, result_shape
from ferrule_lowering.stablehlo.read.sizes import Sizes, steps_between


def _shape(operation: Operation, computed: Sequence[Var]) -> Shape:
    return Sizes().shape(computed[0]) if computed else result_shape(operation.results[0])


@reads("get_dimension_size")
def _dimension_size(reader: Reader, operation: Operation, x: Var) -> Var:
    return convert(size_value(x.shape[operation.get("dimension")]), dtypes.INT32)


@reads("iota", "dynamic_iota")
def _iota(reader: Reader, operation: Operation, *shape: Var) -> Var:
    places = iota(_shape(operation, shape), operation.get("iota_dimension"))
    return convert(places, operation.results[0].type.dtype)


@reads("broadcast_in_dim", "dynamic_broadcast_in_dim")
def _broadcast_in_dim(reader: Reader, operation: Operation, x: Var, *computed: Var) -> Var:
    shape, axes = _shape(operation, computed), operation.get("broadcast_dimensions")
    kept = [axis for axis, size in zip(axes, x.shape, strict=True) if dims.same(size, shape[axis])]
    stretched = (size for axis, size in zip(axes, x.shape, strict=True) if axis not in kept)
    if not all(dims.same(size, 1) for size in stretched):
        raise ShapeError(f"cannot broadcast {x.spec} to the shape {shape}")
    x = transpose(reshape(x, [shape[axis] for axis in kept]), inverse(kept))
    return broadcast(x, shape, sorted(kept))


@reads("broadcast")
def _broadcast(reader: Reader, operation: Operation, x: Var) -> Var:
    new = operation.get("broadcast_sizes")
    return broadcast(x, (*new, *x.shape), range(len(new), len(new) + x.ndim))


@reads("reshape", "dynamic_reshape")
def _reshape(reader: Reader, operation: Operation, x: Var, *shape: Var) -> Var:
    return reshape(x, _shape(operation, shape))


def squeezed(x: Var, shape: Shape) -> Var:
    """Drops axes of size 1 from `x`, by undoing the broadcast that added them if there is one."""
    source = unbroadcast(x)[0]
    return source if dims.same(source.shape, shape) else reshape(x, shape)


@reads("transpose")
def _transpose(reader: Reader, operation: Operation, x: Var) -> Var:
    return transpose(x, operation.get("permutation"))


@reads("reverse")
def _reverse(reader: Reader, operation: Operation, x: Var) -> Var:
    return Reverse(operation.get("dimensions"))(x)


@reads("concatenate")
def _concatenate(reader: Reader, operation: Operation, *parts: Var) -> Var:
    return concatenate(parts, operation.get("dimension"))


def _amounts(operation: Operation, computed: Sequence[Var], *keys: str) -> list[Any]:
    return list(map(Sizes().shape, computed) if computed else map(operation.get, keys))


def _elements(vector: Var) -> list[Var]:
    source = producer(vector)
    is_joined = source and source.primitive == Concatenate(0)
    if source and is_joined and len(source.operands) == int(vector.shape[0]):
        parts = list(source.operands)
    else:
        parts = [slice_axis(vector, 0, n, 1) for n in range(vector.shape[0])]
    return [convert(reshape(part, ()), dtypes.INT64) for part in parts]


@reads("slice", "real_dynamic_slice")
def _slice(reader: Reader, operation: Operation, x: Var, *bounds: Var) -> Var:
    # Ferrule writes a slice with data-dependent starts as `limits = starts + sizes`.
    match producer(bounds[1]) if bounds else None:
        case (primitive, [corner, sizes], _, _) if (
            primitive is add and corner is bounds[0] and reader.is_own
        ):
            if set(Sizes().shape(bounds[2])) == {1}:
                return DynamicSlice(Sizes().shape(sizes))(x, *_elements(corner))
    starts, limits, steps = _amounts(operation, bounds, "start_indices", "limit_indices", "strides")
    return Slice(starts, tuple(map(steps_between, starts, limits, steps)), static(steps))(x)


@reads("pad", "dynamic_pad")
def _pad(reader: Reader, operation: Operation, x: Var, value: Var, *amounts: Var) -> Var:
    keys = "edge_padding_low", "edge_padding_high", "interior_padding"
    low, high, interior = _amounts(operation, amounts, *keys)
    return padded(x, value, list(zip(low, high, strict=True)), [n + 1 for n in static(interior)])


def padded(x: Var, value: Var, edges: Sequence[Sequence[Size]], steps: Sequence[int]) -> Var:
    """Pads `x` with `value`, with its elements `steps` apart. A negative edge crops."""

    def cut(amount: Size) -> int:
        return max(-amount, 0) if isinstance(amount, int) else 0

    starts = tuple(low + cut(low) for low, _ in edges)
    shape = tuple(
        low + span(size, step) + high
        for (low, high), size, step in zip(edges, x.shape, steps, strict=True)
    )
    whole = tuple(n + cut(low) + cut(high) for n, (low, high) in zip(shape, edges, strict=True))
    spread, known = Pad(whole, starts, tuple(steps)), known_value(value)
    result = spread(x)
    if not dims.same(whole, x.shape) and (known is None or any(known.tobytes())):
        result = select(spread(full(x.shape, True, dtypes.BOOL)), result, broadcast(value, whole))
    return Slice(tuple(cut(low) for low, _ in edges), shape, (1,) * x.ndim)(result)


@reads("tuple")
def _tuple(reader: Reader, operation: Operation, *parts: Var) -> tuple[Var, ...]:
    return parts


@reads("get_tuple_element")
def _element(reader: Reader, operation: Operation, parts: tuple[Var, ...]) -> Var:
    element: Var = parts[operation.get("index")]
    return element
