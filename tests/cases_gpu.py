"""Programs that reach each schedule of a GPU, at the smallest sizes that do."""

import numpy as np

import ferrule as fr
from cases_batched_loops import BATCHED_LOOPS
from ferrule import nn
from ferrule.dtypes import BFLOAT16
from support import normal


def softmax(x):
    shares = np.exp(x - x.max(-1, keepdims=True))
    return shares / shares.sum(-1, keepdims=True)


def layer_norm(x, gain):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(-1, keepdims=True) + 1e-5) * gain


def attention(q, k, v):
    seen = np.arange(q.shape[1], like=q)[:, None] >= np.arange(k.shape[1], like=q)
    return softmax(np.where(seen, q @ k.mT, -np.inf)) @ v


def pulled_back(function):
    def gradients(*args):
        result, pullback = fr.vjp(function, *args)
        return pullback(np.cos(result))

    return gradients


def recurrent(w, h, xs):
    return fr.scan(lambda h, x: (np.tanh(h @ w + x),) * 2, h, xs)


def orbit(points):
    return fr.fori_loop(0, 5, lambda _, x: x + 0.1 * np.sin(x[:, ::-1]), points)


def stacked_rows(xs):
    """A loop on the host, since each step needs all of the last one's sum."""

    def step(total, x):
        return (total + x).sum() / x.size, (x + total, total * 2)

    return fr.scan(step, np.float32(0), xs)


def cube_roots(values):
    def root(a):
        return fr.while_loop(
            lambda x: abs(x**3 - a) > 1e-4 * a, lambda x: (2 * x + a / x**2) / 3, a
        )

    return fr.vmap(root)(values)


def halve_rows(x):
    return fr.vmap(lambda row: fr.while_loop(lambda y: y @ y > 1, lambda y: y / 2, row + 1))(x)


def count_down(counts):
    def each(n):
        return fr.while_loop(lambda s: s[0] > 0, lambda s: (s[0] - 1, s[1] + 3), (n, n))[1]

    return fr.vmap(each)(counts)


def count_down_in_steps(counts):
    def step(total, n):
        total = fr.while_loop(lambda s: s[0] > 0, lambda s: (s[0] - 1, s[1] + 3), (n, total))[1]
        return total, total

    return fr.vmap(lambda row: fr.scan(step, row[0], row))(counts)


def solve_each(a, b):
    return np.linalg.solve(a @ a.mT + np.eye(3, dtype=np.float32), b)


def places(count, most):
    return np.random.default_rng(0).integers(-most, most, count)


def narrow_product(x, y):
    return x.astype(np.float32) @ y.astype(np.float32).T


#: Each has a function, its arguments, and the kind of kernel that is there to be tested.
CASES = {
    "elementwise": (lambda x, y: (x + y, x * 2), [normal(8203)] * 2, "tile"),
    "broadcast": (lambda x, y: np.tanh(x + y), [normal(70, 120), normal(120)], "tile"),
    "transpose": (lambda x: x.swapaxes(0, 2) * 2, [normal(65, 3, 45)], "tile"),
    "pieces": (lambda x: np.pad(np.concatenate([x, -x[::2]]), 1), [normal(91, 61)], "tile"),
    "rows": (lambda x: np.sqrt((x * x).sum(1)), [normal(9, 1000)], "tile"),
    "short rows": (lambda x: x.max(1), [normal(2800, 3)], "tile"),
    "columns": (lambda x: x.sum(0), [normal(600, 15)], "tile"),
    "everything": (lambda x: ((x > 0).sum(), x.min(), (x > 9).any()), [normal(9001)], "tile"),
    "softmax": (softmax, [normal(9, 1000)], "row"),
    "softmax of a few": (softmax, [normal(900, 10)], "row"),
    "normalization's gradient": (pulled_back(layer_norm), [normal(41, 201), normal(201)], "row"),
    "product": (
        lambda x, w, b: np.maximum(x @ w + b, 0),
        [normal(130, 70), normal(70, 19), normal(19)],
        "tile",
    ),
    "deep product": (lambda x, y: x.T @ y, [normal(1100, 9), normal(1100, 5)], "tile"),
    "neighbours": (
        lambda x, w: (x @ w, x.T * 2, x.sum(1)),
        [normal(130, 70), normal(70, 5)],
        "tile",
    ),
    "thin product": (lambda x, w: x @ w, [normal(100), normal(100, 90)], "tile"),
    "float16 product": (
        narrow_product,
        [normal(n, 70).astype(np.float16) for n in (120, 9)],
        "tile",
    ),
    "bfloat16 product": (
        narrow_product,
        [normal(n, 70).astype(BFLOAT16) for n in (9, 120)],
        "tile",
    ),
    "convolution": (
        lambda x, w: nn.conv(x, w, stride=2, padding="same"),
        [normal(2, 21, 21, 5), normal(3, 3, 5, 6)],
        "tile",
    ),
    "attention": (attention, [normal(8, 33, 4, seed=n) for n in range(3)], "row"),
    "recurrence": (recurrent, [normal(40, 40) / 9, normal(3, 40), normal(4, 3, 40)], "loop"),
    "orbits": (orbit, [normal(200, 2)], "loop"),
    "roots": (cube_roots, [np.linspace(0.1, 1e9, 200, dtype=np.float32)], "resumable_loop"),
    "masked loop over rows": (halve_rows, [normal(3, 70) * 99], "resumable_loop"),
    **BATCHED_LOOPS,
    "factorizations": (solve_each, [normal(40, 3, 3), normal(40, 3, 1)], "loop"),
    "running sums": (lambda x: np.cumsum(x, 1) * 2, [normal(9, 1000)], "tile"),
    "running sums of columns": (lambda x: np.cumsum(x, 0), [normal(20, 70)], "loop"),
    "least integers": (
        np.fmod,
        [np.int64([-(2**63), 7]), np.int64([10**17 + 3, -(2**63)])],
        "serial",
    ),
    "an empty operand": (
        lambda x, y: (x[1:].sum(1) + y, np.exp(x[::-1])),
        [normal(3, 0), normal(2)],
        "serial",
    ),
    "indices that were narrow": (
        lambda x, i: fr.at(x)[i.astype(np.int64) + 0].add(1, mode="drop"),
        [normal(5), np.int32([1, 4, -9, 5])],
        "serial",
    ),
    "gather": (lambda x, i: x[i] + 1, [normal(30, 90), places(100, 30)], "tile"),
    "few updates": (
        lambda x, i, y: fr.at(x)[i].add(y),
        [normal(5, 9), places(20, 5), normal(20, 9)],
        "serial",
    ),
}

#: The kernel interpreter would take a minute for each of these.
LARGE = {
    "large product": (lambda x, y: x @ y.T, [normal(770, 70), normal(775, 70, seed=1)], "tile"),
    "long attention": (attention, [normal(2, 290, 8, seed=n) for n in range(3)], "block"),
    "long attention's gradient": (
        pulled_back(attention),
        [normal(64, 70, 4, seed=n) for n in range(3)],
        "block",
    ),
    "long running sum": (np.cumsum, [places(70_001, 9).astype(np.int32)], "tile"),
    "long masked loop": (count_down, [np.int32([5, 70_001, 0, 140_003])], "resumable_loop"),
    "long inner loop": (count_down_in_steps, [np.int32([[5, 70_001], [9, 0]])], "resumable_loop"),
    "sort": (lambda x: np.argsort(x, stable=True), [np.round(normal(3, 3000), 1)], "tile"),
    "rows at odd offsets": (stacked_rows, [normal(9, 300_003)], "tile"),
    "histogram": (
        lambda x, i: fr.at(x)[i].add(1),
        [np.zeros(3, np.int32), places(200_001, 3)],
        "tile",
    ),
    "assignment": (
        lambda x, i, y: fr.at(x)[i].set(y),
        [normal(90, 3), places(400, 90), normal(400, 3)],
        "tile",
    ),
}

M, N = fr.Dim("m"), fr.Dim("n")
#: Each has a function, and the shapes of its arguments.
SYMBOLIC = {
    "elementwise": (lambda x: x.T + 1, [(M, N)]),
    "flat": (lambda x: x * 2, [(M, N)]),
    "sums": (lambda x: (x.sum(0), x.max(1), x.sum()), [(M, N)]),
    "softmax": (softmax, [(M, N)]),
    "product": (lambda x, y: np.tanh(x @ y), [(M, N), (N, M)]),
    "running sums": (lambda x: np.cumsum(x, 1), [(M, N)]),
    "masked loop": (lambda x: cube_roots(x * x + 1), [(M,)]),
    "recurrence": (lambda h, xs: fr.scan(lambda h, x: (h / 2 + x, ()), h, xs)[0], [(M,), (N, M)]),
}


def at_sizes(shapes, m, n):
    sizes = {"m": m, "n": n}
    return [normal(*(sizes[str(size)] for size in shape), seed=k) for k, shape in enumerate(shapes)]
