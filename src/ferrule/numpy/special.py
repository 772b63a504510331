"""SciPy's special functions, which reach a trace as ufuncs. Ferrule never imports SciPy."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.control.custom_rules import custom_jvp
from ferrule.errors import DTypeError
from ferrule.ir import Var
from ferrule.numpy.gammas import betaln, digamma, gamma, gammainc, gammaln, polynomial
from ferrule.numpy.ufuncs import as_ufunc, in_float32
from ferrule.ops import elementwise as ops
from ferrule.trace.dispatch import SCIPY_UFUNCS
from ferrule.trace.tracer import Traced, Tracer

__all__ = ["erf", "erfc", "gamma", "gammaln"]

_ROOT_2, _LOG_ROOT_TAU = math.sqrt(2), math.log(math.tau) / 2
#: Beyond this argument, a Bessel function's asymptotic series is accurate to the last bit.
_FAR = 20


def erf(x: Traced) -> Traced:
    return Tracer(ops.erf(x.value))


def ndtr(x: Traced) -> Traced:
    return Tracer(ops.normal_cdf(x.value))


def erfc(x: Traced) -> Traced:
    return 2 * ndtr(x * -_ROOT_2)


def log_ndtr(x: Traced) -> Traced:
    tail, far = ndtr(np.where(x > 0, -x, x)), np.minimum(x, -10)
    series: Any = 0
    for n in range(20 if x.dtype == dtypes.FLOAT64 else 6, 0, -1):
        series = (1 + series) * (1 - 2 * n) / (far * far)
    asymptote = np.log1p(series) - np.log(-far) - _LOG_ROOT_TAU - far * (far / 2)
    return np.where(x > 0, np.log1p(-tail), np.where(x < -10, asymptote, np.log(tail)))


def _small_erfinv(y: Traced) -> Traced:
    """Computes erfinv for abs(y) <= 0.5 by Halley's method, starting from a truncated series."""
    scaled = y * (math.sqrt(math.pi) / 2)
    x = scaled * polynomial(scaled * scaled, [1, 1 / 3, 7 / 30, 127 / 630])
    for _ in range(1 + (y.dtype == dtypes.FLOAT64)):
        step = (erf(x) - y) * np.exp(x * x) * (math.sqrt(math.pi) / 2)
        x = x - step / (1 + x * step)
    return x


def _lower_quantile(p: Traced) -> Traced:
    """Inverts `log_ndtr` by Halley's method, starting from Abramowitz and Stegun's 26.2.22."""
    target = np.log(p)
    t = np.sqrt(-2 * target)
    x = (2.30753 + 0.27061 * t) / polynomial(t, [1, 0.99229, 0.04481]) - t
    for _ in range(2):
        slope = np.exp(-x * x / 2 - _LOG_ROOT_TAU - (level := log_ndtr(x)))
        step = (level - target) / slope
        x = x - step / (1 + step * (x + slope) / 2)
    return np.where(p == 0, -np.inf, x)


@custom_jvp
def erfinv(y: Traced) -> Any:
    far = np.copysign(_lower_quantile((1 - np.abs(y)) / 2) / _ROOT_2, y)
    x = np.where(np.abs(y) < 0.5, _small_erfinv(y), far)
    return x, lambda dy: dy * np.exp(erfinv(y) ** 2) * (math.sqrt(math.pi) / 2)


@custom_jvp
def ndtri(p: Traced) -> Any:
    far = np.copysign(_lower_quantile(np.minimum(p, 1 - p)), p - 0.5)
    x = np.where(np.abs(p - 0.5) < 0.25, _small_erfinv(2 * p - 1) * _ROOT_2, far)
    return x, lambda dp: dp * np.exp(ndtri(p) ** 2 / 2 + _LOG_ROOT_TAU)


def logit(p: Traced) -> Traced:
    near = np.log1p(2 * p - 1) - np.log1p(1 - 2 * p)
    return np.where(np.abs(p - 0.5) < 0.2, near, np.log(p / (1 - p)))


def _times_logarithm(log: np.ufunc, x: Traced, y: Traced) -> Traced:
    return np.where((x == 0) & ~np.isfinite(factor := log(y)) & ~np.isnan(y), 0, x * factor)


def _scaled_bessel(order: int, x: Traced) -> Traced:
    size, is_double = np.abs(x), x.dtype == dtypes.FLOAT64
    near, far = np.clip(x, -_FAR, _FAR), np.maximum(size, _FAR)
    series: Any = 1
    for n in range(36 if is_double else 26, 0, -1):
        series = 1 + series * (near * near) * (1 / (4 * n * (n + order)))
    asymptote: Any = 1
    for n in range(24 if is_double else 6, 0, -1):
        asymptote = 1 + asymptote * (1 / far) * (((2 * n - 1) ** 2 - 4 * order) / (8 * n))
    asymptote = asymptote / np.sqrt(far) / math.sqrt(math.tau)
    if order:
        series, asymptote = series * near / 2, np.copysign(asymptote, x)
    return np.where(size < _FAR, series * np.exp(-size), asymptote)


def _register(name: str, function: Callable[..., Traced]) -> None:
    def compute(*values: Var) -> Var:
        return function(*map(Tracer, values)).value

    def refuse(*values: Sequence[Var]) -> Any:
        raise DTypeError(f"scipy.special.{name} does not support traced complex numbers")

    SCIPY_UFUNCS[name] = functools.cache(lambda ufunc: as_ufunc(ufunc, in_float32(compute), refuse))


for _function in (betaln, erf, erfc, gamma, gammainc, gammaln, log_ndtr, logit, ndtr):
    _register(_function.__name__, _function)
_register("erfinv", erfinv)
_register("ndtri", ndtri)
_register("psi", digamma)
_register("expit", lambda x: Tracer(ops.logistic(x.value)))
_register("xlogy", functools.partial(_times_logarithm, np.log))
_register("xlog1py", functools.partial(_times_logarithm, np.log1p))
_register("i0e", functools.partial(_scaled_bessel, 0))
_register("i1e", functools.partial(_scaled_bessel, 1))
