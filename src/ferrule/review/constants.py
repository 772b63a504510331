"""How constants are shown, and how two of them differ."""

import hashlib

import ml_dtypes
import numpy as np

from ferrule import dtypes
from ferrule.dtypes import NumPyArray
from ferrule.ir.primitive import SMALL_CONSTANT
from ferrule.review.nodes import SIZE, Node

_LONGEST = 48


def _array(node: Node) -> NumPyArray | None:
    if not (node.is_constant and node.operation and node.types[0].is_numeric):
        return node.array
    value = node.operation.get("value")
    return value if isinstance(value, np.ndarray) else None


def _elements(node: Node) -> str:
    return node.attributes["value"].rpartition(" : ")[0].removeprefix("dense<").removesuffix(">")


def is_uniform(node: Node) -> bool:
    if node.operation is None:
        return SIZE in node.attributes
    return _elements(node)[:1] not in '["'


def is_large(node: Node) -> bool:
    return node.types[0].size > SMALL_CONSTANT and not is_uniform(node)


def value_text(node: Node) -> str:
    """Returns a short text for a constant's value, or a hash of it if it is long."""
    if node.operation is None:
        return node.attributes.get(SIZE) or node.attributes["value"][1:16]
    text = _elements(node)
    if len(text) <= 4 * _LONGEST and (value := _array(node)) is not None:
        if is_uniform(node) and value.size and not np.isnan(value.flat[0]):
            text = str(value.flat[0]).lower()
        elif not is_uniform(node) and not np.isnan(value).any():
            text = f"[{', '.join(map(str, value.flat))}]".lower()
    return text if len(text) <= _LONGEST else f"#{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def is_retyped(old: Node, new: Node) -> bool:
    """Whether `old` and `new` are the same constant with different types."""
    if not (old.is_constant and new.is_constant) or old.types == new.types:
        return False
    a, b = _array(old), _array(new)
    if a is None or b is None or not (a.size and b.size):
        return False
    if is_uniform(old) and is_uniform(new):
        a, b = np.asarray(a.flat[0]), np.asarray(b.flat[0])
    elif is_uniform(old) or is_uniform(new):
        return False
    is_narrowed = a.dtype != b.dtype and a.ndim and all(dtypes.is_float(x.dtype) for x in (a, b))
    if a.dtype.itemsize > b.dtype.itemsize and a.dtype.kind == b.dtype.kind:
        a = a.astype(b.dtype)
    elif b.dtype.itemsize > a.dtype.itemsize and "i" not in (a.dtype.kind, b.dtype.kind):
        b = b.astype(a.dtype)
    if a.shape != b.shape:
        return False
    # Allow for rounding, as NumPy may have computed the constant separately in each dtype.
    rounding = 4 * float(ml_dtypes.finfo(a.dtype).eps) if is_narrowed else 0
    return np.allclose(a.astype(complex), b.astype(complex), rounding, 0, equal_nan=True)


def first_difference(old: Node, new: Node) -> str:
    """Describes how two constants differ if they are too long to show, and otherwise returns ""."""
    if old.types != new.types or not any(
        value_text(x).startswith(("#", "sha256")) for x in (old, new)
    ):
        return ""
    a, b = _array(old), _array(new)
    return "" if a is None or b is None else array_difference(a, b)


def array_difference(a: NumPyArray, b: NumPyArray) -> str:
    """Describes how two arrays of one type differ. Returns "" if their bits are equal."""
    bits = np.dtype((np.void, a.itemsize))
    differs = np.asarray(a.view(bits) != b.view(bits))
    if not (count := np.count_nonzero(differs)):
        return ""
    place = np.unravel_index(differs.argmax(), a.shape)
    return (
        f"{count:,} of {a.size:,} elements changed, first {list(map(int, place))} "
        f"from {a[place]!s} to {b[place]!s}{_trend(a[differs], b[differs]) if count > 1 else ''}"
    )


def _trend(before: NumPyArray, after: NumPyArray) -> str:
    if dtypes.kind(before.dtype) not in "fiu":
        return ""
    a, b = (x.astype(np.result_type(dtypes.widened(x.dtype), np.float32)) for x in (before, after))
    with np.errstate(all="ignore"):
        for words, change, none in ("by a factor of", b / a, 1), ("by", b - a, 0):
            is_even = np.isfinite(change[0]) and np.allclose(change, change[0], 1e-5, 0)
            if is_even and not np.isclose(change[0], none, 1e-4, 0):
                return f", and each {words} {change[0]:.5g}"
        return f", and by at most {np.abs(b - a).max():.3g}"
