"""Random numbers that are a pure function of a key.

A key is an array of two uint32. Use each key once: `split` it to get more. The bits are those of
the Threefry-2x32 cipher, and are the same on every target.
"""

import math
from typing import Any

import ml_dtypes
import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.markers import edge_case
from ferrule.composites.threefry import Threefry
from ferrule.control.checks import require
from ferrule.dims import Shape
from ferrule.errors import ArgumentError, DTypeError, RangeError, ShapeError
from ferrule.numpy.creation import known_shape
from ferrule.numpy.grids import count_to
from ferrule.numpy.promotion import (
    broadcast_all,
    broadcast_shapes,
    float_dtype,
    normalize_axis,
    plain,
    stacked,
    traced,
)
from ferrule.numpy.reductions import detached
from ferrule.ops.pointwise import scale
from ferrule.trace.running import staged
from ferrule.trace.tracer import Traced, Tracer

__all__ = [
    "bernoulli",
    "bits",
    "categorical",
    "fold_in",
    "integers",
    "key",
    "normal",
    "permutation",
    "split",
    "uniform",
]

_WORD = 2**32 - 1
#: The coarsest rounding of `categorical`'s noise that is allowed. Probabilities change by less.
_COARSEST_NOISE = 2.0**-13


def _integer(name: str, value: Any) -> Traced:
    is_python = type(value) is int and -(2**63) <= value < 2**64
    x = traced(np.uint64(value % 2**64) if is_python else value)
    if x.ndim or not dtypes.is_integer(x.dtype):
        raise DTypeError(f"{name}: takes a single integer, not {x.value.spec}")
    return x.astype(np.uint64)


def _as_keys(blocks: Traced) -> Traced:
    return np.stack([blocks >> 32, blocks], -1).astype(np.uint32)


def _enciphered(name: str, key: Any, counters: Traced) -> Traced:
    key = traced(key)
    if not dims.same(key.shape, (2,)) or key.dtype != np.uint32:
        raise DTypeError(
            f"{name}: a key must be u32[2], not {key.value.spec}",
            "Make one with fr.random.key(seed), and map over many with fr.vmap.",
        )
    first, second = key.astype(np.uint64)
    joined: Traced = np.broadcast_to((first << 32) | second, counters.shape)
    return Tracer(Threefry()(joined.value, counters.value))


def _blocks(name: str, key: Any, shape: Any) -> Traced:
    """Draws 64 random bits for each element of `shape`."""
    sizes = known_shape(name, shape)
    return _enciphered(name, key, count_to(dims.product(sizes)).astype(np.uint64).reshape(sizes))


def _shape(name: str, shape: Any, *parameters: Any) -> Shape:
    needed = broadcast_shapes(name, *(np.shape(stacked(each)) for each in parameters))
    sizes = needed if shape is None else known_shape(name, shape)
    if not dims.same(broadcast_shapes(name, sizes, needed), sizes):
        raise ShapeError(f"{name}: parameters of shape {needed} do not fit the shape {sizes}")
    return sizes


def _of_kind(name: str, dtype: Any, kinds: str) -> dtypes.DType:
    if dtypes.kind(found := dtypes.canonical(dtype)) not in kinds:
        raise DTypeError(f"{name} cannot draw values of dtype {found}")
    return found


@staged
def key(seed: Any) -> Any:
    """Returns the key for `seed`, an integer of up to 64 bits. Draws are pure functions of a key.

    >>> fr.random.key(42)
    array([ 0, 42], dtype=uint32)
    """
    return _as_keys(_integer("key", seed))


@staged
def split(key: Any, num: Any = 2) -> Any:
    """Splits `key` into `num` independent keys. `num` may also be a shape.

    >>> fr.random.split(fr.random.key(0), 3).shape
    (3, 2)
    """
    return _as_keys(_blocks("split", key, num))


@staged
def fold_in(key: Any, data: Any) -> Any:
    """Derives a new key from `key` and the integer `data`, such as a step number.

    The result is the key that `split` would give at index `data`.

    >>> fr.random.fold_in(fr.random.key(0), 7).shape
    (2,)
    """
    return _as_keys(_enciphered("fold_in", key, _integer("fold_in", data)))


@staged
def bits(key: Any, shape: Any = (), dtype: Any = np.uint32) -> Any:
    """Draws uniform random bits from `key`, as an array of `shape` and an unsigned `dtype`.

    >>> fr.random.bits(fr.random.key(0), (2,)).dtype
    dtype('uint32')
    """
    dtype, blocks = _of_kind("bits", dtype, "u"), _blocks("bits", key, shape)
    return blocks if dtype == np.uint64 else ((blocks >> 32) ^ blocks).astype(dtype)


def _fractions(raw: Traced, dtype: dtypes.DType) -> Traced:
    """Converts the leading bits of unsigned integers to floats in [0, 1), without rounding."""
    width = int(ml_dtypes.finfo(dtype).nmant)
    leading = (raw >> (8 * raw.itemsize - width)).astype(f"i{max(dtype.itemsize, 4)}")
    return (leading.astype(dtypes.widened(dtype)) * 2.0**-width).astype(dtype)


@staged
def uniform(
    key: Any, shape: Any = None, dtype: Any = np.float32, minval: Any = 0.0, maxval: Any = 1.0
) -> Any:
    """Draws floats of `shape` and `dtype` from `key`, uniformly in [`minval`, `maxval`).

    Rounding may give `maxval` itself, unless the range is [0, 1).

    >>> fr.random.uniform(fr.random.key(0), (5,), maxval=2.0).shape
    (5,)
    """
    dtype, shape = _of_kind("uniform", dtype, "f"), _shape("uniform", shape, minval, maxval)
    low, high = (traced(each).astype(dtype) for each in (minval, maxval))
    fractions = _fractions(bits(key, shape, f"u{dtype.itemsize}"), dtype)
    half_low, half_high = (each.astype(dtypes.widened(dtype)) / 2 for each in (low, high))
    is_wide = ~(np.abs(half_high - half_low) <= float(ml_dtypes.finfo(dtype).max) / 2)
    if (known := is_wide.known()) is not None:
        if not known.any():
            return fractions * (high - low) + low
        if not (np.isfinite(low) & np.isfinite(high)).all():
            raise RangeError(f"uniform: minval and maxval must be finite in {dtype}")
    # Where maxval - minval would overflow, halve both bounds and double the result.
    is_wide = edge_case("range_overflows", is_wide)

    def scaled(x: Traced, factor: float) -> Traced:
        factors = np.where(is_wide, dtype.type(factor), dtype.type(1))
        return Tracer(scale(*broadcast_all("uniform", [x.value, factors.value])))

    low, high = scaled(low, 0.5), scaled(high, 0.5)
    return scaled(fractions * (high - low) + low, 2)


def _inside_unit_interval(raw: Traced, dtype: dtypes.DType) -> Traced:
    """Converts unsigned integers to floats strictly between 0 and 1."""
    return _fractions(raw, dtype) + float(np.finfo(dtype).epsneg)


@staged
def normal(key: Any, shape: Any = (), dtype: Any = np.float32) -> Any:
    """Draws standard normal floats of `shape` and `dtype` from `key`, by the Box-Muller method.

    >>> fr.random.normal(fr.random.key(0), (2, 3)).shape
    (2, 3)
    """
    dtype = _of_kind("normal", dtype, "f")
    wide = dtypes.widened(dtype)
    first, second = bits(key, (2, *known_shape("normal", shape)), f"u{wide.itemsize}")
    radius = np.sqrt(-2 * np.log(_inside_unit_interval(first, wide)))
    return (radius * np.cos(math.pi * _inside_unit_interval(second, wide))).astype(dtype)


def _upper_product(x: Traced, y: Traced) -> Traced:
    """Returns the upper 64 bits of the 128-bit product x * y."""
    (a, b), (c, d) = ((each >> 32, each & _WORD) for each in (x, y))
    middle = a * d + ((b * d) >> 32)
    return a * c + (middle >> 32) + ((b * c + (middle & _WORD)) >> 32)


@staged
def integers(key: Any, shape: Any, minval: Any, maxval: Any, dtype: Any = np.int64) -> Any:
    """Draws integers of `shape` and `dtype` from `key`, uniformly in [`minval`, `maxval`).

    Each uses 128 random bits, so the bias is negligible.

    >>> fr.random.integers(fr.random.key(0), (3,), 5, 6)
    array([5, 5, 5])
    """
    dtype, shape = _of_kind("integers", dtype, "iu"), _shape("integers", shape, minval, maxval)
    low, high = (traced(each).astype(np.int64, casting="safe") for each in (minval, maxval))
    least, greatest = dtypes.extremes(dtype)
    fits = (low < high) & (low >= least) & (high - 1 <= min(greatest, 2**63 - 1))
    require(fits.value, ArgumentError, f"integers: the range is empty, or does not fit {dtype}")
    count = (high - low).astype(np.uint64)
    first, second = _blocks("integers", key, (2, *shape))
    lower = first * count
    offset = _upper_product(first, count) + (lower + _upper_product(second, count) < lower)
    return (low + offset.astype(np.int64)).astype(dtype)


@staged
def bernoulli(key: Any, p: Any = 0.5, shape: Any = None) -> Any:
    """Draws booleans of `shape` from `key`, each true with probability `p`, to within 2**-32.

    >>> fr.random.bernoulli(fr.random.key(0), 1.0, (2,))
    array([ True,  True])
    """
    shape, p = _shape("bernoulli", shape, p), traced(p)
    scaled = np.clip(p.astype(dtypes.widened(float_dtype(p.dtype))), 0, 1) * 2.0**32
    return bits(key, shape).astype(np.int64) < scaled.astype(np.int64)


@staged
def categorical(key: Any, logits: Any, axis: int = -1, shape: Any = None) -> Any:
    """Draws indices along `axis` from `key`, with the probabilities softmax(`logits`).

    The result has `shape`, which defaults to the shape of `logits` without `axis`.

    >>> fr.random.categorical(fr.random.key(0), np.array([-np.inf, 0.0]), shape=(3,))
    array([1, 1, 1])
    """
    rows = np.moveaxis(detached(traced(logits)), axis, -1)
    dtype = dtypes.widened(float_dtype(rows.dtype))
    sizes = (*_shape("categorical", shape, rows.sum(-1)), rows.shape[-1])
    noise = _inside_unit_interval(bits(key, sizes, f"u{dtype.itemsize}"), dtype)
    rows = rows.astype(dtype)
    # Adding the noise to large logits would round it away, so subtract their maximum first.
    top = rows.max(-1, keepdims=True, initial=-np.inf)
    is_large = np.isfinite(top) & (np.abs(top) >= _COARSEST_NOISE / np.finfo(dtype).eps)
    if (known := is_large.known()) is None or known.any():
        rows = np.where(edge_case("large_logits", is_large), rows - top, rows)
    return np.argmax(rows - np.log(-np.log(noise)), -1)


@staged
def permutation(key: Any, x: Any, axis: int = 0) -> Any:
    """Shuffles `x` along `axis` using `key`. For an integer `x`, it shuffles `arange(x)`.

    >>> fr.random.permutation(fr.random.key(0), 4).sum().item()
    6
    """
    if not np.ndim(x := stacked(x)):
        return np.argsort(_blocks("permutation", key, plain(x)))
    x = traced(x)
    axis = normalize_axis("permutation", axis, x.ndim)
    return np.take(x, permutation(key, x.shape[axis]), axis, mode="clip")
