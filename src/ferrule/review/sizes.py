"""Works out the symbolic sizes that a text writes as `?`, and as arithmetic on integers."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ferrule import dims, shapes
from ferrule.dims import Dim, Size
from ferrule.errors import FerruleError

if TYPE_CHECKING:
    from ferrule_lowering.stablehlo.read.operations import Module, Operation, Port

#: An unknown size is None.
Shape = Sequence[Any]
#: The operations whose last operand is only the shape of their result.
SHAPED = {
    f"stablehlo.dynamic_{x}": f"stablehlo.{x}" for x in ("broadcast_in_dim", "reshape", "iota")
}
#: Suppresses the errors from a text that is damaged or not Ferrule's. Its sizes stay unknown.
unreadable = contextlib.suppress(
    FerruleError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError
)


def port_shape(module: Module, port: Port) -> Shape:
    with unreadable:
        known = {n: Dim(n, **x) for n, x in module.operation.get("ferrule.dims", {}).items()}
        shape = shapes.parse_spec(f"f32[{','.join(port.get('ferrule.shape'))}]", known).shape
        if tuple(n if isinstance(n, int) else None for n in shape) == port.type.shape:
            return shape
    return port.type.shape


def bound_size(operation: Operation, taken: Sequence[str]) -> Size | None:
    """Returns the data-dependent size that `operation` defines, if Ferrule marked it as one."""
    if not operation.attributes.keys() & {"ferrule.size", "ferrule.steps"}:
        return None
    with unreadable:
        mark = operation.get("ferrule.size", {"name": "steps", "min": 0})
        name = str(mark["name"])
        while name in taken:
            name += "'"
        return dims.symbolic(name, mark["min"], mark.get("max", math.inf))
    return None


def arithmetic(
    operation: Operation, operands: Sequence[tuple[Size, ...]]
) -> tuple[Size, ...] | None:
    """Returns the elements of a scalar or vector computed from sizes alone, and otherwise None."""
    from ferrule_lowering.stablehlo.write.sizes import ARITHMETIC

    name, result = operation.name.removeprefix("stablehlo."), operation.results[0].type
    if result.element not in ("i32", "i64") or len(result.shape) > 1:
        return None
    if name == "composite":
        name = str(operation.get("name")).removeprefix("ferrule.")
    is_symbolic = any(isinstance(size, Dim) for each in operands for size in each)
    if name in ("reshape", "concatenate"):
        return tuple(size for each in operands for size in each)
    if is_symbolic and name == "convert" and result.element == "i64":
        return operands[0]
    if is_symbolic and name in ARITHMETIC and result.element == "i64":
        with unreadable:
            return tuple(map(ARITHMETIC[name], *operands))
    return None


def result_shapes(
    operation: Operation, operands: Sequence[Shape], given: Sequence[Any]
) -> list[Shape]:
    """Infers the result shapes. `given` has the elements of each operand that holds sizes."""
    declared = [result.type.shape for result in operation.results]
    name = operation.name.removeprefix("stablehlo.")
    with unreadable:
        if name in _BY_POSITION:
            return list(operands[: len(declared)])
        if name in _RULES:
            return [_RULES[name](operation, *operands, given=given)] * len(declared)
        if not operation.regions and name != "custom_call":  # so it is elementwise
            return [next((x for x in operands if len(x) == len(own)), own) for own in declared]
    return list(declared)


def _transpose(operation: Operation, x: Shape, given: Any) -> Shape:
    return [x[axis] for axis in operation.get("permutation")]


def _concatenate(operation: Operation, *parts: Shape, given: Any) -> Shape:
    axis = operation.get("dimension")
    return [sum(x[n] for x in parts) if n == axis else size for n, size in enumerate(parts[0])]


def _reduce(operation: Operation, x: Shape, *others: Shape, given: Any) -> Shape:
    return [size for axis, size in enumerate(x) if axis not in operation.get("dimensions")]


def _dot_general(operation: Operation, x: Shape, y: Shape, given: Any) -> Shape:
    numbers = operation.get("dot_dimension_numbers")
    shape = [x[axis] for axis in numbers.get("lhs_batching_dimensions", ())]
    for side, own in ("lhs", x), ("rhs", y):
        used = [
            n
            for role in ("batching", "contracting")
            for n in numbers.get(f"{side}_{role}_dimensions", ())
        ]
        shape += [size for axis, size in enumerate(own) if axis not in used]
    return shape


def _gather(operation: Operation, x: Shape, indices: Shape, *others: Shape, given: Any) -> Shape:
    numbers, window = operation.get("dimension_numbers"), operation.get("slice_sizes") or given[2]
    gone = *numbers.get("collapsed_slice_dims", ()), *numbers.get("operand_batching_dims", ())
    offsets = iter(size for axis, size in enumerate(window) if axis not in gone)
    batch = iter(n for axis, n in enumerate(indices) if axis != numbers.get("index_vector_dim", 0))
    rank = len(operation.results[0].type.shape)
    return [
        next(offsets if n in numbers.get("offset_dims", ()) else batch, None) for n in range(rank)
    ]


def _slice(operation: Operation, *operands: Shape, given: Any) -> Shape:
    from ferrule_lowering.stablehlo.read.sizes import steps_between

    return list(map(steps_between, *given[1:]))


def _pad(operation: Operation, x: Shape, *others: Shape, given: Any) -> Shape:
    keys = "edge_padding_low", "edge_padding_high", "interior_padding"
    amounts = given[2:] or map(operation.get, keys)
    return [
        low + high + n + dims.maximum(n - 1, 0) * gap
        for n, low, high, gap in zip(x, *amounts, strict=True)
    ]


def _windows(operation: Operation, x: Shape, window: Shape, keys: Sequence[str]) -> list[Size]:
    strides, spreads, dilations = (operation.get(key) or [1] * len(x) for key in keys)
    padding = np.broadcast_to(operation.get("padding", 0), (len(x), 2)).sum(1).tolist()
    return [
        ((n - 1) * spread + extra - (size - 1) * dilation) // stride + 1
        for n, size, stride, spread, dilation, extra in zip(
            x, window, strides, spreads, dilations, padding, strict=True
        )
    ]


def _reduce_window(operation: Operation, x: Shape, *others: Shape, given: Any) -> Shape:
    keys = "window_strides", "base_dilations", "window_dilations"
    return _windows(operation, x, operation.get("window_dimensions"), keys)


def _convolution(operation: Operation, x: Shape, kernel: Shape, given: Any) -> Shape:
    *inputs, order = operation.get("dimension_numbers")
    left, right = (dict(zip(*pair, strict=True)) for pair in zip(inputs, (x, kernel), strict=True))
    lengths, window = ([each[n] for n in range(len(x) - 2)] for each in (left, right))
    places = _windows(
        operation, lengths, window, ("window_strides", "lhs_dilation", "rhs_dilation")
    )
    sizes: dict[Any, Any] = {"b": left["b"], "f": right["o"], **dict(enumerate(places))}
    return [sizes[key] for key in order]


_BY_POSITION = "while", "sort", "scatter", "optimization_barrier"
_RULES: dict[str, Callable[..., Shape]] = {
    **{name.removeprefix("stablehlo."): lambda *_, given: given[-1][:] for name in SHAPED},
    **{"transpose": _transpose, "concatenate": _concatenate, "reduce": _reduce},
    **{"dot_general": _dot_general, "gather": _gather, "dynamic_gather": _gather},
    **{"real_dynamic_slice": _slice, "pad": _pad, "dynamic_pad": _pad},
    **{"reduce_window": _reduce_window, "convolution": _convolution},
    "triangular_solve": lambda _, a, b, given: b,
}
