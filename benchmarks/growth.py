"""Programs that grow by repeating themselves, for the time of a first call and of a scan."""

import os
import time
import warnings
from functools import partial
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np

import ferrule as fr
from workloads import normal, weights


def first_call(function, *arguments):
    """Its seconds, with an empty cache of compiled modules."""
    with TemporaryDirectory() as folder, mock.patch.dict(os.environ, FERRULE_CACHE_DIR=folder):
        start = time.perf_counter()
        function(*arguments)
        return time.perf_counter() - start


def layer(x, parameters):
    w, b = parameters
    x = x + np.tanh(x @ w + b)
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + 1e-5)


def unrolled(x, layers):
    for parameters in layers:
        x = layer(x, parameters)
    return x


def scanned(x, stacks):
    return fr.scan(lambda x, parameters: (layer(x, parameters), None), x, stacks)[0]


def layers_of(count, width):
    return [(weights(width, width, n), normal(width)) for n in range(count)]


def deep(count):
    return first_call(fr.jit(unrolled), normal(64, 256), layers_of(count, 256))


def many_arrays(count):
    update = fr.jit(lambda arrays: [0.9 * x + 1 for x in arrays])
    with warnings.catch_warnings(action="ignore"):  # of the long loop
        return first_call(update, [normal(16, 16)] * count)


def stacked_and_unrolled(width):
    """Calls of twelve layers for one row."""
    x, layers = normal(1, width), layers_of(12, width)
    stacks = [np.stack(each) for each in zip(*layers, strict=True)]
    calls = (fr.jit(scanned), (x, stacks)), (fr.jit(unrolled), (x, layers))
    return [partial(f, *fr.device_put(given)) for f, given in calls]
