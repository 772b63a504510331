"""Sentence embeddings with MiniLM in plain NumPy, from one bundle for any batch and length.

Usage: minilm.py export [--compare], and then minilm.py rank [QUERY SENTENCE ...].
Both need the extra `models`, and --compare also `peers`. Ranking needs no compiler.
The model is sentence-transformers/all-MiniLM-L6-v2 (Apache 2.0), a download of 90 MB.
"""

import argparse

import numpy as np
from safetensors.numpy import load_file

import ferrule as fr

MODEL, BUNDLE = "sentence-transformers/all-MiniLM-L6-v2", "build/minilm.ferrule"
HEAD, LONGEST = 32, 512
SENTENCES = [
    "How do I bake bread?",
    "The moon has no atmosphere.",
    "Knead the dough, let it rise, and put it in a hot oven.",
    "A compiler turns source code into machine code.",
]


def linear(p, name, x):
    return x @ p[f"{name}.weight"].T + p[f"{name}.bias"]


def layer_norm(p, name, x):
    centred = x - x.mean(-1, keepdims=True)
    spread = np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-12)
    return centred / spread * p[f"{name}.LayerNorm.weight"] + p[f"{name}.LayerNorm.bias"]


def attend(p, layer, x, mask):
    q, k, v = (
        linear(p, f"{layer}.attention.self.{role}", x).reshape(*mask.shape, -1, HEAD).swapaxes(1, 2)
        for role in ("query", "key", "value")
    )
    scores = np.where(mask[:, None, None], q @ k.mT * HEAD**-0.5, -np.inf)
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    return (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(1, 2).reshape(x.shape)


def embed(p, tokens, mask):
    """A vector of length 1 for each row of tokens. `mask` is false where a row is padded."""
    x = p["embeddings.word_embeddings.weight"][tokens]
    x = x + p["embeddings.token_type_embeddings.weight"][0]
    x = layer_norm(p, "embeddings", x + p["embeddings.position_embeddings.weight"][: x.shape[1]])
    for layer in sorted({".".join(name.split(".")[:3]) for name in p if "layer." in name}):
        mixed = linear(p, f"{layer}.attention.output.dense", attend(p, layer, x, mask))
        x = layer_norm(p, f"{layer}.attention.output", x + mixed)
        hidden = fr.nn.gelu(linear(p, f"{layer}.intermediate.dense", x), approximate=False)
        x = layer_norm(p, f"{layer}.output", x + linear(p, f"{layer}.output.dense", hidden))
    total = (x * mask[..., None]).sum(1)
    return total / np.linalg.norm(total, axis=1, keepdims=True)


def download_weights():
    from huggingface_hub import hf_hub_download

    stored = load_file(hf_hub_download(MODEL, "model.safetensors"))
    return {name: x for name, x in stored.items() if "pooler" not in name and "_ids" not in name}


def export(weights, path, targets):
    shape, exporter = (fr.Dim("batch"), fr.Dim("length", max=LONGEST)), fr.Exporter(weights=weights)
    exporter.add("embed", embed, fr.Spec(shape, "int32"), fr.Spec(shape, "bool"))
    exporter.save(path, targets)


def tokenized(sentences):
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(LONGEST)
    rows = tokenizer.encode_batch(sentences)
    return np.int32([row.ids for row in rows]), np.bool_([row.attention_mask for row in rows])


def compare():
    import torch
    from transformers import AutoModel

    tokens, mask = tokenized(SENTENCES)
    states = AutoModel.from_pretrained(MODEL)(*map(torch.tensor, (tokens, mask))).last_hidden_state
    expected = torch.nn.functional.normalize((states * torch.tensor(mask)[..., None]).sum(1))
    np.testing.assert_allclose(fr.load(BUNDLE).embed(tokens, mask), expected.detach(), atol=1e-5)
    print("transformers gives the same embeddings")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["export", "rank"])
    parser.add_argument("sentences", nargs="*", default=SENTENCES, help="the first is the query")
    parser.add_argument("--compare", action="store_true", help="check against transformers")
    options = parser.parse_args()
    if options.action == "export":
        export(download_weights(), BUNDLE, ["cpu"])
        if options.compare:
            compare()
        return
    query, *others = np.asarray(fr.load(BUNDLE).embed(*tokenized(options.sentences)))
    for score, sentence in sorted(
        zip((query @ x for x in others), options.sentences[1:], strict=True)
    )[::-1]:
        print(f"{score:5.2f}  {sentence}")


if __name__ == "__main__":
    main()
