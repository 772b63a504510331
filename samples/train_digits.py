"""Trains a recurrent classifier that reads a handwritten digit row by row.

The data is "Optical Recognition of Handwritten Digits" (E. Alpaydin and C. Kaynak, 1998, UCI
Machine Learning Repository, CC BY 4.0), as scikit-learn ships it: 1,797 images of 8x8 pixels.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from rich.progress import track
from sklearn.datasets import load_digits

import ferrule as fr

HIDDEN, BATCH, EPOCHS, HELD_OUT = 96, 32, 40, 357
WANTED_ACCURACY, WANTED_AGREEMENT = 0.95, 1e-3


def initial_weights(rng):
    def dense(inputs, outputs):
        return rng.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32)

    return {
        "input": dense(8, HIDDEN),
        "recurrent": dense(HIDDEN, HIDDEN) * 0.5,
        "bias": np.zeros(HIDDEN, np.float32),
        "output": dense(HIDDEN, 10),
    }


def read_row(weights, state, row):
    return np.tanh(state @ weights["recurrent"] + row @ weights["input"] + weights["bias"])


def logits(weights, images):
    start = np.zeros_like(images, shape=(images.shape[0], HIDDEN))
    rows = images.transpose(1, 0, 2)
    state, _ = fr.scan(lambda state, row: (read_row(weights, state, row), None), start, rows)
    return state @ weights["output"]


def logits_in_numpy(weights, images):
    """The same model with a Python loop, so that no part of Ferrule takes part."""
    state = np.zeros((len(images), HIDDEN), np.float32)
    for row in images.transpose(1, 0, 2):
        state = read_row(weights, state, row)
    return state @ weights["output"]


def loss(weights, images, labels):
    scores = logits(weights, images)
    scores = scores - scores.max(axis=1, keepdims=True)
    log_total = np.log(np.exp(scores).sum(axis=1))
    return np.mean(log_total - scores[np.arange(len(labels)), labels])


def optimizer(rate):
    return fr.optim.sgd(rate, momentum=0.9)


def step(weights, state, images, labels, rate):
    value, gradient = fr.value_and_grad(loss)(weights, images, labels)
    updates, state = optimizer(rate).update(gradient, state)
    return fr.optim.apply_updates(weights, updates), state, value


def train(weights, images, labels, rng):
    compiled, state = fr.jit(step, donate_argnums=(0, 1)), optimizer(0).init(weights)
    for epoch in track(range(EPOCHS), "Training"):
        rate = 0.05 * (1 - epoch / EPOCHS)
        for batch in rng.permutation(len(images)).reshape(-1, BATCH):
            weights, state, value = compiled(weights, state, images[batch], labels[batch], rate)
    print(f"Loss of the last batch: {value:.4f}")
    return fr.tree.map(np.asarray, weights)


def main():
    parser = argparse.ArgumentParser(description="Trains a classifier of handwritten digits.")
    parser.add_argument("--output", type=Path, default=Path("build"), help="where files go")
    folder = parser.parse_args().output
    folder.mkdir(parents=True, exist_ok=True)

    digits, rng = load_digits(), np.random.default_rng(0)
    images, labels = (digits.images / 16).astype(np.float32), digits.target
    held_out, training = np.split(rng.permutation(len(images)), [HELD_OUT])
    weights = train(initial_weights(rng), images[training], labels[training], rng)

    expected = logits_in_numpy(weights, images[held_out])
    accuracy = np.mean(expected.argmax(axis=1) == labels[held_out])
    print(f"Accuracy on {HELD_OUT} held-out images: {accuracy:.1%}")

    text = fr.lower(step, weights, optimizer(0).init(weights), images[:BATCH], labels[:BATCH], 0.05)
    (folder / "digits_step.mlir").write_text(text)
    print(f"Wrote the training step's StableHLO to {folder / 'digits_step.mlir'}")

    errors = []
    for target in fr.available_targets():
        found = fr.jit(logits, target=target)(weights, images[held_out])
        errors.append(np.abs(found - expected).max())
        same = np.sum(found.argmax(axis=1) == expected.argmax(axis=1))
        print(f"{target}: within {errors[-1]:.1e} of NumPy, with {same} of {HELD_OUT} labels alike")
    if "vulkan" not in fr.available_targets():
        print("vulkan: not run, as there is no Vulkan driver")

    module = fr.jit(logits, target="cuda").compile(weights, images[held_out])
    print(f"cuda: compiled to {len(module):,} bytes")

    if accuracy < WANTED_ACCURACY or not np.max(errors) < WANTED_AGREEMENT:
        sys.exit("The model fell short of its accuracy, or a target disagrees with NumPy.")


if __name__ == "__main__":
    main()
