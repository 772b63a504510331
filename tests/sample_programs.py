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
    state = {"count": np.int32(1), "trace": weights}
    return code.step, weights, state, normal(4, 8, 8), np.arange(4), np.float32(0.05)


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
    state = {"layers": layers, "moments": {"mu": layers, "nu": squares, "count": np.int32(1)}}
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


def smollm():
    sizes = {"self_attn.q": 128, "self_attn.k": 64, "self_attn.v": 64, "self_attn.o": 128}
    sizes |= {"mlp.gate": 128, "mlp.up": 128, "mlp.down": 128}
    layer = {
        f"{name}_proj": normal(size, 128, seed=n) / 11
        for n, (name, size) in enumerate(sizes.items())
    }
    layer |= {"input_layernorm": normal(128), "post_attention_layernorm": normal(128, seed=1)}
    weights = {"words": normal(50, 128), "norm": normal(128) / 11, "layers": [layer]}
    state = {"caches": [normal(2, 1, 12, 64)], "length": np.int64(2)}
    return sample("smollm.py").read, weights, state, np.int32([3, 1, 4])


def minilm():
    tables = {"word": 50, "token_type": 2, "position": 512}
    weights = {f"embeddings.{name}_embeddings.weight": normal(n, 64) for name, n in tables.items()}
    linear = [f"attention.self.{role}" for role in ("query", "key", "value")]
    linear += [f"{name}.dense" for name in ("attention.output", "intermediate", "output")]
    shapes = {f"encoder.layer.0.{name}": (64, 64) for name in linear}
    for name in "embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output":
        shapes[f"{name}.LayerNorm"] = (64,)
    for n, (name, shape) in enumerate(shapes.items()):
        weights[f"{name}.weight"] = normal(*shape, seed=n) / 8 ** (len(shape) - 1)
        weights[f"{name}.bias"] = normal(64, seed=n) / 8
    tokens = np.int32([[3, 1, 4, 1, 5], [9, 2, 0, 0, 0]])
    return sample("minilm.py").embed, weights, tokens, tokens > 0


def resnet():
    weights = {"classifier.1.weight": normal(5, 16) / 4, "classifier.1.bias": normal(5)}
    block = {
        "shortcut": (1, 8, 16),
        "layer.0": (1, 8, 4),
        "layer.1": (3, 4, 4),
        "layer.2": (1, 4, 16),
    }
    shapes = {f"resnet.encoder.stages.1.layers.0.{name}": shape for name, shape in block.items()}
    for name, (side, *channels) in ({"resnet.embedder.embedder": (7, 3, 8)} | shapes).items():
        weights[f"{name}.convolution.weight"] = normal(side, side, *channels) / side / 3
        for n, part in enumerate(["running_mean", "running_var", "weight", "bias"]):
            weights[f"{name}.normalization.{part}"] = 1 + normal(channels[1], seed=n) / 5
    return sample("resnet.py").logits, weights, normal(2, 16, 16, 3)


def review():
    return sample("review.py").before, [normal(4, 4)] * 2, normal(3, 4)


#: Each gives a function and its arguments.
SAMPLES = {
    each.__name__: each
    for each in (digits, convnet, ode, heat, adam, gpt2, smollm, minilm, resnet, review)
}
