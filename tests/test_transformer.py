"""A six-layer encoder in plain NumPy, and its gradient."""

import numpy as np
import pytest

import ferrule as fr
from support import (
    assert_compiles_for_cuda,
    assert_same,
    central_difference,
    directions_like,
    leaves,
    normal,
    tree_map,
    widened,
)

WIDTH, HEADS, WORDS = 32, 4, 50
TOKENS = np.random.default_rng(0).integers(0, WORDS, (3, 24))


def layer_norm(x, gain):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * gain


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def encode(weights, tokens):
    x = weights["words"][tokens] + weights["places"]
    for layer in weights["layers"]:
        parts = np.split(layer_norm(x, layer["gain"]) @ layer["qkv"], 3, axis=-1)
        q, k, v = (part.reshape(*tokens.shape, HEADS, -1).swapaxes(1, 2) for part in parts)
        scores = np.einsum("bhqd,bhkd->bhqk", q, k) / q.shape[-1] ** 0.5
        attended = softmax(np.where(tokens[:, None, None] > 0, scores, -np.inf)) @ v
        x = x + attended.swapaxes(1, 2).reshape(x.shape) @ layer["out"]
        h = layer_norm(x, 1) @ layer["up"]
        x = x + 0.5 * h * (1 + np.tanh(0.79788456 * (h + 0.044715 * h**3))) @ layer["down"]
    return x


def loss(weights, tokens):
    probabilities = softmax(encode(weights, tokens) @ weights["words"].T)
    return -np.log(np.take_along_axis(probabilities, tokens[:, ::-1, None], -1)).mean()


SHAPES = {
    "gain": (WIDTH,),
    "qkv": (WIDTH, 3 * WIDTH),
    "out": (WIDTH, WIDTH),
    "up": (WIDTH, 2 * WIDTH),
    "down": (2 * WIDTH, WIDTH),
}
WEIGHTS = {
    "words": normal(WORDS, WIDTH) / 4,
    "places": normal(TOKENS.shape[1], WIDTH) / 4,
    "layers": [
        {name: normal(*shape, seed=n) / 6 for name, shape in SHAPES.items()} for n in range(6)
    ],
}


def both(weights, tokens):
    return encode(weights, tokens), fr.value_and_grad(loss)(weights, tokens)


def assert_matches_numpy_and_finite_differences(run):
    encoded, (value, gradient) = run(WEIGHTS, TOKENS)
    assert_same((encoded, value), (encode(WEIGHTS, TOKENS), loss(WEIGHTS, TOKENS)), 1e-4)
    wide = widened(WEIGHTS)
    for found, weight, direction in zip(
        leaves(gradient), leaves(wide), leaves(directions_like(wide)), strict=True
    ):
        only = tree_map(lambda x, weight=weight, d=direction: d if x is weight else 0 * x, wide)
        expected = central_difference(lambda w: loss(w, TOKENS), [wide], [only])
        assert np.sum(found * direction) == pytest.approx(expected, rel=1e-3, abs=1e-5)


def test_the_encoder_and_its_gradient_are_right_in_the_interpreter():
    assert_matches_numpy_and_finite_differences(fr.program(both, WEIGHTS, TOKENS))


@pytest.mark.slow
def test_the_encoder_and_its_gradient_are_right_on_every_target(target):
    assert_matches_numpy_and_finite_differences(fr.jit(both, target=target))


@pytest.mark.slow
def test_the_encoder_and_its_gradient_compile_for_cuda():
    assert_compiles_for_cuda(both, WEIGHTS, TOKENS)
