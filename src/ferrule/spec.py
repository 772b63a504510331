"""The type of an array: its shape and dtype."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NoReturn, cast

from numpy.typing import DTypeLike

from ferrule import dims, dtypes
from ferrule.dims import Dim, Shape, Size
from ferrule.errors import ShapeError, TraceError


class Spec:
    """Stands in for an array where only its `shape` and `dtype` matter.

    `device` is the target name of the `Array` that the `Spec` describes. Equality ignores it.

    >>> print(fr.Spec((fr.Dim("batch"), 8), "float32"))
    f32[batch,8]
    """

    __slots__ = ("device", "dtype", "shape")
    shape: Shape
    dtype: dtypes.DType
    device: str | None

    def __init__(
        self, shape: Size | Iterable[Size], dtype: DTypeLike, *, device: str | None = None
    ) -> None:
        object.__setattr__(self, "shape", as_shape(shape))
        object.__setattr__(self, "dtype", dtypes.canonical(dtype))
        object.__setattr__(self, "device", device)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Size:
        return dims.product(self.shape)

    @property
    def is_empty(self) -> bool:
        """Whether the array has no elements, whatever the sizes of its `Dim`s."""
        return dims.among(0, self.shape)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Spec):
            return False
        return self.dtype == other.dtype and dims.same(self.shape, other.shape)

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Spec is immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        return Spec, (self.shape, self.dtype), self.device

    def __setstate__(self, device: str) -> None:
        object.__setattr__(self, "device", device)

    def __repr__(self) -> str:
        return f"{dtypes.SHORT_NAMES[self.dtype]}[{','.join(map(str, self.shape))}]"

    def _refuse_to_read(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TraceError(
            f"the Spec {self} has no values: eval_shape gives only shapes and dtypes",
            "Call the function, or its jit, on real arrays to compute them.",
        )

    __array__ = __bool__ = __float__ = __int__ = __getitem__ = item = tolist = _refuse_to_read


def as_shape(shape: Any) -> Shape:
    is_scalar = type(shape) is not tuple and isinstance(shape, Integral | Dim)
    sizes = (shape,) if is_scalar else tuple(shape)
    if all(type(size) is int and size >= 0 for size in sizes):
        return cast(Shape, sizes)
    if not all(
        isinstance(size, Dim) or (isinstance(size, Integral) and int(size) >= 0) for size in sizes
    ):
        raise ShapeError(f"the shape {sizes} must hold Dims and integers that are not negative")
    return tuple(size if isinstance(size, Dim) else int(size) for size in sizes)


def is_static(shape: Shape) -> bool:
    return all(type(size) is int for size in shape)


def static(shape: Shape) -> tuple[int, ...]:
    """Returns `shape` as plain integers. Raises if a size is symbolic."""
    return tuple(map(int, shape))
