"""The parts of complex arrays, and the ufuncs on them.

The inverse functions follow Kahan, "Branch cuts for complex elementary functions". On a cut, the
sign of a zero chooses the side.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.numpy.arithmetic import repeated_product
from ferrule.numpy.promotion import traced
from ferrule.numpy.ufuncs import ON_COMPLEX
from ferrule.ops.complexes import conjugate, from_parts, imag, real
from ferrule.ops.pointwise import ELEMENTWISE
from ferrule.ops.shape import known_value
from ferrule.trace.dispatch import implements
from ferrule.trace.storage import Lens
from ferrule.trace.tracer import Traced, Tracer

#: Whole exponents up to this are unrolled into products, as in NumPy.
_LARGEST_UNROLLED_POWER = 99


def joined(x: Traced, y: Traced) -> Traced:
    """Returns x + iy. Computing `1j * y` instead would give NaN for an infinite y."""
    return Tracer(from_parts(x.value, y.value))


def by_parts(function: Callable[[Traced], Traced], z: Traced) -> Traced:
    return joined(function(z.real), function(z.imag)) if np.iscomplexobj(z) else function(z)


def _part(z: Traced, read: Any, write: Any) -> Traced:
    if z.weak:
        return Tracer(read(z.value), weak=True)
    return z.viewed(Lens(read, write, tuple(2 * stride for stride in z.element_strides)))


@implements(np.real)
def _real(val: Any) -> Traced:
    if not np.iscomplexobj(z := traced(val)):
        return z
    return _part(z, real, lambda old, new: from_parts(new, imag(old)))


@implements(np.imag)
def _imag(val: Any) -> Traced:
    if not np.iscomplexobj(z := traced(val)):
        return np.broadcast_to(np.zeros_like(z), z.shape)
    return _part(z, imag, lambda old, new: from_parts(real(old), new))


@implements(np.angle)
def angle(z: Any, deg: bool = False) -> Traced:
    z = traced(z)
    radians = np.arctan2(z.imag if np.iscomplexobj(z) else 0, z.real)
    return radians * (180 / math.pi) if deg else radians


implements(np.iscomplexobj)(lambda x: dtypes.is_complex(traced(x).dtype))
implements(np.isrealobj)(lambda x: not dtypes.is_complex(traced(x).dtype))
implements(np.isreal)(lambda x: traced(x).imag == 0)
implements(np.iscomplex)(lambda x: traced(x).imag != 0)


def _primitive(name: str) -> Callable[..., Traced]:
    return lambda *operands: Tracer(ELEMENTWISE[name](*(x.value for x in operands)))


def _rotated(z: Traced) -> Traced:
    return joined(-z.imag, z.real)


def _on_its_side(function: Callable[[Traced], Traced]) -> Callable[[Traced], Traced]:
    """Returns z -> -i f(iz), which converts between circular and hyperbolic functions."""

    def twin(z: Traced) -> Traced:
        result = function(_rotated(z))
        return joined(result.imag, -result.real)

    return twin


def _roots(z: Traced) -> tuple[Traced, Traced]:
    """Returns sqrt(1 - z) and sqrt(1 + z)."""
    return np.sqrt(joined(1 - z.real, -z.imag)), np.sqrt(joined(1 + z.real, z.imag))


def _is_imaginary_nan(z: Traced) -> Traced:
    """Whether z is 0 + NaN i. One part of an inverse function is constant on the imaginary axis."""
    return (z.real == 0) & np.isnan(z.imag)


def _arcsin(z: Traced) -> Traced:
    (a, b), is_far = _roots(z), np.isinf(z)
    x = np.arctan2(z.real, np.where(is_far, np.abs(z.imag), (a * b).real))
    y = np.arcsinh(a.real * b.imag - a.imag * b.real)
    return joined(
        np.where(_is_imaginary_nan(z), z.real, x), np.where(is_far, np.copysign(np.inf, z.imag), y)
    )


def _turn(z: Traced, rise: Traced, half: tuple[Traced, Traced]) -> Traced:
    """Returns twice the angle of `half` or, for infinite z, the angle of `z.real + 1j * rise`."""
    is_far = np.isinf(z)
    angle = np.arctan2(np.where(is_far, rise, half[0]), np.where(is_far, z.real, half[1]))
    return np.where(_is_imaginary_nan(z), math.pi / 2, np.where(is_far, angle, 2 * angle))


def _arccos(z: Traced) -> Traced:
    a, b = _roots(z)
    y = np.arcsinh(b.real * a.imag - b.imag * a.real)
    return joined(
        _turn(z, np.abs(z.imag), (a.real, b.real)),
        np.where(np.isinf(z), -np.copysign(np.inf, z.imag), y),
    )


def _arccosh(z: Traced) -> Traced:
    a, b = (np.sqrt(joined(z.real + shift, z.imag)) for shift in (-1, 1))
    x = np.arcsinh(a.real * b.real + a.imag * b.imag)
    return joined(np.where(np.isinf(z), np.inf, x), _turn(z, z.imag, (a.imag, b.real)))


def _arctanh(z: Traced) -> Traced:
    is_left, is_far, y = np.signbit(z.real), np.isinf(z), z.imag
    x = np.where(is_left, -z.real, z.real)
    reach = np.hypot(1 - x, y)  # the sum of squares itself may overflow or underflow
    is_pole = reach < 2.0**-20
    spread = np.where(is_pole, np.log(2 / reach) / 2, np.log1p(x / reach / reach * 4) / 4)
    spread = np.where(is_far | _is_imaginary_nan(z), 0, spread)
    turn = np.arctan2(y / reach, (1 - x) / reach * (0.5 + x / 2) - y / reach * (y / 2)) / 2
    turn = np.where(is_far & ~np.isnan(y), np.copysign(math.pi / 2, y), turn)
    return joined(np.where(is_left, -spread, spread), np.where(reach == 0, y, turn))


def _power(x: Traced, y: Traced) -> Traced:
    known = known_value(y.value)
    exponent: Any = known.item() if known is not None and known.size == 1 else None
    if exponent == 0.5:
        return np.sqrt(x)
    if exponent in range(-_LARGEST_UNROLLED_POWER, _LARGEST_UNROLLED_POWER + 1):
        product: Traced = Tracer(repeated_product(x.value, int(abs(exponent))))
        return 1 / product if exponent.real < 0 else product
    return _primitive("power")(x, y)


def _sign(z: Traced) -> Traced:
    size, is_on_axis = np.abs(z), np.isinf(z.real) ^ np.isinf(z.imag)

    def part(x: Traced) -> Traced:
        far = np.where(np.isinf(x), np.sign(x), 0)
        return np.where(is_on_axis | (size == 0), far, x / size)

    return by_parts(part, z)


def _by_both_parts(compare: np.ufunc, strictly: np.ufunc) -> Callable[[Traced, Traced], Traced]:
    def ordered(x: Traced, y: Traced) -> Traced:
        is_clear = strictly(x.real, y.real) & ~np.isnan(x.imag) & ~np.isnan(y.imag)
        return is_clear | ((x.real == y.real) & compare(x.imag, y.imag))

    return ordered


def _on_truth(logic: np.ufunc) -> Callable[..., Traced]:
    return lambda *operands: logic(*(z != 0 for z in operands))


ON_COMPLEX |= {
    **{
        getattr(np, x.name): _primitive(x.name)
        for x in ELEMENTWISE.values()
        if "c" in x.kinds and hasattr(np, x.name)
    },
    **{f: _on_truth(f) for f in (np.logical_and, np.logical_or, np.logical_xor, np.logical_not)},
    **dict.fromkeys([np.power, np.float_power], _power),
    np.positive: lambda z: z,
    np.conjugate: lambda z: Tracer(conjugate(z.value)),
    np.square: lambda z: z * z,
    np.reciprocal: lambda z: np.where(z == 0, complex(np.nan, np.nan), 1 / z),
    np.absolute: lambda z: np.hypot(z.real, z.imag),
    np.sign: _sign,
    np.rint: lambda z: by_parts(np.rint, z),
    np.isnan: lambda z: z != z,
    np.isinf: lambda z: np.isinf(z.real) | np.isinf(z.imag),
    np.isfinite: lambda z: np.isfinite(z.real) & np.isfinite(z.imag),
    np.exp2: lambda z: np.exp(by_parts(lambda x: x * math.log(2), z)),
    np.cosh: lambda z: np.cos(_rotated(z)),
    np.sinh: _on_its_side(np.sin),
    np.tan: _on_its_side(np.tanh),
    np.arcsin: _arcsin,
    np.arccos: _arccos,
    np.arctan: _on_its_side(_arctanh),
    np.arcsinh: _on_its_side(_arcsin),
    np.arccosh: _arccosh,
    np.arctanh: _arctanh,
    np.less: _by_both_parts(np.less, np.less),
    np.less_equal: _by_both_parts(np.less_equal, np.less),
    np.greater: _by_both_parts(np.greater, np.greater),
    np.greater_equal: _by_both_parts(np.greater_equal, np.greater),
    np.maximum: lambda x, y: np.where((x >= y) | np.isnan(x), x, y),
    np.minimum: lambda x, y: np.where((x <= y) | np.isnan(x), x, y),
    np.fmax: lambda x, y: np.where((x >= y) | np.isnan(y), x, y),
    np.fmin: lambda x, y: np.where((x <= y) | np.isnan(y), x, y),
}
