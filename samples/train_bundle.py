"""Exports a training step with its parameters and its optimizer as state, and trains from that.

Usage: train_bundle.py [export | train]. Only `export` needs a compiler. By default, it does both.
"""

import sys

import numpy as np

import ferrule as fr

BUNDLE = "build/spirals.ferrule"


def predict(layers, x):
    for w, b in layers[:-1]:
        x = np.tanh(x @ w + b)
    return x @ layers[-1][0] + layers[-1][1]


def loss(layers, x, labels):
    return fr.nn.sparse_cross_entropy(predict(layers, x), labels).mean()


def step(state, x, labels, rate):
    value, slopes = fr.value_and_grad(loss)(state["layers"], x, labels)
    updates, moments = fr.optim.adam(rate).update(slopes, state["moments"])
    return {"layers": fr.optim.apply_updates(state["layers"], updates), "moments": moments}, value


def classify(state, x):
    return state, predict(state["layers"], x).argmax(-1)


def export():
    rng, sizes = np.random.default_rng(0), [(2, 32), (32, 32), (32, 3)]
    layers = [(rng.normal(0, m**-0.5, (m, n)).astype("f4"), np.zeros(n, "f4")) for m, n in sizes]
    state = {"layers": layers, "moments": fr.optim.adam(0).init(layers)}
    batch = fr.Dim("batch", max=4096)
    points, labels = fr.Spec((batch, 2), "float32"), fr.Spec((batch,), "int64")

    exporter = fr.Exporter(state=state)
    exporter.add("step", step, points, labels, fr.Spec((), "float32"))
    exporter.add("classify", classify, points)
    exporter.save(BUNDLE)


def spirals(rng, count):
    labels, radius = rng.integers(0, 3, count), rng.uniform(0.1, 1, count)
    angle = 2 * np.pi * labels / 3 + 4 * radius + rng.normal(0, 0.15, count)
    return (radius * [np.cos(angle), np.sin(angle)]).T.astype(np.float32), labels


def train():
    model, rng = fr.load(BUNDLE), np.random.default_rng(1)
    for number in range(601):
        value = model.step(*spirals(rng, 128), rate=0.01)
        if number % 200 == 0:
            print(f"step {number}: loss {value:.3f}")
    points, labels = spirals(rng, 1000)
    accuracy = np.mean(model.classify(points) == labels)
    print(f"Accuracy on new points: {accuracy:.1%}")
    assert accuracy > 0.97


if __name__ == "__main__":
    for part in sys.argv[1:] or ["export", "train"]:
        {"export": export, "train": train}[part]()
