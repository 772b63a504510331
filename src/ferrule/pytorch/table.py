"""The table of ATen's operators. Importing a family's module fills in its rows.

A row takes the positional arguments of the operator's schema, with their defaults. It also gets
each keyword that it names: the schema's own, `dtype` for that of its first result, `common` for
the dtype to which PyTorch promotes its first two operands, and `node`.
The caller casts its results to the dtypes that PyTorch gives them.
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
    """A name with no overload stands for all that are alike."""

    def add(row: Row) -> Row:
        for name in names:
            keys = [name] if "." in name else [f"{name}.{each}" for each in _ALIKE]
            OPERATORS.update(dict.fromkeys(keys, row))
        return row

    return add


def as_array(x: Any, dtype: DType) -> Traced:
    """A Python number wraps round, as in PyTorch."""
    if isinstance(x, Tracer | dims.Dim):
        return Tracer(traced(x).value).astype(dtype)
    with np.errstate(over="ignore"):
        return traced(np.asarray(x).astype(dtype))


def wide(x: Traced) -> Traced:
    """PyTorch computes 16-bit floats in float32."""
    return x.astype(dtypes.widened(x.dtype))


def along(axis: int, rank: int, index: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * (axis % max(rank, 1)), index)


def with_axis(x: Traced) -> Traced:
    """PyTorch lets an array with no axes have the axis 0 or -1."""
    return x if x.ndim else x[None]


def for_each(values: Sequence[Size], rank: int) -> list[Any]:
    return list(values) * rank if len(values) == 1 else list(values)
