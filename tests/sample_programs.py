"""The main function of each sample, with small arguments."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from support import normal


def sample(name):
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "samples" / name)))


def digits():
    code = sample("train_digits.py")
    weights = code.initial_weights(np.random.default_rng(0))
    return code.step, weights, weights, normal(4, 8, 8), np.arange(4), np.float32(0.05)


def convnet():
    code = sample("convnet.py")
    weights = {name: normal(*shape) / 4 for name, shape in code.SHAPES.items()}
    return code.train_step, weights, normal(2, 8, 8, 1), np.arange(2)


def ode():
    code = sample("fit_ode.py")
    return code.trajectory, code.TRUE_RATES


def heat():
    return sample("heat.py").compiled, normal(6, 6), normal(6, 6) > 1


def adam():
    layers = [(normal(2, 4), normal(4)), (normal(4, 3), normal(3))]
    squares = [(w**2, b**2) for w, b in layers]
    state = {"layers": layers, "mean": layers, "square": squares, "count": np.float32(1)}
    return sample("train_bundle.py").step, state, normal(5, 2), np.arange(5) % 3, np.float32(0.1)


def gpt2():
    def dense(*shape):
        return {"weight": normal(*shape) / 4, "bias": normal(shape[-1]) / 4}

    block = {
        **{"ln_1": dense(24), "attn": {"c_attn": dense(24, 72), "c_proj": dense(24, 24)}},
        **{"ln_2": dense(24), "mlp": {"c_fc": dense(24, 8), "c_proj": dense(8, 24)}},
    }
    weights = {"wte": dense(9, 24), "wpe": dense(6, 24), "h": {"0": block}, "ln_f": dense(24)}
    state = {"caches": [(normal(6, 12, 2), normal(6, 12, 2, seed=1))], "length": np.int64(2)}
    return sample("gpt2.py").decode, weights, state, np.int32(3)


def review():
    return sample("review.py").before, [normal(4, 4)] * 2, normal(3, 4)


#: Each gives a function and its arguments.
SAMPLES = {each.__name__: each for each in (digits, convnet, ode, heat, adam, gpt2, review)}
