"""Elementwise functions: activations, dropout and one-hot encoding."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.control.checks import require
from ferrule.errors import ArgumentError
from ferrule.numpy.creation import known_shape
from ferrule.numpy.grids import count_to
from ferrule.numpy.promotion import float_dtype, traced
from ferrule.ops import elementwise as ops
from ferrule.random import bernoulli
from ferrule.trace.running import staged
from ferrule.trace.tracer import Traced, Tracer


def floats(x: Any) -> Traced:
    x = traced(x)
    return x.astype(float_dtype(x.dtype))


def computed_wide(function: Callable[[Traced], Traced], x: Any) -> Traced:
    """Applies `function` to `x` as floats. For 16 bits it uses float32, and rounds once."""
    x = floats(x)
    return Tracer(function(x.astype(dtypes.widened(x.dtype))).astype(x.dtype).value)


@staged
def relu(x: Any) -> Any:
    """Returns max(x, 0). The derivative at 0 is 0.

    >>> fr.nn.relu(np.array([-1.0, 2.0]))
    array([0., 2.])
    """
    x = traced(x)
    return np.where(x <= 0, x.dtype.type(0), x)[()]


@staged
def sigmoid(x: Any) -> Any:
    """Returns 1 / (1 + exp(-x)), without overflow.

    >>> fr.nn.sigmoid(np.zeros(1))
    array([0.5])
    """
    return Tracer(ops.logistic(floats(x).value))


@staged
def silu(x: Any) -> Any:
    """Returns x * sigmoid(x).

    >>> fr.nn.silu(np.array([0.0, 1.0])).round(3)
    array([0.   , 0.731])
    """
    return computed_wide(lambda x: np.where(x == -np.inf, 0, x * sigmoid(x)), x)


@staged
def dropout(key: Any, x: Any, rate: Any = 0.5) -> Any:
    """Sets each element of `x` to 0 with probability `rate`, drawn from `key`.

    The other elements are divided by `1 - rate`, which keeps the expected value.

    >>> fr.nn.dropout(fr.random.key(0), np.ones(100), rate=0.5).max().item()
    2.0
    """
    if np.ndim(rate) or not (isinstance(rate, Tracer) or 0 <= rate <= 1):
        raise ArgumentError(f"dropout: the rate must be one number from 0 to 1, not {rate}")
    if isinstance(rate, Tracer):
        require(
            ((rate >= 0) & (rate <= 1)).value, ArgumentError, "dropout: the rate is not from 0 to 1"
        )

    def compute(x: Traced) -> Traced:
        share = (1 - traced(rate)).astype(x.dtype)
        return np.where(bernoulli(key, share, x.shape), x / np.where(share == 0, 1, share), 0)

    return computed_wide(compute, x)


@staged
def erf(x: Any) -> Any:
    """Returns the error function of each element of `x`.

    >>> fr.nn.erf(np.array([0.0, 1.0])).round(3)
    array([0.   , 0.843])
    """
    return Tracer(ops.erf(floats(x).value))


@staged
def gelu(x: Any, approximate: bool = True) -> Any:
    """Returns x * P(X < x) for a standard normal X or, if `approximate`, the tanh approximation.

    >>> fr.nn.gelu(np.array([0.0, 1.0]), approximate=False).round(3)
    array([0.   , 0.841])
    """

    def compute(x: Traced) -> Traced:
        if approximate:  # (1 + tanh(u)) / 2 equals sigmoid(2u), which avoids cancellation
            weight = sigmoid(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
        else:
            weight = Tracer(ops.normal_cdf(x.value))
        return np.where(x == -np.inf, 0, x * weight)

    return computed_wide(compute, x)


@staged
def one_hot(x: Any, num_classes: Any, *, dtype: Any = np.float32, axis: int = -1) -> Any:
    """Encodes the labels `x` as one-hot vectors of `dtype`, on a new `axis` of size `num_classes`.

    A label out of range gives only zeros.

    >>> fr.nn.one_hot(np.array([2, 0]), 3, dtype=int).tolist()
    [[0, 0, 1], [1, 0, 0]]
    """
    classes = count_to(*known_shape("one_hot", [num_classes]))
    return np.moveaxis((traced(x)[..., None] == classes).astype(dtype), -1, axis)
