"""A draw from NumPy's or Python's generators raises wherever a trace would freeze it."""

import random
import secrets
import threading

import numpy as np
import pytest
import scipy.stats
from numpy.random import normal

import ferrule as fr

X, GENERATOR, LEGACY = np.zeros(3), np.random.default_rng(0), np.random.RandomState(0)
PYTHONS, SYSTEM = random.Random(0), random.SystemRandom()


class Noise:
    def __init__(self):
        self.streams = {"main": np.random.default_rng(1)}

    def draw(self):
        return self.streams["main"].normal()


NOISE = Noise()
DRAWS = {
    "global": lambda: np.random.normal(),
    "imported": lambda: normal(),
    "generator": lambda: GENERATOR.integers(2),
    "spawned": lambda: GENERATOR.spawn(1)[0].random(),
    "legacy": lambda: LEGACY.normal(),
    "attribute": NOISE.draw,
    "unseeded": lambda: np.random.default_rng().integers(2),
    "unseeded legacy": lambda: np.random.RandomState().rand(),
    "scipy": lambda: scipy.stats.norm.rvs(),
    "python": lambda: random.random(),
    "python's instance": lambda: PYTHONS.gauss(0, 1),
    "python's unseeded": lambda: random.Random().random(),
    "system": lambda: SYSTEM.random(),
    "secrets": lambda: secrets.randbelow(2),
}
REPEATERS = {
    "jit": lambda f: fr.jit(f)(X),
    "vmap": lambda f: fr.vmap(f)(X),
    "scan": lambda f: fr.scan(lambda c, x: (c, f(x)), 0.0, X),
    "fori_loop": lambda f: fr.fori_loop(0, 3, lambda i, x: f(x), X),
    "while_loop": lambda f: fr.while_loop(lambda x: f(x) < -9, lambda x: x, 0.0),
    "iterate": lambda f: fr.iterate(f, 0.0, until=lambda x: x > -9, max_steps=3),
    "a Program": lambda f: fr.lower(f, X),
    "export": lambda f: fr.Exporter().add("main", f, X),
}


@pytest.mark.parametrize("name", DRAWS)
def test_each_kind_of_draw_raises_with_its_line(name):
    draw = DRAWS[name]
    line = draw.__code__.co_firstlineno + (name == "attribute")
    for _ in range(2):  # a second normal comes from a cache, and takes no bits
        with pytest.raises(fr.errors.TraceError, match=rf"(?s)test_draws.py:{line}:.*fr\.random"):
            fr.vmap(lambda x: x + draw())(X)


@pytest.mark.parametrize("name", REPEATERS)
def test_it_raises_wherever_it_would_be_repeated(name):
    with pytest.raises(fr.errors.TraceError, match=f"^{name} traces its function once"):
        REPEATERS[name](lambda x: x + np.random.normal())


def test_a_generator_that_is_made_outside_a_loop_cannot_serve_its_step():
    def function(x):
        rng = np.random.default_rng(0)
        return fr.fori_loop(0, 3, lambda i, x: x + rng.normal(), x)

    with pytest.raises(fr.errors.TraceError, match=r"fori_loop.*`rng`"):
        fr.program(function, X)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: np.random.default_rng(3).normal(),
        lambda: np.random.RandomState(3).normal(),
        lambda: random.Random(3).random(),
        lambda: LEGACY.seed(3) or LEGACY.normal(),
        lambda: GENERATOR.bit_generator.state["has_uint32"] * 0,
    ],
)
def test_a_generator_that_is_seeded_inside_is_fine(draw):
    function = lambda x: x + draw()
    assert fr.program(function, X)(X).tolist() == function(X).tolist()


def test_a_transform_that_traces_at_each_call_draws_afresh():
    slope = fr.grad(lambda x: x * np.random.normal())
    assert slope(1.0) != slope(1.0)


def test_another_threads_draws_are_not_the_functions():
    def function(x):
        thread.start(), thread.join()
        return x + 1

    waiting = threading.Thread(target=(done := threading.Event()).wait)
    thread = threading.Thread(target=np.random.normal)
    waiting.start()
    try:
        assert fr.program(function, X)(X).tolist() == [1, 1, 1]
    finally:
        done.set()
