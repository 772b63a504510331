"""The elementwise functions that are not linear, each with its derivative."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ferrule.dtypes import NumPyArray
from ferrule.errors import UnsupportedError
from ferrule.ir import Var
from ferrule.ops.base import Operand, Tangent
from ferrule.ops.pointwise import (
    ANY,
    BITS,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    ORDERED,
    REALS,
    Elementwise,
    add,
    convert,
    multiply,
    negative,
    scale,
    select,
    subtract,
)
from ferrule.ops.shape import full, is_all


def transcendental(
    ufunc: np.ufunc, *partials: Callable[..., Var], kinds: str = INEXACT
) -> Elementwise:
    return Elementwise(ufunc.__name__, ufunc, kinds, partials, exact=False)


def exact(ufunc: np.ufunc, kinds: str, *partials: Callable[..., Var]) -> Elementwise:
    return Elementwise(ufunc.__name__, ufunc, kinds, partials)


def comparison(ufunc: np.ufunc, kinds: str = ORDERED) -> Elementwise:
    return Elementwise(ufunc.__name__, ufunc, kinds, gives_bool=True)


@dataclass(frozen=True)
class Quotient(Elementwise):
    def vanishes(self, zero: Sequence[bool]) -> bool:
        return zero[0]

    def transpose(self, cotangent: Var, x: Operand, y: Operand) -> list[Tangent]:
        if not isinstance(y, Var):
            raise UnsupportedError("divide is not linear in its divisor")
        return [self(cotangent, y), None]


@dataclass(frozen=True)
class Power(Elementwise):
    def evaluate(self, *operands: NumPyArray) -> Any:
        """Computes C's pow, undoing NumPy's `sqrt` shortcut for 0.5 where x is -0 or -inf."""
        (x, y), result = operands, super().evaluate(*operands)
        if x.dtype.kind == "c" or not (is_root := y == 0.5).any():
            return result
        return np.where(is_root & ((x == 0) | (x == -np.inf)), np.abs(x), result)


@dataclass(frozen=True)
class Connective(Elementwise):
    """Bitwise and/or. On booleans, a constant operand either decides the result or drops out."""

    def simplify(self, *operands: Var) -> Var | None:
        neutral = self.function is np.bitwise_and
        for x, other in (operands, operands[::-1]) if operands[0].dtype == np.bool_ else ():
            if is_all(x, neutral):
                return other
            if is_all(x, not neutral):
                return x
        return super().simplify(*operands)


def _truncating_divide(x: NumPyArray, y: NumPyArray) -> Any:
    return x / y if x.dtype.kind in INEXACT else (x - np.fmod(x, y)) // y


def _share(wins: Var, x: Var, y: Var) -> Var:
    """Returns the partial derivative of maximum or minimum in one operand. A tie gives 0.5."""
    return select(equal(x, y), 0.5, convert(wins, x.dtype))


def _power_by_base(x: Var, y: Var, result: Var) -> Var:
    return scale(y, power(x, subtract(y, 1)))


def _power_by_exponent(x: Var, y: Var, result: Var) -> Var:
    return scale(result, log(select(equal(x, 0), 1, x)))


def _over_squared_radius(top: Var, y: Var, x: Var) -> Var:
    largest = maximum(absolute(x), absolute(y))  # rescale, as the squares may overflow
    x, y = divide(x, largest), divide(y, largest)
    slope = divide(divide(divide(top, largest), add(multiply(x, x), multiply(y, y))), largest)
    return select(equal(largest, np.inf), 0, slope)


def _tanh_slope(x: Var, y: Var) -> Var:
    return subtract(1, multiply(y, y))


def _logistic(x: NumPyArray) -> Any:
    small = np.exp(-np.abs(x))
    return np.where(x < 0, small, 1) / (1 + small)


def _each(function: Callable[[float], float]) -> Callable[[NumPyArray], Any]:
    """Vectorizes a scalar function from `math` that NumPy lacks."""
    return lambda x: np.vectorize(function, otypes=[float])(x.astype(float)).astype(x.dtype)


def _bell(x: Var, rate: float, height: float) -> Var:
    return multiply(exp(multiply(multiply(x, x), -rate)), height)


def _fmod_by_divisor(x: Var, y: Var, result: Var) -> Var:
    return rint(divide(subtract(result, x), y))


equal, not_equal = comparison(np.equal, ANY), comparison(np.not_equal, ANY)
less, less_equal = comparison(np.less), comparison(np.less_equal)
greater, greater_equal = comparison(np.greater), comparison(np.greater_equal)

bitwise_and = Connective("bitwise_and", np.bitwise_and, BITS)
bitwise_or = Connective("bitwise_or", np.bitwise_or, BITS)
bitwise_xor, invert = exact(np.bitwise_xor, BITS), exact(np.invert, BITS)
left_shift, right_shift = exact(np.left_shift, INTEGERS), exact(np.right_shift, INTEGERS)

floor, ceil, rint = exact(np.floor, FLOATS), exact(np.ceil, FLOATS), exact(np.rint, FLOATS)
sign = exact(np.sign, REALS)
absolute = exact(np.absolute, REALS, lambda x, y: sign(x))
maximum: Elementwise = exact(
    np.maximum,
    REALS,
    lambda x, y, result: _share(greater(x, y), x, y),
    lambda x, y, result: _share(less(x, y), x, y),
)
minimum = exact(np.minimum, REALS, *maximum.partials[::-1])

#: On integers, `divide` and `fmod` round toward zero as in C, and a zero divisor gives 0.
divide: Elementwise = Quotient(
    "divide",
    _truncating_divide,
    NUMBERS,
    (lambda x, y, result: divide(1, y), lambda x, y, result: negative(divide(result, y))),
)
fmod = exact(np.fmod, REALS, lambda x, y, result: full(x.shape, 1, x.dtype), _fmod_by_divisor)

sqrt = exact(np.sqrt, INEXACT, lambda x, y: divide(0.5, y))
power: Elementwise = Power(
    "power", np.power, INEXACT, (_power_by_base, _power_by_exponent), exact=False
)
exp = transcendental(np.exp, lambda x, y: y)
expm1 = transcendental(np.expm1, lambda x, y: exp(x))  # y + 1 would lose precision near y = -1
log = transcendental(np.log, lambda x, y: divide(1, x))
log2 = transcendental(np.log2, lambda x, y: divide(1 / np.log(2), x))
log10 = transcendental(np.log10, lambda x, y: divide(1 / np.log(10), x))
log1p = transcendental(np.log1p, lambda x, y: divide(1, add(x, 1)))
sin: Elementwise = transcendental(np.sin, lambda x, y: cos(x))
cos: Elementwise = transcendental(np.cos, lambda x, y: negative(sin(x)))
tanh = transcendental(np.tanh, _tanh_slope)
arctan2 = transcendental(
    np.arctan2,
    lambda y, x, result: _over_squared_radius(x, y, x),
    lambda y, x, result: _over_squared_radius(negative(y), y, x),
    kinds=FLOATS,
)
logistic: Elementwise = Elementwise(
    "logistic", _logistic, FLOATS, (lambda x, y: multiply(y, logistic(negative(x))),), exact=False
)
erf = Elementwise(
    "erf", _each(math.erf), FLOATS, (lambda x, y: _bell(x, 1, 2 / math.sqrt(math.pi)),), exact=False
)
#: The standard normal CDF. It is a primitive because a formula with erf loses the lower tail.
normal_cdf = Elementwise(
    "normal_cdf",
    _each(lambda x: math.erfc(-x / math.sqrt(2)) / 2),
    FLOATS,
    (lambda x, y: _bell(x, 0.5, 1 / math.sqrt(math.tau)),),
    exact=False,
)
