"""Awkward arrays, and the source text that makes each again."""

import ml_dtypes
import numpy as np

from ferrule import dtypes

#: How often each dtype is drawn.
DTYPES = {
    **{"float32": 30, "float64": 14, "float16": 5, "bfloat16": 3, "bool": 5},
    **{"int8": 4, "int16": 2, "int32": 6, "int64": 6},
    **{"uint8": 4, "uint16": 1, "uint32": 2, "uint64": 2},
    **{"complex64": 3, "complex128": 1.5},
    **{dtype.name: 0.4 for dtype in dtypes.LOW_PRECISION},
}
STYLES = {"normal": 10, "ties": 4, "special": 5, "wide": 3, "constant": 1}
MOST_SPELLED_OUT = 12


def weighted(rng, weights):
    return rng.choices(list(weights), list(weights.values()))[0]


def dtype_text(dtype):
    name = np.dtype(dtype).name
    return f"np.{name}" if hasattr(np, name) else f"ml_dtypes.{name}"


def draw(style, shape, dtype, seed):
    """`style` is one of STYLES, or a number below which all values lie, as indices do."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if isinstance(style, int):
        values = rng.integers(-style if dtype.kind == "i" else 0, max(style, 1), shape)
    elif dtype == dtypes.BOOL:
        values = rng.random(shape) < (2 if style == "constant" else 0.5)
    elif dtypes.is_integer(dtype):
        values = _integers(rng, style, shape, dtype)
    elif dtypes.is_complex(dtype):
        values = np.empty(shape, dtype)
        values.real, values.imag = (_floats(rng, style, shape, dtype) for _ in range(2))
    else:
        values = _floats(rng, style, shape, dtype)
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(dtype)


def _integers(rng, style, shape, dtype):
    info = ml_dtypes.iinfo(dtype)
    least, greatest, wide = int(info.min), int(info.max), dtypes.widened(dtype)
    if style == "wide":
        return rng.integers(least, greatest, shape, wide, endpoint=True)
    if style == "special":
        edges = [least, least + 1, greatest, greatest // 2 + 1, -1, 0, 1, 2, info.bits]
        return rng.choice(np.array([n for n in edges if least <= n <= greatest], wide), shape)
    if style == "constant":
        return np.full(shape, max(least, -1) or greatest, wide)
    reach = 2 if style == "ties" else 9
    return rng.integers(max(least, -reach), min(greatest, reach), shape, endpoint=True)


def _floats(rng, style, shape, dtype):
    info, normal = ml_dtypes.finfo(dtype), rng.standard_normal(shape)
    if style == "ties":
        return np.rint(3 * normal) / 2
    if style == "wide":
        return normal * 2.0 ** (rng.uniform(-1, 1, shape) * min(info.maxexp - 3, 40))
    if style == "special":
        edges = [0.0, -0.0, 1, -1, 0.5, 2, np.inf, -np.inf, np.nan, info.max, -float(info.max)]
        return np.where(rng.random(shape) < 0.6, rng.choice(np.array(edges, float), shape), normal)
    return np.full(shape, 0.1) if style == "constant" else normal


def drawn_text(style, shape, dtype, seed):
    return f"draw({style!r}, {shape}, {dtype_text(dtype)}, {seed})"


def literal(x):
    """Text for exactly this array."""
    x = np.asarray(x)
    if not x.size:
        return f"np.zeros({x.shape}, {dtype_text(x.dtype)})"

    def spelled(item):
        if isinstance(item, list):
            return f"[{', '.join(map(spelled, item))}]"
        if isinstance(item, complex):
            return f"complex({spelled(item.real)}, {spelled(item.imag)})"
        return repr(item).replace("inf", "np.inf").replace("nan", "np.nan")

    return f"np.array({spelled(x.astype(dtypes.widened(x.dtype)).tolist())}, {dtype_text(x.dtype)})"
