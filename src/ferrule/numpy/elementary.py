"""Exponentials, logarithms and trigonometry."""

import math

import numpy as np

from ferrule.ir import Var
from ferrule.numpy.ufuncs import ufunc
from ferrule.ops import elementwise as ops
from ferrule.ops.pointwise import add, multiply, negative, select, subtract

for _primitive in (
    *(ops.sqrt, ops.exp, ops.expm1, ops.log, ops.log2, ops.log10, ops.log1p),
    *(ops.sin, ops.cos, ops.tanh, ops.arctan2),
):
    ufunc(getattr(np, _primitive.name))(_primitive)


def _other_leg(x: Var) -> Var:
    return ops.sqrt(multiply(subtract(1, x), add(1, x)))


ufunc(np.exp2)(lambda x: ops.power(2, x))
ufunc(np.tan)(lambda x: ops.divide(ops.sin(x), ops.cos(x)))
ufunc(np.arctan)(lambda x: ops.arctan2(x, 1))
ufunc(np.arcsin)(lambda x: ops.arctan2(x, _other_leg(x)))
ufunc(np.arccos)(lambda x: ops.arctan2(_other_leg(x), x))
ufunc(np.radians)(ufunc(np.deg2rad)(lambda x: multiply(x, math.pi / 180)))
ufunc(np.degrees)(ufunc(np.rad2deg)(lambda x: multiply(x, 180 / math.pi)))


@ufunc(np.cosh)
def cosh(x: Var) -> Var:
    # Squaring exp(x / 2) reaches the largest results, where exp(x) has overflowed.
    up, down = ops.exp(multiply(x, 0.5)), ops.exp(multiply(x, -0.5))
    return add(multiply(multiply(up, 0.5), up), multiply(multiply(down, 0.5), down))


@ufunc(np.sinh)
def sinh(x: Var) -> Var:
    return multiply(ops.tanh(x), cosh(x))


@ufunc(np.logaddexp)
def logaddexp(x: Var, y: Var) -> Var:
    # A select, not abs and maximum, whose conventions at a tie would zero the second derivative.
    first = ops.greater(x, y)
    high, low = select(first, x, y), select(first, y, x)
    same_infinity = ops.bitwise_and(ops.equal(x, y), ops.equal(ops.absolute(x), np.inf))
    gap = select(same_infinity, 0, subtract(high, low))
    return add(high, ops.log1p(ops.exp(negative(gap))))
