"""Matrix products, attention, softmax and normalizations, which are not decomposed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import dtypes, nn
from ferrule.autodiff.derivatives import detach
from ferrule.dims import Size
from ferrule.pytorch.table import aten, wide, with_axis
from ferrule.trace.tracer import Traced

aten("mm", "bmm", "matmul")(lambda x, y: x @ y)
aten("_safe_softmax")(
    lambda x, axis, _, *, dtype: nn.softmax(with_axis(x).astype(dtype), axis).reshape(x.shape)
)


@aten("linear")
def _linear(x: Traced, weight: Traced, bias: Traced | None) -> Traced:
    product = wide(x) @ wide(weight).T
    return product if bias is None else product + wide(bias)


@aten("addmm")
def _add_product(start: Traced, x: Traced, y: Traced, *, beta: Any, alpha: Any) -> Traced:
    """With `beta=0`, `start` is ignored, so its NaNs do not propagate."""
    product = wide(x) @ wide(y)
    product = product if alpha == 1 else product * alpha
    return product if beta == 0 else product + (wide(start) if beta == 1 else wide(start) * beta)


@aten("_softmax")
def _softmax(x: Traced, axis: int, _: bool) -> Traced:
    """Unlike `nn.softmax`, PyTorch gives NaN for a row that is all -inf."""
    rows = wide(with_axis(x))
    is_masked = rows.max(axis, keepdims=True, initial=-np.inf) == -np.inf
    return np.where(is_masked, np.nan, nn.softmax(rows, axis)).reshape(x.shape)


@aten("_log_softmax")
def _log_softmax(x: Traced, axis: int, _: bool) -> Traced:
    rows = wide(with_axis(x))
    is_masked = rows.max(axis, keepdims=True, initial=-np.inf) == -np.inf
    return np.where(is_masked, np.nan, nn.log_softmax(rows, axis)).reshape(x.shape)


@aten("scaled_dot_product_attention")
def _attention(
    query: Traced,
    key: Traced,
    value: Traced,
    mask: Traced | None,
    _: float,
    is_causal: bool,
    *,
    scale: float | None,
) -> Traced:
    is_bias = mask is not None and mask.dtype != dtypes.BOOL
    others = (mask, None) if is_bias else (None, mask)
    return nn.attention(query, key, value, *others, scale=scale, is_causal=is_causal)


def _affine(x: Traced, gain: Traced | None, bias: Traced | None, trailing: int = 0) -> Traced:
    """Applies `gain` and `bias`, which broadcast over the `trailing` last axes of `x`."""
    spread = (..., *[None] * trailing)
    x = x if gain is None else x * wide(gain)[spread]
    return x if bias is None else x + wide(bias)[spread]


def _standardized(x: Traced, axes: Sequence[int], epsilon: float) -> tuple[Traced, Traced, Traced]:
    """Returns `x` standardized, its mean, and the reciprocal of its standard deviation."""
    mean = (x := wide(x)).mean(tuple(axes), keepdims=True)
    centred = x - mean
    scale = 1 / np.sqrt((centred * centred).mean(tuple(axes), keepdims=True) + epsilon)
    return centred * scale, mean, scale


@aten("native_layer_norm")
def _layer_norm(
    x: Traced, shape: Sequence[Size], gain: Any, bias: Any, epsilon: float
) -> Sequence[Traced]:
    y, *moments = _standardized(x, range(-len(shape), 0), epsilon)
    return _affine(y, gain, bias), *moments


@aten("rms_norm")
def _rms_norm(x: Traced, shape: Sequence[Size], gain: Any, epsilon: float | None) -> Traced:
    x = wide(x)
    epsilon = float(np.finfo(x.dtype).eps) if epsilon is None else epsilon
    return _affine(nn.rms_norm(x, axis=tuple(range(-len(shape), 0)), epsilon=epsilon), gain, None)


@aten("native_group_norm")
def _group_norm(x: Traced, gain: Any, bias: Any, *options: Any) -> Sequence[Traced]:
    batch, channels, _, groups, epsilon = options
    grouped = x.reshape(batch, groups, channels // groups, *x.shape[2:])
    y, *moments = _standardized(grouped, range(2, grouped.ndim), epsilon)
    return _affine(y.reshape(x.shape), gain, bias, x.ndim - 2), *(
        m.reshape(batch, groups) for m in moments
    )


@aten("_native_batch_norm_legit_no_training")
def _batch_norm(
    x: Traced, gain: Any, bias: Any, mean: Traced, variance: Traced, _: float, epsilon: float
) -> Sequence[Traced]:
    scale, nothing = _affine(1 / np.sqrt(wide(variance) + epsilon), gain, None), mean[:0]
    return (
        _affine(_affine(wide(x), None, -mean, x.ndim - 2), scale, bias, x.ndim - 2),
        nothing,
        nothing,
    )


@aten("_native_batch_norm_legit.no_stats")
def _batch_norm_by_batch(x: Traced, gain: Any, bias: Any, *options: Any) -> Sequence[Traced]:
    y, *moments = _standardized(x, [0, *range(2, x.ndim)], options[-1])
    return _affine(y, gain, bias, x.ndim - 2), *(each.ravel() for each in moments)


@aten("_native_batch_norm_legit_functional")
def _running_batch_norm(
    x: Traced, gain: Any, bias: Any, mean: Traced, variance: Traced, *options: Any
) -> Sequence[Traced]:
    """The last two results are the new running mean and variance."""
    is_training, momentum, epsilon = options
    if not is_training:
        return *_batch_norm(x, gain, bias, mean, variance, momentum, epsilon), mean, variance
    results = _batch_norm_by_batch(x, gain, bias, epsilon)
    found = results[1], wide(x).var((0, *range(2, x.ndim)), ddof=1)
    pairs = zip((mean, variance), found, strict=True)
    return *results, *((1 - momentum) * wide(old) + momentum * detach(new) for old, new in pairs)
