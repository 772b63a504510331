"""Trains a small convolutional network on scikit-learn's digits, with and without `jit`."""

import numpy as np
from sklearn.datasets import load_digits

import ferrule as fr
from ferrule import nn, random

BATCH, EPOCHS, RATE, HELD_OUT = 50, 12, 0.2, 297
SHAPES = {"first": (3, 3, 1, 8), "second": (3, 3, 8, 16), "dense": (64, 10)}


def initial_weights(key):
    return {
        name: random.normal(own, shape) * float(2 / np.prod(shape[:-1])) ** 0.5
        for own, (name, shape) in zip(random.split(key, len(SHAPES)), SHAPES.items(), strict=True)
    }


def logits(weights, images):
    x = nn.max_pool(nn.relu(nn.conv(images, weights["first"], padding="same")), 2)
    x = nn.avg_pool(nn.relu(nn.conv(x, weights["second"], padding="same")), 2)
    return x.reshape(len(x), -1) @ weights["dense"]


def loss(weights, images, labels):
    return nn.sparse_cross_entropy(logits(weights, images), labels).mean()


def train_step(weights, images, labels):
    gradients = fr.grad(loss)(weights, images, labels)
    return {name: weight - RATE * gradients[name] for name, weight in weights.items()}


def main():
    digits = load_digits()
    start_key, data_key, order_key = random.split(random.key(0), 3)
    order = random.permutation(data_key, len(digits.target))
    images, labels = (digits.images[order, ..., None] / 16).astype(np.float32), digits.target[order]
    weights, compiled_step = initial_weights(start_key), fr.jit(train_step)

    batch = images[-BATCH:], labels[-BATCH:]
    interpreted, compiled = train_step(weights, *batch), compiled_step(weights, *batch)
    for name in SHAPES:
        np.testing.assert_allclose(compiled[name], interpreted[name], atol=1e-5)
    print("A step with jit and one without agree.")

    for epoch in range(EPOCHS):
        places = random.permutation(random.fold_in(order_key, epoch), len(labels) - HELD_OUT)
        for rows in HELD_OUT + places.reshape(-1, BATCH):
            weights = compiled_step(weights, images[rows], labels[rows])
    accuracy = np.mean(logits(weights, images[:HELD_OUT]).argmax(1) == labels[:HELD_OUT])
    print(f"Accuracy on {HELD_OUT} held-out images: {accuracy:.1%}")
    assert accuracy > 0.9


if __name__ == "__main__":
    main()
