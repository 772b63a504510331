"""The benchmark's programs, each written once, as a user would write it.

A workload takes a library, whose `np`, transforms and loops are those of libraries.py, and a size.
It gives a function and its arguments. All data is float32.
"""

from typing import NamedTuple

import numpy

WORKLOADS = {}


class Size(NamedTuple):
    is_odd: bool = False
    #: Of the work.
    factor: float = 1
    #: Whether the width, the sequence or the channels grow by that, and not the batch.
    widens: bool = False

    def wide(self, n):
        return (n - n // 20 - 1) | 1 if self.is_odd else n

    def long(self, n, power=1):
        """For the axis that grows, if the work goes with this power of it."""
        return round(self.wide(n) * self.factor ** (1 / power))

    def batch(self, n):
        return self.wide(n) if self.widens else self.long(n)

    def inner(self, n, power=1):
        return self.long(n, power) if self.widens else self.wide(n)


USUAL = Size()
SIZES = {"usual": USUAL, "odd": Size(is_odd=True), "tenfold": Size(factor=10)}
SIZES["wider"] = Size(factor=10, widens=True)


def workload(function):
    WORKLOADS[function.__name__] = function
    return function


def normal(*shape, scale=1.0):
    rng = numpy.random.default_rng([len(shape), *shape, int(1000 * scale)])
    return (scale * rng.standard_normal(shape)).astype(numpy.float32)


def weights(inputs, outputs, seed=0):
    return numpy.roll(normal(inputs, outputs, scale=inputs**-0.5), seed * 7)


def _gelu(np, x):
    return 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x**3)))


def _softmax(np, x):
    e = np.exp(x - np.max(x, axis=-1, keepdims=True))
    return e / np.sum(e, axis=-1, keepdims=True)


def _layer_norm(np, x, gain, bias):
    centred = x - np.mean(x, axis=-1, keepdims=True)
    return centred / np.sqrt(np.mean(centred**2, axis=-1, keepdims=True) + 1e-5) * gain + bias


@workload
def tiny(lib, size=USUAL):
    return lambda x: 2 * x + 1, [normal(size.long(8))]


@workload
def matmul(lib, size=USUAL):
    n = size.long(1024, 3)
    return lambda a, b: a @ b, [normal(n, n), weights(n, n)]


@workload
def matvec(lib, size=USUAL):
    width, hidden = size.long(768, 2), size.long(3072, 2)
    arguments = [normal(1, width), weights(width, hidden), weights(hidden, width)]
    return lambda x, up, down: lib.np.tanh(x @ up) @ down, arguments


@workload
def gelu(lib, size=USUAL):
    return lambda x: _gelu(lib.np, x), [normal(size.batch(2048), size.inner(2048))]


@workload
def softmax(lib, size=USUAL):
    return lambda x: _softmax(lib.np, x), [normal(size.batch(4096), size.inner(1024))]


@workload
def layernorm(lib, size=USUAL):
    width = size.inner(1024)
    arguments = [normal(size.batch(4096), width), normal(width), normal(width, scale=0.1)]
    return lambda x, gain, bias: _layer_norm(lib.np, x, gain, bias), arguments


@workload
def cumsum(lib, size=USUAL):
    return lambda x: lib.np.cumsum(x, axis=-1), [normal(size.batch(256), size.inner(4096))]


@workload
def sort(lib, size=USUAL):
    return lambda x: lib.np.sort(x), [normal(size.long(30_000))]


@workload
def conv(lib, size=USUAL):
    side, depth = size.wide(56), size.wide(64)
    inputs = size.inner(64)
    arguments = [normal(size.batch(8), side, side, inputs), normal(3, 3, inputs, depth, scale=0.04)]
    return lambda x, w: lib.np.maximum(lib.same_conv(x, w), 0), arguments


@workload
def conv_grad(lib, size=USUAL):
    n, inputs = size.wide(32), size.inner(32)
    arguments = [normal(size.batch(16), n, n, inputs), normal(3, 3, inputs, n, scale=0.06)]
    return lib.grad(lambda x, w: lib.np.sum(lib.same_conv(x, w) ** 2), (0, 1)), arguments


@workload
def nbody_grad(lib, size=USUAL):
    def potential(points):
        gaps = points[:, None] - points[None]
        return lib.np.sum(1 / lib.np.sqrt(lib.np.sum(gaps**2, axis=-1) + 0.01))

    return lib.grad(potential), [normal(size.long(1024, 2), 3)]


@workload
def embed_grad(lib, size=USUAL):
    table = normal(size.batch(20_000), size.inner(128))
    rows = numpy.random.default_rng(0).integers(0, len(table), size.batch(8192), dtype=numpy.int32)
    return lib.grad(lambda table, rows: lib.np.sum(table[rows] ** 2)), [table, rows]


@workload
def mlp_step(lib, size=USUAL):
    np = lib.np

    def loss(layers, x, labels):
        for w, b in layers[:-1]:
            x = np.maximum(x @ w + b, 0)
        logits = x @ layers[-1][0] + layers[-1][1]
        logits = logits - np.max(logits, axis=1, keepdims=True)
        log_total = np.log(np.sum(np.exp(logits), axis=1, keepdims=True))
        return -np.mean(np.sum(labels * (logits - log_total), axis=1))

    def step(layers, x, labels):
        gradients = lib.grad(loss)(layers, x, labels)
        pairs = zip(layers, gradients, strict=True)
        return [(w - 0.1 * dw, b - 0.1 * db) for (w, b), (dw, db) in pairs]

    batch, inputs, hidden = size.batch(256), size.wide(784), size.inner(512, 2)
    sizes = [(inputs, hidden), (hidden, hidden), (hidden, 10)]
    layers = [(weights(m, n), normal(n, scale=0.1)) for m, n in sizes]
    labels = numpy.eye(10, dtype=numpy.float32)[numpy.arange(batch) % 10]
    return step, [layers, normal(batch, inputs), labels]


@workload
def block(lib, size=USUAL):
    np, width, heads = lib.np, 4 * size.wide(64), 4

    def forward(p, x):
        batch, length, _ = x.shape
        h = _layer_norm(np, x, p["gain1"], p["bias1"])
        q, k, v = ((h @ p[name]).reshape(batch, length, heads, -1).swapaxes(1, 2) for name in "qkv")
        scores = q @ k.swapaxes(2, 3) / (width // heads) ** 0.5
        scores = np.where(numpy.tri(length, dtype=bool), scores, -1e9)
        x = x + (_softmax(np, scores) @ v).swapaxes(1, 2).reshape(x.shape) @ p["o"]
        return x + _gelu(np, _layer_norm(np, x, p["gain2"], p["bias2"]) @ p["up"]) @ p["down"]

    p = {name: weights(width, width, seed) for seed, name in enumerate("qkvo")}
    p |= {"up": weights(width, 4 * width), "down": weights(4 * width, width)}
    p |= {f"gain{n}": 1 + normal(width, scale=0.1 * n) for n in (1, 2)}
    p |= {f"bias{n}": normal(width, scale=0.01 * n) for n in (1, 2)}
    return forward, [p, normal(size.batch(8), size.inner(128), width)]


@workload
def block_grad(lib, size=USUAL):
    forward, arguments = block(lib, size)
    return lib.grad(lambda p, x: lib.np.mean(forward(p, x) ** 2)), arguments


@workload
def rnn(lib, size=USUAL):
    batch, inputs, hidden = size.wide(16), size.wide(64), size.inner(128, 2)

    def forward(p, xs):
        def step(h, x):
            h = lib.np.tanh(h @ p["w"] + x @ p["u"])
            return h, h

        return lib.scan(step, numpy.zeros((batch, hidden), numpy.float32), xs)[1]

    p = {"w": 0.5 * weights(hidden, hidden), "u": weights(inputs, hidden)}
    return forward, [p, normal(size.batch(256), batch, inputs)]


@workload
def rnn_grad(lib, size=USUAL):
    forward, arguments = rnn(lib, size)
    return lib.grad(lambda p, xs: lib.np.mean(forward(p, xs) ** 2)), arguments


@workload
def ode(lib, size=USUAL):
    steps = size.long(10_000)

    def step(state, _):
        x, y, z = state
        slope = lib.np.stack([10 * (y - x), x * (14 - z) - y, x * y - 8 / 3 * z])
        state = state + 0.001 * slope
        return state, state

    return lambda start: lib.scan(step, start, length=steps)[1], [numpy.ones(3, numpy.float32)]


@workload
def newton(lib, size=USUAL):
    def cube_root(a):
        def improve(x):
            return x - (x**3 - a) / (3 * x**2)

        return lib.while_loop(lambda x: lib.np.abs(x**3 - a) > 1e-5 * a, improve, a + 1)

    return lib.vmap(cube_root), [numpy.linspace(0.1, 100, size.long(10_000), dtype=numpy.float32)]
