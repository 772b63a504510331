"""Each public function has a docstring with an example, and the example runs."""

import doctest
import inspect

import numpy as np
import pytest

import ferrule as fr

PUBLIC = {
    f"{module.__name__}.{name}": value
    for module in (fr, fr.debug, fr.nn, fr.optim, fr.random, fr.testing, fr.tree)
    for name in module.__all__
    if callable(value := getattr(module, name))
    if not (inspect.isclass(value) and issubclass(value, Exception))
}


def case(name):
    compiles = any(word in (PUBLIC[name].__doc__ or "") for word in ('.ferrule"', "torch"))
    return pytest.param(name, marks=[pytest.mark.slow] * compiles)


def test_each_has_an_example():
    assert [name for name, value in PUBLIC.items() if ">>> " not in (value.__doc__ or "")] == []


@pytest.mark.parametrize("name", [*map(case, PUBLIC)])
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if name.endswith("torch"):
        pytest.importorskip("torch")
    names, report = {"np": np, "fr": fr, "__name__": "example"}, []
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, 0)
    failed, tried = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert tried and not failed, "".join(report)
