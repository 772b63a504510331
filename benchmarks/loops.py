"""Scientific kernels with Python's own loops, written from their mathematics in NumPy.

Each writes to its arguments as it likes. `np` is NumPy, or `ferrule.numpy` once `with_numpy` has
swapped it. At its large size NumPy takes 0.1 s or more; the small one is for the tests.
"""

import math
import types

import numpy as np

KERNELS = {}


def kernel(arguments, large, small):
    """`arguments(rng, *size)` gives its inputs. Python's integers among them are static."""

    def register(function):
        KERNELS[function.__name__] = function, arguments, {"large": large, "small": small}
        return function

    return register


def arguments_of(name, size):
    _, arguments, sizes = KERNELS[name]
    return arguments(np.random.default_rng(0), *sizes[size])


def with_numpy(function, module):
    """The same function, as if its file had imported `module` as np."""
    return types.FunctionType(function.__code__, globals() | {"np": module})


def dominant(rng, n):
    return rng.random((n, n)) + n * np.eye(n)


def positive_definite(rng, n):
    return ((a := dominant(rng, n)) + a.T,)


@kernel(lambda rng, n, steps: (rng.random((n, n)), steps), (500, 200), (7, 3))
def heat_with_edges(u, steps):
    for _ in range(steps):
        u[1:-1, 1:-1] += 0.2 * (
            u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        )
        u[0, :] = u[1, :]
        u[-1, :] = u[-2, :]
        u[:, 0] = 1.0
        u[:, -1] = 0.0
    return u


@kernel(lambda rng, n, steps: (rng.random(n), steps), (2000, 20_000), (9, 4))
def leapfrog_wave(u, steps):
    old, new = u.copy(), np.zeros_like(u)
    for _ in range(steps):
        new[1:-1] = 2 * u[1:-1] - old[1:-1] + 0.25 * (u[2:] - 2 * u[1:-1] + u[:-2])
        new[0] = new[1]
        new[-1] = 0.0
        old, u, new = u, new, old
    return u


@kernel(lambda rng, n, steps: (*rng.random((3, n, n)), steps), (300, 300), (6, 3))
def maxwell(ex, ey, hz, steps):
    for t in range(steps):
        ey[0, :] = math.sin(0.1 * t)
        ey[1:, :] -= 0.5 * (hz[1:, :] - hz[:-1, :])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])
    return hz


@kernel(lambda rng, n, steps: (rng.random((n, n)), steps), (200, 50), (6, 2))
def alternating_directions(u, steps):
    n, r = u.shape[0], 0.4
    c, d = np.zeros((n, n)), np.zeros((n, n))
    for _ in range(steps):
        for i in range(1, n - 1):
            pivot = 1 + 2 * r + r * c[i - 1, 1:-1]
            c[i, 1:-1] = -r / pivot
            right = r * u[i, :-2] + (1 - 2 * r) * u[i, 1:-1] + r * u[i, 2:]
            d[i, 1:-1] = (right + r * d[i - 1, 1:-1]) / pivot
        for i in range(n - 2, 0, -1):
            u[i, 1:-1] = d[i, 1:-1] - c[i, 1:-1] * u[i + 1, 1:-1]
        for j in range(1, n - 1):
            pivot = 1 + 2 * r + r * c[1:-1, j - 1]
            c[1:-1, j] = -r / pivot
            right = r * u[:-2, j] + (1 - 2 * r) * u[1:-1, j] + r * u[2:, j]
            d[1:-1, j] = (right + r * d[1:-1, j - 1]) / pivot
        for j in range(n - 2, 0, -1):
            u[1:-1, j] = d[1:-1, j] - c[1:-1, j] * u[1:-1, j + 1]
    return u


@kernel(lambda rng, n, sweeps: (*rng.random((2, n, n)), sweeps), (150, 20), (6, 2))
def gauss_seidel(u, f, sweeps):
    for _ in range(sweeps):
        for i in range(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - f[i, j])
    return u


@kernel(lambda rng, n, sweeps: (*rng.random((2, n, n)), sweeps), (150, 20), (6, 2))
def jacobi_by_elements(u, f, sweeps):
    new = u.copy()
    for _ in range(sweeps):
        for i in range(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                new[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - f[i, j])
        u[:] = new
    return u


@kernel(positive_definite, (600,), (6,))
def cholesky(a):
    n = a.shape[0]
    low = np.zeros((n, n))
    for i in range(n):
        for j in range(i):
            low[i, j] = (a[i, j] - np.dot(low[i, :j], low[j, :j])) / low[j, j]
        low[i, i] = np.sqrt(a[i, i] - np.dot(low[i, :i], low[i, :i]))
    return low


@kernel(lambda rng, n: (rng.standard_normal((n, n)),), (700,), (6,))
def lu_with_pivots(a):
    n = a.shape[0]
    for k in range(n - 1):
        p = k + np.argmax(np.abs(a[k:, k]))
        if p != k:
            row = a[k].copy()
            a[k] = a[p]
            a[p] = row
        a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
    return a


@kernel(lambda rng, m, n: (rng.standard_normal((m, n)),), (400, 300), (7, 4))
def gram_schmidt(a):
    n = a.shape[1]
    q, r = np.zeros_like(a), np.zeros((n, n))
    for k in range(n):
        r[k, k] = np.sqrt(np.sum(a[:, k] ** 2))
        q[:, k] = a[:, k] / r[k, k]
        for j in range(k + 1, n):
            r[k, j] = np.sum(q[:, k] * a[:, j])
            a[:, j] -= r[k, j] * q[:, k]
    return q, r


@kernel(lambda rng, n, count: (dominant(rng, n), rng.random((count, n))), (1000, 100), (6, 2))
def triangular_solves(a, b):
    x = np.zeros_like(b)
    for s in range(b.shape[0]):
        for i in range(b.shape[1]):
            x[s, i] = (b[s, i] - a[i, :i] @ x[s, :i]) / a[i, i]
    return x


@kernel(lambda rng, n: (0.5 / np.arange(2, n + 2) + 1e-4 * rng.random(n),), (12_000,), (7,))
def toeplitz_solve(r):
    y = np.zeros_like(r)
    y[0] = reflection = -r[0]
    error = 1.0
    for k in range(1, len(r)):
        error *= 1 - reflection**2
        reflection = -(r[k] + np.sum(r[:k][::-1] * y[:k])) / error
        y[:k] = y[:k] + reflection * y[:k][::-1]
        y[k] = reflection
    return y


@kernel(lambda rng, n, m: (rng.random((n, n)), rng.random((n, m))), (400, 300), (5, 3))
def rank_updates(c, a):
    for i in range(c.shape[0]):
        c[i, : i + 1] *= 1.2
        for k in range(a.shape[1]):
            c[i, : i + 1] += 1.5 * a[i, k] * a[: i + 1, k]
    return c


@kernel(lambda rng, m, n: (rng.random((m, n)),), (1400, 1200), (7, 4))
def covariance_by_columns(data):
    m, n = data.shape
    data -= data.sum(axis=0) / m
    result = np.zeros((n, n))
    for i in range(n):
        result[i, i:] = data[:, i] @ data[:, i:] / (m - 1)
        result[i:, i] = result[i, i:]
    return result


def sparse_matrix(rng, n, per_row):
    starts = np.concatenate([[0], rng.integers(0, 2 * per_row, n).cumsum()])
    return starts, rng.integers(0, n, starts[-1]), rng.random(starts[-1]), rng.random(n)


@kernel(sparse_matrix, (100_000, 20), (7, 2))
def sparse_product(starts, columns, values, x):
    y = np.zeros(len(starts) - 1)
    for i in range(len(y)):
        first, last = starts[i], starts[i + 1]
        y[i] = np.sum(values[first:last] * x[columns[first:last]])
    return y


@kernel(lambda rng, m, n: (rng.integers(0, 4, m), rng.integers(0, 4, n)), (600, 500), (6, 5))
def edit_distance(s, t):
    table = np.zeros((len(s) + 1, len(t) + 1), np.int64)
    table[:, 0] = np.arange(len(s) + 1)
    table[0, :] = np.arange(len(t) + 1)
    for i in range(1, len(s) + 1):
        for j in range(1, len(t) + 1):
            change = 0 if s[i - 1] == t[j - 1] else 1
            table[i, j] = min(
                table[i - 1, j] + 1, table[i, j - 1] + 1, table[i - 1, j - 1] + change
            )
    return table[-1, -1]


@kernel(lambda rng, n, room: (rng.integers(1, 9, n), rng.random(n), room), (200, 3000), (5, 12))
def knapsack(weights, worths, room):
    best = np.zeros((len(weights) + 1, room + 1))
    for i in range(len(weights)):
        for w in range(room + 1):
            if weights[i] <= w:
                best[i + 1, w] = max(best[i, w], best[i, w - weights[i]] + worths[i])
            else:
                best[i + 1, w] = best[i, w]
    return best[-1]


@kernel(lambda rng, n: (rng.random((n, n)),), (500,), (6,))
def shortest_paths(distance):
    n = len(distance)
    for k in range(n):
        distance[:] = np.minimum(distance, distance[:, k : k + 1] + distance[k : k + 1, :])
    return distance


@kernel(lambda rng, n: (rng.integers(0, 256, n, np.uint8),), (200_000,), (9,))
def checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= np.int64(byte)
        for _ in range(8):
            if crc & 1:
                crc = (crc >> 1) ^ 0xEDB88320
            else:
                crc >>= 1
    return crc ^ 0xFFFFFFFF


@kernel(
    lambda rng, n, most: (np.linspace(-2, 1, n), np.linspace(-1, 1, n), most), (200, 100), (5, 9)
)
def escape_times(xs, ys, most):
    counts = np.zeros((len(ys), len(xs)), np.int64)
    for i in range(len(ys)):
        for j in range(len(xs)):
            x, y, n = 0.0, 0.0, 0
            while n < most and x * x + y * y <= 4:
                x, y = x * x - y * y + xs[j], 2 * x * y + ys[i]
                n += 1
            counts[i, j] = n
    return counts


@kernel(lambda rng, n, steps: (*rng.random((2, n, 3)), rng.random(n), steps), (400, 20), (5, 2))
def n_bodies(position, velocity, mass, steps):
    for _ in range(steps):
        for i in range(len(mass)):
            offset = position - position[i]
            square = np.sum(offset * offset, axis=1) + 0.01
            pull = mass / (square * np.sqrt(square))
            velocity[i] += 1e-4 * np.sum(offset * pull.reshape(-1, 1), axis=0)
        position += 1e-4 * velocity
    return position, velocity


@kernel(lambda rng, n: (np.zeros((n, n)), 1e-3), (101,), (6,))
def cavity_flow(stream, tolerance):
    h, spin = 1 / (len(stream) - 1), np.zeros_like(stream)
    change = 1.0
    while change > tolerance:
        around = stream[2:, 1:-1] + stream[:-2, 1:-1] + stream[1:-1, 2:] + stream[1:-1, :-2]
        stream[1:-1, 1:-1] = (around + h * h * spin[1:-1, 1:-1]) / 4
        spin[0, :] = -2 * stream[1, :] / h**2
        spin[-1, :] = -2 * stream[-2, :] / h**2 - 2 / h
        spin[:, 0] = -2 * stream[:, 1] / h**2
        spin[:, -1] = -2 * stream[:, -2] / h**2
        u, v = stream[2:, 1:-1] - stream[:-2, 1:-1], stream[1:-1, :-2] - stream[1:-1, 2:]
        carried = u * (spin[1:-1, 2:] - spin[1:-1, :-2]) + v * (spin[2:, 1:-1] - spin[:-2, 1:-1])
        around = spin[2:, 1:-1] + spin[:-2, 1:-1] + spin[1:-1, 2:] + spin[1:-1, :-2]
        step = 0.5 * ((around - 2.5 * carried) / 4 - spin[1:-1, 1:-1])
        spin[1:-1, 1:-1] += step
        change = np.max(np.abs(step))
    return stream


@kernel(lambda rng, n: (rng.random(3), np.array([1, -0.5, 0.2]), rng.random(n)), (300_000,), (8,))
def recursive_filter(b, a, x):
    y = np.zeros_like(x)
    for n in range(len(x)):
        total = 0.0
        for k in range(len(b)):
            if n >= k:
                total += b[k] * x[n - k]
        for k in range(1, len(a)):
            if n >= k:
                total -= a[k] * y[n - k]
        y[n] = total
    return y


@kernel(lambda rng, n, k: (rng.random((n, n)), rng.random((k, k))), (200, 5), (7, 3))
def convolution(image, weights):
    height, width = weights.shape
    result = np.zeros((image.shape[0] - height + 1, image.shape[1] - width + 1))
    for i in range(result.shape[0]):
        for j in range(result.shape[1]):
            for p in range(height):
                for q in range(width):
                    result[i, j] += image[i + p, j + q] * weights[p, q]
    return result


@kernel(lambda rng, n: (rng.random(n) + 1j * rng.random(n),), (2**16,), (8,))
def fourier_transform(x):
    n, j = len(x), 0
    for i in range(1, n):
        bit = n >> 1
        while j & bit:
            j ^= bit
            bit >>= 1
        j ^= bit
        if i < j:
            x[i], x[j] = x[j], x[i]
    half = 1
    while half < n:
        turn = np.exp(-1j * np.pi / half)
        for start in range(0, n, 2 * half):
            w = 1 + 0j
            for k in range(start, start + half):
                odd = w * x[k + half]
                x[k + half] = x[k] - odd
                x[k] += odd
                w *= turn
        half *= 2
    return x


@kernel(lambda rng, n, steps: (rng.standard_normal(n), steps), (200_000, 40), (9, 3))
def masked_decay(x, steps):
    for _ in range(steps):
        hot = x > 0.1
        x[hot] = np.sqrt(x[hot]) * 0.9
        x[~hot] += 0.05
    return x
