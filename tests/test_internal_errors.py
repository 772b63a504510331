"""A fault inside Ferrule says so. Other exceptions pass as they are."""

import operator
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.special

import ferrule as fr
from ferrule.errors import InternalError

SECRET = np.array([31337.25, 271828.5])


@pytest.fixture(autouse=True)
def as_users_have_it(monkeypatch, tmp_path):
    monkeypatch.delenv("FERRULE_BARE_FAULTS", raising=False)
    monkeypatch.setenv("FERRULE_CACHE_MEGABYTES", "0")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


def plant(monkeypatch, target, statement):
    """Replaces a function by one that runs `statement` as code of the same module."""
    module = re.match(r"[a-z_.]+(?=\.)", target)[0]
    exec(f"def broken(*args, **kwargs):\n    {statement}", scope := {"__name__": module})
    monkeypatch.setattr(target, scope["broken"])


def private(salaries):
    fr.check(salaries[0] > 1234.5, "confidential")
    return np.tanh(salaries * SECRET).sum()


def reproducer(error):
    return Path(re.search(r"\S+reproducer.txt", str(error))[0]).read_text()


LEGALIZE, INFER = "ferrule_lowering.pipeline.legalize", "ferrule.ops.reduce.Reduce.infer"
SIMPLIFY = "ferrule.inspection.simplify"
USES = {
    "tracing": (INFER, lambda path: fr.eval_shape(private, SECRET)),
    "a library function": (INFER, lambda path: fr.nn.softmax(SECRET)),
    "grad": (INFER, lambda path: fr.grad(private)(SECRET)),
    "vmap": (INFER, lambda path: fr.vmap(private)(SECRET[None])),
    "a loop": (INFER, lambda path: fr.scan(lambda c, x: (private(x), c), 0.0, SECRET[None])),
    "program": (SIMPLIFY, lambda path: fr.program(private, SECRET)),
    "jit": (LEGALIZE, lambda path: fr.jit(private)(SECRET)),
    "compile": (LEGALIZE, lambda path: fr.jit(private).compile(SECRET)),
    "lower": (LEGALIZE, lambda path: fr.lower(private, SECRET, target="cpu")),
    "export": (LEGALIZE, lambda path: fr.export(private, SECRET, path=path / "b")),
    "load": ("ferrule.bundle.loading.Manifest", lambda path: fr.load(path)),
    "diff": ("ferrule.review.sources.gather", lambda path: fr.diff("a", "b")),
    "reading": ("ferrule.compiler.reading.require_compiler", lambda path: fr.from_stablehlo("")),
}


@pytest.mark.parametrize("statement", ["{}[repr(args)]", "assert 0", "[][0]", "None.shape"])
@pytest.mark.parametrize("use", USES)
def test_a_fault_names_ferrule_and_the_users_line(use, statement, monkeypatch, tmp_path):
    target, call = USES[use]
    plant(monkeypatch, target, statement)
    with pytest.raises(InternalError, match="Ferrule's fault") as caught:
        call(tmp_path)
    assert caught.value.location.path == __file__
    text = reproducer(caught.value)
    assert type(caught.value.__cause__).__name__ in text and "in broken" in text
    assert not re.search("31337|271828|1234.5|confidential|salaries|test_internal", text)


@pytest.mark.parametrize("use", ["tracing", "jit"])
def test_a_reproducer_holds_the_types_and_operations(use, monkeypatch, tmp_path):
    target, call = USES[use]
    plant(monkeypatch, target, "raise KeyError")
    with pytest.raises(InternalError) as caught:
        call(tmp_path)
    assert re.search(r"f64\[2\] = tanh\(%\d+\)", reproducer(caught.value))
    assert ("np.tanh(salaries" if use == "tracing" else "fr.jit(private)") in str(caught.value)


def test_a_pullback_and_a_program_are_covered_when_they_are_called_later(monkeypatch):
    later = fr.vjp(np.sum, SECRET)[1], fr.program(lambda x: (x * SECRET).sum(), 1.0)
    plant(monkeypatch, "ferrule.trace.running.interpret", "raise KeyError")
    for function in later:
        with pytest.raises(InternalError):
            function(1.0)


def test_any_exception_of_the_back_end_is_a_fault(monkeypatch):
    plant(monkeypatch, LEGALIZE, "a, b = [1]")
    with pytest.raises(InternalError, match="ValueError"):
        fr.jit(private)(SECRET)


def test_a_fault_is_reported_even_if_no_file_can_be_written(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    plant(monkeypatch, LEGALIZE, "raise KeyError")
    with pytest.raises(InternalError, match="could not be saved"):
        fr.jit(private)(SECRET)


def test_tests_and_the_fuzzer_can_ask_for_the_bare_exception(monkeypatch):
    monkeypatch.setenv("FERRULE_BARE_FAULTS", "1")
    plant(monkeypatch, LEGALIZE, "raise KeyError")
    with pytest.raises(KeyError):
        fr.jit(private)(SECRET)


def asserting(x):
    assert x.ndim == 7


@fr.custom_jvp
def with_a_bad_rule(x):
    return x, lambda tangent: {}["missing"]


@pytest.mark.parametrize(
    ("kind", "call"),
    [
        (KeyError, lambda: fr.jit(lambda d: d["missing"])({"x": 1.0})),
        (KeyError, lambda: fr.jit(operator.itemgetter("missing"))({"x": 1.0})),
        (KeyError, lambda: fr.grad(operator.itemgetter("missing"))({"x": 1.0})),
        (KeyError, lambda: fr.grad(with_a_bad_rule)(1.0)),
        (KeyError, lambda: fr.callback(lambda x: {}[0], fr.Spec((), "f8"), 1.0)),
        (AssertionError, lambda: fr.vmap(asserting)(SECRET)),
        (AttributeError, lambda: fr.program(lambda x: x.no_such_name, SECRET)),
        (IndexError, lambda: fr.program(lambda x: x.shape[3], SECRET)),
        (TypeError, lambda: fr.jit(lambda x: x)(1.0, 2.0)),
        (TypeError, lambda: fr.grad(private, no_such_option=1)),
        (TypeError, lambda: fr.program(lambda x: np.sum(x, no_such_option=1), SECRET)),
        (ValueError, lambda: fr.program(lambda x: x + np.zeros(3).reshape(2), SECRET)),
        (ValueError, lambda: fr.program(lambda x: scipy.special.comb(-1.5, 1, exact=True), 1.0)),
    ],
)
def test_the_users_exceptions_and_numpys_pass_unchanged(kind, call):
    with pytest.raises(kind) as caught:
        call()
    assert not isinstance(caught.value, InternalError)


def test_public_functions_still_pickle_by_name():
    assert pickle.loads(pickle.dumps(fr.grad)) is fr.grad
