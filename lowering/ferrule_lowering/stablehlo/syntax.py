"""How MLIR spells types, numbers and strings."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ferrule.dtypes import BFLOAT16, DType, NumPyArray, is_float, widened
from ferrule.spec import Spec


def element_type(dtype: DType) -> str:
    if dtype == BFLOAT16:
        return "bf16"
    return "i1" if dtype.kind == "b" else f"{dtype.kind.replace('u', 'ui')}{8 * dtype.itemsize}"


def tensor_type(spec: Spec) -> str:
    sizes = "".join(f"{size}x" if isinstance(size, int) else "?x" for size in spec.shape)
    return f"tensor<{sizes}{element_type(spec.dtype)}>"


def number(value: Any) -> str:
    """A NumPy scalar, in the shortest form that MLIR reads back to the same bits."""
    if not is_float(value.dtype):
        return str(value.item()).lower()
    if np.isfinite(value):
        scientific = value != 0 and not 1e-4 <= abs(float(value)) < 1e16
        text = (np.format_float_scientific if scientific else np.format_float_positional)(
            value.astype(widened(BFLOAT16)) if value.dtype == BFLOAT16 else value, trim="0"
        )
        if value.dtype.type(float(text)) == value:  # MLIR rounds twice, through a double
            return text
    return f"0x{int(value.view(f'u{value.itemsize}')):0{2 * value.itemsize}X}"


def dense(value: NumPyArray) -> str:
    def nest(part: Any) -> str:
        return f"[{', '.join(map(nest, part))}]" if part.ndim else number(part[()])

    return f"dense<{nest(value)}>"


def string(text: str) -> str:
    """A string literal. Nothing in `text` can end it."""
    data = text.encode(errors="backslashreplace")
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in data)
    return f'"{"".join(plain)}"'


def identifier(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]|^(?![A-Za-z_])", "_", text)


def joined(items: Iterable[Any]) -> str:
    return ", ".join(map(str, items))


def array(items: Iterable[Any]) -> str:
    return f"[{joined(items)}]"
