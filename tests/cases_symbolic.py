"""Programs of symbolic size. Each runs at the least, at odd and at the greatest sizes."""

import numpy as np

import ferrule as fr
import ferrule.numpy as fnp
from ferrule import dims, nn
from support import normal

N, M, ANY = fr.Dim("n", 1, 40), fr.Dim("m", 2, 33), fr.Dim("any", 0)
SIZES = [{"n": 1, "m": 2, "any": 0}, {"n": 7, "m": 5, "any": 3}, {"n": 40, "m": 33, "any": 70_001}]


def floats(*shape):
    return fr.Spec(shape, "float32")


def with_gradient(function):
    def both(x, *others):
        total = lambda x: sum(np.sin(y).sum() for y in function(x, *others))
        return function(x, *others), fr.grad(total)(x)

    return both


def recurrent(x, w):
    return fr.scan(lambda c, row: ((c[1], np.tanh(c[0] @ w + row) / 3), c[0]), (x[0], -x[0]), x)[1]


def updates_in_loops(x):
    start, count = np.eye(x.shape[0], like=x), (x[0] > 9).astype(int) + 1
    fill = lambda value: fr.fori_loop(0, count, lambda i, y: fr.at(y)[i].set(value), start)
    return fill(x) @ fill(-x), start


CASES = {
    "moving": (with_gradient(lambda x: (x.reshape(-1, 2), x.T.ravel()[::-3], np.concatenate([x[1:], x]), np.pad(x, (1, 2)), np.roll(x, 3, 0))), floats(N, 2 * M)),
    "sizes": (lambda x: (x.mean(0), x / x.shape[1] ** 0.5, fnp.arange(x.size) < 9, np.tril(x), x[: x.shape[0] // 2], np.broadcast_to(x[:, :1], (x.shape[0],) * 2)), floats(N, M)),
    "products": (with_gradient(lambda x, y, w: (x @ y / 9, x[0, 0] @ y, x[..., :1] @ y[:1], np.tanh(x.reshape(-1, 1) * w[0]) @ w.T / 9)), floats(N, N + 1, M), floats(M, N), floats(64, 70)),
    "indices": (with_gradient(lambda x, i: (x[i], fr.at(x)[i].add(1), fr.at(x)[i[:1], -1].set(x[0, :1]))), floats(M, N), fr.Spec((N,), "uint8")),
    "order": (with_gradient(lambda x: (np.sort(x, 0), np.cumsum(x, 1), np.cumsum(x[0]), x.argmax(1) * x.max(1))), floats(N, M)),
    "conv": (with_gradient(lambda x, w: (nn.conv(x, w, stride=2, padding="same"), nn.max_pool(x, 2))), floats(N, M, 2), floats(3, 2, 4)),
    "scan": (with_gradient(lambda x, w: (recurrent(x, w / 9),)), floats(N, M), floats(M, M)),
    "control": (with_gradient(lambda x: (fr.while_loop(lambda y: y.sum() < 99, lambda y: y * 2, x * x + 1) / 99, fr.cond(x[0] > 0, np.sin, np.flip, x), fr.vmap(fr.remat(np.cos))(x))), floats(N)),
    "updates_in_loops": (updates_in_loops, floats(M)),
    "narrow": (lambda u, h: (u @ u.T, u[::-1] > 0, np.pad(h, 1) * 2), fr.Spec((N, M), "uint8"), fr.Spec((M,), "float16")),
    "any_length": (lambda x, i: (x * 2, (x * x).sum(0), x.max(initial=0), x.T @ x, fr.at(fnp.zeros(2, int))[i].add(1), fr.at(x)[i].get("fill", fill_value=0)), floats(ANY, 2), fr.Spec((ANY,), "int8")),
}  # fmt: skip


def arguments(specs, sizes):
    def one(seed, spec):
        values = normal(*(dims.substitute(size, sizes) for size in spec.shape), seed=seed)
        return (values if spec.dtype.kind == "f" else values > 0).astype(spec.dtype)

    return tuple(one(seed, spec) for seed, spec in enumerate(specs))


def entry(name):
    """The function, its arguments' types and its examples."""
    function, *specs = CASES[name]
    return function, specs, [arguments(specs, sizes) for sizes in SIZES]


def ramp(x, count):
    return (fnp.arange(count) * 7919 % 1009).astype(np.float32) * x


#: Static, but long enough for every staged form. They make their own data, to stay small.
LONG = {
    "sums": (lambda x: ((y := ramp(x, 1_000_003)).sum(), y.argmax(), y @ y), np.float32(0.1)),
    "sort": (lambda x: (np.sort(y := ramp(x, 70_001))[::997], y.cumsum()[::997]), np.float32(1)),
    "scatter": (lambda x: np.bincount(ramp(x, 70_001).astype(int), minlength=1009), np.float32(1)),
    "many_buffers": (lambda xs: sum(xs), [normal(5, seed=n) for n in range(40)]),
}
