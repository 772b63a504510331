"""The benchmark's programs, each written once, as a user would write it.

A workload takes a library, whose `np`, transforms and loops are those of libraries.py, and gives
a function and its arguments. All data is float32.
"""

import numpy

WORKLOADS = {}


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
def tiny(lib):
    return lambda x: 2 * x + 1, [normal(8)]


@workload
def matmul(lib):
    return lambda a, b: a @ b, [normal(1024, 1024), weights(1024, 1024)]


@workload
def matvec(lib):
    arguments = [normal(1, 768), weights(768, 3072), weights(3072, 768)]
    return lambda x, up, down: lib.np.tanh(x @ up) @ down, arguments


@workload
def gelu(lib):
    return lambda x: _gelu(lib.np, x), [normal(2048, 2048)]


@workload
def softmax(lib):
    return lambda x: _softmax(lib.np, x), [normal(4096, 1024)]


@workload
def layernorm(lib):
    arguments = [normal(4096, 1024), normal(1024), normal(1024, scale=0.1)]
    return lambda x, gain, bias: _layer_norm(lib.np, x, gain, bias), arguments


@workload
def cumsum(lib):
    return lambda x: lib.np.cumsum(x, axis=-1), [normal(256, 4096)]


@workload
def sort(lib):
    return lambda x: lib.np.sort(x), [normal(30_000)]


@workload
def conv(lib):
    arguments = [normal(8, 56, 56, 64), normal(3, 3, 64, 64, scale=0.04)]
    return lambda x, w: lib.np.maximum(lib.same_conv(x, w), 0), arguments


@workload
def conv_grad(lib):
    arguments = [normal(16, 32, 32, 32), normal(3, 3, 32, 32, scale=0.06)]
    return lib.grad(lambda x, w: lib.np.sum(lib.same_conv(x, w) ** 2), (0, 1)), arguments


@workload
def nbody_grad(lib):
    def potential(points):
        gaps = points[:, None] - points[None]
        return lib.np.sum(1 / lib.np.sqrt(lib.np.sum(gaps**2, axis=-1) + 0.01))

    return lib.grad(potential), [normal(1024, 3)]


@workload
def embed_grad(lib):
    rows = numpy.random.default_rng(0).integers(0, 20_000, 8192, dtype=numpy.int32)
    return lib.grad(lambda table, rows: lib.np.sum(table[rows] ** 2)), [normal(20_000, 128), rows]


@workload
def mlp_step(lib):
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

    sizes = [(784, 512), (512, 512), (512, 10)]
    layers = [(weights(m, n), normal(n, scale=0.1)) for m, n in sizes]
    labels = numpy.eye(10, dtype=numpy.float32)[numpy.arange(256) % 10]
    return step, [layers, normal(256, 784), labels]


@workload
def block(lib):
    np, width, heads = lib.np, 256, 4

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
    return forward, [p, normal(8, 128, width)]


@workload
def block_grad(lib):
    forward, arguments = block(lib)
    return lib.grad(lambda p, x: lib.np.mean(forward(p, x) ** 2)), arguments


@workload
def rnn(lib, steps=256):
    def forward(p, xs):
        def step(h, x):
            h = lib.np.tanh(h @ p["w"] + x @ p["u"])
            return h, h

        return lib.scan(step, numpy.zeros((16, 128), numpy.float32), xs)[1]

    return forward, [{"w": 0.5 * weights(128, 128), "u": weights(64, 128)}, normal(steps, 16, 64)]


@workload
def rnn_grad(lib):
    forward, arguments = rnn(lib)
    return lib.grad(lambda p, xs: lib.np.mean(forward(p, xs) ** 2)), arguments


@workload
def ode(lib, steps=10_000):
    def step(state, _):
        x, y, z = state
        slope = lib.np.stack([10 * (y - x), x * (14 - z) - y, x * y - 8 / 3 * z])
        state = state + 0.001 * slope
        return state, state

    return lambda start: lib.scan(step, start, length=steps)[1], [numpy.ones(3, numpy.float32)]


@workload
def newton(lib):
    def cube_root(a):
        def improve(x):
            return x - (x**3 - a) / (3 * x**2)

        return lib.while_loop(lambda x: lib.np.abs(x**3 - a) > 1e-5 * a, improve, a + 1)

    return lib.vmap(cube_root), [numpy.linspace(0.1, 100, 10_000, dtype=numpy.float32)]
