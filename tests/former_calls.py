"""Calls whose graph has changed since text had no version, or could have.

Run by the release that wrote such text, this file stores it in fixtures/former_calls.json.xz.
"""

import json
import lzma
from pathlib import Path

import numpy as np

import ferrule as fr
from ferrule import nn, random

STORED = Path(__file__).parent / "fixtures" / "former_calls.json.xz"
KEY = np.uint32([1, 2])
V, X = fr.Spec((4,), "float32"), fr.Spec((3, 4), "float32")
HALF, IMAGES = fr.Spec((3, 4), "float16"), fr.Spec((2, 5, 5, 2), "float32")
LONG, ANY = fr.Spec((70,), "float32"), fr.Spec((fr.Dim("n", 4),), "float32")
ONE = fr.Spec((), "float32")


def in_a_loop(function):
    return lambda x, *others: fr.scan(lambda h, _: (function(h, *others), None), x, length=3)[0]


CALLS = {
    "interp": (np.interp, X, V, V),
    "interp on a fixed grid": (lambda y: np.interp([0.5, 3], np.arange(4.0), y), V),
    "interp with a period": (lambda x, y: np.interp(x, y, y, period=2), X, V),
    "convolve": (np.convolve, V, V),
    "convolve with fixed taps": (lambda x: np.convolve(x, [1.0, 2.0]), V),
    "convolve in blocks": (np.convolve, LONG, LONG),
    "convolve of any length": (np.convolve, ANY, V),
    "convolve in a loop": (in_a_loop(lambda x, y: np.convolve(x, y, "same")), LONG, V),
    "correlate of each row": (fr.vmap(lambda x, y: np.correlate(x, y, "same")), X, X),
    "max_pool": (lambda x: nn.max_pool(x, 3, stride=2, padding="same"), IMAGES),
    "quantile": (np.quantile, X, V),
    "percentile that picks": (lambda x, q: np.nanpercentile(x, q, 1, method="lower"), X, ONE),
    "quantile at an end": (lambda x: np.quantile(x, 1), X),
    "averaged quantile": (lambda x: np.quantile(x, 0.5, method="averaged_inverted_cdf"), X),
    "histogram": (lambda x, w: np.histogram(x, 3, weights=w)[0], V, V),
    "einsum": (lambda x, y: np.einsum("ij,kj,kl->il", x, y, y), HALF, HALF),
    "einsum of elements": (lambda x: np.einsum("ij,ij,ij->i", x, x, x), HALF),
    "max": (lambda x: x.max(1), HALF),
    "max of float32": (lambda x: x.max(1), X),
    "prod": (lambda x: x.prod(1), HALF),
    "softmax": (lambda x: np.exp(x - x.max(1, keepdims=True)), HALF),
    "running max": (np.maximum.accumulate, HALF),
    "scattered max": (lambda x: fr.at(x)[[0, 0, 1]].max(x), HALF),
    "uniform": (lambda low, high: random.uniform(KEY, 4, "float32", low, high), ONE, V),
    "uniform in fixed bounds": (lambda x: x * random.uniform(KEY, 4, "float32", -2, 3), V),
    "categorical": (lambda x: random.categorical(KEY, x), X),
}


def lowered(name, variant):
    function, *specs = CALLS[name]
    if variant == "gradient":
        loss = lambda *args: (function(*args).astype(float) ** 2).sum()
        return fr.lower(fr.grad(loss, tuple(range(len(specs)))), *specs)
    return fr.lower(lambda *args: function(*args), *specs)


if __name__ == "__main__":
    texts = {name: {each: lowered(name, each) for each in ("value", "gradient")} for name in CALLS}
    assert not any("ferrule.version" in each["value"] for each in texts.values())
    STORED.write_bytes(lzma.compress(json.dumps(texts).encode()))
