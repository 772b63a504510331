"""GPT-2 in plain NumPy, exported with its key-value cache as state, and run from the bundle.

Usage: gpt2.py [PROMPT] [--compare]. It needs the extra `models`, and for --compare, `peers`.
The model is distilbert/distilgpt2 by Hugging Face (Apache 2.0), a download of 350 MB.
"""

import argparse
import time

import numpy as np
from safetensors.numpy import load_file

import ferrule as fr

MODEL, HEADS, CONTEXT = "distilbert/distilgpt2", 12, 128
BUNDLE = "build/gpt2.ferrule"


def layer_norm(x, p):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * p["weight"] + p["bias"]


def linear(x, p):
    return x @ p["weight"] + p["bias"]


def gelu(x):
    return 0.5 * x * (1 + np.tanh(0.7978845608028654 * (x + 0.044715 * x**3)))


def attend(p, cache, x, places):
    """Adds the keys and values of `x` to the cache, and lets each place see those up to it."""
    new = linear(x, p["c_attn"]).reshape(x.shape[0], 3, HEADS, -1)
    keys = fr.at(cache[0])[places].set(new[:, 1], unique_indices=True)
    values = fr.at(cache[1])[places].set(new[:, 2], unique_indices=True)
    scores = np.einsum("qhd,khd->hqk", new[:, 0], keys) / keys.shape[-1] ** 0.5
    scores = np.where(np.arange(keys.shape[0]) <= places[:, None], scores, -np.inf)
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    mixed = np.einsum("hqk,khd->qhd", shares / shares.sum(-1, keepdims=True), values)
    return (keys, values), linear(mixed.reshape(x.shape), p["c_proj"])


def extend(weights, caches, tokens, start):
    """The state after these tokens, and the logits of the next one."""
    places = start + np.arange(tokens.shape[0], like=tokens)
    x, updated = weights["wte"]["weight"][tokens] + weights["wpe"]["weight"][places], []
    for n, cache in enumerate(caches):
        p = weights["h"][str(n)]
        cache, mixed = attend(p["attn"], cache, layer_norm(x, p["ln_1"]), places)
        x = x + mixed
        x = x + linear(gelu(linear(layer_norm(x, p["ln_2"]), p["mlp"]["c_fc"])), p["mlp"]["c_proj"])
        updated.append(cache)
    logits = weights["wte"]["weight"] @ layer_norm(x[-1], weights["ln_f"])
    return {"caches": updated, "length": places[-1] + 1}, logits


def prefill(weights, state, tokens):
    return extend(weights, state["caches"], tokens, 0)


def decode(weights, state, token):
    return extend(weights, state["caches"], token[None], state["length"])


def read_weights(path):
    """A checkpoint's flat names as nested dicts, without its stored attention masks."""
    weights = {}
    for name, array in load_file(path).items():
        if not name.endswith(".attn.bias"):
            *parents, last = name.removeprefix("transformer.").split(".")
            place = weights
            for parent in parents:
                place = place.setdefault(parent, {})
            place[last] = array
    return weights


def export(weights, path, targets):
    empty = np.zeros((CONTEXT, HEADS, weights["wpe"]["weight"].shape[1] // HEADS), np.float32)
    state = {"caches": [(empty, empty)] * len(weights["h"]), "length": np.int64(0)}
    exporter = fr.Exporter(weights=weights, state=state)
    exporter.add("prefill", prefill, fr.Spec((fr.Dim("length", max=CONTEXT),), "int32"))
    exporter.add("decode", decode, fr.Spec((), "int32"))
    exporter.save(path, targets)


def generate(model, prompt, count):
    tokens = [int(np.argmax(model.prefill(prompt)))]
    while len(tokens) < count:
        tokens.append(int(np.argmax(model.decode(tokens[-1]))))
    return tokens


def generate_with_transformers(prompt, count):
    import torch
    from transformers import AutoModelForCausalLM

    model, given = AutoModelForCausalLM.from_pretrained(MODEL), torch.tensor([prompt])
    options = {"do_sample": False, "max_new_tokens": count, "eos_token_id": None}
    return model.generate(given, attention_mask=given >= 0, **options)[0, len(prompt) :].tolist()


def main():
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The best way to ship a model is")
    parser.add_argument("--compare", action="store_true", help="check against transformers")
    options = parser.parse_args()
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    prompt, count = tokenizer.encode(options.prompt).ids, 20
    if not 0 < len(prompt) <= CONTEXT - count:
        parser.error(f"the prompt has {len(prompt)} tokens, not 1 to {CONTEXT - count}")
    expected = generate_with_transformers(prompt, count) if options.compare else None

    weights = read_weights(hf_hub_download(MODEL, "model.safetensors"))
    export(weights, BUNDLE, ["cpu", "vulkan", "cuda"])
    for target in fr.available_targets():
        model, start = fr.load(BUNDLE, target), time.perf_counter()
        tokens = generate(model, prompt, count)
        rate = count / (time.perf_counter() - start)
        print(f"{target}, {rate:.1f} tokens a second: {tokenizer.decode(prompt + tokens)!r}")
        if expected:
            if tokens != expected:
                raise SystemExit(f"transformers gives {tokenizer.decode(prompt + expected)!r}")
            print("  transformers gives the same text")


if __name__ == "__main__":
    main()
