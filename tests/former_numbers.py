"""Functions of Python numbers that have gained checks, each with its arguments."""

import numpy as np

import ferrule as fr
import ferrule.numpy as fnp

X = np.ones(3, np.float32)


def adam_scale(x, rate, step):
    return x * rate * (1 - 0.999 ** (step + 1)) ** 0.5 / (1 - 0.9**step)


def checked_by_its_user(x, n):
    fr.check(n > 0, "Python's own")
    return x[n - 1] / n**3, 5 // n, 1 << n


FUNCTIONS = {
    "adam": (adam_scale, X, 0.1, 1),
    "other checks": (checked_by_its_user, X, 1),
    "gradient": (fr.grad(lambda y: 1 / y + y**2 + round(y)), 1.0),
    "loop": (lambda x, n: fr.fori_loop(0, n, lambda i, x: x + i * n + 1 / i, x), X, 3),
    "gradient of a loop": (
        fr.grad(lambda x, n: fr.fori_loop(0, 4, lambda i, x: np.sin(x) * (i * n), x).sum()),
        X,
        3,
    ),
    "carries": (lambda x: fr.scan(lambda c, r: ((2 * c[0], c[1] + 1), r * c[0]), (1, 0), x), X),
    "branch": (lambda x, n: fr.cond(x[0] > 0, lambda: n * n, lambda: 7 % n), X, 3),
    "list": (lambda n: fnp.array([1, n], np.uint8), 3),
    "cube": (lambda x: x / x.shape[0] ** 3, fr.Spec((fr.Dim("n"),), "f4")),
}
