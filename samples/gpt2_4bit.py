"""GPT-2 with 4-bit weights, each block of 32 with a scale of its own, beside float32.

It needs the extra `gpt2`. The model's code is that of gpt2.py, unchanged. The table of words
takes 8 bits: it also gives the logits, and in 4 it triples the perplexity. That is measured on
the first 1,024 tokens of Python's own help on its statements, in stretches of 128.
"""

import time
from dataclasses import dataclass
from pathlib import Path
from pydoc_data.topics import topics

import gpt2
import ml_dtypes
import numpy as np

import ferrule as fr

BLOCK = 32


@dataclass
class Quantized:
    """A matrix, with the axis that is summed over last."""

    codes: np.ndarray
    scales: np.ndarray
    __array_ufunc__ = None  # so that `x @ matrix` comes here

    def __rmatmul__(self, x):
        return fr.nn.contract(x, self.codes, [(-1, 1)], y_scale=self.scales)

    __matmul__ = __rmatmul__

    def __getitem__(self, rows):
        return self.codes[rows].astype(np.float32) * np.repeat(self.scales[rows], BLOCK, -1)


def quantize(matrix, dtype=ml_dtypes.int4):
    """The element that is largest in size becomes the least code, as int4 has -8 but no 8."""
    least = ml_dtypes.iinfo(dtype).min
    blocks = matrix.reshape(len(matrix), -1, BLOCK)
    largest = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1)
    scales = (largest / least).astype(np.float16)
    codes = np.rint(blocks / np.where(scales == 0, 1, scales)).clip(least, -least - 1)
    return Quantized(codes.reshape(matrix.shape).astype(dtype), scales[..., 0])


def quantize_all(weights):
    def dense(p):
        return {**p, "weight": quantize(p["weight"].T)}

    def block(p):
        return p | {
            part: {name: dense(p[part][name]) for name in p[part]} for part in ("attn", "mlp")
        }

    layers = {number: block(p) for number, p in weights["h"].items()}
    return weights | {"h": layers, "wte": {"weight": quantize(weights["wte"]["weight"], np.int8)}}


def perplexity(model, stretches):
    surprises = []
    for tokens in stretches:
        logits = model.prefill(tokens[:1])
        for token in tokens[1:]:
            logits = np.asarray(logits)
            surprises.append(
                np.log(np.exp(logits - logits.max()).sum()) + logits.max() - logits[token]
            )
            logits = model.decode(token)
    return np.exp(np.mean(surprises))


def tokens_a_second(model, prompt, count=100):
    start = time.perf_counter()
    gpt2.generate(model, prompt, count)
    return count / (time.perf_counter() - start)


def main():
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(gpt2.MODEL, "tokenizer.json"))
    text = np.int32(tokenizer.encode(" ".join(topics["compound"].split())).ids)
    stretches, prompt = text[:1024].reshape(-1, gpt2.CONTEXT), text[:4]
    weights = gpt2.read_weights(hf_hub_download(gpt2.MODEL, "model.safetensors"))
    for name, own in (("float32", weights), ("int4", quantize_all(weights))):
        path = Path(f"build/gpt2_{name}.ferrule")
        gpt2.export(own, path, [fr.Target("cpu").arch])
        model, size = fr.load(path), (path / "weights.safetensors").stat().st_size
        rate = np.median([tokens_a_second(model, prompt) for _ in range(3)])
        print(
            f"{name:>7}: {size / 1e6:.0f} MB, {rate:.0f} tokens a second, "
            f"perplexity {perplexity(model, stretches):.1f}"
        )


if __name__ == "__main__":
    main()
