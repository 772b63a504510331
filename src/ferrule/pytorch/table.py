"""The table of ATen operators. Each module of this package adds its rows when imported.

A row is a function that takes the positional arguments of the operator's schema, with defaults
filled in. It may also name keywords: the schema's own, `dtype` (of the first result), `common` (the
dtype to which PyTorch promotes the first two operands) and `node`. The caller casts its results to
the dtypes that PyTorch gives them.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.dtypes import DType
from ferrule.numpy.promotion import traced
from ferrule.trace.tracer import Traced, Tracer

Row = TypeVar("Row", bound=Callable[..., Any])
#: By names such as "add.Tensor".
OPERATORS: dict[str, Callable[..., Any]] = {}
#: The overloads that differ only in which operands are Python numbers.
_ALIKE = "default", "Tensor", "Scalar", "Tensor_Tensor", "Tensor_Scalar"


def aten(*names: str) -> Callable[[Row], Row]:
    """Registers a row for `names`. A name without an overload stands for all in `_ALIKE`."""

    def add(row: Row) -> Row:
        for name in names:
            keys = [name] if "." in name else [f"{name}.{each}" for each in _ALIKE]
            OPERATORS.update(dict.fromkeys(keys, row))
        return row

    return add


def as_array(x: Any, dtype: DType) -> Traced:
    """Converts `x` to a traced array of `dtype`. A Python integer wraps around, as in PyTorch."""
    if isinstance(x, Tracer | dims.Dim):
        return Tracer(traced(x).value).astype(dtype)
    with np.errstate(over="ignore"):
        return traced(np.asarray(x).astype(dtype))


def wide(x: Traced) -> Traced:
    """Widens 16-bit floats to float32, in which PyTorch computes them."""
    return x.astype(dtypes.widened(x.dtype))


def along(axis: int, rank: int, index: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * (axis % max(rank, 1)), index)


def with_axis(x: Traced) -> Traced:
    """Gives a 0-d array one axis, as PyTorch accepts the axis 0 or -1 for it."""
    return x if x.ndim else x[None]


def for_each(values: Sequence[Size], rank: int) -> list[Any]:
    return list(values) * rank if len(values) == 1 else list(values)
