"""Tiny calls with NumPy and Python arguments, as SciPy's solvers make them."""

import time

import numpy as np

import ferrule as fr

Y = np.ones(2)


def calls(jit):
    plain = jit(lambda t, y: t - y * y)
    nested = jit(lambda state: state["t"] - state["y"][0] * state["y"][1])
    static = jit(lambda t, y, power: t - y**power, static_argnums=2)
    return {
        "a float and an array": lambda: plain(1.0, Y),
        "by keyword": lambda: plain(t=1.0, y=Y),
        "with a static argument": lambda: static(1.0, Y, 2),
        "in a nest": lambda: nested({"t": 1.0, "y": (Y, Y)}),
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
            np.testing.assert_array_equal(ours(), theirs(), strict=True)
            yield name, *best_times(ours, theirs, until_ready(theirs))
