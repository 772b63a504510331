"""ResNet-50 in plain NumPy, which classifies pictures from one bundle for any batch.

Usage: resnet.py export [--compare], and then resnet.py classify PICTURE ...
Both need the extra `models`, and --compare also `peers`. Classifying needs no compiler.
The model is microsoft/resnet-50 (Apache 2.0), a download of 100 MB.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

import ferrule as fr
from ferrule import nn

MODEL, BUNDLE, SIDE = "microsoft/resnet-50", "build/resnet.ferrule", 224
MEAN, SPREAD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def convolved(p, name, x, stride=1):
    """With its batch normalization."""
    w = p[f"{name}.convolution.weight"]
    x = nn.conv(x, w, stride=stride, padding=[(len(w) // 2, len(w) // 2)] * 2)
    mean, variance, gain, bias = (
        p[f"{name}.normalization.{part}"]
        for part in ("running_mean", "running_var", "weight", "bias")
    )
    return (x - mean) * (gain / np.sqrt(variance + 1e-5)) + bias


def bottleneck(p, name, x, stride):
    y = np.maximum(convolved(p, f"{name}.layer.0", x), 0)
    y = np.maximum(convolved(p, f"{name}.layer.1", y, stride), 0)
    if f"{name}.shortcut.convolution.weight" in p:
        x = convolved(p, f"{name}.shortcut", x, stride)
    return np.maximum(convolved(p, f"{name}.layer.2", y) + x, 0)


def logits(p, images):
    """For pictures of [batch, height, width, 3], from 0 to 1."""
    x = np.maximum(convolved(p, "resnet.embedder.embedder", (images - MEAN) / SPREAD, 2), 0)
    x = nn.max_pool(x, 3, stride=2, padding=[(1, 1)] * 2)
    for name in sorted({".".join(name.split(".")[:6]) for name in p if "stages" in name}):
        stage, _, number = name.split(".")[3:]
        x = bottleneck(p, name, x, 2 if number == "0" and stage != "0" else 1)
    return x.mean((1, 2)) @ p["classifier.1.weight"].T + p["classifier.1.bias"]


def download_weights():
    """PyTorch's kernels are [out, in, height, width]."""
    from huggingface_hub import hf_hub_download

    stored = load_file(hf_hub_download(MODEL, "model.safetensors")).items()
    return {name: x.transpose(2, 3, 1, 0) if x.ndim == 4 else x for name, x in stored if x.ndim}


def export(weights, path, targets):
    exporter, example = fr.Exporter(weights=weights), noise(1)
    images = fr.Spec((fr.Dim("batch"), *example.shape[1:]), "float32")
    exporter.add("logits", logits, images, examples=[(example,)])
    exporter.save(path, targets)


def noise(count):
    return np.random.default_rng(0).random((count, SIDE, SIDE, 3), np.float32)


def compare():
    import torch
    from transformers import AutoModelForImageClassification

    images, peer = noise(2), AutoModelForImageClassification.from_pretrained(MODEL)
    expected = peer(torch.tensor((images - MEAN) / SPREAD).permute(0, 3, 1, 2)).logits.detach()
    np.testing.assert_allclose(fr.load(BUNDLE).logits(images), expected, atol=1e-3)
    print("transformers gives the same logits")


def classify(paths):
    from huggingface_hub import hf_hub_download
    from PIL import Image, ImageOps

    labels = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_bytes())["id2label"]
    upright = (ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths)
    images = np.float32([ImageOps.fit(picture, (SIDE, SIDE)) for picture in upright]) / 255
    for path, row in zip(paths, np.asarray(fr.load(BUNDLE).logits(images)), strict=True):
        print(f"{path}: {labels[str(row.argmax())]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["export", "classify"])
    parser.add_argument("pictures", nargs="*")
    parser.add_argument("--compare", action="store_true", help="check against transformers")
    options = parser.parse_args()
    if options.action == "export":
        export(download_weights(), BUNDLE, ["cpu"])
        if options.compare:
            compare()
    elif options.pictures:
        classify(options.pictures)
    else:
        parser.error("name a picture to classify")


if __name__ == "__main__":
    main()
