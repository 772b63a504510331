"""Prints how many tokens a second the GPT-2 bundle and transformers decode. It needs `peers`."""

import runpy
import tempfile
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModelForCausalLM

import ferrule as fr
from timing import median_times

SAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "samples" / "gpt2.py"))
PROMPT, COUNT = [464, 1266, 835, 284], 100


def main():
    peer = AutoModelForCausalLM.from_pretrained(SAMPLE["MODEL"])
    weights = SAMPLE["read_weights"](hf_hub_download(SAMPLE["MODEL"], "model.safetensors"))

    @torch.inference_mode()
    def with_transformers():
        output, tokens = peer(torch.tensor([PROMPT]), logits_to_keep=1), []
        while len(tokens := [*tokens, int(output.logits[0, -1].argmax())]) < COUNT:
            output = peer(torch.tensor([tokens[-1:]]), past_key_values=output.past_key_values)
        return tokens

    with tempfile.TemporaryDirectory() as folder:
        SAMPLE["export"](weights, folder, [fr.Target("cpu").arch])
        model = fr.load(folder)
        calls = [lambda: SAMPLE["generate"](model, PROMPT, COUNT), with_transformers]
        np.testing.assert_array_equal(calls[0](), calls[1]())
        ours, theirs = (COUNT / seconds for seconds in median_times(*calls, rounds=5))
    print(f"Tokens a second: Ferrule {ours:.1f}, transformers {theirs:.1f}, {ours / theirs:.2f} x")


if __name__ == "__main__":
    main()
