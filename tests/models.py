"""A small model with weights, state, a Dim, a check and a large constant."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import ferrule as fr

BATCH = fr.Dim("batch", max=64)


@dataclass
class Layer:
    w: np.ndarray
    bias: np.ndarray


class Prediction(NamedTuple):
    scores: np.ndarray
    best: np.ndarray


WEIGHTS = {"layers": [Layer(np.arange(12, dtype=np.float32).reshape(3, 4) / 8, np.ones(4, "f4"))]}
STATE = {"calls": 0, "total": np.zeros(4, np.float32)}
SQUARES = np.arange(100) ** 2


def predict(weights, state, x):
    scores = np.tanh(x @ weights["layers"][0].w - weights["layers"][0].bias)
    state = {"calls": state["calls"] + 1, "total": state["total"] + scores.sum(0)}
    return state, Prediction(scores, scores.argmax(1))


def square(weights, state, n):
    return {**state, "calls": state["calls"] + 1}, np.asarray(SQUARES, like=n)[n]


def exporter(weights=WEIGHTS):
    found = fr.Exporter(weights=weights, state=STATE)
    found.add("predict", predict, fr.Spec((BATCH, 3), "float32"))
    found.add("square", square, fr.Spec((), "int32"))
    return found


def loss(w, x, y):
    return np.mean((np.tanh(x @ w) - y) ** 2)
