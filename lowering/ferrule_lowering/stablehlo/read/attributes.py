"""Reads types and attributes, as MLIR itself prints them."""

import functools
import math
import re
from typing import Any, NamedTuple

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import DType, NumPyArray
from ferrule.errors import UnsupportedError
from ferrule_lowering.stablehlo.write.syntax import element_type

STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_DTYPES = {
    element_type(dtype): dtype for dtype in dtypes.SHORT_NAMES if dtypes.bit_width(dtype) > 1
}


class Type(NamedTuple):
    text: str
    #: None stands for `?`. A type other than a ranked tensor has shape () and is its own element.
    shape: tuple[int | None, ...]
    element: str
    #: The text of each axis's size, where a symbolic size is known.
    sizes: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        """Whether this is a ranked tensor of a dtype that Ferrule has."""
        return self.element in _DTYPES and self.text != self.element

    @property
    def dtype(self) -> DType:
        if not self.is_numeric:
            raise UnsupportedError(f"Ferrule lacks the type {self.text}")
        return _DTYPES[self.element]

    @property
    def size(self) -> int:
        """The number of elements, with 1 for each `?`."""
        return math.prod(size for size in self.shape if size is not None)


@functools.lru_cache(maxsize=4096)
def read_type(text: str) -> Type:
    if not (found := re.fullmatch(r"tensor<((?:(?:\d+|\?)x)*)([^*].*)>", text)):
        return Type(text, (), text)
    sizes = (None if size == "?" else int(size) for size in found[1].split("x")[:-1])
    return Type(text, tuple(sizes), split(found[2])[0])


def split(text: str, separator: str = ", ") -> list[str]:
    """Splits `text` at each separator that is outside all brackets and strings."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(rf"{STRING}|{separator}|->| [<>]= |([<(\[{{])|([>)\]}}])", text):
        depth += bool(token[1]) - bool(token[2])
        if not depth and token[0] == separator:
            parts.append(text[start : token.start()])
            start = token.end()
    return [*parts, text[start:]] if text else []


def entries(text: str) -> dict[str, str]:
    """Parses `a = 1, b = 2` into the text of each value. A key with no value maps to "true"."""
    pairs = ([*split(entry, " = "), "true"] for entry in split(text))
    return {unquoted(key): value for key, value, *_ in pairs}


def unquoted(text: str) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return escape[1] if len(escape[1]) == 1 else bytes.fromhex(escape[1].decode())

    if not text.startswith('"'):
        return text
    return re.sub(rb"\\([0-9A-F]{2}|.)", byte, text[1:-1].encode()).decode(errors="replace")


def decode(text: str) -> Any:
    """Parses an attribute; an unknown kind stays text. Results are cached: do not mutate them."""
    return _remembered(text) if len(text) < 1000 else _decode(text)


@functools.lru_cache(maxsize=4096)
def _remembered(text: str) -> Any:
    return _decode(text)


def _decode(text: str) -> Any:
    value, *typed = split(text, " : ")
    if value.startswith("dense<"):
        return _dense(value[6:-1], read_type(typed[0]))
    if value[0] in '"@':
        return unquoted(value.removeprefix("@"))
    if value[0] == "[":
        return tuple(map(decode, split(value[1:-1])))
    if value.startswith("array<"):
        return tuple(map(decode, split(value[:-1].partition(": ")[2])))
    if value.startswith("#stablehlo.conv<["):
        return tuple(map(decode, re.findall(r"\[.*?\]", value)))
    if found := re.fullmatch(r"#\w+<\w+ (\w+)>", value):
        return found[1]
    if found := re.fullmatch(r"\{(.*)\}|#[\w.]+<(\w+ = .*|)>", value):
        return {key: decode(each) for key, each in entries(found[1] or found[2] or "").items()}
    if re.fullmatch(r"-?\d+(\.\d*(e[-+]?\d+)?)?", value, re.IGNORECASE):
        return float(value) if "." in value else int(value)
    return {"true": True, "false": False}.get(value, value)


def _dense(text: str, kind: Type) -> NumPyArray:
    """Parses a `dense<...>` attribute. A splat is broadcast, so it stores a single element."""
    dtype, shape = kind.dtype, tuple(size or 0 for size in kind.shape)
    if text.startswith('"'):
        values = np.frombuffer(bytes.fromhex(text[3:-1]), dtype)
    else:
        part, words = dtypes.real_dtype(dtype), re.findall(r"[^\s,\[\]()]+", text)
        values = np.array([_number(word, part) for word in words], part).view(dtype)
    if kind.size * dtype.itemsize >= 2**63:
        return values[:1].reshape((1,) * len(shape))  # NumPy cannot represent an array this large
    return np.broadcast_to(values[0], shape) if values.size == 1 else values.reshape(shape)


def _number(word: str, dtype: DType) -> Any:
    if word.startswith("0x"):
        return np.array(int(word, 16), f"u{dtype.itemsize}").view(dtype)[()]
    if dtype == dtypes.BOOL:
        return word == "true"
    return dtype.type(float(word) if dtypes.is_float(dtype) else int(word))
