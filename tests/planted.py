"""Sample models with a gain on each layer, through which a test plants an error."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sample_programs import sample
from support import seeded, tree_map

MASK = np.float32(-1e9)


class Model(NamedTuple):
    """`logits` takes a dict of layers and one input."""

    logits: Callable
    layers: dict
    x: np.ndarray

    def __call__(self, weights, x):
        """Widens the stored weights, and masks the first class."""
        # Weights that are not arguments must be traced too, as tokens index them.
        gains = {name: np.asarray(gain, like=x) for name, gain in weights["gains"].items()}
        layers = {
            name: tree_map(lambda w, name=name: w.astype("f4") * gains[name], layer)
            for name, layer in weights["layers"].items()
        }
        scores = self.logits(layers, x)
        return np.where(np.arange(scores.shape[-1]) == 0, MASK, scores)

    def weights(self, storage, wrong=None):
        """Those of the layer named `wrong` are 1% too large."""
        gains = {name: np.float32(1.01 if name == wrong else 1) for name in self.layers}
        return {"gains": gains, "layers": tree_map(lambda w: w.astype(storage), self.layers)}


@functools.cache
def convnet():
    code, rng = sample("convnet.py"), seeded("convnet")
    layers = {name: rng.normal(0, 0.25, shape) for name, shape in code.SHAPES.items()}
    return Model(code.logits, layers, rng.random((2, 8, 8, 1), np.float32))


@functools.cache
def digits():
    code, rng = sample("train_digits.py"), seeded("digits")
    layers = code.initial_weights(rng) | {"bias": rng.normal(0, 0.1, code.HIDDEN)}
    return Model(code.logits, layers, rng.random((2, 8, 8), np.float32))


@functools.cache
def gpt2(depth=2, width=48, vocabulary=50):
    """Initialized as GPT-2 is, so that each block adds little to the residual stream."""
    code, rng = sample("gpt2.py"), seeded("gpt2")

    def dense(*shape, mean=0):
        return {"weight": rng.normal(mean, 0.02, shape), "bias": rng.normal(0, 0.02, shape[-1])}

    layers = {"wte": dense(vocabulary, width), "wpe": dense(8, width), "ln_f": dense(width, mean=1)}
    for n in range(depth):
        layers |= {f"{n}/ln_{k}": dense(width, mean=1) for k in (1, 2)}
        layers |= {f"{n}/attn/c_attn": dense(width, 3 * width)}
        layers |= {f"{n}/attn/c_proj": dense(width, width)}
        layers |= {f"{n}/mlp/c_fc": dense(width, 4 * width)}
        layers |= {f"{n}/mlp/c_proj": dense(4 * width, width)}

    def logits(layers, tokens):
        weights = {"h": {}}
        for name, layer in layers.items():
            *parents, last = name.split("/")
            place = weights["h"] if parents else weights
            for parent in parents:
                place = place.setdefault(parent, {})
            place[last] = layer
        empty = np.zeros((8, code.HEADS, width // code.HEADS), np.float32)
        return code.prefill(weights, {"caches": [(empty, empty)] * depth}, tokens)[1]

    return Model(logits, layers, np.int32([3, 1, 4, 1, 5]))
