"""Fits a Gaussian process to noisy points, by the gradient of its marginal likelihood."""

import numpy as np

import ferrule as fr
from ferrule.numpy.linalg import solve_triangular

NOISE, STEPS = 0.1, 300


def covariance(logs, a, b):
    return np.exp(2 * logs["height"] - ((a[:, None] - b) / np.exp(logs["width"])) ** 2 / 2)


def factor(logs, x):
    return np.linalg.cholesky(covariance(logs, x, x) + np.exp(2 * logs["noise"]) * np.eye(len(x)))


def surprise(logs, x, y):
    """Minus the log of the marginal likelihood, for each point and up to a constant."""
    lower = factor(logs, x)
    white = solve_triangular(lower, y, lower=True)
    return np.mean(white**2 / 2 + np.log(np.diagonal(lower)))


def step(logs, x, y):
    gradient = fr.grad(surprise)(logs, x, y)
    return {name: logs[name] - 0.3 * gradient[name] for name in logs}


@fr.jit
def fit_and_predict(x, y, elsewhere):
    start = {"height": 0.0, "width": 0.0, "noise": -1.0}
    logs = fr.fori_loop(0, STEPS, lambda _, logs: step(logs, x, y), start)
    lower = factor(logs, x)
    reach = solve_triangular(lower, covariance(logs, x, elsewhere), lower=True)
    return logs, reach.T @ solve_triangular(lower, y, lower=True)


def main():
    rng = np.random.default_rng(0)
    x, elsewhere = rng.uniform(-3, 3, 60), np.linspace(-2.5, 2.5, 50)
    logs, mean = fit_and_predict(x, np.sin(2 * x) + NOISE * rng.normal(size=60), elsewhere)
    error = np.abs(mean - np.sin(2 * elsewhere)).max()
    print("Fitted", ", ".join(f"{name} {np.exp(log):.3f}" for name, log in logs.items()))
    print(f"The noise was {NOISE}, and the mean is within {error:.3f} of the curve.")
    assert abs(np.exp(logs["noise"]) - NOISE) < 0.03 and error < 0.15


if __name__ == "__main__":
    main()
