"""How MLIR spells types, numbers and strings."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np

from ferrule.dtypes import (
    BFLOAT16,
    BOOL,
    LOW_PRECISION,
    DType,
    NumPyArray,
    bit_width,
    is_float,
    kind,
)
from ferrule.spec import Spec

#: The version of the portable text. It goes up when the same function gets a different graph.
VERSION = 1
#: Without this attribute, a consumer may round a product's operands, say to bfloat16.
FULL_PRECISION = "[#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]"

_SPELLED_OUT = {
    BFLOAT16: "bf16",
    **{np.dtype(f"complex{2 * bits}"): f"complex<f{bits}>" for bits in (32, 64)},
    **{x: f"f{name[1:].upper()}" for x, name in LOW_PRECISION.items() if is_float(x)},
    np.dtype(bool): "i1",
}
_stored_boolean = ContextVar("stored_boolean", default=BOOL)


def element_type(dtype: DType) -> str:
    return _SPELLED_OUT.get(dtype) or f"{kind(dtype).replace('u', 'ui')}{bit_width(dtype)}"


@contextlib.contextmanager
def storing_booleans_as(dtype: DType) -> Iterator[None]:
    """Writes boolean tensors as `dtype`, for functions that leave all arithmetic to kernels."""
    token = _stored_boolean.set(dtype)
    try:
        yield
    finally:
        _stored_boolean.reset(token)


def in_tensor(dtype: DType) -> DType:
    return _stored_boolean.get() if dtype == BOOL else dtype


def tensor_type(spec: Spec) -> str:
    sizes = "".join(f"{size}x" if isinstance(size, int) else "?x" for size in spec.shape)
    return f"tensor<{sizes}{element_type(in_tensor(spec.dtype))}>"


def number(value: Any) -> str:
    """Formats a NumPy scalar in the shortest form that MLIR reads back to the same bits."""
    if value.dtype.kind == "c":
        return f"({number(value.real)},{number(value.imag)})"
    if not is_float(value.dtype):
        return str(value.item()).lower()
    if np.isfinite(value):
        scientific = value != 0 and not 1e-4 <= abs(float(value)) < 1e16
        text = (np.format_float_scientific if scientific else np.format_float_positional)(
            value if isinstance(value, np.floating) else np.float32(value), trim="0"
        )
        if value.dtype.type(float(text)) == value:  # MLIR rounds twice, through a double
            return text
    return f"0x{int(value.view(f'u{value.itemsize}')):0{2 * value.itemsize}X}"


def dense(value: NumPyArray) -> str:
    def nest(part: Any) -> str:
        return f"[{', '.join(map(nest, part))}]" if part.ndim else number(part[()])

    return f"dense<{nest(value.astype(in_tensor(value.dtype)))}>"


def string(text: str) -> str:
    """Returns `text` as an escaped MLIR string literal."""
    data = text.encode(errors="backslashreplace")
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in data)
    return f'"{"".join(plain)}"'


def identifier(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]|^(?![A-Za-z_])", "_", text)


def joined(items: Iterable[Any]) -> str:
    return ", ".join(map(str, items))


def array(items: Iterable[Any]) -> str:
    return f"[{joined(items)}]"
