"""Whisper's encoder in plain NumPy. It was written after the schedules were tuned."""

from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

import ferrule as fr
from ferrule import nn

MODEL, HEAD, BANDS, FRAMES = "openai/whisper-tiny", 64, 80, 3000


def linear(p, name, x):
    return x @ p[f"{name}.weight"].T + p.get(f"{name}.bias", 0)


def normalized(p, name, x):
    return nn.layer_norm(x, p[f"{name}.weight"], p[f"{name}.bias"])


def encode(p, spectrum):
    """From [batch, bands, frames], as the model's own front end gives it."""
    x = spectrum.mT
    for name, stride in ("conv1", 1), ("conv2", 2):
        x = nn.conv(x, p[f"{name}.weight"].T, stride=stride, padding=[(1, 1)])
        x = nn.gelu(x + p[f"{name}.bias"], approximate=False)
    x = x + p["embed_positions.weight"]
    for layer in sorted({name[: len("layers.0")] for name in p if name.startswith("layers")}):
        h = normalized(p, f"{layer}.self_attn_layer_norm", x)
        q, k, v = (
            linear(p, f"{layer}.self_attn.{role}_proj", h)
            .reshape(*x.shape[:2], -1, HEAD)
            .swapaxes(1, 2)
            for role in "qkv"
        )
        mixed = nn.attention(q, k, v).swapaxes(1, 2).reshape(x.shape)
        x = x + linear(p, f"{layer}.self_attn.out_proj", mixed)
        h = linear(p, f"{layer}.fc1", normalized(p, f"{layer}.final_layer_norm", x))
        x = x + linear(p, f"{layer}.fc2", nn.gelu(h, approximate=False))
    return normalized(p, "layer_norm", x)


def download_weights():
    stored, prefix = load_file(hf_hub_download(MODEL, "model.safetensors")), "model.encoder."
    return {name.removeprefix(prefix): x for name, x in stored.items() if name.startswith(prefix)}


def export(weights, path, targets):
    exporter = fr.Exporter(weights=weights)
    exporter.add(
        "encode", encode, fr.Spec((fr.Dim("batch"), BANDS, FRAMES), "float32"), examples=()
    )
    exporter.save(path, targets)
