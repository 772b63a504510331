"""Higher derivatives of smooth functions, at points where their parts have kinks or ties.

Each function is smooth as a whole, so finite differences around the point are an oracle. The
case is a derivative of order 0 to 2, and the stage `derivatives` takes one more, at the point.
"""

# The tables have one template on each line.

import random

import numpy as np

from fuzz.case import Case
from fuzz.values import literal, weighted

#: Each maps a vector of four elements to another.
_STEPS = {
    **{"x * np.linalg.norm(x) ** 2": 2, "x + np.cos(np.linalg.norm(x))": 1, "np.abs(x) ** 2": 2},
    **{"np.abs(x) * np.abs(x) + x": 1, "np.cos(np.abs(x))": 1, "x + np.std(x) ** 2": 1},
    **{"np.hypot(x, x[::-1]) ** 2": 1, "np.abs(x + 1j * x[::-1]) ** 2": 1, "x - np.var(x)": 1},
    **{"x + np.prod(x)": 2, "np.cumprod(x)": 2, "x ** 2": 1, "x ** 3.0": 1, "x ** 0 + x ** 1": 1},
    **{"x ** np.arange(4)": 1, "np.polyval(x, x)": 1, "np.sinc(x)": 1, "np.expm1(x)": 0.5},
    **{"np.logaddexp(x, x[::-1])": 1, "np.logaddexp(x, 0)": 1, "fr.nn.softmax(x)": 1},
    **{"x - fr.nn.logsumexp(x)": 1, "fr.nn.running(x, 'logaddexp')[1]": 0.5, "np.tanh(x)": 0.5},
    **{"fr.nn.layer_norm(x, epsilon=0.5)": 1, "fr.nn.rms_norm(x, epsilon=0.5)": 1},
    **{
        "fr.nn.sigmoid(x)": 1,
        "fr.nn.silu(x)": 0.5,
        "fr.nn.gelu(x, False)": 0.5,
        "np.arcsinh(x)": 0.5,
    },
    **{"np.arctan2(x, 1 + x[::-1] ** 2)": 0.5, "np.log1p(x * x)": 0.5, "np.maximum(x, 0) ** 5": 1},
    **{"np.where(x > 99, np.sqrt(x), x)": 1, "np.where(x > 99, 1 / x, x * x)": 1},
    "x + np.linalg.det(x.reshape(2, 2))": 1,
    "x + np.linalg.det(np.outer(x, x)[:3, :3] + np.diag(x[1:]))": 1,
    "np.linalg.solve(np.outer(x, x) + np.eye(4), x)": 0.5,
    "x + np.linalg.slogdet(np.outer(x, x) + np.eye(4))[1]": 0.5,
    "np.linalg.cholesky(np.outer(x, x) + np.eye(4)).sum(0)": 0.5,
    "x + np.sum(np.linalg.eigvalsh(np.outer(x, x) + np.diag(x)) ** 2)": 0.5,
    "x + np.sum(np.linalg.svdvals(x.reshape(2, 2)) ** 2)": 0.5,
    "np.abs(np.fft.fft(x)) ** 2": 0.5,
    "np.linalg.norm(x[:, None] - x, axis=1) ** 2": 1,
    "x * fr.at(np.ones_like(x))[np.array([0, 0, 2, 2])].add(x)": 0.5,
    "fr.scan(lambda c, t: (c * t, c + np.abs(t) ** 2), x[0], x)[1]": 1,
    "fr.fori_loop(0, 2, lambda i, s: s * np.abs(s[i]) ** 2 + x, x)": 1,
    "fr.cond(x.sum() < 999, np.abs, np.sqrt, x) ** 2": 1,
    "fr.vmap(np.linalg.norm)(x.reshape(2, 2)).repeat(2) ** 2": 1,
    "fr.remat(np.abs)(x) ** 2": 0.5,
    **{"x - x[::-1]": 2, "x - x[0]": 1, "x * x[::-1]": 1, "x - 1": 1, "x - x.mean()": 1},
}
#: Each makes a function of the same type from the function `{f}`.
_DERIVATIVES = {
    "fr.grad(lambda s: np.sum({f}(s) * a1))": 3,
    "(lambda s: fr.jvp({f}, (s,), (a1,))[1])": 2,
    "(lambda s: fr.jacrev({f})(s) @ a1)": 0.5,
    "(lambda s: a1 @ fr.jacfwd({f})(s))": 0.5,
}
_POINTS = [0, 0, 0, 0], [0, 0, 0, 0], [1, 1, 1, 1], [0, 1, 0, -1], [0, 0.5, 1, 0.5], [1, 0, 0, 1]


def generate_degenerate(seed, symbolic_share=0):
    rng = random.Random(seed)
    steps = [f"    x = {weighted(rng, _STEPS)}" for _ in range(weighted(rng, {1: 3, 2: 4, 3: 1}))]
    function = "g2"
    for _ in range(weighted(rng, {0: 1, 1: 4, 2: 3})):
        function = weighted(rng, _DERIVATIVES).format(f=function)
    arguments = {
        "a0": literal(np.float64(rng.choice(_POINTS))),
        "a1": f"draw('normal', (4,), np.float64, {rng.randrange(1000)})",
    }
    body = "\n".join(["def g2(x):", *steps, "    return x", f"return [{function}(a0)]"])
    return Case(seed, arguments, body, is_smooth=True)
