"""Finds a rod's conductivity from its temperatures, through a solver written as plain loops.

The solver sweeps until it converges. Its gradient is exported, and the fit runs from the bundle.
"""

import tempfile

import numpy

import ferrule as fr
import ferrule.numpy as np


@fr.script
def temperatures(conductivity, heat):
    """Gauss-Seidel with over-relaxation. Both ends stay at 0."""
    u, change = np.zeros_like(heat), 1.0
    while change > 1e-12:
        change = 0.0
        for i in range(1, len(u) - 1):
            left, right = conductivity[i - 1], conductivity[i]
            step = (left * u[i - 1] + right * u[i + 1] + heat[i]) / (left + right) - u[i]
            u[i] += 1.6 * step
            change = max(change, abs(step))
    return u


def misfit(logarithms, heat, measured):
    return np.sum((temperatures(np.exp(logarithms), heat) - measured) ** 2)


def main():
    places = numpy.linspace(0, 1, 17)
    truth, heat = 1 + 0.5 * numpy.sin(6 * places), numpy.full(17, 0.03)
    measured = temperatures(truth, heat)  # plain Python

    line = fr.Spec((fr.Dim("n", min=3, max=1000),), "float64")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/rod.ferrule"
        fr.export(
            fr.value_and_grad(misfit),
            line,
            line,
            line,
            path=path,
            examples=[(0 * heat, heat, measured)],
        )
        model, guess, speed = fr.load(path), numpy.zeros(17), 0
        for step in range(601):
            error, gradient = map(numpy.asarray, model.main(guess, heat, measured))
            speed = 0.95 * speed - 0.05 * gradient
            guess = guess + speed
            if step % 200 == 0:
                print(f"step {step}: the squared error is {error:.1e}")
    if error > 1e-4:
        raise SystemExit("the fit did not converge")


if __name__ == "__main__":
    main()
