"""SmolLM2's perplexity in 16, 8 and 4 bits, on the first 8,000 tokens of a text.

Usage: perplexity.py FILE. It needs the extra `models`.
"""

import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import ferrule as fr

sys.path.append(str(Path(__file__).parents[1] / "samples"))
import smollm

TOKENS, STRETCH = 8000, 1000


@fr.jit
def loss(weights, state, tokens):
    logits = smollm.hidden_states(weights, state, tokens[:-1])[1] @ weights["words"].T
    return fr.nn.sparse_cross_entropy(logits, tokens[1:]).mean()


def main():
    tokenizer = Tokenizer.from_file(hf_hub_download(smollm.MODEL, "tokenizer.json"))
    tokens = np.int32(tokenizer.encode(Path(sys.argv[1]).read_text("utf-8-sig")).ids[:TOKENS])
    weights = smollm.download_weights()
    for bits in 16, 8, 4:
        given = fr.device_put((smollm.narrowed(weights, bits), smollm.empty_state(weights)))
        losses = [float(loss(*given, stretch)) for stretch in tokens.reshape(-1, STRETCH)]
        print(f"{bits} bits: {np.exp(np.mean(losses)):.2f}")


if __name__ == "__main__":
    main()
