"""Tiny calls with NumPy and Python arguments, as SciPy's solvers make them."""

import time

import numpy as np

import ferrule as fr

Y = np.ones(2)
MASS, DRAG, GRAVITY, SPRING, REST = 2.0, 0.1, 9.81, 4.0, 0.5
GAIN, TARGET, LIMIT, BIAS, STEP = 3.0, 1.0, 10.0, 0.01, 0.001


def passive_force(y):
    return -DRAG * y - SPRING * (y - REST) - MASS * GRAVITY


def control_force(y):
    return GAIN * (TARGET - y) / LIMIT + BIAS


def acceleration(y):
    return (passive_force(y) + control_force(y)) / MASS


def calls(jit):
    reading = jit(lambda t, y: t + STEP * acceleration(y))
    plain = jit(lambda t, y: t - y * y)
    nested = jit(lambda state: state["t"] - state["y"][0] * state["y"][1])
    static = jit(lambda t, y, power: t - y**power, static_argnums=2)
    return {
        "a float and an array": lambda: plain(1.0, Y),
        "by keyword": lambda: plain(t=1.0, y=Y),
        "with a static argument": lambda: static(1.0, Y, 2),
        "in a nest": lambda: nested({"t": 1.0, "y": (Y, Y)}),
        "reading ten globals through three helpers": lambda: reading(1.0, Y),
        "with the result as NumPy's": lambda: np.asarray(plain(1.0, Y)),
    }


def best_times(*contenders, rounds=100, repeats=50):
    """Rounds are so short that some run undisturbed, even on a busy machine."""

    def seconds(call):
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        return (time.perf_counter() - start) / repeats

    times = [list(map(seconds, contenders)) for _ in range(rounds)]
    return [min(each) for each in zip(*times, strict=True)]


def until_ready(call):
    return call if isinstance(call(), np.ndarray) else lambda: call().block_until_ready()


def rows():
    """Each kind of call: its name, and seconds in Ferrule, to JAX's return and to JAX's result."""
    import jax

    with jax.enable_x64():
        for (name, ours), theirs in zip(
            calls(fr.jit).items(), calls(jax.jit).values(), strict=True
        ):
            np.testing.assert_allclose(ours(), theirs(), rtol=1e-15, strict=True)
            yield name, *best_times(ours, theirs, until_ready(theirs))
