"""A callback is known by its source and by what it binds, on every machine."""

import functools
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from scipy import interpolate, special

import ferrule as fr
from ferrule.reach.digests import digest

X = np.linspace(1, 2, 3)


def calling(function):
    return fr.program(lambda x: fr.callback(function, x, x), X)


def scaled(factor):
    return lambda x: x * factor


def through(helper):
    return lambda x: helper(x)


def executed(text, **names):
    exec(text, names)
    return names["f"]


class Model:
    def __init__(self, k):
        self.k, self.calls = k, 0

    def __call__(self, x):
        self.calls += 1
        return self.apply(x)

    def apply(self, x):
        return x * self.k


PAIRS = {
    "partials": lambda n: [partial(special.jv, 0), partial(special.yv, 3)][n],
    "a partial's keyword": lambda n: partial(np.round, decimals=n),
    "lambdas on one line": lambda n: [lambda x: x + 1, lambda x: x - 1][n],
    "nested lambdas": lambda n: [lambda: lambda x: x + 1, lambda: lambda x: x * 3][n](),
    "a cell": scaled,
    "an array": lambda n: scaled(X + n),
    "a default": lambda n: lambda x, k=n: x * k,
    "a helper": lambda n: through([np.sin, np.cos][n]),
    "a cached helper": lambda n: through(functools.cache(scaled(n))),
    "a jitted helper": lambda n: through(fr.jit(scaled(n))),
    "a gradient": lambda n: fr.vmap(fr.grad(scaled(n))),
    "an object": Model,
    "a method": lambda n: Model(n).apply,
    "a library's object": lambda n: interpolate.CubicSpline(X, X**n),
    "no source": lambda n: executed(f"def f(x): return x + {n}"),
    "a global": lambda n: executed("def f(x): return x + k['a']", k={"a": n}),
}


@pytest.mark.parametrize("name", PAIRS)
def test_another_callback_is_a_change_and_an_equal_one_is_not(name):
    old, again, new = (fr.lower(calling(PAIRS[name](n))) for n in (0, 0, 1))
    assert old == again and fr.diff(old, new)


def test_running_a_callback_does_not_change_its_text():
    log, count = [], 0

    def logged(x):
        nonlocal count
        count += 1
        log.append(x)
        return x

    for function in (logged, Model(2), lambda x: (log.append(x), x)[1]):
        program = calling(function)
        before = fr.lower(program)
        program(X)
        assert fr.lower(program) == before


def test_the_hash_depends_on_no_path_layout_or_hash_seed(tmp_path):
    source = """
import pathlib, threading
from ferrule.reach.digests import digest
NAMES, LOCK, DATA = set("abcdef"), threading.Lock(), pathlib.Path(__file__).with_name("data")
def f(x):{}
    with LOCK:
        return x * {} + DATA.exists()
print(digest(f))
"""
    found = set()
    for n, layout in enumerate([("", "len(NAMES)"), ("  # why\n", "(len( NAMES ))")]):
        (tmp_path / str(n)).mkdir()
        (script := tmp_path / str(n) / f"script{n}.py").write_text(source.format(*layout))
        environment = os.environ | {"PYTHONHASHSEED": str(n)}
        found.add(subprocess.check_output([sys.executable, script], env=environment))
    assert len(found) == 1


def test_values_that_hold_themselves_or_lie_deep_have_a_hash():
    ring, chain = [1], None
    ring.append(ring)
    for n in range(5000):
        chain = n, chain
    assert len({digest(ring), digest([1, [1]]), digest(chain), digest(10**5000)}) == 4


def test_results_that_differ_make_the_verdict_differ():
    """The text of a kernel says nothing of its twin in NumPy."""
    kernel = fr.CKernel("void f(void) {}", "f")
    old, new = (
        fr.program(lambda x, twin=twin: fr.custom_call(kernel, x, x, reference=twin), X)
        for twin in (np.sin, np.cos)
    )
    assert not fr.diff(old, new) and not fr.diff(old, old, run=True)
    found = fr.diff(old, new, run=True)
    assert found and "same graph" not in str(found) and '"same": false' in found.to_json()
