"""DLPack for the floats that NumPy lacks.

NumPy does all the work, on unsigned integers of the same width. Only the type code in the capsule
is changed, on the way in or out.
"""

import ctypes
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import DType, NumPyArray
from ferrule.errors import ExchangeError, FerruleError

#: Values of `DLDataTypeCode`.
_UNSIGNED = 1
_CODES: dict[DType, int] = {
    dtypes.BFLOAT16: 4,
    np.dtype("float8_e4m3fn"): 10,
    np.dtype("float8_e5m2"): 12,
    np.dtype("float8_e8m0fnu"): 14,
}
_DTYPES = {(code, 8 * dtype.itemsize): dtype for dtype, code in _CODES.items()}
#: The offset of the `DLTensor`, by capsule name. A versioned capsule starts with a version, two
#: pointers and flags.
_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 16 + 2 * ctypes.sizeof(ctypes.c_void_p)}

_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    """The first fields of a `DLTensor`."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
    )


def _tensor_in(capsule: Any) -> _Tensor:
    name = _name(capsule)
    return _Tensor.from_address(_pointer(capsule, name) + _OFFSETS[name])


class _Relabelled:
    """Wraps a DLPack producer, relabelling a float that NumPy lacks as unsigned. Keeps `dtype`."""

    def __init__(self, producer: Any) -> None:
        self._producer = producer
        self.dtype: DType | None = None

    def __dlpack__(self, **options: Any) -> Any:
        tensor = _tensor_in(capsule := self._producer.__dlpack__(**options))
        self.dtype = _DTYPES.get((tensor.code, tensor.bits))
        if self.dtype is not None:
            tensor.code = _UNSIGNED
        return capsule


def to_host(value: Any, what: str) -> NumPyArray:
    """Converts like `np.asarray`, and falls back on DLPack where `__array__` is absent or fails."""
    if not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    if hasattr(value, "__array__"):
        try:
            return np.asarray(value)
        except TypeError as error:  # as PyTorch raises for bfloat16
            if isinstance(error, FerruleError):
                raise
    return _from_dlpack(value, what)


def _from_dlpack(producer: Any, what: str) -> NumPyArray:
    """Converts like `np.from_dlpack`, also for bfloat16 and float8. The memory is shared."""
    relabelled = _Relabelled(producer)
    try:
        array = np.from_dlpack(relabelled)
    except (BufferError, RuntimeError) as error:
        raise ExchangeError(
            f"{what} is a {type(producer).__name__} that DLPack cannot bring in: {error}",
            "It must be in host memory, with elements of whole bytes. Convert it to a NumPy array.",
        ) from error
    return array if relabelled.dtype is None else array.view(relabelled.dtype)


def to_capsule(array: NumPyArray, **options: Any) -> Any:
    """Exports like `array.__dlpack__`, also for bfloat16 and float8."""
    if dtypes.bit_width(array.dtype) < 8:
        raise ExchangeError(
            f"DLPack cannot carry {array.dtype}, whose elements are smaller than a byte",
            f"Use np.asarray, or cast it with .astype(np.{dtypes.widened(array.dtype)}).",
        )
    code = _CODES.get(array.dtype)
    try:
        capsule = (array.view(f"u{array.itemsize}") if code else array).__dlpack__(**options)
    except BufferError as error:
        raise ExchangeError(f"DLPack cannot export this array: {error}") from None
    if code:
        _tensor_in(capsule).code = code
    return capsule
