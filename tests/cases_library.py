"""More rows for the table of cases: compositions, and the primitives that only they reach."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import ferrule.numpy as fnp
from cases import (
    BYTES,
    COMPARISONS,
    CUBE,
    DIVISOR,
    MASK,
    PLACES,
    ROW,
    SPECIAL,
    SQUARE,
    UNIT,
    WHOLE,
    X,
    Y,
    each,
)
from ferrule import at, nn, random
from ferrule.dtypes import BFLOAT16
from support import normal

LONG, KNOTS = normal(70), np.linspace(-2, 2, 40, dtype=np.float32)
HOLES = np.where(np.eye(3, 4, dtype=bool) | (np.arange(4) == 3), np.nan, X).astype(np.float32)
IMAGES, KEY = normal(2, 6, 5, 4), np.array([7, 11], np.uint32)


def after(write):
    """A function that writes into a copy of its first argument, and gives that."""

    def function(x, *others):
        write(x := x.copy(), *others)
        return x

    return function


def masked_writes(x, mask, values):
    x[:, mask[0]] = values[:3, None]
    x[1, ..., mask[1]] = values[0]
    x[np.abs(x[:, 0]) == np.abs(x[:, 0]).max()] = values[None]
    x[0, np.argsort(values) < 2] = values[:2]


def updates_of_a_generated_array(x):
    y = np.eye(x.shape[0], dtype=x.dtype, like=x)
    return at(y)[:5].set(x) @ at(y)[3:9].set(-x) @ y


SMOOTH = {
    "inverse_hyperbolic": (lambda x, u: (np.arcsinh(x), np.arccosh(1.5 + x * x), np.arctanh(u)), X, UNIT),
    "lengths": (lambda x, y: (np.hypot(x, y), np.cbrt(x), np.fmax(x, y), np.fmin(x, y), np.heaviside(x, y)), X, ROW),
    "float_parts": (lambda x, n: (np.ldexp(x, n), np.frexp(x)[0], np.modf(3 * x), np.round(x, 1), np.nan_to_num(x)), X, DIVISOR),
    "ufunc_options": (lambda x, y, m: (np.add(x, y, out=-x, where=m), np.subtract.outer(x, y), np.hypot.reduce(x), np.subtract.accumulate(x, 1), np.add.reduceat(x, [0, 3, 1], 1)), X, ROW, MASK),
    "ufunc_at": (after(lambda x, i, y: (np.add.at(x, i, y), np.maximum.at(x, (i, i), y[0]), np.multiply.at(x, (i, 1), y[1]))), X, PLACES, SQUARE),
    "choosing": (lambda x, y, i: (np.select([x > 1, x < 0], [x, y], 2), np.choose(i, [x, y, 1], mode="wrap")), X, Y, PLACES),
    "interp": (lambda x, k, v: np.interp(x, k, v), X, KNOTS, LONG[:40]),
    "grids": (lambda v: (np.linspace(v[0], v[1], 4), np.meshgrid(v, v[:2]), np.diag(v, 1), np.eye(4, k=1, like=v) * v), ROW),
    "diagonals": (lambda c: (c.diagonal(1, 1, 2), c.trace(-1), np.diag(c[0])), CUBE),
    "prod": (lambda c: (c.prod(1), np.prod(c, (0, 2), keepdims=True)), CUBE),
    "reduction_options": (lambda x, m: (x.sum(0, where=m, initial=2), x.max(1, where=m, initial=-9), x.mean(1, where=~m), np.ptp(x, 0), np.average(x, 1, x[0] ** 2)), X, MASK),
    "norm": (lambda x: (np.linalg.norm(x), np.linalg.norm(x, 1), np.linalg.norm(x, np.inf, 1)), X),
    "quantiles": (lambda x: (np.median(x, 1), np.quantile(x, [0.1, 0.5], 0)), X),
    "cov": (lambda x: (np.cov(x), np.corrcoef(x)), X),
    "cumsum": (lambda x: (x.cumsum(), np.cumsum(x, 0), np.diff(x, 2), np.gradient(x, axis=1)), X),
    "cumprod": (lambda x: x.cumprod(1), X),
    "running_extremes": (lambda x: (np.maximum.accumulate(x), np.minimum.accumulate(x, 1)), X),
    "running_logaddexp": (lambda x: np.logaddexp.accumulate(x, 1), X),
    "sort": (lambda x: (np.sort(x, 0), fnp.sort(x, None, descending=True)), X),
    "more_products": (lambda x, y: (np.inner(x, y), np.vecdot(x, y[0]), np.kron(x[0], y), np.cross(x, y, axis=0)), X, Y),
    "convolve": (lambda x, v: (np.convolve(x[:9], v), np.correlate(x, x[:66], "same")), LONG, ROW),
    "pad": (lambda x: [np.pad(x, ((1, 0), (2, 5)), mode) for mode in ("constant", "edge", "reflect", "wrap", "mean")], X),
    "block": (lambda x, v: (np.block([[x, x[:, :1]], [v, 0]]), np.rot90(x), np.insert(v, 1, x[0, 0])), X, ROW),
    "traced_roll": (lambda x, i: np.roll(x, i[0], 1), X, PLACES),
    "sliding_window_view": (lambda x, v: (sliding_window_view(x, (2, 3)), sliding_window_view(v, 20)), X, LONG[:23]),
    "masked_writes": (after(masked_writes), X, MASK, ROW),
    "put": (after(lambda x, i, v: (np.put_along_axis(x, i[None], v, 0), x.put(i, v[:2]), np.fill_diagonal(x, v))), X, PLACES, ROW),
    "activations": (each([nn.relu, nn.sigmoid, nn.erf, nn.gelu, lambda x: nn.gelu(x, False)]), X),
    "softmax": (lambda x, m: (nn.softmax(x, 0), nn.softmax(x, where=m), nn.log_softmax(x), nn.logsumexp(x, 1)), X, MASK),
    "sparse_cross_entropy": (lambda x, i: nn.sparse_cross_entropy(x, i % 4), SQUARE, PLACES),
    "layer_norm": (nn.layer_norm, X, ROW, Y[0]),
    "attention": (lambda q, k, b: nn.attention(q, k, k, b, b > -1, is_causal=True), CUBE, X, SQUARE[:3, :3]),
    "rms_norm_and_rope": (lambda x, v, i: (nn.rms_norm(nn.silu(x), v), nn.rope(x), nn.rope(x, i[:3], interleaved=True)), X, ROW, PLACES),
    "conv_transpose": (lambda x, w: nn.conv_transpose(x, w, stride=(2, 1), padding="same"), IMAGES, normal(3, 2, 2, 4)),
    "depthwise_conv": (lambda x, w: nn.conv(x, w, stride=(1, 2), groups=4), IMAGES, normal(2, 2, 1, 4)),
    "top_k": (lambda x: nn.top_k(x, 2), X),
    "conv": (lambda x, w: nn.conv(x, w, stride=(2, 1), padding="same"), IMAGES, normal(3, 2, 4, 3)),
    "grouped_conv": (lambda x, w: nn.conv(x[0], w, dilation=2, groups=4), IMAGES, normal(2, 1, 8)),
    "pools": (lambda x: (nn.max_pool(x, 2, stride=1), nn.avg_pool(x, (3, 1), padding="same")), IMAGES),
    "regions": (lambda x, i: (nn.pad(x, 1, [(-1, 2, 1), (1, -1, 0)]), nn.dynamic_slice(x, i[:2], (2, 2), mode="clip"), nn.dynamic_update_slice(x, x[:1], (i[0], 0))), X, PLACES),
    "fold": (lambda x: nn.fold(x, 10, step=2, dilation=2, axis=-1), SQUARE[:3, :3]),
    "running_moments": (lambda x: nn.running(x, "moments", axis=1)[1], X),
}  # fmt: skip

DISCRETE = {
    "number_theory": (lambda x, y: (np.gcd(x, y), np.lcm(x, y), np.bitwise_count(x), np.divmod(x, y)), WHOLE, DIVISOR),
    "nan_forms": (each([np.nansum, np.nanmean, np.nanstd, np.nanargmax, np.nancumsum, lambda x: (np.nanmax(x, 0), np.nanmedian(x, 0))]), HOLES),
    "sort_special": (lambda x, m, u: (np.sort(x), np.argsort(x, stable=True), np.argsort(m, stable=True), np.sort(u, None)), SPECIAL, MASK, BYTES),
    "running_special": (lambda x, u, m: (np.maximum.accumulate(x), u.cumsum(1), u.cumprod(0, np.uint8), np.logical_or.accumulate(m), u.prod(1), nn.running(x, "argmax")), SPECIAL, BYTES, MASK),
    "search": (lambda k, x: (np.searchsorted(k, x), np.searchsorted(k[:5], x, "right"), np.isin(k[::3], k)), KNOTS, SPECIAL),
    "counting": (lambda u, x: (np.bincount(u.ravel(), minlength=256), np.histogram(x, 5), fnp.nonzero(x > 0, size=4), fnp.unique(u % 4, return_counts=True, size=5)), BYTES, LONG),
    "bfloat16": (lambda b, x: (b * b + b, np.exp(b), b.max(0), b + x, x.astype(BFLOAT16), b[::-1], b < b[0], np.where(x > 0, b, -b)), X.astype(BFLOAT16), Y),
    "random": (lambda k: (random.split(k), random.uniform(k, (5,)), random.integers(k, (3,), -5, 9), random.permutation(k, 6)), KEY),
    "widened_comparisons": (lambda w: [f(w.astype(np.int64), 2) for f in COMPARISONS], WHOLE),
    "updates_of_a_generated_array": (updates_of_a_generated_array, LONG[:12]),
    "a_widened_value_read_twice": (lambda x: np.abs((y := x.astype(float))[:, None] - y).sum(1), LONG),
}  # fmt: skip

CASES = {name: (function, args) for name, (function, *args) in (SMOOTH | DISCRETE).items()}
