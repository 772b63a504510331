"""Tensors, dtypes, sizes and nests, between PyTorch and Ferrule."""

import functools
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import sympy
import torch

from ferrule import dims, dtypes, nesting
from ferrule.conversion import to_numpy
from ferrule.dims import Size
from ferrule.dtypes import DType, NumPyArray
from ferrule.errors import DTypeError, StructureError, UnsupportedError

#: By the names of sympy's classes, and of PyTorch's own.
_ON_SIZES: dict[str, Any] = {
    **{"Add": operator.add, "Mul": operator.mul, "Pow": operator.pow, "PowByNatural": operator.pow},
    **dict.fromkeys(["FloorDiv", "CleanDiv"], operator.floordiv),
    **dict.fromkeys(["Mod", "PythonMod"], operator.mod),
    **{"Min": dims.minimum, "Max": dims.maximum},
}


def dtype_of(dtype: torch.dtype) -> DType:
    name = str(dtype).removeprefix("torch.")
    if (found := next((x for x in dtypes.SHORT_NAMES if x.name == name), None)) is None:
        raise DTypeError(f"from_torch: the dtype {dtype} is not supported")
    return found


def shared_array(tensor: torch.Tensor) -> NumPyArray:
    """Converts `tensor` to NumPy, sharing its memory if it is on the CPU."""
    tensor, dtype = tensor.detach().cpu().resolve_conj(), dtype_of(tensor.dtype)
    if dtype.kind in "biufc" and dtype.isbuiltin == 1:
        return tensor.numpy()
    return tensor.view(getattr(torch, f"int{8 * dtype.itemsize}")).numpy().view(dtype)


def as_tensor(value: Any) -> Any:
    if isinstance(value, torch.Tensor) or not hasattr(value, "__array__"):
        return value
    array = np.array(to_numpy(value, "from_torch: an example"))
    data = torch.from_numpy(array.reshape(-1).view(np.uint8))
    return data.view(getattr(torch, array.dtype.name)).reshape(array.shape)


def size_of(size: Any, symbols: Mapping[Any, Size]) -> Size:
    """Converts an integer, a `SymInt` or a sympy expression to a size."""
    expression = size.node.expr if isinstance(size, torch.SymInt) else sympy.sympify(size)
    if expression.is_Integer or expression in symbols:
        return int(expression) if expression.is_Integer else symbols[expression]
    if (function := _ON_SIZES.get(type(expression).__name__)) is None:
        raise UnsupportedError(f"from_torch: the size {expression} is not supported")
    return functools.reduce(function, (size_of(each, symbols) for each in expression.args))


def _children(spec: Any) -> list[Any]:
    return list(spec.children())


def _keys(spec: Any) -> Sequence[Any]:
    """Returns the keys of a node in a PyTorch pytree."""
    count, context = spec.num_children, spec.context
    if isinstance(context, type):  # a named tuple
        return getattr(context, "_fields", range(count))
    # A dataclass lists the fields that it has, and then those that are None.
    for keys in context, *(context[:1] if isinstance(context, list | tuple) else ()):
        if (
            isinstance(keys, list | tuple)
            and len(keys) == count
            and all(type(k) in (str, int) for k in keys)
        ):
            return keys
    return range(count)


def unflattened(spec: Any, leaves: Iterator[Any]) -> Any:
    """Rebuilds a pytree from `leaves`. A class of PyTorch or of the model becomes a named tuple."""
    if spec.is_leaf():
        return next(leaves)
    children, keys = [unflattened(each, leaves) for each in _children(spec)], _keys(spec)
    if isinstance(keys, range):
        return children if spec.type is list else tuple(children)
    if spec.type.__module__ in ("builtins", "collections") and isinstance(spec.type, type):
        return dict(zip(keys, children, strict=True))
    name = (spec.context if isinstance(spec.context, type) else spec.type).__name__
    return nesting.record(name, tuple(keys), children)


def flattened(spec: Any, value: Any, what: str) -> list[Any]:
    """Returns the leaves of `value`, in the order of the pytree `spec`."""
    if spec.is_leaf():
        return [value]
    keys = _keys(spec)
    try:
        is_record = not isinstance(value, Mapping) and not isinstance(keys, range)
        children = [getattr(value, key) if is_record else value[key] for key in keys]
        fits = is_record or (isinstance(value, Mapping | list | tuple) and len(value) == len(keys))
    except (LookupError, AttributeError, TypeError):
        fits = False
    if not fits:
        raise StructureError(f"{what} must have the items {list(keys)}, as the example had")
    parts = zip(_children(spec), children, keys, strict=True)
    return [x for each, child, key in parts for x in flattened(each, child, f"{what}.{key}")]
