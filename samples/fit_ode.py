"""Fits the rates of a predator and prey model by gradient, through an adaptive-step solver."""

import numpy as np

import ferrule as fr

START, TIMES = np.array([1.0, 1.0]), np.linspace(0, 3, 16)
TRUE_RATES, FIRST_GUESS = np.array([1.5, 1.0, 3.0, 1.0]), np.array([1.2, 0.8, 2.5, 0.8])
TOLERANCE = 1e-7
steps_tried = fr.Total()


def slope(rates, state):
    prey, predators = state
    return np.stack(
        [prey * (rates[0] - rates[1] * predators), predators * (rates[3] * prey - rates[2])]
    )


def advance(rates, state, duration):
    """Bogacki and Shampine's third-order method, with steps that follow its error estimate."""

    def attempt(carry):
        y, left, step = carry
        step = np.minimum(step, left)
        k1 = slope(rates, y)
        k2 = slope(rates, y + step / 2 * k1)
        k3 = slope(rates, y + 3 * step / 4 * k2)
        new = y + step * (2 * k1 + 3 * k2 + 4 * k3) / 9
        error = step * (-5 * k1 / 72 + k2 / 12 + k3 / 9 - slope(rates, new) / 8)
        # The choice of steps is no part of the answer, so it has no derivative.
        ratio = fr.detach(np.max(np.abs(error))) / TOLERANCE
        steps_tried.add(1)
        y, left = fr.cond(ratio <= 1, lambda: (new, left - step), lambda: (y, left))
        return y, left, step * np.clip(0.9 * ratio ** (-1 / 3), 0.2, 5)

    first = state, duration, duration
    return fr.iterate(attempt, first, until=lambda carry: carry[1] <= 0, max_steps=100_000)[0]


def trajectory(rates):
    def interval(state, duration):
        state = advance(rates, state, duration)
        return state, state

    return fr.scan(interval, START, np.diff(TIMES))[1]


def main():
    observed, steps = fr.jit(lambda rates: steps_tried.collect(trajectory, rates))(TRUE_RATES)
    print(f"The solver tried {steps} steps")
    loss = fr.jit(fr.value_and_grad(lambda rates: np.mean((trajectory(rates) - observed) ** 2)))
    optimizer = fr.optim.sgd(0.01, momentum=0.95)
    rates, state = FIRST_GUESS, optimizer.init(FIRST_GUESS)
    for _ in range(600):
        value, gradient = loss(rates)
        updates, state = optimizer.update(np.clip(gradient, -1, 1), state)
        rates = fr.optim.apply_updates(rates, updates)
    print(f"Fitted {rates.round(3)}, where the truth is {TRUE_RATES}; the loss is {value:.1e}")
    np.testing.assert_allclose(rates, TRUE_RATES, atol=0.01)


if __name__ == "__main__":
    main()
