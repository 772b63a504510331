"""One table of NumPy programs, which drives the tests of every primitive, rule and target."""

import numpy as np

import ferrule as fr
from support import normal

X, Y, ROW = normal(3, 4), normal(3, 4, seed=1), normal(4)
POSITIVE, UNIT, CUBE = np.abs(X) + 0.5, np.tanh(X) * 0.9, normal(2, 3, 4)
MATRIX, SQUARE = normal(4, 5), normal(4, 4)
WHOLE = np.array([[7, -7, 0, 100], [-128, 127, 5, -1], [1, 2, -3, 4]], np.int32)
DIVISOR = np.array([[2, 2, 3, -7], [-1, 0, -2, 3], [1, 5, -3, 0]], np.int32)
BYTES = np.array([[200, 1, 0, 255], [128, 127, 3, 9], [5, 250, 77, 2]], np.uint8)
MASK, PLACES = X > 0, np.array([2, -1, 0, 2])
SPECIAL = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -2.5], np.float32)


def assigned(index, operation="set"):
    def function(x, value, *traced):
        x, where = x.copy(), index(*traced) if traced else index
        if operation == "set":
            x[where] = value
        else:
            x[where] += value
        return x

    return function


def shifted_in_place(x):
    x = -x
    x[1:, 1:3] = x[:-1, :2]
    x[1:] = x[:-1]
    return x


def joined_after_a_branch(p, x, y):
    early, captured = y * 2, x * 3
    return np.concatenate([fr.cond(p, lambda: captured + 1, lambda: captured), early])


def write_through_views(x):
    x = x * 2
    row, flat = x[1], x.reshape(-1)
    x.T[::-2] += 1
    flat[5] = 9
    row *= 3
    return x, row, flat


def scatter_its_own_target(x, places):
    y = -x
    y[places] = y
    return y


SMOOTH = {
    **{f.__name__: (f, X) for f in (np.negative, np.positive, np.abs, np.square, np.exp, np.expm1, np.exp2)},
    **{f.__name__: (f, X) for f in (np.sin, np.cos, np.tanh, np.sinh, np.cosh, np.arctan, np.deg2rad)},
    **{f.__name__: (f, UNIT) for f in (np.tan, np.arcsin, np.arccos, np.log1p)},
    **{f.__name__: (f, POSITIVE) for f in (np.sqrt, np.log, np.log2, np.log10, np.reciprocal)},
    **{f.__name__: (f, 3 * X) for f in (np.floor, np.ceil, np.rint, np.trunc, np.sign)},
    **{f.__name__: (f, X, ROW) for f in (np.add, np.subtract, np.multiply, np.divide, np.maximum, np.minimum)},
    **{f.__name__: (f, 5 * X, Y) for f in (np.arctan2, np.logaddexp, np.copysign, np.remainder, np.fmod, np.floor_divide)},
    "power": (np.power, POSITIVE, Y),
    "fixed_powers": (lambda x: (x**0, x**1, x**2, x**3, x**-1, x**0.5, x**-2.5, 2**x, x**11), POSITIVE),
    "operators": (lambda x, y: (1 - x) * -y / 3 + abs(y) - 2 / (5 + x), X, Y),
    "where": (lambda m, x, y: np.where(m, x, y) + np.where(x > y, 0.5, x), MASK, X, ROW),
    "clip": (lambda x, y: (np.clip(x, -0.5, 0.5), x.clip(None, y), np.clip(x, min=0)), X, ROW),
    "sum": (lambda x: (x.sum(), np.sum(x, 1), x.sum((0, -1), keepdims=True)), CUBE),
    "mean": (lambda x: (x.mean(), np.mean(x, -2, keepdims=True)), CUBE),
    "var": (lambda x: (x.var(), np.var(x, 1, ddof=1), x.std((0, 2))), CUBE),
    "max": (lambda x: (x.max(), np.max(x, 1), x.min((0, 2)), np.amin(x, -1, keepdims=True)), CUBE),
    "matmul": (lambda x, w, v: (x @ w, x @ v, v @ w, v @ v), X, MATRIX, ROW),
    "batched_matmul": (lambda c, w, v: (c @ w, c @ c.mT, w.T @ c.mT, c[:, None] @ c.mT, v @ c.mT), CUBE, MATRIX, ROW),
    "dot": (lambda c, w: (np.dot(c, w), w.T.dot(c.mT), np.dot(c, c[0, 0, 0])), CUBE, MATRIX),
    "tensordot": (lambda c, x: (np.tensordot(c, x), np.tensordot(c, x, ([2, 1], [1, 0])), np.outer(x, c[0, 0])), CUBE, X),
    "einsum": (lambda c, w, x: np.einsum("bij,jk,il->lkb", c, w, x), CUBE, MATRIX, X),
    "einsum_batch": (lambda c: (np.einsum("...ij,...kj->...ik", c, c), np.einsum("bij,bij->b", c, c)), CUBE),
    "einsum_alone": (lambda s: (np.einsum("ii", s), np.einsum("ii->i", s), np.einsum("ji", s), np.einsum("ij->j", s)), SQUARE),
    "einsum_broadcast": (lambda x, v: (np.einsum("ij,ij->ij", x, v[None]), np.einsum(x, [0, 1], v, [1], [0])), X, ROW),
    "reshape": (lambda c: (c.reshape(4, -1), c.ravel(), c.T.reshape(6, 4), c.reshape((4, 6), order="F"), c.flatten()), CUBE),
    "transpose": (lambda c: (c.T, c.transpose(1, 2, 0), np.swapaxes(c, 0, 1), np.moveaxis(c, 0, -1)), CUBE),
    "broadcast": (lambda v: (np.broadcast_to(v[:, None], (2, 4, 3)), np.expand_dims(v, (0, 2)).squeeze(0)), ROW),
    "concatenate": (lambda x, y: (np.concatenate([x, y[:1], x]), np.hstack([x, y]), np.vstack([x[0], y])), X, Y),
    "stack": (lambda x, y: (np.stack([x, y], -1), np.stack([x[0, 0], 1 - y[0, 0]])), X, Y),
    "split": (lambda x: (np.split(x, 2, axis=1), np.array_split(x, 2), np.split(x, [1, 3], -1), list(x)), X),
    "repeat": (lambda x: (np.tile(x, (2, 1, 2)), np.repeat(x, 2, 0), np.repeat(x, [1, 0, 2], 0), np.roll(x, 1, 1), np.roll(x, -5)), X),
    "triangles": (lambda x: (np.tril(x), np.triu(x, 1), np.flip(x)), X),
    "like": (lambda x: (np.zeros_like(x), np.ones_like(x, shape=2), np.full_like(x, x[0, 0]), np.ones(3, like=x)), X),
    "slices": (lambda c: (c[1], c[:, ::2, -1], c[..., None, 3:0:-2], c[0, 5:], c[-1, -1, -1]), CUBE),
    "reversed_slice": (lambda x: (x * 2)[:, 1:3][:, ::-1], X),
    "gather": (lambda x, i: (x[i], x[:, i], x[i, i], x[i[0]], x[i[:, None], i], x[[0, 0, -1]]), X, PLACES),
    "gather_apart": (lambda c, i: (c[i[2:] - 1, :, i[:2]], c[1, :, i], c[:, i, 1:]), CUBE, PLACES),
    "take": (lambda x, i: (np.take(x, i, 1), x.take(i * 9, mode="wrap"), np.take(x, i * 9, 0, mode="clip")), X, PLACES),
    "take_along_axis": (lambda x: np.take_along_axis(x, x.argmax(1, keepdims=True), 1), X),
    "plain_mask": (lambda x: (x[MASK], x[:, MASK[0]]), X),
    "assign_slice": (assigned(np.s_[1:, 1:3]), X, ROW[:2]),
    "assign_strided": (assigned(np.s_[::-2, ::3]), X, Y[:2, :2]),
    "assign_rows": (assigned(lambda i: i), X, SQUARE, PLACES),
    "assign_columns": (assigned(lambda i: np.s_[1:, i]), X, Y[:2], PLACES),
    "assign_elements": (assigned(lambda i: (i, i), "add"), X, ROW, PLACES),
    "assign_mask": (assigned(lambda mask: mask), X, ROW[0], MASK),
    "shift_in_place": (shifted_in_place, X),
    "views": (write_through_views, X),
    "scatter_its_own_target": (scatter_its_own_target, ROW, np.array([3, 2, 0, 1])),
    "empty": (lambda x, e: (e.sum(0), x[:, :0] @ e, np.concatenate([e, x]), e * 2, x[e[:, 0].astype(int)]), X, X[:0]),
}  # fmt: skip

INTEGER = (np.add, np.subtract, np.multiply, np.floor_divide, np.remainder, np.maximum, np.minimum, np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.left_shift, np.right_shift, np.divide)  # fmt: skip
COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)
LOGIC = (np.logical_and, np.logical_or, np.logical_xor)
DTYPES = (
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint32",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
)


def each(functions):
    return lambda *args: [function(*args) for function in functions]


DISCRETE = {
    "int32": (each(INTEGER + COMPARISONS + LOGIC), WHOLE, DIVISOR),
    "int8": (each(INTEGER[:-1] + COMPARISONS), WHOLE.astype(np.int8), DIVISOR.astype(np.int8)),
    "uint8": (each(INTEGER[:-1] + COMPARISONS), BYTES, DIVISOR.astype(np.uint8)),
    "mixed_signs": (each(COMPARISONS), WHOLE.astype(np.int64), DIVISOR.astype(np.uint64)),
    "least_integer": (lambda x, y: (x // y, x % y, -x, abs(x)), np.array([-(2**63), 5]), np.array([-1, 0])),
    "integer_unary": (lambda x, u: each([np.negative, np.abs, np.sign, np.invert, np.square])(x) + each([np.negative, np.sign, np.invert])(u), WHOLE, BYTES),
    "integer_power": (lambda x, y: (x**2, x**13, x ** abs(y)), WHOLE, DIVISOR),
    "python_integers": (lambda u: (u + 1, u < -1, u == 300, u > 200, np.clip(u, -5, 999)), BYTES),
    "bool": (each((np.add, np.multiply, np.maximum, np.minimum, np.bitwise_xor, *COMPARISONS, *LOGIC)), MASK, Y > 0),
    "bool_reductions": (lambda m: (m.any(), m.all(0), m.sum(1), m.max(1), m.mean(), ~m, m.argmax(1), m @ m.T), MASK),
    "bool_times_nan": (lambda m, x: m * x, np.array([False, True]), np.array([np.nan, np.inf], np.float32)),
    "special": (each([np.isnan, np.isinf, np.isfinite, np.sign, np.abs, np.sqrt, np.floor, np.logical_not]), SPECIAL),
    "special_pairs": (lambda x: each((np.maximum, np.minimum, np.power, np.arctan2, np.logaddexp, np.remainder, *COMPARISONS))(x[:, None], x), SPECIAL),
    "special_reductions": (lambda x: (x.max(), x.min(), x.argmax(), x.argmin(), x[:4].argmax(), x[5:].max(), x[3:4].argmax()), SPECIAL),
    "argmax": (lambda c, w: (c.argmax(), c.argmin(1), np.argmax(c, -1, keepdims=True), (w * 0).argmax(1)), CUBE, WHOLE),
    "integer_reductions": (lambda w, u: (w.sum(), w.max(0), w.min(1), u.sum(0), u.max(), u.min(0), u.argmax(1), u.mean()), WHOLE, BYTES),
    "integer_products": (lambda w, u, x: (w @ w.T, u @ u.T, (s := w.astype(np.int8)) @ s.T, u @ x.T, s @ x.T, (u * x).sum(1)), WHOLE, BYTES, X),
    "astype": (lambda *arrays: [a.astype(dtype) for a in arrays for dtype in DTYPES], POSITIVE * 30, WHOLE, BYTES, MASK),
    "view": (lambda x: (x.view(np.int32), np.signbit(x)), X),
    "float16": (lambda h: (h * h + h, np.exp(h), h.sum(), h @ h.T, h.max(0), h / 3), X.astype(np.float16)),
    "float64": (lambda x: (np.exp(x), np.tanh(x), np.sin(x), x @ x.T, x.max(0), np.floor(x), np.rint(x), np.sqrt(abs(x))), X.astype(np.float64)),
    "unsigned_indices": (lambda t, u: (t[u], assigned(lambda i: i)(t, 1, u)), normal(256), BYTES),
    "narrow_updates": (lambda m, u, i: (assigned(lambda i: i)(m, True, i), assigned(lambda i: i, "add")(u, 1, i), m[i], u[:, i]), MASK, BYTES, PLACES),
}  # fmt: skip

CASES = {name: (function, args) for name, (function, *args) in (SMOOTH | DISCRETE).items()}
