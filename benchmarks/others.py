"""Programs of other kinds than the workloads, written after the kernels were tuned on those."""

import numpy

from workloads import normal, weights


def heat(lib, size):
    def step(u, _):
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        return lib.np.pad(0.2 * (u[1:-1, 1:-1] + around), 1), None

    return lambda u: lib.scan(step, u, length=50)[0], [normal(300, 300)]


def k_means(lib, size):
    def step(centres, points):
        distances = lib.np.sum((points[:, None] - centres) ** 2, axis=-1)
        members = lib.np.argmin(distances, axis=1)[:, None] == numpy.arange(len(centres))
        shares = members.astype(numpy.float32)
        return shares.T @ points / (shares.sum(0)[:, None] + 1)

    return step, [normal(24, 40), normal(20_000, 40)]


def logistic_regression(lib, size):
    def loss(w, x, y):
        return lib.np.mean(lib.np.logaddexp(0, -y * (x @ w)))

    return lib.grad(loss), [normal(200, scale=0.1), normal(30_000, 200), numpy.sign(normal(30_000))]


def hidden_markov(lib, size):
    np = lib.np

    def forward(moves, emissions):
        def step(belief, emission):
            paths = belief[:, None] + moves
            top = paths.max(0)
            return top + np.log(np.exp(paths - top).sum(0)) + emission, None

        return lib.scan(step, emissions[0], emissions[1:])[0]

    return forward, [normal(48, 48), normal(2000, 48)]


def similar_items(lib, size):
    np = lib.np

    def best(queries, items):
        units = items / np.sqrt(np.sum(items**2, axis=1, keepdims=True))
        return np.sort(queries @ units.T, axis=1)[:, -10:]

    return best, [normal(50, 96), weights(5000, 96)]


OTHERS = {
    each.__name__: each
    for each in (heat, k_means, logistic_regression, hidden_markov, similar_items)
}
