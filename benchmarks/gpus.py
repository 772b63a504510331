"""The workloads on each GPU target here, beside JAX and PyTorch on the devices that they find."""

import importlib.util
import os
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import ferrule as fr
from ferrule import nesting
from ferrule.dtypes import BFLOAT16
from libraries import ferrule_library, jax_library, torch_library
from timing import check_agreement, jax_call, median_times
from workloads import SIZES, WORKLOADS

ROUNDS = 5
#: SmolLM2-135M's layers, vocabulary, width, width of keys and values, and hidden width.
LAYERS, WORDS, WIDTH, KEYS, HIDDEN = 30, 49152, 576, 192, 1536


def targets():
    return [fr.Target(x, kernels=True) for x in fr.available_targets() if x != "cpu"]


def peer_calls(workload, size):
    """By name. Unless it is told otherwise, JAX rounds float32 products on recent cards."""
    calls = {}
    if importlib.util.find_spec("jax"):
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        import jax

        function, arguments = workload(jax_library(), size)
        exact = jax.default_matmul_precision("highest")(function)
        calls[f"jax.jit on {jax.default_backend()}"] = jax_call(exact, arguments)
        calls["the same with TF32"] = jax_call(function, arguments)
    if importlib.util.find_spec("torch"):
        import torch

        device = "cuda" if torch.cuda.is_available() else "cpu"
        function, arguments = workload(torch_library(device), size)
        placed = nesting.mapped(partial(torch.as_tensor, device=device), arguments)
        wait = getattr(torch, device).synchronize
        calls[f"PyTorch on {device}"] = lambda: (function(*placed), wait())
    return calls


def workload_times(name, size):
    """Seconds for each contender. Ferrule's results must agree with its own on cpu."""
    function, arguments = WORKLOADS[name](ferrule_library(), SIZES[size])
    expected, calls = fr.jit(function)(*arguments), peer_calls(WORKLOADS[name], SIZES[size])
    for target in targets():
        call = partial(fr.jit(function, target=target), *fr.device_put(arguments, target))
        check_agreement(name, call(), expected)
        calls[f"Ferrule on {target.name}"] = call
    return dict(zip(calls, median_times(*calls.values(), rounds=ROUNDS), strict=True))


def _seeded_weights():
    generator = np.random.default_rng(0)

    def matrix(*shape):
        return (generator.standard_normal(shape, np.float32) * shape[-1] ** -0.5).astype(BFLOAT16)

    shapes = {f"self_attn.{n}_proj": (KEYS if n in "kv" else WIDTH, WIDTH) for n in "qkvo"}
    shapes |= {"mlp.gate_proj": (HIDDEN, WIDTH), "mlp.up_proj": (HIDDEN, WIDTH)}
    shapes |= {"mlp.down_proj": (WIDTH, HIDDEN)}
    gains = dict.fromkeys(["input_layernorm", "post_attention_layernorm"], np.ones(WIDTH, BFLOAT16))
    layers = [gains | {name: matrix(*x) for name, x in shapes.items()} for _ in range(LAYERS)]
    return {"words": matrix(WORDS, WIDTH), "norm": np.ones(WIDTH, BFLOAT16), "layers": layers}


def language_model_times(count):
    """Of the SmolLM2 sample with seeded weights, reading so many tokens into an empty cache."""
    sys.path.append(str(Path(__file__).parent.parent / "samples"))
    import smollm

    weights, tokens, calls = _seeded_weights(), np.arange(count, dtype=np.int32), {}

    def logits(weights, state, tokens):
        return smollm.read(weights, state, tokens)[1]

    arguments = weights, smollm.empty_state(weights), tokens
    expected = fr.jit(logits)(*arguments)
    for target in targets():
        call = partial(fr.jit(logits, target=target), *fr.device_put(arguments, target))
        check_agreement("SmolLM2", call(), expected)
        calls[f"Ferrule on {target.name}"] = call
    return dict(zip(calls, median_times(*calls.values(), rounds=ROUNDS), strict=True))


def rows(names, size, seconds):
    """Each name with its times, or with None if the time ran out before it."""
    jobs = {name: partial(workload_times, name, size) for name in names}
    if set(names) == set(WORKLOADS):
        jobs |= {f"SmolLM2, {n} at a time": partial(language_model_times, n) for n in (1, 128)}
    end = time.monotonic() + seconds
    for name, job in jobs.items():
        yield name, job() if time.monotonic() < end else None
