"""A chat with SmolLM2 in plain NumPy: exported once with its cache as state, and then served.

Usage: smollm.py export [--bits 8] [--compare], and then smollm.py chat [QUESTION].
smollm.py c [QUESTION] builds smollm.c on the bundle's C library, and lets that answer.
All need the extra `models`, and --compare also `peers`. Chatting needs no compiler.
The model is HuggingFaceTB/SmolLM2-135M-Instruct (Apache 2.0), a download of 270 MB.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

import ferrule as fr

MODEL, BUNDLE = "HuggingFaceTB/SmolLM2-135M-Instruct", "build/smollm.ferrule"
CONTEXT, HEAD, END_OF_TURN, PIECE = 8192, 64, 2, 256


def rms_norm(x, gain):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * gain


def rotated(x, places):
    # NumPy's float32 power differs between processors, so compute the constant in float64.
    angles = places[:, None].astype(np.float32) * np.float32(1e5 ** -np.arange(0, 1, 2 / HEAD))
    cos, sin, (a, b) = np.cos(angles), np.sin(angles), np.split(x, 2, -1)
    return np.concatenate([a * cos - b * sin, b * cos + a * sin], -1)


def attend(p, cache, x, start):
    """Adds the keys and values of `x` to the cache, and lets each place see those up to it."""
    count = x.shape[0]
    places, end = start + np.arange(count, like=x), start + count
    q, k, v = (
        (x @ p[f"self_attn.{n}_proj"].T).reshape(count, -1, HEAD).swapaxes(0, 1) for n in "qkv"
    )
    cache = cache.copy()
    cache[:, :, start:end] = np.stack([rotated(k, places), v])
    keys, values = np.repeat(cache[:, :, :end], len(q) // len(k), 1)
    scores = rotated(q, places) @ keys.mT / HEAD**0.5
    scores = np.where(np.arange(keys.shape[1], like=x) <= places[:, None], scores, -np.inf)
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    mixed = shares / shares.sum(-1, keepdims=True) @ values
    return cache, mixed.swapaxes(0, 1).reshape(count, -1) @ p["self_attn.o_proj"].T


def hidden_states(weights, state, tokens):
    x, caches = weights["words"][tokens].astype(np.float32), []
    for p, cache in zip(weights["layers"], state["caches"], strict=True):
        cache, mixed = attend(p, cache, rms_norm(x, p["input_layernorm"]), state["length"])
        x = x + mixed
        h = rms_norm(x, p["post_attention_layernorm"])
        gate, up = h @ p["mlp.gate_proj"].T, h @ p["mlp.up_proj"].T
        x = x + (gate / (1 + np.exp(-gate)) * up) @ p["mlp.down_proj"].T
        caches.append(cache)
    state = {"caches": caches, "length": state["length"] + tokens.shape[0]}
    return state, rms_norm(x, weights["norm"])


def read(weights, state, tokens):
    """The state after these tokens, and the logits of the next one."""
    state, x = hidden_states(weights, state, tokens)
    return state, x[-1] @ weights["words"].T


def decode(weights, state, token):
    return read(weights, state, token[None])


def download_weights():
    from huggingface_hub import hf_hub_download

    stored, layers = load_file(hf_hub_download(MODEL, "model.safetensors")), {}
    for name, array in stored.items():
        if name.startswith("model.layers."):
            number, part = name.removeprefix("model.layers.").removesuffix(".weight").split(".", 1)
            layers.setdefault(int(number), {})[part] = array
    words, norm = stored["model.embed_tokens.weight"], stored["model.norm.weight"]
    return {"words": words, "norm": norm, "layers": [layers[n] for n in sorted(layers)]}


def narrowed(weights, bits):
    """The table of words keeps 8 bits, as it also gives the logits."""
    if bits == 16:
        return weights
    layers, words = fr.quantize(weights["layers"], bits), fr.quantize(weights["words"], 8)
    return weights | {"layers": layers, "words": words}


def empty_state(weights):
    shapes = [(2, len(p["self_attn.k_proj"]) // HEAD, CONTEXT, HEAD) for p in weights["layers"]]
    return {"caches": [np.zeros(shape, np.float16) for shape in shapes], "length": np.int64(0)}


def export(weights, path, targets):
    exporter = fr.Exporter(weights=weights, state=empty_state(weights))
    exporter.add("read", read, fr.Spec((fr.Dim("length", max=CONTEXT),), "int32"))
    exporter.add("decode", decode, fr.Spec((), "int32"))
    exporter.save(path, targets)


def read_in_pieces(model, prompt):
    """So that a long prompt needs no more room for its activations than a short one."""
    for start in range(0, len(prompt), PIECE):
        logits = model.read(prompt[start : start + PIECE])
    return logits


def generate(model, prompt, most):
    token = int(np.argmax(read_in_pieces(model, prompt)))
    for _ in range(most):
        yield token
        following = int(np.argmax(model.decode(token)))
        if token == END_OF_TURN:
            return
        token = following


def build_in_c(bundle, folder):
    fr.to_c(bundle, folder, name="smollm")
    sources = Path(__file__).with_name("smollm.c"), folder / "smollm.c", *folder.glob("*.o")
    command = ["cc", "-O2", f"-I{folder}", *sources, "-lm", "-o", folder / "smollm"]
    subprocess.run(command, check=True)


def generate_in_c(folder, prompt, most):
    """The tokens, and the seconds that they took."""
    command = folder / "smollm", folder / "smollm.safetensors", most, *prompt
    *tokens, seconds = subprocess.check_output(list(map(str, command)), text=True).split()
    return list(map(int, tokens)), float(seconds)


def answer_in_c(tokenizer, question):
    build_in_c(BUNDLE, folder := Path("build/smollm"))
    tokens, _ = generate_in_c(folder, prompt := turn(tokenizer, question), 100)
    print(tokenizer.decode(tokens))
    if tokens != list(generate(fr.load(BUNDLE), prompt, 100)):
        raise SystemExit("Python gives other tokens.")
    print("Python gives the same tokens.")


def turn(tokenizer, question):
    return tokenizer.encode(f"<|im_start|>user\n{question}<|im_end|>\n<|im_start|>assistant\n").ids


def compare(tokenizer):
    import torch
    from transformers import AutoModelForCausalLM

    prompt = turn(tokenizer, "Why is the sky blue?")
    peer = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    expected = peer.generate(torch.tensor([prompt]), do_sample=False, max_new_tokens=30)
    expected = expected[0, len(prompt) :].tolist()
    if (found := list(generate(fr.load(BUNDLE), prompt, 30))) != expected:
        raise SystemExit(f"{tokenizer.decode(found)!r} is not {tokenizer.decode(expected)!r}")
    print("transformers gives the same answer")


def chat(tokenizer, questions):
    from tokenizers.decoders import DecodeStream

    model = fr.load(BUNDLE)
    for question in questions:
        stream = DecodeStream(skip_special_tokens=True)
        for token in generate(model, turn(tokenizer, question.strip()), 500):
            print(stream.step(tokenizer, token) or "", end="", flush=True)
        print()


def main():
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["export", "chat", "c"])
    parser.add_argument("question", nargs="?", help="without one, each line of input is a question")
    parser.add_argument("--bits", type=int, choices=[4, 8, 16], default=16, help="of each weight")
    parser.add_argument("--compare", action="store_true", help="check against transformers")
    options = parser.parse_args()
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    if options.action == "chat":
        chat(tokenizer, [options.question] if options.question else sys.stdin)
        return
    if options.action == "c":
        answer_in_c(tokenizer, options.question or "Why is the sky blue?")
        return
    export(narrowed(download_weights(), options.bits), BUNDLE, ["cpu"])
    if options.compare:
        compare(tokenizer)


if __name__ == "__main__":
    main()
