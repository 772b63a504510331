"""Elementwise operators, with PyTorch's promotion."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dtypes, nn
from ferrule.autodiff.derivatives import detach
from ferrule.control.checks import require
from ferrule.dtypes import DType
from ferrule.errors import DivisionError
from ferrule.pytorch.table import as_array, aten, wide
from ferrule.trace.tracer import Traced, Tracer


def _operand(x: Any, dtype: DType) -> Traced:
    """Casts an operand for computing. A number used with 16-bit floats keeps float32 precision."""
    return (
        wide(as_array(x, dtype))
        if isinstance(x, Tracer) and not x.weak
        else as_array(x, dtypes.widened(dtype))
    )


def _in_result_dtype(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands, dtype: function(*(_operand(x, dtype) for x in operands))


def _in_common_dtype(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, y, *, common: function(as_array(x, common), as_array(y, common))


def _rounding(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x: function(x) if dtypes.is_inexact(x.dtype) else x


def _divisor(y: Traced) -> Traced:
    if not dtypes.is_inexact(y.dtype):
        require((y != 0).value, DivisionError, "an integer is divided by zero")
    return y


def _power(x: Traced, y: Traced) -> Traced:
    """An integer to a negative power is 0, unless it is 1 or -1."""
    if dtypes.is_inexact(x.dtype):
        return np.power(x, y)
    return np.where((y < 0) & (np.abs(x) != 1), 0, np.power(x, np.where(y < 0, y & 1, y)))


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "sqrt")},
    **{
        name: getattr(np, name)
        for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p")
    },
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "tan2")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sinh", "cosh", "tanh")},
    **{f"bitwise_{name}": getattr(np, f"bitwise_{name}") for name in ("and", "or", "xor", "not")},
    **dict.fromkeys(["__lshift__", "bitwise_left_shift"], np.left_shift),
    **dict.fromkeys(["__rshift__", "bitwise_right_shift"], np.right_shift),
    **{name: getattr(np, name) for name in ("maximum", "minimum", "fmax", "fmin", "hypot")},
    **{name: getattr(np, name) for name in ("copysign", "nextafter", "logaddexp")},
    **{"neg": np.negative, "mul": np.multiply, "div": np.divide, "erf": nn.erf},
    **{"sigmoid": nn.sigmoid, "relu": nn.relu},
    "silu": lambda x: x * nn.sigmoid(x),
    "reciprocal": lambda x: 1 / x,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "fmod": lambda x, y: np.fmod(x, _divisor(y)),
    "remainder": lambda x, y: x % _divisor(y),
    "sign": lambda x: x if x.dtype == bool else np.where(np.isnan(x), 0, np.sign(x)),
    "leaky_relu": lambda x, slope: np.where(x > 0, x, x * slope),
    "hardtanh": lambda x, low, high: np.where(x <= low, low, np.where(x >= high, high, x)),
    "elu": lambda x, alpha, scale, inner: np.where(x > 0, x, np.expm1(x * inner) * alpha) * scale,
}
_COMPARISONS = {
    **{"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal},
    **{"gt": np.greater, "ge": np.greater_equal},
}
_AS_THEY_ARE: dict[str, Callable[..., Any]] = {
    **{f"logical_{x}": getattr(np, f"logical_{x}") for x in ("and", "or", "xor", "not")},
    **{name: getattr(np, name) for name in ("abs", "isnan", "isinf", "real", "imag", "angle")},
    **{name: _rounding(getattr(np, name)) for name in ("floor", "ceil", "trunc")},
    **dict.fromkeys(["_conj", "conj_physical"], np.conjugate),
    "round": _rounding(np.rint),
    "detach": detach,
    "view_as_real": lambda z: np.stack([z.real, z.imag], -1),
}
for _name, _function in _ARITHMETIC.items():
    aten(_name)(_in_result_dtype(_function))
for _name, _function in _COMPARISONS.items():
    aten(_name)(_in_common_dtype(_function))
for _name, _function in _AS_THEY_ARE.items():
    aten(_name)(_function)


def _scaled(y: Any, alpha: Any, dtype: DType) -> Traced:
    is_one = not isinstance(alpha, Tracer) and alpha == 1
    return _operand(y, dtype) if is_one else _operand(y, dtype) * _operand(alpha, dtype)


@aten("add")
def _add(x: Any, y: Any, alpha: Any = 1, *, dtype: DType) -> Traced:
    return _operand(x, dtype) + _scaled(y, alpha, dtype)


@aten("sub")
def _subtract(x: Any, y: Any, alpha: Any = 1, *, dtype: DType) -> Traced:
    return _operand(x, dtype) - _scaled(y, alpha, dtype)


@aten("pow")
def _pow(x: Any, y: Any, *, dtype: DType) -> Traced:
    if type(y) not in (int, float) or dtype == dtypes.BOOL:
        return _power(_operand(x, dtype), _operand(y, dtype))
    x = _operand(x, dtype)
    return 1 / np.sqrt(x) if y == -0.5 else x**y


@aten("div.Tensor_mode", "div.Scalar_mode")
def _divide(x: Any, y: Any, *, rounding_mode: str | None, dtype: DType) -> Traced:
    x, y = _operand(x, dtype), _divisor(_operand(y, dtype))
    if rounding_mode == "floor":
        return x // y
    if not dtypes.is_inexact(dtype):
        return (x - np.fmod(x, y)) // y
    return np.trunc(x / y) if rounding_mode else x / y


@aten("clamp")
def _clamp(x: Traced, low: Any, high: Any, *, dtype: DType) -> Traced:
    bounds = (None if each is None else as_array(each, dtype) for each in (low, high))
    return np.clip(as_array(x, dtype), *bounds)


@aten("where.self")
def _where(condition: Traced, x: Traced, y: Traced, *, dtype: DType) -> Traced:
    return np.where(condition, as_array(x, dtype), as_array(y, dtype))


@aten("gelu")
def _gelu(x: Traced, *, approximate: str) -> Traced:
    return nn.gelu(x, approximate == "tanh")


@aten("complex")
def _complex(x: Traced, y: Traced, *, dtype: DType) -> Traced:
    return np.stack(np.broadcast_arrays(x, y), -1).view(dtype)[..., 0]


@aten("view_as_complex")
def _as_complex(x: Traced, *, dtype: DType) -> Traced:
    return _complex(x[..., 0], x[..., 1], dtype=dtype)


@aten("native_dropout")
def _dropout(x: Traced, *_: Any) -> tuple[Traced, Traced]:
    """Is the identity, as `from_torch` has already rejected any dropout that is active."""
    return x, np.ones_like(x, bool)


aten("polar")(
    lambda r, angle, *, dtype: _complex(r * np.cos(angle), r * np.sin(angle), dtype=dtype)
)
